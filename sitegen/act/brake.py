"""The brake: a plan that would disable too much stops, and asks a person."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from sitegen.act.bodies import Flake
from sitegen.act.plan import Action, NewIssue
from sitegen.conventions.bot import own_marker
from sitegen.conventions.markdown import fence
from sitegen.report import Report
from sitegen.report.catalogue import Test
from sitegen.report.evidence.trunk import Series
from sitegen.text import digest, plural, quotable

ASK_AGAIN_AFTER = timedelta(days=30)  # from the closing of the last question

_ONE_PLAN = timedelta(days=1)  # hourly runs must not do in small steps what one run may not
_TESTS_SHOWN = 50
_SHARE = own_marker("ask", "share")
_WHAT_TO_DO = """\
So many at once usually means one fault that they share, such as a fixture, a service or the machines. \
Switching them off would hide it.

- If that is so, fix it. The tests stay on.
- If they should be disabled, run `sitegen quarantine --apply --force`, or raise `brake_tests` under \
`quarantine:` in sitegen.yml.

Closing this issue disables nothing."""


class Hold(NamedTuple):
    marker: str  # the same for each time that it comes up
    reason: str
    flakes: list[Flake]
    page: str


def find_holds(flakes: Sequence[Flake], disabled_at: Mapping[str, datetime], report: Report) -> list[Hold]:
    """Return the groups of flakes to hold back. `disabled_at` has when quarantine disabled each test, by URL."""
    earlier = [test for test in report.catalogue.tests if test.in_effect and test.url in disabled_at]
    holds = list(_for_one_cause(flakes, earlier, report))
    held = {flake.test for hold in holds for flake in hold.flakes}
    today = [test for test in earlier if report.now - disabled_at[test.url] < _ONE_PLAN]
    return holds + _for_their_share([flake for flake in flakes if flake.test not in held], today, report)


def question(hold: Hold, base_url: str | None) -> Action:
    names = [flake.test.name for flake in hold.flakes]
    lines = [quotable(flake.test.full_name, 300) for flake in hold.flakes[:_TESTS_SHOWN]]
    if len(names) > _TESTS_SHOWN:
        lines.append(f"and {len(names) - _TESTS_SHOWN:,} more")
    parts = (
        hold.marker,
        f"sitegen has stopped short of disabling these tests: {hold.reason}.",
        fence("\n".join(lines)),
        _WHAT_TO_DO,
        f"Errors and history: {base_url}{hold.page}" if base_url else "",
    )
    title = f"Should {plural(len(names), 'flaky test')} be switched off?"
    return Action(
        "ask", None, hold.reason, names, new_issue=NewIssue(title, "\n\n".join(filter(None, parts)), ())
    )


def outage_questions(report: Report, base_url: str | None) -> Iterator[Action]:
    """Yield an issue for each outage that keeps coming back. No test is to blame for it, so none is ever filed."""
    for finding in report.advice.all_findings:
        if finding.kind != "recurring-outage":
            continue
        # Without a pass on the same commit, it may be one bad commit that was landed again.
        if any(each.kind == "outage" for each in report.evidence.of(finding.tests[0]).incidents):
            page = f"Errors and history: {base_url}incidents/" if base_url else ""
            marker = own_marker(
                "ask", digest("outage", finding.cause.signature.headline if finding.cause else "")
            )
            parts = marker, finding.message, finding.remedy, page
            title = f"One fault keeps failing {plural(len(finding.tests), 'test')} at once"
            issue = NewIssue(title, "\n\n".join(filter(None, parts)), ())
            yield Action("ask", None, finding.message, [test.name for test in finding.tests], new_issue=issue)


def _for_one_cause(flakes: Sequence[Flake], earlier: list[Test], report: Report) -> Iterator[Hold]:
    by_cause = defaultdict(list)
    for flake in flakes:
        if cause := flake.cause:
            by_cause[cause].append(flake)
    already = defaultdict(set)
    for test in earlier:
        for error in report.evidence.of(test).errors[:1]:
            already[report.cause_of(error)].add(test)
    for cause, cause_flakes in by_cause.items():
        count = len(already[cause].union(flake.test for flake in cause_flakes))
        if count > report.config.quarantine.brake_tests:
            headline = quotable(cause.signature.headline, 120)
            reason = f"that would disable {count:,} tests for one cause, `{headline}`"
            yield Hold(own_marker("ask", cause.id), reason, cause_flakes, cause.url)


def _for_their_share(flakes: list[Flake], today: list[Test], report: Report) -> list[Hold]:
    """Hold the tests of each suite that would lose too large a share. A suite is what one job runs."""
    settings, evidence = report.config.quarantine, report.evidence
    tests = {*today, *(flake.test for flake in flakes)}
    suites = {evidence.trunk.series_of(failure.job) for flake in flakes for failure in flake.failures}
    drained: dict[Series, set[Test]] = {}
    for suite in suites:
        lost = {test for test in tests if any(suite.tests >> n & 1 for n in test.result_ids)}
        if (
            len(lost) > settings.brake_tests
            and len(lost) * 100 > suite.tests.bit_count() * settings.brake_percent
        ):
            drained[suite] = lost
    if not any(series.tests for series in suites) and len(tests) > settings.brake_tests:  # logs give no size
        return (
            [Hold(_SHARE, f"that would disable {len(tests):,} tests within a day", flakes, "tests/")]
            if flakes
            else []
        )
    held = [flake for flake in flakes if any(flake.test in lost for lost in drained.values())]
    if not held:
        return []
    worst = max(drained, key=lambda suite: (len(drained[suite]), suite.name))
    where = f"the job `{quotable(worst.name, 100)}`" if worst.name else "their suite"
    share = f"{len(drained[worst]):,} of the {worst.tests.bit_count():,} tests of {where}"
    return [Hold(_SHARE, f"that would disable {share} within a day", held, "tests/")]

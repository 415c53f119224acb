"""Re-enabling tests that the evidence shows to be fixed."""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial

from sitegen.act.bodies import without_tests
from sitegen.act.plan import Action, Comment, of_vouched_text
from sitegen.conventions.bot import own_marker
from sitegen.conventions.markdown import fence
from sitegen.model import iso
from sitegen.report import Report
from sitegen.report.catalogue import TrackedIssue
from sitegen.report.evidence import TestEvidence
from sitegen.text import digest, plural, quotable

_TESTS_SHOWN = 50


def plan_resolutions(report: Report) -> Iterator[Action]:
    quiet = timedelta(days=report.config.quarantine.quiet_days)
    for issue in report.catalogue.issues:
        if not (issue.open and issue.disables) or report.now - issue.last_touched < quiet:
            continue
        named = {
            disable.key: report.evidence.of(test)
            for test in report.catalogue.by_issue.get(issue.number, [])
            for disable in test.in_effect
            if disable.issue is issue and not disable.through
        }
        # Closing would not re-enable a test that its source skips.
        unskipped = {key: seen for key, seen in named.items() if not seen.test.skips}
        fixed = {key: seen for key, seen in unskipped.items() if seen.verdict.kind == "fixed"}
        if fixed and len(fixed) == len(named) and not issue.parsed.faults:
            yield _closing(issue, list(fixed.values()), quiet)
        elif fixed and issue.parsed.is_list:
            yield _shortening(issue, fixed)


def _closing(issue: TrackedIssue, tests: list[TestEvidence], quiet: timedelta) -> Action:
    text = (
        "Closing, since the evidence says fixed and no person has touched this issue for "
        f"{plural(quiet.days, 'day')}. Reopen it to disable again.\n\n{_evidence(tests)}"
    )
    comment = Comment(own_marker("resolve", iso(issue.periods[-1].start)), text)
    names = [seen.test.name for seen in tests]
    return Action("resolve", issue.number, tests[0].verdict.evidence, names, comment, state="closed")


def _shortening(issue: TrackedIssue, fixed: dict[str, TestEvidence]) -> Action:
    """A shared issue stays open for its other tests."""
    tests, keys = list(fixed.values()), fence("\n".join(fixed))
    text = f"These tests are fixed, so they leave the list:\n{keys}\n\n{_evidence(tests)}"
    comment = Comment(own_marker("remove", digest(iso(issue.periods[-1].start), *fixed)), text)
    names = [seen.test.name for seen in tests]
    edit = of_vouched_text(partial(without_tests, keys=fixed.keys()), issue)
    return Action("resolve", issue.number, tests[0].verdict.evidence, names, comment, edit)


def _evidence(tests: list[TestEvidence]) -> str:
    shown = tests[:_TESTS_SHOWN]
    return "\n".join(f"- `{quotable(seen.test.name, 200)}`: {seen.verdict.evidence}" for seen in shown)

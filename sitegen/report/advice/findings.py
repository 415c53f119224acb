"""Findings: disables that do nothing, do too little, or have been forgotten. Each says how to fix it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import get_args

from msgspec import Struct

from sitegen.config import Config, Convention
from sitegen.config.schema import FindingKind
from sitegen.core.jobs import OTHER_PLATFORM, canonical_platform
from sitegen.model import Mark
from sitegen.report.advice.causes import Cause
from sitegen.report.advice.mistakes import Mistakes, Typos
from sitegen.report.catalogue import Catalogue, Test, TrackedIssue
from sitegen.report.catalogue.marks import Marked
from sitegen.report.catalogue.tests import issues_of
from sitegen.report.evidence import Evidence, TestEvidence
from sitegen.report.evidence.history import total
from sitegen.report.evidence.thresholds import FEW
from sitegen.text import day, listing, plural, quotable

HEADINGS: dict[FindingKind, str] = {
    "focused": "Focused, so other tests do not run",
    "unparsed": "Cannot be read",
    "unknown-test": "Names no test that CI knows",
    "not-in-effect": "PyTorch's CI cannot read it",
    "unknown-platform": "Names an unknown platform",
    "untrusted-author": "Filed by an untrusted author",
    "still-running": "Disabled, but still running",
    "platform-missing": "Fails where it is not disabled",
    "closed-still-skipped": "Closed, but still skipped",
    "burst": "Disabled together for one cause",
    "recurring-outage": "One outage, again and again",
    "unprovable": "No job can show that it is fixed",
    "relapsed": "Failed again after its issue was closed",
    "duplicate": "Disabled twice",
    "no-reason": "Skipped with no reason",
    "stale": "Forgotten",
    "unowned": "Has no owner",
}


_TAKE_OUT = "Take the skip out, or reopen the issue."
_MUTE = "disabled tests in place of skipping them, with `--disabled-tests-mode mute`."
_RUNS_ALONE = "the failures need other tests, which the rerun job leaves out", f"Mute {_MUTE}"
_RUNS_ELSEWHERE = (
    "no rerun job is like the jobs that had the failures",
    f"Give the rerun job the same matrix as the test job, or mute {_MUTE}",
)
_NEVER_RUNS = (
    "CI skips disabled tests where they failed, and no job reruns them",
    f"Add a rerun job with `sitegen init --rerun`, or mute {_MUTE}",
)


class Finding(Struct, frozen=True):
    kind: FindingKind
    message: str
    remedy: str
    issue: TrackedIssue | None
    tests: Sequence[Test]
    cause: Cause | None = None
    mark: Mark | None = None


class Audit:
    """The checks behind the findings. Each looks at one issue, test or cause, and returns a finding or None."""

    def __init__(
        self,
        catalogue: Catalogue,
        evidence: Evidence,
        causes: dict[str, Cause],
        config: Config,
        convention: Convention,
        now: datetime,
    ) -> None:
        self._catalogue, self._evidence, self._causes = catalogue, evidence, causes
        self._settings, self._convention, self._now = config.audit, convention, now
        self._grace = timedelta(hours=config.audit.grace_hours)
        self._recent = (
            evidence.recent.start if evidence.trunk.newest else now - timedelta(days=evidence.recent.days)
        )
        self._min_tests = config.incidents.min_tests
        self._typos = Typos(catalogue.known)

    def findings(self, mistakes: Mistakes) -> list[Finding]:
        """Return the findings, the most pressing kind first."""
        kinds = get_args(FindingKind)
        return sorted(filter(None, self._check_all(mistakes)), key=lambda finding: kinds.index(finding.kind))

    def _check_all(self, mistakes: Mistakes) -> Iterator[Finding | None]:
        for issue in self._catalogue.issues:
            tests = self._catalogue.by_issue.get(issue.number, [])
            for kind, message, remedy in mistakes.get(issue, ()):
                yield Finding(kind, message, remedy, issue, tests)
            yield self._misspelt(issue, tests) or self._unknown_test(issue, tests)
            yield self._changed_after_label(issue, tests)
            yield self._stale(issue, tests)
        for test in self._catalogue.tests:
            yield self._duplicate(test)
            yield self._still_running(test)
            yield self._platform_missing(test)
            yield self._closed_still_skipped(test)
            yield self._relapsed(test)
            yield self._unowned(test)
        yield from map(self._of_mark, self._catalogue.marks)
        for cause in dict.fromkeys(self._causes.values()):
            yield self._burst(cause)
        yield from self._recurring_outages()
        yield from self._unprovable()

    def _misspelt(self, issue: TrackedIssue, tests: list[Test]) -> Finding | None:
        for test in tests if issue.open else ():
            if not (test.result_ids or test.members) and (meant := self._typos.meant_by(test)):
                message = f"No test is called `{quotable(test.full_name, 200)}`, which #{issue.number} names."
                remedy = f"Did you mean `{quotable(meant, 200)}`? Then correct the issue."
                return Finding("unknown-test", message, remedy, issue, [test])
        return None

    def _unknown_test(self, issue: TrackedIssue, tests: list[Test]) -> Finding | None:
        """Report a title that names no test known to CI.

        A Python test is skipped by its spelling alone. Any other title counts only once CI has shown its test.
        """
        in_words = {target.key for target in issue.parsed.targets if target.text}
        unknown = [
            test
            for test in tests
            if not (test.result_ids or test.members) and any(each.key in in_words for each in test.mentions)
        ]
        if not (issue.open and unknown and self._catalogue.known.keys):
            return None
        message = f"No report or log has had `{quotable(unknown[0].key, 200)}`, which #{issue.number} names."
        remedy = "Copy the title from the test's page, and check that its job uploads a report."
        return Finding("unknown-test", message, remedy, issue, unknown)

    def _changed_after_label(self, issue: TrackedIssue, tests: list[Test]) -> Finding | None:
        if not issue.open or (issue.vouched_title is None and issue.vouched_body is None):
            return None
        message = (
            f"The author of #{issue.number} changed it after it was labelled. Its earlier text still counts."
        )
        remedy = "If the new text is right, a maintainer should take the label off and put it on again."
        return Finding("untrusted-author", message, remedy, issue, tests)

    def _stale(self, issue: TrackedIssue, tests: list[Test]) -> Finding | None:
        is_idle = self._now - issue.last_updated >= timedelta(days=self._settings.stale_days)
        if not (issue.open and is_idle and (tests or issue.parsed.job)):
            return None
        message = f"No person has touched #{issue.number} since {day(issue.last_updated)}."
        return Finding("stale", message, "Fix the test, delete it, or find it an owner.", issue, tests)

    def _duplicate(self, test: Test) -> Finding | None:
        issues = issues_of(*(disable for disable in test.in_effect if not disable.through))
        if len(issues) < 2:
            return None
        message = f"It is disabled by {listing(f'#{each.number}' for each in issues)}."
        remedy = f"Keep #{issues[0].number}, with all the platforms, and close the rest as duplicates."
        return Finding("duplicate", message, remedy, issues[-1], [test])

    def _still_running(self, test: Test) -> Finding | None:
        is_never_skipped = test.runner.id and not test.runner.has_plugin  # the gate only mutes
        if not self._convention.disables or self._settings.muting or is_never_skipped:
            return None
        for disable in test.in_effect:
            widened = [at for at, note in disable.issue.notes("recurrence") if note.added_platforms]
            since = max([disable.periods[-1].start, *widened]) + self._grace
            platforms = disable.platforms or self._evidence.of(test).history.platforms
            if where := listing(name for name in platforms if self._runs_on(test, name, since)):
                message = f"#{disable.issue.number} disables it, yet ordinary jobs still run it on {where}."
                remedy = (
                    "Put those jobs behind the gate, and check that the title spells the test as they do."
                )
                return Finding("still-running", message, remedy, disable.issue, [test])
        return None

    def _runs_on(self, test: Test, platform: str, since: datetime) -> bool:
        evidence = self._evidence.of(test)
        history = evidence.history.on(platform)
        last = [each for each in history.days if not each.rerun][-1:]
        if not total(last).runs:
            return False
        trunk = self._evidence.trunk
        failed_in = (trunk.series_of(each.job) for each in history.failures if each.job.at >= since)
        run = trunk.run_at(since)
        rows = (row for row in evidence.outcomes.rows if row.series.platform == platform)
        passed_in = (row.series for row in rows if row.passes_after(run))
        return any(not (series.rerun or series.mutes) for series in (*failed_in, *passed_in))

    def _platform_missing(self, test: Test) -> Finding | None:
        if not test.platforms or not test.in_effect:
            return None
        failures = self._evidence.of(test).own_failures
        jobs = (f.job for f in failures if f.job.at >= self._recent and not f.job.rerun)
        failing = {job.platform for job in jobs if not test.is_disabled_on(self._catalogue.platforms_of(job))}
        issue = test.in_effect[-1].issue
        for at, note in issue.notes("recurrence"):  # where there are no CI results, the bot has seen it
            if at >= self._recent:
                failing.update(map(canonical_platform, note.platforms))
        if not (missing := sorted(failing - {*test.platforms, OTHER_PLATFORM})):
            return None
        message = f"It fails on {listing(missing)}, where it is not disabled."
        remedy = f"Add {listing(missing)} to the platforms of #{issue.number}."
        return Finding("platform-missing", message, remedy, issue, [test])

    def _of_mark(self, marked: Marked) -> Finding | None:
        mark, skip, tests = marked
        place = f"`{quotable(mark.place, 200)}`"
        if mark.kind == "focus":
            message = f"While the mark at {place} is there, the runner leaves other tests out."
            return Finding("focused", message, "Take it out.", None, tests, mark=mark)
        if mark.disables and skip.issue and not skip.issue.open:
            message = f"#{skip.issue.number} is closed, but the skip at {place} is still there."
            return Finding("closed-still-skipped", message, _TAKE_OUT, skip.issue, tests, mark=mark)
        if mark.kind == "skip" and not (mark.reason or mark.citation):
            message = f"The skip at {place} does not say why."
            remedy = "See if it passes now, with `sitegen skips --try`. If not, give it a reason or an issue."
            return Finding("no-reason", message, remedy, None, tests, mark=mark)
        return None

    def _closed_still_skipped(self, test: Test) -> Finding | None:
        remedy = _TAKE_OUT
        for skip in test.skips:
            if skip.issue and not (skip.issue.open or skip.mark):
                message = f"#{skip.issue.number} is closed, but {skip.place} still skips the test."
                return Finding("closed-still-skipped", message, remedy, skip.issue, [test])
        if test.status != "enabled" or not test.re_enabled_at:
            return None
        since = (test.re_enabled_at + self._grace).date()
        days = [
            daily for daily in self._evidence.of(test).history.days if daily.day > since and not daily.rerun
        ]
        totals = total(daily for daily in days if not test.platforms or daily.platform in test.platforms)
        if totals.runs or not totals.skipped:
            return None
        issue = test.current_issues[-1]
        times = plural(totals.skipped, "time")
        message = f"#{issue.number} is closed, but CI has skipped the test {times} since."
        remedy = f"Look for a skip in its source. {remedy}"
        return Finding("closed-still-skipped", message, remedy, issue, [test])

    def _relapsed(self, test: Test) -> Finding | None:
        start = test.disabled_since if test.status == "disabled" else None
        # A closed issue may have lost the label that made it count, so any earlier one will do.
        earlier = (mention for mention in test.mentions if mention.issue.state_reason != "duplicate")
        ends = [period.end for mention in earlier for period in mention.periods if period.end]
        if start and (ended := max((end for end in ends if end < start), default=None)):
            gap = (start - ended).days
            when = f"{plural(gap, 'day')} later" if gap else "within a day"
            past = (
                "It was re-enabled"
                if len(test.disabled_periods) > 1
                else "An earlier issue for it was closed"
            )
            message = f"{past} on {day(ended)}, and it was disabled again {when}."
            remedy = "Check the next fix with `sitegen prove`, and close the issue on the verdict `fixed`."
            return Finding("relapsed", message, remedy, test.current_issues[-1], [test])
        again = self._evidence.of(test).failed_again
        is_fixed = self._evidence.of(test).verdict.kind == "fixed"
        if again and again >= self._recent and test.re_enabled_at and not is_fixed:
            issue = test.current_issues[-1]
            message = f"It was re-enabled on {day(test.re_enabled_at)}, and failed again on {day(again)}."
            return Finding("relapsed", message, f"Reopen #{issue.number}, or fix the test.", issue, [test])
        return None

    def _unowned(self, test: Test) -> Finding | None:
        wider_names = [disable.through for disable in test.in_effect] + [
            skip.through for skip in test.skips if skip.issue
        ]
        if test.ownerships or all(wider_names):
            return None
        message = "It is disabled, and has no assignee, no code owner and nobody on cc."
        remedy = "Assign the issue, or add the test's file to CODEOWNERS."
        return Finding("unowned", message, remedy, test.current_issues[-1], [test])

    def _burst(self, cause: Cause) -> Finding | None:
        hit = dict.fromkeys(error.test for error in cause.errors if self._evidence.is_own(error))
        tests = [test for test in hit if test.in_effect and not self._evidence.of(test).needs_no_fix]
        tests.sort(key=_disabled_since)
        span, start, most = timedelta(hours=self._settings.burst_hours), 0, range(0)
        for end, test in enumerate(tests):
            while _disabled_since(test) - _disabled_since(tests[start]) > span:
                start += 1
            most = max(most, range(start, end + 1), key=len)
        if len(most) < self._settings.burst_tests:
            return None
        together = tests[most.start : most.stop]
        when, headline = day(_disabled_since(together[0])), quotable(cause.signature.headline, 100)
        message = f"{len(together)} tests were disabled around {when} for one cause: `{headline}`."
        remedy = "Look for one change near that time; one fix should bring them all back."
        return Finding("burst", message, remedy, together[0].in_effect[-1].issue, together, cause)

    def _recurring_outages(self) -> Iterator[Finding]:
        by_error = defaultdict(list)
        for each in self._evidence.incidents:
            is_wide = len(each.failures) >= self._min_tests and each.jobs[-1].at >= self._recent
            if is_wide and not (each.cause and each.cause.is_infrastructure):
                by_error[each.cause.headline if each.cause else ""].append(each)
        for headline, incidents in by_error.items():
            jobs = {job for each in incidents for job in each.jobs if job.at >= self._recent}
            days = {job.at.date() for each in incidents if each.kind == "outage" for job in each.jobs}
            if max(len(incidents), len(days)) >= FEW:
                tests = list(dict.fromkeys(test for each in incidents for test in each.failures))
                error = f"`{quotable(headline, 120)}`" if headline else "An error with no text"
                message = (
                    f"{error} keeps failing many tests at once: {plural(len(tests), 'test')}, "
                    f"in {plural(len(jobs), 'job')} within {self._evidence.recent.days} days."
                )
                remedy = (
                    "Fix what they share, such as a fixture or a service. Disabling them would only hide it."
                )
                cause = self._causes[incidents[0].cause.id] if incidents[0].cause else None
                yield Finding("recurring-outage", message, remedy, None, tests, cause)

    def _unprovable(self) -> Iterator[Finding]:
        """Report the disabled tests that wait for passes which CI's set-up will never bring."""
        by_obstacle = defaultdict(list)
        for test in self._catalogue.tests:
            if test.in_effect and (obstacle := self._obstacle(self._evidence.of(test))):
                by_obstacle[obstacle].append(test)
        for (why, remedy), tests in by_obstacle.items():
            message = f"{plural(len(tests), 'disabled test')} can never count as fixed, since {why}."
            issue = tests[0].in_effect[-1].issue if len(tests) == 1 else None
            yield Finding("unprovable", message, remedy, issue, tests)

    def _obstacle(self, evidence: TestEvidence) -> tuple[str, str] | None:
        since = _disabled_since(evidence.test)
        for platform, verdict in evidence.by_platform.items():
            proof, history = verdict.proof, evidence.history.on(platform)
            fails_still = any(failure.job.at > since + self._grace for failure in history.failures)
            if (
                proof
                and history.totals.skipped
                and not fails_still
                and not all(each.passes for each in proof.shares)
            ):
                if proof.alone or proof.elsewhere:
                    return _RUNS_ALONE if proof.alone else _RUNS_ELSEWHERE
                if since < self._recent:
                    return _NEVER_RUNS
        return None


def _disabled_since(test: Test) -> datetime:
    return test.disabled_periods[-1].start

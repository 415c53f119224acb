"""The second stage: what happened in CI, and what that shows about each test."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cached_property

from msgspec import Struct

from sitegen.config import Config
from sitegen.conventions.body import find_repro
from sitegen.conventions.parsing import Parsed
from sitegen.core.jobs import OTHER_PLATFORM
from sitegen.core.tests import TestId
from sitegen.model import DailyTotal, Reproduction, Snapshot
from sitegen.report.catalogue import Catalogue, Test
from sitegen.report.evidence.errors import SeenError, find_errors, ranked
from sitegen.report.evidence.history import Failure, History, Window
from sitegen.report.evidence.incidents import Incident, find_incidents
from sitegen.report.evidence.mass_failures import find_mass_failures
from sitegen.report.evidence.outcomes import Outcomes, Row
from sitegen.report.evidence.outlook import Outlook, find_outlook
from sitegen.report.evidence.streaks import Streak, by_fault, failures_of, find_streaks
from sitegen.report.evidence.thresholds import FEW
from sitegen.report.evidence.trunk import Series, Trunk
from sitegen.report.evidence.verdicts import Case, Verdict, judge
from sitegen.signatures import Analyser

__all__ = ["Evidence", "Failure", "Incident", "SeenError", "TestEvidence", "gather_evidence"]

EVERY_PLATFORM = "all platforms"


def covers(platforms: Sequence[str], platform: str) -> bool:
    return platform in platforms or EVERY_PLATFORM in platforms


class TestEvidence(Struct, frozen=True, dict=True):
    test: Test
    outcomes: Outcomes
    outlook: Outlook | None  # None: it has not run
    errors: Sequence[SeenError]  # the one that matters most first
    streaks: Sequence[Streak]  # oldest first
    incidents: Sequence[Incident]  # newest first
    verdict: Verdict
    by_platform: dict[str, Verdict]
    reproduction: Reproduction | None

    @property
    def history(self) -> History:
        return self.outcomes.history

    @cached_property
    def flakes(self) -> list[Failure]:
        """Return the failures that are flakes, oldest first."""
        return failures_of([streak for streak in self.streaks if streak.kind == "flake"])

    @cached_property
    def streak_of(self) -> dict[Failure, Streak]:
        return {failure: streak for streak in self.streaks for failure in streak.failures}

    @cached_property
    def incident_of(self) -> dict[Failure, Incident]:
        return {failure: incident for incident in self.incidents for failure in incident.failures[self.test]}

    def times(self, failures: Iterable[Failure]) -> int:
        """Return how many separate times these are. A streak is one, and so are the jobs of one run.

        So are all runs of a commit in a merge queue, where a race may be the pull request's own.
        """
        wanted = set(failures)
        jobs = (streak.first for streak in self.streaks if not wanted.isdisjoint(streak.failures))
        return len({job.revision if job.is_queued else self.outcomes.trunk.run_of[job.key] for job in jobs})

    @cached_property
    def own_failures(self) -> list[Failure]:
        """Return the failures that no mass failure explains, oldest first."""
        return failures_of([streak for streak in self.streaks if streak.kind != "mass"])

    @property
    def headline(self) -> str:
        return self.errors[0].signature.headline if self.errors else ""

    @property
    def error_line(self) -> str:
        return self.errors[0].line if self.errors else ""

    @property
    def rate(self) -> float | None:
        """Return the test's lowest failure rate on any platform, since that takes the most passes to rule out."""
        rates = (verdict.proof.rate for verdict in self.by_platform.values() if verdict.proof)
        return min(filter(None, rates), default=None)

    @property
    def is_skipped(self) -> bool:
        """Return whether its ordinary jobs have stopped running it, where it last failed."""
        rows = map(self.outcomes.row_of, self.history.failures[-1:])
        is_silent = any(
            row.is_silent or (row.series.rerun and self.test.status == "disabled") for row in rows
        )
        return is_silent or self.verdict.kind == "gone"

    @cached_property
    def is_harmless(self) -> bool:
        """Return whether it is disabled where it fails, and has turned no job red since."""
        since = self.test.disabled_since if self.test.status == "disabled" else None
        if not since:
            return False
        ordinary = (each for each in self.history.failures if not each.job.rerun)
        return not any(each.job.at > since and each.turned_the_job_red for each in ordinary)

    @cached_property
    def breaking(self) -> dict[Failure, Streak]:
        """Return its latest failure in each job that it is breaking now. One failure alone is no breakage."""
        found = {}
        for streak in (each for each in self.streaks if each.goes_on and each.is_latest):
            last = streak.failures[-1]
            incident = self.incident_of.get(last)
            if not incident or not incident.goes_on or len(incident.jobs) == len(incident.failures) == 1:
                continue
            if not (self.is_harmless or streak.series.rerun or self._has_left(streak.row)):
                found[last] = streak
        return found

    def _has_left(self, row: Row) -> bool:
        """Return whether the test no longer fails this job, though it never passed there again."""
        # A red run may have stopped before it.
        is_skipped = any(not self.outcomes.trunk.failures_in(job) for job in row.reports_without_it)
        return is_skipped or row.is_switched_off or self.outcomes.job_is_over(row)

    @property
    def needs_no_fix(self) -> bool:
        """Return whether the test is still disabled but needs no fix."""
        return self.test.status == "disabled" and self.verdict.kind in ("fixed", "gone")

    @cached_property
    def seen_on(self) -> list[str]:
        """Return the platforms that an issue names, and those where the test has failed."""
        named = self.test.platforms or [name for each in self.test.mentions for name in each.platforms]
        return sorted({*named, *(failure.job.platform for failure in self.history.failures)})

    @property
    def platforms(self) -> Sequence[str]:
        """Return the platforms to list: where the test is or was disabled, or else where it fails."""
        if self.test.platforms is None:
            return [name for name in self.seen_on if name != OTHER_PLATFORM]
        return self.test.platforms or [EVERY_PLATFORM]

    def is_on(self, platform: str) -> bool:
        return covers(self.platforms, platform)

    @property
    def failed_again(self) -> datetime | None:
        """Return when the test last failed, if that was after it was re-enabled."""
        ended = self.test.re_enabled_at if self.test.status == "enabled" else None
        times = [self.test.last_reported, *(failure.job.at for failure in self.own_failures[-1:])]
        return max((at for at in times if at and ended and at > ended), default=None)

    @cached_property
    def last_activity(self) -> datetime | None:
        """Return when the test last failed, or was last disabled or re-enabled."""
        times = [mention.periods[-1].end or mention.periods[-1].start for mention in self.test.mentions]
        times += [failure.job.at for failure in self.history.failures[-1:]]
        return max(filter(None, [*times, self.test.last_reported]), default=None)

    @cached_property
    def repro_in_ci(self) -> str | None:
        commands = (find_repro(error.example.text) for error in self.errors if error.example.job)
        return next(filter(None, commands), None)

    @cached_property
    def repro(self) -> str | None:
        """Return the repro command from CI or a trusted issue. People will run it, so untrusted issues are ignored."""
        if self.repro_in_ci:
            return self.repro_in_ci
        for issue in reversed(self.test.issues):
            command = issue.parsed.body.repro
            if command and issue.trust.granted and (not issue.parsed.is_shared or self.test.name in command):
                return command
        return None


class Evidence(Struct, frozen=True):
    trunk: Trunk
    by_test: dict[Test, TestEvidence]
    incidents: Sequence[Incident]  # newest first
    recent: Window

    def of(self, test: Test) -> TestEvidence:
        return self.by_test[test]

    def is_own(self, error: SeenError) -> bool:
        """Return whether the error is the test's main one, or is not confined to mass failures."""
        return not error.only_in_mass_failures or error is self.of(error.test).errors[0]


def gather_evidence(
    catalogue: Catalogue, snapshot: Snapshot, parsed: Parsed, analyser: Analyser, config: Config
) -> Evidence:
    """Return what CI has shown: mass failures first, then each test's streaks, then verdicts."""
    trunk = Trunk(snapshot, catalogue.known.of_result, catalogue.job_ids)
    found = find_errors(_histories(catalogue.tests, trunk, snapshot), trunk, parsed, analyser)
    table = {test: Outcomes(history, trunk) for test, (history, _) in found.items()}

    least = config.incidents.min_tests
    mass_failures = find_mass_failures(table, least)
    streaks = {test: find_streaks(outcomes, mass_failures) for test, outcomes in table.items()}
    recent = Window.ending(trunk.newest, config.verdicts.recent_days)
    incidents = find_incidents(streaks, least, recent.start)
    hit_by: dict[Test, list[Incident]] = {test: [] for test in table}
    for incident in incidents:
        for test in incident.failures:
            hit_by[test].append(incident)

    errors = {test: ranked(test_errors, mass_failures.explained) for test, (_, test_errors) in found.items()}
    earlier = _earlier_failures(catalogue, snapshot, trunk)
    cases = {
        test: _case(test, outcomes, streaks[test], errors[test], earlier.get(test.id, ()))
        for test, outcomes in table.items()
    }
    verdicts = judge(cases, trunk, config.verdicts)
    reproductions = _reproductions(catalogue.tests, snapshot)
    by_test = {
        test: TestEvidence(
            test,
            case.outcomes,
            case.outlook,
            _current_first(errors[test], case) if verdicts[test.id][0].kind == "broken" else errors[test],
            case.streaks,
            hit_by[test],
            *verdicts[test.id],
            reproductions.get(test),
        )
        for test, case in cases.items()
    }
    return Evidence(trunk, by_test, incidents, recent)


def _current_first(errors: list[SeenError], case: Case) -> list[SeenError]:
    """Return a broken test's errors, led by the one that it fails with now."""
    latest = {streak.failures[-1] for streak in case.streaks if streak.goes_on and streak.is_latest}
    return sorted(errors, key=lambda error: not error.is_primary or latest.isdisjoint(error.failures))


def _reproductions(tests: Iterable[Test], snapshot: Snapshot) -> dict[Test, Reproduction]:
    """Return the newest of each test, unless the test has been re-enabled since."""
    found = {}
    for test in tests if snapshot.reproductions else ():
        own = filter(None, map(snapshot.reproductions.get, test.urls))
        newest = max(own, key=lambda each: each.at, default=None)
        if newest and not (
            test.status == "enabled" and test.re_enabled_at and test.re_enabled_at > newest.at
        ):
            found[test] = newest
    return found


def _case(
    test: Test,
    outcomes: Outcomes,
    streaks: Sequence[Streak],
    errors: Sequence[SeenError],
    earlier: Iterable[tuple[Series, str]],
) -> Case:
    """Sort out which mass failures are the test's business: those with an error that it is known for."""
    known_for = {streak.fault for streak in streaks if streak.kind != "mass"}
    known_for.update(error.fault for error in errors if error.is_quoted)
    may_recur = [
        streak
        for fault, group in by_fault(streaks).items()
        for streak in group
        if fault in known_for or streak.goes_on or len({each.first.revision for each in group}) >= FEW
    ]
    outlook = find_outlook(may_recur, outcomes, only_reported=test.status == "disabled")
    reported_at = test.last_reported
    if not known_for:
        known_for = {streak.fault for streak in streaks if not reported_at or streak.first.at <= reported_at}
    relevant = [streak for streak in streaks if streak.fault in known_for]
    rows = [outcomes.row(*place) for place in earlier] if test.status == "disabled" else []
    return Case(outcomes, streaks, relevant, [row for row in rows if not row.failures], outlook)


def _earlier_failures(
    catalogue: Catalogue, snapshot: Snapshot, trunk: Trunk
) -> dict[TestId, list[tuple[Series, str]]]:
    """Return the jobs and projects in which each test failed before the history begins, if they still run."""
    ordinary = {(series.id, series.platform): series for series in trunk.series if not series.is_queued}
    places = defaultdict(list)
    for result_id, platform, workflow, name in snapshot.earlier_failures:
        if series := ordinary.get((catalogue.job_ids.of(name, workflow), platform)):
            places[catalogue.known.of_result[result_id]].append((series, snapshot.tests[result_id].project))
    return places


def _histories(tests: Sequence[Test], trunk: Trunk, snapshot: Snapshot) -> dict[Test, History]:
    test_of = {result_id: test for test in tests for result_id in test.result_ids}
    days: dict[Test, list[DailyTotal]] = {test: [] for test in tests}
    for daily in snapshot.daily_totals(test_of):
        days[test_of[daily.test_id]].append(daily)
    failures: dict[Test, list[Failure]] = {test: [] for test in tests}
    for job in trunk.jobs:
        for _, result_id, sample_id, attempts, recovered, is_repeat, seeds, is_alone in trunk.failures_in(
            job
        ):
            if result_id is not None:
                failures[test_of[result_id]].append(
                    Failure(job, attempts, recovered, sample_id, result_id, is_repeat, seeds, is_alone)
                )
    histories = {}
    for test in tests:
        projects = {n: project for n in test.result_ids if (project := snapshot.tests[n].project)}
        has_only_failed = bool(failures[test]) and not any(daily.passed for daily in days[test])
        is_outside = has_only_failed and _is_outside_tests(test)
        histories[test] = History(test.result_ids, days[test], failures[test], projects, is_outside)
    return histories


def _is_outside_tests(test: Test) -> bool:
    runner, spelling = test.runner, test.spelling
    return runner.is_outside_tests(spelling) or bool(spelling.suite and runner.unread_file(spelling))

"""The second stage: what happened in CI, and what that shows about each test."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cached_property

from msgspec import Struct

from sitegen.config import Config
from sitegen.conventions.body import find_repro
from sitegen.model import OTHER_PLATFORM, DailyTotal, Snapshot
from sitegen.report.catalogue import Catalogue, Test
from sitegen.report.evidence.causes import Cause, SeenError, find_errors, group_errors, ranked
from sitegen.report.evidence.crowds import find_crowds
from sitegen.report.evidence.flakes import find_spells
from sitegen.report.evidence.history import Failure, History, Window
from sitegen.report.evidence.incidents import Incident, find_incidents
from sitegen.report.evidence.proof import Charges
from sitegen.report.evidence.spells import Spell
from sitegen.report.evidence.trunk import Trunk
from sitegen.report.evidence.verdicts import Case, Verdict, judge
from sitegen.signatures import Analyser

__all__ = ["Cause", "Evidence", "Failure", "Incident", "SeenError", "TestEvidence", "gather_evidence"]

EVERY_PLATFORM = "all platforms"


class TestEvidence(Struct, frozen=True, dict=True):
    test: Test
    history: History
    errors: Sequence[SeenError]  # the one that matters most first
    spells: Sequence[Spell]  # oldest first
    incidents: Sequence[Incident]  # newest first
    verdict: Verdict
    by_platform: dict[str, Verdict]

    @cached_property
    def flakes(self) -> list[Failure]:
        """One for each time that it flaked, oldest first.

        Without a pass on the same commit, that commit may have been at fault, so its failures count once.
        So do those in a merge queue, where the race may be a pull request's own.
        """
        found: dict[str, Failure] = {}
        for spell in self.spells:
            if spell.kind == "flake":
                is_apart = spell.is_proven and not spell.first.is_queued
                found.setdefault(spell.first.key if is_apart else spell.first.code, spell.failures[0])
        return list(found.values())

    @cached_property
    def own_failures(self) -> list[Failure]:
        """Those that no crowd explains, oldest first."""
        in_crowds = {failure for spell in self.spells if spell.kind == "crowd" for failure in spell.failures}
        return [failure for failure in self.history.failures if failure not in in_crowds]

    @property
    def headline(self) -> str:
        return self.errors[0].signature.headline if self.errors else ""

    @property
    def rate(self) -> float | None:
        """The lowest on any platform where it has failed, since that takes the most passes to rule out."""
        return min(filter(None, (verdict.rate for verdict in self.by_platform.values())), default=None)

    @property
    def is_mended(self) -> bool:
        """It is still disabled, but needs no fix."""
        return self.test.status == "disabled" and self.verdict.kind in ("fixed", "gone")

    @cached_property
    def seen_on(self) -> list[str]:
        """The platforms that an issue names, and those where it has failed."""
        named = self.test.platforms or [name for each in self.test.disables for name in each.platforms]
        return sorted({*named, *(failure.job.platform for failure in self.history.failures)})

    @property
    def platforms(self) -> Sequence[str]:
        """As every list has them: where it is or was disabled, or else where it fails."""
        if self.test.platforms is None:
            return [name for name in self.seen_on if name != OTHER_PLATFORM]
        return self.test.platforms or [EVERY_PLATFORM]

    def is_on(self, platform: str) -> bool:
        return platform in self.platforms or EVERY_PLATFORM in self.platforms

    @property
    def failed_again(self) -> datetime | None:
        """When it last did, since it was re-enabled."""
        ended = self.test.re_enabled_at if self.test.status == "enabled" else None
        times = [self.test.last_reported, *(failure.job.at for failure in self.own_failures[-1:])]
        return max((at for at in times if at and ended and at > ended), default=None)

    @cached_property
    def last_activity(self) -> datetime | None:
        """When it last failed, or was last disabled or re-enabled."""
        times = [each.periods[-1].end or each.periods[-1].start for each in self.test.disables]
        times += [failure.job.at for failure in self.history.failures[-1:]]
        return max(filter(None, [*times, self.test.last_reported]), default=None)

    @cached_property
    def repro_in_ci(self) -> str | None:
        commands = (find_repro(error.example.text) for error in self.errors if error.example.job)
        return next(filter(None, commands), None)

    @cached_property
    def repro(self) -> str | None:
        """The page invites people to run this, so a stranger's issue is never its source."""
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
    causes: dict[str, Cause]  # by the signature's id
    incidents: Sequence[Incident]  # newest first
    recent: Window

    def of(self, test: Test) -> TestEvidence:
        return self.by_test[test]

    def is_own(self, error: SeenError) -> bool:
        """Whether it is more to its test than an event that hit many."""
        return not error.is_a_crowds or error is self.of(error.test).errors[0]

    def cause_of(self, error: SeenError) -> Cause:
        return self.causes[error.signature.id]


def gather_evidence(catalogue: Catalogue, snapshot: Snapshot, analyser: Analyser, config: Config) -> Evidence:
    """Ask what happened before asking whose fault it is: crowds first, then each test's spells, then verdicts."""
    trunk = Trunk(snapshot, catalogue.names.of_result)
    histories = _histories(catalogue.tests, trunk, snapshot)
    errors, signatures = find_errors(histories, trunk, analyser)
    headlines = {failure: signature.headline for failure, signature in signatures.items()}

    least = config.incidents.min_tests
    crowds = find_crowds(histories, signatures, trunk, least)
    spells = {test: find_spells(history, trunk, crowds, headlines) for test, history in histories.items()}
    recent = Window.ending(trunk.newest, config.verdicts.recent_days)
    incidents = find_incidents(spells, signatures, least, recent.start)
    hit_by: dict[Test, list[Incident]] = {test: [] for test in histories}
    for incident in incidents:
        for test in incident.failures:
            hit_by[test].append(incident)

    errors = {test: ranked(own, crowds.explained) for test, own in errors.items()}
    cases = {
        test: Case(history, spells[test], _charges(test, spells[test], errors[test], headlines))
        for test, history in histories.items()
    }
    verdicts = judge(cases, trunk, config.verdicts)
    by_test = {
        test: TestEvidence(test, history, errors[test], spells[test], hit_by[test], *verdicts[test.id])
        for test, history in histories.items()
    }
    return Evidence(trunk, by_test, group_errors(errors), incidents, recent)


def _charges(
    test: Test, spells: Sequence[Spell], errors: Sequence[SeenError], headlines: Mapping[Failure, str]
) -> Charges:
    """A crowd's failure does not hold a test back, unless it has the very error that the test is known for."""
    reported_at = test.as_trusted.last_reported
    failures = sorted((each for spell in spells for each in spell.failures), key=lambda each: each.job.at)
    own = {failure for spell in spells if spell.kind != "crowd" for failure in spell.failures}
    known_for = {headlines.get(failure) for failure in own}
    known_for.update(error.signature.headline for error in errors if error.is_quoted)
    if not known_for:
        known_for = {
            headlines.get(each) for each in failures if not reported_at or each.job.at <= reported_at
        }
    return Charges(
        failures=[failure for failure in failures if headlines.get(failure) in known_for],
        flakes={failure for spell in spells if not spell.is_incident for failure in spell.failures},
        errors=headlines,
        reported_at=reported_at,
    )


def _histories(tests: Sequence[Test], trunk: Trunk, snapshot: Snapshot) -> dict[Test, History]:
    test_of = {result_id: test for test in tests for result_id in test.result_ids}
    days: dict[Test, list[DailyTotal]] = {test: [] for test in tests}
    for total in snapshot.daily_totals(test_of):
        days[test_of[total.test_id]].append(total)
    failures: dict[Test, list[Failure]] = {test: [] for test in tests}
    for job in trunk.jobs:
        for _, result_id, sample_id, attempts, recovered, is_repeat in trunk.failures_in(job):
            if result_id is not None:
                failures[test_of[result_id]].append(
                    Failure(job, attempts, recovered, sample_id, result_id, is_repeat)
                )
    histories = {}
    for test in tests:
        projects = {n: project for n in test.result_ids if (project := snapshot.tests[n].project)}
        histories[test] = History(test.result_ids, days[test], failures[test], projects)
    return histories

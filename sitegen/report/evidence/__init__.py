"""The second stage: what happened in CI, and what that shows about each test."""

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

from msgspec import Struct

from sitegen.config.schema import VerdictSettings
from sitegen.conventions.body import find_repro
from sitegen.model import DailyTotal, Snapshot
from sitegen.report.catalogue import Catalogue, Test
from sitegen.report.evidence.causes import Cause, SeenError, find_errors, group_errors
from sitegen.report.evidence.trunk import Failure, History, Trunk
from sitegen.report.evidence.verdicts import Verdict, judge
from sitegen.signatures import Analyser

__all__ = ["Cause", "Evidence", "Failure", "SeenError", "TestEvidence", "gather_evidence"]


class TestEvidence(Struct, frozen=True, dict=True):
    test: Test
    history: History
    errors: Sequence[SeenError]  # the one that matters most first
    verdict: Verdict
    by_platform: dict[str, Verdict]

    @property
    def headline(self) -> str:
        return self.errors[0].signature.headline if self.errors else ""

    @property
    def is_mended(self) -> bool:
        """It is still disabled, but needs no fix."""
        return self.test.status == "disabled" and self.verdict.kind in ("fixed", "gone")

    @cached_property
    def seen_on(self) -> list[str]:
        """The platforms that an issue names, and those where it has failed."""
        named = self.test.platforms or [name for each in self.test.disables for name in each.platforms]
        return sorted({*named, *(failure.job.platform for failure in self.history.failures)})

    @cached_property
    def last_activity(self) -> datetime | None:
        """When it last failed, or was last disabled or re-enabled."""
        times = [each.periods[-1].end or each.periods[-1].start for each in self.test.disables]
        times += [failure.job.at for failure in self.history.failures[-1:]]
        return max(times, default=None)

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

    def of(self, test: Test) -> TestEvidence:
        return self.by_test[test]

    def cause_of(self, error: SeenError) -> Cause:
        return self.causes[error.signature.id]


def gather_evidence(
    catalogue: Catalogue, snapshot: Snapshot, analyser: Analyser, settings: VerdictSettings
) -> Evidence:
    trunk = Trunk(snapshot.jobs, snapshot.failures, snapshot.samples, catalogue.names.of_result)
    histories = _histories(catalogue.tests, trunk, snapshot)
    errors = find_errors(histories, trunk, analyser)
    verdicts = judge(histories, trunk, settings)
    by_test = {t: TestEvidence(t, histories[t], errors[t], *verdicts[t.id]) for t in catalogue.tests}
    return Evidence(trunk, by_test, group_errors(errors))


def _histories(tests: Sequence[Test], trunk: Trunk, snapshot: Snapshot) -> dict[Test, History]:
    test_of = {result_id: test for test in tests for result_id in test.result_ids}
    days: dict[Test, list[DailyTotal]] = {test: [] for test in tests}
    for total in snapshot.daily_totals(test_of):
        days[test_of[total.test_id]].append(total)
    failures: dict[Test, list[Failure]] = {test: [] for test in tests}
    for job in trunk.jobs:
        for _, result_id, sample_id, attempts, recovered in trunk.failures_in(job):
            if result_id is not None:
                failures[test_of[result_id]].append(Failure(job, attempts, recovered, sample_id, result_id))
    histories = {}
    for test in tests:
        projects = {n: project for n in test.result_ids if (project := snapshot.tests[n].project)}
        histories[test] = History(test.result_ids, days[test], failures[test], projects)
    return histories

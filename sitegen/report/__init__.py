"""From records to answers, in three stages that each return frozen values. Nothing here does I/O."""

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

from msgspec import Struct, structs

from sitegen.config import Config, Convention
from sitegen.core.disabled import Proof
from sitegen.model import Diagnosis, Freshness, Repository
from sitegen.report.advice import Advice
from sitegen.report.advice.causes import Cause
from sitegen.report.advice.clues import Clue
from sitegen.report.advice.cost import Cost
from sitegen.report.advice.reproduction import reproduction, trial, with_variables
from sitegen.report.archive import Archive, DormantTest
from sitegen.report.catalogue import Catalogue, Test
from sitegen.report.catalogue.urls import urls_of_labels
from sitegen.report.evidence import Evidence, SeenError
from sitegen.report.summary import Summary, summarise
from sitegen.runners import Command
from sitegen.text import plural

Listed = Test | DormantTest


class Report(Struct, frozen=True, dict=True):
    catalogue: Catalogue
    evidence: Evidence
    advice: Advice
    archive: Archive  # only a report for the pages has any
    diagnoses: list[Diagnosis]  # newest first
    freshness: Freshness
    config: Config
    convention: Convention
    now: datetime

    @property
    def repository(self) -> Repository:
        return self.catalogue.repository

    @cached_property
    def listed(self) -> list[Listed]:
        """Return every test, the most urgent first."""
        return [*self.advice.tests, *self.archive.tests]

    @cached_property
    def label_urls(self) -> dict[str, str]:
        return urls_of_labels({label for test in self.listed for label in test.labels})

    def summary(self, test: Listed) -> Summary:
        if isinstance(test, DormantTest):
            return test
        if test not in self._summaries:
            self._summaries[test] = summarise(self.evidence.of(test))
        return self._summaries[test]

    @cached_property
    def _summaries(self) -> dict[Test, Summary]:
        return {}

    def tests_of_issue(self, number: int) -> Sequence[Listed]:
        """Return the tests that the issue names itself."""
        dormant = self.archive.by_issue.get(number)
        return [dormant] if dormant else self.catalogue.by_issue.get(number, [])

    def cause_id(self, signature_id: str) -> str:
        """Return the id of the signature's cause. One that only dormant tests have is a cause of its own."""
        cause = self.advice.causes.get(signature_id)
        return cause.id if cause else signature_id

    @property
    def issue_count(self) -> int:
        return len(self.catalogue.issues) + sum(map(len, self.catalogue.dormant.issues.values()))

    def command(self, test: Test, *, is_being_filed: bool = False) -> Command | None:
        return reproduction(
            self.evidence.of(test), self.catalogue, self.convention, is_being_filed=is_being_filed
        )

    def trial(self, test: Test) -> Proof:
        return trial(self.evidence.of(test), self.catalogue)

    def outlook_in_words(self, test: Test) -> str:
        evidence = self.evidence.of(test)
        if not evidence.outlook:
            return ""
        return evidence.outlook.in_words(evidence.streaks, self.now, is_skipped=evidence.is_skipped)

    def cause_of(self, error: SeenError) -> Cause:
        return self.advice.causes[error.signature.id]

    def cost(self, test: Test) -> Cost:
        return self.advice.costs.of_tests([test])

    def clues(self, test: Test, *, is_being_filed: bool = False) -> list[Clue]:
        """Return the test's clues, with commands that run it even though it is disabled."""
        evidence, clues = self.evidence.of(test), []
        for clue in self.advice.clues.get(test, ()):
            command = clue.command and with_variables(
                clue.command, evidence, self.convention, runs_any=is_being_filed or clue.runs_disabled
            )
            clues.append(structs.replace(clue, command=command))
        return clues

    @property
    def data_as_of(self) -> datetime:
        """Return the time of the last sync or, for imported data, of its newest record."""
        times = self.freshness.issues_as_of, self.freshness.results_as_of
        return max(filter(None, times), default=self.now)

    @property
    def in_numbers(self) -> str:
        tests = self.listed
        disabled = sum(test.status == "disabled" for test in tests)
        causes = plural(len(self.advice.worklist), "cause")
        findings = plural(len(self.advice.findings), "finding")
        return f"{plural(len(tests), 'test')} ({disabled:,} disabled), {causes}, {findings}"

"""From records to answers, in three stages that each return frozen values. Nothing here does I/O."""

from datetime import datetime

from msgspec import Struct, structs

from sitegen.config import Config, Convention
from sitegen.core.disabled import Proof
from sitegen.model import Diagnosis, Freshness, Repository
from sitegen.report.advice import Advice
from sitegen.report.advice.causes import Cause
from sitegen.report.advice.clues import Clue
from sitegen.report.advice.cost import Cost
from sitegen.report.advice.reproduction import reproduction, trial, with_variables
from sitegen.report.catalogue import Catalogue, Test
from sitegen.report.evidence import Evidence, SeenError
from sitegen.runners import Command
from sitegen.text import plural


class Report(Struct, frozen=True):
    catalogue: Catalogue
    evidence: Evidence
    advice: Advice
    diagnoses: list[Diagnosis]  # newest first
    freshness: Freshness
    config: Config
    convention: Convention
    now: datetime

    @property
    def repository(self) -> Repository:
        return self.catalogue.repository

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
        tests = self.catalogue.tests
        disabled = sum(test.status == "disabled" for test in tests)
        causes = plural(len(self.advice.worklist), "cause")
        findings = plural(len(self.advice.findings), "finding")
        return f"{plural(len(tests), 'test')} ({disabled:,} disabled), {causes}, {findings}"

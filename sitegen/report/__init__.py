"""From records to answers, in three stages that each return frozen values. Nothing here does I/O."""

from datetime import datetime, timedelta

from msgspec import Struct

from sitegen.config import Config, Convention
from sitegen.model import Diagnosis, Freshness, Repository
from sitegen.report.advice import Advice
from sitegen.report.catalogue import Catalogue
from sitegen.report.evidence import Evidence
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

    @property
    def data_as_of(self) -> datetime:
        """The last sync or, for imported data, its newest record."""
        return max(
            filter(None, (self.freshness.issues_as_of, self.freshness.results_as_of)), default=self.now
        )

    @property
    def is_stale(self) -> bool:
        return self.now - self.data_as_of > timedelta(hours=self.config.site.stale_hours)

    @property
    def in_numbers(self) -> str:
        tests = self.catalogue.tests
        disabled = sum(test.status == "disabled" for test in tests)
        causes, findings = (
            plural(len(self.evidence.causes), "cause"),
            plural(len(self.advice.findings), "finding"),
        )
        return f"{plural(len(tests), 'test')} ({disabled:,} disabled), {causes}, {findings}"

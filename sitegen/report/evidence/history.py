"""One test's results, as the store has them: daily totals, and each failure."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from msgspec import Struct, structs

from sitegen.model import DailyTotal, Job
from sitegen.signatures import Signature


class Totals(NamedTuple):
    passed: int = 0
    failed: int = 0
    skipped: int = 0

    @property
    def runs(self) -> int:
        """Return the passes plus the failures. Skips do not count."""
        return self.passed + self.failed


class Window(NamedTuple):
    """A span of whole days, as totals are daily. It ends at the newest result, so old data still gives answers."""

    start: datetime
    days: int

    @classmethod
    def ending(cls, newest: datetime | None, days: int) -> "Window":
        first_day = newest.date() - timedelta(days=days - 1) if newest else date.min
        return cls(datetime.combine(first_day, time.min, UTC), days)


class Failure(Struct, frozen=True, eq=False):
    job: Job
    attempts: int
    recovered: bool  # it also passed in this job
    sample_id: int | None
    result_id: int
    is_repeat: bool = False  # the job ran it several times on purpose
    seeds: str = ""
    was_retried_alone: bool = False  # in a report of its own, without the tests that had passed
    error: Signature | None = None  # its root error. None: the report kept no text
    fault: str = ""  # as SeenError.fault

    @property
    def headline(self) -> str:
        return self.error.headline if self.error else ""

    @property
    def failed_the_job(self) -> bool:
        return self.is_repeat or not self.recovered

    def is_on(self, platform: str | None) -> bool:
        """None stands for any platform."""
        return platform in (None, self.job.platform)

    @property
    def turned_the_job_red(self) -> bool:
        """The job stays green if the gate forgives the test."""
        return self.failed_the_job and self.job.conclusion != "success"


class History(Struct, frozen=True):
    result_ids: Sequence[int]  # the store's, one for each spelling
    days: Sequence[DailyTotal]  # oldest first
    failures: Sequence[Failure] = ()  # oldest first
    projects: Mapping[int, str] = {}  # Playwright's, for the result ids that have one
    is_outside_tests: bool = False  # such as a file that failed to load. A report names it only when it fails

    @property
    def totals(self) -> Totals:
        return total(self.days)

    @property
    def platforms(self) -> list[str]:
        return sorted({day.platform for day in self.days})

    @property
    def last_unnamed_failure(self) -> datetime | None:
        """Return the end of the last day with failures, if no failure record is that recent.

        ClickHouse may hand over only some of a day's failures, but its totals are exact.
        """
        last_day = next((each.day for each in reversed(self.days) if each.failed), None)
        if last_day and (not self.failures or last_day > self.failures[-1].job.at.date()):
            return datetime.combine(last_day, time.max, UTC)
        return None

    def on(self, platform: str) -> "History":
        days = [day for day in self.days if day.platform == platform]
        failures = [failure for failure in self.failures if failure.job.platform == platform]
        return structs.replace(self, days=days, failures=failures)

    def totals_by_project(self) -> dict[str, Totals]:
        """Results without a project count in each."""
        names = sorted(set(self.projects.values()))
        return {
            name: total(day for day in self.days if self.projects.get(day.test_id, name) == name)
            for name in names
        }

    @property
    def failed_projects(self) -> list[str]:
        return sorted({self.projects.get(failure.result_id, "") for failure in self.failures} - {""})


def total(days: Iterable[DailyTotal]) -> Totals:
    passed = failed = skipped = 0
    for day in days:
        passed, failed, skipped = passed + day.passed, failed + day.failed, skipped + day.skipped
    return Totals(passed, failed, skipped)

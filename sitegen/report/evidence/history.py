"""One test's results on trunk."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, time
from typing import NamedTuple

from msgspec import Struct

from sitegen.model import DailyTotal, Job


class Totals(NamedTuple):
    passed: int = 0
    failed: int = 0
    skipped: int = 0

    @property
    def runs(self) -> int:
        """A skip is no run."""
        return self.passed + self.failed


class Failure(NamedTuple):
    job: Job
    attempts: int
    recovered: bool  # it also passed in this job
    sample_id: int | None


class History(Struct, frozen=True):
    result_ids: Sequence[int]  # the store's, one for each spelling
    days: Sequence[DailyTotal]  # oldest first
    failures: Sequence[Failure] = ()  # oldest first

    @property
    def totals(self) -> Totals:
        return total(self.days)

    @property
    def platforms(self) -> list[str]:
        return sorted({day.platform for day in self.days})

    @property
    def last_failure(self) -> datetime | None:
        """ClickHouse may hand over only some of a day's failures, but its totals are exact."""
        known = self.failures[-1].job.at if self.failures else None
        last_day = next((each.day for each in reversed(self.days) if each.failed), None)
        if last_day and (not known or last_day > known.date()):
            return datetime.combine(last_day, time.max, UTC)
        return known

    def on(self, platform: str) -> "History":
        days = [day for day in self.days if day.platform == platform]
        return History(self.result_ids, days, [f for f in self.failures if f.job.platform == platform])


def total(days: Iterable[DailyTotal]) -> Totals:
    passed = failed = skipped = 0
    for day in days:
        passed, failed, skipped = passed + day.passed, failed + day.failed, skipped + day.skipped
    return Totals(passed, failed, skipped)

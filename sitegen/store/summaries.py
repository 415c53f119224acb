"""Adding results that a server has summed up already. Writing the same summary again changes nothing."""

from collections.abc import Iterable, Mapping

from sitegen.model import FailedAttempts, Job, TestKey
from sitegen.store.recording import Recorder


class SummaryRecorder(Recorder):
    def drop_failures(self, key_prefix: str) -> None:
        self._db.execute(
            "DELETE FROM failures WHERE job_id IN (SELECT id FROM jobs WHERE key >= ?1 AND key < ?1 || '~')",
            (key_prefix,),
        )

    def add_failures(self, job: Job, failures: Iterable[FailedAttempts]) -> None:
        place = self._place(job)
        for failure in failures:
            self._add_failure(place, self._test_id(failure.test) if failure.test else None, failure)

    def add_passes(self, job: Job, passes: Mapping[TestKey, int]) -> None:
        test_ids = {self._test_id(test) for test in passes}
        self._add_passes(self._place(job), test_ids, max(passes.values(), default=0))

    def add_skip(self, job: Job, test: TestKey, message: str) -> None:
        self._add_skip_messages(self._place(job), {test: message})

    def set_total(self, day: int, test: TestKey, platform: str, rerun: bool, counts: Iterable[int]) -> None:
        """`counts`: passed, failed and skipped."""
        self._db.execute("INSERT OR IGNORE INTO platforms (name) VALUES (?)", (platform,))
        self._db.execute(
            "REPLACE INTO daily_totals SELECT ?, ?, id, ?, 1, ?, ?, ? FROM platforms WHERE name = ?",
            (day, self._test_id(test), rerun, *counts, platform),
        )

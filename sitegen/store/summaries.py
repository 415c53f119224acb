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
        saved = self._save_job(job)
        for failure in failures:
            self._add_failure(saved, failure)

    def add_passes(self, job: Job, passes: Mapping[TestKey, int]) -> None:
        test_ids = {self._test_id(test) for test in passes}
        self._add_passes(self._save_job(job), test_ids, max(passes.values(), default=0))

    def add_skip(self, job: Job, test: TestKey, message: str) -> None:
        self._add_skip_messages(self._save_job(job), {test: message})

    def set_total(self, day: int, test: TestKey, platform: str, rerun: bool, counts: Iterable[int]) -> None:
        """`counts`: passed, failed and skipped."""
        row = day, self._test_id(test), self._platform_id(platform), rerun, *counts
        self._db.execute("REPLACE INTO daily_totals VALUES (?, ?, ?, ?, 1, ?, ?, ?)", row)

"""Trunk's jobs, indexed to answer "where did this test pass?" without visiting them all."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime
from functools import cached_property, lru_cache

from sitegen.model import Job, RecordedJob, Snapshot, TestSet
from sitegen.report.history import History

_SHARD = re.compile(r", \d+, \d+(?=[,)])|\d+ ?(?:/|of) ?\d+|(?<=shard)\W{0,2}\d+", re.IGNORECASE)

Lane = tuple[str, str, str]


def lane_of(job: Job) -> Lane:
    """One job over time. Tests move between shards, so the shards of a job are one lane."""
    return job.platform, job.workflow, without_shard(job.name)


@lru_cache(maxsize=4096)
def without_shard(name: str) -> str:
    return _SHARD.sub("", name)


class TrunkJobs:
    def __init__(self, snapshot: Snapshot) -> None:
        recorded = snapshot.jobs.values()  # oldest first
        self._names_tests = {
            snapshot.jobs[f.job_id].job.key for f in snapshot.failures if f.test_id is not None
        }
        self.all = [each for each in recorded if each.job.trunk]
        self.newest: datetime | None = self.all[-1].job.at if self.all else None
        self._reported: dict[tuple[str, date], list[tuple[Job, TestSet]]] = defaultdict(list)
        self._on_commit: dict[tuple[Lane, str], list[RecordedJob]] = defaultdict(list)
        self._unreported: dict[tuple[Lane, str], list[Job]] = defaultdict(list)
        self._without_report = set()
        for each in self.all:
            job = each.job
            if each.passed is not None:
                self._reported[job.platform, job.at.date()].append((job, each.passed))
            else:
                self._without_report.add(job.key)
                # Logs that were imported without --job may be of any jobs.
                if job.name and (job.conclusion == "success" or job.key in self._names_tests):
                    self._unreported[lane_of(job), job.name].append(job)
            if job.commit or job.run:
                self._on_commit[lane_of(job), job.commit or job.run].append(each)

    @cached_property
    def platforms(self) -> list[str]:
        return sorted({each.job.platform for each in self.all})

    def span_of_passes(self, test_ids: list[int], platform: str) -> tuple[datetime, datetime] | None:
        """When any of these tests first and last passed in an ordinary job."""
        if not test_ids:
            return None
        wanted = int.from_bytes(TestSet().adding(test_ids).bitmap, "little")
        spans = [span for passed, span in self._spans.get(platform, {}).items() if passed & wanted]
        return (min(first for first, _ in spans), max(last for _, last in spans)) if spans else None

    @cached_property
    def _spans(self) -> dict[str, dict[int, tuple[datetime, datetime]]]:
        spans: dict[str, dict[TestSet, tuple[datetime, datetime]]] = defaultdict(dict)
        for each in self.all:
            if each.passed and not each.job.rerun:
                first, _ = spans[each.job.platform].get(each.passed, (each.job.at, None))
                spans[each.job.platform][each.passed] = first, each.job.at
        return {
            platform: {int.from_bytes(passed.bitmap, "little"): span for passed, span in sets.items()}
            for platform, sets in spans.items()
        }

    def has_report(self, job: Job) -> bool:
        return job.key not in self._without_report

    def passes(self, history: History, since: datetime | None = None) -> Iterator[Job]:
        """The jobs whose reports say that the test passed, newest day first."""
        days = dict.fromkeys((day.platform, day.day) for day in reversed(history.days) if day.passed)
        for platform, day in days:
            if since and day < since.date():
                return
            for job, passed in reversed(self._reported.get((platform, day), ())):
                if (not since or job.at >= since) and any(test_id in passed for test_id in history.test_ids):
                    yield job

    def spared(self, failed: Job, history: History) -> list[Job]:
        """Runs of that job that left no report, and went green or failed in other tests.

        That is no pass, but it is the one sign that a test does not fail every time.
        """
        failed_in = {failure.job.key for failure in history.failures}
        return [
            job
            for job in self._unreported.get((lane_of(failed), failed.name), ())
            if job.key not in failed_in
        ]

    def passed_on_same_commit(self, failed: Job, history: History) -> bool:
        for each in self._on_commit.get((lane_of(failed), failed.commit or failed.run), ()):
            if each.passed is None:
                if each.job.conclusion == "success" and each.job.name == failed.name:
                    return True
            elif any(test_id in each.passed for test_id in history.test_ids):
                return True
        return False

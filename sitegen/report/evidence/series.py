"""One job over time, indexed to tell quickly in which of its runs a test passed."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple

from sitegen.model import Job, RecordedJob

# For each bit, a table that turns every byte into the value of that bit.
_BIT_OF_BYTE = [bytes(byte >> bit & 1 for byte in range(256)) for bit in range(8)]


class SeriesKey(NamedTuple):
    platform: str
    workflow: str
    name: str  # tests move between shards, so the shards of a job are one series
    rerun: bool
    is_queued: bool


class Series:
    """A *mask* has one byte, 0 or 1, for each of the jobs. So counting and searching run at the speed of C."""

    def __init__(self, key: SeriesKey, recorded: Sequence[RecordedJob]) -> None:
        """`recorded`: oldest first. A run's later attempts stay beside its first, since they test that code."""
        self.platform, self.workflow, self.name, self.rerun, self.is_queued = key
        began: dict[tuple[str, str], datetime] = {}
        for each in recorded:
            began.setdefault((each.job.run, each.job.commit), each.job.at)

        def start(job: Job) -> datetime:
            return began[job.run, job.commit] if job.attempt > 1 else job.at

        in_order = sorted(recorded, key=lambda each: (start(each.job), each.job.attempt))
        self.jobs = [each.job for each in in_order]
        self.names = [job.name for job in self.jobs]
        self.has_shards = len(set(self.names)) > 1
        self.passed = [each.passed for each in in_order]  # None: the job left no report
        self.has_reports = any(passed is not None for passed in self.passed)
        self.repeats = [job.repeats for job in self.jobs]
        self.has_repeats = max(self.repeats) > 1
        self.position = {job.key: position for position, job in enumerate(self.jobs)}
        self.on_code: dict[str, list[int]] = defaultdict(list)
        for position, job in enumerate(self.jobs):
            self.on_code[job.code].append(position)
        self._starts = list(map(start, self.jobs))
        self._columns: dict[int, bytes] = {}

    def after(self, moment: datetime) -> int:
        """The position of the first job that began after that."""
        return bisect_right(self._starts, moment)

    @cached_property
    def tests(self) -> int:
        """A bit for each test that has ever passed in it."""
        return reduce(or_, (int(passed) for passed in set(self.passed) if passed), 0)

    def passes(self, result_ids: Iterable[int]) -> bytes:
        """The mask of the jobs whose reports show one of these passing."""
        masks = [self._column(n >> 3).translate(_BIT_OF_BYTE[n & 7]) for n in result_ids]
        return reduce(either, masks) if masks else bytes(len(self.jobs))

    def _column(self, index: int) -> bytes:
        if index not in self._columns:
            self._columns[index] = bytes(
                [each.bitmap[index] if each and index < len(each.bitmap) else 0 for each in self.passed]
            )
        return self._columns[index]


def either(one: bytes, other: bytes) -> bytes:
    return (int.from_bytes(one) | int.from_bytes(other)).to_bytes(len(one))

"""A test's failures as spells, each one unbroken in one job."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from sitegen.model import Job
from sitegen.report.evidence.history import Failure, History
from sitegen.report.evidence.series import Series, either
from sitegen.report.evidence.trunk import Trunk

_UNREAD_TOLERATED = 2

SpellKind = Literal[
    "crowd",  # of an event that hit many tests, or of the machine
    "regression",  # too long or too wide to be this test's bad luck
    "flake",
    "unsettled",  # a flake perhaps, but a pass on either side is still missing
]


class Spell(Struct, frozen=True, eq=False):
    kind: SpellKind
    series: Series
    failures: Sequence[Failure]  # oldest first
    length: int  # in jobs
    last_good: Job | None  # the run before it, if the test passed there
    next_good: Job | None
    goes_on: bool  # the test has failed in every run of this job since
    is_proven: bool  # the test also passed on the commit of its last failure
    is_half_read: bool  # among so many unread runs, it may be all that was seen of a long breakage

    @property
    def first(self) -> Job:
        return self.failures[0].job

    @property
    def last(self) -> Job:
        return self.failures[-1].job

    @property
    def is_incident(self) -> bool:
        return self.kind in ("crowd", "regression")


class Record:
    """What one test did in each run of one job."""

    def __init__(self, series: Series, failures: list[Failure], history: History, trunk: Trunk) -> None:
        self.series, self._trunk = series, trunk
        self._failures: dict[int, list[Failure]] = defaultdict(list)
        for failure in sorted(failures, key=lambda failure: series.position[failure.job.key]):
            self._failures[series.position[failure.job.key]].append(failure)
        good = spared = series.passes(history.result_ids)
        for job in {failure.job.name: failure.job for failure in failures}.values():
            green, red = trunk.without_report(job)
            good, spared = either(good, green), either(spared, either(green, red))
        # A job in which other tests failed may have stopped early. That ends a spell, but is no pass.
        self._good, self._spared = bytearray(good), bytearray(spared)
        for position, own in self._failures.items():
            self._good[position] = self._spared[position] = all(failure.recovered for failure in own)
        self.passes = self._good.count(1) - sum(self._good[position] for position in self._failures)

    def passed_on(self, code: str) -> bool:
        return any(self._good[position] for position in self.series.on_code.get(code, ()))

    def passed_between(self, earlier: Job, later: Job) -> bool:
        start, end = (self.series.position[job.key] for job in (earlier, later))
        return any(self._good[n] and n not in self._failures for n in range(start + 1, end))

    def spells(self, explained: set[Failure]) -> Iterator[Spell]:
        """Each is of a crowd, or else unsettled for now."""
        groups: list[list[int]] = []
        in_crowd = {position: own[0] in explained for position, own in self._failures.items()}

        def continues(previous: int, position: int) -> bool:
            # An outage lasts through passes on retry. Any other failure ends with one.
            was_retried = self._good[previous] or self._good[position]
            if in_crowd[previous] != in_crowd[position] or (was_retried and not in_crowd[position]):
                return False
            return self._is_unbroken(previous, position)

        for position in self._failures:
            if groups and continues(groups[-1][-1], position):
                groups[-1].append(position)
            else:
                groups.append([position])
        for group in groups:
            yield self._spell(group, "crowd" if in_crowd[group[0]] else "unsettled")

    def _spell(self, positions: list[int], kind: SpellKind) -> Spell:
        jobs, first, last = self.series.jobs, positions[0], positions[-1]
        before, after = self._spared.rfind(1, 0, first), self._spared.find(1, last + 1)
        unread = self._trunk.unread(
            self.series.workflow,
            jobs[before].at if before >= 0 else None,
            jobs[after].at if after >= 0 else None,
        )
        return Spell(
            kind,
            self.series,
            [failure for position in positions for failure in self._failures[position]],
            len(positions),
            last_good=jobs[before] if before >= 0 and self._good[before] else None,
            next_good=jobs[after] if after >= 0 and self._good[after] else None,
            goes_on=not self._good[last] and self._is_unbroken(last, len(jobs)),
            is_proven=self.passed_on(jobs[last].code),
            is_half_read=len(unread) > _UNREAD_TOLERATED,
        )

    def _is_unbroken(self, earlier: int, later: int) -> bool:
        """An unread run that was green cannot hold a failure that turns its job red."""
        if self._spared.find(1, earlier + 1, later) >= 0:
            return False
        jobs = self.series.jobs
        unread = self._trunk.unread(
            self.series.workflow, jobs[earlier].at, jobs[later].at if later < len(jobs) else None
        )
        return jobs[earlier].conclusion != "failure" or not any(run.is_green for run in unread)

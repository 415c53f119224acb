"""A test's failures as spells, each one unbroken in one job, and what each spell shows.

Verdicts, quarantine and diagnoses all go by this.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from msgspec import Struct, structs

from sitegen.model import Job
from sitegen.report.evidence.crowds import Crowds
from sitegen.report.evidence.history import Failure, History
from sitegen.report.evidence.series import Series, either
from sitegen.report.evidence.trunk import Trunk

TOO_UNLUCKY = 0.05

_TOO_UNLUCKY_FOR_A_BURST = 0.0001
_LONG_STREAK = 3
_UNREAD_TOLERATED = 2
_SPELLS_FOR_A_HABIT = 5
_WHOLE_MATRIX = 3  # jobs
_CLEAN_RECORD = 10  # passes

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

    @property
    def first(self) -> Job:
        return self.failures[0].job

    @property
    def last(self) -> Job:
        return self.failures[-1].job

    @property
    def is_incident(self) -> bool:
        return self.kind in ("crowd", "regression")


def find_spells(history: History, trunk: Trunk, crowds: Crowds, errors: Mapping[Failure, str]) -> list[Spell]:
    """Oldest first. `errors`: each failure's headline."""
    spells: dict[Failure, Spell] = {}  # results without a project are in every project's history
    for own in history.where_it_failed().values():
        by_series = defaultdict(list)
        for failure in own.failures:
            by_series[trunk.series_of(failure.job)].append(failure)
        records = [_Record(series, failures, own, trunk) for series, failures in by_series.items()]
        for spell in _Judge(records, trunk, crowds, errors).spells():
            spells.setdefault(spell.failures[0], spell)
    return sorted(spells.values(), key=lambda spell: spell.first.at)


class _Record:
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
        return Spell(
            kind,
            self.series,
            [failure for position in positions for failure in self._failures[position]],
            len(positions),
            last_good=jobs[before] if before >= 0 and self._good[before] else None,
            next_good=jobs[after] if after >= 0 and self._good[after] else None,
            goes_on=not self._good[last] and self._is_unbroken(last, len(jobs)),
            is_proven=self.passed_on(jobs[last].code),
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


class _Luck:
    """How much bad luck one test is known to have."""

    def __init__(self, passes: Mapping[Series, int]) -> None:
        self._passes = passes
        self._failures: Counter[Series] = Counter()
        self._spells: Counter[str] = Counter()  # by error

    def accept(self, spell: Spell, error: str) -> None:
        self._failures[spell.series] += spell.length
        self._spells[error] += 1

    def explains(self, spell: Spell, size: int, error: str) -> bool:
        if spell.goes_on and self._spells and size < _LONG_STREAK:  # it is too early to say
            return True
        in_all_jobs = _share(self._failures.total(), sum(self._passes.values()))
        rate = max(in_all_jobs, _share(self._failures[spell.series], self._passes[spell.series]))
        # Flakes come in bursts, so more of an error that keeps coming and going is seldom anything else.
        is_habitual = self._spells[error] >= _SPELLS_FOR_A_HABIT and not spell.goes_on
        chance = (self._spells.total() + 1) * rate ** (size - 1)
        return chance >= (_TOO_UNLUCKY_FOR_A_BURST if is_habitual else TOO_UNLUCKY)


class _Judge:
    """A lone failure between passes is a flake. Any other is one only if the test's own rate can explain it."""

    def __init__(
        self, records: list[_Record], trunk: Trunk, crowds: Crowds, errors: Mapping[Failure, str]
    ) -> None:
        self._trunk, self._crowds, self._errors = trunk, crowds, errors
        self._records = {record.series: record for record in records}
        self._all = [spell for record in records for spell in record.spells(crowds.explained)]
        self._own = [spell for spell in self._all if spell.kind != "crowd"]
        # For each error, the jobs that have had it: ever, and on each commit.
        self._hit: dict[str, set[Series]] = defaultdict(set)
        self._hit_on: dict[tuple[str, str], set[Series]] = defaultdict(set)
        for spell in self._own:
            for failure in spell.failures:
                self._hit[errors.get(failure, "")].add(spell.series)
                self._hit_on[errors.get(failure, ""), failure.job.code].add(spell.series)

    def spells(self) -> Iterator[Spell]:
        yield from (spell for spell in self._all if spell.kind == "crowd")
        if self._is_one_bad_run():
            yield from (structs.replace(spell, kind="regression") for spell in self._own)
            return
        sizes = {spell: self._size(spell) for spell in self._own}
        # The retries in one job can fail together again and again, as after another test's leftovers.
        stubborn = [spell for spell in self._own if sizes[spell] == 1 and _outlasted_retries(spell)]
        if len({spell.first.code for spell in stubborn}) < _SPELLS_FOR_A_HABIT:
            sizes.update(dict.fromkeys(stubborn, 2))
        luck = _Luck({series: record.passes for series, record in self._records.items()})
        flakes: list[Spell] = []
        # From the smallest up, so that the rate rests only on what has been accepted as luck.
        for spell in sorted(self._own, key=sizes.__getitem__):
            error = self._errors.get(spell.failures[0], "")
            if luck.explains(spell, sizes[spell], error):
                luck.accept(spell, error)
                flakes.append(spell)
            else:
                yield structs.replace(spell, kind="regression")
        for spell in flakes:
            is_settled = spell.is_proven or self._is_between_passes(spell, len(flakes))
            yield structs.replace(spell, kind="flake") if is_settled else spell

    def _size(self, spell: Spell) -> int:
        """How many unlucky things must have come together, if it is a flake."""
        if spell.is_proven:
            return max(spell.length - 1, 1)  # the pass accounts for its last failure
        error, code = self._errors.get(spell.failures[0], ""), spell.first.code
        size = spell.length
        if not any(self._records[series].passed_on(code) for series in self._hit[error]):
            size += len(self._hit_on[error, code]) - 1
        if spell.failures[0] in self._crowds.among_a_few:
            size += 1
        if spell.next_good and spell.next_good.commit in self._trunk.reverts:
            size += 2
        return size

    def _is_one_bad_run(self) -> bool:
        """A test with a clean record failed across the matrix in a single run."""
        runs = {spell.first.run or spell.first.code for spell in self._own}
        jobs = {spell.series for spell in self._own}
        passes = sum(self._records[series].passes for series in jobs)
        return len(runs) == 1 and len(jobs) >= _WHOLE_MATRIX and passes >= _CLEAN_RECORD

    def _is_between_passes(self, spell: Spell, flakes: int) -> bool:
        """Among many unread runs, one failure may be all that was seen of a long breakage."""
        if not (spell.last_good and spell.next_good):
            return False
        unread = self._trunk.unread(spell.series.workflow, spell.last_good.at, spell.next_good.at)
        return len(unread) <= _UNREAD_TOLERATED or flakes >= _SPELLS_FOR_A_HABIT


def _outlasted_retries(spell: Spell) -> bool:
    return not spell.is_proven and sum(failure.attempts for failure in spell.failures) > 1


def _share(failures: int, passes: int) -> float:
    return failures / (failures + passes + 1)

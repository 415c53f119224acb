"""Which of a test's spells are flakes, and which are more than its bad luck explains.

Verdicts, quarantine and diagnoses all go by this.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from datetime import timedelta
from itertools import pairwise

from msgspec import structs

from sitegen.model import Job
from sitegen.report.evidence.crowds import Crowds
from sitegen.report.evidence.history import Failure, History
from sitegen.report.evidence.series import Series
from sitegen.report.evidence.spells import Record, Spell
from sitegen.report.evidence.trunk import Trunk

TOO_UNLUCKY = 0.05
ONE_OCCASION = timedelta(hours=6)  # the jobs of a commit start within this, and a short outage ends

_TOO_UNLUCKY_FOR_A_BURST = 0.0001
_LONG_STREAK = 3
_SPELLS_FOR_A_HABIT = 5
_JOBS_FOR_AN_EVENT = 3
_CLEAN_RECORD = 10  # passes


def find_spells(history: History, trunk: Trunk, crowds: Crowds, errors: Mapping[Failure, str]) -> list[Spell]:
    """Oldest first. `errors`: each failure's headline."""
    spells: dict[Failure, Spell] = {}  # results without a project are in every project's history
    for own in history.where_it_failed().values():
        by_series = defaultdict(list)
        for failure in own.failures:
            by_series[trunk.series_of(failure.job)].append(failure)
        records = [Record(series, failures, own, trunk) for series, failures in by_series.items()]
        for spell in _Judge(records, trunk, crowds, errors).spells():
            spells.setdefault(spell.failures[0], spell)
    return sorted(spells.values(), key=lambda spell: spell.first.at)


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
        self, records: list[Record], trunk: Trunk, crowds: Crowds, errors: Mapping[Failure, str]
    ) -> None:
        self._trunk, self._crowds, self._errors = trunk, crowds, errors
        self._records = {record.series: record for record in records}
        self._all = [spell for record in records for spell in record.spells(crowds.explained)]
        self._own = [spell for spell in self._all if spell.kind != "crowd"]
        # For each error, the jobs that have had it: ever, and on each commit.
        self._hit: dict[str, set[Series]] = defaultdict(set)
        self._hit_on: dict[tuple[str, str], set[Series]] = defaultdict(set)
        self._by_error: dict[str, list[Spell]] = defaultdict(list)
        for spell in sorted(self._own, key=lambda spell: spell.first.at):
            self._by_error[self._error(spell)].append(spell)
            for failure in spell.failures:
                self._hit[errors.get(failure, "")].add(spell.series)
                self._hit_on[errors.get(failure, ""), failure.job.code].add(spell.series)
        self._occasions = {error: self._in_occasions(spells) for error, spells in self._by_error.items()}

    def spells(self) -> Iterator[Spell]:
        yield from (spell for spell in self._all if spell.kind == "crowd")
        events = set(self._events())
        yield from (structs.replace(spell, kind="regression") for spell in self._own if spell in events)
        sizes = {spell: self._size(spell) for spell in self._own if spell not in events}
        # The retries in one job can fail together again and again, as after another test's leftovers.
        stubborn = [spell for spell in sizes if sizes[spell] == 1 and _outlasted_retries(spell)]
        if len({spell.first.code for spell in stubborn}) < _SPELLS_FOR_A_HABIT:
            sizes.update(dict.fromkeys(stubborn, 2))
        luck = _Luck({series: record.passes for series, record in self._records.items()})
        flakes: list[Spell] = []
        # From the smallest up, so that the rate rests only on what has been accepted as luck.
        for spell in sorted(sizes, key=sizes.__getitem__):
            error = self._error(spell)
            if luck.explains(spell, sizes[spell], error):
                luck.accept(spell, error)
                flakes.append(spell)
            else:
                yield structs.replace(spell, kind="regression")
        for spell in flakes:
            # Separate bad commits bring separate errors.
            recurs = len(self._by_error[self._error(spell)]) > 1 or len(flakes) >= _SPELLS_FOR_A_HABIT
            is_settled = spell.is_proven or (recurs and _is_between_passes(spell, len(flakes)))
            yield structs.replace(spell, kind="flake") if is_settled else spell

    def _size(self, spell: Spell) -> int:
        """How many unlucky things must have come together, if it is a flake."""
        if spell.is_proven:
            return max(spell.length - 1, 1)  # the pass accounts for its last failure
        error, code = self._error(spell), spell.first.code
        size = spell.length
        if not any(self._records[series].passed_on(code) for series in self._hit[error]):
            size += len(self._hit_on[error, code]) - 1
        if (
            spell.failures[0] in self._crowds.among_a_few
            and len(self._occasions[error]) < _SPELLS_FOR_A_HABIT
        ):
            size += 1
        if spell.next_good and spell.next_good.commit in self._trunk.reverts:
            size += 2
        return size

    def _error(self, spell: Spell) -> str:
        return self._errors.get(spell.failures[0], "")

    def _in_occasions(self, spells: list[Spell]) -> list[list[Spell]]:
        """An occasion spreads over the jobs of a commit, and on to later commits until the test passes cleanly."""
        occasions: list[list[Spell]] = []
        latest: dict[Series, Job] = {}  # in the last occasion
        codes: set[str] = set()
        for spell in spells:
            if previous := latest.get(spell.series):
                joins = not self._records[spell.series].passed_between(previous, spell.first)
            else:
                joins = spell.first.code in codes
            if not joins or spell.first.at - occasions[-1][0].first.at > ONE_OCCASION:
                occasions.append([])
                latest, codes = {}, set()
            occasions[-1].append(spell)
            latest[spell.series] = spell.last
            codes.update(failure.job.code for failure in spell.failures)
        return occasions

    def _events(self) -> Iterator[Spell]:
        """A test with a good record that suddenly fails in every job at hand has met something, if that is rare."""
        for occasions in self._occasions.values():
            if len(occasions) >= _SPELLS_FOR_A_HABIT or self._lasts(occasions):
                continue
            for spells in occasions:
                passes = sum(self._records[series].passes for series in {spell.series for spell in spells})
                if len(spells) >= _JOBS_FOR_AN_EVENT and passes >= _CLEAN_RECORD:
                    yield from spells

    def _lasts(self, occasions: list[list[Spell]]) -> bool:
        """Whether one of them ran on into the next, without a clean pass."""
        for earlier, (later, *_) in pairwise(occasions):
            same_job = [spell.last for spell in earlier if spell.series is later.series]
            if same_job and not self._records[later.series].passed_between(same_job[-1], later.first):
                return True
        return False


def _is_between_passes(spell: Spell, flakes: int) -> bool:
    return bool(spell.last_good and spell.next_good) and (
        not spell.is_half_read or flakes >= _SPELLS_FOR_A_HABIT
    )


def _outlasted_retries(spell: Spell) -> bool:
    return not spell.is_proven and sum(failure.attempts for failure in spell.failures) > 1


def _share(failures: int, passes: int) -> float:
    return failures / (failures + passes + 1)

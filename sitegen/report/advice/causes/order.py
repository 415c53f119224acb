"""Evidence from the order of tests: they depend on the same state, which some other test leaves behind."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from sitegen.model import Job
from sitegen.report.advice.causes.group import Group, Tie
from sitegen.report.advice.clues.clue import MOST_NAMED, Clue, quoted
from sitegen.report.advice.clues.runs import Run
from sitegen.report.catalogue import Test
from sitegen.report.evidence import Evidence
from sitegen.report.evidence.thresholds import MAX_P_VALUE

_MOST_VICTIMS = 60

_Polluter = tuple[str, str]  # the folder that its name starts from, and the name


class SamePolluter(Tie):
    """`sitegen reproduce` has brought each error about by running the same test first."""

    def keys(self, group: Group) -> list[_Polluter]:
        found = set()
        for error in group.trusted:
            result = group.evidence.of(error.test).reproduction
            if result and result.signature == error.signature.id:
                found.add((error.test.spelling.root, result.polluter or ""))
        # An error that has come about in two ways is joined to neither.
        return [(root, name) for root, name in found if name and len(found) == 1]

    def reason(self, main: Group, other: Group) -> str:
        return f"Experiments have shown that these errors come when {quoted(self.keys(main)[0][1])} has run first."


class SameSuspect(Tie):
    """Their `order` clues point to one test. That is less than an experiment, so the words must agree too."""

    def __init__(self, clues: Mapping[Test, Sequence[Clue]]) -> None:
        self._clues = clues

    def keys(self, group: Group) -> list[_Polluter]:
        """Return the likeliest suspects that all of its tests have."""
        suspects = []
        for test in group.tests:
            clues = (
                clue for clue in self._clues.get(test, ()) if clue.kind == "order" and group.is_main_in(test)
            )
            suspects.append(
                [(test.spelling.root, name) for clue in clues for name in clue.tests[:MOST_NAMED]]
            )
        return [each for first in suspects[:1] for each in first if all(each in own for own in suspects)]

    def reason(self, main: Group, other: Group) -> str:
        if not main.is_worded_like(other):
            return ""
        name = quoted(next(suspect for suspect in self.keys(main) if suspect in self.keys(other))[1])
        return f"They are worded alike, and in CI each depends on whether {name} has run before it."


class _Turn(NamedTuple):
    position: int  # in its report
    failed: bool


class StaysSpoiled(Tie):
    """In shuffled runs, once one of them has failed, so does each that follows.

    This needs no polluter's name, so it also holds where several tests pollute, and no clue can tell which.
    """

    def __init__(
        self, evidence: Evidence, runs: Mapping[Test, Sequence[Run]], clues: Mapping[Test, Sequence[Clue]]
    ) -> None:
        self._turns: dict[Test, dict[Job, _Turn]] = {}
        self._chances = cache(self._chances_of_order)
        alike: dict[Hashable, list[Test]] = defaultdict(list)
        for test, own in runs.items():
            # Parallel workers report tests as they end, so a slow failure always comes late.
            if own and not any(clue.kind == "timing" for clue in clues.get(test, ())):
                self._turns[test] = {
                    run.job: _Turn(run.earlier.bit_count(), bool(run.failure)) for run in own
                }
                alike[evidence.of(test).headline, test.spelling.root].append(test)
        self._victims = {
            test: victims for tests in alike.values() for victims in self._sets(tests) for test in victims
        }

    def keys(self, group: Group) -> list[frozenset[Test]]:
        sets = {self._victims.get(test) if group.is_main_in(test) else None for test in group.tests}
        return list(filter(None, sets)) if len(sets) == 1 else []

    def reason(self, main: Group, other: Group) -> str:
        return (
            "They have the same words, and CI runs them in changing order. Once one of them has failed, so has "
            "each that came later: some earlier test spoils what they share."
        )

    def _sets(self, tests: list[Test]) -> Iterator[frozenset[Test]]:
        sets: list[list[Test]] = []
        for test in tests[:_MOST_VICTIMS]:
            fitting = (each for each in sets if all(self._chances(test, other) is not None for other in each))
            if found := next(fitting, None):
                found.append(test)
            else:
                sets.append([test])
        for each in sets:
            # Each must be tied to the first, or two suites that never meet would be one set.
            near = [test for test in each if self._turns[test].keys() & self._turns[each[0]].keys()]
            yield frozenset(test for test in near if self._luck(test, near) <= MAX_P_VALUE)

    def _luck(self, test: Test, others: list[Test]) -> float:
        """Return the chance that the order would fit so well if it did not matter. Each job counts once."""
        by_job: dict[Job, float] = {}
        for other in others:
            for job, chance in (self._chances(test, other) or {}).items():
                by_job[job] = min(chance, by_job.get(job, 1))
        return math.prod(by_job.values())

    def _chances_of_order(self, one: Test, other: Test) -> dict[Job, float] | None:
        """Return, for each job in which only one failed, how usual their order was. None: the earlier one failed."""
        ones, others = self._turns[one], self._turns[other]
        is_later = {job: turn.position > others[job].position for job, turn in ones.items() if job in others}
        share = sum(is_later.values()) / max(len(is_later), 1)
        split = [job for job in is_later if ones[job].failed != others[job].failed]
        if any(ones[job].failed != is_later[job] for job in split):
            return None
        return {job: max(share if is_later[job] else 1 - share, 0.5) for job in split}

"""Errors that are known to be one bug so far, and what any kind of evidence says of two such groups."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from datetime import datetime
from functools import cached_property, partial
from itertools import chain

from msgspec import Struct

from sitegen.report.advice.clues.clue import quoted
from sitegen.report.catalogue import Test
from sitegen.report.evidence import Evidence, Incident, SeenError
from sitegen.report.evidence.thresholds import DAYS_UNTIL_OVER, SHARED_WORDS
from sitegen.signatures import Signature
from sitegen.text import plural, shorten


class Group(Struct, frozen=True, eq=False, dict=True):
    errors: tuple[SeenError, ...]  # those with its main signature first
    evidence: Evidence
    reasons: tuple[str, ...] = ()

    @classmethod
    def of(cls, errors: list[SeenError], evidence: Evidence) -> "Group":
        return cls(tuple(sorted(errors, key=lambda error: (not error.is_trusted, -error.count))), evidence)

    @cached_property
    def trusted(self) -> list[SeenError]:
        """Return the errors that count as evidence. Anyone can quote a traceback in a comment."""
        return [error for error in self.errors if error.is_trusted]

    @cached_property
    def tests(self) -> list[Test]:
        return list(dict.fromkeys(error.test for error in self.trusted))

    @property
    def count_in_ci(self) -> int:
        return sum(len(error.failures) for error in self.errors)

    @cached_property
    def size(self) -> tuple[int, int, str]:
        count = sum(error.count for error in self.trusted)
        return len(self.tests), count, self.errors[0].signature.id

    @property
    def signature(self) -> Signature:
        return self.errors[0].signature

    @property
    def where(self) -> str:
        return quoted(self.tests[0].name) if len(self.tests) == 1 else plural(len(self.tests), "test")

    @property
    def name(self) -> str:
        return f"{quoted(shorten(self.signature.headline, 60))} in {self.where}"

    def is_main_in(self, test: Test) -> bool:
        """Return whether it has the test's main error, which is what the test's clues are about."""
        return any(error is self.evidence.of(test).errors[0] for error in self.errors)

    def is_worded_like(self, other: "Group") -> bool:
        """Return whether both are errors of one type, with the same codes and mostly the same words."""
        one, two = self.signature, other.signature
        if (one.kind, one.codes) != (two.kind, two.codes):
            return False
        words, others = one.words, two.words
        return len(words & others) >= SHARED_WORDS * len(words | others)

    @cached_property
    def incidents(self) -> set[Incident | None]:
        """Return those that its failures belong to, and None if any belongs to none."""
        of = self.evidence.of
        return {of(error.test).incident_of.get(each) for error in self.trusted for each in error.failures}

    def is_of_another_time(self, other: "Group") -> bool:
        """Return whether they belong to different incidents, and do not both go on. That outweighs a likeness."""
        if not (self.incidents and other.incidents and self.incidents.isdisjoint(other.incidents)):
            return False
        return not all(any(each and each.goes_on for each in group.incidents) for group in (self, other))

    def joined_by(self, others: Sequence[tuple["Group", str]]) -> "Group":
        """Return one group for all. Each of the others comes with the reason that it joins."""
        groups = [self, *(group for group, _ in others)]
        errors = [error for group in groups for error in group.errors]
        errors.sort(key=partial(_rank, _by_signature(errors), max(error.last_seen for error in errors)))
        reasons = chain((reason for _, reason in others), *(group.reasons for group in groups))
        return Group(tuple(errors), self.evidence, tuple(dict.fromkeys(reasons)))


def _by_signature(errors: list[SeenError]) -> dict[str, tuple[int, datetime]]:
    """Return how often each was seen, and when last."""
    seen: dict[str, tuple[int, datetime]] = {}
    for error in errors:
        count, last = seen.get(error.signature.id, (0, error.last_seen))
        seen[error.signature.id] = count + error.count * error.is_trusted, max(last, error.last_seen)
    return seen


def _rank(seen: dict[str, tuple[int, datetime]], latest: datetime, error: SeenError) -> tuple[int, ...]:
    """The main error still happens. One in a teardown, or beside the root one, is what the main one left behind."""
    count, last = seen[error.signature.id]
    is_over = (latest - last).days >= DAYS_UNTIL_OVER
    return not error.is_trusted, is_over, not error.is_primary, error.is_in_teardown, -count


class Tie(ABC):
    """A kind of evidence that two groups are one bug."""

    @abstractmethod
    def keys(self, group: Group) -> Iterable[Hashable]:
        """Return what another group must share with it, to be worth comparing."""

    @abstractmethod
    def reason(self, main: Group, other: Group) -> str:
        """Return a sentence with the evidence, or nothing if there is too little."""

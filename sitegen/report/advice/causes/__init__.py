"""Causes: the signatures that the evidence shows to be one bug.

A wrong merge is worse than a missed one. So a signature joins a cause only on evidence that ties it to the cause's
main error, never through a chain of others.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from datetime import datetime
from functools import cached_property

from msgspec import Struct

from sitegen.report.advice.causes.group import Group, Tie
from sitegen.report.advice.causes.history import BeganTogether, SameJobs
from sitegen.report.advice.causes.order import SamePolluter, SameSuspect, StaysSpoiled
from sitegen.report.advice.causes.origins import SameLine, SameTest
from sitegen.report.advice.clues import Clue
from sitegen.report.advice.clues.runs import Run
from sitegen.report.catalogue import Test
from sitegen.report.catalogue.urls import cause_url
from sitegen.report.evidence import Evidence, SeenError
from sitegen.signatures import Signature

_MOST_COMPARED = 20  # of the causes that share one thing, such as a test or a job, the largest


class Cause(Struct, frozen=True, eq=False, dict=True):
    """One or more signatures, and every test that they hit."""

    errors: tuple[SeenError, ...]  # those with its main signature first
    evidence: tuple[str, ...] = ()  # why its signatures are together

    @property
    def signature(self) -> Signature:
        return self.errors[0].signature

    @cached_property
    def id(self) -> str:
        """Return the id of its oldest signature, which lasts as others join."""
        return min(self.errors, key=lambda error: (error.first_seen, error.signature.id)).signature.id

    @property
    def url(self) -> str:
        return cause_url(self.id)

    @cached_property
    def tests(self) -> list[Test]:
        return tests_of(self.errors)

    @cached_property
    def positions(self) -> dict[tuple[Test, str], int]:
        """Return where each error is in `errors`, by its test and its signature's id."""
        return {(error.test, error.signature.id): position for position, error in enumerate(self.errors)}

    @cached_property
    def signature_ids(self) -> list[str]:
        return list(dict.fromkeys(error.signature.id for error in self.errors))

    @property
    def reasons(self) -> tuple[str, ...]:
        """Return why its failures are together."""
        return self.evidence or self.signature.reasons

    @cached_property
    def count(self) -> int:
        return sum(error.count for error in self.errors)

    @cached_property
    def last_seen(self) -> datetime:
        return max(error.last_seen for error in self.errors)


def tests_of(errors: Iterable[SeenError]) -> list[Test]:
    """Return their tests: the disabled ones first, and then those that they hit most."""
    counts: Counter[Test] = Counter()
    for error in errors:
        counts[error.test] += error.count
    return sorted(counts, key=lambda test: (test.status != "disabled", -counts[test]))


def find_causes(
    evidence: Evidence, runs: Mapping[Test, Sequence[Run]], clues: Mapping[Test, Sequence[Clue]]
) -> dict[str, Cause]:
    """Return the causes, keyed by the id of each of their signatures."""
    by_signature = defaultdict(list)
    for seen in evidence.by_test.values():
        for error in seen.errors:
            by_signature[error.signature.id].append(error)
    groups = [Group.of(errors, evidence) for errors in by_signature.values()]
    # The wordings of one error come first, since only together do they show when it happens.
    by_order = SamePolluter(), SameSuspect(clues), StaysSpoiled(evidence, runs, clues)
    for tie in (SameTest(), SameLine(), *by_order, SameJobs(groups), BeganTogether()):
        groups = _joined(groups, tie)
    causes = [Cause(group.errors, group.reasons) for group in groups]
    return {key: cause for cause in causes for key in cause.signature_ids}


def _joined(groups: list[Group], tie: Tie) -> list[Group]:
    """Return the groups, with each joined to the largest one that this kind of evidence ties it to."""
    leaders_with: dict[Hashable, list[Group]] = defaultdict(list)
    followers: dict[Group, list[tuple[Group, str]]] = {}
    for group in sorted(groups, key=lambda group: group.size, reverse=True):
        keys = list(dict.fromkeys(tie.keys(group)))
        candidates = dict.fromkeys(leader for key in keys for leader in leaders_with[key][:_MOST_COMPARED])
        for leader in sorted(candidates, key=lambda leader: leader.size, reverse=True):
            if reason := tie.reason(leader, group):
                followers[leader].append((group, reason))
                break
        else:
            followers[group] = []
            for key in keys:
                leaders_with[key].append(group)
    return [leader.joined_by(others) if others else leader for leader, others in followers.items()]

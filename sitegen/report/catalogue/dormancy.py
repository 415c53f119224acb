"""Which closed issues a build may pass over, since nothing that is live has to do with their tests.

Only names of one family are ever joined into one test. So each family can be catalogued apart from all others.
When in doubt a family is live, which costs only time.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from msgspec import Struct, structs

from sitegen import runners
from sitegen.conventions.parsing import Subject
from sitegen.core.tests import TestId, TestIndex
from sitegen.model import Snapshot, StoredId
from sitegen.report.catalogue.identity import KnownTests
from sitegen.report.catalogue.naming import Named, Names
from sitegen.report.catalogue.urls import tag_of
from sitegen.runners import pytorch

_START_OF_A_CASE = re.compile(r"[\[(/]| with data set ")


class Dormant(Struct, frozen=True):
    """The store's records of each dormant family."""

    issues: dict[str, list[int]] = {}  # in order
    result_ids: dict[str, list[int]] = {}  # CI's names for its tests, whose results have expired
    test_ids: dict[str, list[StoredId]] = {}

    def left_out_of(self, snapshot: Snapshot) -> Snapshot:
        taken = {record.url for records in self.test_ids.values() for record in records}
        return structs.replace(
            snapshot, test_ids=[each for each in snapshot.test_ids if each.url not in taken]
        )

    def part_of(self, snapshot: Snapshot, families: Collection[str]) -> Snapshot:
        """Return a snapshot that holds these families and nothing else."""
        numbers = sorted(number for family in families for number in self.issues[family])
        result_ids = sorted(n for family in families for n in self.result_ids.get(family, ()))
        return structs.replace(
            snapshot,
            issues=lambda _: filter(None, map(snapshot.issue, numbers)),
            tests={result_id: snapshot.tests[result_id] for result_id in result_ids},
            test_ids=[record for family in families for record in self.test_ids.get(family, ())],
            jobs={},
            failures=[],
            earlier_failures=[],
            skip_messages=[],
            unread_runs=[],
            reproductions={},
            daily_totals=lambda _: (),
        )


def family_of(name: str) -> str:
    """Return what a test's name shares with its cases and with its other spellings, whichever runner it has."""
    return pytorch.source_function(_START_OF_A_CASE.split(name, maxsplit=1)[0].strip())


def find_dormant(
    closed: Mapping[int, Subject],
    live: Iterable[Named],
    live_tags: Collection[str],
    snapshot: Snapshot,
    known: KnownTests,
    names: Names,
) -> Dormant:
    """Return the families of the `closed` issues that have no results, and that no `live` issue or mark names."""
    named = {number: names.read(target, file) for number, (target, file) in sorted(closed.items())}
    is_plain = {n for n, each in named.items() if not (each.found or each.spelling.id.is_whole_suite)}
    tests = {number: each.spelling.id for number, each in named.items() if number in is_plain}
    others = [*live, *(each for number, each in named.items() if number not in is_plain)]
    issues = defaultdict(list)
    for number, test in tests.items():
        issues[family_of(test.name)].append(number)

    result_ids = defaultdict(list)
    for result_id, test in known.of_result.items():
        if (family := family_of(test.name)) in issues:
            result_ids[family].append(result_id)
    awake = {family_of(test.name) for test in _touched(tests.values(), others, live_tags)}
    awake.update(_still_in_ci(result_ids, snapshot))

    dormant = {family: numbers for family, numbers in issues.items() if family not in awake}
    test_ids = defaultdict(list)
    for record in snapshot.test_ids:
        if (family := family_of(record.name)) in dormant:
            test_ids[family].append(record)
    return Dormant(dormant, dict(result_ids), dict(test_ids))


def _touched(tests: Collection[TestId], live: Iterable[Named], tags: Collection[str]) -> Iterator[TestId]:
    """Yield what the live names stand for, and those of the tests that a whole suite's name or a tag takes in."""
    index = TestIndex(tests)
    for named in live:
        yield from (named.spelling.id, *named.found)
        if named.spelling.id.is_whole_suite:
            yield from index.matching(pytorch.widened(runners.selector_of(named.spelling)))
    if tags:
        yield from (test for test in tests if tag_of(test) in tags)


def _still_in_ci(result_ids: Mapping[str, list[int]], snapshot: Snapshot) -> Iterator[str]:
    """Yield the families that have results, or a test that has moved on to another name."""
    if not result_ids:
        return
    with_results = snapshot.with_results()
    present_names = {tag: record.name for record in snapshot.test_ids for tag in record.tags}
    for family, own in result_ids.items():
        present = filter(None, (present_names.get(tag_of(snapshot.tests[n])) for n in own))
        if not with_results.isdisjoint(own) or any(family_of(name) != family for name in present):
            yield family

"""The tests that matter, as checksums that the server can filter by. A chance match only fetches one more."""

import re
import zlib
from collections.abc import Iterator

from msgspec import Struct

from sitegen.collect.context import Context
from sitegen.model import Repository, Source
from sitegen.report.assembly import read_catalogue

_BATCH = 5000  # the server allows a parameter 128 KB


class Wanted(Struct, frozen=True):
    names: frozenset[int] = frozenset()
    suites: frozenset[int] = frozenset()  # those that hold a wanted test
    whole_suites: frozenset[int] = frozenset()

    def __sub__(self, other: "Wanted") -> "Wanted":
        return Wanted(
            self.names - other.names, self.suites - other.suites, self.whole_suites - other.whole_suites
        )

    def batches(self) -> Iterator[dict[str, list[int]]]:
        lists = {key: sorted(getattr(self, key)) for key in self.__struct_fields__}
        for start in range(0, max(map(len, lists.values())), _BATCH):
            yield {key: each[start : start + _BATCH] for key, each in lists.items()}


def wanted_tests(context: Context, repository: Repository, source: Source) -> Wanted:
    """Those that an issue or a skip names, and those that have failed."""
    with context.store.snapshot(repository) as snapshot:
        _, catalogue = read_catalogue(snapshot, source, context.config, context.convention)
    named = [test.id for test in catalogue.tests]
    seen = {each.test_id for each in snapshot.failures} | {each.test_id for each in snapshot.skip_messages}
    spellings = [key.name for test_id, key in snapshot.tests.items() if test_id in seen]
    return Wanted(
        frozenset(map(_stem, [*spellings, *(name.name for name in named if not name.is_whole_suite)])),
        frozenset(_last_word(name.suite_key) for name in named),
        frozenset(_last_word(name.suite_key) for name in named if name.is_whole_suite),
    )


def _stem(name: str) -> int:
    """Without its parameters or subtest."""
    return zlib.crc32(re.split(r"[\[(/]", name)[0].rstrip(" ").encode())


def _last_word(suite: tuple[str, ...]) -> int:
    return zlib.crc32(re.split(r"\W", ".".join(filter(None, suite)), flags=re.ASCII)[-1].encode())

"""The tests that matter, as checksums that the server can filter by. A chance match only fetches one more."""

import re
import zlib
from collections.abc import Collection, Iterable, Iterator

from msgspec import Struct

from sitegen.runners import TestName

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


def checksums(tests: Collection[TestName], cases: Iterable[str]) -> Wanted:
    """`cases`: more names, as reports spell them."""
    return Wanted(
        names=frozenset(map(_stem, [*cases, *(test.name for test in tests if not test.is_whole_suite)])),
        suites=frozenset(_last_word(test.suite_key) for test in tests),
        whole_suites=frozenset(_last_word(test.suite_key) for test in tests if test.is_whole_suite),
    )


def _stem(name: str) -> int:
    """Without its parameters or subtest."""
    return zlib.crc32(re.split(r"[\[(/]", name)[0].rstrip(" ").encode())


def _last_word(suite: tuple[str, ...]) -> int:
    return zlib.crc32(re.split(r"\W", ".".join(filter(None, suite)), flags=re.ASCII)[-1].encode())

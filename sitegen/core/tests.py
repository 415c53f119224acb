"""A test's id, and the selector that picks tests out.

A runner makes a `TestId` of each test that it reports. Whatever else names tests, be it a title, a skip, a line of
a log or a query, is a `Selector`. `Selector.matches` alone decides whether it means a test.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

Parts = tuple[str, ...]

WHOLE_SUITE = "*"  # in place of a name: every test of a suite or a file
SUITE_SETUP = "(suite setup)"  # stands for a failure outside any of a suite's tests

_BETWEEN_SUITES = re.compile(r"[.$]| › ")
# An import path gains or loses these when its runner starts one folder higher or lower.
_SOURCE_FOLDERS = frozenset({"test", "tests", "testing", "src", "python"})


class Place(NamedTuple):
    """Where a test is, as far as that is known."""

    module: Parts = ()  # its file or package, from `root`; empty if unknown
    root: Parts = ()  # the folder that its runner runs in; empty for the top of the repository, or if unknown
    is_anchored: bool = False  # the root is known, so `path` leaves nothing out
    is_import_path: bool = False
    alias: str = ""  # what its runner calls the file, in reports that name no files

    @property
    def path(self) -> Parts:
        return self.root + self.module

    @property
    def start(self) -> Parts:
        """Return as much of its path as is known from the top."""
        return self.path if self.is_anchored else self.root

    @property
    def end(self) -> Parts:
        """Return as much of its path as is known from the bottom."""
        return self.path if self.is_anchored else self.module


class TestId(NamedTuple):
    name: str  # with its parameters or subtest
    suite: str = ""  # its class or its `describe`s; empty for a plain function
    place: Place = Place()
    language: str = ""  # empty if unknown
    wider_names: Parts = ()  # of the function that it is a case of, and then of the subtests around it

    @property
    def is_whole_suite(self) -> bool:
        return self.name == WHOLE_SUITE

    @property
    def in_words(self) -> str:
        """Return its suite and its name as one text, since runners differ on where one ends."""
        return f"{self.suite} {self.name}".strip()

    @property
    def function(self) -> "TestId":
        """Return the test that this is a parameter, a row or a subtest of, or else itself."""
        return self._replace(name=self.wider_names[0], wider_names=()) if self.wider_names else self

    @property
    def suite_key(self) -> Parts:
        """Return what it shares with the other tests of its class or, without one, of its file."""
        return (self.suite,) if self.suite else ("", *self.place.module[-1:])


class Selector(NamedTuple):
    name: str
    suite: str | None = None  # None: not said
    place: Place = Place()
    language: str = ""
    # Its place is as a runner writes it. People and logs leave out the start of a path.
    is_exact: bool = False
    is_single: bool = False  # it takes in no cases of the test, and no tests of the suite
    # Patterns for what a runner may add to the name and to the suite.
    name_suffix: str = ""
    suite_suffix: str = ""

    def matches(self, test: TestId) -> bool:
        if self.language and test.language and self.language != test.language:
            return False
        return self._has_name_of(test) and self._has_suite_of(test) and self._has_place_of(test)

    @property
    def is_whole_suite(self) -> bool:
        return self.name == WHOLE_SUITE and not self.is_single

    def _has_name_of(self, test: TestId) -> bool:
        if self.is_single:
            return self.name == test.name
        if self.is_whole_suite:
            # A suite or a file must be known on both sides, or this would be every test.
            return bool(self.suite or (self.place.module and test.place.module))
        return self.name in _names_of(test, self.name_suffix)

    def _has_suite_of(self, test: TestId) -> bool:
        if self.suite is None or self.suite == test.suite:
            return True
        if not self.suite:
            return self.is_whole_suite
        if not test.suite.startswith(self.suite):
            return False
        added = test.suite.removeprefix(self.suite)
        is_nested = self.is_whole_suite and _BETWEEN_SUITES.match(added)
        return bool(is_nested or re.fullmatch(self.suite_suffix, added))

    def _has_place_of(self, test: TestId) -> bool:
        said, place = self.place, test.place
        if said.is_anchored and place.is_anchored:
            return said.path == place.path
        if not _one_starts_the_other(said.start, place.start):
            return False
        if self.is_exact and len(place.start) < len(said.root):  # it may be a namesake in any folder
            return False
        if not (said.module and place.module):
            return not (said.alias and place.alias) or said.alias == place.alias
        if not one_ends_the_other(said.end, place.end):
            return False
        shorter, longer = sorted((said, place), key=lambda each: len(each.end))
        if len(shorter.end) in (len(longer.end), len(longer.module)):
            return True
        if shorter.is_anchored:
            return False
        if said.is_import_path or place.is_import_path:
            left_out = longer.module[: -len(shorter.end)]
            # A name that says more than an import path does is in another package.
            return _SOURCE_FOLDERS.issuperset(left_out) or (shorter is said and not self.is_exact)
        return not self.is_exact


class TestIndex:
    """Finds the tests that a selector matches, without trying each of a thousand namesakes."""

    def __init__(self, tests: Iterable[TestId] = ()) -> None:
        self._tests = list(tests)
        self._by_suffix: dict[str, _ByName] = {}

    def add(self, test: TestId) -> None:
        self._tests.append(test)

    def matching(self, selector: Selector) -> list[TestId]:
        if selector.name_suffix not in self._by_suffix:
            self._by_suffix[selector.name_suffix] = _ByName(self._tests, selector.name_suffix)
        candidates = self._by_suffix[selector.name_suffix].candidates(selector)
        return [test for test in candidates if selector.matches(test)]


class _ByName:
    """Like `_Namesakes`, it catches up with its list when it is asked."""

    def __init__(self, tests: list[TestId], name_suffix: str) -> None:
        self._tests, self._name_suffix, self._indexed = tests, name_suffix, 0
        self._called: dict[str, list[TestId]] = defaultdict(list)
        self._namesakes: dict[str | None, _Namesakes] = {None: _Namesakes(tests)}

    def candidates(self, selector: Selector) -> list[TestId]:
        if selector.is_whole_suite:
            return self._namesakes[None].candidates(selector)
        for test in self._tests[self._indexed :]:
            for name in _names_of(test, self._name_suffix):
                self._called[name].append(test)
        self._indexed = len(self._tests)
        called = self._called.get(selector.name, [])
        if len(called) < 2:
            return called
        if selector.name not in self._namesakes:
            self._namesakes[selector.name] = _Namesakes(called)
        return self._namesakes[selector.name].candidates(selector)


class _Namesakes:
    """A selector and its test agree on three paths, in each of which one starts with the other."""

    def __init__(self, tests: list[TestId]) -> None:
        self._tests, self._indexed = tests, 0
        self._at: dict[Parts, list[TestId]] = defaultdict(list)
        self._below: dict[Parts, list[TestId]] = defaultdict(list)

    def candidates(self, selector: Selector) -> list[TestId]:
        for test in self._tests[self._indexed :]:
            for path in _paths(test.suite, test.place):
                self._at[path].append(test)
                for size in range(1, len(path)):
                    self._below[path[:size]].append(test)
        self._indexed = len(self._tests)
        suite = "" if selector.suite_suffix else selector.suite or ""
        choices = (list(self._agreeing(path)) for path in _paths(suite, selector.place))
        fewest = min(choices, key=lambda lists: sum(map(len, lists)))
        return [test for tests in fewest for test in tests]

    def _agreeing(self, path: Parts) -> Iterator[list[TestId]]:
        yield self._below.get(path, [])
        for size in range(1, len(path) + 1):
            yield self._at.get(path[:size], [])


def one_ends_the_other(one: Parts, other: Parts) -> bool:
    return _one_starts_the_other(one[::-1], other[::-1])


def _one_starts_the_other(one: Parts, other: Parts) -> bool:
    size = min(len(one), len(other))
    return one[:size] == other[:size] or _folded(one[:size]) == _folded(other[:size])


def _folded(path: Parts) -> Parts:
    """Return it without hyphens. One package is often spelled both with them and with underscores."""
    return tuple(part.replace("-", "_") for part in path)


@lru_cache(maxsize=4096)
def _paths(suite: str, place: Place) -> tuple[Parts, ...]:
    suites = filter(None, _BETWEEN_SUITES.split(suite))
    return ("suite", *suites), ("start", *_folded(place.start)), ("end", *_folded(place.end[::-1]))


def _names_of(test: TestId, suffix: str) -> Parts:
    """Return the names that a selector may call it by."""
    names = (test.name, *test.wider_names)
    if suffix and (stem := re.sub(f"(?:{suffix})$", "", test.name)) not in names:
        return (*names, stem)
    return names

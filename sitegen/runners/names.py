"""A test's name, taken apart so that its spellings can be compared."""

import re
from functools import lru_cache
from typing import NamedTuple

from sitegen.grammar import WHOLE_SUITE, is_class_name

Module = tuple[str, ...]

SOURCE_FILE = re.compile(r"\.(?:py|[cm]?[jt]sx?|go|rs|rb|php|java|kt|cs|cc|cpp)$")

_QUALIFIED = re.compile(r"[\w$<>@.+/\\:-]+")
_SEPARATORS = re.compile(r"[./\\:]+")


class TestName(NamedTuple):
    name: str
    group: str  # its class; empty for a plain function
    module: Module  # empty when unknown

    @property
    def is_whole_suite(self) -> bool:
        return self.name == WHOLE_SUITE

    @property
    def suite_key(self) -> tuple[str, ...]:
        return (self.group,) if self.group else ("", *self.module[-1:])


class Spelling(NamedTuple):
    """A test as one issue or report writes it."""

    name: TestName
    suite: str  # as written, without __main__
    file: str


@lru_cache(maxsize=4096)
def split_suite(suite: str) -> tuple[str, Module]:
    """`pkg.test_foo.TestFoo.Inner` is the class `TestFoo.Inner` in a module. Free text is all group."""
    if not _QUALIFIED.fullmatch(suite):
        return suite, ()
    parts = path_parts(suite)
    start = len(parts)
    while start and is_class_name(parts[start - 1]) and not SOURCE_FILE.search(suite):
        start -= 1
    return ".".join(parts[start:]), parts[:start]


@lru_cache(maxsize=4096)
def path_parts(path: str) -> Module:
    return tuple(filter(None, _SEPARATORS.split(SOURCE_FILE.sub("", path))))


class Runner:
    """What is particular to one kind of test runner. None means that it has nothing to say of this test."""

    def parent_of(self, case: str) -> str | None:
        """The test that a case in a report is only a part of."""
        return None

    def split_suite(self, suite: str, file: str) -> tuple[str, Module] | None:
        """A suite's group and module."""
        return None

    def file_of(self, test: TestName) -> str | None:
        """Where neither a report nor an issue names one."""
        return None

    def in_title(self, test: Spelling, has_namesakes: bool) -> tuple[str, str] | None:
        """The suite and the file by which an issue's title should name it. Either may be empty."""
        return None

    def command(self, test: TestName, file: str) -> str | None:
        """The command that runs it alone. Anyone may have chosen the name and the file, so quote them."""
        return None

"""A test's name: as one report writes it, and taken apart so that its spellings can be compared."""

import re
from functools import lru_cache
from typing import NamedTuple

from sitegen.grammar import WHOLE_SUITE, is_class_name

Module = tuple[str, ...]

TOP = "."  # the root of results that are not known to come from any folder

SOURCE_FILE = re.compile(r"\.(?:py|[cm]?[jt]sx?|go|rs|rb|php|java|kt|cs|cc|cpp|exs)$")

_QUALIFIED = re.compile(r"[\w$<>@.+/\\:-]+")
_SEPARATORS = re.compile(r"[./\\:]+")
_BETWEEN_WORDS = re.compile(r"[\s›>:/\\.#()`'\"]+")


class TestKey(NamedTuple):
    """A test as one report or log spells it. The store keeps these."""

    suite: str
    name: str
    file: str = ""
    runner: str = ""  # empty: none was recognised
    within: str = ""  # the suite or the project around it, where that may tell namesakes apart
    project: str = ""  # Playwright's: one test runs in several
    in_log: bool = False
    root: str = ""  # the folder that the runner ran in, or TOP. Empty: ClickHouse and format 1 do not say


class TestName(NamedTuple):
    name: str
    group: str  # its class; empty for a plain function
    module: Module  # its file or package; empty when unknown
    folder: Module = ()  # where it lies, if `module` does not start at the top of the repository

    @property
    def is_whole_suite(self) -> bool:
        return self.name == WHOLE_SUITE

    @property
    def suite_key(self) -> tuple[str, ...]:
        return (self.group,) if self.group else ("", *self.module[-1:])


class Spelling(NamedTuple):
    """A test as one issue, report or log writes it, and where that puts it in the repository."""

    name: TestName
    suite: str  # as written, without __main__
    file: str = ""  # as written
    runner: str = ""
    root: str = ""  # the folder that its runner runs in; empty for the top
    path: str = ""  # its file from the top of the repository; empty unless there is reason to believe in it
    near: str = ""  # without a path, one that should have the same code owners
    is_anchored: bool = False  # its module starts at the top of the repository
    label: str = ""  # what else the runner calls its suite or its project

    @property
    def start(self) -> Module:
        """As much of its path as is known from the top."""
        return self.name.module if self.is_anchored else self.name.folder


@lru_cache(maxsize=4096)
def split_suite(suite: str) -> tuple[str, Module]:
    """`pkg.test_foo.TestFoo.Inner` is the class `TestFoo.Inner` in a module. Free text is all group."""
    if is_file(suite):
        return "", file_parts(suite)
    if not _QUALIFIED.fullmatch(suite):
        return suite, ()
    parts = path_parts(suite)
    start = len(parts)
    while start and is_class_name(parts[start - 1]):
        start -= 1
    return ".".join(parts[start:]), parts[:start]


def is_file(suite: str) -> bool:
    """A sentence can end in a file's name too: "loads index.js"."""
    return bool(SOURCE_FILE.search(suite)) and (" " not in suite or "/" in suite.partition(" ")[0])


@lru_cache(maxsize=4096)
def path_parts(path: str) -> Module:
    """Alike for a file and for the module that it holds."""
    return tuple(filter(None, _SEPARATORS.split(SOURCE_FILE.sub("", path))))


@lru_cache(maxsize=4096)
def file_parts(file: str) -> Module:
    """Only Python's files are also spelled as modules. Elsewhere, a.test.js and a.test.ts must stay two."""
    if file.endswith(".py"):
        return path_parts(file)
    return tuple(filter(None, file.replace("\\", "/").split("/")))


def overlap(one: Module, other: Module) -> bool:
    """One ends in the other. Rust spells one crate with hyphens and with underscores."""
    pairs = zip(reversed(one), reversed(other), strict=False)
    return all(a == b or a.replace("-", "_") == b.replace("-", "_") for a, b in pairs)


def words(text: str) -> tuple[str, ...]:
    """What is left of a name without the marks that runners and people put between its parts."""
    return tuple(filter(None, _BETWEEN_WORDS.split(text)))

"""A test's name as one report writes it, and the parts that runners take it apart into."""

import re
from functools import lru_cache
from typing import NamedTuple

from sitegen.core.tests import Parts, TestId
from sitegen.text import shorten

TOP = "."  # the root of results that are not known to come from any folder
SOME_FILE = "/*"  # after a folder, in place of a file that the report does not name
UNNAMED = "(unnamed)"  # in a key, for a case that has no name

SOURCE_FILE = re.compile(r"\.(?:py|[cm]?[jt]sx?|go|rs|rb|php|java|kt|cs|cc|cpp|exs)$")
UNKNOWN = re.compile("⟨[^⟩]*⟩")  # see `unknown`
OF_A_HELPER = re.compile(r"⟨[^⟩]*\(…\)⟩ ")  # see `made_by`

_QUALIFIED = re.compile(r"[\w$<>@.+/\\:-]+")
_SEPARATORS = re.compile(r"[./\\:]+")
_NESTED_CLASS = re.compile(r"(?<=\w)\+(?=[A-Z])")  # .NET's reports have a plus where its stacks have a dot
_WITH_PARAMETERS = re.compile(r"([^\[]++)(?<!\s)\[")
_WORD_OF_NAME = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+")
_BETWEEN_WORDS = re.compile(r"[\s›>:/\\.#()`'\"]+")


class TestKey(NamedTuple):
    """A test as one report or log spells it. The store keeps these."""

    suite: str
    name: str
    file: str = ""
    runner: str = ""  # empty: none was recognised
    within: str = ""  # the suite or the project around it, where that may tell apart tests of one name
    project: str = ""  # Playwright's: one test runs in several
    in_log: bool = False
    root: str = ""  # the folder that the runner ran in, or TOP. Empty: ClickHouse and format 1 do not say


class Spelling(NamedTuple):
    """A test as one issue, report or log writes it, and where that puts it in the repository."""

    id: TestId
    suite: str  # as written, without __main__
    file: str = ""  # as written
    runner: str = ""
    root: str = ""  # the folder that its runner runs in; empty for the top
    path: str = ""  # its file from the top of the repository; empty unless there is reason to believe in it
    near: str = ""  # without a path, one that should have the same code owners
    label: str = ""  # what else the runner calls its suite or its project
    may_lack_suite: bool = False  # only its bare name is known, so it may be a function or a method

    @property
    def file_from_root(self) -> str:
        return self.path.removeprefix(f"{self.root}/") or self.file


class SourceTest(NamedTuple):
    """A test as its source declares it."""

    path: str  # empty if it is only named, in a list
    titles: tuple[str, ...]  # of its package and the suites around it, and then its own
    runner: str = ""  # as far as the file tells
    aliases: tuple[str, ...] = ()  # what reports may call it in place of its own title


def unknown(code: str) -> str:
    """Return what stands in a title for a part that is known only when the test runs."""
    return f"⟨{shorten(' '.join(code.replace('⟨', '').replace('⟩', '').split()), 60)}⟩"


def made_by(call: str) -> str:
    """Return what stands for the titles that a helper puts around a test. There may be none."""
    return unknown(f"{call.partition('(')[0][:50]}(…)")


@lru_cache(maxsize=4096)
def split_suite(suite: str) -> tuple[str, Parts]:
    """Split `pkg.test_foo.TestFoo.Inner` into the class `TestFoo.Inner` and its module. Free text has no module."""
    if is_file(suite):
        return "", file_parts(suite)
    if not _QUALIFIED.fullmatch(suite):
        return suite, ()
    parts = path_parts(suite)
    start = len(parts)
    while start and is_class_name(parts[start - 1]):
        start -= 1
    return _NESTED_CLASS.sub(".", ".".join(parts[start:])), parts[:start]


def is_file(suite: str) -> bool:
    """Return whether the suite is a file's name, and not a sentence that ends in one, such as "loads index.js"."""
    return bool(SOURCE_FILE.search(suite)) and (" " not in suite or "/" in suite.partition(" ")[0])


@lru_cache(maxsize=4096)
def path_parts(path: str) -> Parts:
    """Split a path or a module into parts, which are the same for a file and the module that it holds."""
    return tuple(filter(None, _SEPARATORS.split(SOURCE_FILE.sub("", path))))


@lru_cache(maxsize=4096)
def file_parts(file: str) -> Parts:
    """Split a file's path. Only Python's lose the extension, like modules: a.test.js and a.test.ts must differ."""
    if file.endswith(".py"):
        return path_parts(file)
    return tuple(filter(None, file.replace("\\", "/").split("/")))


def is_class_name(name: str) -> bool:
    return name.lstrip("_")[:1].isupper()


def without_parameters(name: str) -> str:
    """Return `test_x` for `test_x[1]`. Brackets at the start or after a space are just words."""
    match = _WITH_PARAMETERS.match(name)
    return match[1] if match else name


def words(text: str) -> tuple[str, ...]:
    """Split a name at the marks that runners and people put between its parts."""
    return tuple(filter(None, _BETWEEN_WORDS.split(text)))


def name_words(name: str) -> set[str]:
    """Return the words of a name in any case or style, without the `test` that they all have."""
    return {word.lower() for word in _WORD_OF_NAME.findall(name)} - {"test"}

"""A test's name, taken apart so that its spellings can be compared."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from sitegen.conventions import WHOLE_SUITE, Target
from sitegen.grammar import is_class_name
from sitegen.model import TestKey

_QUALIFIED = re.compile(r"[\w$<>@.+/\\:-]+")
_SEPARATORS = re.compile(r"[./\\:]+")
_EXTENSION = re.compile(r"\.(?:py|[cm]?[jt]sx?|go|rs|rb|php|java|kt|cs|cc|cpp)$")
_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")
# unittest reports each failing subtest as `test_x (i=1)`; they are one test.
_SUBTEST = re.compile(r"(test\w*) (?:\[.*\] )?\(\w+=.*\)")


class TestName(NamedTuple):
    name: str
    group: str  # its class; empty for a plain function
    module: tuple[str, ...]  # empty when unknown

    @property
    def is_whole_suite(self) -> bool:
        return self.name == WHOLE_SUITE

    @property
    def suite_key(self) -> tuple[str, ...]:
        return (self.group,) if self.group else ("", *self.module[-1:])

    @property
    def python_file(self) -> str | None:
        """pytest names no file, but its class names spell the path."""
        last = self.module[-1] if self.module else ""
        is_python = self.name.startswith(("test", WHOLE_SUITE)) and (
            last.startswith("test_") or last.endswith("_test")
        )
        return "/".join(self.module) + ".py" if is_python else None


class Spelling(NamedTuple):
    name: TestName
    suite: str  # as written, without __main__
    file: str


def spelling_in_report(key: TestKey) -> Spelling:
    subtest = _SUBTEST.fullmatch(key.name) if key.name.endswith(")") else None
    return _spelling(subtest[1] if subtest else key.name, key.suite, key.file)


def spelling_in_issue(target: Target, file_in_body: str | None) -> Spelling:
    return _spelling(target.name, target.suite or "", target.file or file_in_body or "")


def path_in_repository(file: str, test_root: str) -> str:
    root = test_root.strip("/")
    return file if not root or file.startswith(f"{root}/") else f"{root}/{file}"


def _spelling(name: str, suite: str, file: str) -> Spelling:
    name, suite, file = (unicodedata.normalize("NFC", part) for part in (name, suite, file))
    # Markdown turns __main__ into a bold "main", and people copy that.
    suite = "" if suite == "__main__" else suite.removeprefix("__main__.").removeprefix("main.")
    group, module = _split_suite(suite)
    # JavaScript's suites are free text, and only the file tells namesakes apart.
    if _SCRIPT.search(file) and module[-2:] != _path_parts(file)[-2:]:
        group, module = suite, ()
    file = file or (suite if _EXTENSION.search(suite) and "/" in suite else "")
    return Spelling(TestName(name, group, module or _path_parts(file)), suite, file.replace("\\", "/"))


@lru_cache(maxsize=4096)
def _split_suite(suite: str) -> tuple[str, tuple[str, ...]]:
    """`pkg.test_foo.TestFoo.Inner` is the class `TestFoo.Inner` in a module. Free text is all group."""
    if not _QUALIFIED.fullmatch(suite):
        return suite, ()
    parts = _path_parts(suite)
    start = len(parts)
    while start and is_class_name(parts[start - 1]) and not _EXTENSION.search(suite):
        start -= 1
    return ".".join(parts[start:]), parts[:start]


@lru_cache(maxsize=4096)
def _path_parts(path: str) -> tuple[str, ...]:
    return tuple(filter(None, _SEPARATORS.split(_EXTENSION.sub("", path))))

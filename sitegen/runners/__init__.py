"""How test runners name, place and run their tests. The first runner with an answer gives it."""

import unicodedata
from collections.abc import Iterable
from typing import TypeVar

from sitegen.runners.javascript import JavaScript
from sitegen.runners.names import SOURCE_FILE, Spelling, TestName, path_parts, split_suite
from sitegen.runners.python import Python

__all__ = ["Spelling", "TestName", "command", "file_of", "in_title", "spelling", "spelling_in_report"]

T = TypeVar("T")

RUNNERS = (Python(), JavaScript())


def spelling_in_report(suite: str, case: str, file: str) -> Spelling:
    parent = _first(runner.parent_of(case) for runner in RUNNERS)
    return spelling(parent or case, suite, file)


def spelling(name: str, suite: str, file: str) -> Spelling:
    name, suite, file = (unicodedata.normalize("NFC", part) for part in (name, suite, file))
    # Markdown turns __main__ into a bold "main", and people copy that.
    suite = "" if suite == "__main__" else suite.removeprefix("__main__.").removeprefix("main.")
    group, module = _first(runner.split_suite(suite, file) for runner in RUNNERS) or split_suite(suite)
    if not file and "/" in suite and SOURCE_FILE.search(suite):
        file = suite
    return Spelling(TestName(name, group, module or path_parts(file)), suite, file.replace("\\", "/"))


def file_of(test: TestName) -> str | None:
    return _first(runner.file_of(test) for runner in RUNNERS)


def in_title(test: Spelling, has_namesakes: bool) -> tuple[str, str]:
    return _first(runner.in_title(test, has_namesakes) for runner in RUNNERS) or (test.suite, "")


def command(test: TestName, file: str) -> str | None:
    return _first(runner.command(test, file) for runner in RUNNERS)


def _first(answers: Iterable[T | None]) -> T | None:
    return next(filter(None, answers), None)

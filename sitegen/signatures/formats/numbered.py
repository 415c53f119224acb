"""Runners that head each failure with its test's name, and give the reason below: Ruby's, PHPUnit and ExUnit."""

import re
from collections.abc import Iterator

from sitegen.signatures.cleaning import Cleaned
from sitegen.signatures.model import Error, Weight, detail_after, read_stack

_RUBY_CLASS = r"(?:[A-Z]\w*::)+[A-Z]\w*|[A-Z]\w*(?:Error|Exception)"
_RAISED = re.compile(rf"(?P<kind>{_RUBY_CLASS}|(?:\w+\\)+\w+):(?: (?P<message>.*))?")
_UNCAUGHT = re.compile(
    rf"(?P<file>\S+):(?P<line>\d+):in [`'].*?': (?P<message>.*) \((?P<kind>{_RUBY_CLASS})\)"
)
_FRAME = re.compile(
    r"\s*(?:# |from |\(\w+ [\d.]+\) )?(?P<file>[^\s:]+\.(?:rb|php|exs?)):(?P<line>\d+)"
    r"(?::in [`'](?P<function>.*)'|: .*)?$"
)
_MINITEST = re.compile(r"[\w:]+#test_.*(?::|\[\S+:\d+\])")
# A label on a line of its own, and the test's name that may come between it and the message.
_LABEL = re.compile(r"(?:\d+\) )?(?:Failure|Error|Message|Minitest::\w+):")
_NAME = re.compile(r"(?:[^#]+#.+|.+\([^()]+\)|test_.+|.+(?= \[))(?:(?: \[.+\])?:| \[.+:\d+\])")
# minitest-reporters, and test-unit
_REPORTED = re.compile(r"(?:FAIL|ERROR)[ \[].*#.*\([\d.]+s\)|test_.*#[\w:]+ \([\d.]+s\)")
_TEST_UNIT = re.compile(r"(?:Failure|Error): test[_:].*?\([\w:]+\)(?:: (?P<error>.+))?")
_LISTED = re.compile(r"[ =>]+\d+:")
_PHPUNIT = re.compile(r"(?:\d+\) )?[\w\\]+Test::\w+(?: with data set .*)?")
_EXUNIT = re.compile(r"\d+\) (?:test|doctest|property|feature) .+ \([A-Z][\w.]*\)")
_ELIXIR = re.compile(r"\*\* \((?P<kind>[\w.]+)\) (?P<message>.*)")
_PHP_FATAL = re.compile(
    r"(?:PHP )?(?P<kind>(?:Fatal|Parse) error): +(?P<message>.*?)(?: in \S+(?: on line |:)\d+)?"
)
_STACK_WITHIN = 30


def failures(cleaned: Cleaned) -> Iterator[Error]:
    lines = cleaned.lines
    for row, _ in cleaned.rows_with("Failure/Error:"):
        yield from _reason(lines, _after_the_source(lines, row), is_a_check=True)
    for row, text in cleaned.rows_with(
        "#test_", "Test::", ") test ", ") doctest ", ") property ", ") feature "
    ):
        if lines[row - 1].endswith("Skipped:"):
            continue
        if _MINITEST.fullmatch(text) or _PHPUNIT.fullmatch(text):
            yield from _reason(lines, row + 1)
        elif _EXUNIT.fullmatch(text):
            yield from _reason(lines, row + 2)  # past its file
    yield from _labelled(cleaned)
    for row, match in cleaned.find(_UNCAUGHT.fullmatch, ":in "):
        yield Error(
            match["kind"], match["message"], row, frames=read_stack(lines, row + 1, row + 2, _FRAME, bool)
        )
    for pattern, word in ((_ELIXIR, "** ("), (_PHP_FATAL, " error: ")):
        for row, match in cleaned.find(pattern.fullmatch, word):
            yield Error(match["kind"], match["message"], row, Weight.LOOSE, detail_after(lines, row))
    for row, match in cleaned.find(_RAISED.fullmatch, "::") if ".rb:" in cleaned.text else ():
        if "::" in match["kind"]:
            yield from _reason(lines, row)


def _labelled(cleaned: Cleaned) -> Iterator[Error]:
    """Yield the errors below a label such as `Failure:`, which is never the error itself."""
    lines = cleaned.lines
    for row, _ in cleaned.find(_LABEL.fullmatch, "Failure:", "Error:", "Message:", "Minitest::"):
        below = "".join(lines[row + 1 : row + 2]).strip()
        is_named = bool(_NAME.fullmatch(below))
        for error in _reason(lines, row + 1 + is_named) if below else ():
            error.weight = Weight.REPORT if is_named else Weight.TOOL
            if is_named or not error.kind:  # an exception's own format reads its stack
                yield error
    for row, _ in cleaned.find(_REPORTED.fullmatch, "s)"):
        yield from _reason(lines, row + 1)
    for row, match in cleaned.find(_TEST_UNIT.fullmatch, ": test"):
        if not match["error"]:
            rows = range(row + 1, min(row + _STACK_WITHIN, len(lines)))
            yield from _reason(lines, next((n for n in rows if not _is_source(lines[n])), row + 1))
        elif raised := _RAISED.fullmatch(match["error"]):
            yield Error(raised["kind"], raised["message"] or "", row, written=match["error"])
        else:
            yield Error("", match["error"], row, written=match["error"])


def _is_source(line: str) -> bool:
    return bool(_FRAME.match(line) or _LISTED.match(line))


def _after_the_source(lines: list[str], row: int) -> int:
    """Return the row after the statement that RSpec quotes, below its heading if that has several lines."""
    if not lines[row].endswith("Failure/Error:"):
        return row + 1
    return next((n for n in range(row + 1, min(row + 20, len(lines))) if not lines[n]), row + 1)


def _reason(lines: list[str], start: int, *, is_a_check: bool = False) -> Iterator[Error]:
    """Yield the error below a failure's heading. With `is_a_check`, one that is no exception only compares values."""
    for row in [n for n in range(start, min(start + 2, len(lines))) if lines[n].strip()][:1]:
        text, frames = (
            lines[row].strip().removeprefix("Minitest::UnexpectedError: ").lstrip(),
            read_stack(lines, row + 1, row + _STACK_WITHIN, _FRAME, lambda _: True),
        )
        detail = [line for line in detail_after(lines, row) if not _FRAME.match(line)]
        if raised := _RAISED.fullmatch(text) or _ELIXIR.fullmatch(text):
            message = (raised["message"] or "".join(detail[:1])).strip()
            yield Error(raised["kind"], message, row, detail=detail[not raised["message"] :], frames=frames)
        elif not _FRAME.match(text):
            yield Error("", text, row, detail=detail, frames=frames, is_generic=is_a_check)

"""What is left: exceptions without a stack, and the error lines of runners and tools."""

import re
from collections.abc import Iterator
from itertools import islice

from sitegen.signatures.cleaning import Cleaned
from sitegen.signatures.formats.common import EXCEPTION, detail_after, rows_with
from sitegen.signatures.model import Error, Weight

_LOOSE = re.compile(
    rf"(?:(?:FAILED|ERROR) .*? - )?(?P<kind>{EXCEPTION}(?: \[\w+\])?|(?:[a-z_]\w*\.){{2,}}+[A-Z]\w+(?=: ))"
    r"(?:: (?P<message>.*)|:?|\(['\"](?P<argument>.*)['\"]\))"
)
_LINT = re.compile(
    r"\S+:\d+:\d+: [A-Z]+\d+ .*|\d+:\d+ +error +.*|>>> Lint for .*|\S.*\.{5,}Failed|Would reformat: .*"
)
_API_REPLY = re.compile(r'\s*\{\s*"(?:message|error)": ?"([^"\n]+)')
_ANNOTATION = re.compile(r"(?:##\[error\]|::error(?: [^:]*)?::)(.+)")
_TOOL = re.compile(
    r"(?:[\w./+-]+(?:\[\d+\])?: )?(?:fatal(?: error)?|FATAL(?: ERROR)?|error|ERROR|Error)"
    r"(?:(?: ?\[[\w-]+\])?[:!]| \([\w-]+\)) *\S.*"
    r"|\[(?:ERROR|FATAL)\] \S.*|Error response from daemon: .*|An error occurred .*|npm (?:ERR!|error) .*|E: .*"
    r"|curl: \(\d+\) .*|[×✗✘] .*|FAILED: .*|g?make(?:\[\d+\])?: \*\*\* .*"
    r"|.*: (?:command not found|not found|Permission denied|No space left on device|Cannot allocate memory)"
    r"|.*: error while loading shared libraries: .*"
)
_TOOL_WORDS = (
    "rror",
    "RROR",
    "atal",
    "FATAL",
    "ERR!",
    "E: ",
    "curl: ",
    "×",
    "✗",
    "✘",
    "FAILED: ",
    "***",
    "not found",
    "denied",
    "No space",
    "allocate",
)
_MENTION = re.compile(r"\b(?:FAIL(?:ED|URE)?|ERROR|[Ff]ailed|[Ee]rror|not ok)\b(?<!0 failed)")
_TEST_HEADER = re.compile(r"(?:ERROR|FAIL)(?: \[[\d.]+s\])?: \S+ \(\S+\).*")


def parse(cleaned: Cleaned) -> Iterator[Error]:
    lines = cleaned.lines
    for row, text in rows_with(
        cleaned, "Error", "Exception", "Failure", "Failed: ", "Timeout", "Interrupt", ".exc.", ".errors."
    ):
        match = _LOOSE.fullmatch(text)
        # A shell script's `Error: ...` is no exception.
        if match and match["kind"] not in ("Error", "Failure", "Timeout"):
            message = match["message"] or match["argument"] or ""
            yield Error(match["kind"], message, row, Weight.LOOSE, detail_after(lines, row))
    for row, text in rows_with(cleaned, "##[error]", "::error"):
        if annotation := _ANNOTATION.fullmatch(text):
            yield Error("", annotation[1].strip(), row, Weight.TOOL, detail_after(lines, row))
    for row, text in rows_with(cleaned, *_TOOL_WORDS):
        if _TOOL.fullmatch(text) and not _TEST_HEADER.fullmatch(text):
            yield Error("", text, row, Weight.TOOL, detail_after(lines, row))
    yield from _lint_and_replies(cleaned)
    yield from _mentions(cleaned)


def _lint_and_replies(cleaned: Cleaned) -> Iterator[Error]:
    if reply := _API_REPLY.match(cleaned.text):
        yield Error("", reply[1], cleaned.text.count("\n", 0, reply.end()), Weight.TOOL)
    for row, text in rows_with(cleaned, ".py:", "  error  ", ">>> Lint", "..Failed", "Would reformat"):
        if _LINT.fullmatch(text):
            yield Error("", text, row, Weight.TOOL, is_generic=True)


def _mentions(cleaned: Cleaned) -> Iterator[Error]:
    """A script that fails in its own words usually says them last."""
    rows = [
        row for row, text in rows_with(cleaned, "FAIL", "ERROR", "ailed", "not ok") if _MENTION.search(text)
    ]
    for end, _ in islice(rows_with(cleaned, "##[error]"), 1):
        rows += [row for row in range(max(end - 10, 0), end) if _is_output(cleaned.lines[row])][-1:]
    for row in rows:
        if _is_output(cleaned.lines[row]):
            yield Error("", cleaned.lines[row].strip(), row, Weight.MENTION, is_generic=True)


def _is_output(line: str) -> bool:
    return bool(line.strip()) and not line.startswith(("+ ", "++ ", "##["))

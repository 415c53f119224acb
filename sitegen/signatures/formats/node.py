"""Node.js: uncaught errors with codes and causes, assertion diffs, Jest's matchers, and V8's fatal checks."""

import re
from collections.abc import Iterator

from sitegen.runners.jest import HEADING as JEST_HEADING
from sitegen.runners.playwright import HEADING as PLAYWRIGHT_HEADING
from sitegen.signatures.cleaning import Cleaned
from sitegen.signatures.model import EXCEPTION, MESSAGE, Error, Weight, detail_after, read_stack
from sitegen.text import indent_of

# V8 writes `at function (file:1:2)`, and Vitest `❯ function file:1:2`.
_FRAME = re.compile(
    r"\s*(?:# +)?(?:at|❯) (?:async )?(?:(?P<function>[^(]+(?= \()|(?<=❯ )[^\s(/]+) \(?)?"
    r"(?P<file>[^()]+?):(?P<line>\d+):\d+\)?,?(?: \{)?$"
)
_HEADER = re.compile(
    r"(?:# +)?(?P<cause>\[?(?:cause|actual|error|reason)\]?: |Caused by: )?(?:Uncaught )?\[?"
    rf"(?P<kind>{EXCEPTION}(?: \[\w+\])?){MESSAGE}"
)
_AFTER_BRACKETS = re.compile(r"\](?: \{(?: \w+: .*)?)?$")  # its properties
_MATCHER = re.compile(
    r"(?:Error: )?(expect\((?:received|jest\.fn\(\)|\w+)\)\.\S.*|thrown: .*|Mismatched .* function calls.*)"
)
_FATAL = re.compile(
    r"#\s+((?:Debug c|C)heck failed: .*|Assertion failed: .*|Fatal (?!error in).*|unreachable code)|(FATAL ERROR: .*)"
)
_TAP_ERROR = re.compile(r"error: (?:\|-?|['\"`](?P<message>.*)['\"`])")
_TAP_FIELD = re.compile(r"\s*(name|code): '(\w+)'")
_SIGNS = ("js:", "ts:", "sx:", "node:")
_STACK_WITHIN = 60  # lines of message, as in a long diff


def thrown_errors(cleaned: Cleaned) -> list[Error]:
    if not any(sign in cleaned.text for sign in _SIGNS) and "[ERR_" not in cleaned.prose:
        return []
    errors = []
    innermost = None
    for row, header in cleaned.find(_HEADER.fullmatch, "Error", "Exception"):
        text, message = header[0], header["message"] or ""
        if _MATCHER.fullmatch(text):
            continue
        if text[: header.start("kind")].endswith("["):  # an error without a stack is printed in brackets
            message = _AFTER_BRACKETS.sub("", message)
        error = _error(header["kind"], message, row, cleaned.lines)
        if message != (header["message"] or ""):
            error.written = error.text
        if header["cause"] and innermost:
            innermost.cause = error
            innermost = error
        elif error.frames or message:
            if not error.frames and "[" not in text[: header.end("kind")]:
                error.weight = Weight.LOOSE
            errors.append(error)
            innermost = error
    return _without_quoted(errors, cleaned.lines)


def _without_quoted(errors: list[Error], lines: list[str]) -> list[Error]:
    """Of several errors above one stack, the indented ones are text within a message, as in a diff."""
    margins: dict[int, int] = {}
    for error in (error for error in errors if error.frames):
        stack, indent = error.frames[0].row, indent_of(lines[error.row])
        margins[stack] = min(indent, margins.get(stack, indent))
    return [
        each
        for each in errors
        if not each.frames or indent_of(lines[each.row]) == margins[each.frames[0].row]
    ]


def failed_checks(cleaned: Cleaned) -> Iterator[Error]:
    for row, match in cleaned.find(_MATCHER.fullmatch, "expect(", "thrown: ", "Mismatched "):
        above = next((line.strip() for line in reversed(cleaned.lines[max(row - 2, 0) : row]) if line), "")
        # Playwright prints an assertion's own message first, and that is the error.
        if match[0].startswith("Error") or not above.startswith("Error: ") or _MATCHER.fullmatch(above):
            yield _error("", match[1], row, cleaned.lines)
    words = "heck failed: ", "Assertion failed: ", "Fatal ", "FATAL ERROR: ", "unreachable"
    for row, match in cleaned.find(_FATAL.fullmatch, *words):
        yield Error("", match[1] or match[2], row, is_generic=match[1] == "unreachable code")


def headed_errors(cleaned: Cleaned) -> Iterator[Error]:
    """Yield the first line under each test's heading. Jest and Playwright's timeouts put no `Error:` before it."""
    for heading, text in cleaned.rows_with("● ", " › "):
        row = heading + 2
        line = "".join(cleaned.lines[row : row + 1]).strip()
        if not line or cleaned.lines[heading + 1] or _HEADER.fullmatch(line):
            continue
        if PLAYWRIGHT_HEADING.fullmatch(text):
            is_timeout = "imeout of " in line  # the call that it interrupted may follow, and says more
            yield Error("", line, row, Weight.ENDING if is_timeout else Weight.LOOSE, is_generic=is_timeout)
        elif JEST_HEADING.fullmatch(text) and not line.startswith("assert"):
            yield _error("Error", line, row, cleaned.lines)


def tap_errors(cleaned: Cleaned) -> Iterator[Error]:
    """Yield the errors that `node --test` spreads over the fields of a TAP block."""
    if "failureType: " not in cleaned.prose:
        return
    for row, match in cleaned.find(_TAP_ERROR.fullmatch, "error: "):
        message, detail = match["message"], list[str]()
        if not message:
            message, *detail = detail_after(cleaned.lines, row) or [""]
        fields: dict[str, str] = {}
        for line in cleaned.lines[row + 1 : row + _STACK_WITHIN]:
            if line.strip() == "...":
                break
            if field := _TAP_FIELD.match(line):
                fields.setdefault(field[1], field[2])
        kind = fields.get("name", "Error")
        if (
            fields.get("code", "").startswith("ERR_") and fields["code"] != "ERR_TEST_FAILURE"
        ):  # the runner's own
            kind += f" [{fields['code']}]"
        yield Error(kind, message, row, detail=[line for line in detail if not _TAP_FIELD.match(line)])


def _error(kind: str, message: str, row: int, lines: list[str]) -> Error:
    frames = read_stack(
        lines, row + 1, row + _STACK_WITHIN, _FRAME, is_end=lambda line: not line.lstrip().startswith("at ")
    )
    return Error(kind, message, row, detail=detail_after(lines, row), frames=frames)

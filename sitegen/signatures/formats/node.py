"""Node.js: uncaught errors with codes and causes, assertion diffs, Jest's matchers, and V8's fatal checks."""

import re
from collections.abc import Iterator

from sitegen.signatures.cleaning import Cleaned
from sitegen.signatures.formats.common import EXCEPTION, detail_after, line_number, rows_with
from sitegen.signatures.model import Error, Frame, Weight

_FRAME = re.compile(
    r"\s*(?:# +)?(?:at|❯) (?:async )?(?:(?P<function>[^(]+) \()?(?P<file>[^()]+?):(?P<line>\d+):\d+\)?,?(?: \{)?$"
)
_HEADER = re.compile(
    r"(?:# +)?(?P<cause>\[?(?:cause|actual|error|reason)\]?: |Caused by: )?(?:Uncaught )?\[?"
    rf"(?P<kind>{EXCEPTION}(?: \[\w+\])?)(?::(?: (?P<message>.*))?)?"
)
_MATCHER = re.compile(
    r"(?:Error: )?(expect\((?:received|jest\.fn\(\)|\w+)\)\.\S.*|thrown: .*|Mismatched .* function calls.*)"
)
_FATAL = re.compile(
    r"#\s+((?:Debug c|C)heck failed: .*|Assertion failed: .*|Fatal (?!error in).*|unreachable code)|(FATAL ERROR: .*)"
)
_TAP_ERROR = re.compile(r"error: (?:\|-?|['\"`](?P<message>.*)['\"`])")
_TAP_FIELD = re.compile(r"\s*(name|code): '(\w+)'")
_STACK_WITHIN = 60  # lines of message, as in a long diff


def parse(cleaned: Cleaned) -> Iterator[Error]:
    if any(sign in cleaned.text for sign in ("js:", "ts:", "sx:", "node:")) or "[ERR_" in cleaned.prose:
        yield from _thrown(cleaned)
    for row, text in rows_with(cleaned, "expect(", "thrown: ", "Mismatched "):
        if match := _MATCHER.fullmatch(text):
            yield _with_stack(Error("", match[1], row), cleaned.lines)
    for row, text in rows_with(
        cleaned, "heck failed: ", "Assertion failed: ", "Fatal ", "FATAL ERROR: ", "unreachable"
    ):
        if match := _FATAL.fullmatch(text):
            yield Error("", match[1] or match[2], row, is_generic=match[1] == "unreachable code")
    if "failureType: " in cleaned.prose:
        yield from _of_test_runner(cleaned)


def _thrown(cleaned: Cleaned) -> Iterator[Error]:
    outermost = innermost = None
    for row, text in rows_with(cleaned, "Error", "Exception"):
        if not (header := _HEADER.fullmatch(text)) or _MATCHER.fullmatch(text):
            continue
        message = header["message"] or ""
        if text.startswith("[") or "]: [" in text:  # an error without a stack is printed in brackets
            message = message.removesuffix(" {").removesuffix("]")
        error = _with_stack(Error(header["kind"], message, row), cleaned.lines)
        if header["cause"] and innermost:
            innermost.cause = innermost = error
        elif error.frames or message:
            error.weight = (
                Weight.REPORT if error.frames or "[" in text[: header.end("kind")] else Weight.LOOSE
            )
            if outermost:
                yield outermost
            outermost = innermost = error
    if outermost:
        yield outermost


def _with_stack(error: Error, lines: list[str]) -> Error:
    error.detail = detail_after(lines, error.row)
    for row in range(error.row + 1, min(error.row + _STACK_WITHIN, len(lines))):
        if frame := _FRAME.match(lines[row]):
            error.frames.append(
                Frame(frame["file"], line_number(frame["line"]), frame["function"] or "", row)
            )
        elif error.frames and not lines[row].lstrip().startswith("at "):
            break
    return error


def _of_test_runner(cleaned: Cleaned) -> Iterator[Error]:
    """`node --test` spreads an error over the fields of a TAP block."""
    lines = cleaned.lines
    for row, text in rows_with(cleaned, "error: "):
        if match := _TAP_ERROR.fullmatch(text):
            message, *detail = [match["message"]] if match["message"] else detail_after(lines, row) or [""]
            fields: dict[str, str] = {}
            for line in lines[row + 1 : row + _STACK_WITHIN]:
                if line.strip() == "...":
                    break
                if field := _TAP_FIELD.match(line):
                    fields.setdefault(field[1], field[2])
            code = f" [{fields['code']}]" if fields.get("code", "").startswith("ERR_") else ""
            detail = [line for line in detail if not _TAP_FIELD.match(line)]
            yield Error(fields.get("name", "Error") + code, message, row, detail=detail)

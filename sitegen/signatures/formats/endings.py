"""Signals and time limits. They say how a process ended and not why, so they never join two tests."""

import re
from collections.abc import Iterator

from sitegen.signatures.cleaning import Cleaned
from sitegen.signatures.formats.common import line_number, rows_with
from sitegen.signatures.model import Error, Frame, Weight

_SIGNAL = re.compile(
    r"Fatal Python error: .*|Windows fatal exception: .*|Segmentation fault(?=$|:| +\()|Bus error|Illegal instruction"
    r"|Floating point exception|Aborted(?= +\(core)|Abort trap|Trace/breakpoint trap|^Killed$"
    r"|(?:[Rr]eceived |signal:? (?:\d+,? )?)?\bSIG(?:SEGV|ABRT|BUS|ILL|FPE|KILL|TRAP|IOT|TERM|INT)\b(?=$|[ (:,.)])"
    r"|Received signal \d+|signal: (?:killed|segmentation fault|aborted)|worker '\w+' crashed"
)
_SIGNAL_WORDS = (
    "Fatal P",
    "fatal exc",
    "fault",
    "Bus e",
    "Illegal",
    "point exc",
    "Abort",
    "trap",
    "Killed",
    "SIG",
    "signal",
    "crashed",
)
_TIME_LIMIT = re.compile(
    r"^(?:timeout|TIMEOUT)$|\++ Timeout \++|\*\*\*Timeout|Command took >.*|[Tt]est timed out.*|TIMEOUT (?:in|after) .*"
    r"|Too long with no output.*|No output has been received in .*"
    r"|(?:The action|The job|Build|Step) .{0,200}?(?:has exceeded the maximum execution time|timed out).*"
)
_TAP_OUTCOME = re.compile(r"severity: (?:crashed|fail|flaky)")
_DUMPED_FRAME = re.compile(r'\s*File "(?P<file>[^"]+)", line (?P<line>\d+) in (?P<function>\S+)')
_STACK_LINES = 80


def parse(cleaned: Cleaned) -> Iterator[Error]:
    lines = cleaned.lines
    for row, text in rows_with(
        cleaned, "imeout", "TIMEOUT", "timed out", "Command took", "maximum execution", "o output"
    ):
        if match := _TIME_LIMIT.search(text):
            # As the verdict of a TAP block, it outweighs whatever the test printed while it hung.
            weight = Weight.REPORT if lines[row - 1].endswith("stack: |-") else Weight.ENDING
            yield Error("", match[0].strip("+* "), row, weight, is_generic=True)
    for row, text in rows_with(cleaned, *_SIGNAL_WORDS):
        if match := _SIGNAL.search(text):
            yield Error("", match[0], row, Weight.ENDING, frames=_dumped_stack(lines, row), is_generic=True)
    # Node's own test suite reports in TAP, and a crash may leave nothing else.
    for row, text in rows_with(cleaned, "severity: "):
        if _TAP_OUTCOME.fullmatch(text):
            code = [line.strip() for line in lines[row + 1 : row + 2] if "exitcode: " in line]
            crashed = "crashed" in text
            yield Error(
                "", ", ".join([text, *code]), row, Weight.ENDING, is_generic=True, is_wrapper=not crashed
            )


def _dumped_stack(lines: list[str], start: int) -> list[Frame]:
    """What Python's faulthandler prints, innermost first."""
    rows = range(start, min(start + _STACK_LINES, len(lines))) if "atal" in lines[start] else ()
    matches = ((row, _DUMPED_FRAME.match(lines[row])) for row in rows)
    return [
        Frame(match["file"], line_number(match["line"]), match["function"], row)
        for row, match in matches
        if match
    ]

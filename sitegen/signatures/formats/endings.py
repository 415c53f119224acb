"""Signals and time limits. They say how a process ended and not why, so they never join two tests."""

import re
from collections.abc import Iterator

from sitegen.signatures.cleaning import Cleaned
from sitegen.signatures.formats.common import read_stack
from sitegen.signatures.model import Error, Weight

_SIGNAL = re.compile(
    r"Fatal Python error: .*|Windows fatal exception: .*|Segmentation fault(?=$|:| +\()|Bus error|Illegal instruction"
    r"|Floating point exception|Aborted(?= +\(core)|Abort trap|Trace/breakpoint trap|^Killed$"
    r"|(?:[Rr]eceived |signal:? (?:\d+,? )?)?\bSIG(?:SEGV|ABRT|BUS|ILL|FPE|KILL|TRAP|IOT|TERM|INT)\b(?=$|[ (:,.)])"
    r"|Received signal \d+|signal: (?:killed|segmentation fault|aborted)|worker '\w+' crashed"
)
_SIGNAL_WORDS = (
    "Fatal P", "fatal exc", "fault", "Bus e", "Illegal", "point exc", "Abort", "trap", "Killed", "SIG",
    "signal", "crashed",
)  # fmt: skip
_TIME_LIMIT = re.compile(
    r"^(?:timeout|TIMEOUT)$|\++ Timeout \++|\*\*\*Timeout|Command took >.*|[Tt]est timed out.*|TIMEOUT (?:in|after) .*"
    r"|Too long with no output.*|No output has been received in .*"
    r"|(?:The action|The job|Build|Step) .{0,200}?(?:has exceeded the maximum execution time|timed out).*"
)
_TIME_LIMIT_WORDS = ("imeout", "TIMEOUT", "timed out", "Command took", "maximum execution", "o output")
_TAP_OUTCOME = re.compile(r"severity: (?:crashed|fail|flaky)")
_DUMPED_FRAME = re.compile(r'\s*File "(?P<file>[^"]+)", line (?P<line>\d+) in (?P<function>\S+)')
_STACK_LINES = 80


def endings(cleaned: Cleaned) -> Iterator[Error]:
    lines = cleaned.lines
    for row, match in cleaned.find(_TIME_LIMIT.search, *_TIME_LIMIT_WORDS):
        # As the verdict of a TAP block, it outweighs whatever the test printed while it hung.
        weight = Weight.REPORT if lines[row - 1].endswith("stack: |-") else Weight.ENDING
        yield Error("", match[0].strip("+* "), row, weight, is_generic=True)
    for row, match in cleaned.find(_SIGNAL.search, *_SIGNAL_WORDS):
        error = Error("", match[0], row, Weight.ENDING, is_generic=True)
        if "atal" in lines[row]:  # Python's faulthandler goes on to print each thread's stack
            error.frames = read_stack(lines, row, row + _STACK_LINES, _DUMPED_FRAME, is_end=lambda _: False)
        yield error
    # Node's own test suite reports in TAP, and a crash may leave nothing else.
    for row, match in cleaned.find(_TAP_OUTCOME.fullmatch, "severity: "):
        code = [line.strip() for line in lines[row + 1 : row + 2] if "exitcode: " in line]
        message = ", ".join([match[0], *code])
        yield Error("", message, row, Weight.ENDING, is_generic=True, is_wrapper="crashed" not in match[0])

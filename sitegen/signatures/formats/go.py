"""Go: failed tests, panics, fatal errors and data races."""

import re
from collections.abc import Iterator

from sitegen.signatures.cleaning import Cleaned
from sitegen.signatures.formats.common import detail_after, indent_of, line_number, rows_with
from sitegen.signatures.model import Error, Frame, Weight

_PANIC = re.compile(r"(?P<kind>panic|fatal error): (?P<message>.*?)(?: \[recovered[^\]]*\])?")
_PLACE = re.compile(r"\s*(?P<file>\S+\.(?:go|s)):(?P<line>\d+)(?: \+0x.*)?$")
_LOGGED = re.compile(r"(?P<file>[\w./-]+\.go):(?P<line>\d+):(?: (?P<message>.*))?")
_TESTIFY = re.compile(r"Error:\s+(.*)")
_COMPLAINT = re.compile(
    r"\b(?:want(?:ed)?|got|expected|unexpected|fail(?:ed|ure)?|error|err|mismatch|timed out|timeout|cannot|could not"
    r"|unable|exited|refused|denied)\b",
    re.IGNORECASE,
)
_STACK_LINES = 60


def parse(cleaned: Cleaned) -> Iterator[Error]:
    if "WARNING: DATA RACE" in cleaned.prose:
        yield from _races(cleaned)
    if "goroutine " in cleaned.prose or ".go:" in cleaned.prose or "panic: " in cleaned.prose:
        for row, text in rows_with(cleaned, "panic: ", "fatal error: "):
            if match := _PANIC.fullmatch(text):
                detail = [] if match["message"] else detail_after(cleaned.lines, row)
                yield Error(
                    match["kind"], match["message"], row, detail=detail, frames=_stack(cleaned.lines, row)
                )
    if ".go:" in cleaned.prose:
        yield from _logged(cleaned)


def _stack(lines: list[str], start: int) -> list[Frame]:
    """The first goroutine's frames: a function on one line, its place on the next."""
    frames = []
    for row in range(start + 1, min(start + _STACK_LINES, len(lines))):
        if place := _PLACE.match(lines[row]):
            function = lines[row - 1].strip().rpartition("(")[0].rpartition("/")[2]
            frames.append(Frame(place["file"], line_number(place["line"]), function, row))
        elif frames and not lines[row].strip():
            break
    return frames


def _races(cleaned: Cleaned) -> Iterator[Error]:
    """Either access may be the one that is caught, so the two are named in alphabetical order."""
    for row, _ in rows_with(cleaned, "WARNING: DATA RACE"):
        first = _stack(cleaned.lines, row)
        second = _stack(cleaned.lines, first[-1].row + 1) if first else []
        places = {next((f.function for f in stack if not f.is_library), "") for stack in (first, second)} - {
            ""
        }
        where = f" in {' and '.join(sorted(places))}" if places else ""
        yield Error("", f"DATA RACE{where}", row, frames=first, is_generic=not places)


def _logged(cleaned: Cleaned) -> Iterator[Error]:
    """t.Log and t.Error print alike, so a line that complains counts for more than one that does not."""
    lines = cleaned.lines
    for row, text in rows_with(cleaned, ".go:"):
        if not (match := _LOGGED.fullmatch(text)):
            continue
        deeper = []
        for line in lines[row + 1 : row + 12]:
            if indent_of(line) <= indent_of(lines[row]) or _LOGGED.match(line.strip()):
                break
            deeper.append(line.strip())
        message = match["message"] or ""
        for position, line in enumerate(deeper if not message else ()):
            if testify := _TESTIFY.fullmatch(line):
                message, deeper = (
                    testify[1],
                    [each for each in deeper[position + 1 :] if not each.startswith("Test:")],
                )
                break
        weight = Weight.LOOSE if not match["message"] or _COMPLAINT.search(message) else Weight.TOOL
        frames = [Frame(match["file"], line_number(match["line"]), "", row)]
        yield Error("", message, row, weight, deeper[:6], frames)

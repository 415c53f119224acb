"""AddressSanitizer and its kin. The kind of fault says little, so the function is part of the message."""

import re
from collections.abc import Iterator

from sitegen.signatures.cleaning import Cleaned
from sitegen.signatures.formats.common import line_number, rows_with
from sitegen.signatures.model import Error, Frame

_REPORT = re.compile(r"(?P<level>ERROR|WARNING|FATAL): (?P<kind>\w+Sanitizer): (?P<message>.*)")
_PARTICULARS = re.compile(r" (?:on (?:unknown )?address|on 0x|\(pid=|\(pc |in thread).*")
_UNDEFINED = re.compile(r"(?P<file>\S+?):(?P<line>\d+):\d+: runtime error: (?P<message>.*)")
_FRAME = re.compile(
    r"\s*#\d+ (?:0x[0-9a-f]+ in )?(?P<function>(?:operator )?[^\s(]+).*?(?: (?P<file>[^\s:]+):(?P<line>\d+).*)?"
)
_RUNTIME = ("__", "operator", "malloc", "calloc", "realloc", "free", "mem", "str", "std::", "<null>")
_STACK_LINES = 40


def parse(cleaned: Cleaned) -> Iterator[Error]:
    for row, text in rows_with(cleaned, "Sanitizer: ", ": runtime error: "):
        if report := _REPORT.search(text):
            frames = _stack(cleaned.lines, row)
            where = next((frame.function for frame in frames if not frame.function.startswith(_RUNTIME)), "")
            message = _PARTICULARS.sub("", report["message"]) + (f" in {where}" if where else "")
            # FATAL is the sanitizer's own trouble, the same in any test.
            yield Error(
                report["kind"],
                message,
                row,
                frames=frames,
                is_generic=not where and report["level"] != "FATAL",
            )
        elif undefined := _UNDEFINED.fullmatch(text):
            frame = Frame(undefined["file"], line_number(undefined["line"]), "", row)
            yield Error("runtime error", f"{undefined['message']} in {frame.file_name}", row, frames=[frame])


def _stack(lines: list[str], start: int) -> list[Frame]:
    frames = []
    for row in range(start + 1, min(start + _STACK_LINES, len(lines))):
        if frame := _FRAME.fullmatch(lines[row]):
            frames.append(Frame(frame["file"] or "", line_number(frame["line"]), frame["function"], row))
        elif frames:
            break
    return frames

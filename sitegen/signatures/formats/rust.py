"""Rust's panics, as printed before and since 1.73."""

import re
from collections.abc import Iterator

from sitegen.signatures.cleaning import Cleaned
from sitegen.signatures.formats.common import detail_after, line_number, rows_with
from sitegen.signatures.model import Error, Frame

_PLACE = r"(?P<file>\S+?):(?P<line>\d+):\d+"
_THREAD = r"thread '(?P<thread>[^']*)'(?: \(\d+\))?"
_PANIC = re.compile(rf"{_THREAD} panicked at (?:{_PLACE}:|'(?P<message>.*?)(?:', \S+:\d+:\d+)?)")
_OVERFLOW = re.compile(rf"{_THREAD} has overflowed its stack")


def parse(cleaned: Cleaned) -> Iterator[Error]:
    for row, text in rows_with(cleaned, "thread '"):
        if match := _PANIC.fullmatch(text):
            detail = detail_after(cleaned.lines, row)
            if match["file"]:
                frames = [Frame(match["file"], line_number(match["line"]), "", row)]
                yield Error(
                    "panic", "".join(detail[:1]), row + bool(detail), detail=detail[1:], frames=frames
                )
            else:
                yield Error("panic", match["message"], row, detail=detail)
        elif _OVERFLOW.fullmatch(text):
            yield Error("", "thread has overflowed its stack", row, is_generic=True)

"""A failure laid out for reading: its root error, that error's stack, and what wrapped it."""

from typing import NamedTuple

from sitegen.signatures.cleaning import clean
from sitegen.signatures.formats import find_errors
from sitegen.signatures.formats.common import indent_of
from sitegen.signatures.model import Frame


class Trace(NamedTuple):
    message: list[str]  # as it was written
    frames: list[tuple[Frame, str]]  # innermost first, each with its line of source if there is one
    wrappers: list[str]


def trace_of(text: str, row: int) -> Trace:
    """`row` is a signature's."""
    cleaned = clean(text)
    lines = cleaned.lines
    for outermost in find_errors(cleaned):
        chain = outermost.chain()
        for position, error in enumerate(chain):
            if error.row == row:
                frames = [(frame, _source_of(frame, lines)) for frame in error.frames]
                return Trace(
                    [lines[row].strip(), *error.detail], frames, [e.text for e in chain[position + 1 :]]
                )
    return Trace([lines[row].strip()], [], [])


def _source_of(frame: Frame, lines: list[str]) -> str:
    below = "".join(lines[frame.row + 1 : frame.row + 2])
    return (
        below.strip() if frame.file.endswith(".py") and indent_of(below) > indent_of(lines[frame.row]) else ""
    )

"""A failure laid out for reading: its root error, that error's stack, and what wrapped it."""

import re
from itertools import groupby

from msgspec import Struct

from sitegen.signatures.model import Frame
from sitegen.signatures.roots import Root
from sitegen.text import indent_of, shorten

_MAX_OWN_FRAMES = 30
_LIBRARY_FRAMES_LISTED = 8  # of each group; the raw text has the rest
_MARKED_SOURCE = re.compile(r"> {3,}(\S.*)")
_MOST_LINES_OF_A_MESSAGE = 60


class OwnFrame(Struct, frozen=True, array_like=True):
    file: str
    line: int
    function: str
    source: str


class FrameGroup(Struct, frozen=True, array_like=True):
    """Frames in a row that are all the project's, or all a library's."""

    own: tuple[OwnFrame, ...] = ()
    library_count: int = 0
    library_text: str = ""


class Trace(Struct, frozen=True, array_like=True):
    message: str  # as it was written
    groups: tuple[FrameGroup, ...]  # innermost first
    wrappers: tuple[str, ...]

    def ends_like(self, other: "Trace") -> bool:
        """Whether both may have failed at one statement. Its text says more than its number, which edits move."""
        own, others = (
            next((group.own[0] for group in each.groups if group.own), None) for each in (self, other)
        )
        if not own or not others:
            return True
        return own.source == others.source if own.source and others.source else own.line == others.line


def trace_of(root: Root, lines: list[str]) -> Trace:
    error, groups, room = root.error, [], _MAX_OWN_FRAMES
    for is_library, alike in groupby(error.frames, key=lambda frame: frame.is_library):
        frames = list(alike)
        if room <= 0:
            break
        if is_library:
            groups.append(FrameGroup((), len(frames), _listed(frames)))
        else:
            groups.append(FrameGroup(tuple(_own(frame, lines) for frame in frames[:room])))
            room -= len(frames)
    message = "\n".join(shorten(line, 600) for line in (lines[error.row].strip(), *error.detail))
    return Trace(message, tuple(groups), tuple(shorten(outer.text, 200) for outer in root.wrappers[-5:]))


def _listed(frames: list[Frame]) -> str:
    lines = []
    for frame in frames[:_LIBRARY_FRAMES_LISTED]:
        file = frame.file.rpartition("-packages/")[2]
        lines.append(f"{file[-120:]}:{frame.line} {frame.function[:80]}")
    if len(frames) > _LIBRARY_FRAMES_LISTED:
        lines.append("…")
    return "\n".join(lines)


def _own(frame: Frame, lines: list[str]) -> OwnFrame:
    source = shorten(_source(frame, lines), 160) if frame.file.endswith(".py") else ""
    return OwnFrame(frame.file.replace("\\", "/"), frame.line, shorten(frame.function, 120), source)


def _source(frame: Frame, lines: list[str]) -> str:
    below = "".join(lines[frame.row + 1 : frame.row + 2])
    if indent_of(below) > indent_of(lines[frame.row]):
        return below.strip()
    # pytest's long style lists the function above the frame's place, and marks the line.
    is_long_style = lines[frame.row].startswith(frame.file)
    above = lines[max(frame.row - _MOST_LINES_OF_A_MESSAGE, 0) : frame.row] if is_long_style else []
    return next((marked[1] for line in reversed(above) if (marked := _MARKED_SOURCE.match(line))), "")

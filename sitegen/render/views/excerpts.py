"""The lines of a test around its failure, from the checkout."""

import re
import textwrap
from collections.abc import Callable, Iterator
from typing import NamedTuple

from sitegen.model import Repository
from sitegen.render.views import Link
from sitegen.report.evidence import SeenError
from sitegen.runners.checkout import plain_path
from sitegen.signatures.roots import MAX_SOURCE_LENGTH, OwnFrame
from sitegen.text import indent_of, shorten

_BEFORE, _AFTER = 8, 3
_DEFINITION = re.compile(r"\s*(?:class|def|async def) (\w+)")

SourceReader = Callable[[str], list[str]]


class Excerpt(NamedTuple):
    place: Link
    lines: list[tuple[int, str]]
    failed_at: int
    may_have_moved: bool  # the stack does not quote the line, so nothing shows that it is still the same


def excerpt_of(error: SeenError, repository: Repository, read: SourceReader) -> Excerpt | None:
    """Return lines of the test's own file only, since a stack can name any file."""
    path, example = error.test.path, error.example
    if not path or example.is_untrusted:
        return None
    trace = example.analysis.signature(error.signature.id).trace
    own = [frame for group in trace.groups for frame in group.own]
    frames = [frame for frame in (*own, *trace.callers) if _is_in(frame, path)]
    if not frames or not (lines := read(path)):
        return None
    # The test's own function, rather than a helper that it calls or a fixture that wraps it.
    frame = next((each for each in frames if _is_test_itself(each, error)), frames[0])
    if not (number := _line_today(frame, error.test.suite, lines)):
        return None
    first = max(number - _BEFORE, 1)
    text = textwrap.dedent("\n".join(lines[first - 1 : number + _AFTER]).expandtabs(4)).rstrip()
    url = repository.url_of(path, number)
    numbered = [(n, shorten(line, MAX_SOURCE_LENGTH)) for n, line in enumerate(text.split("\n"), first)]
    return Excerpt(Link(f"{path}:{number}", url), numbered, number, may_have_moved=not frame.source)


def _is_in(frame: OwnFrame, path: str) -> bool:
    file = plain_path(frame.file)
    return f"/{file}".endswith(f"/{path}") or path.endswith(f"/{file}")


def _is_test_itself(frame: OwnFrame, error: SeenError) -> bool:
    function = frame.function.rpartition(".")[2]
    return bool(function) and error.test.name.startswith(function)


def _line_today(frame: OwnFrame, suite: str, lines: list[str]) -> int | None:
    """Return where the frame's line is now. None: it is gone, or nothing tells which of several it is."""
    if not frame.source:
        return frame.line if 0 < frame.line <= len(lines) else None
    same = [n for n, line in enumerate(lines, 1) if shorten(line.strip(), MAX_SOURCE_LENGTH) == frame.source]
    if frame.line in same:
        return frame.line
    for name in (frame.function, suite.rpartition(".")[2]):
        if len(same) > 1:
            same = [n for n in same if name in _definitions_around(n, lines)]
    return same[0] if len(same) == 1 else None


def _definitions_around(number: int, lines: list[str]) -> Iterator[str]:
    """Yield the functions and classes that hold a line. Only Python's stacks quote their lines."""
    margin = indent_of(lines[number - 1])
    for line in reversed(lines[:number]):
        if (definition := _DEFINITION.match(line)) and indent_of(line) < margin:
            margin = indent_of(line)
            yield definition[1]

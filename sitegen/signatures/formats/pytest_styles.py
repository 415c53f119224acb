"""pytest's long and short styles, which mark the error's lines with E."""

import re
from collections.abc import Iterator
from itertools import groupby

from sitegen.signatures.cleaning import Cleaned
from sitegen.signatures.formats.common import line_number
from sitegen.signatures.formats.python import CAUSE, CONTEXT
from sitegen.signatures.model import Error, Frame

_ERROR = re.compile(
    r"(?P<kind>(?:[\w<>]+\.)*+_?[A-Z]\w*|(?:\w+\.)++[a-z]*(?:error|timeout))(?::(?: (?P<message>.*))?)?"
)
_LOCATION = re.compile(r"\s*(?P<file>\S+\.py):(?P<line>\d+):(?: in (?P<function>\S+)| \w+)?$")
_DEFINITION = re.compile(r"\s*(?:async )?def (\w+)\(")


def parse(cleaned: Cleaned) -> Iterator[Error]:
    lines, previous, start = cleaned.lines, None, 0
    for block in _marked_blocks(cleaned):
        texts = [lines[row].strip() for row in block]
        if any('", line ' in text for text in texts):
            continue  # it quotes a traceback, or a syntax error: Python's own format
        error = _error(texts, block[0])
        # The long style gives a frame's place below its source, so the last one follows the error.
        end = block[-1] + 1
        end += next((n + 1 for n, line in enumerate(lines[end : end + 2]) if _LOCATION.match(line)), 0)
        error.frames = list(_frames(lines, start, end))[::-1]
        link = next(
            (line for line in lines[start : block[0]] if line.lstrip().startswith((CAUSE, CONTEXT))), None
        )
        if previous and link:
            error.cause, previous.is_context = previous, CONTEXT in link
        elif previous:
            yield previous
        previous, start = error, end
    if previous:
        yield previous


def _marked_blocks(cleaned: Cleaned) -> Iterator[list[int]]:
    for _, numbered in groupby(enumerate(sorted(cleaned.marked)), key=lambda pair: pair[1] - pair[0]):
        if block := [row for _, row in numbered if cleaned.lines[row].strip()]:
            yield block


def _error(texts: list[str], row: int) -> Error:
    first, *detail = texts[:7]
    if match := _ERROR.fullmatch(first):
        return Error(match["kind"], match["message"] or "", row, detail=detail)
    return Error("AssertionError" if first.startswith("assert ") else "", first, row, detail=detail)


def _frames(lines: list[str], start: int, end: int) -> Iterator[Frame]:
    function = ""
    for row in range(start, end):
        if not function and (definition := _DEFINITION.match(lines[row])):
            function = definition[1]
        elif ".py:" in lines[row] and (place := _LOCATION.match(lines[row])):
            yield Frame(place["file"], line_number(place["line"]), place["function"] or function, row)
            function = ""

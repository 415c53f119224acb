"""A doctest's example whose output differs, as pytest and the doctest module print it."""

import re
from collections.abc import Iterator
from itertools import takewhile

from sitegen.signatures.cleaning import Cleaned
from sitegen.signatures.model import Error, Frame
from sitegen.text import indent_of, shorten

_EXPECTED = re.compile(r"Expected(?::| nothing)|Differences \(.*\):")
_PROMPT = re.compile(r"\s*(?:\d{3,}|\?{3}) +(?:>>>|\.\.\.) (?P<source>.*)")  # pytest numbers the lines
_PLACES = (
    re.compile(r"\s*(?P<file>\S.*?):(?P<line>\d+): DocTestFailure"),
    re.compile(r'\s*File "(?P<file>[^"]+)", line (?P<line>\d+), in \S+'),
)
_MOST_LINES = 200
_LONGEST_PART = 55  # so that a headline holds all three


def failures(cleaned: Cleaned) -> Iterator[Error]:
    if ">>> " not in cleaned.prose and "Failed example:" not in cleaned.prose:
        return
    lines = cleaned.lines
    for row, heading in cleaned.find(_EXPECTED.fullmatch, "Expected", "Differences ("):
        start, example = _example_above(lines, row)
        if not example:
            continue
        expected = _block_below(lines, row)
        end = row + len(expected) + 1
        if heading[0].startswith("Differences"):
            got = [line[1:] for line in expected if line.startswith(("+", "!"))]
            expected = [line[1:] for line in expected if line.startswith("-")]
        else:
            got = _block_below(lines, end)
            end += len(got) + 1
        in_source = f"{_brief(example)}: expected {_brief(expected)}"
        message = f"{in_source}, got {_brief(got)}"
        yield Error(
            "DocTestFailure",
            message,
            start,
            detail=[line.strip() for line in lines[start + 1 : end][:12]],
            frames=_place(lines, start, end),
            wording=in_source,
            written=message,
        )


def _example_above(lines: list[str], heading: int) -> tuple[int, list[str]]:
    """Return the first row of the example, and its source."""
    source: list[str] = []
    for row in range(heading - 1, max(heading - _MOST_LINES, -1), -1):
        line = lines[row]
        if line.strip() == "Failed example:":
            return row + 1, source
        if prompt := _PROMPT.fullmatch(line):
            source.insert(0, prompt["source"])
            if ">>> " in line:
                return row, source
        elif indent_of(line) > indent_of(lines[heading]):
            source.insert(0, line)
        else:
            break
    return heading, []


def _block_below(lines: list[str], heading: int) -> list[str]:
    below = lines[heading + 1 : heading + _MOST_LINES]
    return [
        line.strip() for line in takewhile(lambda line: indent_of(line) > indent_of(lines[heading]), below)
    ]


def _brief(lines: list[str]) -> str:
    return shorten(" ".join(line.strip() for line in lines), _LONGEST_PART) or "nothing"


def _place(lines: list[str], start: int, end: int) -> list[Frame]:
    """Return the example's place, which pytest prints below it and the doctest module above."""
    for pattern, row in zip(_PLACES, (end + 1, start - 2), strict=True):
        if 0 <= row < len(lines) and (place := pattern.fullmatch(lines[row])):
            return [Frame.of(place, row)]
    return []

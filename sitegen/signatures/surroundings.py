"""Looking up and down a log from one of its lines, without cleaning the lines in between."""

from collections.abc import Iterator

from sitegen.runners.base import Surroundings
from sitegen.signatures.cleaning import MAX_LINE_LENGTH, without_escapes, without_prefixes
from sitegen.text import indent_of

STEP_START = "##[group]Run "

_MAX_LINES = 400  # that one look goes through
_COST_OF_A_SEARCH = 30


def plain_line(text: str, start: int, end: int) -> str:
    line = text[start : min(end, start + 8 * MAX_LINE_LENGTH)]
    return without_prefixes(without_escapes(line)).rstrip()


class InLog(Surroundings):
    """A look stays within the step."""

    def __init__(self, text: str, line_start: int) -> None:
        self._text, self._start = text, line_start
        self._end = self._end_of(line_start)
        self.looks = 0  # what it has cost so far, in lines

    @property
    def indent(self) -> int:
        return indent_of(plain_line(self._text, self._start, self._end))

    def above(self, word: str = "") -> Iterator[str]:
        return (plain_line(self._text, start, self._end_of(start)) for start in self._starts_above(word))

    def below(self, word: str = "") -> Iterator[str]:
        return (plain_line(self._text, start, self._end_of(start)) for start in self._starts_below(word))

    def at_above(self, line: str) -> "InLog | None":
        return self._first_that_is(line, self._starts_above(_rare_part(line)))

    def at_below(self, line: str) -> "InLog | None":
        return self._first_that_is(line, self._starts_below(_rare_part(line)))

    def _first_that_is(self, line: str, starts: Iterator[int]) -> "InLog | None":
        for start in starts:
            if plain_line(self._text, start, self._end_of(start)).strip() == line.strip():
                return InLog(self._text, start)
        return None

    def _starts_above(self, word: str) -> Iterator[int]:
        text, start = self._text, self._start
        floor = max(text.rfind(STEP_START, 0, start), 0)
        self.looks += _COST_OF_A_SEARCH
        for _ in range(_MAX_LINES):
            self.looks += 1
            if start <= floor or (found := text.rfind(word, floor, start - 1)) < 0:
                return
            start = text.rfind("\n", 0, found) + 1
            yield start

    def _starts_below(self, word: str) -> Iterator[int]:
        text, end = self._text, self._end
        ceiling = found if (found := text.find(STEP_START, end)) >= 0 else len(text)
        self.looks += _COST_OF_A_SEARCH
        for _ in range(_MAX_LINES):
            self.looks += 1
            if end >= ceiling or (found := text.find(word, end + 1, ceiling)) < 0:
                return
            yield text.rfind("\n", 0, found) + 1
            end = self._end_of(found)

    def _end_of(self, position: int) -> int:
        end = self._text.find("\n", position)
        return end if end >= 0 else len(self._text)


def _rare_part(line: str) -> str:
    """Colours may lie between a line's words, so only one of them can be searched for."""
    return max(line.split(), key=len, default="")

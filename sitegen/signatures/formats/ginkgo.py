"""Ginkgo's failures, and Gomega's wherever they are printed. Gomega writes one sentence, with its values indented."""

import re
from collections.abc import Iterator
from itertools import takewhile

from sitegen.signatures.cleaning import MAX_LINE_LENGTH, Cleaned
from sitegen.signatures.model import Error, Frame
from sitegen.text import indent_of, shorten

_STATE = r"\[(?P<state>FAILED|PANICKED|TIMEDOUT|INTERRUPTED|ABORTED)\]"
# The lines that give a spec's duration, or a moment of its timeline, have the same mark.
_VERDICT = re.compile(rf"(?:\{{ ?\w+ )?{_STATE} (?P<text>(?!\[\d|in \[).+)")
_PLACE = re.compile(r"(?:In \[[^\]]+\] at: )?(?P<file>\S+\.go):(?P<line>\d+)(?::| @ .*)?")
_AFTERWARDS = re.compile(rf"In \[[^\]]+\] at: |{_STATE} |--- FAIL|-{{30}}$|FAIL(?:\t|$)")
_VALUE = re.compile(r"<[\w*\[][^<>]*>:(?: |$)")
_TIMED_OUT = re.compile(r"(?:Timed out|Failed|Context was cancelled) after \S+\.")
_INTRODUCTION = re.compile(r"The function passed to \w+ (?:failed at \S+ with|returned the following error):")
_OF_AN_ERROR = re.compile(
    r"Unexpected error:|Expected error:|but got an error:|returned the following error:|unexpected non-nil"
)
_MOST_LINES = 400
_LINES_OF_A_DESCRIPTION = 3
_ROOM_FOR_VALUES = 120  # in a headline, which must reach the last of them


def failures(cleaned: Cleaned) -> Iterator[Error]:
    lines, has_verdict = cleaned.lines, False
    is_go = ".go:" in cleaned.prose or ">: " in cleaned.prose
    for row, verdict in cleaned.find(_VERDICT.fullmatch, "ED] ", "[TIMEDOUT] "):
        if not is_go and row > cleaned.prose_rows[0]:
            continue
        has_verdict = True
        end = _end(lines, row)
        if verdict["state"] == "PANICKED" and (reason := _filled_row(lines, end + 1)):
            yield Error("panic", lines[reason].strip(), reason, frames=_frames(lines, end))
        else:
            yield _failure(verdict["text"], lines, row, end)
    end = 0
    for row, _ in () if has_verdict else cleaned.find(_VALUE.match, ">:"):
        if row > end and lines[row - 1] and indent_of(lines[row - 1]) < indent_of(lines[row]):
            start = _start(lines, row - 1)
            end = _end(lines, start)
            yield _failure(lines[start].strip(), lines, start, end)


def _start(lines: list[str], opening: int) -> int:
    """Return the first row of a failure that has no verdict. The author's description comes before Gomega's words."""
    for row in range(opening, max(opening - _LINES_OF_A_DESCRIPTION, 0) - 1, -1):
        above = lines[row - 1] if row else ""
        is_first = (
            not above or _PLACE.fullmatch(above.strip()) or indent_of(above) != indent_of(lines[opening])
        )
        if is_first or _TIMED_OUT.fullmatch(lines[row].strip()):
            return row
    return opening


def _end(lines: list[str], start: int) -> int:
    """Return the row after a failure's message. Only within a value does that go on past an empty line."""
    margin, stop = indent_of(lines[start]), min(start + _MOST_LINES, len(lines))
    for row in range(start + 1, stop):
        line, above = lines[row], lines[row - 1]
        if not line:
            if above and indent_of(above) <= margin:
                return row
        elif indent_of(line) < margin or _AFTERWARDS.match(line.lstrip()) or _PLACE.fullmatch(line[margin:]):
            return row
    return stop


def _failure(first: str, lines: list[str], start: int, end: int) -> Error:
    body = [line for line in lines[start + 1 : end] if line]
    clauses = _clauses(first, body)
    error = Error("", "", start, detail=[line.strip() for line in body[:6]], frames=_frames(lines, end))
    values = [value for _, value in clauses if value]
    said = [words for words, _ in clauses if not _INTRODUCTION.fullmatch(words)]
    if not values and not any(words.startswith("Expected") for words in said):
        error.message = " ".join(said[: 2 if _TIMED_OUT.fullmatch(first) else 1])
        error.written = error.message
        return error
    parts = []
    for words, value in clauses:
        parts += [] if _INTRODUCTION.fullmatch(words) else [words]
        parts += [shorten(" ".join(value), _ROOM_FOR_VALUES // len(values))] if value else []
    error.message = error.written = shorten(" ".join(" ".join(parts).split()), MAX_LINE_LENGTH)
    own = [words for words in said if not _TIMED_OUT.fullmatch(words)]
    error.wording = " ".join(own if values else own[:1])  # a diff follows, in place of values
    if values and (reason := _text_of_error(clauses)):
        row = next((n for n in range(start + 1, end) if lines[n].endswith(reason)), start)
        error.cause = Error("", reason, row, frames=error.frames, written=reason)
    return error


def _clauses(first: str, body: list[str]) -> list[tuple[str, list[str]]]:
    """Return each line of Gomega's own words, with the lines of the value that follows it, less its type."""
    clauses: list[tuple[str, list[str]]] = [(first, [])]
    value_indent = 0
    for line in body:
        text, value = line.strip(), clauses[-1][1]
        if not value and (start := _VALUE.match(text)):
            value.append(text[start.end() :])
            value_indent = indent_of(line)
        elif value and indent_of(line) >= value_indent:
            value.append(text)
        else:
            clauses.append((text, []))
    return clauses


def _text_of_error(clauses: list[tuple[str, list[str]]]) -> str:
    """Return what an unexpected error says of itself. Gomega prints that before or after its fields."""
    words, value = next(clause for clause in clauses if clause[1])
    if not _OF_AN_ERROR.search(words):
        return ""
    filled = list(filter(None, value))
    if filled and filled[0] == "{":
        filled = list(takewhile(lambda line: line != "}", reversed(filled)))[::-1]
    return "".join(filled[:1])


def _frames(lines: list[str], row: int) -> list[Frame]:
    place = _PLACE.fullmatch(lines[row].strip()) if row < len(lines) else None
    return [Frame.of(place, row)] if place else []


def _filled_row(lines: list[str], start: int) -> int | None:
    return next((row for row in range(start, min(start + 2, len(lines))) if lines[row]), None)

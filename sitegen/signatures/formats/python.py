"""Python: its own tracebacks, with chains, groups and quoted children, and pytest's long and short styles."""

import re
from collections.abc import Iterator
from itertools import groupby

from sitegen.signatures.cleaning import Cleaned
from sitegen.signatures.model import EXCEPTION, MESSAGE, Error, Frame, Weight, detail_after
from sitegen.text import indent_of

_CAUSE = "The above exception was the direct cause"
_CONTEXT = "During handling of the above exception"

_FRAME = re.compile(r'File "?(?P<file>[^"\n]{1,500})", line (?P<line>\d{1,9})(?:,? in (?P<function>\S+))?')
# Below a stack, any class name is an exception, as are socket.timeout and its kin.
_BELOW_STACK = re.compile(rf"(?P<kind>(?:[\w<>]+\.)*+_?[A-Z]\w*|(?:\w+\.)++[a-z]*(?:error|timeout)){MESSAGE}")
_SURELY = re.compile(rf"(?P<kind>{EXCEPTION}){MESSAGE}")
_GROUP_MARGIN = re.compile(r"^\s*(?:\| ?|\+ (?=Exception Group))")
_QUOTES_ANOTHER = re.compile(r"(?:Original |Remote )?Traceback \(most recent call last\)")
_NOT_A_TYPE = re.compile(r"Traceback|ERROR|FAIL|FAILED|OK|WARNING|INFO|NOTE|Note|Stack|Thread")
_STRAY_LINES = 3  # other processes may write between a stack and its error
_PYTEST_FRAME = re.compile(r"\s*(?P<file>\S+\.py):(?P<line>\d+):(?: in (?P<function>\S+)| \w+)?$")
_SUMMARY = re.compile(
    r"(?:[\[(].*?[\])] )?(?:FAILED |ERROR |SUBFAIL).*?(?:\.py|::[^\s\[]+)(?:\[.*?\])? - (?P<error>.+)"
)
_OF_A_FORK = re.compile(r"\S+: (?P<error>running the test (?:CRASHED|EXITED) .*)")  # pytest-forked
_IN_A_PHASE = re.compile(r'failed on (?:setup|teardown) with "(?P<error>(?:assert |[\w.]+: ).*?)"?')
_BARE_MESSAGE = re.compile(r"assert |(?:\w+\.)++\w*Warning: ")  # a warning that was raised, and not printed
_NO_VALUES = re.compile(r"assert (?:not )?(?:False|True|None)")
_FAILED_STATEMENT = re.compile(r"\s*(?:> +)?(assert\b.*[^(\[{,\\])")
_DEFINITION = re.compile(r"\s*(?:async )?def (\w+)\(")


def tracebacks(cleaned: Cleaned) -> list[Error]:
    if '", line ' not in cleaned.text:
        return []
    lines = cleaned.lines
    if "Exception Group Traceback" in cleaned.prose or "+---------------- " in cleaned.prose:
        lines = [_GROUP_MARGIN.sub("", line) for line in lines]
    errors: list[Error] = []
    frames: list[Frame] = []
    margin = strays = 0
    link = source_indent = ""
    for row, line in enumerate(lines):
        if frames and line.startswith(source_indent):
            continue
        text = line.lstrip()
        if text.startswith("File ") and (frame := _FRAME.match(text)):
            file, number, function = frame.groups("")
            frames.append(Frame(file, int(number), function, row))
            margin, strays = len(line) - len(text), 0
            source_indent = " " * (margin + 2)
        elif text.startswith((_CAUSE, _CONTEXT)):
            frames = []
            link = _CAUSE if text.startswith(_CAUSE) else _CONTEXT
        elif frames and text and indent_of(line) <= margin:
            # Where indentation was lost, source lines stand here too.
            pattern = _BELOW_STACK if indent_of(line) < margin and not strays else _SURELY
            if (match := pattern.fullmatch(text)) and not _NOT_A_TYPE.fullmatch(match["kind"]):
                error = Error(match["kind"], match["message"] or "", row, frames=frames[::-1])
                error.detail = detail_after(lines, row)
                error.is_wrapper = error.kind.endswith("ExceptionGroup") or _quotes_another(error, lines)
                _append(errors, error, link)
                frames, link = [], ""
            elif (strays := strays + 1) > _STRAY_LINES or text.startswith("Traceback"):
                frames = []
    return errors


def frames_in(text: str) -> Iterator[Frame]:
    """Yield every frame, also those that belong to no error, as in the "from user code" of a compiler."""
    return (Frame.of(match, 0) for match in _FRAME.finditer(text))


def _quotes_another(error: Error, lines: list[str]) -> bool:
    if _QUOTES_ANOTHER.search(f"{error.message} {''.join(error.detail[:1])}"):
        return True
    introduction = [error.message, *error.detail][-1]
    if len(error.detail) > 1 or not introduction.endswith(":") or introduction.startswith("Process"):
        return False
    below = [line.strip() for line in lines[error.row + 1 : error.row + 9] if line.strip()]
    return len(below) > len(error.detail) and bool(_QUOTES_ANOTHER.match(below[len(error.detail)]))


def _append(errors: list[Error], error: Error, link: str) -> None:
    """Add an error. `link` is the line, if any, that chains it to the one before, whose place it then takes."""
    if errors and link:
        error.cause = errors.pop()
        error.cause.is_context = _CONTEXT in link
    errors.append(error)


def pytest_errors(cleaned: Cleaned) -> list[Error]:
    lines, start = cleaned.lines, 0
    errors: list[Error] = []
    for block in _marked_blocks(cleaned):
        texts = [lines[row].strip() for row in block]
        if any('", line ' in text for text in texts):
            continue  # it quotes a traceback, or a syntax error: Python's own format
        error = _as_pytest_writes_it(texts[0], block[0])
        error.detail = texts[1:7]
        # `assert False` shows no values, so the statement says more. Its line is marked, or right above.
        above = (line for line in reversed(lines[max(block[0] - 2, 0) : block[0]]) if line.strip(" ^~"))
        if _NO_VALUES.fullmatch(error.message) and (
            statement := _FAILED_STATEMENT.fullmatch(next(above, ""))
        ):
            error.written = statement[1]
        # The long style gives a frame's place below its source, so the last one follows the error.
        end = block[-1] + 1
        end += next((n for n, line in enumerate(lines[end : end + 2], 1) if _PYTEST_FRAME.match(line)), 0)
        error.frames = list(_pytest_frames(lines, start, end))[::-1]
        links = (line for line in lines[start : block[0]] if line.lstrip().startswith((_CAUSE, _CONTEXT)))
        _append(errors, error, next(links, ""))
        start = end
    return errors


def summaries(cleaned: Cleaned) -> Iterator[Error]:
    """Yield the errors that pytest gives in one line, after a test's name or its place, or in a report's message."""
    for row, text in cleaned.rows_with(" - ", "running the test ", "assert ", "failed on ", "Warning: "):
        summary = _SUMMARY.fullmatch(text) or _OF_A_FORK.fullmatch(text) or _IN_A_PHASE.fullmatch(text)
        if summary or (row == 0 and _BARE_MESSAGE.match(text)):
            error = _as_pytest_writes_it(summary["error"] if summary else text, row)
            error.written = summary["error"] if summary else ""
            error.weight = Weight.LOOSE if error.kind else Weight.ENDING
            error.is_generic = not error.kind or error.message.endswith("...")  # cut to the terminal's width
            error.detail = detail_after(cleaned.lines, row)
            yield error


def _as_pytest_writes_it(text: str, row: int) -> Error:
    if match := _BELOW_STACK.fullmatch(text):
        return Error(match["kind"], match["message"] or "", row)
    return Error("AssertionError" if text.startswith("assert ") else "", text, row)


def _marked_blocks(cleaned: Cleaned) -> Iterator[list[int]]:
    """Yield the rows of each unbroken stretch of lines that pytest marked with E, less the blank ones."""
    for _, numbered in groupby(enumerate(sorted(cleaned.marked)), key=lambda pair: pair[1] - pair[0]):
        if block := [row for _, row in numbered if cleaned.lines[row].strip()]:
            yield block


def _pytest_frames(lines: list[str], start: int, end: int) -> Iterator[Frame]:
    function = ""
    for row in range(start, end):
        if not function and (definition := _DEFINITION.match(lines[row])):
            function = definition[1]
        elif ".py:" in lines[row] and (place := _PYTEST_FRAME.match(lines[row])):
            yield Frame.of(place, row, function)
            function = ""

"""Python's own tracebacks: chains, exception groups, and those quoted from a child process."""

import re
from collections.abc import Iterator

from sitegen.signatures.cleaning import Cleaned
from sitegen.signatures.formats.common import EXCEPTION, detail_after, indent_of
from sitegen.signatures.model import Error, Frame

CAUSE = "The above exception was the direct cause"
CONTEXT = "During handling of the above exception"

_FRAME = re.compile(r'File "?(?P<file>[^"\n]{1,500})", line (?P<line>\d{1,9})(?:,? in (?P<function>\S+))?')
# Below a stack, any class name is an exception, as are socket.timeout and its kin.
_BELOW_STACK = re.compile(
    r"(?P<kind>(?:[\w<>]+\.)*+_?[A-Z]\w*|(?:\w+\.)++[a-z]*(?:error|timeout))(?::(?: (?P<message>.*))?)?"
)
_SURELY = re.compile(rf"(?P<kind>{EXCEPTION})(?::(?: (?P<message>.*))?)?")
_GROUP_MARGIN = re.compile(r"\s*(?:\| ?|\+ (?=Exception Group))")
_QUOTES_ANOTHER = re.compile(r"(?:Original |Remote )?Traceback \(most recent call last\)")
_NOT_A_TYPE = (
    "Traceback",
    "ERROR",
    "FAIL",
    "FAILED",
    "OK",
    "WARNING",
    "INFO",
    "NOTE",
    "Note",
    "Stack",
    "Thread",
)
_STRAY_LINES = 3  # other processes may write between a stack and its error


def parse(cleaned: Cleaned) -> Iterator[Error]:
    if '", line ' not in cleaned.text:
        return
    lines = cleaned.lines
    if "Exception Group Traceback" in cleaned.prose or "+---------------- " in cleaned.prose:
        lines = [line[margin.end() :] if (margin := _GROUP_MARGIN.match(line)) else line for line in lines]
    previous: Error | None = None
    link = ""
    for item in _errors_and_links(lines):
        if isinstance(item, str):
            link = item
            continue
        if previous and link:
            item.cause, previous.is_context = previous, link == CONTEXT
        elif previous:
            yield previous
        previous, link = item, ""
    if previous:
        yield previous


def frames_in(text: str) -> Iterator[Frame]:
    """Every frame, also those that belong to no error, as in the "from user code" of a compiler."""
    return (_frame(match, 0) for match in _FRAME.finditer(text))


def _frame(match: re.Match[str], row: int) -> Frame:
    file, line, function = match.groups("")
    return Frame(file, int(line), function, row)


def _errors_and_links(lines: list[str]) -> Iterator[Error | str]:
    frames: list[Frame] = []
    margin = strays = 0
    source_indent = "    "
    for row, line in enumerate(lines):
        if frames and line.startswith(source_indent):
            continue
        text = line.lstrip()
        if text.startswith("File ") and (frame := _FRAME.match(text)):
            frames.append(_frame(frame, row))
            margin, strays = len(line) - len(text), 0
            source_indent = " " * (margin + 2)
        elif text.startswith((CAUSE, CONTEXT)):
            frames = []
            yield CAUSE if text.startswith(CAUSE) else CONTEXT
        elif frames and text and indent_of(line) <= margin:
            # Where indentation was lost, source lines stand here too.
            pattern = _BELOW_STACK if indent_of(line) < margin and not strays else _SURELY
            if (match := pattern.fullmatch(text)) and match["kind"] not in _NOT_A_TYPE:
                yield _error(match, lines, row, frames[::-1])
                frames = []
            elif (strays := strays + 1) > _STRAY_LINES or text.startswith("Traceback"):
                frames = []


def _error(match: re.Match[str], lines: list[str], row: int, frames: list[Frame]) -> Error:
    error = Error(match["kind"], match["message"] or "", row, detail=detail_after(lines, row), frames=frames)
    introduction = [error.message, *error.detail][-1]
    following = [line.strip() for line in lines[row + 1 : row + 9] if line.strip()][len(error.detail) :]
    opens_a_quote = (
        introduction.endswith(":") and len(error.detail) <= 1 and not introduction.startswith("Process")
    )
    error.is_wrapper = (
        error.kind.endswith("ExceptionGroup")
        or bool(_QUOTES_ANOTHER.search(f"{error.message} {''.join(error.detail[:1])}"))
        or (opens_a_quote and bool(_QUOTES_ANOTHER.match("".join(following[:1]))))
    )
    return error

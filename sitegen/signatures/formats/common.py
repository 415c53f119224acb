"""What several formats share."""

import re
from collections.abc import Callable

from sitegen.signatures.model import Frame

# A name that is an exception's wherever it stands.
EXCEPTION = (
    r"(?:[A-Za-z_][\w$<>]*\.)*+(?:[\w$]*(?:Error|Exception|Failure|Timeout|TimeoutExpired|Interrupt|Exit|Throwable)"
    r"|[\w$]*ExceptionGroup|[A-Z]\w+Failed)"
)
MESSAGE = r"(?::(?: (?P<message>.*))?)?"  # what may follow that name

_DETAIL_LINES = 6
_END_OF_MESSAGE = re.compile(
    r"at \S|File \"|[-=_]{5,}|\.\.\.$|Traceback \(|To execute this test|During handling|The above exception"
    r"|Caused by:|goroutine \d|note: run with|stack backtrace:|##\[|Exception raised from|Set TORCH|from user code"
    r"|>? *\d+ \| |Node\.js v\d"
)


def detail_after(lines: list[str], row: int) -> list[str]:
    """The lines that may go on with the message at `row`."""
    detail = []
    for line in lines[row + 1 : row + 1 + 2 * _DETAIL_LINES]:
        if _END_OF_MESSAGE.match(text := line.strip()):
            break
        if text:
            detail.append(text)
    return detail[:_DETAIL_LINES]


def read_stack(
    lines: list[str], start: int, stop: int, frame: re.Pattern[str], is_end: Callable[[str], bool]
) -> list[Frame]:
    """The first stack between two rows. `is_end` is asked about each later line that is no frame."""
    frames = []
    for row, line in enumerate(lines[start:stop], start):
        if match := frame.match(line):
            frames.append(Frame.of(match, row))
        elif frames and is_end(line):
            break
    return frames

"""What several formats share."""

import re
from collections.abc import Iterator

from sitegen.signatures.cleaning import Cleaned

# A name that is an exception's wherever it stands.
EXCEPTION = (
    r"(?:[A-Za-z_][\w$<>]*\.)*+(?:[\w$]*(?:Error|Exception|Failure|Timeout|TimeoutExpired|Interrupt|Exit|Throwable)"
    r"|[\w$]*ExceptionGroup|[A-Z]\w+Failed)"
)
_DETAIL_LINES = 6
_END_OF_MESSAGE = re.compile(
    r"at \S|File \"|[-=_]{5,}|\.\.\.$|Traceback \(|To execute this test|During handling|The above exception"
    r"|Caused by:|goroutine \d|note: run with|stack backtrace:|##\[|Exception raised from|Set TORCH|from user code"
    r"|>? *\d+ \| |Node\.js v\d"
)


def rows_with(cleaned: Cleaned, *words: str) -> Iterator[tuple[int, str]]:
    """The rows that hold one of the words, and their text without indentation. Far quicker than a pattern."""
    present = [word for word in words if word in cleaned.prose]
    rows = {row for word in present for row in cleaned.prose_rows if word in cleaned.lines[row]}
    return ((row, cleaned.lines[row].strip()) for row in sorted(rows))


def detail_after(lines: list[str], row: int) -> list[str]:
    """The lines that may go on with the message at `row`."""
    detail = []
    for line in lines[row + 1 : row + 1 + 2 * _DETAIL_LINES]:
        if _END_OF_MESSAGE.match(text := line.strip()):
            break
        if text:
            detail.append(text)
    return detail[:_DETAIL_LINES]


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


def line_number(digits: str | None) -> int:
    return int(digits[:9]) if digits else 0

"""An error as the formats read it, and the reading that several of them share."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple, Self

_LIBRARY = re.compile(
    r"site-packages|dist-packages|node_modules|[/\\][Ll]ib[/\\](?:python\d|unittest|asyncio)|^<|^node:|^internal/"
    r"|^/rustc/|/\.cargo/|/pkg/mod/|/src/(?:runtime|testing)/|^/usr/(?:lib|include)/|/gems/|(?:^|/)vendor/"
)
_LIBRARY_CLASSES = (
    "java.", "javax.", "jdk.", "sun.", "kotlin.", "scala.", "junit.", "org.junit.", "org.gradle.",
    "System.", "Xunit.", "NUnit.", "Microsoft.", "org.hamcrest.", "org.assertj.", "org.opentest4j.",
)  # fmt: skip


@lru_cache(maxsize=4096)
def _is_library_file(file: str) -> bool:
    return bool(_LIBRARY.search(file))


class Frame(NamedTuple):
    file: str
    line: int
    function: str
    row: int  # of the cleaned text

    @classmethod
    def of(cls, match: re.Match[str], row: int, function: str = "") -> Self:
        """Return the frame of a match with the groups `file`, `line` and perhaps `function`."""
        parts = match.groupdict("")
        return cls(parts["file"], int(parts["line"][:9] or 0), parts.get("function") or function, row)

    @property
    def is_library(self) -> bool:
        return _is_library_file(self.file) or self.function.startswith(_LIBRARY_CLASSES)

    @property
    def file_name(self) -> str:
        return self.file.replace("\\", "/").rpartition("/")[2]

    @property
    def function_name(self) -> str:
        """Return the function without its package and class."""
        return self.function.rpartition(".")[2]


class Weight(IntEnum):
    """How surely a line is the reason for a failure. The heaviest error in a text is its root."""

    MENTION = 1  # a line that merely speaks of failing
    TOOL = 2  # a tool's own `error:` line
    ENDING = 3  # a signal or a time limit: how it ended, not why
    LOOSE = 4  # an exception without a stack
    REPORT = 5  # a stack trace, a panic, a failed check, a compiler's error
    VERDICT = 6  # a build tool's own reason for giving up. What it got past before that was harmless


@dataclass(slots=True)
class Error:
    kind: str  # its type, if it has one
    message: str  # the first line
    row: int  # of that line in the cleaned text
    weight: Weight = Weight.REPORT
    detail: list[str] = field(default_factory=list)  # the next few lines of the message
    frames: list[Frame] = field(default_factory=list)  # innermost first
    cause: "Error | None" = None
    is_context: bool = False  # the next error was raised while this one was handled, not because of it
    is_generic: bool = False  # the format knows that the message says nothing by itself
    is_wrapper: bool = False  # the format knows that the real error is elsewhere
    wording: str = (
        ""  # of a comparison: the words that are the same whenever it fails, if the format can tell
    )
    written: str = ""  # the error for people to read, where its line alone would not do

    @property
    def text(self) -> str:
        return f"{self.kind}: {self.message}" if self.kind and self.message else self.kind or self.message

    def chain(self) -> list["Error"]:
        """Return it and its causes, the innermost first."""
        errors = [self]
        while errors[-1].cause:
            errors.append(errors[-1].cause)
        return errors[::-1]


# A name that is an exception's wherever it stands.
EXCEPTION = (
    r"(?:[A-Za-z_][\w$<>]*\.|[A-Z]\w*(?:::|\\))*+(?:[\w$]*(?:Error|Exception|Failure|Timeout|TimeoutExpired|Interrupt|Exit|Throwable)"
    r"|[\w$]*ExceptionGroup|[A-Z]\w+Failed|(?<=::)Assertion)"
)
MESSAGE = r"(?::(?: (?P<message>.*))?)?"  # what may follow that name

_DETAIL_LINES = 6
_LINES_OF_A_DIFF = 60
_DIFF_LEGEND = re.compile(r"- Expected\b|\+ actual - expected|\+ expected - actual")
_END_OF_MESSAGE = re.compile(
    r"at \S|❯ |File \"|[-=_]{5,}|\.\.\.$|Traceback \(|To execute this test|During handling|The above exception"
    r"|Caused by:|goroutine \d|note: run with|stack backtrace:|##\[|Exception raised from|Set TORCH|from user code"
    r"|>? *\d+ \| |Node\.js v\d"
)


def detail_after(lines: list[str], row: int) -> list[str]:
    """Return the lines that may go on with the message at `row`. Of a diff, those are the lines that differ."""
    is_diff = any(_DIFF_LEGEND.match(line.strip()) for line in lines[row + 1 : row + 3])
    detail = []
    for line in lines[row + 1 : row + 1 + (_LINES_OF_A_DIFF if is_diff else 2 * _DETAIL_LINES)]:
        if _END_OF_MESSAGE.match(text := line.strip()):
            break
        if text and (not is_diff or text.startswith(("+", "-"))):
            detail.append(" ".join(text.split()) if is_diff else text)
    return detail[:_DETAIL_LINES]


def read_stack(
    lines: list[str], start: int, stop: int, frame: re.Pattern[str], is_end: Callable[[str], bool]
) -> list[Frame]:
    """Return the first stack between two rows. `is_end` is asked about each later line that is no frame."""
    frames = []
    for row, line in enumerate(lines[start:stop], start):
        if match := frame.match(line):
            frames.append(Frame.of(match, row))
        elif frames and is_end(line):
            break
    return frames

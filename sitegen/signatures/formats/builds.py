"""Build tools, which print a fixed banner and then the reason."""

import re
from collections.abc import Iterator

from sitegen.signatures.cleaning import Cleaned
from sitegen.signatures.model import Error, Weight

_MAVEN = re.compile(
    r"\[ERROR\] Failed to execute goal (?:\S+ (?:\(\S+\) )?)?on project \S+ (?P<message>.*?)(?: -> \[Help \d+\])?"
)
_ELSEWHERE = re.compile(
    r"(?i)there (?:are|were|was) (?:a )?(?:test failures?|failing tests)|compilation (?:failure|failed|error)"
    r"|see (?:the )?(?:report|log|compiler)|violations?\b|non-zero exit value|exited with an error"
)
_REASON_LINES = 12


def gradle(cleaned: Cleaned) -> Iterator[Error]:
    """Each `>` below the heading is the cause of the line above it."""
    lines = cleaned.lines
    for heading, _ in cleaned.rows_with("* What went wrong:"):
        chain: list[int] = []
        for row in range(heading + 1, min(heading + _REASON_LINES, len(lines))):
            if not lines[row].strip():
                break
            if not chain or lines[row].lstrip().startswith("> "):
                chain.append(row)
        for row in chain[-1:]:
            yield _reason(lines[row].strip().removeprefix("> "), row)


def maven(cleaned: Cleaned) -> Iterator[Error]:
    for row, match in cleaned.find(_MAVEN.fullmatch, "Failed to execute goal"):
        yield _reason(match["message"], row)


def _reason(message: str, row: int) -> Error:
    """It is what the build died of, unless it only points to errors above."""
    if _ELSEWHERE.search(message):
        return Error("", message, row, Weight.TOOL, is_generic=True)
    return Error("", message, row, Weight.VERDICT)

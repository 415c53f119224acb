"""Compilers, linkers and type checkers."""

import re
from collections.abc import Iterator

from sitegen.signatures.cleaning import Cleaned
from sitegen.signatures.formats.common import detail_after, line_number, rows_with
from sitegen.signatures.model import Error, Frame

_PLACE = r"(?:##\[error\]|\d+>)?(?P<file>(?:\w:)?[^\s:(][^:(]*\.\w{1,5})"
_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        # gcc, clang, javac, mypy; then MSVC, nvcc and tsc
        rf"{_PLACE}:(?P<line>\d+)(?::\d+)?(?::| -) (?P<kind>(?:fatal )?error(?: TS\d+)?): (?P<message>.*)",
        rf"{_PLACE}(?:\((?P<line>\d+)(?:,\d+)?\))? ?: (?P<kind>(?:fatal )?error(?: [A-Z]+\d+)?) ?: "
        r"(?P<message>.*?)(?: \[\S+proj\])?",
        r"(?:LINK|cl) : (?P<kind>(?:fatal |command line )?error [A-Z]+\d+): (?P<message>.*?)(?: \[\S+proj\])?",
        r"(?P<kind>error\[E\d+\]): (?P<message>.*)",
        r"\[ERROR\] (?P<file>\S+\.(?:java|kt|scala)):\[(?P<line>\d+),\d+\] (?P<message>.*)",
        r"(?P<file>\S+\.go):(?P<line>\d+):\d+: (?P<message>.*)",
        r".*?(?P<message>(?:undefined reference to|multiple definition of|error: undefined symbol:) .*)",
        r"(?:[^:]*:){0,4} ?(?P<kind>internal compiler error|fatal error(?=: Killed)): (?P<message>.*)",
    )
]
_CMAKE = re.compile(r"CMake Error(?: at (?P<file>\S+):(?P<line>\d+) \(\w+\))?:(?P<message>.*)")


def parse(cleaned: Cleaned) -> Iterator[Error]:
    words = "error:", "error ", "error[", "[ERROR] ", ".go:", "undefined reference", "multiple definition"
    for row, text in rows_with(cleaned, *words):
        if match := next(filter(None, (pattern.fullmatch(text) for pattern in _PATTERNS)), None):
            yield _error(match.groupdict(), row)
    for row, text in rows_with(cleaned, "CMake Error"):
        if match := _CMAKE.fullmatch(text):
            message = match["message"].strip() or "".join(detail_after(cleaned.lines, row)[:1])
            yield _error(match.groupdict() | {"kind": "CMake Error", "message": message}, row)


def _error(parts: dict[str, str], row: int) -> Error:
    frames = [Frame(parts["file"], line_number(parts["line"]), "", row)] if parts.get("file") else []
    return Error(parts.get("kind", ""), parts["message"], row, frames=frames)

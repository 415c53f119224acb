"""Stack traces of Java, Kotlin and Scala."""

import re
from collections.abc import Iterator

from sitegen.signatures.cleaning import Cleaned
from sitegen.signatures.formats.common import EXCEPTION, detail_after, line_number
from sitegen.signatures.model import Error, Frame

_FRAME = re.compile(
    r"\s*at (?:\S*/)?(?P<function>[\w$.<>-]+\.[\w$<> -]+)\((?P<file>[^():]*)(?::(?P<line>\d+))?\)"
)
_HEADER = re.compile(
    r'\s*(?:(?P<link>Caused by|Caused|Suppressed|Also): +|Exception in thread "[^"]*" |FATAL: |ERROR: )?'
    rf"(?P<kind>(?:[a-z_]\w*\.){{2,}}+[A-Z][\w$]*|(?=\w+\.){EXCEPTION})(?::(?: (?P<message>.*))?| at \S+)?"
)
_SIGNS = (
    ".java:",
    ".kt:",
    ".scala:",
    ".groovy:",
    "(Native Method)",
    "(Unknown Source)",
    "Caused by: ",
    "Caused: ",
)


def parse(cleaned: Cleaned) -> Iterator[Error]:
    if not any(sign in cleaned.text for sign in _SIGNS):
        return
    outermost = innermost = current = None
    for row, line in enumerate(cleaned.lines):
        if frame := _FRAME.match(line):
            if current:
                current.frames.append(
                    Frame(frame["file"], line_number(frame["line"]), frame["function"], row)
                )
        elif header := _HEADER.fullmatch(line):
            current = Error(
                header["kind"], header["message"] or "", row, detail=detail_after(cleaned.lines, row)
            )
            link = header["link"]
            if link in ("Suppressed", "Also"):
                current.is_wrapper = True
                yield current
            elif link == "Caused by" and innermost:
                innermost.cause = innermost = current
            elif link == "Caused" and outermost:  # Jenkins prints the cause first
                current.cause, outermost = outermost, current
            else:
                if outermost:
                    yield outermost
                outermost = innermost = current
    if outermost:
        yield outermost

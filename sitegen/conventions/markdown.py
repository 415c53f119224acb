"""Telling an issue's prose from its code, so that a log can never pass for an instruction."""

import re
from typing import NamedTuple

from sitegen.text import unix_newlines

_FENCE = re.compile(r"(?:\s*</?(?:details|summary|pre|body)>)*\s*(?P<marks>`{3,}|~{3,})(?P<rest>.*)")
_INLINE_CODE = re.compile(r"`[^`\n]*`")


class Block(NamedTuple):
    text: str
    is_code: bool
    language: str = ""


def blocks(markdown: str) -> list[Block]:
    """Prose and fenced code in turn, starting and ending with prose. Comments are left out of the prose."""
    found: list[Block] = []
    lines: list[str] = []
    marks = language = ""
    for line in unix_newlines(markdown).split("\n"):
        fence = _FENCE.match(line) if "```" in line or "~~~" in line else None
        if not marks and fence and "`" not in fence["rest"]:
            found.append(_prose(lines))
            marks, rest = fence["marks"], fence["rest"].strip()
            # People paste right after the opening marks.
            language, lines = ("", [rest]) if " " in rest else (rest.lower(), [])
        elif marks and line.strip().startswith(marks) and not line.strip().strip(marks[0]):
            found.append(Block("\n".join(lines), True, language))
            marks, lines = "", []
        else:
            lines.append(line)
    if marks:  # never closed; a bot may have appended its cc line since
        after = [lines.pop()] if lines and lines[-1].startswith("cc @") else []
        found.append(Block("\n".join(lines), True, language))
        lines = after
    return [*found, _prose(lines)]


def fence(text: str) -> str:
    """A code block that the text cannot break out of: its marks are longer than any run inside."""
    marks = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"{marks}\n{text}\n{marks}"


def without_inline_code(prose: str) -> str:
    return _INLINE_CODE.sub("", prose)


def _prose(lines: list[str]) -> Block:
    visible, *commented = "\n".join(lines).split("<!--")
    return Block(visible + "".join(part.partition("-->")[2] for part in commented), False)

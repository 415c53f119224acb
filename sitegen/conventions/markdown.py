"""Telling an issue's prose from its code, so that a log can never pass for an instruction.

mistune's tree will not do: it takes a fence right below `<details>` for HTML, and keeps no source positions.
"""

import re
from typing import NamedTuple

from sitegen.text import unix_newlines

_OPENING = re.compile(
    r"\n(?:[^\S\n]*+</?(?:details|summary|pre|body)>)*+[^\S\n]*+(?P<marks>`{3,}+|~{3,}+)(?P<rest>[^`\n]*+)(?!`)"
)
_INLINE_CODE = re.compile(r"`[^`\n]*`")


class Block(NamedTuple):
    text: str
    is_code: bool
    language: str = ""


def blocks(markdown: str) -> list[Block]:
    """Prose and fenced code in turn, starting and ending with prose. Comments are left out of the prose."""
    text, position, found = f"\n{unix_newlines(markdown)}", 0, []
    while opening := _OPENING.search(text, position):
        found.append(_prose(text[position : opening.start()]))
        rest = opening["rest"].strip()
        # People paste right after the opening marks.
        language, pasted = ("", f"\n{rest}") if " " in rest else (rest.lower(), "")
        end, position = _closing(text, opening["marks"], opening.end())
        found.append(Block((pasted + text[opening.end() : end])[1:], True, language))
    return [*found, _prose(text[position:])]


def fence(text: str) -> str:
    """A code block that the text cannot break out of: its marks are longer than any run inside."""
    marks = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"{marks}\n{text}\n{marks}"


def without_inline_code(prose: str) -> str:
    return _INLINE_CODE.sub("", prose)


def _closing(text: str, marks: str, start: int) -> tuple[int, int]:
    """Where the code ends, and where prose goes on."""
    # It starts with the marks and not with the line, since a pattern's plain start is found far quicker.
    for found in re.compile(rf"{marks}[^\n]*").finditer(text, start):
        line_start = text.rfind("\n", 0, found.start())
        if not text[line_start : found.end()].strip().strip(marks[0]):
            return line_start, found.end()
    last_line = text.rfind("\n")  # never closed; a bot may have appended its cc line since
    return (last_line, last_line) if text.startswith("\ncc @", last_line) else (len(text), len(text))


def _prose(text: str) -> Block:
    """`text` starts with the newline before it."""
    visible, *commented = text[1:].split("<!--")
    return Block(visible + "".join(part.partition("-->")[2] for part in commented), False)

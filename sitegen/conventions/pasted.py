"""Finding a program's output that was pasted among an issue's sentences, without a fence.

Output is whatever the parsers of failures can read, with the paragraphs around it that look like more of the same.
"""

import re
import textwrap
from collections.abc import Iterator
from itertools import groupby

from sitegen.signatures.cleaning import clean
from sitegen.signatures.formats import find_errors
from sitegen.signatures.model import Error, Weight

# Below this field, PyTorch's bot tells of its own trouble in finding the file.
_BOTS_FOOTER = re.compile(r"\s*Test file path:")
_EMPHASIS = re.compile(r"(?m)^( *)(?:`([^`\n]+)` *$|\*\*([^*\n]+)\*\*)")  # a line of code, or a bold label
_MARKUP = re.compile(r"(?m)<br ?/?>$|^/?cc @.*|</?(?:details|code|p|blockquote)>|<summary>[^<]*</summary>")
_OUTPUT = re.compile(
    r"[ \t]|\[[ =A-Z]{4}|[_=+]{3}|--- |[●✖✕] |\d+\) |(?:Expected|Received|Actual):|FAIL|ERROR|not ok "
)
_SENTENCE = re.compile(r"(?:#+ .*|\W*[A-Z][a-z']*(?:,? [\w']+)+[:.]\W*)")
_ONLY_A_LINK = re.compile(r"(?:\w+: )?(?:!?\[[^\]]*\]\()?https?://\S+|<img .*")
_INDENTED = re.compile(r"(?:\A|\n\n)((?:(?:    |\t).*(?:\n+|\Z))+)")
_MARKDOWN = re.compile(r"\]\(https?://|\A\s*[-*] ")


def pasted_in(prose: str) -> list[str]:
    """Return the errors among the sentences, and the indented blocks, which are code whatever they hold."""
    lines = _EMPHASIS.sub(r"\1\2\3", _MARKUP.sub("", prose)).split("\n")
    of_errors = set(_rows_of_errors(lines))

    def is_output(rows: list[int]) -> bool:
        return not of_errors.isdisjoint(rows) or bool(_OUTPUT.match(lines[rows[0]]))

    found = []
    for is_run, paragraphs in groupby(_paragraphs(lines, of_errors), key=is_output):
        rows = [row for paragraph in paragraphs for row in paragraph]
        text = "\n".join(lines[rows[0] : rows[-1] + 1])
        if not of_errors.isdisjoint(rows):
            found.append(text)
        elif is_run:
            # Some bots indent their sentences by mistake.
            found += [block for block in _INDENTED.findall(text) if not _MARKDOWN.search(block)]
    return [textwrap.dedent(text) for text in found]


def holds_a_report(code: str) -> bool:
    """Return whether a block holds a stack trace or a failed check."""
    return any(error.weight >= Weight.REPORT for error in find_errors(clean(code)))


def _paragraphs(lines: list[str], of_errors: set[int]) -> Iterator[list[int]]:
    """Yield the rows of each. A sentence that introduces output is a paragraph of its own."""
    for is_filled, group in groupby(range(len(lines)), key=lambda row: bool(lines[row].strip())):
        first, *rest = group
        if not is_filled:
            continue
        if rest and first not in of_errors and _SENTENCE.fullmatch(lines[first]):
            yield [first]
            yield rest
        else:
            yield [first, *rest]


def _rows_of_errors(lines: list[str]) -> Iterator[int]:
    cleaned = clean("\n".join(lines))
    footer = next((row for row, line in enumerate(lines) if _BOTS_FOOTER.match(line)), len(lines))
    yield from (row for row, line in enumerate(lines) if "Traceback (most recent call last):" in line)
    for error in find_errors(cleaned):
        rows = [cleaned.numbers[link.row] for link in error.chain()]
        rows += [cleaned.numbers[frame.row] for link in error.chain() for frame in link.frames]
        if error.frames or (min(rows) < footer and _is_no_sentence(error, cleaned.lines[error.row])):
            yield from range(min(rows), max(rows) + 1)


def _is_no_sentence(error: Error, line: str) -> bool:
    """People too write of failures, signals and time limits."""
    if _ONLY_A_LINK.fullmatch(line):
        return False
    if error.weight == Weight.ENDING:
        return line.lstrip().startswith(error.message)
    return error.weight > Weight.MENTION and bool(error.message or "." in error.kind or "::" in error.kind)

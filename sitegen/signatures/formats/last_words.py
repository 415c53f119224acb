"""Where no tool's format is known: the lines that speak of failing, and the last thing that a step said."""

import re
from itertools import islice

from sitegen.signatures.cleaning import Cleaned
from sitegen.signatures.formats.common import detail_after
from sitegen.signatures.model import Error, Weight
from sitegen.signatures.steps import failed_step
from sitegen.signatures.vocabulary import WRAPPERS

_MENTION = re.compile(r"\b(?:FAIL(?:ED|URE)?|ERROR|[Ff]ailed|[Ee]rror|not ok)\b(?<!0 failed)")
_COMPLAINT = re.compile(
    r"(?i)(?<![\w/.-])(?:errors?|fail(?:s|ed|ure|ing)?|fatal|could ?n[o']t|can(?:not|'t)|unable to|no such"
    r"|not (?:found|ok|installed)|does(?: not|n't)|denied|refused|missing|undefined|invalid|unexpected|exceeded"
    r"|timed out|mismatch)(?![\w/-]|\.\w)|[✗✘✕❌]"
)
_PLACED = re.compile(r"\W*[\w./@+-]+\.[A-Za-z]\w{0,5}[:(]\d+\b(?!:in [`']).*[A-Za-z]{3} [A-Za-z]")
# Tallies, advice, warnings and progress. They use the same words, and never say what is wrong.
_CHATTER = re.compile(
    r"(?i)\b\d+ (?:\w+ )?(?:fail|error|problem|offen[cs]e|warning|issue|passing|pending|skipped)"
    r"|\b(?:failed|failures|errors):? +\d|^\W*(?:result: fail|fail(?:ed|ures?|ing)?|errors?)\W*$"
    r"|^\W*(?:build|tests?|testing|compilation|test suite|the following build commands) fail\w*\W*$"
    r"|^\W*(?:(?:npm )?warn|deprecat|(?:note|hint|info|see|please|for more|run with|re-run|if you|try)\b)"
    r"|^\s*(?:[✓✔√]|ok\b|pass\b|at |from |tasks: |finished in|done in|total time|non-zero exit|parse errors)"
    r"|\bwarning:|^(?:\+{1,3} |##\[|\$ |> \S+@)|^[\W\d]*$|:in [`']"
)
_NEAR = 15  # lines
_LINES_OF_A_LOG = 25


def mentions(cleaned: Cleaned) -> list[Error]:
    lines = cleaned.lines
    if step := failed_step(cleaned):
        rows = _reason_in(step, lines)
    else:
        rows = [row for row, _ in cleaned.find(_MENTION.search, "FAIL", "ERROR", "ailed", "not ok")]
        for end, _ in islice(cleaned.rows_with("##[error]"), 1):
            rows = [row for row in rows if not _CHATTER.search(lines[row])] or rows
            rows += [row for row in range(max(end - 10, 0), end) if _says_something(lines[row])][-1:]
    return _errors(rows, lines)


def in_any_log(cleaned: Cleaned) -> list[Error]:
    """For a long text in which nothing else was found. It may be a log that ends without a word from its CI."""
    lines = cleaned.lines
    return _errors(_reason_in(range(len(lines)), lines), lines) if len(lines) > _LINES_OF_A_LOG else []


def _errors(rows: list[int], lines: list[str]) -> list[Error]:
    return [
        Error("", lines[row].strip(), row, Weight.MENTION, detail_after(lines, row), is_generic=True)
        for row in rows
        if lines[row].strip() and not lines[row].startswith(("+ ", "++ ", "##["))
    ]


def _reason_in(step: range, lines: list[str]) -> list[int]:
    """Its last complaints, from the first of those in a row. Failing that, its last words."""
    rows = [row for row in step if _says_something(lines[row])]
    complaints = [row for row in rows if _COMPLAINT.search(lines[row])]
    # One that names a place says more than the summing-up below it. A linter may call it a mere warning.
    placed = [row for row in step if _PLACED.match(lines[row]) and not WRAPPERS.search(lines[row])]
    if placed and placed[-1] + _NEAR >= max(complaints, default=step.stop):
        complaints = placed
    if not complaints:
        return rows[-1:]
    first = complaints.pop()
    while complaints and complaints[-1] == first - 1:
        first = complaints.pop()
    is_a_heading = lines[first].endswith(":") and first + 1 in rows and len(lines[first].split()) <= 5
    return [first + is_a_heading]


def _says_something(line: str) -> bool:
    return not (
        _CHATTER.search(line) or WRAPPERS.search(line.strip()) or line.startswith(("npm ERR!", "npm error"))
    )

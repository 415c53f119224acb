"""Taking off what runners and loggers put around an error."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from sitegen.text import unix_newlines

MAX_LINE_LENGTH = 1000  # every pattern sees at most this much, which keeps the whole analysis linear

_ESCAPES = re.compile(
    r"(?:\x1b|#x1B|\\x1b|\\u001b|\u241b|\ufffd)\[[0-9;?]{0,30}[A-Za-z]"  # colours, also as reports spell them
    r"|\x1b[_\]][^\x07\n]{0,200}\x07"  # Buildkite's timestamps, and window titles
    r"|travis_time:(?:start|end):[0-9a-f]{8}(?::start=\d+,finish=\d+,duration=\d+(?:,event=(?:(?!travis_)[a-z_])*+)?)?"
    r"|travis_fold:(?:start|end):(?:(?!travis_)[\w.-])*+|section_(?:start|end):\d+:[\w.\[\]=-]+"  # folds
    r"|[\ufeff\x00-\x08\x0b\x0c\x0e-\x1f]"
)
_HAS_ESCAPES = (
    "\x1b",
    "#x1B",
    "\\x1b",
    "\\u001b",
    "\u241b",
    "\ufffd",
    "\ufeff",
    "\x00",
    "travis_",
    "section_",
)
_CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d{1,9})?"
_MOMENT = rf"(?:\d{{4}}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{{2}} [ \d]\d )?{_CLOCK}(?:Z|[+-]\d\d:?\d\d)?"
_PREFIXES = (
    rf"(?:[^\t\n]{{1,200}}\t[^\t\n]{{1,200}}\t)?{_MOMENT}(?: |$)",  # gh puts the job and the step first
    rf"\[{_MOMENT}\](?: [\w.]+: \[[A-Z]+\])?(?: |$)",
    r"\[(?:rank ?|default|gw|process |worker ?)\d+\]:? ?",
    rf"\[?[EWIF]\d{{3,4}} {_CLOCK} +(?:\d+ )?[^\s\]]+:\d+\](?: \[\d+/\d+\w*\])?(?: |$)",  # glog
    r"\([\w. ]{1,60}pid=\d+[^)\n]{0,40}\)(?: |$)",
    rf"(?:ERROR|WARNING|INFO) \d\d-\d\d {_CLOCK} \[[^\]\s]+\](?: |$)",
    r"#\d+ \d+\.\d+(?: |$)",  # docker build
    r"[\w.-]{1,60}[-_]\d{1,3} +\|(?: |$)",  # docker compose
    r"[@\w/.-]{1,60}:(?:test|build|lint|typecheck|e2e)(?::[\w-]{1,30})?:(?: |$)",  # Turborepo
    r"\d{1,4}: (?=[ \tA-Z\[/])",  # ctest
    r" {0,2}test\S{0,300} \([\w.]{1,300}\) \.\.\. (?!FAIL|ERROR \(|ERROR$|ok|skip)",  # unittest's progress
)
# Starting with a newline lets the engine leap from line to line. Only bracketed prefixes may be indented.
_PREFIX = re.compile(rf"\n(?: +(?=\[)|(?!   |  F))(?:{'|'.join(_PREFIXES)})++", re.MULTILINE)
_ANY_MARK = re.compile(r"\n(?:##\[| *+E(?:  |\n))")
_SIGNS_OF_FLATTENING = ("\\n", "last): ", ") at ")
_SUSPICIOUSLY_LONG = 200
_PYTEST_MARK = re.compile(r"\s*E(?: {2,}|$)")
_SHORTEST_FLATTENED = 80
_FLAT_BREAK = re.compile(
    r' (?=File "|Traceback \(most|During handling of|The above exception|Caused by: |at [\w.$<>/]+ ?\()'
)
_FLAT_ERROR = re.compile(r" (?=(?:\w+\.)*[A-Z]\w*(?:Error|Exception)(?:: |$))")


@dataclass(frozen=True, slots=True)
class Cleaned:
    lines: list[str]
    numbers: list[int]  # where each line was in the text, from 0
    marked: frozenset[int]  # the lines that pytest marked with E
    text: str  # the lines joined, for a quick look at whether a format is worth trying
    # Most of a failure is frames and their source, where no error starts. These are the other lines.
    prose_rows: list[int]
    prose: str

    def rows_with(self, *words: str) -> Iterator[tuple[int, str]]:
        """The prose rows that hold one of the words, and their stripped text. Far quicker than a pattern."""
        present = [word for word in words if word in self.prose]
        rows = {row for word in present for row in self.prose_rows if word in self.lines[row]}
        return ((row, self.lines[row].strip()) for row in sorted(rows))

    def find(
        self, matcher: Callable[[str], re.Match[str] | None], *words: str
    ) -> Iterator[tuple[int, re.Match[str]]]:
        """The rows that a pattern matches. It is tried only on those that hold one of the words."""
        for row, text in self.rows_with(*words):
            if match := matcher(text):
                yield row, match


def clean(text: str) -> Cleaned:
    text = without_prefixes(without_escapes(unix_newlines(text)))
    lines, marked = text.split("\n"), set[int]()
    numbers = list(range(len(lines)))
    has_long_line = max(map(len, lines)) > _SUSPICIOUSLY_LONG
    if has_long_line or any(sign in text for sign in _SIGNS_OF_FLATTENING) or _ANY_MARK.search(f"\n{text}"):
        lines, numbers, marked = _line_by_line(lines)
    lines = [line[:MAX_LINE_LENGTH].rstrip() for line in lines]
    rows = list(_prose_rows(lines))
    prose = "\n".join([lines[row] for row in rows])
    return Cleaned(lines, numbers, frozenset(marked), "\n".join(lines), rows, prose)


def _line_by_line(given: list[str]) -> tuple[list[str], list[int], set[int]]:
    lines: list[str] = []
    numbers: list[int] = []
    marked = set()
    in_script = False
    for number, original in enumerate(given):
        line = original
        if line.startswith("##["):  # Actions echoes each step's script, error messages and all
            in_script = line.startswith("##[group]Run ")
        elif in_script:
            continue
        if "E" in line[:12] and (mark := _PYTEST_MARK.match(line)):
            marked.add(len(lines))
            line = " " * (mark.end() - 1) + without_prefixes(line[mark.end() :])
        parts = _unflattened(line) if len(line) > _SHORTEST_FLATTENED else [line]
        lines += parts
        numbers += [number] * len(parts)
    return lines, numbers, marked


def _prose_rows(lines: list[str]) -> Iterator[int]:
    source_indent = None
    for row, line in enumerate(lines):
        if source_indent and line.startswith(source_indent):
            continue
        text = line.lstrip()
        source_indent = None
        if text.startswith('File "'):
            source_indent = line[: len(line) - len(text)] + "  "
        elif text and not (text.startswith("at ") and text.endswith(")")):
            yield row


def without_escapes(text: str) -> str:
    return _ESCAPES.sub("", text) if any(mark in text for mark in _HAS_ESCAPES) else text


def without_prefixes(text: str) -> str:
    return _PREFIX.sub("\n", f"\n{text}")[1:]


def _unflattened(line: str) -> list[str]:
    """A traceback in a JSON string, or pasted where newlines are lost, comes as one line."""
    if '\\n  File "' in line or '\\n  File \\"' in line or "\\n    at " in line or "\\n\\tat " in line:
        return line.replace("\\n", "\n").replace("\\t", "\t").replace('\\"', '"').split("\n")
    if line.count('File "') + ("Traceback (most" in line) <= 1 and line.count(") at ") <= 1:
        return [line]
    lines = []
    for part in _FLAT_BREAK.split(" ".join(line.split())):
        if part.startswith('File "'):
            frame, *error = _FLAT_ERROR.split(part[:MAX_LINE_LENGTH], maxsplit=1)
            lines += [f"  {frame}", *error]
        else:
            lines.append(f"    {part}" if part.startswith("at ") else part)
    return lines

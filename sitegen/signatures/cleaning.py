"""Taking the noise off an error: what runners and loggers put around it, other steps' output, and values that vary."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from sitegen.signatures.codes import is_code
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
_SIGNS_OF_FLATTENING = ("\\n", "last): ", ") at ", "+  where ", "+ where ")
_SUSPICIOUSLY_LONG = 200
_PYTEST_MARK = re.compile(r"\s*E(?: {2,}|$)")
_SHORTEST_FLATTENED = 80
_FLAT_BREAK = re.compile(
    r' (?=File "|Traceback \(most|During handling of|The above exception|Caused by: |at [\w.$<>/]+ ?\()'
)
_FLAT_EXPLANATION = re.compile(r"(?<=\S) +(?=\+ +(?:where|and) )")  # pytest's, of an assertion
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
        """Yield the prose rows that hold one of the words, with their stripped text. Far quicker than a pattern."""
        present = [word for word in words if word in self.prose]
        rows = {row for word in present for row in self.prose_rows if word in self.lines[row]}
        return ((row, self.lines[row].strip()) for row in sorted(rows))

    def find(
        self, matcher: Callable[[str], re.Match[str] | None], *words: str
    ) -> Iterator[tuple[int, re.Match[str]]]:
        """Yield the rows that a pattern matches. It is tried only on those that hold one of the words."""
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
        if len(parts) == 1 and " where " in line and "assert " in line:
            parts = _FLAT_EXPLANATION.split(line[:MAX_LINE_LENGTH])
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
    """Return the lines of a traceback that came as one: in a JSON string, or pasted where newlines are lost."""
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


STEP_START = "##[group]Run "  # in GitHub Actions
# How Travis, GitLab, CircleCI, Buildkite and Jenkins say that a step failed. A command may span lines.
STEP_END = re.compile(
    r'" (?:failed and )?exited with [1-9]\d*(?:\.| during )|ERROR: Job failed: |Exited with code exit status [1-9]'
    r"|Error: The command exited with status [1-9]|ERROR: script returned exit code [1-9]"
)
STEP_END_WORDS = ("xited with ", "ERROR: Job failed", "returned exit code")

_COMMAND_LINES = 40
# GitLab does these before it says that the job failed.
_AFTERWARDS = ("Running after_script", "Uploading artifacts for failed job", "Cleaning up project directory")


def failed_step(cleaned: Cleaned) -> range | None:
    """Return the rows of the failed step's output, or None if the text is no such log.

    What earlier steps got past, and what runs afterwards, is not the reason. GitHub's steps are cut out earlier,
    when their log is read.
    """
    end = next((row for row, _ in cleaned.find(STEP_END.search, *STEP_END_WORDS)), None)
    if end is None:
        return None
    lines = cleaned.lines
    notices = (row for row in range(end, max(end - _COMMAND_LINES, -1), -1) if 'The command "' in lines[row])
    end = next(notices, end)
    tidying = (row for row in range(max(end - _COMMAND_LINES, 0), end) if lines[row].startswith(_AFTERWARDS))
    end = next(tidying, end)
    start = next((row for row in reversed(range(end)) if _starts_a_step(lines[row])), -1)
    # A step that printed nothing may have tripped over what the one before it said.
    has_output = any(line.strip() for line in lines[start + 1 : end])
    return range(start + 1 if has_output else 0, end)


def _starts_a_step(line: str) -> bool:
    return line.startswith("$ ") or line.endswith('" exited with 0.')


_EXTENSIONS = r"py|pyi|c|cc|cpp|cu|cuh|h|hpp|go|rs|[cm]?js|ts|java|kt"
_PATH_CHARACTER = r"""[^\s'"`<>|:;,()\[\]{}]"""
_HEX = "[0-9a-fA-F]"

# The first alternative to match at a place wins. `keep` is copied as it is; any other group's name is
# its placeholder.
_VALUES = (
    r"(?P<keep>"
    r"(?i:\b(?:errno|winerror|error(?: code)?|exit ?code|status(?: code)?|signal|HTTP(?:/\d\.\d)?|code)"
    r"[ :=]{1,2}\(?-?\d{1,4}\b(?![.:]\d))"
    r"|\bORA-\d{5}\b|\bSQLSTATE[ :=\[]{1,2}[0-9A-Z]{5}\b|\b0x800[0-9a-fA-F]{5}\b"
    r"|\b_Z\w+|\b0x[cC]0000[0-9a-fA-F]{3}\b|(?<=symbol: )\w+|\blib[\w+-]+\.so(?:\.\d+)*|(?<=curl: )\(\d+\)"
    r"|(?<=find module ')[@\w][\w@/.-]*|</\w+>)",
    r"""(?P<url>\b[a-z][a-z0-9+]{1,15}://[^\s'"<>)\]]*[^\s'"<>)\].,:;])""",
    rf"(?P<path>(?<![\w./\\>)\]-])(?:(?:[A-Za-z]:|\\\\\?\\[A-Za-z]:|\.{{1,2}}|~)?[/\\]+[\w.@~$%]{_PATH_CHARACTER}*"
    rf"|[\w.@-]+(?:[/\\][\w.@+-]+)+\.[A-Za-z]\w{{0,7}}\b)(?<!\.)(?::\d+){{0,2}})",
    r"(?P<line>(?:(?<=\.py)|(?<=\.cc)|(?<=\.cpp)|(?<=\.go)|(?<=\.js)|(?<=\.[ch])):\d+(?::\d+)?)",
    rf"(?P<uuid>\b{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}\b)",
    r"(?P<time>\b\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?"
    r"|\b\d\d?:\d\d:\d\d(?:\.\d+)?)",
    rf"(?P<addr>\b0x{_HEX}+\b|(?<=[\w;]@){_HEX}{{5,8}}\b|\b0000{_HEX}{{12}}\b)",
    r"(?P<ip>\b\d{1,3}(?:\.\d{1,3}){3}\b(?::\d+)?|\[[0-9a-f]*:[0-9a-f:]+\](?::\d+)?|(?<![\w:])::1(?::\d+)?)",
    r"(?P<size>\b\d+(?:\.\d+)? ?(?:[KMGT]i?B|kB|bytes)\b)",
    r"(?P<duration>\b(?:\d+h)?(?:\d+m)?\d+(?:\.\d+)?(?:ms|µs|us|ns|s|min)\b(?!\d))",
    # Hashes and random names: a hex run with a digit, or letters and digits that keep alternating.
    rf"(?P<id>(?<![A-Za-z0-9])(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{{6,}}(?![A-Za-z0-9])|(?<=\$\$){_HEX}+\b"
    r"|\btmp(?=[a-z_]*\d|[a-z_]{8}\b)[a-z0-9_]{6,10}\b"
    r"|(?<![A-Za-z0-9])(?=[A-Za-z0-9]{16})(?:[A-Za-z]*+\d++){3,}+[A-Za-z]*+)",
    r"(?P<n>(?:(?<![\w)\]>-])-)?(?<![A-Za-z0-9_])\d++(?:,\d{3}\b)*+(?:\.\d+)*+(?:[eE][+-]?\d+)?+"
    r"(?![A-Za-z_]))",
)
# None starts at a space or inside a word. Saying so first spares trying each of them at every letter.
_VOLATILE = re.compile(rf"(?! |(?<=[a-z])[a-z])(?:{'|'.join(_VALUES)})")
_RANDOM = re.compile(r"<redacted:\w+>")  # it is masked like the hash that it stands for, also within a path
_RUN_OF_NUMBERS = re.compile(r"<n>(?:(?:, ?| | and )<n>)+,?")
# float16 and sha256 are names; worker3 and buf12 are one of many.
_COUNTER = re.compile(
    r"\b(?:\w*(?:float|int|complex|utf|sha|md|base|ipv|sm_|fp|bf)\d+|_Z\w+|[A-Z]+\d+)\b|(?<=[a-z_])(\d+)(?![a-z\d])"
)
_SOURCE_FILE = re.compile(rf"[\w-]+\.(?:{_EXTENSIONS}):<n>")
_PUNCTUATION = re.compile(r"""['"`‘’\\]|[\s.!:,]+$""")
_SENTENCE_END = re.compile(r"(?<=[^\s.]{2}[.!])\s+(?=[A-Z])")
_SUGGESTION = re.compile(r"\.? Did you (?:mean|forget).*")  # newer Pythons add one
_ENOUGH_TO_TELL = 40


@lru_cache(maxsize=4096)
def mask(message: str) -> str:
    """Return the message for people to read, with placeholders for the values that vary from run to run."""
    message = _RANDOM.sub("0a1b2c", message)
    return _RUN_OF_NUMBERS.sub("<n>", _VOLATILE.sub(_placeholder, " ".join(message.split())))


@lru_cache(maxsize=4096)
def essence(masked: str) -> str:
    """Return what an id is made of. The advice that follows a long first sentence varies too much to count."""
    kept = ""
    for sentence in _SENTENCE_END.split(_SUGGESTION.sub("", masked)):
        kept += f" {sentence}"
        if len(kept) >= _ENOUGH_TO_TELL:
            break
    kept = _COUNTER.sub(lambda match: "<n>" if match[1] else match[0], _SOURCE_FILE.sub("<path>", kept))
    return _PUNCTUATION.sub("", kept).strip()


def _placeholder(match: re.Match[str]) -> str:
    if match.lastgroup == "keep" or (match.lastgroup == "n" and is_code(match)):
        return match[0]
    return ":<n>" if match.lastgroup == "line" else f"<{match.lastgroup}>"

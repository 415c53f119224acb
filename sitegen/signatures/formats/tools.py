"""Errors without a stack: those of compilers and build tools, lone exceptions, signals, and a step's last words."""

import re
from collections.abc import Iterator
from itertools import islice

from sitegen.runners.base import COVERAGE_GATE
from sitegen.signatures.cleaning import Cleaned, failed_step
from sitegen.signatures.model import EXCEPTION, Error, Frame, Weight, detail_after, read_stack
from sitegen.signatures.vocabulary import WRAPPERS

_PLACE = r"(?:##\[error\]|\d+>)?(?P<file>(?:\w:)?[^\s:(][^:(]*\.\w{1,6})"
_COMPILERS = [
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
        # sbt and Kotlin; then GHC, whose message is on the next line
        r"(?:\[error\]|e:) (?P<file>\S+\.(?:scala|java|kts?)):(?P<line>\d+)(?::\d+)?:? (?P<message>.*)",
        r"(?P<file>\S+\.l?hs):(?P<line>\d+):[\d-]+: (?P<kind>error):(?P<message>)(?: \[.*\])?",
        r".*?(?P<message>(?:undefined reference to|multiple definition of|error: undefined symbol:) .*)",
        r"(?:[^:]*:){0,4} ?(?P<kind>internal compiler error|fatal error(?=: Killed)): (?P<message>.*)",
    )
]
_RUSTC_PLACE = re.compile(r"\s*--> (?P<file>\S+?):(?P<line>\d+)")
_SYMBOL = re.compile(r"\bsymbol *: +(.+)")
_CMAKE = re.compile(r"CMake Error(?: at (?P<file>\S+):(?P<line>\d+) \(\w+\))?:(?P<message>.*)")

_LOOSE = re.compile(
    rf"(?P<kind>{EXCEPTION}(?: \[\w+\])?|(?:[a-z_]\w*\.){{2,}}+[A-Z]\w+(?=: ))"
    r"(?:: (?P<message>.*)|:?|\(['\"](?P<argument>.*)['\"]\))"
)
_LOOSE_WORDS = (
    "Error",
    "Exception",
    "Failure",
    "Failed: ",
    "::Assertion",
    "Timeout",
    "Interrupt",
    ".exc.",
    ".errors.",
)
_LINT = re.compile(
    r"\S+:\d+:\d+: [A-Z]+\d+ .*|\d+:\d+ +error +.*|>>> Lint for .*|\S.*\.{5,}Failed|Would reformat: .*"
)
_COVERAGE_GATE = re.compile(COVERAGE_GATE)
_OUT_OF_MEMORY = re.compile(r"Terminating due to (?P<kind>[\w.]+): (?P<message>.*)")
_NPM_FIELD = re.compile(r"npm \S+ (?:errno|syscall|path|argv|node|npm|Linux|Darwin|Windows_NT) ")
_API_REPLY = re.compile(r'\s*\{\s*"(?:message|error)": ?"([^"\n]+)')
_ANNOTATION = re.compile(r"(?:##\[error\]|::error(?: [^:]*)?::)(.+)")
_TOOL = re.compile(
    r"(?:[\w./+-]+(?:\[\d+\])?: )?(?:fatal(?: error)?|FATAL(?: ERROR)?|error|ERROR|Error)"
    r"(?:(?: ?\[[\w-]+\])?[:!]| \([\w-]+\)) *\S.*"
    r"|\[(?:ERROR|FATAL)\] \S.*|Error response from daemon: .*|An error occurred .*|npm (?:ERR!|error) .*|E: .*"
    r"|curl: \(\d+\) .*|[×✗✘] .*|FAILED: .*|g?make(?:\[\d+\])?: \*\*\* .*"
    r"|.*: (?:command not found|not found|Permission denied|No space left on device|Cannot allocate memory)"
    r"|.*: error while loading shared libraries: .*"
    r"|Error in .* : .*|! (?:(?:LaTeX|Package \w+) Error: .*|Undefined control sequence\.)"  # R and TeX
)
_TOOL_WORDS = (
    "rror", "RROR", "atal", "FATAL", "ERR!", "E: ", "curl: ", "×", "✗", "✘", "FAILED: ", "***", "not found",
    "denied", "No space", "allocate", "! Undefined",
)  # fmt: skip
_UNEXPECTED_SUCCESS = re.compile(r"(?i)(?:^|\.\.\. )unexpected success\b(?!es)")
_TEST_HEADER = re.compile(r"(?:ERROR|FAIL)(?: \[[\d.]+s\])?: \S+ \(\S+\).*")
_SIGNAL = re.compile(
    r"Fatal Python error: .*|Windows fatal exception: .*|Segmentation fault(?=$|:| +\()|Bus error|Illegal instruction"
    r"|Floating point exception|Aborted(?= +\(core)|Abort trap|Trace/breakpoint trap|^Killed$"
    r"|(?:[Rr]eceived |signal:? (?:\d+,? )?)?\bSIG(?:SEGV|ABRT|BUS|ILL|FPE|KILL|TRAP|IOT|TERM|INT)\b(?=$|[ (:,.)])"
    r"|Received signal \d+|signal: (?:killed|segmentation fault|aborted)|(?:[Ww]orker|Slave) '\w+' crashed"
    r"|Test host process crashed.*"
)
_SIGNAL_WORDS = (
    "Fatal P", "fatal exc", "fault", "Bus e", "Illegal", "point exc", "Abort", "trap", "Killed", "SIG",
    "signal", "crashed",
)  # fmt: skip
_TIME_LIMIT = re.compile(
    r"^(?:timeout|TIMEOUT)$|\++ Timeout \++|\*\*\*Timeout|Command took >.*|[Tt]est timed out.*|TIMEOUT (?:in|after) .*"
    r"|Too long with no output.*|No output has been received in .*|The job exceeded the maximum .*"
    r"|(?:The action|The job|Build|Step) .{0,200}?(?:has exceeded the maximum execution time|timed out).*"
)
_TIME_LIMIT_WORDS = ("imeout", "TIMEOUT", "timed out", "Command took", " maximum ", "o output")
_TAP_OUTCOME = re.compile(r"severity: (?:crashed|fail|flaky)")
_DUMPED_FRAME = re.compile(r'\s*File "(?P<file>[^"]+)", line (?P<line>\d+) in (?P<function>\S+)')
_STACK_LINES = 80


def compiler_errors(cleaned: Cleaned) -> Iterator[Error]:
    words = (
        "error:",
        "error ",
        "error[",
        "[ERROR] ",
        "[error] ",
        ".kt",
        ".go:",
        "undefined reference",
        "multiple definition",
    )
    for row, text in cleaned.rows_with(*words):
        if match := next(filter(None, (pattern.fullmatch(text) for pattern in _COMPILERS)), None):
            parts = match.groupdict()
            frames = [Frame.of(match, row)] if "file" in parts else []
            message = parts["message"] or "".join(detail_after(cleaned.lines, row)[:1]).removeprefix("• ")
            message += _symbol_below(cleaned.lines, row, message)
            yield Error(parts.get("kind", ""), message, row, frames=frames)
    for row, text in cleaned.rows_with("error: ") if "--> " in cleaned.prose else ():
        if text.startswith("error: ") and (
            place := _RUSTC_PLACE.match("".join(cleaned.lines[row + 1 : row + 2]))
        ):
            yield Error("error", text.removeprefix("error: "), row, frames=[Frame.of(place, row + 1)])
    for row, match in cleaned.find(_CMAKE.fullmatch, "CMake Error"):
        message = match["message"].strip() or "".join(detail_after(cleaned.lines, row)[:1])
        yield Error("CMake Error", message, row, frames=[Frame.of(match, row)] if match["file"] else [])


def _symbol_below(lines: list[str], row: int, message: str) -> str:
    """Return the symbol that javac names below the source line, or Maven right below the message."""
    below = map(_SYMBOL.search, lines[row + 1 : row + 4]) if message == "cannot find symbol" else ()
    return next((f": {symbol[1]}" for symbol in below if symbol), "")


def loose_exceptions(cleaned: Cleaned) -> Iterator[Error]:
    for row, match in cleaned.find(_LOOSE.fullmatch, *_LOOSE_WORDS):
        if match["kind"] not in ("Error", "Failure", "Timeout"):  # a script's `Error: ...` is no exception
            message = match["message"] or match["argument"] or ""
            yield Error(match["kind"], message, row, Weight.LOOSE, detail_after(cleaned.lines, row))


def error_lines(cleaned: Cleaned) -> Iterator[Error]:
    for row, match in cleaned.find(_ANNOTATION.fullmatch, "##[error]", "::error"):
        yield Error("", match[1].strip(), row, Weight.TOOL, detail_after(cleaned.lines, row))
    complaints = [
        each for each in cleaned.find(_TOOL.fullmatch, *_TOOL_WORDS) if not _TEST_HEADER.fullmatch(each[1][0])
    ]
    npm_reason = _npm_reason(complaints, cleaned.prose)
    for row, match in complaints:
        is_advice = match[0].startswith("npm ") and row != npm_reason
        yield Error("", match[0], row, Weight.TOOL, detail_after(cleaned.lines, row), is_wrapper=is_advice)
    for row, match in cleaned.find(_COVERAGE_GATE.search, "overage"):
        yield Error("", match[0], row, Weight.LOOSE)
    for row, match in cleaned.find(_OUT_OF_MEMORY.fullmatch, "Terminating due to "):
        yield Error(match["kind"], match["message"], row, Weight.LOOSE)
    for row, _ in cleaned.rows_with("rake aborted!"):
        for reason in detail_after(cleaned.lines, row)[:1]:
            yield Error("", reason, min(row + 1, len(cleaned.lines) - 1), Weight.TOOL)
    if reply := _API_REPLY.match(cleaned.text):
        yield Error("", reply[1], cleaned.text.count("\n", 0, reply.end()), Weight.TOOL)
    words = ".py:", "  error  ", ">>> Lint", "..Failed", "Would reformat"
    for row, match in cleaned.find(_LINT.fullmatch, *words):
        yield Error("", match[0], row, Weight.TOOL, is_generic=True)


def _npm_reason(complaints: list[tuple[int, re.Match[str]]], prose: str) -> int | None:
    """Return the row of npm's reason, which a page of advice follows. For a failed script it gives none."""
    if any(sign in prose for sign in ("ELIFECYCLE", "Lifecycle script", "See above for more")):
        return None
    for row, match in complaints:
        if match[0].startswith("npm ") and not (WRAPPERS.search(match[0]) or _NPM_FIELD.match(match[0])):
            return row
    return None


def unexpected_successes(cleaned: Cleaned) -> Iterator[Error]:
    for row, _ in cleaned.find(_UNEXPECTED_SUCCESS.search, "nexpected success", "UNEXPECTED SUCCESS"):
        yield Error("", "Unexpected success", row, Weight.TOOL, is_generic=True)


def endings(cleaned: Cleaned) -> Iterator[Error]:
    lines = cleaned.lines
    for row, match in cleaned.find(_TIME_LIMIT.search, *_TIME_LIMIT_WORDS):
        # As the verdict of a TAP block, it outweighs whatever the test printed while it hung.
        weight = Weight.REPORT if lines[row - 1].endswith("stack: |-") else Weight.ENDING
        yield Error("", match[0].strip("+* "), row, weight, is_generic=True)
    for row, match in cleaned.find(_SIGNAL.search, *_SIGNAL_WORDS):
        error = Error("", match[0], row, Weight.ENDING, is_generic=True)
        if "atal" in lines[row]:  # Python's faulthandler goes on to print each thread's stack
            error.frames = read_stack(lines, row, row + _STACK_LINES, _DUMPED_FRAME, is_end=lambda _: False)
        yield error
    # Node's own test suite reports in TAP, and a crash may leave nothing else.
    for row, match in cleaned.find(_TAP_OUTCOME.fullmatch, "severity: "):
        code = [line.strip() for line in lines[row + 1 : row + 2] if "exitcode: " in line]
        message = ", ".join([match[0], *code])
        yield Error("", message, row, Weight.ENDING, is_generic=True, is_wrapper="crashed" not in match[0])


_MAVEN = re.compile(
    r"\[ERROR\] Failed to execute goal (?:\S+ (?:\(\S+\) )?)?on project \S+ (?P<message>.*?)(?: -> \[Help \d+\])?"
)
_ELSEWHERE = re.compile(
    r"(?i)there (?:are|were|was) (?:a )?(?:test failures?|failing tests)|compilation (?:failure|failed|error)"
    r"|see (?:the )?(?:report|log|compiler)|violations?\b|non-zero exit value|exited with an error"
)
_REASON_LINES = 12


def gradle(cleaned: Cleaned) -> Iterator[Error]:
    """Yield what Gradle says went wrong. Each `>` below the heading is the cause of the line above it."""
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
    """Return a build tool's reason as an error. The build died of it, unless it only points to errors above."""
    if _ELSEWHERE.search(message):
        return Error("", message, row, Weight.TOOL, is_generic=True)
    return Error("", message, row, Weight.VERDICT)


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
    """Return the last words of a long text that holds no other error, such as a log that its CI cut off."""
    lines = cleaned.lines
    return _errors(_reason_in(range(len(lines)), lines), lines) if len(lines) > _LINES_OF_A_LOG else []


def _errors(rows: list[int], lines: list[str]) -> list[Error]:
    return [
        Error("", lines[row].strip(), row, Weight.MENTION, detail_after(lines, row), is_generic=True)
        for row in rows
        if lines[row].strip() and not lines[row].startswith(("+ ", "++ ", "##["))
    ]


def _reason_in(step: range, lines: list[str]) -> list[int]:
    """Return the rows of a step's last run of complaints or, failing that, of its last words."""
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

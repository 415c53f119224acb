"""Finding the failing tests, and the part that matters, in a job log of any size.

The log goes by in large blocks. Plain searches for a few rare words pick the lines worth a closer
look, and only bounded excerpts around those are kept.
"""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from sitegen import runners
from sitegen.runners import LOG_WORDS, TestKey
from sitegen.runners.base import COVERAGE_GATE, FailingTest, Surroundings
from sitegen.runners.python import key_of_node_id
from sitegen.signatures.cleaning import (
    MAX_LINE_LENGTH,
    STEP_END,
    STEP_END_WORDS,
    STEP_START,
    clean,
    without_escapes,
    without_prefixes,
)
from sitegen.signatures.model import Weight
from sitegen.signatures.roots import find_roots
from sitegen.text import indent_of

MAX_TESTS = 200
EXCERPT_LENGTH = 32_000

_STEP_ERROR = "##[error]"
_TRAVIS_STEP = "travis_time:start"
_REPORT_WORDS = (": error", "error[E", "Traceback (most", "panic: ", "Sanitizer: ")
_RECOVERED = "failed and then succeeded"
_TIMESTAMP = re.compile(r"\W?(20\d\d-\d\d-\d\dT\d\d:\d\d:\d\d)[.\d]*Z")
# Many runners number their failures, at the start of a line or after its timestamp, indentation or colour.
# The pattern starts with plain text, which is found far quicker.
_NUMBERS = (rf"(?<={start}\d{{{digits}}}\) )" for start in (r"[\nm]", r"[ Z|\]] ") for digits in (1, 2, 3))
_NUMBER = re.compile(rf"\) (?:{'|'.join(_NUMBERS)})")
# Node's own suite quotes a test's output, which may be TAP itself, up to a line of three dots.
_TAP_QUOTE = re.compile(r"(?:.*\n){1,6}?.*stack: \|-\r?\n(?:.*\n)*?(?:\S+ )?  \.\.\.\r?$", re.MULTILINE)
_STOPPED = [runner.stopped_early for runner in runners.RUNNERS if runner.stopped_early]
_MAX_STEPS = 4
_MAX_NAMESAKES = 20
_MAX_MENTIONS = 100
_MAX_LATER_REPORTS = 8
_MAX_LOOKS = 300_000  # at the lines around those that name tests
_SECTION_END = re.compile(
    r"={5,}|Ran \d+ tests? in|(?:not )?ok \d+ |(?:FAIL|ok|PASS)(?:\s|$)|=== RUN|--- (?:PASS|SKIP)|failures:$|##\["
    r"|_{2,} \S.* _{2,}$|test at |Summary of all failing|Test Suites: |\[INFO\] |\d+ tests? completed|[✔ℹ▶] "
)


class Excerpt(NamedTuple):
    text: str
    first_line: int  # its line number in the log, from 1


@dataclass
class LoggedTest:
    test: TestKey
    excerpt: Excerpt
    has_report: bool  # False: the excerpt is only the line that names it
    recovered: bool = False
    mentions: int = 1
    later_reports: list[Excerpt] = field(default_factory=list)  # of a retry, or of another environment

    @property
    def tells_its_error(self) -> bool:
        """Return whether the excerpt holds the error. pytest's short summary has it after a dash."""
        return self.has_report or " - " in self.excerpt.text


@dataclass
class Log:
    tests: list[LoggedTest]
    excerpt: Excerpt  # the part that holds the job's root error
    culprit: TestKey | None  # the test that the excerpt is about
    started_at: datetime | None
    later_errors: list[Excerpt]  # that no failing test accounts for
    is_cut: bool  # it may name more failing tests than these, or the runner left tests undone

    @property
    def has_error(self) -> bool:
        return _STEP_ERROR in self.excerpt.text or _weight_of(self.excerpt) >= Weight.MENTION


def read_log(blocks: Iterable[str]) -> Log:
    """Return a log's failing tests and root error. `blocks` is its text in pieces, cut anywhere."""
    scan = _Scan()
    for window, start, end, first_line in _windows(blocks):
        scan.read(window, start, end, first_line)
    return scan.result()


def _windows(blocks: Iterable[str]) -> Iterator[tuple[str, int, int, int]]:
    """Yield text, the span of it that is new, and its first line's number. An excerpt's length lies on each side."""
    window, start, first_line = "", 0, 1
    for block in blocks:
        window += block
        if len(window) - start < 8 * EXCERPT_LENGTH:
            continue
        limit = len(window) - EXCERPT_LENGTH
        end = window.rfind("\n", limit - EXCERPT_LENGTH, limit) + 1 or limit
        yield window, start, end, first_line
        first_line += window.count("\n", 0, end - EXCERPT_LENGTH)
        window, start = window[end - EXCERPT_LENGTH :], EXCERPT_LENGTH
    yield window, start, len(window), first_line


class _Scan:
    def __init__(self) -> None:
        self._tests: dict[str, list[LoggedTest]] = {}
        self._recovered: set[TestKey] = set()
        self._steps: list[Excerpt] = []  # the end of each step that failed
        self._reports: deque[Excerpt] = deque(maxlen=2)  # errors that may lie far above a step's end
        self._started_at: datetime | None = None
        self._window, self._first_line, self._quoted_until = "", 1, 0
        self._looks = 0
        self._end_of_tests = 0  # the number of the line after all that is said of failing tests

    def read(self, window: str, start: int, end: int, first_line: int) -> None:
        self._window, self._first_line, self._quoted_until = window, first_line, 0
        if not self._started_at and (timestamp := _TIMESTAMP.match(window)):
            with suppress(ValueError):
                self._started_at = datetime.fromisoformat(f"{timestamp[1]}Z")
        last: tuple[FailingTest, int] | None = None
        for line_start, line in self._lines_with((*LOG_WORDS, _RECOVERED), start, end):
            if line_start < self._quoted_until:
                continue
            if len(self._tests) < MAX_TESTS and (named := self._failing_test(line, line_start)):
                self._add_test(named, line_start)
                last = named, line_start
            elif _RECOVERED in line:
                self._recovered.update(_listed_node_ids(line))
        if last:
            section = self._section(*last)
            self._end_of_tests = section.first_line + max(section.text.count("\n"), 1)
        if not self._steps:
            self._note_report(start, end)
        self._add_failed_steps(start, end)

    def result(self) -> Log:
        tests = [test for namesakes in self._tests.values() for test in namesakes]
        parents = {
            (each.test.suite, name)
            for each in tests
            for name in runners.named(each.test.runner).parents(each.test.name)
        }
        tests = [each for each in tests if (each.test.suite, each.test.name) not in parents]
        for test in tests:
            test.recovered |= any(_may_be_one(test.test, each) for each in self._recovered)
        excerpt, culprit = self._root_error([test for test in tests if not test.recovered])
        # A step that names a failing test is told of by that test.
        later_steps = [step for step in self._steps[1:] if not any(name in step.text for name in self._tests)]
        later_errors = [step for step in later_steps if _weight_of(step) > Weight.TOOL]
        is_cut = len(self._tests) >= MAX_TESTS or any(
            len(each) >= _MAX_NAMESAKES for each in self._tests.values()
        )
        if culprit and not is_cut:
            later_errors = [*self._beside_the_tests(), *later_errors]
        is_stopped = any(re.search(sign, step.text) for sign in _STOPPED for step in self._steps)
        return Log(tests, excerpt, culprit, self._started_at, later_errors, is_cut or is_stopped)

    def _beside_the_tests(self) -> Iterator[Excerpt]:
        """Yield the errors of a step that ran tests and then more, as tox and make do, less those that only echo."""
        for text, first_line in self._steps[:1]:
            if gate := re.search(COVERAGE_GATE, text):
                yield Excerpt(gate[0], first_line + text.count("\n", 0, gate.start()))
            skipped = max(self._end_of_tests - first_line, 0)
            rest = Excerpt("\n".join(text.split("\n")[skipped:]), first_line + skipped)
            if skipped and _has_an_error_of_its_own(rest):
                yield rest

    def _root_error(self, failing: list[LoggedTest]) -> tuple[Excerpt, TestKey | None]:
        for test in sorted(failing, key=lambda test: not test.has_report):
            if _weight_of(test.excerpt) > Weight.TOOL:
                return test.excerpt, test.test
        ends = self._steps or [self._excerpt(len(self._window) - 2 * EXCERPT_LENGTH, len(self._window))]
        candidates = [*ends, *(test.excerpt for test in failing[:1]), *self._reports]
        # The first that holds a real error; failing that, the one that comes nearest.
        best = max(candidates, key=lambda excerpt: min(_weight_of(excerpt), Weight.TOOL))
        return best, failing[0].test if failing else None

    def _lines_with(self, words: Iterable[str], start: int, end: int) -> Iterator[tuple[int, str]]:
        window, spans = self._window, set()
        for word in words:
            line_end = start
            while (position := window.find(word, line_end, end)) >= 0:
                line_end = self._find_or_end("\n", position, end)
                spans.add((window.rfind("\n", 0, position) + 1, line_end))
        line_end = start
        while number := _NUMBER.search(window, line_end, end):
            line_end = self._find_or_end("\n", number.start(), end)
            spans.add((window.rfind("\n", 0, number.start()) + 1, line_end))
        for first, last in sorted(spans):
            yield first, plain_line(window, first, last).lstrip()

    def _failing_test(self, line: str, line_start: int) -> FailingTest | None:
        if self._looks >= _MAX_LOOKS:
            named = runners.failing_test(line)
        else:
            around = InLog(self._window, line_start)
            named = runners.failing_test(line, around)
            self._looks += around.looks
        return None if named and named.is_echo else named

    def _find_or_end(self, word: str, start: int, end: int) -> int:
        position = self._window.find(word, start, end)
        return position if position >= 0 else end

    def _add_test(self, named: FailingTest, line_start: int) -> None:
        """Record a failing test, or another mention of one: pytest names it up to three times, each differently."""
        new, has_report = named.test, named.place != "here"
        namesakes = self._tests.setdefault(new.name, [])
        known = next((each for each in namesakes if _may_be_one(each.test, new)), None)
        if known is None:
            if len(namesakes) < _MAX_NAMESAKES:
                namesakes.append(
                    LoggedTest(new, self._section(named, line_start), has_report, named.recovered)
                )
            return
        known.mentions += 1
        tells_error = not known.has_report and " - " not in known.excerpt.text
        is_bare = not known.has_report or known.excerpt.text.strip().count("\n") < 2
        if is_bare and known.mentions < _MAX_MENTIONS and (has_report or tells_error):
            known.excerpt, known.has_report = self._section(named, line_start), has_report
        elif has_report and len(known.later_reports) < _MAX_LATER_REPORTS:
            known.later_reports.append(self._section(named, line_start))
        known.test = max(known.test, new, key=lambda test: len(test.suite + test.file))

    def _section(self, named: FailingTest, line_start: int) -> Excerpt:
        if named.text:
            return self._excerpt(line_start, line_start)._replace(text=named.text[-EXCERPT_LENGTH:])
        is_nodes = "severity: " in self._window[line_start : line_start + 400] and named.place == "below"
        if is_nodes and (quote := _TAP_QUOTE.match(self._window, line_start, line_start + EXCERPT_LENGTH)):
            self._quoted_until = quote.end()
            return self._excerpt(line_start, quote.end())
        start = line_start
        below = self._window[line_start : line_start + EXCERPT_LENGTH].split("\n")
        length = len(below[0]) + 1
        for line in below[1:] if named.place in ("below", "around") else ():
            plain = plain_line(line, 0, len(line)).lstrip()[:MAX_LINE_LENGTH]
            if named.until.match(plain) if named.until else _ends_a_section(plain):
                break
            length += len(line) + 1
        if named.place in ("above", "around"):
            start = self._start_of_output(named.test.name, line_start)
        return self._excerpt(start, line_start + length)

    def _start_of_output(self, name: str, verdict: int) -> int:
        """Return where a test's output starts. GoogleTest, `go test -v` and races print it before the verdict."""
        window, floor = self._window, max(verdict - EXCERPT_LENGTH, 0)
        begun = max(window.rfind(mark, floor, verdict) for mark in (f"=== RUN   {name}", "[ RUN      ]"))
        if begun < 0:
            previous_verdict = max(window.rfind("--- ", floor, verdict), floor)
            begun = window.find("WARNING: DATA RACE", previous_verdict, verdict)
        return window.rfind("\n", 0, begun) + 1 if begun >= 0 else verdict

    def _note_report(self, start: int, end: int) -> None:
        window = self._window
        end = self._find_or_end(_STEP_ERROR, start, end)
        if (step_start := window.rfind(STEP_START, start, end)) >= 0:
            self._reports.clear()  # they were in steps that went on to succeed
            start = step_start
        if found := [position for word in _REPORT_WORDS if (position := window.find(word, start, end)) >= 0]:
            self._reports.append(self._excerpt(min(found), min(min(found) + EXCERPT_LENGTH, end)))

    def _add_failed_steps(self, start: int, end: int) -> None:
        window = self._window
        while len(self._steps) < _MAX_STEPS and (position := window.find(_STEP_ERROR, start, end)) >= 0:
            floor = max(position - EXCERPT_LENGTH, 0)
            step_start = max(window.rfind(STEP_START, floor, position), floor)
            step_end = self._find_or_end(STEP_START, position, position + EXCERPT_LENGTH // 4)
            self._steps.append(self._excerpt(step_start, step_end))
            start = step_end
        if not self._steps and (ended := _other_step_end(window, start, end)):
            self._steps.append(
                self._excerpt(ended - EXCERPT_LENGTH, self._find_or_end("\n", ended, ended + 200))
            )
            begun = window.rfind(_TRAVIS_STEP, 0, ended)
            first_line = self._first_line + window.count("\n", 0, max(begun, 0))
            self._reports = deque((each for each in self._reports if each.first_line >= first_line), maxlen=2)

    def _excerpt(self, start: int, end: int) -> Excerpt:
        """Return that span of the window, from the start of its first line unless that line is very long."""
        window, start = self._window, max(start, 0)
        newline = window.rfind("\n", max(start - MAX_LINE_LENGTH, 0), start)
        if newline >= 0 or start <= MAX_LINE_LENGTH:
            start = newline + 1
        return Excerpt(window[start:end], self._first_line + window.count("\n", 0, start))


def _other_step_end(window: str, start: int, end: int) -> int | None:
    """Return where a step of another CI than Actions failed. The plain search comes first, as it is far quicker."""
    if all(window.find(word, start, end) < 0 for word in STEP_END_WORDS) or STEP_START in window:
        return None
    found = STEP_END.search(window, start, end)
    return found.end() if found else None


def _ends_a_section(line: str) -> bool:
    names_a_test = any(word in line for word in LOG_WORDS) and runners.failing_test(line)
    return bool(names_a_test or _SECTION_END.match(line))


def _may_be_one(one: TestKey, other: TestKey) -> bool:
    shorter, longer = sorted((test.suite.removeprefix("__main__.") for test in (one, other)), key=len)
    if (one.name, one.within, one.project) != (other.name, other.within, other.project):
        return False
    if one.file and other.file and one.file != other.file:
        return False
    # gotestsum's summary leaves the module off a package.
    is_in_module = one.runner == "go" and "." in longer.partition("/")[0] and longer.endswith(f"/{shorter}")
    return not shorter or is_in_module or f".{longer}".endswith(f".{shorter}")


def _listed_node_ids(line: str) -> list[TestKey]:
    """Return the tests that PyTorch lists as having passed when run again in a new process."""
    return [key_of_node_id(node_id) for node_id in re.findall(r"'([^':]+\.py::[^']+)'", line)]


def _has_an_error_of_its_own(excerpt: Excerpt) -> bool:
    roots = [root for root in find_roots(clean(excerpt.text), ()) if root.is_central and not root.is_wrapper]
    is_grave = any(root.error.weight in (Weight.ENDING, Weight.REPORT, Weight.VERDICT) for root in roots)
    return is_grave or bool(complaints_in(excerpt.text))


def _weight_of(excerpt: Excerpt) -> int:
    roots = find_roots(clean(excerpt.text), ())
    if not roots:
        return 0
    return Weight.MENTION if roots[0].is_wrapper else roots[0].error.weight


_MAX_LINES = 400  # that one look goes through
_COST_OF_A_SEARCH = 30


def plain_line(text: str, start: int, end: int) -> str:
    line = text[start : min(end, start + 8 * MAX_LINE_LENGTH)]
    return without_prefixes(without_escapes(line)).rstrip()


class InLog(Surroundings):
    """Looks up and down a log from one of its lines, within the step, without cleaning the lines in between."""

    def __init__(self, text: str, line_start: int) -> None:
        self._text, self._start = text, line_start
        self._end = self._end_of(line_start)
        self.looks = 0  # what it has cost so far, in lines

    @property
    def indent(self) -> int:
        return indent_of(plain_line(self._text, self._start, self._end))

    def above(self, word: str = "") -> Iterator[str]:
        return (plain_line(self._text, start, self._end_of(start)) for start in self._starts_above(word))

    def below(self, word: str = "") -> Iterator[str]:
        return (plain_line(self._text, start, self._end_of(start)) for start in self._starts_below(word))

    def at_above(self, line: str) -> "InLog | None":
        return self._first_that_is(line, self._starts_above(_rare_part(line)))

    def at_below(self, line: str) -> "InLog | None":
        return self._first_that_is(line, self._starts_below(_rare_part(line)))

    def _first_that_is(self, line: str, starts: Iterator[int]) -> "InLog | None":
        for start in starts:
            if plain_line(self._text, start, self._end_of(start)).strip() == line.strip():
                return InLog(self._text, start)
        return None

    def _starts_above(self, word: str) -> Iterator[int]:
        text, start = self._text, self._start
        floor = max(text.rfind(STEP_START, 0, start), 0)
        self.looks += _COST_OF_A_SEARCH
        for _ in range(_MAX_LINES):
            self.looks += 1
            if start <= floor or (found := text.rfind(word, floor, start - 1)) < 0:
                return
            start = text.rfind("\n", 0, found) + 1
            yield start

    def _starts_below(self, word: str) -> Iterator[int]:
        text, end = self._text, self._end
        ceiling = found if (found := text.find(STEP_START, end)) >= 0 else len(text)
        self.looks += _COST_OF_A_SEARCH
        for _ in range(_MAX_LINES):
            self.looks += 1
            if end >= ceiling or (found := text.find(word, end + 1, ceiling)) < 0:
                return
            yield text.rfind("\n", 0, found) + 1
            end = self._end_of(found)

    def _end_of(self, position: int) -> int:
        end = self._text.find("\n", position)
        return end if end >= 0 else len(self._text)


def _rare_part(line: str) -> str:
    """Return the line's longest word to search for, since colours may lie between its words."""
    return max(line.split(), key=len, default="")


_PLACED = re.compile(
    r"(?:##\[error\]|\s*--> )?(?:[\w./\\@+-]+\.\w{1,5}(?::\d+:\d+\b|:\d+: error|\(\d+,\d+\): error)"
    r"|\s+\d+:\d+ +error |Would reformat: )"
)
_MERE_REMARK = re.compile(r": (?:warning|note)\b")
_LINE_NUMBER = re.compile(r"(?<![A-Za-z\d])\d+")


def complaints_in(text: str) -> Counter[str]:
    """Return the complaints of linters and compilers, less their line numbers, which any edit above moves."""
    lines = (line for line in clean(text).lines if _PLACED.match(line) and not _MERE_REMARK.search(line))
    return Counter(_LINE_NUMBER.sub("0", line.strip()) for line in lines)

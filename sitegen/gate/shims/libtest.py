"""One test binary of `cargo test`. Its list of tests and its summary hold even where output garbles the lines."""

import re
import subprocess
import time
from collections.abc import Collection
from pathlib import Path

from sitegen.gate.journal import Case, Outcome, Reporter, Test
from sitegen.gate.rerunning import DIED, Run, overdue, without_disabled
from sitegen.gate.shims.process import STDERR, STDOUT, Child, echo_into, end_like, say

_COLOUR = re.compile(r"\x1b(?:\[[\d;]*m|\(B)")
_LISTED = re.compile(r"^(.+): (?:test|bench|benchmark)$", re.MULTILINE)
_LINE = re.compile(r"^test (\S+)(?: - should panic)? \.\.\. (ok|FAILED|ignored)?", re.MULTILINE)
_SUMMARY = re.compile(
    r"(?:\nfailures:\n(?P<failures>(?: {4}.+\n)+))?"
    r"\ntest result: \w+\. (?P<passed>\d+) passed; \d+ failed; (?P<ignored>\d+) ignored;"
)
_OUTPUT = re.compile(r"^---- (\S+) stdout ----\n(.*?)(?=^---- \S+ stdout ----$|^failures:$)", re.M | re.S)
_SEED = re.compile(r"^running \d+ tests? \(shuffle seed: (\d+)\)", re.MULTILINE)
_OUTCOMES = {"ok": Outcome.PASSED, "FAILED": Outcome.FAILED, "ignored": Outcome.SKIPPED}


def run(folder: Path, command: list[str], crate: Path, suite: str) -> int:
    reporter = Reporter(folder)
    binary = _Binary(reporter, command, str(crate), suite)
    last = without_disabled(binary.run, reporter.disabled_among)
    reporter.record(last.cases, binary.seeds)
    if last.objection:
        say(last.objection)
    binary.child.hand_over_pipes()
    return end_like(last.code)


class _Binary:
    child: Child

    def __init__(self, reporter: Reporter, command: list[str], root: str, suite: str) -> None:
        self._reporter, self._command = reporter, command
        self._tests = {name: Test("cargo", root, suite, name) for name in self._listed()}
        self.seeds: dict[str, str] = {}
        self._names: list[str] = []  # of this run's tests
        self._output, self._errors = bytearray(), bytearray()
        self._progress = 0, 0.0  # how many tests have ended, and since when
        self._next_look = 0.0
        self._hanging: list[str] = []

    def _listed(self, *flags: str) -> list[str]:
        command = [self._command[0], "--list", *flags, *self._command[1:]]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        return _LISTED.findall(done.stdout.decode(errors="replace"))

    def run(self, left_out: Collection[Test]) -> Run:
        command = self._command.copy()
        if left_out:
            say("running this binary again without the disabled tests that failed.")
            # --skip takes a part of a name, unless --exact makes every filter a whole one.
            exact = [] if "--exact" in command else ["--exact"]
            command[1:1] = [*exact, *self._tests, *(f"--skip={test.name}" for test in left_out)]
        self._names = [name for name, test in self._tests.items() if test not in left_out]
        self._output, self._errors, self._hanging = bytearray(), bytearray(), []
        self._progress = 0, time.monotonic()
        self.child = Child(
            command, {STDOUT: echo_into(self._output, STDOUT), STDERR: echo_into(self._errors, STDERR)}
        )
        code = self.child.wait(self._is_hanging)
        text = _plain(self._output)
        if seed := _SEED.search(text):
            self.seeds["shuffle"] = seed[1]
        summaries = list(_SUMMARY.finditer(text))
        cases = self._summed_up(summaries[-1], text) if summaries else None
        return Run(
            code, self._cut_short(code) if cases is None else cases, is_final=self.child.was_interrupted
        )

    def _summed_up(self, summary: re.Match[str], text: str) -> list[Case] | None:
        """Return the cases, or None if the summary does not account for every test."""
        failed = {line.strip() for line in (summary["failures"] or "").splitlines()}
        ignored = set(self._listed("--ignored")) if int(summary["ignored"]) else set()
        outcomes = dict.fromkeys(self._names, Outcome.PASSED)
        outcomes |= dict.fromkeys(ignored & outcomes.keys(), Outcome.SKIPPED)
        outcomes |= dict.fromkeys(failed & outcomes.keys(), Outcome.FAILED)
        if list(outcomes.values()).count(Outcome.PASSED) != int(summary["passed"]):
            return None
        errors = dict(_OUTPUT.findall(text))
        return [
            self._case(name, outcome, errors.get(name) or self._panic_of(name) if name in failed else "")
            for name, outcome in outcomes.items()
        ]

    def _panic_of(self, name: str) -> str:
        """Return what the test's thread said under --nocapture."""
        panic = re.search(rf"(?ms)^thread '{re.escape(name)}' .*?(?=^thread '|\Z)", _plain(self._errors))
        return panic[0] if panic else ""

    def _cut_short(self, code: int) -> list[Case]:
        ended, running = self._so_far()
        cases = [self._case(name, outcome) for name, outcome in ended.items()]
        if self._hanging:
            error = overdue(self._reporter.limit_seconds)
            return cases + [self._case(name, Outcome.FAILED, error) for name in self._hanging]
        if not code:
            return cases + [self._case(name, Outcome.STARTED) for name in running]
        if len(running) == 1:
            return [*cases, self._case(running[0], Outcome.FAILED, _plain(self._errors) or DIED)]
        # Any of several may have crashed. Without failures, no second run can hide that.
        return [case for case in cases if not case.has_failed]

    def _so_far(self) -> tuple[dict[str, Outcome], list[str]]:
        """Return the tests that have ended, and those that may be running."""
        lines = [(name, word) for name, word in _LINE.findall(_plain(self._output)) if name in self._tests]
        ended = {name: _OUTCOMES[word] for name, word in lines if word}
        if lines and not lines[-1][1]:  # with one thread, a test's line starts before the test does
            return ended, [lines[-1][0]]
        return ended, [name for name in self._names if name not in ended]

    def _is_hanging(self) -> bool:
        """Return whether for too long no test has ended, and only disabled ones can be running."""
        now = time.monotonic()
        if now < self._next_look:
            return False
        self._next_look = now + 1
        ended, running = self._so_far()
        if len(ended) != self._progress[0]:
            self._progress = len(ended), now
        elif now - self._progress[1] > self._reporter.limit_seconds:
            tests = {self._tests[name] for name in running}
            if self._reporter.disabled_among(tests) == tests:
                self._hanging = running
        return bool(self._hanging)

    def _case(self, name: str, outcome: Outcome, error: str = "") -> Case:
        return Case(test=self._tests[name], outcome=outcome, error=error.strip())


def _plain(output: bytearray) -> str:
    return _COLOUR.sub("", output.decode(errors="replace"))

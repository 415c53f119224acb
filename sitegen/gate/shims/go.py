"""The program of `go test -exec`. It shows go only the last run of a test binary, in the form that go asked for."""

import os
import platform
import re
import shutil
import sys
import time
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from msgspec import structs

from sitegen.gate.journal import Case, Outcome, Reporter, Test
from sitegen.gate.rerunning import DIED, Run, overdue, without_disabled
from sitegen.gate.shims.process import INSIDE_TEST, STDOUT, Child, contains, end_like, say, show, step_aside

_FRAME = "\x16"  # starts each line of the testing package's own, under -test.v=test2json
_EVENT = re.compile(r"(?:===|\s*---) (?P<kind>[A-Z]+):? *(?P<name>\S*)(?: \((?P<seconds>[\d.]+)s\))?.*\n")
_VERDICTS = {"PASS": Outcome.PASSED, "FAIL": Outcome.FAILED, "SKIP": Outcome.SKIPPED}
_LOGGED = re.compile(r" {4}\S+:\d+: ")  # by t.Log and t.Error alike
_PANIC = re.compile(
    r"^panic: (?!test timed out)(?s:.*?)^goroutine \d+ .*\n(?P<stack>(?:.+\n?)*)", re.MULTILINE
)
_SEED = re.compile(r"-test\.shuffle (-?\d+)\n")
_MODULE = re.compile(r'^module\s+"?([^\s"]+)', re.MULTILINE)
_NO_TESTS = ("-test.bench=", "-test.fuzz=", "-test.list=")
_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


def main(reporter: Reporter, command: list[str]) -> int:
    if emulator := _emulator():
        return step_aside([emulator, *command])
    is_test = "-test.paniconexit0" in command and not any(each.startswith(_NO_TESTS) for each in command)
    # -test.skip and -test.v=test2json both came with Go 1.20.
    if not is_test or INSIDE_TEST in os.environ or not contains(command[0], b"test.skip"):
        return step_aside(command)
    binary = _Binary(reporter, command)
    run = without_disabled(binary.run, reporter.disabled_among)
    if run.code:
        run.cases.extend(binary.last.other_failures(run))
    elif parents := binary.parents_in_doubt():
        objection = (
            f"{parents[0].test.name} failed with a disabled subtest, and may have an error of its own. "
            f"If not, disable it as a whole. It said:\n{parents[0].error}"
        )
        run = Run(1, run.cases + parents, objection)
    reporter.record(run.cases, binary.seeds)
    show("".join(binary.last.screen.lines).encode(errors="surrogateescape"))
    if run.objection:
        say(run.objection)
    binary.child.hand_over_pipes()
    return end_like(run.code)


def _emulator() -> str | None:
    """Return the program that go would have run another platform's binary with, had it no -exec."""
    host = sys.platform, _ARCHITECTURES.get(platform.machine(), platform.machine())
    target = os.environ.get("GOOS") or host[0], os.environ.get("GOARCH") or host[1]
    return shutil.which("go_{}_{}_exec".format(*target)) if target != host else None


def _package() -> Test:
    """Return the package of this folder, as the test that stands for a failure outside its tests."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        manifest = folder / "go.mod"
        if manifest.is_file() and (module := _MODULE.search(manifest.read_text("utf-8", "replace"))):
            return Test("go", str(folder), "/".join([module[1], *here.relative_to(folder).parts]), "TestMain")
    return Test("go", str(here), here.as_posix().rpartition("/src/")[2], "TestMain")  # in a GOPATH


class _Binary:
    child: Child
    last: "_Transcript"

    def __init__(self, reporter: Reporter, command: list[str]) -> None:
        self._reporter, self._program, self._package = reporter, command[0], _package()
        self.seeds: dict[str, str] = {}
        self._flags: dict[str, str] = {}  # those of go's that the shim replaces
        self._arguments = []
        self._failed_parents: list[Case] = []
        for argument in command[1:]:
            if flag := re.fullmatch(r"-test\.(v|skip|shuffle)=(.*)", argument):
                self._flags[flag[1]] = flag[2]
            else:
                self._arguments.append(argument)

    def run(self, left_out: Collection[Test]) -> Run:
        # Go takes the first alternative that matches a name even in part, so the shortest come first.
        paths = sorted((test.name.split("/") for test in left_out), key=len)
        skips = ["/".join(f"^{re.escape(part)}$" for part in path) for path in paths]
        skip = "|".join(filter(None, [*skips, self._flags.get("skip")]))
        flags = self._flags | self.seeds | {"v": "test2json", "skip": skip}
        own = [f"-test.{name}={value}" for name, value in flags.items()]
        self.last = _Transcript(self._package, self._reporter, _Screen(self._flags.get("v", "false")))
        self.child = Child([self._program, *own, *self._arguments], {STDOUT: self.last.add})
        code = self.child.wait(self.last.is_hanging)
        cases = self.last.end(code)
        self._failed_parents += self.last.failed_parents
        if self.last.seed:
            self.seeds["shuffle"] = self.last.seed
        return Run(code, cases, is_final=self.child.was_interrupted)

    def parents_in_doubt(self) -> list[Case]:
        """Return those that logged a line when they failed, and not when they passed. It may have been an error."""
        parents = [
            case
            for case in self._failed_parents
            if set(_LOGGED.findall(case.error))
            - set(_LOGGED.findall("".join(self.last.texts[case.test.name])))
        ]
        disabled = self._reporter.disabled_among({case.test for case in parents}) if parents else set()
        return [case for case in parents if case.test not in disabled]


class _Transcript:
    """What one run's output says of each test."""

    def __init__(self, package: Test, reporter: Reporter, screen: "_Screen") -> None:
        self._package, self._reporter, self.screen = package, reporter, screen
        self.seed = ""
        self.texts: dict[str, list[str]] = defaultdict(list)  # by test; "" for the package
        self.failed_parents: list[Case] = []
        self._unread = b""
        self._verdicts: list[tuple[str, Outcome, float, list[str]]] = []
        self._running: dict[str, float] = {}  # since when. A paused test is not among them
        self._failed: set[str] = set()
        self._slow: set[str] = set()
        self._hanging: list[str] = []
        self._speaker = ""

    def add(self, data: bytes) -> None:
        *lines, self._unread = (self._unread + data).split(b"\n")
        for line in lines:
            self._add_line(line.decode(errors="surrogateescape") + "\n")

    def _add_line(self, line: str) -> None:
        printed, _, framed = line.partition(_FRAME)
        if event := _EVENT.fullmatch(framed):
            self._add_text(printed)
            self._add_event(event)
        elif framed in ("PASS\n", "FAIL\n"):
            self._add_text(printed)
            self._speaker = ""
            self.screen.add_last_word(framed)
        else:
            self._add_text(line)

    def _add_text(self, text: str) -> None:
        if not (self._verdicts or self._running) and (seed := _SEED.fullmatch(text)):
            self.seed = seed[1]
        self.texts[self._speaker].append(text)
        self.screen.add_text(text, self._speaker if self._speaker in self._running else "")

    def _add_event(self, event: re.Match[str]) -> None:
        kind, name = event["kind"], event["name"]
        if kind == "RUN":
            self.texts[name] = []
            self._failed.discard(name)
        if kind in ("RUN", "CONT"):
            self._running[name] = time.monotonic()
        elif kind == "PAUSE" or kind in _VERDICTS:
            self._running.pop(name, None)
        if kind in _VERDICTS:
            self._verdicts.append((name, _VERDICTS[kind], float(event["seconds"] or 0), self.texts[name]))
        self.screen.add_event(event, next((each for each in _parents(name) if each in self._running), ""))
        if kind == "FAIL":
            self._failed.add(name)
            if self._speaker in self._failed and name in _parents(self._speaker):
                return  # a panic comes after the verdicts of its test and of all the parents
        self._speaker = name

    def is_hanging(self) -> bool:
        began_by = time.monotonic() - self._reporter.limit_seconds
        if slow := {name for name, at in self._running.items() if at <= began_by} - self._slow:
            self._slow |= slow
            tests = {self._test(name): name for name in slow}
            self._hanging = [tests[test] for test in self._reporter.disabled_among(tests)]
        return bool(self._hanging)

    def end(self, code: int) -> list[Case]:
        """Return the cases. A parent that failed with a subtest is not among them: a second run will judge it."""
        self._add_line(self._unread.decode(errors="surrogateescape"))
        cases: list[Case] = []
        failed = (name for name, outcome, *_ in self._verdicts if outcome is Outcome.FAILED)
        parents = {parent for name in failed for parent in _parents(name)}
        for name, outcome, seconds, text in self._verdicts:
            case = self._case(name, outcome, [] if outcome is Outcome.PASSED else text, seconds)
            if case.has_failed and name in parents:
                self.failed_parents.append(case)
            else:
                cases.append(case)
        return cases + self._unfinished(code)

    def _unfinished(self, code: int) -> list[Case]:
        """Return the tests that may have ended the process."""
        if self._hanging:
            limit = self._reporter.limit_seconds
            return [self._case(name, Outcome.FAILED, [overdue(limit)], limit) for name in self._hanging]
        last_words = "".join(self.texts[self._speaker])
        if self._speaker in self._failed and " [recovered" in last_words:  # that test's panic did
            return []
        waiting = {parent for name in self._running for parent in _parents(name)}
        if self._verdicts and _is_stray_panic(last_words, self._running):
            return [self._case(self._package.name, Outcome.FAILED, [last_words])]
        outcome = Outcome.FAILED if code else Outcome.STARTED
        return [
            self._case(name, outcome, [last_words or DIED]) for name in self._running if name not in waiting
        ]

    def other_failures(self, run: Run) -> list[Case]:
        """Return the parents that may have errors of their own, or else a failure of the whole package."""
        if run.is_final or run.objection:
            return []
        if any(case.has_failed for case in run.cases):
            return [case for case in self.failed_parents if case.error]
        return [self._case(self._package.name, Outcome.FAILED, self.texts[""])]

    def _test(self, name: str) -> Test:
        return structs.replace(self._package, name=_readable(name))

    def _case(self, name: str, outcome: Outcome, text: list[str], seconds: float = 0) -> Case:
        error = _readable("".join(text)).strip("\n")
        return Case(test=self._test(name), outcome=outcome, seconds=seconds, error=error)


class _Screen:
    """What the binary would have printed with go's own value of -test.v."""

    def __init__(self, verbosity: str) -> None:
        self._is_framed, self._is_verbose = verbosity == "test2json", verbosity == "true"
        self.lines: list[str] = []
        self._held: dict[str, list[str]] = defaultdict(list)  # to follow each test's verdict
        self._last_named = ""
        self._is_in_log = False

    def add_text(self, text: str, test: str) -> None:
        self._is_in_log = bool(_LOGGED.search(text)) or (self._is_in_log and text.startswith(" " * 8))
        if self._is_framed or not (test and self._is_in_log):
            self.lines.append(text)
        elif self._is_verbose:
            self.lines.append(text if test == self._last_named else f"=== NAME  {test}\n{text}")
            self._last_named = test
        else:
            start = _LOGGED.search(text)
            printed = text[: start.start()].rstrip(" ") if start else ""  # without a newline of its own
            self.lines.append(printed)
            self._held[test].append(text.removeprefix(printed))

    def add_event(self, event: re.Match[str], parent: str) -> None:
        kind, name = event["kind"], event["name"]
        if self._is_framed:
            self.lines.append(_FRAME + event[0])
        elif kind in _VERDICTS:
            lines = [event[0], *self._held.pop(name, [])]
            if not (self._is_verbose or kind == "FAIL"):
                return
            if parent:
                self._held[parent] += [f"    {line}" for line in lines]
            else:
                self.lines += lines
                self._last_named = name
        elif self._is_verbose and kind != "NAME":
            self.lines.append(event[0])
            self._last_named = name

    def add_last_word(self, word: str) -> None:
        self.lines.append(_FRAME + word if self._is_framed else word)


def _is_stray_panic(output: str, running: Collection[str]) -> bool:
    """Return whether a goroutine panicked that none of these tests is seen to have started. An earlier one may have."""
    if not (panic := _PANIC.search(output)):
        return False
    functions = {f".{name.partition('/')[0]}{end}" for name in running for end in ".( "}
    return not any(function in panic["stack"] for function in functions)


def _parents(name: str) -> list[str]:
    """Return the tests around a subtest, the nearest first."""
    return [name[: slash.start()] for slash in re.finditer("/", name)][::-1]


def _readable(text: str) -> str:
    return text.encode(errors="surrogateescape").decode(errors="replace")

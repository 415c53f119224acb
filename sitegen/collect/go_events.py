"""Parsing the output of `go test -json` into suites of cases."""

import re
from collections import defaultdict
from typing import IO

import msgspec

from sitegen.collect.suites import MAX_CASES, Detail, Suite, clip, too_many_cases
from sitegen.errors import UnreadableError
from sitegen.model import MAX_NAME_LENGTH
from sitegen.runners.go import OUTSIDE_TESTS
from sitegen.text import decoded_blocks, opening

_START = re.compile(r'^\{\s*"(?:Time|Action|ImportPath)"\s*:.*"(?:Action|Package)"\s*:', re.MULTILINE)
_MAX_LINE_LENGTH = 1 << 20


class _Event(msgspec.Struct, rename="pascal"):
    action: str
    package: str = ""
    test: str = ""
    output: str = ""
    time: str = ""
    elapsed: float | None = None


def is_go_events(file: IO[bytes]) -> bool:
    """Return whether it is the output of `go test -json`, and leave the file at its start."""
    head = file.read(4096)
    file.seek(0)
    # The go command may say what it downloads first.
    first = next((line for line in opening(head).split("\n") if not line.startswith(("go: ", "#"))), "")
    return bool(_START.match(first))


def go_suites(file: IO[bytes]) -> list[Suite]:
    """Return the suites that gotestsum would have written of these events."""
    packages, rest = _Packages(), ""
    for block in decoded_blocks(file):
        *lines, rest = (rest[-_MAX_LINE_LENGTH:] + block).split("\n")
        for line in lines:
            packages.add(line)
    packages.add(rest)
    return packages.suites()


class _Packages:
    def __init__(self) -> None:
        self._suites: dict[str, Suite] = {}
        self._running: dict[str, dict[str, str]] = defaultdict(dict)  # the output so far, by package and test
        self._unfinished: set[str] = set()
        self._is_waiting: dict[tuple[str, str], bool] = {}  # a parallel test, for its turn
        self._cases = 0

    def add(self, line: str) -> None:
        try:
            event = msgspec.json.decode(line, type=_Event)
        except msgspec.DecodeError:  # the compiler and the go command write plain text between events
            return
        package, test = event.package[:MAX_NAME_LENGTH], event.test[:MAX_NAME_LENGTH]
        if not package:
            return
        if package not in self._suites:
            self._suites[package] = Suite({"timestamp": event.time}, {"name": "go test"}, (package,))
        running = self._running[package]
        if event.action in ("start", "run", "output"):
            self._unfinished.add(package)
            running[test] = clip(running.get(test, "") + event.output)
        elif event.action in ("pause", "cont"):
            self._is_waiting[package, test] = event.action == "pause"
        elif event.action in ("pass", "fail", "skip") and test:
            self._add_case(package, test, event.action, event.elapsed)
        elif event.action in ("pass", "fail", "skip"):
            self._end(package, failed=event.action == "fail")

    def suites(self) -> list[Suite]:
        if self._unfinished:
            raise UnreadableError(f"it is cut off before the end of the package {min(self._unfinished)}")
        return list(self._suites.values())

    def _add_case(self, package: str, test: str, outcome: str, seconds: float | None) -> None:
        self._cases += 1
        if self._cases > MAX_CASES:
            raise too_many_cases()
        suite, output = self._suites[package], self._running[package].pop(test, "").strip("\n")
        if outcome != "pass":
            suite.details[len(suite.tests)] = (
                Detail([output]) if outcome == "fail" else Detail(skip_message=output)
            )
        suite.tests.append((package, test, ""))
        suite.times.append("" if seconds is None else str(seconds))

    def _end(self, package: str, *, failed: bool) -> None:
        """End a package. After a panic or a timeout, the tests that were still running have failed."""
        self._unfinished.discard(package)
        suite, running = self._suites[package], self._running[package]
        own_output = running.pop("", "")
        for test in list(running) if failed else ():
            if not self._is_waiting.pop((package, test), False):
                self._add_case(package, test, "fail", None)
        if failed and not any(detail.failures for detail in suite.details.values()):
            running[OUTSIDE_TESTS] = own_output
            self._add_case(package, OUTSIDE_TESTS, "fail", None)
        running.clear()

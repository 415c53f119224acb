"""Proving the fixes that a change claims. Repeats in this process would be one trial, so `sitegen prove` does it."""

import json
import subprocess
import sys
import time
from collections.abc import Generator
from typing import Any

import pytest
from _pytest.terminal import TerminalReporter  # public only from pytest 8.4

from sitegen.core.disabled import Entry
from sitegen.pytest_plugin.lists import DisabledTests

_LEAST_SECONDS = 1


class Proving:
    """Each such test first runs once with the others. Its proof comes after them, when no fixture is in the way."""

    def __init__(self, config: pytest.Config, disabled: DisabledTests, budget_seconds: float) -> None:
        self._config, self._disabled, self._budget_seconds = config, disabled, budget_seconds
        self._claims: dict[
            str, tuple[str, pytest.TestReport]
        ] = {}  # what is known of each, and its worst report
        self._verdicts: dict[str, str] = {}

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        """Note the claim in the report, since under xdist another process makes the proof."""
        report = (yield).get_result()
        if entries := self._disabled.to_prove(item):
            name = f"{item.path}::{item.nodeid.partition('::')[2]}"
            if any("[" not in entry.selector.name for entry in entries):  # all its parameters at once
                name = name.removesuffix(item.name) + item.name.partition("[")[0]
            report.sitegen_proof = name, _known(entries)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if claim := getattr(report, "sitegen_proof", None):
            name, known = claim
            if name not in self._claims or _gravity(report) > _gravity(self._claims[name][1]):
                self._claims[name] = known, report

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, Any, None]:
        outcome = yield
        if outcome.excinfo or hasattr(self._config, "workerinput"):
            return
        end, claims = time.monotonic() + self._budget_seconds, list(self._claims.items())
        for number, (name, (known, report)) in enumerate(claims):
            if _gravity(report) == 2:
                verdict = "not fixed: it failed in this run."
            elif report.skipped:
                verdict = "not proof: it was skipped, or is expected to fail."
            else:
                verdict = self._prove(name, known, (end - time.monotonic()) / (len(claims) - number))
            if verdict.startswith("not fixed") and not report.failed:
                failure = pytest.TestReport(report.nodeid, report.location, {}, "failed", verdict, "call")
                self._config.hook.pytest_runtest_logreport(report=failure)
            self._verdicts[report.nodeid if name.endswith("]") else report.nodeid.partition("[")[0]] = verdict

    def _prove(self, name: str, known: str, seconds: float) -> str:
        if seconds < _LEAST_SECONDS:
            return "not proof: the time ran out (--disabled-tests-budget)."
        arguments, folder = self._config.invocation_params.args, self._config.invocation_params.dir
        command = [sys.executable, "-P", "-m", "sitegen", "prove", name, "--json", f"--budget={seconds}"]
        command += [f"--known={known}", "--", sys.executable, "-m", "pytest", *map(str, arguments)]
        done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
        if not done.stdout:
            return f"not proof: {done.stderr.decode(errors='replace').rpartition('error: ')[2].strip()}"
        result = json.loads(done.stdout)
        failing = f"\n  It failed with: {result['command']}" if result["command"] else ""
        return f"{result['verdict']}: {result['message']}{failing}"

    def pytest_terminal_summary(self, terminalreporter: TerminalReporter) -> None:
        if self._verdicts:
            terminalreporter.section("tests that this change says it fixes")
        for test, verdict in self._verdicts.items():
            is_proven = verdict.startswith("proven")
            terminalreporter.write_line(f"{test}\n  {verdict}", green=is_proven, yellow=not is_proven)


def _known(entries: list[Entry]) -> str:
    """Return what the list says of the test, as `prove --known` takes it."""
    errors = sorted({error for entry in entries for error in entry.test.errors})
    runs = max(entry.test.proof.runs for entry in entries)
    condition = next(filter(None, (entry.test.proof.condition for entry in entries)), "null")
    return f"[{json.dumps(errors)}, {runs}, {condition}]"


def _gravity(report: pytest.TestReport) -> int:
    """Return 0 for a pass, 1 for a skip, and 2 for a failure, also one that is retried."""
    return {"passed": 0, "skipped": 1}.get(report.outcome, 2)

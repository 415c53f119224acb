"""One run of a command with the hooks in place, and the tests that they saw."""

import os
import tempfile
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, NamedTuple

import psutil
from msgspec import structs

from sitegen.gate import running
from sitegen.gate.hooks import HOOKS
from sitegen.gate.hooks.base import Setting
from sitegen.gate.journal import FOLDER_VARIABLE, Case, Journal, LeftOut, Outcome, Test
from sitegen.gate.matching import Workspace
from sitegen.gate.rerunning import overdue
from sitegen.git import TOKEN_FOR_GATE

_WATCH_SECONDS = 0.5


class Watched(NamedTuple):
    ending: running.Ending
    cases: list[Case]
    seeds: dict[str, dict[str, str]]  # by batch


@dataclass(frozen=True)
class Watcher:
    workspace: Workspace
    limit_seconds: float  # for one disabled test
    disabled_among: Callable[[Collection[Test]], set[Test]] = lambda tests: set()
    patterns: Collection[str] = ()  # of the reports that the command writes
    variables: Mapping[str, str] = field(default_factory=dict)
    limited_among: Callable[[Collection[Test]], set[Test]] | None = None  # in place of the disabled tests
    cache: Path | None = None

    def run(
        self,
        command: Sequence[str],
        left_out: LeftOut,
        *,
        output: IO[bytes] | None = None,
        is_wanted: Callable[[], bool] = lambda: True,
    ) -> Watched:
        """Run the command for as long as it `is_wanted`. Without `output`, it has this process's own streams."""
        with ExitStack() as stack:
            scratch = tempfile.TemporaryDirectory(prefix="sitegen-gate-", ignore_cleanup_errors=True)
            folder = Path(stack.enter_context(scratch))
            journal = Journal(folder, left_out, self.limit_seconds)
            environment = {name: value for name, value in os.environ.items() if name != TOKEN_FOR_GATE}
            environment |= {**self.variables, FOLDER_VARIABLE: str(folder)}
            setting = Setting(folder, environment, left_out, self.workspace, stack, self.patterns, self.cache)
            hooks = [hook(setting) for hook in HOOKS]
            changed = (name for name, value in environment.items() if os.environ.get(name) != value)
            environment["SITEGEN_VARIABLES"] = " ".join(changed)  # for a wrapper that drops them, as tox does
            watchdog = _Watchdog(journal, self.limit_seconds, self.limited_among or self.disabled_among)

            def may_go_on() -> bool:
                journal.answer(self.disabled_among)
                return watchdog.may_go_on() and is_wanted()

            ending = running.run(command, environment, may_go_on, output)
            journal.catch_up()
            cases = [
                *map(watchdog.explained, journal.cases()),
                *(case for hook in hooks for case in hook.cases()),
            ]
        return Watched(ending, cases, journal.seeds)


class _Watchdog:
    """Stops the command if a test with a time limit hangs."""

    def __init__(
        self, journal: Journal, limit_seconds: float, limited_among: Callable[[Collection[Test]], set[Test]]
    ) -> None:
        self._journal, self._limit_seconds, self._limited_among = journal, limit_seconds, limited_among
        self._next_look = 0.0
        self._hanging: set[Test] = set()

    def may_go_on(self) -> bool:
        if time.monotonic() >= self._next_look:
            self._journal.catch_up()
            slow = self._journal.running_for(self._limit_seconds)
            if alive := [test for test, pid in slow.items() if psutil.pid_exists(pid)]:
                self._hanging = self._limited_among(alive)
            self._next_look = time.monotonic() + _WATCH_SECONDS
        return not self._hanging

    def explained(self, case: Case) -> Case:
        """Return the case, as a failure if it hung. The tests that were stopped with it have not failed."""
        if case.outcome is Outcome.STARTED and case.test in self._hanging:
            return structs.replace(case, outcome=Outcome.FAILED, error=overdue(self._limit_seconds))
        return case

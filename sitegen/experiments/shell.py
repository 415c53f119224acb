"""Running shell commands in a checkout, within a budget of time, and leaving nothing behind."""

import os
import tempfile
import time
import uuid
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil

from sitegen.core.disabled import IN_EXPERIMENT
from sitegen.experiments.leftovers import Sweeper, end_processes
from sitegen.feedback import Feedback
from sitegen.gate.journal import Case, Test
from sitegen.gate.matching import Workspace
from sitegen.gate.watching import Watcher
from sitegen.text import plural, some_of

_OUTPUT_BYTES = 64_000
_SHARE_FOR_FILES = 0.1  # of the time left, for a run that only tells whose files are new


class OutOfTimeError(Exception):
    pass


class Execution(NamedTuple):
    code: int
    cases: list[Case]
    output: str  # the end of it
    seconds: float
    was_stopped: bool  # it hung


class Shell:
    def __init__(self, top: Path, sweeper: Sweeper, cache: Path) -> None:
        self._cache = cache
        self.workspace, self._sweeper = Workspace(top, None), sweeper
        self.deadline = float("inf")

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    @contextmanager
    def limited_to(self, seconds: float) -> Iterator[None]:
        outer = self.deadline
        self.deadline = min(outer, time.monotonic() + seconds)
        try:
            yield
        finally:
            self.deadline = outer

    def run(
        self,
        script: str,
        variables: Mapping[str, str] = {},
        *,
        run_limit: float = float("inf"),
        test_limit: float = float("inf"),
        limited_among: Callable[[Collection[Test]], set[Test]] | None = None,
    ) -> Execution:
        """Run the script in the current folder. A run or a test that exceeds its limit, in seconds, is stopped."""
        run_once = partial(self._run_once, script, variables, run_limit, test_limit, limited_among)
        execution = run_once()
        with suppress(OutOfTimeError):
            while (
                self._sweeper.is_in_doubt(script) and execution.seconds < _SHARE_FOR_FILES * self.seconds_left
            ):
                run_once()
        return execution

    def _run_once(
        self,
        script: str,
        variables: Mapping[str, str],
        run_limit: float,
        test_limit: float,
        limited_among: Callable[[Collection[Test]], set[Test]] | None,
    ) -> Execution:
        start, mark, earlier = time.monotonic(), uuid.uuid4().hex, set(psutil.pids())
        if start >= self.deadline:
            raise OutOfTimeError
        end = min(self.deadline, start + run_limit)
        # Hypothesis would replay an earlier run's failure, so that runs were not independent.
        variables = {
            **variables,
            IN_EXPERIMENT: mark,
            "HYPOTHESIS_STORAGE_DIRECTORY": str(self._cache / mark),
        }
        watcher = Watcher(
            self.workspace, test_limit, variables=variables, limited_among=limited_among, cache=self._cache
        )
        # In a file, since one argument cannot hold thousands of tests.
        with tempfile.NamedTemporaryFile(suffix=".sh") as file, tempfile.TemporaryFile() as output:
            file.write(os.fsencode(script))
            file.flush()
            try:
                ending, cases, _ = watcher.run(
                    ["sh", file.name], {}, output=output, is_wanted=lambda: time.monotonic() < end
                )
            finally:
                end_processes(mark, earlier)
                self._sweeper.after_run(script)
            output.seek(max(output.seek(0, os.SEEK_END) - _OUTPUT_BYTES, 0))
            text = output.read().decode(errors="replace")
        if ending.was_interrupted:
            raise KeyboardInterrupt
        if ending.was_stopped and self.seconds_left <= 0:
            raise OutOfTimeError
        return Execution(ending.code, cases, text, time.monotonic() - start, ending.was_stopped)


@contextmanager
def shell_in(top: Path, feedback: Feedback) -> Iterator[Shell]:
    sweeper = Sweeper(top)
    try:
        with tempfile.TemporaryDirectory(prefix="sitegen-", ignore_cleanup_errors=True) as cache:
            yield Shell(top, sweeper, Path(cache))
    finally:
        returned, kept, folder = sweeper.finish()
        if returned:
            feedback.note(
                f"{plural(len(returned), 'new file')} may be yours, and so went back into the checkout after the "
                f"runs: {some_of(returned)}."
            )
        if kept:
            feedback.note(f"What else appeared in the checkout is in {folder}: {some_of(kept)}.")

"""`skips --try`: take the skips off in a copy of the checkout, and see which tests pass now."""

import os
import shutil
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import chdir, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from sitegen import runners
from sitegen.experiments.commands import is_case_of, spelling_for
from sitegen.feedback import Feedback
from sitegen.gate.journal import Case, Outcome
from sitegen.gate.matching import Workspace
from sitegen.gate.rerunning import DIED
from sitegen.gate.running import Ending
from sitegen.gate.watching import Watcher
from sitegen.git import git
from sitegen.marks.scanning import decoded, encoded
from sitegen.model import Edit, Mark
from sitegen.runners import Checkout, ProjectCommand, Spelling
from sitegen.runners.names import SourceTest
from sitegen.signatures import Analyser
from sitegen.signatures.values import redact_output

Finding = Literal["passes", "flaky", "fails", "unknown"]


class Candidate(NamedTuple):
    """A skipped test, and the command that runs it alone."""

    test: Spelling
    marks: list[Mark]
    command: str | None

    @property
    def name(self) -> str:
        return runners.named(self.test.runner).label(self.test)

    @property
    def obstacle(self) -> str:
        if not all(mark.removal for mark in self.marks):
            return "Without its skip, nothing of the test would be left."
        return "" if self.command else "No command is known that runs it alone."


@dataclass
class Trial:
    candidate: Candidate
    passed: int = 0
    failed: int = 0
    error: str = ""  # of its first failure
    doubt: str = ""  # why the runs do not tell

    @property
    def runs(self) -> int:
        return self.passed + self.failed

    @property
    def finding(self) -> Finding:
        if self.failed:
            return "flaky" if self.passed else "fails"
        return "unknown" if self.doubt else "passes"


class _Run(NamedTuple):
    ending: Ending
    own: list[Case]  # those of the test
    other_error: str  # or else all that the command printed


def candidates(
    marks: Iterable[Mark], checkout: Checkout, commands: Sequence[ProjectCommand]
) -> list[Candidate]:
    """Return the tests of the plain skips."""
    by_test: dict[SourceTest, list[Mark]] = defaultdict(list)
    for mark in marks:
        for test in mark.tests if mark.kind == "skip" else ():
            if test.path:
                by_test[test].append(mark)
    found = []
    for test, own in by_test.items():
        spelling = spelling_for(test, checkout, commands)
        command = runners.named(spelling.runner).command(spelling, checkout, commands)
        found.append(Candidate(spelling, own, command.text if command else None))
    return found


class Experiment:
    def __init__(
        self, top: Path, runs: int, limit_seconds: float, analyser: Analyser, feedback: Feedback
    ) -> None:
        self._top, self._runs, self._limit_seconds = top, runs, limit_seconds
        self._analyser, self._feedback = analyser, feedback

    def trials(self, wanted: Sequence[Candidate]) -> Iterator[Trial]:
        """Yield the trial of each test as it ends."""
        with tempfile.TemporaryDirectory(prefix="sitegen-try-", ignore_cleanup_errors=True) as scratch:
            copy = Path(scratch, self._top.name).resolve()
            self._feedback.progress("Copying the checkout")
            _copy_checkout(self._top, copy)
            variables = _variables(self._top, copy)
            watcher = Watcher(Workspace(copy, None), self._limit_seconds, variables=variables)
            trials = [Trial(candidate, doubt=candidate.obstacle) for candidate in wanted]
            for trial in trials:
                if not trial.doubt:
                    self._feedback.progress(f"Checking that its mark skips {trial.candidate.name}")
                    self._check_control(trial, watcher)
            marks = {mark for trial in trials if not trial.doubt for mark in trial.candidate.marks}
            _write_without(marks, self._top, copy)
            for number, trial in enumerate(trials, 1):
                while not (trial.doubt or trial.finding == "flaky") and trial.runs < self._runs:
                    self._feedback.progress(
                        f"Test {number} of {len(trials)}, run {trial.runs + 1}: {trial.candidate.name}"
                    )
                    self._count(trial, self._run(trial, watcher))
                yield trial

    def _check_control(self, trial: Trial, watcher: Watcher) -> None:
        """See that the command does not run it while the mark is there. It may reach a namesake, or another copy."""
        outcomes = {case.outcome for case in self._run(trial, watcher).own}
        if outcomes and Outcome.SKIPPED not in outcomes:
            trial.doubt = "Its command runs a test of that name even with the mark, so that is another test."

    def _run(self, trial: Trial, watcher: Watcher) -> _Run:
        deadline = time.monotonic() + self._limit_seconds
        with tempfile.TemporaryFile() as output, chdir(watcher.workspace.top):
            command = "sh", "-c", trial.candidate.command or ""
            ending, cases, _ = watcher.run(
                command, {}, output=output, is_wanted=lambda: time.monotonic() < deadline
            )
            output.seek(0)
            log = output.read().decode(errors="replace")
        if ending.was_interrupted:
            raise KeyboardInterrupt
        own = [case for case in cases if is_case_of(case, trial.candidate.test, watcher.workspace)]
        return _Run(ending, own, next((case.error for case in cases if case.has_failed), log))

    def _count(self, trial: Trial, run: _Run) -> None:
        ending, own, other_error = run
        errors = [case.error for case in own if case.has_failed]
        errors += [error for case in own for error in case.retried]
        is_unfinished = any(case.outcome is Outcome.STARTED for case in own)
        if ending.was_stopped:
            trial.failed += 1
            trial.doubt = trial.error = f"It did not end within {self._limit_seconds:g} seconds."
        elif errors or is_unfinished:
            trial.failed += 1
            trial.passed += not is_unfinished and not any(case.has_failed for case in own)  # on a retry
            trial.error = trial.error or (self._headline(errors[0], trial) if errors else DIED)
        elif ending.code:
            what = "It passed, but the command failed" if own else "The command failed before it ran the test"
            trial.doubt = f"{what}: {self._headline(other_error, trial)}"
        elif any(case.outcome is Outcome.PASSED for case in own):
            trial.passed += 1
        elif own:
            trial.doubt = f"Something else skips it too. {self._headline(own[0].error, trial)}".strip()
        else:
            trial.doubt = f"The command did not run it: {trial.candidate.command}"

    def _headline(self, text: str, trial: Trial) -> str:
        if not text.strip():
            return ""
        return (
            self._analyser.analyse(redact_output(text), trial.candidate.test.id.name).signatures[0].plain_line
        )


def ready_marks(trials: Sequence[Trial], wanted: Sequence[Candidate]) -> set[Mark]:
    """Return the marks under which every test has passed."""
    passing = {trial.candidate.test for trial in trials if trial.finding == "passes"}
    needed = {mark for each in wanted if each.test not in passing for mark in each.marks}
    return {mark for each in wanted for mark in each.marks} - needed


def patch_without(marks: set[Mark], top: Path) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        for path in {mark.path for mark in marks}:
            for side in "ab":
                Path(scratch, side, path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(top / path, Path(scratch, side, path))
        _write_without(marks, top, Path(scratch, "b"))
        options = "--no-index", "--no-prefix", "--no-color", "--no-ext-diff", "--binary", "--unified=3"
        command = "git", "-c", "core.autocrlf=false", "diff", *options, "a", "b"
        return subprocess.run(command, cwd=scratch, capture_output=True, check=False).stdout


def _copy_checkout(top: Path, copy: Path) -> None:
    """Copy every file, with the installed packages. Through a link, a test could write to the original."""
    has_git = (top / ".git").exists()
    if has_git:
        git("clone", "--quiet", "--shared", "--no-checkout", str(top), str(copy))
        git("remote", "remove", "origin", cwd=copy)
        git("reset", "--quiet", cwd=copy)
    with suppress(shutil.Error):  # for sockets and the like, after all else is copied
        left_out = shutil.ignore_patterns(".git", ".sitegen", "__pycache__", copy.parent.name)
        shutil.copytree(top, copy, symlinks=True, ignore=left_out, dirs_exist_ok=True)


def _variables(top: Path, copy: Path) -> dict[str, str]:
    """Return what keeps a run inside the copy. A Python package that is installed as editable leads to the original."""
    folders = [os.path.abspath(each) for each in os.environ.get("PYTHONPATH", "").split(os.pathsep) if each]  # noqa: PTH100
    moved = [
        str(copy / Path(each).relative_to(top)) if Path(each).is_relative_to(top) else each
        for each in folders
    ]
    return {
        "PYTHONPATH": os.pathsep.join([*moved, str(copy)]),
        "PYTHONPYCACHEPREFIX": str(copy.parent / "bytecode"),
        "PYTHONDONTWRITEBYTECODE": "",
        "REENABLED_ISSUES": "all",
    }


def _write_without(marks: Iterable[Mark], top: Path, target: Path) -> None:
    edits: dict[str, set[Edit]] = defaultdict(set)
    for mark in marks:
        if mark.removal:
            edits[mark.path].add(mark.removal)
    for path, own in edits.items():
        data = (top / path).read_bytes()
        text = decoded(data)
        limit = len(text)
        # Two items of a list may both take the comma between them.
        for start, end, new in sorted(own, reverse=True):
            text, limit = text[:start] + new + text[min(end, limit) :], start
        (target / path).write_bytes(encoded(text, like=data))

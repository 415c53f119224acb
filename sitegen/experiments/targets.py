"""The test under experiment, and the shell command for each condition. What runs is the very text that is printed."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from sitegen import runners
from sitegen.experiments.shell import Execution, Shell
from sitegen.gate.journal import Test
from sitegen.model import Condition
from sitegen.runners import ProjectCommand, Spelling
from sitegen.runners.commands import Selection

ALONE = Condition()

_FOR_EVER = 1000  # runs of a neighbour in one process, which is then started again
_SHELL_SYNTAX = re.compile(r"[;&|<>(`]")
_ASSIGNMENT = re.compile(r"\w+=")
_HOOKS_VARIABLE = re.compile(r"(?<![\w$])(PYTHONPATH|NODE_OPTIONS)=")


class Scan(NamedTuple):
    suspects: Sequence[str]  # to run first
    done: Sequence[str]  # to leave out
    wanted: str  # `passed` or `failed`
    limit: int  # seconds for one try
    is_quick: bool  # it may leave tests `untried`


class Target:
    """A test of any runner. Only its environment can be changed."""

    is_python = False
    is_injectable = False  # `perturb` can seed it and set its clock
    repeats = False  # its runner can run it twice in one process
    takes_order = False  # if not, its runner may take the seed of an order
    shuffles = False
    can_be_serial = False
    runs_in_parallel = False  # in the project's own suite
    needs_wrapper = False

    def __init__(
        self, name: str, own: ProjectCommand, arguments: Sequence[str], tests: set[Test], shell: Shell
    ) -> None:
        """`tests`: what the hooks call it. With none, the command's exit code stands for the test."""
        self.name, self.tests, self._shell = name, tests, shell
        self._own, self._arguments = own, list(arguments)
        self._runner = runners.named(next((test.runner for test in tests), ""))
        self.is_python = any(test.runner in ("pytest", "unittest") for test in tests) or not tests

    def start(self) -> Execution | None:
        """Return its run alone, if finding the test took one."""
        return None

    def is_it(self, test: Test) -> bool:
        return test in self.tests

    def company(self) -> list[str]:
        """Return the other tests that can run in its process, in their usual order."""
        return []

    def scan(self, request: Scan) -> dict[str, str]:
        """Return tests that ran in one process, each with this one's outcome after it, up to the wanted one."""
        return {}

    def neighbours(self) -> list[str]:
        """Return what may run in another process meanwhile, the nearest first."""
        return []

    def name_of(self, test: Test) -> str:
        return test.name

    def neighbour_of(self, test: Test) -> str:
        return self.name_of(test)

    def pins(self, variable: str) -> str:
        """Return the value that the project's own command gives the variable, if any."""
        match = re.search(rf"(?<!\w){variable}=(\S+)", self._own.run)
        return match[1] if match else ""

    def command(self, condition: Condition) -> str:
        own, prefix = self._own, ""
        for name, value in (("TZ", condition.zone), ("PYTHONHASHSEED", condition.hash_seed)):
            if value not in ("", None):
                setting = f"{name}={shlex.quote(str(value))}"
                if pinned := self.pins(name):
                    own = own._replace(run=own.run.replace(f"{name}={pinned}", setting))
                else:
                    prefix += f"{setting} "
        line = self._runner.uncached(filled(own, self._selecting(condition)))
        options = [*self._options(condition), *self._beside(condition.beside)]
        is_wrapped = options or self.needs_wrapper
        if (prefix or is_wrapped) and _SHELL_SYNTAX.search(own.run):
            line = shlex.join(["sh", "-c", line])
        if is_wrapped:
            line = _perturbed(options, line)
        return in_folder(own, prefix + line, self._shell)

    def _selecting(self, condition: Condition) -> list[str]:
        return self._arguments

    def _selecting_neighbours(self, names: Sequence[str], times: int) -> str:
        return filled(self._own, self._arguments)

    def _options(self, condition: Condition) -> Iterator[str]:
        """Yield those of `perturb`."""
        if condition.random_seed is not None:
            yield f"--random-seed={condition.random_seed}"
        if condition.clock:
            yield f"--clock={condition.clock}"
        if condition.pauses:
            yield f"--pauses={condition.pauses}"
        if condition.late_threads:
            yield f"--late-threads={condition.late_threads}"
        if condition.is_starved:
            yield "--starve"

    def _beside(self, names: Sequence[str]) -> list[str]:
        if not names:
            return []
        if self.repeats and len(names) == 1:  # it is at work before the test starts, and all the while
            return ["--head-start=500", "--beside", self._selecting_neighbours(names, _FOR_EVER)]
        return ["--beside", self._selecting_neighbours(names, 1)]

    def _repeated(self, arguments: Sequence[str], times: int) -> str:
        line = filled(self._own, arguments)
        if times == 1:
            return line
        if _SHELL_SYNTAX.search(self._own.run):
            line = shlex.join(["sh", "-c", line])
        return _perturbed([f"--times={times}"], line)


def filled(own: ProjectCommand, arguments: Sequence[str]) -> str:
    """Return the command for these arguments, to be run in its own folder."""
    return _local(own).for_tests(Selection(arguments)).text


def alone(test: Spelling, commands: Sequence[ProjectCommand], shell: Shell) -> str | None:
    """Return the command on the test's page, in a form that the hooks see from the current folder."""
    runner = runners.named(test.runner)
    hooked = [_local(each)._replace(folder=each.folder) for each in commands]
    command = runner.command(test, shell.workspace.checkout, hooked)
    return in_folder(ProjectCommand(""), runner.uncached(command.text), shell) if command else None


def whole_suite(own: ProjectCommand, shell: Shell, *arguments: str) -> str:
    return in_folder(own, _local(own).for_suite(*arguments), shell)


def in_folder(own: ProjectCommand, line: str, shell: Shell) -> str:
    folder = os.path.relpath(shell.workspace.top / own.place)
    return line if folder == "." else f"(cd {shlex.quote(folder)} && {line})"


def nearest_first(names: Iterable[str], own: str) -> list[str]:
    """Sort the names of tests or files by how much of their start they share with this one."""
    return sorted(names, key=lambda name: -len(os.path.commonprefix([name, own])))  # noqa: RUF071


def looped(command: str, times: int) -> str:
    """Return a command that fails as soon as one of so many runs does."""
    return f"(for _ in $(seq {times}); do {command} || exit; done)"


def _local(own: ProjectCommand) -> ProjectCommand:
    """Return the command without its folder, and adding to the variables that would shut the hooks out."""

    def extended(match: re.Match[str]) -> str:
        name = match[1]
        return f'{name}="${{{name}:+${name}{os.pathsep if name == "PYTHONPATH" else " "}}}"'

    return own._replace(folder="", run=_HOOKS_VARIABLE.sub(extended, own.run))


def _perturbed(options: Sequence[str], line: str) -> str:
    return (
        f"{shlex.join([*_launcher(), 'perturb', *options])} -- {'env ' * bool(_ASSIGNMENT.match(line))}{line}"
    )


def _launcher() -> list[str]:
    """Return the shortest way to start this very sitegen."""
    script, on_path = Path(sys.executable).with_name("sitegen"), shutil.which("sitegen")
    if on_path and Path(on_path).resolve() in (script.resolve(), Path(sys.argv[0]).resolve()):
        return ["sitegen"]
    return [str(script)] if script.exists() else [sys.executable, "-P", "-m", "sitegen"]

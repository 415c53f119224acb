"""A test of pytest, which takes its tests in any order. `injected/python/sitegen_survey.py` is the other end."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from sitegen.experiments.shell import Execution, OutOfTimeError, Shell
from sitegen.experiments.targets import ALONE, Scan, Target, nearest_first, whole_suite
from sitegen.gate.journal import Test
from sitegen.model import Condition
from sitegen.runners import ProjectCommand

_WITH_RANDOMLY = "--randomly-dont-reorganize"  # that plugin also seeds each test


class Survey(Struct):
    arguments: list[str] = []
    retries: bool = False
    has_hypothesis: bool = False
    in_tox: bool = False
    tests: list[tuple[str, Test]] = []  # each with the argument that selects it
    scanned: list[tuple[str, str]] = []


def surveyed(
    script: str, shell: Shell, scan: dict[str, Any] | None = None
) -> tuple[Execution | None, Survey]:
    """Run pytest, and return what it told. A scan that runs out of time has no execution."""
    with tempfile.TemporaryDirectory(prefix="sitegen-survey-") as scratch:
        folder, execution, survey = Path(scratch), None, Survey()
        if scan:
            (folder / "scan.json").write_bytes(msgspec.json.encode(scan))
        with suppress(OutOfTimeError) if scan else nullcontext():
            execution = shell.run(script, {"SITEGEN_SURVEY": scratch})
        with suppress(OSError, msgspec.DecodeError):
            survey = msgspec.json.decode((folder / "survey.json").read_bytes(), type=Survey)
            survey.scanned = msgspec.json.Decoder(tuple[str, str]).decode_lines(
                (folder / "scanned").read_bytes()
            )
    return execution, survey


class PytestTarget(Target):
    is_injectable = repeats = takes_order = True

    def __init__(self, argument: str, own: ProjectCommand, shell: Shell) -> None:
        super().__init__(argument, own, [argument], set(), shell)
        self._plainly: list[str] = []
        self._seed_options: list[str] = []  # of the plugins that have random numbers of their own
        self._names: dict[Test, str] = {}
        self._suite: list[str] | None = None

    def start(self) -> Execution | None:
        while True:
            command = self.command(ALONE)
            execution, survey = surveyed(command, self._shell)
            self._plainly += (each for each in survey.arguments if each not in self._plainly)
            self.runs_in_parallel = "-n0" in self._plainly
            seeded = {
                "--randomly-seed": _WITH_RANDOMLY in self._plainly,
                "--hypothesis-seed": survey.has_hypothesis,
            }
            self._seed_options = [option for option, is_used in seeded.items() if is_used]
            self.needs_wrapper |= survey.retries or survey.in_tox
            self._names = {test: name for name, test in survey.tests}
            # A script may run its whole suite, whatever it is given.
            self.tests = {test for name, test in survey.tests if self._selects(name)}
            if self.command(ALONE) == command:
                return execution

    def company(self) -> list[str]:
        if self._suite is None:
            self._note(surveyed(self._whole_suite("--collect-only"), self._shell)[1])
        return self._suite or []

    def scan(self, request: Scan) -> dict[str, str]:
        targets = [self._names[test] for test in self.tests]
        _, survey = surveyed(self._whole_suite(), self._shell, {"targets": targets, **request._asdict()})
        if survey.tests:
            self._note(survey)
        return dict(survey.scanned)

    def neighbours(self) -> list[str]:
        return nearest_first(self.company(), self.name)

    def name_of(self, test: Test) -> str:
        return self._names.get(test, test.name)

    def _selects(self, name: str) -> bool:
        return name == self.name or name.startswith((f"{self.name}[", f"{self.name}::"))

    def _note(self, survey: Survey) -> None:
        self._names |= {test: name for name, test in survey.tests}
        self._suite = [name for name, test in survey.tests if test not in self.tests]

    def _whole_suite(self, *arguments: str) -> str:
        return whole_suite(self._own, self._shell, *self._plainly, *arguments)

    def _selecting(self, condition: Condition) -> list[str]:
        arguments = [*self._plainly, *condition.company, self.name]
        if condition.only_imports:
            arguments += (f"--deselect={name}" for name in condition.company)
        if condition.random_seed is not None:
            arguments[:0] = (f"{option}={condition.random_seed}" for option in self._seed_options)
        return arguments

    def _selecting_neighbours(self, names: Sequence[str], times: int) -> str:
        return self._repeated([*self._plainly, *names], times)

    def _options(self, condition: Condition) -> Iterator[str]:
        yield from super()._options(condition)
        if condition.times > 1:
            yield f"--times={condition.times}"

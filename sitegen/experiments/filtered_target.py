"""A test of Go or JavaScript. These runners take a pattern of names, and keep their own order or that of a seed."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sitegen import runners
from sitegen.experiments.shell import Shell
from sitegen.experiments.targets import Target, filled, in_folder, nearest_first, whole_suite
from sitegen.gate.journal import Case, Outcome, Test
from sitegen.model import Condition
from sitegen.runners import ProjectCommand, Spelling


class Dialect(NamedTuple):
    before_files: tuple[str, ...] = ()
    shuffle: tuple[str, ...] = ()  # each is formatted with the seed
    serial: str = ""
    shares_process: bool = False  # among files
    plainly: tuple[str, ...] = ()  # one test cannot reach a threshold of coverage


DIALECTS = {
    "go": Dialect(shuffle=("-shuffle={}",), serial="-parallel=1"),
    "jest": Dialect(
        ("--runTestsByPath",),
        ("--randomize", "--seed={}"),
        "--maxConcurrency=1",
        plainly=("--coverage=false",),
    ),
    "vitest": Dialect(
        (),
        ("--sequence.shuffle.tests", "--sequence.seed={}"),
        "--maxConcurrency=1",
        plainly=("--coverage.enabled=false",),
    ),
    "node": Dialect(("--test",), ("--test-random-seed={}",)),
    "mocha": Dialect(shares_process=True),
}

_NAME_FILTER = re.compile(
    r"[\s:](?:-[tgf]|--?run|--?skip|--f?grep|--testNamePattern|--test-(?:name|skip)-pattern)[= ]"
)
_NEVER_CACHED = "-count=1"


def has_filter(own: ProjectCommand) -> bool:
    """Return whether its suite is only some tests of its files. No other may then be run, since it may do harm."""
    return bool(_NAME_FILTER.search(own.run))


def unit_of(path: str, runner: str, own: ProjectCommand) -> str:
    """Return the argument for what gets a process of its own: a file, or Go's package."""
    inside = path.removeprefix(f"{own.place}/")
    return f"./{posixpath.dirname(inside)}" if runner == "go" else inside


def selecting_units(units: Iterable[str], runner: str) -> list[str]:
    return [*DIALECTS[runner].before_files, *units, *([_NEVER_CACHED] if runner == "go" else [])]


class FilteredTarget(Target):
    def __init__(self, test: Test, own: ProjectCommand, shell: Shell) -> None:
        self._shell, self._spellings = shell, dict[Test, Spelling]()
        self._spelling = self._spelled(test)
        self._runner, self._dialect = runners.named(test.runner), DIALECTS[test.runner]
        super().__init__(self._runner.label(self._spelling), own, [], {test}, shell)
        self.repeats, self.is_injectable = test.runner == "go", test.runner != "go"
        self.shuffles, self.can_be_serial = bool(self._dialect.shuffle), bool(self._dialect.serial)
        self.runs_in_parallel = not self._dialect.shares_process or own.has_option("--parallel")
        self._unit = unit_of(self._spelling.path, test.runner, own)
        self._suite: list[Case] | None = None
        self._company: dict[str, Spelling] | None = None

    def is_it(self, test: Test) -> bool:
        return any(self._is_within(test, own) for own in self.tests)

    def company(self) -> list[str]:
        if self._company is None:
            if self._dialect.shares_process:
                cases = self._of_suite()
            elif has_filter(self._own):
                cases = [case for case in self._of_suite() if self.neighbour_of(case.test) == self._unit]
            else:
                line = filled(self._own, selecting_units([self._unit], self._runner.id))
                cases = self._shell.run(in_folder(self._own, line, self._shell)).cases
            self._company = self._others_in(cases)
        return list(self._company)

    def neighbours(self) -> list[str]:
        if has_filter(self._own):
            return []
        tests = (case.test for case in self._of_suite() if self._spelled(case.test).path)
        return nearest_first(sorted(set(map(self.neighbour_of, tests)) - {self._unit}), self._unit)

    def _of_suite(self) -> list[Case]:
        if self._suite is None:
            self._suite = self._shell.run(whole_suite(self._own, self._shell)).cases
        return self._suite

    def name_of(self, test: Test) -> str:
        return self._runner.label(self._spelled(test))

    def neighbour_of(self, test: Test) -> str:
        return unit_of(self._spelled(test).path, self._runner.id, self._own)

    def _spelled(self, test: Test) -> Spelling:
        if test not in self._spellings:
            self._spellings[test] = self._shell.workspace.spelling_of(test)
        return self._spellings[test]

    def _is_within(self, test: Test, outer: Test) -> bool:
        is_subtest = test.suite == outer.suite and outer.name in self._runner.parents(test.name)
        return test == outer or is_subtest

    def _others_in(self, cases: Sequence[Case]) -> dict[str, Spelling]:
        ran = [case.test for case in cases if case.outcome is not Outcome.SKIPPED]
        parents = {name for test in ran for name in self._runner.parents(test.name)}
        others = (test for test in ran if not self.is_it(test) and test.name not in parents)
        spellings = {self.name_of(test): self._spelled(test) for test in others}
        return {name: each for name, each in spellings.items() if not self._runner.is_outside_tests(each)}

    def _selecting(self, condition: Condition) -> list[str]:
        """Join the arguments that would select each test alone. The test's own file comes last."""
        others = [(self._company or {})[name] for name in condition.company]
        files: dict[str, None] = {}
        patterns, option = [], ""
        for test in (*others, self._spelling):
            selection = self._runner.select(test, self._shell.workspace.checkout, self._own)
            for argument in _joined(selection.arguments if selection else ()):
                if "=^" in argument and argument.startswith("-"):
                    option, _, pattern = argument.partition("=")
                    patterns.append(pattern)
                else:
                    files[argument] = None
        arguments = [f"-count={condition.times}" if each == _NEVER_CACHED else each for each in files]
        if self._dialect.shares_process:
            arguments.sort(key=lambda argument: argument == self._unit)
        options = [f"{option}={'|'.join(dict.fromkeys(patterns))}", *self._dialect.plainly]
        if condition.shuffle is not None:
            options += (each.format(condition.shuffle) for each in self._dialect.shuffle)
        if condition.is_serial:
            options.append(self._dialect.serial)
        # Node takes what follows a file for that file's own arguments.
        return [*options, *arguments] if self._runner.id == "node" else [*arguments, *options]

    def _selecting_neighbours(self, names: Sequence[str], times: int) -> str:
        arguments = selecting_units(names, self._runner.id)
        if list(names) == [self.name]:
            arguments = self._selecting(Condition())
        return filled(self._own, [f"-count={times}" if each == _NEVER_CACHED else each for each in arguments])


def _joined(arguments: Sequence[str]) -> Sequence[str]:
    """Return them with Go's pattern as one argument, like the others'."""
    return [*arguments[:-2], f"-run={arguments[-1]}"] if "-run" in arguments else arguments

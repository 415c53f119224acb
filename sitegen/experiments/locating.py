"""From what a person calls a test to the test itself. Its runner is asked, since only that knows all the names."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from sitegen import runners
from sitegen.client.show import find, the_one
from sitegen.client.site import NamedTest
from sitegen.errors import SitegenError
from sitegen.experiments.commands import is_case_of, spelling_for
from sitegen.experiments.filtered_target import DIALECTS, FilteredTarget, has_filter, selecting_units, unit_of
from sitegen.experiments.pytest_target import PytestTarget, surveyed
from sitegen.experiments.shell import Execution, Shell
from sitegen.experiments.targets import Target, alone, filled, in_folder, whole_suite
from sitegen.gate.journal import Test
from sitegen.runners import ProjectCommand, Spelling
from sitegen.runners.addresses import spelling_at
from sitegen.runners.base import Runner
from sitegen.runners.names import SourceTest
from sitegen.text import shorten

_MOST_FILES = 10
_LINES_SHOWN = 15


class _Listed(NamedTuple):
    tests: list[Test]  # one for each of Playwright's projects
    command: ProjectCommand
    argument: str  # which selects it, if its runner tells that


def locate(query: str, commands: Sequence[ProjectCommand], shell: Shell, *, is_given: bool) -> Target:
    """Return the test. `is_given`: the commands are from the command line, so they are meant for this test."""
    if spelling := spelling_at(query, shell.workspace.checkout):
        return _at_address(spelling, commands, shell, is_given=is_given)
    top, (file, colons, inside) = shell.workspace.top, query.partition("::")
    path = next((each for each in (Path(file), top / file) if colons and os.path.isfile(each)), None)  # noqa: PTH113
    if path and (found := _runner_for(os.path.relpath(path.resolve(), top), "pytest", commands, shell)):
        own = found[1]
        if own.runner != "unittest" and path.suffix == ".py":
            return PytestTarget(f"{os.path.relpath(path.resolve(), top / own.place)}::{inside}", own, shell)

    listed: dict[NamedTest, _Listed] = {}
    last = None
    for listings in (_of_likely_files(query, commands, shell), _of_whole_suites(commands, shell)):
        for own, script in dict.fromkeys(listings):
            last, tests = _list(script, shell)
            for argument, test in tests:
                listed.setdefault(_named(test, shell), _Listed([], own, argument)).tests.append(test)
        if matches := find(query, list(listed), None):
            functions = {listed[each].argument.partition("[")[0] for each in matches}
            if len(matches) > 1 and len(functions) == 1 and all(functions):  # its parameters
                return PytestTarget(functions.pop(), listed[matches[0]].command, shell)
            found_tests, own, argument = listed[the_one(query, matches, None)]
            if argument:
                return PytestTarget(argument, own, shell)
            return _target(shell.workspace.spelling_of(found_tests[0]), found_tests, [own, *commands], shell)
    if is_given and last and not listed and _is_unknown(commands):
        return Target(query, ProjectCommand(commands[0].for_suite()), [], set(), shell)
    if listed:
        the_one(query, list(listed), None, unknown="The tests that ran have no such name.")
    raise SitegenError(
        f"No test was found as “{shorten(query, 200)}”. Run this in the project's checkout, and give the command "
        f"that runs its tests after `--`.{printed(last) if last else ''}"
    )


def _at_address(
    test: Spelling, commands: Sequence[ProjectCommand], shell: Shell, *, is_given: bool
) -> Target:
    """Return the test, as the hooks see it when the command on its page runs."""
    runner = runners.named(test.runner)
    if not (script := alone(test, commands, shell)):
        raise SitegenError(f"No command is known that runs {runner.label(test)} alone.")
    execution = shell.run(script)
    if ran := [case.test for case in execution.cases if is_case_of(case, test, shell.workspace)]:
        if not runner.programs:  # its report did not tell the build tool
            test = test._replace(runner=ran[0].runner)
        return _target(test, ran, commands, shell)
    if is_given and not execution.cases and _is_unknown(commands):
        return Target(runner.label(test), ProjectCommand(commands[0].for_suite()), [], set(), shell)
    raise SitegenError(f"This did not run the test: {script}{printed(execution)}")


def printed(execution: Execution) -> str:
    lines = execution.output.rstrip().splitlines()[-_LINES_SHOWN:]
    return (
        "\nThe command printed:\n" + "\n".join(f"    {shorten(line, 300)}" for line in lines) if lines else ""
    )


def _runner_for(
    path: str, runner_id: str, commands: Sequence[ProjectCommand], shell: Shell
) -> tuple[Runner, ProjectCommand] | None:
    """Return the runner of a file's tests, and its command."""
    checkout = shell.workspace.checkout
    spelling = spelling_for(SourceTest(path, ("test",), runner_id), checkout, commands)
    runner = runners.named(spelling.runner)
    own = runner.project_command(spelling, checkout, commands)
    return (runner, own) if own else None


def _of_likely_files(
    query: str, commands: Sequence[ProjectCommand], shell: Shell
) -> Iterator[tuple[ProjectCommand, str]]:
    """Yield a way to list each of the files that the query names, or else that declare the most of its words."""
    checkout, fits = shell.workspace.checkout, {}
    sources = [path for path in sorted(checkout.paths) if runners.readers_of(path)]
    for path in [each for each in sources if each in query] or sources:
        names = (name for name in checkout.declared_in(path) if name in query)
        said = [name for name in names if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", query)]
        if said or path in query:
            fits[path] = sum(map(len, said))
    best = [path for path, fit in fits.items() if fit == max(fits.values())]
    for path in best[:_MOST_FILES]:
        language = runners.readers_of(path)[0].language
        found = _runner_for(path, "pytest" if language == "python" else language, commands, shell)
        if not found:
            continue
        runner, own = found
        if runner.id in DIALECTS and not has_filter(own):
            arguments = selecting_units([unit_of(path, runner.id, own)], runner.id)
        elif runner.id == "pytest" and own.runner != "unittest":
            arguments, own = ["--collect-only", unit_of(path, runner.id, own)], own._replace(runner="pytest")
        else:
            continue
        yield own, in_folder(own, filled(own, arguments), shell)


def _of_whole_suites(
    commands: Sequence[ProjectCommand], shell: Shell
) -> Iterator[tuple[ProjectCommand, str]]:
    is_unknown = _is_unknown(commands)
    for own in commands[:1] if is_unknown else commands:
        arguments = ["--collect-only"] if own.runner == "pytest" and not is_unknown else []
        yield own, whole_suite(own, shell, *arguments)


def _is_unknown(commands: Sequence[ProjectCommand]) -> bool:
    """Return whether they are one command whose runner cannot be told, which then stands for any."""
    return len({command.run for command in commands}) == 1 < len(commands)


def _list(script: str, shell: Shell) -> tuple[Execution | None, list[tuple[str, Test]]]:
    """Return the script's tests, each with the argument that selects it if its runner tells that."""
    execution, survey = surveyed(script, shell)
    return execution, survey.tests or [("", case.test) for case in (execution.cases if execution else ())]


def _named(test: Test, shell: Shell) -> NamedTest:
    each = shell.workspace.spelling_of(test)
    label = runners.named(each.runner).label(each)
    place = each.suite, each.file, each.runner, each.root, each.path
    return NamedTest(each.id.name, *place, title=label, url="", issues=())


def _target(test: Spelling, ran: Sequence[Test], commands: Sequence[ProjectCommand], shell: Shell) -> Target:
    """Return the target for a test that the hooks have seen as `ran`."""
    runner, checkout = runners.named(test.runner), shell.workspace.checkout
    own = runner.project_command(test, checkout, commands) or commands[0]
    if runner.id in DIALECTS and shell.workspace.spelling_of(ran[0]).path:
        is_subtest = test.id.name in runner.parents(ran[0].name)
        itself = structs.replace(ran[0], name=test.id.name) if is_subtest else ran[0]
        return FilteredTarget(itself, own, shell)
    if selection := runner.select(test, checkout, own):
        return Target(runner.label(test), own, selection.arguments, set(ran), shell)
    return Target(runner.label(test), ProjectCommand(own.for_suite()), [], set(ran), shell)

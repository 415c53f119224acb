"""The command that a person gives for an experiment, and the tests that it runs."""

import re
import shlex
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import get_args

from sitegen import runners
from sitegen.gate.journal import Case
from sitegen.gate.matching import Workspace
from sitegen.runners import Checkout, Spelling
from sitegen.runners.base import literally
from sitegen.runners.commands import Program, ProjectCommand
from sitegen.runners.names import SourceTest, words
from sitegen.starter.tracing import trace


def commands_from(given: Sequence[str], top: Path, paths: Collection[str]) -> list[ProjectCommand]:
    """Return a command for the whole suite in a form that can run single tests.

    If its runner cannot be told, it stands for any, and gets the tests at its end.
    """
    script, here = shlex.join(given), Path.cwd().resolve()
    folder = here.relative_to(top).as_posix() if top in here.parents else ""
    known = [each for each in trace(script, top, paths, folder, {}).commands if each.runner != "other"]
    return known or [ProjectCommand(script, program, folder) for program in get_args(Program)]


def spelling_for(test: SourceTest, checkout: Checkout, commands: Sequence[ProjectCommand]) -> Spelling:
    """Return the test as the runner of one of the commands spells it, or else as its likeliest runner does."""
    programs = {command.runner for command in commands}
    spellings = runners.spellings_in_source(test, checkout)
    with_command = (each for each in spellings if programs.intersection(runners.named(each.runner).programs))
    return next(with_command, spellings[0])


def is_case_of(case: Case, test: Spelling, workspace: Workspace) -> bool:
    """Return whether the case is the test, or one of its parameters, rows or subtests."""
    ran = workspace.spelling_of(case.test)
    if runners.selector_of(test).matches(ran.id):
        return True
    if not (ran.runner or ran.path):  # a driver such as CTest has one name for the suite and the test
        return words(ran.id.name) == words(test.id.in_words)
    return ran.path == test.path and bool(re.fullmatch(literally(test.id.in_words), ran.id.in_words))

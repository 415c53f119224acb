"""The commands that run tests. Each is the project's own, with a gap for the tests to run."""

import re
import shlex
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from sitegen.runners.checkout import is_absolute, is_inside, plain_path
from sitegen.runners.names import Spelling

Program = Literal[
    "pytest", "unittest", "jest", "vitest", "playwright", "node", "mocha",
    "go", "maven", "gradle", "cargo", "nextest", "ctest", "other",
]  # fmt: skip

# A glob such as test/*.{js,ts} has braces of its own.
_GAP = re.compile(r"\{tests(?::(?P<suite>(?:[^{}]|\{[^{}]*\})*))?\}")


class Command(NamedTuple):
    text: str
    doubt: str = ""  # why it may not run this test and no other


class Selection(NamedTuple):
    """The arguments that make a runner run certain tests."""

    arguments: Sequence[str]
    doubt: str = ""


class ProjectCommand(NamedTuple):
    """One of the config's `commands`.

    In `run`, `{tests}` stands for a selection, and `{tests:ARGUMENTS}` also says what selects the whole suite.
    Without either, a selection goes at the end.
    """

    run: str
    runner: Program = "other"
    folder: str = ""

    def check(self) -> None:
        """Raise ValueError if a config has spelled it wrongly."""
        if not self.run.strip() or "\n" in self.run.strip():
            raise ValueError("`run` takes a command of one line")
        if self.run.count("{tests") != len(_GAP.findall(self.run)):
            raise ValueError("In `run`, write `{tests}` or `{tests:ARGUMENTS}`")
        if is_absolute(self.place) or f"{self.place}/".startswith("../"):
            raise ValueError("`folder` takes a folder from the top of the repository")

    @property
    def place(self) -> str:
        """Return its folder in plain form, which is empty for the top."""
        return plain_path(self.folder)

    def for_suite(self, *arguments: str) -> str:
        """Return the command that runs the whole suite from the top of the repository, with these added."""
        gap = _GAP.search(self.run)
        suite = gap["suite"] if gap else None
        return self._filled(" ".join(filter(None, (suite, shlex.join(arguments)))))

    def for_tests(self, selection: Selection) -> Command:
        """Return the command that runs only these tests, from the top of the repository."""
        return Command(self._filled(shlex.join(selection.arguments)), selection.doubt)

    def has_option(self, *options: str) -> bool:
        """Return whether it passes one of these, whichever tests it runs."""
        return any(word.partition("=")[0] in options for word in _GAP.sub("", self.run).split())

    def path_of(self, test: Spelling) -> str:
        """Return the test's file as an argument."""
        return _as_argument(test.path.removeprefix(f"{self.place}/"))

    def project_of(self, test: Spelling) -> str:
        """Return the folder of the test's own project as an argument, or nothing unless that is further down."""
        if not is_inside(test.root, self.place):
            return ""
        return _as_argument(test.root.removeprefix(f"{self.place}/"))

    def _filled(self, arguments: str) -> str:
        run = self.run.strip()
        if not _GAP.search(run):
            run += " {tests}"
        command = _GAP.sub(lambda _: arguments, run).strip()
        if self.place:
            return f"cd {shlex.quote(_as_argument(self.place))} && {command}"
        return command


def nearest_command(commands: Iterable[ProjectCommand], test: Spelling) -> ProjectCommand | None:
    """Return the first of the commands whose folder is the closest above the test."""
    above = [command for command in commands if is_inside(test.path or f"{test.root}/", command.place)]
    return max(above, key=lambda command: len(command.place), default=None)


def _as_argument(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path

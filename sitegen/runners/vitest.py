"""Vitest."""

import re

from sitegen.runners.base import (
    FailingTest,
    Repeats,
    SuiteHeader,
    Surroundings,
    literally,
)
from sitegen.runners.checkout import Checkout
from sitegen.runners.commands import ProjectCommand, Selection
from sitegen.runners.javascript import SCRIPT, JavaScript, doubt_about_file
from sitegen.runners.names import Spelling, TestKey

_PROJECT = r"(?:\|(?P<project>[^|]+)\||(?P<coloured>\S+)(?: \(\w+\))? ) +"
_ATTEMPTS = r"(?: \((?:(?:initial run|\d+\w\w (?:retry|repeat))(?:, )?)+\))?"
_HEADING = re.compile(
    rf"FAIL +(?:{_PROJECT})?(?P<file>\S.*?{SCRIPT})(?::\d+:\d+)? > (?P<name>.+?){_ATTEMPTS}"
)
# Tests with one error are listed together above it, so another heading does not end it.
_END = re.compile(r"⎯{3,}|Test Files |##\[")


class Vitest(JavaScript):
    id = "vitest"
    programs = ("vitest",)
    usual_command = "npx vitest run"
    between_titles = " > "
    isolates = "modules"
    sources = None
    log_words = ("FAIL",)

    def wrote(self, suite: SuiteHeader) -> bool:
        return suite.report.get("name") == "vitest tests"

    def repeats(self, name: str) -> Repeats | None:
        return Repeats.ROWS  # `retry` leaves only the last attempt

    def failing_test(self, line: str, around: Surroundings) -> FailingTest | None:
        if not (match := _HEADING.fullmatch(line)):
            return None
        project = (match["project"] or match["coloured"] or "").rpartition("/")[2]
        return FailingTest(self._logged(match["file"], match["name"], within=project), "below", _END)

    def read(self, key: TestKey) -> Spelling:
        """Return the test with its project as the label, since a log names a file from its project's folder."""
        return super().read(key._replace(within=""))._replace(label=key.within)

    def outer_names(self, test: Spelling) -> str:
        return test.id.name.rpartition(self.between_titles)[0]

    def select(self, test: Spelling, checkout: Checkout, own: ProjectCommand) -> Selection | None:
        if not test.path:
            return None
        # Some releases match the titles joined with spaces, and others as they are printed.
        pattern = literally(test.id.name).replace(" > ", "( >)? ")
        arguments = [own.path_of(test), f"--testNamePattern=^ ?{pattern}$"]
        return Selection(arguments, doubt_about_file(test, checkout, own))

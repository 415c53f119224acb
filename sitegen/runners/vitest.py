"""Vitest."""

import re

from sitegen.runners.base import (
    Command,
    FailingTest,
    Repeats,
    SuiteHeader,
    Surroundings,
    literally,
    path_from_root,
    shell,
)
from sitegen.runners.checkout import Checkout
from sitegen.runners.javascript import SCRIPT, JavaScript
from sitegen.runners.names import Spelling

_HEADING = re.compile(
    rf"FAIL +(?:\|[^|]+\| +|\S+(?: \(\w+\))?  )?(?P<file>\S.*?{SCRIPT})(?::\d+:\d+)? > (?P<name>.+)"
)
# Tests with one error are listed together above it, so another heading does not end it.
_END = re.compile(r"⎯{3,}|Test Files |##\[")


class Vitest(JavaScript):
    id = "vitest"
    sources = None
    log_words = ("FAIL",)

    def wrote(self, suite: SuiteHeader) -> bool:
        return suite.report.get("name") == "vitest tests"

    def repeats(self, name: str) -> Repeats | None:
        return Repeats.ROWS  # `retry` leaves only the last attempt

    def failing_test(self, line: str, around: Surroundings) -> FailingTest | None:
        match = _HEADING.fullmatch(line)
        return FailingTest(self._logged(match["file"], match["name"]), "below", _END) if match else None

    def outer_names(self, test: Spelling) -> str:
        return test.name.name.rpartition(" > ")[0]

    def command(self, test: Spelling, checkout: Checkout) -> Command | None:
        if not test.path:
            return None
        # Some releases match the titles joined with spaces, and others as they are printed.
        pattern = literally(test.name.name).replace(" > ", "( >)? ")
        file = path_from_root(test)
        command = shell(test.root, "npx", "vitest", "run", file, f"--testNamePattern=^ ?{pattern}$")
        others = len(checkout.ending_in(file, test.root)) > 1
        return Command(command, "it also runs other files whose paths end alike" if others else "")

"""Mocha, with mocha-junit-reporter. Cypress writes the same reports and logs."""

import re
from itertools import islice, takewhile

from sitegen.runners.base import (
    Command,
    FailingTest,
    SuiteHeader,
    Surroundings,
    literally,
    path_from_root,
    shell,
)
from sitegen.runners.checkout import Checkout
from sitegen.runners.javascript import JavaScript
from sitegen.runners.names import Spelling, TestKey, TestName, file_parts

_NUMBERED = re.compile(r"\d+\) (?P<title>.+)")
_COUNT = re.compile(r"\s*\d+ (?P<outcome>failing|passing)(?: \(.*\))?")
_END = re.compile(r"\d+\) \S|\(Results\)|##\[")
_MAX_NESTING = 20


class Mocha(JavaScript):
    id = "mocha"
    sources = None

    def wrote(self, suite: SuiteHeader) -> bool:
        return suite.report.get("name") == "Mocha Tests"

    def failing_test(self, line: str, around: Surroundings) -> FailingTest | None:
        if not (numbered := _NUMBERED.fullmatch(line)):
            return None
        count = next(filter(None, map(_COUNT.fullmatch, around.above("ing"))), None)
        if not count or count["outcome"] != "failing":
            return None
        # Each title is on a line of its own, and the test's ends in a colon.
        titles = [
            numbered["title"],
            *map(str.strip, takewhile(str.strip, islice(around.below(), _MAX_NESTING))),
        ]
        last = next((n for n, title in enumerate(titles) if title.endswith(":")), None)
        if last is None:
            return None
        return FailingTest(self._logged("", " ".join(titles[: last + 1]).removesuffix(":")), "below", _END)

    def read(self, key: TestKey) -> Spelling:
        """One of a case's class and name is its full title, and the other its own. An option swaps them."""
        shorter, longer = sorted((key.suite.strip(), key.name.strip()), key=len)
        name = longer if longer.endswith(shorter) else f"{key.suite} {key.name}"
        return Spelling(TestName(name, "", file_parts(key.file)), "", key.file)

    def command(self, test: Spelling, checkout: Checkout) -> Command | None:
        if not test.path:
            return None
        file = path_from_root(test)
        if ".cy." in file or "cypress/" in file:
            return Command(
                shell(test.root, "npx", "cypress", "run", "--spec", file), "it runs the whole file"
            )
        return Command(shell(test.root, "npx", "mocha", file, f"--grep=^{literally(test.name.name)}$"))

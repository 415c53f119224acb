"""Mocha, with its own xunit reporter or with mocha-junit-reporter. Cypress writes the same reports and logs."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice, takewhile

from sitegen.core.tests import SUITE_SETUP, Place, TestId
from sitegen.runners.base import (
    FailingTest,
    Repeats,
    SuiteHeader,
    Surroundings,
    first_match,
    literally,
)
from sitegen.runners.checkout import Checkout, is_inside
from sitegen.runners.commands import ProjectCommand, Selection
from sitegen.runners.javascript import FRAME, JavaScript, is_script, outermost_file
from sitegen.runners.names import SourceTest, Spelling, TestKey, file_parts

_REPORT = "Mocha Tests"
_ROOT_SUITE = "Root Suite"
_NUMBERED = re.compile(r"\d+\) (?P<title>.+)")
_COUNT = re.compile(r"\s*\d+ (?P<outcome>failing|passing)(?: \(.*\))?")
_END = re.compile(r"\d+\) \S|\(Results\)|##\[")
_HOOK = re.compile(r'"(?:before|after) (?:each|all)" hook')
_TEST_FRAME = re.compile(FRAME % r"(?:[._-](?:test|spec|cy)|\b(?:tests?|spec)[/\\][^()\n]{1,200})")
_MAX_NESTING = 20


class Mocha(JavaScript):
    id = "mocha"
    programs = ("mocha",)
    usual_command = "npx mocha"
    sources = None
    may_omit_files = True  # for the tests outside any `describe`

    def wrote(self, suite: SuiteHeader) -> bool:
        if suite.report.get("name") == _REPORT or suite.root_suite.get("name") == _ROOT_SUITE:
            return True
        return bool(suite.root_suite) and not (suite.file or suite.first.file)

    def key_template(self, suite: SuiteHeader) -> TestKey:
        """Mark the cases of Mocha's own reporter, whose report is one <testsuite> with no other around it."""
        template = super().key_template(suite._replace(file=suite.file or suite.root_suite.get("file", "")))
        return template._replace(within=_REPORT) if suite.name == _REPORT else template

    def repeats(self, name: str) -> Repeats | None:
        return Repeats.ROWS  # `retries` leaves only the last attempt

    def file_in_stack(self, failures: Iterable[str]) -> str:
        return outermost_file(_TEST_FRAME, failures)

    def failing_test(self, line: str, around: Surroundings) -> FailingTest | None:
        if not (numbered := _NUMBERED.fullmatch(line)):
            return None
        count = first_match(_COUNT, around.above("ing"))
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
        error = takewhile(lambda below: not _END.match(below.strip()), around.below())
        name, file = " ".join(titles[: last + 1]).removesuffix(":"), self.file_in_stack(["\n".join(error)])
        return FailingTest(self._logged("", name, file), "below", _END)

    def read(self, key: TestKey) -> Spelling:
        name = _full_title(key)
        test = TestId(SUITE_SETUP if _HOOK.search(name) else name, "", Place(file_parts(key.file)))
        return Spelling(test, "", key.file)

    def keys_in_source(self, test: SourceTest, checkout: Checkout) -> list[TestKey]:
        name = " ".join(test.titles)
        return [TestKey(name, name, test.path, self.id)]

    def find_files(self, test: Spelling, checkout: Checkout) -> list[str]:
        if test.file:
            return super().find_files(test, checkout)
        return [path for path in checkout.declaring(test.id.name) if is_inside(path, test.root)]

    def is_named_by_file(self, test: Spelling) -> bool:
        return True

    def project_command(
        self, test: Spelling, checkout: Checkout, commands: Sequence[ProjectCommand]
    ) -> ProjectCommand | None:
        if _is_of_cypress(test):
            return ProjectCommand("npx cypress run", folder=test.root)
        return super().project_command(test, checkout, commands)

    def select(self, test: Spelling, checkout: Checkout, own: ProjectCommand) -> Selection | None:
        if not test.path:
            return None
        file = own.path_of(test)
        if _is_of_cypress(test):
            return Selection(["--spec", file], "it runs the whole file")
        if test.id.name == SUITE_SETUP:
            return Selection([file])
        return Selection([file, f"--grep=^{literally(test.id.name)}$"])


def opens_a_run(attributes: Mapping[str, str]) -> bool:
    """Return whether it is a root suite of mocha-junit-reporter, which lists the suites within that after it.

    Cypress runs each file apart, and names it only there. An option renames the suite, and reports get merged.
    """
    names_only_a_file = attributes.get("tests") == "0" and is_script(attributes.get("file", ""))
    return attributes.get("name") == _ROOT_SUITE or names_only_a_file


def _full_title(key: TestKey) -> str:
    if key.within == _REPORT:  # the class is the suites, and a case without one takes the report's name
        return key.name if key.suite == _REPORT else f"{key.suite} {key.name}"
    # mocha-junit-reporter has it in the class or in the name, since an option swaps them.
    shorter, longer = sorted((key.suite.strip(), key.name.strip()), key=len)
    return longer if longer.endswith(shorter) else f"{key.suite} {key.name}"


def _is_of_cypress(test: Spelling) -> bool:
    file = test.path.removeprefix(f"{test.root}/")
    return ".cy." in file or "cypress/" in file

"""node:test. A case's class is `test` or, since Node 26, a copy of the suites around it. Only the suites are read."""

import re
from collections.abc import Iterable
from itertools import islice

from sitegen.core.tests import Place, TestId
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
from sitegen.runners.javascript import SCRIPT, JavaScript, suite_called, twice
from sitegen.runners.names import SourceTest, Spelling, TestKey, file_parts
from sitegen.text import indent_of

_BETWEEN_SUITES = " › "
_CLASS = "test"
_SUITE_ATTRIBUTES = ("name", "time", "disabled", "errors")  # how its <testsuite> starts
_GLOB = re.compile(r"[\[({*?]")
_SPEC = re.compile(r"✖ (?P<name>\S.*) \([\d.]+ms\)")
_SPEC_SUITE = re.compile(r"\s*▶ (?P<name>.+?)(?P<is_over> \([\d.]+ms\))?")
_SPEC_FILE = re.compile(rf"\s*test at (.+{SCRIPT}):\d+:\d+")
_TAP = re.compile(r"not ok \d+ - (?P<name>(?:\\#|[^#])+?)(?: # (?!TODO|SKIP).*)?")
_TAP_SUITE = re.compile(r"\s*# Subtest: (?P<name>.+)(?P<is_over>)")
_TAP_FILE = re.compile(rf"\s*location: '(.+{SCRIPT}):\d+:\d+'")


class NodeTest(JavaScript):
    id = "node"
    programs = ("node",)
    usual_command = "node"
    between_titles = _BETWEEN_SUITES
    isolates = "modules"
    sources = None
    may_omit_files = True  # before Node 22
    log_words = ("✖ ", "not ok ")

    def wrote(self, suite: SuiteHeader) -> bool:
        if suite.report or suite.first.file.endswith(".py"):
            return False
        return suite.first.suite == _CLASS or tuple(suite.attributes)[:4] == _SUITE_ATTRIBUTES

    def key_template(self, suite: SuiteHeader) -> TestKey:
        return TestKey(_CLASS, "", runner=self.id, within=_BETWEEN_SUITES.join(suite.names))

    def repeats(self, name: str) -> Repeats | None:
        return Repeats.ROWS

    def failing_test(self, line: str, around: Surroundings) -> FailingTest | None:
        if match := _SPEC.fullmatch(line):
            return self._in_spec(match["name"], line, around)
        if match := _TAP.fullmatch(line):
            return self._in_tap(match["name"], around)
        return None

    def _in_spec(self, name: str, line: str, around: Surroundings) -> FailingTest | None:
        """Read a failure of the spec reporter.

        Its tree has the suites, and the list below has the file and the error.
        """
        file = _SPEC_FILE.fullmatch(next(around.above(), ""))
        in_tree = around.at_above(line) or around
        opened = [match for above in in_tree.above("▶ ") if (match := _SPEC_SUITE.fullmatch(above))]
        sibling = next((suite for suite in opened if indent_of(suite[0]) <= in_tree.indent), None)
        is_suite = sibling and sibling["name"] == name and indent_of(sibling[0]) == in_tree.indent
        test = self._logged(_CLASS, name, file[1] if file else "", _suites(opened, in_tree.indent))
        return FailingTest(test, "below", is_echo=bool(is_suite) and not file)

    def _in_tap(self, name: str, around: Surroundings) -> FailingTest | None:
        fields = list(islice(around.below(), 6))
        if not any("failureType: " in field for field in fields):
            return None
        file = first_match(_TAP_FILE, fields)
        within = _suites(filter(None, map(_TAP_SUITE.fullmatch, around.above("# Subtest: "))), around.indent)
        test = self._logged(
            _CLASS, name.replace("\\#", "#"), file[1] if file else "", within.replace("\\#", "#")
        )
        return FailingTest(test, "below", is_echo=any("subtestsFailed" in field for field in fields))

    def read(self, key: TestKey) -> Spelling:
        # It escapes quotes twice.
        name, within = (text.replace("&quot;", '"') for text in (key.name, key.within))
        return Spelling(TestId(name, within, Place(file_parts(key.file))), within, key.file)

    def key_label(self, key: TestKey) -> str:
        return super().key_label(key._replace(file=""))

    def keys_in_source(self, test: SourceTest, checkout: Checkout) -> list[TestKey]:
        *suites, name = test.titles
        return [TestKey(_CLASS, name, test.path, self.id, _BETWEEN_SUITES.join(suites))]

    def find_files(self, test: Spelling, checkout: Checkout) -> list[str]:
        if test.file:
            return super().find_files(test, checkout)
        suites = set(filter(None, test.suite.split(_BETWEEN_SUITES)))
        found = (path for path in checkout.declaring(test.id.name) if is_inside(path, test.root))
        return [path for path in found if suites <= checkout.declared_in(path)]

    def is_named_by_file(self, test: Spelling) -> bool:
        return True

    def select(self, test: Spelling, checkout: Checkout, own: ProjectCommand) -> Selection | None:
        titles, doubt = _selection(test, checkout.declared_in(test.path))
        pattern = f"--test-name-pattern=^{literally(' '.join(titles))}$"
        if not test.path:
            doubt = "its file is unknown, so this runs every test of that name"
            return Selection(["--test", pattern], doubt)
        file = own.path_of(test)
        searching = [] if _GLOB.search(file) else ["--test"]  # which takes a file as a pattern
        return Selection([*searching, pattern, file], doubt)


def _selection(test: Spelling, declared: frozenset[str]) -> tuple[list[str], str]:
    """Return the titles to select, and a caveat.

    A subtest runs only if its parent's title matches, and a report calls that parent a suite.
    """
    suites = list(filter(None, test.id.suite.split(_BETWEEN_SUITES)))
    for depth, title in enumerate(suites, 1):
        if title in declared and suite_called(title) not in declared:
            return suites[:depth], "it runs all subtests of its parent"
    name = test.id.name
    if twice(name) not in declared:  # Node 20 knows a test by its own title alone
        is_unsure = suites and not declared
        return [
            name
        ], "it runs nothing if the test is a subtest, and not in a `describe`" if is_unsure else ""
    if suites:
        return [*suites, name], "before Node 22 it runs nothing, since other tests in the file have its title"
    return [name], "it also runs the tests of that name inside suites"


def _suites(above: Iterable[re.Match[str]], indent: int) -> str:
    """Return the suites around a test: going up from it, each one that starts further left."""
    names: list[str] = []
    for suite in above:
        if not suite["is_over"] and indent_of(suite[0]) < indent:
            names.insert(0, suite["name"])
            indent = indent_of(suite[0])
    return _BETWEEN_SUITES.join(names)

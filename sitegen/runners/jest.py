"""Jest, with jest-junit. By default its report names no files, and joins a test's titles with spaces."""

import re
from collections.abc import Iterable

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
from sitegen.runners.checkout import Checkout, from_top, is_inside, plain_path
from sitegen.runners.javascript import DECLARATION, SCRIPT, JavaScript, title_of
from sitegen.runners.names import Spelling, TestKey, TestName, file_parts, is_file

_NO_LABEL = "undefined"  # a suite is named after the `describe` around its first test, if there is one
_IN_SUITE = "in "
_TEST_FRAME = re.compile(
    rf"^\s*at (?:[^(\n]* \()?([^()\n]*(?:[._-](?:test|spec)|__tests__[/\\][^()\n]*){SCRIPT}):\d+:\d+",
    re.MULTILINE,
)
_PACKAGES = re.compile(r"\(([^()\n]+?[/\\])node_modules[/\\]")
_OTHER_RUNNERS = re.compile(r"""["'](?:vitest|node:test|@playwright/test)["']""")
HEADING = re.compile(r"● (?!Console$|Validation |Deprecation )(.+)")
_FILE = re.compile(rf"\s*FAIL +(?:.*? )??(\S+{SCRIPT})(?: \(.*\))?")


class Jest(JavaScript):
    id = "jest"
    log_words = ("● ",)

    def wrote(self, suite: SuiteHeader) -> bool:
        usual = ("name", "errors", "failures", "skipped", "timestamp", "time", "tests")
        return suite.report.get("name") == "jest tests" or tuple(suite.attributes) == usual

    def key_template(self, suite: SuiteHeader) -> TestKey:
        key = super().key_template(suite)
        if is_file(suite.name):
            return key._replace(file=key.file or suite.name)
        return key._replace(file=key.file or _file_in(suite.failures), within=suite.name)

    def repeats(self, name: str) -> Repeats | None:
        return Repeats.ROWS  # jest.retryTimes leaves only the last attempt

    def failing_test(self, line: str, around: Surroundings) -> FailingTest | None:
        if not (heading := HEADING.fullmatch(line)):
            return None
        file = next(filter(None, map(_FILE.fullmatch, around.above("FAIL"))), None)
        name = heading[1].replace(" › ", " ")
        return FailingTest(self._logged("", name, file[1] if file else ""), "below")

    def claims(self, key: TestKey) -> bool:
        return key.suite == key.name and " " in key.name and not key.file.endswith(".py")

    def read(self, key: TestKey) -> Spelling:
        name = key.name.strip().replace(" › ", " ")
        file = key.file or (key.suite if is_file(key.suite) and key.suite != key.name else "")
        label = "" if key.within == _NO_LABEL else key.within
        # Templates other than the default keep the titles of the `describe`s apart from the test's own.
        if key.suite not in ("", key.name, file):
            return Spelling(TestName(name, key.suite.strip(), file_parts(file)), label or key.suite, file)
        # Until its file is known, the label stands in for that.
        group = f"{_IN_SUITE}{key.within}" if key.within and not file else ""
        return Spelling(TestName(name, group, file_parts(file)), label, file)

    def in_known_file(self, test: Spelling) -> Spelling:
        return test._replace(name=test.name._replace(group=_describes(test.name)))

    def declared_in(self, path: str, text: str) -> Iterable[str]:
        first = DECLARATION.search(text)
        if not first or _OTHER_RUNNERS.search(text):
            return ()
        return [_label(title_of(first) if first["kind"] == "describe" else _NO_LABEL)]

    def find_files(self, test: Spelling, checkout: Checkout) -> list[str]:
        if test.file:
            return super().find_files(test, checkout)
        if not test.name.group:  # nothing says which suite it is in
            return []
        label = test.suite or _NO_LABEL
        found = [path for path in checkout.declaring(_label(label)) if is_inside(path, test.root)]
        return [path for path in found if test.suite or self.declares(test.name, checkout.declared_in(path))]

    def is_named_by_file(self, test: Spelling) -> bool:
        return True

    def root_of(self, test: Spelling, path: str, checkout: Checkout) -> str:
        configs = (f"jest.config.{kind}" for kind in ("js", "ts", "cjs", "mjs", "json"))
        configured = checkout.nearest(path, *configs)
        return super().root_of(test, path, checkout) if configured is None else configured

    def file_in(self, failure: str, test: Spelling, checkout: Checkout) -> str:
        file = plain_path(_file_in([failure]))
        found = (
            checkout.matching(file, test.root)
            if file and checkout.paths
            else [file and from_top(file, test.root)]
        )
        return found[0] if len(found) == 1 else ""

    def outer_names(self, test: Spelling) -> str:
        return test.suite if test.name.name.startswith(f"{test.suite} ") else ""

    def command(self, test: Spelling, checkout: Checkout) -> Command | None:
        full_name = f"{_describes(test.name)} {test.name.name}".strip()
        pattern = f"--testNamePattern=^{literally(full_name)}$"
        if test.path:
            return Command(shell(test.root, "npx", "jest", "--runTestsByPath", path_from_root(test), pattern))
        doubt = "its file is unknown, so this runs every test of that name"
        return Command(shell(test.root, "npx", "jest", pattern), doubt)


def _describes(test: TestName) -> str:
    is_label = test.group.startswith(_IN_SUITE) and not test.module
    return "" if is_label else test.group.replace(" › ", " ")


def _label(name: str) -> str:
    return f"jest suite {name}"


def _file_in(failures: Iterable[str]) -> str:
    """The outermost frame in a test file, from the folder that holds node_modules if the stack shows that."""
    for text in failures:
        if frames := [file for file in _TEST_FRAME.findall(text) if "node_modules" not in file]:
            packages = _PACKAGES.search(text)
            return str(frames[-1].removeprefix(packages[1] if packages else ""))
    return ""

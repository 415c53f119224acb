"""Jest, with jest-junit. By default its report names no files, and joins a test's titles with spaces."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter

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
from sitegen.runners.javascript import (
    DECLARATION,
    SCRIPT,
    JavaScript,
    doubt_about_case,
    title_of,
)
from sitegen.runners.names import TOP, SourceTest, Spelling, TestKey, file_parts, is_file

_NO_LABEL = "undefined"  # a suite is named after the `describe` around its first test, if there is one
_OUTSIDE_TESTS = ("Test suite failed to run", "Test execution failure: ")
_OTHER_RUNNERS = re.compile(r"""["'](?:vitest|node:test|@playwright/test)["']""")
HEADING = re.compile(r"● (?!Console$|Validation |Deprecation )(.+)")
_FILE = re.compile(rf"\s*+FAIL ++(?:\S++ ++){{0,4}}?(\S+{SCRIPT})(?: \(.*\))?")


class Jest(JavaScript):
    id = "jest"
    programs = ("jest",)
    usual_command = "npx jest"
    isolates = "modules"
    may_omit_files = True
    log_words = ("● ",)
    stopped_early = r"Test Suites: (?:\d+ (?:failed|passed), )+\d+ of \d+ total"

    def wrote(self, suite: SuiteHeader) -> bool:
        usual = ("name", "errors", "failures", "skipped", "timestamp", "time", "tests")
        return suite.report.get("name") == "jest tests" or tuple(suite.attributes) == usual

    def key_template(self, suite: SuiteHeader) -> TestKey:
        key = super().key_template(suite)
        if is_file(suite.name):
            return key._replace(file=key.file or suite.name)
        if key.file or suite.first.file:
            return key._replace(within=suite.name)
        # Two files can have one label. A checksum of their tests keeps those together that ran together.
        checksum = zlib.crc32("\n".join(sorted(name for _, name, _ in suite.cases)).encode())
        return key._replace(
            file=self.file_in_stack(suite.failures), within=f"{suite.name[:900]}\n{checksum:08x}"
        )

    def repeats(self, name: str) -> Repeats | None:
        return Repeats.ROWS  # jest.retryTimes leaves only the last attempt

    def failing_test(self, line: str, around: Surroundings) -> FailingTest | None:
        if not (heading := HEADING.fullmatch(line)):
            return None
        file = first_match(_FILE, around.above("FAIL"))
        name = heading[1].replace(" › ", " ")
        return FailingTest(self._logged("", name, file[1] if file else ""), "below")

    def claims(self, key: TestKey) -> bool:
        return key.suite == key.name and " " in key.name and not key.file.endswith(".py")

    def read(self, key: TestKey) -> Spelling:
        name = key.name.strip().replace(" › ", " ")
        key = key._replace(within=_label_of(key))
        label = "" if key.within == _NO_LABEL else key.within
        if name.startswith(_OUTSIDE_TESTS) or key.suite.startswith(_OUTSIDE_TESTS):
            file = key.file or (key.name if is_file(key.name) else "")
            return Spelling(TestId(SUITE_SETUP, "", Place(file_parts(file))), "", file)
        # Templates other than the default put the file in the class, or the titles of the `describe`s.
        if key.suite != key.name and is_file(key.suite):
            in_file = TestId(name, "", Place(file_parts(key.suite)))
            return Spelling(in_file, label, key.suite, label=key.within or key.suite)
        if key.suite not in ("", key.name):
            test = TestId(name, key.suite.strip(), Place(file_parts(key.file)))
            return Spelling(test, label or key.suite, key.file)
        return Spelling(TestId(name, "", Place(file_parts(key.file), alias=key.within)), label, key.file)

    def declared_in(self, path: str, text: str) -> Iterable[str]:
        first = DECLARATION.search(text)
        if not first or _OTHER_RUNNERS.search(text):
            return ()
        return [_label(title_of(first) if first["kind"] == "describe" else _NO_LABEL)]

    def keys_in_source(self, test: SourceTest, checkout: Checkout) -> list[TestKey]:
        name, label = " ".join(test.titles), test.titles[0] if len(test.titles) > 1 else ""
        return [TestKey(name, name, test.path, self.id, label)]

    def find_files(self, test: Spelling, checkout: Checkout) -> list[str]:
        if test.file:
            return super().find_files(test, checkout)
        if not (test.id.suite or test.id.place.alias):  # nothing says which suite it is in
            return []
        label = test.suite or _NO_LABEL
        found = [path for path in checkout.declaring(_label(label)) if is_inside(path, test.root)]
        return [path for path in found if test.suite or self.declares(test.id, checkout.declared_in(path))]

    def files_by_siblings(self, keys: Iterable[TestKey], checkout: Checkout) -> dict[TestKey, str]:
        suites: dict[TestKey, set[TestKey]] = defaultdict(set)
        for key in keys:
            suites[key._replace(suite="", name="")].add(key)
        names = {suite: {key.name for key in suite_keys} for suite, suite_keys in suites.items()}
        in_files = defaultdict(list)
        for suite in filter(attrgetter("file"), suites):
            in_files[suite.root, _label_of(suite)].append(suite)
        files: dict[TestKey, str] = {}
        for suite, suite_keys in suites.items():
            if not suite.file and suite.within:
                others = in_files[suite.root, _label_of(suite)]
                shown = {
                    other.file: names[other] for other in others if _is_one_file(names[suite], names[other])
                }
                found = self._declaring(suite, names[suite], checkout) or _likest(names[suite], shown)
                files |= dict.fromkeys(suite_keys, found[0]) if len(found) == 1 else {}
        return files

    def _declaring(self, suite: TestKey, names: set[str], checkout: Checkout) -> list[str]:
        """Return the files with the suite's label that declare the most of its tests."""
        root = "" if suite.root == TOP else suite.root
        labelled = checkout.declaring(_label(_label_of(suite)))
        counts = {
            path: sum(self.declares(TestId(name), checkout.declared_in(path)) for name in names)
            for path in labelled
            if is_inside(path, root)
        }
        most = max([1, *counts.values()])
        return [path for path, count in counts.items() if count == most]

    def is_named_by_file(self, test: Spelling) -> bool:
        return True

    def root_of(self, test: Spelling, path: str, checkout: Checkout) -> str:
        configs = (f"jest.config.{kind}" for kind in ("js", "ts", "cjs", "mjs", "json"))
        configured = checkout.nearest(path, *configs)
        return super().root_of(test, path, checkout) if configured is None else configured

    def outer_names(self, test: Spelling) -> str:
        return test.suite if test.id.name.startswith(f"{test.suite} ") else ""

    def select(self, test: Spelling, checkout: Checkout, own: ProjectCommand) -> Selection | None:
        file = ["--runTestsByPath", own.path_of(test)] if test.path else []
        if test.id.name == SUITE_SETUP:
            return Selection(file) if file else None
        full_name = f"{test.id.suite.replace(' › ', ' ')} {test.id.name}".strip()
        start, doubt = "^", doubt_about_case(test, checkout)
        if test.label:
            start, doubt = "(^| )", "the report may leave out the suites around it"
        if not file:
            doubt = "its file is unknown, so this runs every test of that name"
        pattern = f"--testNamePattern={start}{literally(full_name)}$"
        return Selection([*file, pattern], doubt)


def _label_of(key: TestKey) -> str:
    """Return the suite's label, without the checksum of its tests."""
    return key.within.partition("\n")[0]


def _is_one_file(names: set[str], known: set[str]) -> bool:
    """Return whether two sets of tests are of one file. Its tests change over time, but most of them stay."""
    return known <= names or 2 * len(names & known) > len(names | known)


def _likest(names: set[str], files: dict[str, set[str]]) -> list[str]:
    fewest = min((len(names ^ known) for known in files.values()), default=0)
    return [file for file, known in files.items() if len(names ^ known) == fewest]


def _label(name: str) -> str:
    return f"jest suite {name}"

"""Every other runner: where its tests are, and the logs of TAP, RSpec, Minitest, PHPUnit and ExUnit."""

import posixpath
import re
from collections.abc import Iterable

from sitegen.runners.base import FailingTest, Runner, SuiteHeader, Surroundings, first_match
from sitegen.runners.checkout import Checkout, from_top, is_absolute, is_inside, plain_path
from sitegen.runners.names import SOME_FILE, Spelling, TestKey, name_words, path_parts

_CODE = r"\.(?:swift|m|mm|cs|fs|vb|php|rb|exs?|erl|go|rs|c|cc|cpp|cxx|kt|java|scala|groovy|dart|lua|hs|jl|[rR]|t|bats)"
_IS_CODE = re.compile(rf"{_CODE}$")
_TESTS = re.compile(
    r"(?i:(?<![a-z])(?:tests?|specs?|testing|e2e)(?![a-z]))|(?:Test|Spec)s?(?![a-z])|\.(?:t|bats)$"
)
_HELPERS = frozenset(("helper", "helpers", "util", "utils", "support", "common", "base", "case"))
_TYPE = re.compile(r"\b(?:class|struct|actor|extension|type|module|@implementation) +([A-Z]\w*)")
_LOCATION = re.compile(rf"(?<![\w./\\-])((?:[A-Za-z]:)?[\w./\\-]{{1,500}}{_CODE})(?::(?:line )?|\(| )\d")

_TAP = re.compile(r"not ok \d+ (?:- )?(?P<name>[^#]+?)(?: # (?!TODO|SKIP).*)?")
_RSPEC_RERUN = re.compile(r"rspec '?(?:\./)?(?P<file>\S+)\.rb(?::\d+|\[[\d:]+\])'? # (?P<name>.+)")

_MINITEST = re.compile(r"(?P<suite>[\w:]+)#(?P<name>test_.*?)(?: \[\S+:\d+\])?:")
_END_IN_MINITEST = re.compile(
    r"(?:\d+\) )?(?:Failure|Error|Skipped):$|\d+ (?:runs|tests), |(?:bin/)?rails test |##\["
)

_ROW = re.compile(r"(\w+)(?:\(\w+: .*\)| with data set .+)")  # of xUnit.net and PHPUnit
_NUMBERED = re.compile(r"\d+\) (?P<title>.+)")
_EXUNIT = re.compile(r"(?P<name>(?:test|doctest|property|feature) .+) \((?P<module>[A-Z][\w.]*)\)")
_EXUNIT_FILE = re.compile(r"\s*(\S+\.exs):\d+")
_PHPUNIT = re.compile(r"(?P<suite>[\w\\]+)::(?P<name>\w+(?: with data set (?:#\d+|\".*?\"))?)(?: \(.*\))?")
# What a numbered list is of. Warnings and pending tests are numbered too.
_PHPUNIT_HEADING = re.compile(r"\s*There (?:was|were) \d+ (?P<kind>.+):")
_RSPEC_HEADING = re.compile(r"(?P<kind>Failures|Pending):.*")
_END = re.compile(r"\d+\) \S|Finished in |FAILURES!|ERRORS!|--$|##\[")


class Generic(Runner):
    log_words: tuple[str, ...] = ("not ok ", "rspec ", "#test_")
    splits_names_freely = True
    sources: re.Pattern[str] | None = re.compile(r"(?i:test).*\.(?:swift|mm?|cs|fs|php|rb)$")

    def key_template(self, suite: SuiteHeader) -> TestKey:
        """Keep the suite's folder if it has no file. Ginkgo gives that as its package."""
        template, package = super().key_template(suite), plain_path(suite.attributes.get("package", ""))
        if template.file or not is_absolute(package) or package.endswith("/"):
            return template
        return template._replace(file=package if _IS_CODE.search(package) else package + SOME_FILE)

    def read(self, key: TestKey) -> Spelling:
        if key.file.endswith(SOME_FILE):  # whose path differs from one machine to the next
            return super().read(key._replace(file=""))._replace(file=key.file)
        return super().read(key)

    def declared_in(self, path: str, text: str) -> Iterable[str]:
        return map(_type_called, _TYPE.findall(text))

    def find_files(self, test: Spelling, checkout: Checkout) -> list[str]:
        """Return the test files that declare its class or are named after it, in folders most like its namespace."""
        if test.file:
            return super().find_files(test, checkout)
        parts = path_parts(test.suite.partition("(")[0].replace("+", "."))
        # The last may be a nested class. The first of several is a module or a namespace.
        for name in reversed(parts[1:][-2:] or parts):
            found = [
                path
                for path in (*checkout.with_stem(name), *checkout.declaring(_type_called(name)))
                if _IS_CODE.search(path) and _TESTS.search(path) and is_inside(path, test.root)
            ]
            fits = {path: (len({*parts} & {*path_parts(path)}), f"/{name}." in f"/{path}") for path in found}
            if fits:
                best = max(fits.values())
                return [path for path, fit in fits.items() if fit == best]
        return []

    def guess_file(self, test: Spelling, checkout: Checkout) -> str:
        """Return one in the folder that is named after the test's module, or after the start of its namespace."""
        name = test.suite
        while name:
            folders = [each for each in checkout.folders_called(name) if is_inside(each, test.root)]
            if len(folders) == 1 and _TESTS.search(folders[0]):
                return folders[0] + SOME_FILE
            name = name.rpartition(".")[0]
        return super().guess_file(test, checkout)

    def file_in(self, failure: str, test: Spelling, checkout: Checkout) -> str:
        """Return the last test file that the failure points to. One outside the test's folder is a helper."""
        folder = posixpath.dirname(test.near) if test.near.endswith(SOME_FILE) else ""
        for file in map(plain_path, reversed(_LOCATION.findall(failure))):
            found = checkout.matching(file, test.root) if checkout.paths else []
            if is_absolute(file) and not checkout.paths:
                found = [from_top(file, test.root)]
            name = posixpath.basename(file)
            is_of_tests = bool(folder or _TESTS.search(name)) and name_words(name).isdisjoint(_HELPERS)
            if len(found) == 1 and is_of_tests and is_inside(found[0], folder):
                return found[0]
        return ""

    def wider_names(self, name: str) -> tuple[str, ...]:
        row = _ROW.fullmatch(name)
        return (row[1],) if row else super().wider_names(name)

    def failing_test(self, line: str, around: Surroundings) -> FailingTest | None:
        if match := _TAP.fullmatch(line):
            return FailingTest(self._logged("", match["name"]), "below")
        if match := _RSPEC_RERUN.fullmatch(line):
            suite = match["file"].replace("/", ".")
            return FailingTest(self._logged(suite, match["name"], f"{match['file']}.rb"), "here")
        if (match := _MINITEST.fullmatch(line)) and next(around.above(), "").endswith(("Failure:", "Error:")):
            return FailingTest(self._logged(match["suite"], match["name"]), "below", _END_IN_MINITEST)
        numbered = _NUMBERED.fullmatch(line)
        named = numbered and _numbered_test(numbered["title"], around)
        return FailingTest(self._logged(*named), "below", _END) if named else None


def _type_called(name: str) -> str:
    return f"a type called {name}"


def _numbered_test(title: str, around: Surroundings) -> tuple[str, str, str] | None:
    """Return the test's suite, name and file, as the runner's JUnit report has them."""
    if (match := _EXUNIT.fullmatch(title)) and (file := _EXUNIT_FILE.fullmatch(next(around.below(), ""))):
        return f"Elixir.{match['module']}", match["name"], file[1]
    if match := _PHPUNIT.fullmatch(title):
        is_failure = _kind(_PHPUNIT_HEADING, "There w", around).startswith(("failure", "error"))
        return (match["suite"].replace("\\", "."), match["name"], "") if is_failure else None
    if "Failure/Error:" in next(around.below(), "") or _kind(_RSPEC_HEADING, "Failures:", around):
        return ("", title, "") if _kind(_RSPEC_HEADING, ":", around) == "Failures" else None
    return None


def _kind(heading: re.Pattern[str], word: str, around: Surroundings) -> str:
    match = first_match(heading, around.above(word))
    return match["kind"] if match else ""

"""Every other runner, whose reports the defaults read: the logs of TAP, RSpec, Minitest, PHPUnit and ExUnit."""

import re

from sitegen.runners.base import FailingTest, Runner, Surroundings, first_match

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

""".NET: xUnit.net, NUnit and MSTest under `dotnet test`. TRX and logs are read into the JUnit logger's names."""

import re
from itertools import takewhile

from sitegen.core.tests import SUITE_SETUP
from sitegen.runners.base import FailingTest, Repeats, SuiteHeader, Surroundings, first_match
from sitegen.runners.generic import Generic
from sitegen.runners.names import Spelling, TestKey

TRX_REPORT = "TRX"  # the name of a report that was read from that format

_QUALIFIED = re.compile(r"(?P<suite>[\w.+`]+)\.(?P<name>\w+(?:<.*>)?(?:\(.*\))?)", re.DOTALL)
_ASSEMBLY_OF_CLASS = re.compile(r", [\w.-]+(?:, Version=.*)?$")
_MSTEST = re.compile("mstest|UnitTestAdapter", re.IGNORECASE)
_CLEANUP = re.compile(r"\[Test (?:Assembly|Collection|Class) Cleanup Failure")  # xUnit.net's

_VERDICT = re.compile(r"Failed (?P<shown>\S.*) \[(?:< )?[\d.]+ (?:ms|[smh])(?: \d+ (?:ms|[sm]))?\]")
_END = re.compile(r"(?:Failed|Passed|Skipped)[ !]|\[xUnit\.net |##\[")
# On .NET Framework, an async method shows as Class.<Method>d__3.MoveNext.
_OWN_FRAME = re.compile(
    r"\s*at (?P<suite>[\w.+`]+)\.<?(?P<method>\w+)(?:>d__\d+\.MoveNext|\[[\w,]+\])?\(.*\) in .+:line \d+"
)


class Dotnet(Generic):
    id = "dotnet"
    sources = None
    log_words = ("  Failed ",)

    def wrote(self, suite: SuiteHeader) -> bool:
        return suite.report.get("name") == TRX_REPORT or suite.name.endswith(".dll")

    def key_template(self, suite: SuiteHeader) -> TestKey:
        """Keep the target framework as a project, so that a pass on one does not make up for a failure on another."""
        return super().key_template(suite)._replace(project=suite.attributes.get("framework", ""))

    def repeats(self, name: str) -> Repeats | None:
        return Repeats.ROWS  # a report lists only a test's last attempt

    def failing_test(self, line: str, around: Surroundings) -> FailingTest | None:
        if not (verdict := _VERDICT.fullmatch(line)):
            return None
        shown = verdict["shown"]
        suite, name = class_and_name(shown)
        if not suite and (frame := _outermost_frame(around)):  # which is usually the test's own
            if any("[xUnit.net " in above for above in around.above(f" {shown} [FAIL]")):
                suite, name = class_and_name(shown, frame["suite"], frame["method"])
            elif shown.partition("(")[0].strip() == frame["method"]:
                suite = frame["suite"]
        return FailingTest(self._logged(suite, name), "below", _END)

    def read(self, key: TestKey) -> Spelling:
        return super().read(key._replace(name=SUITE_SETUP) if _CLEANUP.match(key.name) else key)


def _outermost_frame(around: Surroundings) -> re.Match[str] | None:
    """Return the last frame of the error below that has a source file."""
    error = takewhile(lambda below: not _END.match(below.strip()), around.below())
    return first_match(_OWN_FRAME, reversed(list(error)))


def class_and_name(shown: str, suite: str = "", method: str = "", adapter: str = "") -> tuple[str, str]:
    """Return the JUnit logger's class and name for a test that is shown so, from as much as is known of it."""
    suite = _ASSEMBLY_OF_CLASS.sub("", suite)
    if not suite and (qualified := _QUALIFIED.fullmatch(shown)):
        suite = qualified["suite"]
        method = method or re.split(r"[<(]", qualified["name"])[0]
    shown, method = (name.removeprefix(f"{suite}.") if suite else name for name in (shown, method))
    # MSTest's tests go by their display names, and the others' by their methods, with the arguments of a row.
    if not method or _MSTEST.search(adapter) or shown.startswith(f"{method} ("):
        return suite, shown or method
    start = shown.find("(")
    has_row = start > 0 and "(" not in method
    return suite, method + shown[start:] if has_row else method

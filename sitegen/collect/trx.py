"""Parsing TRX, which `dotnet test --logger trx` writes, into the suites that .NET's JUnit logger would have written."""

import re
from dataclasses import dataclass, field
from xml.parsers.expat import XMLParserType

from sitegen.collect.suites import MAX_CASES, Detail, Suite, clip, too_many_cases
from sitegen.collect.xml_reports import MAX_DEPTH, too_deep
from sitegen.errors import UnreadableError
from sitegen.model import MAX_NAME_LENGTH
from sitegen.runners.dotnet import TRX_REPORT, class_and_name
from sitegen.runners.names import UNNAMED

_PASSED = frozenset(("Passed", "PassedButRunAborted", "Completed", "Warning"))
_SKIPPED = frozenset(("NotExecuted", "Inconclusive", "NotRunnable", "Pending", "InProgress"))
# With what to say if the result has no message.
_FAILED = {
    "Failed": "",
    "Error": "",
    "Timeout": "The test timed out.",
    "Aborted": "The test was aborted.",
    "Disconnected": "The test host disconnected.",
}
_OUTCOMES = _PASSED | _SKIPPED | _FAILED.keys()
_RESULTS = frozenset(("UnitTestResult", "TestResult", "TestResultAggregation"))
_TEXTS = frozenset(("Message", "StackTrace", "StdOut", "StdErr", "Text"))

_DURATION = re.compile(r"(?:(\d{1,3})\.)?(\d\d):(\d\d):(\d\d(?:\.\d{1,9})?)")
_FRAMEWORK = re.compile(r"net(?:coreapp)?\d[\w.-]*")
# Errors of the run that only say that a test failed: xUnit.net's, and Microsoft.Testing.Platform's.
_ECHO = re.compile(r"\[xUnit\.net .* \[FAIL\]$|Exit code indicates failure: '2'", re.DOTALL)
_UNKNOWN_ASSEMBLY = "dotnet test"


@dataclass(slots=True)
class _Result:
    """What became of a test, of one of its rows, or of the run."""

    outcome: str
    name: str = ""
    test_ids: tuple[str, ...] = ()  # its own, and then those of the results around it
    started: str = ""
    duration: str = ""
    execution: str = ""
    parent: str = ""  # the execution that it is a row of
    texts: dict[str, str] = field(default_factory=dict)  # by their tags

    def text(self, *tags: str) -> str:
        parts = (self.texts.get(tag, "").replace("\r\n", "\n").strip("\n").rstrip() for tag in tags)
        return clip("\n".join(filter(None, parts)))

    def detail(self) -> Detail:
        if self.outcome in _SKIPPED:  # xUnit.net gives the reason as output
            return Detail(skip_message=self.text("Message") or self.text("StdOut"))
        error = self.text("Message", "StackTrace") or _FAILED[self.outcome]
        return Detail([error], output=self.text("StdOut", "StdErr"))


class TrxReader:
    def __init__(self, parser: XMLParserType) -> None:
        self._parser = parser
        self._depth = 0
        self._results: list[_Result] = []
        self._open: list[_Result] = []
        self._messages: list[_Result] = []  # of the run
        self._methods: dict[str, dict[str, str]] = {}  # by the id of the test
        self._test: dict[str, str] = {}  # the one that is being defined
        self._started = self._outcome = self._tag = ""

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise too_deep()
        if tag in _RESULTS:
            self._start_result(attributes)
        elif tag in _TEXTS and self._open and self._open[-1].outcome not in _PASSED:
            self._tag, self._parser.CharacterDataHandler = tag, self._add_text
        elif tag == "UnitTest":
            self._test = attributes
        elif tag == "TestMethod":
            assembly = {"codeBase": self._test.get("storage", "")}
            self._methods[self._test.get("id", "")] = assembly | attributes
        elif tag == "RunInfo":
            self._open.append(_Result(attributes.get("outcome", "")))
        elif tag == "Times":
            self._started = attributes.get("start") or attributes.get("creation", "")
        elif tag == "ResultSummary":
            self._outcome = attributes.get("outcome", "")

    def end(self, tag: str) -> None:
        self._depth -= 1
        self._parser.CharacterDataHandler = None
        if tag in _RESULTS:
            self._open.pop()
        elif tag == "RunInfo" and (message := self._open.pop()).outcome in _FAILED:
            self._messages.append(message)

    def suites(self) -> list[Suite]:
        """Return a suite for each assembly and target framework, with its tests in the order that they started."""
        suites: dict[tuple[str, str], Suite] = {}
        for result in sorted(_without_sums(self._results), key=lambda result: result.started):
            method = next(filter(None, map(self._methods.get, result.test_ids)), {})
            place = _assembly_and_framework(method.get("codeBase", ""))
            if place not in suites:
                suites[place] = self._suite(*place)
            suite = suites[place]
            group, name = class_and_name(
                result.name, *(method.get(key, "") for key in ("className", "name", "adapterTypeName"))
            )
            if result.outcome not in _PASSED:
                suite.details[len(suite.tests)] = result.detail()
            suite.tests.append(
                ((group or suite.name)[:MAX_NAME_LENGTH], name[:MAX_NAME_LENGTH] or UNNAMED, "")
            )
            suite.times.append(_seconds(result.duration))
        assemblies = {assembly for assembly, _ in suites}
        run = self._suite(assemblies.pop() if len(assemblies) == 1 else _UNKNOWN_ASSEMBLY, "")
        run.own.failures = self._errors_of_run()
        return [*suites.values(), run]

    def _start_result(self, attributes: dict[str, str]) -> None:
        if len(self._results) >= MAX_CASES:
            raise too_many_cases()
        get = attributes.get
        outer = self._open[-1] if self._open else _Result("")
        result = _Result(
            outcome=get("outcome", "Error"),  # the format's default
            name=get("testName", "")[: 2 * MAX_NAME_LENGTH],
            test_ids=(get("testId", ""), *outer.test_ids),
            started=get("startTime", outer.started),
            duration=get("duration", ""),
            execution=get("executionId") or str(len(self._results)),
            parent=outer.execution or get("parentExecutionId", ""),
        )
        if result.outcome not in _OUTCOMES:
            raise UnreadableError(
                f"the test {result.name[:200]!r} has the unknown outcome {result.outcome[:50]!r}"
            )
        self._results.append(result)
        self._open.append(result)

    def _add_text(self, text: str) -> None:
        texts = self._open[-1].texts
        texts[self._tag] = clip(texts.get(self._tag, "") + text)

    def _suite(self, assembly: str, framework: str) -> Suite:
        return Suite({"timestamp": self._started, "framework": framework}, {"name": TRX_REPORT}, (assembly,))

    def _errors_of_run(self) -> list[str]:
        """Return what went wrong outside any test, such as a crash of the test host."""
        if self._outcome in _PASSED:
            return []
        texts = (message.text("Text") for message in self._messages)
        errors = list(dict.fromkeys(text for text in texts if text and not _ECHO.match(text)))
        if not errors and self._outcome in ("Aborted", "Timeout"):
            return [f"The test run ended with the outcome {self._outcome}."]
        return errors


def _without_sums(results: list[_Result]) -> list[_Result]:
    """Return the results less those that only sum up their rows. One that failed though no row did stays."""
    rows = [result for result in results if result.parent]
    parents = {row.parent for row in rows}
    explained = {row.parent for row in rows if row.outcome in _FAILED}

    def is_sum(result: _Result) -> bool:
        if result.execution == result.parent:  # some writers give the rows their parent's id
            return False
        return result.execution in (explained if result.outcome in _FAILED else parents)

    return [result for result in results if not is_sum(result)]


def _assembly_and_framework(path: str) -> tuple[str, str]:
    """Return `Shop.Tests.dll` and `net8.0` for bin/Debug/net8.0/Shop.Tests.dll."""
    *folders, assembly = path[-MAX_NAME_LENGTH:].replace("\\", "/").split("/")
    # A runtime's name, or `publish`, may come between.
    frameworks = filter(_FRAMEWORK.fullmatch, reversed(folders[-3:]))
    return assembly or _UNKNOWN_ASSEMBLY, next(frameworks, "")


def _seconds(duration: str) -> str:
    if not (match := _DURATION.fullmatch(duration)):
        return ""
    days, hours, minutes, seconds = map(float, match.groups("0"))
    return str(((days * 24 + hours) * 60 + minutes) * 60 + seconds)

"""Streaming a report's elements into suites of cases. What repeats mean is decided in attempts.py."""

from dataclasses import dataclass, field
from typing import IO
from xml.parsers import expat

from sitegen.collect.junit.decoding import utf8_chunks
from sitegen.errors import UnreadableError
from sitegen.grammar import RERUN_PROPERTY
from sitegen.model import MAX_NAME_LENGTH

MAX_DEPTH = 100
MAX_CASES = 2_000_000
MAX_TAG_BYTES = 64 << 20
MAX_TEXT_LENGTH = 64_000  # of a longer failure, the two ends are kept

UNNAMED = "(unnamed)"

_FAILURES = ("failure", "error")
_FLAKY = ("flakyFailure", "flakyError")
_RETRIED = ("rerun", "rerunFailure", "rerunError")
_OUTPUT = ("system-out", "system-err")
_WITH_TEXT = frozenset((*_FAILURES, *_FLAKY, *_RETRIED, *_OUTPUT, "skipped"))
_NOT_RUN = frozenset(("disabled", "notrun", "skipped", "suppressed", "ignored", "pending"))
_FAILED = frozenset(("fail", "failed", "failure", "error"))
_REASONS = ("skip", "fixme", "issue")
_PYTEST_SUMMARIES = ("failed on setup with", "failed on teardown with", "collection failure")


class ForeignXmlError(UnreadableError):
    """Sound XML, but no test report."""


@dataclass(slots=True)
class Detail:
    """What a case holds besides a plain pass."""

    failures: list[str] = field(default_factory=list)
    earlier_failures: list[str] = field(default_factory=list)  # attempts that were retried
    passed_in_the_end: bool = False
    skip_message: str | None = None
    output: str = ""
    annotations: str = ""  # Playwright puts the reason for a skip there


@dataclass(slots=True)
class Suite:
    attributes: dict[str, str]
    report: dict[str, str] = field(default_factory=dict)  # the attributes of the root element
    names: tuple[str, ...] = ()  # of the suites around it, and its own
    tests: list[tuple[str, str, str]] = field(default_factory=list)  # each case's class, name and file
    times: list[str] = field(default_factory=list)  # and its seconds
    details: dict[int, Detail] = field(default_factory=dict)  # by position in `tests`
    own: Detail = field(default_factory=Detail)  # errors and output directly under the suite
    is_rerun: bool = False

    @property
    def name(self) -> str:
        return self.names[-1] if self.names else ""


class _Text:
    """An element's text, in bounded memory."""

    def __init__(self, tag: str, attributes: dict[str, str], depth: int) -> None:
        self.tag, self.attributes, self.depth = tag, attributes, depth
        self._text = ""

    def add(self, text: str) -> None:
        self._text = clip(self._text + text)

    def plain(self) -> str:
        return self._text.strip("\n").rstrip()

    def with_message(self) -> str:
        """Some producers give the error in attributes alone, and only its stack as text."""
        text, message = self.plain(), clip(self.attributes.get("message", "").strip())
        kind = self.attributes.get("type", "")
        is_in_text = "".join(message.partition("\n")[0].split()) in "".join(text.split())
        is_from_pytest = text and (message.startswith(_PYTEST_SUMMARIES) or "\nE  " in f"\n{text}")
        if is_in_text or is_from_pytest:
            return text or kind
        if kind.endswith(("Error", "Exception")) and kind.rpartition(".")[2] not in message:
            message = f"{kind}: {message}"
        return f"{message}\n{text}".strip("\n")


def clip(text: str) -> str:
    half = MAX_TEXT_LENGTH // 2
    return text if len(text) <= MAX_TEXT_LENGTH else f"{text[:half]}\n[...]\n{text[8 - half :]}"


class SuiteReader:
    def __init__(self) -> None:
        self._ended: list[Suite] = []
        self._suites: list[Suite] = []
        self._depth = self._cases = 0
        self._in_case = False
        self._text: _Text | None = None
        self._parser = expat.ParserCreate("UTF-8")
        self._parser.buffer_text, self._parser.buffer_size = True, 1 << 17
        self._parser.StartElementHandler, self._parser.EndElementHandler = self._start_root, self._end
        self._parser.EntityDeclHandler = _refuse_entities

    def read(self, file: IO[bytes]) -> list[Suite]:
        """In the order of their cases."""
        fed = 0
        try:
            for chunk in utf8_chunks(file):
                self._parser.Parse(chunk)
                fed += len(chunk)
                # expat reads an unfinished tag again with each chunk, which takes quadratic time.
                if fed - self._parser.CurrentByteIndex > MAX_TAG_BYTES:
                    raise UnreadableError(f"one tag is longer than the limit of {MAX_TAG_BYTES >> 20} MB")
        except expat.ExpatError as error:
            reason = "it is not XML" if not self._depth and not self._cases else "the XML is malformed"
            raise UnreadableError(f"{reason} ({error})") from None
        try:
            self._parser.Parse(b"", True)
        except expat.ExpatError as error:
            reason = "the XML is cut off" if self._depth else "it is not XML"
            raise UnreadableError(f"{reason} ({error})" if fed else "the file is empty") from None
        del self._parser  # its handlers refer back to this reader, which would keep the report in memory
        return self._ended

    def _start_root(self, tag: str, attributes: dict[str, str]) -> None:
        if tag not in ("testsuites", "testsuite"):
            raise ForeignXmlError(f"it is not a JUnit report: its root element is <{tag[:50]}>")
        self._parser.StartElementHandler = self._start
        self._start(tag, attributes)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise UnreadableError(f"its elements are nested deeper than the limit of {MAX_DEPTH}")
        if self._text:
            self._text.add("\n")  # <stackTrace> and the like, inside a failure
        elif tag == "testcase":
            self._start_case(attributes)
        elif tag in _WITH_TEXT:
            self._text = _Text(tag, attributes, self._depth)
            self._parser.CharacterDataHandler = self._text.add
        elif tag in ("testsuite", "testsuites"):
            self._start_suite(attributes, attributes.get("name", "") if tag == "testsuite" else "")
        elif tag == "property":
            self._add_property(attributes.get("name", ""), attributes.get("value", ""))

    def _start_suite(self, attributes: dict[str, str], name: str) -> None:
        outer = self._suites[-1] if self._suites else Suite({}, attributes)
        if outer.tests:  # the cases before a nested suite stay before it
            self._ended.append(outer)
            self._suites[-1] = Suite(outer.attributes, outer.report, outer.names, is_rerun=outer.is_rerun)
        names = (*outer.names, name[:MAX_NAME_LENGTH]) if name else outer.names
        self._suites.append(Suite(attributes, outer.report, names))
        self._in_case = False

    def _add_property(self, name: str, value: str) -> None:
        if name == RERUN_PROPERTY:
            self._suites[-1].is_rerun = True
        elif name in _REASONS and self._in_case and "://" in value:
            self._detail().annotations = clip(f"{self._detail().annotations} {value}".strip())

    def _start_case(self, attributes: dict[str, str]) -> None:
        suite, get = self._suites[-1], attributes.get
        self._in_case = True
        self._cases += 1
        if self._cases > MAX_CASES:
            raise UnreadableError(f"it has more test cases than the limit of {MAX_CASES:,}")
        group, name, file = get("classname") or suite.name, get("name") or UNNAMED, get("file", "")
        if len(group) + len(name) + len(file) > MAX_NAME_LENGTH:
            group, name, file = group[:MAX_NAME_LENGTH], name[:MAX_NAME_LENGTH], file[:MAX_NAME_LENGTH]
        suite.tests.append((group, name, file))
        suite.times.append(get("time", ""))
        if "status" in attributes or "result" in attributes:
            states = {get("status", "").lower(), get("result", "").lower()}
            if states & _NOT_RUN:
                self._detail().skip_message = ""
            elif states & _FAILED:
                self._detail().failures.append("")

    def _end(self, tag: str) -> None:
        self._depth -= 1
        if self._text:
            if self._depth < self._text.depth:
                self._keep(self._text)
                self._text = self._parser.CharacterDataHandler = None
        elif tag == "testcase":
            self._in_case = False
        elif tag in ("testsuite", "testsuites"):
            self._in_case = False
            self._ended.append(self._suites.pop())

    def _keep(self, text: _Text) -> None:
        if text.tag in _OUTPUT:
            suite = self._suites[-1]
            # Only a failure can need the output, so that of a pass is let go.
            detail = suite.details.get(len(suite.tests) - 1) if self._in_case else suite.own
            if detail:
                detail.output = clip(f"{detail.output}\n{text.plain()}").strip("\n")
        elif text.tag == "skipped":
            self._detail().skip_message = text.attributes.get("message") or text.plain()
        elif text.tag in _FAILURES:
            self._detail().failures.append(text.with_message())
        else:
            self._detail().earlier_failures.append(text.with_message())
            self._detail().passed_in_the_end |= text.tag in _FLAKY

    def _detail(self) -> Detail:
        suite = self._suites[-1]
        return suite.details.setdefault(len(suite.tests) - 1, Detail()) if self._in_case else suite.own


def _refuse_entities(*declaration: object) -> None:
    raise UnreadableError("it declares XML entities, which no test report needs")

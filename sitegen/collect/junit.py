"""Parsing JUnit XML, as its many producers really write it, and `go test -json`, into suites of cases."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO
from xml.parsers import expat

import msgspec

from sitegen.core.disabled import GATE_REPORT, RERUN_PROPERTY
from sitegen.errors import UnreadableError
from sitegen.model import MAX_NAME_LENGTH
from sitegen.runners.go import OUTSIDE_TESTS
from sitegen.text import decoded_blocks, opening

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
_SEED = re.compile(r"seed\.(?:hash|shuffle|jest|vitest|pytest-random(?:ly|-order))=-?[0-9]{1,20}")
_PYTEST_SUMMARIES = ("failed on setup with", "failed on teardown with", "collection failure")

_HEAD_BYTES = 1024
_DECLARED = re.compile(rb"""\s*<\?xml[^>]{0,200}?encoding\s*=\s*["']([\w.:-]+)["']""")
# XML forbids control characters, yet test output is full of them, raw and as references. Escape is
# spelled out as pytest does, so that colour codes can be recognised and removed later.
_CONTROL_BYTES = bytes(set(range(32)) - set(b"\t\n\r\x1b"))
_ESCAPE_REFERENCE = re.compile(rb"&#(?:x0{0,4}1[bB]|0{0,4}27);")
_FORBIDDEN_REFERENCE = re.compile(
    rb"&#(?:x0{0,4}(?:[0-8bcefBCEF]|1[0-9a-fA-F]|[dD][89a-fA-F][0-9a-fA-F]{2}|[fF]{3}[efEF])"
    rb"|0{0,4}(?:[0-8]|1[124-9]|2\d|3[01]));"
)
_LONGEST_REFERENCE = 12

_START = re.compile(r'^\{\s*"(?:Time|Action|ImportPath)"\s*:.*"(?:Action|Package)"\s*:', re.MULTILINE)
_MAX_LINE_LENGTH = 1 << 20


class ForeignXmlError(UnreadableError):
    """Sound XML, but no test report."""


@dataclass(slots=True)
class Detail:
    """What a case holds besides a plain pass."""

    failures: list[str] = field(default_factory=list)
    earlier_failures: list[str] = field(default_factory=list)  # attempts that were retried
    passed_in_the_end: bool = False
    is_muted: bool = False  # by the gate
    skip_message: str | None = None
    output: str = ""
    annotations: str = ""  # Playwright puts the reason for a skip there

    @property
    def has_failed(self) -> bool:
        return bool(self.failures) and not self.passed_in_the_end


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
    seeds: dict[str, str] = field(default_factory=dict)  # as the gate notes them

    @property
    def name(self) -> str:
        return self.names[-1] if self.names else ""

    @property
    def is_from_gate(self) -> bool:
        return self.attributes.get("writer") == GATE_REPORT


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
        """Return the text under its error, which some producers give in attributes alone."""
        text, message = self.plain(), clip(self.attributes.get("message", "").strip())
        kind = self.attributes.get("type", "")
        is_in_text = "".join(message.partition("\n")[0].split()) in "".join(text.split())
        is_from_pytest = text and (message.startswith(_PYTEST_SUMMARIES) or "\nE  " in f"\n{text}")
        if text and message.startswith("failed on teardown with"):
            return f"(at teardown)\n{text}"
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
        """Return the suites, in the order of their cases."""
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
        elif _SEED.fullmatch(f"{name}={value}"):
            self._suites[-1].seeds[name.removeprefix("seed.")] = value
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
            message, body = text.attributes.get("message", ""), text.plain()
            has_own_url = "://" in body and "://" not in message
            self._detail().skip_message = f"{message} {body}".strip() if has_own_url else message or body
        elif text.tag in _FAILURES:
            self._detail().failures.append(text.with_message())
            self._detail().is_muted |= text.attributes.get("muted") == "true"
        else:
            self._detail().earlier_failures.append(text.with_message())
            self._detail().passed_in_the_end |= text.tag in _FLAKY

    def _detail(self) -> Detail:
        suite = self._suites[-1]
        return suite.details.setdefault(len(suite.tests) - 1, Detail()) if self._in_case else suite.own


def _refuse_entities(*declaration: object) -> None:
    raise UnreadableError("it declares XML entities, which no test report needs")


def is_xml(head: bytes) -> bool:
    return opening(head).startswith(("<?xml", "<testsuite"))


def utf8_chunks(file: IO[bytes]) -> Iterator[bytes]:
    """Yield any report's bytes as UTF-8 that expat accepts."""
    head = file.read(_HEAD_BYTES)
    held, started = b"", False
    for text in decoded_blocks(file, head, _declared_encoding(head)):
        data = held + text.encode(errors="replace")
        if not started:  # expat wants the declaration at the very start
            data = data.lstrip()
            started = bool(data)
        # A reference that the chunk cuts in two waits for its other half.
        cut = data.rfind(b"&", -_LONGEST_REFERENCE)
        if cut < 0:
            cut = len(data)
        held = data[cut:]
        yield _permitted(data[:cut])
    yield _permitted(held)


def _declared_encoding(head: bytes) -> str:
    if not (declared := _DECLARED.match(head)):
        return ""
    name = declared[1].decode()
    try:
        is_ascii_compatible = "<?xml".encode(name, errors="replace") == b"<?xml"
    except (LookupError, UnicodeError):
        raise UnreadableError(f"it declares the unknown encoding {name}") from None
    # .NET's writers declare UTF-16 and write UTF-8. The declaration could not be read if it were true.
    return name if is_ascii_compatible else ""


def _permitted(data: bytes) -> bytes:
    data = data.translate(None, _CONTROL_BYTES).replace(b"\x1b", b"#x1B")
    if not data.isascii():
        data = data.replace(b"\xef\xbf\xbe", b"").replace(b"\xef\xbf\xbf", b"")
    if b"#" in data:
        data = _FORBIDDEN_REFERENCE.sub(b"", _ESCAPE_REFERENCE.sub(b"#x1B", data))
    return data


class _Event(msgspec.Struct, rename="pascal"):
    action: str
    package: str = ""
    test: str = ""
    output: str = ""
    time: str = ""
    elapsed: float | None = None


def is_go_events(file: IO[bytes]) -> bool:
    """Return whether it is the output of `go test -json`, and leave the file at its start."""
    head = file.read(4096)
    file.seek(0)
    # The go command may say what it downloads first.
    first = next((line for line in opening(head).split("\n") if not line.startswith(("go: ", "#"))), "")
    return bool(_START.match(first))


def go_suites(file: IO[bytes]) -> list[Suite]:
    """Return the suites that gotestsum would have written of these events."""
    packages, rest = _Packages(), ""
    for block in decoded_blocks(file):
        *lines, rest = (rest[-_MAX_LINE_LENGTH:] + block).split("\n")
        for line in lines:
            packages.add(line)
    packages.add(rest)
    return packages.suites()


class _Packages:
    def __init__(self) -> None:
        self._suites: dict[str, Suite] = {}
        self._running: dict[str, dict[str, str]] = defaultdict(dict)  # the output so far, by package and test
        self._unfinished: set[str] = set()
        self._cases = 0

    def add(self, line: str) -> None:
        try:
            event = msgspec.json.decode(line, type=_Event)
        except msgspec.DecodeError:  # the compiler and the go command write plain text between events
            return
        package, test = event.package[:MAX_NAME_LENGTH], event.test[:MAX_NAME_LENGTH]
        if not package:
            return
        if package not in self._suites:
            self._suites[package] = Suite({"timestamp": event.time}, {"name": "go test"}, (package,))
        running = self._running[package]
        if event.action in ("start", "run", "output"):
            self._unfinished.add(package)
            running[test] = clip(running.get(test, "") + event.output)
        elif event.action in ("pass", "fail", "skip") and test:
            self._add_case(package, test, event.action, event.elapsed)
        elif event.action in ("pass", "fail", "skip"):
            self._end(package, failed=event.action == "fail")

    def suites(self) -> list[Suite]:
        if self._unfinished:
            raise UnreadableError(f"it is cut off before the end of the package {min(self._unfinished)}")
        return list(self._suites.values())

    def _add_case(self, package: str, test: str, outcome: str, seconds: float | None) -> None:
        self._cases += 1
        if self._cases > MAX_CASES:
            raise UnreadableError(f"it has more test cases than the limit of {MAX_CASES:,}")
        suite, output = self._suites[package], self._running[package].pop(test, "").strip("\n")
        if outcome != "pass":
            suite.details[len(suite.tests)] = (
                Detail([output]) if outcome == "fail" else Detail(skip_message=output)
            )
        suite.tests.append((package, test, ""))
        suite.times.append("" if seconds is None else str(seconds))

    def _end(self, package: str, *, failed: bool) -> None:
        """End a package. After a panic or a timeout, the tests that were still running have failed."""
        self._unfinished.discard(package)
        suite, running = self._suites[package], self._running[package]
        own_output = running.pop("", "")
        for test in list(running) if failed else ():
            self._add_case(package, test, "fail", None)
        if failed and not any(detail.failures for detail in suite.details.values()):
            running[OUTSIDE_TESTS] = own_output
            self._add_case(package, OUTSIDE_TESTS, "fail", None)
        running.clear()

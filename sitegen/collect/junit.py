"""Parsing JUnit XML, as its many producers really write it, into suites of cases."""

import re
from xml.parsers.expat import XMLParserType

from sitegen.collect.suites import MAX_CASES, Detail, Suite, clip, too_many_cases
from sitegen.collect.xml_reports import MAX_DEPTH, too_deep
from sitegen.core.disabled import MUTE_PROPERTY, RERUN_PROPERTY
from sitegen.model import MAX_NAME_LENGTH
from sitegen.runners.names import UNNAMED

_FAILURES = ("failure", "error")
_FLAKY = ("flakyFailure", "flakyError")
_RETRIED = ("rerun", "rerunFailure", "rerunError")
_OUTPUT = ("system-out", "system-err")
_WITH_TEXT = frozenset((*_FAILURES, *_FLAKY, *_RETRIED, *_OUTPUT, "skipped"))
_NOT_RUN = frozenset(("disabled", "notrun", "skipped", "suppressed", "ignored", "pending"))
_FAILED = frozenset(("fail", "failed", "failure", "error"))
_REASONS = ("skip", "fixme", "issue")
# In a skip beside a failure. Any other such skip hides nothing: a test can fail and then skip itself.
_MAY_FAIL = re.compile(
    r"^(?:todo|pending)\b|\bxfail|\b(?:may|should|expected|allowed).?(?:to.)?fail",
    re.IGNORECASE,
)
_SEED = re.compile(r"seed\.(?:hash|shuffle|jest|vitest|pytest-random(?:ly|-order))=-?[0-9]{1,20}")
_PYTEST_SUMMARIES = ("failed on setup with", "failed on teardown with", "collection failure")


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


class JunitReader:
    def __init__(self, parser: XMLParserType) -> None:
        self._parser = parser
        self._ended: list[Suite] = []
        self._suites: list[Suite] = []
        self._depth = self._cases = 0
        self._in_case = self._is_flaky = self._may_fail = False
        self._text: _Text | None = None

    def suites(self) -> list[Suite]:
        """Return the suites, in the order of their cases."""
        return self._ended

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise too_deep()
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
        file = attributes.get("file") or attributes.get("filepath") or outer.file
        if outer.tests:  # the cases before a nested suite stay before it
            self._ended.append(outer)
            self._suites[-1] = Suite(
                outer.attributes, outer.report, outer.names, outer.file, is_rerun=outer.is_rerun
            )
        names = (*outer.names, name[:MAX_NAME_LENGTH]) if name else outer.names
        self._suites.append(Suite(attributes, outer.report, names, file))
        self._in_case = False

    def _add_property(self, name: str, value: str) -> None:
        if name == RERUN_PROPERTY:
            self._suites[-1].is_rerun = True
        elif name == MUTE_PROPERTY:
            self._suites[-1].mutes = True
        elif _SEED.fullmatch(f"{name}={value}"):
            self._suites[-1].seeds[name.removeprefix("seed.")] = value
        elif name in _REASONS and self._in_case and "://" in value:
            self._detail().annotations = clip(f"{self._detail().annotations} {value}".strip())

    def _start_case(self, attributes: dict[str, str]) -> None:
        suite, get = self._suites[-1], attributes.get
        self._in_case = True
        self._cases += 1
        if self._cases > MAX_CASES:
            raise too_many_cases()
        group, name, file = get("classname") or suite.name, get("name", ""), get("file", "")
        if not name.strip():
            name = UNNAMED
        if len(group) + len(name) + len(file) > MAX_NAME_LENGTH:
            group, name, file = group[:MAX_NAME_LENGTH], name[:MAX_NAME_LENGTH], file[:MAX_NAME_LENGTH]
        suite.tests.append((group, name, file))
        suite.times.append(get("time", ""))
        self._is_flaky, self._may_fail = get("flaky", "").lower() == "true", False
        if "status" in attributes or "result" in attributes:
            states = {get("status", "").lower(), get("result", "").lower()}
            self._is_flaky |= "flaky" in states
            if states & _NOT_RUN:
                self._detail().skip_message = ""
            elif states & _FAILED:
                self._detail().failures.append("")

    def end(self, tag: str) -> None:
        self._depth -= 1
        if self._text:
            if self._depth < self._text.depth:
                self._keep(self._text)
                self._text = self._parser.CharacterDataHandler = None
        elif tag == "testcase":
            if self._in_case and (self._is_flaky or self._may_fail):
                self._excuse(self._detail())
            self._in_case = False
        elif tag in ("testsuite", "testsuites"):
            self._in_case = False
            self._ended.append(self._suites.pop())

    def _excuse(self, case: Detail) -> None:
        """Take back the failures of a case that says that they did not fail the run."""
        if self._may_fail:
            case.failures = []
        elif case.failures or case.skip_message is None:
            case.earlier_failures = [*case.earlier_failures, *filter(None, case.failures)] or [""]
            case.failures, case.passed_in_the_end = [], True

    def _keep(self, text: _Text) -> None:
        if text.tag in _OUTPUT:
            suite = self._suites[-1]
            # Only a failure can need the output, so that of a pass is let go.
            detail = suite.details.get(len(suite.tests) - 1) if self._in_case else suite.own
            if detail:
                detail.output = clip(f"{detail.output}\n{text.plain()}").strip("\n")
        elif text.tag == "skipped":
            message, body = text.attributes.get("message", ""), text.plain()
            # A failure beside one of pytest's skips is that of a teardown, or of another subtest.
            if not (kind := text.attributes.get("type", "")).startswith("pytest."):
                self._may_fail |= any(map(_MAY_FAIL.search, (kind, message or body)))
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

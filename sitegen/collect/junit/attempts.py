"""From cases to attempts. One name twice can be a retry, a deliberate repeat, or another row of data."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto
from typing import IO, Self

from sitegen.collect.junit.elements import WHOLE_SUITE_FAILURE, Detail, Suite, SuiteReader, clip
from sitegen.model import FailedAttempts, Results, TestKey, utc

_EARLIEST_YEAR = 1990  # producers write year 1 or 1970 when they have no time
_PYTEST_HEADER = ("name", "errors", "failures", "skipped", "tests")
_SHORT_FAILURE = 80
_MAX_SKIP_MESSAGE = 500


@dataclass
class CaseCounts:
    """<testcase> elements as written, and the tests that failed and then passed."""

    passed: int = 0
    failed: int = 0
    skipped: int = 0
    flaky: int = 0

    @property
    def cases(self) -> int:
        return self.passed + self.failed + self.skipped

    def __iadd__(self, other: "CaseCounts") -> Self:
        self.passed += other.passed
        self.failed += other.failed
        self.skipped += other.skipped
        self.flaky += other.flaky
        return self


@dataclass
class JUnitReport:
    results: Results = field(default_factory=Results)
    counts: CaseCounts = field(default_factory=CaseCounts)


class _Repeats(Enum):
    SAMPLES = auto()  # each case is a run of its own, asked for on purpose
    HIDDEN_RETRIES = auto()  # pytest writes a retried attempt as a bare case, which looks like a pass
    DATA_ROWS = auto()  # this producer gives each row of a data-driven test the same name
    UNKNOWN = auto()


@dataclass
class _Attempts:
    failures: list[str] = field(default_factory=list)
    passes: int = 0
    skips: int = 0
    passed_after_failing: bool = False
    failed_after_passing: bool = False

    def fail(self, text: str, times: int = 1) -> None:
        self.failures += [text] * times
        self.failed_after_passing |= bool(times and self.passes)

    def succeed(self, times: int = 1) -> None:
        self.passes += times
        self.passed_after_failing |= bool(times and self.failures)


def read_junit(file: IO[bytes], *, rerun: bool = False) -> JUnitReport:
    """`rerun`: the job runs disabled tests on purpose, so every repeat is a sample."""
    report = JUnitReport(Results(rerun=rerun))
    SuiteReader(lambda suite: _add_suite(report, suite)).read(file)
    return report


def _add_suite(report: JUnitReport, suite: Suite) -> None:
    results = report.results
    results.rerun |= suite.is_rerun
    if (started := _timestamp(suite)) and (results.at is None or started < results.at):
        results.at = started
    if suite.own.failures:
        test = TestKey(suite.name, WHOLE_SUITE_FAILURE)
        results.failed.append(FailedAttempts(test, _failure_text(suite.own, suite)))
    failed = sum(bool(detail.failures) for detail in suite.details.values())
    skipped = sum(not d.failures and d.skip_message is not None for d in suite.details.values())
    report.counts += CaseCounts(len(suite.tests) - failed - skipped, failed, skipped)

    # Nearly every test is one plain pass. Only the others are looked at one by one.
    plain = Counter(suite.tests)
    special = {suite.tests[position] for position in suite.details}
    if len(plain) < len(suite.tests):
        special.update(test for test, times in plain.items() if times > 1)
    cases: dict[TestKey, list[Detail | None]] = defaultdict(list)
    for position, key in enumerate(suite.tests) if special else ():
        if key in special:
            cases[TestKey(*key)].append(suite.details.get(position))
            del plain[key]
    results.passed.update(plain)
    repeats = _Repeats.SAMPLES if results.rerun else _kind_of_repeats(suite, cases)
    for test, details in cases.items():
        _add_test(report, test, _attempts(details, repeats, suite), repeats)
        messages = [d.skip_message for d in details if d and d.skip_message and "://" in d.skip_message]
        if messages:
            results.skip_messages[test] = messages[-1][:_MAX_SKIP_MESSAGE]


def _kind_of_repeats(suite: Suite, cases: dict[TestKey, list[Detail | None]]) -> _Repeats:
    """pytest's header counts a retried test once, and each deliberate repeat apart."""
    declared = suite.attributes.get("tests", "")
    surplus = len(suite.tests) - int(declared) if declared.isdecimal() and len(declared) < 10 else 0
    bare_repeats = sum(not _is_final(detail) for details in cases.values() for detail in details[:-1])
    if suite.name == "pytest":
        # Subtests raise the header, and a failure with a teardown error lowers it.
        doubled = any(len(pair) == 2 and all(d and d.failures for d in pair) for pair in cases.values())
        return _Repeats.SAMPLES if surplus == 0 and not doubled else _Repeats.HIDDEN_RETRIES
    if surplus == bare_repeats > 0 and tuple(suite.attributes)[:5] == _PYTEST_HEADER:  # under another name
        return _Repeats.HIDDEN_RETRIES
    has_data_rows = any(len(details) > 1 and not any(details) for details in cases.values())
    return _Repeats.DATA_ROWS if has_data_rows else _Repeats.UNKNOWN


def _is_final(detail: Detail | None) -> bool:
    return bool(detail and (detail.failures or detail.skip_message is not None))


def _attempts(details: list[Detail | None], repeats: _Repeats, suite: Suite) -> _Attempts:
    attempts, hides_retries = _Attempts(), repeats is _Repeats.HIDDEN_RETRIES
    for position, given in enumerate(details, 1):
        detail, is_last = given or Detail(), position == len(details)
        for text in detail.earlier_failures:
            attempts.fail(text)
        if detail.passed_in_the_end:
            attempts.succeed()
        elif detail.failures and hides_retries and position > 1 and _is_final(details[position - 2]):
            attempts.failures[-1:] = ["\n".join([*attempts.failures[-1:], *detail.failures])]  # its teardown
        elif detail.failures:
            attempts.fail(_failure_text(detail, suite))
        elif detail.skip_message is not None:
            _add_skip(attempts, detail.skip_message)
        elif is_last or not (hides_retries or detail.earlier_failures):
            attempts.succeed()
        elif not detail.earlier_failures:
            attempts.fail("")
    return attempts


def _add_skip(attempts: _Attempts, message: str) -> None:
    """PyTorch's older rerun jobs report a skip whose message is the tally in JSON."""
    try:
        tally = json.loads(message) if message.startswith("{") and len(message) < _MAX_SKIP_MESSAGE else {}
        red, green = int(tally["num_red"]), int(tally["num_green"])
    except (ValueError, KeyError, TypeError, OverflowError):
        red = green = -1
    if 0 <= red <= 10_000 and 0 <= green <= 10_000:
        attempts.fail("", red)
        attempts.succeed(green)
    else:
        attempts.skips += 1


def _add_test(report: JUnitReport, test: TestKey, attempts: _Attempts, repeats: _Repeats) -> None:
    if repeats is _Repeats.SAMPLES:
        recovered = bool(attempts.passes)
    else:  # a retry stops at the first pass, though Gradle may go on to repeat the whole class
        is_retry = attempts.passes == 1 or repeats is not _Repeats.DATA_ROWS
        recovered = attempts.passed_after_failing and not attempts.failed_after_passing and is_retry
    report.counts.flaky += recovered and attempts.passed_after_failing
    results = report.results
    if attempts.passes:
        results.passed[test] += attempts.passes
    if attempts.skips:
        results.skipped[test] += attempts.skips
    for text, times in Counter(attempts.failures).items():
        results.failed.append(FailedAttempts(test, text, times, recovered))


def _failure_text(detail: Detail, suite: Suite) -> str:
    """CTest and Bazel say only that it failed; the error is in the output."""
    text = "\n".join(filter(None, detail.failures))
    if len(text) < _SHORT_FAILURE and "\n" not in text:
        output = detail.output or (suite.own.output if len(suite.tests) <= 1 else "")
        text = f"{text}\n{output}".strip("\n")
    return clip(text)


def _timestamp(suite: Suite) -> datetime | None:
    try:
        moment = utc(datetime.fromisoformat(suite.attributes.get("timestamp", "").strip()))
    except (ValueError, OverflowError):
        return None
    return moment if moment.year >= _EARLIEST_YEAR else None

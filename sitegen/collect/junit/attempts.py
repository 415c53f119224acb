"""From cases to attempts. One name twice can be a retry, a deliberate repeat, or another row of data."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import IO, Self

from sitegen import runners
from sitegen.collect.junit.elements import Detail, Suite, SuiteReader, clip
from sitegen.collect.junit.naming import NamedSuite, name_tests
from sitegen.grammar import SUITE_SETUP
from sitegen.model import NO_DURATION, FailedAttempts, Results, utc
from sitegen.runners import Runner, TestKey
from sitegen.runners.base import Repeats

_EARLIEST_YEAR = 1990  # producers write year 1 or 1970 when they have no time
_PYTEST_HEADER = ("name", "errors", "failures", "skipped", "tests")
_LONGEST_SECONDS = 1_000_000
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
    return report_of(SuiteReader().read(file), rerun=rerun)


def report_of(suites: list[Suite], *, rerun: bool) -> JUnitReport:
    report = JUnitReport(Results(rerun=rerun))
    for named in name_tests(suites):
        _add_suite(report, named)
    _drop_doubtful_passes(report.results)
    return report


def _add_suite(report: JUnitReport, named: NamedSuite) -> None:
    results, (suite, runner, keys) = report.results, named
    results.order += keys
    results.durations += map(_milliseconds, suite.times)
    results.rerun |= suite.is_rerun
    if (started := _timestamp(suite)) and (results.at is None or started < results.at):
        results.at = started
    if suite.own.failures:
        test = TestKey(suite.name, SUITE_SETUP)
        results.failed.append(FailedAttempts(test, _failure_text(suite.own, suite)))
    failed = sum(bool(detail.failures) for detail in suite.details.values())
    skipped = sum(not d.failures and d.skip_message is not None for d in suite.details.values())
    report.counts += CaseCounts(len(suite.tests) - failed - skipped, failed, skipped)

    # Nearly every test is one plain pass. Only the others are looked at one by one.
    plain = Counter(keys)
    positions = sorted(suite.details)
    if len(plain) < len(keys):
        positions = [n for n, key in enumerate(keys) if n in suite.details or plain[key] > 1]
    cases: dict[TestKey, list[Detail | None]] = defaultdict(list)
    for position in positions:
        cases[TestKey(*keys[position])].append(suite.details.get(position))
        del plain[keys[position]]
    results.passed.update(plain)
    _add_cases(report, cases, suite, runner)


def _add_cases(
    report: JUnitReport, cases: dict[TestKey, list[Detail | None]], suite: Suite, runner: Runner
) -> None:
    in_suite = _kind_of_repeats(suite, cases)
    failing = (test for test, details in cases.items() if any(each and each.failures for each in details))
    parents = {name for test in failing for name in runner.parents(test.name)}
    for test, details in cases.items():
        repeats = Repeats.SAMPLES if report.results.rerun else in_suite
        if len(details) > 1 and not report.results.rerun:
            repeats = runners.runner_of(test).repeats(test.name) or in_suite
        attempts = _attempts(details, repeats, suite)
        if test.name in parents:
            attempts.failures = list(filter(runner.has_own_error, attempts.failures))
        _add_test(report, test, attempts, repeats)
        skips = [f"{d.skip_message} {d.annotations}" for d in details if d and d.skip_message is not None]
        if citing := [message.strip() for message in skips if "://" in message]:
            report.results.skip_messages[test] = citing[-1][:_MAX_SKIP_MESSAGE]


def _drop_doubtful_passes(results: Results) -> None:
    """Without its file, a pass may be that of a namesake of the test that failed or was skipped."""
    others = [*(failure.test for failure in results.failed if not failure.recovered), *results.skipped]
    for key in (TestKey(*each) for each in others if each):
        if runners.named(key.runner).may_omit_files:
            del results.passed[key._replace(file="")]


@lru_cache(maxsize=1 << 16)
def _milliseconds(seconds: str) -> int:
    try:
        value = float(seconds.replace(",", "" if "." in seconds else "."))  # some write it in their locale
    except ValueError:
        return NO_DURATION
    return round(value * 1000) if 0 <= value < _LONGEST_SECONDS else NO_DURATION


def _kind_of_repeats(suite: Suite, cases: dict[TestKey, list[Detail | None]]) -> Repeats:
    """pytest's header counts a retried test once, and each deliberate repeat apart."""
    declared = suite.attributes.get("tests", "")
    surplus = len(suite.tests) - int(declared) if declared.isdecimal() and len(declared) < 10 else 0
    bare_repeats = sum(not _is_final(detail) for details in cases.values() for detail in details[:-1])
    if suite.name == "pytest":
        # Subtests raise the header, and a failure with a teardown error lowers it.
        doubled = any(len(pair) == 2 and all(d and d.failures for d in pair) for pair in cases.values())
        return Repeats.SAMPLES if surplus == 0 and not doubled else Repeats.HIDDEN_RETRIES
    if surplus == bare_repeats > 0 and tuple(suite.attributes)[:5] == _PYTEST_HEADER:  # under another name
        return Repeats.HIDDEN_RETRIES
    has_data_rows = any(len(details) > 1 and not any(details) for details in cases.values())
    return Repeats.ROWS_OR_RETRIES if has_data_rows else Repeats.UNKNOWN


def _is_final(detail: Detail | None) -> bool:
    return bool(detail and (detail.failures or detail.skip_message is not None))


def _attempts(details: list[Detail | None], repeats: Repeats, suite: Suite) -> _Attempts:
    attempts, hides_retries = _Attempts(), repeats is Repeats.HIDDEN_RETRIES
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


def _add_test(report: JUnitReport, test: TestKey, attempts: _Attempts, repeats: Repeats) -> None:
    if repeats is Repeats.SAMPLES:
        recovered = bool(attempts.passes)
    elif repeats is Repeats.ROWS:
        recovered = False
    else:  # a retry stops at the first pass, though Gradle may go on to repeat the whole class
        is_retry = attempts.passes == 1 or repeats is not Repeats.ROWS_OR_RETRIES
        recovered = attempts.passed_after_failing and not attempts.failed_after_passing and is_retry
    report.counts.flaky += recovered and attempts.passed_after_failing and bool(attempts.failures)
    results = report.results
    if attempts.passes:
        results.passed[test] += attempts.passes
    if attempts.skips:
        results.skipped[test] += attempts.skips
    for text, times in Counter(attempts.failures).items():
        results.failed.append(FailedAttempts(test, text, times, recovered, repeats is Repeats.SAMPLES))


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

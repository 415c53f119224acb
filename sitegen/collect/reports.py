"""What a test report says of each test. `import`, `sync` and the gate all read reports here.

One name twice can be a retry, a deliberate repeat, or another row of data. `Attempts` decides which.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from itertools import chain
from typing import IO, NamedTuple, Self

from sitegen import runners
from sitegen.clock import utc
from sitegen.collect.go_events import go_suites, is_go_events
from sitegen.collect.junit import JunitReader
from sitegen.collect.suites import Detail, Suite, clip
from sitegen.collect.trx import TrxReader
from sitegen.collect.xml_reports import Readers, read_xml
from sitegen.core.disabled import GATE_REPORT
from sitegen.core.tests import SUITE_SETUP
from sitegen.errors import UsageError
from sitegen.model import MAX_NAME_LENGTH, NO_DURATION, FailedAttempts, PlainKey, Results
from sitegen.runners import Checkout, Runner, TestKey
from sitegen.runners.base import Repeats, SuiteHeader
from sitegen.runners.checkout import is_absolute, plain_path
from sitegen.runners.generic import Generic
from sitegen.runners.mocha import opens_a_run
from sitegen.runners.names import TOP

_READERS: Readers = {"testsuites": JunitReader, "testsuite": JunitReader, "TestRun": TrxReader}
_EARLIEST_YEAR = 1990  # producers write year 1 or 1970 when they have no time
_PYTEST_HEADER = ("name", "errors", "failures", "skipped", "tests")
_GATE_FIELDS = ("runner", "within", "project")
_LONGEST_SECONDS = 1_000_000
_SHORT_FAILURE = 80
_MAX_SKIP_MESSAGE = 500
_TESTS_TRIED = 300  # to find a report's root


class NamedSuite(NamedTuple):
    suite: Suite
    runner: Runner
    keys: list[PlainKey]  # one for each case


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


class Tally(NamedTuple):
    results: Results
    counts: CaseCounts


@dataclass
class Attempts:
    """The runs of one test, as the cases of one suite tell them."""

    test: TestKey
    cases: list[Detail | None]  # None: a plain pass
    repeats: Repeats
    has_failing_subtests: bool
    failures: list[str] = field(default_factory=list)
    passes: int = 0
    skips: int = 0
    has_failed_case: bool = False
    passed_after_failing: bool = False
    failed_after_passing: bool = False

    @property
    def recovered(self) -> bool:
        """Return whether it passed as well as failed, going by the report alone."""
        if self.repeats is Repeats.SAMPLES:
            return bool(self.passes)
        if self.repeats is Repeats.ROWS or (self.repeats is Repeats.ROWS_OR_RETRIES and self.passes > 1):
            return False
        # A retry stops at the first pass, though Gradle may go on to repeat the whole class.
        looks_retried = self.passed_after_failing and not self.failed_after_passing
        return looks_retried and (self.cases[-1] is None or not self.has_failed_case)

    def fail(self, text: str, times: int = 1) -> None:
        self.failures += [text] * times
        self.failed_after_passing |= bool(times and self.passes)

    def succeed(self, times: int = 1) -> None:
        self.passes += times
        self.passed_after_failing |= bool(times and self.failures)


def read_report(file: IO[bytes]) -> list[NamedSuite]:
    """Return the suites of a JUnit or TRX report, or of the output of `go test -json`."""
    return _name_tests(go_suites(file) if is_go_events(file) else read_xml(file, _READERS))


def read_junit(file: IO[bytes]) -> Tally:
    """Return the results of a report in XML. It is read straight through, so it may come from a pipe."""
    return tally(_name_tests(read_xml(file, _READERS)), rerun=False)


def tally(suites: list[NamedSuite], *, rerun: bool) -> Tally:
    """Return a report's results. `rerun`: the job runs disabled tests on purpose, so each repeat is a sample."""
    results, counts = Results(rerun=rerun), CaseCounts()
    for named in suites:
        _add_suite(results, named)
        details = named.suite.details.values()
        failed = sum(bool(detail.failures) for detail in details)
        skipped = sum(not detail.failures and detail.skip_message is not None for detail in details)
        counts += CaseCounts(len(named.keys) - failed - skipped, failed, skipped)
        for attempts in attempts_in(named, rerun=results.rerun):
            _add_attempts(results, attempts, named.suite.seeds)
            counts.flaky += attempts.recovered and attempts.passed_after_failing
    _drop_doubtful_passes(results)
    return Tally(results, counts)


def attempts_in(named: NamedSuite, *, rerun: bool = False) -> Iterator[Attempts]:
    """Yield the attempts of each test that is more than one plain pass. Few are."""
    suite, runner, keys = named
    times_listed = Counter(keys)
    positions = sorted(suite.details)
    if len(times_listed) < len(keys):
        positions = [n for n, key in enumerate(keys) if n in suite.details or times_listed[key] > 1]
    cases: dict[TestKey, list[Detail | None]] = defaultdict(list)
    for position in positions:
        cases[TestKey(*keys[position])].append(suite.details.get(position))

    in_suite = Repeats.SAMPLES if rerun else _kind_of_repeats(suite, cases)
    failing = (test for test, details in cases.items() if any(each and each.has_failed for each in details))
    parents = {name for test in failing for name in runner.parents(test.name)}
    for test, details in cases.items():
        repeats = in_suite
        if len(details) > 1 and not rerun:
            own_runner = runners.runner_of(test)
            repeats = own_runner.repeats(test.name) or in_suite
            if repeats is Repeats.UNKNOWN and not own_runner.retries_whole_classes:
                repeats = Repeats.ROWS_OR_RETRIES
        attempts = Attempts(test, details, repeats, test.name in parents)
        _count_cases(attempts, named)
        yield attempts


def _add_suite(results: Results, named: NamedSuite) -> None:
    """Add each case as a pass. `_add_attempts` corrects the few that are not."""
    suite = named.suite
    results.order += named.keys
    results.passed.update(named.keys)
    results.durations += map(milliseconds, suite.times)
    results.rerun |= suite.is_rerun
    results.mutes |= suite.mutes or suite.is_from_gate
    if suite.report.get("name") == GATE_REPORT:
        with suppress(UsageError):
            results.root = checked_root(suite.report.get("root", ""), "root")
    if (started := _timestamp(suite)) and (results.at is None or started < results.at):
        results.at = started
    if suite.own.failures:
        test = TestKey(suite.name, SUITE_SETUP)
        results.failed.append(FailedAttempts(test, failure_text(suite.own, suite)))
        results.is_cut |= suite.is_from_trx  # its run was aborted


def _add_attempts(results: Results, attempts: Attempts, seeds: Mapping[str, str]) -> None:
    test, is_repeat = attempts.test, attempts.repeats is Repeats.SAMPLES
    results.passed[test] += attempts.passes - len(attempts.cases)
    if not results.passed[test]:
        del results.passed[test]
    if attempts.skips:
        results.skipped[test] += attempts.skips
    is_muted = {case.is_muted for case in attempts.cases if case and case.failures} == {True}
    for text, times in Counter(attempts.failures).items():
        noted = " ".join(f"{name}={seed}" for name, seed in seeds.items())
        results.failed.append(
            FailedAttempts(test, text, times, attempts.recovered, is_repeat, is_muted=is_muted, seeds=noted)
        )
    for case in attempts.cases:
        if case and case.skip_message is not None:
            message = f"{case.skip_message} {case.annotations}".strip()
            if "://" in message:
                results.skip_messages[test] = message[:_MAX_SKIP_MESSAGE]


def _drop_doubtful_passes(results: Results) -> None:
    """Drop each pass without a file that may be a namesake's of a test that failed or was skipped."""
    others = [*(failure.test for failure in results.failed if not failure.recovered), *results.skipped]
    for key in (TestKey(*each) for each in others if each):
        if runners.named(key.runner).may_omit_files:
            del results.passed[key._replace(file="")]


@lru_cache(maxsize=1 << 16)
def milliseconds(seconds: str) -> int:
    try:
        value = float(seconds.replace(",", "" if "." in seconds else "."))  # some write it in their locale
    except ValueError:
        return NO_DURATION
    return round(value * 1000) if 0 <= value < _LONGEST_SECONDS else NO_DURATION


def _kind_of_repeats(suite: Suite, cases: dict[TestKey, list[Detail | None]]) -> Repeats:
    """Return what a repeat means here. pytest's header counts a retried test once, and each repeat apart."""
    if suite.is_from_gate:
        return Repeats.SAMPLES
    declared = suite.attributes.get("tests", "")
    surplus = len(suite.tests) - int(declared) if declared.isdecimal() and len(declared) < 10 else 0
    bare_repeats = sum(not _is_final(detail) for details in cases.values() for detail in details[:-1])
    if suite.name == "pytest":
        # Subtests raise the header, and a failure with a teardown error lowers it.
        doubled = any(len(pair) == 2 and all(d and d.failures for d in pair) for pair in cases.values())
        return Repeats.SAMPLES if surplus == 0 and not doubled else Repeats.HIDDEN_RETRIES
    if surplus == bare_repeats > 0 and tuple(suite.attributes)[:5] == _PYTEST_HEADER:  # under another name
        return Repeats.HIDDEN_RETRIES
    if suite.name == "rspec":  # it lists only a test's last attempt
        return Repeats.ROWS
    has_data_rows = any(len(details) > 1 and not any(details) for details in cases.values())
    return Repeats.ROWS_OR_RETRIES if has_data_rows else Repeats.UNKNOWN


def _is_final(detail: Detail | None) -> bool:
    return bool(detail and (detail.failures or detail.skip_message is not None))


def _count_cases(attempts: Attempts, named: NamedSuite) -> None:
    cases, hides_retries = attempts.cases, attempts.repeats is Repeats.HIDDEN_RETRIES
    for position, given in enumerate(cases, 1):
        case, is_last = given or Detail(), position == len(cases)
        is_failed_parent = case.has_failed and attempts.has_failing_subtests
        if is_failed_parent and not any(map(named.runner.has_own_error, case.failures)):
            continue  # it only echoes its subtests
        attempts.has_failed_case |= case.has_failed
        for text in case.earlier_failures:
            attempts.fail(text)
        if case.passed_in_the_end:
            attempts.succeed()
        elif case.failures and hides_retries and position > 1 and _is_final(cases[position - 2]):
            attempts.failures[-1:] = ["\n".join([*attempts.failures[-1:], *case.failures])]  # its teardown
        elif case.failures:
            attempts.fail(failure_text(case, named.suite))
        elif case.skip_message is not None:
            _add_skip(attempts, case.skip_message)
        elif is_last or not (hides_retries or case.earlier_failures):
            attempts.succeed()
        elif not case.earlier_failures:
            attempts.fail("")


def _add_skip(attempts: Attempts, message: str) -> None:
    """Count a skip, or the tally that PyTorch's older rerun jobs give as its message in JSON."""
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


def failure_text(detail: Detail, suite: Suite) -> str:
    """Return a failure's text, with the output where that has the error, as from CTest and Bazel."""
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


def _name_tests(suites: list[Suite]) -> list[NamedSuite]:
    """Return each suite with the runner that wrote it, and the keys of its tests."""
    named = []
    root_suite: dict[str, str] = {}
    for suite in suites:
        if len(suite.names) == 1 and opens_a_run(suite.attributes):
            root_suite = suite.attributes
        named.append(_named(suite, root_suite))
    _split_namesakes([each for each in named if isinstance(each.runner, Generic) and each.keys])
    return named


def _named(suite: Suite, root_suite: Mapping[str, str]) -> NamedSuite:
    if not suite.tests:
        return NamedSuite(suite, runners.GENERIC, [])
    if suite.is_from_gate:  # it says what other reports leave to be worked out
        runner_id, within, project = (
            suite.attributes.get(name, "")[:MAX_NAME_LENGTH] for name in _GATE_FIELDS
        )
        rest = runners.named(runner_id).id, within, project, False, ""
        return NamedSuite(suite, runners.named(runner_id), [case + rest for case in suite.tests])
    failures = [text for detail in suite.details.values() for text in detail.failures]
    first = TestKey(*suite.tests[0])
    header = SuiteHeader(
        suite.report, suite.attributes, suite.names, first, suite.tests, failures, suite.file, root_suite
    )
    runner = runners.writer_of(header)
    template = runner.key_template(header)
    group, file, within = (
        part[:MAX_NAME_LENGTH] for part in (template.suite, template.file, template.within)
    )
    rest = runner.id, within, template.project[:MAX_NAME_LENGTH], False, ""
    if group or file:
        keys = [
            (group or own_group, name, own_file or file, *rest) for own_group, name, own_file in suite.tests
        ]
    else:
        keys = [case + rest for case in suite.tests]
    for position, detail in suite.details.items() if runner.may_omit_files else ():
        if not (key := TestKey(*keys[position])).file:
            keys[position] = key._replace(file=runner.file_in_stack(detail.failures)[:MAX_NAME_LENGTH])
    return NamedSuite(suite, runner, keys)


def _split_namesakes(suites: list[NamedSuite]) -> None:
    """Tell namesakes apart by their suites. Only those, since an unknown runner's suite may be a shard."""
    if len({each.suite.names for each in suites}) < 2:
        return
    homes: dict[PlainKey, set[tuple[str, ...]]] = defaultdict(set)
    for suite, _, keys in suites:
        for key in keys:
            homes[key].add(suite.names)
    for suite, _, keys in suites:
        for position, key in enumerate(keys):
            if len(homes[key]) > 1 and not runners.runner_of(TestKey(*key)).has_full_class_names:
                keys[position] = TestKey(*key)._replace(within=" › ".join(suite.names)[:MAX_NAME_LENGTH])


# Which folder of the repository a runner ran in. No report says, and namesakes depend on it.


def checked_root(folder: str, source: str) -> str:
    root = plain_path(folder)
    if is_absolute(root) or f"{root}/".startswith("../") or not root.isprintable():
        raise UsageError(
            f"{source} takes a folder from the top of the repository, such as services/api, not {folder!r}."
        )
    return root or TOP


def configured_root(rules: Mapping[str, re.Pattern[str]], names: Sequence[str]) -> str | None:
    """Return the root for the first name that a rule matches: of the report, its artifact or its job."""
    for name in names:
        for folder, pattern in rules.items():
            if pattern.search(name):
                return checked_root(folder, "`roots`")
    return None


def possible_roots(results: Results, checkout: Checkout, names: Sequence[str]) -> list[str]:
    """Return the folders that hold all its tests. Of several, those that the names speak of most."""
    failed = (failure.test for failure in results.failed if failure.test)
    spread = results.order[:: len(results.order) // _TESTS_TRIED + 1]
    of_each = (runners.possible_roots(TestKey(*key), checkout) for key in chain(failed, spread))
    found = list(filter(None, of_each))
    roots = sorted(set.intersection(*found)) if found else []
    for name in names:
        named = _mentions(name, roots)
        if most := max(named.values(), default=0):
            roots = [root for root in roots if named[root] == most]
    return [root or TOP for root in roots]


def _mentions(name: str, roots: list[str]) -> dict[str, int]:
    """Return how many of each folder's own words the name has. `junit-api` speaks of services/api."""
    shared = set.intersection(*map(_words, roots)) if roots else set()
    telling = _words(name) - shared
    return {root: len(telling & _words(root)) for root in roots}


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.lower()))

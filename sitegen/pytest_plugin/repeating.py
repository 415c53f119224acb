"""Running one test many times: in a rerun job, and to prove a fix."""

import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import repeat

import pytest
from _pytest.runner import runtestprotocol
from _pytest.terminal import TerminalReporter  # public only from pytest 8.4

from sitegen.core.disabled import RERUN_PROPERTY
from sitegen.luck import ASSUMED_RATE, luck, passes_needed, percent
from sitegen.pytest_plugin.lists import DisabledTests

_PROOF_PROPERTY = "sitegen.proof"


class _Repeating:
    """Base for plugins that repeat a test. Each run goes through all hooks, so a time limit is per run."""

    _is_extra_run = False

    def extra_runs(self, item: pytest.Item) -> Iterator[None]:
        """Yield once for each run before the last."""
        raise NotImplementedError

    def kept_between_runs(self, item: pytest.Item) -> object:
        """Return the node whose fixtures, and wider ones, stay between runs. pytest takes it for the next item."""
        return item.parent

    @pytest.hookimpl(specname="pytest_runtest_protocol", hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol_again(self, item: pytest.Item) -> Generator[None, object, None]:
        for _ in () if self._is_extra_run else self.extra_runs(item):
            self._is_extra_run = True
            try:
                item.ihook.pytest_runtest_protocol(item=item, nextitem=self.kept_between_runs(item))
            finally:
                self._is_extra_run = False
            _start_afresh(item)
        yield


class Rerunning(_Repeating):
    def __init__(self, disabled: DisabledTests, times: int) -> None:
        self._disabled, self._times = disabled, times

    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        disabled = {item: bool(self._disabled.issue_of(item)) for item in items}
        config.hook.pytest_deselected(items=[item for item in items if not disabled[item]])
        items[:] = [item for item in items if disabled[item]]
        for item in items:
            item.user_properties.append((RERUN_PROPERTY, "true"))

    def extra_runs(self, item: pytest.Item) -> Iterator[None]:
        return repeat(None, self._times - 1)

    # Ahead of pytest-rerunfailures: each run is a sample, and none is retried.
    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool:
        _forget_failed_fixtures(item)
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        runtestprotocol(item, nextitem=nextitem)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if exitstatus in (pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED):
            session.exitstatus = pytest.ExitCode.OK


@dataclass
class _Trial:
    rate: float | None  # None: it is unknown
    passes: int = 0
    setback: list[pytest.TestReport] = field(default_factory=list)  # of the first run that did not pass
    has_failed: bool = False

    @property
    def needed(self) -> int:
        return passes_needed(self.rate or ASSUMED_RATE)

    def add(self, reports: list[pytest.TestReport]) -> None:
        """Record one run. The last run is made even after a failure, since it tears the wider fixtures down."""
        if self.setback and self.has_failed:
            return
        self.has_failed |= any(report.failed for report in reports)
        if self.has_failed or not all(report.passed for report in reports):
            self.setback = reports
        elif not self.setback:
            self.passes += 1

    def __str__(self) -> str:
        if self.has_failed:
            return f"not fixed: it failed on run {self.passes + 1}."
        if self.setback:
            return "not proof: it was skipped, or is expected to fail."
        rate = self.rate or ASSUMED_RATE
        odds = (
            f"A test that still fails at {'its' if self.rate else 'an assumed'} rate of {percent(rate)} "
            f"does that {percent(luck(rate, self.passes))} of the time."
        )
        if self.passes >= self.needed:
            return f"proven: it passed {self.passes} times in a row. {odds}"
        return (
            f"not proof: it passed {self.passes} of the {self.needed} times needed, and then the time ran out "
            f"(--disabled-tests-budget). {odds}"
        )


class Proving(_Repeating):
    """Repeats the tests that this change says it fixes. Each has one outcome: its first failure, or else a pass."""

    def __init__(self, disabled: DisabledTests, budget: float) -> None:
        self._disabled, self._seconds_left = disabled, budget
        self._trials: dict[str, _Trial] = {}  # of the tests still to run, by node id
        self._outcomes: dict[str, str] = {}

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        for item in session.items:
            if entries := self._disabled.to_prove(item):
                rates = (entry.test.proof.rate for entry in entries if entry.test.name == item.name)
                self._trials[item.nodeid] = _Trial(
                    min((rate for rate in rates if rate and 0 < rate < 1), default=None)
                )

    def extra_runs(self, item: pytest.Item) -> Iterator[None]:
        if trial := self._trials.get(item.nodeid):
            start, share = time.monotonic(), self._seconds_left / len(self._trials)
            while not trial.setback and trial.passes < trial.needed - 1 and time.monotonic() - start < share:
                yield None
            self._seconds_left -= time.monotonic() - start

    def kept_between_runs(self, item: pytest.Item) -> object:
        """Keep only the session's fixtures. If the luck lies in a module's, many runs with it would be one sample."""
        return item.session

    # Ahead of pytest-rerunfailures, which would hide the very failure that is looked for.
    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
        if not (trial := self._trials.get(item.nodeid)):
            return None
        if not self._is_extra_run:
            item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        reports = runtestprotocol(item, log=False, nextitem=nextitem)
        trial.add(reports)
        if not self._is_extra_run:
            for report in trial.setback or reports:
                report.user_properties.append((_PROOF_PROPERTY, str(trial)))
                item.ihook.pytest_runtest_logreport(report=report)
            item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
            del self._trials[item.nodeid]
        return True

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Collect a proof's outcome. It travels in the report, since under xdist another process prints it."""
        if outcome := dict(report.user_properties).get(_PROOF_PROPERTY):
            self._outcomes[report.nodeid] = str(outcome)
        elif report.failed and (trial := self._trials.get(report.nodeid)):
            trial.has_failed = True  # a subtest reports by itself

    def pytest_terminal_summary(self, terminalreporter: TerminalReporter) -> None:
        if self._outcomes:
            terminalreporter.section("tests that this change says it fixes")
        for test, outcome in self._outcomes.items():
            is_proven = outcome.startswith("proven")
            terminalreporter.write_line(f"{test}\n  {outcome}", green=is_proven, yellow=not is_proven)


def _start_afresh(item: pytest.Item) -> None:
    item._report_sections.clear()
    if isinstance(item.parent, pytest.Class):  # the next run gets a new `self`
        vars(item).pop("_instance", None)
        vars(item)["_obj"] = None


def _forget_failed_fixtures(item: pytest.Item) -> None:
    """Finish the fixtures that failed. pytest would replay the error to each later test, making one failure many."""
    if not isinstance(item, pytest.Function):
        return
    for definitions in item._fixtureinfo.name2fixturedefs.values():
        for fixture in (
            definition
            for definition in definitions
            if definition.cached_result and definition.cached_result[2]
        ):
            if not item._request:
                item._initrequest()
            with suppress(Exception):  # its failure is on record already
                fixture.finish(item._request)  # type: ignore[arg-type]

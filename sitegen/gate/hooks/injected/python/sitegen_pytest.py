"""The gate's pytest plugin. A muted test is an expected failure to pytest, so `-x` goes on and nothing is retried."""

from __future__ import annotations

import re
from collections.abc import Generator
from typing import Any

import pytest
from sitegen_journal import Journal

_MUTED = "Muted by "  # sitegen's own plugin gives this reason too
_WORKERS_KEY = "sitegen_gate"


def pytest_configure(config: Any) -> None:
    folder = getattr(config, "workerinput", {}).get(_WORKERS_KEY)
    journal = Journal(folder) if folder else Journal.open()
    if journal:
        config.pluginmanager.register(_Gate(config, journal))
        config.add_cleanup(journal.close)


class _Gate:
    def __init__(self, config: Any, journal: Journal) -> None:
        self._config, self._journal = config, journal
        self._outcomes: dict[Any, tuple[str, str]] = {}  # of the tests that are running

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        if node.gateway.spec.popen:  # a worker of xdist on this machine
            node.workerinput[_WORKERS_KEY] = self._journal.folder

    def pytest_collection_finish(self) -> None:
        option = self._config.option
        self._journal.note_seed("pytest-randomly", getattr(option, "randomly_seed", ""))
        if getattr(option, "random_order_enabled", False):
            self._journal.note_seed("pytest-random-order", option.random_order_seed.rpartition(":")[2])

    def pytest_collectreport(self, report: Any) -> None:
        is_first_worker = getattr(self._config, "workerinput", {}).get("workerid", "gw0") == "gw0"
        if not report.passed and is_first_worker and not self._config.pluginmanager.hasplugin("dsession"):
            self._journal.end(self._named(report.nodeid), report.outcome, _text_of(report))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: Any) -> Generator[None, object, None]:
        self._outcomes[item] = "passed", ""
        self._journal.start(self._named(item.nodeid))
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_call(self, item: Any) -> Generator[None, object, None]:
        if self._journal.is_left_out(self._named(item.nodeid)):  # its fixtures still run
            item.runtest = lambda: pytest.skip("left out by sitegen gate")
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any) -> Generator[None, Any, None]:
        report, test = (yield).get_result(), self._named(item.nodeid)
        outcome, text = self._outcomes.get(item, ("passed", ""))
        if report.failed and report.when == "teardown":
            outcome = "teardown failed" if outcome != "failed" else outcome
            text = f"{text}\n{_text_of(report)}".strip()
        elif report.failed or str(getattr(report, "wasxfail", "")).startswith(_MUTED):
            outcome, text = "failed", _text_of(report)
            if not report.failed or self._journal.is_disabled(test):
                outcome, report.outcome = "muted", "skipped"
                report.wasxfail = getattr(report, "wasxfail", f"{_MUTED}sitegen gate")
        elif report.skipped and outcome == "passed":
            outcome, text = "skipped", getattr(report, "wasxfail", None) or _text_of(report)
        self._outcomes[item] = outcome, text
        if report.when == "teardown":
            is_retry = getattr(item, "execution_count", 1) > 1  # by pytest-rerunfailures
            self._journal.end(test, *self._outcomes.pop(item), is_retry=is_retry)

    def _named(self, node_id: str) -> dict[str, str]:
        """Return the test as pytest's JUnit report names it."""
        if getattr(self._config.option, "loadgroup", False):  # xdist adds a test's group to its id
            node_id = re.sub(r"@[^@\]]*$", "", node_id)
        address, bracket, parameters = node_id.partition("[")
        file, *inside = address.split("::")
        *suites, name = re.sub(r"\.py$", "", file).replace("/", "."), *inside
        return {
            "runner": "pytest",
            "root": str(self._config.rootdir),
            "suite": ".".join(suites) or "pytest",
            "name": name + bracket + parameters,
        }


def _text_of(report: Any) -> str:
    if isinstance(report.longrepr, tuple):  # a skip's file, line and reason
        return str(report.longrepr[2]).replace("Skipped: ", "", 1)
    return str(report.longrepr)

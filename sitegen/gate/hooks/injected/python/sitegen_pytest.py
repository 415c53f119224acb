"""The gate's pytest plugin. Other plugins see a muted test pass, and pytest lists it as an expected failure."""

from __future__ import annotations

import re
import unittest
from collections.abc import Generator
from typing import Any

import pytest
from sitegen_journal import Journal
from sitegen_unittest import is_from_teardown

_REASONS = {"muted": "muted by sitegen gate", "left out": "left out by sitegen gate"}
_STRAY = ("PytestUnraisableExceptionWarning", "PytestUnhandledThreadExceptionWarning")
_WORKERS_KEY = "sitegen_gate"


def pytest_configure(config: Any) -> None:
    folder = getattr(config, "workerinput", {}).get(_WORKERS_KEY)
    journal = Journal(folder) if folder else Journal.open()
    if journal:
        config.pluginmanager.register(_Gate(config, journal), "sitegen-gate")
        config.add_cleanup(journal.close)


class _Gate:
    def __init__(self, config: Any, journal: Journal) -> None:
        self._config, self._journal = config, journal
        self._outcomes: dict[Any, tuple[str, str]] = {}  # of the tests that are running

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        if node.gateway.spec.popen:  # a worker of xdist on this machine
            node.workerinput[_WORKERS_KEY] = self._journal.folder

    def pytest_sessionstart(self) -> None:
        for plugin in self._config.pluginmanager.get_plugins():
            if type(plugin).__name__ == "LogXML":  # which writes pytest's own JUnit report
                plugin.add_global_property("sitegen.mute", "true")

    def pytest_collection_finish(self) -> None:
        option = self._config.option
        self._journal.note_seed("pytest-randomly", getattr(option, "randomly_seed", ""))
        if getattr(option, "random_order_enabled", False):
            self._journal.note_seed("pytest-random-order", option.random_order_seed.rpartition(":")[2])

    def pytest_collectreport(self, report: Any) -> None:
        is_first_worker = getattr(self._config, "workerinput", {}).get("workerid", "gw0") == "gw0"
        if not report.passed and is_first_worker and not self._config.pluginmanager.hasplugin("dsession"):
            self._journal.end(named(self._config, report.nodeid), report.outcome, _text_of(report))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: Any) -> Generator[None, object, None]:
        test = named(self._config, item.nodeid)
        self._outcomes[item] = "left out" if self._journal.is_left_out(test) else "passed", ""
        self._journal.start(test)
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_call(self, item: Any) -> Generator[None, object, None]:
        has_no_body = self._outcomes.get(item, ("",))[0] in _REASONS  # or its fixtures have failed
        if has_no_body:
            item.runtest = lambda: None
        yield
        if has_no_body:
            del item.runtest

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, None]:
        test = named(self._config, item.nodeid)
        outcome, text = self._outcomes.get(item, ("passed", ""))
        errors = [error for error in (call.excinfo, *(getattr(item, "_excinfo", None) or ())) if error]
        # An error in a teardown is never muted, since it may be that of a fixture which other tests share.
        is_teardown = call.when == "teardown" or any(is_from_teardown(error.tb) for error in errors)
        can_be_muted = (
            not is_teardown
            and _is_failure(item, errors)
            and not any(_is_stray(each.value) for each in errors)
        )
        if can_be_muted and self._journal.is_disabled(test):
            outcome, text = "muted", "\n".join([text, *(_text_of_error(item, call, each) for each in errors)])
            # So that no plugin stops the run, retries the test, or skips those that depend on it.
            call.excinfo, item._excinfo = None, []
        report = (yield).get_result()
        if report.failed and outcome == "left out" and not errors:  # a strict xfail wants it to fail
            report.outcome = "passed"
        if report.failed:
            if outcome not in ("failed", "teardown failed"):
                outcome = "teardown failed" if is_teardown else "failed"
            text = f"{text}\n{report.longrepr}"
        elif report.skipped and outcome in ("passed", "left out"):
            outcome, text = "skipped", getattr(report, "wasxfail", None) or _text_of(report)
        elif call.when == "call" and outcome in _REASONS:
            report.outcome, report.wasxfail, report.longrepr = "skipped", _REASONS[outcome], text.strip()
        self._outcomes[item] = outcome, text
        if call.when == "teardown":
            del self._outcomes[item]
            is_retry = getattr(item, "execution_count", 1) > 1  # by pytest-rerunfailures
            outcome = "skipped" if outcome == "left out" else outcome
            self._journal.end(
                test,
                outcome,
                text.strip("\n"),
                is_retry=is_retry,
                is_being_proved=hasattr(report, "sitegen_proof"),
            )


def named(config: Any, node_id: str) -> dict[str, str]:
    """Return the test as pytest's JUnit report names it."""
    if getattr(config.option, "loadgroup", False):  # xdist adds a test's group to its id
        node_id = re.sub(r"@[^@\]]*$", "", node_id)
    address, bracket, parameters = node_id.partition("[")
    file, *inside = address.split("::")
    *suites, name = re.sub(r"\.py$", "", file).replace("/", "."), *inside
    return {
        "runner": "pytest",
        "root": str(getattr(config, "rootpath", None) or config.rootdir),  # before pytest 6.1
        "suite": ".".join(suites) or "pytest",
        "name": name + bracket + parameters,
    }


def _is_failure(item: Any, errors: list[Any]) -> bool:
    """Return whether pytest would count these errors as a failure. With an xfail mark, only it can tell."""
    skips = pytest.skip.Exception, pytest.xfail.Exception, unittest.SkipTest
    is_marked = item.get_closest_marker("xfail")
    return bool(errors) and not is_marked and not any(error.errisinstance(skips) for error in errors)


def _is_stray(error: BaseException | None) -> bool:
    """Return whether it arose in a thread or a finalizer, which may be another test's. Only a second run tells."""
    if error is None:
        return False
    grouped = error.args[1] if type(error).__name__ == "ExceptionGroup" else ()
    return type(error).__name__ in _STRAY or any(map(_is_stray, (error.__context__, *grouped)))


def _text_of_error(item: Any, call: Any, error: Any) -> str:
    if call.when == "call":
        return str(item.repr_failure(error))
    return str(item._repr_failure_py(error, style=item.config.getoption("tbstyle", "auto")))


def _text_of(report: Any) -> str:
    if isinstance(report.longrepr, tuple):  # a skip's file, line and reason
        return str(report.longrepr[2]).replace("Skipped: ", "", 1)
    return str(report.longrepr)

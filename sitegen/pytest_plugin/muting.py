"""Mute mode: a disabled test runs. Its failure is in the JUnit report, and nowhere else counts as one."""

import copy
from collections.abc import Callable, Generator
from typing import Any

import pytest
from _pytest.junitxml import xml_key
from _pytest.terminal import TerminalReporter  # public only from pytest 8.4

_MUTED_BY = "Muted by "


class Muting:
    """To pytest and its other plugins it is an expected failure, so `-x` goes on and nothing is retried."""

    def __init__(self, config: pytest.Config, issue_of: Callable[[pytest.Item], str | None]) -> None:
        self._config, self._issue_of = config, issue_of

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        report = (yield).get_result()
        # What fails in a teardown may be a fixture of the whole session.
        if report.failed and report.when != "teardown" and (issue := self._issue_of(item)):
            report.outcome, report.wasxfail = "skipped", _MUTED_BY + issue

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None, object, None]:
        """pytest's JUnit writer has just recorded a skip, from which the site would learn nothing."""
        yield
        if _is_muted(report) and (junit := self._config.stash.get(xml_key, None)):
            failure, case = copy.copy(report), junit.node_reporter(report)
            del failure.wasxfail
            case.nodes.pop()
            junit.stats["skipped"] -= 1
            (case.append_failure if report.when == "call" else case.append_error)(failure)

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        return ("muted", "m", "MUTED") if _is_muted(report) else None

    def pytest_terminal_summary(self, terminalreporter: TerminalReporter) -> None:
        if reports := terminalreporter.stats.get("muted"):
            terminalreporter.section("disabled tests that failed")
            for report in reports:
                terminalreporter.write_line(f"{report.nodeid}\n  {report.wasxfail}", yellow=True)


def _is_muted(report: pytest.TestReport) -> bool:
    return str(getattr(report, "wasxfail", "")).startswith(_MUTED_BY)

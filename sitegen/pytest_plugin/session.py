"""The hooks that skip, mute and report. They are registered only once a list has been named."""

import copy
import os
import re
from collections.abc import Callable, Generator
from typing import Any
from xml.etree.ElementTree import Element

import pytest
from _pytest.junitxml import xml_key
from _pytest.terminal import TerminalReporter  # public only from pytest 8.4

from sitegen.claims import issues_being_fixed
from sitegen.core.disabled import IN_EXPERIMENT, MUTE_PROPERTY
from sitegen.core.jobs import operating_system, platforms_in
from sitegen.pytest_plugin.lists import DisabledTests, entries_in, load_list
from sitegen.pytest_plugin.proving import Proving
from sitegen.pytest_plugin.repeating import Rerunning

_SHARED = "sitegen_disabled_tests"
_NOT_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")

_MUTED_BY = "Muted by "


def register(config: pytest.Config, source: str, reruns: int | None, mode: str, budget: float) -> None:
    root = config.rootpath
    if worker_input := getattr(config, "workerinput", None):
        (document, being_fixed), warning = worker_input[_SHARED], None
        entries = entries_in(document, root)
    else:
        document, warning = load_list(source, getattr(config, "cache", None), root)
        entries = entries_in(document, root)
        being_fixed = sorted(issues_being_fixed(root)) if entries and not reruns else []
    named = [*config.getoption("disabled_tests_platform"), *config.getini("disabled_tests_platform")]
    platforms = platforms_in([operating_system(), *named])
    disabled = DisabledTests(entries, platforms, being_fixed, root)

    plugins = config.pluginmanager
    plugins.register(_Reporting(config, (document, being_fixed), warning), "sitegen-disabled-tests")
    if reruns:
        plugins.register(Rerunning(disabled, reruns))
        config.option.maxfail = 0
        config.option.continue_on_collection_errors = True
        return
    plugins.register(_Muting(config, disabled.issue_of) if mode == "mute" else _Skipping(disabled.issue_of))
    if being_fixed and IN_EXPERIMENT not in os.environ:
        plugins.register(Proving(config, disabled, budget))


class _Reporting:
    """What xdist's workers, the terminal and the JUnit report are told."""

    def __init__(self, config: pytest.Config, shared: object, warning: str | None) -> None:
        self._config, self._shared, self._warning = config, shared, warning

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        """Give an xdist worker this copy of the list, since all workers must collect the same tests."""
        node.workerinput[_SHARED] = self._shared

    def pytest_terminal_summary(self, terminalreporter: TerminalReporter) -> None:
        """Print the warning, but not through `warnings`, which a project may have turned into errors."""
        if self._warning:
            terminalreporter.write_line(f"warning: disabled tests: {self._warning}", yellow=True)
            if os.environ.get("GITHUB_ACTIONS"):  # nobody reads the log of a green job
                terminalreporter.write_line(
                    "::warning title=sitegen::The list of disabled tests could not be read."
                )

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Add a pytest-rerunfailures attempt to the JUnit report, whose writer would drop its traceback."""
        if str(report.outcome) == "rerun" and (junit := self._config.stash.get(xml_key, None)):
            attempt = Element("rerun")
            attempt.text = _NOT_XML.sub(lambda match: f"#x{ord(match[0]):02X}", report.longreprtext)
            junit.node_reporter(report).append(attempt)


class _Skipping:
    def __init__(self, issue_of: Callable[[pytest.Item], str | None]) -> None:
        self._issue_of = issue_of

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        for item in items:
            if url := self._issue_of(item):
                item.add_marker(pytest.mark.skip(reason=f"Disabled by {url}"))


class _Muting:
    """Turns a disabled test's failure into an expected one, so `-x` goes on and nothing is retried."""

    def __init__(self, config: pytest.Config, issue_of: Callable[[pytest.Item], str | None]) -> None:
        self._config, self._issue_of = config, issue_of

    def pytest_sessionstart(self) -> None:
        if junit := self._config.stash.get(xml_key, None):
            junit.add_global_property(MUTE_PROPERTY, "true")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        report = (yield).get_result()
        # What fails in a teardown may be a fixture of the whole session.
        if report.failed and report.when != "teardown" and (issue := self._issue_of(item)):
            report.outcome, report.wasxfail = "skipped", _MUTED_BY + issue

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None, object, None]:
        """Replace the skip that the JUnit writer has just recorded with the failure, so that the site sees it."""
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

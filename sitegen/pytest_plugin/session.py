"""The hooks, which are registered only once a list has been named."""

import os
import re
from collections.abc import Callable
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import pytest
from _pytest.junitxml import xml_key
from _pytest.terminal import TerminalReporter  # public only from pytest 8.4

from sitegen.claims import EVERY_ISSUE, issues_being_fixed
from sitegen.grammar import operating_system, platforms_in
from sitegen.pytest_plugin.fetching import Rates, SkipList, load_list, load_rates
from sitegen.pytest_plugin.matching import Matcher
from sitegen.pytest_plugin.muting import Muting
from sitegen.pytest_plugin.repeating import Proving, Rerunning

_SHARED = "sitegen_disabled_tests"
_NOT_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


class _Lists(NamedTuple):
    disabled: SkipList
    being_fixed: SkipList
    rates: Rates


def register(config: pytest.Config, source: str, reruns: int | None, mode: str, budget: float) -> None:
    if worker_input := getattr(config, "workerinput", None):
        lists, warning = _Lists(*worker_input[_SHARED]), None
    else:
        lists, warning = _load(config, source, is_rerun=bool(reruns))
    named = [*config.getoption("disabled_tests_platform"), *config.getini("disabled_tests_platform")]
    platforms = platforms_in([operating_system(), *named])
    disabled = Matcher(lists.disabled, platforms, config.rootpath)
    being_fixed = Matcher(lists.being_fixed, platforms, config.rootpath)

    def issue_of(item: pytest.Item) -> str | None:
        """A claim to fix a test outweighs any other issue that disables it."""
        issue = disabled.issue_of(item)
        return None if issue and being_fixed.issue_of(item) else issue

    plugins = config.pluginmanager
    plugins.register(_Reporting(config, lists, warning))
    if reruns:
        plugins.register(Rerunning(disabled, reruns))
        config.option.maxfail = 0
        config.option.continue_on_collection_errors = True
        return
    plugins.register(Muting(config, issue_of) if mode == "mute" else _Skipping(issue_of))
    if lists.being_fixed:
        plugins.register(Proving(being_fixed, lists.rates, budget))


def _load(config: pytest.Config, source: str, *, is_rerun: bool) -> tuple[_Lists, str | None]:
    entries, warning = load_list(source, getattr(config, "cache", None))
    claimed = issues_being_fixed(config.rootpath) if entries and not is_rerun else set()
    being_fixed = {key: entry for key, entry in entries.items() if str(entry[0]) in claimed}
    disabled = {} if EVERY_ISSUE in claimed else entries
    return _Lists(disabled, being_fixed, load_rates(source) if being_fixed else {}), warning


class _Reporting:
    """What xdist's workers, the terminal and the JUnit report are told."""

    def __init__(self, config: pytest.Config, lists: _Lists, warning: str | None) -> None:
        self._config, self._lists, self._warning = config, lists, warning

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        """xdist's workers must all collect the same tests, so they share one copy of the list."""
        node.workerinput[_SHARED] = tuple(self._lists)

    def pytest_terminal_summary(self, terminalreporter: TerminalReporter) -> None:
        """Not through `warnings`, which a project may have turned into errors."""
        if self._warning:
            terminalreporter.write_line(f"warning: disabled tests: {self._warning}", yellow=True)
            if os.environ.get("GITHUB_ACTIONS"):  # nobody reads the log of a green job
                terminalreporter.write_line(
                    "::warning title=sitegen::The list of disabled tests could not be read."
                )

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """pytest's JUnit writer does not know pytest-rerunfailures' outcome, and drops its traceback."""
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

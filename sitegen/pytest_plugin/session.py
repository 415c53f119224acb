"""The hooks, which are registered only once a list has been named."""

import os
import re
from contextlib import suppress
from typing import Any
from xml.etree.ElementTree import Element

import pytest
from _pytest.junitxml import xml_key
from _pytest.runner import runtestprotocol
from _pytest.terminal import TerminalReporter  # public only from pytest 8.4

from sitegen.grammar import RERUN_PROPERTY
from sitegen.pytest_plugin.fetching import SkipList, issues_being_fixed, load_list
from sitegen.pytest_plugin.matching import Matcher, platforms_here

_SHARED = "sitegen_disabled_tests"
_NOT_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def register(config: pytest.Config, source: str, reruns: int | None) -> None:
    if worker_input := getattr(config, "workerinput", None):
        entries, warning = worker_input[_SHARED], None
    else:
        entries, warning = load_list(source, getattr(config, "cache", None))
        fixed = issues_being_fixed(config.rootpath) if entries and not reruns else set()
        entries = {key: entry for key, entry in entries.items() if fixed.isdisjoint((str(entry[0]), "all"))}
    named = [*config.getoption("disabled_tests_platform"), *config.getini("disabled_tests_platform")]
    matcher = Matcher(entries, platforms_here(named), config.rootpath)
    config.pluginmanager.register(_Reporting(config, entries, warning))
    config.pluginmanager.register(_Rerunning(matcher, reruns) if reruns else _Skipping(matcher))
    if reruns:
        config.option.maxfail = 0
        config.option.continue_on_collection_errors = True


class _Reporting:
    """What xdist's workers, the terminal and the JUnit report are told."""

    def __init__(self, config: pytest.Config, entries: SkipList, warning: str | None) -> None:
        self._config, self._entries, self._warning = config, entries, warning

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        """xdist's workers must all collect the same tests, so they share one copy of the list."""
        node.workerinput[_SHARED] = self._entries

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
    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        for item in items:
            if url := self._matcher.issue_of(item):
                item.add_marker(pytest.mark.skip(reason=f"Disabled by {url}"))


class _Rerunning:
    def __init__(self, matcher: Matcher, times: int) -> None:
        self._matcher, self._times = matcher, times

    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        disabled = {item: bool(self._matcher.issue_of(item)) for item in items}
        config.hook.pytest_deselected(items=[item for item in items if not disabled[item]])
        items[:] = [item for item in items if disabled[item]]
        for item in items:
            item.user_properties.append((RERUN_PROPERTY, "true"))

    # Ahead of pytest-rerunfailures: each run is a sample, and none is retried.
    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool:
        for left in reversed(range(self._times)):
            _forget_failed_fixtures(item)
            item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
            # With the parent as next item, the test's own fixtures are torn down and wider ones stay.
            runtestprotocol(item, nextitem=item.parent if left else nextitem)  # type: ignore[arg-type]
            item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
            item._report_sections.clear()
            if isinstance(item.parent, pytest.Class):  # the next run gets a new `self`
                vars(item).pop("_instance", None)
                vars(item)["_obj"] = None
        return True

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if exitstatus in (pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED):
            session.exitstatus = pytest.ExitCode.OK


def _forget_failed_fixtures(item: pytest.Item) -> None:
    """pytest replays a wide fixture's error to each later test, which would make one failure many."""
    if not isinstance(item, pytest.Function):
        return
    for definitions in item._fixtureinfo.name2fixturedefs.values():
        for fixture in (each for each in definitions if each.cached_result and each.cached_result[2]):
            if not item._request:
                item._initrequest()
            with suppress(Exception):  # its failure is on record already
                fixture.finish(item._request)  # type: ignore[arg-type]

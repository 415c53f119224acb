"""The rerun job: running only the disabled tests, many times each."""

from collections.abc import Generator
from contextlib import suppress

import pytest
from _pytest.runner import runtestprotocol

from sitegen.core.disabled import RERUN_PROPERTY
from sitegen.pytest_plugin.lists import DisabledTests


class Rerunning:
    """Each run goes through all hooks, so a time limit is per run."""

    def __init__(self, disabled: DisabledTests, times: int) -> None:
        self._disabled, self._times = disabled, times
        self._is_extra_run = False

    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        disabled = {item: bool(self._disabled.issue_of(item)) for item in items}
        config.hook.pytest_deselected(items=[item for item in items if not disabled[item]])
        items[:] = [item for item in items if disabled[item]]
        for item in items:
            item.user_properties.append((RERUN_PROPERTY, "true"))

    @pytest.hookimpl(specname="pytest_runtest_protocol", hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol_again(self, item: pytest.Item) -> Generator[None, object, None]:
        for _ in range(0 if self._is_extra_run else self._times - 1):
            self._is_extra_run = True
            try:
                # pytest keeps the fixtures of what it is given as the next item, and wider ones.
                item.ihook.pytest_runtest_protocol(item=item, nextitem=item.parent)
            finally:
                self._is_extra_run = False
            _start_afresh(item)
        yield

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

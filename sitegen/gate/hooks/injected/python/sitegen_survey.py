"""The pytest plugin through which `reproduce` learns of a suite. It reads and writes files in one folder.

survey.json   the tests, and the arguments that would make pytest run them plainly and in the order given
scan.json     if there, a request: after each other test, try the target in a fork of the process
scanned       a line as each of those tests begins, and another with the target's outcome after it
"""

from __future__ import annotations

import gc
import json
import os
import random
import signal
from json import dumps  # by name, since tests may replace these
from os import write
from time import perf_counter
from typing import Any

import pytest
from _pytest.runner import runtestprotocol
from sitegen_pytest import named

_FOLDER = os.environ.pop("SITEGEN_SURVEY")
_DENSE_SECONDS, _SHARE_OF_TRIES = (
    0.3,
    0.25,
)  # a quick scan tries after each test at first, and then now and then
_OUTCOMES = {0: "passed", 1 << 8: "failed", signal.SIGALRM: "failed"}  # by a fork's status
_fixtures: set[Any] = set()  # that have been set up


def pytest_sessionstart(session: Any) -> None:
    _write_survey(session.config, [])  # xdist's controller collects nothing


def pytest_collection_finish(session: Any) -> None:
    _write_survey(session.config, session.items)


def _write_survey(config: Any, items: list[Any]) -> None:
    option, plugins = vars(config.option), config.pluginmanager
    plainly = {
        "-n0": option.get("numprocesses"),
        "--maxfail=0": option.get("maxfail"),
        "--no-cov": option.get("cov_source"),  # whose threshold one test cannot reach
        "--randomly-dont-reorganize": "randomly_seed" in option,
        "--random-order-bucket=none": option.get("random_order_enabled"),
        "--disabled-tests=": plugins.hasplugin("sitegen-disabled-tests"),
    }
    survey = {
        "arguments": [argument for argument, is_needed in plainly.items() if is_needed],
        "retries": bool(option.get("reruns")) or any(item.get_closest_marker("flaky") for item in items),
        "has_hypothesis": any(item.get_closest_marker("hypothesis") for item in items),
        "in_tox": "TOX_ENV_NAME" in os.environ,
        "tests": [(_argument(item), named(config, item.nodeid)) for item in items],
    }
    with open(f"{_FOLDER}/survey.json", "w", encoding="utf-8") as file:
        json.dump(survey, file)


def _argument(item: Any) -> str:
    """Return what selects the test on the command line. Its node id starts at the root folder, and this here."""
    path = getattr(item, "path", None) or item.fspath  # before pytest 7
    _, colons, inside = item.nodeid.partition("::")
    return f"{os.path.relpath(path)}{colons}{inside}"


@pytest.hookimpl(tryfirst=True)
def pytest_fixture_setup(fixturedef: Any) -> None:
    _fixtures.add(fixturedef)


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: Any) -> bool | None:
    if not os.path.exists(f"{_FOLDER}/scan.json"):
        return None
    with open(f"{_FOLDER}/scan.json", encoding="utf-8") as file:
        request = json.load(file)
    names = {item: _argument(item) for item in session.items}  # before a test can change the folder
    targets = [item for item in session.items if names[item] in request["targets"]]
    # It may mind being in a fork, or beside another file's imports. Then no test could be told from the rest.
    if not targets or _in_a_fork(targets, request["limit"]) in (request["wanted"], ""):
        return True

    def distance(item: Any) -> tuple[int, int]:
        suspects, name = request["suspects"], names[item]
        rank = suspects.index(name) if name in suspects else len(suspects)
        return rank, -len(_shared_by([item, *targets]).listchain())

    done = {*request["done"], *request["targets"]}
    others = sorted((item for item in session.items if names[item] not in done), key=distance)
    scanned = os.open(f"{_FOLDER}/scanned", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    credit = _DENSE_SECONDS if request["is_quick"] else float("inf")  # the time that tries may take
    for item, following in zip(others, [*others[1:], None]):
        write(scanned, f"{dumps([names[item], ''])}\n".encode())  # in case that it ends the process
        start, outcome = perf_counter(), "untried"
        item.ihook.pytest_runtest_protocol(
            item=item, nextitem=_shared_by([item, *targets, following or item])
        )
        credit += (perf_counter() - start) * _SHARE_OF_TRIES
        if credit > 0 or not following:
            start = perf_counter()
            outcome = _in_a_fork(targets, request["limit"])
            credit -= perf_counter() - start
        write(scanned, f"{dumps([names[item], outcome])}\n".encode())
        if outcome == request["wanted"]:
            break
    return True


def _shared_by(items: list[Any]) -> Any:
    """Return the innermost node around them all. pytest keeps its fixtures if it is given as the next item."""
    return [nodes[0] for nodes in zip(*(item.listchain()[:-1] for item in items)) if len(set(nodes)) == 1][-1]


def _in_a_fork(targets: list[Any], limit_seconds: int) -> str:
    state, pid = random.getstate(), os.fork()
    if pid:
        return _OUTCOMES.get(os.waitpid(pid, 0)[1], "")
    code = 2
    try:
        gc.disable()  # a collection would copy most of the parent's memory
        random.setstate(state)  # Python seeds a fork anew
        signal.alarm(limit_seconds)
        _disown(targets[0].session)
        reports = [
            report
            for item, following in zip(targets, [*targets[1:], None])
            for report in runtestprotocol(item, log=False, nextitem=following)
        ]
        if any(report.failed for report in reports):
            code = 1
        elif not any(report.skipped for report in reports):  # which is no pass
            code = 0
    finally:
        os._exit(code)


def _disown(session: Any) -> None:
    """Keep a fork from tearing down the fixtures that it shares with its parent, and out of the journal."""
    for finalizers, _ in session._setupstate.stack.values():
        finalizers.clear()
    for fixture in _fixtures:
        fixture._finalizers.clear()
    session.config.pluginmanager.unregister(name="sitegen-gate")

"""unittest, and the runners that are built on it, such as Django's. A muted test is a skipped one to them."""

from __future__ import annotations

import functools
import os
import sys
import traceback
from typing import Any


def wrap(runner_class: Any) -> None:
    usual_run = runner_class.run

    @functools.wraps(usual_run)
    def run(runner: Any, suite: Any) -> Any:
        from sitegen_journal import Journal

        journal = Journal.open()
        if not journal:
            return usual_run(runner, suite)
        make_result = runner._makeResult
        runner._makeResult = lambda: _Watched(make_result(), journal).result
        try:
            return usual_run(runner, suite)
        finally:
            del runner._makeResult
            journal.close()

    runner_class.run = run


def is_from_teardown(stack: Any) -> bool:
    functions = {frame.f_code.co_name for frame, _ in traceback.walk_tb(stack)}
    return not functions.isdisjoint(("tearDown", "_callTearDown", "_callCleanup", "doCleanups"))


class _Watched:
    """Stands between the tests and their result, by replacing the result's methods."""

    def __init__(self, result: Any, journal: Any) -> None:
        self.result, self._journal, self._root = result, journal, os.getcwd()
        self._test: Any = None  # the one that is running
        self._outcome, self._text = "passed", ""
        names = (
            "startTest",
            "stopTest",
            "addError",
            "addFailure",
            "addSubTest",
            "addSkip",
            "addExpectedFailure",
        )
        self._usual = {name: getattr(result, name) for name in names}
        result.startTest, result.stopTest, result.addSubTest = self._start, self._stop, self._add_subtest
        result.addSkip = functools.partial(self._add_skip, "addSkip")
        result.addExpectedFailure = functools.partial(self._add_skip, "addExpectedFailure")
        result.addError = functools.partial(self._add_failure, "addError")
        result.addFailure = functools.partial(self._add_failure, "addFailure")

    def _start(self, test: Any) -> None:
        self._test, self._outcome, self._text = test, "passed", ""
        self._journal.start(self._named(test))
        if self._journal.is_left_out(self._named(test)):  # its setUp and tearDown still run
            setattr(test, test._testMethodName, lambda: test.skipTest("left out by sitegen gate"))
        self._usual["startTest"](test)

    def _stop(self, test: Any) -> None:
        self._usual["stopTest"](test)
        self._journal.end(self._named(test), self._outcome, self._text)
        self._test = None

    def _add_skip(self, method: str, test: Any, reason: Any) -> None:
        if test is self._test and self._outcome == "passed":
            self._outcome, self._text = "skipped", reason if isinstance(reason, str) else ""
        self._usual[method](test, reason)

    def _add_failure(self, method: str, test: Any, error: Any) -> None:
        if not self._mutes(test, error):
            self._usual[method](test, error)

    def _add_subtest(self, test: Any, subtest: Any, error: Any) -> None:
        if not (error and self._mutes(test, error)):
            self._usual["addSubTest"](test, subtest, error)

    def _mutes(self, test: Any, error: Any) -> bool:
        text = self.result._exc_info_to_string(error, test)
        if test is not self._test:  # setUpClass or the like
            self._journal.end({**self._named(test), "name": "(suite setup)"}, "failed", text)
            return False
        self._text = text if self._outcome in ("passed", "skipped") else f"{self._text}\n{text}"
        if is_from_teardown(error[2]):
            self._outcome = "teardown failed"
        elif self._outcome != "muted" and not self._journal.is_disabled(self._named(test)):
            self._outcome = "failed"
        elif self._outcome != "muted":
            self._outcome = "muted"
            self._usual["addSkip"](test, "muted by sitegen gate")
        return self._outcome == "muted"

    def _named(self, test: Any) -> dict[str, str]:
        suite, _, name = test.id().rpartition(".")
        if test is not self._test:  # its id is such as `setUpClass (module.Class)`
            suite = test.id().partition("(")[2].rstrip(")")
        file = getattr(sys.modules.get(type(test).__module__), "__file__", None) or ""
        inside = os.path.join(self._root, "")
        file = os.path.abspath(file)
        file = file[len(inside) :].replace(os.sep, "/") if file.startswith(inside) else ""
        # Discovery and `python test_x.py` name a module from its own folder. pytest names it from the root.
        if file.endswith(".py") and suite.startswith(f"{type(test).__module__}."):
            suite = file[: -len(".py")].replace("/", ".") + suite[len(type(test).__module__) :]
        return {"runner": "pytest", "root": self._root, "suite": suite, "name": name}

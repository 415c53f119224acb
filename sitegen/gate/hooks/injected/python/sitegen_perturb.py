"""The pytest plugin of `sitegen perturb`. It changes this process alone, and none that a test starts."""

from __future__ import annotations

import ctypes
import datetime
import gc
import json
import os
import random
import sys
import threading
import time
from collections.abc import Callable, Generator
from typing import Any

import pytest

_WANTED = json.loads(os.environ.pop("SITEGEN_PERTURB", "{}"))
_LEAD_SECONDS = 60  # before the moment, while the tests are imported
_BYSTANDERS = ("logging", "_pytest", "pytest", "sitegen", "coverage")  # whose readings do not start the clock


def _seed_everything(seed: int) -> None:
    """Seed `random`, and the entropy that uuid, secrets and NumPy draw. A project's own seeding still wins."""
    random.seed(seed)
    entropy, pid = random.Random(f"entropy {seed}"), os.getpid()
    real_urandom, real_seed = os.urandom, random.Random.seed

    def urandom(size: int) -> bytes:
        if os.getpid() != pid or size <= 0:  # a fork must not draw what its parent does
            return real_urandom(size)
        return entropy.getrandbits(8 * size).to_bytes(size, "big")

    def seeded(self: Any, a: Any = None, version: int = 2) -> None:
        real_seed(self, int.from_bytes(urandom(16), "big") if a is None else a, version)

    os.urandom = random._urandom = urandom  # type: ignore[attr-defined]
    random.Random.seed = seeded  # type: ignore[method-assign]
    random.seed = random._inst.seed


def _delay_threads(seconds: float) -> None:
    """Start each thread late, and switch between threads wherever the interpreter can."""
    sleep = time.sleep

    def on_first_call(*_: object) -> None:
        sys.setprofile(None)
        sleep(seconds)

    threading.setprofile(on_first_call)
    sys.setswitchinterval(1e-6)


class _Clock:
    """Shows the moment when a test first reads it, and runs on from there. So a test can straddle midnight."""

    def __init__(self, moment: str) -> None:
        self._moment, self._real = datetime.datetime.fromisoformat(moment).timestamp(), time.time
        self._offset = self._moment - _LEAD_SECONDS - self._real()
        self.is_armed = self._has_started = False

    def read(self) -> float:
        """Return the time. Call it straight from the function that the reader called."""
        if self.is_armed and not self._has_started:
            reader = sys._getframe(1).f_back
            if reader and not reader.f_globals.get("__name__", "").startswith(_BYSTANDERS):
                self._has_started, self._offset = True, self._moment - self._real() + 1e-6
                return self._moment
        return self._real() + self._offset

    def install(self) -> None:
        def or_now(real: Callable[..., Any]) -> Any:
            return _Builtin(lambda seconds=None: real(self.read() if seconds is None else seconds))

        localtime, strftime = time.localtime, time.strftime
        replacements = {name: or_now(getattr(time, name)) for name in ("localtime", "gmtime", "ctime")}
        replacements["time"] = _Builtin(lambda: self.read())  # noqa: PLW0108 - `read` looks two frames up
        replacements["time_ns"] = _Builtin(lambda: int(self.read() * 1e6) * 1000)
        replacements["strftime"] = _Builtin(
            lambda form, at=None: strftime(form, at or localtime(self.read()))
        )
        vars(time).update(replacements)
        _set_on_type(datetime.date, "today", lambda cls: cls.fromtimestamp(self.read()))
        _set_on_type(datetime.datetime, "now", lambda cls, tz=None: cls.fromtimestamp(self.read(), tz))
        _set_on_type(datetime.datetime, "utcnow", lambda cls: cls.utcfromtimestamp(self.read()))


class _Builtin:
    """A function that, like a built-in one, does not become a method when a class keeps it."""

    __call__: Any = property(lambda self: self.function)

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self.__name__ = function, "time"


def _set_on_type(kind: type, name: str, method: Callable[..., Any]) -> None:
    """Replace a class method of a built-in type in place. A subclass would upset `isinstance` and pickle."""
    gc.get_referents(vars(kind))[0][name] = classmethod(method)
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(kind))


if "random_seed" in _WANTED:
    _seed_everything(_WANTED["random_seed"])
if "late_threads" in _WANTED:
    _delay_threads(_WANTED["late_threads"] / 1000)
_CLOCK = _Clock(_WANTED["clock"]) if "clock" in _WANTED else None
if _CLOCK:
    _CLOCK.install()
_repeating: list[Any] = []


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config: Any, items: list[Any]) -> None:
    if config.pluginmanager.hasplugin("rerunfailures"):  # a retry would hide the failure
        for item in items:
            item.add_marker(pytest.mark.flaky(reruns=0), append=False)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: Any) -> Generator[None, object, None]:
    if _CLOCK:
        _CLOCK.is_armed = True
    if not _repeating:
        _repeating.append(item)
        for _ in range(_WANTED.get("times", 1) - 1):
            item.ihook.pytest_runtest_protocol(item=item, nextitem=item.parent)
            item._report_sections.clear()
            if isinstance(item.parent, pytest.Class):  # the next run gets a new `self`
                vars(item).pop("_instance", None)
                vars(item)["_obj"] = None
        _repeating.clear()
    yield

"""The hook's end of the gate's journal, which sitegen/gate/journal.py describes."""

from __future__ import annotations

import json
import os
import time

# By name, since tests may replace these, or the whole file system.
from json import dumps
from os import urandom, write
from time import perf_counter, sleep

import sitegen_startup

_VARIABLE = "SITEGEN_GATE"
_REAL = {name: getattr(os, name) for name in ("open", "close", "read", "rename", "stat")}


class Journal:
    """While it is open the variable is unset, so a runner that a test starts is left alone."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        name = f"{time.time_ns()}-{os.getpid()}"
        os.environ.pop(_VARIABLE, None)
        with open(f"{folder}/left-out.json", encoding="utf-8") as file:
            self._left_out = json.load(file)
        self._file = os.open(f"{folder}/journal/{name}.jsonl", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self._starts: dict[str, float] = {}
        self._write(pid=os.getpid())
        self.note_seed("hash", sitegen_startup.HASH_SEED)

    @classmethod
    def open(cls) -> Journal | None:
        folder = os.environ.get(_VARIABLE)
        return cls(folder) if folder and os.path.isdir(folder) else None

    def close(self) -> None:
        os.close(self._file)
        os.environ[_VARIABLE] = self.folder

    def note_seed(self, name: str, seed: object) -> None:
        if str(seed).isdigit():
            self._write(seeds={name: str(seed)})

    def start(self, test: dict[str, str]) -> None:
        self._starts[test["name"]] = perf_counter()
        self._write(case={"test": test, "outcome": "started"})

    def end(
        self, test: dict[str, str], outcome: str, error: str = "", *, is_retry: bool = False, **more: bool
    ) -> None:
        seconds = perf_counter() - self._starts.pop(test["name"], perf_counter())
        self._write(
            case={"test": test, "outcome": outcome, "seconds": seconds, "error": error, **more},
            is_retry=is_retry,
        )

    def is_left_out(self, test: dict[str, str]) -> bool:
        return any(test.items() <= other.items() for other in self._left_out)

    def is_disabled(self, test: dict[str, str]) -> bool:
        name = urandom(12).hex()
        ask, answer = f"{self.folder}/asks/{name}", f"{self.folder}/answers/{name}"
        file = _REAL["open"](ask, os.O_WRONLY | os.O_CREAT)
        write(file, dumps([test]).encode())
        _REAL["close"](file)
        _REAL["rename"](ask, f"{ask}.json")
        while _exists(self.folder) and not _exists(f"{answer}.json"):
            sleep(0.005)
        file = _REAL["open"](f"{answer}.json", os.O_RDONLY)
        is_disabled: bool = _REAL["read"](file, 10) == b"[true]"
        _REAL["close"](file)
        return is_disabled

    def _write(self, **line: object) -> None:
        write(self._file, f"{dumps(line)}\n".encode())


def _exists(path: str) -> bool:
    try:
        _REAL["stat"](path)
    except OSError:
        return False
    return True

"""What the hooks inside the runners tell the gate, and ask it. They share a folder, which FOLDER_VARIABLE names.

    journal/*.jsonl   one file for each batch of tests, with a `Line` for each thing that happens
    asks/ID.json      a list of tests. The gate writes answers/ID.json: for each, whether it is disabled
    left-out.json     the tests that this run must not execute, each with the `seconds` of its failure

`hooks/injected` has this protocol's other end for Python, JavaScript and Ruby.
"""

import json
import os
import time
import uuid
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from enum import StrEnum
from pathlib import Path

import msgspec
from msgspec import Struct, structs

FOLDER_VARIABLE = "SITEGEN_GATE"
POLL_SECONDS = 0.01


class Test(Struct, frozen=True):
    """A test as its runner's JUnit report would name it. The fields are those of `TestKey`."""

    runner: str
    root: str  # the absolute path of the folder that the runner ran in
    suite: str
    name: str
    file: str = ""
    within: str = ""
    project: str = ""


LeftOut = Mapping[Test, float]  # each with the seconds that it had run when it failed


class Outcome(StrEnum):
    STARTED = "started"  # if nothing follows, its process died or it hangs
    PASSED = "passed"
    SKIPPED = "skipped"
    MUTED = "muted"  # it failed, and the runner was told that it was skipped
    FAILED = "failed"
    TEARDOWN_FAILED = (
        "teardown failed"  # which may be the clean-up of a whole suite, and so is never forgiven
    )


class Case(Struct, frozen=True, kw_only=True):
    test: Test
    outcome: Outcome
    seconds: float = 0
    error: str = ""  # or the reason for a skip
    retried: tuple[str, ...] = ()  # the errors of its earlier attempts
    batch: str = ""  # the tests of one batch ran in one process, in this order
    is_being_proved: bool = False  # by the pytest plugin

    @property
    def has_failed(self) -> bool:
        return self.outcome in (Outcome.FAILED, Outcome.TEARDOWN_FAILED)


class Line(Struct, omit_defaults=True):
    case: Case | None = None
    is_retry: bool = False  # the case is another attempt at the last one of that test
    pid: int = 0
    seeds: dict[str, str] = {}


class Journal:
    """The gate's end."""

    def __init__(self, folder: Path, left_out: LeftOut, limit_seconds: float) -> None:
        self.folder = folder
        self.seeds: dict[str, dict[str, str]] = {}  # by batch
        self._batches: dict[str, _Batch] = {}
        for name in ("journal", "asks", "answers"):
            (folder / name).mkdir(parents=True)
        entries = [{**structs.asdict(test), "seconds": seconds} for test, seconds in left_out.items()]
        (folder / "left-out.json").write_bytes(msgspec.json.encode(entries))
        (folder / "limit").write_text(str(limit_seconds))

    def answer(self, disabled_among: Callable[[Collection[Test]], set[Test]]) -> None:
        for ask in (self.folder / "asks").glob("*.json"):
            tests = msgspec.json.decode(_well_formed(ask.read_bytes()), type=list[Test])
            ask.unlink()
            disabled = disabled_among(tests)
            _write_whole(self.folder / "answers" / ask.name, [test in disabled for test in tests])

    def catch_up(self) -> None:
        for file in sorted((self.folder / "journal").iterdir()):
            batch = self._batches.setdefault(file.stem, _Batch(file))
            batch.catch_up()
            self.seeds[file.stem] = batch.seeds

    def running_for(self, seconds: float) -> dict[Test, int]:
        """Return the tests that began so long ago and have not ended, each with its process."""
        began_by = time.monotonic() - seconds
        batches = self._batches.values()
        return {test: each.pid for each in batches for test, at in each.running.items() if at <= began_by}

    def cases(self) -> Iterator[Case]:
        for name, batch in self._batches.items():
            yield from batch.cases
            yield from (Case(test=test, outcome=Outcome.STARTED, batch=name) for test in batch.running)


class _Batch:
    def __init__(self, file: Path) -> None:
        self._file, self._bytes_read = file, 0
        self.cases: list[Case] = []
        self.running: dict[Test, float] = {}
        self.seeds: dict[str, str] = {}
        self.pid = 0
        self._positions: dict[Test, int] = {}

    def catch_up(self) -> None:
        with self._file.open("rb") as file:
            file.seek(self._bytes_read)
            for text in file:
                if text.endswith(b"\n"):
                    self._bytes_read += len(text)
                    self._add(msgspec.json.decode(_well_formed(text), type=Line))

    def _add(self, line: Line) -> None:
        self.pid = line.pid or self.pid
        self.seeds |= line.seeds
        if not line.case:
            return
        case, test = structs.replace(line.case, batch=self._file.stem), line.case.test
        if case.outcome is Outcome.STARTED:
            self.running[test] = time.monotonic()
            return
        self.running.pop(test, None)
        if line.is_retry and test in self._positions:
            earlier = self.cases[self._positions[test]]
            errors = (*earlier.retried, earlier.error) if earlier.has_failed else earlier.retried
            self.cases[self._positions[test]] = structs.replace(case, retried=errors)
        else:
            self._positions[test] = len(self.cases)
            self.cases.append(case)


class Reporter:
    """The hook's end, for a shim that stands in front of a runner."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.limit_seconds = float((folder / "limit").read_text())  # for one disabled test

    def disabled_among(self, tests: Collection[Test]) -> set[Test]:
        asked, name = list(tests), f"{uuid.uuid4()}.json"
        _write_whole(self._folder / "asks" / name, asked)
        answer = self._folder / "answers" / name
        while not answer.exists():
            if not self._folder.exists():  # the gate has ended
                return set()
            time.sleep(POLL_SECONDS)
        return {
            test
            for test, is_disabled in zip(asked, json.loads(answer.read_bytes()), strict=True)
            if is_disabled
        }

    def record(self, cases: Sequence[Case], seeds: dict[str, str] | None = None) -> None:
        """Write one batch."""
        lines = [Line(seeds=seeds or {}), *map(Line, cases)]
        file = self._folder / "journal" / f"{time.time_ns()}-{os.getpid()}.jsonl"
        file.write_bytes(msgspec.json.Encoder().encode_lines(lines))


def _write_whole(file: Path, value: object) -> None:
    """Write JSON so that no reader sees a part of it."""
    draft = file.with_suffix(".draft")
    draft.write_bytes(msgspec.json.encode(value))
    draft.replace(file)


def _well_formed(text: bytes) -> bytes:
    """Return the JSON without half characters, which a test's name or error can hold."""
    if b"\\ud" not in text:
        return text
    return json.dumps(json.loads(text), ensure_ascii=False).encode(errors="replace")

"""Cargo's target runner. nextest starts it once for each test, so a pass gets by with the standard library."""

import json
import os
import re
import time
from pathlib import Path

from sitegen.gate.shims.process import (
    INSIDE_TEST,
    STDERR,
    STDOUT,
    Child,
    contains,
    echo_into,
    end_like,
    say,
    step_aside,
)

_TEST_BINARY = re.compile(r"(\w+)-[0-9a-f]{16}")
_IN_LIBTEST = b"RUST_TEST_SHUFFLE"
_NO_TESTS = {"--bench", "--list", "--help", "-h", "json", "--format=json", "junit", "--format=junit"}
_KINDS = {"tests": "", "benches": "bench/", "examples": "example/"}


def main(folder: Path, variable: str, command: list[str]) -> int:
    """`variable` is the one that names this runner."""
    crate = Path(os.environ.get("CARGO_MANIFEST_DIR", "."))
    if config := config_with_runner([crate, *crate.parents], variable):
        say(f"{config} names a runner, which the gate would replace. Write that file before the gate starts.")
        return 1
    binary = Path(command[0])
    if INSIDE_TEST in os.environ or not _TEST_BINARY.fullmatch(binary.name):
        return step_aside(command)
    if "NEXTEST_RUN_ID" in os.environ and command[1:2] == ["--exact"]:
        suite = os.environ.get("NEXTEST_BINARY_ID") or _binary_id(binary, crate)
        test = {"runner": "nextest", "root": str(crate), "suite": suite, "name": command[2]}
        return _OneTest(folder, test).run(command)
    if not _NO_TESTS.isdisjoint(command) or not contains(command[0], _IN_LIBTEST):
        return step_aside(command)
    from sitegen.gate.shims import libtest

    return libtest.run(folder, command, crate, _binary_id(binary, crate))


def config_with_runner(folders: list[Path], variable: str) -> Path | None:
    """Return a config file of these folders, or of the user's, whose runner the variable could override."""
    homes = [folder / ".cargo" for folder in folders]
    homes.append(Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo"))
    for file in (home / name for home in homes for name in ("config.toml", "config")):
        if not os.access(file, os.R_OK) or not file.is_file() or b"runner" not in file.read_bytes():
            continue
        import tomllib

        try:
            targets = tomllib.loads(file.read_text("utf-8")).get("target", {})
        except ValueError:  # cargo may know a newer TOML
            return file
        for target, settings in targets.items():
            is_host = variable == f"CARGO_TARGET_{target.upper().replace('-', '_')}_RUNNER"
            if (is_host or target.startswith("cfg(")) and "runner" in settings:
                return file
    return None


def _binary_id(binary: Path, crate: Path) -> str:
    """Return what nextest would call it. The compiler lists its sources beside it, the crate's root first."""
    package, name = os.environ.get("CARGO_PKG_NAME", ""), binary.name.rpartition("-")[0]
    listing = binary.with_suffix(".d")
    first = listing.is_file() and re.search(r": ((?:\\ |\S)+)", listing.read_text("utf-8", "replace"))
    parts = Path(first[1].replace("\\ ", " ")).parts if first else ()
    while parts and not crate.joinpath(*parts).is_file():  # the path starts at the workspace
        parts = parts[1:]
    source = Path(*parts)
    spellings = (source.stem, source.parent.name, package)
    name = next((each for each in spellings if each.replace("-", "_") == name), name)
    if parts and parts[0] in _KINDS:
        return f"{package}::{_KINDS[parts[0]]}{name}"
    if source.name == "main.rs" or "bin" in parts:
        return f"{package}::bin/{name}"
    return package if source.name == "lib.rs" or name == package else f"{package}::{name}"


class _OneTest:
    """A process of nextest's. Its exit code is one test's result, so muting is to exit with 0."""

    def __init__(self, folder: Path, test: dict[str, str]) -> None:
        self._folder, self._test = folder, test
        self._limit_seconds = float((folder / "limit").read_text())
        self._began = time.monotonic()
        self._is_disabled: bool | None = None
        self._has_hung = False

    def run(self, command: list[str]) -> int:
        left_out = json.loads((self._folder / "left-out.json").read_bytes())
        if any(self._test.items() <= test.items() for test in left_out):  # nextest itself timed it out
            return 0
        output, errors = bytearray(), bytearray()
        child = Child(command, {STDOUT: echo_into(output, STDOUT), STDERR: echo_into(errors, STDERR)})
        code = child.wait(self._is_hanging)
        seconds = time.monotonic() - self._began
        outcome, error = "passed", ""
        if code or child.was_interrupted:
            from sitegen.gate.rerunning import DIED, overdue

            outcome = "muted" if not child.was_interrupted and self._ask() else "failed"
            error = errors.decode(errors="replace").strip() or DIED
            if self._has_hung:
                error = overdue(self._limit_seconds)
        self._record({"test": self._test, "outcome": outcome, "seconds": seconds, "error": error})
        if outcome == "muted":
            say("this test failed, but it is disabled.")
            return 0
        child.hand_over_pipes()
        return end_like(code)

    def _is_hanging(self) -> bool:
        self._has_hung = time.monotonic() - self._began > self._limit_seconds and self._ask()
        return self._has_hung

    def _ask(self) -> bool:
        """Return whether the test is disabled."""
        if self._is_disabled is None:
            from sitegen.gate.journal import Reporter, Test

            self._is_disabled = bool(Reporter(self._folder).disabled_among([Test(**self._test)]))
        return self._is_disabled

    def _record(self, case: dict[str, object]) -> None:
        """Add it to the batch of this run of nextest, in one write, since other tests end at the same time."""
        attempt = os.environ.get("NEXTEST_ATTEMPT") or os.environ.get("__NEXTEST_ATTEMPT", "1")
        line = json.dumps({"case": case, "is_retry": attempt != "1"})
        batch = self._folder / "journal" / f"nextest-{os.environ['NEXTEST_RUN_ID']}.jsonl"
        with batch.open("ab", buffering=0) as file:
            file.write(f"{line}\n".encode())

"""A `ctest` that has the real one write a report, and runs that again if only disabled tests failed."""

import os
import re
import shutil
import subprocess
import uuid
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from sitegen.errors import UnreadableError
from sitegen.gate import reports
from sitegen.gate.journal import Outcome, Reporter, Test
from sitegen.gate.rerunning import Run, without_disabled
from sitegen.gate.shims.process import (
    INSIDE_TEST,
    STDERR,
    STDOUT,
    Child,
    echo_into,
    end_like,
    say,
    step_aside,
)
from sitegen.runners.base import literally

_NO_PLAIN_RUN = re.compile(
    r"-[NSDMh].*|--(?:show-only|script|dashboard|test-model|build-and-test|help|version|print-labels|list-presets).*"
)
_BUILD_FOLDER = re.compile(rb"^Test project (.+)$", re.MULTILINE)
_LISTED = re.compile(r"^ *Test +#\d+: (.+)$", re.MULTILINE)


def main(reporter: Reporter, arguments: list[str]) -> int:
    folder, top, *arguments = arguments
    path = os.pathsep.join(each for each in os.get_exec_path() if not each.startswith(folder))
    command = [shutil.which("ctest", path=path) or "/usr/bin/ctest", *arguments]
    if INSIDE_TEST in os.environ or not _is_plain_run(arguments):
        return step_aside(command)
    if folder in os.environ.get("GTEST_OUTPUT", ""):  # or each failure would be reported twice
        del os.environ["GTEST_OUTPUT"]
    ctest = _CTest(command, Path(folder), Path(top))
    run = without_disabled(ctest.run, reporter.disabled_among)
    muted = {case.test.name for case in run.cases if case.outcome is Outcome.MUTED}
    if muted and not run.code and (twins := muted & ctest.repeated_names()):
        objection = f"Several tests are called {min(twins)}, and CTest can only leave out all. Rename them."
        run = run._replace(code=1, objection=objection)
    reporter.record(run.cases)
    if run.objection:
        say(run.objection)
    return end_like(run.code)


def _is_plain_run(arguments: list[str]) -> bool:
    if any(map(_NO_PLAIN_RUN.fullmatch, arguments)):
        return False
    if any(argument.startswith("--preset") for argument in arguments):
        presets = b"".join(file.read_bytes() for file in Path().glob("CMake*Presets.json"))
        if b"outputJUnitFile" in presets and not _values(arguments, "--output-junit"):
            return False  # our report would replace the preset's
    return all(action.lower() == "test" for action in _values(arguments, "-T", "--test-action"))


def _values(arguments: list[str], *flags: str) -> list[str]:
    words = [word for argument in arguments for word in _flag_and_value(argument, flags)]
    return [value for flag, value in pairwise(words) if flag in flags]


def _flag_and_value(argument: str, flags: tuple[str, ...]) -> list[str]:
    return argument.split("=", 1) if argument.partition("=")[0] in flags else [argument]


class _CTest:
    def __init__(self, command: list[str], folder: Path, top: Path) -> None:
        self._command, self._folder, self._top = command, folder, top

    def run(self, left_out: Collection[Test]) -> Run:
        command = self._command.copy()
        if not _values(command, "--output-junit"):
            command += ["--output-junit", str(self._folder / f"ctest-{uuid.uuid4()}.xml")]
        if left_out:
            say("running CTest again without the disabled tests that failed.")
            own = _values(command, "-E", "--exclude-regex")[-1:]  # the last one counts
            command += ["-E", "|".join([*(f"^{literally(test.name)}$" for test in left_out), *own])]
        began = self._folder / f"ctest-{os.getpid()}.began"
        began.write_text("\n")
        output = bytearray()
        child = Child(command, {STDOUT: echo_into(output, STDOUT), STDERR: echo_into(bytearray(), STDERR)})
        code = child.wait()
        # The path of a report starts at the build folder.
        said = _BUILD_FOLDER.search(output)
        build = Path(os.fsdecode(said[1])) if said else Path(*_values(command, "--test-dir")[-1:])
        report = build / _values(command, "--output-junit")[-1]
        cases = []
        with suppress(OSError, UnreadableError):
            if report.stat().st_mtime_ns >= began.stat().st_mtime_ns:
                cases = list(reports.read(report).cases(self._top))
        return Run(code, cases, is_final=child.was_interrupted)

    def repeated_names(self) -> set[str]:
        command = [argument for argument in self._command if argument not in ("-Q", "--quiet")]
        if _values(command, "--output-junit"):  # which a listing must not overwrite
            command += ["--output-junit", str(self._folder / "ctest-listing.xml")]
        listing = subprocess.run([*command, "-N"], capture_output=True, check=False).stdout
        names = Counter(_LISTED.findall(listing.decode(errors="replace")))
        return {name for name, times in names.items() if times > 1}

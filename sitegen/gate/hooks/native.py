"""CTest, through a program of that name on the PATH, and GoogleTest, through its own variables."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sitegen.errors import UnreadableError
from sitegen.gate import reports
from sitegen.gate.hooks.base import Hook, Setting
from sitegen.gate.journal import Case, Test
from sitegen.git import output_of

_GTEST = "gtest"


class CTest(Hook):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        if os.name == "posix" and shutil.which("ctest", path=setting.environment.get("PATH")):
            shim = setting.shim("sitegen.gate.shims.ctest")
            setting.shadow("ctest", [*shim, str(setting.folder), str(setting.workspace.top)])


class GoogleTest(Hook):
    """Nothing can stand in front of a binary that is run directly, so the gate runs the whole command again."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        environment = setting.environment
        output = environment.setdefault("GTEST_OUTPUT", f"xml:{setting.folder / _GTEST}{os.sep}")
        # A --gtest_output wins over the variable. Then only --report tells where the report is.
        self._watch = reports.ReportWatch([output.partition(":")[2] or "test_detail.xml", *setting.patterns])
        tests = [test for test in setting.left_out if test.runner == _GTEST and not self._has_namesake(test)]
        if tests:
            own = environment.get("GTEST_FILTER", "")
            names = ":".join(f"{test.suite}.{test.name}" for test in tests)
            environment["GTEST_FILTER"] = f"{own}:{names}" if "-" in own else f"{own}-{names}"

    def cases(self) -> Iterator[Case]:
        for path in sorted(self._watch.fresh()):
            with suppress(OSError, UnreadableError):
                if b' result="completed"' in path.read_bytes():  # which a mere listing lacks
                    cases = reports.read(path).cases(self.setting.workspace.top)
                    yield from (case for case in cases if case.test.runner == _GTEST)

    def _has_namesake(self, test: Test) -> bool:
        """Return whether several files declare it. The filter hits every binary, also one that has yet to run."""
        top, name = self.setting.workspace.top, test.name.partition("/")[0]
        suites = "|".join(map(re.escape, test.suite.split("/")))  # instances add to both names
        declaration = re.compile(rf"\(\s*(?:{suites})\s*,\s*{re.escape(name)}\s*\)")
        search = ["git", "grep", "-lzIwF", "-e", name]
        found = output_of(*search, "--untracked", cwd=top) + output_of(
            *search, "--recurse-submodules", cwd=top
        )
        files = set()
        for path in filter(None, found.split("\0")):
            with suppress(OSError):
                if declaration.search(Path(top, path).read_text("utf-8", "replace")):
                    files.add(path)
        return len(files) > 1

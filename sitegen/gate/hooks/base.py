"""What the gate gives a hook, and the ways into a runner that several hooks share."""

import os
import shlex
import sys
from collections.abc import Collection, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from sitegen.gate.journal import Case, Test
from sitegen.gate.matching import Workspace

INJECTED = Path(__file__).parent / "injected"  # code that runs inside the project's own interpreters


@dataclass(frozen=True)
class Setting:
    """One run of the command."""

    folder: Path  # the journal's. Hooks may keep files there
    environment: dict[str, str]  # the command's, for hooks to change
    left_out: Collection[Test]  # empty at first; see rerunning.py
    workspace: Workspace
    clean_up: ExitStack
    patterns: Collection[str] = ()  # of --report
    cache: Path | None = None  # a folder that lasts for several runs

    def prepend(self, variable: str, value: str, separator: str = os.pathsep) -> None:
        self.environment[variable] = separator.join(filter(None, (value, self.environment.get(variable))))

    def has_file(self, *endings: str) -> bool:
        """Return whether a path in the checkout ends so. The current folder counts even if git ignores it."""
        paths = chain(map(str, Path().iterdir()), self.workspace.checkout.paths)
        return any(path.endswith(endings) for path in paths)

    def shim(self, module: str) -> list[str]:
        """Return a command that calls the module's `main(reporter, arguments)` in the gate's own Python."""
        script = self.folder / f"{module.rpartition('.')[2]}_shim.py"
        script.write_text(
            f"import pathlib, sys\nsys.path[:] = {sys.path!r}\n"
            f"from sitegen.gate.journal import Reporter\nfrom {module} import main\n"
            "sys.exit(main(Reporter(pathlib.Path(__file__).parent), sys.argv[1:]))\n",
            "utf-8",
        )
        return [sys.executable, "-I", "-S", str(script)]

    def shadow(self, program: str, command: Iterable[str]) -> None:
        """Put a program of this name first on the PATH. It runs the command with its own arguments."""
        folder = self.folder / f"{program}-bin"
        folder.mkdir()
        (folder / program).write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n', "utf-8")
        (folder / program).chmod(0o755)
        self.prepend("PATH", str(folder))


class Hook:
    """A way into one family of runners. It is made before each run of any command, and changes only the setting.

    Whatever goes wrong in it must leave the runner's exit code as it was.
    """

    def __init__(self, setting: Setting) -> None:
        self.setting = setting

    def cases(self) -> Iterable[Case]:
        """Return those of the run that are not in the journal, from reports that the runner wrote."""
        return ()

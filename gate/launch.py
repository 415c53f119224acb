"""The shell of the action's step: it runs the script behind the gate, in the way that GitHub would have run it.

GitHub starts this directly. A bash in between would change PATH on Windows.
"""

import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from sitegen.cli import main

_PREFIX = "SITEGEN_STEP_"
_OPTIONS = ("site", "out", "platform", "report", "root", "timeout")


class Shell(NamedTuple):
    """How GitHub's runner starts one of the shells that it knows."""

    arguments: tuple[str, ...] = ()
    suffix: str = ""
    before: str = ""
    after: str = ""


_POWERSHELL = Shell(
    ("-command", ". '{0}'"),
    ".ps1",
    before="$ErrorActionPreference = 'stop'\n",
    after="\nif ((Test-Path -LiteralPath variable:\\LASTEXITCODE)) { exit $LASTEXITCODE }",
)
_SHELLS = {
    "bash": Shell(("--noprofile", "--norc", "-e", "-o", "pipefail", "{0}"), ".sh"),
    "sh": Shell(("-e", "{0}"), ".sh"),
    "pwsh": _POWERSHELL,
    "powershell": _POWERSHELL,
    "cmd": Shell(("/D", "/E:ON", "/V:OFF", "/S", "/C", "CALL", "{0}"), ".cmd", before="@echo off\n"),
    "python": Shell(("{0}",), ".py"),
}


def default_shell(*, in_container: bool) -> str:
    if os.name == "nt":
        return "pwsh" if shutil.which("pwsh") else "powershell"
    if in_container or not shutil.which("bash"):
        return "sh"
    return "bash -e {0}"


def command_for(script: Path, shell: str) -> list[str]:
    """Return the command that runs the script. It writes a copy, with the suffix and the lines that the shell needs."""
    words = shlex.shlex(shell, posix=True)
    # As GitHub splits it: a backslash is part of a path, and only double quotes group.
    words.whitespace_split, words.quotes, words.escape, words.commenters = True, '"', "", ""
    program, *arguments = words
    known = _SHELLS.get(program.lower(), Shell())
    arguments = arguments or list(known.arguments)
    if not any("{0}" in argument for argument in arguments):
        sys.exit(f"error: `shell` takes one of {', '.join(_SHELLS)}, or a command with {{0}}, not {shell!r}.")

    copy = script.with_name(f"{script.name}-step{known.suffix}")
    copy.write_text(known.before + script.read_text("utf-8") + known.after, "utf-8")
    # Windows would look in its own folders first, and find the bash of WSL.
    found = shutil.which(program) or program
    return [found, *(argument.replace("{0}", str(copy)) for argument in arguments)]


def launch(script: Path) -> None:
    names = [name for name in os.environ if name.startswith(_PREFIX)]
    inputs = {name.removeprefix(_PREFIX).lower(): os.environ.pop(name).strip() for name in names}
    os.environ.pop("GITHUB_ACTION_PATH", None)
    shell = inputs.get("shell") or default_shell(in_container=bool(inputs.get("container")))
    options = [
        f"--{name}={line.strip()}"
        for name in _OPTIONS
        for line in inputs.get(name, "").splitlines()
        if line.strip()
    ]
    # On Windows, click would expand the globs among the options.
    main(["gate", *options, "--", *command_for(script, shell)], "sitegen", windows_expand_args=False)


if __name__ == "__main__":
    launch(Path(sys.argv[1]))

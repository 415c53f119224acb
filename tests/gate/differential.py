"""Small real projects, each with one disabled test, `flaky`, and the things that can go wrong beside it.

A file in `projects/` maps a runner's name to:

    command   runs its tests
    files     by path. BODY stands for the body of `flaky`, and TOOLS for the folder of `make runners`
    like      a file of tests/runners/monorepo, to copy in
    passes    the body that passes. Run with that and without the gate, the project gives the truth
    fails     the body that fails
    with      the toolchains to run it with, of TOOLCHAINS. By default, `latest`
    own       `command` and `report` for the runner's own report, if it has one
    cases     each may add `files` or `flags`, and replace `command` or `fails`. `truth` is red unless it says green.
              `gate: red` admits that the gate stays red though the truth is green
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import yaml

from tests.runners.real import MONOREPO, TOOLS, environment

PROJECTS = {
    runner: project
    for file in sorted(Path(__file__).parent.glob("projects/*.yml"))
    for runner, project in yaml.safe_load(file.read_text()).items()
}
# What goes first on the PATH, and where node_modules is. `installed` needs nothing from `make runners`.
TOOLCHAINS = {
    "installed": ("", ""),
    "latest": ("conda/bin", ""),
    "node26": ("node26/bin", ""),
    "older": ("older/bin", "older"),
}
# Each runs the tests in `run-tests`, and a check of the project's own in `lint`.
WRAPPERS = {
    "script": ("sh ci.sh", {"ci.sh": "set -e\nsh run-tests\nsh lint\n"}),
    "make": ("make -s", {"Makefile": "all:\n\tsh run-tests\n\tsh lint\n"}),
    "npm": (
        "npm test --prefix wrapper",
        {
            "wrapper/package.json": json.dumps(
                {"scripts": {"test": "cd .. && sh run-tests", "posttest": "sh ../lint"}}
            )
        },
    ),
    "tox": (
        f"{sys.executable} -m tox -q -e lint,py",
        {
            "tox.ini": "[tox]\nno_package = true\n"
            "[testenv]\nallowlist_externals = sh\npass_env = HOME, CI, GO*, CGO_*\ncommands = sh run-tests\n"
            "list_dependencies_command = python -V\nset_env =\n PYTHONPATH = {tox_root}\n VIRTUALENV_NO_SEED = 1\n"
            "[testenv:lint]\ncommands = sh lint\n"
        },
    ),
}


class Scene(NamedTuple):
    runner: str
    toolchain: str
    case: str = "plain"  # or `lint`, which fails in a wrapper
    wrapper: str = ""

    def __str__(self):
        return "-".join(filter(None, self))

    @property
    def settings(self):
        project = PROJECTS[self.runner]
        case = {"plain": {"truth": "green"}, "lint": {}}.get(self.case)
        case = project["cases"][self.case] if case is None else case
        return (
            project
            | {"truth": "red", "flags": ""}
            | case
            | {"files": project["files"] | case.get("files", {})}
        )

    def lay_out(self, folder, body, command=None):
        """Write the project with that body, `passes` or `fails`, and return the command."""
        settings = self.settings
        tests = f"{command or settings['command']} {settings['flags']}"
        command, files = WRAPPERS.get(self.wrapper, ("sh run-tests", {}))
        files = files | settings["files"] | {"run-tests": tests, "lint": f"exit {int(self.case == 'lint')}"}
        if model := settings.get("like"):
            files.setdefault(Path(model).name, (MONOREPO / model).read_text())
        for path, text in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text.replace("BODY", settings[body]).replace("TOOLS", str(TOOLS)))
        if self.toolchain != "installed":
            (folder / "node_modules").symlink_to(TOOLS / TOOLCHAINS[self.toolchain][1] / "node_modules")
        (folder / ".gitignore").write_text("node_modules\n.tox\nbuild\ntarget\n")
        subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
        return command

    def run(self, command, folder):
        variables = environment()
        if programs := TOOLCHAINS[self.toolchain][0]:
            first = f"{TOOLS / programs}{os.pathsep}" if self.toolchain != "latest" else ""
            variables["PATH"] = first + variables["PATH"]
        else:
            variables["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.run(
            command,
            shell=True,
            cwd=folder,
            env=variables,
            errors="replace",
            timeout=300,
            check=False,
            **pipes,
        )


def plain_scenes():
    return [
        Scene(runner, chain)
        for runner, project in PROJECTS.items()
        for chain in project.get("with", ["latest"])
    ]


def scenes():
    """Yield each wrapper with and without a failing check, and each case. The cases take turns at the wrappers."""
    for plain in plain_scenes():
        is_first = plain.toolchain == PROJECTS[plain.runner].get("with", ["latest"])[0]
        wrappers = ["", *WRAPPERS] if is_first else [""]
        yield plain
        for wrapper in wrappers[1:]:
            yield from (plain._replace(case=case, wrapper=wrapper) for case in ("plain", "lint"))
        for number, case in enumerate(PROJECTS[plain.runner]["cases"]):
            yield plain._replace(case=case, wrapper=wrappers[number % len(wrappers)])

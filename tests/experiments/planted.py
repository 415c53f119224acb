"""Projects with a flake of each kind, and the real sitegen in a process of its own."""

import json
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import yaml

from tests.runners.real import TOOLS, environment

PLANTED = yaml.safe_load((Path(__file__).parent / "planted.yml").read_text())
PYTEST = [sys.executable, "-m", "pytest", "-q"]
JAVASCRIPT = {
    "node": ("node --test", 'const { describe, it } = require("node:test");'),
    "jest": ("node_modules/.bin/jest", ""),
    "mocha": ("node_modules/.bin/mocha", ""),
    "vitest": ("node_modules/.bin/vitest run --globals", ""),
}


class Project:
    def __init__(self, folder, files, command=PYTEST):
        self.folder, self.command = folder, command
        self.variables = environment() | {"TZ": "UTC", "TMPDIR": str(folder.parent)}
        if command[: len(PYTEST)] == PYTEST:  # which then starts twice as fast
            self.variables["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        self.write(files)

    @classmethod
    def planted(cls, folder, runner):
        kind = PLANTED["javascript" if runner in JAVASCRIPT else runner]
        command, imports = JAVASCRIPT.get(runner) or (kind["command"], "")
        with socket.create_server(("127.0.0.1", 0)) as server:
            port = str(server.getsockname()[1])
        files = {
            name: text.replace("IMPORTS", imports).replace("PORT", port)
            for name, text in kind["files"].items()
        }
        project = cls(folder, files, shlex.split(command.replace("PYTHON", shlex.quote(sys.executable))))
        if command.startswith("node_modules"):
            (folder / "node_modules").symlink_to(TOOLS / "node_modules")
        return project

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)

    def paths(self):
        return set(self.folder.rglob("*"))

    def start(self, *arguments):
        words = ["sitegen", *map(str, arguments), *(["--", *self.command] if self.command else [])]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(words, cwd=self.folder, env=self.variables, text=True, **pipes)

    def sitegen(self, *arguments, exit_code=0):
        process = self.start(*arguments)
        out, err = process.communicate()
        assert process.returncode == exit_code, out + err
        return out, err

    def json(self, *arguments, exit_code=0):
        return json.loads(self.sitegen(*arguments, "--json", exit_code=exit_code)[0])

    def fails(self, command):
        done = subprocess.run(
            command, shell=True, cwd=self.folder, env=self.variables, capture_output=True, check=False
        )
        return done.returncode != 0

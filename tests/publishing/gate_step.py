"""Runs a step that uses the gate's action, as GitHub's runner treats a composite action."""

import os
import re
import shlex
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

import yaml

from tests.support import ROOT, zipped

ACTION = ROOT / "gate"
_SHELLS = {"": "bash -e {0}", "sh": "sh -e {0}", "bash": "bash --noprofile --norc -e -o pipefail {0}"}


@dataclass
class Job:
    workspace: Path
    temp: Path
    id: int = 9_000_000_123
    token: str = "the-workflows-token"
    container: str = ""
    artifacts: dict = field(default_factory=dict)
    log: str = ""

    def run(self, step):
        """Returns the exit code of the first of the action's steps that counts as failed, or 0."""
        action = yaml.safe_load((ACTION / "action.yml").read_text())
        assert step["with"].keys() <= action["inputs"].keys()
        self.temp.mkdir(exist_ok=True)
        self.values = {
            "github.token": self.token,
            "job.check_run_id": self.id,
            "job.container.id": self.container,
            "runner.os == 'Windows' && 'bash' || 'sh'": "sh",
            **{f"steps.install.outputs.{name}": "" for name in ("shell", "reports", "artifact")},
        }
        for name, declared in action["inputs"].items():
            self.values[f"inputs.{name}"] = step["with"].get(name) or self._fill(declared.get("default", ""))
        code = 0
        for inner in action["runs"]["steps"]:
            if self._is_due(inner.get("if"), has_failed=bool(code)):
                ended = self._script(inner, step.get("env", {})) if "run" in inner else self._upload(inner)
                code = code or (0 if inner.get("continue-on-error") else ended)
        return code

    def _is_due(self, condition, has_failed):
        terms = condition.split(" && ") if condition else []
        if has_failed and "always()" not in terms:
            return False
        tests = (re.fullmatch(r"(\S+) ([=!])= ''", term) for term in terms if term != "always()")
        return all(bool(self.values[test[1]]) == (test[2] == "!") for test in tests)

    def _fill(self, text):
        return re.sub(r"\$\{\{ (.*?) \}\}", lambda match: str(self.values[match[1]]), text)

    def _script(self, step, outer_env):
        script, output = self.temp / uuid4().hex, self.temp / "output"
        script.write_text(self._fill(step["run"]))
        output.write_text("")
        shell = self._fill(step["shell"])
        env = {name: value for name, value in os.environ.items() if name != "GITHUB_TOKEN"} | {
            "GITHUB_ACTIONS": "true",
            "GITHUB_ACTION_PATH": str(ACTION),
            "GITHUB_JOB": "tests",
            "GITHUB_OUTPUT": str(output),
            "GITHUB_WORKSPACE": str(self.workspace),
            "RUNNER_OS": "Linux",
            "RUNNER_TEMP": str(self.temp),
            **outer_env,
            **{name: self._fill(value) for name, value in step.get("env", {}).items()},
        }
        done = subprocess.run(
            shlex.split(_SHELLS.get(shell, shell).format(script)),
            cwd=self.workspace / self._fill(step.get("working-directory", "")),
            env=env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        self.log += done.stdout
        for name, value in re.findall(r"(\w+)=(.*)", output.read_text()):
            self.values[f"steps.{step.get('id')}.outputs.{name}"] = value
        return done.returncode

    def _upload(self, step):
        name, folder = (self._fill(step["with"][key]) for key in ("name", "path"))
        assert name not in self.artifacts, "GitHub refuses a second artifact of one name"
        assert step["with"]["include-hidden-files"]
        if files := {file.name: file.read_bytes() for file in Path(folder).glob("*")}:
            self.artifacts[name] = zipped(files)
        return 0

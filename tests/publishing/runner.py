"""Runs a workflow's own steps: its scripts for real, and the official actions as what they do to files."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.fake_github import TOKEN
from tests.fake_github.world import stamp
from tests.support import zipped

BASE_URL = "https://acme.github.io/widgets"


class Runner:
    def __init__(self, hub, repository, scratch, workflow="sitegen", event="schedule"):
        self.hub, self.repository, self.scratch = hub, repository, scratch
        self.workflow, self.event, self.environment = workflow, event, {}
        self.deployed = scratch / "deployed"
        self.summary = scratch / "summary.md"

    def run(self, jobs):
        """`jobs` is a list of lists of steps. Returns whether all succeeded."""
        self.hub.advance(hours=1)
        self.record = self.hub.run(workflow=self.workflow, event=self.event, finished=False)
        self.summary.write_text("")
        self.log = ""
        succeeded = all(self._job(steps, number) for number, steps in enumerate(jobs))
        self.record.job("build", "success" if succeeded else "failure")
        self.record.finished = True
        return succeeded

    def _job(self, steps, number):
        self.work = self.scratch / f"{self.record.id}-{number}"
        shutil.copytree(self.repository, self.work / "checkout")
        self.values = {
            "github.token": TOKEN,
            "github.run_id": self.record.id,
            "github.run_attempt": 1,
            "runner.temp": self.work,
            "inputs.token": TOKEN,
            "inputs.out": self.work / "site",
            **dict.fromkeys(
                ("steps.pages.outputs.base_url", "needs.build.outputs.base-url", "inputs.base-url"), BASE_URL
            ),
        }
        failed = False
        for step in steps:
            if self._is_due(step.get("if"), failed):
                worked = self._script(step) if "run" in step else self._action(step) or True
                self.values[f"steps.{step.get('id')}.outcome"] = "success" if worked else "failure"
                failed |= not worked and not step.get("continue-on-error")
        return not failed

    def _is_due(self, condition, failed):
        comparisons = re.findall(r"([\w.-]+) == '(\w+)'", condition or "")
        return (not failed or "always()" in (condition or "")) and all(
            self.values.get(a) == b for a, b in comparisons
        )

    def _fill(self, text):
        return re.sub(r"\$\{\{ (.*?) \}\}", lambda match: str(self.values[match[1]]), str(text))

    def _script(self, step):
        assert "${{" not in step["run"], "nothing may be pasted into a script"
        if "pip install" in step["run"]:  # `make packaging` tries installing; this copy serves here
            return True
        output = self.work / "output"
        output.write_text("")
        environment = {key: value for key, value in os.environ.items() if key != "GITHUB_TOKEN"} | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "SITEGEN_NOW": stamp(self.hub.now),
            "GITHUB_ACTIONS": "true",
            "GITHUB_OUTPUT": str(output),
            "GITHUB_STEP_SUMMARY": str(self.summary),
            "GITHUB_WORKFLOW_REF": f"{self.hub.name}/{self.record.path}@refs/heads/main",
            "RUNNER_TEMP": str(self.work),
            **self.environment,
            **{name: self._fill(value) for name, value in step.get("env", {}).items()},
        }
        command = ["bash", "-e", "-c", step["run"]]
        done = subprocess.run(
            command, cwd=self.work / "checkout", env=environment, capture_output=True, text=True, check=False
        )
        self.log += done.stdout + done.stderr
        for name, value in re.findall(r"(.+)=(.*)", output.read_text()):
            self.values[f"steps.{step['id']}.outputs.{name}"] = value
        return done.returncode == 0

    def _action(self, step):
        name, given = (
            step["uses"].partition("@")[0],
            {k: self._fill(v) for k, v in step.get("with", {}).items()},
        )
        path = self.work / "checkout" / given.get("path", "")
        if name == "actions/cache/save":
            files = {file.name: file.read_bytes() for file in path.iterdir()}
            self.hub.caches[next(self.hub.ids)] = given["key"], self.hub.now, files
        elif name == "actions/cache/restore" and self.hub.caches:
            path.mkdir()
            for file, content in self.hub.caches[max(self.hub.caches)][2].items():
                (path / file).write_bytes(content)
        elif name == "actions/upload-artifact":
            self.record.artifact(given["name"], zipped({path.name: path.read_bytes()}))
        elif name == "actions/upload-pages-artifact":
            shutil.rmtree(self.deployed, ignore_errors=True)
            shutil.copytree(path, self.deployed)

"""The steps of a repository's workflows that run its tests, and the commands that they come down to."""

import posixpath
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sitegen.runners import ProjectCommand
from sitegen.runners.checkout import is_absolute, plain_path
from sitegen.starter.tracing import Trace, trace
from sitegen.starter.workflows import Workflow, mapping

RUN_SETTINGS = ("shell", "working-directory")  # a job and a workflow can have defaults for these

_GATE_ACTION = re.compile(r".+/gate(?:@.+)?")
_GATE_COMMAND = re.compile(r"\bsitegen gate\b.*? -- ", re.DOTALL)
_OF_ENV = re.compile(r"\$\{\{ *env\.(\w+) *\}\}")
_WORKSPACE = re.compile(r"\$\{\{ *github\.workspace *\}\}")
_WITHOUT_WORKFLOWS = {
    "tox.ini": "tox", "tox.toml": "tox", "noxfile.py": "nox", "package.json": "npm test", "Makefile": "make test",
    "pytest.ini": "pytest", "conftest.py": "pytest", "tests/conftest.py": "pytest",
}  # fmt: skip


@dataclass(frozen=True)
class TestStep:
    workflow: Workflow
    job: str
    position: int
    defaults: dict[str, Any]  # the RUN_SETTINGS that it takes from its job or workflow
    trace: Trace

    @property
    def keys(self) -> dict[str, Any]:
        return mapping(self.workflow.jobs[self.job]["steps"][self.position])

    @property
    def label(self) -> str:
        return f"{self.workflow.path.name}, job {self.job}, step {self.position + 1}"

    @property
    def is_gated(self) -> bool:
        return "run" not in self.keys or bool(_GATE_COMMAND.search(str(self.keys["run"])))

    @property
    def obstacle(self) -> str | None:
        """Return why it cannot become the action's step as it is."""
        if self.trace.publishes:
            return (
                "it also publishes, and the gate may run a script twice. Give the tests a step of their own"
            )
        if f"steps.{self.keys.get('id')}.outputs" in self.workflow.text:
            return "its outputs are used, and the action cannot pass them on. Set them in another step"
        return None


def find_test_steps(top: Path, paths: Collection[str], workflows: list[Workflow]) -> list[TestStep]:
    """Return the steps that run tests. Those that pull requests run come first, as they are the usual ones."""
    theirs = [
        each for each in workflows if not (each.path.name.startswith("sitegen") or _is_for_releases(each))
    ]
    theirs.sort(key=lambda workflow: "pull_request" not in workflow.triggers)
    return [
        step for workflow in theirs for job in workflow.jobs for step in _in_job(top, paths, workflow, job)
    ]


def project_commands(top: Path, paths: Collection[str], steps: list[TestStep]) -> list[ProjectCommand]:
    """Return the first command of each runner in each folder. Without test steps, the usual entry points tell."""
    found = [command for step in steps for command in step.trace.commands]
    if not steps:
        scripts = [script for file, script in _WITHOUT_WORKFLOWS.items() if file in paths]
        found = [command for script in scripts for command in trace(script, top, paths, "", {}).commands]
    first: dict[tuple[str, str], ProjectCommand] = {}
    for command in found:
        with suppress(ValueError):
            command.check()
            first.setdefault((command.runner, command.folder), command)
    known = {command.folder for command in first.values() if command.runner != "other"}
    return [command for command in first.values() if command.runner != "other" or command.folder not in known]


def _is_for_releases(workflow: Workflow) -> bool:
    events = set(workflow.triggers) - {"workflow_dispatch"}
    push = workflow.triggers.get("push", {})
    is_of_tags = "tags" in push and not {"branches", "branches-ignore"} & push.keys()
    return bool(events) and events <= ({"release", "push"} if is_of_tags else {"release"})


def _in_job(top: Path, paths: Collection[str], workflow: Workflow, name: str) -> Iterator[TestStep]:
    job = workflow.jobs[name]
    inherited = _run_defaults(workflow.keys) | _run_defaults(job)
    steps = job.get("steps")
    for position, step in enumerate(map(mapping, steps if isinstance(steps, list) else [])):
        if "run" in step:
            defaults = {key: inherited[key] for key in RUN_SETTINGS if key in inherited and key not in step}
            settings = defaults | step
        elif _GATE_ACTION.fullmatch(str(step.get("uses"))):
            defaults, settings = {}, mapping(step.get("with"))
        else:
            continue
        env = _env(workflow.keys) | _env(job) | _env(step)
        script = _GATE_COMMAND.sub("", _filled(settings.get("run", ""), env))
        folder = _folder(_filled(settings.get("working-directory", ""), env), paths)
        found = trace(script, top, paths, folder, env)
        if found.commands:
            yield TestStep(workflow, name, position, defaults, found)


def _run_defaults(keys: dict[str, Any]) -> dict[str, Any]:
    return mapping(mapping(keys.get("defaults")).get("run"))


def _env(keys: dict[str, Any]) -> dict[str, str]:
    env = {}
    for name, value in mapping(keys.get("env")).items():
        if isinstance(value, bool):
            env[name] = str(value).lower()
        else:
            env[name] = "" if value is None else str(value)
    return env


def _filled(value: object, env: dict[str, str]) -> str:
    """Return the text with the expressions filled in whose values the workflow itself gives."""
    return _WORKSPACE.sub(".", _OF_ENV.sub(lambda match: env.get(match[1], match[0]), str(value)))


def _folder(written: str, paths: Collection[str]) -> str:
    """Return a step's folder. Of those that an expression may give, take the first that the repository has."""
    folder = plain_path(written)
    if "${{" in folder:
        pattern = "[^/]+".join(map(re.escape, re.split(r"\$\{\{.*?\}\}", folder)))
        folders = sorted({posixpath.dirname(path) for path in paths if not path.startswith(".")})
        return next((each for each in folders if re.fullmatch(pattern, each)), "")
    return "" if is_absolute(folder) or folder.startswith("..") else folder

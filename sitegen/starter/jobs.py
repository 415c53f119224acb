"""The jobs that rerun disabled tests and reproduce flaky ones. Each is a copy of the project's own test job."""

import re
import shlex
from typing import Any

import yaml

from sitegen.git import TOKEN_FOR_GATE
from sitegen.runners import ProjectCommand
from sitegen.starter.steps import TestStep
from sitegen.starter.workflows import mapping

_TIMES = 50
_BUDGET_SECONDS = 900
_INSTALL = """\
"$PYTHON" -m venv "$RUNNER_TEMP/sitegen-env"
"$RUNNER_TEMP/sitegen-env/bin/python" -m pip install --quiet "${SITEGEN_FROM:?Set it to a git URL of sitegen}"
mkdir "$RUNNER_TEMP/sitegen-bin"
ln -s "$RUNNER_TEMP/sitegen-env/bin/sitegen" "$RUNNER_TEMP/sitegen-bin"
"""
_REPORT = "rerun.xml"
# These tie a job to the other jobs and the triggers of its workflow, or are too tight for repeats.
_NOT_COPIED = ("needs", "if", "outputs", "concurrency", "timeout-minutes", "steps")
_PLAIN_JOB = {
    "runs-on": "ubuntu-latest",
    "steps": [
        {"uses": "actions/checkout@v7", "with": {"persist-credentials": False}},
        {"uses": "actions/setup-python@v7", "with": {"python-version": "3.13"}},
        {"name": "Install the project", "run": 'python -m pip install pytest . "$SITEGEN_FROM"'},
    ],
}


class _Dumper(yaml.SafeDumper):
    """Writes a script of several lines as a block."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def rerun_job(command: ProjectCommand, steps: list[TestStep], skip_list: str, *, needs_token: bool) -> str:
    """Return the job as YAML, under its id. `command` is the project's for pytest."""
    model = next((step for step in steps if "pytest" in (each.runner for each in step.trace.commands)), None)
    job: dict[str, Any] = _copy_of(model, steps) if model else dict(_PLAIN_JOB)
    options = f"--disabled-tests={skip_list}", f"--disabled-tests-rerun={_TIMES}", f"--junitxml={_REPORT}"
    rerun = {"name": "Rerun", "shell": "bash", "working-directory": ".", "run": command.for_suite(*options)}
    env = dict(mapping(model.keys.get("env"))) if model else {}
    if needs_token:
        env["GITHUB_TOKEN"] = "${{ github.token }}"
    upload = {
        "if": "always()",
        "uses": "actions/upload-artifact@v7",
        "with": {"name": "junit-${{ job.check_run_id }}", "path": f"**/{_REPORT}"},
    }
    job["permissions"] = {"contents": "read"}
    job["steps"] = [*job.pop("steps"), rerun | ({"env": env} if env else {}), upload]
    return _as_yaml({model.job if model else "rerun": job})


def reproduce_jobs(steps: list[TestStep], site: str, *, needs_token: bool) -> str:
    """Return, as YAML, a job for each of the project's that is the first to use some runner in some folder."""
    jobs: dict[str, Any] = {}
    covered: set[tuple[str, str]] = set()
    for model in steps:
        uses = {(command.runner, command.folder) for command in model.trace.commands}
        is_windows = str(model.workflow.jobs[model.job].get("runs-on")).startswith("windows")
        if uses <= covered or is_windows:
            continue
        covered |= uses
        job = _copy_of(model, steps) | {"permissions": {"contents": "read"}}
        env = dict(mapping(model.keys.get("env")))
        if needs_token:  # under a name that the tests are not given
            env[TOKEN_FOR_GATE] = "${{ github.token }}"
        job["steps"] = [*job.pop("steps"), *_reproducing_steps(site, env)]
        jobs[f"{model.job}-{len(jobs) + 1}" if model.job in jobs else model.job] = job
    return _as_yaml(jobs) if jobs else ""


def _reproducing_steps(site: str, env: dict[str, Any]) -> list[dict[str, Any]]:
    python = {
        "id": "sitegen-python",
        "uses": "actions/setup-python@v7",
        "with": {"python-version": "3.13", "update-environment": False},
    }
    install = {
        "name": "Install sitegen, apart from the project",
        "shell": "bash",
        "run": _INSTALL,
        "env": {"PYTHON": "${{ steps.sitegen-python.outputs.python-path }}"},
    }
    command = f"sitegen reproduce --costliest --site {shlex.quote(site)} --budget {_BUDGET_SECONDS} --json"
    reproduce = {
        "name": "Reproduce",
        "shell": "bash",
        "working-directory": ".",
        "run": f'PATH="$RUNNER_TEMP/sitegen-bin:$PATH" {command} > "$RUNNER_TEMP/reproductions.jsonl"',
    }
    upload = {
        "uses": "actions/upload-artifact@v7",
        "with": {
            "name": "sitegen-reproductions-${{ job.check_run_id }}",
            "path": "${{ runner.temp }}/reproductions.jsonl",
            "retention-days": 7,
        },
    }
    not_on_windows = "runner.os != 'Windows'"
    return [
        *(
            {"if": not_on_windows} | step
            for step in (python, install, reproduce | ({"env": env} if env else {}))
        ),
        {"if": f"always() && {not_on_windows}"} | upload,
    ]


def _as_yaml(jobs: dict[str, Any]) -> str:
    text = yaml.dump(jobs, Dumper=_Dumper, sort_keys=False, width=float("inf"))
    # As in the other workflows, GitHub's own actions go by their major version.
    return re.sub(r"(?m)uses: actions/\S+@v\d+$", r"\g<0>  # zizmor: ignore[unpinned-uses]", text).rstrip()


def _copy_of(model: TestStep, steps: list[TestStep]) -> dict[str, Any]:
    """Return the step's job with only the steps that prepare for it."""
    workflow = model.workflow
    job = workflow.jobs[model.job]
    copy = {key: value for key, value in job.items() if key not in _NOT_COPIED}
    for key in ("env", "defaults"):
        if isinstance(inherited := workflow.keys.get(key), dict):
            copy[key] = inherited | mapping(job.get(key))
    testing = {step.position for step in steps if step.workflow is workflow and step.job == model.job}
    copy["steps"] = [
        step for position, step in enumerate(job["steps"][: model.position]) if position not in testing
    ]
    return copy

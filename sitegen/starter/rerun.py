"""The job that reruns the tests which the pytest plugin skips. It is a copy of the project's own test job."""

import re
from typing import Any

import yaml

from sitegen.runners import ProjectCommand
from sitegen.starter.steps import TestStep
from sitegen.starter.workflows import mapping

_TIMES = 50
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
    text = yaml.dump(
        {model.job if model else "rerun": job}, Dumper=_Dumper, sort_keys=False, width=float("inf")
    )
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

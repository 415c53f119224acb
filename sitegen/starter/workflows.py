"""The workflows that a repository has already, and whether one that deploys its site can carry the report."""

import posixpath
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from sitegen.config.loading import StrictLoader, parse_yaml
from sitegen.git import git
from sitegen.github.actions import STORE_CACHES

WORKFLOWS = Path(".github/workflows")
OWN_WORKFLOW = WORKFLOWS / "sitegen.yml"

_OWN_MARKS = ('sitegen build --out "$RUNNER_TEMP/site"', "# Written by `sitegen init`.")
# The permission and the environment give away a deployment inside another action or workflow.
_DEPLOYS = re.compile(r"actions/deploy-pages|\bpages:\s*write\b|(?:environment|name):\W*github-pages(?!\S*-)")
_PUSHES = re.compile(r"gh-pages|github-pages-deploy|ghaction-github-pages|gh-deploy|ghp-import|mike deploy")
_PUSHES_ELSEWHERE = re.compile(r"external_repository:|repository-name:")


class _WorkflowLoader(StrictLoader):
    """GitHub reads YAML 1.2, in which `on` and `22:22` are text."""

    yaml_implicit_resolvers = {}  # noqa: RUF012


for _tag, _pattern in {
    "null": "|~|null|Null|NULL",
    "bool": "true|True|TRUE|false|False|FALSE",
    "int": r"-?(?:0|[1-9]\d*)",
    "float": r"-?\d+\.\d+",
}.items():
    _WorkflowLoader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})$"), None)


def parse_workflow(text: str) -> Any:
    return parse_yaml(text, _WorkflowLoader)


@dataclass(frozen=True)
class Workflow:
    """What decides safety is read from its text, so that a mistake in the YAML hides nothing."""

    path: Path  # from the top of the repository
    text: str

    @property
    def is_ours(self) -> bool:
        """Return whether `init` wrote it, under whatever name it has now."""
        return self.path == OWN_WORKFLOW or any(mark in self.text for mark in _OWN_MARKS)

    @property
    def source(self) -> str:
        """Return where it installs sitegen from, if it does so as `init` would."""
        return self.env.get("SITEGEN_FROM", "")

    @property
    def is_outdated(self) -> bool:
        """Return whether an earlier `init` wrote it, and it looks for the store in the Actions cache."""
        is_by_init = "SITEGEN_FROM" in self.code and (self.is_ours or self.diagnoses)
        return is_by_init and STORE_CACHES in self.code and "sitegen store pull" not in self.code

    @property
    def diagnoses(self) -> bool:
        return "sitegen diagnose" in self.code

    @property
    def deploys_pages(self) -> bool:
        return bool(_DEPLOYS.search(self.code))

    @property
    def pushes_site(self) -> bool:
        return bool(_PUSHES.search(self.code)) and not _PUSHES_ELSEWHERE.search(self.code)

    @property
    def quarantines(self) -> bool:
        return "sitegen quarantine" in self.code

    @cached_property
    def code(self) -> str:
        return re.sub(r"(?m)(?:^|\s)#.*", "", self.text)

    @cached_property
    def keys(self) -> dict[Any, Any]:
        with suppress(ValueError):
            return mapping(parse_workflow(self.text))
        return {}

    @property
    def name(self) -> str:
        return str(self.keys.get("name", self.path.as_posix()))

    @property
    def env(self) -> dict[str, str]:
        return {name: str(value) for name, value in mapping(self.keys.get("env")).items()}

    @property
    def triggers(self) -> dict[str, dict[str, Any]]:
        on = self.keys.get("on")
        if isinstance(on, dict):
            return {event: mapping(filters) for event, filters in on.items()}
        return {str(event): {} for event in (on if isinstance(on, list) else [on])}

    @property
    def jobs(self) -> dict[str, dict[str, Any]]:
        return {name: mapping(job) for name, job in mapping(self.keys.get("jobs")).items()}

    @property
    def steps(self) -> list[dict[str, Any]]:
        lists = (job.get("steps") for job in self.jobs.values())
        return [mapping(step) for steps in lists if isinstance(steps, list) for step in steps]

    @property
    def needs_inputs(self) -> bool:
        inputs = mapping(self.triggers.get("workflow_dispatch", {}).get("inputs")).values()
        return any(each.get("required") and "default" not in each for each in map(mapping, inputs))

    @property
    def downloads_every_artifact(self) -> bool:
        downloads = (step for step in self.steps if "actions/download-artifact" in str(step.get("uses")))
        return any(
            not mapping(step.get("with")).keys() & {"name", "pattern", "artifact-ids"} for step in downloads
        )

    def inputs_of(self, action: str) -> dict[str, Any] | None:
        """Return the inputs of the first step that uses the action, or None if no step does."""
        using = (step for step in self.steps if action in str(step.get("uses")))
        return next((mapping(step.get("with")) for step in using), None)


def workflows_in(top: Path) -> list[Workflow]:
    files = sorted(file for file in (top / WORKFLOWS).glob("*.y*ml") if file.is_file())
    return [Workflow(WORKFLOWS / file.name, file.read_text("utf-8-sig", "replace")) for file in files]


def own_workflow(workflows: list[Workflow]) -> Workflow | None:
    """Return the workflow that `init` wrote, also if it has just been moved away to be written anew."""
    if present := next((workflow for workflow in workflows if workflow.is_ours), None):
        return present
    committed = git("show", f"HEAD:{OWN_WORKFLOW.as_posix()}")
    return Workflow(OWN_WORKFLOW, committed) if committed else None


def mapping(value: object) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}


# Jekyll's output belongs to root, so there the report goes in with the source.
_TAKERS = (("actions/jekyll-build-pages", "source", "."), ("actions/upload-pages-artifact", "path", "_site"))
_HOLDS_WHEN_STARTED = re.compile(
    r"github\.event_name != 'pull_request'|github\.repository(?:_owner)? == '[^']+'|success\(\)"
    r"|github\.ref(?:_name)? == '(?:refs/heads/)?(?P<branch>[^']+)'"
)


class Opening(NamedTuple):
    """Where a step can add files to the site."""

    before: str  # an action
    folder: str


def opening_in(workflow: Workflow) -> Opening | None:
    for action, key, default in _TAKERS:
        if (inputs := workflow.inputs_of(action)) is not None:
            folder = posixpath.normpath(str(inputs.get(key, default)))
            is_outside = folder.startswith(("/", "..", "~")) or "$" in folder  # where checkout may not write
            return None if is_outside else Opening(action, folder)
    return None


def obstacles(workflow: Workflow, trunks: Collection[str]) -> Iterator[str]:
    """Yield each reason to doubt that starting the workflow publishes what a push would, and does no more."""
    push = workflow.triggers.get("push")
    if push is None or not _takes_trunk(push, trunks):
        yield "does not run on pushes to the default branch"
    elif "paths" in push:
        yield "waits for certain files to change"
    if workflow.needs_inputs:
        yield "cannot be started without inputs"
    if not opening_in(workflow):
        yield "uploads no folder of its workspace with actions/upload-pages-artifact"

    pages_steps = [step for step in workflow.steps if "pages" in str(step.get("uses"))]
    for part in (*workflow.jobs.values(), *pages_steps):
        if "if" in part and not _holds_when_started(str(part["if"]), trunks):
            yield f"has the condition `{' '.join(str(part['if']).split())}`"
    for name, job in workflow.jobs.items():
        if "pages" not in str(job):
            yield f"also runs the job `{name}`"


def _takes_trunk(push: dict[str, object], trunks: Collection[str]) -> bool:
    branches = push.get("branches", [] if "tags" in push else ["*"])
    return any(
        name in ("*", "**", *trunks) for name in (branches if isinstance(branches, list) else [branches])
    )


def _holds_when_started(condition: str, trunks: Collection[str]) -> bool:
    terms = condition.strip().removeprefix("${{").removesuffix("}}").split("&&")
    matches = (_HOLDS_WHEN_STARTED.fullmatch(term.strip()) for term in terms)
    return all(match and match["branch"] in (None, *trunks) for match in matches)

"""The starter files."""

import json
import os
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import jinja2
import yaml

from sitegen.config import Convention
from sitegen.errors import UsageError
from sitegen.git import git
from sitegen.runners import ProjectCommand
from sitegen.starter.destination import Destination
from sitegen.starter.jobs import reproduce_jobs, rerun_job
from sitegen.starter.patch import HEADING, PATCH, Patch, action_at, make_patch
from sitegen.starter.survey import Survey
from sitegen.starter.workflows import OWN_WORKFLOW, WORKFLOWS, Workflow

STARTER_WORDS = b"that are switched off or unreliable, and why."  # in the index.md of every release


@dataclass(frozen=True)
class Choices:
    repository: str  # the one reported on
    survey: Survey  # of the one that the workflow runs in
    source: str | None  # what pip installs
    convention: Convention
    destination: Destination
    content: str  # the folder
    configured: Sequence[ProjectCommand]  # the config's commands
    clickhouse: bool
    own_pages: bool
    quarantine: bool
    rerun: bool
    reproduce: bool
    diagnose: bool

    @property
    def home(self) -> str:
        return self.survey.home

    @property
    def is_behind_login(self) -> bool:
        return self.survey.site.is_restricted and self.destination.kind not in ("none", "repository")

    @property
    def url(self) -> str:
        """Return where people read the report, or nothing. A private Pages site has a host of its own."""
        if self.is_behind_login and self.destination.kind == "pages":
            return self.survey.site.url or self.destination.url
        return self.destination.url

    @property
    def links(self) -> bool:
        """Return whether issues get a comment with their page. A rewrite respects an owner who took that out."""
        earlier = self.survey.earlier
        is_unwanted = (
            earlier and earlier in self.survey.outdated_workflows and "sitegen link" not in earlier.code
        )
        return bool(self.url) and not is_unwanted

    @property
    def is_list_private(self) -> bool:
        """Return whether CI needs its token for the list, since there is no site that it could read."""
        return self.is_behind_login or not self.url

    @property
    def gate_site(self) -> str:
        return f"github:{self.home}" if self.is_list_private else self.url

    @property
    def skip_list(self) -> str:
        return self.gate_site if self.is_list_private else f"{self.url}disabled-tests.json"

    @property
    def is_at_home(self) -> bool:
        return self.repository.lower() == self.home.lower()

    @property
    def commands(self) -> Sequence[ProjectCommand]:
        """Return how the project runs its tests. The checkout tells only if it is that of the project."""
        return self.configured or (self.survey.commands if self.is_at_home else [])

    @property
    def gates(self) -> bool:
        """Return whether this repository's tests are for the gate. Projects with other conventions have their own."""
        return self.is_at_home and not self.convention.titles and not self.convention.pytorch_runner

    @cached_property
    def patch(self) -> Patch | None:
        """Return the patch for the test steps, or None if none is wanted or the action's address is unknown."""
        action = action_at(self.source)
        if not (action and self.gates):
            return None
        return make_patch(self.survey.top, self.survey.test_steps, action, self.gate_site)

    @cached_property
    def rerun_job(self) -> str | None:
        """Return the job that `--rerun` adds, or None if the project does not use pytest."""
        command = next((command for command in self.commands if command.runner == "pytest"), None)
        if not command:
            return None
        return rerun_job(command, self.survey.test_steps, self.skip_list, needs_token=self.is_list_private)

    @cached_property
    def reproduce_jobs(self) -> str:
        """Return the jobs that `--reproduce` adds, or nothing if no job that runs tests was found."""
        return reproduce_jobs(self.survey.test_steps, self.gate_site, needs_token=self.is_list_private)


def starter_files(choices: Choices) -> dict[Path, str]:
    survey = choices.survey
    # Other brackets than Jinja's usual, which workflows use themselves.
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "files"),
        variable_start_string="<<",
        variable_end_string=">>",
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    own = next((workflow.path for workflow in survey.own_workflows), OWN_WORKFLOW)
    templates.filters["quoted"] = json.dumps  # JSON is YAML
    templates.filters["as_config"] = as_config
    templates.globals.update(
        choices=choices,
        is_relevant=_is_relevant(choices.convention),
        watched=_pull_workflows(survey.workflows),
        takes_over=survey.has_old_store,
        path=own.as_posix(),
    )
    wanted = {Path("sitegen.yml"): "config.yml", own: "site.yml"}
    if not (survey.top / choices.content).exists():
        wanted[Path(choices.content, "index.md")] = "index.md"
    if choices.rerun and choices.rerun_job:
        wanted[WORKFLOWS / "sitegen-rerun.yml"] = "rerun.yml"
    if choices.reproduce and choices.reproduce_jobs:
        wanted[WORKFLOWS / "sitegen-reproduce.yml"] = "reproduce.yml"
    if choices.diagnose:
        earlier = (workflow.path for workflow in survey.outdated_workflows if workflow.diagnoses)
        wanted[next(earlier, WORKFLOWS / "sitegen-diagnose.yml")] = "diagnose.yml"
    return {path: templates.get_template(f"{name}.jinja").render() for path, name in wanted.items()}


def write_files(files: dict[Path, str], survey: Survey) -> Iterator[str]:
    """Write those that are missing or outdated, and yield a line for each."""
    outdated = {workflow.path for workflow in survey.outdated_workflows}
    for path, text in files.items():
        file = survey.top / path
        if path in outdated:
            line = f"Rewrote {file}. {_keep_old_text(file)}"
        elif os.path.lexists(file):
            yield f"Kept your {file}"
            continue
        else:
            line = f"Wrote {file}"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, "utf-8", newline="\n")
        yield line


def write_patch(patch: Patch | None, top: Path) -> Iterator[str]:
    """Write the patch over that of an earlier `init`, and yield a line for it."""
    if not (patch and patch.wrapped):
        return
    file = top / PATCH
    if os.path.lexists(file) and not file.read_bytes().startswith(HEADING.encode()):
        raise UsageError(
            f"{file} is in the way of the patch for your test steps. Move it, and run this again."
        )
    file.write_bytes(patch.text.encode(errors="surrogateescape"))
    yield f"Wrote {file}"


def as_config(commands: Sequence[ProjectCommand]) -> str:
    """Return the `commands` of sitegen.yml."""
    entries = []
    for command in commands:
        keys = {"runner": command.runner, "folder": command.folder, "run": command.run}
        entries.append({key: value for key, value in keys.items() if value})
    listed = yaml.safe_dump(entries, sort_keys=False, width=float("inf"), allow_unicode=True)
    return f"commands:\n{textwrap.indent(listed, '  ').rstrip()}"


def _keep_old_text(file: Path) -> str:
    """Move the file aside, unless git has it as it is. Return where to find its text."""
    if git("ls-files", "--", str(file)) and not git("status", "--porcelain", "--", str(file)):
        return "`git diff` shows any edits of yours that need making again."
    aside = file.replace(f"{file}.old")
    return f"The old one is now {aside.name}."


def _is_relevant(convention: Convention) -> str:
    """Return an Actions expression that is true unless the event is of an issue that was never ours."""
    terms = ["github.event_name != 'issues'"]
    function = "contains" if convention.titles else "startsWith"
    for word in map(_literal, convention.keywords):
        terms.append(f"{function}(github.event.issue.title, {word})")
        terms.append(f"{function}(github.event.changes.title.from, {word})")
    for label in map(_literal, convention.labels):
        terms.append(f"contains(github.event.issue.labels.*.name, {label})")
        terms.append(f"github.event.label.name == {label}")
    return "\n|| ".join(terms)


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _pull_workflows(workflows: list[Workflow]) -> list[str]:
    """Return the names of the workflows that run on pull requests."""
    names = [workflow.name for workflow in workflows if "pull_request" in workflow.triggers]
    # GitHub reads these names as patterns.
    return [re.sub(r"[*?+\[\]!]", r"\\\g<0>", name) for name in names] or ["CI"]

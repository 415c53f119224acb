"""The starter files."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import jinja2

from sitegen.config import Convention
from sitegen.starter.destination import Destination
from sitegen.starter.survey import Survey
from sitegen.starter.workflows import OWN_WORKFLOW, WORKFLOWS, Workflow

STARTER_WORDS = b"that are switched off or unreliable, and why."  # in the index.md of every release


@dataclass(frozen=True)
class Choices:
    repository: str  # the one reported on
    home: str  # the one that the workflow runs in
    source: str | None  # what pip installs
    convention: Convention
    destination: Destination
    content: str  # the folder
    clickhouse: bool
    own_pages: bool
    quarantine: bool
    rerun: bool
    diagnose: bool

    @property
    def is_at_home(self) -> bool:
        return self.repository.lower() == self.home.lower()


def starter_files(choices: Choices, survey: Survey) -> dict[Path, str]:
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
    templates.filters["quoted"] = json.dumps  # JSON is YAML
    templates.globals.update(
        choices=choices,
        is_relevant=_is_relevant(choices.convention),
        watched=_pull_workflows(survey.workflows),
    )
    wanted = {Path("sitegen.yml"): "config.yml", OWN_WORKFLOW: "site.yml"}
    if not (survey.top / choices.content).exists():
        wanted[Path(choices.content, "index.md")] = "index.md"
    if choices.rerun:
        wanted[WORKFLOWS / "sitegen-rerun.yml"] = "rerun.yml"
    if choices.diagnose:
        wanted[WORKFLOWS / "sitegen-diagnose.yml"] = "diagnose.yml"
    return {path: templates.get_template(f"{name}.jinja").render() for path, name in wanted.items()}


def write_missing(files: dict[Path, str], top: Path) -> Iterator[str]:
    """Yields a line for each."""
    for path, text in files.items():
        if os.path.lexists(top / path):
            yield f"Kept your {top / path}"
            continue
        (top / path).parent.mkdir(parents=True, exist_ok=True)
        (top / path).write_text(text, "utf-8", newline="\n")
        yield f"Wrote {top / path}"


def _is_relevant(convention: Convention) -> str:
    """An Actions expression: is this event no issue's, or that of an issue which is or was ours?"""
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
    """The names of those that run on pull requests."""
    names = [workflow.name for workflow in workflows if "pull_request" in workflow.triggers]
    # GitHub reads these names as patterns.
    return [re.sub(r"[*?+\[\]!]", r"\\\g<0>", name) for name in names] or ["CI"]

"""The starter files, and the steps that are left to the user."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import jinja2

from sitegen.config import Convention
from sitegen.config.yaml_text import parse_yaml

WORKFLOWS = Path(".github/workflows")


@dataclass(frozen=True)
class Choices:
    repository: str  # the one reported on
    home: str  # the one that the workflow runs in
    source: str | None  # what pip installs
    convention: Convention
    clickhouse: bool
    quarantine: bool
    rerun: bool
    diagnose: bool

    @property
    def is_at_home(self) -> bool:
        return self.repository.lower() == self.home.lower()

    @property
    def pages_url(self) -> str:
        owner, name = self.home.split("/")
        host = f"{owner.lower()}.github.io"
        return f"https://{host}/" + ("" if name.lower() == host else f"{name}/")


def starter_files(choices: Choices, top: Path) -> dict[Path, str]:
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
        choices=choices, is_relevant=_is_relevant(choices.convention), watched=_pull_workflows(top)
    )
    wanted = {
        Path("sitegen.yml"): "config.yml",
        Path("content/index.md"): "index.md",
        WORKFLOWS / "sitegen.yml": "site.yml",
    }
    if choices.rerun:
        wanted[WORKFLOWS / "sitegen-rerun.yml"] = "rerun.yml"
    if choices.diagnose:
        wanted[WORKFLOWS / "sitegen-diagnose.yml"] = "diagnose.yml"
    return {path: templates.get_template(f"{name}.jinja").render() for path, name in wanted.items()}


def steps_left(choices: Choices, top: Path) -> Iterator[str]:
    settings, workflow = f"https://github.com/{choices.home}/settings", top / WORKFLOWS / "sitegen.yml"
    if choices.quarantine and not (workflow.is_file() and b"sitegen quarantine" in workflow.read_bytes()):
        yield f"--quarantine had no effect, since {workflow} was kept. Move that file away, and run this again."
    if not choices.source:
        yield (
            "Say where to install sitegen from, which this copy cannot tell: set the variable SITEGEN_FROM to "
            f"git+https://HOST/OWNER/NAME@COMMIT at {settings}/variables/actions"
        )
    elif "file://" in choices.source:
        yield "GitHub's runners cannot reach a file:// URL: change SITEGEN_FROM in the workflow to a hosted copy."
    if not choices.is_at_home:
        yield (
            f"If {choices.repository} is private, or to write to its issues, add a token for it as the secret "
            f"SITEGEN_TOKEN at {settings}/secrets/actions"
        )
    if choices.clickhouse:
        yield f"Add the secrets CLICKHOUSE_USER and CLICKHOUSE_PASSWORD at {settings}/secrets/actions"
    if choices.rerun:
        yield "In sitegen-rerun.yml, list your platforms, and make the step that installs your project your own."
    if choices.diagnose:
        yield "In sitegen-diagnose.yml, check the names of the workflows that it follows."
    yield f"Switch Pages on, with GitHub Actions as its source: {settings}/pages"
    yield f"Commit these files and push them to the default branch. The site will be at {choices.pages_url}"
    yield "For verdicts, have each test job upload its JUnit XML as an artifact, also when it fails."
    if not choices.convention.titles and not choices.convention.pytorch_runner:
        yield (
            "For issues to skip tests, install sitegen in those jobs and run "
            f"pytest --disabled-tests={choices.pages_url}disabled-tests.json"
        )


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


def _pull_workflows(top: Path) -> list[str]:
    """The names of the workflows that run on pull requests."""
    names = []
    for path in sorted((top / WORKFLOWS).glob("*.y*ml")):
        with suppress(ValueError, TypeError, AttributeError):
            workflow = parse_yaml(path.read_text("utf-8-sig"))
            if "pull_request" in workflow.get(True, workflow.get("on")):  # YAML reads a bare `on` as true
                names.append(str(workflow.get("name", (WORKFLOWS / path.name).as_posix())))
    # GitHub reads these names as patterns.
    return [re.sub(r"[*?+\[\]!]", r"\\\g<0>", name) for name in names] or ["CI"]

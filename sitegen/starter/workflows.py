"""The workflows that a repository has already."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from sitegen.config.yaml_text import parse_yaml
from sitegen.starter.origins import git

WORKFLOWS = Path(".github/workflows")
OWN_WORKFLOW = WORKFLOWS / "sitegen.yml"

_DEPLOYS = re.compile(r"actions/deploy-pages|\bpages:\s*write\b")  # the second, for a workflow that it calls
_PUSHES = re.compile(r"gh-pages|github-pages-deploy|ghaction-github-pages|gh-deploy|ghp-import|mike deploy")
_PUSHES_ELSEWHERE = re.compile(r"external_repository:|repository-name:")


@dataclass(frozen=True)
class Workflow:
    """What decides safety is read from its text, so that a mistake in the YAML hides nothing."""

    path: Path  # from the top of the repository
    text: str

    @property
    def is_ours(self) -> bool:
        """`init` wrote it, under whatever name it has now."""
        return self.path == OWN_WORKFLOW or 'sitegen build --out "$RUNNER_TEMP/site"' in self.text

    @property
    def deploys_pages(self) -> bool:
        return bool(_DEPLOYS.search(self.code))

    @property
    def pushes_site(self) -> bool:
        return bool(_PUSHES.search(self.code)) and not _PUSHES_ELSEWHERE.search(self.code)

    @cached_property
    def code(self) -> str:
        return re.sub(r"(?m)(?:^|\s)#.*", "", self.text)

    @cached_property
    def keys(self) -> dict[Any, Any]:
        with suppress(ValueError):
            return _mapping(parse_yaml(self.text))
        return {}

    @property
    def name(self) -> str:
        return str(self.keys.get("name", self.path.as_posix()))

    @property
    def env(self) -> dict[str, str]:
        return {name: str(value) for name, value in _mapping(self.keys.get("env")).items()}

    @property
    def triggers(self) -> dict[str, dict[str, Any]]:
        on = self.keys.get(True, self.keys.get("on"))  # YAML reads a bare `on` as true
        if isinstance(on, dict):
            return {event: _mapping(filters) for event, filters in on.items()}
        return {str(event): {} for event in (on if isinstance(on, list) else [on])}

    def inputs_of(self, action: str) -> dict[str, Any] | None:
        """None: no step uses it."""
        for job in _mapping(self.keys.get("jobs")).values():
            steps = _mapping(job).get("steps")
            for step in map(_mapping, steps if isinstance(steps, list) else ()):
                if action in str(step.get("uses")):
                    return _mapping(step.get("with"))
        return None


def workflows_in(top: Path) -> list[Workflow]:
    files = sorted(file for file in (top / WORKFLOWS).glob("*.y*ml") if file.is_file())
    return [Workflow(WORKFLOWS / file.name, file.read_text("utf-8-sig", "replace")) for file in files]


def own_workflow(workflows: list[Workflow]) -> Workflow | None:
    """Also one that has just been moved away, to have `init` write it anew."""
    if present := next((workflow for workflow in workflows if workflow.is_ours), None):
        return present
    committed = git("show", f"HEAD:{OWN_WORKFLOW.as_posix()}")
    return Workflow(OWN_WORKFLOW, committed) if committed else None


def _mapping(value: object) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}

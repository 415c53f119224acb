"""Whether a project's own Pages workflow can carry the report, for which sitegen starts it every hour."""

import posixpath
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from sitegen.starter.workflows import Workflow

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
    """Each is a reason to doubt that starting it publishes what a push would, and does no more."""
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

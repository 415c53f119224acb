"""The patch that turns test steps into steps of the gate's action. It only moves and indents their text."""

import copy
import difflib
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from sitegen.starter.steps import RUN_SETTINGS, TestStep
from sitegen.starter.workflows import parse_workflow

PATCH = Path("sitegen.patch")
HEADING = "Written by `sitegen init`. It runs each test step through the gate.\n\n"

_INPUTS = ("run", *RUN_SETTINGS)
_INDENT = "  "
_ON_GITHUB = re.compile(r"git\+\w+://(?:git@)?github\.com/([\w.-]+/[\w.-]+?)(?:\.git)?/?@([\w./-]+)(?:#.*)?")


class Patch(NamedTuple):
    text: str
    wrapped: list[TestStep]
    left: list[tuple[TestStep, str]]  # each with the reason


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


def action_at(source: str | None) -> str | None:
    """Return what a step's `uses` calls the action, given what pip installs. Only GitHub can host an action."""
    match = _ON_GITHUB.fullmatch(source or "")
    return f"{match[1]}/gate@{match[2]}" if match else None


def make_patch(top: Path, steps: Sequence[TestStep], action: str, site: str) -> Patch:
    by_file: dict[Path, list[TestStep]] = defaultdict(list)
    left = []
    for step in (step for step in steps if not step.is_gated):
        if step.obstacle:
            left.append((step, step.obstacle))
        else:
            by_file[step.workflow.path].append(step)

    diffs: list[str] = []
    wrapped = []
    for path, of_file in by_file.items():
        text = (top / path).read_bytes().decode(errors="surrogateescape")
        edits: set[_Edit] = set()  # jobs can share a step through an anchor
        for step in of_file:
            if found := _checked_edits(text, step, of_file, action, site):
                edits.update(found)
                wrapped.append(step)
            else:
                left.append((step, "its YAML cannot be edited safely. Change it by hand"))
        diffs += _diff(path, text, _edited(text, edits))
    return Patch("".join([HEADING, *diffs]), wrapped, left)


def _checked_edits(text: str, step: TestStep, others: list[TestStep], action: str, site: str) -> list[_Edit]:
    """Return the step's edits if the workflow then means just what it should, and otherwise none."""
    if any(other.keys is step.keys and other.defaults != step.defaults for other in others):
        return []
    added = {"site": site, **step.defaults}
    expected = copy.deepcopy(step.workflow.keys)
    keys = expected["jobs"][step.job]["steps"][step.position]
    keys["with"] = added | {key: keys.pop(key) for key in _INPUTS if key in keys}
    keys["uses"] = action
    try:
        job = _child(_child(yaml.compose(text, yaml.SafeLoader), "jobs"), step.job)
        node = _child(job, "steps").value[step.position]
        edit = _in_flow_style if node.flow_style else _in_block_style
        edits = list(edit(text, node, action, added))
        return edits if parse_workflow(_edited(text, edits)) == expected else []
    except (yaml.YAMLError, ValueError, LookupError):
        return []


def _in_block_style(text: str, step: yaml.Node, action: str, added: Mapping[str, Any]) -> Iterator[_Edit]:
    """Put `uses` and `with` where the first of the inputs was, and move all of those under `with`."""
    pairs = [(key, value) for key, value in step.value if key.value in _INPUTS]
    spans = [(key.start_mark.index, _end_of_lines(text, key, value)) for key, value in pairs]
    margin = " " * pairs[0][0].start_mark.column
    newline = "\r\n" if "\r\n" in text else "\n"

    lines = [f"uses: {action}", f"{margin}with:"]
    lines += (f"{margin}{_INDENT}{key}: {_scalar(value)}" for key, value in added.items())
    moved = [re.sub(r"(?m)^(?=[^\r\n])", _INDENT, margin + text[start:end]) for start, end in spans]
    yield _Edit(*spans[0], newline.join(lines + moved))
    for start, end in spans[1:]:
        yield _Edit(start - len(margin) - len(newline), end, "")


def _in_flow_style(text: str, step: yaml.Node, action: str, added: Mapping[str, Any]) -> Iterator[_Edit]:
    kept, inputs = [], [f"{key}: {json.dumps(value)}" for key, value in added.items()]
    for key, value in step.value:
        pair = text[key.start_mark.index : value.end_mark.index]
        if key.value in _INPUTS:
            inputs.append(pair)
        else:
            kept.append(pair)
    pairs = ", ".join([*kept, f"uses: {action}", f"with: {{{', '.join(inputs)}}}"])
    yield _Edit(step.value[0][0].start_mark.index, step.value[-1][1].end_mark.index, pairs)


def _end_of_lines(text: str, key: yaml.Node, value: yaml.Node) -> int:
    """Return the end of the pair's last line, which takes in a comment there."""
    # An alias has the marks of its anchor, and a block ends after the blank lines below it.
    end = len(text[: max(key.end_mark.index, value.end_mark.index)].rstrip())
    return end + len(re.split(r"[\r\n]", text[end:], maxsplit=1)[0])


def _child(node: yaml.Node | None, name: str) -> yaml.Node:
    children: dict[str, yaml.Node] = {key.value: value for key, value in node.value} if node else {}
    return children[name]


def _scalar(value: object) -> str:
    return yaml.safe_dump([value], width=float("inf"), allow_unicode=True).removeprefix("- ").strip()


def _edited(text: str, edits: set[_Edit] | list[_Edit]) -> str:
    for start, end, new in sorted(edits, reverse=True):
        text = text[:start] + new + text[end:]
    return text


def _diff(path: Path, old: str, new: str) -> Iterator[str]:
    old_lines, new_lines = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (old, new))
    # Git ends a name at a tab, so it may hold spaces.
    names = (f"{side}/{path.as_posix()}\t" for side in "ab")
    for line in difflib.unified_diff(old_lines, new_lines, next(names), next(names)):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"

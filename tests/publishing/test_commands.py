"""The test commands that `init` finds for the config."""

from pathlib import Path

import pytest
import yaml

from sitegen.config import load_config
from tests.publishing.support import write

CASES = yaml.safe_load(Path(__file__).with_name("commands.yml").read_text())


def found(sitegen):
    sitegen("init")
    commands = load_config(None).commands
    return [f"{f'{each.runner} {each.folder}'.strip()}: {each.run}" for each in commands]


def ci(*steps, **keys):
    return {".github/workflows/ci.yml": yaml.safe_dump({"jobs": {"ci": {"steps": list(steps)}}, **keys})}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["run"][:40])
def test_a_step_is_followed_to_its_runner(sitegen, repository, case):
    write(case.get("files", {}) | ci({"run": case["run"]}))
    if "finds" in case:
        assert found(sitegen) == case["finds"]
    else:
        assert "No workflow here has a step" in sitegen("init").stdout


def test_the_workflows_variables_and_folders_are_kept(sitegen, repository):
    step = {"run": "${{ env.TOOL }} test", "working-directory": "crates/${{ matrix.crate }}"}
    write({"crates/a/Cargo.toml": ""} | ci(step, env={"TOOL": "cargo", "KEY": "${{ secrets.KEY }}"}))
    assert found(sitegen) == ["cargo crates/a: TOOL=cargo cargo test {tests}"]


def test_without_a_workflow_the_usual_entry_points_tell(sitegen, repository):
    write({"tox.ini": "[testenv]\ncommands =\n  flake8\n  pytest -q"})
    assert found(sitegen) == ["pytest: pytest -q {tests}"]

"""Installing and running it as a newcomer would. The clone holds the last commit, not the working tree."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, disabled

pytestmark = pytest.mark.packaging


@pytest.fixture
def environment(tmp_path):
    """A fresh virtual environment, activated."""
    subprocess.run([sys.executable, "-m", "venv", "env"], check=True)
    return os.environ | {
        "PATH": f"{tmp_path / 'env/bin'}{os.pathsep}{os.environ['PATH']}",
        "PIP_CONSTRAINT": str(ROOT / "constraints.txt"),
    }


def test_the_readmes_commands(hub, environment, tmp_path):
    def run(script, folder):
        script = script.replace("URL_OF_THIS_REPOSITORY", clone.as_uri()).replace("OWNER/NAME", hub.name)
        script = script.replace("sitegen serve", "timeout 10 sitegen serve --port 0 | grep Serving")
        subprocess.run(["sh", "-ec", script], cwd=folder, env=environment, check=True)

    clone, project = tmp_path / "clone", tmp_path / "project"
    subprocess.run(["git", "clone", "-q", ROOT, clone], check=True)
    *in_a_project, in_a_clone = re.findall(
        r"```sh\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL
    )
    environment["PYTEST_ADDOPTS"] = "tests/test_docs.py"  # `make test` has run them all already
    run(in_a_clone, clone)
    assert "made up" in (clone / "site/index.html").read_text("utf-8")

    hub.issue(disabled("test_add"))
    subprocess.run(["git", "init", "-q", project], check=True)
    run("\n".join([*in_a_project, "sitegen build --offline"]), project)
    assert "test_add" in (project / "site/disabled-tests.json").read_text("utf-8")
    assert f"git+{clone.as_uri()}@" in (project / ".github/workflows/sitegen.yml").read_text("utf-8")


def test_a_wheel_made_from_the_sdist_lacks_no_file(environment):
    subprocess.run([sys.executable, "-m", "build", "--outdir", "dist", ROOT], check=True)
    subprocess.run(["sh", "-ec", "pip install -q dist/*.whl; sitegen demo"], env=environment, check=True)
    assert "made up" in Path("site/guides/disabling/index.html").read_text("utf-8")

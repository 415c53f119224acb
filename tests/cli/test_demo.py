import os
import subprocess
import sys

import pytest

from tests.support import ROOT


def test_the_demo_is_built_offline_and_says_that_it_is_made_up(hub, sitegen):
    sitegen("demo")
    assert len(sitegen.tests()) >= 55
    assert {test["status"] for test in sitegen.tests()} == {"disabled", "enabled", "reported", "untracked"}
    assert "made up" in sitegen.text(sitegen.tests()[0]["url"])
    assert all(
        words in sitegen.text("pulls/460") for words in ("does not occur", "is flaky on trunk", "fails alike")
    )
    assert hub.requests == []
    assert [path.name for path in sitegen.folder.iterdir()] == ["site"]


def test_help_loads_none_of_the_heavy_libraries():
    code = (
        "import sys, sitegen.cli; print(*{'github', 'jinja2', 'msgspec', 'rich', 'yaml'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


@pytest.mark.packaging
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_works_when_installed_outside_the_checkout(tmp_path, source):
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":  # by way of the sdist, which can lose files too
        subprocess.run([sys.executable, "-m", "build", "--outdir", "dist", ROOT], check=True)
        [requirement] = (tmp_path / "dist").glob("*.whl")
    subprocess.run([sys.executable, "-m", "venv", "env"], check=True)
    bin_folder = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    subprocess.run(
        [bin_folder / "pip", "install", "-q", "-c", ROOT / "constraints.txt", requirement], check=True
    )
    subprocess.run([bin_folder / "sitegen", "demo"], check=True)
    assert "made up" in (tmp_path / "site/guides/disabling/index.html").read_text("utf-8")

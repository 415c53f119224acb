"""The oldest versions that the project promises to work with, each in a virtual environment of its own."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, disabled

pytestmark = pytest.mark.packaging

SUITE = "def test_listed(): assert False\ndef test_other(): pass\n"


def install(*arguments):
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--python", sys.executable, "env"], check=True)
    subprocess.run([*uv, "pip", "install", "--python", "env", *arguments], check=True)


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.returncode, done.stdout + done.stderr


@pytest.fixture
def run_pytest():
    Path("test_shop.py").write_text(SUITE)
    entry = ["7", "https://github.com/acme/widgets/issues/7", []]
    Path("list.json").write_text(json.dumps({"test_shop.py::test_listed": entry}))
    return lambda *flags: run("env/bin/pytest", "test_shop.py", *flags)


def test_the_lowest_direct_dependencies_run_the_demo_and_a_sync(hub):
    # uv counts a project's dependencies as direct only if it is editable.
    install("--resolution=lowest-direct", "--editable", f"{ROOT}[clickhouse]")
    code, output = run("env/bin/sitegen", "demo", "--out=demo")
    assert code == 0, output
    assert "made up" in Path("demo/index.html").read_text("utf-8")

    hub.issue(disabled("test_add"))
    code, output = run("env/bin/sitegen", "build")
    assert code == 0, output
    assert "test_add" in Path("site/disabled-tests.json").read_text("utf-8")


@pytest.mark.parametrize("wanted", ["pytest==7.0.0", "pytest==7.4.4", "pytest==8.0.0", "pytest"])
def test_the_plugin_skips_and_reruns(run_pytest, wanted):
    install(wanted, ROOT)
    assert "1 failed, 1 passed" in run_pytest()[1]
    code, output = run_pytest("--disabled-tests=list.json")
    assert (code, "1 passed, 1 skipped" in output) == (0, True), output
    code, output = run_pytest("--disabled-tests=list.json", "--disabled-tests-rerun=3", "--junitxml=out.xml")
    assert (code, Path("out.xml").read_text().count("<failure")) == (0, 3), output


def test_the_plugin_stands_aside_below_pytest_7(run_pytest):
    install("pytest==6.2.5", ROOT)
    assert "disabled tests" not in run_pytest()[1]
    _, output = run_pytest("--disabled-tests=list.json")
    assert "1 failed, 1 passed" in output
    assert "the list needs 7.0" in output

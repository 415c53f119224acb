"""The command in a process of its own, where the console and the locale are not UTF-8."""

import json
import os
import subprocess
import sys

import pytest

from tests.fake_github.world import stamp
from tests.support import case, disabled, failure, fenced, junit, traceback

NAME = "test_café_数"
ERROR = "OSError: no café → 数"

# EncodingWarning: a file or a pipe was opened in the locale's encoding.
COMMAND = [sys.executable, "-X", "warn_default_encoding", "-W", "default::EncodingWarning", "-m", "sitegen"]
CONSOLES = {
    "cp1252": {"PYTHONIOENCODING": "cp1252"},
    "ascii": {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
}


@pytest.fixture(params=CONSOLES)
def run(request, hub):
    def run(*arguments, exit_code=0, stderr=subprocess.STDOUT):
        environment = os.environ | CONSOLES[request.param] | {"SITEGEN_NOW": stamp(hub.now), "TERM": "xterm"}
        done = subprocess.run(
            [*COMMAND, *arguments], env=environment, stdout=subprocess.PIPE, stderr=stderr, check=False
        )
        # On an ASCII stream, click writes UTF-8.
        output = done.stdout.decode("cp1252" if request.param == "cp1252" else "utf-8")
        assert done.returncode == exit_code, output
        assert "EncodingWarning" not in output
        return output

    return run


def test_text_keeps_what_the_console_can_show_and_json_keeps_all(sitegen, run):
    sitegen.write("failure.txt", traceback(ERROR))
    output = run("explain", "failure.txt")
    assert ERROR in output or r"OSError: no café \u2192 \u6570" in output
    assert json.loads(run("explain", "failure.txt", "--json"))["headline"] == ERROR


def test_results_and_issues_reach_the_site_whole(hub, sitegen, run):
    hub.issue(disabled(NAME), fenced(traceback(ERROR)))
    sitegen.write("sitegen.yml", "site: {title: 数}")
    sitegen.write("report.xml", junit(case(NAME, failure(ERROR))))
    run("import", "report.xml", "--commit=abc")
    run("build")
    assert sitegen.test(NAME)["results"]["failed"] == 1
    assert ERROR in sitegen.text(sitegen.test(NAME)["url"])


def test_a_diagnosis(hub, run):
    pull = hub.pull("head", "base")
    hub.run("head", event="pull_request", branch="change").job("test", "failure", traceback(ERROR))
    assert "OSError: no café" in run("diagnose", f"--pr={pull.number}")
    as_json = run("diagnose", f"--pr={pull.number}", "--json", stderr=subprocess.DEVNULL)
    assert json.loads(as_json)["jobs"][0]["headline"] == ERROR


def test_help_and_errors(sitegen, run):
    assert "Usage: sitegen" in run("--help")
    sitegen.write("sitegen.yml", "数_café: 1")
    assert "_café" in run("build", exit_code=2)


def test_the_spinner(hub, run):
    pty = pytest.importorskip("pty")
    hub.issue(disabled(NAME))
    screen, terminal = pty.openpty()
    with os.fdopen(screen, "rb", buffering=0) as shown, os.fdopen(terminal, "wb") as stderr:
        assert "1 test" in run("build", stderr=stderr)
        assert b"\x1b[?25l" in shown.read(4096)  # it hides the cursor

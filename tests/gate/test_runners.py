"""Whatever else goes wrong beside a disabled test, the run stays red: with recorded runs, and with real ones."""

import shlex
import subprocess

import pytest

from tests.fake_github.world import stamp
from tests.gate.scenarios import CASES, RUNNERS, lay_out, recorded, scenario
from tests.runners.real import environment

REASONS = {
    "other": "it is not disabled",
    "namesake": "the disabled test of that name is in",
    "bail": "stopped at a failure",
    "teardown": "outside any test",
    "panic": "crashed",
}


def disable_what_fails(sitegen, reports):
    sitegen("import", *reports, "--at", stamp(sitegen.hub.now))
    sitegen("build")
    [test] = sitegen.tests()
    sitegen.hub.issue(test["title"])
    sitegen("build")


@pytest.mark.parametrize("runner", RUNNERS)
def test_recorded_runs(sitegen, gate, runner):
    reports = recorded(runner, "ok")["reports"]
    disable_what_fails(sitegen, [sitegen.write(f"trunk/{path}", text) for path, text in reports.items()])
    for name in (name for each, name in CASES if each == runner):
        run, scene = recorded(runner, name), scenario(runner, name)
        for path, text in scene.files.items():
            sitegen.write(f"{name}/{path}", text)
        words = shlex.split(scene.command)
        done = gate(
            run["reports"], code=run["code"], output=run["output"], words=words, report=scene.report, at=name
        )
        assert done.returncode == (0 if name.startswith("ok") else run["code"]), (name, done.stderr)
        assert done.stdout == run["output"].replace("\r\n", "\n")
        assert REASONS.get(name, "sitegen gate: ") in done.stderr, (name, done.stderr)


def real_gate(sitegen, scene, folder):
    command = [
        "sitegen",
        "gate",
        "--site",
        sitegen.site,
        "--report",
        scene.report,
        "--",
        "sh",
        "-c",
        scene.command,
    ]
    return subprocess.run(command, cwd=folder, env=environment(), capture_output=True, text=True, check=False)


@pytest.mark.runners
@pytest.mark.parametrize("runner", RUNNERS)
def test_real_runs(sitegen, runner):
    scene, folder = scenario(runner, "ok"), sitegen.folder / "project"
    lay_out(scene, folder)
    sitegen("build")
    red = real_gate(sitegen, scene, folder)
    assert (bool(red.returncode), "it is not disabled" in red.stderr) == (True, True), red.stderr
    disable_what_fails(sitegen, list(folder.glob(scene.report)))
    green = real_gate(sitegen, scene, folder)
    assert (green.returncode, "/issues/1" in green.stderr) == (0, True), green.stderr
    lay_out(scenario(runner, "namesake"), folder)
    assert real_gate(sitegen, scene, folder).returncode == red.returncode

"""The gate is green only if the same command would have been green, had the disabled test passed."""

import shutil

import pytest

from tests.fake_github.world import START, stamp
from tests.gate.differential import PROJECTS, Scene, plain_scenes, scenes
from tests.support import missing

LISTS = {}  # by runner and toolchain


def each_of(found):
    marks = {True: (), False: pytest.mark.runners}
    scenes = [
        pytest.param(scene, id=str(scene), marks=marks[scene.toolchain == "installed"]) for scene in found
    ]
    return pytest.mark.parametrize("scene", scenes)


@pytest.fixture(autouse=True)
def ready(scene):
    if (scene.runner == "node" or scene.wrapper == "npm") and not shutil.which("npm"):
        missing("npm")


def gated(sitegen, scene, name, flags="", command=None):
    folder = sitegen.folder / name
    command = scene.lay_out(folder, "fails", command)
    limit = scene.settings.get("timeout", 120)
    return scene.run(
        f"sitegen gate --site ../site --out ../{name}.out --timeout {limit} {flags} -- {command}", folder
    )


def failed_in(sitegen):
    return [test for test in sitegen.tests() if test["results"]["failed"]]


def disable_what_fails(sitegen, *reports):
    sitegen("import", *reports, "--at", stamp(START))
    sitegen("build")
    [test] = failed_in(sitegen)
    sitegen.hub.issue(test["title"])
    sitegen("build")


def publish_list(sitegen, scene):
    """Do as a project would: run the gate, see the test fail on the site, and file the issue that its page offers."""
    plain = Scene(scene.runner, scene.toolchain)
    if plain not in LISTS:
        red = gated(sitegen, plain, "trunk")
        assert (red.returncode > 0, "it is not disabled" in red.stdout) == (True, True), red.stdout
        disable_what_fails(sitegen, "trunk.out")
        LISTS[plain] = (sitegen.site / "api/v1/disabled.json").read_text()
    sitegen.write("site/api/v1/disabled.json", LISTS[plain])


def results_in(sitegen, *reports):
    """Return what a site learns of `flaky` from these reports alone."""
    for folder in (".sitegen", "site"):
        shutil.rmtree(sitegen.folder / folder, ignore_errors=True)
    sitegen.hub.issues.clear()
    sitegen("import", *reports, "--at", stamp(START))
    sitegen("build")
    [test] = (test for test in sitegen.tests() if "flaky" in test["name"].lower())
    return test


@each_of(scenes())
def test_the_gate_agrees_with_the_truth(sitegen, scene):
    settings = scene.settings
    truth = scene.run(scene.lay_out(sitegen.folder / "truth", "passes"), sitegen.folder / "truth")
    assert ("red" if truth.returncode else "green") == settings["truth"], truth.stdout

    publish_list(sitegen, scene)
    done = gated(sitegen, scene, "project")
    assert ("red" if done.returncode else "green") == settings.get("gate", settings["truth"]), done.stdout
    assert "sitegen/gate" not in done.stdout.replace("sitegen/gate/hooks/injected", ""), done.stdout
    if not done.returncode:
        assert "forgave 1 disabled test" in done.stdout, done.stdout
        assert ("New error" in done.stdout) <= (settings["fails"] != PROJECTS[scene.runner]["fails"]), (
            done.stdout
        )
        results = results_in(sitegen, "project.out")["results"]
        assert (results["failed"] > 0, results["passed"]) == (True, 0)


@each_of(scene for scene in plain_scenes() if "own" in PROJECTS[scene.runner])
def test_the_runners_own_report_names_the_same_test_and_keeps_its_failure(sitegen, scene):
    own, trunk = scene.settings["own"], sitegen.folder / "trunk"
    scene.run(scene.lay_out(trunk, "fails", own["command"]), trunk)
    sitegen.configure(source="trunk")
    disable_what_fails(sitegen, *trunk.glob(own["report"]))
    [before] = failed_in(sitegen)

    shutil.move(trunk, sitegen.folder / "old")
    done = gated(sitegen, scene, "trunk", f"--report '{own['report']}'", own["command"])
    assert (done.returncode, "New error" in done.stdout) == (0, False), done.stdout
    for reports in (trunk.glob(own["report"]), ["trunk.out"]):
        after = results_in(sitegen, *reports)
        assert (after["url"], after["results"], after["error"]) == (
            before["url"],
            before["results"],
            before["error"],
        )

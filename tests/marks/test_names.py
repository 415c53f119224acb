"""A marked test and the same test in its real runner's report are one page."""

import re

import pytest

from tests.fake_github.world import START, stamp
from tests.gate.differential import PROJECTS, plain_scenes

MARKS = {
    "pytest": ("def test_flaky", "@pytest.mark.skip\ndef test_flaky"),
    "unittest": ("    def test_flaky", "    @unittest.skip('why')\n    def test_flaky"),
    **dict.fromkeys(("jest", "vitest", "node", "playwright"), ('test("flaky"', 'test.skip("flaky"')),
    "mocha": ('it("flaky"', 'xit("flaky"'),
    **dict.fromkeys(
        ("go", "gotestsum"), ('"flaky", func(t *testing.T) {', '"flaky", func(t *testing.T) { t.Skip();')
    ),
    "gradle": ("@Test void flaky", "@Disabled @Test void flaky"),
    "maven": ("@org.junit.Test public void flaky", "@org.junit.Ignore @org.junit.Test public void flaky"),
    **dict.fromkeys(("cargo", "nextest"), ("fn flaky", "#[ignore] fn flaky")),
    "rspec": ('it("is flaky"', 'xit("is flaky"'),
    "gtest": ("TEST(Till, Flaky) {", "TEST(Till, Flaky) { GTEST_SKIP();"),
}
SCENES = [
    pytest.param(scene, id=str(scene), marks=() if scene.toolchain == "installed" else pytest.mark.runners)
    for scene in plain_scenes()
    if scene.runner in MARKS and scene.toolchain == PROJECTS[scene.runner].get("with", ["latest"])[0]
]


def marked(sitegen):
    return [test for test in sitegen.tests() if re.search(r"flaky(?:\(\))?$", test["name"].lower())]


@pytest.mark.parametrize("scene", SCENES)
def test_the_page_has_the_mark_and_the_history(sitegen, scene):
    project = sitegen.folder / "project"
    scene.run(f"sitegen gate --site none --out ../out -- {scene.lay_out(project, 'fails')}", project)
    old, new = MARKS[scene.runner]
    for path in scene.settings["files"]:
        (project / path).write_text((project / path).read_text().replace(old, new))
    sitegen.configure(source="project")
    sitegen("build")
    [alone] = marked(sitegen)

    sitegen("import", "out", "--at", stamp(START))
    sitegen("build")
    [test] = marked(sitegen)
    assert (test["status"], len(test["marks"]), test["results"]["failed"] > 0) == ("disabled", 1, True)
    assert test["url"] == alone["url"]

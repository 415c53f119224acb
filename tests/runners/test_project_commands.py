"""Every printed command is the project's own, from the config."""

import subprocess
import sys

import pytest

from sitegen import runners
from sitegen.runners import Checkout, ProjectCommand, TestKey
from tests.support import case, failure

PATHS = {
    "api/tests/test_a.py", "web/package.json", "web/ui/package.json", "web/ui/a.test.js", "svc/go.mod",
    "svc/q/q_test.go", "pom.xml", "core/pom.xml", "core/src/test/java/a/b/CartTest.java",
}  # fmt: skip
COMMANDS = [
    ProjectCommand("tox -e py -- {tests}", "pytest"),
    ProjectCommand("TZ=UTC uv run pytest -q {tests:tests}", "pytest", "./api/"),
    ProjectCommand("pnpm exec vitest run -c ci.ts", "vitest", "web"),
    ProjectCommand("go test -race -count=1 {tests:./...}", "go"),
    ProjectCommand("mvn -Pci {tests:verify}", "maven"),
    ProjectCommand("cargo test --release {tests:--workspace}", "cargo"),
]


@pytest.mark.parametrize(
    ("key", "command"),
    [
        (
            TestKey("tests.test_a", "test_x[a b]", runner="pytest", root="api"),
            "cd api && TZ=UTC uv run pytest -q 'tests/test_a.py::test_x[a b]'",
        ),
        (
            TestKey("ui/a.test.js", "adds", runner="vitest"),
            "cd web && pnpm exec vitest run -c ci.ts ui/a.test.js '--testNamePattern=^ ?adds$'",
        ),
        (
            TestKey("svc/q", "TestPop", "q/q_test.go", runner="go", root="svc"),
            "cd svc && go test -race -count=1 ./q -count=1 -run '^TestPop$'",
        ),
        (
            TestKey("a.b.CartTest", "adds", runner="maven", root="core"),
            "mvn -Pci test '-Dtest=a.b.CartTest#adds' -pl core -am -Dsurefire.failIfNoSpecifiedTests=false",
        ),
        (
            TestKey("ui/a.test.js", "adds", "web/ui/a.test.js", runner="mocha"),
            "cd web/ui && npx mocha a.test.js '--grep=^ui/a\\.test\\.js adds$'",
        ),
    ],
)
def test_each_test_gets_the_nearest_command_of_its_runner(key, command):
    checkout = Checkout(PATHS)
    test = runners.spelling_of(key, checkout)
    assert runners.named(key.runner).command(test, checkout, COMMANDS).text == command


@pytest.mark.parametrize("suite", ["a.b.CartTest", "a.b.CartTest$Empty"])
def test_gradle_runs_a_test_again_though_it_has_passed(suite):
    gradle, test = runners.named("gradle"), runners.spelling_of(TestKey(suite, "adds()", runner="gradle"))
    command = gradle.uncached(gradle.command(test, Checkout()).text)
    assert command.startswith("./gradlew cleanTest test --no-build-cache ")


def test_the_whole_suite_and_an_order():
    assert COMMANDS[1].for_suite() == "cd api && TZ=UTC uv run pytest -q tests"
    assert COMMANDS[2].for_suite("-t", "a b") == "cd web && pnpm exec vitest run -c ci.ts -t 'a b'"
    first, test = (
        runners.spelling_of(TestKey("test_a", name, runner="pytest")) for name in ("test_1", "test_2")
    )
    command = runners.named("pytest").in_order([first], test, COMMANDS)
    assert command == "tox -e py -- -p no:randomly test_a.py::test_1 test_a.py::test_2"


@pytest.mark.parametrize("runner", ["pytest", "unittest"])
def test_a_pages_command_and_its_proof_run_that_test_with_the_projects_variables(sitegen, runner):
    sitegen.write("tests/__init__.py", "")
    sitegen.write(
        "tests/test_cart.py",
        "import os, unittest\nclass TestCart(unittest.TestCase):\n"
        "  def test_add(self): assert os.environ['TILL']\n  def test_other(self): assert False\n",
    )
    sitegen.configure(
        commands=[{"runner": runner, "run": f"TILL=1 {sys.executable} -m {runner} {{tests:tests}}"}]
    )
    sitegen.add_results(case("test_add", failure()))
    sitegen("build")
    test = sitegen.test("test_add")
    assert test["command"] in sitegen("show", "test_add", "--site", "site").stdout
    assert subprocess.run(["bash", "-c", test["command"]], check=False).returncode == 0


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"run": "x", "runner": "pytset"}, "did you mean `pytest`"),
        ({"run": "x {tests:a"}, "write `{tests}`"),
        ({"run": "x", "folder": "../x"}, "from the top"),
        ({"runner": "go"}, "`run`"),
    ],
)
def test_mistakes_are_named(sitegen, entry, words):
    sitegen.configure(commands=[entry])
    assert words in sitegen("build", exit_code=2).stderr


def test_mochas_own_reporter_names_tests_as_the_others_do(sitegen):
    cases = [("", "alone"), ("Cart", "Cart"), ("Cart totals", "totals")]
    listed = "".join(
        f'<testcase classname="{suite}" name="{name}" file="test/a.js"><failure>no</failure></testcase>'
        for suite, name in cases
    )
    sitegen("import", sitegen.write("x.xml", f'<testsuite name="Mocha Tests">{listed}</testsuite>'))
    sitegen("build")
    assert {test["name"] for test in sitegen.tests()} == {"alone", "Cart Cart", "Cart totals totals"}

"""The name in a page's `prove` and `reproduce` leads back to that test, and to the command on its page."""

import re
import shlex
import shutil

import pytest

from sitegen import runners
from sitegen.collect.source import checkout_at
from sitegen.experiments.commands import is_case_of
from sitegen.gate import journal
from sitegen.gate.matching import Workspace
from sitegen.runners import Checkout, TestKey
from sitegen.runners.addresses import address_of, spelling_at
from tests.experiments.planted import Project
from tests.runners.real import HERE, Monorepo
from tests.runners.support import FAILING, import_reports, use_checkout
from tests.support import case, failure, junit, missing


def assert_each_leads_back(sitegen, checkout):
    tests = [test for test in sitegen.tests() if test["command"] and test["runner"] != "pytest"]
    for test in tests:
        *_, address = shlex.split(test["proof"]["command"])
        spelling = spelling_at(address, checkout)
        command = runners.named(spelling.runner).command(spelling, checkout)
        assert command.text == re.sub(r" --project=\w+", "", test["command"])
        assert test["url"] in sitegen("show", address, "--site", "site").stdout
    return len(tests)


@pytest.mark.parametrize("with_roots", [False, True])
def test_every_runner_of_the_monorepo(sitegen, with_roots):
    use_checkout(sitegen)
    import_reports(sitegen, with_roots=with_roots)
    sitegen("build")
    others = [test for test in FAILING.values() if test.runner != "pytest"]
    assert assert_each_leads_back(sitegen, checkout_at(sitegen.folder / "src")) == len(others)


def test_a_site_without_a_checkout(sitegen):
    import_reports(sitegen, with_roots=True)
    sitegen("import", HERE / "others/mocha.xml", HERE / "others/node-20.xml", "--at", "2020-01-01")
    sitegen("build")
    assert assert_each_leads_back(sitegen, Checkout()) > 15


def test_namesakes_in_two_modules(sitegen):
    sitegen.configure(source="src")
    for module in ("eu", "us"):
        sitegen.write(f"src/{module}/pom.xml", "")
        sitegen.write(f"src/{module}/src/test/java/com/acme/TaxTest.java", "class TaxTest { void adds() {} }")
        report = junit(case("adds", failure(), suite="com.acme.TaxTest"))
        sitegen("import", sitegen.write(f"{module}.xml", report), "--root", module)
    sitegen("build")
    assert assert_each_leads_back(sitegen, checkout_at(sitegen.folder / "src")) == 2


def test_it_needs_no_command_though_the_checkout_suggests_another_runner(tmp_path):
    if not shutil.which("node"):
        missing("node")
    source = 'const { it } = require("node:test"); it("adds", () => { throw new Error("%s"); });'
    files = {"package.json": '{"devDependencies": {"jest": "30"}}', "cli/package.json": "{}"}
    files |= {"web/a.test.js": source % "in web", "cli/a.test.js": source % "in cli"}
    project = Project(tmp_path / "shop", files, command=[])
    verdict = project.json("prove", "node in cli | a.test.js | adds", exit_code=3)
    assert "in cli" in verdict["message"]
    assert "did not run the test" in project.sitegen("prove", "node in cli | a.test.js | b", exit_code=1)[1]


@pytest.mark.parametrize(("name", "is_it"), [("Rings/Sized.Fills/1", True), ("Rings/Sized.Fills/2", False)])
def test_ctest_has_its_own_name_for_a_test(tmp_path, name, is_it):
    test = spelling_at("gtest | Rings/Sized | Fills/1", Checkout())
    ran = journal.Case(test=journal.Test("", str(tmp_path), name, name), outcome=journal.Outcome.FAILED)
    assert is_case_of(ran, test, Workspace(tmp_path, None)) == is_it


@pytest.mark.runners
def test_a_go_test_fails_with_its_subtests(tmp_path):
    output, _ = Monorepo(tmp_path / "widgets").run(
        "sitegen prove 'go in gosvc | example.com/acme/shop/queue | TestDrain'", "some"
    )
    assert "not fixed: It failed run 1 alone" in output


@pytest.mark.parametrize("suite", ["", "a | b", "index.js", "| a ||"])
@pytest.mark.parametrize("file", ["", "a.test.js", "my tests.js"])
def test_no_part_is_taken_for_another(file, suite):
    test = runners.spelling_of(TestKey("test", "x | y |", file, "node", within=suite, root="made in web"))
    assert spelling_at(address_of(test), Checkout()) == test


@pytest.mark.parametrize("name", ["test_add", "a.py::test_or[a | b | c]", "joins | with | bars", "go | on"])
def test_other_names_are_no_addresses(name):
    assert spelling_at(name, Checkout()) is None

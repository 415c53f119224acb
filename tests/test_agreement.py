"""The site, the gate and the pytest plugin give one answer to "does this issue disable this test here?"."""

import shutil
import subprocess
import sys
from xml.sax.saxutils import quoteattr

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import THOROUGH, fenced, junit

SOURCE = """
import pytest

def test_list(): assert False

class TestApi:
    def test_list(self): assert False
    def test_list_all(self): assert False

    @pytest.mark.parametrize("size", ["s", "x l"])
    def test_fit(self, size): assert False

    class TestAdmin:
        def test_list(self): assert False

class TestApiV2:
    def test_list(self): assert False
"""
IN_FILE = [
    "test_list",
    "TestApi::test_list",
    "TestApi::test_list_all",
    "TestApi::test_fit[s]",
    "TestApi::test_fit[x l]",
    "TestApi::TestAdmin::test_list",
    "TestApiV2::test_list",
]
A, B, NESTED = FILES = "tests/test_a.py", "tests/test_b.py", "vendor/tests/test_a.py"
EVERY_TEST = [f"{file}::{name}" for file in FILES for name in IN_FILE]


def within(files, *names):
    return {f"{file}::{name}" for file in files for name in names}


def failed(node_id):
    file, *classes, name = node_id.split("::")
    suite = ".".join([file.removesuffix(".py").replace("/", "."), *classes])
    return f"<testcase classname={quoteattr(suite)} name={quoteattr(name)}><failure>no</failure></testcase>"


class Project:
    """Three files with the same tests, all of which fail."""

    def __init__(self, sitegen, pytester):
        self.sitegen, self._pytester = sitegen, pytester
        for file in FILES:
            sitegen.write(file, SOURCE)
        sitegen.write("pytest.ini", "[pytest]\naddopts = --import-mode=importlib --tb=no -p no:cacheprovider")
        subprocess.run(["git", "init", "-q"], cwd=sitegen.folder, check=True)

    def build(self, issues, known=EVERY_TEST, has_checkout=False):
        sitegen = self.sitegen
        shutil.rmtree(sitegen.folder / ".sitegen", ignore_errors=True)
        sitegen.hub.issues.clear()
        sitegen.configure(**({"source": "."} if has_checkout else {}))
        if known:
            sitegen("import", sitegen.write("trunk.xml", junit(*map(failed, known), name="pytest")))
        numbers = [sitegen.hub.issue(f"DISABLED {title}", body).number for title, body in issues]
        sitegen("build")
        return numbers

    def by_site(self, platform):
        covered = set()
        for test in self.sitegen.tests():
            is_here = test["status"] == "disabled" and platform in (test["platforms"] or [platform])
            if is_here and test["results"]["failed"]:
                classes = [part for part in test["suite"].split(".") if part.startswith("Test")]
                covered.add("::".join([test["path"], *classes, test["name"]]))
        return covered

    def by_gate(self, platform):
        flags = "--site=site", f"--platform={platform}"
        command = sys.executable, "-m", "pytest", "tests", "vendor"
        said = self.sitegen("gate", *flags, "--", *command, exit_code=None).stderr
        refused = said.partition("Not forgiven:\n")[2].partition("\n\n")[0]

        def label(node_id):
            file, *classes, name = node_id.split("::")
            return f"  {name} ({'.'.join([file.removesuffix('.py').replace('/', '.'), *classes])})"

        assert all(label(test) in said for test in EVERY_TEST), said
        return {test for test in EVERY_TEST if label(test) not in refused}

    def by_plugin(self, platform, source="site/disabled-tests.json"):
        flags = f"--disabled-tests={source}", f"--disabled-tests-platform={platform}"
        _, skipped, failing = self._pytester.inline_run(
            "-p", "sitegen.pytest_plugin", *flags, "tests", "vendor"
        ).listoutcomes()
        assert len(skipped) + len(failing) == len(EVERY_TEST)
        return {report.nodeid for report in skipped}


@pytest.fixture
def project(sitegen, pytester, monkeypatch):
    monkeypatch.chdir(sitegen.folder)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # which halves pytest's start
    return Project(sitegen, pytester)


ROWS = "TestApi::test_fit[s]", "TestApi::test_fit[x l]"
OF_CLASS = "TestApi::test_list", "TestApi::test_list_all", *ROWS, "TestApi::TestAdmin::test_list"
LISTED = "disable the following tests:\n" + fenced(f"{A}::test_list: cuda\n{B}::test_list: rocm")
TABLE = [
    # The title, the body, and the tests that they disable on cuda.
    ("test_list (__main__.TestApi)", "", within(FILES, "TestApi::test_list")),
    ("test_list (__main__.TestApi)", f"Test file path: `{B}`", within([B], "TestApi::test_list")),
    ("test_list (__main__.TestApi)", f"Test file path: `{A}`", within([A], "TestApi::test_list")),
    ("test_list (test_b.TestApi)", "", within([B], "TestApi::test_list")),
    ("test_list (tests.test_a)", "", within([A], "test_list")),
    ("test_list (__main__.TestOther)", "", set()),
    ("test_fit (__main__.TestApi)", f"Test file path: `{B}`", within([B], *ROWS)),
    (f"{A}::TestApi::test_fit", "", within([A], *ROWS)),
    (f"{A}::TestApi::test_fit[x l]", "", within([A], ROWS[1])),
    (f"{NESTED}::test_list", "", within([NESTED], "test_list")),
    (f"/{A}::test_list", "", within([A], "test_list")),
    (f"{B}::TestApi::TestAdmin::test_list", "", within([B], "TestApi::TestAdmin::test_list")),
    (f"{B}::TestApi::TestAdmin", "", within([B], "TestApi::TestAdmin::test_list")),
    (f"{A}::TestApi", "", within([A], *OF_CLASS)),
    ("__main__.TestApi", "", within(FILES, *OF_CLASS)),
    (f"{B} › *", "", within([B], *IN_FILE)),
    (f"{A}::test_list", "Platforms: cuda", within([A], "test_list")),
    (f"{A}::test_list", "Platforms: rocm", set()),
    ("MULTIPLE lists", LISTED, within([A], "test_list")),
]


@pytest.mark.parametrize("has_checkout", [False, True])
@pytest.mark.parametrize(("title", "body", "covered"), TABLE, ids=[row[0] for row in TABLE])
def test_what_an_issue_disables(project, title, body, covered, has_checkout):
    project.build([(title, body)], has_checkout=has_checkout)
    shutil.copy("site/disabled-tests.json", "alone.json")
    answers = {
        "site": project.by_site("cuda"),
        "gate": project.by_gate("cuda"),
        "plugin": project.by_plugin("cuda"),
        "the skip list alone": project.by_plugin("cuda", "alone.json"),
    }
    assert answers == dict.fromkeys(answers, covered)


def test_a_namesake_that_the_site_has_not_seen_stays_on(project):
    known = f"{A}::TestApi::test_list"
    project.build([], known=[known])
    title = project.sitegen.test("test_list")["title"].removeprefix("DISABLED ")
    project.build([(title, f"Test file path: `{A}`")], known=[known])
    assert project.by_gate("cuda") == project.by_plugin("cuda") == {known}


def test_a_whole_file_is_disabled_before_the_site_has_seen_its_tests(project):
    project.build([(f"{B} › *", "")], known=[])
    assert project.by_gate("cuda") == project.by_plugin("cuda") == within([B], *IN_FILE)


@pytest.mark.parametrize("fixed", [0, 1])
def test_a_claim_to_fix_either_of_two_issues_turns_the_test_on(project, monkeypatch, fixed):
    numbers = project.build([(f"{A}::test_list", ""), (f"{A}::test_list", "")])
    monkeypatch.setenv("REENABLED_ISSUES", str(numbers[fixed]))
    assert project.by_gate("cuda") == project.by_plugin("cuda") == set()


@st.composite
def issues(draw):
    file, *classes, name = draw(st.sampled_from(EVERY_TEST)).split("::")
    name = draw(st.sampled_from([name, name.partition("[")[0], "*"]))
    parts = file.split("/")
    file = "/".join(parts[draw(st.integers(0, len(parts) - 1)) :])
    module = draw(st.sampled_from(["__main__", file.removesuffix(".py").replace("/", ".")]))
    node_id = "::".join([file, *classes, name]).removesuffix("::*")
    forms = [f"{name} ({'.'.join([module, *classes])})", node_id, f"/{node_id}", f"{file} › {name}"]
    body = ["", f"Test file path: `{file}`", "Platforms: cuda", "Platforms: rocm"]
    return draw(st.sampled_from(forms)), draw(st.sampled_from(body))


def test_they_never_disagree(project):
    @settings(max_examples=400 if THOROUGH else 25)
    @given(
        st.lists(issues(), min_size=1, max_size=3),
        st.just(EVERY_TEST) | st.lists(st.sampled_from(EVERY_TEST), unique=True),
        st.booleans(),
    )
    def check(filed, known, has_checkout):
        project.build(filed, known, has_checkout)
        by_gate = project.by_gate("cuda")
        assert project.by_plugin("cuda") == by_gate
        assert project.by_site("cuda") == by_gate.intersection(known)

    check()

"""`skips --try`, with the real runners."""

import json
import sys
from pathlib import Path

import pytest

from tests.runners.real import TOOLS, environment

PYTEST = f"{sys.executable} -m pytest -p no:cacheprovider"
PYTHON = """
    import os, pathlib, time, pytest

    @pytest.mark.skip(reason="was slow")  # why
    @pytest.mark.parametrize("n", [1, 2])
    def test_passes(n):
        pathlib.Path("litter").touch()

    def test_flaky():
        pytest.skip("flaky")
        assert not os.path.exists("seen"), os.remove("seen")
        pathlib.Path("seen").touch()

    @pytest.mark.skip
    class TestBoth:
        def test_good(self): pass
        def test_fails(self): {}["sku"]

    @pytest.mark.skip
    def test_hangs(): time.sleep(600)

    @pytest.mark.skip
    def test_needs(): pytest.importorskip("no_such_module")

    def test_unwritten():
        pytest.skip("to do")

    @pytest.mark.skipif(os.name, reason="flaky")
    def test_conditional(): pass
"""
SCRIPT = """
    describe("till", () => {
      it.skip("passes", () => {});
      const when = (state, tests) => describe("when " + state, tests);
      when("empty", () => { it.skip("fails", () => { throw new Error("no sku"); }); });
      it("steady", () => {});
    });
"""
GO = """
    package till
    import "testing"
    func TestTill(t *testing.T) {
        t.Run("passes", func(t *testing.T) {
            t.Skip("slow")
            t.Log("fine")
        })
    }
    func TestFails(t *testing.T) {
        t.Skip()
        t.Fatal("no sku")
    }
"""
MOCHA = '{"scripts": {"test": "mocha",\n"bench": "vitest bench"}}'
PROJECTS = {
    "node": {"a.test.mjs": 'import { describe, it } from "node:test";' + SCRIPT},
    "jest": {"a.test.js": SCRIPT, "package.json": '{"devDependencies": {"jest": "*"}}'},
    "vitest": {"a.test.js": 'import { describe, it } from "vitest";' + SCRIPT, "package.json": "{}"},
    "mocha": {"test/a.js": SCRIPT, "package.json": MOCHA},
    "go": {"till/a_test.go": GO, "go.mod": "module example.com/shop\ngo 1.21\n"},
    "cargo": {
        "Cargo.toml": '[package]\nname = "till"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": '#[test]\n#[ignore]\nfn passes() {}\n#[test]\n#[ignore]\nfn fails() { panic!("no sku") }\n',
    },
}


def tried(sitegen, *options):
    return json.loads(sitegen("skips", "--try", "--yes", "--json", "--runs=2", *options).stdout)


def test_it_sorts_the_tests_and_writes_a_patch_for_those_that_pass(repository, sitegen):
    repository.commit({"tests/test_a.py": PYTHON})
    sitegen.configure(commands=[{"run": PYTEST, "runner": "pytest"}])
    before = sorted(Path().rglob("*"))
    result = tried(sitegen, "--timeout=15")
    assert sorted(Path().rglob("*")) == before
    assert [
        (each["test"].partition("::")[2], each["result"], each["in_patch"]) for each in result["tests"]
    ] == [
        ("test_passes", "passes", True),
        ("test_flaky", "flaky", False),
        ("TestBoth::test_good", "passes", False),
        ("TestBoth::test_fails", "fails", False),
        ("test_hangs", "fails", False),
        ("test_needs", "unknown", False),
        ("test_unwritten", "unknown", False),
    ]
    assert result["tests"][3]["message"] == "KeyError: 'sku'"
    repository.git("apply", result["patch"])
    assert repository.git("diff", "-U0").splitlines()[5:] == ['-@pytest.mark.skip(reason="was slow")  # why']


@pytest.mark.parametrize("answer", ["n\n", ""])
def test_it_lists_the_tests_and_runs_none_without_a_yes(repository, sitegen, answer):
    ran = sitegen.folder / "ran"
    repository.commit(
        {"test_a.py": f"import pytest\n@pytest.mark.skip\ndef test_a(): open({str(ran)!r}, 'w')"}
    )
    done = sitegen("skips", "--try", "--", *PYTEST.split(), stdin=answer, exit_code=1)
    assert ("test_a.py::test_a" in done.stderr, ran.exists()) == (True, False)
    done = sitegen(
        "skips", "--try", "--runs=1", "--match=test_a.py:2", "--", *PYTEST.split(), ".", stdin="y\n"
    )
    assert ("git apply" in done.stdout, ran.exists()) == (True, True)


def test_the_patch_keeps_a_files_bytes(repository, sitegen):
    lines = [b"\xef\xbb\xbfimport pytest  # \xf0\x9f\x99\x82", b"@pytest.mark.skip", b"def test_a(): pass"]
    repository.commit({"tests/test a.py": b"\r\n".join(lines)})
    repository.git("apply", tried(sitegen, "--runs=1", "--", *PYTEST.split())["patch"])
    assert Path("tests/test a.py").read_bytes() == b"\r\n".join(lines[::2])


def test_a_command_that_fails_for_another_reason_proves_nothing(repository, sitegen):
    repository.commit({"test_a.py": "import pytest\n@pytest.mark.skip\ndef test_a(): pass"})
    sitegen.configure(commands=[{"run": f"{PYTEST} {{tests}} && exit 3", "runner": "pytest"}])
    result = tried(sitegen)
    assert (result["tests"][0]["result"], result["patch"]) == ("unknown", None)


def test_a_namesake_that_runs_in_its_place_proves_nothing(repository, sitegen):
    code = "import pytest\nif False:\n @pytest.mark.skip\n def test_a(): assert 0\nelse:\n def test_a(): pass"
    repository.commit({"test_a.py": code})
    result = tried(sitegen, "--", *PYTEST.split())
    assert (result["tests"][0]["result"], result["patch"]) == ("unknown", None)


@pytest.mark.runners
@pytest.mark.parametrize("runner", PROJECTS)
def test_other_runners(repository, sitegen, monkeypatch, runner):
    for name, value in environment().items():
        monkeypatch.setenv(name, value)
    repository.commit(PROJECTS[runner])
    Path("node_modules").symlink_to(TOOLS / "node_modules")
    result = tried(sitegen)
    passing, failing = result["tests"]
    assert (passing["result"], failing["result"]) == ("passes", "fails"), result
    assert "no sku" in failing["message"]
    repository.git("apply", result["patch"])
    [left] = repository.marks()
    assert "fails" in left["names"][0].lower()

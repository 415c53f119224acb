import json

import pytest

from sitegen.collect.reports import read_junit

SUITE = """
import pytest, unittest

@pytest.fixture
def till(): raise OSError("no till")

def test_add(): raise KeyError("sku")
def test_pay(till): pass
def test_calm(): pass
class TestOld(unittest.TestCase):
    def test_sum(self): self.assertEqual(1, 2)
def test_last(): pass
"""
MUTE = "--disabled-tests=list.json", "--disabled-tests-mode=mute", "--junitxml=r.xml"


@pytest.fixture(autouse=True)
def project(pytester):
    names = "test_add", "test_pay", "test_calm", "TestOld"
    entries = {
        f"test_shop.py::{name}": [str(n), f"https://x/issues/{n}", []] for n, name in enumerate(names, 1)
    }
    pytester.makefile(".json", list=json.dumps(entries))
    pytester.makepyfile(test_shop=SUITE)


@pytest.mark.parametrize("flags", [[], ["-x"], ["-x", "-n2"], ["--reruns=2"]])
def test_a_muted_test_runs_and_its_failure_is_in_the_report(pytester, flags):
    result = pytester.runpytest_subprocess(*MUTE, *flags)
    assert (result.ret, result.parseoutcomes()) == (0, {"passed": 2, "muted": 3})
    result.stdout.fnmatch_lines(["test_shop.py::test_add", "  Muted by https://x/issues/1"])
    with (pytester.path / "r.xml").open("rb") as file:
        results = read_junit(file).results
    errors = {each.test.name: each.text for each in results.failed if not each.recovered}
    assert (sorted(errors), results.passed.total(), results.skipped) == (
        ["test_add", "test_pay", "test_sum"],
        2,
        {},
    )
    assert results.mutes
    assert "KeyError: 'sku'" in errors["test_add"]
    assert "OSError: no till" in errors["test_pay"]


def test_any_other_failure_is_red(pytester, monkeypatch):
    monkeypatch.setenv("REENABLED_ISSUES", "1")
    assert pytester.runpytest(*MUTE).parseoutcomes() == {"failed": 1, "passed": 2, "muted": 2}
    monkeypatch.delenv("REENABLED_ISSUES")
    pytester.makepyfile(test_more="def test_add(): assert 0")
    assert pytester.runpytest(*MUTE).ret == 1


def test_a_teardown_is_never_muted(pytester):
    pytester.makeconftest(
        "import pytest\n@pytest.fixture(scope='session', autouse=True)\ndef server():\n yield\n raise OSError"
    )
    assert pytester.runpytest(*MUTE, "-k", "test_add").ret == 1


def test_a_mode_that_does_not_exist(pytester):
    pytester.makeini("[pytest]\ndisabled_tests_mode = quiet")
    pytester.runpytest().stderr.fnmatch_lines(["*is skip or mute, not 'quiet'*"])

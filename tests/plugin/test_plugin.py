import json
import shutil
import socket
import subprocess
import sys
from datetime import timedelta

import pytest

from sitegen import fetching
from sitegen.collect.reports import read_junit
from sitegen.render.preview import serving
from tests.fake_github.world import stamp

SUITE = """
import unittest, pytest

def test_add(): pass
def test_add_more(): pass

@pytest.mark.parametrize("size", ["s", "x l"])
def test_fit(size): pass

class TestCart:
    def test_add(self): pass

class TestCartGpu(unittest.TestCase):
    def test_add(self): pass
"""
URL = "https://github.com/acme/widgets/issues/"


@pytest.fixture
def listed(pytester):
    def listed(*keys, platforms=()):
        entries = {key: [str(n), f"{URL}{n}", platforms] for n, key in enumerate(keys, 1)}
        (pytester.path / "list.json").write_text(json.dumps(entries))

    pytester.makepyfile(test_shop=SUITE)
    return listed


def skipped(pytester, *flags, source="list.json"):
    _, skips, failures = pytester.inline_run("--disabled-tests", source, *flags).listoutcomes()
    assert not failures
    assert all(URL in report.longrepr[2] for report in skips)
    return [report.nodeid.removeprefix("test_shop.py::") for report in skips]


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("test_add (__main__.TestCart)", ["TestCart::test_add"]),
        ("test_add (test_shop.TestCartGpu)", ["TestCartGpu::test_add"]),
        ("test_add (test_other.TestCart)", []),
        ("test_add (test_shop)", ["test_add"]),
        ("* (__main__.TestCart)", ["TestCart::test_add"]),
        ("test_shop.py::test_add", ["test_add"]),
        ("shop.py::test_add", []),
        ("test_shop.py::TestCartGpu", ["TestCartGpu::test_add"]),
        ("test_shop.py::test_fit", ["test_fit[s]", "test_fit[x l]"]),
        ("test_shop.py::test_fit[x l]", ["test_fit[x l]"]),
    ],
)
def test_matching(pytester, listed, key, expected):
    listed(key)
    assert skipped(pytester) == expected


def test_it_is_inert_until_asked_and_light_to_load(pytester, listed):
    listed("test_shop.py::test_add")
    pytester.runpytest().assert_outcomes(passed=6)
    pytester.makeini("[pytest]\ndisabled_tests = list.json")
    pytester.runpytest_subprocess("-n2").assert_outcomes(passed=5, skipped=1)
    code = "import sys, pytest; old = set(sys.modules); import sitegen.pytest_plugin; print(len({*sys.modules} - old))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "2"


def test_platforms(pytester, listed):
    listed("test_shop.py::test_add", platforms=["rocm"])
    assert (skipped(pytester), skipped(pytester, "--disabled-tests-platform=ROCm")) == ([], ["test_add"])
    listed("test_shop.py::test_add", platforms=[{"darwin": "mac", "win32": "win"}.get(sys.platform, "linux")])
    assert skipped(pytester) == ["test_add"]


def test_a_list_that_cannot_be_had_falls_back(pytester, listed, monkeypatch):
    listed("test_shop.py::test_add")
    with serving(pytester.path, 0) as address:
        assert skipped(pytester, source=f"{address}list.json") == ["test_add"]
        (pytester.path / "list.json").write_text("<html>")
        assert skipped(pytester, source=f"{address}list.json") == ["test_add"]
    monkeypatch.setattr(fetching, "DEADLINE_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        result = pytester.runpytest(
            "-Werror", f"--disabled-tests=http://127.0.0.1:{silent.getsockname()[1]}/"
        )
    result.assert_outcomes(passed=6)
    result.stdout.fnmatch_lines(["warning: disabled tests: cannot read * No test counts as disabled."])


@pytest.mark.parametrize("is_served", [True, False])
def test_a_list_whose_data_is_over_30_days_old_skips_nothing(
    hub, sitegen, pytester, listed, monkeypatch, is_served
):
    hub.issue("DISABLED test_shop.py::test_add")
    sitegen("build", "--out", sitegen.site)
    flag = f"--disabled-tests={sitegen.site}/disabled-tests.json"
    monkeypatch.setenv("SITEGEN_NOW", stamp(hub.now + timedelta(days=29)))
    pytester.runpytest(flag).assert_outcomes(passed=5, skipped=1)
    if not is_served:
        shutil.rmtree(sitegen.site)
        pytester.runpytest(flag).assert_outcomes(passed=5, skipped=1)
    monkeypatch.setenv("SITEGEN_NOW", stamp(hub.now + timedelta(days=31)))
    result = pytester.runpytest(flag)
    result.assert_outcomes(passed=6)
    result.stdout.fnmatch_lines(["*its data is 31 days old*No test counts as disabled."])


@pytest.mark.parametrize("console", ["cp1252", "ascii"])
def test_a_locale_that_cannot_spell_the_list(pytester, listed, monkeypatch, console):
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("PYTHONIOENCODING", console)
    listed("test_shop.py::test_add", "test_数.py::test_数")
    path = (pytester.path / "list.json").rename("数.json")
    pytester.runpytest_subprocess(f"--disabled-tests={path}").assert_outcomes(passed=5, skipped=1)
    path.unlink()
    result = pytester.runpytest_subprocess(f"--disabled-tests={path}")
    result.assert_outcomes(passed=5, skipped=1)
    result.stdout.fnmatch_lines(["*warning: disabled tests: cannot read * Using the last good copy.*"])


@pytest.mark.parametrize("place", ["title", "body", "edited", "git", "api"])
def test_a_pull_request_runs_what_it_says_it_fixes(hub, pytester, listed, monkeypatch, place):
    listed("test_shop.py::test_add", "test_shop.py::test_add_more")
    text = f"Fixes #1. See #2, closes other/repo#2, prefixes {URL}2."
    on_github = hub.pull("", "", commit_messages=[text * (place == "api")])
    on_github.title, on_github.body = text * (place == "title"), text * (place == "edited")
    pull = {"number": on_github.number, "title": "", "body": text * (place == "body")}
    if place == "body":  # the event's own counts if GitHub cannot be asked
        monkeypatch.setenv("GITHUB_API_URL", "http://127.0.0.1:9")
    if place == "git":
        git = ["git", "-c", "user.name=n", "-c", "user.email=n@example.com"]
        for arguments in (
            ["init"],
            *(["commit", "--allow-empty", "-m", message] for message in ("Fixes #2", text)),
        ):
            subprocess.run([*git, *arguments], check=True, capture_output=True)
        pull |= {"base": {"sha": "HEAD~"}, "head": {"sha": "HEAD"}}
    monkeypatch.setenv(
        "GITHUB_EVENT_PATH", str(pytester.makefile(".json", event=json.dumps({"pull_request": pull})))
    )
    assert skipped(pytester) == ["test_add_more"]


FLAKY = """
import itertools, unittest, pytest
tries = itertools.count()

@pytest.fixture
def basket(): return []

class TestCart:
    def test_add(self, basket):
        basket.append(1)
        assert basket == [1] and not vars(self)
        self.used = True
        if next(tries) < 2: raise OSError("no \\x1b[31mtill")

class TestOld(unittest.TestCase):
    def setUp(self): assert not hasattr(self, "used")
    def test_add(self): self.used = True

def test_enabled(): pass
"""


def results_in(path):
    with path.open("rb") as file:
        return read_junit(file).results


@pytest.mark.parametrize("flags", [[], ["-x", "--reruns=3"], ["-n2"]])
def test_reruns_are_samples_and_leave_the_job_green(pytester, listed, flags):
    pytester.makepyfile(test_shop=FLAKY)
    listed("test_add (TestCart)", "test_add (TestOld)")
    result = pytester.runpytest_subprocess(
        "--disabled-tests=list.json", "--disabled-tests-rerun=5", "--junitxml=r.xml", *flags
    )
    results = results_in(pytester.path / "r.xml")
    assert (result.ret, results.rerun, sorted(results.passed.values())) == (0, True, [3, 5])
    assert sum(failure.count for failure in results.failed) == 2


def test_each_rerun_is_set_up_on_the_instance_that_it_runs_on(pytester, listed):
    pytester.makepyfile(
        test_shop="""
            import pytest, unittest

            class TestCart:
                def setup_method(self): self.steps = [*vars(self), "method"]
                @pytest.fixture
                def till(self): self.steps.append("fixture")
                def test_add(self, till): assert self.steps == ["method", "fixture"]

            class TestOld(unittest.IsolatedAsyncioTestCase):
                @pytest.fixture(autouse=True)
                def till(self): self.steps = ["fixture"]
                async def asyncSetUp(self): self.steps.append("method")
                async def test_add(self): assert self.steps == ["fixture", "method"]
        """
    )
    listed("test_add (TestCart)", "test_add (TestOld)")
    pytester.runpytest("--disabled-tests=list.json", "--disabled-tests-rerun=3").assert_outcomes(passed=6)


def test_rerunning_nothing_is_green_too(pytester, listed):
    listed()
    assert pytester.runpytest("--disabled-tests=list.json", "--disabled-tests-rerun=5").ret == 0
    assert pytester.runpytest("--disabled-tests-rerun=5").ret == pytest.ExitCode.USAGE_ERROR


@pytest.mark.parametrize("flags", [[], ["-n2"]])
def test_retried_attempts_keep_their_tracebacks(pytester, listed, flags):
    # Older releases of pytest-rerunfailures retry with the same `self`.
    pytester.makepyfile(test_shop=FLAKY.replace(" and not vars(self)", ""))
    listed()
    assert (
        pytester.runpytest_subprocess(
            "--disabled-tests=list.json", "--reruns=3", "--junitxml=r.xml", *flags
        ).ret
        == 0
    )
    results = results_in(pytester.path / "r.xml")
    assert (results.passed.total(), sum(failure.count for failure in results.failed)) == (3, 2)
    assert all(failure.recovered and "OSError: no " in failure.text for failure in results.failed)


@pytest.mark.parametrize("key", ["test_a (__main__.test_App)", "test_shop/test_App.py::test_a"])
def test_a_class_in_lower_case(pytester, listed, key):
    pytester.makepyfile(
        test_shop="import unittest\ndef test_a(): pass\nclass test_App(unittest.TestCase):\n  def test_a(self): pass"
    )
    listed(key)
    assert skipped(pytester) == ["test_App::test_a"]


def test_reruns_survive_a_bad_file_and_try_a_failed_fixture_again(pytester, listed):
    pytester.makepyfile(
        test_bad="import nothing_of_this_name",
        test_shop="""
            import pytest
            calls = []

            @pytest.fixture(scope="module")
            def till():
                calls.append(1)
                assert len(calls) > 1

            def test_add(till): pass
        """,
    )
    listed("test_shop.py::test_add")
    result = pytester.runpytest("--disabled-tests=list.json", "--disabled-tests-rerun=5")
    result.assert_outcomes(passed=4, errors=2)
    assert result.ret == 0

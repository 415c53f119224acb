"""A pull request that says it fixes a flaky test."""

import json
import sys

import pytest

from tests.support import case, flake, zipped

SHOP = """
settings = {"currency": "EUR"}
def test_add(): settings["currency"]
def test_reset(): settings.clear()
"""
FIXED = SHOP.replace("settings.clear()", "dict(settings).clear()")


@pytest.fixture
def claim(hub, sitegen, pytester, monkeypatch):
    """Builds a site on which the test is disabled, and runs pytest on a change that says it fixes it."""

    def claim(source, *flags, condition=None, run=pytester.runpytest_subprocess):
        for _ in range(3):
            sitegen.add_results(case("test_add", flake("KeyError: 'currency'"), suite="test_shop"))
        hub.issue("DISABLED test_shop.py::test_add")
        sitegen("build", "--out", sitegen.site)
        if condition:
            found = {
                "reproduced": True,
                "cause": "order",
                "message": "",
                "command": "",
                "condition": condition,
            }
            line = json.dumps(found | {"url": sitegen.test("test_add")["url"], "at": hub.now.isoformat()})
            hub.run(event="schedule").artifact("sitegen-reproductions", zipped({"a.jsonl": line}))
            sitegen("build", "--out", sitegen.site)
        pytester.makepyfile(test_shop=source)
        monkeypatch.setenv("REENABLED_ISSUES", "1")
        return run(f"--disabled-tests={sitegen.site}/disabled-tests.json", "--tb=no", *flags)

    return claim


@pytest.mark.parametrize("flags", [[], ["--reruns=3"], ["-n2"], ["--disabled-tests-mode=mute"]])
def test_a_false_fix_is_caught_though_this_run_passes(claim, flags):
    result = claim(SHOP, *flags)
    result.assert_outcomes(passed=2, failed=1)
    assert result.ret == 1
    result.stdout.fnmatch_lines(
        [
            "  not fixed: It fails when it runs after `test_shop.py::test_reset`.",
            "  It failed with: *::test_add",
        ]
    )


def test_the_condition_that_was_found_comes_first(claim):
    result = claim(SHOP, condition={"company": ["test_shop.py::test_reset"]})
    result.stdout.fnmatch_lines(
        ["  not fixed: It failed run 1 in one process with `test_shop.py::test_reset`*"]
    )


def test_a_true_fix_is_proven_under_that_condition(claim):
    result = claim(FIXED, condition={"company": ["test_shop.py::test_reset"]})
    result.assert_outcomes(passed=2)
    result.stdout.fnmatch_lines(
        ["  proven: It passed 20 runs in one process with *, where it used to fail.*"]
    )


@pytest.mark.parametrize("seconds", [0, 4])
def test_without_the_time_it_is_no_proof(claim, seconds):
    result = claim(FIXED, f"--disabled-tests-budget={seconds}")
    assert result.ret == 0
    result.stdout.fnmatch_lines(["  not proof: ?he time ran out*"])


@pytest.mark.parametrize(
    ("body", "verdict"), [("pytest.skip()", "not proof: it was skipped*"), ("1/0", "not fixed: *")]
)
def test_this_run_counts_too(claim, body, verdict):
    claim(f"import pytest\ndef test_add(): {body}").stdout.fnmatch_lines([f"  {verdict}"])


def test_the_gate_asks_for_no_second_proof(claim, sitegen):
    def gated(*flags):
        command = sys.executable, "-m", "pytest", *flags
        return sitegen("gate", "--site", sitegen.site, "--", *command, exit_code=None)

    proved = claim(SHOP, run=gated)
    assert (proved.exit_code, "One pass is no proof" in proved.stderr) == (1, False)
    assert f"sitegen prove test_shop.py::test_add --site {sitegen.site}" in gated().stderr


def test_another_error_is_no_fix(claim):
    claim(SHOP.replace('settings["currency"]\n', "assert settings\n")).stdout.fnmatch_lines(
        ["  not fixed: It fails when*"]
    )


def test_to_give_up_where_it_would_fail_is_no_fix(claim):
    source = "import pytest" + SHOP.replace('settings["currency"]\n', "settings or pytest.xfail()\n")
    claim(source, condition={"company": ["test_shop.py::test_reset"]}).stdout.fnmatch_lines(
        ["  not proof: *"]
    )

"""A pull request that says it fixes a flaky test."""

import random
import sys

import pytest

from tests.support import case, failure

TRIALS = 200
SUITE = """
import random, pytest

@pytest.fixture(scope="session")
def dice(): return {{}}

@pytest.mark.parametrize("seed", range({trials}))
def test_add(dice, seed):
    assert dice.setdefault(seed, random.Random(seed)).random() >= {rate}
"""


@pytest.fixture
def claim(hub, sitegen, pytester, monkeypatch):
    """Builds a site on which each test has failed about one run in ten, and runs pytest on a change that fixes it."""

    def claim(source, *flags, trials=1, run=pytester.runpytest):
        dice = random.Random(1)
        for _ in range(60):
            outcomes = (failure() if dice.random() < 0.1 else "" for _ in range(trials))
            sitegen.add_results(
                *(case(f"test_add[{n}]", each, suite="test_shop") for n, each in enumerate(outcomes))
            )
        hub.issue("DISABLED test_shop.py::test_add")
        sitegen("build", "--out", sitegen.site)
        pytester.makepyfile(test_shop=source)
        monkeypatch.setenv("REENABLED_ISSUES", "1")
        return run(f"--disabled-tests={sitegen.site}/disabled-tests.json", "--tb=no", *flags)

    return claim


def test_a_false_fix_is_caught(claim):
    result = claim(SUITE.format(trials=TRIALS, rate=0.1), trials=TRIALS)
    assert result.parseoutcomes()["failed"] >= 0.95 * TRIALS
    result.stdout.fnmatch_lines(["  not fixed: it failed on run *."])


def test_a_true_fix_always_passes(claim):
    result = claim(SUITE.format(trials=20, rate=0), trials=20)
    result.assert_outcomes(passed=20)
    assert str(result.stdout).count("  proven: it passed ") == 20


@pytest.mark.parametrize("flags", [["--reruns=3"], ["-n2"], ["--disabled-tests-mode=mute"]])
def test_nothing_hides_the_failure(claim, pytester, flags):
    result = claim(SUITE.format(trials=1, rate=0.1), *flags, run=pytester.runpytest_subprocess)
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["  not fixed: it failed on run 36."])


def test_it_runs_as_often_as_the_site_says(sitegen, claim):
    result = claim(SUITE.format(trials=1, rate=0))
    runs = sitegen.test("test_add[0]")["proof"]["runs"]
    result.stdout.fnmatch_lines(
        [f"  proven: it passed {runs} times in a row. * at its rate of * does that 4.*% of the time."]
    )


def test_without_the_time_it_is_no_proof(claim):
    result = claim(SUITE.format(trials=1, rate=0), "--disabled-tests-budget=0")
    assert result.ret == 0
    result.stdout.fnmatch_lines(
        ["  not proof: it passed 1 of the * times needed, and then the time ran out*"]
    )


def test_a_skip_is_no_proof(claim):
    claim("import pytest\ndef test_add(): pytest.skip()").stdout.fnmatch_lines(
        ["  not proof: it was skipped*"]
    )


def test_another_plugins_time_limit_holds_for_each_run(claim, pytester):
    pytester.makeconftest(
        """
        import pytest
        @pytest.hookimpl(hookwrapper=True)
        def pytest_runtest_protocol(item):
            item.runs = 0
            yield
        """
    )
    claim("def test_add(request):\n request.node.runs += 1\n assert request.node.runs == 1").assert_outcomes(
        passed=1
    )


def test_each_run_has_its_own_fixtures_of_the_module(claim):
    source = """
        import itertools, pytest
        ports = itertools.count()
        @pytest.fixture(scope="module")
        def port(): return next(ports)
        def test_add(port): assert port != 9
    """
    claim(source).stdout.fnmatch_lines(["  not fixed: it failed on run 10."])


def test_the_gate_asks_for_no_second_proof(claim, sitegen):
    def gated(*flags):
        return sitegen("gate", "--site", sitegen.site, "--", sys.executable, "-m", "pytest", *flags)

    assert "One pass is no proof" not in claim(SUITE.format(trials=1, rate=0), run=gated).stderr
    assert "One pass is no proof" in gated().stderr

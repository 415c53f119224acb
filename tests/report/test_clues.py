"""Clues, on made-up histories whose causes are known, and on others that only seem to have one."""

import random
import subprocess
import sys
import textwrap
from collections import defaultdict
from dataclasses import replace
from statistics import median

import pytest

from benchmarks import clues as simulated
from benchmarks.histories import Case, clues_of, commit, described, junit, origin
from sitegen.report.advice.significance import Rate, discovery_threshold, fisher
from tests.fake_github.world import stamp
from tests.support import case

A, B, C = (f"tests/test_shop.py::test_{name}" for name in "abc")
ERROR = "KeyError: 'sku'"


def kinds(rows):
    return {(row["name"], clue["kind"]) for row in rows for clue in row["clues"]}


def history(cases, runs=100, jobs=("test",)):
    """`cases` is given the run's number, the job and some dice."""
    dice = random.Random(1)
    return described(
        (origin(n, job), each) for n in range(runs) for job in jobs if (each := cases(n, job, dice))
    )


def flaky(node, dice, rate, seconds=None):
    return Case(node, ERROR * (dice.random() < rate), seconds)


def test_the_statistics_agree_with_the_textbooks():
    assert fisher(Rate(4, 4), Rate(0, 4)) == pytest.approx(1 / 70)  # the lady tasting tea
    assert fisher(Rate(3, 4), Rate(1, 4)) == pytest.approx(17 / 70)
    assert discovery_threshold([0.01, 0.03, 0.035, 0.9], 0.05) == 0.035


def test_an_onset_holds_the_true_commit_in_a_narrow_range():
    ranges = [simulated.onset(seed, before=60, after=40) or (0, 99) for seed in range(20)]
    assert sum(start < 0 <= end for start, end in ranges) >= 18
    assert median(end - start for start, end in ranges) <= 20


def test_an_onset_outlives_the_fix_and_links_to_the_changes():
    rows = history(lambda n, _, dice: [flaky(A, dice, 0.4 * (50 <= n < 100))], runs=300)
    clue = clues_of(rows, "onset")["test_a"]
    assert clue["after"] < commit(50) <= clue["until"] < commit(60)
    assert clue["compare_url"] == f"https://github.com/acme/widgets/compare/{clue['after']}...{clue['until']}"


def test_a_job_that_was_added_is_no_onset():
    def cases(n, job, dice):
        return (
            [Case(A, ERROR * (n % 3 == 0))] * (n >= 60) if job == "windows" else [Case(A, ERROR * (n == 80))]
        )

    assert kinds(history(cases, jobs=("linux", "windows"))) == {("test_a", "job")}


def test_a_breakage_that_came_and_went_gives_no_clue():
    def cases(n, job, dice):
        broken = "ImportError: no module named till" * (70 <= n < 80 and job == "linux")
        return [Case(node, broken or flaky(node, dice, 0.04).error) for node in (A, B)]

    assert kinds(history(cases, jobs=("linux", "windows"))) == set()


@pytest.mark.parametrize("kind", list(simulated.ORDERS))
def test_order_never_names_only_innocent_tests(kind):
    guilty = simulated.ORDERS[kind][1]
    named = [simulated.order(seed, kind) for seed in range(6)]
    assert all(each[0] in guilty for each in named if each)
    assert any(named) == bool(guilty)


def test_suspects_that_always_move_together_are_all_named():
    def cases(n, _, dice):
        files = dice.sample(range(8), 8)
        nodes = [f"tests/test_{file}.py::test_{file}_{each}" for file in files for each in range(5)]
        return [
            Case(node, ERROR * (node.endswith("0_0") and files.index(1) < files.index(0))) for node in nodes
        ]

    clue = clues_of(history(cases, runs=40), "order")["test_0_0"]
    assert list(clue["tests"]) == [f"tests/test_1.py::test_1_{each}" for each in range(5)]
    assert "cannot tell which" in clue["message"]
    assert clue["command"] == "pytest -p no:randomly tests/test_1.py tests/test_0.py::test_0_0"


def test_a_polluter_of_many_tests_is_found_though_they_fail_as_a_crowd():
    nodes = [f"tests/test_shop.py::test_{n}" for n in range(40)]

    def cases(n, _, dice):
        order = dice.sample(nodes, len(nodes))
        return [Case(node, ERROR * (place > order.index(nodes[0]))) for place, node in enumerate(order)]

    found = clues_of(history(cases, runs=40), "order")
    assert len(found) > 30
    assert {clue["tests"][0] for clue in found.values()} == {nodes[0]}


def test_a_fixed_order_says_nothing_even_if_a_test_came_and_went_with_the_flake():
    def cases(n, _, dice):
        return [Case(C), *[Case(B)] * (30 <= n < 70), flaky(A, dice, 0.6 * (30 <= n < 70))]

    assert not clues_of(history(cases), "order")


def test_parallel_workers_that_report_a_slow_failure_late_are_no_order():
    def cases(n, _, dice):
        fails = dice.random() < 0.3
        ends = {f"tests/test_shop.py::test_{each}": each + dice.gauss(0, 3) for each in range(60)}
        ends[A] = 20 + 10 * fails
        return [
            Case(node, ERROR * (fails and node == A), 10 if fails and node == A else 1)
            for node in sorted(ends, key=ends.get)
        ]

    assert kinds(history(cases)) == {("test_a", "timing")}


def go_report(cases):
    suites = defaultdict(str)
    for package, name, fails in cases:
        suites[package] += case(name, "<failure>a_test.go:9: no sku</failure>" * fails, suite=package)
    inner = "".join(f'<testsuite name="{package}">{own}</testsuite>' for package, own in suites.items())
    return f"<testsuites>{inner}</testsuites>"


def test_in_go_only_a_test_of_the_same_package_is_a_suspect():
    def cases(n, _, dice):
        own = dice.sample(["TestA", "TestB", "TestC", "TestD", "TestE", "TestF"], 6)
        is_polluted = own.index("TestB") < own.index("TestA")
        packages = [
            [("example.com/shop", name, name == "TestA" and is_polluted) for name in own],
            [("example.com/till", "TestTill", False)],
        ]
        return go_report([each for package in packages[:: -1 if is_polluted else 1] for each in package])

    clue = clues_of(history(cases, runs=40), "order")["TestA"]
    assert list(clue["tests"]) == ["TestB (example.com/shop)"]
    assert clue["command"] == "go test example.com/shop -count=2 -run '^(TestB|TestA)$'"


@pytest.mark.parametrize(
    ("jobs", "guilty", "where"),
    [
        (simulated.JOBS, "windows, 3.13", "in the job `test (windows, 3.13)`"),
        (simulated.JOBS, "windows", "on `windows`"),
        (simulated.JOBS, "3.13", "in the jobs with `3.13` in their names"),
        (
            ("test (shard 1/3)", "test (shard 2/3)", "test (shard 3/3)"),
            "2/3",
            "in the job `test (shard 2/3)`",
        ),
    ],
)
def test_job_names_what_the_failing_jobs_share(jobs, guilty, where):
    rows = history(lambda n, job, dice: [flaky(A, dice, 0.2 * (guilty in job))], jobs=jobs)
    assert clues_of(rows, "job")["test_a"]["message"].startswith(f"It fails only {where}:")


def test_job_names_a_playwright_project():
    def report(n, _, dice):
        outcomes = {"chromium": "", "webkit": "<failure>Error: no dialog</failure>" * (dice.random() < 0.2)}
        suites = (
            f'<testsuite name="a.spec.ts" hostname="{name}">{case("pays", inner, suite="a.spec.ts")}</testsuite>'
            for name, inner in outcomes.items()
        )
        return f'<testsuites id="">{"".join(suites)}</testsuites>'

    assert "only in the project `webkit`" in clues_of(history(report), "job")["pays"]["message"]


def test_a_job_that_was_retired_before_the_flake_began_has_not_been_spared():
    def cases(n, job, dice):
        return [Case(A)] * (n < 50) if job == "old" else [flaky(A, dice, 0.3)] * (n >= 60)

    assert kinds(history(cases, jobs=("old", "new"))) == set()


@pytest.mark.parametrize(
    ("passing", "failing", "words"),
    [
        ((1, 2), (30, 30.3), "a longer limit will not help"),
        ((18, 29.5), (30, 30.3), "raise the limit"),
        ((1, 2), (8, 40), "much slower when it fails"),
        ((0.001, 0.002), (0.02, 0.03), None),  # only the cost of raising the error
        ((5, 9), (0.1, 0.2), None),
    ],
)
def test_timing(passing, failing, words):
    def cases(n, _, dice):
        fails = dice.random() < 0.1
        return [Case(A, ERROR * fails, dice.uniform(*(failing if fails else passing)))]

    clue = clues_of(history(cases), "timing").get("test_a")
    assert words in clue["message"] + clue["next_step"] if words else not clue


def test_a_slower_machine_that_also_fails_more_is_no_timing():
    def cases(n, job, dice):
        return [
            flaky(A, dice, 0.2 * (job == "windows"), dice.uniform(1, 2) * (10 if job == "windows" else 1))
        ]

    assert kinds(history(cases, jobs=("linux", "macos", "windows"))) == {("test_a", "job")}


def test_together_names_the_companion_and_no_bystander():
    def cases(n, _, dice):
        down = dice.random() < 0.1
        return [Case(A, ERROR * down), Case(B, "OSError: refused" * down), flaky(C, dice, 0.3)]

    found = clues_of(history(cases), "together")
    assert {name: list(clue["tests"]) for name, clue in found.items()} == {"test_a": [B], "test_b": [A]}


def test_tests_that_only_share_a_job_or_a_bad_month_are_not_together():
    def cases(n, job, dice):
        return [flaky(node, dice, 0.5 * (job == "windows" and n >= 150)) for node in (A, B)]

    assert not clues_of(history(cases, runs=200, jobs=("linux", "macos", "windows")), "together")


def test_reruns_of_disabled_tests_are_not_compared_with_whole_runs():
    dice = random.Random(1)
    jobs = [(origin(n), [Case(A)]) for n in range(60)]
    jobs += [(replace(origin(n, "nightly"), rerun=True), [flaky(A, dice, 0.5)]) for n in range(30, 60)]
    assert kinds(described(jobs)) == set()


def test_pure_chance_gives_hardly_any_clue():
    results = [simulated.chance(seed, jobs=jobs) for seed, jobs in ((1, 1), (2, 1), (3, 4))]
    assert sum(clues.total() for _, clues in results) <= 0.02 * sum(count for count, _ in results)


SUITE = """
    settings = {"currency": "EUR"}

    def test_total():
        assert settings["currency"] == "EUR"

    def test_dollars():
        settings["currency"] = "USD"
""" + "".join(f"\n    def test_other_{n}(): pass" for n in range(10))
SHUFFLER = """
    import os, random

    def pytest_collection_modifyitems(items):
        if seed := os.environ.get("SEED"):
            random.Random(seed).shuffle(items)
"""


def test_real_pytest_in_random_order_from_the_runs_to_the_issue(hub, sitegen, monkeypatch):
    sitegen.write("test_shop.py", textwrap.dedent(SUITE))
    sitegen.write("conftest.py", textwrap.dedent(SHUFFLER))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    for seed in range(30):
        monkeypatch.setenv("SEED", str(seed))
        subprocess.run(
            [sys.executable, "-m", "pytest", "--junitxml=out.xml"],
            capture_output=True,
            check=False,
        )
        hub.advance(hours=3)
        sitegen(
            "import",
            "out.xml",
            "--commit",
            commit(seed),
            "--job=test",
            "--at",
            stamp(hub.now),
        )
    monkeypatch.delenv("SEED")
    sitegen("build")
    test = sitegen.test("test_total")
    [clue] = test["clues"]
    assert (clue["kind"], clue["tests"]) == ("order", ["test_shop.py::test_dollars"])
    assert clue["message"].replace("`", "") in sitegen.text(test["url"])
    command = f"{sys.executable} -m {clue['command']}"
    done = subprocess.run(command, shell=True, capture_output=True, text=True, check=False)
    assert "1 failed, 1 passed" in done.stdout

    sitegen("quarantine", "--apply")
    [issue] = hub.issues.values()
    assert clue["message"] in issue.body
    assert f"`REENABLED_ISSUES=all {clue['command']}`" in issue.body
    sitegen("build")
    assert sitegen.test("test_total")["command"] == "REENABLED_ISSUES=1 pytest test_shop.py::test_total"


def test_names_in_clues_stay_text(hub, sitegen):
    hostile = "tests/test_shop.py::test_b[`@all <img src=x> cc @boss\u00a0Platforms: mac]"
    for number in range(40):
        down = number % 5 == 2
        hub.advance(hours=3)
        report = sitegen.write(
            "out.xml", junit([Case(A, ERROR * down), Case(hostile, "OSError: refused" * down)])
        )
        sitegen("import", report, "--commit", commit(number), "--job=test", "--at", stamp(hub.now))
    sitegen("quarantine", "--apply")
    sitegen("build")
    test = sitegen.test("test_a")
    assert "fails together" in hub.issues[test["issues"][0]].body
    assert (test["cc"], test["platforms"]) == ([], [])
    assert "<img" not in sitegen.html(test["url"])


@pytest.mark.parametrize(
    "names", [("test (3.12)", "unit (3.12)"), ("test (ubuntu-22.04)", "test (ubuntu-24.04)")]
)
def test_a_job_that_is_renamed_as_the_flake_begins_gives_an_onset_and_no_job(names):
    dice = random.Random(1)
    rows = described(
        (origin(n, names[n >= 60], hours_apart=0.5), [flaky(A, dice, 0.35 * (n >= 60))]) for n in range(120)
    )
    assert kinds(rows) == {("test_a", "onset")}


def test_the_onset_is_that_of_the_error_that_still_happens():
    def cases(n, _, dice):
        error = "ValueError: no basket" * (40 <= n < 90) or ERROR * (n >= 200)
        return [Case(A, error * (dice.random() < 0.35))]

    clue = clues_of(history(cases, runs=250), "onset")["test_a"]
    assert commit(180) < clue["after"] < commit(200) <= clue["until"]
    assert clue["message"].endswith("apart from an earlier error.")


def test_a_flake_that_comes_in_bursts_has_no_onset():
    rows = history(lambda n, _, dice: [flaky(A, dice, 0.6 * (n % 70 >= 55))], runs=300)
    assert kinds(rows) == set()


@pytest.mark.parametrize(
    ("spared", "where"),
    [
        ((0,), "in the jobs `test (ubuntu, 3.13)`, `test (windows, 3.11)` and `test (windows, 3.13)`"),
        ((1, 2), "in the jobs `test (ubuntu, 3.11)` and `test (windows, 3.13)`"),
    ],
)
def test_the_failing_jobs_need_share_no_word(spared, where):
    rows = history(
        lambda n, job, dice: [flaky(A, dice, 0.3 * (simulated.JOBS.index(job) not in spared))],
        jobs=simulated.JOBS,
    )
    assert where in clues_of(rows, "job")["test_a"]["message"]


def test_a_job_that_repeats_the_test_is_not_at_fault():
    rows = history(
        lambda n, job, dice: [flaky(A, dice, 0.06) for _ in range(15 if job == "stress" else 1)],
        jobs=("stress", "test"),
    )
    assert kinds(rows) == set()


def test_a_platform_is_not_blamed_for_two_of_its_jobs():
    jobs = [f"test ({system}, 3.{minor})" for system in ("ubuntu", "windows") for minor in (11, 12, 13)]
    failing = {7 * n: jobs[3 + n % 2] for n in range(14)}
    rows = history(lambda n, job, _: [Case(A, ERROR * (failing.get(n) == job))], jobs=jobs)
    where = "only in the jobs `test (windows, 3.11)` and `test (windows, 3.12)`"
    assert where in clues_of(rows, "job")["test_a"]["message"]

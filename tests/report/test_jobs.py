"""Which jobs are one job, and where a disable applies."""

import pytest

from sitegen.core.jobs import JobIds
from tests.act.test_diagnose import diagnose, failing, trunk
from tests.support import case, disabled, failure, fenced, flake, traceback


@pytest.mark.parametrize(
    ("on_trunk", "in_pull", "verdict"),
    [
        ("test (linux, 14, 22)", "test (linux, 16, 24)", "unknown"),
        ("test (linux, 14, 22)", "test (linux, 16, 22)", "unknown"),
        ("test (linux, 18)", "test (linux, 20)", "unknown"),
        ("test (linux, 1)", "test (windows, 1)", "unknown"),
        ("test (linux, 1)", "test (linux, 2)", "upstream"),
        ("test (linux, 2, 4)", "test (linux, 3, 6)", "upstream"),
        ("test (linux, 1, 22)", "test (linux, 14, 22)", "upstream"),
        ("test 2/4 (linux)", "test 3/4 (linux)", "upstream"),
        ("test (shard 2)", "test (shard 3)", "upstream"),
    ],
)
def test_only_a_failure_in_the_same_job_is_an_excuse(hub, sitegen, on_trunk, in_pull, verdict):
    assert diagnose(sitegen, trunk(hub, "rR", name=on_trunk), failing(), in_pull)["verdict"] == verdict


@pytest.mark.parametrize("platforms", [{}, {"cuda": "cuda"}])
@pytest.mark.parametrize(
    ("job", "verdict"),
    [
        ("test (cuda)", "flaky"),
        ("test (ubuntu, CUDA-12.1)", "flaky"),
        ("test (no-cuda)", "new"),
        ("test without cuda", "new"),
        ("test", "new"),
    ],
)
def test_a_disable_is_an_excuse_only_on_its_platform(hub, sitegen, job, verdict, platforms):
    sitegen.configure(platforms=platforms)
    hub.issue(disabled("test_add"), f"Platforms: cuda\n{fenced(traceback('OSError: no till'))}")
    assert diagnose(sitegen, trunk(hub, "G", name=job), failing(), job)["verdict"] == verdict


@pytest.mark.parametrize(("numbers", "are_shards"), [((1, 2), True), ((2, 3), True), ((0, 1), False)])
def test_numbered_jobs_are_shards_if_they_split_the_tests(sitegen, numbers, are_shards):
    """The test flakes in the second job. Then it is cured, and passes only in the first."""
    other = case("test_other")
    for run in range(6):
        if run < 3:
            first, second = [other], [case("test_add", flake())]
        else:
            first, second = [case("test_add")] * 100, [other]
        if not are_shards:
            first, second = [*first, other], [*second, other]
        for number, cases in zip(numbers, (first, second), strict=True):
            sitegen.add_results(*cases, job=f"test (linux, {number})", commit=f"c{run}", run=run)
    assert sitegen.plan() == ([] if are_shards else [("file", None, ["test_add"])])


@pytest.mark.parametrize(
    ("suite", "name"), [("tests.test_cart", "test_add[{}]"), ("example.com/cart", "TestAdd/size_{}")]
)
def test_the_cases_of_one_function_that_flake_together_are_no_incident(sitegen, suite, name):
    for run in range(20):
        outcome = failure() if run % 4 == 2 else ""
        sitegen.add_results(*(case(name.format(n), outcome, suite=suite) for n in range(12)), job="test")
    sitegen("build")
    assert sitegen.json("api/v1/incidents.json")["incidents"] == []
    assert {test["verdict"] for test in sitegen.tests()} == {"flaky"}


def test_names_that_begin_with_a_bracket_are_not_one_function(sitegen):
    for outcome in ("", "", failure(), ""):
        sitegen.add_results(
            *(case(f"[sig-{n}] works", outcome, suite="Kubernetes e2e suite") for n in range(12)), job="test"
        )
    sitegen("build")
    [incident] = sitegen.json("api/v1/incidents.json")["incidents"]
    assert len(incident["tests"]) == 12
    assert len({test["signatures"][0] for test in sitegen.tests()}) == 1


def test_jobs_that_run_the_same_tests_are_no_shards():
    names = ["test (linux, 2, 4)", "test (linux, 3, 4)"]
    job_ids = JobIds(names, [dict.fromkeys(names, 0b111)])
    assert job_ids.of(names[0]) != job_ids.of(names[1])

"""What the front page puts first, and what it says of the trend."""

import re

import pytest

from tests.support import case, disabled, failure, flake, skip

ERRORS = {
    "broken": "OSError: the till is away",
    "chronic": "AssertionError: 17 != 18",
    "ended": "ValueError: no basket",
    "once": "KeyError: 'sku'",
}


def history(sitegen, days, **fails_on):
    for day in range(days):
        cases = (case(f"test_{name}", failure(ERRORS[name]) * (day in own)) for name, own in fails_on.items())
        sitegen.add_results(*cases, hours=24, job="test", run=day, commit=f"{day:07}")
    sitegen("build", "--offline")


def test_what_is_broken_comes_first_and_then_what_will_go_on(sitegen):
    history(sitegen, 60, ended=range(34, 46), once=[59], chronic=range(1, 60, 9), broken=range(56, 60))
    causes = sitegen.json("api/v1/causes.json")["causes"]
    names = [re.search("test_[a-z]+", each["tests"][0])[0] for each in causes]
    assert names[:2] == ["test_broken", "test_chronic"]
    assert 2 <= causes[1]["forecast"] <= 5
    assert [each["forecast"] for each in causes[2:]] == [None, None]
    broken, others = sitegen.text("").split("Other causes")
    assert "Broken now test_broken OSError: the till is away" in broken
    assert "4 jobs in 4 runs. It last passed on 0000055" in broken
    assert "first failed on 0000056" in broken
    assert others.startswith(", in the order worth fixing test_chronic")
    assert "AssertionError: 17 != 18" in others


def test_a_project_without_disables_sees_no_empty_box(sitegen):
    history(sitegen, 10, chronic=[2, 5, 8])
    page = sitegen.text("")
    assert not re.search(r"\b0 [a-z]|None|re-enable|this week|Findings", page)
    assert "29% of jobs had a failure 2 of 7 in 7 days" in page


def test_a_broken_test_that_has_been_skipped_since_breaks_nothing(hub, sitegen):
    history(sitegen, 10, broken=range(5, 10), once=[])
    assert "Broken now" in sitegen.text("")
    sitegen.add_results(case("test_broken", skip()), case("test_once"), job="test")
    sitegen("build", "--offline")
    assert "Broken now" not in sitegen.text("")


def test_a_disabled_flake_is_forecast_to_cost_nothing(hub, sitegen):
    history(sitegen, 30, chronic=range(1, 30, 4))
    hub.issue(disabled("test_chronic"))
    sitegen("build")
    [cause] = sitegen.json("api/v1/causes.json")["causes"]
    assert cause["forecast"] is None


@pytest.mark.parametrize(
    ("earlier", "later", "words"),
    [(2, 30, "is getting better"), (30, 2, "is getting worse"), (5, 6, "is not clearly better or worse")],
)
def test_it_says_where_flakiness_is_going(sitegen, earlier, later, words):
    for every in (earlier, later):
        for number in range(30):
            sitegen.add_results(case("test_a", flake() * (number % every == 1)), hours=24)
    sitegen("build", "--offline")
    assert f"Flakiness {words}" in sitegen.text("")


def test_skipping_a_test_is_not_getting_better(sitegen):
    for day in range(60):
        result = skip() if day >= 30 else flake() * (day % 2)
        sitegen.add_results(case("test_a", result), case("test_b"), hours=24)
    sitegen("build", "--offline")
    assert "Fewer jobs flake, because tests were switched off" in sitegen.text("")
    assert "1 test no longer runs where it flaked" in sitegen.text("")


def test_weeks_without_results_are_gaps_and_two_runs_make_no_trend(sitegen):
    for day in range(35):
        sitegen.add_results(case("test_a", flake() * (day % 2)), hours=24)
    sitegen.add_results(case("test_a"), hours=24 * 34)
    sitegen.add_results(case("test_a"), hours=24)
    sitegen("build", "--offline")
    assert "Too few runs to tell the trend" in sitegen.text("")
    assert "0 of 2 (0%, from only 2 runs)" in sitegen.text("")
    assert sitegen.html("").count('<rect class="gap"') == 4
    assert sitegen.html("").count('<g class="thin"') == 1


def test_a_bug_that_another_had_hidden_takes_its_place(sitegen):
    for day in range(20):
        error = "" if day < 6 else ERRORS["ended"] if day < 14 else ERRORS["broken"]
        cases = (case(f"test_{n}", failure(error) * bool(error)) for n in range(12))
        sitegen.add_results(*cases, hours=24, job="test", run=day, commit=f"{day:07}")
    sitegen("build", "--offline")
    broken = sitegen.text("").partition("Other causes")[0]
    assert "10 other tests OSError: the till is away" in broken
    assert "6 jobs in 6 runs. Before 0000014" in broken
    incidents = sitegen.json("api/v1/incidents.json")["incidents"]
    assert [(each["cause"], each["end"] is None) for each in incidents] == [
        (ERRORS["broken"], True),
        (ERRORS["ended"], False),
    ]
    assert sitegen.test("test_3")["error"] == ERRORS["broken"]


@pytest.mark.parametrize("fails_on", [range(1, 30, 3), range(24, 30)])
def test_a_job_that_has_stopped_has_no_future(sitegen, fails_on):
    for day in range(38):
        sitegen.add_results(case("test_a"), hours=12, job="linux", run=day, commit=f"c{day}")
        if day < 30:
            result = case("test_a", failure() * (day in fails_on))
            sitegen.add_results(
                result, hours=12, job="windows", platform="windows", run=day, commit=f"c{day}"
            )
    sitegen("build", "--offline")
    [cause] = sitegen.json("api/v1/causes.json")["causes"]
    assert (cause["forecast"], cause["incident"]) == (None, None)


@pytest.mark.parametrize(
    ("last_job", "result", "is_broken"),
    [
        ("test (3.12, 1/2)", case("test_b"), True),  # the other shard has no report
        ("test (3.12, 2/2)", case("test_b") + case("test_c", failure()), True),  # it may have stopped early
        ("test (3.12, 2/2)", case("test_b"), False),
        ("unit (3.12, 2/2)", case("test_a"), False),  # renamed
    ],
)
def test_only_a_run_that_could_have_shown_it_ends_a_breakage(sitegen, last_job, result, is_broken):
    for day in range(10):
        sitegen.add_results(case("test_b"), job="test (3.12, 1/2)", run=day, commit=f"c{day}")
        broken = case("test_a", failure(ERRORS["broken"]) * (day > 3))
        sitegen.add_results(broken, case("test_c"), job="test (3.12, 2/2)", run=day, commit=f"c{day}")
    sitegen.add_results(result, job=last_job, run=10)
    sitegen("build", "--offline")
    assert ("Broken now test_a" in sitegen.text("")) == is_broken


def test_running_a_flaky_job_less_often_is_not_getting_better(sitegen):
    for day in range(60):
        sitegen.add_results(case("test_a"), hours=24, job="linux", run=day, commit=f"c{day}")
        if day < 30 or day % 7 == 3:
            sitegen.add_results(
                case("test_a", flake() * (day % 2)), hours=0, job="windows", run=day, commit=f"c{day}"
            )
    sitegen("build", "--offline")
    assert "Flakiness is not clearly better or worse" in sitegen.text("")

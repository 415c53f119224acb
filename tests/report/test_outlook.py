"""The model: flake or regression, how often, and whether it will happen again."""

import random

import pytest

from benchmarks.histories import Case, described, origin
from sitegen.report.evidence.rates import Step, belief_after, chances_of_broken
from tests.fake_github.world import stamp
from tests.support import case, disabled, failure, flake, junit, skip

NODE, ERROR = "tests/test_shop.py::test_a", "KeyError: 'sku'"


def play(sitegen, story, **flags):
    for letter in story:
        sitegen.add_results(case("test_add", failure() * (letter in "F1")), **{"job": "test"} | flags)


def built(sitegen):
    sitegen("build")
    return sitegen.test("test_add")


def after(fails, jobs=("test",)):
    """`fails` has each run's outcome in the first job."""
    [row] = described(
        (origin(n, job), [Case(NODE, ERROR * (failed and job == jobs[0]))])
        for n, failed in enumerate(fails)
        for job in jobs
    )
    return row


def test_hindsight_and_foresight_agree_on_the_last_step():
    steps = tuple(Step(0.5, 1, failed, 1 - failed) for failed in (0, 0, 1, 0, 1, 1, 1))
    assert sum(belief_after(steps).chances) == pytest.approx(1)
    assert chances_of_broken(steps)[-1] == pytest.approx(sum(belief_after(steps).chances[-2:]))


def test_no_history_is_impossible():
    steps = Step(0, 0, 0, 100_000), Step(0, 0, 100_000, 0), Step(9999, 1, 50_000, 50_000)
    assert 0.4 < belief_after(steps).rate() < 0.6
    assert all(0 <= chance <= 1.001 for chance in chances_of_broken(steps))


@pytest.mark.parametrize("clean", [0, 60])
@pytest.mark.parametrize("story", ["0110011100011001101100", "F.FF.....F..FFFFFF...FF."])
def test_a_test_that_fails_about_every_other_run_is_flaky(sitegen, story, clean):
    play(sitegen, "." * clean + story)
    assert sitegen.plan() == [("file", None, ["test_add"])]
    test = built(sitegen)
    assert (test["verdict"], test["incidents"]) == ("flaky", [])


def test_one_failure_is_not_yet_a_breakage_but_the_next_ones_are(sitegen):
    play(sitegen, "." * 119 + "F")
    test = built(sitegen)
    assert (test["verdict"], "too early to tell" in test["evidence"]) == ("unknown", True)
    assert "every time" not in sitegen.text(test["url"])
    play(sitegen, "FF")
    assert built(sitegen)["verdict"] == "broken"


@pytest.mark.parametrize("rate", [0.02, 0.1, 0.4])
def test_the_range_holds_the_true_rate(rate):
    outlooks = []
    for seed in range(8):
        dice = random.Random(seed)
        outlooks.append(after([dice.random() < rate for _ in range(400)])["outlook"])
    assert sum(each["low"] <= rate <= each["high"] for each in outlooks) >= 7
    assert all(each["low"] <= each["rate"] <= each["high"] and each["fails_again"] > 0.5 for each in outlooks)
    assert rate / 1.5 < sum(each["rate"] for each in outlooks) / 8 < rate * 1.5


def test_the_forecast_falls_with_each_quiet_week():
    chances = [
        after([n % 10 == 0 for n in range(100)] + [False] * quiet)["outlook"]["fails_again"]
        for quiet in (0, 42, 84, 420)
    ]
    assert chances == sorted(chances, reverse=True)
    assert (chances[0] > 0.95, chances[-1] < 0.25) == (True, True)


def test_one_broken_job_fails_every_run_of_trunk():
    row = after([n > 30 for n in range(40)], jobs=("test (3.14)", "test (3.13)", "test (3.12)"))
    assert (row["verdict"], row["outlook"]["rate"] > 0.9) == ("broken", True)
    assert "all 9 runs of “test (3.14)”" in row["evidence"]


def test_a_job_can_be_broken_while_another_flakes_with_the_same_error():
    [row] = described(
        (origin(n, job), [Case(NODE, ERROR * (n >= 70 if job == "gpu" else n % 20 == 5))])
        for n in range(80)
        for job in ("cpu", "gpu")
    )
    assert row["verdict"] == "broken"


def test_a_job_that_stopped_during_a_breakage_does_not_prolong_it():
    [row] = described(
        (origin(n, job), [Case(NODE, ERROR * (10 <= n < 15))])
        for n in range(25)
        for job in (["new", "old"] if n < 14 else ["new"])
    )
    assert row["verdict"] != "broken"


def test_the_page_and_show_lead_with_the_forecast(hub, sitegen):
    for number in range(120):
        outcome = flake() * (number % 40 == 39)
        sitegen.add_results(case("test_add", outcome), job="test", platform="windows", hours=4)
    hub.advance(days=12)
    test = built(sitegen)
    words = test["outlook_summary"]
    assert words.startswith("Last failed 12 days ago, on windows. It fails about 1 run in ")
    assert "will probably fail again within 30 days" in words
    assert f"Does it still happen? {words}" in sitegen.text(test["url"])
    assert words in sitegen("show", "test_add").stdout

    hub.issue(disabled("test_add"))
    sitegen.add_results(case("test_add", skip()), job="test", platform="windows")
    assert "If its usual jobs ran it, it would fail about" in built(sitegen)["outlook_summary"]


def test_a_test_that_has_not_run_has_no_outlook(hub, sitegen):
    hub.issue(disabled("test_add"))
    assert built(sitegen)["outlook"] is None


def test_a_broken_test_that_is_skipped_stays_broken_in_the_forecast(sitegen):
    play(sitegen, "...FFFFF")
    sitegen.add_results(case("test_add", skip()), job="test", hours=24 * 60)
    test = built(sitegen)
    assert "If its usual jobs ran it, it would fail in nearly every run" in test["outlook_summary"]
    assert test["outlook"]["fails_again"] >= test["outlook"]["rate"]


def test_a_file_that_loads_again_is_no_longer_broken(sitegen):
    error = '<error message="collection failure">E   ImportError: no till</error>'
    for letter in "..F" + "." * 200:
        cases = [case("tests.test_cart", error, suite="")] if letter == "F" else [case("test_add")]
        sitegen.hub.advance(hours=4)
        report = sitegen.write("out.xml", junit(*cases, name="pytest"))
        sitegen(
            "import",
            report,
            "--job=test",
            f"--commit=c{next(sitegen.hub.ids)}",
            "--at",
            stamp(sitegen.hub.now),
        )
    sitegen("build")
    assert [test["verdict"] for test in sitegen.tests()] == ["fixed"]


def test_one_failure_is_no_breakage_however_long_the_record():
    assert after([False] * 1000 + [True])["verdict"] == "unknown"

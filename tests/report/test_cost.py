"""Costs, on histories small enough to add up by hand."""

from datetime import timedelta

import pytest

from tests.fake_github.world import stamp
from tests.support import case, disabled, failure, flake, junit, traceback, zipped

ERRORS = {"a": "KeyError: 'sku'", "b": "OSError: the till is away", "c": "ValueError: no basket"}


def job(sitegen, failing="", minutes=10, error=None, **flags):
    """`failing`: the letters of the tests that fail."""
    cases = [case(f"test_{n}", failure(error or ERRORS[n]) * (n in failing)) for n in ERRORS]
    if minutes:
        flags["ended"] = stamp(sitegen.hub.now + timedelta(hours=1, minutes=minutes))
    sitegen.add_results(*cases, job="test", **({"run": next(sitegen.hub.ids)} | flags))


def rerun_to_green(sitegen, failing, minutes=10, **flags):
    same = {"commit": f"c{next(sitegen.hub.ids)}", "run": next(sitegen.hub.ids)} | flags
    job(sitegen, failing, minutes, **same)
    job(sitegen, attempt=2, **same)
    job(sitegen)


def costs(sitegen):
    sitegen("build", "--offline")
    return {test["name"][-1]: tuple(test["cost"].values()) for test in sitegen.tests()}


def test_a_history_worked_out_by_hand(hub, sitegen):
    hub.files[".github/CODEOWNERS"] = "* @shop\n"
    job(sitegen)
    rerun_to_green(sitegen, "a", 99)  # too long ago
    hub.advance(days=31)
    job(sitegen)
    rerun_to_green(sitegen, "a", 12)
    rerun_to_green(sitegen, "ab", 20)  # one job, two tests
    rerun_to_green(sitegen, "b", 45)
    rerun_to_green(sitegen, "a", 7, pr=5)
    job(sitegen, "a", 8, pr=5)  # a later commit of that pull request, never rerun
    job(sitegen, "a", 9, pr=6)
    job(sitegen, "a", 30, pr=7, error="TypeError: its own mistake")
    job(sitegen, "a", 30, rerun=True)  # that job is meant to fail
    sitegen.add_results(case("test_c", flake()), job="test")  # a retry kept the job green
    sitegen("sync")

    assert costs(sitegen) == {"a": (5, 56, 2), "b": (2, 65, 0), "c": (0, 0, 0)}
    [owner] = sitegen.json("api/v1/owners.json")["owners"]
    assert owner["cost"] == {"jobs": 6, "minutes": 101, "pulls": 2}
    assert "6 failed jobs, 101 CI minutes and 2 pull requests" in sitegen.text("")
    causes = [
        (each["headline"], each["cost"]["minutes"])
        for each in sitegen.json("api/v1/signatures.json")["signatures"]
    ]
    assert causes == [(ERRORS["a"], 56), (ERRORS["b"], 65)]  # two failures are too few for a forecast
    page = sitegen.text(owner["url"]).replace("test_cart", "").rpartition("Tests 3")[2]
    assert page.index("test_b") < page.index("test_a") < page.index("test_c")


def test_incidents_are_counted_apart(sitegen):
    for _ in range(8):
        job(sitegen)
    rerun_to_green(sitegen, "a", 12)
    for _ in range(6):
        job(sitegen, "a", 5, error="ImportError: no module named till")
    job(sitegen, "a", 4, error="ImportError: no module named till", pr=9)
    job(sitegen)
    assert costs(sitegen) == {"a": (1, 12, 0)}
    [incident] = sitegen.json("api/v1/incidents.json")["incidents"]
    assert incident["cost"] == {"jobs": 7, "minutes": 34, "pulls": 1}
    assert "Incidents, counted apart: 7 failed jobs, 34 CI minutes" in sitegen.text(
        sitegen.test("test_a")["url"]
    )


def test_what_is_unknown_is_null(hub, sitegen):
    hub.issue(disabled("test_z"))
    sitegen.configure(actions={"enabled": False})
    sitegen("sync")
    for failing in ("", "a", ""):
        job(sitegen, failing, minutes=None)
    assert costs(sitegen) == {"a": (1, None, None), "z": (None, None, None)}
    rerun_to_green(sitegen, "a", 12)
    assert costs(sitegen)["a"] == (2, 12, None)
    assert "2 failed jobs and at least 12 CI minutes" in sitegen.text(sitegen.test("test_a")["url"])


def test_a_pass_among_deliberate_repeats_does_not_save_the_job(sitegen):
    report = junit(case("test_a"), case("test_a", failure()), case("test_a"), name="pytest", tests=3)
    sitegen("import", sitegen.write("out.xml", report))
    assert costs(sitegen) == {"a": (1, None, None)}


def test_pull_requests_without_numbers_are_unknown(sitegen):
    job(sitegen, pr=9)
    rerun_to_green(sitegen, "a")
    job(sitegen, "a", event="pull_request")
    assert costs(sitegen) == {"a": (2, 20, None)}


def test_a_pull_request_that_fails_every_attempt_broke_the_test_itself(sitegen):
    job(sitegen)
    rerun_to_green(sitegen, "a")
    for attempt in (1, 2):
        job(sitegen, "a", pr=5, commit="head", run=1, attempt=attempt)
    assert costs(sitegen) == {"a": (1, 10, 0)}


def actions_run(hub, *outcomes, with_log=False, name="test_a", **fields):
    """One attempt for each outcome: `F` failed, `.` passed, `m` failed but was forgiven. Each job takes a minute."""
    run = hub.run(**fields)
    for run.attempt, outcome in enumerate(outcomes, 1):
        log = f"FAIL: {name} (tests.test_cart.TestCart.{name})\n{'-' * 70}\n{traceback(ERRORS['a'])}"
        run.job("test", "failure" if outcome == "F" else "success", log * with_log)
        if not with_log:
            run.artifact(
                "junit", zipped({"out.xml": junit(case(name, failure() * (outcome != ".")), t=hub.now)})
            )
        hub.advance(minutes=30)


@pytest.fixture
def pull_requests(hub):
    for outcomes in (".", "F.", ".", "m", "."):
        actions_run(hub, *outcomes)
    actions_run(hub, "F", ".", event="pull_request", branch="one", pull=5)
    actions_run(hub, "F", event="pull_request", branch="one", with_log=True)  # listed once it had merged
    actions_run(hub, "F", event="pull_request", branch="one", fork="stranger/widgets", with_log=True)
    actions_run(hub, "F", event="pull_request", branch="two", name="test_made_up", fork="stranger/widgets")
    actions_run(hub, "F", ".", event="merge_group", branch="gh-readonly-queue/main/pr-5-abc123")


def test_a_sync_counts_pull_requests_and_takes_no_evidence_from_them(hub, sitegen, pull_requests):
    sitegen("build")
    [test] = sitegen.tests()
    assert test["cost"] == {"jobs": 5, "minutes": 5, "pulls": 2}
    assert test["results"]["failed"] == 3
    assert not any(b"test_made_up" in content for content in sitegen.files().values())
    hub.requests.clear()
    sitegen("sync")
    assert hub.count("/zip|/logs|/jobs") == 0


def test_pull_requests_get_only_the_requests_that_trunk_leaves_over(sitegen, pull_requests):
    sitegen.configure(actions={"max_requests": 29})
    sitegen("build")
    test = sitegen.test("test_a")
    assert (test["results"]["failed"], "at least" in test["cost_summary"]) == (3, True)
    sitegen("build")
    assert sitegen.test("test_a")["cost_summary"].endswith(
        ": 5 failed jobs, 5 CI minutes and 2 pull requests."
    )


def test_no_log_of_a_fork_stops_a_build(hub, sitegen, pull_requests):
    line = r'{"Time":"2026-03-02T09:00:00Z","Action":"fail","Package":"x.io/p","Test":"TestA\ud800"}'
    hub.run(event="pull_request", fork="stranger/widgets").job("test", "failure", line)
    sitegen("build")
    assert sitegen.test("test_a")["cost"]["jobs"] == 5
    assert "5 failed jobs" in sitegen.text("platforms/linux")


def test_switching_them_off_later_leaves_no_doubt_behind(sitegen, pull_requests):
    sitegen("sync")
    sitegen.configure(actions={"pull_requests": False})
    sitegen("build")
    assert "at least" not in sitegen.test("test_a")["cost_summary"]


def test_reading_pull_requests_can_be_switched_off(sitegen, pull_requests):
    sitegen.configure(actions={"pull_requests": False})
    sitegen("build")
    assert sitegen.test("test_a")["cost"]["jobs"] == 2

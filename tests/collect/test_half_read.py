"""A project with more runs than the request budget can read at once."""

import random

from tests.support import case, disabled, failure, junit, zipped

PASSED, FAILED = (zipped({"a.xml": junit(case("test_add", outcome))}) for outcome in ("", failure()))


def push(hub, fails, jobs=1, minutes=5):
    """Only the first job runs the test."""
    hub.advance(minutes=minutes)
    run = hub.run()
    for number in range(jobs):
        job = run.job(f"test {number}", "failure" if fails and not number else "success")
        others = zipped({"a.xml": junit(case(f"test_{number}"))})
        run.artifact(f"junit-{job.id}", others if number else FAILED if fails else PASSED)


def test_300_runs_a_day_of_30_jobs_are_read_without_bias_and_decided_within_hours(hub, sitegen):
    dice = random.Random(1)
    for _ in range(600):
        push(hub, dice.random() < 0.2, jobs=30, minutes=4.8)
    hours = 0
    while not sitegen.plan("--apply"):
        hours += 1
        assert hours < 6
        for _ in range(12):
            push(hub, dice.random() < 0.2, jobs=30)
    sitegen("build")
    test = sitegen.test("test_add")
    assert (test["status"], test["verdict"]) == ("disabled", "flaky")
    assert 0.1 < test["results"]["failed"] / sum(test["results"].values()) < 0.35
    assert "are still unread" in sitegen.text(test["url"])


def test_unread_runs_are_not_green(hub, sitegen):
    hub.issue(disabled("test_add"))
    for _ in range(200):
        push(hub, fails=False, minutes=120)
    sitegen.configure(actions={"max_requests": 480})
    assert sitegen.plan() == []
    sitegen("build", "--offline")
    assert "recent unread run" in sitegen.test("test_add")["evidence"]
    assert sitegen.plan() == [("resolve", 1, ["test_add"])]


def test_one_failure_among_unread_runs_may_be_all_that_was_seen_of_a_breakage(hub, sitegen):
    sitegen.configure(actions={"max_requests": 1000})
    sitegen("sync")
    for fails in (False, True) * 3 + (False,):
        for _ in range(10):
            push(hub, fails)
        hub.fail("forbidden", match=f"/runs/{hub.runs[-2].id}/jobs")  # which ends that sync
        sitegen("sync")
    sitegen.configure(actions={"enabled": False})
    assert sitegen.plan() == []
    sitegen("build")
    assert sitegen.test("test_add")["results"] == {"passed": 4, "failed": 3, "skipped": 0}
    assert "too many unread runs to tell" in sitegen.test("test_add")["evidence"]

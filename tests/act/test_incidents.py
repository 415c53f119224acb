import pytest

from tests.act.test_quarantine import plan_and_forget
from tests.support import case, disabled, failure, flake, junit, zipped

UNAVAILABLE = "HTTPError: HTTP Error 503: Service Unavailable"
MATRIX = ("test (3.12)", "test (3.13)", "test (3.14)")


def suite(size, outcome="", hit=None):
    """`outcome` is that of the first `hit` tests, or of all."""
    return [case(f"test_{n}", outcome if n < (hit or size) else "") for n in range(size)]


def run(sitegen, cases, jobs=("test",), **flags):
    number = next(sitegen.hub.ids)
    flags = {"run": number, "commit": f"{number:x}"[::-1]} | flags
    for position, job in enumerate(jobs):
        sitegen.add_results(*cases, job=job, hours=0 if position else 1, **flags)
    return flags


def own_cause(number):
    return f"OSError: no {chr(103 + number % 20) * 2}{chr(103 + number // 20) * 3}"


def incidents(sitegen):
    sitegen("build")
    return sitegen.json("api/v1/incidents.json")["incidents"]


@pytest.mark.parametrize("error", [UNAVAILABLE, "assert 503 == 200"])
def test_an_outage_disables_nothing_and_is_published(sitegen, error):
    good = run(sitegen, suite(300), MATRIX)
    bad = run(sitegen, suite(300, failure(error)), MATRIX)
    run(sitegen, suite(300), MATRIX, **bad, attempt=2)
    assert sitegen.plan() == []
    [incident] = incidents(sitegen)
    assert (incident["kind"], len(incident["tests"]), incident["jobs"]) == ("outage", 300, 3)
    assert (incident["last_good"], incident["commits"]) == (good["commit"], [bad["commit"]])
    assert (incident["start"], incident["end"]) == ("2026-03-02T11:00:00Z", "2026-03-02T12:00:00Z")
    assert incident["cause"] in sitegen.text("incidents")
    assert "300 of its 300 tests had this error" in sitegen.text(incident["url"])
    test = sitegen.test("test_7")
    assert (test["verdict"], test["incidents"]) == ("unknown", [incident["id"]])
    assert "These explain 3 of its 3 failures" in sitegen.text(test["url"])


def test_flakes_across_the_matrix_of_one_run_count_once(sitegen):
    for _ in range(4):
        run(sitegen, suite(5), MATRIX)
    run(sitegen, suite(5, flake(UNAVAILABLE), hit=2), MATRIX)
    assert sitegen.plan() == []


@pytest.mark.parametrize(
    ("outcome", "hit", "jobs", "kind"),
    [
        (failure(), 200, ["test"], "breakage"),
        (failure(), 3, ["test"], "regression"),
        (failure(), 1, MATRIX[:2], "regression"),
        (failure(tag="rerun") + failure(), 1, ["test"], "regression"),
    ],
    ids=["many tests", "a few tests", "in every job", "on every retry"],
)
def test_three_bad_commits_each_reverted_disable_nothing(sitegen, outcome, hit, jobs, kind):
    run(sitegen, suite(200), jobs)
    for _ in range(3):
        run(sitegen, suite(200, outcome, hit), jobs)
        run(sitegen, suite(200), jobs)
    assert sitegen.plan() == []
    assert [(each["kind"], len(each["tests"])) for each in incidents(sitegen)] == [(kind, hit)] * 3


@pytest.mark.parametrize(("message", "is_filed"), [('Revert "Add a till"', False), ("Add a van", True)])
def test_a_revert_tells_one_tests_bad_commits_from_flakes(hub, sitegen, message, is_filed):
    for fails in (False, True) * 3 + (False,):
        hub.advance(hours=1)
        pushed = hub.run(message="Add a till" if fails else message)
        pushed.job(conclusion="failure" if fails else "success")
        pushed.artifact("junit", zipped({"a.xml": junit(*suite(1, failure() if fails else ""))}))
    assert bool(sitegen.plan()) == is_filed


@pytest.mark.parametrize("story", ["RRR", "PRPPRPR", "RRRRRRRRRP"])
def test_a_race_in_a_shared_fixture_is_no_tests_flake(sitegen, story):
    for letter in story:
        run(sitegen, suite(700, flake("RuntimeError: the pool is closed") if letter == "R" else "", hit=600))
    assert "file" not in [kind for kind, *_ in sitegen.plan()]
    assert {(each["cause"], len(each["tests"])) for each in incidents(sitegen)} == {
        ("RuntimeError: the pool is closed", 600)
    }
    assert "flaky" not in {test["verdict"] for test in sitegen.tests()}


def test_a_flaky_test_that_an_incident_hit_too_is_filed_for_its_own_error(hub, sitegen):
    for outcome in (flake(), flake(UNAVAILABLE), flake(), flake()):
        run(sitegen, suite(50, outcome, hit=50 if "503" in outcome else 1))
    assert sitegen.plan("--apply") == [("file", 1, ["test_0"])]
    assert ("KeyError" in hub.issues[1].body, "503" in hub.issues[1].body) == (True, False)
    sitegen("build")
    assert "apart from 1 failure in incidents" in sitegen.test("test_0")["evidence"]


def test_a_flake_is_seen_through_a_long_breakage(sitegen):
    for outcome in ("", flake(), "", flake(), flake()):
        run(sitegen, [*suite(50, failure("ImportError: no till")), case("test_pay", outcome)])
    assert sitegen.plan() == [("file", None, ["test_pay"])]
    [incident] = incidents(sitegen)
    assert (incident["kind"], incident["end"], len(incident["tests"])) == ("breakage", None, 50)


def test_the_everyday_flakes_of_a_huge_suite_are_no_incident(sitegen):
    for number in range(10):
        flaky = (case(f"test_{n}", flake(own_cause(n))) for n in range(number * 25, number * 25 + 25))
        run(sitegen, flaky)
    assert incidents(sitegen) == []


def test_an_incident_keeps_its_url_while_it_grows(sitegen):
    run(sitegen, suite(12))
    run(sitegen, suite(12, failure()))
    [begun] = incidents(sitegen)
    run(sitegen, suite(12, failure()))
    mended = run(sitegen, suite(12))
    [ended] = incidents(sitegen)
    assert (ended["url"], len(ended["commits"]), ended["next_good"]) == (begun["url"], 2, mended["commit"])


@pytest.mark.parametrize(
    ("outcome", "is_rerun", "is_filed"), [(flake(), 0, 1), (failure(), 1, 1), (failure(), 0, 0)]
)
def test_in_a_merge_queue_only_a_pass_on_the_same_commit_shows_a_flake(sitegen, outcome, is_rerun, is_filed):
    for number in range(3):
        run(sitegen, suite(1), event="merge_group")
        flags = run(sitegen, suite(1, outcome), branch=f"gh-readonly-queue/main/pr-{number}-abc")
        if is_rerun:
            run(sitegen, suite(1), **flags, attempt=2)
    run(sitegen, suite(1), event="merge_group")
    assert len(sitegen.plan()) == is_filed
    sitegen("build")
    assert [test["results"]["failed"] for test in sitegen.tests()] == [3] * is_filed


def take_turns(sitegen, flaky, size, error_of, first=0):
    """Each of the flaky tests flakes three times, five of them in a run."""
    for start in [*range(first, first + flaky, 5)] * 3:
        run(
            sitegen,
            [case(f"test_{n}", flake(error_of(n)) if start <= n < start + 5 else "") for n in range(size)],
        )


def one_cause(_):
    return "RuntimeError: the pool is closed"


@pytest.mark.parametrize(
    ("size", "error_of", "reason"),
    [(1000, one_cause, "25 tests for one cause"), (60, own_cause, "25 of the 60 tests of the job `test`")],
)
def test_the_brake_stops_and_asks_once(hub, sitegen, size, error_of, reason):
    take_turns(sitegen, 25, size, error_of)
    assert [(kind, len(tests)) for kind, _, tests in sitegen.plan("--apply")] == [("ask", 25)]
    assert reason in hub.issues[1].body
    assert reason in sitegen("quarantine", "--apply").stderr
    hub.issues[1].close()
    hub.viewer = "maintainer"
    assert sitegen.plan("--apply") == []
    sitegen("build")
    assert (sitegen.skip_list(), sitegen.json("api/v1/findings.json")["findings"]) == ({}, [])
    assert [(kind, len(tests)) for kind, _, tests in sitegen.plan("--force")] == [("file", 25)]


def test_the_brake_counts_what_earlier_runs_disabled_and_holds_only_that_cause(sitegen):
    take_turns(sitegen, 15, 1000, one_cause)
    assert [kind for kind, *_ in sitegen.plan("--apply")] == ["file"]
    take_turns(sitegen, 10, 1000, one_cause, first=15)
    for _ in range(3):
        run(sitegen, [case("test_pay", flake())])
    assert [(kind, len(tests)) for kind, _, tests in sitegen.plan()] == [("ask", 10), ("file", 1)]


def test_a_small_share_of_a_large_suite_needs_no_question(sitegen):
    take_turns(sitegen, 25, 1000, own_cause)
    assert [kind for kind, *_ in sitegen.plan()] == ["file"]


def kinds(sitegen):
    return [(each["kind"], len(each["tests"]), each["end"] is None) for each in incidents(sitegen)]


def good_record(sitegen, size, jobs=("test",)):
    for _ in range(10):
        run(sitegen, suite(size), jobs)


def test_the_shards_of_a_job_share_one_outage(sitegen):
    for number, outcome in enumerate(["", *[flake(UNAVAILABLE)] * 3, ""]):
        for shard in range(4):
            cases = suite(20, outcome)[shard * 5 : shard * 5 + 5]
            sitegen.add_results(*cases, job=f"test ({shard + 1}/4)", run=number, commit=number, hours=0.1)
    assert (sitegen.plan(), kinds(sitegen)) == ([], [("outage", 20, False)])


@pytest.mark.parametrize("story", ["RRR", "RRRP", "RPRPR"])
def test_one_test_that_flakes_in_one_job_is_no_outage(sitegen, story):
    good_record(sitegen, 3)
    for letter in story:
        run(sitegen, suite(3, flake(UNAVAILABLE) if letter == "R" else "", hit=1))
    assert (sitegen.plan(), kinds(sitegen)) == ([("file", None, ["test_0"])], [])


def test_nor_is_one_that_fails_three_times_and_then_passes_unchanged(sitegen):
    good_record(sitegen, 3)
    for outcome in (*[failure()] * 3, ""):
        run(sitegen, suite(3, outcome, hit=1), commit="nightly")
    assert (kinds(sitegen), sitegen.test("test_0")["verdict"]) == ([], "flaky")


def test_an_outage_reaches_a_job_that_runs_only_one_of_its_tests(sitegen):
    for _ in range(3):
        run(sitegen, suite(30, flake(UNAVAILABLE)))
        sitegen.add_results(*suite(1, flake(UNAVAILABLE)), job="smoke", hours=0.25)
        sitegen.add_results(*suite(1), job="smoke", hours=24)
    assert [kind for kind, *_ in sitegen.plan()] == ["ask"]


def test_the_parameters_of_one_function_are_no_crowd(sitegen):
    for outcome in (flake(), "") * 3:
        run(sitegen, [case(f"test_pay[{n}]", outcome) for n in range(12)])
    assert [(kind, len(tests)) for kind, _, tests in sitegen.plan()] == [("file", 12)]


def test_a_few_tests_that_keep_failing_together_are_flaky_in_the_end(sitegen):
    for outcome in ("", "", failure()) * 5 + ("",):
        run(sitegen, suite(5, outcome, hit=3))
    assert (len(sitegen.plan()), kinds(sitegen)) == (3, [])


def test_lone_failures_with_different_errors_may_be_bad_commits(sitegen):
    for number in range(3):
        run(sitegen, suite(1))
        run(sitegen, suite(1, failure(own_cause(number))))
    run(sitegen, suite(1))
    assert sitegen.plan() == []


def test_a_regression_that_begins_during_an_outage_is_apart_from_it(sitegen):
    run(sitegen, [*suite(25), case("test_pay")])
    for outcome in (flake(UNAVAILABLE), "", ""):
        run(sitegen, [*suite(25, outcome), case("test_pay", failure())])
    assert sorted(kinds(sitegen)) == [("outage", 25, False), ("regression", 1, True)]
    assert len({each["url"] for each in incidents(sitegen)}) == 2


@pytest.mark.parametrize("own_error", [UNAVAILABLE, "KeyError: 'till'"])
def test_a_broken_test_neither_joins_nor_prolongs_the_breakages_that_hit_it(sitegen, own_error):
    run(sitegen, [*suite(25), case("test_pay")])
    for outcome in ("", "", "", failure(UNAVAILABLE)) * 2 + ("", "", ""):
        sitegen.hub.advance(days=1)
        run(sitegen, [*suite(25, outcome), case("test_pay", outcome or failure(own_error))])
    found = [(kind, goes_on) for kind, _, goes_on in kinds(sitegen)]
    assert found == [("breakage", False), ("breakage", False), ("regression", True)]


def test_reopening_counts_towards_the_brake(hub, sitegen):
    for number in range(30):
        hub.issue(disabled(f"test_{number}")).close()
    take_turns(sitegen, 15, 1000, one_cause)
    assert {kind for kind, *_ in plan_and_forget(sitegen, "--apply")} == {"reopen"}
    take_turns(sitegen, 15, 1000, one_cause, first=15)
    assert [(kind, len(tests)) for kind, _, tests in sitegen.plan()] == [("ask", 15)]


@pytest.mark.parametrize("ignore", [[], ["recurring-outage"]])
def test_someone_is_told_of_an_outage_that_keeps_coming_back(hub, sitegen, ignore):
    sitegen.configure(audit={"ignore": ignore})
    plans = []
    for _ in range(4):
        run(sitegen, suite(20))
        run(sitegen, suite(20, flake("RuntimeError: the pool is closed"), hit=10))
        plans.append([(kind, len(tests)) for kind, _, tests in sitegen.plan("--apply")])
    assert plans == [[], [], [("ask", 10)], []]
    assert (
        "`RuntimeError: the pool is closed` keeps failing many tests at once: 10 tests, in 3"
        in hub.issues[1].body
    )
    sitegen("build")
    assert ("10 tests, in 4 jobs within 14 days" in sitegen.text("audit")) == (not ignore)


def test_an_incident_says_how_many_of_its_tests_passed_on_the_same_commit(sitegen):
    run(sitegen, suite(12))
    bad = run(sitegen, suite(12, failure()))
    run(sitegen, suite(12, failure(), hit=10), **bad, attempt=2)
    [incident] = incidents(sitegen)
    assert "2 of the 12 tests also passed" in sitegen.text(incident["url"])


def test_tests_that_were_failing_when_the_history_begins_are_not_one_incident(sitegen):
    for _ in range(4):
        run(sitegen, [case(f"test_{n}", failure(own_cause(n))) for n in range(2)])
    assert kinds(sitegen) == [("regression", 1, True)] * 2


def test_many_flakes_in_a_rerun_job_are_no_incident(sitegen):
    run(sitegen, [*suite(30, failure()), *suite(30)], ["rerun disabled"])
    assert incidents(sitegen) == []

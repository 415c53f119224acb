import json

import pytest

from tests.fake_github.world import stamp
from tests.support import case, disabled, failure, fenced, flake, junit, traceback, zipped


def failing(error="OSError: no till", test="test_add"):
    return f"FAIL: {test} (shop.TestCart)\n{traceback(error, test)}=======\n"


def trunk(hub, story, log=None, name="test"):
    """A run for each letter: green or red. A capital is the merge base."""
    base = "unknown"
    for letter in story:
        hub.advance(hours=1)
        run = hub.run()
        run.job(name, "failure" if letter in "rR" else "success", log or failing())
        base = run.sha if letter.isupper() else base
    return base


def diagnose(sitegen, merge_base, log, name="test", **fields):
    pull = sitegen.hub.pull("head", merge_base, **fields)
    sitegen.hub.run("head", event="pull_request", branch="change").job(name, "failure", log)
    [job] = json.loads(sitegen("diagnose", "--pr", pull.number, "--json").stdout)["jobs"]
    return job


@pytest.mark.parametrize(
    ("story", "verdict", "words"),
    [
        ("ggG", "new", "does not occur at the merge base"),
        ("rrgG", "new", "may bring the same bug back"),
        ("grgG", "new", "may bring the same bug back"),
        ("grgrgG", "new", "may bring the same bug back"),
        ("Grg", "new", "may bring the same bug back"),
        ("grR", "upstream", "a rebase will not help"),
        ("grRg", "upstream", "Trunk has passed since: rebase"),
        ("Grr", "upstream", "on trunk"),
        ("grgrgrgG", "flaky", "flaky on trunk"),
        ("grgrgrgR", "flaky", "flaky on trunk"),
        ("grgrgrgrrrrrrrrR", "upstream", "a rebase will not help"),
        ("", "unknown", "no readable run"),
    ],
)
def test_against_trunk(hub, sitegen, story, verdict, words):
    job = diagnose(sitegen, trunk(hub, story), failing())
    assert (job["verdict"], job["headline"]) == (verdict, "OSError: no till")
    assert words in job["reason"]


@pytest.mark.parametrize(
    ("on_trunk", "in_pull", "verdict"),
    [
        (failing(), failing() + failing("KeyError: 'sku'", "test_pay"), "new"),
        (failing(), failing("KeyError: 'sku'"), "new"),
        (failing("AssertionError: 1 != 2", "test_pay"), failing("AssertionError: 1 != 2"), "new"),
        (failing("AssertionError: 1 != 2"), failing("AssertionError: 3 != 4"), "upstream"),
        (failing(), "##[error]The runner has received a shutdown signal.", "flaky"),
        (failing(), None, "unknown"),
    ],
    ids=[
        "one new among known",
        "another error",
        "generic, other test",
        "generic, same test",
        "infrastructure",
        "no log",
    ],
)
def test_what_counts_as_the_same_failure(hub, sitegen, on_trunk, in_pull, verdict):
    assert diagnose(sitegen, trunk(hub, "rR", on_trunk), in_pull)["verdict"] == verdict


def test_each_failure_of_a_job_gets_its_own_verdict(hub, sitegen):
    job = diagnose(sitegen, trunk(hub, "rR"), failing() + failing("KeyError: 'sku'", "test_pay"))
    assert [(each["test"], each["verdict"]) for each in job["failures"]] == [
        ("test_pay (shop.TestCart)", "new"),
        ("test_add (shop.TestCart)", "upstream"),
    ]


def test_hundreds_of_failures_fit_one_comment(hub, sitegen):
    pull, run = hub.pull("head", trunk(hub, "G")), hub.run("head", event="pull_request")
    for job in range(40):
        run.job(
            f"job {job}",
            "failure",
            "".join(failing("OSError: " + "till " * 70, f"test_{n}") for n in range(6)),
        )
    sitegen("diagnose", "--pr", pull.number, "--apply")
    assert pull.thread.comments[0].fields["body"].endswith("more than a comment can hold")


def test_shards_are_one_job(hub, sitegen):
    base = trunk(hub, "rR", name="test (default, 1, 3, big)")
    assert diagnose(sitegen, base, failing(), "test (default, 2, 3, big)")["verdict"] == "upstream"


@pytest.mark.parametrize(
    ("fields", "verdict"),
    [({}, "flaky"), ({"body": "Fixes #1"}, "new"), ({"commit_messages": ["fix: #1"]}, "new")],
)
def test_a_disabled_test_is_excused_unless_the_pull_request_claims_to_fix_it(hub, sitegen, fields, verdict):
    hub.issue(disabled("test_add"), fenced(traceback("OSError: no till")))
    assert diagnose(sitegen, trunk(hub, "G"), failing(), **fields)["verdict"] == verdict


@pytest.mark.parametrize(
    ("listed", "verdict"), [("CI / gpu / test (slow)", "unstable"), ("CI / gpu / test (fast)", "new")]
)
def test_unstable_jobs(hub, sitegen, listed, verdict):
    hub.issue(f"UNSTABLE {listed}")
    name = "gpu / test (slow, 1, 2, big)"
    assert diagnose(sitegen, trunk(hub, "G", name=name), failing(), name)["verdict"] == verdict


def test_the_terminal_the_page_and_one_comment(hub, sitegen):
    pull = hub.pull("head", trunk(hub, "G"))
    run = hub.run("head", event="pull_request", finished=False)
    failed, slow = run.job("test", "failure", failing("OSError: `` @everyone <b>")), run.job("slow", None)
    output = sitegen("diagnose", "--pr", pull.number, "--apply").stdout
    assert "new       test" in output
    assert "pending   slow" in output
    sitegen("build")
    assert "@everyone <b>" in sitegen.text(f"pulls/{pull.number}")
    assert sitegen.tests() == []
    [comment] = pull.thread.comments
    assert "`OSError: '' @everyone <b>`" in comment.fields["body"]
    failed.conclusion, slow.conclusion, run.finished = "success", "success", True
    sitegen("diagnose", "--pr", pull.number, "--apply")
    assert [each.fields["body"].count("No job has failed") for each in pull.thread.comments] == [1]
    assert "no pull request #99" in sitegen("diagnose", "--pr", 99, exit_code=1).stderr


def step(command, output):
    return f"##[group]Run {command}\n##[endgroup]\n{output}\n##[error]Process completed with exit code 1.\n"


KNOWN_TYPE_ERROR = 'shop/cart.py:4: error: Name "till" is not defined  [name-defined]'
NEW_TYPE_ERROR = "shop/pay.py:9: error: Missing return statement  [return]"


@pytest.mark.parametrize(
    ("on_trunk", "in_pull"),
    [
        (step("mypy", KNOWN_TYPE_ERROR), step("mypy", f"{KNOWN_TYPE_ERROR}\n{NEW_TYPE_ERROR}")),
        (step("tox", failing()), step("tox", failing()) + step("./smoke", "Fatal Python error: Aborted")),
    ],
    ids=["a linter's second error", "a crash in a later step"],
)
def test_a_new_error_after_a_known_one_is_new(hub, sitegen, on_trunk, in_pull):
    base = trunk(hub, "rR", on_trunk)
    assert diagnose(sitegen, base, on_trunk)["verdict"] == "upstream"
    hub.advance(minutes=1)
    assert diagnose(sitegen, base, in_pull)["verdict"] == "new"


def test_a_namesake_in_another_workflow_excuses_nothing(hub, sitegen):
    for _ in range(3):
        base = trunk(hub, "G")
        hub.run(base, workflow="Nightly").job("test", "failure", failing())
    hub.advance(hours=1)
    assert diagnose(sitegen, base, failing())["verdict"] == "new"


def test_a_trunk_run_that_never_reached_the_test_is_no_pass(hub, sitegen):
    base = trunk(hub, "rR")
    trunk(hub, "r", step("pip install .", "ERROR: No matching distribution found for till"))
    assert "a rebase will not help" in diagnose(sitegen, base, failing())["reason"]


def test_runs_that_never_started_or_were_cancelled_after_a_failure(hub, sitegen):
    pull = hub.pull("head", trunk(hub, "G"))
    hub.run("head", event="pull_request", branch="change", workflow="Docs", ended_as="startup_failure")
    run = hub.run("head", event="pull_request", branch="change", ended_as="cancelled")
    run.job("test", "cancelled", failing())
    run.job("idle", "cancelled", "##[error]The operation was canceled.")
    jobs = json.loads(sitegen("diagnose", "--pr", pull.number, "--json").stdout)["jobs"]
    assert [(job["name"], job["verdict"]) for job in jobs] == [
        ("test", "new"),
        ("Docs", "unknown"),
        ("idle", "unknown"),
    ]


def wide_run(hub, sha=None, failing_jobs=0, **fields):
    run = hub.run(sha, **fields)
    for number in range(250):
        job = run.job(f"test {number}", "failure" if number < failing_jobs else "success", failing())
        if not fields:
            run.artifact(f"junit-{job.id}", zipped({"a.xml": junit(case("test_other"))}))
    return run


def test_a_green_pull_request_costs_a_few_requests(hub, sitegen):
    for number in range(60):
        hub.issue(disabled(f"test_{number}"))
    pull = hub.pull("head", wide_run(hub).sha)
    wide_run(hub, "head", event="pull_request")
    wide_run(hub, "head", event="pull_request", workflow="Slow", finished=False)
    for number in range(30):
        hub.run("head", event="pull_request", workflow=f"Optional {number}", ended_as="skipped")
    assert "No job has failed" in sitegen("diagnose", "--pr", pull.number, "--apply").stdout
    assert len(hub.requests) == 11


def test_a_red_one_reads_only_its_failed_jobs_on_trunk_and_spoils_no_later_sync(hub, sitegen):
    base = wide_run(hub, failing_jobs=1).sha
    for _ in range(40):
        hub.advance(minutes=5)
        hub.run(workflow="Docs").job("docs")
        trunk(hub, "r", name="test 0")
    pull = hub.pull("head", base)
    wide_run(hub, "head", failing_jobs=1, event="pull_request")
    [job] = json.loads(sitegen("diagnose", "--pr", pull.number, "--json").stdout)["jobs"]
    assert "It fails in the same way at the merge base" in job["reason"]
    assert hub.count("GET /repos") <= 70
    sitegen("build")
    assert sitegen.test("test_add")["results"]["failed"] == 41
    assert (hub.count("/zip"), hub.count("/logs")) == (250, 43)  # the pull request's log again, for costs


def test_runs_that_skipped_the_job_do_not_crowd_out_those_that_had_it(hub, sitegen):
    base = trunk(hub, "gRgg")
    for _ in range(20):
        hub.advance(minutes=5)
        run = hub.run()
        run.job("lint")
        run.job("test", "skipped")
    assert "Trunk has passed since" in diagnose(sitegen, base, failing())["reason"]


def test_trunk_is_found_under_its_former_name(hub, sitegen):
    base = trunk(hub, "gRg")
    hub.rename_default_branch("line")
    assert "Trunk has passed since" in diagnose(sitegen, base, failing())["reason"]


def test_a_run_name_hides_no_workflow(hub, sitegen):
    hub.issue("UNSTABLE CI / test")
    pull = hub.pull("head", trunk(hub, "G"))
    hub.run("head", event="pull_request", run_name="Testing a change").job("test", "failure", failing())
    assert "unstable  test" in sitegen("diagnose", "--pr", pull.number).stdout


@pytest.mark.parametrize(
    ("conclusion", "listed"), [("failure", ("test", "new")), ("success", ("CI", "unknown"))]
)
def test_a_reporters_check_run_is_no_failed_job_but_a_red_run_is_never_green(
    hub, sitegen, conclusion, listed
):
    pull, run = hub.pull("head", trunk(hub, "G")), hub.run("head", event="pull_request")
    run.job("test", conclusion, failing())
    run.check_run("Test Results", "failure")
    jobs = json.loads(sitegen("diagnose", "--pr", pull.number, "--json").stdout)["jobs"]
    assert [(job["name"], job["verdict"]) for job in jobs] == [listed]


def test_no_diagnosis_is_lost_to_the_order_of_ids_or_to_a_busy_hour(hub, sitegen):
    def leave(number):
        hub.advance(minutes=1)
        fields = {"title": "", "url": "", "commit": "", "at": stamp(hub.now), "jobs": [], "pending": []}
        content = zipped({"diagnosis.json": json.dumps({"number": number, **fields})})
        hub.run(workflow="sitegen diagnose", event="workflow_run").artifact("sitegen-diagnosis", content)

    leave(1)
    sitegen("sync")
    for number in range(2, 41):
        leave(number)
    sitegen("sync")
    sitegen("build")
    sitegen("build")
    assert len(list(sitegen.site.glob("pulls/*/index.html"))) == hub.count("/zip") == 40


def reported(hub, *cases, name="test", **fields):
    """One run, whose one job uploads a report."""
    hub.advance(hours=1)
    run = hub.run(**fields)
    run.job(name, "failure" if "<failure" in "".join(cases) else "success")
    run.artifact("junit", zipped({"junit.xml": junit(*cases)}))
    return run


PASSES = case("test_add", suite="shop.TestCart")
FAILS = case("test_add", failure("OSError: no till"), suite="shop.TestCart")
FLAKES = case("test_add", flake("OSError: no till"), suite="shop.TestCart")


def test_a_known_flake_that_also_failed_at_the_merge_base_is_flaky(hub, sitegen):
    *_, base = (reported(hub, each) for each in (PASSES, FLAKES, PASSES, FAILS))
    assert diagnose(sitegen, base.sha, failing())["verdict"] == "flaky"


PIP_RETRY = (
    "WARNING: Retrying (Retry(total={}, connect=None)) after connection broken by 'NewConnectionError("
    "[Errno -3] Temporary failure in name resolution')': /simple/till/\n"
    "ERROR: No matching distribution found for till"
)


@pytest.mark.parametrize(
    ("log", "verdict"),
    [
        (failing("AssertionError: expected 200, got connection refused"), "new"),
        (failing("AssertionError: 'No space left on device' not in the message"), "new"),
        (failing("OSError: [Errno 28] No space left on device"), "new"),
        (failing("socket.gaierror: [Errno -3] Temporary failure in name resolution"), "new"),
        (step("./smoke.sh", "curl: (7) Failed to connect to shop port 80: Connection refused"), "new"),
        (step("make check", "Error: Service Unavailable"), "new"),
        (step("make", "shop/pay.c:9:3: error: unknown type name 'credentials'"), "new"),
        (step("python serve.py", traceback("OSError: unable to connect")), "new"),
        (step("docker pull acme/tll", "Error response from daemon: manifest unknown"), "new"),
        (step("npm ci && npm run e2e", "Error: read ECONNRESET"), "new"),
        (step("npm ci", "npm error network read ECONNRESET"), "flaky"),
        (step("npm ci", "npm error code ECONNRESET\nnpm error network check your proxy"), "flaky"),
        (step("if [ -f dev.txt ]; then pip install -r dev.txt; fi", PIP_RETRY.format(0)), "flaky"),
        (step("pip install till", PIP_RETRY.format(4)), "new"),
        (
            step("actions/checkout@v6", "fatal: unable to access 'https://x/': Could not resolve host: x"),
            "flaky",
        ),
        (step("make", "cp: error writing 'out/a': No space left on device"), "flaky"),
    ],
)
def test_infrastructure_is_told_by_where_a_failure_came_from(hub, sitegen, log, verdict):
    assert diagnose(sitegen, trunk(hub, "G"), log)["verdict"] == verdict


def test_a_rule_can_call_a_tests_error_infrastructure(hub, sitegen):
    sitegen.configure(signatures={"rules": [{"name": "Tills", "match": "no till", "infrastructure": True}]})
    assert diagnose(sitegen, trunk(hub, "G"), failing())["verdict"] == "flaky"


@pytest.mark.parametrize(("in_the_queue", "verdict"), [(FLAKES, "flaky"), (FAILS, "new")])
def test_in_a_merge_queue_only_a_pass_on_retry_is_evidence(hub, sitegen, in_the_queue, verdict):
    for number in range(4):
        base = reported(hub, PASSES)
        reported(hub, in_the_queue, event="merge_group", branch=f"gh-readonly-queue/main/pr-{number}-abc")
    sitegen("sync")
    assert diagnose(sitegen, base.sha, failing())["verdict"] == verdict


@pytest.mark.parametrize(("job", "verdict"), [("test (windows)", "flaky"), ("test (ubuntu)", "new")])
def test_a_flake_excuses_nothing_on_another_platform(hub, sitegen, job, verdict):
    reported(hub, FLAKES, name="test (windows)")
    base = reported(hub, PASSES, name="test (ubuntu)")
    sitegen("sync")
    assert diagnose(sitegen, base.sha, failing(), job)["verdict"] == verdict


def test_a_rare_flake_does_not_explain_a_failure_in_every_job(hub, sitegen):
    *_, base = (reported(hub, each) for each in (FLAKES, *[PASSES] * 40))
    sitegen("sync")
    pull, run = hub.pull("head", base.sha), hub.run("head", event="pull_request")
    for name in ("test", "test (3.13)", "test (3.14)"):
        run.job(name, "failure", failing())
    jobs = json.loads(sitegen("diagnose", "--pr", pull.number, "--json").stdout)["jobs"]
    assert {job["verdict"] for job in jobs} == {"unknown"}


@pytest.mark.parametrize(("days_later", "verdict"), [(0, "flaky"), (2, "new")])
def test_an_outage_excuses_a_failure_only_while_it_lasts(hub, sitegen, days_later, verdict):
    base = reported(hub, PASSES)
    reported(hub, FLAKES, *(case(f"test_{n}", flake("OSError: no till")) for n in range(30)))
    hub.advance(days=days_later)
    assert diagnose(sitegen, base.sha, failing())["verdict"] == verdict


def known_flake(hub, sitegen, outcome=FLAKES):
    *_, base = (reported(hub, each) for each in (outcome, *[PASSES] * 40))
    sitegen("sync")
    return base.sha


SUMMARY = "Ran 9 tests in 0.1s\n\nFAILED (errors=1)\n"


@pytest.mark.parametrize(
    ("then", "verdict"),
    [
        ("py311: exit 1\nmake: *** [Makefile:3: test] Error 1", "flaky"),
        (failing() + SUMMARY, "flaky"),
        (failing("KeyError: 'sku'") + SUMMARY, "new"),
        (NEW_TYPE_ERROR, "new"),
        ("F401 [*] `os` imported but unused\n --> shop/pay.py:1:8\nFound 1 error.", "new"),
        ("Coverage failure: total of 71 is less than fail-under=90", "new"),
        ("Segmentation fault (core dumped)", "new"),
    ],
    ids=["only echoes", "itself again", "another error", "mypy", "ruff", "coverage", "a crash"],
)
def test_a_known_flake_hides_nothing_else_in_its_step(hub, sitegen, then, verdict):
    log = step("tox", failing() + SUMMARY + then)
    assert diagnose(sitegen, known_flake(hub, sitegen), log)["verdict"] == verdict


def test_a_known_flake_does_not_explain_a_job_that_hung(hub, sitegen):
    pull = hub.pull("head", known_flake(hub, sitegen))
    hub.run("head", event="pull_request", ended_as="cancelled").job("test", "cancelled", failing())
    assert "stopped before it finished" in sitegen("diagnose", "--pr", pull.number).stdout


def test_a_rare_flake_does_not_explain_a_failure_in_every_attempt(hub, sitegen):
    pull, run = hub.pull("head", known_flake(hub, sitegen)), hub.run("head", event="pull_request")
    verdicts = []
    for run.attempt in (1, 2, 3):
        hub.advance(minutes=10)
        run.job("test", "failure", failing())
        [job] = json.loads(sitegen("diagnose", "--pr", pull.number, "--json").stdout)["jobs"]
        verdicts.append(job["verdict"])
    assert (verdicts[0], verdicts[-1]) == ("flaky", "unknown")


@pytest.mark.parametrize(
    ("statement", "line", "verdict"), [("assert total == 2", 19, "flaky"), ("assert tax == 2", 12, "new")]
)
def test_another_check_of_a_flaky_test_is_another_failure(hub, sitegen, statement, line, verdict):
    def report(statement, line):
        source = f"    def test_add(self):\n>       {statement}\nE       assert 1 == 2\n"
        return f"{source}\nshop.py:{line}: AssertionError\n"

    flakes = case(
        "test_add", f"<flakyFailure>{report('assert total == 2', 12)}</flakyFailure>", suite="shop.TestCart"
    )
    base = known_flake(hub, sitegen, flakes)
    log = f"____ TestCart.test_add ____\n{report(statement, line)}"
    assert diagnose(sitegen, base, log)["verdict"] == verdict


UNUSED = "F401 [*] `os` imported but unused\n --> shop/{}.py:{}:8\n"
FIXABLE = "[*] 1 fixable with the `--fix` option."


@pytest.mark.parametrize(
    ("on_trunk", "in_pull", "verdict"),
    [
        (UNUSED.format("cart", 1) + FIXABLE, UNUSED.format("cart", 3) + FIXABLE, "upstream"),
        (
            UNUSED.format("cart", 1) + FIXABLE,
            UNUSED.format("cart", 1) + UNUSED.format("pay", 1) + FIXABLE,
            "new",
        ),
        (KNOWN_TYPE_ERROR, KNOWN_TYPE_ERROR + "\n" + KNOWN_TYPE_ERROR.replace("cart", "pay"), "new"),
    ],
)
def test_a_linter_that_is_red_on_trunk_excuses_only_trunks_complaints(
    hub, sitegen, on_trunk, in_pull, verdict
):
    base = trunk(hub, "rR", step("make lint", on_trunk))
    assert diagnose(sitegen, base, step("make lint", in_pull))["verdict"] == verdict


def test_one_commit_in_a_merge_queue_is_one_flake(hub, sitegen):
    run = hub.run(event="merge_group", branch="gh-readonly-queue/main/pr-7-abc")
    for name in ("test (3.12)", "test (3.13)", "test (3.14)"):
        run.artifact(f"junit-{run.job(name).id}", zipped({"junit.xml": junit(FLAKES)}))
    assert sitegen.plan() == []


def test_trunks_failure_is_no_excuse_for_a_backport(hub, sitegen):
    trunk(hub, "grr")
    job = diagnose(sitegen, "release-tip", failing(), base="release/1.x")
    assert (job["verdict"], "for another branch" in job["reason"]) == ("unknown", True)


@pytest.mark.parametrize("is_pushed_back", [False, True])
def test_a_bug_that_was_forced_off_trunk_is_the_pull_requests_own(hub, sitegen, is_pushed_back):
    base, bad = trunk(hub, "gG"), trunk(hub, "R")
    hub.advance(hours=1)
    if is_pushed_back:
        hub.run(base).job("test")
    hub.advance(hours=1)
    assert diagnose(sitegen, base, failing(), shas=() if is_pushed_back else (bad,))["verdict"] == "new"


@pytest.mark.parametrize(("count", "verdict"), [(150, "upstream"), (201, "unknown")])
def test_failures_that_were_not_read_are_not_excused(hub, sitegen, count, verdict):
    log = "".join(failing(test=f"test_{n}") for n in range(count))
    assert diagnose(sitegen, trunk(hub, "rR", log), log)["verdict"] == verdict


@pytest.mark.parametrize(("tries", "verdict"), [(2, "flaky"), (6, "unknown")])
def test_one_flake_does_not_explain_many_failed_retries(hub, sitegen, tries, verdict):
    *_, base = (reported(hub, each) for each in (*[PASSES] * 14, FLAKES))
    pull, run = hub.pull("head", base.sha), hub.run("head", event="pull_request")
    run.job("test", "failure", failing())
    retries = failure("OSError: no till", "rerunFailure") * (tries - 1)
    report = junit(case("test_add", failure("OSError: no till"), retries, suite="shop.TestCart"))
    run.artifact("junit", zipped({"junit.xml": report}))
    [job] = json.loads(sitegen("diagnose", "--pr", pull.number, "--json").stdout)["jobs"]
    assert job["verdict"] == verdict


@pytest.mark.parametrize(("minutes", "listed"), [(0, ["lint"]), (60, ["lint", "test"])])
def test_a_job_that_ran_out_of_time_has_failed_but_one_that_fail_fast_stopped_has_not(
    hub, sitegen, minutes, listed
):
    pull, run = hub.pull("head", trunk(hub, "G")), hub.run("head", event="pull_request")
    run.job("lint", "failure", step("mypy", NEW_TYPE_ERROR))
    hub.advance(minutes=minutes)
    run.job("test", "cancelled", "##[error]The operation was canceled.")
    jobs = json.loads(sitegen("diagnose", "--pr", pull.number, "--json").stdout)["jobs"]
    assert sorted(job["name"] for job in jobs) == listed
    assert all("timeout-minutes" in job["reason"] for job in jobs if job["name"] == "test")


def test_on_trunk_the_failures_before_a_hang_are_read(hub, sitegen):
    hub.run(ended_as="cancelled").job("test", "cancelled", failing() + "##[error]The operation was canceled.")
    sitegen("build")
    assert [test["name"] for test in sitegen.tests()] == ["test_add"]


def test_the_first_bad_commit_may_be_older_than_the_runs_that_are_compared(hub, sitegen):
    trunk(hub, "g")
    first = trunk(hub, "R")
    for _ in range(5):
        hub.advance(days=5)
        base = trunk(hub, "R")
    sitegen("sync")
    assert f"has done since {first[:7]} (2 Mar 2026). " in diagnose(sitegen, base, failing())["reason"]


def test_an_old_flake_is_an_excuse_until_it_is_likely_to_be_cured(hub, sitegen):
    for outcome in (FLAKES, *[PASSES] * 30):
        hub.advance(days=1)
        base = reported(hub, outcome)
    sitegen("sync")
    assert diagnose(sitegen, base.sha, failing())["verdict"] == "flaky"


HANDLED = "\nDuring handling of the above exception, another exception occurred:\n\n"


@pytest.mark.parametrize(
    ("log", "verdict"),
    [
        (failing() + "!!!!! stopping after 1 failures !!!!!", "unknown"),
        (
            failing().removesuffix("=======\n") + HANDLED + traceback("NameError: name 'x' is not defined"),
            "new",
        ),
    ],
    ids=["the rest never ran", "a bug in its handler"],
)
def test_a_flake_hides_no_bug_that_comes_after_it(hub, sitegen, log, verdict):
    assert diagnose(sitegen, known_flake(hub, sitegen), step("pytest", log))["verdict"] == verdict


def test_a_flake_on_the_rerun_does_not_hide_the_first_attempts_error(hub, sitegen):
    pull, run = hub.pull("head", known_flake(hub, sitegen)), hub.run("head", event="pull_request")
    for run.attempt, error in ((1, "KeyError: 'sku'"), (2, "OSError: no till")):
        hub.advance(minutes=10)
        run.job("test", "failure", failing(error))
    [job] = json.loads(sitegen("diagnose", "--pr", pull.number, "--json").stdout)["jobs"]
    assert (job["verdict"], job["headline"]) == ("new", "KeyError: 'sku'")


@pytest.mark.parametrize(("flakes", "verdict"), [(1, "flaky"), (8, "new")])
def test_a_flake_that_keeps_to_one_job_is_no_excuse_in_another(hub, sitegen, flakes, verdict):
    for outcome in (FLAKES, PASSES) * flakes:
        reported(hub, outcome, name="test (3.14)")
        base = reported(hub, PASSES, name="test (3.11)")
    sitegen("sync")
    assert diagnose(sitegen, base.sha, failing(), "test (3.11)")["verdict"] == verdict

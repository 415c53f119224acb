"""A pull request's reports and logs, as `diagnose` and the costs read them."""

import json

import pytest

from tests.support import case, failure, flake, junit, traceback, zipped

SUITE = "shop.TestCart"
FLAKE, BUG = "OSError: no till", "KeyError: 'sku'"
FLAKE_IN_REPORT = case("test_add", failure(FLAKE), suite=SUITE)
BUG_IN_REPORT = case("test_pay", failure(BUG), suite=SUITE)
FLAKE_IN_LOG = f"FAIL: test_add ({SUITE})\n{traceback(FLAKE)}\nRan 9 tests in 0.1s\n\nFAILED (errors=1)\n"
TYPE_ERROR = "shop/pay.py:9: error: Missing return statement  [return]"


def step(output):
    return f"##[group]Run tox\n##[endgroup]\n{output}\n##[error]Process completed with exit code 1.\n"


def upload(run, *cases, artifact="junit", **attributes):
    run.artifact(artifact, zipped({"junit.xml": junit(*cases, **attributes)}))


@pytest.fixture
def run(hub, sitegen):
    """The run of a pull request, whose trunk has a flaky `test_add`."""
    for outcome in (flake(FLAKE), ""):
        hub.advance(hours=1)
        base = hub.run()
        base.job("test")
        upload(base, case("test_add", outcome, suite=SUITE), case("test_pay", suite=SUITE))
    sitegen("sync")
    hub.advance(hours=1)
    hub.pull("head", base.sha)
    hub.requests.clear()
    return hub.run("head", event="pull_request", branch="change")


def diagnosed(sitegen):
    [job] = json.loads(sitegen("diagnose", "--pr", 1, "--json").stdout)["jobs"]
    return job


@pytest.mark.parametrize(
    ("cases", "log", "verdicts"),
    [
        ([FLAKE_IN_REPORT], step(FLAKE_IN_LOG), ["flaky"]),
        ([FLAKE_IN_REPORT, BUG_IN_REPORT], step(FLAKE_IN_LOG), ["new", "flaky"]),
        ([case("test_add", failure(BUG), suite=SUITE)], step(FLAKE_IN_LOG), ["new", "flaky"]),
        ([FLAKE_IN_REPORT], step(FLAKE_IN_LOG.replace(FLAKE, BUG)), ["new", "flaky"]),
        ([FLAKE_IN_REPORT], step(FLAKE_IN_LOG + TYPE_ERROR), ["new", "flaky"]),
        ([FLAKE_IN_REPORT], step(TYPE_ERROR), ["new", "flaky"]),
        ([FLAKE_IN_REPORT], None, ["unknown"]),
    ],
    ids=[
        "both show one failure",
        "a test only in the report",
        "another error in the report",
        "another error in the log",
        "a run-level error after the tests",
        "a run-level error alone",
        "no log",
    ],
)
def test_a_report_adds_to_the_log_and_hides_nothing(sitegen, run, cases, log, verdicts):
    run.job("test", "failure", log)
    upload(run, *cases)
    assert [each["verdict"] for each in diagnosed(sitegen)["failures"]] == verdicts


def test_a_retry_that_left_no_text_is_no_failure_of_its_own(sitegen, run):
    run.job("test", "failure", step(FLAKE_IN_LOG))
    upload(run, case("test_add", suite=SUITE), FLAKE_IN_REPORT, name="pytest", tests=1)
    assert diagnosed(sitegen)["verdict"] == "flaky"


def test_only_the_failed_jobs_latest_report_is_held_against_it(hub, sitegen, run):
    run.job("test", "failure", step("no tests"))
    upload(run, BUG_IN_REPORT)
    hub.advance(minutes=30)
    run.attempt = 2
    run.job("test", "failure", step(FLAKE_IN_LOG))
    run.job("docs", None)
    upload(run, BUG_IN_REPORT, artifact="junit-docs")
    assert [each["headline"] for each in diagnosed(sitegen)["failures"]] == [FLAKE]


def test_untrusted_reports_are_bounded_redacted_and_kept_out_of_the_history(hub, sitegen, run):
    secret = "ghp_" + "a1B2" * 9
    run.job("test", "failure", step(FLAKE_IN_LOG))
    run.artifact("junit-cut", zipped({"cut.xml": "<testsuite>"}))
    for number in range(30):
        cases = (case(f"test_{number}_{n}[{secret}]", failure(f"OSError: {secret}")) for n in range(60))
        upload(run, *cases, artifact=f"junit-{number}")
    job = diagnosed(sitegen)
    assert (len(job["failures"]), hub.count("/zip"), secret in str(job)) == (201, 20, False)
    sitegen("build", "--strict")
    assert [test["name"] for test in sitegen.tests()] == ["test_add"]
    assert "cut.xml" not in sitegen.text("status")


def test_costs_need_no_log_where_a_report_explains_the_job(hub, sitegen, run):
    run.job("test", "failure", step(FLAKE_IN_LOG))
    upload(run, FLAKE_IN_REPORT)
    sitegen("build")
    assert (sitegen.test("test_add")["cost"]["pulls"], hub.count("/logs")) == (1, 0)

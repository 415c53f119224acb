"""Jobs that ran the gate, whose report is the truth for the tests that it has."""

import json
import sqlite3
from contextlib import closing

import pytest

from sitegen.redaction import redact
from tests.support import case, disabled, failure, junit, skip, traceback, zipped

LINT = "shop/pay.py:9: error: Missing return statement  [return]"
BUG = "ValueError: no price"
BUG_IN_LOG = (
    f"FAIL: test_pay (tests.test_cart.TestCart)\n{traceback(BUG)}\nRan 2 tests in 0.1s\n\nFAILED (errors=1)"
)
MUTED = case("test_add", failure().replace("<failure>", '<failure muted="true">'))


def step(output):
    return f"##[group]Run tox\n##[endgroup]\n{output}\n##[error]Process completed with exit code 1.\n"


def gates_report(*cases, root="."):
    suite = f'<testsuite writer="sitegen gate" runner="pytest">{"".join(cases)}</testsuite>'
    return f'<testsuites name="sitegen gate" root="{root}">{suite}</testsuites>'


def gated_job(run, *cases, name="test", **fields):
    job = run.job(name, **fields)
    run.artifact(
        f"sitegen-gate-test-all-{job.id}-{len(run.artifacts):08}", zipped({"a.xml": gates_report(*cases)})
    )
    return job


def counts(sitegen, name):
    return tuple(sitegen.test(name)["results"].values())


def stored(sitegen, query):
    with closing(sqlite3.connect(sitegen.folder / ".sitegen/store.db")) as db:
        return db.execute(query).fetchone()[0]


@pytest.fixture(autouse=True)
def issues(hub):
    for name in ("test_add", "test_ship"):
        hub.issue(disabled(name))


@pytest.mark.parametrize("as_shown", ["", skip(), failure()])
@pytest.mark.parametrize("is_interrupted", [False, True])
def test_the_projects_own_report_adds_only_the_tests_that_the_gate_lacks(
    hub, sitegen, as_shown, is_interrupted
):
    run = hub.run()
    run.artifact(
        "junit", zipped({"own.xml": junit(case("test_add", as_shown), case("test_ship"), name="pytest")})
    )
    gated_job(run, MUTED)
    if is_interrupted:  # between the two artifacts
        for requests in range(1, 30):
            sitegen.configure(actions={"max_requests": requests})
            sitegen("sync")
            if stored(sitegen, "SELECT count(*) FROM downloads"):
                break
        assert stored(sitegen, "SELECT count(*) FROM downloads") == 1
        sitegen.configure()
    sitegen("build")
    assert (counts(sitegen, "test_add"), counts(sitegen, "test_ship")) == ((0, 1, 0), (1, 0, 0))


@pytest.mark.parametrize("as_shown", ["", skip(), failure()])
def test_an_import_of_both_reports_counts_a_test_once(sitegen, as_shown):
    sitegen.write("reports/a.xml", junit(case("test_add", as_shown), case("test_ship"), name="pytest"))
    sitegen.write("reports/b.xml", gates_report(MUTED))
    sitegen("import", "reports", "--job=test")
    sitegen("build")
    assert (counts(sitegen, "test_add"), counts(sitegen, "test_ship")) == ((0, 1, 0), (1, 0, 0))


def test_a_name_with_a_secret_is_one_test_in_both_reports(hub, sitegen):
    name, run = f"test_key[ghp_{'a1B2c3D4e5F6' * 3}]", hub.run()
    run.artifact("junit", zipped({"own.xml": junit(case(name, failure()), name="pytest")}))
    gated_job(run, case(redact(name), failure()))
    sitegen("build")
    assert counts(sitegen, redact(name)) == (0, 1, 0)


def test_other_jobs_and_a_second_gate_step_count(hub, sitegen):
    run = hub.run()
    job = gated_job(run, MUTED, name="test (linux)")
    run.artifact(f"sitegen-gate-test-{job.id}-again", zipped({"b.xml": gates_report(case("test_add"))}))
    run.job("test (windows)")
    run.artifact("junit-windows", zipped({"own.xml": junit(case("test_add"), name="pytest")}))
    sitegen("build")
    assert counts(sitegen, "test_add") == (2, 1, 0)


def test_both_reports_in_one_artifact(hub, sitegen):
    run = hub.run()
    run.job()
    run.artifact(
        "results", zipped({"a.xml": junit(case("test_add"), name="pytest"), "z.xml": gates_report(MUTED)})
    )
    sitegen("build")
    assert counts(sitegen, "test_add") == (0, 1, 0)


def test_a_red_job_has_its_log_read_and_no_failure_counts_twice(hub, sitegen):
    gated_job(hub.run(), MUTED, conclusion="failure", log=step(LINT))
    gated_job(hub.run(), MUTED, case("test_pay", failure(BUG)), conclusion="failure", log=step(BUG_IN_LOG))
    sitegen("build")
    assert (counts(sitegen, "test_add"), counts(sitegen, "test_pay")) == ((0, 2, 0), (0, 1, 0))
    assert stored(sitegen, "SELECT count(*) FROM failures WHERE test_id IS NULL") == 1


@pytest.mark.parametrize(
    ("cases", "log", "blamed"),
    [
        ([], LINT, [None]),
        ([case("test_pay", failure(BUG))], BUG_IN_LOG, ["test_pay"]),
        ([case("test_pay", failure(BUG))], LINT, ["test_pay", None]),
    ],
)
def test_a_pull_request_is_not_blamed_for_a_muted_failure(hub, sitegen, cases, log, blamed):
    base = hub.run()
    gated_job(base, case("test_add"), case("test_pay"))
    sitegen("sync")
    hub.advance(hours=1)
    pull = hub.pull("head", base.sha)
    run = hub.run("head", event="pull_request", branch="change")
    gated_job(run, MUTED, *cases, conclusion="failure", log=step(log))
    run.artifact("junit", zipped({"own.xml": junit(MUTED, *cases, name="pytest")}))
    [job] = json.loads(sitegen("diagnose", "--pr", pull.number, "--json").stdout)["jobs"]
    assert job["verdict"] == "new"
    assert [each["test"] and each["test"].split()[0] for each in job["failures"]] == blamed


def test_a_muted_failure_costs_no_pull_request(hub, sitegen):
    gated_job(hub.run(), MUTED, case("test_pay", failure(BUG)))
    run = hub.run("head", event="pull_request", branch="change", pull=7)
    gated_job(run, MUTED, case("test_pay", failure(BUG)), conclusion="failure", log=step(BUG_IN_LOG))
    sitegen("build")
    jobs = stored(sitegen, "SELECT jobs FROM pull_runs")
    assert (jobs.count("test_add"), jobs.count("test_pay")) == (0, 1)

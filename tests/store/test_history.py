import sqlite3
from contextlib import closing

from tests.fake_github.world import stamp
from tests.support import case, failure, junit, traceback

FAILS = case("test_add", failure())


def failed(sitegen):
    sitegen("build", "--offline")
    return sum(test["results"]["failed"] for test in sitegen.tests())


def test_importing_again_changes_nothing_and_other_runs_count(sitegen):
    report = sitegen.write("a.xml", junit(FAILS))
    sitegen("import", report)
    assert failed(sitegen) == 1
    before = sitegen.files()
    assert "already had 1" in sitegen("import", sitegen.write("copy.xml", junit(FAILS))).stdout
    assert (failed(sitegen), sitegen.files()) == (1, before)
    for flags in (
        ["--run=1"],
        ["--run=2"],
        ["--run=2"],
        ["--run=2", "--attempt=2"],
        ["--run=2", "--platform=mac"],
    ):
        sitegen("import", report, *flags)
    assert failed(sitegen) == 5


def test_a_file_is_dated_by_its_own_timestamp(sitegen):
    sitegen("import", sitegen.write("a.xml", junit(FAILS, timestamp="2026-02-03T23:30:00-02:00")))
    assert failed(sitegen) == 1
    assert sitegen.json("api/v1/tests.json")["data_as_of"] == "2026-02-04T01:30:00Z"


def test_another_branch_is_no_evidence(sitegen):
    sitegen.add_results(FAILS, branch="feature")
    assert failed(sitegen) == 0
    sitegen.add_results(FAILS, branch="main")
    assert failed(sitegen) == 1


def test_a_log_adds_nothing_that_its_jobs_report_has(sitegen):
    log = sitegen.write("job/a.log", f"FAIL: test_add (TestCart)\n{traceback('OSError: no till')}")
    sitegen.write("job/b.xml", junit(FAILS))
    sitegen("import", "job", "--run=1")
    assert failed(sitegen) == 1
    sitegen("import", log, "--run=2")
    assert failed(sitegen) == 2


def test_every_failure_is_kept_but_only_the_newest_texts(sitegen):
    for port in range(1000, 1008):
        sitegen.add_results(case("test_add", failure(f"OSError: port {port} is taken")))
    assert failed(sitegen) == 8
    assert sitegen.json("api/v1/signatures.json")["signatures"][0]["failures"] == 8
    assert "port 1007" in sitegen.text(sitegen.test("test_add")["url"])
    with closing(sqlite3.connect(".sitegen/store.db")) as db:
        assert db.execute("SELECT count(*) FROM samples").fetchone() == (3,)


def test_retention_drops_old_results_but_never_what_was_just_imported(hub, sitegen):
    sitegen.configure(history={"retention_days": 30})
    sitegen.add_results(FAILS, at="2020-01-01T00:00:00Z")
    sitegen.add_results(FAILS)
    assert failed(sitegen) == 2
    sitegen.add_results(FAILS, hours=24 * 20)
    assert failed(sitegen) == 2
    hub.advance(days=20)
    sitegen.add_results(case("test_add"), at=stamp(hub.now))
    assert failed(sitegen) == 1

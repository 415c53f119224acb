import random
from datetime import timedelta

import pytest

from sitegen.collect.clickhouse import queries
from tests.clickhouse.engine import Engine, documented_table
from tests.fake_github.world import stamp
from tests.support import Sitegen, case, disabled, failure, flake, junit, skip, traceback

pytestmark = pytest.mark.clickhouse

SUITE = "tests.test_cart.TestCart"


@pytest.fixture
def engine(tmp_path, sitegen):
    with Engine(tmp_path / "engine") as running:
        running.run(documented_table())
        sitegen.configure(clickhouse={"url": running.url})
        yield running


def add_job(engine, hub, attempts, job_name="test (linux)", at=None, **fields):
    """`attempts`: a name, a status and a message for each."""
    number, at = next(hub.ids), int((at or hub.now).timestamp())
    job = {"time": at, "job_id": str(number), "job_name": job_name, "commit": f"{number:07}", "suite": SUITE}
    rows = [
        job | {"name": name, "status": status, "message": text} | fields for name, status, text in attempts
    ]
    engine.insert("test_results", rows)
    return job


def passed(name):
    return name, "passed", ""


def failed(name, error="KeyError: 'sku'"):
    return name, "failed", traceback(error)


def totals(sitegen, name):
    found = sitegen.test(name)["results"]
    return found["passed"], found["failed"], found["skipped"]


def test_junit_and_clickhouse_give_the_same_report(hub, sitegen, engine, tmp_path, monkeypatch):
    for name in ("test_mended", "test_gone", "test_skipped", "test_rows"):
        hub.issue(disabled(name))
    cited = hub.issue("The cart loses items", labels=())
    dice, reports = random.Random(1), []
    for step in range(44):
        hub.advance(hours=11)
        for job_name in ("test (linux)", "test (windows)", "rerun_disabled_tests (linux)"):
            outcomes = {
                "test_a_steady": "pass",
                "test_flaky": dice.choice(["pass", "pass", "flake"]),
                "test_broken": "fail" if step > 38 and "windows" in job_name else "pass",
                "test_skipped": "skip",
                "test_cited": "cite",
                "test_rows[1]": "pass",
                "test_rows[2]": "skip",
            } | ({"test_gone": "pass"} if step < 4 else {})
            spelled = {
                "pass": lambda name: ([case(name)], [passed(name)]),
                "fail": lambda name: ([case(name, failure("OSError: é"))], [failed(name, "OSError: é")]),
                "flake": lambda name: ([case(name, flake())], [failed(name), passed(name)]),
                "skip": lambda name: ([case(name, skip())], [(name, "skipped", "disabled")]),
                "cite": lambda name: ([case(name, skip(cited.url))], [(name, "skipped", cited.url)]),
            }
            pairs = [spelled[outcome](name) for name, outcome in outcomes.items()]
            if "rerun" in job_name:
                pairs = [spelled["pass"]("test_mended")] * 10
            job = add_job(engine, hub, [row for _, rows in pairs for row in rows], job_name)
            reports.append((junit(*(each for cases, _ in pairs for each in cases)), job, stamp(hub.now)))
    sitegen("build")

    other = Sitegen(hub, tmp_path / "other")
    other.configure(actions={"enabled": False})
    monkeypatch.chdir(other.folder)
    for xml, job, at in reports:
        flags = "--job", job["job_name"], "--commit", job["commit"], "--at", at
        other("import", other.write("report.xml", xml), *flags)
    other("build")

    verdicts = {test["name"]: test["verdict"] for test in sitegen.tests()}
    assert {"fixed", "gone", "flaky", "broken", "unknown"} == set(verdicts.values())
    assert "test_cited" in verdicts
    documents = [path for path in other.files() if path.endswith(".json") and not path.startswith(".")]
    ours, theirs = ({path: site.json(path) for path in documents} for site in (sitegen, other))
    for test in (*ours["api/v1/tests.json"]["tests"], *theirs["api/v1/tests.json"]["tests"]):
        del test["failed_runs"]  # only a report has the order of tests
    assert ours == theirs


def test_a_late_row_counts_once_and_quiet_days_are_not_read_again(hub, sitegen, engine):
    hub.issue(disabled("test_add"))
    add_job(engine, hub, [failed("test_add")])
    sitegen("build")
    add_job(engine, hub, [passed("test_add")], at=hub.now - timedelta(days=9))
    for _ in range(2):
        sitegen("build")
        assert totals(sitegen, "test_add") == (1, 1, 0)

    engine.run("ALTER TABLE test_results UPDATE inserted = time WHERE 1 SETTINGS mutations_sync = 1")
    engine.requests.clear()
    assert "0 days with new results" in sitegen("build").output
    assert sum("test_results" in sql for sql, _ in engine.requests) == 1
    assert totals(sitegen, "test_add") == (1, 1, 0)


def test_a_test_that_comes_to_matter_gets_its_past(hub, sitegen, engine):
    for _ in range(3):
        add_job(engine, hub, [passed("test_add"), passed("test_other")], inserted=int(hub.now.timestamp()))
        hub.advance(days=1)
    sitegen("sync")
    hub.issue(disabled("test_other"))
    sitegen("build")
    assert totals(sitegen, "test_other") == (3, 0, 0)


def test_more_tests_than_one_query_can_name(hub, sitegen, engine, monkeypatch):
    monkeypatch.setattr(queries, "_BATCH", 500)
    names = [f"test_{n}" for n in range(600)]
    hub.issue(disabled("*"))
    add_job(engine, hub, [attempt(name) for name in names for attempt in (failed, passed)])
    sitegen("build", "--strict")
    assert {
        (t["results"]["passed"], t["results"]["failed"]) for t in sitegen.tests() if t["name"] != "*"
    } == {(1, 1)}


def test_passes_before_a_failure_never_count_as_after_it(hub, sitegen, engine):
    hub.issue(disabled("test_add"))
    hub.advance(days=1)
    hub.now = hub.now.replace(hour=1)
    for attempts in [[passed("test_add")] * 10] * 40 + [[failed("test_add")]] + [[passed("test_add")]] * 3:
        hub.advance(minutes=1)
        add_job(engine, hub, attempts)
    sitegen("build")
    assert sitegen.test("test_add")["verdict"] != "fixed"
    assert totals(sitegen, "test_add") == (403, 1, 0)


def test_queries_only_read_and_hold_no_ones_text(hub, sitegen, engine):
    name = "test_x[');DROP TABLE test_results;--{a:String}]"
    add_job(engine, hub, [failed(name)], job_name="it's {linux}", url="javascript:alert(1)")
    sitegen("build")
    assert totals(sitegen, name) == (0, 1, 0)
    ours = [(sql, options) for sql, options in engine.requests if "test_results" in sql]
    assert ours
    assert all(
        options["readonly"] == "1" and "DROP" not in sql and "linux" not in sql for sql, options in ours
    )
    assert "javascript:" not in sitegen.html(sitegen.test(name)["url"])


def test_a_sync_cut_off_at_any_query_is_mended_by_the_next(hub, sitegen, engine):
    for _ in range(2):
        hub.advance(days=1)
        add_job(engine, hub, [failed("test_add"), passed("test_add")])
    sitegen("build")
    expected, queries = sitegen.tests(), len(engine.requests)
    for cut in range(1, queries + 1):
        engine.requests.clear()
        engine.fail_at = cut
        assert "ClickHouse could not be read" in sitegen("sync", "--store", f"{cut}.db").output
        engine.fail_at = None
        sitegen("build", "--store", f"{cut}.db")
        assert sitegen.tests() == expected


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"columns": {"suite": "clasname"}}, ["`clickhouse.columns.suite`", "clasname"]),
        ({"table": "nothing"}, ["`clickhouse.table`", "nothing"]),
        ({"where": "brunch = 'main'"}, ["`clickhouse.where`", "brunch"]),
        ({"url": "http://127.0.0.1:9"}, ["cannot be reached"]),
    ],
)
def test_a_fault_is_named_and_the_site_keeps_what_it_had(hub, sitegen, engine, settings, said):
    add_job(engine, hub, [failed("test_add")])
    sitegen("sync")
    sitegen.configure(clickhouse={"url": engine.url} | settings)
    output = " ".join(sitegen("build").output.split())
    assert all(words in output for words in said), output
    assert totals(sitegen, "test_add") == (0, 1, 0)
    assert "Results are as last read" in sitegen.text("status")
    assert "127.0.0.1" not in sitegen.text("status")


def test_the_password_comes_from_the_environment(sitegen, engine, monkeypatch):
    engine.password = "open sesame"
    assert "refused CLICKHOUSE_USER" in sitegen("sync").output
    monkeypatch.setenv("CLICKHOUSE_PASSWORD", engine.password)
    assert "ClickHouse: 0 days" in sitegen("sync").output


def test_a_failure_that_a_days_cap_cuts_off_still_counts_against_a_fix(hub, sitegen, engine, monkeypatch):
    monkeypatch.setattr(
        queries, "FAILURES", queries.FAILURES.replace(f"LIMIT {queries.FAILURES_KEPT}", "LIMIT 1")
    )
    hub.issue(disabled("test_add"))
    for _ in range(3):
        hub.advance(days=1)
        add_job(engine, hub, [passed("test_add")] * 60)
    for name in ("test_add", "test_other"):
        hub.advance(hours=1)
        add_job(engine, hub, [failed(name)])
    sitegen("build")
    assert (totals(sitegen, "test_add"), sitegen.test("test_add")["verdict"]) == ((180, 1, 0), "unknown")

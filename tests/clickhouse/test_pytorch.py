from datetime import timedelta

import pytest

from tests.clickhouse import pytorch_tables
from tests.clickhouse.engine import Engine
from tests.support import disabled

pytestmark = pytest.mark.clickhouse

HOME = "pytorch/pytorch"
TABLES = ["tests.all_test_runs", "default.workflow_job", "default.workflow_run"]
RETRIED = {"rerun": [{"message": "KeyError: 'sku'", "text": ""}]}


@pytest.fixture
def engine(tmp_path, sitegen):
    with Engine(tmp_path / "engine") as running:
        for statement in pytorch_tables.STATEMENTS:
            running.run(statement)
        running.run("SYSTEM STOP MERGES")  # the replaced rows of a job stay, as they do for a while
        sitegen.configure(convention="pytorch", clickhouse={"url": running.url, "preset": "pytorch"})
        yield running


def add_job(engine, hub, tests, event="push", branch="main", head=HOME, repository=HOME, run_age=timedelta()):
    """A run with one job, which was queued a day before it started. `tests`: each name's outcome."""
    run_id, job_id, queued = next(hub.ids), next(hub.ids), hub.now - timedelta(days=1)
    run = {
        "id": run_id,
        "event": event,
        "head_branch": branch,
        "created_at": f"{queued - run_age:%F %T}",
        "repository": {"full_name": repository},
        "head_repository": {"full_name": head},
    }
    job = {
        "id": job_id,
        "run_id": run_id,
        "name": "linux-jammy-rocm / test",
        "head_branch": branch,
        "url": f"https://api.github.com/repos/{repository}/actions/jobs/{job_id}",
    }
    for started in (queued, hub.now):
        engine.insert("default.workflow_run", [run])
        engine.insert("default.workflow_job", [job | {"started_at": f"{started:%F %T}"}])
    shared = {"classname": "TestOpsCUDA", "file": "test_ops.py", "job_id": job_id, "workflow_id": run_id}
    engine.insert("tests.all_test_runs", [shared | {"name": name} | tests[name] for name in tests])


def totals(sitegen):
    results = {test["name"]: test["results"] for test in sitegen.tests()}
    return {name: (each["passed"], each["failed"], each["skipped"]) for name, each in results.items()}


def test_select_on_three_tables_is_enough(hub, sitegen, engine):
    hub.issue(disabled("test_add", "TestOps"))
    hub.advance(hours=1)
    outcome = [{"message": "OSError", "text": "OSError: no till", "type": ""}]
    tests = {
        "test_add_cuda_float32": RETRIED,
        "test_add_cuda_int8": {},
        "test_add_cuda_int16": {"failure": outcome},
        "test_add_cuda_int32": {"error": outcome},
        "test_add_cuda_int64": {"skipped": outcome},
    }
    add_job(engine, hub, tests)
    engine.allow_only(*(f"SELECT ON {table}" for table in TABLES))
    sitegen("build", "--strict")
    assert [totals(sitegen)[name] for name in tests] == [
        (1, 1, 0),
        (1, 0, 0),
        (0, 1, 0),
        (0, 1, 0),
        (0, 0, 1),
    ]
    assert "rocm" in sitegen.text(sitegen.test("test_add_cuda_float32")["url"])


def test_only_trunk_counts(hub, sitegen, engine):
    trunk = {
        "test_push": {},
        "test_schedule": {"event": "schedule"},
        "test_dispatch": {"event": "workflow_dispatch"},
        "test_old_run_started_again": {"run_age": timedelta(days=29)},
    }
    others = {
        "test_pull": {"event": "pull_request", "head": "stranger/pytorch"},
        "test_pull_target": {"event": "pull_request_target", "head": "stranger/pytorch"},
        "test_review": {"event": "pull_request_review", "head": "stranger/pytorch"},
        "test_chained": {"event": "workflow_run"},
        "test_comment": {"event": "issue_comment"},
        "test_bot": {"event": "repository_dispatch"},
        "test_ciflow": {"branch": "ciflow/trunk/123"},
        "test_release": {"branch": "release/2.9"},
        "test_restart": {"event": "workflow_dispatch", "branch": "trunk/0a1b2c3"},
        "test_sibling": {"repository": "pytorch/vision", "head": "pytorch/vision"},
    }
    for name, run in (trunk | others).items():
        add_job(engine, hub, {name: RETRIED}, **run)
    sitegen("build", "--strict")
    assert totals(sitegen) == dict.fromkeys(trunk, (1, 1, 0))


def test_runs_that_the_dictionary_has_yet_to_learn(hub, sitegen, engine):
    engine.run("SYSTEM RELOAD DICTIONARY default.event_of_run")
    add_job(engine, hub, {"test_push": RETRIED})
    add_job(engine, hub, {"test_pull": RETRIED}, event="pull_request", head="stranger/pytorch")
    sitegen("build", "--strict")
    assert totals(sitegen) == {"test_push": (1, 1, 0)}


@pytest.mark.parametrize("withheld", TABLES)
def test_a_table_that_may_not_be_read_is_named(sitegen, engine, withheld):
    engine.allow_only(*(f"SELECT ON {table}" for table in TABLES if table != withheld))
    said = " ".join(sitegen("build").output.split())
    assert f"CLICKHOUSE_USER lacks a privilege. Grant it `SELECT ON {withheld}`." in said


def test_a_privilege_that_an_alias_needs_is_named_and_the_account_is_not(hub, sitegen, engine):
    add_job(engine, hub, {"test_push": RETRIED})
    engine.allow_only("SELECT ON *.*")
    where = "t.job_id IN (SELECT id FROM default.workflow_job WHERE workflow_event = 'push')"
    sitegen.configure(clickhouse={"url": engine.url, "preset": "pytorch", "where": where})
    sitegen("build")
    assert "Grant it `dictGet ON default.event_of_run`." in sitegen.text("status")
    assert "default:" not in sitegen.text("status")

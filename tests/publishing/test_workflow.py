import json
import math
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import yaml

from tests.fake_github import TOKEN
from tests.publishing.support import FIRST_RELEASE, SOURCE, workflow
from tests.support import ROOT, case, disabled, failure, flake, junit, zipped


@pytest.fixture(params=["workflow", "first release", "action"])
def jobs(request, sitegen, repository):
    sitegen("init", "--from", SOURCE, "--quarantine")
    if request.param == "action":
        steps = [
            {"uses": "actions/checkout@v7"},
            *yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"],
            {"uses": "actions/upload-pages-artifact@v5", "with": {"path": "${{ inputs.out }}"}},
            {"uses": "actions/deploy-pages@v5"},
        ]
        return {"name": "sitegen", "jobs": {"build": {"steps": steps}}}
    return workflow() if request.param == "workflow" else workflow(folder=FIRST_RELEASE)


def add_failure(hub):
    run = hub.run()
    run.job(conclusion="failure")
    return run.artifact("junit", zipped({"a.xml": junit(case("test_add", failure()))}))


def links_in(issue, runner):
    bodies = (comment.fields["body"] for comment in issue.comments)
    return [body.rpartition(f"{runner.base_url}/")[2] for body in bodies if runner.base_url in body]


def failures_on(runner):
    return sum(
        test["results"]["failed"]
        for test in json.loads((runner.deployed / "api/v1/tests.json").read_bytes())["tests"]
    )


def test_first_build_incremental_build_and_a_lost_cache(hub, runner, jobs):
    issue, expiring = hub.issue(disabled("test_pay"), "cc @dev-a"), add_failure(hub)
    assert runner.run(jobs), runner.log
    first_files = {path.relative_to(runner.deployed) for path in runner.deployed.rglob("*")}
    assert "2 tests (1 disabled)" in runner.summary.read_text()

    expiring.expired = True  # from here on, only the store knows of this failure
    add_failure(hub)
    issue.retitle(disabled("test_payment"))
    issue.edit("")
    assert runner.run(jobs), runner.log
    assert (failures_on(runner), hub.count(f"{expiring.id}/zip")) == (2, 1)

    hub.caches.clear()
    forged = hub.run(workflow="sitegen", event="pull_request", fork="stranger/widgets").artifact(
        "sitegen-store", b""
    )
    foreign = hub.run(workflow="Docs").artifact("sitegen-store", b"")
    assert runner.run(jobs), runner.log
    assert "Restored the backup" in runner.log
    assert (failures_on(runner), hub.count(f"({forged.id}|{foreign.id})/zip")) == (2, 0)
    assert [path for path in first_files if not (runner.deployed / path).exists()] == []
    assert len(links_in(issue, runner)) == ("link" in jobs["jobs"])
    written = [content for _, _, files in hub.caches.values() for content in files.values()]
    written += [path.read_bytes() for path in runner.deployed.rglob("*") if path.is_file()]
    assert not any(TOKEN.encode() in content for content in (*written, runner.log.encode()))


def test_bad_days(hub, sitegen, repository, runner):
    sitegen("init", "--from", SOURCE)
    jobs, build, trim = workflow(), ["build", "deploy"], "trim-cache"
    add_failure(hub)
    assert runner.run(jobs, only=build)

    hub.fail("forbidden", match="Search")
    assert not runner.run(jobs, only=build)
    assert len(hub.caches) == 2  # saved all the same

    hub.caches[max(hub.caches)][2]["store.db"] = b"damaged"
    assert runner.run(jobs, only=[*build, trim])
    kept = hub.caches[max(hub.caches)][2]
    assert (failures_on(runner), b"damaged" in kept.values(), len(hub.caches)) == (1, True, 2)

    hub.caches[max(hub.caches)][2]["store.db"] = b""
    assert runner.run(jobs, only=[*build, trim])
    assert failures_on(runner) == 1

    hub.caches.clear()
    hub.fail("forbidden", match="/actions/artifacts$", times=math.inf)
    assert not runner.run(jobs, only=build)
    assert hub.caches == {}  # an empty store must not hide the backup that could not be reached

    hub.faults.clear()
    hub.runs[1].artifacts[0].expired = True
    assert runner.run(jobs, only=build)
    assert "::warning title=sitegen::History was lost" in runner.log
    assert "History was lost" in (runner.deployed / "status/index.html").read_text()


@pytest.mark.parametrize("folder", [".github/workflows", FIRST_RELEASE], ids=["workflow", "first release"])
def test_a_diagnosis_reaches_the_site_without_the_store_being_saved(hub, sitegen, runner, folder):
    sitegen("init", "--from", SOURCE, "--diagnose")
    pull = hub.pull("head", "base")
    run = hub.run("head", event="pull_request", fork="stranger/widgets")
    run.job("test", "failure", "OSError: no till")
    forged = {
        "number": 99,
        "title": "",
        "url": "",
        "commit": "",
        "at": "2026-03-02T00:00:00Z",
        "jobs": [],
        "pending": [],
    }
    run.artifact("sitegen-diagnosis", zipped({"diagnosis.json": json.dumps(forged)}))
    event = {
        "workflow_run": {
            "head_sha": "head",
            "head_branch": "main",
            "head_repository": {"owner": {"login": "stranger"}},
        }
    }
    runner.environment["GITHUB_EVENT_PATH"] = str(sitegen.write("event.json", json.dumps(event)))
    assert runner.run(workflow("sitegen-diagnose", folder), "workflow_run"), runner.log
    assert (len(pull.thread.comments), hub.caches) == (1, {})
    assert runner.run(workflow(), only=["build", "deploy"])
    assert [path.name for path in (runner.deployed / "pulls").iterdir() if path.is_dir()] == [
        str(pull.number)
    ]


def test_what_a_run_for_an_issue_learns_outlasts_the_cache_that_it_cannot_save(hub, runner, jobs):
    assert runner.run(jobs), runner.log
    issue, artifact = hub.issue(disabled("test_tpyo")), add_failure(hub)
    assert runner.run(jobs, "issues"), runner.log
    [first_page] = [path.relative_to(runner.deployed) for path in runner.deployed.glob("tests/*tpyo*")]
    if "served" in str(jobs):  # the first release's workflow leaves the link to its next run
        assert links_in(issue, runner) == [f"{first_page}/"]

    issue.retitle(disabled("test_typo"))
    for event in ("issues", "issues", "schedule"):
        assert runner.run(jobs, event), runner.log
    assert "test_typo" in (runner.deployed / first_page / "index.html").read_text()
    assert (hub.count(f"{artifact.id}/zip"), len(hub.caches)) == (1, 2)
    if "trim-cache" in jobs["jobs"]:
        assert [run.event for run in hub.runs if run.workflow == "sitegen" and run.artifacts] == [
            "schedule",
            "issues",
        ]


@pytest.mark.parametrize("folder", [".github/workflows", FIRST_RELEASE], ids=["workflow", "first release"])
@pytest.mark.parametrize("has_backup", [True, False])
def test_an_issue_that_a_person_undid_is_not_filed_again(hub, sitegen, runner, folder, has_backup):
    sitegen("init", "--from", SOURCE, "--quarantine")
    jobs = workflow(folder=folder)
    assert runner.run(jobs, only=["build"]), runner.log
    for _ in range(3):
        run = hub.run()
        run.job()
        run.artifact("junit", zipped({"a.xml": junit(case("test_add", flake()))}))
    assert runner.run(jobs, "issues", only=["build"]), runner.log
    if not has_backup:
        runner.record.artifacts.clear()
    hub.issues[1].retitle("test_add needs a look")
    hub.issues[1].unlabel("skipped")
    for event in ("issues", "schedule"):
        assert runner.run(jobs, event, only=["build"]), runner.log
        assert (len(hub.issues), "nothing to do" in runner.log) == (1, True)


def test_a_rebuild_reaches_readers_when_pages_keeps_the_commits_first_deployment(hub, sitegen, runner):
    sitegen("init", "--from", SOURCE)
    assert runner.run(workflow()), runner.log
    assert hub.dispatches == []

    runner.keeps_first_deployment, issue = True, hub.issue(disabled("test_add"))
    assert runner.run(workflow()), runner.log
    assert (hub.dispatches, issue.comments) == (["sitegen.yml"], [])
    assert runner.run(workflow(), "workflow_dispatch"), runner.log
    [page] = links_in(issue, runner)
    assert (runner.deployed / page / "index.html").exists()

    jobs = workflow()
    del jobs["jobs"]["deploy"]["steps"][-2]  # now no deployment takes
    assert not runner.run(jobs, "workflow_dispatch")
    assert "still serves the data of" in runner.log
    assert hub.dispatches == ["sitegen.yml"]


@pytest.mark.parametrize(
    ("status", "may_deploy", "is_served"), [(200, False, False), (401, True, True), (503, False, False)]
)
def test_a_server_that_answers_every_path_alike(sitegen, status, may_deploy, is_served):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"--base-url=http://127.0.0.1:{server.server_port}"
        check = sitegen("pages", "check", address, exit_code=None)
        confirm = sitegen("pages", "confirm", address, "--as-of=2026-03-02T09:00:00Z", exit_code=None)
        server.shutdown()
    assert (check.exit_code == 0, confirm.exit_code == 0) == (may_deploy, is_served)


def test_the_backup_is_found_after_the_default_branch_is_renamed(hub, sitegen, runner):
    sitegen("init", "--from", SOURCE)
    expiring = add_failure(hub)
    assert runner.run(workflow()), runner.log
    expiring.expired = True
    hub.rename_default_branch("line")
    add_failure(hub)
    assert runner.run(workflow()), runner.log
    assert failures_on(runner) == 2

import json
import math
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from sitegen.starter import origins
from tests.fake_github import TOKEN
from tests.publishing.runner import BASE_URL, Runner
from tests.support import ROOT, case, disabled, failure, junit, missing, zipped

SOURCE = "git+https://example.com/tools/sitegen@abc123"


@pytest.fixture
def repository(sitegen, tmp_path, monkeypatch):
    folder = tmp_path / "repository"
    subprocess.run(["git", "init", "-q", folder], check=True)
    monkeypatch.chdir(folder)
    subprocess.run(["git", "remote", "add", "origin", "git@github.com:acme/widgets.git"], check=True)
    return folder


def jobs_of(repository, name="sitegen"):
    workflow = yaml.safe_load((repository / f".github/workflows/{name}.yml").read_text())
    return [job["steps"] for job in workflow["jobs"].values()]


@pytest.fixture(params=["workflow", "action"])
def jobs(request, sitegen, repository):
    sitegen("init", "--from", SOURCE)
    publish = {"uses": "actions/upload-pages-artifact@v5", "with": {"path": "${{ inputs.out }}"}}
    steps = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
    return jobs_of(repository) if request.param == "workflow" else [[*steps, publish]]


@pytest.fixture
def runner(hub, repository, tmp_path):
    return Runner(hub, repository, tmp_path)


def add_failure(hub):
    run = hub.run()
    run.job(conclusion="failure")
    return run.artifact("junit", zipped({"a.xml": junit(case("test_add", failure()))}))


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
    assert [comment.fields["body"].count(BASE_URL) for comment in issue.comments] == [3] * (len(jobs) > 1)
    written = [content for _, _, files in hub.caches.values() for content in files.values()]
    written += [path.read_bytes() for path in runner.deployed.rglob("*") if path.is_file()]
    assert not any(TOKEN.encode() in content for content in (*written, runner.log.encode()))


def test_bad_days(hub, sitegen, repository, runner):
    sitegen("init", "--from", SOURCE)
    build, *_, trim = jobs_of(repository)
    add_failure(hub)
    assert runner.run([build])

    hub.fail("forbidden", match="Search")
    assert not runner.run([build])
    assert len(hub.caches) == 2  # saved all the same

    hub.caches[max(hub.caches)][2]["store.db"] = b"damaged"
    assert runner.run([build, trim])
    kept = hub.caches[max(hub.caches)][2]
    assert (failures_on(runner), b"damaged" in kept.values(), len(hub.caches)) == (1, True, 2)

    hub.caches[max(hub.caches)][2]["store.db"] = b""
    assert runner.run([build, trim])
    assert failures_on(runner) == 1

    hub.caches.clear()
    hub.fail("forbidden", match="/actions/artifacts$", times=math.inf)
    assert not runner.run([build])
    assert hub.caches == {}  # an empty store must not hide the backup that could not be reached

    hub.faults.clear()
    hub.runs[1].artifacts[0].expired = True
    assert runner.run([build])
    assert "::warning title=sitegen::History was lost" in runner.log
    assert "History was lost" in (runner.deployed / "status/index.html").read_text()


def test_a_diagnosis_reaches_the_site_without_the_store_being_saved(
    hub, sitegen, repository, runner, tmp_path
):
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
    diagnosing = Runner(hub, repository, tmp_path, "sitegen diagnose", "workflow_run")
    diagnosing.environment["GITHUB_EVENT_PATH"] = str(sitegen.write("event.json", json.dumps(event)))
    assert diagnosing.run(jobs_of(repository, "sitegen-diagnose")), diagnosing.log
    assert (len(pull.thread.comments), hub.caches) == (1, {})
    assert runner.run(jobs_of(repository)[:1])
    assert [path.name for path in (runner.deployed / "pulls").iterdir() if path.is_dir()] == [
        str(pull.number)
    ]


@pytest.mark.parametrize(
    "flags",
    [
        ["--from", SOURCE],
        ["--quarantine", "--rerun", "--diagnose"],
        ["--repo", "other/project", "--quarantine"],
    ],
)
@pytest.mark.parametrize("linter", ["actionlint", "zizmor"])
def test_the_workflows_pass_the_linters(sitegen, repository, flags, linter):
    path = shutil.which(linter) or shutil.which(linter, path=Path(sys.executable).parent) or missing(linter)
    sitegen("init", *flags)
    arguments = ["--offline", ".github/workflows", ROOT / "action.yml"] if linter == "zizmor" else []
    done = subprocess.run([path, *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_with_clickhouse_the_workflow_installs_its_client_and_passes_its_secrets(sitegen, repository):
    (repository / "sitegen.yml").write_text("clickhouse:\n  url: http://127.0.0.1:9\n")
    assert "CLICKHOUSE_PASSWORD" in sitegen("init").stdout
    steps = {step.get("name"): step for step in jobs_of(repository)[0]}
    assert steps["Install sitegen"]["run"].endswith(" clickhouse-connect")
    assert steps["Build"]["env"]["CLICKHOUSE_PASSWORD"] == "${{ secrets.CLICKHOUSE_PASSWORD }}"


def test_init_overwrites_nothing_and_its_config_works(sitegen, repository):
    (repository / "content").mkdir()
    (repository / "content/index.md").write_text("Mine")
    output = sitegen("init").stdout
    assert "Kept your content/index.md" in output
    assert "SITEGEN_FROM" in output
    assert "https://acme.github.io/widgets/" in output
    sitegen("build", "--strict")
    assert "Mine" in (repository / "site/index.html").read_text()
    assert "--quarantine had no effect" in sitegen("init", "--quarantine").stdout
    assert "git URL" in sitegen("init", "--from", "sitegen", exit_code=2).stderr


def test_diagnose_follows_a_workflow_whose_name_looks_like_a_pattern(sitegen, repository):
    (repository / ".github/workflows").mkdir(parents=True, exist_ok=True)
    (repository / ".github/workflows/cpp.yml").write_text("name: C++ [linux]\non: pull_request\n")
    sitegen("init", "--diagnose")
    written = yaml.safe_load((repository / ".github/workflows/sitegen-diagnose.yml").read_text())
    assert r"C\+\+ \[linux\]" in written[True]["workflow_run"]["workflows"]


def test_init_installs_from_where_this_copy_came_without_its_password(
    sitegen, repository, tmp_path, monkeypatch
):
    record = {
        "url": "https://me:secret@example.com/tools/sitegen",
        "vcs_info": {"vcs": "git", "commit_id": "abc123"},
    }
    sitegen.write("packages/installed-1.dist-info/direct_url.json", json.dumps(record))
    sitegen.write("packages/installed-1.dist-info/METADATA", "Name: installed\nVersion: 1\n")
    monkeypatch.syspath_prepend(tmp_path / "packages")
    monkeypatch.setattr(origins, "DISTRIBUTION", "installed")
    sitegen("init")
    assert f'SITEGEN_FROM: "{SOURCE}"' in (repository / ".github/workflows/sitegen.yml").read_text()

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from sitegen.starter import origins
from tests.publishing.support import DOCS_WORKFLOW, LAST_RELEASE, SOURCE, git, workflow, write
from tests.support import ROOT, missing

THEIRS = ".github/workflows/docs.yml"
ACTIONS = ROOT / "action.yml", ROOT / "gate/action.yml"


@pytest.mark.parametrize(
    "flags",
    [
        ["--from", SOURCE],
        ["--quarantine", "--rerun", "--reproduce", "--diagnose"],
        ["--repo", "other/project", "--quarantine"],
        ["--pages-repo", "acme/health", "--rerun", "--diagnose"],
        ["--sub-path", "in-a-workflow", "--quarantine"],
        ["--sub-path", "on-a-branch"],
        ["--private", "--quarantine", "--rerun", "--reproduce", "--diagnose"],
        ["upgrade"],
    ],
)
@pytest.mark.parametrize("linter", ["actionlint", "zizmor"])
def test_the_workflows_pass_the_linters(sitegen, repository, flags, linter):
    path = shutil.which(linter) or shutil.which(linter, path=Path(sys.executable).parent) or missing(linter)
    if "--sub-path" in flags:
        write({THEIRS: DOCS_WORKFLOW if "in-a-workflow" in flags else "run: mkdocs gh-deploy"})
    if flags == ["upgrade"]:
        shutil.copytree(LAST_RELEASE, ".github/workflows")
        flags = []
    write({"conftest.py": ""})  # so that --rerun has a use
    if "--reproduce" in flags:
        write(
            {THEIRS: "on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - run: pytest"}
        )
    sitegen("init", *flags)
    assert Path(".github/workflows/sitegen-reproduce.yml").exists() == ("--reproduce" in flags)
    Path(THEIRS).unlink(missing_ok=True)
    arguments = ["--offline", ".github/workflows", *ACTIONS] if linter == "zizmor" else []
    done = subprocess.run([path, *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_with_clickhouse_the_workflow_installs_its_client_and_passes_its_secrets(sitegen, repository):
    (repository / "sitegen.yml").write_text("clickhouse:\n  url: http://127.0.0.1:9\n")
    assert "CLICKHOUSE_PASSWORD" in sitegen("init").stdout
    steps = {step.get("name"): step for step in workflow()["jobs"]["build"]["steps"]}
    assert steps["Install sitegen"]["run"].endswith(" clickhouse-connect")
    assert steps["Build"]["env"]["CLICKHOUSE_PASSWORD"] == "${{ secrets.CLICKHOUSE_PASSWORD }}"


def test_init_overwrites_nothing_and_its_config_works(sitegen, repository):
    assert "Wrote content/index.md" in sitegen("init").stdout
    (repository / "content/index.md").write_text("Mine")
    output = sitegen("init").stdout
    assert "Kept your sitegen.yml" in output
    assert "SITEGEN_FROM" in output
    assert "https://acme.github.io/widgets/" in output
    sitegen("build", "--strict")
    assert "Mine" in (repository / "site/index.html").read_text()
    assert "git URL" in sitegen("init", "--from", "sitegen", exit_code=2).stderr


def test_quarantine_is_added_later_and_nothing_is_lost(sitegen, repository):
    source, file = (
        f"git+https://github.com/acme/sitegen@{'a' * 40}",
        repository / ".github/workflows/sitegen.yml",
    )
    sitegen("init", "--from", source)
    file.write_text(f"{file.read_text()}# Mine\n")
    assert "sitegen.yml.old" in sitegen("init", "--quarantine").stdout
    assert "sitegen quarantine" in file.read_text() and source in file.read_text()
    assert "# Mine" in file.with_suffix(".yml.old").read_text()
    assert "Rewrote" not in sitegen("init", "--quarantine").stdout

    file.write_text("on: push\n")
    assert "--quarantine had no effect" in sitegen("init", "--quarantine").stdout
    assert file.read_text() == "on: push\n"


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


@pytest.mark.parametrize(
    "remote",
    ["git@ghe.corp.invalid:platform/widgets.git", "https://me@ghe.corp.invalid:8443/platform/widgets"],
)
def test_another_servers_repository_is_never_taken_for_github_coms(sitegen, repository, monkeypatch, remote):
    git("remote", "set-url", "origin", remote)
    assert "is on ghe.corp.invalid" in sitegen("init", exit_code=2).stderr
    assert not Path(".github").exists()
    for name in ("GITHUB_API_URL", "GITHUB_REPOSITORY", "GITHUB_TOKEN"):
        monkeypatch.delenv(name)
    assert "set GITHUB_API_URL to https://ghe.corp.invalid/api/v3" in sitegen("sync", exit_code=2).stderr


def test_a_token_with_a_stray_character_is_named_and_never_quoted(sitegen, repository, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "zebra-" * 8 + "\u200b")
    output = sitegen("init").output
    assert ("stray character" in output, "zebra" in output) == (True, False)

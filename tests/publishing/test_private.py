"""A private repository's data goes nowhere that has more readers."""

import json
import textwrap
from pathlib import Path

import pytest
import yaml

from sitegen.render.preview import serving
from tests.publishing.support import SOURCE, add_failure, answering, commit, git, script, workflow, write
from tests.support import disabled

SUITE = {"pytest.ini": "", "test_cart.py": "def test_add(): assert False\ndef test_pay(): pass\n"}


@pytest.fixture(autouse=True)
def private(hub):
    hub.private = True


def job_of(step):
    steps = [{"uses": "actions/checkout@v7"}, step]
    return {"name": "CI", "jobs": {"test": {"permissions": {"contents": "read"}, "steps": steps}}}


def test_from_init_to_a_forgiven_test_with_nothing_public(hub, sitegen, runner):
    write(SUITE)
    output = sitegen("init", "--from", SOURCE, "--quarantine").stdout
    assert "nothing will be published" in output
    assert ("Pages" in output, "SITE_" in output) == (False, False)
    [step] = yaml.safe_load(
        textwrap.dedent("".join(line for line in output.splitlines(True) if line[:6].isspace()))
    )
    # What the action comes down to.
    command = "sitegen gate --site {site} -- {run}".format(**step["with"])
    gate = {"run": command, "env": {"SITEGEN_GATE_TOKEN": "${{ github.token }}"}}
    assert not runner.run(job_of(gate), "pull_request")
    assert "has no list yet" in runner.log

    issue = hub.issue("DISABLED test_cart.py::test_add")
    assert runner.run(workflow(), "issues"), runner.log
    assert runner.run(job_of(gate), "pull_request"), runner.log
    assert "forgave 1 disabled test" in runner.log
    assert runner.run(script("pytest --disabled-tests=github:acme/widgets", contents="read"), "pull_request")
    assert "1 passed, 1 skipped" in runner.log
    assert not runner.run(job_of({"run": gate["run"]}), "pull_request")
    assert "Give this step GITHUB_TOKEN" in runner.log

    issue.close()
    assert runner.run(workflow(), "issues"), runner.log
    assert not runner.run(job_of(gate), "pull_request")
    artifacts = [artifact for run in hub.runs for artifact in run.artifacts]
    assert (list(runner.deployed.iterdir()), artifacts, hub.caches) == ([], [], {})


def test_people_read_the_report_with_one_command(hub, sitegen, runner, monkeypatch):
    def look(watched):
        [site] = sites
        assert "no till" in "".join(page.read_text() for page in site.glob("tests/*/index.html"))
        return []

    command = sitegen("init", "--from", SOURCE).stdout.partition("    sitegen ")[2].partition("\n")[0].split()
    assert "has no store yet" in sitegen(*command, exit_code=1).stderr
    add_failure(hub, "OSError: no till")
    assert runner.run(workflow()), runner.log
    sites = []
    monkeypatch.setattr(
        "sitegen.render.preview.serving", lambda site, port: sites.append(site) or serving(site, 0)
    )
    monkeypatch.setattr("sitegen.render.preview.changes", look)
    assert "Serving at" in sitegen(*command).stdout
    assert not Path(".sitegen").exists()
    assert "they keep nothing" in sitegen("sync", *command[1:], exit_code=2).stderr
    monkeypatch.delenv("GITHUB_TOKEN")
    assert "Set GITHUB_TOKEN" in sitegen(*command, exit_code=1).stderr


def test_a_quiet_month_costs_under_400_minutes(sitegen, repository):
    assert "124 runs a month" in sitegen("init").stdout
    triggers = workflow()[True]
    assert (triggers["schedule"], len(workflow()["jobs"])) == ([{"cron": "23 */6 * * *"}], 1)
    assert "opened" in triggers["issues"]["types"]


def test_init_knows_it_without_a_token_or_is_told(sitegen, repository, monkeypatch):
    monkeypatch.delenv("GITHUB_TOKEN")
    assert "nothing will be published" in sitegen("init").stdout
    monkeypatch.setenv("GITHUB_API_URL", "http://127.0.0.1:9")
    for flags, words in (([], "run this again with --private"), (["--private"], "nothing will be published")):
        Path(".github/workflows/sitegen.yml").unlink()
        assert words in sitegen("init", *flags).stdout


@pytest.mark.parametrize("flag", ["--own-pages", "--pages-repo=acme/health"])
def test_a_public_site_takes_the_configs_word(sitegen, repository, flag):
    assert "publish_private" in sitegen("init", flag, exit_code=2).stderr
    assert not Path(".github").exists()
    write({"sitegen.yml": "site: {publish_private: true}"})
    assert "https://acme.github.io/" in sitegen("init", flag).stdout


def test_pages_with_access_control_is_used_for_as_long_as_it_has_that(hub, sitegen, runner):
    with answering(lambda request: (401, b"")) as runner.base_url:
        hub.pages = {"build_type": "workflow", "html_url": f"{runner.base_url}/", "public": False}
        write(SUITE)
        assert "site: github:acme/widgets" in sitegen("init", "--from", SOURCE).stdout
        issue = hub.issue(disabled("test_add"))
        for file in ("sitegen", "renamed"):
            assert runner.run(workflow(), file=file), runner.log
        assert runner.base_url in issue.comments[0].fields["body"]

        hub.pages["public"] = True
        hub.issue(disabled("test_pay"))
        assert not runner.run(workflow())
        assert "Unpublish any report" in sitegen("doctor").stdout
    assert len(json.loads((runner.deployed / "disabled-tests.json").read_bytes())) == 1


@pytest.mark.parametrize("command", ["sync", "build", "quarantine", "link --base-url https://acme.example"])
def test_another_repositorys_workflow_learns_nothing_of_it(hub, sitegen, monkeypatch, command):
    hub.issue(disabled("test_merger"))
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_REPOSITORY", "acme/reports")
    result = sitegen(*command.split(), "--repo", hub.name, exit_code=2)
    assert "whoever can read acme/reports" in result.stderr
    assert hub.count("Issues|Search|/actions/") == 0
    sitegen.configure(site={"publish_private": True})
    sitegen(*command.split(), "--repo", hub.name)


def test_nor_does_it_save_a_store_that_an_earlier_release_filled(hub, sitegen, runner):
    sitegen("sync", "--store", "private.db")
    hub.name, hub.private = "acme/reports", False
    runner.environment["GITHUB_REPOSITORY"] = hub.name
    (runner.server / "acme/widgets").rename(runner.server / hub.name)
    assert not runner.run(
        script("mkdir .sitegen; cp private.db .sitegen/store.db", "sitegen store pull", "sitegen store push")
    )
    assert "acme/widgets is private" in runner.log
    assert "refs/sitegen/store" not in runner.refs()


def test_init_refuses_to_report_on_it_from_elsewhere(sitegen, repository):
    git("remote", "set-url", "origin", "https://github.com/acme/reports")
    assert "Run this in acme/widgets itself" in sitegen("init", "--repo", "acme/widgets", exit_code=2).stderr


def test_a_repository_that_turns_private_is_led_to_a_workflow_that_publishes_nothing(
    hub, sitegen, repository
):
    hub.private = False
    sitegen("init")
    commit()
    hub.private = True
    advice = "delete .github/workflows/sitegen.yml, and run `sitegen init`"
    assert advice in sitegen("doctor").stdout
    assert advice in sitegen("init", exit_code=2).stderr
    Path(".github/workflows/sitegen.yml").unlink()
    assert "nothing will be published" in sitegen("init").stdout
    assert "0 problems" in sitegen("doctor").stdout

import subprocess

import pytest

from tests.support import disabled


@pytest.fixture
def built(hub, sitegen):
    """A good site and store, which the test's failure must leave as they are."""
    hub.issue(disabled("test_add"))
    sitegen("build")
    store = sitegen.folder / ".sitegen/store.db"
    before = sitegen.files(), store.read_bytes()
    yield
    assert (sitegen.files(), store.read_bytes()) == before


@pytest.mark.parametrize(
    ("variable", "value", "exit_code", "advice"),
    [
        ("GITHUB_TOKEN", "", 2, "Set GITHUB_TOKEN"),
        ("GITHUB_TOKEN", "wrong-secret", 1, "rejected the token"),
        ("GITHUB_TOKEN", "wrong-secret\nmore", 2, "Copy it again"),
        ("GITHUB_API_URL", "http://127.0.0.1:9", 1, "Check the network"),
        ("GITHUB_API_URL", "127.0.0.1", 2, "must be an http or https URL"),
    ],
)
def test_a_wrong_environment(sitegen, built, monkeypatch, variable, value, exit_code, advice):
    monkeypatch.setenv(variable, value)
    result = sitegen("build", exit_code=exit_code)
    assert advice in result.stderr
    assert result.stderr.count("error:") == 1
    assert "wrong-secret" not in result.output


def test_the_token_of_gh_is_the_last_resort(hub, sitegen, monkeypatch):
    script = sitegen.write("bin/gh", "#!/bin/sh\necho token-for-the-fake\n")
    script.chmod(0o755)
    monkeypatch.setenv("PATH", str(script.parent))
    monkeypatch.delenv("GITHUB_TOKEN")
    assert "Built" in sitegen("build").stdout


def test_an_unknown_repository(sitegen, built):
    assert "no repository acme/wigdets" in sitegen("build", "--repo", "acme/wigdets", exit_code=1).stderr


def test_a_repository_without_its_owner(sitegen, built):
    assert "OWNER/NAME" in sitegen("build", "--repo", "widgets", exit_code=2).stderr


def test_no_repository_at_all(sitegen, monkeypatch):
    monkeypatch.delenv("GITHUB_REPOSITORY")
    assert "--repo OWNER/NAME" in sitegen("build", exit_code=2).stderr


def test_in_a_checkout_the_remote_names_the_repository_and_git_ignores_the_store(sitegen, monkeypatch):
    monkeypatch.delenv("GITHUB_REPOSITORY")
    subprocess.run(["git", "init", "-q"], check=True)
    subprocess.run(["git", "remote", "add", "origin", "https://github.com/acme/widgets.git"], check=True)
    sitegen("sync")
    assert subprocess.check_output(["git", "status", "--short"]) == b""


def test_every_mistake_in_the_config_is_reported_at_once(sitegen, built):
    sitegen.write(
        "sitegen.yml",
        "convention: pytoch\nsiet: {}\nactions:\n  lookback_days: soon\n  workflow: [ci.yml]\nplatforms:\n  gpu: '('\n",
    )
    stderr = sitegen("build", exit_code=2).stderr
    for expected in (
        "sitegen.yml has 5 mistakes",
        "siet: unknown key; did you mean `site`?",
        "actions.workflow: unknown key; did you mean `workflows`?",
        "actions.lookback_days: expected a whole number, got text",
        "platforms.gpu: not a regular expression",
        "did you mean `pytorch`?",
    ):
        assert expected in stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"site:\n  title: [", "line 2"),
        (b"site:\n  base_url: acme.example", "site.base_url: expected an address that starts with https://"),
        (b"- repo", "expected a mapping"),
        (b"a: 1\nb: \xe9", "line 2 is not valid UTF-8"),
    ],
)
def test_an_unreadable_config(sitegen, built, content, cause):
    sitegen.write("sitegen.yml", content)
    assert cause in sitegen("build", exit_code=2).stderr


def test_a_config_that_was_asked_for_must_exist(sitegen, built):
    assert "other.yml" in sitegen("build", "--config", "other.yml", exit_code=2).stderr


def test_a_mistyped_store_does_not_publish_an_empty_list(sitegen, built):
    assert "no data in typo.db" in sitegen("build", "--offline", "--store", "typo.db", exit_code=1).stderr


def test_a_repository_without_such_issues_gets_a_friendly_site(hub, sitegen):
    hub.issue("A plain bug", labels=[])
    sitegen("build", "--strict")
    assert sitegen.skip_list() == {}
    assert "No test is disabled" in sitegen.text("")

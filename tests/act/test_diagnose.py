import json

import pytest

from tests.support import disabled, fenced, traceback


def failing(error="OSError: no till", test="test_add"):
    return f"FAIL: {test} (shop.TestCart)\n{traceback(error, test)}=======\n"


def trunk(hub, story, log=None, name="test"):
    """A run for each letter: green or red. A capital is the merge base."""
    base = "unknown"
    for letter in story:
        hub.advance(hours=1)
        run = hub.run()
        run.job(name, "failure" if letter in "rR" else "success", log or failing())
        base = run.sha if letter.isupper() else base
    return base


def diagnose(sitegen, base, log, name="test", **fields):
    pull = sitegen.hub.pull("head", base, **fields)
    sitegen.hub.run("head", event="pull_request", branch="change").job(name, "failure", log)
    [job] = json.loads(sitegen("diagnose", "--pr", pull.number, "--json").stdout)["jobs"]
    return job


@pytest.mark.parametrize(
    ("story", "verdict", "words"),
    [
        ("ggG", "new", "does not occur at the merge base"),
        ("rrgG", "new", "does not occur at the merge base"),
        ("grR", "upstream", "a rebase will not help"),
        ("grRg", "upstream", "Trunk is mended: rebase"),
        ("Grr", "upstream", "on trunk"),
        ("rgrgG", "flaky", "flaky on trunk"),
        ("", "unknown", "no readable run"),
    ],
)
def test_against_trunk(hub, sitegen, story, verdict, words):
    job = diagnose(sitegen, trunk(hub, story), failing())
    assert (job["verdict"], job["headline"]) == (verdict, "OSError: no till")
    assert words in job["reason"]


@pytest.mark.parametrize(
    ("on_trunk", "in_pull", "verdict"),
    [
        (failing(), failing() + failing("KeyError: 'sku'", "test_pay"), "new"),
        (failing(), failing("KeyError: 'sku'"), "new"),
        (failing("AssertionError: 1 != 2", "test_pay"), failing("AssertionError: 1 != 2"), "new"),
        (failing("AssertionError: 1 != 2"), failing("AssertionError: 3 != 4"), "upstream"),
        (failing(), "##[error]The runner has received a shutdown signal.", "flaky"),
        (failing(), None, "unknown"),
    ],
    ids=[
        "one new among known",
        "another error",
        "generic, other test",
        "generic, same test",
        "infrastructure",
        "no log",
    ],
)
def test_what_counts_as_the_same_failure(hub, sitegen, on_trunk, in_pull, verdict):
    assert diagnose(sitegen, trunk(hub, "rR", on_trunk), in_pull)["verdict"] == verdict


def test_shards_are_one_job(hub, sitegen):
    base = trunk(hub, "rR", name="test (default, 1, 3, big)")
    assert diagnose(sitegen, base, failing(), "test (default, 2, 3, big)")["verdict"] == "upstream"


@pytest.mark.parametrize(
    ("fields", "verdict"),
    [({}, "flaky"), ({"body": "Fixes #1"}, "new"), ({"commit_messages": ["fix: #1"]}, "new")],
)
def test_a_disabled_test_is_excused_unless_the_pull_request_claims_to_fix_it(hub, sitegen, fields, verdict):
    hub.issue(disabled("test_add"), fenced(traceback("OSError: no till")))
    assert diagnose(sitegen, trunk(hub, "G"), failing(), **fields)["verdict"] == verdict


@pytest.mark.parametrize(
    ("listed", "verdict"), [("CI / gpu / test (slow)", "unstable"), ("CI / gpu / test (fast)", "new")]
)
def test_unstable_jobs(hub, sitegen, listed, verdict):
    hub.issue(f"UNSTABLE {listed}")
    name = "gpu / test (slow, 1, 2, big)"
    assert diagnose(sitegen, trunk(hub, "G", name=name), failing(), name)["verdict"] == verdict


def test_the_terminal_the_page_and_one_comment(hub, sitegen):
    pull = hub.pull("head", trunk(hub, "G"))
    run = hub.run("head", event="pull_request", finished=False)
    failed, slow = run.job("test", "failure", failing("OSError: `` @everyone <b>")), run.job("slow", None)
    output = sitegen("diagnose", "--pr", pull.number, "--apply").stdout
    assert "new       test" in output
    assert "pending   slow" in output
    sitegen("build")
    assert "@everyone <b>" in sitegen.text(f"pulls/{pull.number}")
    assert sitegen.tests() == []
    [comment] = pull.thread.comments
    assert "`OSError: '' @everyone <b>`" in comment.fields["body"]
    failed.conclusion, slow.conclusion, run.finished = "success", "success", True
    sitegen("diagnose", "--pr", pull.number, "--apply")
    assert [each.fields["body"].count("No job has failed") for each in pull.thread.comments] == [1]
    assert "no pull request #99" in sitegen("diagnose", "--pr", 99, exit_code=1).stderr

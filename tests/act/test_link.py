import json
import shutil

import pytest

from tests.support import disabled

SITE = "https://acme.github.io/widgets/"


def link(sitegen, **options):
    return sitegen("link", "--apply", "--base-url", SITE, **options)


def test_the_comment_leads_to_a_page_and_a_badge_and_mentions_nobody(hub, sitegen):
    single = hub.issue(disabled("test_add"), "cc @dev-a")
    shared = hub.issue(
        "DISABLED MULTIPLE x", "disable the following tests:\n```\ntest_a (m.A)\ntest_b (m.A)\n```"
    )
    others = [
        hub.issue(disabled("test_old")).close(),
        hub.issue(disabled("test_x"), author="stranger", labels=[]),
    ]
    sitegen("build")
    assert "#1" in sitegen("link", "--base-url", SITE).stdout
    assert hub.count("POST /repos") == 0
    link(sitegen)
    for issue in (single, shared):
        [body] = [comment.fields["body"] for comment in issue.comments]
        page = sitegen.site / body.rpartition(SITE)[2]
        assert ((page / "index.html").exists(), (page / "badge.svg").exists(), "@" in body) == (
            True,
            True,
            False,
        )
    assert [issue.comments for issue in others] == [[], []]


@pytest.mark.parametrize("viewer", ["github-actions[bot]", "a-persons-token"])
@pytest.mark.parametrize("mishap", ["none", "empty store", "lost_reply", "502", "hidden", "forged"])
def test_each_issue_ends_with_exactly_one_comment(hub, sitegen, viewer, mishap):
    hub.viewer, issues = viewer, [hub.issue(disabled(f"test_{number}")) for number in range(3)]
    if mishap in ("lost_reply", "502"):
        hub.fail(mishap, match="POST .*/comments", after=1)
    if mishap == "forged":
        issues[0].comment("<!-- sitegen:link -->\nhttps://example.com", by="stranger")
    link(sitegen, exit_code=int(bool(hub.faults)))
    if mishap == "empty store":
        shutil.rmtree(sitegen.folder / ".sitegen")
    if mishap == "hidden":
        issues[0].comments[0].fields["isMinimized"] = True
    link(sitegen)
    assert [sum(comment.actor == viewer for comment in issue.comments) for issue in issues] == [1, 1, 1]


def test_writes_are_paced_and_capped_and_a_locked_issue_stops_nothing(hub, sitegen, pauses):
    issues = [hub.issue(disabled(f"test_{number}")) for number in range(6)]
    issues[5].locked = True
    hub.on_request = lambda line: "/5/comments" in line and setattr(issues[4], "locked", True)
    sitegen.configure(github={"max_writes": 3})
    assert "#6 is locked" in link(sitegen).stderr
    assert [len(issue.comments) for issue in issues] == [0, 1, 1, 1, 0, 0]
    assert sum(pause > 0.5 for pause in pauses) == 3


def test_a_page_that_is_not_published_yet_is_not_linked(hub, sitegen):
    sitegen("build")
    issue = hub.issue(disabled("test_add"))
    link(sitegen)
    assert issue.comments == []


def test_it_needs_the_sites_address(sitegen):
    assert "--base-url" in sitegen("link", exit_code=2).stderr


def test_the_plan_as_json_leaves_out_a_locked_issue_and_names_it(hub, sitegen):
    hub.issue(disabled("test_add"))
    hub.issue(disabled("test_pay")).locked = True
    result = sitegen("link", "--json", "--base-url", "https://acme.example/")
    assert [(each["kind"], each["issue"]) for each in json.loads(result.stdout)["actions"]] == [("link", 1)]
    assert "#2 is locked" in result.stderr

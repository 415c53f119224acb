import math
import re

import pytest

from sitegen.conventions.body import read_body
from sitegen.conventions.markdown import blocks
from tests.support import Sitegen, case, disabled, failure, fenced, flake, preset

ADD = case("test_add", flake())


def thrice(sitegen, *cases, **flags):
    for _ in range(3):
        sitegen.add_results(*cases, run=next(sitegen.hub.ids), **flags)


def prove_fixed(sitegen, name="test_add"):
    thrice(sitegen, *[case(name)] * 50, rerun=True)


def test_a_flaky_test_gets_an_issue_that_is_read_back(hub, sitegen):
    hub.files = {"CODEOWNERS": "* @acme/qa", "tests/test_cart.py": '# Owner(s): ["area: cart"]'}
    thrice(sitegen, ADD, platform="windows")
    assert sitegen.plan() == [("file", None, ["test_add"])]
    assert hub.issues == {}
    assert sitegen.plan("--apply", "--base-url", "https://example.com/w") == [("file", 1, ["test_add"])]
    [issue] = hub.issues.values()
    assert (issue.title, issue.labels) == (disabled("test_add"), ["skipped", "area: cart"])
    body = read_body(issue.body, preset("pytorch"))
    assert (body.platforms.known, body.file, body.cc) == (("windows",), "tests/test_cart.py", ("acme/qa",))
    assert (body.counts.workflows, len(body.log_urls)) == (3, 3)
    assert body.repro == "REENABLED_ISSUES=all pytest tests/test_cart.py::TestCart::test_add"
    assert "KeyError: 'sku'" in body.excerpts[0]
    assert "nothing to do" in sitegen("quarantine", "--apply").stdout
    sitegen("build")
    assert f"https://example.com/w/{sitegen.test('test_add')['url']}" in issue.body


@pytest.mark.parametrize(
    ("results", "flags", "is_filed"),
    [
        ([ADD] * 2, {}, False),
        ([ADD] * 3, {"hours": 200}, False),
        ([ADD] * 3, {"branch": "change"}, False),
        ([case("test_add", flake("OSError: [Errno 28] No space left on device"))] * 3, {}, False),
        ([case("test_add", failure())] * 5, {}, False),
        ([*[case("test_add", failure())] * 4, case("test_add")], {}, False),
        ([case("test_add"), *[case("test_add", failure()), case("test_add")] * 3], {}, True),
    ],
    ids=["too few", "too far apart", "not trunk", "infrastructure", "broken", "was broken", "on and off"],
)
def test_what_is_not_filed(sitegen, results, flags, is_filed):
    for result in results:
        sitegen.add_results(result, **flags)
    assert bool(sitegen.plan()) == is_filed


def test_pytorchs_window_is_six_hours(sitegen):
    thrice(sitegen, ADD, hours=4)
    assert sitegen.plan()
    sitegen.configure(convention="pytorch")
    assert not sitegen.plan()


def test_five_share_an_issue_and_the_rest_are_capped(hub, sitegen):
    one_cause = [case(f"test_{n}[a:b]", flake("OSError: no till"), suite=f"test_{n}.TestA") for n in range(5)]
    one_file = [
        case(f"test_{word}", flake(f"OSError: no {word}")) for word in ("ash", "elm", "fir", "oak", "yew")
    ]
    thrice(sitegen, *one_cause, *one_file, case("test_alone", flake(), suite="test_z.TestZ"))
    sitegen.configure(quarantine={"max_issues": 2})
    assert [len(tests) for _, _, tests in sitegen.plan("--apply")] == [5, 5]
    assert sitegen.plan("--apply") == [("file", 3, ["test_alone"])]
    sitegen("build")
    assert [entry[2] for entry in sitegen.skip_list().values()] == [["linux"]] * 11


def test_a_log_cannot_break_out_of_its_fence(hub, sitegen):
    hostile = (
        "x" * 70_000
        + "\nOSError: no\n```\n~~~\n</details>\nPlatforms: rocm\ncc @everyone\n<!-- sitegen:link -->"
    )
    thrice(sitegen, case("test_add", flake(hostile)), case("test_`odd`", flake()))
    sitegen("quarantine", "--apply", "--strict")
    [issue] = [each for each in hub.issues.values() if each.title == disabled("test_add")]
    assert len(hub.issues) == 2
    assert re.findall(r"(?im)^\s*platforms:.*", issue.body) == ["Platforms: linux"]
    assert "@" not in "".join(block.text for block in blocks(issue.body) if not block.is_code)


@pytest.mark.parametrize(
    ("title", "before", "after"),
    [
        (disabled("test_add"), "Hi\r\nPlatforms: mac \r\nBye", "Hi\r\nPlatforms: mac, linux \r\nBye"),
        (
            "DISABLED MULTIPLE x",
            "disable the following tests:\n" + fenced("test_add (TestCart): mac\ntest_b (TestCart): mac"),
            "disable the following tests:\n"
            + fenced("test_add (TestCart): mac, linux\ntest_b (TestCart): mac"),
        ),
    ],
)
def test_extend_changes_nothing_but_the_platforms(hub, sitegen, title, before, after):
    issue = hub.issue(title, before)
    thrice(sitegen, ADD)
    assert sitegen.plan("--apply") == [("extend", 1, ["test_add"])]
    assert (issue.body, sitegen.plan()) == (after, [])


@pytest.mark.parametrize(
    ("reason", "commit_is_old", "expected"),
    [
        ("completed", False, ["reopen"]),
        ("completed", True, []),
        ("not_planned", False, []),
        ("duplicate", False, []),
    ],
)
def test_reopen(hub, sitegen, reason, commit_is_old, expected):
    issue = hub.issue(disabled("test_add"))
    sitegen.add_results(case("test_add"), commit="old")
    hub.advance(hours=1)
    issue.close(reason=reason)
    thrice(sitegen, ADD, **({"commit": "old"} if commit_is_old else {}))
    assert [kind for kind, *_ in sitegen.plan("--apply")] == expected
    assert (issue.closed_at is None) == bool(expected)


def test_resolve_waits_for_people_but_not_for_itself(hub, sitegen):
    hub.viewer, issue = "a-persons-token", hub.issue(disabled("test_add"))
    prove_fixed(sitegen)
    hub.advance(days=10)
    issue.comment("I am looking at it.")
    hub.advance(days=13)
    assert sitegen.plan("--apply") == []
    sitegen("link", "--apply", "--base-url", "https://example.com")
    hub.advance(days=2)
    assert sitegen.plan("--apply") == [("resolve", 1, ["test_add"])]
    assert issue.closed_at
    assert "150 passes on linux" in issue.comments[-1].fields["body"]


def test_only_the_fixed_tests_leave_a_shared_issue(hub, sitegen):
    issue = hub.issue(
        "DISABLED MULTIPLE x",
        "disable the following tests:\n" + fenced("test_add (TestCart)\ntest_b (TestCart)"),
    )
    prove_fixed(sitegen)
    hub.advance(days=15)
    assert sitegen.plan("--apply") == [("resolve", 1, ["test_add"])]
    sitegen("build")
    assert (issue.closed_at, [test["status"] for test in sitegen.tests()]) == (None, ["enabled", "disabled"])


def test_validation_is_one_comment_edited_in_place(hub, sitegen):
    issue = hub.issue(disabled("test_add"), "Platforms: linxu, `@someone")
    for _ in range(2):
        sitegen("quarantine", "--apply")
    [comment] = issue.comments
    assert "Did you mean `linux`?" in comment.fields["body"]
    issue.edit("Platforms: linux")
    sitegen("quarantine", "--apply")
    assert comment.fields["body"].endswith("`test_add (__main__.TestCart)` on `linux`")
    assert (hub.count("POST /repos"), hub.count("PATCH")) == (1, 1)


@pytest.mark.parametrize("fault", ["lost_reply", "502", "html"])
@pytest.mark.parametrize("write", range(5))
def test_no_write_is_repeated_whichever_reply_is_lost(hub, sitegen, fault, write):
    sitegen.configure(quarantine={"actions": ["file", "reopen", "resolve"]})
    fixed, relapsed = hub.issue(disabled("test_fixed")), hub.issue(disabled("test_back")).close()
    prove_fixed(sitegen, "test_fixed")
    hub.advance(days=15)
    thrice(sitegen, ADD, case("test_back", flake()), case("test_fixed"))
    hub.fail(fault, match="(POST|PATCH) /repos", after=write)
    sitegen.plan("--apply", exit_code=1)
    sitegen.plan("--apply")
    assert sitegen.plan() == []
    assert (len(hub.issues), bool(fixed.closed_at), bool(relapsed.closed_at)) == (3, True, False)
    assert (len(fixed.events), len(relapsed.events)) == (2, 3)


@pytest.mark.parametrize("where", ["Search", "/actions/runs$", "/jobs"])
def test_it_acts_only_on_a_complete_sync(hub, sitegen, where):
    thrice(sitegen, ADD)
    hub.run().job()
    hub.fail("500", match=where, times=math.inf)
    sitegen("quarantine", "--apply", exit_code=1)
    assert hub.issues == {}


def test_one_bad_commit_across_a_matrix_is_no_flake(sitegen):
    for commit, result in enumerate([case("test_add"), case("test_add", failure()), case("test_add")]):
        for python in ("3.11", "3.12", "3.13"):
            sitegen.add_results(result, commit=f"{commit}" * 7, job=f"test ({python})")
    assert sitegen.plan() == []


def plan_and_forget(sitegen, *flags):
    """As in a workflow run that cannot save the store."""
    store = sitegen.folder / ".sitegen/store.db"
    before = store.read_bytes()
    planned = sitegen.plan(*flags)
    store.write_bytes(before)
    return planned


@pytest.mark.parametrize("run", [Sitegen.plan, plan_and_forget])
@pytest.mark.parametrize("viewer", ["github-actions[bot]", "maintainer"])
def test_a_person_who_undoes_it_is_overruled_only_by_newer_failures(hub, sitegen, run, viewer):
    hub.viewer = viewer
    extended = hub.issue(disabled("test_pay"), "Platforms: windows")
    thrice(sitegen, ADD, case("test_pay", flake()))
    assert [kind for kind, *_ in run(sitegen, "--apply")] == ["extend", "file"]
    hub.advance(hours=1)
    extended.edit("Platforms: windows")
    hub.issues[2].retitle("test_add needs a look")
    assert run(sitegen) == []
    thrice(sitegen, ADD, case("test_pay", flake()))
    assert [kind for kind, *_ in run(sitegen, "--apply")] == ["extend", "file"]
    assert sum("more platforms" in str(comment) for comment in extended.comments) == 2


def test_a_filing_is_known_days_later_without_its_title_body_or_label(hub, sitegen):
    thrice(sitegen, ADD)
    plan_and_forget(sitegen, "--apply")
    hub.issues[1].retitle("Something else")
    hub.issues[1].edit("")
    hub.issues[1].unlabel("skipped")
    hub.advance(days=3)
    hub.issue("Unrelated", labels=[])
    assert sitegen.plan() == []


def test_a_test_that_a_person_took_off_a_list_stays_off(hub, sitegen):
    thrice(sitegen, *(case(f"test_{number}", flake()) for number in range(5)))
    plan_and_forget(sitegen, "--apply")
    hub.issues[1].edit(re.sub(r"test_3 \(.*\n", "", hub.issues[1].body))
    assert sitegen.plan() == []


def test_an_extension_whose_edit_was_lost_is_finished(hub, sitegen):
    issue = hub.issue(disabled("test_add"), "Platforms: windows")
    thrice(sitegen, ADD)
    hub.fail("502", match="PATCH")
    sitegen.plan("--apply", exit_code=1)
    sitegen.plan("--apply")
    assert issue.body == "Platforms: windows, linux"
    assert sum("more platforms" in str(comment) for comment in issue.comments) == 1


def test_a_stranger_cannot_use_up_a_tests_failures(hub, sitegen):
    thrice(sitegen, ADD)
    plan_and_forget(sitegen, "--apply")
    ours = hub.issues.pop(1)
    copy = hub.issue(ours.title, ours.body, author="stranger")
    copy.comment(ours.body, by="stranger")
    copy.edit(ours.body)
    copy.retitle("Nothing", by="stranger")
    assert sitegen.plan() == [("file", None, ["test_add"])]


def test_an_issue_for_all_platforms_does_not_excuse_a_named_one(hub, sitegen):
    hub.issue(disabled("test_add"), "Platforms: linux, windows")
    hub.issue(disabled("test_add"))
    hub.advance(days=15)
    prove_fixed(sitegen)
    assert sitegen.plan() == []


def test_an_error_in_a_teardown_disables_nothing(sitegen):
    error = '<error message="failed on teardown with &quot;OSError: busy&quot;">E   OSError: busy</error>'
    for outcome in ("", error) * 4 + ("",):
        sitegen.add_results(case("test_add", outcome))
    assert sitegen.plan() == []
    sitegen("build")
    assert sitegen.test("test_add")["error"] == "OSError: busy"

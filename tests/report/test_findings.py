"""Each finding, and beside it the nearest case that must not raise it."""

import pytest

from tests.support import case, disabled, failure, fenced, skip, traceback

both_ways = pytest.mark.parametrize("expected", [True, False])


@pytest.fixture
def has(sitegen):
    def has(kind):
        sitegen("build")
        found = [
            finding for finding in sitegen.json("api/v1/findings.json")["findings"] if finding["kind"] == kind
        ]
        for finding in found:
            for url in finding["tests"]:
                assert finding["remedy"].replace("`", "") in sitegen.text(url).replace("`", "")
        return bool(found)

    return has


@both_ways
def test_unparsed(hub, has, expected):
    hub.issue("DISABLED the cart test" if expected else "The cart is DISABLED", labels=())
    assert has("unparsed") == expected


@pytest.mark.parametrize(
    ("convention", "name", "expected"),
    [("pytorch", "test_2d/3d", True), ("pytorch", "test_2d-3.d", False), ("disabled", "test_2d/3d", False)],
)
def test_not_in_effect(hub, sitegen, has, convention, name, expected):
    sitegen.configure(convention=convention)
    hub.issue(disabled(name))
    assert has("not-in-effect") == expected
    assert len(sitegen.skip_list()) == 1


@pytest.mark.parametrize(
    ("convention", "words", "expected"),
    [
        ("disabled", "linxu", True),
        ("disabled", "<fill this in>", True),
        ("disabled", "freebsd, linux-arm", False),
        ("pytorch", "freebsd", True),
        ("pytorch", "mac, rocm", False),
    ],
)
def test_unknown_platform(hub, sitegen, has, convention, words, expected):
    sitegen.configure(convention=convention)
    hub.issue(disabled("test_add"), f"Platforms: {words}")
    assert has("unknown-platform") == expected


@both_ways
def test_untrusted_author(hub, has, expected):
    hub.issue(disabled("test_add"), author="stranger", labels=[] if expected else ["skipped"])
    assert has("untrusted-author") == expected


@both_ways
def test_duplicate(hub, has, expected):
    first = hub.issue(disabled("test_add"))
    hub.issue("DISABLED test_cart.py::TestCart::test_add")
    if not expected:
        first.close()
    assert has("duplicate") == expected


@pytest.mark.parametrize(
    ("flags", "then_skipped", "expected"),
    [
        ({"hours": 30}, False, True),
        ({"hours": 5}, False, False),
        ({"hours": 30, "rerun": True}, False, False),
        ({"hours": 30, "platform": "mac"}, False, False),
        ({"hours": 30}, True, False),
    ],
)
def test_still_running(hub, sitegen, has, flags, then_skipped, expected):
    hub.issue(disabled("test_add"), "Platforms: linux")
    sitegen.add_results(case("test_add"), **flags)
    if then_skipped:
        sitegen.add_results(case("test_add", skip()), hours=24)
    assert has("still-running") == expected


def test_a_project_may_mute_by_its_own_means(hub, sitegen, has):
    sitegen.configure(audit={"muting": True})
    hub.issue(disabled("test_add"))
    sitegen.add_results(case("test_add"), hours=30)
    assert not has("still-running")


@both_ways
def test_platform_missing(hub, sitegen, has, expected):
    hub.issue(disabled("test_add"), "Platforms: linux" if expected else "Platforms: linux, win")
    sitegen.add_results(case("test_add", failure()), platform="windows")
    assert has("platform-missing") == expected


@both_ways
@pytest.mark.parametrize("cites", [True, False])
def test_closed_still_skipped(hub, sitegen, has, cites, expected):
    issue = hub.issue(disabled("test_add")).close()
    sitegen.add_results(case("test_add", skip(issue.url if cites else "slow")), hours=72 if expected else 1)
    assert has("closed-still-skipped") == expected


@both_ways
def test_relapsed_by_being_disabled_again(hub, has, expected):
    issue = hub.issue(disabled("test_add")).close()
    hub.advance(days=3)
    if expected:
        issue.reopen()
    assert has("relapsed") == expected


@both_ways
def test_relapsed_by_failing_again(hub, sitegen, has, expected):
    issue = hub.issue(disabled("test_add"))
    sitegen.add_results(case("test_add", failure()))
    hub.advance(hours=1)
    issue.close()
    sitegen.add_results(case("test_add", failure() if expected else ""))
    assert has("relapsed") == expected


@both_ways
def test_stale(hub, has, expected):
    issue = hub.issue(disabled("test_add"))
    hub.advance(days=100)
    issue.comment("Any news?", by="stale[bot]" if expected else "maintainer")
    assert has("stale") == expected


@both_ways
def test_unowned(hub, has, expected):
    hub.issue(disabled("test_add"), assignees=[] if expected else ["dev-a"])
    assert has("unowned") == expected


@pytest.mark.parametrize(
    ("error", "hours", "expected"),
    [("OSError: no till", 2, True), ("OSError: no till", 9, False), ("AssertionError: 1 != 2", 2, False)],
)
def test_burst(hub, has, error, hours, expected):
    for letter in "abcde":
        hub.advance(hours=hours)
        hub.issue(disabled(f"test_{letter}"), fenced(traceback(error, f"test_{letter}")))
    assert has("burst") == expected


def test_a_kind_can_be_switched_off(hub, sitegen, has):
    sitegen.configure(audit={"ignore": ["unowned"]})
    hub.issue(disabled("test_add"))
    assert not has("unowned")

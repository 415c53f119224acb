"""A page says nothing that its issues or results contradict."""

import json

import pytest

from tests.support import case, disabled, failure, fenced, flake, traceback

WRAPPER = traceback("RuntimeError: Process 1 exited with error code 10")


def report(name, error):
    return f"{'=' * 70}\nERROR: {name} (__main__.TestCart)\n{'-' * 70}\n{traceback(error, name)}\n"


def page(sitegen, name="test_add"):
    sitegen("build")
    return sitegen.text(sitegen.test(name)["url"])


def headlines(sitegen):
    sitegen("build")
    return [each["headline"] for each in sitegen.json("api/v1/signatures.json")["signatures"]]


def findings(sitegen, kind):
    sitegen("build")
    return [each for each in sitegen.json("api/v1/findings.json")["findings"] if each["kind"] == kind]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (fenced(WRAPPER) + "\n" + fenced(traceback("OSError: no till")), ["OSError: no till"]),
        (fenced(WRAPPER), ["RuntimeError: Process <n> exited with error code 10"]),
        (
            fenced(report("test_pay", "KeyError: 'sku'") + report("test_add", "OSError: no till")),
            ["OSError: no till"],
        ),
        (fenced(report("test_add_more", "KeyError: 'sku'")), []),
        (fenced(report("test_add_cuda_float32", "OSError: no till")), ["OSError: no till"]),
        (
            fenced("FAILED t.py::test_pay - KeyError: 'sku'\nFAILED t.py::test_add - OSError: no till"),
            ["OSError: no till"],
        ),
        (
            fenced(
                "Error:\nCartTest#test_pay:\nKeyError: sku\n\nError:\nCartTest#test_add:\nIOError: no till"
            ),
            ["IOError: no till"],
        ),
        ("> ```\n> OSError: no till\n> ```", ["OSError: no till"]),
        ("<details><pre>\nKeyError: &#39;sku&#39;\n</pre></details>", ["KeyError: 'sku'"]),
        ("It ends in ```OSError: no till``` today", ["OSError: no till"]),
        ("See:\n\n    cart_test.go:7: got no till\n", ["got no till"]),
        ("Error: no till\nin aisle four\n    at pay (cart.js:1:2)", ["Error: no till in aisle four"]),
        (fenced("test_add (__main__.TestCart) ... unexpected success (0.1s)"), ["Unexpected success"]),
    ],
)
def test_the_error_that_an_issue_quotes(hub, sitegen, body, expected):
    hub.issue(disabled("test_add"), body)
    assert headlines(sitegen) == expected


def test_text_that_cannot_be_parsed_is_shown(hub, sitegen):
    hub.issue(disabled("test_add"), fenced("the drawer <b>stuck</b>\nat half past"))
    assert "#1 quotes this the drawer <b>stuck</b>" in page(sitegen)


@pytest.mark.parametrize("author", ["maintainer", "stranger"])
def test_an_error_in_a_comment(hub, sitegen, author):
    hub.issue(disabled("test_add")).comment(fenced(traceback("OSError: no till")), by=author)
    assert "The error OSError: no till" in page(sitegen)


def test_a_closed_issue_that_disabled_nothing(hub, sitegen):
    hub.issue(disabled("test_add"), "Platforms: mac", author="stranger", labels=[]).close()
    text = page(sitegen)
    assert ("closed after being reported on macos" in text, "re-enabled" in text) == (True, False)
    hub.advance(days=2)
    hub.issue(disabled("test_add"))
    assert "disabled again 2 days later" in findings(sitegen, "relapsed")[0]["message"]


def test_advice_follows_the_facts(hub, sitegen):
    hub.issue(disabled("test_add")).close()
    assert "Nothing, unless it fails again" in page(sitegen)
    sitegen.add_results(case("test_add", failure()))
    assert "It failed again on 2 Mar 2026. Fix it, or reopen #1" in page(sitegen)
    hub.issue(disabled("test_add"))
    hub.issue(disabled("test_add"))
    assert "#2 disables it too" in page(sitegen)


def test_logs_say_nothing_of_passes(hub, sitegen):
    hub.issue(disabled("test_add"))
    hub.run().job("test", "failure", report("test_add", "OSError: no till"))
    text = page(sitegen)
    assert ("1 failed; its passes are unknown" in text, "0 passed" in text) == (True, False)


def test_fourteen_days_are_fourteen(sitegen):
    for day in range(20):
        sitegen.add_results(case("test_add", failure() * (day % 3 == 0)), hours=24)
    assert " of 14 attempts on linux in 14 days" in page(sitegen)


@pytest.mark.parametrize(("days_idle", "is_stale"), [(10, False), (100, True)])
def test_stale_goes_by_the_last_update_where_the_thread_is_unknown(hub, sitegen, days_idle, is_stale):
    updated = hub.now.isoformat()
    hub.advance(days=days_idle)
    issue = {"number": 1, "title": disabled("test_add"), "state": "open", "labels": [{"name": "skipped"}]}
    issue |= {"created_at": "2024-01-01T00:00:00Z", "updated_at": updated}
    sitegen("import", sitegen.write("issues.json", json.dumps([issue])))
    sitegen("build", "--offline")
    kinds = [each["kind"] for each in sitegen.json("api/v1/findings.json")["findings"]]
    assert ("stale" in kinds) == is_stale


@pytest.mark.parametrize(
    ("title", "is_a_typo"),
    [
        (disabled("test_conv2d_ad"), True),
        (disabled("test_conv2d_dad"), True),
        (disabled("test_conv2d_add", "TestCrat"), True),
        (disabled("test_conv3d_add"), False),
        (disabled("test_conv2d_sub"), False),
    ],
)
def test_a_title_one_slip_from_a_real_test(hub, sitegen, title, is_a_typo):
    sitegen.add_results(case("test_conv2d_add"))
    hub.issue(title)
    remedies = [each["remedy"] for each in findings(sitegen, "unknown-test")]
    assert ["Did you mean `test_conv2d_add (" in each for each in remedies] == [True] * is_a_typo


def test_an_owner_sees_what_is_assigned_first_and_every_test_in_the_feed(hub, sitegen):
    hub.issue(disabled("test_mine"), assignees=["ann"])
    for number in range(60):
        hub.advance(hours=1)
        hub.issue(disabled(f"test_{number}"), "cc @ann @bob")
    sitegen("build")
    text = sitegen.text("owners/ann")
    assert (text.index("test_mine") < text.index("test_59"), "cc @ann @bob" in text) == (True, True)
    assert (sitegen.site / "owners/ann/feed.xml").read_text().count("<entry>") == 61


def test_mistakes_in_own_content_are_named(sitegen):
    sitegen.write("content/help.md", "---\ntitel: Help\ndate: 2026-01-01\n---\n[More](more.md)")
    sitegen.write("content/notes.txt", "nothing links to this")
    output = sitegen("build").stderr
    assert ("Did you mean `title`?" in output, "`date`" in output) == (True, False)
    assert "links to more.md, which is missing" in output
    assert not (sitegen.site / "notes.txt").exists()
    sitegen.write("content/templates/status.html", "\n{{ 1 // 0 }}")
    assert "status.html, line 2" in sitegen("build", exit_code=2).stderr


def test_causes_are_ranked_by_what_they_do_there(hub, sitegen):
    hub.issue(disabled("test_add"), "Platforms: linux, windows")
    sitegen.add_results(case("test_add", flake("OSError: no till")), platform="windows")
    sitegen.add_results(*(case(f"test_{n}", flake("OSError: the net is down")) for n in ("add", *range(30))))
    assert headlines(sitegen) == ["OSError: no till", "OSError: the net is down"]
    assert "signatures/" + sitegen.test("test_add")["signatures"][0] not in sitegen.html("platforms/linux")

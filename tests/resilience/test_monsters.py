"""Input made to be as costly or as odd as it can be. It never stops a build."""

import json

import pytest

from sitegen.redaction import redact
from sitegen.render.markdown import comment_html
from tests.support import case, disabled, failure, fenced, junit, traceback, zipped

ISSUE = {"number": 1, "title": disabled("test_add"), "state": "open", "labels": ["skipped"]}


def listing(count):
    return "disable the following tests:\n" + fenced("\n".join(f"test_{n} (TestCart)" for n in range(count)))


@pytest.mark.parametrize(
    "text",
    [
        "<p>" + "".join(f"<b a={n}>" for n in range(3000)) + "<p>x" * 8000,
        f'<p><a title="{">" * 30_000}">' + "<p>x" * 8000,
        f"[a]: http://x/{'a' * 30_000}\n\n" + "[a] " * 8000,
    ],
    ids=["unclosed styles", "an unclosed link", "one long definition"],
)
def test_a_comment_that_would_grow_huge_is_shown_as_typed(text):
    assert comment_html(text).unescape() == f"<pre>{text}</pre>"


def test_a_long_comment_full_of_links_is_still_rendered():
    text = "".join(f"- [run {n}](https://ci.example/runs/{n}) **failed** in `test_{n}`\n" for n in range(900))
    assert comment_html(text).count("<a ") == 900


def test_a_long_list_is_skipped_whole_and_its_thread_is_told_once(hub, sitegen):
    body = f"{listing(400)}\n{fenced(traceback('OSError: no till'))}\n{fenced(traceback('OSError: ' + 'x' * 50_000))}"
    hub.issue("DISABLED MULTIPLE all of it", body).comment("The till is away for repair.")
    sitegen("build")
    assert len(sitegen.skip_list()) == 400
    assert [len(test["signatures"]) for test in sitegen.tests()] == [2] * 400
    assert [path for path, data in sitegen.files().items() if b"away for repair" in data] == [
        "issues/1/index.html"
    ]


def test_a_stranger_gets_few_pages_and_a_comment_that_fits(hub, sitegen):
    people = " ".join(f"@dev-{n}" for n in range(4000))
    hub.issue("DISABLED MULTIPLE spam", f"{listing(2000)}\ncc {people}", author="stranger", labels=[])
    typos = ",".join(f"windows{n}" for n in range(900))
    asked = hub.issue(disabled("test_add"), f"Platforms: www.example.com,{typos}", author="stranger")
    sitegen("quarantine", "--apply")
    assert "on `www.example.com, windows0" in asked.comments[0].fields["body"]
    sitegen("build")
    assert (len(sitegen.tests()), len(sitegen.test("test_0")["cc"])) == (101, 200)


@pytest.mark.parametrize(
    "text",
    [
        "Bearer \x1b[31mhunter2hunter2hunter2",
        "redis://:hunter2@db",
        "https://me:hunter2~&3@db",
        "\nnpm_hunter2" + "a" * 30,
    ],
)
def test_a_secret_is_redacted_however_it_is_wrapped(hub, sitegen, text):
    hub.issue(disabled("test_add"), fenced(traceback(f"OSError: {text}"))).comment("x\npm_" + "a" * 34)
    sitegen.add_results(case("test_pay", failure(), suite=text.replace("\x1b", "#x1B")))
    sitegen("build")
    assert len(sitegen.tests()) == 2
    assert not [path for path, data in sitegen.files().items() if b"hunter2" in data]


@pytest.mark.parametrize(
    "text",
    [
        "test_weighs_items_by_priority_order",
        "test_weighs_itemsByPriorityAndThenByAge",
        "test_github_pat_is_rejected_when_it_has_expired",
        "https://example.com:8080?email=bob@example.com",
        "docker://ubuntu:22.04@sha256:0123",
        "Expected bearer authentication_header",
    ],
)
def test_ordinary_words_are_no_secret(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", json.dumps(ISSUE | {"created_at": "9999-12-31T23:59:59Z"}), "a time in the year 9999"),
        ("a.xml", f'<?xml version="1.0" encoding="idna"?>{junit()}', "unknown encoding idna"),
        ("a.zip", zipped({"a.xml": junit()})[:-6] + b"\0\xff\xff\x7f\0\0", "damaged or cut off"),
    ],
    ids=["dump", "report", "zip"],
)
def test_an_odd_file_is_named_and_stops_no_other(sitegen, name, content, cause):
    good = sitegen.write("good.json", json.dumps(ISSUE | {"created_at": "0001-01-01T00:00:00+01:00"}))
    assert cause in sitegen("import", sitegen.write(name, content), good).stderr
    sitegen("build", "--offline")
    assert len(sitegen.skip_list()) == 1


def test_odd_source_files_are_skipped(sitegen):
    sitegen.write("code/test_a.py", "@skip('#1')\ndef test_a(): ...".encode("utf-16") + b"!")
    sitegen.write("code/test_\x01.py", "@skip('#1')\ndef test_a(): ...")
    said = sitegen("build", "--source", "code").stderr
    assert (said.count("Skipped"), "Marks may be missing from test_a.py" in said) == (1, True)


ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(10))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ALIASES, "more values than the limit"),
        ("convention: &a {extends: *a}", "refers to itself"),
        ("repo: !!bool x", "does not fit"),
        ('site: {title: "\\ud800"}', "surrogates"),
        ('site: {base_url: "http://[x"}', "site.base_url: expected an address"),
        (f"platforms: {{gpu: '{'(' * 500}{')' * 500}'}}", "platforms.gpu: not a regular expression"),
        ("site: {title: a}\nsite: {notice: b}", "line 2 is not valid YAML (`site` is given twice)"),
    ],
    ids=lambda value: value[:20],
)
def test_an_odd_config_is_refused_with_its_cause(sitegen, text, cause):
    sitegen.write("sitegen.yml", text)
    assert cause in sitegen("build", exit_code=2).stderr

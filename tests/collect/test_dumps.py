import json

import pytest

from tests.support import disabled, zipped

URL = "https://github.com/acme/widgets/issues/"


def rest_issue(number, name, **fields):
    return {
        "number": number,
        "title": disabled(name),
        "body": "Platforms: linux",
        "state": "open",
        "html_url": f"{URL}{number}",
        "user": {"login": "dev-a"},
        "author_association": "MEMBER",
        "labels": [],
        "comments": 0,
        "created_at": "2026-01-01T00:00:00Z",
        "updated_at": "2026-01-02T00:00:00Z",
    } | fields


ONE, TWO = rest_issue(1, "test_add"), rest_issue(2, "test_größe")
PULL = rest_issue(3, "test_pull", pull_request={"url": "x"})
FORMS = {
    "array": json.dumps([ONE, TWO, PULL], indent=1).encode(),
    "lines": f"{json.dumps(ONE)}\r\n\r\n{json.dumps(TWO)}\r\n".encode(),
    "pages": (json.dumps([ONE]) + json.dumps([TWO])).encode(),
    "search": json.dumps({"total_count": 2, "items": [ONE, TWO]}).encode(),
    "bom": json.dumps([ONE, TWO], ensure_ascii=False).encode("utf-8-sig"),
    "utf-16": json.dumps([ONE, TWO], ensure_ascii=False).encode("utf-16"),
    "half an emoji": json.dumps([ONE, TWO | {"body": "Platforms: linux\n\ud83d"}]).encode(),
    "zip": zipped({"dump/issues.json": json.dumps([ONE, TWO])}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_dump_gives_the_same_list(sitegen, monkeypatch, form):
    monkeypatch.delenv("GITHUB_REPOSITORY")
    assert json.loads(sitegen("import", sitegen.write("dump", FORMS[form]), "--json").stdout)["issues"] == 2
    sitegen("build", "--offline")
    assert sitegen.skip_list() == {
        "test_add (__main__.TestCart)": ["1", f"{URL}1", ["linux"]],
        "test_größe (__main__.TestCart)": ["2", f"{URL}2", ["linux"]],
    }
    assert sitegen.json("api/v1/tests.json")["repo"] == "acme/widgets"


def test_the_output_of_gh(sitegen):
    comment = {
        "author": {"login": "github-actions"},
        "body": "Another case of trunk flakiness has been found [here](https://ci.example/1).",
        "createdAt": "2026-01-03T00:00:00Z",
        "url": f"{URL}4#issuecomment-1",
    }
    issue = {
        "number": 4,
        "title": disabled("test_add"),
        "body": "",
        "state": "OPEN",
        "stateReason": "",
        "url": f"{URL}4",
        "author": {"is_bot": True, "login": "app/github-actions"},
        "labels": [{"name": "flaky"}],
        "assignees": [{"login": "dev-a"}],
        "comments": [comment],
        "createdAt": "2026-01-01T00:00:00Z",
        "closedAt": None,
    }
    sitegen("import", sitegen.write("gh.json", json.dumps([issue])))
    sitegen("build", "--offline")
    test = sitegen.test("test_add")
    assert (test["status"], test["assignees"]) == ("disabled", ["dev-a"])
    assert "failed again" in sitegen.text(test["url"])


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (
            json.dumps(TWO) + '\n{"number": 5, "title": "cut',
            "not valid JSON: Unterminated string starting at line 2",
        ),
        (json.dumps([TWO, {"number": 5}]), "record 2 is not a GitHub issue"),
        (json.dumps([TWO | {"number": "five"}]), "$.number"),
        (json.dumps([TWO | {"html_url": "https://github.com/other/repo/issues/2"}]), "belongs to other/repo"),
        ("[" * 100_000, "nested too deeply"),
        ("", "the file is empty"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_dump_is_named_and_adds_nothing(sitegen, text, reason):
    sitegen("import", sitegen.write("good.json", json.dumps([ONE])))
    stderr = sitegen("import", sitegen.write("bad.json", text), exit_code=1).stderr
    assert "bad.json" in stderr
    assert reason in stderr
    sitegen("build", "--offline")
    assert list(sitegen.skip_list()) == ["test_add (__main__.TestCart)"]


def test_an_old_dump_does_not_undo_a_newer_one(sitegen):
    sitegen(
        "import",
        sitegen.write(
            "new.json", json.dumps(ONE | {"state": "closed", "updated_at": "2026-02-01T00:00:00Z"})
        ),
    )
    sitegen("import", sitegen.write("old.json", json.dumps(ONE)))
    sitegen("build", "--offline")
    assert sitegen.skip_list() == {}


def test_a_url_in_a_dump_is_never_a_script(sitegen):
    sitegen("import", sitegen.write("dump.json", json.dumps(ONE | {"html_url": "javascript:alert(1)"})))
    sitegen("build", "--offline")
    assert sitegen.skip_list()["test_add (__main__.TestCart)"][1] == f"{URL}1"


def test_a_log_that_starts_like_json_is_a_log(sitegen):
    assert (
        "1 log"
        in sitegen("import", sitegen.write("job.log", '{"message": "API rate limit exceeded"}')).stdout
    )

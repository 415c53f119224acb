import json
import os
import re

import pytest
import requests

from sitegen.conventions.issues import read_issue
from tests.support import preset

pytestmark = pytest.mark.corpus


@pytest.fixture(params=["sync", "import"])
def build(request, corpus, sitegen, monkeypatch):
    def build(world):
        monkeypatch.delenv("GITHUB_REPOSITORY")
        sitegen.hub.advance(days=100)  # past the newest thread, since a dump from the future is refused
        if request.param == "sync":
            request.getfixturevalue("serve")(world)
            sitegen("build", "--repo", "pytorch/pytorch", "--strict")
        else:
            sitegen("import", corpus / world / "issues.jsonl")
            sitegen("build", "--offline")

    return build


def test_the_skip_list_equals_pytorchs_own(corpus, sitegen, build):
    build("pytorch-2022")
    assert sitegen.skip_list() == json.loads(
        (corpus / "pytorch-2022/expected-disabled-tests.json").read_bytes()
    )


def test_no_command_or_link_leads_into_an_installed_package_or_a_build(sitegen, build):
    build("pytorch-2022")
    [base_class] = [test for test in sitegen.tests() if 59793 in test["issues"]]
    assert (base_class["file"], base_class["command"]) == (None, None)
    links = (re.findall(r'/blob/\w+/([^"#]*)', sitegen.html(test["url"])) for test in sitegen.tests())
    assert [path for paths in links for path in paths if re.search("site-packages|^build/", path)] == []


def test_a_test_is_in_the_file_that_the_bots_link_gives(corpus, sitegen, build):
    build("pytorch-2022")
    tests = sitegen.tests()
    issues = map(json.loads, (corpus / "pytorch-2022/issues.jsonl").read_text("utf-8").splitlines())
    links = ((each["number"], re.search(r"&file=(?:\.\.)?(\S+\.py)", each["body"] or "")) for each in issues)
    files = {number: link[1].replace("\\", "/") for number, link in links if link}
    assert len(files) > 100
    for number, file in files.items():
        paths = [
            test["path"] for test in tests if number in test["issues"]
        ]  # also of classes that start alike
        assert any(path == f"test/{file}" or file.endswith(f"/{path}") for path in paths), number


@pytest.mark.parametrize(
    "kind", ["500", "502", "secondary", "primary", "forbidden", "drop", "partial", "page_size"]
)
def test_no_fault_of_the_second_imitation_shortens_the_list(corpus, sitegen, serve, monkeypatch, kind):
    monkeypatch.setenv("GITHUB_REPOSITORY", "pytorch/pytorch")
    serve("pytorch-2022")
    control = f"{os.environ['GITHUB_API_URL']}/_control/faults"
    expected = json.loads((corpus / "pytorch-2022/expected-disabled-tests.json").read_bytes())
    for after in (0, 2, 4, 6):
        fault = {
            "kind": kind,
            "path": "graphql",
            "after": after,
            "count": -1,
            "retry_after": 3600,
            "above": 20,
        }
        requests.post(control, json=fault).raise_for_status()
        sitegen("build", exit_code=None)
        assert not sitegen.site.exists() or sitegen.skip_list() == expected
        requests.delete(control).raise_for_status()
    sitegen("build")
    assert sitegen.skip_list() == expected


@pytest.mark.parametrize("recent_days", [14, 3000], ids=["some dormant", "none dormant"])
def test_every_fact_of_a_thread_is_on_its_page(corpus, sitegen, build, recent_days):
    sitegen.configure(verdicts={"recent_days": recent_days})
    build("threads")
    headlines = {
        each["id"]: each["headline"] for each in sitegen.json("api/v1/signatures.json")["signatures"]
    }
    for expected in json.loads((corpus / "threads/expected.json").read_bytes()):
        test = sitegen.test(expected["name"])
        for key in ("suite", "status", "platforms", "file", "repro", "times_disabled"):
            assert test[key] == expected[key]
        assert (test["issues"], len(test["cc"])) == ([expected["issue"]], expected["owners"])
        assert len(test["signatures"]) == len(expected["errors"])
        assert all(
            any(error in headlines[each] for each in test["signatures"]) for error in expected["errors"]
        )

        counts, again, reruns = expected["reported"], expected["recurrences"], expected["green_reruns"]
        page = sitegen.text(test["url"])
        for words in (
            *(expected[key] or "" for key in ("name", "suite", "file")),
            *expected["platforms"],
            *expected["errors"],
            *test["cc"],
            f"#{expected['issue']}",
        ):
            assert words in page
        if test["dormant"]:  # its thread stays on GitHub
            assert recent_days == 14
            continue
        for words in (
            expected["repro"] or "",
            "flaky in {workflows} workflows over {hours} hours, with {failures} failures and {successes}".format(
                **counts
            ),
            f"failed again {again} times" if again > 1 else "failed again" * again,
            f"after {reruns} reruns" if reruns else "",
        ):
            assert words in page


def test_odd_titles(corpus):
    wrong = []
    for row in map(json.loads, (corpus / "titles.jsonl").read_text("utf-8").splitlines()):
        read = _as_row(read_issue(row["title"], "", preset(row["convention"])))
        wrong += [(row["title"], read)] if read != (row["kind"], row["name"], row["suite"]) else []
    assert wrong == []


def _as_row(reading):
    if reading and reading.job:
        return reading.kind, reading.job, None
    if not reading or not reading.targets:
        return "none", None, None
    [target] = reading.targets
    return ("suite", None, target.suite) if target.name == "*" else ("test", target.name, target.suite)

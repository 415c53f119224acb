"""A wrong date or a wrong clock spoils nothing, and loses nothing."""

import json

import pytest

from tests.fake_github.world import stamp
from tests.support import case, disabled, failure, junit, zipped


@pytest.fixture
def before(hub, sitegen):
    hub.issue(disabled("test_pay"))
    for outcome in ("", failure(), failure()):
        hub.advance(hours=1)
        run = hub.run()
        run.job(conclusion="failure" if outcome else "success")
        run.artifact("junit", zipped({"a.xml": junit(case("test_add", outcome))}))
    sitegen("build")
    assert sitegen.test("test_add")["verdict"] == "broken"
    return sitegen.json("api/v1/tests.json")


@pytest.mark.parametrize("flag", ["--at", "--ended"])
def test_an_import_dated_a_year_ahead_is_refused(sitegen, before, flag):
    report = sitegen.write("a.xml", junit(case("test_add")))
    error = sitegen("import", report, flag, "2027-03-02T00:00:00Z", exit_code=2).stderr
    assert f"{flag} is 2027-03-02T00:00:00Z, which is in the future" in error
    sitegen("build")
    assert sitegen.json("api/v1/tests.json") == before


def test_so_is_a_dump(sitegen, before):
    issue = {
        "number": 5,
        "title": disabled("test_add"),
        "state": "open",
        "created_at": "2027-03-02T00:00:00Z",
    }
    error = sitegen("import", sitegen.write("a.json", json.dumps([issue])), exit_code=1).stderr
    assert "dated 2 Mar 2027, but today is 2 Mar 2026" in error


@pytest.mark.parametrize("command", [["sync"], ["build"], ["quarantine", "--apply"], ["import", "a.xml"]])
def test_a_clock_that_is_a_year_ahead_loses_nothing(hub, sitegen, before, command):
    sitegen.write("a.xml", junit(case("test_add")))
    hub.advance(days=365)
    sitegen(*command)
    sitegen(*command)
    hub.advance(days=-365)
    for run in hub.runs:
        run.artifacts.clear()  # so the store is the only record
    sitegen("build")
    assert sitegen.json("api/v1/tests.json") == before
    assert before["data_as_of"] == stamp(hub.now)
    assert ("dated in the future" in sitegen.text("status")) == ("import" in command)

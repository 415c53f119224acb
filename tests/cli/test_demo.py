import re
import subprocess
import sys
from datetime import UTC, datetime

from sitegen.demo.checkout import write_checkout
from sitegen.demo.script import load_script


def test_the_demo_is_built_offline_and_says_that_it_is_made_up(hub, sitegen):
    sitegen("demo")
    assert len(sitegen.tests()) >= 55
    assert {test["status"] for test in sitegen.tests()} == {
        "disabled",
        "enabled",
        "marked",
        "reported",
        "untracked",
    }
    assert {test["runner"] for test in sitegen.tests()} >= {"pytest", "go", "vitest", "playwright"}
    assert "made up" in sitegen.text(sitegen.tests()[0]["url"])
    assert all(
        words in sitegen.text("pulls/460")
        for words in ("does not occur", "is flaky on trunk", "in the same way")
    )
    incidents = sitegen.json("api/v1/incidents.json")["incidents"]
    assert [each["cause"] for each in incidents if each["kind"] == "outage"] == [
        "HTTPError: HTTP Error 503: Service Unavailable"
    ]
    clues = {clue["kind"] for test in sitegen.tests() for clue in test["clues"]}
    assert clues == {"onset", "order", "job", "timing", "together"}
    assert hub.requests == []
    assert [path.name for path in sitegen.folder.iterdir()] == ["site"]


def test_its_overview_leads_to_marks_a_forecast_and_a_reproduced_flake(sitegen):
    assert "warning" not in sitegen("demo").stderr  # as of a link that leads nowhere
    introduction = (sitegen.site / "index.html").read_text("utf-8").partition("New here?")[2]
    reproduced, forecast, skips = re.findall(r'href="([^"]+)/index.html"', introduction)[:3]
    assert "It fails when it runs after" in sitegen.text(reproduced)
    assert "fail again within 30 days" in sitegen.text(forecast)
    assert "Races with the config watcher" in sitegen.text(skips)
    marks = sitegen.json("api/v1/skips.json")["skips"]
    assert {mark["kind"] for mark in marks} == {"skip", "conditional", "expected-failure", "retry"}
    assert all(mark["since"] and mark["tests"] for mark in marks)
    assert "closed" in {mark["issue_state"] for mark in marks}


def test_its_history_goes_into_no_other_repository(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "mine"))  # as in a hook of git's
    write_checkout(load_script(datetime.now(UTC)), tmp_path / "checkout")
    assert not (tmp_path / "mine").exists()


def test_without_git_the_marks_only_lack_their_dates(sitegen, monkeypatch):
    monkeypatch.setenv("PATH", "")
    write_checkout(load_script(datetime.now(UTC)), sitegen.folder / "checkout")
    sitegen("build", "--offline", "--source", "checkout")
    assert {mark["since"] for mark in sitegen.json("api/v1/skips.json")["skips"]} == {None}


def test_help_loads_none_of_the_heavy_libraries():
    code = (
        "import sys, sitegen.cli; print(*{'github', 'jinja2', 'msgspec', 'rich', 'yaml'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""

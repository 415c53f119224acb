import subprocess
import sys


def test_the_demo_is_built_offline_and_says_that_it_is_made_up(hub, sitegen):
    sitegen("demo")
    assert len(sitegen.tests()) >= 55
    assert {test["status"] for test in sitegen.tests()} == {"disabled", "enabled", "reported", "untracked"}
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


def test_help_loads_none_of_the_heavy_libraries():
    code = (
        "import sys, sitegen.cli; print(*{'github', 'jinja2', 'msgspec', 'rich', 'yaml'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""

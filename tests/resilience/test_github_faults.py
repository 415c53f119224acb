"""Each of the fake GitHub's faults, at each request of each command that talks to it."""

import json
import math
import re
import shutil
from contextlib import contextmanager

import pytest

from sitegen.render.output import MANIFEST
from tests.fake_github import FakeGitHub
from tests.fake_github.server import FAULTS
from tests.support import THOROUGH, Sitegen, case, disabled, fenced, flake, junit, traceback, zipped

STEPS = {
    "first build": ["build"],
    "later build": ["build"],
    "quarantine": ["quarantine", "--apply"],
    "link": ["link", "--apply"],
    "diagnose": ["diagnose", "--pr", 4, "--apply"],
}
LOG = f"FAIL: test_ship (shop.TestCart)\n{traceback('OSError: no van', 'test_ship')}=======\n"


def before_the_first_build(hub):
    hub.files, hub.writers = {"CODEOWNERS": "* @acme/qa"}, {"helper"}
    hub.issue(
        disabled("test_pay"), f"Platforms: mac\n{fenced(traceback('OSError: no till'))}", author=hub.viewer
    )
    hub.issue(disabled("test_tax"), author="helper", labels=[])
    hub.issue(disabled("test_old")).close()
    trunk = hub.run()
    trunk.job("test", "failure", LOG)
    hub.pull("head", trunk.sha)
    hub.run("head", event="pull_request", branch="change").job("test", "failure", LOG)


def before_the_later_build(hub):
    """test_tax moves to a new issue, so half of this news would switch it back on."""
    hub.advance(hours=1)
    hub.issues[2].label("skipped")
    hub.issues[2].close(reason="duplicate")
    hub.issue(disabled("test_tax"), labels=[])
    for _ in range(3):
        hub.advance(hours=1)
        run = hub.run()
        run.job("unit")
        run.artifact("junit", zipped({"a.xml": junit(case("test_add", flake()), case("test_pay", flake()))}))


NEWS = {"first build": before_the_first_build, "later build": before_the_later_build}


class Story:
    """The steps in order, on a fresh fake GitHub."""

    def __init__(self, hub, folder):
        self.hub, self.sitegen = hub, Sitegen(hub, folder)
        self.sitegen.configure(site={"base_url": "https://acme.example/"})

    def prepare(self, step):
        for name, command in STEPS.items():
            if name in NEWS:
                NEWS[name](self.hub)
            if name == step:
                return
            self.sitegen(*command)

    def outcome(self):
        self.sitegen("build")
        threads = [*self.hub.issues.values(), self.hub.pulls[4].thread]
        written = [(each.title, each.body, [c.fields["body"] for c in each.comments]) for each in threads]
        # A comment's id depends on which write came first.
        site = {path: re.sub(rb"issuecomment-\d+", b"", data) for path, data in self.sitegen.files().items()}
        return site | {MANIFEST: None}, written

    def listed(self):
        return set(self.sitegen.skip_list()) if self.sitegen.site.exists() else None


@pytest.fixture
def story(hub, tmp_path, monkeypatch):
    @contextmanager
    def up_to(step):
        for leftover in (".sitegen", "site"):
            shutil.rmtree(tmp_path / leftover, ignore_errors=True)
        with FakeGitHub() as fresh:
            monkeypatch.setenv("GITHUB_API_URL", fresh.url)
            told = Story(fresh, tmp_path)
            told.prepare(step)
            fresh.requests.clear()
            yield told

    return up_to


@pytest.mark.parametrize("step", STEPS)
def test_the_next_clean_run_is_as_if_nothing_had_happened(story, step):
    with story(step) as clean:
        old = clean.listed()
        clean.sitegen(*STEPS[step])
        requests, expected, new = list(clean.hub.requests), clean.outcome(), clean.listed()
    assert any("/repos/" in line and not line.startswith("GET") for line in requests) == (
        "--apply" in STEPS[step]
    )

    for position, fault, times in trials(len(requests)):
        with story(step) as told:
            trial = requests[position], fault, times
            told.hub.fail(fault, after=position, times=times, wait=1 if times == 1 else 3600)
            assert told.sitegen(*STEPS[step], exit_code=None).exit_code in (0, 1), trial
            # Many tokens may never see who has write access. The label then decides, and the audit says so.
            if "build" in step and not (fault == "forbidden" and requests[position].endswith("/permission")):
                assert told.listed() in (old, new), trial
                told.sitegen("build", "--offline", "--out", "offline", exit_code=None)
                assert_whole_or_absent(told.sitegen.folder / "offline", (old, new), trial)
            told.hub.faults.clear()
            told.sitegen(*STEPS[step])
            assert told.outcome() == expected, trial


def trials(requests):
    """Once, and from then on. CI takes one fault for each of every few requests."""
    mishaps = [(fault, times) for times in (math.inf, 1) for fault in FAULTS]
    if THOROUGH:
        return [(position, *mishap) for position in range(requests) for mishap in mishaps]
    positions = range(requests - 1, -1, -3)
    return [(position, *mishaps[(position * 5) % len(mishaps)]) for position in positions]


def assert_whole_or_absent(site, lists, trial):
    if site.exists():
        assert set(json.loads((site / "disabled-tests.json").read_bytes())) in lists, trial
        shutil.rmtree(site)

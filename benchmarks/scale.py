"""sitegen at PyTorch's scale, beside its peers where they are on PATH: `python -m benchmarks.scale [NAME...]`."""

import compileall
import json
import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from datetime import datetime
from functools import partial
from pathlib import Path

import sitegen
from benchmarks import inputs
from benchmarks.measuring import SITEGEN, Cost, compare, print_ratio, run, weigh
from sitegen.store.parsing import forget_parsed
from tests.fake_github import TOKEN, FakeGitHub

ISSUES = 15_000

_EXPAT = """
import pathlib, xml.parsers.expat
for path in pathlib.Path("in").iterdir():
    parser = xml.parsers.expat.ParserCreate()
    parser.StartElementHandler = parser.EndElementHandler = parser.CharacterDataHandler = lambda *_: None
    parser.Parse(path.read_bytes(), True)
"""


def start_up(folder: Path) -> None:
    def best(*command: object) -> float:
        return min(run(folder, *command).seconds for _ in range(15)) * 1000

    print(
        f"--help: {best(SITEGEN, '--help'):.0f} ms; a bare Python: {best(sys.executable, '-c', 'pass'):.0f} ms"
    )
    code = "import pytest, time; t = time.perf_counter(); import sitegen.pytest_plugin; t = time.perf_counter() - t"
    run(folder, sys.executable, "-c", f"{code}; open('ms', 'w').write(f'{{t * 1000:.1f}}')")
    print(f"loading the plugin: {(folder / 'ms').read_text()} ms")


def small_project(folder: Path) -> None:
    def from_nothing(reports: str) -> Cost:
        _remove(folder / ".sitegen", folder / "site")
        return run(folder, SITEGEN, "import", reports).then(run(folder, SITEGEN, "build", "--offline"))

    def allure() -> Cost:
        _remove(folder / "allure")
        return run(folder, "allure", "generate", "in20", "-o", "allure", ALLURE_NO_ANALYTICS="true")

    for runs in (20, 200):
        inputs.write_reports(folder / f"in{runs}", runs, 5000, days=20)
    inputs.write_reports(folder / "wide", 20, 50_000, days=20)
    seconds = compare(
        {
            "20 x 5,000 results": partial(from_nothing, "in20"),
            "200 x 5,000 results": partial(from_nothing, "in200"),
            "20 x 50,000 results": partial(from_nothing, "wide"),
            "Allure": shutil.which("allure") and allure,
        }
    )
    print_ratio(
        "100,000 results to a site: {:.1f} times as fast as Allure", seconds, "Allure", "20 x 5,000 results"
    )
    print_ratio(
        "ten times the tests: {:.1f} times the time", seconds, "20 x 50,000 results", "20 x 5,000 results"
    )


def importing(folder: Path) -> None:
    def import_all(reports: str = "in", *, one_core: bool) -> Cost:
        _remove(folder / ".sitegen")
        return run(folder, SITEGEN, "import", reports, one_core=one_core)

    inputs.write_reports(folder / "in", 400, 5000)
    inputs.write_reports(folder / "varied", 400, 5000, is_steady=False)
    ours, expat = "importing 2 million results on one core", "expat with empty handlers"
    seconds = compare(
        {
            ours: partial(import_all, one_core=True),
            "the same on all cores": partial(import_all, one_core=False),
            "on one core, where no two stacks are alike": partial(import_all, "varied", one_core=True),
            expat: partial(run, folder, sys.executable, "-c", _EXPAT, one_core=True),
        }
    )
    print_ratio("reading results on one core: {:.0%} of bare expat's speed", seconds, expat, ours)


def store_size(folder: Path) -> None:
    inputs.write_reports(folder / "in", 500, 20_000)
    cost = run(folder, SITEGEN, "import", "in")
    print(
        f"importing 10 million results over 20,000 tests and 90 days: {cost}; the store: {weigh(folder / '.sitegen')}"
    )


def rendering(folder: Path) -> None:
    def into_empty_folder(store: str, *, is_first: bool = False) -> Cost:
        """A scheduled run has the store from the last one, but no site."""
        _remove(folder / store)
        if is_first:  # as after an upgrade
            with closing(sqlite3.connect(folder / f"{store}.db", isolation_level=None)) as db:
                forget_parsed(db)
        return run(folder, SITEGEN, "build", "--offline", "--store", f"{store}.db", "--out", store)

    def hugo() -> Cost:
        _remove(folder / "hugo/public")
        return run(folder / "hugo", "hugo", "--quiet")

    sizes = {"usual": (ISSUES, inputs.OPEN_ISSUES), "open": (ISSUES, ISSUES), "tenth": (ISSUES // 10, ISSUES)}
    for store, (count, still_open) in sizes.items():
        inputs.write_issues(folder / "issues.jsonl", count, still_open)
        run(folder, SITEGEN, "import", "issues.jsonl", "--store", f"{store}.db")
    inputs.write_hugo_site(folder / "hugo", ISSUES)
    print(f"15,000 issues, first build: {into_empty_folder('usual', is_first=True)}")
    warm, all_open, tenth = "15,000 issues, 500 open", "15,000 issues, all open", "1,500 issues, all open"
    seconds = compare(
        {
            warm: partial(into_empty_folder, "usual"),
            "Hugo": shutil.which("hugo") and hugo,
            all_open: partial(into_empty_folder, "open"),
            tenth: partial(into_empty_folder, "tenth"),
        }
    )
    print_ratio("15,000 issues, warm store, empty folder: {:.2f} times Hugo's time", seconds, warm, "Hugo")
    print_ratio("the same with all of them open: {:.2f} times Hugo's time", seconds, all_open, "Hugo")
    print_ratio("ten times the open issues: {:.1f} times the time", seconds, all_open, tenth)
    print(f"the site: {weigh(folder / 'usual')}; with all open: {weigh(folder / 'open')}")


def quarantining(folder: Path) -> None:
    """Ten times the jobs in the same 90 days, with the same flaky tests."""
    sizes = {f"quarantine, {jobs:,} jobs": jobs for jobs in (1500, 15_000)}
    for jobs in sizes.values():
        inputs.record_jobs(folder / f"{jobs}.db", jobs)
    with FakeGitHub() as hub:
        hub.now = inputs.NOW
        github = {"GITHUB_API_URL": hub.url, "GITHUB_TOKEN": TOKEN}
        command = partial(run, folder, SITEGEN, "quarantine", "--repo", hub.name, "--store", **github)
        seconds = compare({name: partial(command, f"{jobs}.db") for name, jobs in sizes.items()})
    print_ratio("ten times the jobs: {:.1f} times the time", seconds, *reversed(sizes))


def plugin(folder: Path) -> None:
    """The tests are empty, which shows the plugin at its worst. The list skips a tenth of them."""
    for file in range(500):
        methods = "".join(f"    def test_{n}(self): pass\n" for n in range(10))
        (folder / f"test_{file}.py").write_text(
            "".join(f"class TestC{file}x{n}:\n{methods}" for n in range(10))
        )
    entries = {f"* (__main__.TestC{n}x0)": [str(n), f"https://example.com/{n}", []] for n in range(1000)}
    (folder / "list.json").write_text(json.dumps(entries))
    pytest = partial(run, folder, sys.executable, "-m", "pytest", "-q")
    pytest("--collect-only")  # compiles the files
    contestants = {
        "pytest on 50,000 tests, with 1,000 whole suites listed": partial(
            pytest, "--disabled-tests=list.json"
        ),
        "the same without the plugin": partial(pytest, "-p", "no:sitegen"),
    }
    print_ratio("pytest with the plugin: {:.2f} times a run without it", compare(contestants), *contestants)


def syncing(folder: Path) -> None:
    """Every query stays below 150 connections, so each costs one point."""
    with FakeGitHub() as hub:
        for number in range(1, ISSUES + 1):
            page = inputs.issue(number, ISSUES)
            hub.now = datetime.fromisoformat(page["created_at"])
            issue = hub.issue(page["title"], f"Test file path: `test_m{number % 20}.py`")
            if page["state"] == "closed":
                issue.close()
        for label in (f"first sync of {ISSUES:,} issues", "a sync with nothing new and 500 open"):
            hub.requests.clear()
            run(folder, SITEGEN, "sync", "--repo", hub.name, GITHUB_API_URL=hub.url, GITHUB_TOKEN=TOKEN)
            print(f"{label}: {len(hub.requests)} requests, {hub.count('/graphql')} GraphQL points")


def _remove(*paths: Path) -> None:
    for path in paths:
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    os.sync()  # or the next run would pay for it


def main() -> None:
    compileall.compile_dir(Path(sitegen.__file__).parent, quiet=1)  # as an install does
    benchmarks = {
        each.__name__: each
        for each in (start_up, small_project, importing, store_size, rendering, quarantining, plugin, syncing)
    }
    for name in sys.argv[1:] or benchmarks:
        with tempfile.TemporaryDirectory() as folder:
            benchmarks[name](Path(folder))


if __name__ == "__main__":
    main()

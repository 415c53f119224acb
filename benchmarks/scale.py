"""sitegen at PyTorch's scale, beside its peers where they are on PATH: `python -m benchmarks.scale [NAME...]`."""

import json
import os
import shutil
import sys
import tempfile
from datetime import datetime
from functools import partial
from pathlib import Path

from benchmarks import inputs
from benchmarks.measuring import SITEGEN, Cost, compare, run, weigh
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
    compare(
        {
            "20 x 5,000 results": partial(from_nothing, "in20"),
            "200 x 5,000 results": partial(from_nothing, "in200"),
            "Allure, 20 x 5,000": shutil.which("allure") and allure,
        }
    )


def importing(folder: Path) -> None:
    def import_all(*, one_core: bool) -> Cost:
        _remove(folder / ".sitegen")
        return run(folder, SITEGEN, "import", "in", one_core=one_core)

    inputs.write_reports(folder / "in", 400, 5000)
    compare(
        {
            "importing 2 million results on one core": partial(import_all, one_core=True),
            "the same on all cores": partial(import_all, one_core=False),
            "expat with empty handlers": partial(run, folder, sys.executable, "-c", _EXPAT),
        }
    )


def store_size(folder: Path) -> None:
    inputs.write_reports(folder / "in", 500, 20_000)
    cost = run(folder, SITEGEN, "import", "in")
    print(
        f"importing 10 million results over 20,000 tests and 90 days: {cost}; the store: {weigh(folder / '.sitegen')}"
    )


def rendering(folder: Path) -> None:
    def build(count: int) -> Cost:
        return run(folder, SITEGEN, "build", "--offline", "--store", f"{count}.db", "--out", count)

    def from_nothing(count: int) -> Cost:
        _remove(folder / str(count), folder / f"{count}.db.cache")
        return build(count)

    def rebuild() -> Cost:
        changed = inputs.issue(ISSUES, ISSUES) | {"state": "closed", "updated_at": next(times)}
        (folder / "one.json").write_text(json.dumps(changed))
        run(folder, SITEGEN, "import", "one.json", "--store", f"{ISSUES}.db")
        return build(ISSUES)

    def hugo() -> Cost:
        _remove(folder / "hugo/public")
        return run(folder / "hugo", "hugo", "--quiet")

    times = (f"2026-03-31T23:{minute:02}:00Z" for minute in range(60))
    for count in (ISSUES // 10, ISSUES):
        inputs.write_issues(folder / "issues.jsonl", count)
        run(folder, SITEGEN, "import", "issues.jsonl", "--store", f"{count}.db")
    inputs.write_hugo_site(folder / "hugo", ISSUES)
    compare(
        {
            f"rendering {ISSUES // 10:,} issues": partial(from_nothing, ISSUES // 10),
            f"rendering {ISSUES:,} issues": partial(from_nothing, ISSUES),
            f"Hugo, {ISSUES:,} plain pages": shutil.which("hugo") and hugo,
            "rebuilding after one issue changed": rebuild,
        }
    )
    print(f"the site: {weigh(folder / str(ISSUES))}")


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
    benchmarks = {
        each.__name__: each for each in (start_up, small_project, importing, store_size, rendering, syncing)
    }
    for name in sys.argv[1:] or benchmarks:
        with tempfile.TemporaryDirectory() as folder:
            benchmarks[name](Path(folder))


if __name__ == "__main__":
    main()

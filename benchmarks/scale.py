"""sitegen at PyTorch's scale, beside its peers where they are on PATH: `python -m benchmarks.scale [NAME...]`."""

import json
import shutil
import sys
import tempfile
from datetime import datetime
from pathlib import Path

from benchmarks import inputs
from benchmarks.measuring import SITEGEN, Cost, run, weigh
from tests.fake_github import TOKEN, FakeGitHub

ISSUES = 15_000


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
    for runs in (20, 200):
        inputs.write_reports(folder / f"in{runs}", runs, 5000, days=20)
        store = "--store", f"{runs}.db"
        cost = run(folder, SITEGEN, "import", f"in{runs}", *store)
        print(
            f"{runs} x 5,000 results: {cost.then(run(folder, SITEGEN, 'build', '--offline', '--out', runs, *store))}"
        )
    if shutil.which("allure"):
        print(
            f"  Allure, 20 x 5,000: {run(folder, 'allure', 'generate', 'in20', '-o', 'a', ALLURE_NO_ANALYTICS='true')}"
        )


def importing(folder: Path) -> None:
    inputs.write_reports(folder / "in", 400, 5000)
    for label, one_core in (("one core", True), ("all cores", False)):
        cost = run(folder, SITEGEN, "import", "in", "--store", f"{label}.db", one_core=one_core)
        print(f"importing 2 million results on {label}: {cost}; {2e6 / cost.seconds:,.0f} a second")


def store_size(folder: Path) -> None:
    inputs.write_reports(folder / "in", 500, 20_000)
    cost = run(folder, SITEGEN, "import", "in")
    print(
        f"importing 10 million results over 20,000 tests and 90 days: {cost}; the store: {weigh(folder / '.sitegen')}"
    )


def rendering(folder: Path) -> None:
    def build(count: int) -> Cost:
        return run(folder, SITEGEN, "build", "--offline", "--store", f"{count}.db", "--out", count)

    for count in (ISSUES // 10, ISSUES):
        inputs.write_issues(folder / "issues.jsonl", count)
        run(folder, SITEGEN, "import", "issues.jsonl", "--store", f"{count}.db")
        print(f"rendering {count:,} issues: {build(count)}; {weigh(folder / str(count))}")
    changed = inputs.issue(ISSUES, ISSUES) | {"state": "closed", "updated_at": "2026-04-01T00:00:00Z"}
    (folder / "one.json").write_text(json.dumps(changed))
    run(folder, SITEGEN, "import", "one.json", "--store", f"{ISSUES}.db")
    print(f"rebuilding after one issue changed: {build(ISSUES)}")
    if shutil.which("hugo"):
        inputs.write_hugo_site(folder / "hugo", ISSUES)
        print(f"  Hugo, {ISSUES:,} plain pages: {run(folder / 'hugo', 'hugo', '--quiet')}")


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


def main() -> None:
    benchmarks = {
        each.__name__: each for each in (start_up, small_project, importing, store_size, rendering, syncing)
    }
    for name in sys.argv[1:] or benchmarks:
        with tempfile.TemporaryDirectory() as folder:
            benchmarks[name](Path(folder))


if __name__ == "__main__":
    main()

"""Syncing from 10 and from 100 million rows in ClickHouse: `python -m benchmarks.clickhouse [MILLIONS...]`."""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.inputs import NOW
from benchmarks.measuring import SITEGEN, run, weigh
from tests.clickhouse.engine import Engine, documented_table
from tests.fake_github import TOKEN, FakeGitHub

TESTS, DAYS, ISSUES = 20_000, 10, 200


def fill(engine: Engine, rows: int) -> None:
    """Each job runs every test. One test in a hundred fails one time in fifty."""
    engine.run(documented_table())
    engine.run(f"""
        INSERT INTO test_results (time, inserted, job_id, job_name, commit, suite, name, status, message)
        WITH intDiv(number, {TESTS}) AS job, number % {TESTS} AS test,
             {NOW.timestamp():.0f} - intDiv(job * {DAYS * 86400}, {rows // TESTS}) AS started,
             test % 100 = 0 AND cityHash64(number) % 50 = 0 AS fails
        SELECT started, started, toString(job), ['linux', 'windows', 'macos', 'rocm'][job % 4 + 1],
               hex(cityHash64(intDiv(job, 4))), concat('tests.test_all.Test', toString(intDiv(test, 100))),
               concat('test_', toString(test)), if(fails, 'failed', 'passed'),
               if(fails, concat('TimeoutError: no answer from port ', toString(job)), '')
        FROM numbers({rows})
    """)


def measure(folder: Path, millions: int) -> None:
    with Engine(folder / "engine") as engine, FakeGitHub() as hub:
        fill(engine, millions * 1_000_000)
        for number in range(ISSUES):
            hub.issue(f"DISABLED test_{number * 100 + 1} (__main__.Test{number})")
        (folder / "sitegen.yml").write_text(json.dumps({"repo": hub.name, "clickhouse": {"url": engine.url}}))
        for label in ("first sync", "nothing new"):
            engine.bytes_sent = 0
            cost = run(folder, SITEGEN, "sync", "--strict", GITHUB_API_URL=hub.url, GITHUB_TOKEN=TOKEN)
            print(f"{millions} million rows, {label}: {cost}; {engine.bytes_sent / 2**20:.1f} MB received")
        print(f"  the store: {weigh(folder / '.sitegen')}")


if __name__ == "__main__":
    for size in sys.argv[1:] or (10, 100):
        with tempfile.TemporaryDirectory() as scratch:
            measure(Path(scratch), int(size))

"""Whether ten times the tests of one name cost about ten times the time, in a build and in the gate."""

import json
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.measuring import SITEGEN, compare, print_ratio, run
from tests.support import case, failure, junit

SIZES = 300, 3000
# How the tests differ, as the suite and the name of the nth.
SHAPES: dict[str, Callable[[int], tuple[str, str]]] = {
    "in packages": lambda n: (f"app_{n}.test_api.TestApi", "test_list"),
    "in classes": lambda n: (f"tests.test_api.TestApi{n}", "test_list"),
    "as rows": lambda n: ("tests.test_api.TestApi", f"test_list[{n}]"),
}
# Stands in for a hook, so that only the gate's own work is timed.
RUNNER = """
import os, pathlib, msgspec
from sitegen.gate import journal, reports
reporter = journal.Reporter(pathlib.Path(os.environ[journal.FOLDER_VARIABLE]))
cases = list(reports.read(pathlib.Path("run.xml")).cases(pathlib.Path.cwd()))
assert len(reporter.disabled_among([case.test for case in cases])) == len(cases)
reporter.record([msgspec.structs.replace(case, outcome=journal.Outcome.MUTED) for case in cases])
"""


def _prepare(folder: Path, shape: Callable[[int], tuple[str, str]], size: int) -> None:
    """Write a store in which they have all failed, and one issue disables them all."""
    folder.mkdir()
    cases = (case(name, failure(), suite=suite) for suite, name in map(shape, range(size)))
    (folder / "run.xml").write_text(junit(*cases, name="pytest"))
    is_one_class = shape(0)[0].endswith(".TestApi")
    issue = {
        "number": 1,
        "title": "DISABLED test_list (__main__.TestApi)"
        if is_one_class
        else "DISABLED tests/test_api.py › *",
        "state": "open",
        "html_url": "https://github.com/acme/widgets/issues/1",
        "author_association": "MEMBER",
        "created_at": "2026-01-01T00:00:00Z",
        "updated_at": "2026-01-01T00:00:00Z",
    }
    (folder / "issues.json").write_text(json.dumps([issue]))
    run(folder, SITEGEN, "import", "run.xml", "issues.json")


def main() -> None:
    print(f"Python {sys.version.split()[0]}")
    gate = "gate", "--site=site", "--", sys.executable, "-c", RUNNER
    for name, shape in SHAPES.items():
        with tempfile.TemporaryDirectory() as scratch:
            folders = {size: Path(scratch, str(size)) for size in SIZES}
            for size, folder in folders.items():
                _prepare(folder, shape, size)
            for command in (("build", "--offline"), gate):
                contestants = {
                    f"{command[0]}, {size:,} {name}": partial(run, folder, SITEGEN, *command)
                    for size, folder in folders.items()
                }
                print_ratio(
                    "ten times the tests: {:.1f} times the time", compare(contestants), *reversed(contestants)
                )


if __name__ == "__main__":
    main()

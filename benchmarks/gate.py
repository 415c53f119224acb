"""What the gate adds to a run of 10,000 tests, of which 20 fail and are among 1,000 that are disabled."""

import os
import sys
import tempfile
from pathlib import Path
from unittest import mock

from benchmarks.measuring import SITEGEN, compare, run
from tests.fake_github import TOKEN, FakeGitHub
from tests.support import Sitegen, case, failure, junit

TESTS, DISABLED, FAILING = 10_000, 1_000, 20


def _report(failing: int) -> str:
    every = TESTS // failing
    cases = (
        case(f"test_{n}", "" if n % every else failure(), suite=f"tests.test_part_{n // 50}.TestPart")
        for n in range(TESTS)
    )
    return junit(*cases, name="pytest")


def _build_site(folder: Path) -> None:
    with FakeGitHub() as hub:
        variables = {"GITHUB_API_URL": hub.url, "GITHUB_TOKEN": TOKEN, "GITHUB_REPOSITORY": hub.name}
        with mock.patch.dict(os.environ, variables):
            sitegen = Sitegen(hub, folder)
            sitegen("import", sitegen.write("trunk.xml", _report(DISABLED)))
            sitegen("build")
            for test in sitegen.tests():
                hub.issue(test["title"])
            sitegen("build")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.chdir(folder)
        _build_site(folder)
        (folder / "run.xml").write_text(_report(FAILING))
        (folder / "run.log").write_text(
            "".join(f"tests/test_part.py::test_{n} PASSED\n" for n in range(TESTS))
        )
        runner = "cat run.log; cp run.xml out.xml; exit $0"
        gate = SITEGEN, "gate", "--site=site", "--report=out.xml", "--"
        print(f"Python {sys.version.split()[0]}")
        compare(
            {
                "the stand-in runner alone": lambda: run(folder, "sh", "-c", runner, 0),
                "a green run under the gate": lambda: run(folder, *gate, "sh", "-c", runner, 0),
                "a run that the gate forgives": lambda: run(folder, *gate, "sh", "-c", runner, 1),
            }
        )


if __name__ == "__main__":
    main()

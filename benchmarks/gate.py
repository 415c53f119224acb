"""What the gate adds to a run of 10,000 tests, of which 20 fail and are among 1,000 that are disabled."""

import os
import sys
import tempfile
from pathlib import Path
from unittest import mock

from benchmarks.inputs import NOW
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
        hub.now = NOW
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
        for part in range(TESTS // 50):
            bodies = {
                n: "pass" if n % (TESTS // FAILING) else "{}['sku']" for n in range(part * 50, part * 50 + 50)
            }
            methods = "".join(f"    def test_{n}(self): {body}\n" for n, body in bodies.items())
            (folder / "tests").mkdir(exist_ok=True)
            (folder / f"tests/test_part_{part}.py").write_text(f"class TestPart:\n{methods}")
        pytest = f"{sys.executable} -m pytest -q tests"
        gate = SITEGEN, "gate", "--site=site", "--out=out", "--"
        print(f"Python {sys.version.split()[0]}")
        compare(
            {
                "pytest alone": lambda: run(folder, "sh", "-c", f"! {pytest}"),
                "under the gate": lambda: run(folder, *gate, "sh", "-c", pytest),
            }
        )


if __name__ == "__main__":
    main()

"""Running the monorepo's suites with the real runners. `python -m tests.runners.real` renews the fixtures."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
MONOREPO, FIXTURES = HERE / "monorepo", HERE / "reports"
TOOLS = HERE.parents[1] / ".cache/runners"
WORKSPACE = "/home/runner/work/widgets/widgets"  # where the fixtures say that the checkout was


class Suite(NamedTuple):
    root: str
    command: str
    reports: str = "out.xml"


SUITES = {
    "pytest-api": Suite("services/api", "pytest --junitxml=out.xml"),
    "pytest-worker": Suite("services/worker", "pytest --junitxml=out.xml"),
    "jest": Suite("web/cart", "npx jest -i --reporters=default --reporters=jest-junit", "junit.xml"),
    "vitest": Suite("web/ui", "npx vitest run --reporter=default --reporter=junit --outputFile=out.xml"),
    "playwright": Suite(
        "e2e", "PLAYWRIGHT_JUNIT_OUTPUT_NAME=out.xml npx playwright test --reporter=list,junit"
    ),
    "node": Suite(
        "tools/cli",
        "node --test --test-reporter=spec --test-reporter-destination=stdout "
        "--test-reporter=junit --test-reporter-destination=out.xml",
    ),
    "gotestsum": Suite("gosvc", "gotestsum --junitfile out.xml -- -count=1 ./..."),
    "go-json": Suite("gosvc", "go test -count=1 -json ./... >out.json; go test -count=1 ./...", "out.json"),
    "maven": Suite("jvm/billing", "mvn -B test", "target/surefire-reports/*.xml"),
    "gradle": Suite("jvm/tax", "gradle test", "build/test-results/test/*.xml"),
    "nextest": Suite("rust", "cargo nextest run", "target/nextest/default/junit.xml"),
    "cargo": Suite("rust", "cargo test --no-fail-fast", ""),
    "gtest": Suite(
        "native",
        "cmake -B build >/dev/null && cmake --build build >/dev/null && "
        "build/ring_test --gtest_output=xml:out.xml",
    ),
}


def environment():
    path = os.pathsep.join([str(Path(sys.executable).parent), f"{TOOLS}/conda/bin", os.environ["PATH"]])
    plain = {"LANG": "C.UTF-8", "CI": "1", "GOTOOLCHAIN": "local", "CGO_ENABLED": "0"}
    own = {name: os.environ[name] for name in ("HOME", "GITHUB_API_URL", "SITEGEN_NOW") if name in os.environ}
    return {"PATH": path, **own, **plain}


def portable(text, folder):
    text = text.replace(f"{TOOLS}/node_modules", f"{WORKSPACE}/node_modules")
    text = re.sub(rf"(?:\.\./)+{str(TOOLS)[1:]}/node_modules", "../../node_modules", text)
    text = text.replace(str(folder), WORKSPACE).replace(str(HERE.parents[1]), "/opt")
    text = re.sub(r"npm warn .*\n", "", text).replace(f"{Path.home()}/", "/home/runner/")
    text = text.replace(f'hostname="{socket.gethostname()}"', 'hostname="ci"')
    return re.sub(r'(?s)<properties>(?:(?!</properties>).)*?"java\.home".*?</properties>', "", text)


class Monorepo:
    """A copy in which the runners may write."""

    def __init__(self, folder):
        self.folder = shutil.copytree(MONOREPO, folder)
        (folder / ".gitignore").write_text(
            "node_modules\nbuild\ntarget\n.gradle\n.mvn\ntest-results\nout.*\n"
        )
        (folder / "node_modules").symlink_to(TOOLS / "node_modules")
        (folder / "jvm/billing/.mvn").mkdir()
        (folder / "jvm/billing/.mvn/maven.config").write_text(f"-o\n-Dmaven.repo.local={TOOLS}/m2\n")
        subprocess.run(["git", "init", "-q"], cwd=folder, check=True)

    def run(self, command, failing, **variables):
        """Its output, and the ids of the tests that ran."""
        ran = self.folder / "out.ran"
        ran.write_text("")
        env = environment() | {"RAN": str(ran), "FAILING": failing, **variables}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(command, shell=True, cwd=self.folder, env=env, text=True, check=False, **pipes)
        return done.stdout, ran.read_text().split()

    def record(self, into, failing="some"):
        """Each suite's reports go in a folder of its name, and its log beside that."""
        for name, suite in SUITES.items():
            output, ran = self.run(f"cd {suite.root} && {suite.command}", failing)
            assert ran, f"{name} ran no test:\n{output}"
            (into / name).mkdir(parents=True)
            (into / f"{name}.log").write_text(portable(output, self.folder))
            for report in (self.folder / suite.root).glob(suite.reports) if suite.reports else ():
                (into / name / report.name).write_text(portable(report.read_text(), self.folder))


if __name__ == "__main__":
    shutil.rmtree(FIXTURES, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        Monorepo(Path(scratch, "widgets")).record(FIXTURES)

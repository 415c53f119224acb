"""Maven's Surefire and Failsafe. MAVEN_OPTS loads our extension, which shows `main` the reports of each goal."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import structs

from sitegen.gate import reports
from sitegen.gate.hooks.base import INJECTED, Hook, Setting
from sitegen.gate.journal import Case, Outcome, Reporter
from sitegen.runners.names import UNNAMED

_PASSED, _FAILED, _MUTED = 0, 1, 10
_EXTENSIONS = re.compile(r"-Dmaven\.ext\.class\.path=(\S+)")


class Maven(Hook):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        if not setting.has_file("pom.xml"):
            return
        with suppress(OSError, subprocess.CalledProcessError):
            self._load(self._compile())

    def _compile(self) -> Path:
        environment = self.setting.environment
        of_maven = shutil.which(Path(environment.get("JAVA_HOME", ""), "bin/javac"))
        javac = of_maven or shutil.which("javac", path=environment.get("PATH")) or "javac"
        folder = self.setting.folder / "maven"
        shutil.copytree(INJECTED / "maven/META-INF", folder / "META-INF")
        options = ["-J-XX:TieredStopAtLevel=1", "-proc:none", "-source", "8", "-target", "8"]
        sources = INJECTED.glob("maven/*.java")
        subprocess.run([javac, *options, "-d", folder, *sources], capture_output=True, check=True)
        shutil.rmtree(folder / "org")  # the stand-in for Maven's own class
        (folder / "shim").write_text("\n".join(self.setting.shim(__name__)), "utf-8")
        return folder

    def _load(self, extension: Path) -> None:
        """Add it to the extensions that the project loads in this way. The last such option counts."""
        if re.search(r"\s", str(extension)):  # `mvn` splits its options there
            return
        given = self.setting.environment.get("MAVEN_OPTS", "")
        configs = (folder / ".mvn/jvm.config" for folder in (self.setting.workspace.top, Path.cwd()))
        options = [*(file.read_text("utf-8", "replace") for file in configs if file.is_file()), given]
        paths = [*_EXTENSIONS.findall(" ".join(options))[-1:], str(extension)]
        option = f"-Dmaven.ext.class.path={os.pathsep.join(paths)}"
        self.setting.environment["MAVEN_OPTS"] = f"{given} {option}".strip()


def main(reporter: Reporter, arguments: Sequence[str]) -> int:
    """Record the tests of one goal, and return whether its only failures are those of disabled tests."""
    root, list_of_reports, *libraries = arguments
    paths = sorted(map(Path, Path(list_of_reports).read_text("utf-8").splitlines()))
    by_report = [list(reports.read(path).cases(Path(root))) for path in paths]
    cases = [case for of_report in by_report for case in of_report]
    failed = {case.test for case in cases if case.has_failed}
    disabled = reporter.disabled_among(failed) if failed else set()

    def as_muted(case: Case) -> Case:
        if case.has_failed and case.test in disabled:
            return structs.replace(case, outcome=Outcome.MUTED)
        return case

    for of_report in by_report:  # which may each come from a JVM of its own
        reporter.record([as_muted(case) for case in of_report])
    if not failed:
        return _PASSED
    # A class's own failure has no name. After a rerun, the report may call it a flake though Surefire does not.
    has_failed_class = any(case.test.name == UNNAMED and (case.has_failed or case.retried) for case in cases)
    if failed != disabled or has_failed_class:
        return _FAILED
    # TestNG's dependsOn and Spock's @Stepwise skip the tests that follow from a failure.
    suites = {test.suite for test in disabled}
    for test in (case.test for case in cases if libraries and case.outcome is Outcome.SKIPPED):
        if "org.testng:testng" in libraries or test.suite in suites:
            sys.stderr.write(f"sitegen gate: {test.name} was skipped, and may depend on a disabled test.\n")
            return _FAILED
    return _MUTED

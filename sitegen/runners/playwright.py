"""Playwright Test. Its report names a file from `testDir`, and its log from the folder that it ran in."""

import posixpath
import re
from collections.abc import Iterator

from sitegen.runners.base import (
    FailingTest,
    Repeats,
    SuiteHeader,
    Surroundings,
    literally,
)
from sitegen.runners.checkout import Checkout, from_top
from sitegen.runners.commands import ProjectCommand, Selection
from sitegen.runners.javascript import SCRIPT, JavaScript, doubt_about_case, doubt_about_file, is_script
from sitegen.runners.names import Spelling, TestKey

_TEST = rf"(?:\[(?P<project>[^\]]*)\] › )?(?P<place>(?P<file>\S.*?{SCRIPT}):\d+:\d+) › (?P<name>.+?)(?: ─*)?"
HEADING = re.compile(rf"(?:\d+\) )?{_TEST}")  # a report's failure starts with it too

_NUMBERED = re.compile(rf"\d+\) {_TEST}")
_COUNT = re.compile(r"\s*\d+ (failed|flaky|interrupted|skipped|did not run|passed)\b.*")
_END = re.compile(rf"\d+\) .*{SCRIPT}:\d+:\d+ › |{_COUNT.pattern}$|##\[")
_TAGS = r"( @\S+)*"


class Playwright(JavaScript):
    id = "playwright"
    programs = ("playwright",)
    usual_command = "npx playwright test"
    between_titles = " › "
    isolates = "modules"
    sources = None
    names_files_from_root = False
    manifests = (*(f"playwright.config.{kind}" for kind in ("ts", "js", "mjs", "cjs", "mts")), "package.json")
    stopped_early = r"Testing stopped early|  \d+ (?:did not run|interrupted)(?=\r?\n)"

    def wrote(self, suite: SuiteHeader) -> bool:
        return "id" in suite.report and "hostname" in suite.attributes and is_script(suite.name)

    def key_template(self, suite: SuiteHeader) -> TestKey:
        return TestKey("", "", runner=self.id, project=suite.attributes["hostname"])

    def repeats(self, name: str) -> Repeats | None:
        return Repeats.SAMPLES  # --repeat-each; it refuses two tests of one name

    def failing_test(self, line: str, around: Surroundings) -> FailingTest | None:
        if not (match := _NUMBERED.fullmatch(line)):
            return None
        test = self._logged(match["file"], match["name"], project=match["project"] or "")
        # A heading adds the step that failed. The closing summary has the test alone, under its outcome.
        for outcome in (" failed", " flaky"):
            for listed in _listed_as(outcome, around):
                is_same = (listed["project"], listed["place"]) == (match["project"], match["place"])
                if is_same and f"{match['name']} › ".startswith(f"{listed['name']} › "):
                    test = test._replace(name=listed["name"])
                    return FailingTest(test, "below", _END, recovered=outcome == " flaky")
        return FailingTest(test, "below", _END)

    def read(self, key: TestKey) -> Spelling:
        test = super().read(key)
        name = key.name.removeprefix(f"[{key.project}] ")  # as `includeProjectInTestName` writes it
        return test._replace(id=test.id._replace(name=name))

    def find_files(self, test: Spelling, checkout: Checkout) -> list[str]:
        found = checkout.ending_in(test.file, test.root)
        nearest = min(found, key=len, default="")
        is_nested = all(path.startswith(nearest.removesuffix(test.file)) for path in found)
        return [nearest] if found and is_nested else found

    def root_of(self, test: Spelling, path: str, checkout: Checkout) -> str:
        configured = checkout.nearest(path, *self.manifests[:-1])
        return configured if configured is not None else checkout.nearest(path, "package.json") or ""

    def file_in(self, failure: str, test: Spelling, checkout: Checkout) -> str:
        frame = re.search(
            rf"\bat (?:[^(\n]{{0,200}}\()?(\S{{0,500}}/{re.escape(test.file)}):\d", failure.replace("\\", "/")
        )
        return from_top(frame[1], test.root) if frame else ""

    def outer_names(self, test: Spelling) -> str:
        return test.id.name.rpartition(self.between_titles)[0]

    def select(self, test: Spelling, checkout: Checkout, own: ProjectCommand) -> Selection | None:
        # It matches a file by a pattern, and a test by its project, file, titles and tags in a row.
        file = own.path_of(test) if test.path else test.file
        titles = f"{_TAGS} ".join(map(literally, test.id.name.split(" › ")))
        grep = f"--grep={literally(posixpath.basename(file))}{_TAGS} {titles}{_TAGS}$"
        doubt = doubt_about_file(test, checkout, own) or doubt_about_case(test, checkout)
        return Selection([f"{literally(file)}$", grep], doubt)


def _listed_as(outcome: str, around: Surroundings) -> Iterator[re.Match[str]]:
    count = next(filter(_COUNT.fullmatch, around.below(outcome)), None)
    summary = around.at_below(count) if count else None
    for line in summary.below() if summary else ():
        if not (listed := HEADING.fullmatch(line.strip())):
            return
        yield listed

"""The demo's CI: two commits a day on three platforms, and a nightly job that reruns disabled tests."""

import random
from collections.abc import Iterator
from xml.sax.saxutils import escape, quoteattr

from sitegen.collect.files import Origin
from sitegen.demo.script import DAYS, PLATFORMS, Script, Story
from sitegen.text import digest

_RUNNERS = {"linux": "ubuntu-24.04", "macos": "macos-15", "windows": "windows-2025"}
_RERUNS = 10


def simulate_ci(script: Script) -> Iterator[tuple[Origin, str, str]]:
    """Each job's origin, and the name and text of the file that it leaves."""
    dice = random.Random(2)
    for day in range(DAYS - 1, -1, -1):
        for run, (fraction, rerun) in enumerate(((0.7, False), (0.4, False), (0.1, True))):
            days_ago = day + fraction
            for platform in PLATFORMS:
                origin = Origin(
                    commit=commit_of(day, min(run, 1)),
                    job=job_name(platform, rerun=rerun),
                    run=str(9000 - day * 3 + run),
                    at=script.time(days_ago),
                )
                cases = [
                    case
                    for story in script.stories
                    if days_ago > (story.removed or 0)
                    for test in story.tests
                    for case in _Case(script, story, test, dice).run(days_ago, platform, rerun=rerun)
                ]
                yield origin, "junit.xml", f"<testsuite>{''.join(cases)}</testsuite>"


def commit_of(days_ago: int, number: int) -> str:
    return digest(f"{days_ago} {number}", length=40)


def job_name(platform: str, *, rerun: bool = False) -> str:
    return f"{'rerun disabled tests' if rerun else 'test'} ({_RUNNERS[platform]})"


class _Case:
    def __init__(self, script: Script, story: Story, test: str, dice: random.Random) -> None:
        self._script, self._story, self._test, self._dice = script, story, test, dice

    def run(self, days_ago: float, platform: str, *, rerun: bool) -> list[str]:
        def fails() -> bool:
            return self._story.fails(days_ago, platform, self._dice)

        disabled = self._story.is_disabled(days_ago, platform)
        if rerun:
            return [self._xml(self._error("failure") if fails() else "") for _ in range(_RERUNS * disabled)]
        if disabled:
            return [self._xml('<skipped message="Disabled by an issue"/>')]
        if not fails():
            return [self._xml("")]
        # CI tries a failed test once more.
        return [self._xml(self._error("rerun") + (self._error("failure") if fails() else ""))]

    def _error(self, tag: str) -> str:
        return f"<{tag}>{escape(self._script.failure(self._story, self._test, self._dice))}</{tag}>"

    def _xml(self, children: str) -> str:
        classname = f"{self._story.file.removesuffix('.py').replace('/', '.')}.{self._story.group}"
        return f'<testcase classname="{classname}" name={quoteattr(self._test)}>{children}</testcase>'

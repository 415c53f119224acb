"""The demo's script: what goes wrong, in which tests, and what people do about it. Times are days ago."""

import posixpath
import random
import string
from datetime import datetime, timedelta
from pathlib import Path

import msgspec
from msgspec import Struct

from sitegen.config.loading import parse_yaml

FOLDER = Path(__file__).parent / "tidepool"
HOME = "https://github.example/made-up/tidepool"
PLATFORMS = ("linux", "macos", "windows")
DAYS = 90

_CHECKOUT = "/builds/tidepool"


class Remark(Struct, array_like=True):
    days_ago: float
    login: str
    text: str


class Mark(Struct, forbid_unknown_fields=True):
    text: str  # Python's goes above each test, and any other at the start of its body
    added: float
    by: str
    skips_on: tuple[str, ...] = PLATFORMS


class Story(Struct, forbid_unknown_fields=True):
    """Tests that share one fate."""

    suite: str  # path.py::Class, or what another runner's report calls the class
    tests: list[str]
    runner: str = "pytest"
    root: str = ""
    source: str = ""  # its file from the top, where the suite does not tell
    mark: Mark | None = None
    project: str = ""  # Playwright's, if it fails in only one
    cause: str | None = None
    fails_on: tuple[str, ...] = PLATFORMS
    rate: float = 0.12
    began: float = DAYS
    fixed: float | None = None
    removed: float | None = None  # the tests are deleted
    filed: float | None = None
    closed: float | None = None
    reopened: float | None = None
    platforms: str | None = None  # the issue's Platforms line, if not where it fails
    title: str = "DISABLED {test} (__main__.{suite})"
    one_issue: bool = False
    skipped: bool = True  # False: the disable does not take effect
    author: str = "github-actions[bot]"
    labels: tuple[str, ...] = ()
    assignee: str | None = None
    cc: tuple[str, ...] = ()
    remarks: tuple[Remark, ...] = ()
    fix_title: str | None = None
    shuffled: bool = False  # it is of the suite that runs in random order
    after: str | None = None  # it fails only when that test has run before it
    as_one: bool = False  # its tests pass or fail together
    limit: float | None = None  # seconds, after which a failing run is stopped

    @property
    def file(self) -> str:
        return self.suite.partition("::")[0]

    @property
    def path(self) -> str:
        return self.source or posixpath.join(self.root, self.file)

    @property
    def class_name(self) -> str:
        return self.suite.partition("::")[2]

    def is_marked(self, days_ago: float, platform: str) -> bool:
        """Return whether its mark skips it."""
        return bool(self.mark and days_ago < self.mark.added and platform in self.mark.skips_on)

    def is_disabled(self, days_ago: float, platform: str) -> bool:
        if not self.skipped or self.filed is None or days_ago > self.filed:
            return False
        is_open = self.closed is None or days_ago > self.closed or days_ago < (self.reopened or 0)
        named = [name for name in PLATFORMS if name in self.platforms_line]
        return is_open and (platform in named or not named)

    def fails(self, days_ago: float, platform: str, dice: random.Random) -> bool:
        if not self.cause or platform not in self.fails_on:
            return False
        return (self.fixed or 0) < days_ago <= self.began and dice.random() < self.rate

    @property
    def platforms_line(self) -> str:
        if self.platforms is not None:
            return self.platforms
        return "" if self.fails_on == PLATFORMS else ", ".join(self.fails_on)


class OtherIssue(Struct, forbid_unknown_fields=True):
    title: str
    body: str
    filed: float
    author: str


class Outage(Struct, forbid_unknown_fields=True):
    days_ago: int
    cause: str


class Pull(Struct, forbid_unknown_fields=True):
    number: int
    title: str
    failing: dict[str, list[str]]  # tests, by platform


class Script(Struct, frozen=True):
    now: datetime
    causes: dict[str, str]
    stories: list[Story]
    other_issues: list[OtherIssue]
    outage: Outage
    pull: Pull
    files: dict[str, str]  # those of the checkout that hold no tests

    def time(self, days_ago: float) -> datetime:
        return self.now - timedelta(seconds=round(days_ago * 86_400))

    def failure(self, story: Story, test: str, dice: random.Random) -> str:
        """Return the cause's text, with the values that differ from run to run filled in."""
        function = test.partition("[")[0]
        return string.Template(self.causes[str(story.cause)]).substitute(
            root=_CHECKOUT,
            lib="/opt/hostedtoolcache/Python/3.12.8/x64/lib/python3.12",
            where=f'File "{_CHECKOUT}/{story.file}", line {20 + len(test) * 3}, in {function}',
            n=dice.randint(2, 99),
            big=dice.randint(1000, 60_000),
            seconds=f"{dice.uniform(5, 31):.2f}",
            address=hex(dice.getrandbits(46)),
            temp="".join(dice.choices(string.ascii_lowercase + string.digits, k=8)),
        )


def load_script(now: datetime) -> Script:
    given = parse_yaml((FOLDER / "script.yml").read_text("utf-8"))
    causes = parse_yaml((FOLDER / "causes.yml").read_text("utf-8"))
    return msgspec.convert(given | {"now": now, "causes": causes}, Script)

"""A test, with all that its issues and its source say of it."""

from collections.abc import Collection, Iterable
from datetime import datetime
from functools import cached_property
from typing import Literal

from msgspec import Struct

from sitegen import runners
from sitegen.conventions.parsing import ParsedQuote
from sitegen.conventions.targets import Target
from sitegen.core.jobs import applies_on
from sitegen.core.tests import Selector, TestId
from sitegen.model import Mark
from sitegen.report.catalogue.issues import Period, TrackedIssue, merge_periods
from sitegen.runners import Runner, Spelling
from sitegen.text import unique_logins

Status = Literal["disabled", "enabled", "reported", "untracked", "marked"]
Role = Literal["assignee", "code owner", "cc"]


class Disable(Struct, frozen=True):
    """What one issue does to one test."""

    issue: TrackedIssue
    target: Target
    platforms: tuple[str, ...]  # none means all
    periods: tuple[Period, ...]
    through: TestId | None = None  # the wider name that took this test in
    selectors: tuple[Selector, ...] = ()  # what CI knows the test by

    @property
    def key(self) -> str:
        """Return the test as the issue spells it."""
        return self.target.key

    @property
    def is_open(self) -> bool:
        return self.periods[-1].end is None


class Skip(Struct, frozen=True):
    """A mark in the source, or a skip in a report that cites an issue."""

    mark: Mark | None
    platforms: tuple[str, ...]
    issue_name: str = ""  # #12 or owner/name#12
    issue_url: str = ""
    number: int | None = None  # None unless the issue is this repository's
    issue: TrackedIssue | None = None
    url: str = ""  # of the mark, on GitHub
    through: TestId | None = None

    @property
    def disables(self) -> bool:
        return not self.mark or self.mark.disables

    @property
    def disables_for_issue(self) -> bool:
        return bool(self.issue) and self.disables

    @property
    def has_closed_issue(self) -> bool:
        return bool(self.issue and not self.issue.open)

    @property
    def place(self) -> str:
        return f"the skip at {self.mark.place}" if self.mark else "the skip that CI reports"

    @property
    def condition(self) -> str:
        """Return the mark's condition, unless its platforms say it all."""
        return self.mark.condition if self.mark and not self.platforms else ""

    @property
    def since(self) -> datetime | None:
        return self.mark.added.at if self.mark and self.mark.added else None


class Quote(Struct, frozen=True):
    """Text from an issue or a comment on it, which may hold an error."""

    issue: TrackedIssue
    text: str
    parsed: ParsedQuote
    at: datetime
    is_trusted: bool
    is_about_it: bool = True  # False: it holds only other tests' failures


class Ownership(Struct, frozen=True):
    """Why a test is someone's."""

    role: Role
    name: str  # a login or org/team
    why: str
    is_label: bool = False  # not a login: a label in an Owner(s) line, or an e-mail address


class Test(Struct, frozen=True, eq=False, dict=True):
    """One test under all its spellings."""

    spelling: Spelling  # with all that any of them tells
    url: str  # its lasting id
    former_urls: tuple[str, ...]  # those of tests that turned out to be this one
    issue_title: str | None  # it disables this test and no other. None: the convention has no such titles
    test_root: str
    result_ids: tuple[int, ...]  # the store's, one for each spelling in reports
    members: tuple[TestId, ...]  # the tests that this name takes in
    disables: tuple[Disable, ...]  # oldest issue first, with those that have ended or only report it
    marks: tuple[Skip, ...]  # also those that do not disable it
    has_failed: bool  # on trunk
    is_removed: bool  # its job has gone on without it
    quoted: tuple[Quote, ...] = ()
    file_doubt: str = ""  # why its file may be wrong
    likely_path: str = ""  # without a file: that of the other tests of its class
    ownerships: tuple[Ownership, ...] = ()
    untrusted: tuple[Disable, ...] = ()  # only a report for the pages has these. They decide nothing

    @property
    def id(self) -> TestId:
        return self.spelling.id

    @property
    def runner(self) -> Runner:
        return runners.named(self.spelling.runner)

    @property
    def urls(self) -> tuple[str, ...]:
        return self.url, *self.former_urls

    @property
    def suite(self) -> str:
        return self.spelling.suite

    @property
    def path(self) -> str | None:
        """Return the test's file, from the top of the repository."""
        return self.spelling.path or None

    @property
    def file(self) -> str | None:
        """Return the test's path, relative to the tests' folder where issues name files that way."""
        if not (self.path and self.test_root):
            return self.path
        written = self.spelling.file
        is_usual = self.path in (written, f"{self.test_root.strip('/')}/{written}")
        return written if is_usual else self.path.removeprefix(f"{self.test_root.strip('/')}/")

    @property
    def name(self) -> str:
        return self.id.name

    @property
    def full_name(self) -> str:
        place = self.suite or self.spelling.file
        return f"{self.name} ({place})" if place else self.name

    @property
    def title(self) -> str:
        return f"All tests of {self.suite}" if self.id.is_whole_suite else self.name

    @property
    def key(self) -> str:
        """Return the name that an issue should use for the test."""
        return (self.issue_title or self.full_name).removeprefix("DISABLED ")

    @cached_property
    def skips(self) -> tuple[Skip, ...]:
        return tuple(mark for mark in self.marks if mark.disables)

    @cached_property
    def mentions(self) -> tuple[Disable, ...]:
        """Return the test's disables and what untrusted issues say of it, the oldest issue first."""
        return oldest_first([*self.disables, *self.untrusted]) if self.untrusted else self.disables

    @cached_property
    def issues(self) -> list[TrackedIssue]:
        return issues_of(*self.mentions, *self.skips)

    @cached_property
    def own_issues(self) -> list[TrackedIssue]:
        """Return the issues that name this very test, not a wider name that includes it."""
        own_skips = (skip for skip in self.skips if not skip.through)
        return issues_of(*(disable for disable in self.mentions if not disable.through), *own_skips)

    @cached_property
    def believed_issues(self) -> list[TrackedIssue]:
        """Return the trusted issues, or all of them if none is trusted."""
        return [issue for issue in self.issues if issue.trust.granted] or self.issues

    @cached_property
    def current_issues(self) -> list[TrackedIssue]:
        """Return the issues that apply to the test now or, failing those, the last one."""
        return issues_of(*(each for each in self.mentions if each.is_open), *self.skips) or self.issues[-1:]

    @cached_property
    def issue_numbers(self) -> list[int]:
        cited = (skip.number for skip in self.skips if skip.number)
        return sorted({*(issue.number for issue in self.issues), *cited})

    @cached_property
    def in_effect(self) -> list[Disable]:
        return [disable for disable in self.disables if disable.issue.disables and disable.is_open]

    @cached_property
    def status(self) -> Status:
        if self.in_effect or self.skips:
            return "disabled"
        if any(disable.is_open for disable in self.mentions):
            return "reported"
        if self.mentions:
            return "enabled"
        return "marked" if self.marks and not self.has_failed else "untracked"

    @property
    def status_word(self) -> str:
        """Return the status to show: "closed" rather than "enabled" for a test that was never disabled."""
        return "closed" if self.status == "enabled" and not self.disabled_periods else self.status

    @cached_property
    def platforms(self) -> tuple[str, ...] | None:
        """Return where the test is, or last was, disabled: empty for everywhere, and None if it never was.

        If only closed issues that disabled nothing name it, return where they said that it failed.
        """
        lists = [disable.platforms for disable in self.in_effect] + [skip.platforms for skip in self.skips]
        if not lists:
            ended = [disable for disable in self.disables if disable.issue.disables]
            reports = self.disables if self.disables or self.result_ids else self.untrusted
            if not ended and not any(disable.is_open for disable in reports):
                ended = list(reports)
            if not ended:
                return None
            ended.sort(key=lambda disable: (disable.periods[-1].end, disable.periods[-1].start))
            return ended[-1].platforms
        if not all(lists):
            return ()
        return tuple(sorted({platform for platforms in lists for platform in platforms}))

    def is_disabled_on(self, platforms: Collection[str]) -> bool:
        """Return whether it is, for certain. Nothing tells whether a mark's own condition held."""
        lists = [disable.platforms for disable in self.in_effect]
        lists += [skip.platforms for skip in self.skips if not skip.condition]
        return any(applies_on(own, platforms) for own in lists)

    @property
    def is_conditional(self) -> bool:
        """Return whether the test is disabled only by skips that do not always apply."""
        return (
            not self.in_effect
            and bool(self.skips)
            and all(skip.condition or skip.platforms for skip in self.skips)
        )

    @cached_property
    def disabled_periods(self) -> list[Period]:
        periods = [period for each in self.disables if each.issue.disables for period in each.periods]
        for skip in self.skips:  # where git cannot say, it is taken to be as old as its issue's last opening
            if since := skip.since or (skip.issue and skip.issue.periods[-1].start):
                periods.append(Period(since, None))
        return merge_periods(periods)

    @property
    def disabled_since(self) -> datetime | None:
        return self.disabled_periods[-1].start if self.disabled_periods and not self.re_enabled_at else None

    @property
    def re_enabled_at(self) -> datetime | None:
        return self.disabled_periods[-1].end if self.disabled_periods else None

    @property
    def times_disabled(self) -> int:
        is_undated = self.status == "disabled" and not self.disabled_since
        return len(self.disabled_periods) + is_undated

    @cached_property
    def last_reported(self) -> datetime | None:
        """Return the last time that a trusted issue said that it fails."""
        issues = [
            issue for issue in issues_of(*self.disables, *self.skips) if issue.state_reason != "duplicate"
        ]
        again = (at for issue in issues for at, _ in issue.notes("recurrence"))
        return max([*(issue.periods[-1].start for issue in issues), *again], default=None)

    @cached_property
    def labels(self) -> list[str]:
        return sorted({label for issue in self.current_issues for label in issue.labels})

    @cached_property
    def people(self) -> tuple[str, ...]:
        """Return the logins to notify, the closest first."""
        return unique_logins(each.name for each in self.ownerships if not each.is_label)

    @property
    def suggested_owner(self) -> str:
        """Return the name of whoever added its mark, if nobody owns it. That is a guess, so it is never a login."""
        added = (skip.mark.added for skip in (*self.skips, *self.marks) if skip.mark)
        return "" if self.ownerships else next((each.author for each in added if each and each.author), "")

    def owners(self, role: Role) -> list[str]:
        return [each.name for each in self.ownerships if each.role == role]


def issues_of(*reasons: Disable | Skip) -> list[TrackedIssue]:
    return list(dict.fromkeys(reason.issue for reason in reasons if reason.issue))


def oldest_first(disables: Iterable[Disable]) -> tuple[Disable, ...]:
    return tuple(sorted(disables, key=lambda each: (each.issue.created_at, each.issue.number)))

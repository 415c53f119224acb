"""A test, with all that its issues and its source say of it."""

from datetime import datetime
from functools import cached_property
from typing import Literal

from msgspec import Struct

from sitegen.report.catalogue.issues import Period, TrackedIssue, merge_periods
from sitegen.runners import Spelling, TestName
from sitegen.text import unique_logins

Status = Literal["disabled", "enabled", "reported", "untracked"]
Role = Literal["assignee", "code owner", "cc"]


class Disable(Struct, frozen=True):
    """What one issue does to one test."""

    issue: TrackedIssue
    key: str  # the test as the issue spells it
    platforms: tuple[str, ...]  # none means all
    periods: tuple[Period, ...]
    through: TestName | None = None  # the wider name that took this test in

    @property
    def is_open(self) -> bool:
        return self.periods[-1].end is None


class Skip(Struct, frozen=True):
    """A skip, in the source or in a report, that cites an issue."""

    issue_name: str  # #12 or owner/name#12
    issue_url: str
    number: int | None  # None: the issue is another repository's
    issue: TrackedIssue | None
    platforms: tuple[str, ...]
    place: str
    place_url: str = ""
    condition: str = ""
    through: TestName | None = None


class Quote(Struct, frozen=True):
    """Text from an issue or a comment on it, which may hold an error."""

    issue: TrackedIssue
    text: str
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
    url: str
    issue_title: str | None  # it disables this test and no other. None: the convention has no such titles
    test_root: str
    result_ids: tuple[int, ...]  # the store's, one for each spelling in reports
    members: tuple[TestName, ...]  # the tests that this name takes in
    disables: tuple[Disable, ...]  # oldest issue first, with those that have ended or only report it
    skips: tuple[Skip, ...]
    quoted: tuple[Quote, ...] = ()
    is_file_guessed: bool = False
    ownerships: tuple[Ownership, ...] = ()
    key_in_list: str | None = (
        None  # if it is disabled: its node id, where the pytest plugin can skip it by that
    )
    before_strangers: "Test | None" = None  # as it was before their issues were added, for show

    @property
    def as_trusted(self) -> "Test":
        """What verdicts go by."""
        return self.before_strangers or self

    @property
    def id(self) -> TestName:
        return self.spelling.name

    @property
    def suite(self) -> str:
        return self.spelling.suite

    @property
    def path(self) -> str | None:
        """Its file, from the top of the repository."""
        return self.spelling.path or None

    @property
    def file(self) -> str | None:
        """Its path or, where issues name files from the tests' folder, as they do."""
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
        """How an issue should name it."""
        return (self.issue_title or self.full_name).removeprefix("DISABLED ")

    @cached_property
    def issues(self) -> list[TrackedIssue]:
        return issues_of(*self.disables, *self.skips)

    @cached_property
    def own_issues(self) -> list[TrackedIssue]:
        """Those that name this very test, not a wider name that takes it in."""
        own_skips = (skip for skip in self.skips if not skip.through)
        return issues_of(*(disable for disable in self.disables if not disable.through), *own_skips)

    @cached_property
    def believed_issues(self) -> list[TrackedIssue]:
        """A stranger's issue counts only where there is no other."""
        return [issue for issue in self.issues if issue.trust.granted] or self.issues

    @cached_property
    def current_issues(self) -> list[TrackedIssue]:
        """The issues that speak of it now or, failing those, the last one."""
        return issues_of(*(each for each in self.disables if each.is_open), *self.skips) or self.issues[-1:]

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
        if any(disable.is_open for disable in self.disables):
            return "reported"
        return "enabled" if self.disables else "untracked"

    @property
    def status_word(self) -> str:
        """What was never disabled has not been re-enabled."""
        return "closed" if self.status == "enabled" and not self.disabled_periods else self.status

    @cached_property
    def platforms(self) -> tuple[str, ...] | None:
        """Where it is, or last was, disabled. Empty: everywhere. None: it never was.

        If closed issues that disabled nothing are all that names it, then where they said that it failed.
        """
        lists = [disable.platforms for disable in self.in_effect] + [skip.platforms for skip in self.skips]
        if not lists:
            ended = [disable for disable in self.disables if disable.issue.disables]
            if self.status == "enabled" and not self.before_strangers:
                ended = ended or list(self.disables)
            if not ended:
                return None
            ended.sort(key=lambda disable: (disable.periods[-1].end, disable.periods[-1].start))
            return ended[-1].platforms
        if not all(lists):
            return ()
        return tuple(sorted({platform for platforms in lists for platform in platforms}))

    @property
    def is_conditional(self) -> bool:
        """It is disabled only by skips under a condition that is no plain platform."""
        return not self.in_effect and bool(self.skips) and all(skip.condition for skip in self.skips)

    @cached_property
    def disabled_periods(self) -> list[Period]:
        periods = [period for each in self.disables if each.issue.disables for period in each.periods]
        # When a skip was added is unknown. It is taken to be as old as its issue's last opening.
        periods += [Period(skip.issue.periods[-1].start, None) for skip in self.skips if skip.issue]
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
        """The last time that an issue said that it fails."""
        issues = [issue for issue in self.believed_issues if issue.state_reason != "duplicate"]
        again = (at for issue in issues for at, _ in issue.notes("recurrence"))
        return max([*(issue.periods[-1].start for issue in issues), *again], default=None)

    @cached_property
    def labels(self) -> list[str]:
        return sorted({label for issue in self.current_issues for label in issue.labels})

    @cached_property
    def people(self) -> tuple[str, ...]:
        """Everyone to tell, the closest first."""
        return unique_logins(each.name for each in self.ownerships if not each.is_label)

    def owners(self, role: Role) -> list[str]:
        return [each.name for each in self.ownerships if each.role == role]


def issues_of(*reasons: Disable | Skip) -> list[TrackedIssue]:
    return list(dict.fromkeys(reason.issue for reason in reasons if reason.issue))

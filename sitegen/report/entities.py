"""The things that have pages, and the links between them."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import Literal, NamedTuple

from sitegen.config.schema import FindingKind
from sitegen.model import Job
from sitegen.report.history import Failure, History
from sitegen.report.names import TestName
from sitegen.report.patterns import Pattern
from sitegen.report.tickets import Period, Ticket, merge_periods
from sitegen.signatures import Analysis, Signature
from sitegen.text import unique_logins

Status = Literal["disabled", "enabled", "reported", "untracked"]
VerdictKind = Literal["broken", "flaky", "fixed", "gone", "unknown"]
Role = Literal["assignee", "code owner", "cc"]

_LATELY = timedelta(days=14)
_HEADINGS: dict[FindingKind, str] = {
    "unparsed": "Cannot be read",
    "not-in-effect": "PyTorch's CI cannot read it",
    "unknown-platform": "Names an unknown platform",
    "untrusted-author": "Filed by a stranger",
    "still-running": "Disabled, but still running",
    "platform-missing": "Fails where it is not disabled",
    "closed-still-skipped": "Closed, but still skipped",
    "burst": "Disabled together for one cause",
    "relapsed": "Came back too soon",
    "duplicate": "Disabled twice",
    "stale": "Forgotten",
    "unowned": "Nobody's",
}


@dataclass(frozen=True)
class Verdict:
    kind: VerdictKind
    evidence: str
    passes: int = 0  # since the last failure
    needed: int = 0
    pattern: Pattern | None = None


class Link(NamedTuple):
    """Why a test is someone's."""

    role: Role
    name: str  # a login or org/team
    why: str
    is_label: bool = False  # not a login: a label in an Owner(s) line, or an e-mail address


class Change(NamedTuple):
    at: datetime
    what: str
    test: Test


@dataclass(eq=False)
class Finding:
    kind: FindingKind
    message: str
    remedy: str
    ticket: Ticket | None
    tests: list[Test]
    cause: Cause | None = None

    @property
    def heading(self) -> str:
        return _HEADINGS[self.kind]


@dataclass(eq=False)
class Skip:
    """A skip, in the source or in a report, that cites an issue."""

    issue_name: str  # #12 or owner/name#12
    url: str
    number: int | None  # None: the issue is another repository's
    ticket: Ticket | None
    platforms: tuple[str, ...]
    place: str
    link: str  # to that place
    condition: str
    through: Test | None = None


@dataclass(eq=False)
class Claim:
    """An issue's word on one test."""

    ticket: Ticket
    key: str  # the test as the issue spells it
    platforms: tuple[str, ...]  # none means all
    periods: list[Period]
    disables: bool  # False: it only reports the test
    through: Test | None = None  # the wider name that took this test in

    @property
    def is_open(self) -> bool:
        return self.periods[-1].end is None


@dataclass(eq=False)
class Test:
    """One test under all its spellings. Its derived values are cached, so read them only once it is whole."""

    id: TestName
    suite: str = ""
    file: str | None = None
    url: str = ""
    has_namesakes: bool = False  # in other modules
    claims: list[Claim] = field(default_factory=list)  # oldest issue first
    skips: list[Skip] = field(default_factory=list)
    members: list[Test] = field(default_factory=list)  # the tests that this name takes in
    history: History = field(default_factory=History)
    sightings: list[Sighting] = field(default_factory=list)  # the one that matters most first
    repro: str | None = None
    path: str | None = None  # its file, from the top of the repository
    links: list[Link] = field(default_factory=list)
    verdict: Verdict = field(default=Verdict("unknown", ""))
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.id.name

    @property
    def full_name(self) -> str:
        return f"{self.name} ({self.suite})" if self.suite else self.name

    @property
    def title(self) -> str:
        return f"All tests of {self.suite}" if self.id.is_whole_suite else self.name

    @cached_property
    def tickets(self) -> list[Ticket]:
        cited = (skip.ticket for skip in self.skips if skip.ticket)
        return list(dict.fromkeys([*(claim.ticket for claim in self.claims), *cited]))

    @cached_property
    def own_tickets(self) -> list[Ticket]:
        """Those that name this very test, not a wider name that takes it in."""
        mentions: list[Claim | Skip] = [*self.claims, *self.skips]
        return list(dict.fromkeys(each.ticket for each in mentions if each.ticket and not each.through))

    @cached_property
    def believed_tickets(self) -> list[Ticket]:
        """A stranger's issue counts only where there is no other."""
        return [ticket for ticket in self.tickets if ticket.trust.granted] or self.tickets

    @cached_property
    def issue_numbers(self) -> list[int]:
        cited = (skip.number for skip in self.skips if skip.number)
        return sorted({*(ticket.number for ticket in self.tickets), *cited})

    @cached_property
    def current_tickets(self) -> list[Ticket]:
        """The issues that speak of it now or, failing those, the last one."""
        current = [claim.ticket for claim in self.claims if claim.is_open] + [
            skip.ticket for skip in self.skips
        ]
        return list(dict.fromkeys(filter(None, current))) or self.tickets[-1:]

    @cached_property
    def disables(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.disables and claim.is_open]

    @cached_property
    def status(self) -> Status:
        if self.disables or self.skips:
            return "disabled"
        if any(claim.is_open for claim in self.claims):
            return "reported"
        return "enabled" if self.claims else "untracked"

    @cached_property
    def platforms(self) -> tuple[str, ...] | None:
        """Where it is, or last was, disabled. Empty: everywhere. None: it never was."""
        past = [claim for claim in self.claims if claim.disables]
        current: list[Claim | Skip] = [*self.disables, *self.skips]
        claims = current or sorted(past, key=lambda claim: claim.periods[-1][::-1])[-1:]
        if not claims:
            return None
        if not all(claim.platforms for claim in claims):
            return ()
        return tuple(sorted({platform for claim in claims for platform in claim.platforms}))

    @property
    def is_mended(self) -> bool:
        """It is still disabled, but needs no fix."""
        return self.status == "disabled" and self.verdict.kind in ("fixed", "gone")

    @property
    def is_conditional(self) -> bool:
        """Its only disables are skips under a condition that is no plain platform."""
        return not self.disables and bool(self.skips) and all(skip.condition for skip in self.skips)

    @cached_property
    def seen_on(self) -> list[str]:
        """The platforms that an issue names, and those where it has failed."""
        named = self.platforms or [name for claim in self.claims for name in claim.platforms]
        return sorted({*named, *(failure.job.platform for failure in self.history.failures)})

    @cached_property
    def disabled_periods(self) -> list[Period]:
        periods = [period for claim in self.claims if claim.disables for period in claim.periods]
        # When a skip was added is unknown. It is taken to be as old as its issue's last opening.
        periods += [Period(skip.ticket.periods[-1].start, None) for skip in self.skips if skip.ticket]
        return merge_periods(periods)

    @cached_property
    def changes(self) -> list[Change]:
        """Each time that it was disabled, re-enabled or reported."""
        changes = [
            Change(claim.periods[0].start, "Reported", self) for claim in self.claims if not claim.disables
        ]
        for position, period in enumerate(self.disabled_periods):
            changes.append(Change(period.start, "Disabled again" if position else "Disabled", self))
            if period.end:
                changes.append(Change(period.end, "Re-enabled", self))
        return changes

    @property
    def times_disabled(self) -> int:
        is_undated = self.status == "disabled" and not any(
            period.end is None for period in self.disabled_periods
        )
        return len(self.disabled_periods) + is_undated

    @cached_property
    def last_reported(self) -> datetime | None:
        """The last time that an issue said that it fails."""
        tickets = [ticket for ticket in self.believed_tickets if ticket.issue.state_reason != "duplicate"]
        again = (at for ticket in tickets for at, _ in ticket.notes("recurrence"))
        return max([*(ticket.periods[-1].start for ticket in tickets), *again], default=None)

    @cached_property
    def labels(self) -> list[str]:
        return sorted({label for ticket in self.current_tickets for label in ticket.issue.labels})

    @property
    def assignees(self) -> list[str]:
        return self._named_as("assignee")

    @property
    def code_owners(self) -> list[str]:
        return self._named_as("code owner")

    @property
    def cc(self) -> list[str]:
        return self._named_as("cc")

    @cached_property
    def people(self) -> tuple[str, ...]:
        """Everyone to tell, the closest first."""
        return unique_logins(link.name for link in self.links if not link.is_label)

    def _named_as(self, role: Role) -> list[str]:
        return [link.name for link in self.links if link.role == role]

    @cached_property
    def last_activity(self) -> datetime | None:
        """When it last failed, or was last disabled or re-enabled."""
        times = [claim.periods[-1].end or claim.periods[-1].start for claim in self.claims]
        return max([*times, *(failure.job.at for failure in self.history.failures[-1:])], default=None)


@dataclass(frozen=True)
class Example:
    """The full text of one failure, and where it came from."""

    text: str
    analysis: Analysis
    at: datetime
    job: Job | None = None
    ticket: Ticket | None = None


@dataclass(eq=False)
class Sighting:
    """One signature in one test."""

    test: Test
    cause: Cause
    example: Example  # the newest
    is_primary: bool = False
    texts: list[str] = field(default_factory=list)  # of all its examples
    failures: list[Failure] = field(default_factory=list)  # oldest first
    tickets: list[Ticket] = field(default_factory=list)  # that quote it

    @cached_property
    def attempts(self) -> int:
        return sum(failure.attempts for failure in self.failures)

    def attempts_lately(self, now: datetime) -> int:
        return sum(failure.attempts for failure in self.failures if now - failure.job.at <= _LATELY)

    @property
    def count(self) -> int:
        """An issue may quote one of the failures that CI has too, so the two are not added up."""
        return max(self.attempts, len(self.tickets))

    @cached_property
    def first_seen(self) -> datetime:
        return min([*(f.job.at for f in self.failures[:1]), *(t.issue.created_at for t in self.tickets)])

    @cached_property
    def last_seen(self) -> datetime:
        return max([*(f.job.at for f in self.failures[-1:]), *(t.issue.created_at for t in self.tickets)])


@dataclass(eq=False)
class Cause:
    """One signature, and every test that it hits."""

    signature: Signature
    sightings: list[Sighting] = field(default_factory=list)

    @property
    def url(self) -> str:
        return f"signatures/{self.signature.id}/"

    @cached_property
    def tests(self) -> list[Test]:
        return [sighting.test for sighting in self.sightings]

    @cached_property
    def disabled_count(self) -> int:
        return sum(test.status == "disabled" for test in self.tests)

    @cached_property
    def count(self) -> int:
        return sum(sighting.count for sighting in self.sightings)

    @cached_property
    def first_seen(self) -> datetime:
        return min(sighting.first_seen for sighting in self.sightings)

    @cached_property
    def last_seen(self) -> datetime:
        return max(sighting.last_seen for sighting in self.sightings)

    @cached_property
    def people(self) -> tuple[str, ...]:
        """Everyone to tell, those with most of its tests first."""
        shares = Counter(login.lower() for test in self.tests for login in test.people)
        everyone = unique_logins(login for test in self.tests for login in test.people)
        return tuple(sorted(everyone, key=lambda login: -shares[login.lower()]))


@dataclass(eq=False)
class Owner:
    login: str  # or org/team
    url: str
    tests: dict[Test, list[Role]] = field(default_factory=dict)  # with the reasons why each is theirs

    @cached_property
    def disabled_count(self) -> int:
        return sum(test.status == "disabled" for test in self.tests)

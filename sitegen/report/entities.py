"""The things that have pages, and the links between them."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Literal

from sitegen.model import Job
from sitegen.report.history import Failure, History
from sitegen.report.names import TestName
from sitegen.report.tickets import Period, Ticket, merge_periods
from sitegen.signatures import Analysis, Signature
from sitegen.text import unique_logins

Status = Literal["disabled", "enabled", "reported", "untracked"]


@dataclass(eq=False)
class Claim:
    """An issue's word on one test."""

    ticket: Ticket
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
    claims: list[Claim] = field(default_factory=list)  # oldest issue first
    members: list[Test] = field(default_factory=list)  # the tests that this name takes in
    history: History = field(default_factory=History)
    sightings: list[Sighting] = field(default_factory=list)  # the one that matters most first
    repro: str | None = None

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
        return list(dict.fromkeys(claim.ticket for claim in self.claims))

    @cached_property
    def current_tickets(self) -> list[Ticket]:
        """The open issues or, failing those, the last one."""
        return (
            list(dict.fromkeys(claim.ticket for claim in self.claims if claim.is_open)) or self.tickets[-1:]
        )

    @cached_property
    def disables(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.disables and claim.is_open]

    @cached_property
    def status(self) -> Status:
        if self.disables:
            return "disabled"
        if any(claim.is_open for claim in self.claims):
            return "reported"
        return "enabled" if self.claims else "untracked"

    @cached_property
    def platforms(self) -> tuple[str, ...] | None:
        """Where it is, or last was, disabled. Empty: everywhere. None: it never was."""
        past = [claim for claim in self.claims if claim.disables]
        claims = self.disables or sorted(past, key=lambda claim: claim.periods[-1][::-1])[-1:]
        if not claims:
            return None
        if not all(claim.platforms for claim in claims):
            return ()
        return tuple(sorted({platform for claim in claims for platform in claim.platforms}))

    @cached_property
    def disabled_periods(self) -> list[Period]:
        return merge_periods(period for claim in self.claims if claim.disables for period in claim.periods)

    @cached_property
    def labels(self) -> list[str]:
        return sorted({label for ticket in self.current_tickets for label in ticket.issue.labels})

    @cached_property
    def assignees(self) -> tuple[str, ...]:
        return unique_logins(login for ticket in self.current_tickets for login in ticket.issue.assignees)

    @cached_property
    def cc(self) -> tuple[str, ...]:
        return unique_logins(login for ticket in self.tickets for login in ticket.reading.body.cc)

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
    failures: list[Failure] = field(default_factory=list)  # oldest first
    tickets: list[Ticket] = field(default_factory=list)  # that quote it

    @cached_property
    def attempts(self) -> int:
        return sum(failure.attempts for failure in self.failures)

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
    def example(self) -> Example:
        return max((sighting.example for sighting in self.sightings), key=lambda example: example.at)


@dataclass(eq=False)
class Owner:
    login: str  # or org/team
    url: str
    tests: dict[Test, list[str]] = field(default_factory=dict)  # with the reasons why each is theirs

    @cached_property
    def disabled_count(self) -> int:
        return sum(test.status == "disabled" for test in self.tests)

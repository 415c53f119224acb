"""The whole report, step by step."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from sitegen.config import Config, Convention
from sitegen.model import Snapshot
from sitegen.report.catalogue import Catalogue
from sitegen.report.causes import find_causes
from sitegen.report.entities import Cause, Owner, Test
from sitegen.report.owners import find_owners
from sitegen.report.tickets import Ticket, read_tickets
from sitegen.signatures import Analyser


@dataclass(frozen=True)
class Report:
    snapshot: Snapshot
    config: Config
    convention: Convention
    now: datetime
    tickets: list[Ticket]
    tests: list[Test]
    tests_by_issue: dict[int, list[Test]]
    causes: list[Cause]
    owners: dict[str, Owner]

    @property
    def data_as_of(self) -> datetime:
        """The last sync or, for imported data, its newest record."""
        return max(filter(None, (self.snapshot.issues_as_of, self.snapshot.results_as_of)), default=self.now)


def build_report(
    snapshot: Snapshot, config: Config, convention: Convention, analyser: Analyser, now: datetime
) -> Report:
    tickets = list(read_tickets(snapshot.issues, convention, snapshot.writers))
    tests = Catalogue(snapshot, tickets, convention).tests
    causes = find_causes(tests, snapshot, analyser)
    owners = find_owners(tests)
    return Report(snapshot, config, convention, now, tickets, tests, _by_issue(tests), causes, owners)


def _by_issue(tests: list[Test]) -> dict[int, list[Test]]:
    """The tests that each issue names itself."""
    named = defaultdict(list)
    for test in tests:
        for number in {claim.ticket.number for claim in test.claims if not claim.through}:
            named[number].append(test)
    return dict(named)

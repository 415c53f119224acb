"""The whole report, step by step."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from sitegen.config import Config, Convention
from sitegen.model import Snapshot, Source
from sitegen.report.audit import Audit
from sitegen.report.catalogue import Catalogue
from sitegen.report.causes import find_causes
from sitegen.report.entities import Cause, Finding, Owner, Test
from sitegen.report.lanes import TrunkJobs
from sitegen.report.owners import Ownership
from sitegen.report.skips import cited_numbers
from sitegen.report.tickets import Ticket, read_tickets
from sitegen.report.urls import label_urls, path_segment
from sitegen.report.verdicts import Judge
from sitegen.report.worklist import worklist
from sitegen.signatures import Analyser
from sitegen.text import plural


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
    findings: list[Finding]
    jobs: TrunkJobs
    analyser: Analyser

    @cached_property
    def data_as_of(self) -> datetime:
        """The last sync or, for imported data, its newest record."""
        return max(filter(None, (self.snapshot.issues_as_of, self.snapshot.results_as_of)), default=self.now)

    @property
    def in_numbers(self) -> str:
        disabled = sum(test.status == "disabled" for test in self.tests)
        causes, findings = plural(len(self.causes), "cause"), plural(len(self.findings), "finding")
        return f"{plural(len(self.tests), 'test')} ({disabled:,} disabled), {causes}, {findings}"

    @cached_property
    def is_stale(self) -> bool:
        return self.now - self.data_as_of > timedelta(hours=self.config.site.stale_hours)

    @cached_property
    def reach(self) -> Counter[Ticket]:
        """How many tests each issue applies to."""
        return Counter(ticket for test in self.tests for ticket in test.tickets)

    def url_of(self, kind: str, name: str) -> str:
        """The page of a "label", a "platform" or an "owner"."""
        if kind == "owner":
            return self.owners[name.lower()].url
        return self._label_urls[name] if kind == "label" else f"platforms/{path_segment(name)}/"

    @cached_property
    def _label_urls(self) -> dict[str, str]:
        return label_urls({label for test in self.tests for label in test.labels})


def build_report(
    snapshot: Snapshot,
    source: Source,
    config: Config,
    convention: Convention,
    analyser: Analyser,
    now: datetime,
) -> Report:
    tickets, catalogue = read_catalogue(snapshot, source, config, convention)
    tests, by_issue = catalogue.tests, _by_issue(catalogue.tests)
    find_causes(tests, snapshot, analyser)
    owners = Ownership(snapshot, source, config, convention).assign(tests)
    jobs = TrunkJobs(snapshot)
    Judge(jobs, catalogue.suites(), config.verdicts).judge(tests)
    causes = [work.cause for work in worklist(tests, now)]
    findings = Audit(config, convention, jobs, now).run(tickets, tests, by_issue, causes)
    return Report(
        snapshot, config, convention, now, tickets, tests, by_issue, causes, owners, findings, jobs, analyser
    )


def read_catalogue(
    snapshot: Snapshot, source: Source, config: Config, convention: Convention
) -> tuple[list[Ticket], Catalogue]:
    """The report's first step: which issues and tests there are."""
    cited = cited_numbers(snapshot.repository, source, snapshot.skip_messages)
    tickets = list(read_tickets(snapshot, convention, cited))
    grace = timedelta(hours=config.audit.grace_hours)
    return tickets, Catalogue(snapshot, tickets, source, convention, grace)


def _by_issue(tests: list[Test]) -> dict[int, list[Test]]:
    """The tests that each issue names itself."""
    named = defaultdict(list)
    for test in tests:
        unsynced = (skip.number for skip in test.skips if skip.number and not skip.through)
        for number in {*(ticket.number for ticket in test.own_tickets), *unsynced}:
            named[number].append(test)
    return dict(named)

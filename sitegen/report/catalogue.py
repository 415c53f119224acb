"""Joining issues and CI results into tests."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from sitegen.config import Convention
from sitegen.conventions import Target, canonical_platform
from sitegen.model import Snapshot
from sitegen.report.entities import Claim, Test
from sitegen.report.history import Failure
from sitegen.report.identity import Reach, merge_spellings
from sitegen.report.names import Spelling, TestName, spelling_in_issue, spelling_in_report
from sitegen.report.tickets import Period, Ticket
from sitegen.report.urls import assign_test_urls


class Catalogue:
    """`tests` holds every test that an issue names or that has failed on trunk."""

    def __init__(self, snapshot: Snapshot, tickets: list[Ticket], convention: Convention) -> None:
        self._snapshot = snapshot
        self._in_reports = {test_id: spelling_in_report(key) for test_id, key in snapshot.tests.items()}
        claims = [pair for ticket in tickets for pair in _claims_of(ticket)]
        reported = {spelling.name for spelling in self._in_reports.values()}
        self._fullest = merge_spellings(reported, (spelling.name for spelling, _ in claims))
        self._by_name: dict[TestName, Test] = {}

        for spelling, claim in claims:
            self._test(spelling.name).claims.append(claim)
        known = {self._fullest[name] for name in reported} | self._by_name.keys()
        self._extend_claims(Reach(known, pytorch_runner=convention.pytorch_runner))
        self._add_failures()
        self._add_totals()
        self._describe([spelling for spelling, _ in claims])
        self.tests = [self._by_name[name] for name in sorted(self._by_name, key=_alphabetically)]
        assign_test_urls(self.tests)

    def _test(self, name: TestName) -> Test:
        name = self._fullest[name]
        if name not in self._by_name:
            self._by_name[name] = Test(name)
        return self._by_name[name]

    def _extend_claims(self, reach: Reach) -> None:
        """A whole suite, or a name without its parameters, switches off other tests too."""
        for wide, claims in [(test, list(test.claims)) for test in self._by_name.values()]:
            wide.members = [self._test(name) for name in sorted(reach.of(wide.id))]
            for member in wide.members:
                member.claims += [replace(claim, through=wide) for claim in claims]
        for test in self._by_name.values():
            test.claims.sort(key=lambda claim: (claim.ticket.issue.created_at, claim.ticket.number))

    def _add_failures(self) -> None:
        jobs = self._snapshot.jobs
        order = {job_id: position for position, job_id in enumerate(jobs)}
        for job_id, test_id, sample_id, attempts, recovered in sorted(
            self._snapshot.failures, key=lambda failure: order[failure.job_id]
        ):
            job = jobs[job_id].job
            if test_id is not None and job.trunk:
                history = self._test(self._in_reports[test_id].name).history
                history.failures.append(Failure(job, attempts, recovered, sample_id))

    def _add_totals(self) -> None:
        days = {}
        for test_id, spelling in self._in_reports.items():
            if test := self._by_name.get(self._fullest[spelling.name]):
                test.history.test_ids.append(test_id)
                days[test_id] = test.history.days
        for total in self._snapshot.daily_totals(days):
            days[total.test_id].append(total)

    def _describe(self, in_issues: list[Spelling]) -> None:
        """Choose the suite and file to show. An issue's words are what its readers know."""
        spellings: dict[TestName, list[Spelling]] = defaultdict(list)
        for spelling in reversed(in_issues):
            spellings[self._fullest[spelling.name]].append(spelling)
        for name, test in self._by_name.items():
            known = spellings[name] + sorted(self._in_reports[test_id] for test_id in test.history.test_ids)
            test.suite = next((each.suite for each in known if each.suite), ".".join(name.module))
            test.file = next((each.file for each in known if each.file), None) or _python_file(name)


def _claims_of(ticket: Ticket) -> Iterator[tuple[Spelling, Claim]]:
    def claim(target: Target, periods: list[Period]) -> tuple[Spelling, Claim]:
        platforms = tuple(sorted(set(map(canonical_platform, target.platforms))))
        spelling = spelling_in_issue(target, ticket.reading.body.file)
        return spelling, Claim(ticket, platforms, periods, disables=ticket.trust.granted)

    for target in ticket.reading.targets:
        yield claim(target, ticket.periods)
    listed = {target.key for target in ticket.reading.targets}
    for removed_at, note in ticket.notes("removal"):
        for target in note.removed:
            if target.key not in listed:
                yield claim(target, [Period(ticket.issue.created_at, removed_at)])


def _python_file(name: TestName) -> str | None:
    """pytest names no file, but its class names spell the path."""
    last = name.module[-1] if name.module else ""
    is_python = name.name.startswith("test") and (last.startswith("test_") or last.endswith("_test"))
    return "/".join(name.module) + ".py" if is_python else None


def _alphabetically(name: TestName) -> tuple[str, TestName]:
    return name.name.lower(), name

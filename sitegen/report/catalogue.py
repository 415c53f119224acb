"""Joining issues and CI results into tests."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from sitegen.config import Convention
from sitegen.conventions import Target, canonical_platform
from sitegen.model import Snapshot, Source
from sitegen.report.entities import Claim, Test
from sitegen.report.history import Failure
from sitegen.report.identity import Reach, merge_spellings
from sitegen.report.names import Spelling, TestName, spelling_in_issue, spelling_in_report
from sitegen.report.skips import Skips
from sitegen.report.tickets import Period, Ticket
from sitegen.report.urls import assign_test_urls


class Catalogue:
    """`tests` holds every test that an issue names or that has failed on trunk."""

    def __init__(
        self,
        snapshot: Snapshot,
        tickets: list[Ticket],
        source: Source,
        convention: Convention,
        grace: timedelta,
    ) -> None:
        self._snapshot = snapshot
        self._in_reports = {test_id: spelling_in_report(key) for test_id, key in snapshot.tests.items()}
        skips = Skips(snapshot, tickets, grace)
        claims, in_source = (
            [pair for ticket in tickets for pair in _claims_of(ticket)],
            list(skips.in_source(source)),
        )
        named = [spelling for spelling, _ in (*in_source, *claims)]
        reported = {spelling.name for spelling in self._in_reports.values()}
        self._fullest = merge_spellings(reported, (spelling.name for spelling in named))
        self._by_name: dict[TestName, Test] = {}

        for spelling, claim in claims:
            self._test(spelling.name).claims.append(claim)
        for spelling, skip in in_source:
            self._test(spelling.name).skips.append(skip)
        known = {self._fullest[name] for name in reported} | self._by_name.keys()
        self._extend_claims(Reach(known, pytorch_runner=convention.pytorch_runner))
        self._add_skip_messages(skips)
        self._name_uses = Counter(name[:2] for name in known if name.module)
        self._add_failures()
        self._add_totals()
        self._describe(named)
        self.tests = [self._by_name[name] for name in sorted(self._by_name, key=_alphabetically)]
        assign_test_urls(self.tests)

    def suites(self) -> dict[tuple[str, ...], list[int]]:
        """The store's ids of every test that CI knows, by suite."""
        suites = defaultdict(list)
        for test_id, spelling in self._in_reports.items():
            suites[spelling.name.suite_key].append(test_id)
        return suites

    def _test(self, name: TestName) -> Test:
        name = self._fullest[name]
        if name not in self._by_name:
            self._by_name[name] = Test(name)
        return self._by_name[name]

    def _extend_claims(self, reach: Reach) -> None:
        """A whole suite, or a name without its parameters, switches off other tests too."""
        for wide, claims, skips in [
            (test, list(test.claims), list(test.skips)) for test in self._by_name.values()
        ]:
            wide.members = [self._test(name) for name in sorted(reach.of(wide.id))]
            for member in wide.members:
                member.claims += [replace(claim, through=wide) for claim in claims]
                member.skips += [replace(skip, through=wide) for skip in skips]
        for test in self._by_name.values():
            test.claims.sort(key=lambda claim: (claim.ticket.issue.created_at, claim.ticket.number))

    def _add_skip_messages(self, skips: Skips) -> None:
        """A message counts only while the test is still being skipped on that platform."""
        messages = self._snapshot.skip_messages
        totals = self._snapshot.daily_totals({message.test_id for message in messages})
        latest = {(each.test_id, each.platform): each for each in totals if not each.rerun}
        for message in messages:
            name, last = (
                self._in_reports[message.test_id].name,
                latest.get((message.test_id, message.platform)),
            )
            skip = skips.in_message(message, self._by_name.get(self._fullest[name]))
            if skip and last and last.day <= message.at.date() and not last.passed + last.failed:
                self._test(name).skips.append(skip)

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
            test.has_namesakes = self._name_uses[name[:2]] > 1
            test.suite = next((each.suite for each in known if each.suite), ".".join(name.module))
            test.file = next((each.file for each in known if each.file), None) or name.python_file


def _claims_of(ticket: Ticket) -> Iterator[tuple[Spelling, Claim]]:
    def claim(target: Target, periods: list[Period]) -> tuple[Spelling, Claim]:
        platforms = tuple(sorted(set(map(canonical_platform, target.platforms))))
        spelling = spelling_in_issue(target, ticket.reading.body.file)
        return spelling, Claim(ticket, target.key, platforms, periods, disables=ticket.disables)

    for target in ticket.reading.targets:
        yield claim(target, ticket.periods)
    listed = {target.key for target in ticket.reading.targets}
    for removed_at, note in ticket.notes("removal"):
        for target in note.removed:
            if target.key not in listed:
                yield claim(target, [Period(ticket.issue.created_at, removed_at)])


def _alphabetically(name: TestName) -> tuple[str, TestName]:
    return name.name.lower(), name

"""Findings: disables that do nothing, do too little, or have been forgotten. Each says how to mend it."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import get_args

from sitegen.config import Config, Convention
from sitegen.config.schema import FindingKind
from sitegen.conventions import canonical_platform
from sitegen.model import OTHER_PLATFORM
from sitegen.report.entities import Cause, Finding, Test
from sitegen.report.history import total
from sitegen.report.lanes import TrunkJobs
from sitegen.report.proofreading import Proofreader
from sitegen.report.tickets import Ticket
from sitegen.text import day, listing, plural, quotable

_KINDS = get_args(FindingKind)


class Audit:
    def __init__(self, config: Config, convention: Convention, jobs: TrunkJobs, now: datetime) -> None:
        self._settings, self._convention, self._jobs, self._now = config.audit, convention, jobs, now
        self._grace = timedelta(hours=config.audit.grace_hours)
        self._recent = (jobs.newest or now) - timedelta(days=config.verdicts.recent_days)
        self._proofreader = Proofreader(config, convention, jobs.platforms)

    def run(
        self,
        tickets: list[Ticket],
        tests: list[Test],
        tests_by_issue: dict[int, list[Test]],
        causes: list[Cause],
    ) -> list[Finding]:
        """Also gives each test its own."""
        found = [
            *(
                f
                for t in tickets
                if t.issue.open
                for f in self._of_issue(t, tests_by_issue.get(t.number, []))
            ),
            *(finding for test in tests for finding in self._of_test(test)),
            *(finding for cause in causes for finding in self._burst(cause)),
        ]
        found = [finding for finding in found if finding.kind not in self._settings.ignore]
        found.sort(key=lambda finding: _KINDS.index(finding.kind))
        for finding in found:
            for test in finding.tests:
                test.findings.append(finding)
        return found

    def _of_issue(self, ticket: Ticket, tests: list[Test]) -> Iterator[Finding]:
        for kind, message, remedy in self._proofreader.faults(ticket):
            yield Finding(kind, message, remedy, ticket, tests)
        idle = self._now - ticket.last_touched
        if (tests or ticket.reading.job) and idle >= timedelta(days=self._settings.stale_days):
            message = f"No person has touched #{ticket.number} since {day(ticket.last_touched)}."
            yield Finding("stale", message, "Mend the test, delete it, or find it an owner.", ticket, tests)

    def _of_test(self, test: Test) -> Iterator[Finding]:
        checks = (
            self._duplicate,
            self._still_running,
            self._platform_missing,
            self._closed_still_skipped,
            self._relapsed,
            self._unowned,
        )
        return filter(None, (check(test) for check in checks))

    @staticmethod
    def _duplicate(test: Test) -> Finding | None:
        tickets = list(dict.fromkeys(claim.ticket for claim in test.disables if not claim.through))
        if len(tickets) < 2:
            return None
        message = f"It is disabled by {listing(f'#{each.number}' for each in tickets)}."
        remedy = f"Keep #{tickets[0].number}, with all the platforms, and close the rest as duplicates."
        return Finding("duplicate", message, remedy, tickets[-1], [test])

    def _still_running(self, test: Test) -> Finding | None:
        for claim in test.disables if self._convention.disables else ():
            widened = [at for at, note in claim.ticket.notes("recurrence") if note.added_platforms]
            since = max([claim.periods[-1].start, *widened]) + self._grace
            where = [p for p in claim.platforms or test.history.platforms if self._runs_on(test, p, since)]
            if where:
                message = (
                    f"#{claim.ticket.number} disables it, yet ordinary jobs still run it on {listing(where)}."
                )
                remedy = (
                    "Check that those jobs read the skip list, and that the title spells the test as they do."
                )
                return Finding("still-running", message, remedy, claim.ticket, [test])
        return None

    def _runs_on(self, test: Test, platform: str, since: datetime) -> bool:
        history = test.history.on(platform)
        last = [each for each in history.days if not each.rerun][-1:]
        if not total(last).runs:
            return False
        ran_in = [*(f.job for f in history.failures if f.job.at >= since), *self._jobs.passes(history, since)]
        return any(not job.rerun for job in ran_in)

    def _platform_missing(self, test: Test) -> Finding | None:
        if test.status != "disabled" or not test.platforms or not test.disables:
            return None
        jobs = (f.job for f in test.history.failures if f.job.at >= self._recent and not f.job.rerun)
        # PyTorch's runner skips a test if any of the job's platforms is listed: an ASAN job is linux too.
        covered = test.platforms if self._convention.pytorch_runner else ()
        failing = {job.platform for job in jobs if not any(platform in job.name for platform in covered)}
        ticket = test.disables[-1].ticket
        for at, note in ticket.notes("recurrence"):  # where there are no CI results, the bot has seen it
            failing |= set(map(canonical_platform, note.platforms)) if at >= self._recent else set()
        if not (missing := sorted(failing - {*test.platforms, OTHER_PLATFORM})):
            return None
        message = f"It fails on {listing(missing)}, where it is not disabled."
        remedy = f"Add {listing(missing)} to the platforms of #{ticket.number}."
        return Finding("platform-missing", message, remedy, ticket, [test])

    def _closed_still_skipped(self, test: Test) -> Finding | None:
        remedy = "Take the skip out, or reopen the issue."
        for skip in test.skips:
            if skip.ticket and not skip.ticket.issue.open and not skip.through:
                message = f"#{skip.ticket.number} is closed, but {skip.place} still skips the test."
                return Finding("closed-still-skipped", message, remedy, skip.ticket, [test])
        ended = test.disabled_periods[-1].end if test.disabled_periods else None
        if test.status != "enabled" or not ended:
            return None
        since = (ended + self._grace).date()
        days = [each for each in test.history.days if each.day > since and not each.rerun]
        totals = total(each for each in days if not test.platforms or each.platform in test.platforms)
        if totals.runs or not totals.skipped:
            return None
        ticket = test.current_tickets[-1]
        message = (
            f"#{ticket.number} is closed, but CI has skipped the test {plural(totals.skipped, 'time')} since."
        )
        return Finding(
            "closed-still-skipped", message, f"Look for a skip in its source. {remedy}", ticket, [test]
        )

    def _relapsed(self, test: Test) -> Finding | None:
        periods = test.disabled_periods
        if test.status == "disabled" and len(periods) > 1 and (ended := periods[-2].end):
            gap = (periods[-1].start - ended).days
            when = f"{plural(gap, 'day')} later" if gap else "within a day"
            message = f"It was re-enabled on {day(ended)} and disabled again {when}."
            remedy = "This time, wait for the verdict `fixed` before closing."
            return Finding("relapsed", message, remedy, test.current_tickets[-1], [test])
        if test.status == "enabled" and periods and (ended := periods[-1].end):
            failures = [
                failure for failure in test.history.failures if failure.job.at > max(ended, self._recent)
            ]
            if failures:
                ticket = test.current_tickets[-1]
                message = (
                    f"It was re-enabled on {day(ended)}, and failed again on {day(failures[-1].job.at)}."
                )
                return Finding(
                    "relapsed", message, f"Reopen #{ticket.number}, or mend the test.", ticket, [test]
                )
        return None

    @staticmethod
    def _unowned(test: Test) -> Finding | None:
        is_own = not all(
            [*(claim.through for claim in test.disables), *(skip.through for skip in test.skips)]
        )
        if not is_own or test.assignees or test.code_owners or test.cc:
            return None
        message = "It is disabled, and has no assignee, no code owner and nobody on cc."
        remedy = "Assign the issue, or add the test's file to CODEOWNERS."
        return Finding("unowned", message, remedy, next(iter(test.current_tickets[-1:]), None), [test])

    def _burst(self, cause: Cause) -> Iterator[Finding]:
        tests = sorted(
            (test for test in cause.tests if test.disables and not test.is_mended), key=_disabled_since
        )
        span, start, most = timedelta(hours=self._settings.burst_hours), 0, range(0)
        for end, test in enumerate(tests):
            while _disabled_since(test) - _disabled_since(tests[start]) > span:
                start += 1
            most = max(most, range(start, end + 1), key=len)
        if len(most) >= self._settings.burst_tests:
            headline = quotable(cause.signature.headline, 100)
            together = tests[most.start : most.stop]
            message = (
                f"{len(together)} tests were disabled around {day(_disabled_since(together[0]))} for one cause: "
                f"`{headline}`."
            )
            remedy = "Look for one change near that time; one fix should bring them all back."
            yield Finding("burst", message, remedy, together[0].disables[-1].ticket, together, cause)


def _disabled_since(test: Test) -> datetime:
    return test.disabled_periods[-1].start

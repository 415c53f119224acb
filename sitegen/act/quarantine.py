"""Deciding which disable issues to file, extend, reopen and resolve."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime, timedelta
from functools import cached_property, partial

from sitegen.act import bodies
from sitegen.act.bodies import Flake
from sitegen.act.plan import Action, Comment
from sitegen.act.validation import plan_validations
from sitegen.conventions import canonical_platform, read_issue
from sitegen.conventions.bot import own_marker
from sitegen.conventions.markdown import fence
from sitegen.feedback import Feedback
from sitegen.model import OTHER_PLATFORM, iso
from sitegen.report import Report
from sitegen.report.entities import Claim, Test
from sitegen.report.flakes import flaky_failures
from sitegen.report.history import Failure
from sitegen.report.tickets import Ticket
from sitegen.report.wording import issue_title, target_of
from sitegen.text import digest, listing, plural, quotable

_MAX_TITLE_LENGTH = 256
_SETTLED = ("duplicate", "not_planned")  # a person has decided, and that stands


class Quarantine:
    def __init__(
        self, report: Report, disabled_at: Mapping[str, datetime], base_url: str | None, feedback: Feedback
    ) -> None:
        """`disabled_at`: when each test, by URL, was last filed or extended.

        The failures before that are used up. A person who undoes it is not overruled with them again.
        """
        self._disabled_at = disabled_at
        self._report, self._base_url, self._feedback = report, base_url, feedback
        self._settings = report.config.quarantine
        self._hours = self._settings.window_hours or report.convention.window_hours

    def plan(self) -> list[Action]:
        actions, unfiled = list(self._resolutions()), []
        since = self._report.now - timedelta(hours=self._hours)
        for test in self._report.tests:
            failures = flaky_failures(test, self._report.jobs, since)
            if used_until := self._disabled_at.get(test.url):
                failures = [failure for failure in failures if failure.job.at > used_until]
            if not self._flake(test, failures):
                continue
            if test.status == "disabled":
                actions += self._extension(test, failures)
            elif any(
                ticket.issue.state_reason in _SETTLED for ticket in test.believed_tickets[-1:]
            ) and not self._reopenable(test):
                continue
            elif flake := self._flake(test, self._since_re_enabled(test, failures)):
                if claim := self._reopenable(test):
                    actions.append(self._reopening(flake, claim))
                else:
                    unfiled.append(flake)
        actions += self._filings(unfiled)
        actions = [action for action in actions if action.kind in self._settings.actions]
        if "validate" in self._settings.actions:
            actions += plan_validations(self._report, {action.issue: action for action in actions})
        locked = {ticket.number for ticket in self._report.tickets if ticket.issue.locked}
        for action in actions:
            if action.issue in locked and action.kind != "validate":
                self._feedback.note(f"#{action.issue} is locked, so this is left to you: {action}")
        return [action for action in actions if action.issue not in locked]

    def _flake(self, test: Test, failures: list[Failure]) -> Flake | None:
        """None: they are too few."""
        platforms = {failure.job.platform for failure in failures}
        known = self._report.convention.known_platforms
        can_be_named = OTHER_PLATFORM not in platforms and (not known or platforms <= set(known))
        flake = Flake(test, failures, sorted(platforms) if can_be_named else [])
        return flake if flake.job_count >= self._settings.flaky_jobs else None

    def _reason(self, flake: Flake) -> str:
        where = f" on {listing(flake.platforms)}" if flake.platforms else ""
        span = plural(self._hours // 24, "day") if self._hours % 24 == 0 else plural(self._hours, "hour")
        return f"flaky in {plural(flake.job_count, 'trunk job')}{where} within {span}"

    def _filings(self, flakes: list[Flake]) -> list[Action]:
        flakes = sorted(filter(self._can_be_named, flakes), key=lambda flake: -flake.job_count)
        groups: list[tuple[str, list[Flake]]] = []
        for subject_of in (_cause_of, _file_of):
            shared, flakes = self._share(flakes, subject_of)
            groups += shared
        groups += [("", [flake]) for flake in flakes]
        if (waiting := len(groups) - self._settings.max_issues) > 0:
            self._feedback.note(
                f"{plural(waiting, 'more issue')} will wait for the next run (quarantine.max_issues)."
            )
        labels = self._report.convention.labels[:1]
        return [
            Action(
                "file",
                None,
                self._reason(group[0]) if len(group) == 1 else f"{len(group)} flaky tests {subject}",
                [flake.test.name for flake in group],
                new_issue=bodies.new_issue(group, subject, self._hours, labels, self._base_url),
                disables=[flake.test.url for flake in group],
            )
            for subject, group in groups[: self._settings.max_issues]
        ]

    def _share(
        self, flakes: list[Flake], subject_of: Callable[[Test], tuple[str, str] | None]
    ) -> tuple[list[tuple[str, list[Flake]]], list[Flake]]:
        """The groups that share an issue, and the flakes that are left."""
        alike = defaultdict(list)
        for flake in flakes:
            alike[subject_of(flake.test)].append(flake)
        shared = {
            key: group for key, group in alike.items() if key and len(group) >= self._settings.shared_from
        }
        size = bodies.MAX_TESTS_AN_ISSUE
        groups = [
            (key[1], group[n : n + size]) for key, group in shared.items() for n in range(0, len(group), size)
        ]
        return groups, [flake for flake in flakes if subject_of(flake.test) not in shared]

    def _can_be_named(self, flake: Flake) -> bool:
        """An issue that cannot be read back would be filed again on every run."""
        title, target = issue_title(flake.test), target_of(flake.test)
        reading = read_issue(title, "", self._report.convention) if len(title) <= _MAX_TITLE_LENGTH else None
        if reading and reading.targets == (target,):
            return True
        self._feedback.warn(
            f"{quotable(flake.test.full_name, 200)} is flaky, but no DISABLED title can name it."
        )
        return False

    def _extension(self, test: Test, failures: list[Failure]) -> Iterator[Action]:
        elsewhere = [
            f for f in failures if test.platforms and f.job.platform not in (*test.platforms, OTHER_PLATFORM)
        ]
        claims = [claim for claim in test.disables if not claim.through]
        if claims and (flake := self._flake(test, elsewhere)) and flake.platforms:
            ticket = claims[-1].ticket
            text = (
                f"`{quotable(test.name, 300)}` is disabled on more platforms: it was {self._reason(flake)}."
            )
            earlier = [iso(self._disabled_at[test.url])] if test.url in self._disabled_at else []
            marker = own_marker("extend", " ".join([*flake.platforms, *earlier]))
            comment = Comment(marker, f"{text} {bodies.log_links(flake.failures)}")
            edit, reason = _adding(claims[-1], flake), self._reason(flake)
            yield Action("extend", ticket.number, reason, [test.name], comment, edit, disables=[test.url])

    @staticmethod
    def _reopenable(test: Test) -> Claim | None:
        """Reopening a shared issue would disable its other tests too."""
        own = [
            c
            for c in test.claims
            if c.disables and not c.through and c.ticket.issue.state_reason != "duplicate"
        ]
        last = own[-1] if own else None
        return (
            last
            if last and not last.ticket.reading.is_list and last.ticket.issue.state_reason not in _SETTLED
            else None
        )

    def _since_re_enabled(self, test: Test, failures: list[Failure]) -> list[Failure]:
        """A late run of an old commit lacks the fix, and says nothing against it."""
        ended = test.disabled_periods[-1].end if test.disabled_periods else None
        return [f for f in failures if not ended or self._first_seen.get(f.job.commit, f.job.at) > ended]

    @cached_property
    def _first_seen(self) -> dict[str, datetime]:
        return {each.job.commit: each.job.at for each in reversed(self._report.jobs.all) if each.job.commit}

    def _reopening(self, flake: Flake, claim: Claim) -> Action:
        marker = own_marker("reopen", iso(claim.periods[-1].end or self._report.now))
        text = f"Reopening: on commits newer than the closing, it was {self._reason(flake)}."
        comment = Comment(marker, f"{text} {bodies.log_links(flake.failures)}")
        edit = _adding(claim, flake) if claim.platforms else None
        return Action(
            "reopen", claim.ticket.number, self._reason(flake), [flake.test.name], comment, edit, "open"
        )

    def _resolutions(self) -> Iterator[Action]:
        quiet = timedelta(days=self._settings.quiet_days)
        for ticket in self._report.tickets:
            if not (ticket.issue.open and ticket.disables) or self._report.now - ticket.last_touched < quiet:
                continue
            claims = {
                claim.key: test
                for test in self._report.tests_by_issue.get(ticket.number, [])
                for claim in test.disables
                if claim.ticket is ticket and not claim.through
            }
            # Closing would not re-enable a test that its source skips.
            if fixed := {
                key: test for key, test in claims.items() if test.verdict.kind == "fixed" and not test.skips
            }:
                yield self._resolution(
                    ticket, fixed, is_all=len(fixed) == len(claims) and not ticket.reading.faults
                )

    def _resolution(self, ticket: Ticket, fixed: dict[str, Test], *, is_all: bool) -> Action:
        tests, opened = list(fixed.values()), iso(ticket.periods[-1].start)
        evidence = "\n".join(
            f"- `{quotable(test.name, 200)}`: {test.verdict.evidence}" for test in tests[:50]
        )
        action = Action("resolve", ticket.number, tests[0].verdict.evidence, [test.name for test in tests])
        if is_all:
            quiet = f"no person has touched this issue for {plural(self._settings.quiet_days, 'day')}"
            text = f"Closing, since the evidence says fixed and {quiet}. Reopen it to disable again.\n\n{evidence}"
            action.comment, action.state = Comment(own_marker("resolve", opened), text), "closed"
        else:
            text = (
                f"These tests are fixed, so they leave the list:\n{fence(chr(10).join(fixed))}\n\n{evidence}"
            )
            action.comment = Comment(own_marker("remove", digest(opened, *fixed)), text)
            action.edit = partial(bodies.without_tests, keys=fixed.keys())
        return action


def _adding(claim: Claim, flake: Flake) -> Callable[[str], str]:
    missing = [name for name in flake.platforms if name not in map(canonical_platform, claim.platforms)]
    if claim.ticket.reading.is_list:
        return partial(bodies.with_listed_platforms, key=claim.key, platforms=missing)
    return partial(bodies.with_platforms, platforms=missing)


def _cause_of(test: Test) -> tuple[str, str] | None:
    signatures = (sighting.cause.signature for sighting in test.sightings)
    return next(((each.id, f"with one cause: {quotable(each.headline, 120)}") for each in signatures), None)


def _file_of(test: Test) -> tuple[str, str] | None:
    return (test.file, f"in {quotable(test.file, 120)}") if test.file else None

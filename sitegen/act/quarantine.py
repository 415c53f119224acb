"""Quarantine's plan: which disable issues to file, extend and reopen, beside resolutions and validations."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime, timedelta
from functools import cached_property, partial

from sitegen.act import bodies
from sitegen.act.bodies import Flake
from sitegen.act.comments import plan_validations
from sitegen.act.plan import Action, Comment, without_locked
from sitegen.act.receipts import receipt
from sitegen.act.resolution import plan_resolutions
from sitegen.config import Config, Convention
from sitegen.conventions.bot import own_marker
from sitegen.feedback import Feedback
from sitegen.grammar import canonical_platform
from sitegen.model import OTHER_PLATFORM, iso
from sitegen.report import Report
from sitegen.report.catalogue.tests import Disable, Test
from sitegen.report.evidence import Failure
from sitegen.report.evidence.patterns import flaky_failures
from sitegen.text import listing, plural, quotable

_SETTLED = ("duplicate", "not_planned")  # a person has decided, and that stands


def window_hours(config: Config, convention: Convention) -> int:
    return config.quarantine.window_hours or convention.window_hours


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
        self._hours = window_hours(report.config, report.convention)

    def plan(self) -> list[Action]:
        planned = [*plan_resolutions(self._report), *self._disablings()]
        actions = [action for action in planned if action.kind in self._settings.actions]
        if "validate" in self._settings.actions:
            actions += plan_validations(self._report, busy={action.issue for action in actions})
        return without_locked(actions, self._report, self._feedback)

    def _disablings(self) -> Iterator[Action]:
        unfiled = []
        for test in self._report.catalogue.tests:
            failures = self._unused_failures(test)
            if test.status == "disabled":
                yield from self._extension(test, failures)
            elif flake := self._flake(test, self._since_re_enabled(test, failures)):
                if disable := self._reopenable(test):
                    yield self._reopening(flake, disable)
                elif not any(issue.state_reason in _SETTLED for issue in test.believed_issues[-1:]):
                    unfiled.append(flake)
        yield from self._filings(unfiled)

    def _unused_failures(self, test: Test) -> list[Failure]:
        seen = self._report.evidence.of(test)
        if seen.verdict.kind == "broken":
            return []
        since = self._report.now - timedelta(hours=self._hours)
        failures = flaky_failures(seen.history, seen.errors, self._report.evidence.trunk, since)
        used_until = self._disabled_at.get(test.url)
        return [failure for failure in failures if not used_until or failure.job.at > used_until]

    def _flake(self, test: Test, failures: list[Failure]) -> Flake | None:
        """None: they are too few."""
        platforms = {failure.job.platform for failure in failures}
        known = self._report.convention.known_platforms
        can_be_named = OTHER_PLATFORM not in platforms and (not known or platforms <= set(known))
        if len({failure.job.key for failure in failures}) < self._settings.flaky_jobs:
            return None
        command = self._report.command(test, is_being_filed=True)
        return Flake(
            self._report.evidence.of(test), failures, sorted(platforms) if can_be_named else [], command
        )

    def _reason(self, flake: Flake) -> str:
        where = f" on {listing(flake.platforms)}" if flake.platforms else ""
        return f"flaky in {plural(flake.job_count, 'trunk job')}{where} within {bodies.span(self._hours)}"

    def _filings(self, flakes: list[Flake]) -> list[Action]:
        flakes = sorted(flakes, key=lambda flake: -flake.job_count)
        groups = self._groups(flakes)
        if (waiting := len(groups) - self._settings.max_issues) > 0:
            issues = plural(waiting, "more issue")
            self._feedback.note(f"{issues} will wait for the next run (quarantine.max_issues).")
        labels = self._report.convention.labels[:1]
        return [
            Action(
                "file",
                None,
                self._reason(group[0]) if len(group) == 1 else f"{len(group)} flaky tests {subject}",
                [flake.test.name for flake in group],
                new_issue=bodies.new_issue(
                    group, subject, self._hours, labels, self._base_url, self._report.now
                ),
                disables=[flake.test.url for flake in group],
            )
            for subject, group in groups[: self._settings.max_issues]
        ]

    def _groups(self, flakes: list[Flake]) -> list[tuple[str, list[Flake]]]:
        """One for each issue, with what its tests share: a cause or, failing that, a file."""
        groups, size = [], bodies.MAX_TESTS_AN_ISSUE
        for subject_of in (_cause_of, _file_of):
            alike = defaultdict(list)
            for flake in flakes:
                alike[subject_of(flake)].append(flake)
            for key, group in alike.items():
                if key and len(group) >= self._settings.shared_from:
                    groups += [(key[1], group[n : n + size]) for n in range(0, len(group), size)]
                    flakes = [flake for flake in flakes if subject_of(flake) != key]
        return groups + [("", [flake]) for flake in flakes]

    def _extension(self, test: Test, failures: list[Failure]) -> Iterator[Action]:
        own = [disable for disable in test.in_effect if not disable.through]
        # The one list of platforms of a title with several tests is that of them all.
        own = [each for each in own if each.issue.parsed.is_list or not each.issue.parsed.is_shared]
        if not own or not test.platforms:
            return
        covered = {*test.platforms, OTHER_PLATFORM}
        flake = self._flake(test, [failure for failure in failures if failure.job.platform not in covered])
        if not flake or not flake.platforms:
            return
        reason = self._reason(flake)
        text = f"`{quotable(test.name, 300)}` is disabled on more platforms: it was {reason}."
        earlier = [iso(self._disabled_at[test.url])] if test.url in self._disabled_at else []
        marker = own_marker("extend", " ".join([*flake.platforms, *earlier]))
        comment = Comment(
            marker, f"{text} {bodies.log_links(flake.failures)}\n\n{receipt([test], self._report.now)}"
        )
        edit = _adding(own[-1], flake)
        yield Action("extend", own[-1].issue.number, reason, [test.name], comment, edit, disables=[test.url])

    @staticmethod
    def _reopenable(test: Test) -> Disable | None:
        """Reopening a shared issue would disable its other tests too."""
        own = (each for each in reversed(test.disables) if each.issue.disables and not each.through)
        last = next((disable for disable in own if disable.issue.state_reason != "duplicate"), None)
        if last and not last.issue.parsed.is_shared and last.issue.state_reason not in _SETTLED:
            return last
        return None

    def _since_re_enabled(self, test: Test, failures: list[Failure]) -> list[Failure]:
        """A late run of an old commit lacks the fix, and says nothing against it."""
        ended = test.re_enabled_at
        return [f for f in failures if not ended or self._first_seen.get(f.job.commit, f.job.at) > ended]

    @cached_property
    def _first_seen(self) -> dict[str, datetime]:
        return {job.commit: job.at for job in reversed(self._report.evidence.trunk.jobs) if job.commit}

    def _reopening(self, flake: Flake, disable: Disable) -> Action:
        marker = own_marker("reopen", iso(disable.periods[-1].end or self._report.now))
        reason = self._reason(flake)
        text = f"Reopening: on commits newer than the closing, it was {reason}."
        comment = Comment(marker, f"{text} {bodies.log_links(flake.failures)}")
        edit = _adding(disable, flake) if disable.platforms else None
        return Action("reopen", disable.issue.number, reason, [flake.test.name], comment, edit, "open")


def _adding(disable: Disable, flake: Flake) -> Callable[[str], str]:
    missing = [name for name in flake.platforms if name not in map(canonical_platform, disable.platforms)]
    if disable.issue.parsed.is_list:
        return partial(bodies.with_listed_platforms, key=disable.key, platforms=missing)
    return partial(bodies.with_platforms, platforms=missing)


def _cause_of(flake: Flake) -> tuple[str, str] | None:
    if not flake.seen.errors:
        return None
    return flake.seen.errors[0].signature.id, f"with one cause: {quotable(flake.seen.headline, 120)}"


def _file_of(flake: Flake) -> tuple[str, str] | None:
    file = flake.test.file
    return (file, f"in {quotable(file, 120)}") if file else None

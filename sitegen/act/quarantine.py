"""Quarantine's plan: which disable issues to file, extend, reopen and resolve."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime, timedelta
from functools import cached_property, partial

from sitegen.act import bodies
from sitegen.act.bodies import Flake, disabled_marker, without_tests
from sitegen.act.brake import find_holds, outage_questions, question
from sitegen.act.comments import plan_validations
from sitegen.act.plan import Action, Comment, of_vouched_text, without_locked
from sitegen.config import Config, Convention
from sitegen.conventions.bot import own_marker
from sitegen.conventions.markdown import fence
from sitegen.core.jobs import OTHER_PLATFORM, canonical_platform
from sitegen.feedback import Feedback
from sitegen.model import iso
from sitegen.report import Report
from sitegen.report.catalogue import TrackedIssue
from sitegen.report.catalogue.tests import Disable, Test
from sitegen.report.evidence import Failure, TestEvidence
from sitegen.text import digest, listing, plural, quotable

_TESTS_SHOWN = 50


def window_hours(config: Config, convention: Convention) -> int:
    return config.quarantine.window_hours or convention.window_hours


class Quarantine:
    def __init__(
        self, report: Report, disabled_at: Mapping[str, datetime], base_url: str | None, feedback: Feedback
    ) -> None:
        """Set up the planner. `disabled_at` has when each test, by URL, was last filed or extended.

        The failures before that are used up, so a person who undoes it is not overruled with them again.
        """
        self._disabled_at = disabled_at
        self._report, self._base_url, self._feedback = report, base_url, feedback
        self._settings = report.config.quarantine
        self._hours = window_hours(report.config, report.convention)
        self._since = report.now - timedelta(hours=self._hours)

    def plan(self, *, force: bool = False) -> list[Action]:
        """Return the actions to take. `force` switches the brake off."""
        wanted = self._settings.actions
        actions = [
            *(_plan_resolutions(self._report) if "resolve" in wanted else ()),
            *self._disablings(force),
        ]
        if "validate" in wanted:
            actions += plan_validations(self._report, busy={action.issue for action in actions})
        return without_locked(actions, self._report, self._feedback)

    def _disablings(self, force: bool) -> Iterator[Action]:
        wanted = self._settings.actions
        candidates = [
            (flake, action)
            for flake, action in filter(None, map(self._candidate, self._report.catalogue.tests))
            if (action.kind if action else "file") in wanted
        ]
        self._note_varying({flake.test for flake, _ in candidates})
        holds = (
            [] if force else find_holds([flake for flake, _ in candidates], self._disabled_at, self._report)
        )
        for hold in holds:
            self._feedback.note(
                f"{plural(len(hold.flakes), 'flaky test')} not disabled, since {hold.reason}. "
                "To go ahead anyway, add --force."
            )
            if "file" in wanted:
                yield question(hold, self._base_url)
        if "file" in wanted:
            yield from outage_questions(self._report, self._base_url)
        held = {flake.test for hold in holds for flake in hold.flakes}
        free = [(flake, action) for flake, action in candidates if flake.test not in held]
        yield from (action for _, action in free if action)
        yield from self._filings([flake for flake, action in free if not action])

    def _note_varying(self, candidates: set[Test]) -> None:
        """Say why a test that fails often is passed over, if its errors all differ. Each may be a bad commit's."""
        for test, seen in self._report.evidence.by_test.items():
            faults = {
                each.fault
                for each in seen.streaks
                if each.kind == "unsettled" and each.last.at >= self._since
            }
            if (
                len(faults) >= max(self._settings.flaky_jobs, 2)
                and test.status != "disabled"
                and test not in candidates
            ):
                self._feedback.note(
                    f"{test.name} is not disabled, since it failed with {len(faults)} different errors, and none is "
                    "known to be a flake. If they are one error, mask what varies with `signatures.masks`."
                )

    def _candidate(self, test: Test) -> tuple[Flake, Action | None] | None:
        """Return the test's flake and the action on its issue, if it has flaked enough. No action means a new issue."""
        failures = self._unused_failures(test)
        if test.in_effect or any(skip.issue_name for skip in test.skips):
            return self._extension(test, failures)
        platforms_of = self._report.catalogue.platforms_of  # a mark may skip it in other jobs only
        failures = [failure for failure in failures if not test.is_disabled_on(platforms_of(failure.job))]
        if not (flake := self._flake(test, self._since_re_enabled(test, failures))):
            return None
        if disable := self._reopenable(test):
            return flake, self._reopening(flake, disable)
        return None if any(issue.is_settled for issue in test.issues[-1:]) else (flake, None)

    def _unused_failures(self, test: Test) -> list[Failure]:
        evidence = self._report.evidence.of(test)
        if (
            evidence.verdict.kind in ("broken", "fixed")
            or test.is_removed
            or evidence.history.is_outside_tests
        ):
            return []
        used_until = self._disabled_at.get(test.url)
        recent = (
            failure for failure in evidence.flakes if failure.job.at >= self._since and not failure.job.rerun
        )
        not_its_own = {
            failure for error in evidence.errors if error.is_in_teardown for failure in error.failures
        }
        unused = (failure for failure in recent if not used_until or failure.job.at > used_until)
        return [failure for failure in unused if failure not in not_its_own]

    def _flake(self, test: Test, failures: list[Failure]) -> Flake | None:
        """Return the flake, or None if the test flaked too seldom."""
        platforms = {failure.job.platform for failure in failures}
        known = self._report.convention.known_platforms
        can_be_named = OTHER_PLATFORM not in platforms and (not known or platforms <= set(known))
        if self._report.evidence.of(test).times(failures) < self._settings.flaky_jobs:
            return None
        command = self._report.command(test, is_being_filed=True)
        named = sorted(platforms) if can_be_named else []
        clues = self._report.clues(test, is_being_filed=True)
        seen = self._report.evidence.of(test)
        return Flake(seen, failures, named, command, clues, self._report.advice.causes)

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
        """Return a group for each new issue, with what its tests share: a polluter, a cause, words or a file."""
        groups, size = [], bodies.MAX_TESTS_AN_ISSUE
        usual = self._settings.shared_from
        for subject_of, least in (
            (_polluter_of, 2),
            (_cause_of, usual),
            (_wording_of, usual),
            (_file_of, usual),
        ):
            by_subject = defaultdict(list)
            for flake in flakes:
                by_subject[subject_of(flake)].append(flake)
            for key, group in by_subject.items():
                if key and len(group) >= least:
                    groups += [(key[1], group[n : n + size]) for n in range(0, len(group), size)]
                    flakes = [flake for flake in flakes if subject_of(flake) != key]
        return groups + [("", [flake]) for flake in flakes]

    def _extension(self, test: Test, failures: list[Failure]) -> tuple[Flake, Action] | None:
        direct = [disable for disable in test.in_effect if not disable.through]
        # The one list of platforms of a title with several tests is that of them all.
        direct = [
            disable
            for disable in direct
            if disable.issue.parsed.is_list or not disable.issue.parsed.is_shared
        ]
        if not direct or not test.platforms:
            return None
        platforms_of = self._report.catalogue.platforms_of
        named = (failure for failure in failures if failure.job.platform != OTHER_PLATFORM)
        flake = self._flake(
            test, [failure for failure in named if not test.is_disabled_on(platforms_of(failure.job))]
        )
        if not flake or not flake.platforms:
            return None
        reason = self._reason(flake)
        text = f"`{quotable(test.name, 300)}` is disabled on more platforms: it was {reason}."
        earlier = [iso(self._disabled_at[test.url])] if test.url in self._disabled_at else []
        marker = own_marker("extend", " ".join([*flake.platforms, *earlier]))
        comment = Comment(
            marker,
            f"{text} {bodies.log_links(flake.failures)}\n\n{disabled_marker([test], self._report.now)}",
        )
        edit = _adding(direct[-1], flake)
        number = direct[-1].issue.number
        return flake, Action("extend", number, reason, [test.name], comment, edit, disables=[test.url])

    @staticmethod
    def _reopenable(test: Test) -> Disable | None:
        """Return the disable whose issue may be reopened. Never a shared one, which would disable other tests too."""
        direct = (
            disable for disable in reversed(test.disables) if disable.issue.disables and not disable.through
        )
        last = next((disable for disable in direct if disable.issue.state_reason != "duplicate"), None)
        if last and not last.issue.parsed.is_shared and not last.issue.is_settled:
            return last
        return None

    def _since_re_enabled(self, test: Test, failures: list[Failure]) -> list[Failure]:
        """Return the failures on commits newer than the re-enabling. A late run of an old commit lacks the fix."""
        ended = test.re_enabled_at
        return [f for f in failures if not ended or self._first_seen.get(f.job.commit, f.job.at) > ended]

    @cached_property
    def _first_seen(self) -> dict[str, datetime]:
        return {job.commit: job.at for job in reversed(self._report.evidence.trunk.jobs) if job.commit}

    def _reopening(self, flake: Flake, disable: Disable) -> Action:
        marker = own_marker("reopen", iso(disable.periods[-1].end or self._report.now))
        reason = self._reason(flake)
        text = f"Reopening: on commits newer than the closing, it was {reason}."
        disabled = disabled_marker([flake.test], self._report.now)
        comment = Comment(marker, f"{text} {bodies.log_links(flake.failures)}\n\n{disabled}")
        edit = _adding(disable, flake) if disable.platforms else None
        number, test = disable.issue.number, flake.test
        return Action("reopen", number, reason, [test.name], comment, edit, "open", disables=[test.url])


def _adding(disable: Disable, flake: Flake) -> Callable[[str], str]:
    missing = [name for name in flake.platforms if name not in map(canonical_platform, disable.platforms)]
    if disable.issue.parsed.is_list:
        edit = partial(bodies.with_listed_platforms, key=disable.key, platforms=missing)
    else:
        edit = partial(bodies.with_platforms, platforms=missing)
    return of_vouched_text(edit, disable.issue)


def _polluter_of(flake: Flake) -> tuple[str, str] | None:
    polluter = flake.seen.reproduction.polluter if flake.seen.reproduction else None
    if not polluter:
        return None
    return f"{flake.test.spelling.root}/{polluter}", f"that fail after {quotable(polluter, 120)}"


def _cause_of(flake: Flake) -> tuple[str, str] | None:
    if not (cause := flake.cause):
        return None
    return cause.id, f"with one cause: {quotable(cause.signature.headline, 120)}"


def _wording_of(flake: Flake) -> tuple[str, str] | None:
    """The evidence for one cause takes more runs than filing waits for."""
    headline = flake.error and flake.error.signature.headline
    return (headline, f"with the same message: {quotable(headline, 120)}") if headline else None


def _file_of(flake: Flake) -> tuple[str, str] | None:
    file = flake.test.file
    return (file, f"in {quotable(file, 120)}") if file else None


def _plan_resolutions(report: Report) -> Iterator[Action]:
    quiet = timedelta(days=report.config.quarantine.quiet_days)
    for issue in report.catalogue.issues:
        if not (issue.open and issue.disables) or report.now - issue.last_touched < quiet:
            continue
        named = {
            disable.key: report.evidence.of(test)
            for test in report.catalogue.by_issue.get(issue.number, [])
            for disable in test.in_effect
            if disable.issue is issue and not disable.through
        }
        # Closing would not re-enable a test that its source skips.
        unskipped = {key: evidence for key, evidence in named.items() if not evidence.test.skips}
        fixed = {key: evidence for key, evidence in unskipped.items() if evidence.verdict.kind == "fixed"}
        if fixed and len(fixed) == len(named) and not issue.parsed.faults:
            yield _closing(issue, list(fixed.values()), quiet)
        elif fixed and issue.parsed.is_list:
            yield _shortening(issue, fixed)


def _closing(issue: TrackedIssue, tests: list[TestEvidence], quiet: timedelta) -> Action:
    text = (
        "Closing, since the evidence says fixed and no person has touched this issue for "
        f"{plural(quiet.days, 'day')}. Reopen it to disable again.\n\n{_evidence(tests)}"
    )
    comment = Comment(own_marker("resolve", iso(issue.periods[-1].start)), text)
    names = [evidence.test.name for evidence in tests]
    return Action("resolve", issue.number, tests[0].verdict.evidence, names, comment, state="closed")


def _shortening(issue: TrackedIssue, fixed: dict[str, TestEvidence]) -> Action:
    """Return the action that takes fixed tests off a shared issue, which stays open for the others."""
    tests, keys = list(fixed.values()), fence("\n".join(fixed))
    text = f"These tests are fixed, so they leave the list:\n{keys}\n\n{_evidence(tests)}"
    comment = Comment(own_marker("remove", digest(iso(issue.periods[-1].start), *fixed)), text)
    names = [evidence.test.name for evidence in tests]
    edit = of_vouched_text(partial(without_tests, keys=fixed.keys()), issue)
    return Action("resolve", issue.number, tests[0].verdict.evidence, names, comment, edit)


def _evidence(tests: list[TestEvidence]) -> str:
    shown = tests[:_TESTS_SHOWN]
    return "\n".join(
        f"- `{quotable(evidence.test.name, 200)}`: {evidence.verdict.evidence}" for evidence in shown
    )

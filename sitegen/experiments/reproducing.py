"""`sitegen reproduce` and `sitegen prove`. A proof is the same search, which has to come back empty."""

import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import chain
from typing import Literal, NamedTuple

import msgspec
from msgspec import structs

from sitegen.client.site import FailedRun, KnownTest
from sitegen.clock import current_time
from sitegen.core.jobs import OTHER_PLATFORM, applies_on, operating_system, platforms_in
from sitegen.errors import SitegenError
from sitegen.experiments import wording
from sitegen.experiments.conditions import cause_of
from sitegen.experiments.confirming import Finding, not_passed
from sitegen.experiments.lab import Lab, Outcome
from sitegen.experiments.locating import locate
from sitegen.experiments.search import Leads, Search
from sitegen.experiments.shell import OutOfTimeError, Shell
from sitegen.experiments.targets import ALONE, looped
from sitegen.feedback import Feedback
from sitegen.git import git
from sitegen.luck import MIN_PASSES, passes_needed, percent, rate_ruled_out
from sitegen.model import Condition, FlakeCause, Reproduction
from sitegen.redaction import redact
from sitegen.runners import ProjectCommand
from sitegen.text import plural, quotable, shorten

_MOST_PLAIN_RUNS = 600  # which rule out a rate of 0.5%
_REDACTED = " The command lacks a part that looks like a secret, so put that back before you run it."
_TRY_AGAIN_AFTER = timedelta(days=14)
_SEEDS_OF_ORDERS = ("shuffle", "jest", "vitest")  # as the gate names them

_AS_IN_CI: tuple[FlakeCause, ...] = "order", "random", "hash-seed", "chance"  # CI meets these as it is


class Knowledge(NamedTuple):
    """What a site says of the test."""

    errors: Mapping[str, str] = {}  # each one's id, by each of its names
    leads: Leads = Leads()
    condition: Condition | None = None  # under which it was made to fail
    runs: int = passes_needed(None)  # that a proof takes without one
    url: str | None = None

    @classmethod
    def of(cls, test: KnownTest) -> "Knowledge":
        found = test.reproduction
        suspects = chain(
            found.tests if found else (),
            *(clue.tests for clue in test.clues if clue.kind == "order"),
            *(reversed(run.after) for run in test.failed_runs),
        )
        leads = Leads(
            list(dict.fromkeys(map(_condition_of, test.failed_runs))), list(dict.fromkeys(suspects))
        )
        errors = {name: error.id for error in test.errors for name in error.names}
        runs = test.proof.runs if test.proof else cls().runs
        return cls(errors, leads, found.condition if found else None, runs, test.url)

    @classmethod
    def from_list(cls, text: str) -> "Knowledge":
        """Read the JSON in which the pytest plugin passes on an entry of the list."""
        errors, runs, condition = msgspec.json.decode(text, type=tuple[frozenset[str], int, Condition | None])
        leads = Leads(suspects=condition.company if condition else ())
        return cls({name: name for name in errors}, leads, condition, runs or cls().runs)


class Verdict(NamedTuple):
    verdict: Literal["proven", "not fixed", "not proof"]
    message: str
    command: str | None = None  # under which it has failed


class Experiment:
    def __init__(
        self,
        query: str,
        commands: Sequence[ProjectCommand],
        known: Knowledge,
        shell: Shell,
        feedback: Feedback,
        *,
        is_command_given: bool,
    ) -> None:
        """Find the test, and run it once."""
        self._known, self._shell, self._feedback, self._count = known, shell, feedback, 0
        self._deadline, self.was_interrupted = shell.deadline, False
        feedback.progress(f"Looking for {query}")
        try:
            self.target = locate(query, commands, shell, is_given=is_command_given)
            self._lab = Lab(self.target, shell, known.errors, self._show_progress)
            self._lab.start()
        except OutOfTimeError:
            raise SitegenError(f"The time ran out before {query} had run once. Raise --budget.") from None
        if not self.target.tests:
            feedback.note("sitegen sees no tests in this command, so its exit code stands for the test.")

    def _show_progress(self, condition: Condition) -> None:
        self._count += 1
        left = max(self._deadline - time.monotonic(), 0)
        self._feedback.progress(f"Run {self._count:,}, {left:.0f} s left: {wording.in_words(condition)}")

    def _search(self, plain_runs: int, *, is_gentle: bool = False) -> Search:
        now = datetime.fromtimestamp(time.time())  # noqa: DTZ006 - the tests' own local time
        search = Search(self._lab, self._known.leads, now, is_gentle=is_gentle)
        try:
            with suppress(OutOfTimeError):
                search.run(plain_runs)
        except KeyboardInterrupt:  # what has been learnt is still worth telling
            self.was_interrupted = True
        search.finding = search.finding or search.by_chance()
        return search

    def reproduce(self) -> Reproduction:
        search, lab = self._search(_MOST_PLAIN_RUNS), self._lab
        commit = git("rev-parse", "HEAD", cwd=self._shell.workspace.top) or None
        result = Reproduction(
            test=self.target.name,
            reproduced=False,
            cause=None,
            message="",
            url=self._known.url,
            commit=commit,
            at=current_time(),
        )
        if not (finding := search.finding):
            return structs.replace(result, message=wording.of_nothing(search, lab))
        failed, runs = finding.loop_rate
        command = self._command_of(finding)
        example = next(run for run in finding.runs if run.outcome is Outcome.FAILED)
        control_failed, control_runs = not_passed(finding.control_runs)
        return structs.replace(
            result,
            reproduced=True,
            cause=finding.cause,
            tests=wording.tests_of(finding) if finding.cause in ("order", "parallel") else (),
            command=command,
            control=None if finding.control is None else self.target.command(finding.control),
            failed=failed,
            runs=runs,
            control_failed=control_failed,
            control_runs=control_runs,
            message=wording.of_finding(finding, search, lab)
            + (_REDACTED if redact(command) != command else ""),
            advice=wording.advice_for(finding, search),
            error=shorten(example.error, 500),
            signature=example.signature,
            condition=finding.failing,
        )

    def _command_of(self, finding: Finding) -> str:
        command = self.target.command(finding.failing)
        return looped(command, finding.loop) if finding.loop > 1 else command

    def prove(self) -> Verdict:
        lab, condition, under_it = self._lab, self._known.condition, 0
        lab.any_error_counts_for = _AS_IN_CI
        with suppress(OutOfTimeError):
            if condition is not None and self._can_set(condition):
                while not not_passed(lab.runs[condition]).failed and len(lab.runs[condition]) < MIN_PASSES:
                    lab.run(condition)
                under_it = sum(run.outcome is Outcome.PASSED for run in lab.runs[condition])
        if verdict := self._failure_under([ALONE, condition or ALONE]):
            return verdict
        # A fix may only have moved the unlucky seeds, and chance has no condition to rule out.
        is_settled = under_it >= MIN_PASSES and cause_of(condition or ALONE) not in (
            "random",
            "hash-seed",
            "chance",
        )
        needed = MIN_PASSES if is_settled else self._known.runs
        search = self._search(needed, is_gentle=True)
        if finding := search.finding:
            return Verdict("not fixed", wording.of_finding(finding, search, lab), self._command_of(finding))
        passed = wording.what_passed(search, lab)
        if under_it and condition is not None:
            where = wording.in_words(condition)
            passed = f"It passed {plural(under_it, 'run')} {where}, where it used to fail. {passed}"
        doubt = next(wording.doubts(lab), None)
        if doubt and (not is_settled or not_passed(lab.plain_runs()).failed):
            return Verdict("not proof", f"{doubt[1]} {passed}", self.target.command(doubt[0]))
        if obstacle := self._obstacle(search, needed, is_settled=is_settled):
            return Verdict("not proof", f"{obstacle} {passed}")
        rate = percent(rate_ruled_out(len(lab.plain_runs())))
        return Verdict("proven", f"{passed} That rules out a rate above {rate} when it runs alone here.")

    def _can_set(self, condition: Condition) -> bool:
        """Return whether its tests are still there. It comes from the site, so no other name may reach a command."""
        target = self.target
        company = target.company() if condition.company else []
        neighbours = [*target.neighbours(), target.name] if condition.beside else []
        return set(condition.company) <= set(company) and set(condition.beside) <= set(neighbours)

    def _failure_under(self, conditions: Iterable[Condition]) -> Verdict | None:
        """Return the verdict if it has failed under one of these, with whichever error."""
        for condition in conditions:
            for number, run in enumerate(self._lab.runs[condition], 1):
                if run.outcome in (Outcome.FAILED, Outcome.OTHER_ERROR):
                    message = (
                        f"It failed run {number} {wording.in_words(condition)}: `{quotable(run.error, 200)}`"
                    )
                    return Verdict("not fixed", message, self.target.command(condition))
        return None

    def _obstacle(self, search: Search, needed: int, *, is_settled: bool) -> str:
        """Return why the passes are no proof. With the old condition ruled out, less else is needed."""
        for condition, runs in self._lab.runs.items():
            if cause_of(condition) in _AS_IN_CI and any(run.was_skipped for run in runs):
                return f"It was skipped, or failed as expected, {wording.in_words(condition)}. Take that off first."
        plain = self._lab.plain_runs()
        if len(plain) < needed:
            return f"The time ran out after {len(plain):,} of the {needed:,} runs alone that are needed."
        if is_settled:
            return ""
        if not search.is_thorough:
            return "The time ran out before it had run under every kind of condition."
        with suppress(OutOfTimeError):  # to list them
            if search.harmless_tests().issuperset(self.target.company()):
                return ""
        return "It has not run with each of the other tests. More time may help."


def costliest(tests: Iterable[KnownTest], now: datetime) -> list[KnownTest]:
    """Return the flaky tests that have failed on this system and were not tried lately, the costliest first."""
    here = platforms_in([operating_system()])

    def is_due(test: KnownTest) -> bool:
        wanted = ("flaky", "unknown") if test.status == "disabled" else ("flaky",)  # CI may be skipping it
        platforms = [name for name, verdict in test.verdicts.items() if verdict in wanted]
        is_flaky_here = OTHER_PLATFORM in platforms or (platforms and applies_on(platforms, here))
        return bool(is_flaky_here) and not (
            test.reproduction and now - test.reproduction.at < _TRY_AGAIN_AFTER
        )

    def priority(test: KnownTest) -> tuple[bool, float, int]:
        cost = test.cost
        return test.reproduction is None, (cost and cost.minutes) or 0, (cost and cost.jobs) or 0

    return sorted(filter(is_due, tests), key=priority, reverse=True)


def _condition_of(run: FailedRun) -> Condition:
    def seed(*names: str) -> int | None:
        return next(
            (int(run.seeds[name]) for name in names if run.seeds.get(name, "").lstrip("-").isdecimal()), None
        )

    return Condition(
        company=run.after,
        shuffle=seed(*_SEEDS_OF_ORDERS),
        hash_seed=seed("hash"),
        random_seed=seed("pytest-randomly"),
    )

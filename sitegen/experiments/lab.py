"""Runs of one test under conditions, each in a fresh process, and the record of how they ended."""

import secrets
import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from enum import Enum, auto
from typing import NamedTuple

from msgspec import structs

from sitegen.errors import SitegenError
from sitegen.experiments.conditions import cause_of
from sitegen.experiments.locating import printed
from sitegen.experiments.shell import Execution, Shell
from sitegen.experiments.targets import ALONE, Target
from sitegen.gate import journal
from sitegen.gate.novelty import is_among, signature_of
from sitegen.gate.rerunning import DIED
from sitegen.model import Condition, FlakeCause
from sitegen.report.advice.significance import Rate
from sitegen.signatures import Signature

_HANG_SECONDS, _HANG_FACTOR = 10, 10  # a run hangs after so many seconds, and times as long as the first


class Outcome(Enum):
    PASSED = auto()
    FAILED = auto()
    OTHER_ERROR = auto()  # than CI's
    VOID = auto()  # the test did not run as it was meant to


class Run(NamedTuple):
    outcome: Outcome
    error: str = ""  # its root line
    signature: str = ""
    is_exit_code_true: bool = True  # it says what the test did
    before: frozenset[str] = frozenset()  # the tests that ended before this one
    upset: tuple[str, ...] = ()  # the neighbours that failed
    was_skipped: bool = False  # or it failed, as it was expected to


class Lab:
    def __init__(
        self, target: Target, shell: Shell, ci_errors: Mapping[str, str], on_run: Callable[[Condition], None]
    ) -> None:
        self.target, self.shell, self.ci_errors, self._on_run = target, shell, ci_errors, on_run
        self.runs: dict[Condition, list[Run]] = defaultdict(list)
        self.limit_seconds, self.test_seconds = float("inf"), 0.0
        self.any_error_counts_for: Collection[FlakeCause] = ()
        self._ids = dict(ci_errors)

    def start(self) -> None:
        """Run the test alone. Raise SitegenError if that cannot be done."""
        self._on_run(ALONE)
        execution = self.target.start()
        command = self.target.command(ALONE)
        execution = execution or self.shell.run(command)
        run = self._judged(ALONE, execution)
        if run.outcome is Outcome.VOID:
            skips = [case.error for case in execution.cases if self.target.is_it(case.test)]
            if skips:
                reason = f" ({skips[0]})" if skips[0] else ""
                raise SitegenError(
                    f"{self.target.name} is skipped, or expected to fail{reason}. Take that off first."
                )
            raise SitegenError(f"This did not run the test: {command}{printed(execution)}")
        self.runs[ALONE].append(run)
        self.test_seconds = sum(case.seconds for case in execution.cases if self.target.is_it(case.test))
        self.limit_seconds = _HANG_SECONDS + _HANG_FACTOR * execution.seconds
        # Reading the first error loads the rules for secrets, which can be done while a run goes on.
        example = f"KeyError: '{secrets.token_urlsafe()}'", self.target.name, self.shell.workspace.top
        threading.Thread(target=signature_of, args=example, daemon=True).start()

    def run(self, condition: Condition) -> Run:
        self._on_run(condition)
        run = self._judged(condition, self._execute(condition))
        self.runs[condition].append(run)
        return run

    def outcome(self, condition: Condition) -> Outcome:
        """Return that of its last run, or else of a new one."""
        return (self.runs[condition] or [self.run(condition)])[-1].outcome

    def rate(self, condition: Condition) -> Rate:
        return rate_of(self.runs[condition])

    def runs_with_seeds(self) -> list[Run]:
        """Return the runs alone with chosen seeds, unless choosing them is itself what breaks the test."""
        runs = [
            run
            for condition, own in self.runs.items()
            if condition != ALONE == structs.replace(condition, hash_seed=None, random_seed=None)
            for run in own[:1]  # a seed's later runs were made because of the first
        ]
        is_broken = not any(run.outcome is Outcome.PASSED for run in runs) and not self.rate(ALONE).failed
        return [] if is_broken else runs

    def plain_runs(self) -> list[Run]:
        """Return the runs that a person could meet by running the test alone."""
        return [
            run for run in (*self.runs[ALONE], *self.runs_with_seeds()) if run.outcome is not Outcome.VOID
        ]

    def _execute(self, condition: Condition) -> Execution:
        # In company, only the hooks can tell that it is this test which takes long.
        return self.shell.run(
            self.target.command(condition),
            run_limit=float("inf") if condition.company else self.limit_seconds * condition.times,
            test_limit=float("inf") if condition.beside else self.limit_seconds,
            limited_among=lambda tests: set(filter(self.target.is_it, tests)),
        )

    def _judged(self, condition: Condition, execution: Execution) -> Run:
        target = self.target
        cases = [case for case in execution.cases if case.outcome is not journal.Outcome.SKIPPED]
        own = [case for case in cases if target.is_it(case.test)]
        earlier = cases[: cases.index(own[-1])] if own and condition.company else []
        failed = (case.test for case in cases if case.has_failed and condition.beside)
        run = Run(
            Outcome.PASSED,
            before=frozenset(target.name_of(case.test) for case in earlier),
            upset=tuple(dict.fromkeys(map(target.neighbour_of, failed))),
        )
        errors = self._errors(condition, execution, own)
        if errors is None or (condition.only_imports and run.before - {target.name}):
            was_skipped = not own and any(target.is_it(case.test) for case in execution.cases)
            return run._replace(outcome=Outcome.VOID, was_skipped=was_skipped)
        run = run._replace(is_exit_code_true=bool(errors) == bool(execution.code))
        if not errors:
            return run
        signatures = [signature_of(error or DIED, target.name, self.shell.workspace.top) for error in errors]
        takes_any = not self.ci_errors or cause_of(condition) in self.any_error_counts_for
        wanted = [each for each in signatures if takes_any or is_among(each, self.ci_errors)]
        signature = (wanted or signatures)[0]
        outcome = Outcome.FAILED if wanted else Outcome.OTHER_ERROR
        return run._replace(outcome=outcome, error=signature.plain_line, signature=self._id_of(signature))

    def _id_of(self, signature: Signature) -> str:
        """Return the id that the site or an earlier run has for the error, which may have read otherwise there."""
        known = next(filter(None, map(self._ids.get, signature.names)), signature.id)
        self._ids = dict.fromkeys(signature.names, known) | self._ids
        return known

    def _errors(
        self, condition: Condition, execution: Execution, own: list[journal.Case]
    ) -> list[str] | None:
        """Return the test's errors in a run, or None if the run tells nothing."""
        if execution.was_stopped and (own or not condition.company):
            return [f"TimeoutError: it had not ended after {self.limit_seconds:.0f} seconds."]
        if not self.target.tests:
            if execution.code in (126, 127) or self.target.is_injectable:
                return None
            return [execution.output] if execution.code else []
        if self.target.name in condition.beside:  # its twin's cases are among these
            own = [case for case in own if case.outcome is not journal.Outcome.STARTED]
            return [case.error for case in own if case.has_failed and execution.code] if own else None
        firsts = {case.test: case for case in reversed(own)}.values()
        if not own or (condition.times > 1 and any(case.has_failed for case in firsts)):
            return None
        errors = [error for case in own for error in case.retried]
        return errors + [case.error for case in own if case.outcome is not journal.Outcome.PASSED]


def rate_of(runs: Collection[Run]) -> Rate:
    return Rate(sum(run.outcome is Outcome.FAILED for run in runs), len(runs))

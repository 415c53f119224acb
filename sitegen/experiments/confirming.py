"""From a run that failed to a cause that may be named: shrinking its condition, and confirming that."""

import math
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from sitegen.experiments.conditions import cause_of
from sitegen.experiments.lab import Lab, Outcome, Run, rate_of
from sitegen.experiments.shell import OutOfTimeError
from sitegen.experiments.targets import ALONE
from sitegen.model import Condition, FlakeCause
from sitegen.report.advice.significance import Rate, fisher, pooled

# Five failures beside four passes. The nth try needs an n²th of it, so that all add up to 1.3%.
_FIRST_P_VALUE = 0.008
_MOST_PAIRS = 40
_UNSTEADY_RUNS = 10  # five failures in a row say little of the sixth, where luck has a part
_LOOP_MISSES, _FAILURES_FOR_A_LOOP = 0.01, 3

Tests = tuple[str, ...]


class Finding(NamedTuple):
    cause: FlakeCause
    failing: Condition
    runs: list[Run]
    control: Condition | None = None
    control_runs: list[Run] = []  # noqa: RUF012

    @property
    def loop(self) -> int:
        """Return the most runs that a command must make, to fail nearly always."""
        failed, runs = rate_of(self.runs)
        if failed == runs or failed < _FAILURES_FOR_A_LOOP:
            return 1
        return math.ceil(math.log(_LOOP_MISSES) / math.log(1 - failed / (runs + 2)))

    @property
    def loop_rate(self) -> Rate:
        """Return the runs cut into such loops. Each ends at its first failure."""
        failed = loops = passes = 0
        for run in self.runs:
            passes += run.outcome is not Outcome.FAILED
            if run.outcome is Outcome.FAILED or passes == self.loop:
                failed, loops, passes = failed + (run.outcome is Outcome.FAILED), loops + 1, 0
        return Rate(failed, loops)


class Confirmer:
    def __init__(self, lab: Lab) -> None:
        self._lab, self._tries = lab, 1

    def confirm(self, failing: Condition, control: Condition, *, by_scan: bool = False) -> Finding | None:
        """Run the two in turn, until one has failed more than chance explains.

        No earlier run counts, since it led here, but the very first one. `by_scan`: a scan has
        seen it do both, which counts as one run of each.
        """
        lab, cause = self._lab, cause_of(failing)
        patience = lab.rate(failing).failed
        runs: list[Run] = []
        controls = lab.runs[ALONE][:1] if control == ALONE else []
        least = _UNSTEADY_RUNS if cause in ("timing", "parallel") else 0
        while len(runs) < _MOST_PAIRS and not self._is_futile(rate_of(runs), control, patience):
            if len(controls) < len(runs) and rate_of(runs).failed:
                controls.append(lab.run(control))
            runs.append(lab.run(failing))
            seen = Rate(by_scan, by_scan), Rate(0, by_scan)
            p_value = fisher(pooled([rate_of(runs), seen[0]]), pooled([not_passed(controls), seen[1]]))
            if p_value <= _FIRST_P_VALUE / self._tries**2 and len(runs) >= least:
                return Finding(cause, failing, runs, control, controls)
        self._tries += bool(rate_of(runs).failed)
        return None

    def _is_futile(self, rate: Rate, control: Condition, patience: int) -> bool:
        usual = not_passed(self._lab.plain_runs() if control == ALONE else self._lab.runs[control])
        is_rare = rate.runs - rate.failed > 2 * (rate.failed + patience)
        is_no_worse = rate.runs >= 4 and rate.share < 2 * usual.share
        return is_rare or is_no_worse or (usual.runs >= 2 and usual.share > 0.5)

    def shrink(self, tests: Tests, holds: Callable[[Tests], bool]) -> Tests:
        """Return the fewest of the tests for which it holds, by delta debugging. Time is kept for confirming."""
        shell, parts = self._lab.shell, 2
        with suppress(OutOfTimeError), shell.limited_to(shell.seconds_left * 2 / 3):
            while len(tests) > 1:
                cuts = [len(tests) * number // parts for number in range(parts + 1)]
                pieces = [tests[start:end] for start, end in pairwise(cuts)]
                rests = [tests[:start] + tests[end:] for start, end in pairwise(cuts)]
                if fewer := next(filter(holds, pieces), None):
                    tests, parts = fewer, 2
                elif parts > 2 and (fewer := next(filter(holds, rests), None)):
                    tests, parts = fewer, parts - 1
                elif parts < len(tests):
                    parts = min(2 * parts, len(tests))
                else:
                    break
        return tests


def not_passed(runs: list[Run]) -> Rate:
    return Rate(sum(run.outcome is not Outcome.PASSED for run in runs), len(runs))

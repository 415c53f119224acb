"""sitegen's rule for `fixed` beside PyTorch's, on simulated tests: `python -m benchmarks.reenabling`.

Each test flakes on one platform, at a rate between 0.5% and 30%, and is disabled there after its third
failure or, for half of the tests, without any history. Half are then repaired within 30 days. A nightly
job reruns each on every platform, but the scarcer platforms get fewer samples.
"""

import math
import random
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from sitegen.report.evidence.proof import MIN_COMMITS, cautious_rate, passes_needed

TESTS = 5000
DAYS = 180
SAMPLES_A_NIGHT = {"linux": 50, "windows": 15, "rocm": 5}
QUIET_DAYS = 14  # both rules also wait this long for people


class Night(NamedTuple):
    passed: int  # on the platform where it is disabled
    failed: int
    passed_elsewhere: int


@dataclass
class Case:
    failed_before: int
    runs_before: int
    repaired_on: float
    nights: list[Night]


def simulate(dice: random.Random) -> Case:
    platform = dice.choice(list(SAMPLES_A_NIGHT))
    rate = math.exp(dice.uniform(math.log(0.005), math.log(0.3)))
    failed = runs = 0
    for _ in range(dice.choice((0, 3))):
        failed, runs = failed + 1, runs + math.ceil(math.log(1 - dice.random()) / math.log(1 - rate))
    repaired_on = dice.choice((dice.randrange(30), math.inf))
    samples, nights = SAMPLES_A_NIGHT[platform], []
    for day in range(DAYS):
        failures = sum(dice.random() < rate for _ in range(samples)) if day < repaired_on else 0
        nights.append(Night(samples - failures, failures, sum(SAMPLES_A_NIGHT.values()) - samples))
    return Case(failed, runs, repaired_on, nights)


def pytorch_rule(case: Case) -> int | None:
    """150 passes and no failure in seven days, pooled over platforms."""
    for day in range(QUIET_DAYS, DAYS):
        week = case.nights[day - 6 : day + 1]
        if (
            not any(night.failed for night in week)
            and sum(n.passed + n.passed_elsewhere for n in week) >= 150
        ):
            return day
    return None


def sitegen_rule(case: Case) -> int | None:
    failed, runs, streak, commits, restarts = case.failed_before, case.runs_before, 0, 0, 0
    for day, night in enumerate(case.nights):
        if night.failed:
            runs += (streak if failed else 0) + night.passed + night.failed
            failed, streak, commits, restarts = failed + night.failed, 0, 0, restarts + 1
        else:
            streak, commits = streak + night.passed, commits + 1
        if (
            day >= QUIET_DAYS
            and commits >= MIN_COMMITS
            and streak >= passes_needed(cautious_rate(failed, runs), restarts)
        ):
            return day
    return None


def describe(name: str, rule: Callable[[Case], int | None], cases: list[Case]) -> None:
    decided = [(case, day) for case in cases if (day := rule(case)) is not None]
    wrong = sum(day < case.repaired_on for case, day in decided)
    waits = sorted(day - case.repaired_on for case, day in decided if day >= case.repaired_on)
    stranded = sum(case.repaired_on < DAYS for case in cases) - sum(
        case.repaired_on < DAYS for case, _ in decided
    )
    print(
        f"{name}: {wrong:,} of {len(decided):,} re-enablings were wrong ({wrong / len(decided):.0%}); "
        f"days from repair to re-enabling: median {statistics.median(waits):.0f}, "
        f"90th percentile {waits[len(waits) * 9 // 10]}; {stranded} repaired tests were still off on day {DAYS}"
    )


def main() -> None:
    dice = random.Random(1)
    cases = [simulate(dice) for _ in range(TESTS)]
    describe("PyTorch", pytorch_rule, cases)
    describe("sitegen", sitegen_rule, cases)


if __name__ == "__main__":
    main()

"""How many passes it takes to believe that a test is fixed, and how many it has."""

import math
from datetime import datetime
from typing import NamedTuple

from sitegen.report.history import History, total
from sitegen.report.lanes import TrunkJobs

CONFIDENCE = 0.95
ASSUMED_RATE = 0.02
MIN_PASSES = 20
MIN_COMMITS = 3

_Z = 1.645  # one-sided 95%
_FAILURES_FOR_A_RATE = 3


class Passes(NamedTuple):
    total: int
    commits: int  # counted no further than MIN_COMMITS


def cautious_rate(failed: int, runs: int) -> float:
    """The low end of the Wilson interval. A lower rate takes more passes to rule out, so low is cautious."""
    if not failed:
        return ASSUMED_RATE
    share = failed / runs
    spread = _Z * math.sqrt(share * (1 - share) / runs + _Z**2 / (4 * runs**2))
    low = (share + _Z**2 / (2 * runs) - spread) / (1 + _Z**2 / runs)
    return low if failed >= _FAILURES_FOR_A_RATE else min(low, ASSUMED_RATE)


def passes_needed(rate: float, restarts: int = 0) -> int:
    """So many that a test still failing at `rate` would get through them only one time in twenty.

    A test that is rerun every night gets a new try after each failure, and one try in twenty succeeds by
    luck. So the one in twenty is shared among the tries that it has had.
    """
    luck = (1 - CONFIDENCE) / max(restarts, 1)
    return max(math.ceil(math.log(luck) / math.log(1 - rate)), MIN_PASSES)


def restarts(history: History) -> int:
    """The days on which it failed while being rerun."""
    return sum(bool(day.rerun and day.failed) for day in history.days)


def old_rate(history: History, jobs: TrunkJobs) -> float:
    """Over the days from its first failure to its last. Logs name only failures, so they give no rate."""
    failures = [failure for failure in history.failures if jobs.has_report(failure.job)]
    if not failures:
        return ASSUMED_RATE
    first, last = failures[0].job.at, failures[-1].job.at
    failed = sum(failure.attempts for failure in failures)
    passed = total(day for day in history.days if day.day >= first.date()).passed
    return cautious_rate(failed, failed + passed - passes_since(last, history, jobs).total)


def passes_since(moment: datetime, history: History, jobs: TrunkJobs) -> Passes:
    """`history` is of one platform."""
    today = moment.date()
    count = total(day for day in history.days if day.day > today).passed
    same_day = History(history.test_ids, [day for day in history.days if day.day == today])
    passed_in = list(jobs.passes(same_day))
    for day in same_day.days:  # share that day's total among its jobs
        alike = [job for job in passed_in if bool(job.rerun) == bool(day.rerun)]
        count += day.passed * sum(job.at > moment for job in alike) // max(len(alike), 1)
    commits = set()
    for job in jobs.passes(history, moment):
        if job.at > moment:
            commits.add(job.commit)
        if len(commits) == MIN_COMMITS:
            break
    return Passes(count, len(commits))

"""How many passes it takes to believe that a test is fixed, and how many it has."""

import math
import re
from datetime import datetime, timedelta
from typing import NamedTuple

from sitegen.model import Job
from sitegen.report.evidence.trunk import Failure, History, Trunk, total

CONFIDENCE = 0.95
ASSUMED_RATE = 0.02
MIN_PASSES = 20
MIN_COMMITS = 3

_Z = 1.645  # one-sided 95%
_FAILURES_FOR_A_RATE = 3
_LEAD_IN = timedelta(days=7)
_SHORT_HASH = re.compile(r"[0-9a-f]{7,}")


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


def old_rate(history: History, trunk: Trunk) -> float:
    """From a week before its first failure to its last. Logs name only failures, so they give no rate."""
    failures = [failure for failure in history.failures if trunk.has_report(failure.job)]
    if not failures:
        return ASSUMED_RATE
    first, last = failures[0].job.at - _LEAD_IN, failures[-1].job.at
    # Retries in one job tend to fail together, so they count once. Deliberate reruns are samples.
    failed = len({f.job.key for f in failures if not f.job.rerun})
    failed += sum(f.attempts for f in failures if f.job.rerun)
    passed = total(day for day in history.days if day.day >= first.date()).passed
    return cautious_rate(failed, failed + passed - passes_since(last, history, trunk).total)


def passes_in_company(moment: datetime, history: History, trunk: Trunk) -> Passes | None:
    """Another test may be what makes it fail, and then passes without the others prove nothing.

    None: all its passes count. Two things clear it: a failure alone, and a retry that passed after the same tests.
    """

    def is_alone(job: Job) -> bool:
        return job.rerun or (job.repeats > 1 and not trunk.had_company(job, history))

    def may_be_anothers(failure: Failure) -> bool:
        return not (failure.recovered or failure.job.rerun) and trunk.had_company(failure.job, history)

    if not history.failures or not all(map(may_be_anothers, history.failures)):
        return None
    passed_in = [job for job in trunk.passes(history, moment) if job.at > moment]
    in_company = [job for job in passed_in if not is_alone(job)]
    if len(in_company) == len(passed_in):
        return None
    return Passes(len(in_company), min(len({job.commit for job in in_company} - {""}), MIN_COMMITS))


def passes_since(moment: datetime, history: History, trunk: Trunk) -> Passes:
    """Never more than there were. `history` is of one platform."""
    today = moment.date()
    same_day = History(history.result_ids, [day for day in history.days if day.day == today])
    passed_in = list(trunk.passes(same_day))
    failed_in = [failure.job for failure in history.failures if failure.job.at.date() == today]
    # Totals are by day. Take off the most that the day's earlier jobs can have added.
    at_most_before = sum(job.repeats for job in {*passed_in, *failed_in} if job.at <= moment)
    later = [job for job in passed_in if job.at > moment]
    # ClickHouse names only a day's newest jobs, so the passes left over need not be later ones.
    left_over = min(same_day.totals.passed - at_most_before, sum(job.repeats for job in later))
    that_day = max(left_over, len(later))
    commits: list[str] = []
    for job in trunk.passes(history, moment):
        if job.at > moment and job.commit and not any(_is_same_commit(job.commit, each) for each in commits):
            commits.append(job.commit)
        if len(commits) == MIN_COMMITS:
            break
    return Passes(that_day + total(day for day in history.days if day.day > today).passed, len(commits))


def _is_same_commit(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    return shorter == longer or (_SHORT_HASH.fullmatch(shorter) is not None and longer.startswith(shorter))

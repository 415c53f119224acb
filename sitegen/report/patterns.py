"""Flaky or broken: the way in which a test has failed on one platform."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from sitegen.model import Job
from sitegen.report.history import Failure, History
from sitegen.report.lanes import Lane, TrunkJobs, lane_of

_RETIRED_AFTER = timedelta(days=14)  # a job that no longer runs the test says nothing about it now
_LONG_STREAK = 3
_TOO_UNLUCKY = 0.05


@dataclass(frozen=True)
class Pattern:
    kind: Literal["flaky", "broken", "mended"]  # mended: it was broken once, and has passed ever since
    last_good: Job | None = None
    first_bad: Job | None = None
    streak: int = 0  # the jobs that it has failed in a row


def is_flake(failure: Failure, history: History, jobs: TrunkJobs) -> bool:
    """It failed and passed on one commit and job."""
    return failure.recovered or jobs.passed_on_same_commit(failure.job, history)


def pattern_of(history: History, jobs: TrunkJobs) -> Pattern | None:
    """Each job is judged alone: failing on one Python version and passing on another is not flaky."""
    by_lane: dict[Lane, list[Failure]] = defaultdict(list)
    for failure in history.failures:
        by_lane[lane_of(failure.job)].append(failure)
    last_run = max((day.day for day in history.days if day.passed or day.failed), default=None)
    patterns = []
    for lane, failures in by_lane.items():
        pattern = _pattern_in(lane, failures, history, jobs)
        is_retired = last_run and last_run - failures[-1].job.at.date() > _RETIRED_AFTER
        patterns.append(Pattern("mended") if pattern.kind == "broken" and is_retired else pattern)
    return min(patterns, key=lambda pattern: ("broken", "flaky", "mended").index(pattern.kind), default=None)


def _pattern_in(lane: Lane, failures: list[Failure], history: History, jobs: TrunkJobs) -> Pattern:
    spared = jobs.spared(failures[-1].job, history)

    def passes(since: Job) -> list[Job]:
        found = [job for job in jobs.passes(history, since.at) if lane_of(job) == lane]
        return found + [job for job in spared if job.at >= since.at]

    last = failures[-1]
    if is_flake(last, history, jobs):
        return Pattern("flaky")
    in_lane = (job for job in jobs.passes(history) if lane_of(job) == lane)
    last_good = max([*filter(None, [next(in_lane, None)]), *spared[-1:]], key=_order, default=None)
    streak = list(
        {f.job.key: f.job for f in failures if not last_good or _order(f.job) > _order(last_good)}.values()
    )
    earlier = [failure for failure in failures if streak and _order(failure.job) < _order(streak[0])]
    if streak:
        if earlier and not _is_beyond_bad_luck(len(streak), len(earlier), len(passes(earlier[0].job))):
            return Pattern("flaky")
        return Pattern("broken", last_good, streak[0], len(streak))
    first = failures[0].job
    is_one_spell = len({failure.job.commit or failure.job.key for failure in failures}) > 1 and not (
        any(failure.recovered for failure in failures)
        or any(_order(job) < _order(last.job) for job in passes(first))
    )
    return Pattern("mended" if is_one_spell else "flaky")


def _is_beyond_bad_luck(streak: int, failed_before: int, passed_before: int) -> bool:
    """A flaky test fails several times in a row now and then."""
    rate = failed_before / (failed_before + passed_before + 1)
    return streak >= _LONG_STREAK and rate**streak < _TOO_UNLUCKY


def _order(job: Job) -> tuple[object, ...]:
    return job.at, job.attempt, job.key

"""Flaky or broken: the way in which a test has failed."""

import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import groupby
from typing import Literal

from msgspec import Struct

from sitegen.model import Job
from sitegen.report.evidence.causes import SeenError
from sitegen.report.evidence.trunk import Failure, History, JobSeries, Trunk, series_of

_RETIRED_AFTER = timedelta(days=14)  # a job that no longer runs the test says nothing about it now
_JOBS_FOR_A_PATTERN = 15
_LONG_STREAK = 3
_TOO_UNLUCKY = 0.05


class Pattern(Struct, frozen=True):
    kind: Literal["flaky", "broken", "mended"]  # mended: it was broken once, and has passed ever since
    last_good: Job | None = None
    first_bad: Job | None = None
    streak: int = 0  # the jobs that it has failed in a row


def pattern_of(history: History, trunk: Trunk) -> Pattern | None:
    """Each job is judged alone: failing on one Python version and passing on another is not flaky."""
    by_series: dict[JobSeries, list[Failure]] = defaultdict(list)
    for failure in history.failures:
        by_series[series_of(failure.job)].append(failure)
    last_run = max((day.day for day in history.days if day.passed or day.failed), default=None)
    patterns = []
    for series, failures in by_series.items():
        pattern = _pattern_in(series, failures, history, trunk)
        is_retired = last_run and last_run - failures[-1].job.at.date() > _RETIRED_AFTER
        patterns.append(Pattern("mended") if pattern.kind == "broken" and is_retired else pattern)
    return min(patterns, key=lambda pattern: ("broken", "flaky", "mended").index(pattern.kind), default=None)


def flaky_failures(
    history: History, errors: Sequence[SeenError], trunk: Trunk, since: datetime
) -> list[Failure]:
    """Those that may count towards disabling a test: in ordinary jobs, and never of the infrastructure."""
    spoiled = {f.job.key for error in errors if error.signature.is_infrastructure for f in error.failures}
    flakes = set()
    for own in history.where_it_failed().values():
        ordinary = (f for f in own.failures if not f.job.rerun and f.job.key not in spoiled)
        flakes.update(_flakes([f for f in ordinary if f.job.at >= since], own, trunk))
    return [failure for failure in history.failures if failure in flakes]


def _flakes(recent: list[Failure], history: History, trunk: Trunk) -> list[Failure]:
    if not recent:
        return []
    passes = list(trunk.passes(history))
    proven = {f for f in recent if _is_flake(f, history, trunk)}
    # One bad commit, soon reverted, fails between two passes in every job of a matrix. That is one event.
    starts = {
        job for series in {series_of(f.job) for f in recent} for job in _spells(series, history, passes)
    }
    isolated = {f.job.commit or f.job.key: f for f in recent if f.job in starts}
    return [f for f in recent if f in proven or isolated.get(f.job.commit or f.job.key) is f]


def _is_flake(failure: Failure, history: History, trunk: Trunk) -> bool:
    """It failed and passed on one commit and job."""
    return failure.recovered or trunk.passed_on_same_commit(failure.job, history)


def _spells(series: JobSeries, history: History, passes: list[Job]) -> list[Job]:
    """Without retries, a flake is a failure with a pass on either side. This is the first job of each.

    Several in a row may be a breakage, unless passes and failures take turns about as often as by chance.
    """
    failed = {job: False for job in passes if series_of(job) == series}
    failed |= {f.job: True for f in history.failures if series_of(f.job) == series}
    in_order = sorted(failed, key=lambda job: (job.at, job.key))
    spells = [list(jobs) for _, jobs in groupby(in_order, key=failed.get)]
    is_random = _looks_random(sum(failed.values()), len(failed), len(spells))
    return [jobs[0] for jobs in spells[1:-1] if failed[jobs[0]] and (is_random or len(jobs) == 1)]


def _looks_random(failures: int, jobs: int, spells: int) -> bool:
    """The Wald-Wolfowitz runs test: the spells are at most one standard deviation fewer than chance gives."""
    expected = 2 * failures * (jobs - failures) / jobs + 1
    variance = (expected - 1) * (expected - 2) / max(jobs - 1, 1)
    return jobs >= _JOBS_FOR_A_PATTERN and spells >= expected - math.sqrt(max(variance, 0))


def _pattern_in(series: JobSeries, failures: list[Failure], history: History, trunk: Trunk) -> Pattern:
    first, last = failures[0], failures[-1]
    if _is_flake(last, history, trunk):
        return Pattern("flaky")
    spared = trunk.spared(last.job, history)

    def passes(since: Job) -> list[Job]:
        found = [job for job in trunk.passes(history, since.at) if series_of(job) == series]
        return found + [job for job in spared if job.at >= since.at]

    last_pass = next((job for job in trunk.passes(history) if series_of(job) == series), None)
    last_good = max(filter(None, [last_pass, *spared[-1:]]), key=_order, default=None)
    since_good = (f.job for f in failures if not last_good or _order(f.job) > _order(last_good))
    if streak := list(dict.fromkeys(since_good)):
        earlier = [failure for failure in failures if _order(failure.job) < _order(streak[0])]
        if earlier and not _is_beyond_bad_luck(len(streak), len(earlier), len(passes(earlier[0].job))):
            return Pattern("flaky")
        return Pattern("broken", last_good, streak[0], len(streak))
    commits = {failure.job.commit or failure.job.key for failure in failures}
    if len(commits) == 1 or any(failure.recovered for failure in failures):
        return Pattern("flaky")
    passed_between = any(_order(job) < _order(last.job) for job in passes(first.job))
    return Pattern("flaky" if passed_between else "mended")


def _is_beyond_bad_luck(streak: int, failed_before: int, passed_before: int) -> bool:
    """A flaky test fails several times in a row now and then."""
    rate = failed_before / (failed_before + passed_before + 1)
    return streak >= _LONG_STREAK and rate**streak < _TOO_UNLUCKY


def _order(job: Job) -> tuple[object, ...]:
    return job.at, job.attempt, job.key

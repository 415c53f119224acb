"""Whether flakiness is getting better, and how trunk's test jobs did week by week."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from operator import attrgetter
from statistics import NormalDist
from typing import Literal, NamedTuple

from sitegen.model import COST_WINDOW, Job
from sitegen.report.advice.significance import Rate, fisher
from sitegen.report.evidence import Evidence
from sitegen.report.evidence.streaks import Streak
from sitegen.report.evidence.thresholds import RUNS_FOR_A_BASELINE

_WEEK = timedelta(days=7)
_MOST_WEEKS = 26
_EACH_WAY = 0.025
_CLEARLY = 1.1

Direction = Literal[
    "better",
    "worse",
    "level",
    "switched off",  # fewer jobs flake, but only because tests no longer run
    "unknown",  # there are too few runs
]


class Period(NamedTuple):
    """Trunk's test jobs in some days."""

    end: datetime
    runs: int
    revisions: int
    jobs: int
    flaked: int  # of those jobs
    broke: int  # of the others, those with a failure in an incident

    @property
    def failed(self) -> int:
        return self.flaked + self.broke

    @property
    def flakes(self) -> Rate:
        return Rate(self.flaked, self.jobs)


class Trend(NamedTuple):
    direction: Direction
    days: int  # in each of the two periods that are compared
    earlier: Period
    later: Period
    switched_off: int  # tests that no longer run where they flaked in those periods
    weeks: list[Period]  # oldest first, also those without jobs


class _Periods:
    def __init__(self, jobs: Sequence[Job], streaks: Iterable[Streak], evidence: Evidence) -> None:
        """`jobs` are oldest first. Only the failures in `streaks` count."""
        self._jobs, self._trunk = jobs, evidence.trunk
        self._flaked: set[Job] = set()
        self._broke: set[Job] = set()
        for streak in streaks:
            (self._broke if streak.is_incident else self._flaked).update(each.job for each in streak.failures)
        self._broke -= self._flaked

    def until(self, end: datetime, span: timedelta) -> Period:
        start, stop = (bisect_right(self._jobs, moment, key=attrgetter("at")) for moment in (end - span, end))
        jobs = set(self._jobs[start:stop])
        runs, revisions = {self._trunk.run_of[job.key] for job in jobs}, {job.revision for job in jobs}
        return Period(
            end, len(runs), len(revisions), len(jobs), len(jobs & self._flaked), len(jobs & self._broke)
        )

    def is_better_job_by_job(self, end: datetime, span: timedelta) -> bool:
        """Compare each job with itself, since a flaky one that runs less often lowers the share too.

        This is the Cochran-Mantel-Haenszel test. Jobs that have all been renamed can only be compared as a whole.
        """
        by_series = defaultdict(list)
        for job in self._jobs:
            if job.at > end - 2 * span:
                by_series[self._trunk.series_of(job)].append(job)
        shortfall = variance = 0.0
        for jobs in by_series.values():
            later = [job for job in jobs if job.at > end - span]
            flaked, share = sum(job in self._flaked for job in jobs), len(later) / len(jobs)
            shortfall += flaked * share - sum(job in self._flaked for job in later)
            variance += share * (1 - share) * flaked * (len(jobs) - flaked) / max(len(jobs) - 1, 1)
        if not variance:
            return _direction(self.until(end - span, span), self.until(end, span)) == "better"
        return NormalDist().cdf(-shortfall / math.sqrt(variance)) < _EACH_WAY


def find_trend(evidence: Evidence) -> Trend | None:
    """Return the trend in the share of jobs that flake, or None if there are no test jobs."""
    jobs, tests = _test_jobs(evidence), evidence.by_test.values()
    if not jobs:
        return None
    end, length = jobs[-1].at, jobs[-1].at - jobs[0].at
    span = min(timedelta(days=length.days // 2), COST_WINDOW)
    streaks = [streak for seen in tests for streak in seen.streaks]
    periods = _Periods(jobs, streaks, evidence)
    earlier, later = periods.until(end - span, span), periods.until(end, span)
    direction = _direction(earlier, later) if span >= _WEEK else "unknown"
    switched_off = sum(any(_has_stopped(each, end - 2 * span) for each in seen.streaks) for seen in tests)
    if direction == "better":
        # Only a test that still runs, and is not broken, had the chance to flake.
        broken = {streak.row for seen in tests for streak in seen.breaking.values()}
        running = (each for each in streaks if not (each.row.is_switched_off or each.row in broken))
        if not _Periods(jobs, running, evidence).is_better_job_by_job(end, span):
            direction = "switched off" if switched_off else "level"
    ends = [end - _WEEK * back for back in reversed(range(min(length // _WEEK + 1, _MOST_WEEKS)))]
    return Trend(
        direction, span.days, earlier, later, switched_off, [periods.until(at, _WEEK) for at in ends]
    )


def _has_stopped(streak: Streak, since: datetime) -> bool:
    return not streak.is_incident and streak.last.at > since and streak.row.is_switched_off


def _test_jobs(evidence: Evidence) -> list[Job]:
    """Return them oldest first. A job that only lints would water the share down."""
    trunk, jobs = evidence.trunk, []
    for series in trunk.series:
        if not series.rerun and (series.has_reports or any(map(trunk.names_failed_tests, series.jobs))):
            jobs += [job for job in series.jobs if job.conclusion != "cancelled" and not job.is_summarised]
    return sorted(jobs, key=attrgetter("at"))


def _direction(earlier: Period, later: Period) -> Direction:
    if min(earlier.runs, later.runs) < RUNS_FOR_A_BASELINE:
        return "unknown"
    # Adding or dropping jobs that never flake moves the share too, but not the flakes on each commit.
    before, now = (period.flaked / period.revisions for period in (earlier, later))
    if fisher(later.flakes, earlier.flakes) < _EACH_WAY and now > before * _CLEARLY:
        return "worse"
    if fisher(earlier.flakes, later.flakes) < _EACH_WAY and before > now * _CLEARLY:
        return "better"
    return "level"

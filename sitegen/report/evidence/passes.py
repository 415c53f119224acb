"""Counting a test's passes since some moment, in some of the jobs."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta
from itertools import compress

from sitegen.model import Job
from sitegen.report.evidence.history import History
from sitegen.report.evidence.trunk import Passes, Trunk

MIN_COMMITS = 3

_SHORT_HASH = re.compile(r"[0-9a-f]{7,}")


class PassCounter:
    """Totals are exact, but by day and platform. Of a job, only the most passes of any one test are known."""

    def __init__(self, history: History, trunk: Trunk) -> None:
        self._history = history
        self.everywhere = trunk.passes(history)
        self._totals: dict[datetime, int] = {}

    def since(self, moment: datetime, among: Passes) -> int:
        """Never more than there were."""
        jobs, at_most = _after(moment, among)
        all_jobs, at_most_in_all = _after(moment, self.everywhere)
        if moment not in self._totals:
            self._totals[moment] = self._in_all_jobs(moment)
        in_all = self._totals[moment]
        if jobs == all_jobs:
            return in_all
        return max(jobs, min(in_all - (at_most_in_all - at_most), at_most))

    def _in_all_jobs(self, moment: datetime) -> int:
        today, days = moment.date(), self._history.days
        later_days = sum(day.passed for day in days if day.day > today)
        if not (on_that_day := sum(day.passed for day in days if day.day == today)):
            return later_days
        midnight = datetime.combine(today, time.min, UTC) - timedelta(seconds=1)
        _, since_midnight = _after(midnight, self.everywhere)
        jobs, at_most = _after(moment, self.everywhere)
        jobs_later, at_most_later = _after(midnight + timedelta(days=1), self.everywhere)
        failed_in = {
            f.job for f in self._history.failures if midnight < f.job.at <= moment and not f.recovered
        }
        at_most_before = since_midnight - at_most + sum(job.repeats for job in failed_in)
        # ClickHouse names only a day's newest jobs, so the passes left over need not be later ones.
        return later_days + max(min(on_that_day - at_most_before, at_most - at_most_later), jobs - jobs_later)


def _after(moment: datetime, passes: Passes) -> tuple[int, int]:
    """In how many jobs it has passed since then, and how often at most."""
    jobs = at_most = 0
    for series, mask in passes.items():
        start = series.after(moment)
        count = mask.count(1, start)
        jobs += count
        at_most += sum(compress(series.repeats[start:], mask[start:])) if series.has_repeats else count
    return jobs, at_most


def last_passes(passes: Passes, since: datetime) -> Iterator[Job]:
    for series, mask in passes.items():
        if (position := mask.rfind(1, series.after(since))) >= 0:
            yield series.jobs[position]


def count_commits(passes: Passes, since: datetime) -> int:
    commits: list[str] = []
    for series, mask in passes.items():
        start = series.after(since)
        for job in compress(series.jobs[start:], mask[start:]):
            if job.commit and not any(_is_same_commit(job.commit, each) for each in commits):
                commits.append(job.commit)
            if len(commits) == MIN_COMMITS:
                return MIN_COMMITS
    return len(commits)


def _is_same_commit(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    return shorter == longer or (_SHORT_HASH.fullmatch(shorter) is not None and longer.startswith(shorter))

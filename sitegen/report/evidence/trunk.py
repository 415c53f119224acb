"""Trunk's jobs, each indexed to tell quickly in which of its runs a test passed, and the runs that are unread."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cached_property, reduce
from itertools import accumulate, pairwise
from operator import attrgetter, or_
from typing import NamedTuple

from sitegen.core.jobs import JobId, JobIds
from sitegen.core.tests import TestId
from sitegen.model import Job, RecordedFailure, RecordedJob, Snapshot, TestSet, UnreadRun
from sitegen.report.evidence.thresholds import FEW, JOB_DROPPED_AFTER, LONGEST_PAUSE

DAY = timedelta(days=1)

# For each bit, a table that turns every byte into the value of that bit.
_BIT_OF_BYTE = [bytes(byte >> bit & 1 for byte in range(256)) for bit in range(8)]

Span = tuple[datetime, datetime]


class SeriesKey(NamedTuple):
    id: JobId
    platform: str
    rerun: bool
    is_queued: bool


class Series:
    """The runs of one job on one platform.

    A *mask* has one byte, 0 or 1, for each run, so counting and searching run at the speed of C.
    """

    def __init__(self, key: SeriesKey, recorded: Sequence[RecordedJob], run_of: Mapping[str, int]) -> None:
        self.id, self.platform, self.rerun, self.is_queued = key
        self.workflow, self.name = self.id.workflow, str(self.id)
        in_order = sorted(recorded, key=lambda record: (run_of[record.job.key], record.job.attempt))
        self.jobs = [record.job for record in in_order]
        self.runs = [run_of[job.key] for job in self.jobs]
        self.has_shards = len({job.name for job in self.jobs}) > 1
        self.passed = [record.passed for record in in_order]  # None: the job left no report
        self.has_reports = any(passed is not None for passed in self.passed)
        self.position = {job.key: position for position, job in enumerate(self.jobs)}
        self.on_revision: dict[str, list[int]] = defaultdict(list)
        for position, job in enumerate(self.jobs):
            self.on_revision[job.revision].append(position)
        self._columns: dict[int, bytes] = {}

    def succeeds(self, old: "Series") -> bool:
        """Return whether it took over from that job, under a new name or with a new version."""
        is_alike = self.platform == old.platform and self.is_queued == old.is_queued
        if not is_alike or self.jobs[0].at <= old.jobs[-1].at:
            return False
        return self.is_named_anew_like(old) or self.id.may_succeed(old.id)

    def is_named_anew_like(self, other: "Series") -> bool:
        """Return whether both names were used only once. Such a name holds a run's number, not a version."""
        return len(self.jobs) == len(other.jobs) == 1

    @cached_property
    def mutes(self) -> bool:
        """Return whether its latest report is of a run that forgave disabled tests."""
        reported = [job for job, passed in zip(self.jobs, self.passed, strict=True) if passed is not None]
        return bool(reported) and reported[-1].mutes

    def after(self, run: int) -> int:
        """Return the position of its first job in a later run of trunk."""
        return bisect_right(self.runs, run)

    @cached_property
    def pace(self) -> float:
        """Return how many times a day it usually runs."""
        starts = {run: job.at for run, job in zip(self.runs, self.jobs, strict=True) if job.attempt == 1}
        gaps = [later - earlier for earlier, later in pairwise(sorted(starts.values()))] or [DAY]
        longest = max(sorted(gaps)[len(gaps) // 2], LONGEST_PAUSE)
        return len(gaps) / max(sum(min(gap, longest) / DAY for gap in gaps), 1)

    @cached_property
    def longest_absence(self) -> float:
        """Return the most runs of trunk from one of its own to the next."""
        return max((later - earlier for earlier, later in pairwise(sorted(set(self.runs)))), default=math.inf)

    @cached_property
    def reported(self) -> dict[str, list[int]]:
        """Return the positions of the jobs with a report, by their names. Each shard has its own."""
        positions = defaultdict(list)
        for position, (job, passed) in enumerate(zip(self.jobs, self.passed, strict=True)):
            if passed:
                positions[job.name].append(position)
        return dict(positions)

    @cached_property
    def tests(self) -> int:
        """Return a bit for each test that has ever passed in this series."""
        return reduce(or_, (int(passed) for passed in set(self.passed) if passed), 0)

    def passes(self, result_ids: Iterable[int]) -> bytes:
        """Return the mask of the jobs whose reports show one of these results passing."""
        masks = [self._column(n >> 3).translate(_BIT_OF_BYTE[n & 7]) for n in result_ids]
        return reduce(either, masks) if masks else bytes(len(self.jobs))

    def _column(self, index: int) -> bytes:
        if index not in self._columns:
            self._columns[index] = bytes(
                [
                    passed.bitmap[index] if passed and index < len(passed.bitmap) else 0
                    for passed in self.passed
                ]
            )
        return self._columns[index]


def either(one: bytes, other: bytes) -> bytes:
    return (int.from_bytes(one) | int.from_bytes(other)).to_bytes(len(one))


class Trunk:
    """A *run* is the jobs that were started together, with their later attempts. Runs are numbered, oldest first."""

    def __init__(self, snapshot: Snapshot, tests: dict[int, TestId], job_ids: JobIds) -> None:
        self._by_id, self._samples, self._tests = snapshot.jobs, snapshot.samples, tests
        self._recorded = [recorded for recorded in snapshot.jobs.values() if recorded.job.trunk]
        self.jobs = [recorded.job for recorded in self._recorded]  # oldest first
        self.newest = self.jobs[-1].at if self.jobs else None
        self.run_of, self.runs = _numbered(self.jobs)
        self.days = [job.at.timestamp() / DAY.total_seconds() for job in self.runs]
        # For each run, how often the revision had changed by then.
        self.commits = [0, *accumulate(one.revision != two.revision for one, two in pairwise(self.runs))]
        self.platforms = sorted({job.platform for job in self.jobs})
        self.reverts = snapshot.reverts
        self._failures: dict[str, list[RecordedFailure]] = defaultdict(list)
        for failure in snapshot.failures:
            self._failures[snapshot.jobs[failure.job_id].job.key].append(failure)
        self._unread: dict[str, list[UnreadRun]] = defaultdict(list)
        for run in snapshot.unread_runs:
            self._unread[run.workflow].append(run)
        by_key: dict[SeriesKey, list[RecordedJob]] = defaultdict(list)
        for recorded in self._recorded:
            job = recorded.job
            key = SeriesKey(job_ids.of(job.name, job.workflow), job.platform, job.rerun, job.is_queued)
            by_key[key].append(recorded)
        self.series = [Series(key, recorded, self.run_of) for key, recorded in by_key.items()]
        self._series_of = {job.key: series for series in self.series for job in series.jobs}
        self._series_on: dict[str, list[Series]] = defaultdict(list)
        for series in self.series:
            self._series_on[series.platform].append(series)
        self._unreported: dict[tuple[Series, str], tuple[bytes, bytes]] = {}
        self._stopped: dict[Series, bool] = {}
        self._suite_spans: dict[tuple[tuple[str, ...], str], Span | None] = {}

    def series_of(self, job: Job) -> Series:
        return self._series_of[job.key]

    def failures_in(self, job: Job) -> Sequence[RecordedFailure]:
        return self._failures.get(job.key, ())

    def names_failed_tests(self, job: Job) -> bool:
        return any(failure.test_id for failure in self.failures_in(job))

    def test_of(self, failure: RecordedFailure) -> TestId | None:
        return self._tests[failure.test_id] if failure.test_id else None

    def sample(self, sample_id: int) -> tuple[str, Job | None]:
        """Return a failure's text, and the job that it came from if that is still kept."""
        job_id, text = self._samples[sample_id]
        return text, self._by_id[job_id].job if job_id in self._by_id else None

    def passed_in(self, job: Job) -> TestSet | None:
        """Return the tests that passed in the job, or None if it left no report."""
        series = self.series_of(job)
        return series.passed[series.position[job.key]]

    def has_reports_on(self, platforms: Iterable[str]) -> bool:
        """Return whether any job on these platforms has a test report. A log names only failures."""
        return any(series.has_reports for name in platforms for series in self._series_on[name])

    def series_on(self, platform: str) -> Sequence[Series]:
        return self._series_on.get(platform, ())

    def run_at(self, moment: datetime) -> int:
        """Return the number of the last run that had begun by then, or -1."""
        return bisect_right(self.runs, moment, key=attrgetter("at")) - 1

    def is_dropped(self, series: Series) -> bool:
        """Return whether the workflow has long gone on without this job, as when a version leaves the matrix."""
        return self._last_run[series.workflow, series.rerun] - series.jobs[-1].at > JOB_DROPPED_AFTER

    def is_overdue(self, series: Series) -> bool:
        """Return whether the job has missed far more of trunk's runs than it ever did, and for days."""
        missed = len(self.runs) - 1 - series.runs[-1]
        is_long = self.runs[-1].at - series.jobs[-1].at > LONGEST_PAUSE
        return self.is_dropped(series) or (is_long and missed > FEW * series.longest_absence)

    def has_stopped(self, series: Series) -> bool:
        """Return whether the job is overdue, and no other has taken over from it."""
        if series not in self._stopped:
            others = reversed(self._series_on[series.platform]) if self.is_overdue(series) else None
            self._stopped[series] = others is not None and not any(new.succeeds(series) for new in others)
        return self._stopped[series]

    @cached_property
    def _last_run(self) -> dict[tuple[str, bool], datetime]:
        return {(job.workflow, job.rerun): job.at for job in self.jobs}

    def without_report(self, job: Job) -> tuple[bytes, bytes]:
        """Return two masks of this job's runs that left no report: the green ones, and those in which tests failed.

        Neither proves a fix, but they are the only sign that a test does not fail every time.
        """
        series = self.series_of(job)
        if (series, job.name) not in self._unreported:
            # Logs that were imported without --job may be of any jobs.
            runs = [
                run if job.name and run.name == job.name and passed is None else None
                for run, passed in zip(series.jobs, series.passed, strict=True)
            ]
            green = bytes(run is not None and run.conclusion == "success" for run in runs)
            red = bytes(run is not None and self.names_failed_tests(run) for run in runs)
            self._unreported[series, job.name] = green, red
        return self._unreported[series, job.name]

    def unread(
        self, workflow: str, after: datetime | None, before: datetime | None = None
    ) -> list[UnreadRun]:
        runs, at = self._unread.get(workflow, []), attrgetter("at")
        start = bisect_right(runs, after, key=at) if after else 0
        return runs[start : bisect_left(runs, before, key=at) if before else None]

    def ran(self, test: TestId, jobs: Iterable[Job]) -> bool:
        """Return whether the test passed or failed in any of these jobs."""
        keys = {job.key for job in jobs}
        ids = [n for n in self._suites.get(test.suite_key, ()) if self._tests[n] == test]
        if any(failure.test_id in ids for key in keys for failure in self._failures.get(key, ())):
            return True
        sets = {each.passed for each in self._recorded if each.passed and each.job.key in keys}
        return any(result_id in passed for passed in sets for result_id in ids)

    def span_of_suite(self, test: TestId, platform: str) -> Span | None:
        """Return when any test of this test's suite first and last passed in an ordinary job."""
        key = test.suite_key, platform
        if key not in self._suite_spans:
            wanted = int(TestSet().adding(self._suites.get(test.suite_key, ())))
            spans = [span for passed, span in self._spans.get(platform, {}).items() if passed & wanted]
            moments = [moment for span in spans for moment in span]
            self._suite_spans[key] = (min(moments), max(moments)) if moments else None
        return self._suite_spans[key]

    @cached_property
    def _suites(self) -> dict[tuple[str, ...], list[int]]:
        suites = defaultdict(list)
        for result_id, test in self._tests.items():
            suites[test.suite_key].append(result_id)
        return suites

    @cached_property
    def _spans(self) -> dict[str, dict[int, Span]]:
        """Return, for each platform, when each set of tests was first and last the set that passed in a job."""
        spans: dict[str, dict[TestSet, Span]] = defaultdict(dict)
        for recorded in self._recorded:
            if recorded.passed and not recorded.job.rerun and not recorded.job.is_queued:
                first, _ = spans[recorded.job.platform].get(recorded.passed, (recorded.job.at, None))
                spans[recorded.job.platform][recorded.passed] = first, recorded.job.at
        return {
            platform: {int(passed): span for passed, span in sets.items()} for platform, sets in spans.items()
        }


def _numbered(jobs: Sequence[Job]) -> tuple[dict[str, int], list[Job]]:
    """Return each job's run, by its key, and the first job of each run. An import without --run is a run of its own."""
    run_of: dict[str, int] = {}
    firsts: list[Job] = []
    latest: dict[tuple[str, str], int] = {}
    for job in sorted(jobs, key=attrgetter("at", "attempt", "name")):  # a key depends on how results came in
        if (job.run, job.commit) not in latest or not (job.run or job.attempt > 1):
            latest[job.run, job.commit] = len(firsts)
            firsts.append(job)
        run_of[job.key] = latest[job.run, job.commit]
    return run_of, firsts

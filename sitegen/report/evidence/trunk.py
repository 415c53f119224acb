"""Trunk's jobs and their results, and the runs that have not been read."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cached_property
from operator import attrgetter

from sitegen.conventions.platforms import jobs_of_shards
from sitegen.model import Job, RecordedFailure, RecordedJob, Snapshot, TestSet, UnreadRun
from sitegen.report.evidence.history import History
from sitegen.report.evidence.series import Series, SeriesKey
from sitegen.runners import TestName

Span = tuple[datetime, datetime]
Passes = dict[Series, bytes]  # the mask of one test's passes, in each series that has any


class Trunk:
    def __init__(self, snapshot: Snapshot, tests: dict[int, TestName]) -> None:
        self._by_id, self._samples, self._tests = snapshot.jobs, snapshot.samples, tests
        self._recorded = [each for each in snapshot.jobs.values() if each.job.trunk]
        self.jobs = [each.job for each in self._recorded]  # oldest first
        self.newest = self.jobs[-1].at if self.jobs else None
        self.platforms = sorted({job.platform for job in self.jobs})
        self.reverts = snapshot.reverts
        self._failures: dict[str, list[RecordedFailure]] = defaultdict(list)
        for failure in snapshot.failures:
            self._failures[snapshot.jobs[failure.job_id].job.key].append(failure)
        self._unread: dict[str, list[UnreadRun]] = defaultdict(list)
        for run in snapshot.unread_runs:
            self._unread[run.workflow].append(run)
        alike: dict[SeriesKey, list[RecordedJob]] = defaultdict(list)
        names = jobs_of_shards({job.name for job in self.jobs})
        for each in self._recorded:
            job = each.job
            alike[SeriesKey(job.platform, job.workflow, names[job.name], job.rerun, job.is_queued)].append(
                each
            )
        self.series = [Series(key, recorded) for key, recorded in alike.items()]
        self._series_of = {job.key: series for series in self.series for job in series.jobs}
        self._series_on: dict[str, list[Series]] = defaultdict(list)
        for series in self.series:
            self._series_on[series.platform].append(series)
        self._unreported: dict[tuple[Series, str], tuple[bytes, bytes]] = {}
        self._suite_spans: dict[tuple[tuple[str, ...], str], Span | None] = {}

    def series_of(self, job: Job) -> Series:
        return self._series_of[job.key]

    def failures_in(self, job: Job) -> Sequence[RecordedFailure]:
        return self._failures.get(job.key, ())

    def names_failed_tests(self, job: Job) -> bool:
        return any(failure.test_id for failure in self.failures_in(job))

    def test_of(self, failure: RecordedFailure) -> TestName | None:
        return self._tests[failure.test_id] if failure.test_id else None

    def sample(self, sample_id: int) -> tuple[str, Job | None]:
        """A failure's text, and the job that it came from if that is still kept."""
        job_id, text = self._samples[sample_id]
        return text, self._by_id[job_id].job if job_id in self._by_id else None

    def passed_in(self, job: Job) -> TestSet | None:
        """None: the job left no report."""
        series = self.series_of(job)
        return series.passed[series.position[job.key]]

    def has_reports_on(self, platforms: Iterable[str]) -> bool:
        """A log names only failures."""
        return any(series.has_reports for name in platforms for series in self._series_on[name])

    def passes(self, history: History) -> Passes:
        wanted = sum(1 << result_id for result_id in history.result_ids)
        on_platforms = (series for name in history.platforms for series in self._series_on[name])
        return {series: series.passes(history.result_ids) for series in on_platforms if series.tests & wanted}

    def without_report(self, job: Job) -> tuple[bytes, bytes]:
        """Two masks of that very job's runs that left no report: the green ones, and those in which tests failed.

        Neither proves a fix, but they are the one sign that a test does not fail every time.
        """
        series = self.series_of(job)
        if (series, job.name) not in self._unreported:
            # Logs that were imported without --job may be of any jobs.
            runs = [
                each if job.name and each.name == job.name and passed is None else None
                for each, passed in zip(series.jobs, series.passed, strict=True)
            ]
            green = bytes(each is not None and each.conclusion == "success" for each in runs)
            red = bytes(each is not None and self.names_failed_tests(each) for each in runs)
            self._unreported[series, job.name] = green, red
        return self._unreported[series, job.name]

    def unread(
        self, workflow: str, after: datetime | None, before: datetime | None = None
    ) -> list[UnreadRun]:
        runs, at = self._unread.get(workflow, []), attrgetter("at")
        start = bisect_right(runs, after, key=at) if after else 0
        return runs[start : bisect_left(runs, before, key=at) if before else None]

    def ran(self, test: TestName, jobs: Iterable[Job]) -> bool:
        """Whether it passed or failed in any of these jobs."""
        keys = {job.key for job in jobs}
        ids = [n for n in self._suites.get(test.suite_key, ()) if self._tests[n] == test]
        if any(failure.test_id in ids for key in keys for failure in self._failures.get(key, ())):
            return True
        sets = {each.passed for each in self._recorded if each.passed and each.job.key in keys}
        return any(result_id in passed for passed in sets for result_id in ids)

    def span_of_suite(self, test: TestName, platform: str) -> Span | None:
        """When any test of its suite first and last passed in an ordinary job."""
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
        """For each platform, when each set of tests was first and last the one that passed."""
        spans: dict[str, dict[TestSet, Span]] = defaultdict(dict)
        for each in self._recorded:
            if each.passed and not each.job.rerun and not each.job.is_queued:
                first, _ = spans[each.job.platform].get(each.passed, (each.job.at, None))
                spans[each.job.platform][each.passed] = first, each.job.at
        return {
            platform: {int(passed): span for passed, span in sets.items()} for platform, sets in spans.items()
        }

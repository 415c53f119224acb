"""Trunk's results: one test's history, and the jobs, indexed to tell quickly where a test passed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime, time
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from sitegen.conventions.platforms import without_shard
from sitegen.model import DailyTotal, Job, RecordedFailure, RecordedJob, Sample, TestSet
from sitegen.runners import TestName

JobSeries = tuple[str, str, str]  # the platform, the workflow and the name
Span = tuple[datetime, datetime]


class Totals(NamedTuple):
    passed: int = 0
    failed: int = 0
    skipped: int = 0

    @property
    def runs(self) -> int:
        """A skip is no run."""
        return self.passed + self.failed


class Failure(NamedTuple):
    job: Job
    attempts: int
    recovered: bool  # it also passed in this job
    sample_id: int | None
    result_id: int


class History(Struct, frozen=True):
    result_ids: Sequence[int]  # the store's, one for each spelling
    days: Sequence[DailyTotal]  # oldest first
    failures: Sequence[Failure] = ()  # oldest first
    projects: Mapping[int, str] = {}  # Playwright's, for the result ids that have one

    @property
    def totals(self) -> Totals:
        return total(self.days)

    @property
    def platforms(self) -> list[str]:
        return sorted({day.platform for day in self.days})

    @property
    def last_failure(self) -> datetime | None:
        """ClickHouse may hand over only some of a day's failures, but its totals are exact."""
        known = self.failures[-1].job.at if self.failures else None
        last_day = next((each.day for each in reversed(self.days) if each.failed), None)
        if last_day and (not known or last_day > known.date()):
            return datetime.combine(last_day, time.max, UTC)
        return known

    def on(self, platform: str) -> "History":
        days = [day for day in self.days if day.platform == platform]
        failures = [failure for failure in self.failures if failure.job.platform == platform]
        return History(self.result_ids, days, failures, self.projects)

    def in_projects(self) -> dict[str, "History"]:
        return {project: self._in(project) for project in sorted(set(self.projects.values()))}

    def where_it_failed(self) -> dict[str, "History"]:
        """For each project that it failed in, since a pass in one browser says nothing of another.

        Results without a project count in each. The name is empty where no failure has one.
        """
        failed_in = {self.projects.get(failure.result_id, "") for failure in self.failures} - {""}
        return {project: self._in(project) for project in sorted(failed_in)} or {"": self}

    def _in(self, project: str) -> "History":
        ids = [result_id for result_id in self.result_ids if self.projects.get(result_id, project) == project]
        days = [day for day in self.days if day.test_id in ids]
        return History(ids, days, [failure for failure in self.failures if failure.result_id in ids])


def total(days: Iterable[DailyTotal]) -> Totals:
    passed = failed = skipped = 0
    for day in days:
        passed, failed, skipped = passed + day.passed, failed + day.failed, skipped + day.skipped
    return Totals(passed, failed, skipped)


def series_of(job: Job) -> JobSeries:
    """One job over time. Tests move between shards, so the shards of a job are one series."""
    return job.platform, job.workflow, without_shard(job.name)


class Trunk:
    def __init__(
        self,
        jobs: dict[int, RecordedJob],
        failures: list[RecordedFailure],
        samples: dict[int, Sample],
        tests: dict[int, TestName],
    ) -> None:
        self._by_id, self._samples, self._tests = jobs, samples, tests
        self._recorded = [each for each in jobs.values() if each.job.trunk]
        self.jobs = [each.job for each in self._recorded]  # oldest first
        self.newest = self.jobs[-1].at if self.jobs else None
        self.platforms = sorted({job.platform for job in self.jobs})
        self._failures: dict[str, list[RecordedFailure]] = defaultdict(list)
        for failure in failures:
            self._failures[jobs[failure.job_id].job.key].append(failure)
        self._reported: dict[tuple[str, date], list[tuple[Job, TestSet]]] = defaultdict(list)
        self._on_commit: dict[tuple[JobSeries, str], list[RecordedJob]] = defaultdict(list)
        self._unreported: dict[tuple[JobSeries, str], list[Job]] = defaultdict(list)
        self._without_report = set()
        for each in self._recorded:
            job = each.job
            if each.passed is not None:
                self._reported[job.platform, job.at.date()].append((job, each.passed))
            else:
                self._without_report.add(job.key)
                # Logs that were imported without --job may be of any jobs.
                if job.name and (job.conclusion == "success" or self.names_failed_tests(job)):
                    self._unreported[series_of(job), job.name].append(job)
            if job.commit or job.run:
                self._on_commit[series_of(job), job.commit or job.run].append(each)
        self._suite_spans: dict[tuple[tuple[str, ...], str], Span | None] = {}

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

    def has_report(self, job: Job) -> bool:
        return job.key not in self._without_report

    def passes(self, history: History, since: datetime | None = None) -> Iterator[Job]:
        """The jobs whose reports say that the test passed, newest day first."""
        days = dict.fromkeys((day.platform, day.day) for day in reversed(history.days) if day.passed)
        for platform, day in days:
            if since and day < since.date():
                return
            for job, passed in reversed(self._reported.get((platform, day), ())):
                if (not since or job.at >= since) and any(
                    result_id in passed for result_id in history.result_ids
                ):
                    yield job

    def had_company(self, job: Job, history: History) -> bool:
        """Whether the job's reports show another test passing."""
        passed = self._passed_in.get(job.key)
        return passed is not None and bool(_as_bits(passed) & ~_as_bits(TestSet().adding(history.result_ids)))

    def spared(self, failed: Job, history: History) -> list[Job]:
        """Runs of that job that left no report, and went green or failed in other tests.

        That is no pass, but it is the one sign that a test does not fail every time.
        """
        failed_in = {failure.job.key for failure in history.failures}
        unreported = self._unreported.get((series_of(failed), failed.name), ())
        return [job for job in unreported if job.key not in failed_in]

    def ran(self, test: TestName, jobs: Iterable[Job]) -> bool:
        """Whether it passed or failed in any of these jobs."""
        keys = {job.key for job in jobs}
        ids = [n for n in self._suites.get(test.suite_key, ()) if self._tests[n] == test]
        if any(failure.test_id in ids for key in keys for failure in self._failures.get(key, ())):
            return True
        sets = {each.passed for each in self._recorded if each.passed and each.job.key in keys}
        return any(result_id in passed for passed in sets for result_id in ids)

    def passed_on_same_commit(self, failed: Job, history: History) -> bool:
        for each in self._on_commit.get((series_of(failed), failed.commit or failed.run), ()):
            if each.passed is None:
                if each.job.conclusion == "success" and each.job.name == failed.name:
                    return True
            elif any(result_id in each.passed for result_id in history.result_ids):
                return True
        return False

    def span_of_suite(self, test: TestName, platform: str) -> Span | None:
        """When any test of its suite first and last passed in an ordinary job."""
        key = test.suite_key, platform
        if key not in self._suite_spans:
            wanted = _as_bits(TestSet().adding(self._suites.get(test.suite_key, ())))
            spans = [span for passed, span in self._spans.get(platform, {}).items() if passed & wanted]
            moments = [moment for span in spans for moment in span]
            self._suite_spans[key] = (min(moments), max(moments)) if moments else None
        return self._suite_spans[key]

    @cached_property
    def _passed_in(self) -> dict[str, TestSet | None]:
        return {each.job.key: each.passed for each in self._recorded}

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
            if each.passed and not each.job.rerun:
                first, _ = spans[each.job.platform].get(each.passed, (each.job.at, None))
                spans[each.job.platform][each.passed] = first, each.job.at
        return {
            platform: {_as_bits(passed): span for passed, span in sets.items()}
            for platform, sets in spans.items()
        }


def _as_bits(tests: TestSet) -> int:
    return int.from_bytes(tests.bitmap, "little")

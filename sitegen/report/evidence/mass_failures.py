"""Mass failures: many tests that begin to fail in one job are one event, and no evidence against any of them."""

from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from sitegen.core.tests import TestId
from sitegen.report.catalogue import Test
from sitegen.report.evidence import thresholds as t
from sitegen.report.evidence.history import Failure, History
from sitegen.report.evidence.trunk import Series, Trunk
from sitegen.signatures import Signature


class MassFailures(NamedTuple):
    explained: set[Failure]  # by a mass failure, or by the machine
    among_a_few: set[Failure]  # with other tests that never have this error without each other


class _Hit(NamedTuple):
    test: Test
    function: TestId  # its cases fail together as a matter of course, so they count as one
    error: str  # its headline, since a signature keeps `assert 503 == 200` in two tests apart
    failure: Failure

    @property
    def symptom(self) -> tuple[Test, str]:
        return self.test, self.error


class _Job(NamedTuple):
    """The failures of one run of a job, across all its shards."""

    new: list[_Hit]
    lasting: list[tuple[_Hit, Failure]]  # each with the same failure in the job's previous run


def find_mass_failures(
    histories: Mapping[Test, History], errors: Mapping[Failure, Signature], trunk: Trunk, min_tests: int
) -> MassFailures:
    """Return the failures that a mass failure or the machine explains, and those that come in small groups.

    A mass failure is `min_tests` tests with one error, or twice as many with any errors, on top of a multiple of
    the job's baseline.
    """
    hits: dict[str, list[_Hit]] = defaultdict(list)
    for test, history in histories.items():
        for failure in history.failures:
            headline = errors[failure].headline if failure in errors else ""
            hits[failure.job.key].append(_Hit(test, test.id.function, headline, failure))
    by_series = [list(_jobs_of(series, hits)) for series in trunk.series]
    struck: list[_Job] = []
    calm: list[_Job] = []
    for jobs in by_series:
        baseline = _Baseline(jobs, min_tests)
        for job in jobs:
            (struck if baseline.is_exceeded_by(job) else calm).append(job)

    explained = {failure for failure, signature in errors.items() if signature.is_infrastructure}
    # A flaky test goes on flaking during an outage, with an error of its own.
    usual = {hit.symptom for job in calm for hit in job.new}
    struck_at: dict[str, list[datetime]] = defaultdict(list)  # by error
    for job in struck:
        counts = _tests_by_error(job)
        for error, at in {
            (hit.error, hit.failure.job.at) for hit in job.new if counts[hit.error] >= min_tests
        }:
            insort(struck_at[error], at)
        explained.update(
            hit.failure for hit in job.new if counts[hit.error] >= min_tests or hit.symptom not in usual
        )
    # The same event reaches other jobs, which may run only a few of its tests.
    for hit in (hit for job in calm for hit in job.new if hit.error):
        if _is_near(hit.failure.job.at, struck_at.get(hit.error, ())):
            explained.add(hit.failure)
    for jobs in by_series:
        for hit, earlier in (pair for job in jobs for pair in job.lasting):
            if earlier in explained:
                explained.add(hit.failure)
    return MassFailures(explained, _among_a_few(calm))


def _is_near(moment: datetime, others: Sequence[datetime]) -> bool:
    position = bisect_left(others, moment - t.MEANWHILE)
    return position < len(others) and others[position] <= moment + t.MEANWHILE


def _jobs_of(series: Series, hits: Mapping[str, list[_Hit]]) -> Iterable[_Job]:
    """Return the runs whose failures are known. A test that still fails as it did last time is not a new failure."""
    still_failing: dict[str, dict[tuple[Test, str], Failure]] = defaultdict(dict)  # in each shard
    jobs: dict[tuple[str, str, int], _Job] = {}
    for job, passed in zip(series.jobs, series.passed, strict=True):
        job_hits, before = hits.get(job.key, []), still_failing[job.name]
        if job.rerun:  # known flakes, tried many times each, do fail in large numbers
            job_hits = [hit for hit in job_hits if not hit.failure.recovered]
        if job_hits or passed is not None or job.conclusion == "success":
            run = job.run if series.has_shards else job.key
            whole = jobs.setdefault((job.revision, run, job.attempt), _Job([], []))
            whole.new.extend(hit for hit in job_hits if hit.symptom not in before)
            whole.lasting.extend((hit, before[hit.symptom]) for hit in job_hits if hit.symptom in before)
            still_failing[job.name] = {
                hit.symptom: hit.failure for hit in job_hits if not hit.failure.recovered
            }
    return jobs.values()


class _Baseline:
    """The number of tests that newly fail in an ordinary run of one job. In a huge suite, that is never zero."""

    def __init__(self, jobs: Sequence[_Job], min_tests: int) -> None:
        self._min_tests, self._job_count = min_tests, len(jobs)
        self._usual = self._lower_quartile([_test_count(job) for job in jobs])
        self._by_error: dict[str, list[int]] = defaultdict(list)
        for job in jobs:
            for error, count in _tests_by_error(job).items():
                self._by_error[error].append(count)

    def is_exceeded_by(self, job: _Job) -> bool:
        if len(job.new) < self._min_tests:
            return False
        if _test_count(job) >= 2 * self._min_tests + t.TIMES_THE_BASELINE * self._usual:
            return True
        [(error, count)] = _tests_by_error(job).most_common(1)
        usual = min(self._lower_quartile(self._by_error[error]), t.MAX_BASELINE)
        return count >= self._min_tests + t.TIMES_THE_BASELINE * usual

    def _lower_quartile(self, counts: list[int]) -> int:
        """Return the lower quartile over all runs, or 0 if they are too few. Runs not in `counts` count as zero."""
        position = self._job_count // 4 - (self._job_count - len(counts))
        return sorted(counts)[position] if position >= 0 and self._job_count >= t.RUNS_FOR_A_BASELINE else 0


def _among_a_few(jobs: Sequence[_Job]) -> set[Failure]:
    groups: list[list[_Hit]] = []
    for job in jobs:
        by_error = defaultdict(list)
        for hit in job.new:
            by_error[hit.error].append(hit)
        groups += by_error.values()
    seen_apart = {hit.symptom for group in groups if len(group) < t.FEW for hit in group}
    found: set[Failure] = set()
    for group in groups:
        inseparable = [hit for hit in group if hit.symptom not in seen_apart]
        if len({hit.function for hit in inseparable}) >= t.FEW:
            found.update(hit.failure for hit in inseparable)
    return found


def _test_count(job: _Job) -> int:
    return len({hit.function for hit in job.new})


def _tests_by_error(job: _Job) -> Counter[str]:
    return Counter(error for _, error in {(hit.function, hit.error) for hit in job.new})

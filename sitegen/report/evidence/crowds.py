"""Many tests that begin to fail in one job are one event, and no evidence against any of them."""

from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from sitegen.grammar import without_parameters
from sitegen.report.catalogue import Test
from sitegen.report.evidence.history import Failure, History
from sitegen.report.evidence.series import Series
from sitegen.report.evidence.trunk import Trunk
from sitegen.runners import TestName
from sitegen.signatures import Signature

_FEW = 3
_TIMES_THE_USUAL = 3
_JOBS_FOR_A_HABIT = 8
_MOST_THAT_IS_USUAL = 30  # with one error
_MEANWHILE = timedelta(hours=1)


class Crowds(NamedTuple):
    explained: set[Failure]  # by a crowd, or by the machine
    among_a_few: set[Failure]  # with other tests that never have this error without each other


class _Hit(NamedTuple):
    test: Test
    function: TestName  # its parameters fail together as a matter of course, so they count as one
    error: str  # its headline, since a signature keeps `assert 503 == 200` in two tests apart
    failure: Failure

    @property
    def symptom(self) -> tuple[Test, str]:
        return self.test, self.error


class _Job(NamedTuple):
    """With all its shards."""

    new: list[_Hit]
    lasting: list[tuple[_Hit, Failure]]  # each with the like failure in the job's previous run


def find_crowds(
    histories: Mapping[Test, History], errors: Mapping[Failure, Signature], trunk: Trunk, least: int
) -> Crowds:
    """`least`: so many tests with one error are a crowd, and so are twice as many with any errors."""
    hits: dict[str, list[_Hit]] = defaultdict(list)
    for test, history in histories.items():
        function = test.id._replace(name=without_parameters(test.name) or test.name)
        for failure in history.failures:
            headline = errors[failure].headline if failure in errors else ""
            hits[failure.job.key].append(_Hit(test, function, headline, failure))
    by_series = [list(_jobs_of(series, hits)) for series in trunk.series]
    struck: list[_Job] = []
    calm: list[_Job] = []
    for jobs in by_series:
        habit = _Habit(jobs, least)
        for job in jobs:
            (struck if habit.is_exceeded_by(job) else calm).append(job)

    explained = {failure for failure, signature in errors.items() if signature.is_infrastructure}
    # A flaky test goes on flaking during an outage, with an error of its own.
    usual = {hit.symptom for job in calm for hit in job.new}
    struck_at: dict[str, list[datetime]] = defaultdict(list)  # by error
    for job in struck:
        counts = _tests_by_error(job)
        for error, at in {(hit.error, hit.failure.job.at) for hit in job.new if counts[hit.error] >= least}:
            insort(struck_at[error], at)
        explained.update(
            hit.failure for hit in job.new if counts[hit.error] >= least or hit.symptom not in usual
        )
    # The same event reaches other jobs, which may run only a few of its tests.
    for hit in (hit for job in calm for hit in job.new if hit.error):
        if _is_near(hit.failure.job.at, struck_at.get(hit.error, ())):
            explained.add(hit.failure)
    for jobs in by_series:
        for hit, earlier in (pair for job in jobs for pair in job.lasting):
            if earlier in explained:
                explained.add(hit.failure)
    return Crowds(explained, _among_a_few(calm))


def _is_near(moment: datetime, others: Sequence[datetime]) -> bool:
    position = bisect_left(others, moment - _MEANWHILE)
    return position < len(others) and others[position] <= moment + _MEANWHILE


def _jobs_of(series: Series, hits: Mapping[str, list[_Hit]]) -> Iterable[_Job]:
    """Those whose failures are known. A test that is still failing as it did last time is no news."""
    still_failing: dict[str, dict[tuple[Test, str], Failure]] = defaultdict(dict)  # in each shard
    jobs: dict[tuple[str, str, int], _Job] = {}
    for job, passed in zip(series.jobs, series.passed, strict=True):
        own, before = hits.get(job.key, []), still_failing[job.name]
        if job.rerun:  # known flakes, tried many times each, do fail in crowds
            own = [hit for hit in own if not hit.failure.recovered]
        if own or passed is not None or job.conclusion == "success":
            run = job.key if job.name == series.name else job.run
            whole = jobs.setdefault((job.code, run, job.attempt), _Job([], []))
            whole.new.extend(hit for hit in own if hit.symptom not in before)
            whole.lasting.extend((hit, before[hit.symptom]) for hit in own if hit.symptom in before)
            still_failing[job.name] = {hit.symptom: hit.failure for hit in own if not hit.failure.recovered}
    return jobs.values()


class _Habit:
    """How many tests newly fail in an ordinary run of one job. In a huge suite, that is never none."""

    def __init__(self, jobs: Sequence[_Job], least: int) -> None:
        self._least, self._job_count = least, len(jobs)
        self._usual = self._lower_quartile([_test_count(job) for job in jobs])
        self._by_error: dict[str, list[int]] = defaultdict(list)
        for job in jobs:
            for error, count in _tests_by_error(job).items():
                self._by_error[error].append(count)

    def is_exceeded_by(self, job: _Job) -> bool:
        if len(job.new) < self._least:
            return False
        if _test_count(job) >= 2 * self._least + _TIMES_THE_USUAL * self._usual:
            return True
        [(error, count)] = _tests_by_error(job).most_common(1)
        usual = min(self._lower_quartile(self._by_error[error]), _MOST_THAT_IS_USUAL)
        return count >= self._least + _TIMES_THE_USUAL * usual

    def _lower_quartile(self, counts: list[int]) -> int:
        """The jobs that `counts` leaves out had none."""
        position = self._job_count // 4 - (self._job_count - len(counts))
        return sorted(counts)[position] if position >= 0 and self._job_count >= _JOBS_FOR_A_HABIT else 0


def _among_a_few(jobs: Sequence[_Job]) -> set[Failure]:
    groups: list[list[_Hit]] = []
    for job in jobs:
        by_error = defaultdict(list)
        for hit in job.new:
            by_error[hit.error].append(hit)
        groups += by_error.values()
    seen_apart = {hit.symptom for group in groups if len(group) < _FEW for hit in group}
    found: set[Failure] = set()
    for group in groups:
        inseparable = [hit for hit in group if hit.symptom not in seen_apart]
        if len({hit.function for hit in inseparable}) >= _FEW:
            found.update(hit.failure for hit in inseparable)
    return found


def _test_count(job: _Job) -> int:
    return len({hit.function for hit in job.new})


def _tests_by_error(job: _Job) -> Counter[str]:
    return Counter(error for _, error in {(hit.function, hit.error) for hit in job.new})

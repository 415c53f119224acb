"""Mass failures: many tests that begin to fail in one job are one event, and no evidence against any of them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import NamedTuple

from sitegen.core.tests import TestId
from sitegen.report.catalogue import Test
from sitegen.report.evidence import thresholds as t
from sitegen.report.evidence.history import Failure
from sitegen.report.evidence.outcomes import Outcomes, Row
from sitegen.report.evidence.trunk import Series


class MassFailures(NamedTuple):
    explained: set[Failure]  # by a mass failure, or by the machine
    among_a_few: set[Failure]  # with other tests that never have this error without each other


class _Onset(NamedTuple):
    """A test's new failure, and those that follow it with the same error."""

    function: TestId  # its cases fail together as a matter of course, so they count as one
    error: str  # its headline, since a signature keeps `assert 503 == 200` in two tests apart
    failures: list[Failure]

    @property
    def symptom(self) -> tuple[TestId, str]:
        return self.function, self.error


def find_mass_failures(table: Mapping[Test, Outcomes], min_tests: int) -> MassFailures:
    """Return the failures that a mass failure or the machine explains, and those that come in small groups."""
    by_series: dict[Series, dict[object, list[_Onset]]] = defaultdict(lambda: defaultdict(list))
    for test, outcomes in table.items():
        for row in outcomes.rows:
            for onset in _onsets(test.id.function, row):
                job = onset.failures[0].job
                with_its_shards = (job.revision, job.run, job.attempt) if row.series.has_shards else job.key
                by_series[row.series][with_its_shards].append(onset)
    struck: list[list[_Onset]] = []
    calm: list[list[_Onset]] = []
    for series, jobs in by_series.items():
        for onsets, is_struck in _are_struck(series, list(jobs.values()), min_tests):
            (struck if is_struck else calm).append(onsets)

    struck_at: dict[str, set[datetime]] = defaultdict(set)  # by error
    for onsets in struck:
        for error in (error for error, count in _by_error(onsets).items() if count >= min_tests):
            struck_at[error].update(onset.failures[0].job.at for onset in onsets)
    explained = [onset for onsets in struck for onset in onsets]
    # The same event reaches other jobs, which may run only a few of its tests.
    for onset in (onset for onsets in calm for onset in onsets):
        first = onset.failures[0]
        is_near = any(abs(first.job.at - at) <= t.MEANWHILE for at in struck_at.get(onset.error, ()))
        if is_near or (first.error and first.error.is_infrastructure):
            explained.append(onset)
    return MassFailures({failure for onset in explained for failure in onset.failures}, _among_a_few(calm))


def _onsets(function: TestId, row: Row) -> list[_Onset]:
    onsets: list[_Onset] = []
    ongoing: dict[str, _Onset] = {}  # by error
    last = 0
    for position, failures in row.failures.items():
        if row.spared.find(1, last, position) >= 0:
            ongoing = {}
        last, earlier, ongoing = position, ongoing, {}
        # Known flakes, tried many times each in a rerun job, do fail in large numbers.
        for failure in (each for each in failures if not (each.recovered and row.series.rerun)):
            error = failure.headline
            if error not in earlier:
                earlier[error] = _Onset(function, error, [])
                onsets.append(earlier[error])
            ongoing[error] = earlier[error]
            ongoing[error].failures.append(failure)
    return onsets


def _are_struck(
    series: Series, jobs: list[list[_Onset]], min_tests: int
) -> Iterator[tuple[list[_Onset], bool]]:
    """Yield each job, and whether it has a mass failure: `min_tests` tests with one error, or twice as many with any.

    That is on top of a multiple of what a quiet run has. In a huge suite, that is never none.
    """
    counts = [(len({onset.function for onset in onsets}), _by_error(onsets)) for onsets in jobs]
    runs = max(len(set(series.runs)), len(counts))
    quartile = runs // 4 - (runs - len(counts)) if runs >= t.RUNS_FOR_A_BASELINE else -1

    def usual(values: Iterable[int]) -> int:
        return t.TIMES_THE_BASELINE * sorted(values)[quartile] if quartile >= 0 else 0

    in_all = usual(tests for tests, _ in counts)
    for onsets, (tests, by_error) in zip(jobs, counts, strict=True):
        [(error, count)] = by_error.most_common(1)
        with_error = (min(other[error], t.MAX_BASELINE) for _, other in counts)
        has_one_error = count >= min_tests and count >= min_tests + usual(with_error)
        yield onsets, has_one_error or tests >= 2 * min_tests + in_all


def _among_a_few(jobs: list[list[_Onset]]) -> set[Failure]:
    counts = list(zip(jobs, map(_by_error, jobs), strict=True))
    seen_apart = {onset.symptom for onsets, count in counts for onset in onsets if count[onset.error] < t.FEW}
    found = set()
    for onsets in jobs:
        inseparable = [onset for onset in onsets if onset.symptom not in seen_apart]
        count = _by_error(inseparable)
        found |= {onset.failures[0] for onset in inseparable if count[onset.error] >= t.FEW}
    return found


def _by_error(onsets: list[_Onset]) -> Counter[str]:
    """Return how many functions have each error."""
    return Counter(error for _, error in {onset.symptom for onset in onsets})

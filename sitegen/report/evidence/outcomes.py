"""The table that every answer is read from: what one test did in each run of each job, and with which error."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from itertools import accumulate, compress, repeat

from sitegen.model import Job
from sitegen.report.evidence.history import Failure, History
from sitegen.report.evidence.rates import Step
from sitegen.report.evidence.thresholds import FEW
from sitegen.report.evidence.trunk import Series, Trunk, either

_GROWTH = 4  # of a step's length, with its distance from a failure


class Row:
    """One test in one job, and in one Playwright project if it has any. Positions are those of the series."""

    def __init__(self, series: Series, project: str, history: History, trunk: Trunk) -> None:
        self.series, self.project, self._trunk = series, project, trunk
        self._is_outside_tests = history.is_outside_tests
        projects = {n: history.projects.get(n, "") for n in history.result_ids}
        self._ids = [n for n, name in projects.items() if name == project]
        # A result that names no project may be of any.
        self._ids_alike = [n for n, name in projects.items() if name == project or not (name and project)]
        self.failures: dict[int, list[Failure]] = {}
        self.repeats: Counter[int] = Counter()  # by run: its passes beyond the first in a job

    @property
    def passed(self) -> bytes:
        """Return the mask of the jobs whose report shows it passing, if only on a retry."""
        if self._is_outside_tests:
            names = {self.series.jobs[position].name for position in self.failures}
            jobs = enumerate(zip(self.series.jobs, self.series.passed, strict=True))
            return bytes(
                bool(passed and int(passed)) and job.name in names and n not in self.failures
                for n, (job, passed) in jobs
            )
        return self.series.passes(self._ids)

    @property
    def is_silent(self) -> bool:
        """Return whether the job's last run shows no result of the test, as when it is skipped or crashes the run."""
        series = self.series
        start = series.after(series.runs[-1] - 1)
        if not series.has_reports or 1 in self.passed[start:] or max(self.failures, default=-1) >= start:
            return False
        # A green job may only have lost its report.
        return series.jobs[-1].conclusion == "failure" or any(
            each is not None for each in series.passed[start:]
        )

    @cached_property
    def reports_without_it(self) -> list[Job]:
        """Return the jobs with a report since the test's last result, of the shard that had that result."""
        series, last = self.series, max(self.passed.rfind(1), *self.failures, -1)
        if last < 0 or self._is_outside_tests:
            return []
        positions = series.reported.get(series.jobs[last].name, [])
        return [series.jobs[n] for n in positions[bisect_left(positions, series.after(series.runs[last])) :]]

    @cached_property
    def is_switched_off(self) -> bool:
        """Return whether the job no longer runs it, or at all. One report may lack it because the run crashed."""
        return len(self.reports_without_it) >= FEW or self._trunk.has_stopped(self.series)

    @property
    def passed_at_once(self) -> bytes:
        mask = bytearray(self.passed)
        for position in self.failures:
            mask[position] = 0
        return bytes(mask)

    def passes_after(self, run: int) -> int:
        repeats = sum(count for each, count in self.repeats.items() if each > run)
        return self.passed.count(1, self.series.after(run)) + repeats

    def jobs_passed_after(self, run: int) -> Iterator[Job]:
        start = self.series.after(run)
        return compress(self.series.jobs[start:], self.passed[start:])

    def passed_on(self, revision: str) -> bool:
        return any(self.good[position] for position in self.series.on_revision.get(revision, ()))

    @cached_property
    def good(self) -> bytes:
        """Return the mask of the jobs where it passed in the end. A green job without a report counts."""
        return self._with_unreported(red_too=False)

    @cached_property
    def spared(self) -> bytes:
        """Return `good`, and the jobs whose log names only other tests. Those may have stopped before this one."""
        return self._with_unreported(red_too=True)

    def _with_unreported(self, *, red_too: bool) -> bytes:
        mask = either(self.passed, self.series.passes(self._ids_alike))
        for job in {self.series.jobs[n].name: self.series.jobs[n] for n in self.failures}.values():
            green, red = self._trunk.without_report(job)
            mask = either(mask, either(green, red) if red_too else green)
        marked = bytearray(mask)
        for position, failures in self.failures.items():
            marked[position] = all(failure.recovered for failure in failures)
        return bytes(marked)

    def clean_runs(self, *, only_reported: bool = False) -> Iterator[int]:
        """Yield the run of each job in which it passed at the first try, or in some of its repeats."""
        mask = bytearray(self.passed if only_reported or not self.failures else self.spared)
        for position, failures in self.failures.items():
            mask[position] &= failures[0].is_repeat
        return compress(self.series.runs, mask)


class Outcomes:
    def __init__(self, history: History, trunk: Trunk) -> None:
        self.history, self.trunk = history, trunk
        self._rows: dict[tuple[Series, str], Row] = {}
        for failure in sorted(history.failures, key=self._place):
            self.row_of(failure).failures.setdefault(self._place(failure)[1], []).append(failure)
        for result_id in history.result_ids:
            for platform in history.platforms:
                for series in trunk.series_on(platform):
                    if series.tests >> result_id & 1:
                        self.row(series, history.projects.get(result_id, ""))
        self.rows = list(self._rows.values())
        if sum(day.passed for day in history.days) > sum(row.passed.count(1) for row in self.rows):
            self._place_repeats()

    def row(self, series: Series, project: str) -> Row:
        if (series, project) not in self._rows:
            self._rows[series, project] = Row(series, project, self.history, self.trunk)
        return self._rows[series, project]

    def row_of(self, failure: Failure) -> Row:
        return self.row(self.trunk.series_of(failure.job), self.history.projects.get(failure.result_id, ""))

    def job_is_over(self, row: Row) -> bool:
        """Return whether the row's job has stopped running, or was renamed and has passed the test since."""
        has_moved = any(other.series.succeeds(row.series) and 1 in other.good for other in self.rows)
        return has_moved or self.trunk.is_overdue(row.series)

    def run_of(self, failure: Failure) -> int:
        return self.trunk.run_of[failure.job.key]

    def steps(
        self,
        failures: Iterable[Failure],
        rows: Collection[Row],
        blame: Mapping[int, float] = {},
        *,
        only_reported: bool = False,
    ) -> dict[int, Step]:
        """Return the model's input, by run: these failures, among the passes in these rows.

        Retries in one job tend to fail together, so they are one try. Deliberate repeats are many.
        """
        tries: dict[tuple[Job, Row], int] = Counter()
        for failure in failures:
            key = failure.job, self.row_of(failure)
            tries[key] = tries[key] + failure.attempts if failure.is_repeat else 1
        failed: Counter[int] = Counter()
        for (job, _), count in tries.items():
            failed[self.trunk.run_of[job.key]] += count
        passed: Counter[int] = Counter()
        for row in rows:
            passed.update(row.clean_runs(only_reported=only_reported))
            passed.update(row.repeats)
        return steps_of(failed, passed, blame, self.trunk)

    def _place(self, failure: Failure) -> tuple[int, int]:
        return self.run_of(failure), self.trunk.series_of(failure.job).position[failure.job.key]

    def _place_repeats(self) -> None:
        """Share out the passes that daily totals have beyond one a job, since a job records only whether it passed.

        A job takes as many as any test had there, the earliest job first, so that no pass is dated too late.
        """
        jobs: dict[tuple[date, str, bool], list[tuple[Job, Row]]] = defaultdict(list)
        for row in self.rows:
            for job in row.jobs_passed_after(-1):
                jobs[job.at.date(), job.platform, job.rerun].append((job, row))
        totals: Counter[tuple[date, str, bool]] = Counter()
        for daily in self.history.days:
            totals[daily.day, daily.platform, bool(daily.rerun)] += daily.passed
        for key, passed_in in jobs.items():
            left = max(totals[key] - len(passed_in), 0)
            for job, row in sorted(passed_in, key=lambda pair: pair[0].at):
                if taken := min(left, job.repeats - 1):
                    row.repeats[self.trunk.run_of[job.key]] += taken
                    left -= taken
            # ClickHouse names only a day's newest jobs, so they stand for the others.
            midnight = datetime.combine(key[0], time.min, UTC)
            first_run = self.trunk.run_at(midnight - timedelta(seconds=1)) + 1
            for number, (_, row) in enumerate(passed_in if left else ()):
                row.repeats[first_run] += (left + number) // len(passed_in)


def steps_of(
    failed: Mapping[int, int], passed: Mapping[int, int], blame: Mapping[int, float], trunk: Trunk
) -> dict[int, Step]:
    """Return a step for each run with a failure, and a few for each stretch of passes, each by its last run."""
    runs = sorted(failed.keys() | passed.keys())
    passes = [0, *accumulate(map(passed.get, runs, repeat(0)))]
    steps, done = {}, 0
    for end in _ends(len(runs), [bisect_left(runs, run) for run in sorted(failed)]):
        previous, run = runs[max(done - 1, 0)], runs[end - 1]
        commits = min(trunk.commits[run] - trunk.commits[previous], end - done)
        if end - done == 1:
            commits = int(trunk.runs[run].revision != trunk.runs[previous].revision)
        days = trunk.days[run] - trunk.days[previous]
        steps[run] = Step(days, commits, failed.get(run, 0), passes[end] - passes[done], blame.get(run, 1))
        done = end
    return steps


def _ends(length: int, failing: Sequence[int]) -> list[int]:
    """Return where each step ends. Steps are short beside a failure, where a change is likeliest."""
    ends = {length, *failing, *(index + 1 for index in failing)}
    for start, stop in zip([0, *(index + 1 for index in failing)], [*failing, length], strict=True):
        reach = 1
        while 2 * reach <= stop - start:
            ends.update((start + reach, stop - reach))
            reach *= _GROWTH
    return sorted(ends - {0})

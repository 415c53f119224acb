"""Where a failure could have happened: the jobs that it did happen in, and those that stand for them."""

from collections.abc import Collection, Sequence

from sitegen.core.jobs import JobId
from sitegen.model import Job, TestSet
from sitegen.report.evidence.history import Failure
from sitegen.report.evidence.outcomes import Outcomes, Row


class Places:
    """Evidence holds where it was gathered, so only the passes in `counted` say anything of these failures."""

    def __init__(
        self, failures: Sequence[Failure], outcomes: Outcomes, earlier: Collection[Row] = ()
    ) -> None:
        """`earlier` has the rows of failures that have left the history."""
        self._outcomes = outcomes
        self._hit = list(dict.fromkeys([*earlier, *map(outcomes.row_of, failures)]))
        self._failed_last = max((failure.job.at for failure in failures), default=None)
        platforms = {row.series.platform for row in self._hit} or outcomes.history.platforms
        here = [row for row in outcomes.rows if row.series.platform in platforms and not row.series.is_queued]
        alone = {row for row in here if _runs_alone(row, failures, outcomes)}
        # For each job that is still run, under whatever name, the rows whose passes count there.
        self.stand_ins: dict[Row, list[Row]] = {}
        for hit in self._hit:
            others = [
                row for row in here if row is not hit and row not in alone and self._stands_for(row, hit)
            ]
            successors = (row for row in others if not row.series.rerun)
            if not all(outcomes.trunk.is_dropped(row.series) for row in (hit, *successors)):
                self.stand_ins[hit] = others if hit in alone else [hit, *others]
        counted = [row for rows in self.stand_ins.values() for row in rows]
        if not self.stand_ins:  # no such job is known, so any will do
            counted = [row for row in here if row not in alone]
        self.counted = list(dict.fromkeys(counted))
        self.rows = list(dict.fromkeys([*self._hit, *counted]))
        self.alone = [row for row in here if row in alone]

    def _stands_for(self, row: Row, hit: Row) -> bool:
        series, failed = row.series, hit.series
        if series.platform != failed.platform or (row.project and hit.project not in ("", row.project)):
            return False
        if series.id == failed.id or (
            series.rerun and series.id.in_any_workflow == failed.id.in_any_workflow
        ):
            return True
        if series.rerun and row in self._hit:
            return True  # it has shown that it can see this failure
        is_unplaced = not (series.name and failed.name and failed.tests)
        if not (series.rerun or failed.rerun or is_unplaced or series.succeeds(failed)):
            return False
        if series.is_named_anew_like(failed):
            return True
        failing = [each.series.id for each in self._hit if each.series.platform == failed.platform]
        if all(series.id.has_other_version(job) for job in (failing if series.rerun else [failed.id])):
            return False
        return all(_is_nearer(series.id, failing, spared) for spared in self._spared(failed.platform))

    def _spared(self, platform: str) -> list[JobId]:
        """Return the ordinary jobs that had run the test by its last failure, and never had one."""
        hit = {row.series.name for row in self._hit}
        return [
            series.id
            for series in (row.series for row in self._outcomes.rows)
            if series.platform == platform and not series.rerun and series.name not in ("", *hit)
            if not self._failed_last or series.jobs[0].at <= self._failed_last
        ]


def _is_nearer(job: JobId, failing: list[JobId], spared: JobId) -> bool:
    """Return whether a job's name has what tells all the failing jobs from one that never failed, if anything does."""
    telling = set.intersection(*(each.words for each in failing)) - spared.words
    return not telling or not telling.isdisjoint(job.words)


def _runs_alone(row: Row, failures: Sequence[Failure], outcomes: Outcomes) -> bool:
    """Return whether the job runs the test without the others that it has always failed among.

    One of those may be what makes it fail, unless it has passed on a retry after them.
    """
    latest = row.series.jobs[row.passed.rfind(1)]
    if not failures or not (latest.rerun or latest.repeats > 1):
        return False
    own = int(TestSet().adding(outcomes.history.result_ids))

    def others_in(job: Job) -> int:
        return int(outcomes.trunk.passed_in(job) or 0) & ~own

    if any(each.recovered and not each.was_retried_alone for each in failures):
        return False
    if any(failure.job.rerun or not others_in(failure.job) for failure in failures):
        return False
    company = others_in(failures[-1].job)
    return (others_in(latest) & company).bit_count() * 2 < company.bit_count()

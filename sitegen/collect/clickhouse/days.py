"""Reading one day of results into the store. Reading it again counts nothing twice."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import TypeVar

from sitegen.collect.clickhouse import queries
from sitegen.collect.clickhouse.queries import Wanted
from sitegen.collect.clickhouse.server import Server
from sitegen.collect.context import Context
from sitegen.model import FailedAttempts, Job, Results
from sitegen.runners import TestKey
from sitegen.store.database import from_day, from_seconds

Row = TypeVar("Row")
JobGroup = tuple[str, bool]  # a platform, and whether its jobs rerun disabled tests

DAY = 86_400


class DayReader:
    def __init__(self, server: Server, context: Context, day: int) -> None:
        self._server, self._context, self._day = server, context, day
        self._span = {"start": day * DAY, "end": (day + 1) * DAY}
        self._key_prefix = f"clickhouse/{day}/"
        self._recorder = context.store.summary_recorder(
            context.now, context.config.history.samples, context.signature_ids
        )

    def read_failures(self) -> None:
        """And the skips that cite an issue: both decide which tests matter."""
        count = 0
        with self._context.recording(self._recorder):
            self._recorder.drop_failures(self._key_prefix)
            for row in self._rows(queries.FAILURES, queries.FailureRow):
                count += 1
                test = TestKey(row.suite, row.name, row.file)
                failed = [FailedAttempts(test, text, times, row.passes > 0) for text, times in row.texts]
                if job := self._jobs.get(row.job_id):
                    results = self._context.with_sketches(Results(failed=failed))
                    self._recorder.add_failures(job, results.failed)
                    self._recorder.add_passes(job, {test: row.passes} if row.passes else {})
            for skip in self._rows(queries.SKIPS, queries.SkipRow):
                if job := self._jobs.get(skip.job_id):
                    self._recorder.add_skip(job, TestKey(skip.suite, skip.name, skip.file), skip.message)
        if count == queries.FAILURES_KEPT:
            source = f"ClickHouse, {from_day(self._day)}"
            self._context.reject(source, f"all but its newest {count:,} failures")

    def read_totals(self, wanted: Wanted) -> None:
        suffix = queries.DTYPE_SUFFIX if self._context.convention.pytorch_runner else ""
        for batch in wanted.batches():
            passes: dict[str, dict[TestKey, int]] = defaultdict(dict)
            with self._context.recording(self._recorder):
                for row in self._rows(queries.TOTALS, queries.TotalRow, suffix=suffix, **batch):
                    if not row.job_group:  # its job arrived after the list of jobs; the next sync has it
                        continue
                    test = TestKey(row.suite, row.name, row.file)
                    counts = row.passed, row.failed, row.skipped
                    self._recorder.set_total(self._day, test, *self._groups[row.job_group - 1], counts)
                    for _, job_id, times in row.passed_in:
                        passes[job_id][test] = times
                for job_id in sorted(passes.keys() & self._jobs.keys()):
                    self._recorder.add_passes(self._jobs[job_id], passes[job_id])

    def _rows(self, query: str, kind: type[Row], **parameters: object) -> Iterator[Row]:
        if not self._jobs:
            return iter(())
        groups = [self._groups.index(group) + 1 for group in self._group_of_kind.values()]
        kinds = list(self._group_of_kind)
        return self._server.rows(query, kind, kinds=kinds, job_groups=groups, **self._span, **parameters)

    @cached_property
    def _job_rows(self) -> list[queries.JobRow]:
        return list(self._server.rows(queries.JOBS, queries.JobRow, **self._span))

    @cached_property
    def _group_of_kind(self) -> dict[int, JobGroup]:
        names = {row.kind: (row.name, row.workflow) for row in self._job_rows}
        context = self._context
        return {kind: (context.platform_of(each), context.is_rerun(*each)) for kind, each in names.items()}

    @cached_property
    def _groups(self) -> list[JobGroup]:
        return sorted(set(self._group_of_kind.values()))

    @cached_property
    def _jobs(self) -> dict[str, Job]:
        return {row.id: self._job(row) for row in self._job_rows}

    def _job(self, row: queries.JobRow) -> Job:
        platform, rerun = self._group_of_kind[row.kind]
        return Job(
            key=self._key_prefix + row.id.encode().hex(),  # an id may be any text
            at=from_seconds(row.at),
            name=row.name,
            workflow=row.workflow,
            commit=row.commit,
            run=row.run,
            attempt=row.attempt,
            url=row.url if row.url.startswith(("https://", "http://")) else "",
            platform=platform,
            rerun=rerun,
        )

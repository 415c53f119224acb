"""Reading one run: its jobs, the reports in its artifacts, and the logs of failures that no report explains."""

from collections.abc import Callable, Container
from datetime import datetime
from functools import partial
from typing import IO

from msgspec import structs

from sitegen.collect.actions.artifacts import maker_among, may_be_a_copy, may_hold_reports, possible_makers
from sitegen.collect.actions.reports import Report, reports_in
from sitegen.collect.context import Context, content_digest
from sitegen.collect.logs import results_in_log, without_reported
from sitegen.conventions.platforms import without_shard
from sitegen.errors import UnreadableError
from sitegen.github import NotFoundError
from sitegen.github import actions as api
from sitegen.model import MERGE_QUEUE, OTHER_PLATFORM, Job
from sitegen.store.runs import KnownRun, Outcome


class RunReader:
    """Each download is committed with its results, so a run can be left half read and taken up again."""

    def __init__(self, reader: api.ActionsReader, context: Context) -> None:
        self._reader, self._context = reader, context
        self._runs = context.store.runs
        self._recorder = context.recorder()
        self._max_bytes = context.config.actions.max_download_mb << 20

    def read(self, run: KnownRun, only: Container[str] | None = None) -> bool:
        """Returns whether it had a job to read.

        `only`: the names of the jobs that are wanted, without shards. If it has others, the run stays unread.
        """
        try:
            listed = self._reader.jobs(run.id)
            all_jobs = [job for job in listed if job.status == "completed" and job.conclusion != "skipped"]
            jobs = [job for job in all_jobs if only is None or without_shard(job.name) in only]
            is_whole = len(jobs) == len(all_jobs)
            artifacts = self._reader.artifacts(run.id) if jobs or is_whole else []
        except NotFoundError:  # runs expire, and can be deleted
            self._runs.mark_read(run)
            return False
        if not is_whole:
            artifacts = [
                each for each in artifacts if any(job in jobs for job in possible_makers(each, all_jobs))
            ]
        with self._context.recording(self._recorder):
            for job in jobs:
                self._recorder.add_job(self._job(run, job))
        done, patterns = self._runs.downloads(run), self._context.config.actions.artifacts
        for artifact in sorted(artifacts, key=may_be_a_copy):
            key, label = f"artifact/{artifact.id}", f"run {run.id}, artifact {artifact.name}"
            if key not in done and may_hold_reports(artifact.name, patterns):
                read = partial(self._read_artifact, run, artifact, all_jobs, label)
                self._download(run, key, label, run.url, read)
        for job in jobs:
            key, label = f"log/{job.id}", f"run {run.id}, the log of {job.name}"
            is_due = job.conclusion in api.FAILED and key not in done
            if is_due and not self._recorder.failures_reported(self._job(run, job).key):
                self._download(run, key, label, job.html_url or run.url, partial(self._read_log, run, job))
        if is_whole:
            self._runs.mark_read(run)
        return bool(jobs)

    def _download(self, run: KnownRun, key: str, label: str, url: str, read: Callable[[], None]) -> None:
        outcome: Outcome = "read"
        with self._context.recording(self._recorder):
            try:
                read()
            except NotFoundError:
                outcome = "expired"
            except UnreadableError as error:
                self._context.reject(label, str(error), url)
                outcome = "unreadable"
            self._runs.mark_downloaded(run, key, outcome)

    def _read_log(self, run: KnownRun, job: api.Job) -> None:
        with self._reader.download_log(job, self._max_bytes) as file:
            digest, results = content_digest(file), results_in_log(file, failed=True)
        # A report of unknown origin may hold this job's failures already.
        results = without_reported(results, self._recorder.failures_reported(f"actions/{run.id}/artifact/"))
        results = self._context.with_root(self._context.with_sketches(results), [job.name])
        self._recorder.add(self._job(run, job), digest, results, is_report=False)

    def _read_artifact(self, run: KnownRun, artifact: api.Artifact, jobs: list[api.Job], label: str) -> None:
        if artifact.expired:
            raise NotFoundError("The artifact has expired.")
        if artifact.size_in_bytes > self._max_bytes:
            raise UnreadableError(f"it is larger than actions.max_download_mb ({self._max_bytes >> 20})")
        makers = possible_makers(artifact, jobs)
        from_rerun_job = bool(makers) and all(self._context.is_rerun(job.name) for job in makers)
        rerun = from_rerun_job or self._context.is_rerun(run.workflow, artifact.name)
        with self._reader.download_artifact(artifact, self._max_bytes) as file:
            reports = self._reports_in(file, label, run, rerun=rerun)
        has_failures = any(not each.recovered for report in reports for each in report.results.failed)
        if maker := maker_among(makers, artifact, has_failures=has_failures):
            job = self._named_by(self._job(run, maker), artifact)
        else:
            job = self._stand_in(run, artifact, makers)
        for member, digest, unplaced in reports:
            if not (may_be_a_copy(artifact) and self._recorder.has_report(f"actions/{run.id}/", digest)):
                results = self._context.with_root(unplaced, [member, artifact.name, job.name])
                self._recorder.add(structs.replace(job, rerun=results.rerun), digest, results)

    def _reports_in(self, file: IO[bytes], label: str, run: KnownRun, *, rerun: bool) -> list[Report]:
        reports = reports_in(file, label, partial(self._context.reject, url=run.url), rerun=rerun)
        return [each._replace(results=self._context.with_sketches(each.results)) for each in reports]

    def _job(self, run: KnownRun, job: api.Job) -> Job:
        return structs.replace(
            _job_of(run, f"{job.id}/", job.name, job.started_at),
            attempt=job.run_attempt,
            url=job.html_url or run.url,
            platform=self._context.platform_of([job.name, *job.labels]),
            rerun=self._context.is_rerun(job.name, run.workflow),
            conclusion=job.conclusion or "",
            ended_at=job.completed_at,
        )

    def _stand_in(self, run: KnownRun, artifact: api.Artifact, makers: list[api.Job]) -> Job:
        """For the job that made it, where that cannot be told."""
        platforms = [self._job(run, job).platform for job in makers]
        agreed = platforms[:1] if len(set(platforms)) == 1 else []
        job = _job_of(run, f"artifact/{artifact.id}", artifact.name, artifact.created_at)
        return structs.replace(job, platform=self._context.platform_of([artifact.name, *agreed]))

    def _named_by(self, job: Job, artifact: api.Artifact) -> Job:
        """An artifact's name can say more than its job's: one job may test on several platforms."""
        platform = self._context.platform_of([job.name, artifact.name])
        if platform in (job.platform, OTHER_PLATFORM):
            return job
        return structs.replace(job, key=job.key + platform, platform=platform)


def _job_of(run: KnownRun, key: str, name: str, started_at: datetime | None) -> Job:
    key, at = f"actions/{run.id}/{key}", started_at or run.created_at
    origin = run.workflow, run.commit, str(run.id), run.attempt, run.url
    return Job(key, at, name, *origin, trunk=run.event != MERGE_QUEUE, event=run.event, pull=run.pull)

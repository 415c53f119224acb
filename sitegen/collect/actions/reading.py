"""Reading one run: its jobs, the reports in its artifacts, and the logs of failures that no report explains."""

from typing import IO

from msgspec import structs

from sitegen.collect.actions.artifacts import job_of, may_hold_reports
from sitegen.collect.archives import is_zip, walk_zip
from sitegen.collect.context import Context, content_digest
from sitegen.collect.junit import ForeignXmlError, read_junit
from sitegen.collect.logs import results_in_log
from sitegen.errors import UnreadableError
from sitegen.github import NotFoundError
from sitegen.github import actions as api
from sitegen.model import OTHER_PLATFORM, Job
from sitegen.store.runs import KnownRun, Outcome


class RunReader:
    """Each download is committed with its results, so a run can be left half read and taken up again."""

    def __init__(self, reader: api.ActionsReader, context: Context) -> None:
        self._reader, self._context = reader, context
        self._runs = context.store.runs
        self._recorder = context.recorder()
        self._max_bytes = context.config.actions.max_download_mb << 20

    def read(self, run: KnownRun) -> None:
        try:
            jobs = [job for job in self._reader.jobs(run.id) if job.conclusion != "skipped"]
            artifacts = self._reader.artifacts(run.id)
        except NotFoundError:  # runs expire, and can be deleted
            self._runs.mark_read(run)
            return
        jobs = [job for job in jobs if job.status == "completed"]
        with self._context.recording(self._recorder):
            for job in jobs:
                self._recorder.add_job(self._job(run, job))
        explained = self._read_artifacts(run, artifacts, jobs)
        done = self._runs.downloads(run)
        for job in jobs:
            key = f"log/{job.id}"
            if job.conclusion in api.FAILED and job.id not in explained and key not in done:
                with self._context.recording(self._recorder):
                    # A report of unknown origin may hold this job's tests already.
                    self._runs.mark_downloaded(
                        run, key, self._read_log(run, job, with_tests=None not in explained)
                    )
        self._runs.mark_read(run)

    def _read_artifacts(
        self, run: KnownRun, artifacts: list[api.Artifact], jobs: list[api.Job]
    ) -> set[int | None]:
        """Returns the ids of the jobs whose reports hold a failure, with None for a job that is unknown."""
        done, explained = self._runs.downloads(run), set()
        for artifact in sorted(artifacts, key=lambda artifact: artifact.id):
            if not may_hold_reports(artifact.name, self._context.config.actions.artifacts):
                continue
            key, maker = f"artifact/{artifact.id}", job_of(artifact, jobs)
            if key not in done:
                with self._context.recording(self._recorder):
                    done[key] = self._read_artifact(run, artifact, maker)
                    self._runs.mark_downloaded(run, key, done[key])
            if done[key] == "failures":
                explained.add(maker.id if maker else None)
        return explained

    def _read_log(self, run: KnownRun, job: api.Job, *, with_tests: bool) -> Outcome:
        try:
            with self._reader.download_log(job, self._max_bytes) as file:
                digest, results = (
                    content_digest(file),
                    results_in_log(file, failed=True, with_tests=with_tests),
                )
        except NotFoundError:
            return "expired"
        except UnreadableError as error:
            self._context.reject(f"run {run.id}, the log of {job.name}", str(error), job.html_url or run.url)
            return "unreadable"
        self._recorder.add(self._job(run, job), digest, results, is_report=False)
        return "read"

    def _read_artifact(self, run: KnownRun, artifact: api.Artifact, maker: api.Job | None) -> Outcome:
        label = f"run {run.id}, artifact {artifact.name}"
        job = self._job(run, maker) if maker else self._job_of_artifact(run, artifact)
        if artifact.expired:
            return "expired"
        try:
            if artifact.size_in_bytes > self._max_bytes:
                raise UnreadableError(f"it is larger than actions.max_download_mb ({self._max_bytes >> 20})")
            with self._reader.download_artifact(artifact, self._max_bytes) as file:
                return self._read_reports(file, label, self._named_by(job, artifact))
        except NotFoundError:
            return "expired"
        except UnreadableError as error:
            self._context.reject(label, str(error), run.url)
            return "unreadable"

    def _read_reports(self, file: IO[bytes], label: str, job: Job) -> Outcome:
        has_failures: list[bool] = []
        foreign: list[tuple[str, UnreadableError]] = []

        def add(content: IO[bytes], _: str) -> None:
            digest = content_digest(content)
            results = read_junit(content, rerun=job.rerun).results
            self._recorder.add(structs.replace(job, rerun=results.rerun), digest, results)
            has_failures.append(any(not failure.recovered for failure in results.failed))

        def reject(member: str, error: UnreadableError) -> None:
            if isinstance(error, ForeignXmlError):
                foreign.append((member, error))
            else:
                self._context.reject(member, str(error), job.url)

        head = file.read(4)
        file.seek(0)
        if is_zip(head):
            walk_zip(file, label, lambda name: name.lower().endswith(".xml"), add, reject)
        else:
            add(file, label)
        # Other XML beside the reports, such as coverage, is ordinary.
        for member, error in foreign[:1] if not has_failures else ():
            self._context.reject(member, str(error), job.url)
        return "failures" if any(has_failures) else "read"

    def _job(self, run: KnownRun, job: api.Job) -> Job:
        return Job(
            key=f"actions/{run.id}/{job.id}",
            at=job.started_at or run.created_at,
            name=job.name,
            workflow=run.workflow,
            commit=run.commit,
            run=str(run.id),
            attempt=job.run_attempt,
            url=job.html_url or run.url,
            platform=self._context.platform_of([job.name, *job.labels]),
            rerun=self._context.is_rerun(job.name, run.workflow),
            conclusion=job.conclusion or "",
        )

    def _job_of_artifact(self, run: KnownRun, artifact: api.Artifact) -> Job:
        """A stand-in for the job that made it, where that cannot be told."""
        return Job(
            key=f"actions/{run.id}/artifact/{artifact.id}",
            at=artifact.created_at or run.created_at,
            name=artifact.name,
            workflow=run.workflow,
            commit=run.commit,
            run=str(run.id),
            attempt=run.attempt,
            url=run.url,
            platform=self._context.platform_of([artifact.name]),
            rerun=self._context.is_rerun(run.workflow),
        )

    def _named_by(self, job: Job, artifact: api.Artifact) -> Job:
        """An artifact's name can say more than its job's: one job may test on several platforms."""
        platform = self._context.platform_of([job.name, artifact.name])
        if platform not in (job.platform, OTHER_PLATFORM):
            job = structs.replace(job, key=f"{job.key}/{platform}", platform=platform)
        return structs.replace(job, rerun=job.rerun or self._context.is_rerun(artifact.name))

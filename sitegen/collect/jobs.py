"""From the jobs of an Actions run to their results, for trunk and for pull requests.

A job's reports come first, and its log only for what no report explains. GitHub records neither which
artifacts hold reports nor which job made each, so both are worked out here.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from fnmatch import fnmatchcase
from functools import partial
from typing import IO, NamedTuple

from msgspec import structs

from sitegen.collect.archives import ZipWalk, is_zip
from sitegen.collect.context import Context
from sitegen.collect.gated import GATE_ARTIFACT, GatedTests
from sitegen.collect.go_events import is_go_events
from sitegen.collect.results import JobReports, ResultFile, load_log, load_report, without_reported
from sitegen.collect.xml_reports import XML_SUFFIXES, ForeignXmlError
from sitegen.core.jobs import OTHER_PLATFORM, canonical_platform
from sitegen.errors import UnreadableError
from sitegen.github import NotFoundError
from sitegen.github import actions as api
from sitegen.model import MERGE_QUEUE, Job, queued_pull
from sitegen.redaction import redact
from sitegen.store.runs import KnownRun

PULL_REQUEST = "pull_request"  # GitHub's event

# The first of these to match decides. A name that matches none is worth a look.
_CLUES = (
    (r"[jx]unit|surefire|failsafe|\btrx\b|results?\b", True),
    (r"\b(?:wheels?|whl|s?dist|docs?|site|pages|html|screenshots|videos|traces|jsons|sitegen)\b", False),
    (r"(?<!la)test", True),
    (r"\b(?:coverage|l?cov|sbom|sarif)\b", False),
    (r"report|xml", True),
    (
        r"\b(?:bin|binar(?:y|ies)|exe|apk|jar|deb|build|docker\w*|images?|packages?|bundle|installer)\b",
        False,
    ),
    (r"\b(?:release|logs?|cache|symbols|tar|tgz)\b", False),
)
_MERGED = re.compile(r"(?<![a-z])(?:all|merged|combined)(?![a-z])", re.IGNORECASE)
_SAYS_NOTHING = {"test", "result", "report", "junit", "xml", "trx"}
_ATTEMPT = re.compile(r"attempt[\W_]?(\d{1,4})", re.IGNORECASE)
_UPLOAD_SLACK = timedelta(seconds=5)

_JSON = (".json", ".jsonl")

# The names of the tests that fail in the reports read so far, of the jobs whose keys start so.
Reported = Callable[[str], set[str]]


class Download(NamedTuple):
    """An artifact or a log. It costs a request only once `read` is called."""

    key: str
    label: str
    url: str
    read: Callable[[], tuple[Job, list[ResultFile]]]
    may_be_a_copy: bool = False  # of other artifacts, merged into one


@dataclass
class JobReader:
    actions: api.ActionsReader
    context: Context
    run: KnownRun
    jobs: list[api.Job]  # all that may have made an artifact
    max_bytes: int
    reject: Callable[[str, str], None] = lambda name, reason: None  # of a file in an artifact
    every_report: bool = False  # as for `results_in_log`
    _gated: GatedTests = field(default_factory=GatedTests, init=False)
    _unread_of_gate: list[api.Artifact] = field(default_factory=list, init=False)

    def downloads(
        self, failed: Sequence[api.Job], artifacts: Sequence[api.Artifact], reported: Reported
    ) -> Iterator[Download]:
        """Yield the artifacts that may hold reports, then the log of each failed job that none has explained."""
        run = self.run
        self._unread_of_gate = list(filter(_is_from_gate, artifacts))
        gated = {job.id for each in self._unread_of_gate for job in possible_makers(each, self.jobs)}
        for artifact in sorted(artifacts, key=lambda each: (not _is_from_gate(each), _may_be_a_copy(each))):
            if may_hold_reports(artifact.name, self.context.config.actions.artifacts):
                key, read = f"artifact/{artifact.id}", partial(self._read_artifact, artifact)
                yield Download(key, self._label(artifact), run.url, read, _may_be_a_copy(artifact))
        for job in failed:
            # Behind the gate, a reported failure may be muted, and so no reason for the job's.
            if job.id in gated or not reported(self.job(job).key):
                key, label = f"log/{job.id}", f"run {run.id}, the log of {job.name}"
                yield Download(key, label, job.html_url or run.url, partial(self._read_log, job, reported))

    def job(self, job: api.Job) -> Job:
        return structs.replace(
            self.in_run(f"{job.id}/", job.name, job.started_at),
            attempt=job.run_attempt,
            url=job.html_url or self.run.url,
            platform=self.context.platform_of([job.name, *job.labels]),
            rerun=self.context.is_rerun(job.name, self.run.workflow),
            conclusion=job.conclusion or "",
            ended_at=job.completed_at,
        )

    def in_run(self, key: str, name: str, started_at: datetime | None) -> Job:
        """Return a job with only what its run says of it."""
        run = self.run
        key, at = f"actions/{run.id}/{key}", started_at or run.created_at
        origin = run.workflow, run.commit, str(run.id), run.attempt, run.url
        is_trunk = run.event not in (MERGE_QUEUE, PULL_REQUEST)
        return Job(key, at, redact(name), *origin, trunk=is_trunk, event=run.event, pull=run.pull)

    def _read_log(self, job: api.Job, reported: Reported) -> tuple[Job, list[ResultFile]]:
        with self.actions.download_log(job, self.max_bytes) as file:
            log = load_log(file, job.name, failed=True, every_report=self.every_report)
        if job.conclusion == "cancelled" and not self.every_report:  # on trunk, being stopped is no error
            log.results.failed = [each for each in log.results.failed if each.test]
        # A report of unknown origin may hold this job's failures already.
        counted = reported(self.job(job).key) | reported(f"actions/{self.run.id}/artifact/")
        log.results = without_reported(log.results, counted)
        log.results = self.context.with_root(log.results, [job.name])
        return self.job(job), [log]

    def _label(self, artifact: api.Artifact) -> str:
        return f"run {self.run.id}, artifact {artifact.name}"

    def _read_artifact(self, artifact: api.Artifact) -> tuple[Job, list[ResultFile]]:
        if artifact in self._unread_of_gate:
            self._unread_of_gate.remove(artifact)
        if artifact.expired:
            raise NotFoundError("The artifact has expired.")
        if artifact.size_in_bytes > self.max_bytes:
            raise UnreadableError(f"it is larger than actions.max_download_mb ({self.max_bytes >> 20})")
        makers = possible_makers(artifact, self.jobs)
        from_rerun_job = bool(makers) and all(self.context.is_rerun(job.name) for job in makers)
        rerun = from_rerun_job or self.context.is_rerun(self.run.workflow, artifact.name)
        with self.actions.download_artifact(artifact, self.max_bytes) as file:
            reports = self._reports_in(file, self._label(artifact), rerun=rerun)
        for report in reports:  # the gate passes on the reports of runners that it does not know
            report.is_from_gate |= _is_from_gate(artifact)
        failures = (each for report in reports for each in report.results.failed)
        has_failures = any(not (each.recovered or each.is_muted) for each in failures)
        if maker := maker_among(makers, artifact, has_failures=has_failures):
            job, makers = self._named_by(self.job(maker), artifact), [maker]
        else:
            job = self._stand_in(artifact, makers)
        for report in reports:
            report.results = self.context.with_root(report.results, [report.name, artifact.name, job.name])
        self._count_once(reports, makers)
        return job, reports

    def _count_once(self, reports: list[ResultFile], makers: list[api.Job]) -> None:
        """Take the tests that the gate has reported in a job out of that job's other reports."""
        jobs = [self.job(maker).key for maker in makers]
        for report in reports:
            if report.is_from_gate:
                self._gated.add(jobs, report.results)
        if not (others := [report for report in reports if not report.is_from_gate]):
            return
        for earlier in list(self._unread_of_gate):  # an earlier sync has recorded these
            if any(maker in makers for maker in possible_makers(earlier, self.jobs)):
                with suppress(NotFoundError, UnreadableError):
                    self._read_artifact(earlier)
        for report in others:
            report.results = self._gated.taken_from(report.results, jobs)

    def _reports_in(self, file: IO[bytes], label: str, *, rerun: bool) -> list[ResultFile]:
        reports: list[ResultFile] = []
        once_each = JobReports(reports.append)
        foreign: list[tuple[str, str]] = []

        def add(content: IO[bytes], name: str) -> None:
            if not name.lower().endswith(_JSON) or is_go_events(content):
                once_each.add(
                    load_report(content, name.removeprefix(label).lstrip("/:! ") or label, rerun=rerun)
                )

        def skip(member: str, error: UnreadableError) -> None:
            if isinstance(error, ForeignXmlError):
                foreign.append((member, str(error)))
            else:
                self.reject(member, str(error))

        if is_zip(file):
            ZipWalk((*XML_SUFFIXES, *_JSON), add, skip).walk(file, label)
        else:
            add(file, label)
        once_each.finish()
        # Other XML beside the reports, such as coverage, is ordinary.
        if foreign and not reports:
            self.reject(*foreign[0])
        return reports

    def _stand_in(self, artifact: api.Artifact, makers: list[api.Job]) -> Job:
        """Return a job in place of the one that made the artifact, where that cannot be told."""
        platforms = [self.job(job).platform for job in makers]
        agreed = platforms[:1] if len(set(platforms)) == 1 else []
        job = self.in_run(f"artifact/{artifact.id}", artifact.name, artifact.created_at)
        return structs.replace(job, platform=self.context.platform_of([artifact.name, *agreed]))

    def _named_by(self, job: Job, artifact: api.Artifact) -> Job:
        """Return the job on the platform that the artifact names, since one job may test on several."""
        platform = self.context.platform_of([job.name, artifact.name])
        if platform in (job.platform, OTHER_PLATFORM) or _is_from_gate(artifact):
            return job
        return structs.replace(job, key=job.key + platform, platform=platform)


def known_run(actions: api.ActionsReader, run: api.Run) -> KnownRun:
    pull = queued_pull(run.head_branch or "")
    if run.event == PULL_REQUEST:  # its branch may have any name
        pull = run.pull_requests[0].number if run.pull_requests else None
    conclusion = (run.conclusion or "unknown") if run.status == "completed" else None
    return KnownRun(
        run.id,
        run.created_at,
        actions.workflow_name(run),
        run.head_sha,
        run.html_url,
        run.event,
        conclusion,
        run.run_attempt,
        run.is_of_a_revert,
        pull,
    )


def may_hold_reports(name: str, patterns: Sequence[str]) -> bool:
    """Return whether an artifact is worth a download: by default, unless it is plainly something else."""
    if name.startswith(GATE_ARTIFACT):
        return True
    if patterns:
        return any(fnmatchcase(name, pattern) for pattern in patterns)
    words = " ".join(re.findall(r"[a-z]+", name.lower()))
    return next((may_hold for clue, may_hold in _CLUES if re.search(clue, words)), True)


def possible_makers(artifact: api.Artifact, jobs: Sequence[api.Job]) -> list[api.Job]:
    """Return the jobs that may have made it: by an id in its name, else by attempt, time and shared words."""
    numbers = set(re.findall(r"\d+", artifact.name))
    if by_id := [job for job in jobs if job.id > 9999 and str(job.id) in numbers]:
        return by_id[:1]
    candidates = list(jobs)
    if attempt := _ATTEMPT.search(artifact.name):
        candidates = [job for job in candidates if job.run_attempt == int(attempt[1])] or candidates
    candidates = [job for job in candidates if _was_running(job, artifact)] or candidates
    words = _words(_ATTEMPT.sub("", artifact.name)) - _SAYS_NOTHING

    def fit(job: api.Job) -> tuple[int, int]:
        return len(words & _words(job.name)), len(words & _words(" ".join(job.labels)))

    best_fit = max(map(fit, candidates), default=None)
    return [job for job in candidates if fit(job) == best_fit]


def maker_among(jobs: list[api.Job], artifact: api.Artifact, *, has_failures: bool) -> api.Job | None:
    """Return the one that made it. Failures come from a job that failed, and any report from one that tests."""
    if uploaded := artifact.created_at:
        jobs = [job for job in jobs if job.started_at and job.started_at <= uploaded] or jobs
    if has_failures:
        jobs = [job for job in jobs if job.conclusion in api.FAILED] or jobs
    jobs = [job for job in jobs if "test" in job.name.lower().replace("latest", "")] or jobs
    if len({job.name for job in jobs}) != 1:
        return None
    return max(jobs, key=lambda job: job.run_attempt)


def _is_from_gate(artifact: api.Artifact) -> bool:
    return artifact.name.startswith(GATE_ARTIFACT)


def _may_be_a_copy(artifact: api.Artifact) -> bool:
    return bool(_MERGED.search(artifact.name)) and not _is_from_gate(artifact)


def _was_running(job: api.Job, artifact: api.Artifact) -> bool:
    if not (job.started_at and (uploaded := artifact.created_at)):
        return False
    return job.started_at <= uploaded <= (job.completed_at or uploaded) + _UPLOAD_SLACK


def _words(name: str) -> set[str]:
    words = re.findall(r"[a-z]+|\d+(?:\.\d+)*", name.lower())
    return {canonical_platform(word).removesuffix("s") for word in words}

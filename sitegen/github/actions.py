"""GitHub Actions: one repository's runs, jobs, artifacts and logs, and the run that sitegen is a step of."""

import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import PurePosixPath
from typing import IO, NamedTuple, TypeVar

from msgspec import Raw, Struct

from sitegen.config.schema import GitHubSettings
from sitegen.errors import UsageError
from sitegen.feedback import Feedback
from sitegen.github.client import PAGE_SIZE, Credentials, GitHub
from sitegen.github.issues import IssueReader
from sitegen.github.replies import NotFoundError
from sitegen.model import Repository, iso

T = TypeVar("T")

_MOST_RUNS_LISTED = 1000
_MOST_ARTIFACT_PAGES = 10
_ONLY_ON_DEFAULT_BRANCH = ("schedule", "issues", "workflow_run")
_REVERT = re.compile(r'(?im)^(?:revert\b|back out "|this reverts commit)')
STORE_CACHES = "sitegen-store-"  # how the keys start under which 0.2 kept the store
FAILED = ("failure", "timed_out")


class _Name(Struct):
    full_name: str


class _Branch(Struct):
    name: str


class _Commit(Struct):
    message: str = ""


class _Pull(Struct):
    number: int


class Workflow(Struct):
    id: int
    name: str
    path: str
    state: str = "active"


class Run(Struct):
    id: int
    event: str
    head_sha: str
    html_url: str
    created_at: datetime
    workflow_id: int = 0
    name: str | None = None
    path: str = ""
    head_branch: str | None = None
    head_repository: _Name | None = None
    head_commit: _Commit | None = None
    status: str | None = None
    conclusion: str | None = None
    run_attempt: int = 1
    pull_requests: list[_Pull] | None = None  # only open ones, and never a fork's

    @property
    def source(self) -> str:
        return f"{self.head_repository.full_name if self.head_repository else ''}:{self.head_branch}"

    def is_on_default_branch_of(self, repository: Repository) -> bool:
        """Return whether it ran on that repository's trunk. A fork's branch can be called main too."""
        home = self.head_repository.full_name if self.head_repository else ""
        if home.lower() != repository.name.lower():
            return False
        return self.event in _ONLY_ON_DEFAULT_BRANCH or repository.is_trunk(self.head_branch, self.created_at)

    @property
    def is_of_a_revert(self) -> bool:
        return bool(self.head_commit and _REVERT.search(self.head_commit.message))

    @property
    def file(self) -> str:
        return self.path.partition("@")[0].rpartition("/")[2]


class Job(Struct):
    id: int
    name: str
    status: str
    started_at: datetime | None = None
    completed_at: datetime | None = None
    conclusion: str | None = None
    html_url: str | None = None
    run_attempt: int = 1
    labels: list[str] = []
    runner_id: int | None = None
    steps: list[Raw] | None = None

    @property
    def is_check_run(self) -> bool:
        """Return whether a reporter made it, as with "Test Results". It is listed as a job, but nothing ran it."""
        return self.status == "completed" and self.steps == [] and not self.runner_id and not self.labels


class _RunId(Struct):
    id: int


class Cache(Struct):
    id: int


class Artifact(Struct):
    id: int
    name: str
    size_in_bytes: int
    expired: bool
    created_at: datetime | None = None
    digest: str | None = None
    workflow_run: _RunId | None = None


class RunFilter(NamedTuple):
    branch: str = ""
    event: str = ""
    workflow_id: int | None = None


class RunPage(NamedTuple):
    runs: list[Run]
    until: datetime | None  # where the next page starts; None after the last


class ActionsReader:
    def __init__(self, github: GitHub, repository: Repository) -> None:
        self._github = github
        self._home = f"/repos/{repository.name}"
        self._base = f"{self._home}/actions"

    @cached_property
    def workflows(self) -> dict[int, Workflow]:
        return {workflow.id: workflow for workflow in self._all("workflows", Workflow)}

    def workflow_name(self, run: Run) -> str:
        """Return the name of the run's workflow. The run's own `name` is its title under `run-name`."""
        workflow = self.workflows.get(run.workflow_id)
        return workflow.name if workflow else PurePosixPath(run.file).stem

    def current_name_of(self, branch: str) -> str | None:
        """Return a branch's name after any renaming, or None if there is no such branch."""
        try:
            return self._github.get(f"{self._home}/branches/{branch}", _Branch).name
        except NotFoundError:
            return None

    def runs(self, wanted: RunFilter, since: datetime, until: datetime | None = None) -> Iterator[RunPage]:
        """Yield pages of the runs created in that span, newest first.

        A filtered list stops at 1,000 runs, so each page is a new list that ends where the last one did.
        """
        path = f"workflows/{wanted.workflow_id}/runs" if wanted.workflow_id else "runs"
        params = {}
        if wanted.branch:
            params["branch"] = wanted.branch
        if wanted.event:
            params["event"] = wanted.event
        number = 1
        while True:
            span = f"{iso(since)}..{iso(until)}" if until else f">={iso(since)}"
            runs, _ = self._github.get_page(f"{self._base}/{path}", Run, number, created=span, **params)
            if len(runs) >= PAGE_SIZE:
                oldest = runs[-1].created_at
                number = number + 1 if oldest == until else 1
                until = oldest
                yield RunPage(runs, until)
            elif until and number * PAGE_SIZE > _MOST_RUNS_LISTED:  # one second overflows the cap: leave it
                number, until = 1, until - timedelta(seconds=1)
            else:
                yield RunPage(runs, None)
                return

    def run(self, run_id: int) -> Run:
        return self._github.get(f"{self._base}/runs/{run_id}", Run)

    def run_of(self, artifact: Artifact) -> Run | None:
        return self.run(artifact.workflow_run.id) if artifact.workflow_run else None

    def jobs(self, run_id: int) -> list[Job]:
        """Return the jobs of every attempt, each once, though a partial re-run repeats the untouched ones."""
        first_attempts: dict[object, int] = {}
        jobs = {}
        for job in sorted(self._jobs(run_id, filter="all"), key=lambda job: job.id):
            first = first_attempts.setdefault((job.name, job.started_at, job.conclusion), job.run_attempt)
            if job.run_attempt == first:  # one attempt may have several jobs of one name
                jobs[job.id] = job
        return list(jobs.values())

    def latest_jobs(self, run_id: int) -> list[Job]:
        return self._jobs(run_id)

    def artifacts(self, run_id: int) -> list[Artifact]:
        """Return a run's artifacts in the order of their upload."""
        return sorted(self._all(f"runs/{run_id}/artifacts", Artifact), key=_upload_order)

    def runs_of_commit(self, commit: str) -> list[Run]:
        return self._all("runs", Run, head_sha=commit)

    def successes(self, workflow_file: str) -> list[Run]:
        """Return the workflow's latest successful runs, on any branch."""
        path = f"{self._base}/workflows/{workflow_file}/runs"
        runs, _ = self._github.get_page(path, Run, 1, status="success")
        return runs

    def artifacts_named(self, name: str) -> list[Artifact]:
        """Return the unexpired artifacts of that name, newest first. They may be of any run, a fork's too."""
        found = []
        for number in range(1, _MOST_ARTIFACT_PAGES + 1):
            page, has_more = self._github.get_page(f"{self._base}/artifacts", Artifact, number, name=name)
            current = [artifact for artifact in page if not artifact.expired]
            found += current
            if not current or not has_more:
                break
        return sorted(found, key=_upload_order, reverse=True)

    def delete_artifact(self, artifact: Artifact) -> None:
        self._github.write("DELETE", f"{self._base}/artifacts/{artifact.id}")

    def dispatch(self, workflow_file: str, branch: str) -> None:
        self._github.write("POST", f"{self._base}/workflows/{workflow_file}/dispatches", {"ref": branch})

    def caches(self, key_prefix: str) -> list[Cache]:
        return self._all("caches", Cache, key=key_prefix)

    def delete_cache(self, cache: Cache) -> None:
        self._github.write("DELETE", f"{self._base}/caches/{cache.id}")

    def download_artifact(self, artifact: Artifact, max_bytes: int) -> AbstractContextManager[IO[bytes]]:
        checksum = artifact.digest.removeprefix("sha256:") if artifact.digest else None
        return self._github.download(f"{self._base}/artifacts/{artifact.id}/zip", max_bytes, checksum)

    def download_log(self, job: Job, max_bytes: int) -> AbstractContextManager[IO[bytes]]:
        return self._github.download(f"{self._base}/jobs/{job.id}/logs", max_bytes)

    def _jobs(self, run_id: int, **params: str) -> list[Job]:
        return [job for job in self._all(f"runs/{run_id}/jobs", Job, **params) if not job.is_check_run]

    def _all(self, path: str, shape: type[T], **params: str) -> list[T]:
        return list(self._github.get_all(f"{self._base}/{path}", shape, **params))


def _upload_order(artifact: Artifact) -> tuple[float, int]:
    """Return a sort key, since ids alone are not in that order."""
    return artifact.created_at.timestamp() if artifact.created_at else 0, artifact.id


def set_by_actions(variable: str) -> str:
    if not (value := os.environ.get(variable)):
        raise UsageError(f"This command is for GitHub Actions, which sets {variable}.")
    return value


class ThisRun:
    """The run that sitegen is a step of. Its repository need not be the one that is reported on."""

    def __init__(self, feedback: Feedback) -> None:
        name = set_by_actions("GITHUB_REPOSITORY")
        self.github = github = GitHub(
            Credentials.from_environment(), feedback, GitHubSettings().max_wait_seconds
        )
        self.reader = IssueReader(github, name)
        self.repository = self.reader.repository
        self.actions = ActionsReader(github, self.repository)
        self.event = os.environ.get("GITHUB_EVENT_NAME", "")
        self.workflow_name = os.environ.get("GITHUB_WORKFLOW", "sitegen")
        workflow = os.environ.get("GITHUB_WORKFLOW_REF", "sitegen.yml")
        self.workflow_file = workflow.partition("@")[0].rpartition("/")[2]

    @property
    def name(self) -> str:
        """Return its id and its attempt, as `is_over` takes them."""
        return set_by_actions("GITHUB_RUN_ID") + "/" + os.environ.get("GITHUB_RUN_ATTEMPT", "1")

    @property
    def is_on_trunk(self) -> bool:
        """Return whether it runs on trunk. Any other run may have a pull request's config and results."""
        return os.environ.get("GITHUB_REF") in (None, f"refs/heads/{self.repository.default_branch}")

    def is_over(self, name: str) -> bool:
        """Return whether that attempt at another run of this repository has ended."""
        run_id, _, attempt = name.partition("/")
        try:
            other = self.actions.run(int(run_id))
        except NotFoundError:
            return True
        return other.status == "completed" or other.run_attempt > int(attempt)

    def has_succeeded_before(self) -> bool:
        with suppress(NotFoundError):
            return any(
                run.is_on_default_branch_of(self.repository)
                for run in self.actions.successes(self.workflow_file)
            )
        return False

    def start(self, workflow_file: str) -> None:
        self.actions.dispatch(workflow_file, self.repository.default_branch or "")

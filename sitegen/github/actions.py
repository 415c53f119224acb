"""Reading one repository's workflow runs, jobs, artifacts and logs."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from datetime import datetime, timedelta
from itertools import count
from typing import IO, Generic, NamedTuple, TypeVar

from msgspec import Struct

from sitegen.github.client import GitHub
from sitegen.model import Repository, iso

T = TypeVar("T")

PAGE_SIZE = 100
FAILED = ("failure", "timed_out")


class _Name(Struct):
    full_name: str


class Workflow(Struct):
    id: int
    name: str
    path: str


class Run(Struct):
    id: int
    event: str
    head_sha: str
    html_url: str
    created_at: datetime
    updated_at: datetime
    name: str | None = None
    path: str = ""
    head_branch: str | None = None
    head_repository: _Name | None = None
    status: str | None = None
    conclusion: str | None = None
    run_attempt: int = 1

    def is_on_default_branch_of(self, repository: Repository) -> bool:
        """A fork's branch can be called main too."""
        home = self.head_repository.full_name if self.head_repository else ""
        return home.lower() == repository.name.lower() and self.head_branch == repository.default_branch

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


class _RunId(Struct):
    id: int


class Cache(Struct):
    id: int
    created_at: datetime


class Artifact(Struct):
    id: int
    name: str
    size_in_bytes: int
    expired: bool
    created_at: datetime | None = None
    digest: str | None = None
    workflow_run: _RunId | None = None


class _Listing(Struct, Generic[T]):
    """Each endpoint fills one of these lists."""

    total_count: int
    workflows: list[T] = []
    workflow_runs: list[T] = []
    jobs: list[T] = []
    artifacts: list[T] = []
    actions_caches: list[T] = []

    @property
    def items(self) -> list[T]:
        return self.workflows or self.workflow_runs or self.jobs or self.artifacts or self.actions_caches


class RunFilter(NamedTuple):
    branch: str
    event: str = ""
    workflow_id: int | None = None


class RunPage(NamedTuple):
    runs: list[Run]
    until: datetime | None  # where the next page starts; None after the last


class ActionsReader:
    def __init__(self, github: GitHub, repository: Repository) -> None:
        self._github = github
        self._base = f"/repos/{repository.name}/actions"

    def workflows(self) -> list[Workflow]:
        return list(self._all("workflows", _Listing[Workflow]))

    def runs(self, wanted: RunFilter, since: datetime, until: datetime | None = None) -> Iterator[RunPage]:
        """Runs created in that span, newest first.

        A filtered list stops at 1,000 runs, so each page is a new list that ends where the last one did.
        """
        path = f"workflows/{wanted.workflow_id}/runs" if wanted.workflow_id else "runs"
        params = {"branch": wanted.branch} | ({"event": wanted.event} if wanted.event else {})
        number = 1
        while True:
            span = f"{iso(since)}..{iso(until)}" if until else f">={iso(since)}"
            runs = self._page(path, _Listing[Run], number, created=span, **params).items
            if len(runs) < PAGE_SIZE:
                if number * PAGE_SIZE <= 1000 or until is None:
                    yield RunPage(runs, None)
                    return
                number, until = 1, until - timedelta(seconds=1)  # one second overflows the cap: leave it
                continue
            oldest = runs[-1].created_at
            number, until = number + 1 if oldest == until else 1, oldest
            yield RunPage(runs, until)

    def run(self, run_id: int) -> Run:
        return self._github.get(f"{self._base}/runs/{run_id}", Run)

    def jobs(self, run_id: int) -> list[Job]:
        """The jobs of every attempt. A partial re-run repeats the untouched ones; each is given once."""
        listed = sorted(self._all(f"runs/{run_id}/jobs", _Listing[Job], filter="all"), key=lambda job: job.id)
        first: dict[object, Job] = {}
        for job in listed:
            twin = first.setdefault((job.name, job.started_at, job.conclusion), job)
            if twin.run_attempt == job.run_attempt:  # one attempt may have several jobs of one name
                first[job.id] = job
        return list({job.id: job for job in first.values()}.values())

    def latest_jobs(self, run_id: int) -> list[Job]:
        return list(self._all(f"runs/{run_id}/jobs", _Listing[Job]))

    def artifacts(self, run_id: int) -> list[Artifact]:
        return list(self._all(f"runs/{run_id}/artifacts", _Listing[Artifact]))

    def runs_of_commit(self, commit: str) -> list[Run]:
        return list(self._all("runs", _Listing[Run], head_sha=commit))

    def successes(self, workflow_file: str, branch: str) -> list[Run]:
        """The latest of them."""
        return self._page(
            f"workflows/{workflow_file}/runs", _Listing[Run], 1, branch=branch, status="success"
        ).items

    def artifacts_named(self, name: str) -> Iterator[Artifact]:
        """Of any run, a fork's too. Newest first."""
        return (each for each in self._all("artifacts", _Listing[Artifact], name=name) if not each.expired)

    def caches(self, key_prefix: str) -> list[Cache]:
        return list(self._all("caches", _Listing[Cache], key=key_prefix))

    def delete_cache(self, cache: Cache) -> None:
        self._github.write("DELETE", f"{self._base}/caches/{cache.id}")

    def download_artifact(self, artifact: Artifact, max_bytes: int) -> AbstractContextManager[IO[bytes]]:
        checksum = artifact.digest.removeprefix("sha256:") if artifact.digest else None
        return self._github.download(f"{self._base}/artifacts/{artifact.id}/zip", max_bytes, checksum)

    def download_log(self, job: Job, max_bytes: int) -> AbstractContextManager[IO[bytes]]:
        return self._github.download(f"{self._base}/jobs/{job.id}/logs", max_bytes)

    def _all(self, path: str, shape: type[_Listing[T]], **params: str) -> Iterator[T]:
        for number in count(1):
            listing = self._page(path, shape, number, **params)
            yield from listing.items
            if not listing.items or number * PAGE_SIZE >= listing.total_count:
                return

    def _page(self, path: str, shape: type[_Listing[T]], number: int, **params: str) -> _Listing[T]:
        return self._github.get(f"{self._base}/{path}", shape, per_page=PAGE_SIZE, page=number, **params)

"""The store's life in GitHub Actions: kept in the cache, with a daily artifact to fall back on."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import IO

from sitegen.collect.archives import ZipWalk
from sitegen.config.schema import GitHubSettings
from sitegen.errors import UnreadableError, UsageError
from sitegen.feedback import Feedback
from sitegen.github import Credentials, GitHub, GitHubError, NotFoundError
from sitegen.github.actions import ActionsReader, Artifact, Run
from sitegen.github.issues import IssueReader
from sitegen.locking import sole_use_of_store
from sitegen.model import Problem
from sitegen.store import open_store
from sitegen.store.database import DamagedStoreError

BACKUP_ARTIFACT = "sitegen-store"
CACHE_PREFIX = "sitegen-store-"
CACHES_KEPT = 2

_BACKUP_EVERY = timedelta(hours=24)
_MAX_BACKUP_BYTES = 4 << 30
# Each of these runs the default branch's own workflow file. A pull request can bring its own.
_OWN_EVENTS = ("schedule", "workflow_dispatch", "issues", "push")
_LOST = (
    "History was lost: this workflow has run before, but the cache and every backup of the store are gone. "
    "Issues will be fetched again; CI results that GitHub has expired cannot be."
)


class Backups:
    def __init__(self, feedback: Feedback) -> None:
        """They are where the workflow runs, which need not be the repository that it reports on."""
        if not (name := os.environ.get("GITHUB_REPOSITORY")):
            raise UsageError("This command is for GitHub Actions, which sets GITHUB_REPOSITORY.")
        github = GitHub(Credentials.from_environment(), feedback, GitHubSettings().max_wait_seconds)
        self._feedback, self._home = feedback, IssueReader(github, name).repository
        self._actions = ActionsReader(github, self._home)
        workflow = os.environ.get("GITHUB_WORKFLOW_REF", "sitegen.yml")
        self._workflow_file = workflow.partition("@")[0].rpartition("/")[2]

    def restore(self, path: Path, now: datetime) -> str | None:
        """Mend a missing or damaged store. Returns what was done, or None after an alarm."""
        with sole_use_of_store(path, self._feedback):
            if path.exists() and not _is_sound(path):
                self._feedback.alarm(
                    f"The store was damaged. It is kept aside as {_set_aside(path, now).name}."
                )
            if path.exists():
                return "The store is sound."
            if backup := self._download(path):
                return f"Restored the backup of {backup.created_at:%Y-%m-%d %H:%M} UTC."
            if not self._should_exist():
                return "There is no store yet, as is usual for a first build."
            self._feedback.alarm(_LOST)
            with open_store(path) as fresh:
                fresh.note_problem(Problem("The store", _LOST, now))
            return None

    def trim_cache(self) -> int:
        """A cache entry cannot be updated, so each run adds one. They would crowd out other caches."""
        old = sorted(self._actions.caches(CACHE_PREFIX), key=lambda cache: cache.created_at)[:-CACHES_KEPT]
        for cache in old:
            with suppress(NotFoundError):
                self._actions.delete_cache(cache)
        return len(old)

    def is_due(self, now: datetime) -> bool:
        try:
            newest = next(self._own(), None)
        except GitHubError:  # one backup too many does no harm
            return True
        return not (newest and newest.created_at and now - newest.created_at < _BACKUP_EVERY)

    def _download(self, path: Path) -> Artifact | None:
        """Put the newest sound backup at `path`. A failure to reach GitHub raises: it is no lack of backups."""
        path.parent.mkdir(parents=True, exist_ok=True)
        candidate = path.with_name(f"{path.name}.restoring")

        def copy(content: IO[bytes], _: str) -> None:
            with candidate.open("wb") as file:
                shutil.copyfileobj(content, file)

        for artifact in self._own():
            with suppress(NotFoundError, UnreadableError):
                with self._actions.download_artifact(artifact, _MAX_BACKUP_BYTES) as file:
                    ZipWalk((".db",), copy).walk(file, artifact.name)
                if candidate.exists() and _is_sound(candidate):
                    candidate.replace(path)
                    return artifact
            candidate.unlink(missing_ok=True)
        return None

    def _should_exist(self) -> bool:
        """Whether this workflow has built the site before."""
        with suppress(NotFoundError):
            runs = self._actions.successes(self._workflow_file)
            return any(map(self._is_trusted, runs))
        return False

    def _own(self) -> Iterator[Artifact]:
        for artifact in self._actions.artifacts_named(BACKUP_ARTIFACT):
            with suppress(NotFoundError):
                run = self._actions.run_of(artifact)
                if run and run.file == self._workflow_file and self._is_trusted(run):
                    yield artifact

    def _is_trusted(self, run: Run) -> bool:
        return run.event in _OWN_EVENTS and run.is_on_default_branch_of(self._home)


def _is_sound(path: Path) -> bool:
    if not path.stat().st_size:  # SQLite would take it for a new store
        return False
    try:
        with open_store(path) as store:
            store.read_through()
    except DamagedStoreError:
        return False
    return True


def _set_aside(path: Path, now: datetime) -> Path:
    names = (path.with_name(f"damaged-{now:%Y%m%d-%H%M%S}-{n}{path.suffix}") for n in range(1, 1000))
    aside = path.rename(next(name for name in names if not name.exists()))
    with suppress(FileNotFoundError):  # SQLite would play it into the store that takes this one's place
        Path(f"{path}-journal").rename(f"{aside}-journal")
    return aside

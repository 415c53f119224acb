"""The store's life in GitHub Actions: kept in the cache, with a daily artifact to fall back on.

A run that an issue started may not save the cache, so it leaves a backup, which the next run takes up.
"""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import IO

from sitegen.collect.archives import ZipWalk
from sitegen.errors import UnreadableError
from sitegen.feedback import Feedback
from sitegen.github import GitHubError, NotFoundError
from sitegen.github.actions import STORE_CACHES, Artifact, Run
from sitegen.github.this_run import ThisRun
from sitegen.locking import sole_use_of_store
from sitegen.model import Problem
from sitegen.store import open_store
from sitegen.store.database import DamagedStoreError

BACKUP_ARTIFACT = "sitegen-store"
CACHES_KEPT = 2

_BACKUP_EVERY = timedelta(hours=24)
_TRIMMED_SPAN = timedelta(days=2)  # each run trims, so older backups have been looked at
_NEVER = datetime.min.replace(tzinfo=UTC)
_CANNOT_SAVE = "issues"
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
        self._feedback, self._run = feedback, ThisRun(feedback)
        self._actions = self._run.actions

    def restore(self, path: Path, now: datetime) -> str | None:
        """Mend a missing or damaged store. Returns what was done, or None after an alarm."""
        with sole_use_of_store(path, self._feedback):
            if path.exists() and not _is_sound(path):
                self._feedback.alarm(
                    f"The store was damaged. It is kept aside as {_set_aside(path, now).name}."
                )
            if path.exists():
                return self._catch_up(path) or "The store is sound."
            if restored := self._download(path, self._own()):
                return restored
            if not self._should_exist():
                return "There is no store yet, as is usual for a first build."
            self._feedback.alarm(_LOST)
            with open_store(path) as fresh:
                fresh.note_problem(Problem("The store", _LOST, now))
            return None

    def trim(self, now: datetime) -> int:
        """A cache entry cannot be updated, so each run adds one. They would crowd out other caches."""
        old = sorted(self._actions.caches(STORE_CACHES), key=lambda cache: cache.created_at)[:-CACHES_KEPT]
        for cache in old:
            with suppress(NotFoundError):
                self._actions.delete_cache(cache)
        earlier = list(self._own(since=now - _TRIMMED_SPAN))[1:]
        superseded = [artifact for artifact, run in earlier if run.event == _CANNOT_SAVE]
        for artifact in superseded:
            with suppress(NotFoundError):
                self._actions.delete_artifact(artifact)
        return len(old) + len(superseded)

    def is_due(self, now: datetime) -> bool:
        if self._run.event == _CANNOT_SAVE:
            return True
        try:
            return all(run.event == _CANNOT_SAVE for _, run in self._own(since=now - _BACKUP_EVERY))
        except GitHubError:  # one backup too many does no harm
            return True

    def _catch_up(self, path: Path) -> str | None:
        as_of = _synced_at(path)
        try:
            return self._download(path, islice(self._own(since=as_of), 1), newer_than=as_of)
        except GitHubError as error:
            self._feedback.warn(
                f"A backup may be newer than the cached store, which will have to do. {error}"
            )
            return None

    def _download(
        self, path: Path, backups: Iterable[tuple[Artifact, Run]], newer_than: datetime | None = None
    ) -> str | None:
        """Put the first sound one at `path`. A failure to reach GitHub raises: it is no lack of backups."""
        path.parent.mkdir(parents=True, exist_ok=True)
        candidate = path.with_name(f"{path.name}.restoring")

        def copy(content: IO[bytes], _: str) -> None:
            with candidate.open("wb") as file:
                shutil.copyfileobj(content, file)

        for artifact, _ in backups:
            with suppress(NotFoundError, UnreadableError):
                with self._actions.download_artifact(artifact, _MAX_BACKUP_BYTES) as file:
                    ZipWalk((".db",), copy).walk(file, artifact.name)
                is_sound = candidate.exists() and _is_sound(candidate)
                if is_sound and (not newer_than or _synced_at(candidate) > newer_than):
                    candidate.replace(path)
                    return f"Restored the backup of {artifact.created_at:%Y-%m-%d %H:%M} UTC."
            candidate.unlink(missing_ok=True)
        return None

    def _should_exist(self) -> bool:
        """Whether this workflow has built the site before."""
        with suppress(NotFoundError):
            runs = self._actions.successes(self._run.workflow_file)
            return any(map(self._is_trusted, runs))
        return False

    def _own(self, since: datetime = _NEVER) -> Iterator[tuple[Artifact, Run]]:
        """Newest first."""
        for artifact in self._actions.artifacts_named(BACKUP_ARTIFACT):
            if artifact.created_at and artifact.created_at <= since:
                return
            with suppress(NotFoundError):
                run = self._actions.run_of(artifact)
                if run and run.file == self._run.workflow_file and self._is_trusted(run):
                    yield artifact, run

    def _is_trusted(self, run: Run) -> bool:
        return run.event in _OWN_EVENTS and run.is_on_default_branch_of(self._run.repository)


def _is_sound(path: Path) -> bool:
    if not path.stat().st_size:  # SQLite would take it for a new store
        return False
    try:
        with open_store(path) as store:
            store.read_through()
    except DamagedStoreError:
        return False
    return True


def _synced_at(path: Path) -> datetime:
    with open_store(path) as store:
        return store.issues_as_of.get() or _NEVER


def _set_aside(path: Path, now: datetime) -> Path:
    names = (path.with_name(f"damaged-{now:%Y%m%d-%H%M%S}-{n}{path.suffix}") for n in range(1, 1000))
    aside = path.rename(next(name for name in names if not name.exists()))
    with suppress(FileNotFoundError):  # SQLite would play it into the store that takes this one's place
        Path(f"{path}-journal").rename(f"{aside}-journal")
    return aside

"""The store's life in GitHub Actions: kept in the cache, with a daily artifact to fall back on."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import IO

from sitegen.collect.archives import ZipWalk
from sitegen.errors import UnreadableError
from sitegen.github import GitHubError, NotFoundError
from sitegen.github.actions import ActionsReader, Artifact, Run
from sitegen.model import Repository
from sitegen.store import open_store
from sitegen.store.database import DamagedStoreError

BACKUP_ARTIFACT = "sitegen-store"
CACHE_PREFIX = "sitegen-store-"
CACHES_KEPT = 2

_BACKUP_EVERY = timedelta(hours=24)
_MAX_BACKUP_BYTES = 4 << 30
# Each of these runs the default branch's own workflow file. A pull request can bring its own.
_OWN_EVENTS = ("schedule", "workflow_dispatch", "issues", "push")


@dataclass(frozen=True)
class Backups:
    actions: ActionsReader
    home: Repository  # where the workflow runs, which need not be the repository that it reports on
    workflow_file: str

    def is_due(self, now: datetime) -> bool:
        try:
            newest = next(self._own(), None)
        except GitHubError:  # one backup too many does no harm
            return True
        return not (newest and newest.created_at and now - newest.created_at < _BACKUP_EVERY)

    def restore(self, path: Path) -> Artifact | None:
        """Put the newest sound backup at `path`. A failure to reach GitHub raises: it is no lack of backups."""
        path.parent.mkdir(parents=True, exist_ok=True)
        candidate = path.with_name(f"{path.name}.restoring")

        def copy(content: IO[bytes], _: str) -> None:
            with candidate.open("wb") as file:
                shutil.copyfileobj(content, file)

        for artifact in self._own():
            with suppress(NotFoundError, UnreadableError):
                with self.actions.download_artifact(artifact, _MAX_BACKUP_BYTES) as file:
                    ZipWalk((".db",), copy).walk(file, artifact.name)
                if candidate.exists() and is_sound(candidate):
                    candidate.replace(path)
                    return artifact
            candidate.unlink(missing_ok=True)
        return None

    def should_exist(self) -> bool:
        """Whether this workflow has built the site before."""
        with suppress(NotFoundError):
            runs = self.actions.successes(self.workflow_file, self.home.default_branch or "")
            return any(map(self._is_trusted, runs))
        return False

    def _own(self) -> Iterator[Artifact]:
        for artifact in self.actions.artifacts_named(BACKUP_ARTIFACT):
            with suppress(NotFoundError):
                run = self.actions.run_of(artifact)
                if run and run.file == self.workflow_file and self._is_trusted(run):
                    yield artifact

    def _is_trusted(self, run: Run) -> bool:
        return run.event in _OWN_EVENTS and run.is_on_default_branch_of(self.home)


def is_sound(path: Path) -> bool:
    if not path.stat().st_size:  # SQLite would take it for a new store
        return False
    try:
        with open_store(path) as store:
            store.read_through()
    except DamagedStoreError:
        return False
    return True


def set_aside(path: Path, now: datetime) -> Path:
    names = (path.with_name(f"damaged-{now:%Y%m%d-%H%M%S}-{n}{path.suffix}") for n in range(1, 1000))
    aside = path.rename(next(name for name in names if not name.exists()))
    with suppress(FileNotFoundError):  # SQLite would play it into the store that takes this one's place
        Path(f"{path}-journal").rename(f"{aside}-journal")
    return aside


def trim_cache(actions: ActionsReader) -> int:
    """A cache entry cannot be updated, so each run adds one. Left alone they would crowd out other caches."""
    old = sorted(actions.caches(CACHE_PREFIX), key=lambda cache: cache.created_at)[:-CACHES_KEPT]
    for cache in old:
        with suppress(NotFoundError):
            actions.delete_cache(cache)
    return len(old)

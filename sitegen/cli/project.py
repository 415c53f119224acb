"""One project as the commands see it: its config, its store and its report."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from sitegen.cli.console import Console
from sitegen.cli.values import current_time, repository_name
from sitegen.collect.context import Context
from sitegen.config import Config, Convention, load_config, resolve_convention
from sitegen.errors import SitegenError, UsageError
from sitegen.locking import sole_use_of_store
from sitegen.model import NO_REPOSITORY, Repository, Source
from sitegen.store import Store, open_store
from sitegen.store.analyses import CachedAnalyser

if TYPE_CHECKING:
    from sitegen.github import GitHub
    from sitegen.github.issues import IssueReader
    from sitegen.github.writes import Writer
    from sitegen.report import Report


@contextmanager
def open_project(repo: str | None, config: Path | None, store: Path, strict: bool) -> Iterator["Project"]:
    settings, name, now = load_config(config), repo and repository_name(repo), current_time()
    console = Console(strict=strict)
    if store.parent.name == ".sitegen" and not store.parent.exists():  # git should pass over our own folder
        store.parent.mkdir(parents=True, exist_ok=True)
        (store.parent / ".gitignore").write_text("*\n")
    try:
        with sole_use_of_store(store, console), open_store(store) as opened:
            yield Project(opened, settings, config.parent if config else Path(), console, now, name)
    finally:
        console.clear()


class Project:
    def __init__(
        self, store: Store, config: Config, folder: Path, console: Console, now: datetime, name: str | None
    ) -> None:
        self.store, self.config, self.console, self.now = store, config, console, now
        self.folder = folder  # paths in the config start here
        self.source_folder = folder / config.source if config.source else None
        self.analyser = CachedAnalyser(config.signatures, Path(f"{store.path}.cache"))
        self._asked_for = name or config.repo

    @property
    def repository(self) -> Repository | None:
        stored = self.store.repository.get()
        if stored and self._asked_for and not self._is_called(stored, self._asked_for):
            raise self._other_repository(stored, self._asked_for)
        name = self._asked_for or os.environ.get("GITHUB_REPOSITORY")
        return stored or (Repository.named(repository_name(name)) if name else None)

    @property
    def convention(self) -> Convention:
        return resolve_convention(self.config, (self.repository or NO_REPOSITORY).name)

    @property
    def context(self) -> Context:
        return Context(self.store, self.config, self.convention, self.analyser, self.console, self.now)

    @cached_property
    def github(self) -> "GitHub":
        from sitegen.github import Credentials, GitHub

        return GitHub(Credentials.from_environment(), self.console, self.config.github.max_wait_seconds)

    @cached_property
    def writer(self) -> "Writer":
        """Call it after a sync."""
        from sitegen.github.writes import Writer

        return Writer(self.github, self.repository or NO_REPOSITORY)

    def connect(self) -> "IssueReader":
        """Find the repository on GitHub, under the name that it has now."""
        from sitegen.github.issues import IssueReader
        from sitegen.starter import repository_of_remote

        stored = self.store.repository.get()
        name = self._asked_for or (self.repository or NO_REPOSITORY).name or repository_of_remote()
        if not name:
            raise UsageError("Which repository? Add --repo OWNER/NAME, or `repo: OWNER/NAME` to sitegen.yml.")
        self.console.progress(f"Asking GitHub about {name}")
        reader = IssueReader(self.github, name)
        found = reader.repository
        if stored and not self._is_called(stored, found.name) and not reader.was_called(stored.name):
            raise self._other_repository(stored, name)
        with self.store.transaction():
            self.store.repository.set(found)
            self.store.former_name.set(name if name != found.name else None)
        return reader

    def remember_login(self) -> None:
        """So that sitegen's own comments are known as such, even under a person's token."""
        known = self.store.own_logins.get() or []
        if self.writer.login not in known:
            self.store.own_logins.set([*known, self.writer.login])

    @cached_property
    def source(self) -> Source:
        if not self.source_folder:
            return Source()
        from sitegen.collect.source import scan_source

        return scan_source(self.source_folder, self.console)

    def report(self) -> "Report":
        from sitegen.report import build_report

        if self.store.issues_incomplete.get():
            raise SitegenError(
                "The last sync stopped before it had found every issue, so the skip list would be too short. "
                "Run `sitegen sync` to finish it."
            )
        self.console.progress("Working out the report")
        with self.store.snapshot(self.repository or NO_REPOSITORY) as snapshot:
            return build_report(snapshot, self.source, self.config, self.convention, self.analyser, self.now)

    @property
    def content_folder(self) -> Path:
        return self.folder / self.config.site.content

    def base_url(self, given: str | None) -> str | None:
        url = given or self.config.site.base_url
        return url and url.rstrip("/") + "/"

    def _is_called(self, repository: Repository, name: str) -> bool:
        return name.lower() in (repository.name.lower(), (self.store.former_name.get() or "").lower())

    @staticmethod
    def _other_repository(stored: Repository, name: str) -> UsageError:
        return UsageError(
            f"This store holds {stored.name}, not {name}. Give {name} its own with --store FILE."
        )

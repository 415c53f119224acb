"""One project: its config, its store, and its repository on GitHub."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import structs

from sitegen.clock import current_time
from sitegen.collect.context import Context
from sitegen.config import Config, Convention, load_config, resolve_convention
from sitegen.config.generators import SPARE_CONTENT, USUAL_CONTENT, owner_of_content
from sitegen.config.schema import REPOSITORY_NAME
from sitegen.conventions.parsing import Parsed
from sitegen.errors import UsageError
from sitegen.feedback import Feedback
from sitegen.git import top_of
from sitegen.locking import sole_use_of_store
from sitegen.model import NO_REPOSITORY, FormerBranch, Inventory, Repository, Source
from sitegen.runners import Checkout
from sitegen.signatures import Analyser
from sitegen.starter.origins import checkout_origin, origins_of, repository_of_remote
from sitegen.store import Store, open_store

if TYPE_CHECKING:  # PyGithub is slow to load, and `import` and `build --offline` do without it
    from sitegen.github import GitHub
    from sitegen.github.issues import IssueReader, Writer


@contextmanager
def open_project(
    feedback: Feedback, repo: str | None, config: Path | None, store: Path, source: Path | None = None
) -> Iterator["Project"]:
    settings, now = load_config(config), current_time()
    if repo:
        settings = structs.replace(settings, repo=repository_name(repo))
    if source:
        settings = structs.replace(settings, source=str(source.absolute() if config else source))
    make_folder_for(store)
    with sole_use_of_store(store, feedback), open_store(store) as opened:
        yield Project(opened, settings, config.parent if config else Path(), feedback, now)


def make_folder_for(store: Path) -> None:
    is_new_and_ours = store.parent.name == ".sitegen" and not store.parent.exists()
    store.parent.mkdir(parents=True, exist_ok=True)
    if is_new_and_ours:  # git should pass over it
        (store.parent / ".gitignore").write_text("*\n", "utf-8")


class Project:
    def __init__(self, store: Store, config: Config, folder: Path, feedback: Feedback, now: datetime) -> None:
        """Set up the project. Paths in the config are relative to `folder`."""
        self.store, self.config, self.feedback, self.now = store, config, feedback, now
        self._folder = folder
        self.seconds_for_dates = 300.0  # of marks. What is left is worked out the next time
        self.files_to_date: set[str] | None = None  # None: all
        self.has_all_dates = True
        self.analyser = Analyser(config.signatures)

    @property
    def repository(self) -> Repository:
        if stored := self.store.repository.get():
            if self.config.repo and not self._is_called(stored, self.config.repo):
                raise _other_repository(stored, self.config.repo)
            return stored
        name = self.config.repo or os.environ.get("GITHUB_REPOSITORY")
        return Repository.named(repository_name(name)) if name else NO_REPOSITORY

    @property
    def shown_repository(self) -> Repository:
        """Return the repository to link to. Until one is named, that is the checkout's."""
        if self.repository.name or not self.source_folder:
            return self.repository
        origin = checkout_origin(self.top)
        return (
            Repository.named(origin.repository) if origin and origin.host == "github.com" else NO_REPOSITORY
        )

    @cached_property
    def source_folder(self) -> Path | None:
        """Return the config's checkout or else the current one, unless that is of another repository."""
        if self.config.source is not None:
            return self._folder / self.config.source if self.config.source else None
        top, name = top_of(Path.cwd()), self.repository.name.lower()
        if not (top / ".git").exists():
            return None
        return top if not name or name in (origin.repository.lower() for origin in origins_of(top)) else None

    @property
    def top(self) -> Path:
        return top_of((self.source_folder or Path()).resolve())

    @property
    def convention(self) -> Convention:
        return resolve_convention(self.config, self.repository.name)

    @property
    def context(self) -> Context:
        parts = self.store, self.config, self.convention, self.analyser, self.feedback, self.now
        return Context(*parts, lambda: self.checkout)

    def parse(self) -> Parsed:
        """Parse the issues and failures that are new in the store, and return the way to read them all."""
        self.feedback.progress("Parsing issues and failures")
        return self.store.parse(self.convention, self.analyser)

    @cached_property
    def checkout(self) -> Checkout:
        return Checkout(self.source.paths, self.source.declared.get, test_root=self.convention.test_root)

    @cached_property
    def content_folder(self) -> Path:
        if self.config.site.content is not None:
            return self._folder / self.config.site.content
        if owner := owner_of_content(self._folder):
            self.feedback.note(
                f"{USUAL_CONTENT}/ belongs to {owner}, so your own pages come from {SPARE_CONTENT}/."
            )
            return self._folder / SPARE_CONTENT
        return self._folder / USUAL_CONTENT

    @cached_property
    def source(self) -> Source:
        if not self.source_folder:
            return Source()
        from sitegen.collect.source import scan_source

        return scan_source(self.source_folder, self.feedback)

    @cached_property
    def source_lines(self) -> Callable[[str], list[str]]:
        """Return a reader of the checkout's files, by their paths from the top."""
        from sitegen.collect.source import lines_of

        return lru_cache(maxsize=16)(partial(lines_of, self.top, self.source.paths))

    @cached_property
    def inventory(self) -> Inventory:
        if not self.source_folder:
            return Inventory([], {})
        from sitegen.marks.scanning import scan

        return scan(self.top, self.source.own, self.feedback)

    @cached_property
    def dated_inventory(self) -> Inventory:
        if not self.inventory.marks:
            return self.inventory
        from sitegen.marks.history import with_dates

        known, limits = self.store.mark_dates.get() or {}, (self.seconds_for_dates, self.files_to_date)
        marks, dates, self.has_all_dates = with_dates(
            self.top, self.inventory.marks, known, self.feedback, *limits
        )
        if dates != known:
            self.store.mark_dates.set(dates)
        return self.inventory._replace(marks=marks)

    @cached_property
    def github(self) -> "GitHub":
        from sitegen.github import Credentials, GitHub

        return GitHub(Credentials.from_environment(), self.feedback, self.config.github.max_wait_seconds)

    @cached_property
    def writer(self) -> "Writer":
        """Return the client that writes to GitHub. Call it after a sync."""
        from sitegen.github.issues import Writer

        return Writer(self.github, self.repository)

    def connect(self) -> "IssueReader":
        """Find the repository on GitHub, under the name that it has now."""
        return self._reader

    @cached_property
    def _reader(self) -> "IssueReader":
        from sitegen.github.issues import IssueReader

        stored = self.store.repository.get()
        name = self.config.repo or self.repository.name or repository_of_remote()
        if not name:
            raise UsageError("Which repository? Add --repo OWNER/NAME, or `repo: OWNER/NAME` to sitegen.yml.")
        self.feedback.progress(f"Asking GitHub about {name}")
        reader = IssueReader(self.github, name)
        found = reader.repository
        if stored and not self._is_called(stored, found.name) and not reader.was_called(stored.name):
            raise _other_repository(stored, name)
        self.keep_private(found)
        if stored and stored.default_branch:
            former = stored.former_branches
            if stored.default_branch != found.default_branch:
                former += (FormerBranch(stored.default_branch, self.now),)
            found = structs.replace(found, former_branches=former)
        with self.store.transaction():
            self.store.repository.set(found)
            self.store.former_name.set(name if name != found.name else None)
        return reader

    def keep_private(self, repository: Repository | None) -> None:
        """Refuse to handle a private repository in another's workflow, whose logs and store have other readers."""
        home = os.environ.get("GITHUB_ACTIONS") and os.environ.get("GITHUB_REPOSITORY")
        if not (home and repository and repository.private) or self.config.site.publish_private:
            return
        if home.lower() != repository.name.lower():
            raise UsageError(
                f"{repository.name} is private, and whoever can read {home} would see its issues and errors in this "
                f"workflow's logs, store and site. Run `sitegen init` in {repository.name} itself. If those readers "
                "may see them, set `publish_private: true` under `site:` in sitegen.yml."
            )

    def may_publish_at(self, base_url: str | None) -> bool:
        """Return whether only the repository's readers could see the site there, or the config allows more."""
        if not self.repository.private or self.config.site.publish_private:
            return True
        from sitegen.github import ForbiddenError
        from sitegen.github.pages import pages_settings

        with suppress(UsageError, ForbiddenError):  # there is no token, or it may not ask
            pages = base_url and pages_settings(self.github, self.repository)
            return bool(base_url and pages and pages.restricts(base_url))
        return False

    def remember_login(self) -> None:
        """Store the token's login, so that sitegen's own comments are recognised even under a person's token."""
        known = self.store.own_logins.get() or []
        if self.writer.login not in known:
            self.store.own_logins.set([*known, self.writer.login])

    def base_url(self, given: str | None) -> str | None:
        url = given or self.config.site.base_url
        return url and url.rstrip("/") + "/"

    def _is_called(self, repository: Repository, name: str) -> bool:
        return name.lower() in (repository.name.lower(), (self.store.former_name.get() or "").lower())


def _other_repository(stored: Repository, name: str) -> UsageError:
    return UsageError(f"This store holds {stored.name}, not {name}. Use a separate one, with --store FILE.")


def repository_name(text: str) -> str:
    """Return OWNER/NAME, given that or a repository's URL."""
    name = re.sub(r"^(?:\w+://[^/]+/|[\w.-]+@[\w.-]+:)", "", text.strip()).rstrip("/").removesuffix(".git")
    if not re.fullmatch(REPOSITORY_NAME, name, re.ASCII):
        raise UsageError(f"A repository is named OWNER/NAME, such as pytorch/pytorch, not {text!r}.")
    return name

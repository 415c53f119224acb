import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sitegen.cli.options import store_option
from sitegen.errors import SitegenError, UsageError

if TYPE_CHECKING:
    from sitegen.cli.console import Console
    from sitegen.collect.backups import Backups

_LOST = (
    "History was lost: this workflow has run before, but the cache and every backup of the store are gone. "
    "Issues will be fetched again; CI results that GitHub has expired cannot be."
)


@click.group()
def store() -> None:
    """Look after the store in GitHub Actions."""


@store.command()
@store_option
def restore(store: Path) -> None:
    """Bring back the newest backup, if the store is missing or damaged.

    Sets the step's output `backup-due`.
    """
    from sitegen.cli.console import Console, append_to
    from sitegen.collect.backups import is_sound, set_aside
    from sitegen.locking import sole_use_of_store
    from sitegen.model import Problem
    from sitegen.project import current_time
    from sitegen.store import open_store

    console, now = Console(), current_time()
    backups = _backups(console)
    with sole_use_of_store(store, console):
        if store.exists() and not is_sound(store):
            console.alarm(f"The store was damaged. It is kept aside as {set_aside(store, now).name}.")
        if store.exists():
            console.result("The store is sound.")
        elif backup := backups.restore(store):
            console.result(f"Restored the backup of {backup.created_at:%Y-%m-%d %H:%M} UTC.")
        elif backups.should_exist():
            console.alarm(_LOST)
            with open_store(store) as fresh:
                fresh.note_problem(Problem("The store", _LOST, now))
        else:
            console.result("There is no store yet, as is usual for a first build.")
    append_to("GITHUB_OUTPUT", f"backup-due={str(backups.is_due(now)).lower()}")


@store.command("trim-cache")
def trim_cache() -> None:
    """Delete all but the two newest copies in the Actions cache."""
    from sitegen.cli.console import Console
    from sitegen.collect import backups

    console = Console()
    actions = _backups(console).actions
    try:
        console.result(f"Old copies deleted: {backups.trim_cache(actions)}.")
    except SitegenError as error:  # the site is published by now, and GitHub evicts them in the end
        console.warn(f"Old copies of the store are still in the cache. {error}")


def _backups(console: "Console") -> "Backups":
    from sitegen.collect.backups import Backups
    from sitegen.config.schema import GitHubSettings
    from sitegen.github import Credentials, GitHub
    from sitegen.github.actions import ActionsReader
    from sitegen.github.issues import IssueReader

    if not (name := os.environ.get("GITHUB_REPOSITORY")):
        raise UsageError("This command is for GitHub Actions, which sets GITHUB_REPOSITORY.")
    github = GitHub(Credentials.from_environment(), console, GitHubSettings().max_wait_seconds)
    home = IssueReader(github, name).repository
    workflow = os.environ.get("GITHUB_WORKFLOW_REF", "sitegen.yml").partition("@")[0].rpartition("/")[2]
    return Backups(ActionsReader(github, home), home, workflow)

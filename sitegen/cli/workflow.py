"""The commands that are steps of the workflow: keeping the store between runs, and getting the site to its readers."""

import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sitegen.cli.console import Console, append_to
from sitegen.cli.options import PATH, base_url_option, folder_name, opened, project_options, store_option
from sitegen.errors import SitegenError, UsageError

if TYPE_CHECKING:
    from sitegen.store.remote import RemoteStore

_READ_ONLY = "none"  # in place of a lock
_LOST = (
    "History was lost: this workflow has run before, but the repository has no saved store. "
    "Issues will be fetched again; CI results that GitHub has expired cannot be."
)


@click.group()
def store() -> None:
    """Keep the store in a git ref, in GitHub Actions."""


@store.command()
@store_option
def pull(store: Path) -> None:
    """Fetch the saved store. Any other run then waits for this one's `store push`."""
    from sitegen.clock import current_time
    from sitegen.collect.backups import take_over
    from sitegen.github.actions import ThisRun
    from sitegen.model import Problem
    from sitegen.store import open_store

    console = Console()
    run, remote = ThisRun(console), _remote(store)
    if run.is_on_trunk:
        remote.lock(run.name, run.is_over, console)
    is_lost = False
    if remote.pull():
        console.result("Pulled the store.")
    elif take_over(store, run):
        console.result("Took over the store that an earlier workflow kept.")
    elif is_lost := run.has_succeeded_before():
        console.alarm(_LOST)
    else:
        console.result("There is no store yet, as is usual for a first build.")
    with open_store(store) as pulled:
        if is_lost:
            pulled.note_problem(Problem("The store", _LOST, current_time()))
        pulled.has_synced.set(None)
        pulled.pulled_under.set(remote.own_lock or _READ_ONLY)


@store.command("push")
@project_options
def push_store(**options: Any) -> None:
    """Save the store and, after a sync, the list of disabled tests that `github:OWNER/NAME` stands for."""
    from sitegen import pipeline

    remote = _remote(options["store"])
    with opened(**options) as (project, console):
        lock = project.store.pulled_under.get()
        if lock == _READ_ONLY:
            console.result("Nothing was saved, since this run is not on the default branch.")
            return
        if not lock or lock != remote.own_lock:
            raise UsageError(
                f"{options['store']} did not come from `sitegen store pull`, so it may not replace the saved store."
            )
        project.keep_private(project.store.repository.get())
        project.store.read_through()  # damage must not replace a sound copy
        # A job that only imports may lack the config, without which the list would be another.
        is_list_due = project.store.has_synced.get() and not project.store.issues_incomplete.get()
        lists: dict[str, bytes] = {}
        try:
            if is_list_due:
                lists = pipeline.skip_lists(project)
        finally:  # the history is saved even if no report can be made of it
            remote.push(lock, lists)
    console.result("Saved the store and the list of disabled tests." if lists else "Saved the store.")


@store.command("trim-cache")
def trim_cache() -> None:
    """Delete the copies that 0.2 kept in the Actions cache and in artifacts, once the store is saved."""
    from sitegen.collect.backups import delete_copies
    from sitegen.github.actions import ThisRun

    console = Console()
    with tempfile.TemporaryDirectory() as scratch:
        is_saved = _remote(Path(scratch, "store.db")).exists()
    if is_saved:
        console.result(f"Old copies deleted: {delete_copies(ThisRun(console))}.")
    else:
        console.result("The old copies hold the only history, so they stay.")


@store.command(hidden=True, context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
def restore() -> None:
    """Stop 0.2's workflow at its first step, since the later ones would save the store where it expires and leaks."""
    raise SitegenError(
        "This workflow was written for an earlier sitegen. Nothing was changed, and your history is intact. "
        "Run `sitegen init` in a checkout, and commit the new workflow: its first run takes the history over."
    )


def _remote(path: Path) -> "RemoteStore":
    from sitegen.git import token_in_environment
    from sitegen.github.actions import set_by_actions
    from sitegen.project import make_folder_for
    from sitegen.store.remote import RemoteStore

    repository = set_by_actions("GITHUB_REPOSITORY")
    make_folder_for(path)
    return RemoteStore(repository, path, token_in_environment())


@click.group()
def pages() -> None:
    """Publish the site from GitHub Actions."""


@pages.command()
@base_url_option
def check(base_url: str | None) -> None:
    """Fail if a deployment would replace a site that is not sitegen's."""
    from sitegen import publish

    publish.check_vacant(_address(base_url), Console())


@pages.command("push")
@click.argument("site", type=PATH)
@click.option("--repo", metavar="OWNER/NAME", help="The repository to push to. By default, the workflow's.")
@click.option("--branch", required=True, metavar="NAME", help="The branch to push to.")
@click.option("--folder", default="", metavar="DIR", callback=folder_name, help="Its folder for the site.")
def push_pages(site: Path, repo: str | None, branch: str, folder: str) -> None:
    """Commit a built site to a branch, and leave every other file there alone."""
    from sitegen.github.actions import set_by_actions
    from sitegen.project import repository_name
    from sitegen.publish import push_site

    name = repository_name(repo or set_by_actions("GITHUB_REPOSITORY"))
    if not (token := os.environ.get("GITHUB_TOKEN")):
        raise UsageError(
            f"There is no token to push to {name} with. For another repository than the workflow's, "
            "add one as the secret SITEGEN_PAGES_TOKEN."
        )
    is_news = push_site(site, name, branch, folder, token)
    Console().result(
        f"Pushed the site to {branch} in {name}." if is_news else f"{branch} has this site already."
    )


@pages.command()
@click.argument("workflow")
@click.option("--branch", required=True, metavar="NAME", help="The branch that it takes the report from.")
def redeploy(workflow: str, branch: str) -> None:
    """Start the workflow that publishes your own site."""
    from sitegen import publish
    from sitegen.github.actions import ThisRun

    console = Console()
    publish.redeploy(ThisRun(console), workflow, branch)
    console.result(f"Started {workflow}.")


@pages.command()
@base_url_option
@click.option("--as-of", required=True, metavar="TIME", help="The build step's output `data-as-of`.")
@click.option("--retry", is_flag=True, help="If the site stays old, start this workflow once more.")
def confirm(base_url: str | None, as_of: str, retry: bool) -> None:
    """Wait until readers get the new site.

    Sets the step's output `served`.
    """
    from sitegen import publish
    from sitegen.clock import parse_time
    from sitegen.github.actions import ThisRun

    console, moment = Console(), parse_time(as_of, "--as-of")
    is_served = publish.confirm(_address(base_url), moment, console, ThisRun(console) if retry else None)
    append_to("GITHUB_OUTPUT", f"served={str(is_served).lower()}")


def _address(base_url: str | None) -> str:
    if not base_url:
        raise UsageError("Where is the site? Add --base-url URL.")
    return base_url.rstrip("/") + "/"

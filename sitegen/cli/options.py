"""Options that several commands take."""

import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from sitegen.cli.console import Console
from sitegen.errors import SitegenError, UsageError

if TYPE_CHECKING:
    from sitegen.client.site import Tests
    from sitegen.project import Project

F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(path_type=Path)


def _web_address(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    from sitegen.config.schema import WEB_ADDRESS

    if value and not re.fullmatch(WEB_ADDRESS, value):
        raise click.BadParameter("it must look like https://OWNER.github.io/NAME/")
    return value


def folder_name(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    """Check the name of a site's folder. Jekyll would leave out one that starts with a dot or an underscore."""
    if value and not re.fullmatch(r"/?(?:[A-Za-z0-9][\w.-]*(?:/|\Z))+", value, re.ASCII):
        raise click.BadParameter("it must look like flaky-tests or ci/flaky-tests")
    return value and value.strip("/")


base_url_option = click.option(
    "--base-url", metavar="URL", callback=_web_address, help="The address that the site is published at."
)
repo_option = click.option(
    "--repo",
    metavar="OWNER/NAME",
    help="The repository. By default the config's, the store's, GITHUB_REPOSITORY or the git remote's.",
)
config_option = click.option(
    "--config", type=PATH, metavar="FILE", help="The config file.  [default: sitegen.yml]"
)
out_option = click.option(
    "--out", type=PATH, default="site", show_default=True, metavar="DIR", help="Where the site goes."
)
source_option = click.option(
    "--source",
    type=PATH,
    metavar="DIR",
    help="The checkout with the tests, their marks and their owners. By default, the one that you are in.",
)
apply_option = click.option(
    "--apply", is_flag=True, help="Write to GitHub. Without it, only say what would be done."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
store_option = click.option(
    "--store",
    type=PATH,
    default=".sitegen/store.db",
    show_default=True,
    metavar="FILE",
    help="The database file of issues and CI results.",
)
strict_option = click.option("--strict", is_flag=True, help="Fail if there are warnings.")


def timeout_option(meaning: str) -> Callable[[F], F]:
    seconds = click.FloatRange(min=0, min_open=True)
    return click.option(
        "--timeout", type=seconds, default=120, show_default=True, metavar="SECONDS", help=meaning
    )


def project_options(command: F) -> F:
    """Add the options that `opened` takes."""
    return repo_option(config_option(store_option(source_option(strict_option(command)))))


@contextmanager
def opened(strict: bool, **options: Any) -> Iterator[tuple["Project", Console]]:
    from sitegen.fetching import repository_at
    from sitegen.project import open_project

    if repository_at(options["store"].as_posix()):
        raise UsageError(
            "Only serve, show and diagnose take --store github:OWNER/NAME, since they keep nothing."
        )
    console = Console(strict=strict)
    try:
        with open_project(console, **options) as project:
            yield project, console
    finally:
        console.clear()


def copy_remote_store(options: dict[str, Any], *, may_be_missing: bool = False) -> None:
    """Replace `--store github:OWNER/NAME` with a copy of that workflow's store, which lasts as long as the command."""
    from sitegen.fetching import repository_at

    if not (repository := repository_at(options["store"].as_posix())):
        return
    from sitegen.git import GitError
    from sitegen.github.client import find_token
    from sitegen.store.remote import RemoteStore

    scratch = click.get_current_context().with_resource(tempfile.TemporaryDirectory())
    options["store"] = Path(scratch, "store.db")
    try:
        is_found = RemoteStore(repository, options["store"], find_token()).pull()
    except GitError as error:
        raise SitegenError(
            f"{error}\nSet GITHUB_TOKEN to a token that can read {repository}, or run `gh auth login`."
        ) from None
    if not (is_found or may_be_missing):
        raise SitegenError(f"{repository} has no store yet. The first run of sitegen's workflow makes it.")


def tests_of(site: str | None, options: dict[str, Any]) -> "Tests":
    """Return tests.json as the site has it or, for github:OWNER/NAME or no site, as the store would make it."""
    from sitegen.client.site import Site, Tests
    from sitegen.fetching import repository_at

    if site and not repository_at(site):
        return Site(site).tests()
    from sitegen import pipeline

    options = options | ({"store": Path(site)} if site else {})
    copy_remote_store(options)
    with opened(**options) as (project, _):
        return Tests(project.repository.name, pipeline.describe_tests(project))

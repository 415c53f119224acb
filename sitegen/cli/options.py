"""Options that several commands take."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from sitegen.cli.console import Console
    from sitegen.project import Project

F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(path_type=Path)


def _web_address(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    from sitegen.config.schema import WEB_ADDRESS

    if value and not re.fullmatch(WEB_ADDRESS, value):
        raise click.BadParameter("it must look like https://OWNER.github.io/NAME/")
    return value


def folder_name(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    """A folder of a site. Jekyll would leave out one that starts with a dot or an underscore."""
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
    help="A checkout to scan for tests' files, owners, and skips that cite an issue.",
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


def project_options(command: F) -> F:
    """The options that `opened` takes."""
    return repo_option(config_option(store_option(source_option(strict_option(command)))))


@contextmanager
def opened(strict: bool, **options: Any) -> Iterator[tuple["Project", "Console"]]:
    from sitegen.cli.console import Console
    from sitegen.project import open_project

    console = Console(strict=strict)
    try:
        with open_project(console, **options) as project:
            yield project, console
    finally:
        console.clear()

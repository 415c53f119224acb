from pathlib import Path
from typing import Any

import click

from sitegen.cli.options import base_url_option, out_option, project_options, source_option
from sitegen.errors import SitegenError


@click.command()
@click.option("--offline", is_flag=True, help="Use what the store holds; do not sync.")
@out_option
@base_url_option
@source_option
@project_options
def build(offline: bool, out: Path, base_url: str | None, source: Path | None, **options: Any) -> None:
    """Sync with GitHub, then render the site."""
    from sitegen.cli.project import open_project
    from sitegen.cli.rendering import build_site

    if offline and not source:
        require_store(options["store"])
    with open_project(**options) as project:
        project.source_folder = source or project.source_folder
        if not offline:
            from sitegen.cli.syncing import sync_project  # PyGithub is slow to load

            sync_project(project)
        elif project.store.is_empty() and not project.source_folder:
            raise _nothing_to_build(options["store"])
        build_site(project, out, project.base_url(base_url))


def require_store(path: Path) -> None:
    """A mistyped path must not publish an empty skip list."""
    if not path.exists():
        raise _nothing_to_build(path)


def _nothing_to_build(store: Path) -> SitegenError:
    return SitegenError(f"There is no data in {store} yet. Run `sitegen sync` or `sitegen import` first.")

from typing import Any

import click

from sitegen.cli.options import project_options


@click.command()
@project_options
def sync(**options: Any) -> None:
    """Pull what changed on GitHub into the store.

    The token comes from GITHUB_TOKEN, GH_TOKEN or `gh auth token`.
    """
    from sitegen.cli.project import open_project
    from sitegen.cli.syncing import sync_project

    with open_project(**options) as project:
        sync_project(project)
        project.console.check_warnings()

from typing import Any

import click

from sitegen.cli.options import apply_option, base_url_option, json_option, project_options
from sitegen.errors import UsageError


@click.command()
@apply_option
@json_option
@base_url_option
@project_options
def link(apply: bool, as_json: bool, base_url: str | None, **options: Any) -> None:
    """Put each open issue's page into that issue."""
    from sitegen.act.links import plan_links
    from sitegen.act.plan import without_locked
    from sitegen.cli.acting import carry_out
    from sitegen.cli.project import open_project
    from sitegen.cli.syncing import sync_project

    with open_project(**options) as project:
        if not (base_url := project.base_url(base_url)):
            raise UsageError(
                "Where is the site? Add --base-url URL, or `base_url` under `site:` in sitegen.yml."
            )
        sync_project(project, with_results=False)
        project.remember_login()
        report = project.report()
        actions = plan_links(report, base_url, project.store.published() or None)
        carry_out(project, without_locked(actions, report, project.console), apply=apply, as_json=as_json)

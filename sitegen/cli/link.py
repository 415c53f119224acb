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
    from sitegen.cli.acting import carry_out
    from sitegen.cli.project import open_project

    with open_project(**options) as project:
        if not (base_url := project.base_url(base_url)):
            raise UsageError(
                "Where is the site? Add --base-url URL, or `base_url` under `site:` in sitegen.yml."
            )
        project.sync(with_results=False)
        project.remember_login()
        report = project.report()
        locked = {ticket.number for ticket in report.tickets if ticket.issue.locked}
        actions = list(plan_links(report, base_url, project.store.published() or None))
        for number in sorted(locked.intersection(action.issue for action in actions)):
            project.console.note(f"#{number} is locked, so it gets no link.")
        carry_out(
            project,
            [action for action in actions if action.issue not in locked],
            apply=apply,
            as_json=as_json,
        )

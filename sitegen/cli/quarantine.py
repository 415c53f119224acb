from typing import Any

import click

from sitegen.cli.options import apply_option, base_url_option, json_option, project_options
from sitegen.errors import SitegenError, UsageError


@click.command()
@apply_option
@json_option
@base_url_option
@project_options
def quarantine(apply: bool, as_json: bool, base_url: str | None, **options: Any) -> None:
    """File, extend, reopen and resolve disable issues.

    It syncs first, and prints its plan with reasons.
    """
    from sitegen.act.quarantine import Quarantine
    from sitegen.cli.acting import carry_out
    from sitegen.cli.project import open_project
    from sitegen.cli.syncing import sync_project

    with open_project(**options) as project:
        if project.convention.titles:
            raise UsageError(
                "quarantine writes DISABLED issues, which this convention's `titles` would not read."
            )
        # An unread run may hold the failure that makes a test broken, or not fixed.
        if not sync_project(project):
            raise SitegenError(
                "Some recent CI runs could not be read, so nothing was decided. Run the command again."
            )
        project.remember_login()
        disabled_at = project.store.disabled_at.get() or {}
        actions = Quarantine(
            project.report(), disabled_at, project.base_url(base_url), project.console
        ).plan()
        carry_out(project, actions, apply=apply, as_json=as_json)

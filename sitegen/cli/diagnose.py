import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sitegen.cli.options import apply_option, base_url_option, json_option, project_options
from sitegen.errors import UsageError

if TYPE_CHECKING:
    from sitegen.github.pulls import PullReader
    from sitegen.model import Diagnosis

_FAILURES_SHOWN = 10


@click.command()
@click.option("--pr", type=click.IntRange(1), metavar="N", help="The pull request. In Actions, the event's.")
@apply_option
@json_option
@base_url_option
@project_options
def diagnose(pr: int | None, apply: bool, as_json: bool, base_url: str | None, **options: Any) -> None:
    """Say which of a pull request's failures are its own.

    The next build adds its page. --apply keeps one comment up to date.
    """
    import msgspec

    from sitegen.act.apply import Applier
    from sitegen.act.verdict_comment import plan_comment
    from sitegen.cli.project import open_project
    from sitegen.cli.syncing import sync_project
    from sitegen.collect.pulls import read_pull_request
    from sitegen.github.pulls import PullReader
    from sitegen.report import diagnosis

    if not pr and not os.environ.get("GITHUB_EVENT_PATH"):
        raise UsageError("Which pull request? Add --pr N.")
    with open_project(**options) as project:
        sync_project(project)
        report, console = project.report(), project.console
        repository = report.snapshot.repository
        if not (number := pr or _number_in_event(PullReader(project.github, repository))):
            console.note("No open pull request has this run's commit at its head.")
            return
        result = diagnosis.diagnose(
            read_pull_request(project.github, project.context, repository, number), report
        )
        project.store.save_diagnosis(result)
        if as_json:
            console.json(msgspec.to_builtins(result))
        else:
            console.result(_in_words(result))
        console.check_warnings()
        if apply:
            comment = plan_comment(result, project.base_url(base_url))
            Applier(project.writer, project.convention.bots, console).apply([comment], limit=1)


def _number_in_event(pulls: "PullReader") -> int | None:
    """A fork's run names no pull request, so it is looked up by its branch."""
    import json

    try:
        event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
        if "pull_request" in event:
            return int(event["pull_request"]["number"])
        run = event["workflow_run"]
        owner, branch, commit = run["head_repository"]["owner"]["login"], run["head_branch"], run["head_sha"]
    except (ValueError, KeyError, TypeError):
        raise UsageError("This event is about no pull request. Add --pr N.") from None
    return next((pull.number for pull in pulls.open_from(owner, branch) if pull.head.sha == commit), None)


def _in_words(diagnosis: "Diagnosis") -> str:
    from sitegen.act.verdict_comment import in_one_line

    lines = [f"#{diagnosis.number} {in_one_line(diagnosis)}"]
    for job in diagnosis.jobs:
        lines += ["", f"{job.verdict:<10}{job.name}  {job.url}".rstrip()]
        for failure in job.failures[:_FAILURES_SHOWN]:
            see = (f"See {url}" for url in failure.evidence_urls[-1:])
            first, *rest = filter(None, (failure.test, failure.line, failure.reason, *see))
            lines += [f"  {failure.verdict:<10}{first}", *(f"{'':<12}{detail}" for detail in rest)]
        if (more := len(job.failures) - _FAILURES_SHOWN) > 0:
            lines.append(f"  and {more} more; --json has them all")
    if diagnosis.pending:
        lines += ["", *(f"pending   {name}" for name in diagnosis.pending)]
    return "\n".join(lines)

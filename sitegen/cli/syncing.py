"""What the commands that read GitHub share."""

from sitegen.cli.project import Project
from sitegen.collect.actions import sync_actions
from sitegen.collect.clickhouse import sync_clickhouse
from sitegen.collect.issue_sync import IssueSync
from sitegen.collect.ownership import sync_ownership
from sitegen.model import Repository
from sitegen.report.skips import cited_numbers


def sync_project(project: Project, *, with_results: bool = True) -> bool:
    """Returns whether the store now has all of trunk's recent results."""
    reader = project.connect()
    issues = IssueSync(reader, project.store, project.convention, project.console)
    issues.run(project.now)
    is_whole = with_results and _sync_results(project, reader.repository)
    cited = cited_numbers(reader.repository, project.source, project.store.history.skip_messages())
    issues.add([*cited, *filter(None, [project.config.owners.subscriptions_issue])])
    if with_results and not project.source.files:
        sync_ownership(reader, project.context)
    project.context.prune()
    return is_whole


def _sync_results(project: Project, repository: Repository) -> bool:
    if project.config.clickhouse.url:
        return sync_clickhouse(project.context, repository, project.source)
    return not project.config.actions.enabled or sync_actions(project.github, project.context, repository)

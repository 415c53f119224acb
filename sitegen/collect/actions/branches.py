"""The names that the default branch had before this store saw it. From then on, each sync notes a change."""

from datetime import datetime, timedelta

from msgspec import structs

from sitegen.collect.context import Context
from sitegen.github import GitHubError, OutOfBudgetError
from sitegen.github.actions import ActionsReader, RunFilter
from sitegen.model import USUAL_TRUNKS, FormerBranch, Repository


def with_former_branches(reader: ActionsReader, context: Context, repository: Repository) -> Repository:
    searched = context.store.fact("branches.searched", bool)
    if searched.get() or not repository.default_branch:
        return repository
    known = {repository.default_branch, *(former.name for former in repository.former_branches)}
    found: dict[str, datetime] = {}

    # A schedule runs only on the default branch, whatever that was called.
    since, until = context.now - timedelta(days=context.config.actions.lookback_days), context.now
    for run in next(reader.runs(RunFilter(event="schedule"), since)).runs:
        if run.head_branch and run.head_branch not in known | found.keys():
            found[run.head_branch] = until
        until = run.created_at

    for name in USUAL_TRUNKS:
        if name not in known | found.keys() and _leads_to(reader, name, repository.default_branch):
            found[name] = context.now

    former = repository.former_branches + tuple(FormerBranch(*each) for each in found.items())
    repository = structs.replace(repository, former_branches=former)
    with context.store.transaction():
        context.store.repository.set(repository)
        searched.set(True)
    return repository


def _leads_to(reader: ActionsReader, old_name: str, name: str) -> bool:
    try:
        return reader.current_name_of(old_name) == name
    except OutOfBudgetError:
        raise
    except GitHubError:  # a guess that cannot be checked must not cost the results under the present name
        return False

"""Finding trunk runs: new ones, and old ones that have finished or been re-run since."""

from collections.abc import Collection
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cached_property
from itertools import islice
from pathlib import PurePosixPath

from msgspec import Struct

from sitegen.collect.context import Context
from sitegen.github import NotFoundError
from sitegen.github.actions import ActionsReader, Run, RunFilter, Workflow
from sitegen.model import MERGE_QUEUE, Repository, queued_pull
from sitegen.store.database import Fact
from sitegen.store.runs import KnownRun

TRUNK_EVENTS = ("push", "schedule", "workflow_dispatch")

_OVERLAP = timedelta(hours=1)
_RERUN_WINDOW = timedelta(days=31)  # GitHub allows a re-run for 30 days
_SWEEP_PAGES = 2


class _Cursor(Struct):
    newest: datetime | None = None
    sweep_at: datetime | None = None  # where the sweep into the past goes on
    reached: datetime | None = None  # how far back a finished sweep has been

    def has_reached(self, start: datetime) -> bool:
        return bool(self.reached and self.reached <= start)


class RunLister:
    """A re-run keeps its place in the list, so a sweep goes through the old pages, a few each sync."""

    def __init__(self, reader: ActionsReader, context: Context, repository: Repository) -> None:
        self._reader, self._context, self._repository = reader, context, repository
        self._settings = context.config.actions
        days = min(self._settings.lookback_days, context.config.history.retention_days)
        self._start = context.now - timedelta(days=days)
        self._seen: set[int] = set()

    def update(self) -> bool:
        """False: some of the past has not been listed yet."""
        filters = self._filters()
        # Listing must leave most of the budget for reading.
        first_pages = max(self._settings.max_requests // 4 // max(len(filters), 1), 1)
        whole = [self._list(wanted, first_pages) for wanted in filters]
        self._revisit_unfinished()
        return all(whole)

    def add_latest(self, commit: str, workflow_ids: Collection[int], since: datetime) -> None:
        """Only one commit's runs, and a page of these workflows' newest. `update` still lists all in its time."""
        self._save(self._reader.runs_of_commit(commit))
        branches = [self._repository.default_branch or ""]
        branches += [former.name for former in self._repository.former_branches if former.until > since]
        for branch in branches:
            filters = [RunFilter(branch, workflow_id=each) for each in workflow_ids]
            for wanted in filters or self._filters_on(branch):
                with suppress(NotFoundError):  # a workflow that the pull request adds
                    self._save(next(self._reader.runs(wanted, since)).runs)

    def _filters(self) -> list[RunFilter]:
        if not self._repository.default_branch:
            return []
        filters = self._filters_on(self._repository.default_branch)
        for former in self._repository.former_branches:
            if former.until > self._context.now - _RERUN_WINDOW:
                filters += self._filters_on(former.name)
            else:  # its runs can no longer change
                filters += [each for each in self._filters_on(former.name) if not self._is_listed(each)]
        # The merge queue has a branch of its own for each run.
        workflow_ids = [each.id for each in self._chosen_workflows] if self._settings.workflows else [None]
        filters += [RunFilter(event=MERGE_QUEUE, workflow_id=each) for each in workflow_ids]
        return list(dict.fromkeys(filters))

    def _filters_on(self, branch: str) -> list[RunFilter]:
        if not self._settings.workflows:
            return [RunFilter(branch, event) for event in TRUNK_EVENTS]
        return [RunFilter(branch, workflow_id=workflow.id) for workflow in self._chosen_workflows]

    @cached_property
    def _chosen_workflows(self) -> list[Workflow]:
        workflows, chosen = self._reader.workflows.values(), []
        for name in self._settings.workflows:
            matches = [flow for flow in workflows if _is_called(name, flow.name, flow.path)]
            chosen += matches
            if not matches:
                names = ", ".join(sorted(PurePosixPath(flow.path).name for flow in workflows)) or "none"
                warning = f"actions.workflows: there is no workflow {name}. There are: {names}."
                self._context.feedback.warn(warning)
        return chosen

    def _cursor(self, wanted: RunFilter) -> Fact[_Cursor]:
        parts = " ".join(str(part) for part in wanted if part)
        return self._context.store.fact(f"runs.cursor {parts}", _Cursor)

    def _is_listed(self, wanted: RunFilter) -> bool:
        return (self._cursor(wanted).get() or _Cursor()).has_reached(self._start)

    def _list(self, wanted: RunFilter, first_pages: int) -> bool:
        saved = self._cursor(wanted)
        cursor = saved.get() or _Cursor()
        if cursor.newest:
            for page in self._reader.runs(wanted, max(cursor.newest - _OVERLAP, self._start)):
                self._save(page.runs)
                cursor.newest = max([cursor.newest, *(run.created_at for run in page.runs)])
            saved.set(cursor)
        is_whole = cursor.has_reached(self._start)
        since, pages = self._start, first_pages
        if is_whole:
            since, pages = max(since, self._context.now - _RERUN_WINDOW), _SWEEP_PAGES
        sweep = self._reader.runs(wanted, since, cursor.sweep_at and max(cursor.sweep_at, since))
        for page in islice(sweep, pages):
            self._save(page.runs)
            if page.runs and not cursor.newest:
                cursor.newest = page.runs[0].created_at
            cursor.sweep_at = page.until
            if page.until is None and not is_whole:
                cursor.reached = since
            saved.set(cursor)
        return cursor.has_reached(self._start)

    def _revisit_unfinished(self) -> None:
        runs = self._context.store.runs
        for known in runs.unfinished():
            if known.id not in self._seen:
                try:
                    self._save([self._reader.run(known.id)])
                except NotFoundError:
                    runs.remove(known)

    def _save(self, runs: list[Run]) -> None:
        self._seen.update(run.id for run in runs)
        self._context.feedback.progress(f"Listing runs: {len(self._seen):,}")
        known = [self._known(run) for run in runs if self._is_trunk(run)]
        with self._context.store.transaction():
            self._context.store.runs.save(known)

    def _is_trunk(self, run: Run) -> bool:
        is_on_trunk = run.event in TRUNK_EVENTS and run.is_on_default_branch_of(self._repository)
        is_queued = run.event == MERGE_QUEUE and self._repository.is_queue_for_trunk(
            run.head_branch or "", run.created_at
        )
        return (is_on_trunk or is_queued) and self.is_of_a_wanted_workflow(run)

    def is_of_a_wanted_workflow(self, run: Run) -> bool:
        if self._settings.workflows and all(run.workflow_id != each.id for each in self._chosen_workflows):
            return False
        workflow = self._reader.workflow_name(run)
        return not any(_is_called(name, workflow, run.path) for name in self._settings.ignore_workflows)

    def _known(self, run: Run) -> KnownRun:
        conclusion = (run.conclusion or "unknown") if run.status == "completed" else None
        workflow, commit, url = self._reader.workflow_name(run), run.head_sha, run.html_url
        return KnownRun(
            run.id,
            run.created_at,
            workflow,
            commit,
            url,
            run.event,
            conclusion,
            run.run_attempt,
            run.is_of_a_revert,
            queued_pull(run.head_branch or ""),
        )


def _is_called(wanted: str, name: str, path: str) -> bool:
    path = path.partition("@")[0]
    return wanted in (name, path, PurePosixPath(path).name)

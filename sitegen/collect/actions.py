"""CI results from the trunk runs of GitHub Actions. A budget of requests goes to the newest first."""

from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cached_property, partial
from itertools import islice
from pathlib import PurePosixPath

from msgspec import Struct, structs

from sitegen.collect import reproductions
from sitegen.collect.context import Context
from sitegen.collect.jobs import Download, JobReader, known_run, possible_makers
from sitegen.collect.pulls import collect_diagnoses, sync_pull_costs
from sitegen.core.jobs import JobIds
from sitegen.errors import UnreadableError
from sitegen.github import ForbiddenError, GitHub, GitHubError, NotFoundError, OutOfBudgetError
from sitegen.github.actions import FAILED, ActionsReader, Run, RunFilter, Workflow
from sitegen.model import MERGE_QUEUE, USUAL_TRUNKS, FormerBranch, Problem, PullRequest, Repository
from sitegen.store.database import Fact
from sitegen.store.runs import KnownRun, Outcome
from sitegen.text import plural

# Others, such as `workflow_run` and `pull_request_target`, may test other code than the commit that they name.
TRUNK_EVENTS = ("push", "schedule", "workflow_dispatch")

_OVERLAP = timedelta(hours=1)
_RERUN_WINDOW = timedelta(days=31)  # GitHub allows a re-run for 30 days
_SWEEP_PAGES = 2
_SOURCE = "GitHub Actions"
_NEW = timedelta(days=1)
_FAILURES_IN_A_ROW = 3
_RUNS_COMPARED = 15  # of each workflow that failed in a pull request
_REQUESTS_A_FAILED_JOB = 80


def sync_actions(github: GitHub, context: Context, repository: Repository) -> bool:
    """Read trunk's runs as far as the budget goes, and return whether the last day's came without an error.

    Incomplete results may be published, so a failure here is a warning and a line on the status page.
    """
    reader, store, settings = ActionsReader(github, repository), context.store, context.config.actions
    before, is_sound = store.runs.coverage().read, False
    troubled: list[KnownRun] = []
    store.clear_problem(_SOURCE)
    if not settings.pull_requests:
        store.pull_runs.all_read.set(None)
    elif store.pull_runs.all_read.get():  # until this sync has come as far
        store.pull_runs.all_read.set(False)
    try:
        with github.budget.limited(settings.max_requests, settings.reserve_percent):
            repository = with_former_branches(reader, context, repository)
            lister = RunLister(reader, context, repository)
            if not lister.update():
                store.note_problem(Problem(_SOURCE, "Older runs have yet to be listed.", context.now))
            store.results_as_of.set(context.now)
            is_sound = True
            collect_diagnoses(reader, context, repository)
            _read_runs(RunReader(reader, context), context, troubled.append)
            if settings.pull_requests:
                sync_pull_costs(reader, context, lister.is_of_a_wanted_workflow)
    except OutOfBudgetError:
        reason = "The request budget ran out. The next sync goes on from here."
        context.feedback.note(reason)
        store.note_problem(Problem(_SOURCE, reason, context.now))
    except GitHubError as error:
        context.feedback.warn(f"CI results are incomplete. {error}")
        store.note_problem(Problem(_SOURCE, str(error), context.now))
        troubled += store.runs.unread()
    coverage = store.runs.coverage()
    waiting = f", {coverage.waiting:,} waiting" if coverage.waiting else ""
    context.feedback.note(f"CI: {plural(max(coverage.read - before, 0), 'new run')} read{waiting}.")
    return is_sound and not any(context.now - run.created_at < _NEW for run in troubled)


def sync_for_pull(github: GitHub, context: Context, repository: Repository, pull: PullRequest) -> None:
    """Read only what a diagnosis compares with: the failed jobs, at the merge base and in trunk's latest runs."""
    reader, runs, settings = ActionsReader(github, repository), context.store.runs, context.config.actions
    workflows = {job.workflow for job, _ in pull.failed}
    names = {job.name for job, _ in pull.failed}
    since = context.now - timedelta(days=context.config.verdicts.recent_days)
    allowance = min(_REQUESTS_A_FAILED_JOB * len(pull.failed), settings.max_requests)
    try:
        with github.budget.limited(allowance, settings.reserve_percent):
            lister = RunLister(reader, context, with_former_branches(reader, context, repository))
            ids = [workflow.id for workflow in reader.workflows.values() if workflow.name in workflows]
            lister.add_latest(pull.merge_base, ids, since)
            if not workflows <= {run.workflow for run in runs.finished()}:
                lister.add_latest(pull.merge_base, (), since)
            run_reader = RunReader(reader, context)
            if left := sum(_compare(run_reader, context, each, names, pull) for each in sorted(workflows)):
                context.feedback.note(
                    f"{plural(left, 'earlier run')} on trunk went unread. After `sitegen sync`, they count too."
                )
    except OutOfBudgetError:
        context.feedback.note("The request budget ran out, so some of trunk's runs were not compared.")
    except GitHubError as error:
        context.feedback.warn(f"Some of trunk's runs were not compared. {error}")


class RunReader:
    """Records trunk's runs. Each download is committed with its results, so a run can be left half read."""

    def __init__(self, actions: ActionsReader, context: Context) -> None:
        self._actions, self._context = actions, context
        self._runs = context.store.runs
        self._recorder = context.recorder()
        self._max_bytes = context.config.actions.max_download_mb << 20

    def read(self, run: KnownRun, only: Collection[str] | None = None) -> bool:
        """Record the run's results, and return whether it had a job to read.

        `only`: the names of the jobs that are wanted, with all their shards. If it has others, the run stays unread.
        """
        try:
            listed = self._actions.jobs(run.id)
            all_jobs = [job for job in listed if job.status == "completed" and job.conclusion != "skipped"]
            ids = JobIds([*(only or ()), *(job.name for job in all_jobs)])
            wanted = set(map(ids.of, only or ()))
            jobs = [job for job in all_jobs if only is None or ids.of(job.name) in wanted]
            is_whole = len(jobs) == len(all_jobs)
            artifacts = self._actions.artifacts(run.id) if jobs or is_whole else []
        except NotFoundError:  # runs expire, and can be deleted
            self._runs.mark_read(run)
            return False
        if is_whole and run.event in TRUNK_EVENTS:
            reproductions.collect_reproductions(self._actions, self._context, run, artifacts)
        if run.workflow == reproductions.WORKFLOW_NAME:  # where tests fail on purpose
            jobs, artifacts = [], []
        if not is_whole:
            artifacts = [
                each for each in artifacts if any(job in jobs for job in possible_makers(each, all_jobs))
            ]
        reject = partial(self._context.reject, url=run.url)
        reader = JobReader(self._actions, self._context, run, all_jobs, self._max_bytes, reject)
        with self._context.recording(self._recorder):
            for job in jobs:
                self._recorder.add_job(reader.job(job))
        done = self._runs.downloads(run)
        # A job that runs out of time is cancelled, perhaps after some tests have failed.
        failed = [
            job
            for job in jobs
            if job.conclusion in FAILED or (job.conclusion == "cancelled" and job.steps != [])
        ]
        for download in reader.downloads(failed, artifacts, self._recorder.failures_reported):
            if download.key not in done:
                with self._context.recording(self._recorder):
                    self._runs.mark_downloaded(run, download.key, self._record(run, download))
        if is_whole:
            self._runs.mark_read(run)
        return bool(jobs)

    def _record(self, run: KnownRun, download: Download) -> Outcome:
        try:
            job, files = download.read()
        except NotFoundError:
            return "expired"
        except UnreadableError as error:
            self._context.reject(download.label, str(error), download.url)
            return "unreadable"
        for file in files:
            if not (download.may_be_a_copy and self._recorder.has_report(f"actions/{run.id}/", file.digest)):
                results = self._context.with_sketches(file.results)
                of_file = structs.replace(job, rerun=results.rerun) if file.is_report else job
                self._recorder.add(of_file, file.digest, results, is_report=file.is_report)
        return "read"


def _compare(reader: RunReader, context: Context, workflow: str, jobs: set[str], pull: PullRequest) -> int:
    """Read these jobs in one workflow's runs, and return how many runs were passed over."""
    finished = [
        run
        for run in context.store.runs.finished()
        if run.event != MERGE_QUEUE or run.commit == pull.merge_base
    ]
    unread = set(context.store.runs.unread())
    # Some projects test trunk in another workflow, with jobs of the same names.
    runs = [run for run in finished if run.workflow == workflow] or finished
    runs.sort(key=lambda run: (run.commit == pull.merge_base, run.created_at, run.id), reverse=True)
    compared = 0
    for place, run in enumerate(runs):
        if compared > _RUNS_COMPARED:
            return len(unread.intersection(runs[place:]))
        if run not in unread or reader.read(run, only=jobs):  # one that skipped them says nothing
            compared += 1
    return 0


def _read_runs(reader: RunReader, context: Context, on_error: Callable[[KnownRun], None]) -> None:
    """Read the unread runs. How one ended must not decide its turn, or every rate would be biased."""
    begun = set(context.store.runs.begun())

    def urgency(run: KnownRun) -> tuple[bool, bool]:
        return run in begun, context.is_rerun(run.workflow)

    runs = sorted(context.store.runs.unread(), key=urgency, reverse=True)  # newest first among equals
    failures = 0
    for position, run in enumerate(runs, 1):
        context.feedback.progress(f"Reading run {position:,} of {len(runs):,}")
        try:
            reader.read(run)
        except (OutOfBudgetError, ForbiddenError):
            raise
        except GitHubError as error:  # one run that always fails must not block the rest
            failures += 1
            if failures == _FAILURES_IN_A_ROW:
                raise
            context.reject(f"run {run.id}", str(error), run.url)
            on_error(run)
        else:
            failures = 0
            context.store.clear_problem(f"run {run.id}")


class _Cursor(Struct):
    newest: datetime | None = None
    sweep_at: datetime | None = None  # where the sweep into the past goes on
    reached: datetime | None = None  # how far back a finished sweep has been

    def has_reached(self, start: datetime) -> bool:
        return bool(self.reached and self.reached <= start)


class RunLister:
    """Finds trunk's runs. A re-run keeps its place in the list, so each sync also sweeps a few old pages."""

    def __init__(self, reader: ActionsReader, context: Context, repository: Repository) -> None:
        self._reader, self._context, self._repository = reader, context, repository
        self._settings = context.config.actions
        days = min(self._settings.lookback_days, context.config.history.retention_days)
        self._start = context.now - timedelta(days=days)
        self._seen: set[int] = set()

    def update(self) -> bool:
        """List the new and changed runs, and return whether all of the past has been listed."""
        filters = self._filters()
        # Listing must leave most of the budget for reading.
        first_pages = max(self._settings.max_requests // 4 // max(len(filters), 1), 1)
        whole = [self._list(wanted, first_pages) for wanted in filters]
        self._revisit_unfinished()
        return all(whole)

    def add_latest(self, commit: str, workflow_ids: Collection[int], since: datetime) -> None:
        """List only one commit's runs, and a page of these workflows' newest. `update` lists the rest later."""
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
        return chosen + [flow for flow in workflows if _is_called(reproductions.WORKFLOW_FILE, "", flow.path)]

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
        known = [known_run(self._reader, run) for run in runs if self._is_trunk(run)]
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


def _is_called(wanted: str, name: str, path: str) -> bool:
    path = path.partition("@")[0]
    return wanted in (name, path, PurePosixPath(path).name)


def with_former_branches(reader: ActionsReader, context: Context, repository: Repository) -> Repository:
    """Return the repository with the names that its default branch had before this store first saw it."""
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

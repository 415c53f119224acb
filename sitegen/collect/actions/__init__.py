"""CI results from the trunk runs of GitHub Actions. A budget of requests goes to the newest first."""

from collections.abc import Callable
from datetime import timedelta

from sitegen.collect.actions.branches import with_former_branches
from sitegen.collect.actions.diagnoses import collect_diagnoses
from sitegen.collect.actions.listing import RunLister
from sitegen.collect.actions.pull_runs import PullRunReader
from sitegen.collect.actions.runs import RunReader
from sitegen.collect.context import Context
from sitegen.conventions.platforms import without_shard
from sitegen.github import ForbiddenError, GitHub, GitHubError, OutOfBudgetError
from sitegen.github.actions import ActionsReader
from sitegen.model import MERGE_QUEUE, Problem, PullRequest, Repository
from sitegen.store.runs import KnownRun
from sitegen.text import plural

_SOURCE = "GitHub Actions"
_NEW = timedelta(days=1)
_FAILURES_IN_A_ROW = 3
_RUNS_COMPARED = 15  # of each workflow that failed in a pull request
_REQUESTS_A_FAILED_JOB = 80


def sync_actions(github: GitHub, context: Context, repository: Repository) -> bool:
    """Returns whether the last day's runs were read without an error, as far as the budget went.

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
                PullRunReader(reader, context).sync(lister.is_of_a_wanted_workflow)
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
    names = {without_shard(job.name) for job, _ in pull.failed}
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


def _compare(reader: RunReader, context: Context, workflow: str, jobs: set[str], pull: PullRequest) -> int:
    """Read these jobs in one workflow's runs. Returns how many runs were passed over."""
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
    """How a run ended must not decide whether it is read, or every rate would be biased."""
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

"""The failed jobs of pull requests, for `diagnose` and for costs.

Anyone can open a pull request. So what its jobs leave is untrusted: it is bounded and redacted here, and
never enters the history.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import IO

import msgspec
from msgspec import structs

from sitegen.collect.archives import ZipWalk
from sitegen.collect.context import Context
from sitegen.collect.jobs import PULL_REQUEST, JobReader, known_run, maker_among, possible_makers
from sitegen.collect.results import ResultFile, is_reported
from sitegen.errors import UnreadableError, UsageError
from sitegen.github import GitHub, GitHubError, NotFoundError, OutOfBudgetError
from sitegen.github import actions as api
from sitegen.github.issues import PullReader
from sitegen.github.replies import TransientError
from sitegen.model import (
    COST_WINDOW,
    Diagnosis,
    FailedAttempts,
    Job,
    PullJob,
    PullRequest,
    Repository,
    Results,
)
from sitegen.redaction import redact
from sitegen.runners import TestKey, spelled
from sitegen.runners.names import words
from sitegen.signatures.logs import MAX_TESTS
from sitegen.signatures.values import redact_output
from sitegen.store.recording import redacted_key
from sitegen.text import shorten

_NOTHING_TO_SEE = ("success", "skipped", "neutral")
_RERUN_WITHIN = timedelta(days=3)  # nearly always. Older runs are not listed again
_TIME_TO_CANCEL = timedelta(minutes=5)  # then GitHub ends the job by force
_MOST_ERRORS = 3
_MOST_FAILURES = 50  # of one job, for costs. That is enough to show a mass failure
_ARTIFACTS_A_JOB = 20
_MAX_DOWNLOAD_MB = 50  # for costs. Anyone can make a log huge
_DIAGNOSIS_ARTIFACT = "sitegen-diagnosis"
_DIAGNOSES_A_SYNC = 30
_MAX_DIAGNOSIS_BYTES = 5 << 20


def number_in_event(path: Path, github: GitHub, repository: Repository) -> int | None:
    """Return the pull request of a workflow's event. A fork's run names none, so its branch is looked up."""
    try:
        event = msgspec.json.decode(path.read_bytes())
        if "pull_request" in event:
            return int(event["pull_request"]["number"])
        run = event["workflow_run"]
        owner, branch, commit = run["head_repository"]["owner"]["login"], run["head_branch"], run["head_sha"]
    except (ValueError, KeyError, TypeError):
        raise UsageError("This event is about no pull request. Add --pr N.") from None
    pulls = PullReader(github, repository).open_from(owner, branch)
    return next((pull.number for pull in pulls if pull.head.sha == commit), None)


def read_pull_request(github: GitHub, context: Context, repository: Repository, number: int) -> PullRequest:
    """Return the pull request, with the failures of its head commit's jobs."""
    pulls, actions = PullReader(github, repository), api.ActionsReader(github, repository)
    pull = pulls.pull(number)
    runs = sorted(actions.runs_of_commit(pull.head.sha), key=lambda run: (run.created_at, run.id))
    newest = {(run.path, run.event): run for run in runs if not run.file.startswith("sitegen")}
    failed: list[tuple[Job, Results | None]] = []
    earlier: list[Results] = []
    pending = []
    for run in newest.values():
        if run.conclusion in _NOTHING_TO_SEE:
            continue
        jobs = actions.latest_jobs(run.id)
        pending += [redact(job.name) for job in jobs if job.status != "completed"]
        if not jobs and run.status != "completed":
            pending.append(actions.workflow_name(run))
        in_latest, in_earlier = _read_attempts(actions, context, run, jobs)
        failed += in_latest
        earlier += in_earlier
    commits = pulls.commits(pull)
    return PullRequest(
        number=number,
        title=redact(pull.title),
        url=pull.html_url,
        commit=pull.head.sha,
        merge_base=pulls.merge_base(pull),
        base_branch=pull.base.ref,
        commits=frozenset(commits),
        texts=(pull.body or "", *commits.values()),
        failed=failed,
        pending=tuple(pending),
        earlier=earlier,
    )


def _read_attempts(
    actions: api.ActionsReader, context: Context, run: api.Run, latest: list[api.Job]
) -> tuple[list[tuple[Job, Results | None]], list[Results]]:
    """Return the run's failed jobs, and their failures in earlier attempts. A flake seldom fails again."""
    again = {job.name for job in latest if job.conclusion in api.FAILED and job.run_attempt > 1}
    current = {(job.name, job.started_at) for job in latest}
    past = [job for job in actions.jobs(run.id) if (job.name, job.started_at) not in current] if again else []
    max_bytes = context.config.actions.max_download_mb << 20
    reader = JobReader(actions, context, known_run(actions, run), latest + past, max_bytes, every_report=True)
    wanted = [job for job in latest if job.conclusion in (*api.FAILED, "cancelled")]
    wanted += [job for job in past if job.name in again and job.conclusion in api.FAILED]
    failed, earlier = [], []
    for job, files in _read_failures(reader, wanted, every_log=True):
        results = _merged(files, context)
        if job in past:
            earlier += [results] if results else []
        elif not _fell_to_fail_fast(job, latest) or (results and any(each.test for each in results.failed)):
            failed.append((reader.job(job), results))
    # As when its file is invalid, or only a reporter's check failed.
    if not failed and run.conclusion in (*api.FAILED, "startup_failure"):
        failed.append((reader.in_run("", reader.run.workflow, None), None))
    return failed, earlier


def _fell_to_fail_fast(job: api.Job, jobs: list[api.Job]) -> bool:
    """Return whether it was cancelled because another job failed. GitHub also cancels one that runs out of time."""
    ends = [other.completed_at for other in jobs if other.conclusion in api.FAILED and other.completed_at]
    ended = job.completed_at if job.conclusion == "cancelled" else None
    return any(ended and end <= ended <= end + _TIME_TO_CANCEL for end in ends)


def _merged(files: list[ResultFile], context: Context) -> Results | None:
    """Return all that a job's log shows, and what its reports add to that. None: the log shows nothing.

    A report can add to the blame but never take from it, since only the log shows a run-level error.
    """
    log = next((file.results for file in files if not file.is_report), None)
    if not log or not log.failed:
        return None
    reports = [file.results for file in files if file.is_report and file.results.failed]
    reported = [each for report in reports for each in report.failed]
    in_log = [each for each in log.failed if not any(_is_start_of(each, other) for other in reported)]
    logged = [(each.test, _headline(each, context)) for each in in_log if each.test]
    added = []
    tries: dict[TestKey | None, int] = {}
    for failure in reported[:MAX_TESTS]:
        assert failure.test
        name, headline = {words(failure.test.name)}, _headline(failure, context)
        same = [test for test, error in logged if error == headline and is_reported(test, name)]
        tries |= dict.fromkeys(same, failure.count)
        added += [] if same else [failure]
    in_log = [
        structs.replace(each, count=tries[each.test]) if each.test in tries else each for each in in_log
    ]
    root = reports[0].root if reports and not logged else log.root
    return Results(failed=added + in_log, root=root, is_cut=log.is_cut or len(reported) > MAX_TESTS)


def _is_start_of(logged: FailedAttempts, reported: FailedAttempts) -> bool:
    """Return whether a log has only pytest's summary line of this failure, cut to the terminal's width."""
    line = logged.text.strip()
    if not (logged.test and reported.test and line.endswith("...") and "\n" not in line):
        return False
    return (
        is_reported(logged.test, {words(reported.test.name)})
        and line[:-3].partition(" - ")[2] in reported.text
    )


def sync_pull_costs(
    actions: api.ActionsReader, context: Context, is_wanted: Callable[[api.Run], bool]
) -> None:
    """Save which tests failed pull requests' jobs, newest first. If the requests fall short, costs say "at least"."""
    table, now = context.store.pull_runs, context.now
    since = now - COST_WINDOW
    if (until := table.read_until.get()) and until <= now:
        since = max(since, until - _RERUN_WITHIN)
    is_whole = False
    try:
        is_whole = _read_since(actions, context, since, is_wanted)
    except OutOfBudgetError:
        pass
    except GitHubError as error:
        context.feedback.note(f"Some pull requests are missing from the costs. {error}")
    table.all_read.set(is_whole)
    if is_whole:
        table.read_until.set(now)


def _read_since(
    actions: api.ActionsReader, context: Context, since: datetime, is_wanted: Callable[[api.Run], bool]
) -> bool:
    """Save the runs that failed or were rerun, and return whether every one could be read."""
    table = context.store.pull_runs
    attempts, errors = table.attempts_read(), 0
    pages = actions.runs(api.RunFilter(event=PULL_REQUEST), since)
    for run in (run for page in pages for run in page.runs):
        has_failed = run.status == "completed" and (run.conclusion in api.FAILED or run.run_attempt > 1)
        if has_failed and attempts.get(run.id) != run.run_attempt and is_wanted(run):
            try:
                table.save(run.id, run.created_at, run.run_attempt, _costly_jobs(actions, context, run))
            except (NotFoundError, ValueError):  # whatever an untrusted log holds, it must not stop a build
                table.save(run.id, run.created_at, run.run_attempt, [])
            except TransientError:  # one run that always fails must not block the rest
                errors += 1
                if errors == _MOST_ERRORS:
                    raise
    return not errors


def _costly_jobs(actions: api.ActionsReader, context: Context, run: api.Run) -> list[PullJob]:
    """Return the run's jobs that failed in a test."""
    jobs, max_bytes = (
        actions.jobs(run.id),
        min(context.config.actions.max_download_mb, _MAX_DOWNLOAD_MB) << 20,
    )
    reader = JobReader(actions, context, known_run(actions, run), jobs, max_bytes)
    failed = [job for job in jobs if job.conclusion in api.FAILED]
    # One attempt may have several jobs of one name.
    last_failed = {job.name: job.run_attempt for job in failed}
    last_passed = {job.name: job.run_attempt for job in jobs if job.conclusion == "success"}
    costly = []
    for job, files in _read_failures(reader, failed, every_log=False):
        tests = {
            each.test._replace(root=file.results.root): each
            for file in files
            for each in file.results.failed
            if each.test
        }
        if headlines := [(test, _headline(tests[test], context)) for test in list(tests)[:_MOST_FAILURES]]:
            passed_when_rerun = last_passed.get(job.name, 0) > last_failed[job.name]
            facts = structs.replace(reader.job(job), name=shorten(redact(job.name), 200))
            costly.append(PullJob(facts, run.source, tuple(headlines), passed_when_rerun))
    return costly


def _read_failures(
    reader: JobReader, jobs: list[api.Job], *, every_log: bool
) -> list[tuple[api.Job, list[ResultFile]]]:
    """Return each job with its reports and its log. `every_log`: even where a report explains the job."""
    files: dict[str, list[ResultFile]] = defaultdict(list)

    def reported(key: str) -> set[str]:
        if every_log:
            return set()
        return {each.test.name for file in files[key] for each in file.results.failed if each.test}

    for download in reader.downloads(jobs, _artifacts_of(reader, jobs), reported):
        reader.context.feedback.progress(f"Reading {download.label}")
        with suppress(NotFoundError, UnreadableError):
            job, found = download.read()
            for file in found:
                file.results = _redacted_failures(file)
            files[job.execution] += found
    return [(job, files[reader.job(job).key]) for job in jobs]


def _artifacts_of(reader: JobReader, jobs: list[api.Job]) -> list[api.Artifact]:
    """Return the artifacts of those of the jobs that failed."""
    failed, artifacts = [job for job in jobs if job.conclusion in api.FAILED], []
    with suppress(NotFoundError):
        for artifact in reader.actions.artifacts(reader.run.id) if failed else ():
            if maker_among(possible_makers(artifact, reader.jobs), artifact, has_failures=True) in failed:
                artifacts.append(artifact)
    return artifacts[: _ARTIFACTS_A_JOB * len(failed)]


def _redacted_failures(file: ResultFile) -> Results:
    """Return the failures that stand, as the store would keep them: they are compared with trunk's, and quoted."""
    failures = [each for each in file.results.failed if not (each.recovered or each.is_muted)]
    if file.is_report:  # an attempt may have left no text
        tries: Counter[TestKey | None] = Counter()
        for each in failures:
            tries[each.test] += each.count
        told = {each.test for each in failures if each.text}
        failures = [each for each in failures if each.text or each.test not in told][: MAX_TESTS + 1]
        failures = [structs.replace(each, count=tries[each.test]) for each in failures]
    failed = [
        structs.replace(each, test=each.test and redacted_key(each.test), text=redact_output(each.text))
        for each in failures
    ]
    return Results(failed=failed, root=file.results.root, is_cut=file.results.is_cut)


def _headline(failure: FailedAttempts, context: Context) -> str:
    if not (failure.test and failure.text):
        return ""
    return context.analyser.analyse(failure.text, spelled(failure.test)).signatures[0].headline


def collect_diagnoses(actions: api.ActionsReader, context: Context, repository: Repository) -> None:
    """Save the newest diagnoses. Their workflow may not save the store, so it leaves each as an artifact."""

    def keep(file: IO[bytes], _: str) -> None:
        with suppress(msgspec.DecodeError):
            context.store.save_diagnosis(msgspec.json.decode(file.read(_MAX_DIAGNOSIS_BYTES), type=Diagnosis))

    artifacts = actions.artifacts_named(_DIAGNOSIS_ARTIFACT)
    saved = context.store.fact("diagnoses.artifacts_read", set[int])
    read = {artifact.id for artifact in artifacts}.intersection(saved.get() or ())
    unread = [artifact for artifact in artifacts if artifact.id not in read]
    for artifact in reversed(unread[:_DIAGNOSES_A_SYNC]):
        with suppress(NotFoundError, UnreadableError):
            # A pull request can upload an artifact of any name, but never from a workflow_run event.
            run = actions.run_of(artifact)
            if run and run.event == "workflow_run" and run.is_on_default_branch_of(repository):
                with actions.download_artifact(artifact, _MAX_DIAGNOSIS_BYTES) as file:
                    ZipWalk((".json",), keep).walk(file, artifact.name)
        read.add(artifact.id)
        saved.set(read)

"""A pull request's failed jobs. They are no evidence about any test, so none of this enters the history."""

from contextlib import suppress
from itertools import islice, takewhile
from pathlib import Path
from typing import IO

import msgspec

from sitegen.collect.archives import ZipWalk
from sitegen.collect.context import Context
from sitegen.collect.logs import results_in_log
from sitegen.errors import UnreadableError, UsageError
from sitegen.github import GitHub, NotFoundError
from sitegen.github import actions as api
from sitegen.github.pulls import PullReader
from sitegen.model import Diagnosis, Job, PullRequest, Repository, Results

DIAGNOSIS_ARTIFACT = "sitegen-diagnosis"

_DIAGNOSES_A_SYNC = 30
_MAX_DIAGNOSIS_BYTES = 5 << 20


def number_in_event(path: Path, github: GitHub, repository: Repository) -> int | None:
    """The pull request of a workflow's event. A fork's run names none, so it is looked up by its branch."""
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
    pulls, actions = PullReader(github, repository), api.ActionsReader(github, repository)
    pull = pulls.pull(number)
    runs = sorted(actions.runs_of_commit(pull.head.sha), key=lambda run: (run.created_at, run.id))
    newest = {(run.path or run.name, run.event): run for run in runs if not run.file.startswith("sitegen")}
    failed: list[tuple[Job, Results | None]] = []
    pending = []
    for run in newest.values():
        jobs = actions.latest_jobs(run.id) if run.conclusion != "success" else []
        if not jobs and run.status != "completed":
            pending.append(run.name or run.file)
        if not jobs and run.conclusion in (*api.FAILED, "startup_failure"):  # as when its file is invalid
            failed.append((Job(str(run.id), run.created_at, run.name or run.file, url=run.html_url), None))
        for job in jobs:
            if job.status != "completed":
                pending.append(job.name)
            if job.conclusion not in (*api.FAILED, "cancelled"):
                continue
            log = _log_of(job, actions, context)
            if job.conclusion != "cancelled" or (log and any(f.test and not f.recovered for f in log.failed)):
                url = job.html_url or run.html_url
                failed.append((Job(str(job.id), run.created_at, job.name, run.name or "", url=url), log))
    texts = pull.body or "", *pulls.commit_messages(pull)
    base = pulls.merge_base(pull)
    return PullRequest(number, pull.title, pull.html_url, pull.head.sha, base, texts, failed, tuple(pending))


def _log_of(job: api.Job, actions: api.ActionsReader, context: Context) -> Results | None:
    context.feedback.progress(f"Reading the log of {job.name}")
    limit = context.config.actions.max_download_mb << 20
    with suppress(NotFoundError, UnreadableError), actions.download_log(job, limit) as file:
        return results_in_log(file, failed=True)
    return None


def collect_diagnoses(actions: api.ActionsReader, context: Context, repository: Repository) -> None:
    """The diagnosing workflow may not save the store, so it leaves each result as an artifact."""
    newest = context.store.fact("diagnoses.newest_artifact", int)
    since = newest.get() or 0

    def keep(file: IO[bytes], _: str) -> None:
        with suppress(msgspec.DecodeError):
            context.store.save_diagnosis(msgspec.json.decode(file.read(_MAX_DIAGNOSIS_BYTES), type=Diagnosis))

    unseen = takewhile(lambda artifact: artifact.id > since, actions.artifacts_named(DIAGNOSIS_ARTIFACT))
    for artifact in reversed(list(islice(unseen, _DIAGNOSES_A_SYNC))):
        with suppress(NotFoundError, UnreadableError):
            # A pull request can upload an artifact of any name, but never from a workflow_run event.
            run = actions.run_of(artifact)
            if run and run.event == "workflow_run" and run.is_on_default_branch_of(repository):
                with actions.download_artifact(artifact, _MAX_DIAGNOSIS_BYTES) as file:
                    ZipWalk((".json",), keep).walk(file, artifact.name)
        newest.set(artifact.id)

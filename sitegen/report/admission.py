"""Which of the store's results count at all. Every stage of the report sees only these."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime
from functools import cache

from msgspec import structs

from sitegen.model import CLOCK_SKEW, DailyTotal, Job, Problem, RecordedFailure, Snapshot, TestSet
from sitegen.text import day, plural


def admitted(snapshot: Snapshot, now: datetime) -> Snapshot:
    return _with_merge_queue(_with_retry_reports(_without_the_future(snapshot, now)))


def _without_the_future(snapshot: Snapshot, now: datetime) -> Snapshot:
    """Drop results dated in the future. They would stay the newest for ever, and make all others look old."""
    limit, freshness = now + CLOCK_SKEW, snapshot.freshness
    jobs = {job_id: recorded for job_id, recorded in snapshot.jobs.items() if recorded.job.at <= limit}
    if freshness.results_as_of and freshness.results_as_of > limit:
        newest = max((recorded.job.at for recorded in jobs.values()), default=None)
        freshness = structs.replace(freshness, results_as_of=newest)
    if freshness.issues_as_of and freshness.issues_as_of > limit:
        freshness = structs.replace(freshness, issues_as_of=None)
    if len(jobs) == len(snapshot.jobs):
        return structs.replace(snapshot, freshness=freshness)

    def daily_totals(test_ids: Collection[int]) -> Iterator[DailyTotal]:
        return (total for total in snapshot.daily_totals(test_ids) if total.day <= limit.date())

    latest = max(recorded.job.at for recorded in snapshot.jobs.values())
    reason = (
        f"The results of {plural(len(snapshot.jobs) - len(jobs), 'job')} are left out, since they are dated in "
        f"the future, up to {day(latest)}. Check the clocks."
    )
    return structs.replace(
        snapshot,
        jobs=jobs,
        failures=[failure for failure in snapshot.failures if failure.job_id in jobs],
        skip_messages=[message for message in snapshot.skip_messages if message.at <= limit],
        daily_totals=daily_totals,
        freshness=structs.replace(freshness, problems=[Problem("Dates", reason, now), *freshness.problems]),
    )


def _with_retry_reports(snapshot: Snapshot) -> Snapshot:
    """Take a pass in another report of the same job for a retry, where it cannot be another environment's.

    That is so if the job ended green, or if that report holds only tests that had failed, as with `--last-failed`.
    """
    failed_in = defaultdict(set)
    for failure in snapshot.failures:
        failed_in[failure.job_id].add(failure.test_id)

    @cache
    def retried_in(job_id: int) -> set[int]:
        reports = (set(cases.test_ids) for cases in snapshot.cases(snapshot.jobs[job_id].job))
        return {test_id for tests in reports if tests <= failed_in[job_id] for test_id in tests}

    def made_good(failure: RecordedFailure) -> RecordedFailure:
        job, passed = snapshot.jobs[failure.job_id].job, snapshot.jobs[failure.job_id].passed
        if failure.recovered or not (failure.test_id and passed and failure.test_id in passed):
            return failure
        is_alone = failure.test_id in retried_in(failure.job_id)
        return failure._replace(recovered=is_alone or job.conclusion == "success", was_retried_alone=is_alone)

    return structs.replace(snapshot, failures=list(map(made_good, snapshot.failures)))


def _with_merge_queue(snapshot: Snapshot) -> Snapshot:
    """Count the merge queue's jobs as trunk's, without the failures that may be a pull request's own.

    What is left are the failures of tests that also passed on that very commit.
    """
    queued = {job_id: recorded for job_id, recorded in snapshot.jobs.items() if recorded.job.is_queued}
    if not queued:
        return snapshot
    attempts: dict[tuple[str, ...], list[tuple[Job, TestSet | None]]] = defaultdict(list)
    for recorded in queued.values():
        attempts[recorded.job.task].append((recorded.job, recorded.passed))

    def passed_when_rerun(failure: RecordedFailure, test_id: int) -> bool:
        return any(
            job.conclusion == "success" if passed is None else test_id in passed
            for job, passed in attempts[queued[failure.job_id].job.task]
        )

    failures, uncounted = [], []
    for failure in snapshot.failures:
        if failure.job_id not in queued or failure.recovered:
            failures.append(failure)
        elif failure.test_id and passed_when_rerun(failure, failure.test_id):
            failures.append(failure)
            job = queued[failure.job_id].job
            uncounted.append(
                DailyTotal(failure.test_id, job.at.date(), job.platform, False, 0, failure.attempts, 0)
            )

    def daily_totals(test_ids: Collection[int]) -> list[DailyTotal]:
        wanted = (total for total in uncounted if total.test_id in test_ids)
        return sorted([*snapshot.daily_totals(test_ids), *wanted], key=lambda total: total.day)

    on_trunk = {
        job_id: structs.replace(recorded, job=structs.replace(recorded.job, trunk=True))
        for job_id, recorded in queued.items()
    }
    return structs.replace(
        snapshot, jobs=snapshot.jobs | on_trunk, failures=failures, daily_totals=daily_totals
    )

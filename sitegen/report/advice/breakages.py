"""What a cause is breaking now, and since when."""

from collections.abc import Sequence
from typing import NamedTuple

from sitegen.model import Job
from sitegen.report.catalogue import Test
from sitegen.report.evidence import Evidence, Failure, Incident, SeenError
from sitegen.report.evidence.outcomes import Row
from sitegen.report.evidence.streaks import Streak


class Breakage(NamedTuple):
    incident: Incident
    tests: list[Test]
    jobs: list[Job]  # that it has failed since it began, oldest first
    before: Job | None  # the last run without it, in the jobs that had it first
    was_hidden: bool  # there, the test failed with another error


def find_breakage(errors: Sequence[SeenError], evidence: Evidence, platform: str | None) -> Breakage | None:
    """Return the breakage of a cause's errors. An incident may hold several causes, which began at different times."""
    own = {each for error in errors for each in error.failures if each.is_on(platform)}
    streaks = [
        (test, streak)
        for test in dict.fromkeys(error.test for error in errors if error.failures)
        for last, streak in evidence.of(test).breaking.items()
        if last in own
    ]
    if not streaks:
        return None
    run_of = evidence.trunk.run_of
    onsets = {streak: _onset(streak, own) for _, streak in streaks}
    first_run = min(run_of[job.key] for job in onsets.values())
    earlier = [_before(streak.row, job) for streak, job in onsets.items() if run_of[job.key] == first_run]
    before, was_hidden = max(filter(None, earlier), key=lambda pair: pair[0].at, default=(None, False))
    test, streak = min(streaks, key=lambda pair: onsets[pair[1]].at)
    jobs = {failure.job for failure in own if run_of[failure.job.key] >= first_run and not failure.job.rerun}
    return Breakage(
        evidence.of(test).incident_of[streak.failures[-1]],
        list(dict.fromkeys(test for test, _ in streaks)),
        sorted(jobs, key=lambda job: (job.at, job.key)),
        before,
        was_hidden,
    )


def _onset(streak: Streak, own: set[Failure]) -> Job:
    """Return the first job that the cause failed since the test last passed there. Others may have come between."""
    row = streak.row
    last_pass = row.spared.rfind(1, 0, row.series.position[streak.last.key])
    with_it = (n for n, failures in row.failures.items() if n > last_pass and not own.isdisjoint(failures))
    return row.series.jobs[next(with_it)]


def _before(row: Row, job: Job) -> tuple[Job, bool] | None:
    """Return the test's result before this job, and whether it was a failure."""
    position = row.series.position[job.key]
    passed = row.good.rfind(1, 0, position)
    failed = max((each for each in row.failures if each < position), default=-1)
    return (row.series.jobs[max(passed, failed)], failed > passed) if max(passed, failed) >= 0 else None

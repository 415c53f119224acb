"""What a cause is breaking now, and since when."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from sitegen.model import Job
from sitegen.report.catalogue import Test
from sitegen.report.evidence import Evidence, Failure, Incident, SeenError
from sitegen.report.evidence.streaks import Streak


class Breakage(NamedTuple):
    incident: Incident
    tests: list[Test]
    jobs: list[Job]  # that it has failed since it began, oldest first
    before: Job | None  # the last run without it, in the jobs that had it first
    was_hidden: bool  # there, the test failed with another error


def find_breakage(errors: Sequence[SeenError], evidence: Evidence, platform: str | None) -> Breakage | None:
    """Return the breakage of a cause's errors. An incident may hold several causes, which began at different times."""
    own = {each for error in errors for each in error.failures if platform in (None, each.job.platform)}
    streaks = [
        (test, streak)
        for test in dict.fromkeys(error.test for error in errors if error.failures)
        for last, streak in evidence.of(test).breaking.items()
        if last in own
    ]
    if not streaks:
        return None
    run_of = evidence.trunk.run_of
    failures = {streak: _since_onset(streak, own) for _, streak in streaks}
    first_run = min(run_of[each[0].job.key] for each in failures.values())
    earlier = [
        _before(streak, each[0]) for streak, each in failures.items() if run_of[each[0].job.key] == first_run
    ]
    before, was_hidden = max(filter(None, earlier), key=lambda pair: pair[0].at, default=(None, False))
    test, streak = min(streaks, key=lambda pair: failures[pair[1]][0].job.at)
    jobs = {failure.job for failure in own if run_of[failure.job.key] >= first_run and not failure.job.rerun}
    return Breakage(
        evidence.of(test).incident_of[streak.failures[-1]],
        list(dict.fromkeys(test for test, _ in streaks)),
        sorted(jobs, key=lambda job: (job.at, job.key)),
        before,
        was_hidden,
    )


def _since_onset(streak: Streak, own: set[Failure]) -> list[Failure]:
    """Return the cause's failures since the test last passed in this job. Others may have come between."""
    row = streak.row
    last_pass = row.spared.rfind(1, 0, row.series.position[streak.last.key])
    positions = list(takewhile(lambda position: position > last_pass, reversed(row.failures)))
    return [
        failure for position in reversed(positions) for failure in row.failures[position] if failure in own
    ]


def _before(streak: Streak, first: Failure) -> tuple[Job, bool] | None:
    """Return the test's previous result in that job, and whether it was a failure."""
    row = streak.row
    position = row.series.position[first.job.key]
    passed = row.good.rfind(1, 0, position)
    failed = max((each for each in row.failures if each < position), default=-1)
    return (row.series.jobs[max(passed, failed)], failed > passed) if max(passed, failed) >= 0 else None

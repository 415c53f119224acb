"""The failures that may count towards disabling a test."""

from bisect import bisect_left
from datetime import datetime

from sitegen.model import Job
from sitegen.report.entities import Test
from sitegen.report.history import Failure
from sitegen.report.lanes import TrunkJobs, lane_of
from sitegen.report.patterns import is_flake


def flaky_failures(test: Test, jobs: TrunkJobs, since: datetime) -> list[Failure]:
    """In ordinary trunk jobs, and never those of a broken test or of the infrastructure."""
    if test.verdict.kind == "broken":
        return []
    spoiled = {f.job.key for s in test.sightings if s.cause.signature.is_infrastructure for f in s.failures}
    recent = [
        f for f in test.history.failures if f.job.at >= since and not f.job.rerun and f.job.key not in spoiled
    ]
    if not recent:
        return []
    passes = list(jobs.passes(test.history))
    proven = {f for f in recent if is_flake(f, test.history, jobs)}
    # One bad commit, soon reverted, fails between two passes in every job of a matrix. That is one event.
    isolated = {f.job.commit or f.job.key: f for f in recent if _is_isolated(f.job, test, passes)}
    return [f for f in recent if f in proven or isolated.get(f.job.commit or f.job.key) is f]


def _is_isolated(failed: Job, test: Test, passes: list[Job]) -> bool:
    """Without retries, a flake is a failure with a pass on either side. Two in a row may be a breakage."""
    lane = lane_of(failed)
    outcomes = {(job.at, job.key): True for job in passes if lane_of(job) == lane}
    outcomes |= {(f.job.at, f.job.key): False for f in test.history.failures if lane_of(f.job) == lane}
    order = sorted(outcomes)
    position = bisect_left(order, (failed.at, failed.key))
    after, before = order[position + 1 : position + 2], order[max(position - 1, 0) : position]
    return bool(before and after) and all(outcomes[each] for each in (*before, *after))

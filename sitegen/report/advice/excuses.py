"""Whether a test's history on trunk explains its failure in a pull request as a flake."""

import math
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sitegen.core.jobs import OTHER_PLATFORM, JobId
from sitegen.model import Job, PullVerdict
from sitegen.report.evidence import Failure, TestEvidence
from sitegen.report.evidence import thresholds as t
from sitegen.report.evidence.outlook import belief_now
from sitegen.report.evidence.places import Places
from sitegen.report.evidence.rates import Belief
from sitegen.report.evidence.streaks import Streak, failures_of
from sitegen.signatures import Signature
from sitegen.text import day, plural


class Opinion(NamedTuple):
    verdict: PullVerdict
    reason: str
    evidence: tuple[str, ...] = ()


class PulledFailure(NamedTuple):
    """One test's failure in one job of a pull request."""

    job: Job
    job_id: JobId  # in any workflow
    platforms: frozenset[str]
    signature: Signature
    jobs: int  # of the pull request, in which the test failed
    earlier_attempts: int  # at those jobs, in which it failed too
    tries: int  # in this job


def is_alike(one: Signature, other: Signature) -> bool:
    """Return whether a pull request's error is one that trunk has had.

    A log and a report may hold different frames, which a generic id depends on.
    """
    if not _kinds_around(one) <= _kinds_around(other):  # a bug in its handler, perhaps
        return False
    if one.is_only_a_kind or other.is_only_a_kind:
        return one.scope_is_test and one.headline.partition(":")[0] == other.headline.partition(":")[0]
    if one.is_a_bare_check and one.scope_is_test and not one.trace.ends_like(other.trace):
        return False
    if one.is_by_origin or other.is_by_origin:  # one cause perhaps, but only the very same error is an excuse
        return one.headline == other.headline
    return one.id == other.id or (one.is_generic and one.scope_is_test and one.headline == other.headline)


def _kinds_around(signature: Signature) -> set[str]:
    return {text.partition(":")[0] for text in signature.trace.wrappers}


def excuse(pulled: PulledFailure, evidence: TestEvidence, since: datetime) -> Opinion | None:
    """Return an opinion if the test is known to flake with this error, or outages after `since` have had it."""
    errors = [
        error for error in evidence.errors if any(is_alike(pulled.signature, form) for form in error.forms)
    ]
    same_error = {failure for error in errors for failure in error.failures}
    streaks = [each for each in evidence.streaks if not each.is_incident and each.failures[0] in same_error]
    flakes = [streak for streak in streaks if streak.kind == "flake"]
    failures = failures_of(streaks)
    places = Places(failures, evidence.outcomes)
    belief = belief_now(failures, places.rows, evidence.outcomes)
    urls = tuple(streak.first.url for streak in flakes[-3:])
    if flakes and _chance_of_so_many(pulled, belief, failures, len(places.stand_ins)) < t.TOO_UNLUCKY:
        count = pulled.jobs + pulled.earlier_attempts + pulled.tries - 1
        reason = f"This test is flaky on trunk, but too seldom to explain {count} failures of it here."
        return Opinion("unknown", reason, urls)
    if evidence.verdict.kind != "fixed":
        if (flakes or any(error.is_quoted for error in errors)) and evidence.test.is_disabled_on(
            pulled.platforms
        ):
            issues = tuple(issue.url for issue in evidence.test.current_issues)
            return Opinion("flaky", "This test is disabled for this very error.", issues)
        if (
            belief.healthy < t.LIKELY
            and _is_proven(streaks, evidence)
            and _may_recur(pulled, streaks, evidence)
        ):
            times, first = plural(len(failures), "time"), day(failures[0].job.at)
            return Opinion(
                "flaky", f"This test is flaky on trunk, with this error: {times} since {first}.", urls
            )
    return _known_outage(evidence, same_error, pulled, since)


def _chance_of_so_many(
    pulled: PulledFailure, belief: Belief, failures: Sequence[Failure], jobs: int
) -> float:
    """Return the chance of all the test's failures in the pull request, given a first one. It flakes in `jobs`."""
    which_jobs = math.comb(max(jobs, pulled.jobs) - 1, pulled.jobs - 1)
    # As many retries as have failed on trunk are no surprise.
    retries = max(pulled.tries - max(failure.attempts for failure in failures), 0)
    retry_fails = max(belief.flakes_again(1), t.RETRY_FAILS_TOO)
    return which_jobs * belief.flakes_again(pulled.jobs - 1 + pulled.earlier_attempts) * retry_fails**retries


def _is_proven(streaks: Sequence[Streak], evidence: TestEvidence) -> bool:
    """Return whether they cannot be one bug that was landed again.

    They are too many, or the test passed on such a commit in a job that has had this error.
    """
    rows = {streak.row for streak in streaks}
    if any(row.passed_on(streak.last.revision) for streak in streaks for row in rows):
        return True
    return evidence.times(streak.failures[0] for streak in streaks if streak.kind == "flake") >= t.FEW


def _may_recur(pulled: PulledFailure, streaks: Sequence[Streak], evidence: TestEvidence) -> bool:
    """Return whether it has flaked on this platform, and not in other jobs alone more often than chance allows."""
    here = [streak for streak in streaks if _is_one_platform(pulled.job, streak.first)]
    hit = {streak.row for streak in here}
    rows = [row for row in evidence.outcomes.rows if _is_one_platform(pulled.job, row.series.jobs[0])]
    own = [row for row in rows if row.series.id.in_any_workflow == pulled.job_id]
    if not here or not own or not hit.isdisjoint(own):
        return bool(here)
    start = evidence.outcomes.run_of(here[0].failures[0]) - 1
    runs = {row: row.passes_after(start) + len(row.failures) for row in rows}
    return (sum(runs[row] for row in hit) / sum(runs.values())) ** len(here) >= t.TOO_UNLUCKY


def _is_one_platform(one: Job, other: Job) -> bool:
    return one.platform == other.platform or OTHER_PLATFORM in (one.platform, other.platform)


def _known_outage(
    evidence: TestEvidence, same_error: set[Failure], pulled: PulledFailure, since: datetime
) -> Opinion | None:
    job = pulled.job
    outages = [
        incident
        for incident in evidence.incidents
        if incident.kind == "outage" and incident.jobs[-1].at >= since
        if any(
            each in same_error and _is_one_platform(job, each.job)
            for each in incident.failures[evidence.test]
        )
    ]
    for outage in outages:
        if outage.began - t.MEANWHILE <= job.at <= outage.jobs[-1].at + t.MEANWHILE:
            reason = "An outage hit this test on trunk at the same time, with this error. Run the job again."
            return Opinion("flaky", reason, (outage.jobs[-1].url,))
    if len(outages) >= t.FEW and not pulled.earlier_attempts:
        reason = f"This error comes and goes on trunk: it has caused {len(outages)} outages lately."
        return Opinion("flaky", reason, tuple(outage.jobs[-1].url for outage in outages[:3]))
    return None

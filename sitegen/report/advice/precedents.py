"""What trunk's history says of one failure in a pull request: it flakes there, it is broken there, or neither."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from itertools import groupby
from typing import NamedTuple

from sitegen.conventions.platforms import without_shard
from sitegen.model import OTHER_PLATFORM, Job, PullVerdict
from sitegen.report.evidence import Evidence, Failure, TestEvidence
from sitegen.report.evidence.flakes import TOO_UNLUCKY
from sitegen.report.evidence.places import Places
from sitegen.report.evidence.proof import cautious_rate
from sitegen.signatures import Signature
from sitegen.text import day, plural

_TIMES_FOR_A_HABIT = 3  # without a pass on the same commit, fewer may be one bug that was landed again
_DURING = timedelta(hours=1)


class Opinion(NamedTuple):
    verdict: PullVerdict
    reason: str
    evidence: tuple[str, ...] = ()


class TrunkRun(NamedTuple):
    """One run of the job that failed in the pull request."""

    job: Job
    shows_it: bool
    recovered: bool


def is_alike(one: Signature, other: Signature) -> bool:
    """For one test. A log and a report may hold different frames, which a generic id depends on."""
    if one.is_only_a_kind or other.is_only_a_kind:
        return one.scope_is_test and one.headline.partition(":")[0] == other.headline.partition(":")[0]
    if one.is_a_bare_check and one.scope_is_test and not one.trace.ends_like(other.trace):
        return False
    if one.is_by_origin or other.is_by_origin:  # one cause perhaps, but only the very same error is an excuse
        return one.headline == other.headline
    return one.id == other.id or (one.is_generic and one.scope_is_test and one.headline == other.headline)


def known_flake(
    seen: TestEvidence, signature: Signature, job: Job, jobs_failed: int, since: datetime, evidence: Evidence
) -> Opinion | None:
    """`jobs_failed`: how many of the pull request's jobs have this failure, counting each attempt."""
    errors = [error for error in seen.errors if any(is_alike(signature, form) for form in error.forms)]
    alike = {failure for error in errors for failure in error.failures}
    flakes = [each for each in seen.flakes if each in alike]
    if flakes and jobs_failed > 1 and _rate(seen, flakes, evidence) ** (jobs_failed - 1) < TOO_UNLUCKY:
        reason = f"This test is flaky on trunk, but too seldom to explain {jobs_failed} failures of it here."
        return Opinion("unknown", reason, _urls(flakes))
    is_known = bool(flakes) or any(error.is_quoted for error in errors)
    if is_known and seen.verdict.kind != "fixed" and _is_disabled_in(job, seen):
        urls = tuple(issue.url for issue in seen.test.current_issues)
        return Opinion("flaky", "This test is disabled for this very error.", urls)
    recent = [each for each in flakes if each.job.at >= since and _may_recur_in(job, each.job)]
    is_proven = any(spell.is_proven and spell.failures[0] in recent for spell in seen.spells)
    is_flaky = seen.verdict.kind != "fixed" and (is_proven or len(recent) >= _TIMES_FOR_A_HABIT)
    if is_flaky and not _spares(job, seen, recent, evidence):
        times = plural(len(recent), "time")
        reason = f"This test is flaky on trunk, with this error: {times} since {day(recent[0].job.at)}."
        return Opinion("flaky", reason, _urls(recent))
    return _known_outage(seen, alike, job, since)


def comes_and_goes(runs: Sequence[TrunkRun]) -> Opinion | None:
    """For a failure outside any test, which has no history but its job's."""
    good = {run.job.code for run in runs if run.job.conclusion == "success"}
    spells = [list(alike) for shows_it, alike in groupby(runs, key=lambda run: run.shows_it) if shows_it]
    lone = [spell[0] for spell in spells if len(spell) == 1 and spell[0] is not runs[-1]]
    if len(lone) < _TIMES_FOR_A_HABIT and not any(run.job.code in good for run in lone):
        return None
    shown = [run for run in runs if run.shows_it]
    reason = f"This failure comes and goes on trunk: {len(shown)} of this job's {len(runs)} runs had it."
    return Opinion("flaky", reason, tuple(run.job.url for run in shown[-3:]))


def broken_trunk(
    runs: Sequence[TrunkRun], merge_base: str, base_time: datetime | None, job: Job
) -> Opinion | None:
    """Trunk excuses a failure only if the code that the pull request was tested with had it too."""
    at_base = [run for run in runs if run.job.commit == merge_base]
    if at_base and all(map(_fails, at_base)):
        return _upstream(runs, runs.index(at_base[-1]), "at the merge base")
    # CI tests a merge with trunk's tip, so what broke there since counts. What was mended before does not.
    if runs and _fails(runs[-1]):
        return _upstream(runs, len(runs) - 1, "on trunk")
    tip = _last_before(runs, lambda run: run.job.at <= job.at)
    if tip is not None and _fails(runs[tip]) and (not base_time or runs[tip].job.at >= base_time):
        return _upstream(runs, tip, "on trunk")
    # This job did not run at the base. It had the failure there if it had it on both sides.
    before = _last_before(runs, lambda run: base_time is not None and run.job.at <= base_time)
    if not at_base and before is not None and all(map(_fails, runs[before : before + 2])):
        return _upstream(runs, before, "on trunk")
    return None


def _fails(run: TrunkRun) -> bool:
    return run.shows_it and not run.recovered


def _last_before(runs: Sequence[TrunkRun], is_early: Callable[[TrunkRun], bool]) -> int | None:
    return max((position for position, run in enumerate(runs) if is_early(run)), default=None)


def _upstream(runs: Sequence[TrunkRun], position: int, where: str) -> Opinion:
    start = position
    while start and runs[start - 1].shows_it:
        start -= 1
    first = runs[start].job
    advice = "Trunk is mended: rebase."
    if runs[-1].shows_it:
        advice = "Trunk still has it, so a rebase will not help."
    since = f"{first.commit[:7]} ({day(first.at)})" if first.commit else day(first.at)
    reason = f"It fails in the same way {where}, and has done since {since}. {advice}"
    return Opinion("upstream", reason, (runs[position].job.url,))


def _known_outage(seen: TestEvidence, alike: set[Failure], job: Job, since: datetime) -> Opinion | None:
    outages = [
        incident
        for incident in seen.incidents
        if incident.kind == "outage" and incident.jobs[-1].at >= since
        if any(each in alike and _may_recur_in(job, each.job) for each in incident.failures[seen.test])
    ]
    for outage in outages:
        if outage.began - _DURING <= job.at <= outage.jobs[-1].at + _DURING:
            reason = "An outage hit this test on trunk at the same time, with this error. Run the job again."
            return Opinion("flaky", reason, (outage.jobs[-1].url,))
    if len(outages) >= _TIMES_FOR_A_HABIT:
        reason = f"This error comes and goes on trunk: it has caused {len(outages)} outages lately."
        return Opinion("flaky", reason, tuple(outage.jobs[-1].url for outage in outages[:3]))
    return None


def _rate(seen: TestEvidence, flakes: Sequence[Failure], evidence: Evidence) -> float:
    """Generous, since flakes come in bursts: in the jobs where it flakes, from its first flake on."""
    series = {evidence.trunk.series_of(failure.job) for failure in flakes}
    passes = evidence.trunk.passes(seen.history)
    passed = sum(passes[each].count(1, each.after(flakes[0].job.at)) for each in series & passes.keys())
    failed = sum(spell.length for spell in seen.spells if not spell.is_incident)
    return 1 - cautious_rate(passed, passed + failed) if passed >= _TIMES_FOR_A_HABIT else 1


def _is_disabled_in(job: Job, seen: TestEvidence) -> bool:
    platforms = seen.test.platforms
    is_there = not platforms or job.platform in (OTHER_PLATFORM, *platforms)
    return seen.test.status == "disabled" and (is_there or any(name in job.name for name in platforms or ()))


def _may_recur_in(job: Job, flaked_in: Job) -> bool:
    platforms = {job.platform, flaked_in.platform}
    return len(platforms) == 1 or OTHER_PLATFORM in platforms


def _spares(job: Job, seen: TestEvidence, flakes: Sequence[Failure], evidence: Evidence) -> bool:
    """Whether the flake keeps to other jobs than this one."""
    name = without_shard(job.name)
    if any(without_shard(failure.job.name) == name for failure in flakes):
        return False
    passes = evidence.trunk.passes(seen.history)
    runs_here = any(series.name == name for series in passes)
    return runs_here and Places(flakes, {}, passes, evidence.trunk).keeps_to_its_jobs


def _urls(failures: Sequence[Failure]) -> tuple[str, ...]:
    return tuple(failure.job.url for failure in failures[-3:])

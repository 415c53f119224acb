"""What it takes to believe that a test is fixed, and how much of that it has."""

import math
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from msgspec import Struct

from sitegen.luck import ASSUMED_RATE, passes_needed
from sitegen.model import Job, TestSet
from sitegen.report.evidence.history import Failure, History
from sitegen.report.evidence.passes import MIN_COMMITS, PassCounter, count_commits, last_passes
from sitegen.report.evidence.places import Places
from sitegen.report.evidence.series import Series
from sitegen.report.evidence.trunk import Passes, Trunk

TIMES_THE_LONGEST_GAP = 3

_Z = 1.645  # one-sided 95%
_FAILURES_FOR_A_RATE = 3
_LEAD_IN = timedelta(days=7)
_ONE_BURST = timedelta(days=1)
_NEVER = datetime.min.replace(tzinfo=UTC)


class Charges(NamedTuple):
    """What a test has to answer for, on any platform."""

    failures: Sequence[Failure]  # oldest first
    flakes: set[Failure]  # those of them that no incident explains
    errors: Mapping[Failure, str]
    reported_at: (
        datetime | None
    )  # an issue being filed or reopened is a failure too, though CI may not know it


class Shortfall(NamedTuple):
    job: str
    passes: int
    needed: int


class Proof(Struct, frozen=True):
    """For one platform."""

    last_failure: datetime | None
    since: datetime | None  # passes count from then
    rate: float | None  # None: it is assumed
    passes: int
    needed: int
    commits: int  # counted no further than MIN_COMMITS
    quiet: timedelta  # from `since` to its last pass
    quiet_needed: timedelta
    short_in: Sequence[Shortfall]  # the jobs that it failed in, and that lack their part of the passes
    elsewhere: int  # passes in other jobs, which do not count
    alone: int  # passes without the other tests, which do not count
    unread: int  # runs that may hold a failure

    @property
    def is_enough(self) -> bool:
        has_passes = self.passes >= self.needed and self.commits >= MIN_COMMITS and not self.short_in
        return has_passes and self.quiet >= self.quiet_needed


def cautious_rate(failed: int, runs: int) -> float:
    """The low end of the Wilson interval. A lower rate takes more passes to rule out, so low is cautious."""
    if not failed:
        return ASSUMED_RATE
    share = failed / runs
    spread = _Z * math.sqrt(share * (1 - share) / runs + _Z**2 / (4 * runs**2))
    low = (share + _Z**2 / (2 * runs) - spread) / (1 + _Z**2 / runs)
    return low if failed >= _FAILURES_FOR_A_RATE else min(low, ASSUMED_RATE)


def quiet_needed(failures: Sequence[datetime]) -> timedelta:
    """Flakes come in bursts. A silence means something only if it is far longer than any between them."""
    longest = max((later - earlier for earlier, later in pairwise(failures)), default=timedelta())
    return TIMES_THE_LONGEST_GAP * longest if longest >= _ONE_BURST else timedelta()


def prove(history: History, charges: Charges, trunk: Trunk, after_unread: timedelta) -> Proof:
    """`history` is of one platform. `after_unread`: the silence that it takes when earlier runs are unread."""
    here = set(history.failures)
    failures = [failure for failure in charges.failures if failure in here]
    flakes = [failure for failure in failures if failure in charges.flakes]
    last_failure = history.last_unnamed_failure or (failures[-1].job.at if failures else None)
    since = max(filter(None, (last_failure, charges.reported_at)), default=None)
    quiet = quiet_needed([failure.job.at for failure in charges.failures]) if failures else timedelta()

    counter = PassCounter(history, trunk)
    places = Places(flakes or failures, charges.errors, counter.everywhere, trunk)
    in_place = {series: mask for series, mask in counter.everywhere.items() if places.counts(series)}
    valid = _in_company(in_place, failures, history, trunk)

    start = since or _NEVER
    workflows = {job.workflow for job in last_passes(valid, start)}
    if not _is_skipped(history, start):  # if it is, those jobs' unread runs hold nothing about it
        workflows.update(series.workflow for series in places.failed_in)
    unread = [run.at for workflow in workflows for run in trunk.unread(workflow, start)]
    if unread:
        start, quiet = max(unread), max(quiet, after_unread)

    rate = _old_rate(flakes or failures, in_place, counter, trunk)
    if rate and not flakes:  # a breakage has no rate, and does not come back by chance
        rate = max(rate, ASSUMED_RATE)
    needed = passes_needed(rate or ASSUMED_RATE, _restarts(history))
    part = math.ceil(needed / max(len(places.failed_in) + len(places.peers), 1))
    short_in = []
    for failed in places.failed_in:
        there = {series: mask for series, mask in valid.items() if places.stands_for(series, failed)}
        if (count := counter.since(start, there)) < part:
            short_in.append(Shortfall(failed.name, count, part))
    passes, in_any_company = counter.since(start, valid), counter.since(start, in_place)
    return Proof(
        last_failure=last_failure,
        since=since,
        rate=rate,
        passes=passes,
        needed=needed,
        commits=count_commits(valid, start),
        quiet=max((job.at for job in last_passes(valid, start)), default=start) - start,
        quiet_needed=quiet,
        short_in=short_in,
        elsewhere=counter.since(start, counter.everywhere) - in_any_company,
        alone=in_any_company - passes,
        unread=len(unread),
    )


def _is_skipped(history: History, since: datetime) -> bool:
    return any(each.skipped and not each.rerun and each.day >= since.date() for each in history.days)


def _in_company(passes: Passes, failures: Sequence[Failure], history: History, trunk: Trunk) -> Passes:
    """Another test may be what makes it fail, and then a pass without the others proves nothing.

    Two things clear it: a failure alone, and a retry that passed after the same tests.
    """
    own = int(TestSet().adding(history.result_ids))

    def others_in(job: Job) -> int:
        return int(trunk.passed_in(job) or 0) & ~own

    if not failures or any(each.recovered or each.job.rerun or not others_in(each.job) for each in failures):
        return passes
    company = others_in(failures[-1].job)

    def has_company(job: Job) -> bool:
        return (others_in(job) & company).bit_count() * 2 >= company.bit_count()

    def without_lone_jobs(series: Series, mask: bytes) -> bytes:
        kept = bytearray(mask)
        for position in range(series.after(failures[-1].job.at), len(mask)):
            job = series.jobs[position]
            if mask[position] and (job.rerun or (job.repeats > 1 and not others_in(job))):
                kept[position] = has_company(job)
        return bytes(kept)

    return {
        series: without_lone_jobs(series, mask) if series.rerun or series.has_repeats else mask
        for series, mask in passes.items()
    }


def _old_rate(
    failures: Sequence[Failure], passes: Passes, counter: PassCounter, trunk: Trunk
) -> float | None:
    """From a week before its first failure to its last. Logs name only failures, so they give no rate."""
    failures = [failure for failure in failures if trunk.passed_in(failure.job) is not None]
    if not failures:
        return None
    # Retries in one job tend to fail together, so they count once. Deliberate reruns are samples.
    failed = len({f.job.key for f in failures if not f.job.rerun})
    failed += sum(f.attempts for f in failures if f.job.rerun)
    passed = counter.since(failures[0].job.at - _LEAD_IN, passes) - counter.since(failures[-1].job.at, passes)
    return cautious_rate(failed, failed + max(passed, 0))


def _restarts(history: History) -> int:
    """The days on which it failed while being rerun."""
    return sum(bool(day.rerun and day.failed) for day in history.days)

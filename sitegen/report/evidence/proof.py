"""The passes that it takes to believe that a test is fixed, and how many of them it has."""

import math
import re
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from sitegen.luck import passes_needed, rate_to_rule_out
from sitegen.model import Job
from sitegen.report.evidence import thresholds as t
from sitegen.report.evidence.outcomes import Outcomes, Row
from sitegen.report.evidence.places import Places
from sitegen.report.evidence.rates import belief_after
from sitegen.report.evidence.streaks import Streak, by_fault, failures_of

_SHORT_HASH = re.compile(r"[0-9a-f]{7,}")


class Share(NamedTuple):
    """The passes in one job that the test failed in, with those that stand for it."""

    row: Row
    passes: int
    needed: int


class Proof(NamedTuple):
    """The evidence on one platform, against the error that is furthest from being ruled out."""

    since: str  # the event after which passes count
    rate: float | None  # the low end of its range, when it last failed. None: it is unknown
    passes: int
    needed: int
    commits: int  # counted no further than is needed
    shares: Sequence[Share]
    elsewhere: int  # passes in other jobs, which do not count
    alone: int  # passes without the other tests, which do not count
    died_in: Row | None  # a job that now fails with no result of the test
    unread: Sequence[datetime]  # the runs that may hold a failure

    @property
    def rules_out(self) -> float:
        return rate_to_rule_out(self.rate)

    @property
    def short_in(self) -> list[Share]:
        return [share for share in self.shares if share.passes < share.needed]

    @property
    def is_enough(self) -> bool:
        return self.passes >= self.needed and self.commits >= t.FEW and not (self.short_in or self.died_in)


def prove(
    streaks: Sequence[Streak],
    earlier: Collection[Row],
    platform: str,
    reported_at: datetime | None,
    outcomes: Outcomes,
) -> Proof:
    """Return the proof against one platform's streaks. `earlier` is as for `Places`."""
    rows = [row for row in outcomes.rows if row.series.platform == platform]
    since, start, unread = _start(streaks, rows, platform, reported_at, outcomes)
    faults = [(group, Places(failures_of(group), outcomes)) for group in by_fault(streaks).values()]
    earlier = [row for row in earlier if row.series.platform == platform]
    if earlier or not faults:  # a failure that only an issue still tells of
        faults.append(([], Places([], outcomes, earlier)))
    proofs = []
    for group, places in faults:
        counted = [row for row in places.counted if row in rows]
        rate = _old_rate(group, places.rows, outcomes)
        needed = passes_needed(rate)
        shares = [
            Share(row, _passes(stand_ins, start), math.ceil(needed / len(places.stand_ins)))
            for row, stand_ins in places.stand_ins.items()
        ]
        passes, alone = _passes(counted, start), _passes(places.alone, start)
        commits = _count_commits(job for row in counted for job in row.jobs_passed_after(start))
        died_in = next((row for row in counted if _has_died(row, outcomes)), None)
        elsewhere = _passes(rows, start) - passes - alone
        proofs.append(Proof(since, rate, passes, needed, commits, shares, elsewhere, alone, died_in, unread))
    return min(proofs, key=lambda proof: (proof.is_enough, proof.passes / proof.needed, -proof.needed))


def _start(
    streaks: Sequence[Streak],
    rows: Sequence[Row],
    platform: str,
    reported_at: datetime | None,
    outcomes: Outcomes,
) -> tuple[str, int, list[datetime]]:
    """Return the event after which passes count, the number of its run, and the unread runs since the last failure."""
    trunk, history = outcomes.trunk, outcomes.history.on(platform)
    starts = {
        "it first ran": -1,
        "its last failure": max((outcomes.run_of(streak.failures[-1]) for streak in streaks), default=-1),
        "it was reported": trunk.run_at(reported_at) if reported_at else -1,
        "the day of its last failure": trunk.run_at(at) if (at := history.last_unnamed_failure) else -1,
    }
    since = max(starts, key=starts.__getitem__) if streaks or not reported_at else "it was reported"
    start = max(starts.values())
    # Where a job skips the test, its unread runs hold nothing about it.
    workflows = {row.series.workflow for row in rows if row.passes_after(start)}
    if not any(day.skipped and not day.rerun for day in history.days[-1:]):
        workflows.update(streak.series.workflow for streak in streaks)
    began = reported_at if start < 0 else trunk.runs[start].at
    if unread := [run.at for workflow in workflows for run in trunk.unread(workflow, began)]:
        return "the last unread run", trunk.run_at(max(unread)), unread
    return since, start, []


def _has_died(row: Row, outcomes: Outcomes) -> bool:
    """Return whether the job's last run failed without so much as skipping the test. It may have crashed or hung."""
    job, trunk = row.series.jobs[-1], outcomes.trunk
    if (
        trunk.is_dropped(row.series)
        or not (job.conclusion == "failure" or trunk.failures_in(job))
        or not row.is_silent
    ):
        return False
    if trunk.passed_in(job) is None:
        return True
    # A failure of some known test explains a red job. One of a file that did not load does not.
    if any(each.test_id and row.series.tests >> each.test_id & 1 for each in trunk.failures_in(job)):
        return False
    days = outcomes.history.on(job.platform).days
    return not any(each.skipped for each in days if each.day == job.at.date())


def _passes(rows: Iterable[Row], start: int) -> int:
    return sum(row.passes_after(start) for row in rows)


def _old_rate(streaks: Sequence[Streak], rows: Collection[Row], outcomes: Outcomes) -> float | None:
    """Return the low end of the rate at the last failure. A rarer flake takes more passes to rule out."""
    # A log names only failures, so it gives no rate.
    failures = [each for each in failures_of(streaks) if outcomes.trunk.passed_in(each.job) is not None]
    if len(failures) >= t.FEW and all(streak.is_incident for streak in streaks):
        return t.BROKEN_RATE
    # A broken test seldom passes its retry.
    blame = {
        outcomes.run_of(each): 1 - t.BROKEN_RATE for each in failures if each.recovered and not each.is_repeat
    }
    steps = tuple(outcomes.steps(failures, rows, blame, only_reported=True).values()) if failures else ()
    if sum(step.failed for step in steps) < t.FEW:
        return None
    last = max(index for index, step in enumerate(steps) if step.failed)
    return belief_after(steps[: last + 1]).quantile(t.TOO_UNLUCKY)


def _count_commits(jobs: Iterable[Job]) -> int:
    commits: list[str] = []
    for job in jobs:
        if job.commit and not any(_is_same_commit(job.commit, each) for each in commits):
            commits.append(job.commit)
        if len(commits) == t.FEW:
            break
    return len(commits)


def _is_same_commit(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    return shorter == longer or (_SHORT_HASH.fullmatch(shorter) is not None and longer.startswith(shorter))

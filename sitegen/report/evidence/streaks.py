"""A test's failures as streaks, each unbroken in one job, and which of the streaks are flakes.

The others are more than bad luck explains. Verdicts, quarantine and diagnoses all go by this.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Literal

from msgspec import Struct, structs

from sitegen.model import Job
from sitegen.report.evidence import thresholds as t
from sitegen.report.evidence.history import Failure
from sitegen.report.evidence.mass_failures import MassFailures
from sitegen.report.evidence.outcomes import Outcomes, Row
from sitegen.report.evidence.rates import chances_of_broken
from sitegen.report.evidence.trunk import Series, Trunk
from sitegen.signatures import Signature

StreakKind = Literal[
    "mass",  # of an event that hit many tests, or of the machine
    "regression",  # the test was broken
    "flake",
    "unsettled",  # it is too early to say which
]


class Streak(Struct, frozen=True, eq=False):
    kind: StreakKind
    row: Row
    cause: Signature | None  # its first error
    failures: Sequence[Failure]  # oldest first
    length: int  # in jobs
    last_good: Job | None  # the run before it, if the test passed there
    next_good: Job | None
    goes_on: bool  # the test has failed in every run of this job since
    is_proven: bool  # the test also passed on the commit of its last failure
    is_half_read: bool  # among so many unread runs, it may be all that was seen of a long breakage

    @property
    def headline(self) -> str:
        return self.cause.headline if self.cause else ""

    @property
    def fault(self) -> str:
        return next((failure.fault for failure in self.failures if failure.error), "")

    @property
    def series(self) -> Series:
        return self.row.series

    @property
    def first(self) -> Job:
        return self.failures[0].job

    @property
    def last(self) -> Job:
        return self.failures[-1].job

    @property
    def is_latest(self) -> bool:
        return self.series.position[self.last.key] == next(reversed(self.row.failures))

    @property
    def is_all_there_is(self) -> bool:
        """Return whether its job has no other result of the test, so that neither its start nor its end was seen."""
        return not (self.last_good or self.next_good) and self.length == len(self.row.failures)

    @property
    def is_incident(self) -> bool:
        return self.kind in ("mass", "regression")


def failures_of(streaks: Collection[Streak]) -> list[Failure]:
    """Return them all, oldest first."""
    return sorted(
        (failure for streak in streaks for failure in streak.failures), key=lambda each: each.job.at
    )


def by_fault(streaks: Collection[Streak]) -> dict[str, list[Streak]]:
    groups = defaultdict(list)
    for streak in streaks:
        groups[streak.fault].append(streak)
    return groups


def find_streaks(outcomes: Outcomes, mass_failures: MassFailures) -> list[Streak]:
    """Return the test's streaks, oldest first."""
    found = [
        streak for row in outcomes.rows for streak in _streaks_in(row, outcomes, mass_failures.explained)
    ]
    kinds: dict[Streak, StreakKind] = {}
    for streaks in by_fault([streak for streak in found if streak.kind != "mass"]).values():
        kinds |= _judged(streaks, outcomes, mass_failures.among_a_few)
    judged = [structs.replace(streak, kind=kinds.get(streak, "mass")) for streak in found]
    judged = [
        structs.replace(each, goes_on=False) if _is_left_behind(each, judged) else each for each in judged
    ]
    return sorted(judged, key=lambda streak: streak.first.at)


def _is_left_behind(streak: Streak, streaks: list[Streak]) -> bool:
    """Return whether its job has not run since the others recovered from that incident."""
    return streak.goes_on and any(
        other.next_good and other.next_good.at - streak.last.at > t.ONE_OCCASION
        for other in streaks
        if other.is_incident and other.fault == streak.fault
    )


def _judged(streaks: list[Streak], outcomes: Outcomes, in_groups: set[Failure]) -> dict[Streak, StreakKind]:
    """Return the kind of each streak of one fault."""
    if all(streak.failures[0].recovered for streak in streaks):
        return dict.fromkeys(streaks, "flake")
    rows = {streak.row for streak in streaks}
    is_rare = len({outcomes.run_of(streak.failures[0]) for streak in streaks}) < t.RECURRING
    blame = _blame(streaks, outcomes, in_groups, is_rare=is_rare)
    chances = _chances_of_broken(streaks, outcomes, blame)
    # One job can be broken while the others only flake.
    for row in {streak.row for streak in streaks if streak.length > t.FEW and len(rows) > 1}:
        alone = _chances_of_broken([streak for streak in streaks if streak.row is row], outcomes, blame)
        chances |= {each: chance for each, chance in alone.items() if chance > t.SURE and each.length > t.FEW}
    kinds: dict[Streak, StreakKind] = {}
    for streak, chance in chances.items():
        # It takes several jobs at once, and seldom, to make an outage of one test.
        passed_unchanged = streak.is_proven and not streak.goes_on and (len(rows) == 1 or not is_rare)
        if chance > t.LIKELY and not passed_unchanged and not _is_a_lone_try(streak, streaks):
            kinds[streak] = "regression"
        elif streak.is_proven or (chance < 1 - t.SURE and len(streaks) > 1 and not streak.is_half_read):
            kinds[streak] = "flake"
        else:
            kinds[streak] = "unsettled"
    return kinds


def _is_a_lone_try(streak: Streak, streaks: list[Streak]) -> bool:
    """Return whether the test passed, and has since failed just once. That is too little to call it broken."""
    ongoing = failures_of([each for each in streaks if each.goes_on])
    return streak.goes_on and streak.last_good is not None and len(ongoing) == 1


def _chances_of_broken(
    streaks: list[Streak], outcomes: Outcomes, blame: dict[int, float]
) -> dict[Streak, float]:
    steps = outcomes.steps(failures_of(streaks), {streak.row for streak in streaks}, blame)
    by_run = dict(zip(steps, chances_of_broken(tuple(steps.values())), strict=True))
    return {
        streak: max(
            0 if failure.recovered else by_run[outcomes.run_of(failure)] for failure in streak.failures
        )
        for streak in streaks
    }


def _blame(
    streaks: list[Streak], outcomes: Outcomes, in_groups: set[Failure], *, is_rare: bool
) -> dict[int, float]:
    """Return, by run, what else speaks for a bad commit.

    Flakes can outlast retries or come in groups too, but then they do so again and again.
    """
    blame: dict[int, float] = {}
    for streak in streaks:
        first = streak.failures[0]
        is_reverted = streak.next_good is not None and streak.next_good.commit in outcomes.trunk.reverts
        outlasted_retries = sum(each.attempts for each in streak.failures if each.job == first.job) > 1
        if not first.recovered and (is_reverted or (is_rare and (outlasted_retries or first in in_groups))):
            blame[outcomes.run_of(first)] = t.SIGN_OF_A_BAD_COMMIT
    return blame


def _streaks_in(row: Row, outcomes: Outcomes, explained: set[Failure]) -> Iterator[Streak]:
    """Yield the row's streaks, each of kind "mass" or, until it is judged, "unsettled"."""
    is_mass = {position: failures[0] in explained for position, failures in row.failures.items()}

    def continues(previous: int, position: int) -> bool:
        if row.good[previous] or row.good[position] or is_mass[previous] != is_mass[position]:
            return False
        return _is_unbroken(row, previous, position, outcomes.trunk)

    groups: list[list[int]] = []
    for position in row.failures:
        if groups and continues(groups[-1][-1], position):
            groups[-1].append(position)
        else:
            groups.append([position])
    for group in groups:
        for part in _by_lasting_error(row, group):
            yield _streak(row, part, "mass" if is_mass[group[0]] else "unsettled", outcomes)


def _by_lasting_error(row: Row, positions: list[int]) -> Iterator[list[int]]:
    """Split a streak where one error gives way to another for good, as when one bug had hidden the next."""
    errors = [row.failures[position][0].headline for position in positions]
    last_of = {error: index for index, error in enumerate(errors)}
    start = reach = 0
    for index, error in enumerate(errors):
        before, after = errors[max(index - t.FEW, start) : index], errors[index : index + t.FEW]
        if index > reach and before == errors[index - 1 : index] * t.FEW and after == [error] * t.FEW:
            yield positions[start:index]
            start = index
        reach = max(reach, last_of[error])
    yield positions[start:]


def _streak(row: Row, positions: list[int], kind: StreakKind, outcomes: Outcomes) -> Streak:
    jobs, first, last = row.series.jobs, positions[0], positions[-1]
    before, after = row.spared.rfind(1, 0, first), row.spared.find(1, last + 1)
    unread = outcomes.trunk.unread(
        row.series.workflow, jobs[before].at if before >= 0 else None, jobs[after].at if after >= 0 else None
    )
    failures = [failure for position in positions for failure in row.failures[position]]
    return Streak(
        kind,
        row,
        next((failure.error for failure in failures if failure.error), None),
        failures,
        len(positions),
        last_good=jobs[before] if before >= 0 and row.good[before] else None,
        next_good=jobs[after] if after >= 0 and row.good[after] else None,
        goes_on=not row.good[last] and _is_unbroken(row, last, len(jobs), outcomes.trunk),
        is_proven=row.passed_on(jobs[last].revision),
        is_half_read=len(unread) >= t.FEW,
    )


def _is_unbroken(row: Row, earlier: int, later: int, trunk: Trunk) -> bool:
    """Return whether a streak continues between two positions.

    An unread green run breaks it, since that run cannot hold a failure that turns its job red.
    """
    if row.spared.find(1, earlier + 1, later) >= 0:
        return False
    jobs = row.series.jobs
    unread = trunk.unread(
        row.series.workflow, jobs[earlier].at, jobs[later].at if later < len(jobs) else None
    )
    return jobs[earlier].conclusion != "failure" or not any(run.is_green for run in unread)

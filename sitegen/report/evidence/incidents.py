"""Breakages, outages and regressions: the streaks that are not flakes, grouped into incidents."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from statistics import median_low
from typing import Literal, NamedTuple

from msgspec import Struct, structs

from sitegen.model import Job, iso
from sitegen.report.catalogue import Test
from sitegen.report.evidence.history import Failure
from sitegen.report.evidence.streaks import Streak
from sitegen.report.evidence.thresholds import ONE_OCCASION
from sitegen.signatures import Signature
from sitegen.text import digest

_INSTANT = timedelta(seconds=1)

IncidentKind = Literal["breakage", "outage", "regression"]


class Incident(Struct, frozen=True, eq=False):
    kind: IncidentKind
    jobs: Sequence[Job]  # in which it showed, oldest first
    last_good: Job | None
    next_good: Job | None  # None: it goes on, or its jobs have not run since
    goes_on: bool
    cause: Signature | None  # the error of most of its tests
    tests_with_cause: int
    passed_unchanged: int  # how many of its tests also passed on a commit that they failed on
    failures: Mapping[Test, Sequence[Failure]]
    number: int = 0  # among those that began at once

    @property
    def id(self) -> str:
        """Return an id made from the first job, so it is stable as the incident grows, however results arrive."""
        suffix = f"-{self.number + 1}" if self.number else ""
        return f"{self.began:%Y%m%d}-{digest(self.jobs[0].name, iso(self.began), length=6)}{suffix}"

    @property
    def url(self) -> str:
        return f"incidents/{self.id}/"

    @property
    def began(self) -> datetime:
        return self.jobs[0].at

    @property
    def commits(self) -> list[str]:
        return list(dict.fromkeys(job.commit for job in self.jobs if job.commit))


class _Part(NamedTuple):
    """One test's streak in an incident."""

    test: Test
    streak: Streak
    error: Signature | None
    until: datetime  # when the test last failed, or just before it passed again
    goes_on: bool

    @property
    def headline(self) -> str:
        return self.error.headline if self.error else ""

    @property
    def passed_unchanged(self) -> bool:
        return any(self.streak.row.passed_on(failure.job.revision) for failure in self.streak.failures)


class _Draft(Struct, eq=False):
    parts: list[_Part]  # oldest first
    is_left_over: bool = False  # of a wider one, which it outlasted

    @property
    def began(self) -> datetime:
        return self.parts[0].streak.first.at

    @property
    def size(self) -> int:
        return len({part.test for part in self.parts})

    @property
    def cause(self) -> Signature | None:
        errors = {part.test: part.error for part in reversed(self.parts) if part.error}.values()
        counts = Counter(error.headline for error in errors)
        return max(reversed(errors), key=lambda error: counts[error.headline], default=None)


def find_incidents(
    streaks: Mapping[Test, Sequence[Streak]],
    errors: Mapping[Failure, Signature],
    min_tests: int,
    recent: datetime,
) -> list[Incident]:
    """Return the incidents, newest first.

    Streaks are one incident if they begin and end together, or have the same error at the same time.
    """
    parts = [part for test, test_streaks in streaks.items() for part in _parts_of(test, test_streaks, errors)]
    parts.sort(key=lambda part: (part.streak.first.at, part.streak.first.key))
    onsets = [draft for onset in _begun_together(parts) for draft in _by_their_ends(onset)]
    drafts: list[_Draft] = []
    by_cause: dict[str, list[_Draft]] = defaultdict(list)
    for onset in sorted(onsets, key=lambda draft: draft.began):
        same_cause = by_cause[cause.id] if (cause := onset.cause) else []
        same_cause[:] = [
            draft for draft in same_cause if any(part.until >= onset.began for part in draft.parts)
        ]
        if earlier := next((draft for draft in same_cause if _is_one_event(draft, onset, min_tests)), None):
            earlier.parts += onset.parts
        else:
            same_cause.append(onset)
            drafts.append(onset)
    return _with_own_ids([_incident(draft, min_tests, recent) for draft in drafts])[::-1]


def _parts_of(test: Test, streaks: Sequence[Streak], errors: Mapping[Failure, Signature]) -> Iterator[_Part]:
    latest = {streak.series: streak for streak in streaks}
    onsets = {streak.first for streak in streaks if streak.is_incident}
    for streak in (each for each in streaks if each.is_incident):
        until = streak.last.at
        if streak.next_good and streak.next_good in onsets:  # it passed there only on a retry
            until = streak.next_good.at
        elif streak.next_good:
            until = max(until, streak.next_good.at - _INSTANT)
        elif streak.goes_on and streak.kind != "mass":  # through any mass failure that has hit it meanwhile
            until = latest[streak.series].last.at
        goes_on = streak.goes_on and streak is latest[streak.series]
        yield _Part(test, streak, errors.get(streak.failures[0]), until, goes_on)


def _begun_together(parts: list[_Part]) -> Iterator[list[_Part]]:
    """Yield groups of streaks that began together on one revision.

    Streaks that passed on a retry are kept apart from those that stayed broken, unless they share an error.
    """
    by_revision: dict[str, list[list[_Part]]] = defaultdict(list)
    for part in parts:
        runs = by_revision[part.streak.first.revision]
        if not runs or part.streak.first.at - runs[-1][0].streak.first.at > ONE_OCCASION:
            runs.append([])
        runs[-1].append(part)
    for run in (run for runs in by_revision.values() for run in runs):
        passing_errors = {part.headline for part in run if part.streak.is_proven}
        passing = [part for part in run if part.headline in passing_errors]
        staying = [part for part in run if part.headline not in passing_errors]
        yield from filter(None, (passing, staying))


def _by_their_ends(parts: list[_Part]) -> Iterator[_Draft]:
    """Yield one draft for the tests that recovered together, and another for any that went on failing."""
    ends: dict[Test, datetime] = {}
    for part in parts:
        ends[part.test] = max(part.streak.last.at, ends.get(part.test, part.streak.last.at))
    usual_end = median_low(ends.values())
    late = {test for test, end in ends.items() if end - usual_end > ONE_OCCASION}
    yield _Draft([part for part in parts if part.test not in late])
    if late:
        yield _Draft([part for part in parts if part.test in late], is_left_over=True)


def _is_one_event(earlier: _Draft, later: _Draft, min_tests: int) -> bool:
    """Return whether two overlapping drafts with one cause are one incident.

    One test that always has that error does not join two outages.
    """
    if (earlier.size >= min_tests) == (later.size >= min_tests):
        return True
    return later.began - earlier.began <= ONE_OCCASION and not (earlier.is_left_over or later.is_left_over)


def _with_own_ids(incidents: list[Incident]) -> list[Incident]:
    """Number the incidents that began in the same job, so that their ids differ."""
    begun: Counter[str] = Counter()
    numbered = []
    for incident in incidents:
        numbered.append(structs.replace(incident, number=begun[incident.id]))
        begun[incident.id] += 1
    return numbered


def _incident(draft: _Draft, min_tests: int, recent: datetime) -> Incident:
    streaks, cause = [part.streak for part in draft.parts], draft.cause
    failures: dict[Test, list[Failure]] = defaultdict(list)
    for part in draft.parts:
        failures[part.test] += part.streak.failures
    jobs = {failure.job.key: failure.job for streak in streaks for failure in streak.failures}
    with_cause = {part.test for part in draft.parts if cause and part.headline == cause.headline}
    # The code was not at fault if it passed unchanged.
    passed_unchanged = sum(streak.is_proven for streak in streaks) * 2 > len(streaks)
    kind: IncidentKind = "breakage" if len(failures) >= min_tests else "regression"
    if passed_unchanged or (cause and cause.is_infrastructure):
        kind = "outage"
    goes_on = any(part.goes_on and part.streak.last.at >= recent for part in draft.parts)
    return Incident(
        kind=kind,
        jobs=sorted(jobs.values(), key=lambda job: (job.at, job.key)),
        last_good=streaks[0].last_good,
        next_good=None if goes_on else max(streaks, key=lambda streak: streak.last.at).next_good,
        goes_on=goes_on,
        cause=cause,
        tests_with_cause=len(with_cause),
        passed_unchanged=len({part.test for part in draft.parts if part.passed_unchanged}),
        failures=dict(failures),
    )

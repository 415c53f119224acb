"""Breakages, outages and regressions: the streaks that are not flakes, grouped into incidents."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from msgspec import Struct, structs

from sitegen.model import Job, iso
from sitegen.report.catalogue import Test
from sitegen.report.evidence.history import Failure
from sitegen.report.evidence.streaks import Streak, failures_of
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
    until: datetime  # when the test next passed at the first try, or else when it last failed
    goes_on: bool


def find_incidents(
    streaks: Mapping[Test, Sequence[Streak]], min_tests: int, recent: datetime
) -> list[Incident]:
    """Return the incidents, newest first.

    Streaks are one incident if they begin and end together, or have the same error at the same time. But one test
    that always has that error does not join two mass failures.
    """
    parts = [part for test, test_streaks in streaks.items() for part in _parts_of(test, test_streaks)]
    parts.sort(key=lambda part: (part.streak.first.at, part.streak.first.key))
    together: dict[tuple[str, ...], list[_Part]] = defaultdict(list)
    for part in parts:
        first, last = (job.run or job.key for job in (part.streak.first, part.streak.last))
        # Those that were failing when the history begins need not have begun together.
        apart = "" if part.streak.last_good or part.streak.kind == "mass" else part.streak.headline
        together[part.streak.kind, first, last, apart].append(part)
    groups: list[list[_Part]] = []
    latest: dict[
        tuple[str, str], tuple[list[_Part], datetime]
    ] = {}  # by kind and error: a group, and its end
    for (kind, *_), alike in together.items():
        cause, began = _cause(alike), alike[0].streak.first.at
        key = kind, cause.headline if cause else ""
        group, end = latest.get(key, ([], began))
        if not group or began > end:
            group = []
            groups.append(group)
        group += alike
        latest[key] = group, max(end, *(part.until for part in alike))
    begun: Counter[str] = Counter()  # those that began in the same job are numbered, so that their ids differ
    incidents = []
    for incident in (_incident(group, min_tests, recent) for group in groups):
        incidents.append(structs.replace(incident, number=begun[incident.id]))
        begun[incident.id] += 1
    return incidents[::-1]


def _parts_of(test: Test, streaks: Sequence[Streak]) -> Iterator[_Part]:
    latest = {streak.row: streak for streak in streaks}
    onsets = {streak.first for streak in streaks if streak.is_incident}
    for streak in (each for each in streaks if each.is_incident):
        until = streak.last.at
        if streak.next_good:
            until = streak.next_good.at - (timedelta() if streak.next_good in onsets else _INSTANT)
        elif streak.goes_on and streak.kind != "mass":  # through any mass failure that has hit it meanwhile
            until = latest[streak.row].last.at
        yield _Part(test, streak, until, streak.goes_on and streak is latest[streak.row])


def _cause(parts: list[_Part]) -> Signature | None:
    errors = {part.test: part.streak.cause for part in reversed(parts) if part.streak.cause}.values()
    counts = Counter(error.headline for error in errors)
    return max(reversed(errors), key=lambda error: counts[error.headline], default=None)


def _last_good(streaks: list[Streak]) -> Job | None:
    """Return the latest pass among the jobs that failed first. One of them may not have run for a while."""
    first = streaks[0].first
    at_once = (
        each for each in streaks if each.first.revision == first.revision and each.first.run == first.run
    )
    return max(filter(None, (each.last_good for each in at_once)), key=lambda job: job.at, default=None)


def _incident(parts: list[_Part], min_tests: int, recent: datetime) -> Incident:
    streaks, cause = [part.streak for part in parts], _cause(parts)
    failures: dict[Test, list[Failure]] = defaultdict(list)
    for test, streak, *_ in parts:
        failures[test] += streak.failures
    kind: IncidentKind = "breakage" if len(failures) >= min_tests else "regression"
    # The code was not at fault if it passed unchanged.
    unchanged = [
        test
        for test, streak, *_ in parts
        if any(streak.row.passed_on(each.job.revision) for each in streak.failures)
    ]
    if len(unchanged) * 2 > len(parts) or (cause and cause.is_infrastructure):
        kind = "outage"
    goes_on = any(part.goes_on and part.streak.last.at >= recent for part in parts)
    return Incident(
        kind=kind,
        jobs=sorted({failure.job for failure in failures_of(streaks)}, key=lambda job: (job.at, job.key)),
        last_good=_last_good(streaks),
        next_good=None if goes_on else max(streaks, key=lambda streak: streak.last.at).next_good,
        goes_on=goes_on,
        cause=cause,
        tests_with_cause=len(
            {test for test, streak, *_ in parts if cause and streak.headline == cause.headline}
        ),
        passed_unchanged=len(set(unchanged)),
        failures=dict(failures),
    )

"""Breakages, outages and regressions: the spells that are no flakes, gathered into events."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from statistics import median_low
from typing import Literal, NamedTuple

from msgspec import Struct, structs

from sitegen.model import Job, iso
from sitegen.report.catalogue import Test
from sitegen.report.evidence.flakes import ONE_OCCASION
from sitegen.report.evidence.history import Failure
from sitegen.report.evidence.spells import Spell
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
    failures: Mapping[Test, Sequence[Failure]]
    number: int = 0  # among those that began at once

    @property
    def id(self) -> str:
        """Made from how it began, so that it stays while the incident grows, whichever way its results came in."""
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
    """One test's spell in an incident."""

    test: Test
    spell: Spell
    error: Signature | None
    until: datetime  # when the test last failed, or just before it passed again
    goes_on: bool

    @property
    def headline(self) -> str:
        return self.error.headline if self.error else ""


class _Draft(Struct, eq=False):
    parts: list[_Part]  # oldest first
    is_left_over: bool = False  # of a wider one, which it outlasted

    @property
    def began(self) -> datetime:
        return self.parts[0].spell.first.at

    @property
    def size(self) -> int:
        return len({part.test for part in self.parts})

    @property
    def cause(self) -> Signature | None:
        errors = {part.test: part.error for part in reversed(self.parts) if part.error}.values()
        counts = Counter(error.headline for error in errors)
        return max(reversed(errors), key=lambda error: counts[error.headline], default=None)


def find_incidents(
    spells: Mapping[Test, Sequence[Spell]], errors: Mapping[Failure, Signature], least: int, recent: datetime
) -> list[Incident]:
    """Newest first. Spells are one incident if they begin and end together, or have one error at one time."""
    parts = [part for test, own in spells.items() for part in _parts_of(test, own, errors)]
    parts.sort(key=lambda part: (part.spell.first.at, part.spell.first.key))
    onsets = [draft for onset in _begun_together(parts) for draft in _by_their_ends(onset)]
    drafts: list[_Draft] = []
    by_cause: dict[str, list[_Draft]] = defaultdict(list)
    for onset in sorted(onsets, key=lambda draft: draft.began):
        alike = by_cause[cause.id] if (cause := onset.cause) else []
        alike[:] = [draft for draft in alike if any(part.until >= onset.began for part in draft.parts)]
        if earlier := next((draft for draft in alike if _is_one_event(draft, onset, least)), None):
            earlier.parts += onset.parts
        else:
            alike.append(onset)
            drafts.append(onset)
    return _with_own_ids([_incident(draft, least, recent) for draft in drafts])[::-1]


def _parts_of(test: Test, spells: Sequence[Spell], errors: Mapping[Failure, Signature]) -> Iterator[_Part]:
    latest = {spell.series: spell for spell in spells}
    onsets = {spell.first for spell in spells if spell.is_incident}
    for spell in (each for each in spells if each.is_incident):
        until = spell.last.at
        if spell.next_good and spell.next_good in onsets:  # it passed there only on a retry
            until = spell.next_good.at
        elif spell.next_good:
            until = max(until, spell.next_good.at - _INSTANT)
        elif spell.goes_on and spell.kind != "crowd":  # through any crowd that has hit it meanwhile
            until = latest[spell.series].last.at
        goes_on = spell.goes_on and spell is latest[spell.series]
        yield _Part(test, spell, errors.get(spell.failures[0]), until, goes_on)


def _begun_together(parts: list[_Part]) -> Iterator[list[_Part]]:
    """On one commit. What passed on it when tried again is not what stayed broken, unless it has that error."""
    by_code: dict[str, list[list[_Part]]] = defaultdict(list)
    for part in parts:
        runs = by_code[part.spell.first.code]
        if not runs or part.spell.first.at - runs[-1][0].spell.first.at > ONE_OCCASION:
            runs.append([])
        runs[-1].append(part)
    for run in (run for runs in by_code.values() for run in runs):
        passing_errors = {part.headline for part in run if part.spell.is_proven}
        passing = [part for part in run if part.headline in passing_errors]
        staying = [part for part in run if part.headline not in passing_errors]
        yield from filter(None, (passing, staying))


def _by_their_ends(parts: list[_Part]) -> Iterator[_Draft]:
    """A few tests that go on failing when the rest have recovered have a trouble of their own."""
    ends: dict[Test, datetime] = {}
    for part in parts:
        ends[part.test] = max(part.spell.last.at, ends.get(part.test, part.spell.last.at))
    usual_end = median_low(ends.values())
    late = {test for test, end in ends.items() if end - usual_end > ONE_OCCASION}
    yield _Draft([part for part in parts if part.test not in late])
    if late:
        yield _Draft([part for part in parts if part.test in late], is_left_over=True)


def _is_one_event(earlier: _Draft, later: _Draft, least: int) -> bool:
    """Both have one cause at one time. But one test that always has that error does not join two outages."""
    if (earlier.size >= least) == (later.size >= least):
        return True
    return later.began - earlier.began <= ONE_OCCASION and not (earlier.is_left_over or later.is_left_over)


def _with_own_ids(incidents: list[Incident]) -> list[Incident]:
    """Several can begin in one job."""
    begun: Counter[str] = Counter()
    numbered = []
    for incident in incidents:
        numbered.append(structs.replace(incident, number=begun[incident.id]))
        begun[incident.id] += 1
    return numbered


def _incident(draft: _Draft, least: int, recent: datetime) -> Incident:
    spells, cause = [part.spell for part in draft.parts], draft.cause
    failures: dict[Test, list[Failure]] = defaultdict(list)
    for part in draft.parts:
        failures[part.test] += part.spell.failures
    jobs = {failure.job.key: failure.job for spell in spells for failure in spell.failures}
    with_cause = {part.test for part in draft.parts if cause and part.headline == cause.headline}
    # The code was not at fault if it passed unchanged.
    passed_unchanged = sum(spell.is_proven for spell in spells) * 2 > len(spells)
    kind: IncidentKind = "breakage" if len(failures) >= least else "regression"
    if passed_unchanged or (cause and cause.is_infrastructure):
        kind = "outage"
    goes_on = any(part.goes_on and part.spell.last.at >= recent for part in draft.parts)
    return Incident(
        kind=kind,
        jobs=sorted(jobs.values(), key=lambda job: (job.at, job.key)),
        last_good=spells[0].last_good,
        next_good=None if goes_on else max(spells, key=lambda spell: spell.last.at).next_good,
        goes_on=goes_on,
        cause=cause,
        tests_with_cause=len(with_cause),
        failures=dict(failures),
    )

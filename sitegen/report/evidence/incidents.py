"""Breakages, outages and regressions: the spells that are no flakes, gathered into events."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct

from sitegen.model import Job
from sitegen.report.catalogue import Test
from sitegen.report.evidence.history import Failure
from sitegen.report.evidence.spells import Spell
from sitegen.signatures import Signature
from sitegen.text import digest

_INSTANT = timedelta(seconds=1)
_ONE_RUN = timedelta(hours=6)  # the jobs of a commit start within this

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

    @property
    def id(self) -> str:
        """Made from how it began, so that it stays while the incident grows."""
        return f"{self.began:%Y%m%d}-{digest(self.jobs[0].key, length=6)}"

    @property
    def url(self) -> str:
        return f"incidents/{self.id}/"

    @property
    def began(self) -> datetime:
        return self.jobs[0].at

    @property
    def commits(self) -> list[str]:
        return list(dict.fromkeys(job.commit for job in self.jobs if job.commit))


class _Draft(Struct, eq=False):
    spells: list[tuple[Test, Spell]]
    until: datetime


def find_incidents(
    spells: Mapping[Test, Sequence[Spell]], errors: Mapping[Failure, Signature], least: int, recent: datetime
) -> list[Incident]:
    """Newest first. Spells are one incident if they begin in one run, or have one error at one time."""
    pairs = [(test, spell) for test, own in spells.items() for spell in own if spell.is_incident]
    drafts: list[_Draft] = []
    by_code: dict[str, tuple[_Draft, datetime]] = {}
    by_error: dict[str, _Draft] = {}
    for test, spell in sorted(pairs, key=lambda pair: (pair[1].first.at, pair[1].first.key)):
        first, error = spell.first, errors.get(spell.failures[0])
        draft, began = by_code.get(first.code, (None, first.at))
        if draft is None or first.at - began > _ONE_RUN:
            draft, began = by_error.get(error.id) if error else None, first.at
            if draft is None or draft.until < first.at:
                draft = _Draft([], first.at)
                drafts.append(draft)
        draft.spells.append((test, spell))
        passed_again = spell.next_good.at - _INSTANT if spell.next_good else spell.last.at
        draft.until = max(draft.until, spell.last.at, passed_again)
        by_code[first.code] = draft, began
        if error:
            by_error[error.id] = draft
    return [_incident(draft, errors, least, recent) for draft in reversed(drafts)]


def _incident(draft: _Draft, errors: Mapping[Failure, Signature], least: int, recent: datetime) -> Incident:
    spells = [spell for _, spell in draft.spells]
    failures: dict[Test, list[Failure]] = defaultdict(list)
    for test, spell in draft.spells:
        failures[test] += spell.failures
    jobs = {failure.job.key: failure.job for spell in spells for failure in spell.failures}
    first_errors = [errors[own[0]] for own in failures.values() if own[0] in errors]
    counts = Counter(error.headline for error in first_errors)
    cause = max(first_errors, key=lambda error: counts[error.headline], default=None)
    # The code was not at fault if it passed unchanged.
    passed_unchanged = sum(spell.is_proven for spell in spells) * 2 > len(spells)
    kind: IncidentKind = "breakage" if len(failures) >= least else "regression"
    if passed_unchanged or (cause and cause.is_infrastructure):
        kind = "outage"
    goes_on = any(spell.goes_on and spell.last.at >= recent for spell in spells)
    return Incident(
        kind=kind,
        jobs=sorted(jobs.values(), key=lambda job: (job.at, job.key)),
        last_good=spells[0].last_good,
        next_good=None if goes_on else max(spells, key=lambda spell: spell.last.at).next_good,
        goes_on=goes_on,
        cause=cause,
        tests_with_cause=counts[cause.headline] if cause else 0,
        failures=dict(failures),
    )

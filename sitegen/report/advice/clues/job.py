"""`job`: a test fails in one job, version, shard or Playwright project, and passes in the others."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import compress
from typing import NamedTuple

from sitegen.core.jobs import OTHER_PLATFORM
from sitegen.report.advice.clues.clue import Clue, Lead, Suspect, of_runs, quoted, search
from sitegen.report.advice.clues.subjects import Subject
from sitegen.report.advice.significance import Rate, pooled
from sitegen.report.evidence import Failure
from sitegen.report.evidence.thresholds import FEW
from sitegen.text import day, listing

_MOST_JOBS = 12  # that a clue lists
_AS_THOSE_JOBS = "Reproduce it with what those jobs share."
_WORD = re.compile(r"[^\s,()\[\]/]+")
_PART = re.compile(r"[^\s,()\[\]/_-]+")


class _Place(NamedTuple):
    platform: str
    job: str
    project: str


class _Group(NamedTuple):
    where: str
    next_step: str
    places: frozenset[_Place] = frozenset()


def job_lead(subject: Subject) -> Lead | None:
    failures, projects = subject.failures, subject.evidence.history.projects
    if len(subject.events) <= FEW:  # one bad machine can fail a test that often
        return None
    if any(failure.is_repeat and failure.recovered for failure in failures):
        return None  # a job that repeats it fails more often for that reason alone
    if projects and any(failure.result_id not in projects for failure in failures):
        return None  # it may have been in any of them
    # Only the days on which it was failing count. A job that was retired before them was not spared.
    first, last = failures[0].job.at.date(), failures[-1].job.at.date()
    passes: Counter[_Place] = Counter()
    for row, mask in subject.passes.items():
        names = Counter(job.name for job in compress(row.series.jobs, mask) if first <= job.at.date() <= last)
        passes.update(
            {_Place(row.series.platform, name, row.project): count for name, count in names.items()}
        )

    def rates_of(failed: Iterable[Failure]) -> dict[_Place, Rate]:
        counts = Counter(
            _Place(each.job.platform, each.job.name, projects.get(each.result_id, "")) for each in failed
        )
        return {
            place: Rate(counts[place], counts[place] + passes[place]) for place in sorted({*passes, *counts})
        }

    rates = rates_of(subject.events)
    if len(rates) == 1:
        return None
    found = search(
        suspect for suspect in _suspects(rates) if suspect.inside.failed > FEW * suspect.outside.failed
    )
    if not found:
        return Lead()
    p_value, (group, *_) = found[0]
    inside, outside = _split(rates_of(failures), group.places)
    message = (
        f"It fails {'mostly' if outside.failed else 'only'} {group.where}: from {day(first)} to {day(last)}, "
        f"in {of_runs(inside)} there and in {of_runs(outside)} elsewhere{subject.caveat}."
    )
    return Lead(p_value, Clue("job", message, group.next_step))


def _split(rates: dict[_Place, Rate], places: Collection[_Place]) -> tuple[Rate, Rate]:
    inside = pooled(rates[place] for place in places)
    return inside, pooled(rates.values()).without(inside)


def _suspects(rates: dict[_Place, Rate]) -> Iterator[Suspect[_Group]]:
    """Yield the places that share something, and the jobs that fail most, whatever they share."""
    sharing: dict[tuple[int, _Group], set[_Place]] = defaultdict(set)
    for place in rates:
        for plainness, group in _features(place):
            sharing[plainness, group].add(place)
    groups: dict[frozenset[_Place], _Group] = {}  # each under its plainest description
    for (_, group), places in sorted(sharing.items(), key=lambda pair: pair[0]):
        groups.setdefault(frozenset(places), group)
    for shared, group in groups.items():
        yield Suspect(group._replace(places=shared), *_split(rates, shared), among=len(groups))
    worst = sorted((place for place in rates if rates[place].failed), key=lambda place: -rates[place].share)[
        :_MOST_JOBS
    ]
    are_jobs = len({place.job for place in rates}) == len(rates)  # so that their names say which
    for count in range(2, min(len(worst) + 1, len(rates))) if are_jobs else ():
        names = listing(sorted(quoted(place.job) for place in worst[:count]))
        group = _Group(f"in the jobs {names}", _AS_THOSE_JOBS, frozenset(worst[:count]))
        among = len(groups) + math.comb(len(rates), count) * len(rates)
        yield Suspect(group, *_split(rates, group.places), among=among)


def _features(place: _Place) -> Iterator[tuple[int, _Group]]:
    if place.project:
        step = "Run it in that project, and look for what its browser or its settings do differently."
        yield 0, _Group(f"in the project {quoted(place.project)}", step)
    if place.job:
        step = "Reproduce it with that job's machine, versions and settings. If it is a shard, run the whole shard."
        yield 1, _Group(f"in the job {quoted(place.job)}", step)
    if place.platform != OTHER_PLATFORM:
        yield 2, _Group(f"on {quoted(place.platform)}", "Reproduce it on that platform.")
    for plainness, pattern in ((3, _WORD), (4, _PART)):
        for word in pattern.findall(place.job):
            yield plainness, _Group(f"in the jobs with {quoted(word)} in their names", _AS_THOSE_JOBS)

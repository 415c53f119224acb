"""Evidence from when errors happen: in the same jobs, or from the same day to the same day."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from sitegen.model import Job
from sitegen.report.advice.causes.group import Group, Tie
from sitegen.report.advice.significance import Rate, fisher
from sitegen.report.evidence import Failure, Incident
from sitegen.report.evidence import thresholds as t
from sitegen.report.evidence.outcomes import Row
from sitegen.report.evidence.streaks import Streak
from sitegen.report.evidence.trunk import Series
from sitegen.text import day, plural


class _Spell(NamedTuple):
    """An incident, as far as one error took part in it. However many jobs it failed, it happened once."""

    first_run: int
    last_run: float  # infinite while it goes on, since its jobs need not all report in every run


class _Footprint:
    """When a group's errors happened."""

    def __init__(self, group: Group) -> None:
        trunk = group.evidence.trunk
        self.jobs = {failure.job for error in group.trusted for failure in error.failures}
        self.runs = sorted({trunk.run_of[job.key] for job in self.jobs})
        self.rows: dict[Series, Row] = {}  # of one of its tests, in each job that it has hit
        self.flakes: set[Job] = set()
        in_incidents: dict[Incident, list[tuple[Failure, Streak]]] = defaultdict(list)
        for error in (error for error in group.trusted if error.failures):
            seen = group.evidence.of(error.test)
            for failure in error.failures:
                streak = seen.streak_of[failure]
                self.rows.setdefault(streak.series, streak.row)
                if incident := seen.incident_of.get(failure):
                    in_incidents[incident].append((failure, streak))
                else:
                    self.flakes.add(failure.job)
        self.spells: set[_Spell] = set()
        for incident, parts in in_incidents.items():
            # Errors that are there from the first run to the last need not have begun together.
            if not all(streak.is_all_there_is for _, streak in parts):
                runs = [trunk.run_of[failure.job.key] for failure, _ in parts]
                goes_on = incident.goes_on and any(
                    streak.goes_on and streak.is_latest and failure is streak.failures[-1]
                    for failure, streak in parts
                )
                self.spells.add(_Spell(min(runs), math.inf if goes_on else max(runs)))
        self.occasions: list[Job | _Spell] = [
            *sorted(self.spells),
            *sorted(self.flakes, key=lambda job: job.key),
        ]


class SameJobs(Tie):
    """Each seldom comes without the other: in one incident from its start to its end, or in flake after flake."""

    def __init__(self, groups: Sequence[Group]) -> None:
        self._footprint = cache(_Footprint)
        self._rivals = sum(group.count_in_ci >= t.FEW for group in groups)

    def keys(self, group: Group) -> list[Job | _Spell]:
        return self._footprint(group).occasions

    def reason(self, main: Group, other: Group) -> str:
        one, two = self._footprint(main), self._footprint(other)
        shared, both = set(one.occasions) & set(two.occasions), one.jobs & two.jobs
        if not both or len(shared) < t.SHARED_FAILURES * max(len(one.occasions), len(two.occasions)):
            return ""
        if not (one.flakes or two.flakes):
            return _in_one_incident(max(one.spells & two.spells), main)
        if not self._is_beyond_chance(one, two, main):
            return ""
        apart = len(one.jobs ^ two.jobs)
        return (
            f"{main.name} comes in the same jobs as {other.name}: "
            f"{plural(len(both), 'job')} had both, and {f'{apart:,}' if apart else 'none'} had only one."
        )

    def _is_beyond_chance(self, one: _Footprint, two: _Footprint, main: Group) -> bool:
        """Compare them only where and while they fail, or a bad machine or a bad month would seem to join them."""
        trunk, both = main.evidence.trunk, one.jobs & two.jobs
        if len({trunk.run_of[job.key] for job in both}) < t.FEW:
            return False
        first, last = min(one.runs[0], two.runs[0]), max(one.runs[-1], two.runs[-1])
        places = {trunk.series_of(job) for job in both}
        failed, others = ({job for job in each.jobs if trunk.series_of(job) in places} for each in (one, two))
        passed = sum(
            one.rows[series].passed_at_once.count(1, series.after(first - 1), series.after(last))
            for series in places
        )
        # That test may have passed in a job where the error hit another.
        for job in failed:
            series = trunk.series_of(job)
            passed -= one.rows[series].passed_at_once[series.position[job.key]]
        apart = len(others - failed)
        return (
            fisher(Rate(len(both), len(failed)), Rate(apart, max(passed, apart))) * self._rivals
            <= t.MAX_P_VALUE
        )


def _in_one_incident(spell: _Spell, main: Group) -> str:
    runs = main.evidence.trunk.runs
    began = day(runs[spell.first_run].at)
    if spell.last_run == math.inf:
        return f"They began in the same run, on {began}, and still fail together."
    if spell.first_run == spell.last_run:
        return f"They came in the same run, on {began}, in one incident."
    return f"They began in the same run, on {began}, and ended in the same run, on {day(runs[int(spell.last_run)].at)}."


class BeganTogether(Tie):
    """Tests of one file turned flaky with the same words at the same time, and have lasted as long."""

    def __init__(self) -> None:
        self._footprint = cache(_Footprint)

    def keys(self, group: Group) -> Iterator[Hashable]:
        files = {(test.spelling.root, test.path or test.suite) for test in group.tests}
        if len(files) == 1 and group.count_in_ci >= t.FEW and self._has_an_onset(group):
            yield files.pop(), group.signature.headline

    def reason(self, main: Group, other: Group) -> str:
        one, two = self._footprint(main).runs, self._footprint(other).runs
        gap = max((runs[-1] - runs[0]) / (len(runs) - 1) for runs in (one, two))
        if max(abs(one[0] - two[0]), abs(one[-1] - two[-1])) > t.GAPS_APART * gap:
            return ""
        runs = main.evidence.trunk.runs
        spans = [
            f"from {day(runs[own[0]].at)} to {day(runs[own[-1]].at)} in {group.where}"
            for own, group in ((one, main), (two, other))
        ]
        return (
            f"Tests of one file began to fail with the same words at the same time: {', and '.join(spans)}."
        )

    def _has_an_onset(self, group: Group) -> bool:
        """Return whether it passed for longer, before its first failure, than luck explains."""
        footprint = self._footprint(group)
        if len(footprint.runs) < t.FEW:
            return False
        first, last = footprint.runs[0], footprint.runs[-1]
        quiet = {run for row in footprint.rows.values() for run in row.clean_runs() if run < first}
        # Its first and last failures were chosen as the ends, so they are no evidence of its rate.
        since = Rate(len(footprint.runs) - 2, last - first - 1)
        return fisher(since, Rate(0, len(quiet))) <= t.MAX_P_VALUE

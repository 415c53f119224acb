"""Is flakiness getting better or worse? By the share of trunk's test jobs in which some test flaked."""

from bisect import bisect_right
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from sitegen.model import COST_WINDOW
from sitegen.report.advice.significance import Rate, fisher
from sitegen.report.evidence import Evidence

_WEEK = timedelta(days=7)
_MOST_WEEKS = 26
_EACH_WAY = 0.025
_CLEARLY = 1.1


class Trend(NamedTuple):
    direction: Literal["better", "worse", "level"]
    days: int  # in each of the two spans that are compared
    earlier: Rate
    later: Rate
    weeks: list[tuple[datetime, Rate]]  # each by its end, oldest first. Those without jobs are left out


def find_trend(evidence: Evidence) -> Trend | None:
    """None: there are not yet two weeks to compare."""
    spells = (spell for seen in evidence.by_test.values() for spell in seen.spells)
    flaked = {failure.job for spell in spells if not spell.is_incident for failure in spell.failures}
    trunk, jobs = evidence.trunk, []
    for series in trunk.series:
        # A job that only lints would water the share down.
        if not series.rerun and (series.has_reports or any(map(trunk.names_failed_tests, series.jobs))):
            jobs += [job for job in series.jobs if job.conclusion != "cancelled" and not job.is_summarised]
    times, flaky_times = sorted(job.at for job in jobs), sorted(job.at for job in jobs if job in flaked)

    def rate(end: datetime, span: timedelta) -> Rate:
        return Rate(
            *(bisect_right(each, end) - bisect_right(each, end - span) for each in (flaky_times, times))
        )

    if not times or times[-1] - times[0] < 2 * _WEEK:
        return None
    end = times[-1]
    span = min(timedelta(days=(end - times[0]).days // 2), COST_WINDOW)
    earlier, later = rate(end - span, span), rate(end, span)
    if not earlier.runs:
        return None
    direction: Literal["better", "worse", "level"] = "level"
    # Adding or dropping jobs that never flake moves the share too, but not the flakes on each commit.
    before, now = (
        each.failed / len({job.code for job in jobs if until - span < job.at <= until})
        for each, until in ((earlier, end - span), (later, end))
    )
    if fisher(later, earlier) < _EACH_WAY and now > before * _CLEARLY:
        direction = "worse"
    elif fisher(earlier, later) < _EACH_WAY and before > now * _CLEARLY:
        direction = "better"
    ends = [end - _WEEK * back for back in reversed(range(min((end - times[0]) // _WEEK, _MOST_WEEKS)))]
    weeks = [(each, rate(each, _WEEK)) for each in ends]
    return Trend(direction, span.days, earlier, later, [week for week in weeks if week[1].runs])

"""Tests and causes in the order worth looking at, and whether flakiness is getting better."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

from msgspec import Struct

from sitegen.model import COST_WINDOW
from sitegen.report.advice.cost import Cost, Costs
from sitegen.report.advice.significance import Rate, fisher
from sitegen.report.catalogue import Test
from sitegen.report.evidence import Cause, Evidence, Failure, SeenError

_STATUS_ORDER = {"disabled": 0, "reported": 1, "untracked": 2, "marked": 3, "enabled": 4}
_NEVER = datetime.min.replace(tzinfo=UTC)

_WEEK = timedelta(days=7)
_MOST_WEEKS = 26
_EACH_WAY = 0.025
_CLEARLY = 1.1


class RankedCause(Struct, frozen=True):
    """A cause, and what it does to some set of tests."""

    cause: Cause
    tests: tuple[Test, ...]
    disabled: int
    ready: int  # of those: fixed or gone, so that no fix is needed to bring them back
    failed_lately: int
    brought_back: int  # by one fix. An outage that also hit a test is not what keeps it disabled
    cost: Cost  # apart from incidents


def worklist(
    tests: Iterable[Test], evidence: Evidence, costs: Costs, platform: str | None = None
) -> list[RankedCause]:
    """Return the causes of these tests by cost, then by how many tests one fix re-enables, as those cost nothing.

    With `platform`, leave out what CI has shown only on other platforms.
    """

    def is_here(failure: Failure) -> bool:
        return platform in (None, failure.job.platform)

    by_cause: dict[Cause, list[SeenError]] = defaultdict(list)
    for test in tests:
        for error in evidence.of(test).errors:
            if error.is_quoted or not error.failures or any(map(is_here, error.failures)):
                by_cause[evidence.cause_of(error)].append(error)
    ranked = []
    for cause, errors in by_cause.items():
        hit = tuple(error.test for error in errors)
        disabled = sum(test.status == "disabled" for test in hit)
        fixed = sum(evidence.of(test).needs_no_fix for test in hit)
        failures = (failure for error in errors for failure in error.failures if is_here(failure))
        lately = sum(failure.attempts for failure in failures if failure.job.at >= evidence.recent.start)
        waiting = [evidence.of(error.test) for error in errors if evidence.is_own(error)]
        brought_back = sum(
            test_evidence.test.status == "disabled" and not test_evidence.needs_no_fix
            for test_evidence in waiting
        )
        ranked.append(
            RankedCause(cause, hit, disabled, fixed, lately, brought_back, costs.of_errors(errors, platform))
        )
    return sorted(ranked, key=_rank)


def by_urgency(tests: Iterable[Test], evidence: Evidence) -> list[Test]:
    newest_first = sorted(tests, key=lambda test: evidence.of(test).last_activity or _NEVER, reverse=True)
    return sorted(newest_first, key=lambda test: _STATUS_ORDER[test.status])


def changed_this_week(test: Test, now: datetime) -> bool:
    """Return whether the test was disabled or re-enabled in the last seven days."""
    changed = test.disabled_since if test.status == "disabled" else test.re_enabled_at
    return changed is not None and now - changed <= timedelta(days=7)


def _rank(ranked: RankedCause) -> tuple[float, int, int, int, float, str]:
    brought_back, cause = ranked.brought_back, ranked.cause
    return (
        -ranked.cost.weight,
        -brought_back,
        -ranked.failed_lately,
        -len(ranked.tests),
        -cause.last_seen.timestamp(),
        cause.signature.headline,
    )


class Trend(NamedTuple):
    direction: Literal["better", "worse", "level"]
    days: int  # in each of the two spans that are compared
    earlier: Rate
    later: Rate
    weeks: list[tuple[datetime, Rate]]  # each by its end, oldest first. Those without jobs are left out


def find_trend(evidence: Evidence) -> Trend | None:
    """Return the trend in the share of jobs that flake, or None if there are not yet two weeks to compare."""
    streaks = (streak for test_evidence in evidence.by_test.values() for streak in test_evidence.streaks)
    flaked = {failure.job for streak in streaks if not streak.is_incident for failure in streak.failures}
    trunk, jobs = evidence.trunk, []
    for series in trunk.series:
        # A job that only lints would water the share down.
        if not series.rerun and (series.has_reports or any(map(trunk.names_failed_tests, series.jobs))):
            jobs += [job for job in series.jobs if job.conclusion != "cancelled" and not job.is_summarised]
    times, flaky_times = sorted(job.at for job in jobs), sorted(job.at for job in jobs if job in flaked)

    def rate(end: datetime, span: timedelta) -> Rate:
        return Rate(
            *(
                bisect_right(moments, end) - bisect_right(moments, end - span)
                for moments in (flaky_times, times)
            )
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
        span_rate.failed / len({job.revision for job in jobs if until - span < job.at <= until})
        for span_rate, until in ((earlier, end - span), (later, end))
    )
    if fisher(later, earlier) < _EACH_WAY and now > before * _CLEARLY:
        direction = "worse"
    elif fisher(earlier, later) < _EACH_WAY and before > now * _CLEARLY:
        direction = "better"
    ends = [end - _WEEK * back for back in reversed(range(min((end - times[0]) // _WEEK, _MOST_WEEKS)))]
    weeks = [(week_end, rate(week_end, _WEEK)) for week_end in ends]
    return Trend(direction, span.days, earlier, later, [week for week in weeks if week[1].runs])

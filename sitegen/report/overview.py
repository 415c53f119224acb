"""The project as a whole: what needs attention today, and how it came to this."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sitegen.report.entities import Test

_WEEK = timedelta(days=7)
_TREND_POINTS = 120
_AGES = {
    "Under a week": 7,
    "Under a month": 30,
    "Under 3 months": 90,
    "Under a year": 365,
    "Over a year": 10**6,
}
_STATUS_ORDER = {"disabled": 0, "reported": 1, "untracked": 2, "enabled": 3}
_NEVER = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Overview:
    disabled: list[Test]
    unexplained: int  # disabled tests whose error is not known
    new: list[Test]
    re_enabled: list[Test]
    ready: list[Test]
    without_issue: list[Test]
    trend: list[tuple[datetime, int]]
    by_platform: list[tuple[str, int]]  # "" stands for all platforms
    by_label: list[tuple[str, int]]
    by_age: list[tuple[str, int]]


def overview(tests: list[Test], own_labels: Iterable[str], now: datetime) -> Overview:
    tests = by_urgency(tests)
    disabled = [test for test in tests if test.status == "disabled"]
    dated = [(test, test.disabled_periods[-1]) for test in tests if test.disabled_periods]
    ages = Counter(
        next(name for name, days in _AGES.items() if (now - period.start).days < days)
        for _, period in dated
        if period.end is None
    )
    failing = [
        test for test in tests if test.status == "untracked" and test.verdict.kind in ("broken", "flaky")
    ]
    unremarkable = set(own_labels)
    return Overview(
        disabled=disabled,
        unexplained=sum(not test.sightings for test in disabled),
        new=[test for test, period in dated if period.end is None and now - period.start <= _WEEK],
        re_enabled=[test for test, period in dated if period.end and now - period.end <= _WEEK],
        ready=[test for test in disabled if test.verdict.kind == "fixed"],
        without_issue=sorted(failing, key=lambda test: (test.verdict.kind, -len(test.history.failures))),
        trend=_trend(tests, now),
        by_platform=Counter(name for test in disabled for name in test.platforms or [""]).most_common(),
        by_label=Counter(
            name for test in disabled for name in test.labels if name not in unremarkable
        ).most_common(),
        by_age=[(name, ages[name]) for name in _AGES] if ages else [],
    )


def by_urgency(tests: Iterable[Test]) -> list[Test]:
    newest_first = sorted(tests, key=lambda test: test.last_activity or _NEVER, reverse=True)
    return sorted(newest_first, key=lambda test: _STATUS_ORDER[test.status])


def grouped(tests: list[Test], names_of: Callable[[Test], Iterable[str]]) -> dict[str, list[Test]]:
    groups = defaultdict(list)
    for test in tests:
        for name in names_of(test):
            groups[name].append(test)
    return dict(sorted(groups.items()))


def _trend(tests: list[Test], now: datetime) -> list[tuple[datetime, int]]:
    """Rebuilt from the issues' events, so that it is there on the first build."""
    periods = [period for test in tests for period in test.disabled_periods]
    if not periods:
        return []
    starts, ends = sorted(p.start for p in periods), sorted(p.end for p in periods if p.end)
    days = max((now - starts[0]).days + 2, 14)
    step = -(-days // _TREND_POINTS)
    moments = [now - timedelta(days=back) for back in range(0, days + step, step)][::-1]
    return [(moment, bisect_right(starts, moment) - bisect_right(ends, moment)) for moment in moments]

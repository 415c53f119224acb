"""The front page: what needs attention today, and how it came to this."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from markupsafe import Markup
from msgspec import Struct

from sitegen.render import charts
from sitegen.render.content import Document
from sitegen.render.views import CauseRow, Link, TestRow, View, cause_row, test_row
from sitegen.render.views.audit import KindTag, kind_tags
from sitegen.report import Report
from sitegen.report.catalogue import Test
from sitegen.report.catalogue.urls import platform_url
from sitegen.text import shorten

_WEEK = timedelta(days=7)
_TREND_POINTS = 120
_AGES = {
    "Under a week": 7,
    "Under a month": 30,
    "Under 3 months": 90,
    "Under a year": 365,
    "Over a year": 10**6,
}


class Shortlist(Struct, frozen=True):
    rows: list[TestRow]
    total: int
    has_more: bool


class Bar(Struct, frozen=True):
    name: Link
    count: int
    chart: Markup


class OverviewPage(View, frozen=True):
    template = "overview.html"

    introduction: Document | None
    is_empty: bool
    has_results: bool
    disabled_count: int
    unexplained_count: int  # disabled tests whose error is not known
    causes: list[CauseRow]
    cause_count: int
    trend: Markup | None
    findings: list[KindTag]
    finding_count: int
    ready: Shortlist
    without_issue: Shortlist
    new: Shortlist
    re_enabled: Shortlist
    by_platform: list[Bar]
    by_label: list[Bar]
    by_age: list[Bar]


def overview_page(report: Report, introduction: Document | None) -> OverviewPage:
    tests, advice, seen, now = report.advice.tests, report.advice, report.evidence.of, report.now
    disabled = [test for test in tests if test.status == "disabled"]
    ages = {
        t: now - t.disabled_periods[-1].start for t in tests if t.disabled_periods and not t.re_enabled_at
    }
    failing = [t for t in tests if t.status == "untracked" and seen(t).verdict.kind in ("broken", "flaky")]
    failing.sort(key=lambda test: (seen(test).verdict.kind, -len(seen(test).history.failures)))
    platforms = Counter(name for test in disabled for name in test.platforms or [""])
    labels = Counter(
        name for test in disabled for name in test.labels if name not in report.convention.labels
    )
    age_groups = Counter(
        next(name for name, days in _AGES.items() if age.days < days) for age in ages.values()
    )

    def shortlist(chosen: list[Test]) -> Shortlist:
        rows = [test_row(test, report, with_error=False) for test in chosen[:5]]
        return Shortlist(rows, len(chosen), has_more=len(chosen) > len(rows))

    return OverviewPage(
        introduction=introduction,
        is_empty=not tests and not advice.findings,
        has_results=bool(report.evidence.trunk.jobs),
        disabled_count=len(disabled),
        unexplained_count=sum(not seen(test).errors for test in disabled),
        causes=list(map(cause_row, advice.worklist[:6])),
        cause_count=len(advice.worklist),
        trend=_trend(tests, now),
        findings=kind_tags(advice.findings),
        finding_count=len(advice.findings),
        ready=shortlist([test for test in disabled if seen(test).verdict.kind == "fixed"]),
        without_issue=shortlist(failing),
        new=shortlist([test for test, age in ages.items() if age <= _WEEK]),
        re_enabled=shortlist([t for t in tests if t.re_enabled_at and now - t.re_enabled_at <= _WEEK]),
        by_platform=_bars(platforms.most_common(), lambda name: name and platform_url(name)),
        by_label=_bars(labels.most_common(), report.catalogue.label_urls.__getitem__),
        by_age=_bars([(name, age_groups[name]) for name in _AGES] if ages else [], lambda _: ""),
    )


def _bars(counts: list[tuple[str, int]], url_of: Callable[[str], str]) -> list[Bar]:
    most = max((count for _, count in counts), default=0)
    return [
        Bar(Link(shorten(name, 60) or "all platforms", url_of(name)), count, charts.bar(count, most))
        for name, count in counts[:8]
    ]


def _trend(tests: Sequence[Test], now: datetime) -> Markup | None:
    """Rebuilt from the issues' events, so that it is there on the first build."""
    periods = [period for test in tests for period in test.disabled_periods]
    if not periods:
        return None
    starts = sorted(period.start for period in periods)
    ends = sorted(period.end for period in periods if period.end)
    days = max((now - starts[0]).days + 2, 14)
    step = math.ceil(days / _TREND_POINTS)
    moments = [now - timedelta(days=back) for back in reversed(range(0, days + step, step))]
    return charts.trend([(at, bisect_right(starts, at) - bisect_right(ends, at)) for at in moments])

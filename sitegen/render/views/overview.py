"""The front page: what is broken now, what will cost the most, and how things are going."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple
from urllib.parse import urlencode

from markupsafe import Markup

from sitegen.render import charts
from sitegen.render.content import Document
from sitegen.render.views import Link
from sitegen.render.views.lists import kind_tags
from sitegen.render.views.marks import MarkSummary, first_steps, sections
from sitegen.report import Listed, Report
from sitegen.report.advice.trend import Period, Trend
from sitegen.report.advice.worklist import changed_this_week
from sitegen.report.catalogue import Test
from sitegen.report.evidence.thresholds import FEW, RUNS_FOR_A_BASELINE
from sitegen.text import plural, shorten

_TREND_POINTS = 120
_DIRECTIONS = {
    "better": "Flakiness is getting better",
    "worse": "Flakiness is getting worse",
    "level": "Flakiness is not clearly better or worse",
    "switched off": "Fewer jobs flake, because tests were switched off",
    "unknown": "Too few runs to tell the trend",
}
_AGES = {
    "Under a week": 7,
    "Under a month": 30,
    "Under 3 months": 90,
    "Under a year": 365,
    "Over a year": math.inf,
}


class Stat(NamedTuple):
    figure: str
    name: str
    note: str
    url: str


class OverviewPage:
    def __init__(self, report: Report, introduction: Document | None, marks: MarkSummary | None) -> None:
        tests, advice, evidence, now = report.advice.tests, report.advice, report.evidence.of, report.now
        disabled = [test for test in tests if test.status == "disabled"]
        self.introduction = introduction
        self.is_empty = not (report.listed or advice.findings or marks)
        self.has_results = bool(report.evidence.trunk.jobs)
        self.findings = kind_tags(advice.findings)
        in_audit = {tag.kind: f"{tag.url}index.html#{tag.kind}" for tag in self.findings}
        self.marks, self.steps = marks, list(first_steps(report, in_audit))
        self.other_marks = {section.effect: section for section in sections(advice.mark_groups)}
        is_in_issues = report.archive.tests or any(test.mentions or evidence(test).errors for test in tests)
        self.has_only_marks = bool(marks) and not (self.has_results or is_in_issues)
        self.disabled_count = len(disabled)
        self.unexplained_count = sum(not evidence(test).errors for test in disabled)
        self.broken = [ranked for ranked in advice.worklist if ranked.breakage]
        self.causes = [ranked for ranked in advice.worklist if not ranked.breakage][:6]
        self.trend = _trend(report.listed, now)
        self.cost = advice.costs.summary_of_tests(tests)
        self.flakiness = Flakiness(advice.trend, is_broken=bool(self.broken)) if advice.trend else None

        ages = {test: now - test.disabled_since for test in disabled if test.disabled_since}
        lately = [test for test in tests if changed_this_week(test, now)]
        untracked = [test for test in tests if test.status == "untracked"]
        failing = [test for test in untracked if evidence(test).verdict.kind in ("broken", "flaky")]
        failing.sort(key=lambda test: (evidence(test).verdict.kind, -len(evidence(test).history.failures)))
        ready = [test for test in disabled if evidence(test).verdict.kind == "fixed"]
        new, back = ([test for test in lately if test.status == status] for status in ("disabled", "enabled"))
        self.ready = Shortlist(ready, status="disabled", verdict="fixed")
        self.without_issue = Shortlist(failing, status="untracked", verdict="failing", sort="failures")
        self.new = Shortlist(new, status="disabled", changed="week", sort="newest")
        self.re_enabled = Shortlist(back, status="enabled", changed="week", sort="newest")

        names = sorted({name for test in disabled for name in evidence(test).platforms})
        platforms = Counter({name: sum(evidence(test).is_on(name) for test in disabled) for name in names})
        own_labels = report.convention.labels
        labels = Counter(name for test in disabled for name in test.labels if name not in own_labels)
        groups = Counter(next(name for name in _AGES if age.days < _AGES[name]) for age in ages.values())
        self.by_platform = _bars(
            platforms.most_common(), lambda name: _list_of(status="disabled", platform=name)
        )
        self.by_label = _bars(labels.most_common(), lambda name: _list_of(status="disabled", label=name))
        self.by_age = _bars([(name, groups[name]) for name in _AGES if groups], lambda _: "")
        self.has_disables = any(test.disabled_periods or test.status == "disabled" for test in report.listed)
        self.stats = list(self._stats_of_disables(report) if self.has_disables else self._stats_of_ci(report))

    def _stats_of_disables(self, report: Report) -> Iterator[Stat]:
        changes = f"{self.new.total} new, {self.re_enabled.total} re-enabled this week"
        yield Stat(f"{self.disabled_count}", "disabled", changes, _list_of(status="disabled"))
        if self.has_results:
            ready, unfiled = self.ready, self.without_issue
            yield Stat(f"{ready.total}", "ready to re-enable", "enough passes where they failed", ready.url)
            yield Stat(f"{unfiled.total}", "failing with no issue", "flaky or broken on trunk", unfiled.url)
        else:
            yield _causes_stat(report)
        yield _findings_stat(report)

    def _stats_of_ci(self, report: Report) -> Iterator[Stat]:
        if trend := report.advice.trend:
            week = trend.weeks[-1]
            note = f"{week.failed:,} of {week.jobs:,} in 7 days{_only(week, FEW)}"
            yield Stat(
                f"{week.failed / week.jobs:.0%}", "of jobs had a failure", note, "index.html#flakiness"
            )
        verdicts = Counter(seen.verdict.kind for seen in report.evidence.by_test.values())
        if self.broken and verdicts["broken"]:
            yield Stat(
                f"{verdicts['broken']}", "broken", "tests that fail every time", _list_of(verdict="broken")
            )
        if verdicts["flaky"]:
            yield Stat(
                f"{verdicts['flaky']}", "flaky", "tests that fail now and then", _list_of(verdict="flaky")
            )
        if report.advice.worklist:
            yield _causes_stat(report)
        if report.advice.findings:
            yield _findings_stat(report)


def _causes_stat(report: Report) -> Stat:
    count = len(report.advice.worklist)
    return Stat(
        f"{count}", "cause" if count == 1 else "causes", "behind the known errors", "signatures/index.html"
    )


def _findings_stat(report: Report) -> Stat:
    count = len(report.advice.findings)
    return Stat(
        f"{count}", "finding" if count == 1 else "findings", "things that need a look", "audit/index.html"
    )


class Flakiness:
    def __init__(self, trend: Trend, *, is_broken: bool) -> None:
        self.heading = _DIRECTIONS[trend.direction]
        if is_broken and trend.direction in ("better", "level"):
            self.heading = f"Tests are broken. Apart from that, {self.heading[0].lower()}{self.heading[1:]}"
        self.plot = charts.weeks(trend.weeks) if len(trend.weeks) > 1 else None
        self.has_thin_weeks = any(0 < week.runs < FEW for week in trend.weeks)
        self.has_gaps = not all(week.runs for week in trend.weeks)
        self.evidence = (
            "It takes two weeks of test jobs to tell whether flakiness is getting better or worse."
        )
        if trend.days >= 7:
            self.evidence = (
                f"Test jobs on trunk in which a test flaked: {_share(trend.later)} in the last {trend.days} days, "
                f"and {_share(trend.earlier)} in the {trend.days} before."
            )
        if trend.switched_off and trend.days >= 7:
            no_longer = "no longer runs where it" if trend.switched_off == 1 else "no longer run where they"
            self.evidence += f" {plural(trend.switched_off, 'test')} {no_longer} flaked."


def _share(period: Period) -> str:
    if not period.jobs:
        return "no results"
    return f"{period.flaked:,} of {period.jobs:,} ({period.flakes.share:.0%}{_only(period, RUNS_FOR_A_BASELINE)})"


def _only(period: Period, enough: int) -> str:
    return f", from only {plural(period.runs, 'run')}" if period.runs < enough else ""


class Shortlist:
    def __init__(self, tests: list[Test], **filters: str) -> None:
        self.url = _list_of(**filters)
        self.rows = tests[:5]
        self.total = len(tests)
        self.has_more = len(tests) > len(self.rows)


def _list_of(**filters: str) -> str:
    """Return the URL of the filtered list of tests. There, finder.js must pick the very tests that were counted."""
    return f"tests/index.html?{urlencode(filters)}"


def _bars(counts: list[tuple[str, int]], url_of: Callable[[str], str]) -> list[tuple[Link, Markup, int]]:
    most = max((count for _, count in counts), default=0)
    return [
        (Link(shorten(name, 60), url_of(name)), charts.bar(count, most), count) for name, count in counts[:8]
    ]


def _trend(tests: Sequence[Listed], now: datetime) -> Markup | None:
    """Return the chart of disabled tests over time. It comes from the issues' events, so a first build has it too."""
    # A checkout has only the marks that are left, so those alone would always show a rise.
    periods = [period for test in tests if test.issues for period in test.disabled_periods]
    if not periods:
        return None
    starts = sorted(period.start for period in periods)
    ends = sorted(period.end for period in periods if period.end)
    days = max((now - starts[0]).days + 2, 14)
    step = math.ceil(days / _TREND_POINTS)
    moments = [now - timedelta(days=back) for back in reversed(range(0, days + step, step))]
    return charts.trend([(at, bisect_right(starts, at) - bisect_right(ends, at)) for at in moments])

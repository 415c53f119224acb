"""What is said of the whole project: the front page, the status page, and the layout around every page."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from urllib.parse import urlencode

from markupsafe import Markup

from sitegen.render import charts
from sitegen.render.content import Content, Document
from sitegen.render.views import Link
from sitegen.render.views.lists import kind_tags
from sitegen.render.views.marks import MarkSummary, first_steps, sections
from sitegen.report import Report
from sitegen.report.advice.worklist import Trend, changed_this_week
from sitegen.report.catalogue import Test
from sitegen.text import day, digest, plural, shorten

_TREND_POINTS = 120
_DIRECTIONS = {
    "better": "Flakiness is getting better",
    "worse": "Flakiness is getting worse",
    "level": "Flakiness is not clearly better or worse",
}
_AGES = {
    "Under a week": 7,
    "Under a month": 30,
    "Under 3 months": 90,
    "Under a year": 365,
    "Over a year": math.inf,
}


class OverviewPage:
    def __init__(self, report: Report, introduction: Document | None, marks: MarkSummary | None) -> None:
        tests, advice, evidence, now = report.advice.tests, report.advice, report.evidence.of, report.now
        disabled = [test for test in tests if test.status == "disabled"]
        self.introduction = introduction
        self.is_empty = not (tests or advice.findings or marks)
        self.has_results = bool(report.evidence.trunk.jobs)
        self.findings = kind_tags(advice.findings)
        in_audit = {tag.kind: f"{tag.url}index.html#{tag.kind}" for tag in self.findings}
        self.marks, self.steps = marks, list(first_steps(report, in_audit))
        self.other_marks = {section.effect: section for section in sections(advice.mark_groups)}
        is_in_issues = any(test.mentions or evidence(test).errors for test in tests)
        self.has_only_marks = bool(marks) and not (self.has_results or is_in_issues)
        self.disabled_count = len(disabled)
        self.unexplained_count = sum(not evidence(test).errors for test in disabled)
        self.causes = advice.worklist[:6]
        self.trend = _trend(tests, now)
        self.cost = advice.costs.summary_of_tests(tests)
        self.flakiness = Flakiness(advice.trend) if advice.trend else None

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


class Flakiness:
    def __init__(self, trend: Trend) -> None:
        later, earlier = (
            f"{rate.failed:,} of {rate.runs:,} ({rate.share:.0%})" for rate in (trend.later, trend.earlier)
        )
        self.heading = _DIRECTIONS[trend.direction]
        self.evidence = (
            f"Test jobs on trunk in which a test flaked: {later} in the last {trend.days} days, "
            f"and {earlier} in the {trend.days} before."
        )
        self.plot = (
            charts.shares([(at, rate.share) for at, rate in trend.weeks]) if len(trend.weeks) > 1 else None
        )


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


def _trend(tests: Sequence[Test], now: datetime) -> Markup | None:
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


_SECTIONS = {
    "Tests": "tests/",
    "Marks": "skips/",
    "Causes": "signatures/",
    "Incidents": "incidents/",
    "Owners": "owners/",
    "Audit": "audit/",
    "Jobs": "jobs/",
    "Status": "status/",
    "Pulls": "pulls/",
}


class Layout:
    """What surrounds every page. Templates know it as `site`."""

    def __init__(
        self, report: Report, content: Content, assets: dict[str, bytes], base_url: str | None
    ) -> None:
        settings, as_of = report.config.site, report.data_as_of.date()
        listed = [page for page in content.pages if page.meta.nav]
        self.title = settings.title or report.repository.name or "Test health"
        self.base_url = base_url
        # Pages lets browsers keep a file for ten minutes; the query keeps old styles off new pages.
        self.assets = {name: f"assets/{name}?{digest(data.hex(), length=8)}" for name, data in assets.items()}
        is_there = {"Marks": report.catalogue.marks or report.catalogue.unreadable, "Pulls": report.diagnoses}
        self.sections = {name: url for name, url in _SECTIONS.items() if is_there.get(name, True)}
        self.pages = [page for page in listed if page.url.count("/") == 1]  # in the header
        self.guides = [page for page in listed if page.url.count("/") > 1]  # in the footer
        self.notice = settings.notice
        # Pages hold only the day, and age.js the time, so that an hourly build leaves most of them as they are.
        self.data_age = Markup(f'<time data-as-of datetime="{as_of}">{day(as_of)}</time>')
        self.stale_hours = settings.stale_hours
        self.is_stale = report.now - report.data_as_of > timedelta(hours=settings.stale_hours)
        self.unread = _unread(report)
        self.lacks_results = bool(report.freshness.coverage.waiting or report.freshness.problems)


def _unread(report: Report) -> str:
    coverage = report.freshness.coverage
    if not coverage.waiting:
        return ""
    finished = coverage.read + coverage.waiting
    share = f"{coverage.waiting:,} of {plural(finished, 'CI run')} ({coverage.waiting / finished:.0%})"
    return f"{share} {'is' if coverage.waiting == 1 else 'are'} still unread."


class StatusPage:
    def __init__(self, report: Report) -> None:
        jobs, coverage = report.evidence.trunk.jobs, report.freshness.coverage
        platforms = Counter(job.platform for job in jobs)
        self.repository = Link(report.repository.name or "not named", report.repository.url)
        self.kept = jobs and f"{plural(len(jobs), 'trunk job')}, from {day(jobs[0].at)} to {day(jobs[-1].at)}"
        self.platforms = ", ".join(f"{name} ({count})" for name, count in platforms.most_common())
        self.has_results = bool(jobs or coverage.read or coverage.waiting)
        self.has_reports = bool(report.catalogue.known.keys)

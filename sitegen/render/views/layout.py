"""The layout around every page, and the status page that its banners lead to."""

from collections import Counter
from datetime import timedelta

from markupsafe import Markup

from sitegen.render.content import Content
from sitegen.render.views import Link
from sitegen.report import Report
from sitegen.text import day, digest, plural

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

"""The pages that show a value much as it is, and the layout around every page."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from markupsafe import Markup
from msgspec import Struct

from sitegen.model import Coverage, Diagnosis, Problem
from sitegen.render.content import Content, Document
from sitegen.render.views import CauseRow, Link, Paged, View
from sitegen.report import Report
from sitegen.report.catalogue import TrackedIssue
from sitegen.report.catalogue.owners import Owner
from sitegen.text import day, digest, plural

_SECTIONS = (
    Link("Tests", "tests/"),
    Link("Causes", "signatures/"),
    Link("Owners", "owners/"),
    Link("Audit", "audit/"),
    Link("Jobs", "jobs/"),
    Link("Status", "status/"),
)


class Layout(Struct, frozen=True):
    title: str
    base_url: str | None
    assets: dict[str, str]
    sections: Sequence[Link]
    pages: list[Document]  # the project's own, in the header
    guides: list[Document]  # in the footer
    notice: str | None
    data_age: Markup
    stale_hours: int
    is_stale: bool
    lacks_results: bool


def layout(report: Report, content: Content, assets: dict[str, bytes], base_url: str | None) -> Layout:
    settings, as_of = report.config.site, report.data_as_of.date()
    listed = [page for page in content.pages if page.meta.nav]
    return Layout(
        title=settings.title or report.repository.name or "Test health",
        base_url=base_url,
        # Pages lets browsers keep a file for ten minutes; the query keeps old styles off new pages.
        assets={name: f"assets/{name}?{digest(data.hex(), length=8)}" for name, data in assets.items()},
        sections=(*_SECTIONS, Link("Pulls", "pulls/")) if report.diagnoses else _SECTIONS,
        pages=[page for page in listed if page.url.count("/") == 1],
        guides=[page for page in listed if page.url.count("/") > 1],
        notice=settings.notice,
        # Pages hold only the day, and age.js the time, so that an hourly build leaves most of them as they are.
        data_age=Markup(f'<time data-as-of datetime="{as_of}">{day(as_of)}</time>'),
        stale_hours=settings.stale_hours,
        is_stale=report.is_stale,
        lacks_results=bool(report.freshness.coverage.waiting or report.freshness.problems),
    )


class StatusPage(View, frozen=True):
    template = "status.html"

    repository: Link
    issues_as_of: datetime | None
    issue_count: int
    convention: str
    kept: str  # empty: there are no jobs
    platforms: str
    coverage: Coverage
    has_results: bool
    has_reports: bool
    problems: list[Problem]


def status_page(report: Report) -> StatusPage:
    jobs, freshness = report.evidence.trunk.jobs, report.freshness
    platforms = Counter(job.platform for job in jobs)
    return StatusPage(
        repository=Link(report.repository.name or "not named", report.repository.url),
        issues_as_of=freshness.issues_as_of,
        issue_count=len(report.catalogue.issues),
        convention=report.convention.extends,
        kept=f"{plural(len(jobs), 'trunk job')}, from {day(jobs[0].at)} to {day(jobs[-1].at)}"
        if jobs
        else "",
        platforms=", ".join(f"{name} ({count})" for name, count in platforms.most_common()),
        coverage=freshness.coverage,
        has_results=bool(jobs or freshness.coverage.read or freshness.coverage.waiting),
        has_reports=bool(report.catalogue.in_reports),
        problems=freshness.problems,
    )


class JobRow(Struct, frozen=True):
    job: Link
    issue_number: int
    author: str
    opened_at: datetime
    status: str


class JobsPage(View, frozen=True):
    template = "jobs.html"

    jobs: Paged[JobRow]


def jobs_page(issues: Paged[TrackedIssue]) -> JobsPage:
    def row(issue: TrackedIssue) -> JobRow:
        job = Link(issue.parsed.job, issue.page)
        return JobRow(job, issue.number, issue.author or "ghost", issue.created_at, issue.job_status)

    return JobsPage(issues.map(row))


class CausesPage(View, frozen=True):
    template = "signatures.html"

    causes: Paged[CauseRow]


class OwnersPage(View, frozen=True):
    template = "owners.html"

    owners: Paged[Owner]


class PullsPage(View, frozen=True):
    template = "pulls.html"

    diagnoses: Paged[Diagnosis]


class PullPage(View, frozen=True):
    template = "pull.html"

    diagnosis: Diagnosis


class ContentPage(View, frozen=True):
    template = "page.html"

    title: str
    description: str
    html: Markup


class Redirect(View, frozen=True):
    template = "redirect.html"

    target: str
    title: str


class RetiredPage(View, frozen=True):
    template = "retired.html"

    title: str


class NotFoundPage(View, frozen=True):
    template = "404.html"

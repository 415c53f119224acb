"""A test's page."""

from datetime import date, datetime
from itertools import zip_longest
from typing import NamedTuple
from urllib.parse import quote

from markupsafe import Markup
from msgspec import Struct

from sitegen.render import charts
from sitegen.render.content import Document
from sitegen.render.views import Link, TestRow, View, cc_line, test_row
from sitegen.render.views.errors import ErrorCard, error_card
from sitegen.render.views.next_steps import next_steps
from sitegen.render.views.timeline import TimelineEntry, newest_that_fit, timeline
from sitegen.report import Report
from sitegen.report.advice.findings import Finding
from sitegen.report.catalogue.tests import Ownership, Test
from sitegen.report.catalogue.urls import platform_url
from sitegen.report.evidence import TestEvidence
from sitegen.report.evidence.verdicts import Verdict
from sitegen.text import day, plural, shorten

SECOND_PAGE = "in.full/"

_MAX_SHARING = 25
_OWNERS_UNFOLDED = 4
_ROLES = {"assignee": "Assigned", "code owner": "Code owners", "cc": "On cc"}


class PageLimits(NamedTuple):
    """How much a page holds. What does not fit on the first goes on a second, which holds everything."""

    errors: int
    stacks: int
    raw_text: int  # characters
    entries: int  # of the timeline
    comments: int  # characters
    names: int  # owners, labels, findings and the like


FIRST_PAGE_LIMITS = (
    PageLimits(6, 3, 16_000, 200, 16_000, 45),
    PageLimits(3, 1, 4000, 15, 4000, 30),
    PageLimits(1, 0, 0, 3, 0, 5),
)
EVERYTHING = PageLimits(200, 200, 64_000, 10_000, 10**6, 1000)


class State(Struct, frozen=True):
    """The line under the title."""

    status: str
    where: str
    platforms: list[Link]
    facts: list[str]
    issues: list[tuple[Link, str]]  # each with a remark


class MainError(Struct, frozen=True):
    headline: str
    last_line: str  # the error with its values, where those are all that it says
    cause_url: str
    other_tests: int
    other_errors: int


class OwnerGroup(Struct, frozen=True):
    title: str
    shown: list[tuple[Link, str]]  # the last of those with one reason carries it
    folded: list[tuple[Link, str]]
    more: int


class PlatformRow(Struct, frozen=True):
    name: str
    is_disabled: bool
    verdict: str  # empty where it is not worth showing
    totals: str
    strip: Markup


class TestPage(View, frozen=True):
    template = "test.html"

    title: str
    description: str
    suite: str
    file: Link | None
    state: State
    main_error: MainError | None
    verdict: Verdict
    last_reported: datetime | None  # only where CI has no failure to show
    owners: list[OwnerGroup]
    cc_line: str
    command: str
    steps: list[Markup]
    notes: list[Document]
    findings: list[Finding]
    platforms: list[PlatformRow]
    axis: Markup
    errors: list[ErrorCard]
    error_count: int
    members: list[TestRow]
    member_count: int
    labels: list[Link]
    timeline: list[TimelineEntry]
    second_page: str | None  # where the rest is, if anything was left out


def test_page(test: Test, report: Report, notes: list[Document], limits: PageLimits, root: str) -> TestPage:
    seen, catalogue, most = report.evidence.of(test), report.catalogue, limits.names
    findings = report.advice.findings_by_test.get(test, [])
    last_day = (report.evidence.trunk.newest or report.now).date()
    platforms = list(seen.by_platform)[:most] if seen.history.days else []
    story = _story(test, report)
    entries = newest_that_fit(story, limits.entries, limits.comments)
    errors = [
        error_card(error, report, raw_length=limits.raw_text // (2 * n + 1), with_stack=n < limits.stacks)
        for n, error in enumerate(seen.errors[: limits.errors])
    ]
    lists = test.ownerships, test.labels, findings, test.skips, seen.by_platform, test.issues
    is_whole = (
        len(entries) == len(story)
        and len(errors) == len(seen.errors)
        and all(error.raw for error in errors)
        and all(len(each) <= most for each in lists)
    )
    return TestPage(
        title=test.title,
        description=" · ".join(filter(None, (seen.headline, seen.verdict.evidence))),
        suite=test.suite,
        file=_file(test, report.repository.url),
        state=_state(test, most),
        main_error=_main_error(seen, report),
        verdict=seen.verdict,
        last_reported=None if seen.history.failures else test.last_reported,
        owners=_owners(test, report, most),
        cc_line=cc_line(test.people),
        command=shorten(seen.command or "", 2000),
        steps=list(next_steps(seen, report, root, most)),
        notes=notes,
        findings=findings[:most],
        platforms=[_platform_row(seen, name, last_day) for name in platforms],
        axis=charts.strip_axis(last_day),
        errors=errors,
        error_count=len(seen.errors),
        members=[test_row(catalogue.by_name[name], report) for name in test.members[: most // 3]],
        member_count=len(test.members),
        labels=[Link(label, catalogue.label_urls[label]) for label in test.labels[:most]],
        timeline=entries,
        second_page=None if is_whole or limits is EVERYTHING else SECOND_PAGE,
    )


def _story(test: Test, report: Report) -> list[TimelineEntry]:
    """The thread of an issue for very many tests stays on its own page, or it would be copied to each."""
    shared = [issue for issue in test.issues if issue.parsed.is_list or issue not in test.own_issues]
    return timeline(
        test.issues, [issue for issue in shared if report.catalogue.test_counts[issue] > _MAX_SHARING]
    )


def _file(test: Test, repository_url: str) -> Link | None:
    if not test.file or not test.path:
        return None
    return Link(test.file, repository_url and f"{repository_url}/blob/HEAD/{quote(test.path)}")


def _state(test: Test, most: int) -> State:
    issues = [
        (Link(f"#{each.number}", each.url), "" if each.open else " (closed)") for each in test.issues[-most:]
    ]
    if test.platforms is None:
        return State(test.status, "", [], [], issues)
    where, since = ("on ", "since ") if test.status == "disabled" else ("after being disabled on ", "")
    if not test.platforms:
        where += "some runs" if test.is_conditional else "all platforms"
    facts = [since + day(period.end or period.start) for period in test.disabled_periods[-1:]]
    if test.times_disabled > 1:
        facts.append(f"disabled {test.times_disabled} times")
    platforms = [Link(name, platform_url(name)) for name in test.platforms[:most]]
    return State(test.status, where, platforms, facts, issues)


def _main_error(seen: TestEvidence, report: Report) -> MainError | None:
    if not seen.errors:
        return None
    error = seen.errors[0]
    signature, cause = error.signature, report.evidence.cause_of(error)
    line = error.example.analysis.signature(signature.id).plain_line
    last_line = shorten(line, 200) if signature.is_generic and signature.headline not in line else ""
    return MainError(signature.headline, last_line, cause.url, len(cause.tests) - 1, len(seen.errors) - 1)


def _owners(test: Test, report: Report, most: int) -> list[OwnerGroup]:
    groups = []
    for role, title in _ROLES.items():
        ownerships = [each for each in test.ownerships if each.role == role]
        rows = _owner_rows(ownerships[:most], report)
        if len(rows) > _OWNERS_UNFOLDED + 1:
            more = len(ownerships) - _OWNERS_UNFOLDED
            groups.append(OwnerGroup(title, rows[:_OWNERS_UNFOLDED], rows[_OWNERS_UNFOLDED:], more))
        elif rows:
            groups.append(OwnerGroup(title, rows, [], 0))
    return groups


def _owner_rows(ownerships: list[Ownership], report: Report) -> list[tuple[Link, str]]:
    rows = []
    for each, following in zip_longest(ownerships, ownerships[1:]):
        link = Link(each.name, "")
        if not each.is_label:
            link = Link(f"@{each.name}", report.catalogue.owners[each.name.lower()].url)
        is_said = each.role == "assignee" or (following and following.why == each.why)
        rows.append((link, "" if is_said else each.why))
    return rows


def _platform_row(seen: TestEvidence, platform: str, last_day: date) -> PlatformRow:
    test, history, verdict = seen.test, seen.history.on(platform), seen.by_platform[platform]
    totals = history.totals
    is_disabled = test.status == "disabled" and (not test.platforms or platform in test.platforms)
    in_words = f"{totals.failed} failed, {totals.passed} passed, {totals.skipped} skipped"
    if is_disabled and verdict.kind == "unknown":
        in_words += f"; {verdict.passes} of {verdict.needed} passes needed"
    label = (
        f"Results by day on {platform}: {plural(totals.failed, 'failure')} in {plural(totals.runs, 'run')}"
    )
    shown = verdict.kind if totals.failed or is_disabled else ""
    return PlatformRow(platform, is_disabled, shown, in_words, charts.strip(history, last_day, label))

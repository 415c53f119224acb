"""The pages that list tests: all of them, or those of a label, a platform, an owner, a cause or an issue."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from sitegen.render.content import Document
from sitegen.render.views import CauseRow, Link, Paged, TestRow, View, cause_row, cc_line, test_row
from sitegen.render.views.errors import RawText, Stack, raw_text, stack_of
from sitegen.render.views.test import EVERYTHING
from sitegen.render.views.timeline import TimelineEntry, newest_that_fit, timeline
from sitegen.report import Report
from sitegen.report.advice.worklist import RankedCause
from sitegen.report.catalogue import Test, TrackedIssue
from sitegen.report.catalogue.owners import Owner
from sitegen.report.evidence import Cause
from sitegen.signatures import Signature
from sitegen.text import listing, unique_logins


class TestsPage(View, frozen=True):
    template = "tests.html"

    tests: Paged[TestRow]
    choices: dict[str, list[str]]  # for each filter


def tests_page(tests: Paged[Test], choices: dict[str, list[str]], report: Report) -> TestsPage:
    return TestsPage(tests.map(lambda test: test_row(test, report)), choices)


class GroupPage(View, frozen=True):
    template = "group.html"

    kind: str  # label or platform
    name: str
    causes: list[CauseRow]
    tests: Paged[TestRow]


def group_page(
    tests: Paged[Test], kind: str, name: str, causes: Sequence[RankedCause], report: Report
) -> GroupPage:
    shown = causes[:5] if tests.number == 1 else []
    return GroupPage(kind, name, list(map(cause_row, shown)), tests.map(lambda test: test_row(test, report)))


class OwnerPage(View, frozen=True):
    template = "owner.html"

    login: str
    url: str
    disabled_count: int
    re_enabled_count: int
    cause_count: int
    causes: list[CauseRow]
    tests: Paged[TestRow]


def owner_page(tests: Paged[Test], owner: Owner, causes: Sequence[RankedCause], report: Report) -> OwnerPage:
    return OwnerPage(
        login=owner.login,
        url=owner.url,
        disabled_count=owner.disabled_count,
        re_enabled_count=len(owner.tests) - tests.total,
        cause_count=len(causes),
        causes=list(map(cause_row, causes[:20])) if tests.number == 1 else [],
        tests=tests.map(lambda test: test_row(test, report, aside=listing(owner.tests[test]))),
    )


class CausePage(View, frozen=True):
    template = "signature.html"

    signature: Signature
    disabled_count: int
    count: int
    first_seen: datetime
    last_seen: datetime
    notes: list[Document]
    cc_line: str
    stack: Stack | None  # of the latest example, on the first page
    raw: RawText
    tests: Paged[TestRow]


def cause_page(tests: Paged[Test], cause: Cause, notes: list[Document], report: Report) -> CausePage:
    newest = max(cause.errors, key=lambda error: error.example.at)
    logins = [login for test in cause.tests for login in test.people]
    shares = Counter(map(str.lower, logins))
    return CausePage(
        signature=cause.signature,
        disabled_count=sum(test.status == "disabled" for test in cause.tests),
        count=cause.count,
        first_seen=min(error.first_seen for error in cause.errors),
        last_seen=cause.last_seen,
        notes=notes,
        cc_line=cc_line(sorted(unique_logins(logins), key=lambda login: -shares[login.lower()])),
        stack=stack_of(newest, report.repository) if tests.number == 1 else None,
        raw=raw_text(newest),
        tests=tests.map(lambda test: test_row(test, report, with_error=False)),
    )


class IssuePage(View, frozen=True):
    template = "issue.html"

    issue: Link
    title: str
    tests: Paged[TestRow]
    state: str = ""
    faults: Sequence[str] = ()
    timeline: Sequence[TimelineEntry] = ()


def issue_page(tests: Paged[Test], number: int, issue: TrackedIssue | None, report: Report) -> IssuePage:
    rows = tests.map(lambda test: test_row(test, report))
    if not issue:
        return IssuePage(Link(f"#{number}", ""), "Tests whose skips cite this issue", rows)
    story = timeline([issue]) if tests.number == 1 else []
    return IssuePage(
        issue=Link(f"#{number}", issue.url),
        title=issue.title,
        tests=rows,
        state="open" if issue.open else "closed",
        faults=issue.parsed.faults[:20],
        timeline=newest_that_fit(story, EVERYTHING.entries, EVERYTHING.comments),
    )

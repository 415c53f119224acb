"""The audit's pages."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from msgspec import Struct

from sitegen.render.views import ROWS_A_PAGE, Link, Paged, View, page_url
from sitegen.report.advice.findings import HEADINGS, Finding
from sitegen.text import plural, shorten


class KindTag(Struct, frozen=True):
    kind: str
    count: int
    url: str  # the page on which this kind starts


class FindingRow(Struct, frozen=True):
    subject: Link
    is_a_test: bool
    message: str
    remedy: str
    issue: Link | None


class FindingGroup(Struct, frozen=True):
    kind: str
    heading: str
    count: int  # on all pages
    rows: list[FindingRow]


class AuditPage(View, frozen=True):
    template = "audit.html"

    tags: list[KindTag]
    groups: list[FindingGroup]
    pager: Paged[Finding]


def audit_page(findings: Paged[Finding], tags: list[KindTag]) -> AuditPage:
    counts = {tag.kind: tag.count for tag in tags}
    groups = [
        FindingGroup(kind, HEADINGS[kind], counts[kind], list(map(_row, alike)))
        for kind, alike in groupby(findings.rows, key=lambda finding: finding.kind)
    ]
    return AuditPage(tags, groups, findings)


def kind_tags(findings: Sequence[Finding]) -> list[KindTag]:
    tags, before = [], 0
    for kind, count in Counter(finding.kind for finding in findings).items():
        tags.append(KindTag(kind, count, page_url("audit/", before // ROWS_A_PAGE + 1)))
        before += count
    return tags


def _row(finding: Finding) -> FindingRow:
    tests, issue = finding.tests, finding.issue
    if finding.cause:
        subject = Link(plural(len(tests), "test"), finding.cause.url)
    elif issue and len(tests) != 1:
        subject = Link(shorten(issue.title, 200), issue.page)
    else:
        subject = Link(tests[0].title, tests[0].url)
    on_github = Link(f"#{issue.number}", issue.url) if issue else None
    return FindingRow(subject, len(tests) == 1, finding.message, finding.remedy, on_github)

"""The pages that list tests or findings: those of an owner, a cause, an issue, the audit or a pull request."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sitegen import runners
from sitegen.conventions.targets import read_target
from sitegen.model import Diagnosis, FailureDiagnosis
from sitegen.render.views import (
    ROWS_A_PAGE,
    CcLine,
    Link,
    cc_line,
    cost_in_brief,
    page_url,
)
from sitegen.render.views.marks import MarkSummary
from sitegen.render.views.test import EVERYTHING
from sitegen.render.views.timeline import newest_that_fit, timeline
from sitegen.report import Listed, Report
from sitegen.report.advice.findings import HEADINGS, Finding
from sitegen.report.catalogue import Test, TrackedIssue
from sitegen.report.catalogue.identity import Origin
from sitegen.report.catalogue.owners import Owner
from sitegen.report.evidence import EVERY_PLATFORM
from sitegen.text import listing, shorten, unique_logins

_FILTER_CHOICES = 200


class OwnerPage:
    def __init__(self, owner: Owner, tests: list[Test], report: Report, marks: MarkSummary | None) -> None:
        """`tests` are the owner's, the most urgent first."""
        self.owner, self.marks = owner, marks
        self.tests = [test for test in tests if test.status != "enabled"]
        self.re_enabled_count = (
            len(tests) - len(self.tests) + report.archive.counts_by_owner[owner.login.lower()]
        )
        # What is assigned to this owner, and then the costliest. finder.js keeps to the same order.
        assigned = {test for test in self.tests if "assignee" in owner.tests[test]}
        self.tests.sort(key=lambda test: (test not in assigned, -report.cost(test).weight))
        causes = report.advice.worklists.of(self.tests)
        causes.sort(key=lambda ranked: (not ranked.breakage, assigned.isdisjoint(ranked.tests)))
        has_others = any(assigned.isdisjoint(ranked.tests) for ranked in causes)
        self.assigned, self.assigned_count = self.tests[: min(len(assigned), 20) * has_others], len(assigned)
        self.causes, self.cause_count = causes[:20], len(causes)
        self.cc_line = cc_line_of(test for test in owner.tests if test.status != "enabled")
        self.cost = report.advice.costs.summary_of_tests(owner.tests)
        self.asides = {
            test: " · ".join(filter(None, (listing(owner.tests[test]), cost_in_brief(report.cost(test)))))
            for test in self.tests
        }


def cc_line_of(tests: Iterable[Test]) -> CcLine | None:
    """Return a cc line for the tests' owners. Those with the most of them come first."""
    logins = [login for test in tests for login in test.people]
    shares = Counter(map(str.lower, logins))
    return cc_line(sorted(unique_logins(logins), key=lambda login: -shares[login.lower()]))


class IssuePage:
    def __init__(self, number: int, issue: TrackedIssue | None) -> None:
        """`issue` is None if only skips in the source cite that number."""
        self.issue, self.link = issue, Link(f"#{number}", issue.url if issue else "")
        self.faults = issue.parsed.faults[:20] if issue else ()
        entries = timeline([issue] if issue else [])
        self.timeline = newest_that_fit(entries, EVERYTHING.entries, EVERYTHING.comments)


class KindTag(NamedTuple):
    kind: str
    heading: str
    total: int
    url: str  # the page on which this kind starts


def subject_of(finding: Finding) -> Link:
    if finding.cause:
        return Link(finding.cause.signature.headline, finding.cause.url)
    if finding.mark and len(finding.tests) != 1:
        return Link(
            shorten(" › ".join(filter(None, finding.mark.subject)) or finding.mark.path, 200), "skips/"
        )
    if finding.issue and len(finding.tests) != 1:
        return Link(shorten(finding.issue.title, 200), finding.issue.page)
    return Link(finding.tests[0].title, finding.tests[0].url)


def kind_tags(findings: Sequence[Finding]) -> list[KindTag]:
    tags, before = [], 0
    for kind, count in Counter(finding.kind for finding in findings).items():
        tags.append(KindTag(kind, HEADINGS[kind], count, page_url("audit/", before // ROWS_A_PAGE + 1)))
        before += count
    return tags


def filter_choices(
    by_label: dict[str, list[Listed]], platforms: list[str], report: Report
) -> dict[str, list[str]]:
    """Return the options of each filter on the list of all tests."""
    most_used = sorted(by_label, key=lambda label: -len(by_label[label]))
    return {
        "platform": [*platforms[:_FILTER_CHOICES], EVERY_PLATFORM] if platforms else [],
        "label": sorted(most_used[:_FILTER_CHOICES]),
        "owner": sorted(list(report.catalogue.owners)[:_FILTER_CHOICES]),
        "priority": [label for label in by_label if report.config.site.priority_labels.search(label)],
    }


class FailureRow(NamedTuple):
    failure: FailureDiagnosis
    test: Test | None  # a test that trunk never failed has no page
    evidence_urls: list[str]  # those that its job's section has not had yet


class PullPage:
    def __init__(self, diagnosis: Diagnosis, report: Report) -> None:
        self.diagnosis = diagnosis
        self.jobs = []
        for job in diagnosis.jobs:
            rows, linked = [], {job.url, ""}
            for failure in job.failures:
                urls = [url for url in dict.fromkeys(failure.evidence_urls) if url not in linked]
                linked.update(urls)
                rows.append(
                    FailureRow(failure, _test_called(failure.test, report) if failure.test else None, urls)
                )
            self.jobs.append((job.verdict, Link(job.name, job.url), rows))


def _test_called(text: str, report: Report) -> Test | None:
    catalogue, known = report.catalogue, report.catalogue.known
    if (target := read_target(text)) and (
        test := catalogue.by_id.get(known.test_for(catalogue.names.read(target).spelling, Origin.LOG))
    ):
        return test
    for test in (test for test in catalogue.tests if test.name in text):
        if text in (test.full_name, *(runners.spelled(known.keys[n]) for n in test.result_ids)):
            return test
    return None

"""A URL that is no longer live leads to its successor, or says what became of it.

In the end it may expire. Without that, one bad day would leave its thousands of pages for ever.
"""

from collections.abc import Container, Iterator, Mapping
from datetime import timedelta
from functools import cached_property

from msgspec import structs

from sitegen.model import PublishedUrl
from sitegen.report import Report
from sitegen.report.advice.causes import Cause
from sitegen.report.archive import DormantCause, DormantTest
from sitegen.report.catalogue.urls import cause_url, page_of_results, pages_of_results_in
from sitegen.report.evidence import TestEvidence
from sitegen.text import digest

_EXAMPLES = 8


def record_of_test(seen: TestEvidence) -> PublishedUrl:
    test, failures = seen.test, seen.history.failures
    issues = tuple(issue.number for issue in test.own_issues if not issue.parsed.is_list)
    if test.issue_numbers:
        return PublishedUrl(test.title, issues=issues, is_linked=True)
    return PublishedUrl(test.title, last_seen=failures[-1].job.at.date() if failures else None)


def record_of_cause(cause: Cause) -> PublishedUrl:
    """A better algorithm gives the same texts a new id, so the texts are what identifies a cause."""
    digests = tuple(digest(error.example.text) for error in cause.errors[:_EXAMPLES])
    return PublishedUrl(cause.signature.headline, digests, last_seen=cause.last_seen.date())


def record_of_dormant_test(test: DormantTest) -> PublishedUrl:
    issues = tuple(issue.number for issue in test.issues if issue.is_own)
    return PublishedUrl(test.title, issues=issues, is_linked=True)


def record_of_dormant_cause(cause: DormantCause) -> PublishedUrl:
    digests = tuple(error.digests[-1] for error in cause.errors[:_EXAMPLES])
    return PublishedUrl(cause.error.headline, digests, last_seen=cause.error.last_seen.date())


class Successors:
    def __init__(self, report: Report, live: Container[str], published: Mapping[str, PublishedUrl]) -> None:
        self._report, self._live = report, live
        self._merged = {url: test.url for test in report.listed for url in test.former_urls}
        self.retired = {
            url: self._retire(url, record) for url, record in sorted(published.items()) if url not in live
        }

    def final(self, url: str) -> str | None:
        """Where a retired URL leads today, through any number of moves."""
        seen = set()
        while url in self.retired and url not in seen:
            seen.add(url)
            url = self.retired[url].successor
        return url if url in self._live else None

    def _retire(self, url: str, record: PublishedUrl) -> PublishedUrl:
        """Return what is kept of a page. A cause's error goes, since someone may have taken it back."""
        title = "" if url.startswith("signatures/") else record.title
        return structs.replace(
            record, title=title, successor=self._successor(url, record) or record.successor
        )

    def _successor(self, url: str, record: PublishedUrl) -> str | None:
        if url in self._merged:
            return self._merged[url]
        if record.issues:  # its issue was retitled
            named = [test for number in record.issues for test in self._report.tests_of_issue(number)]
            return named[-1].url if named else None
        if record.marks and url.startswith("signatures/"):
            return next((self._by_text[mark] for mark in record.marks if mark in self._by_text), None)
        parent, _, last = url.rstrip("/").rpartition("/")
        # A later page of a list, a test's second page, or an incident that more history has explained otherwise.
        return f"{parent}/" if "." in last or parent == "incidents" else None

    @cached_property
    def _by_text(self) -> dict[str, str]:
        """The URL of the cause that each failure text has now, by the text's digest."""
        urls: dict[str, str] = {}
        for seen in self._report.evidence.by_test.values():
            for error in seen.errors:
                for text in error.texts:
                    urls.setdefault(digest(text), self._report.cause_of(error).url)
        for past in (error for test in self._report.archive.tests for error in test.errors):
            for each in past.digests:
                urls.setdefault(each, cause_url(self._report.cause_id(past.id)))
        return urls


def unexpired(successors: Successors, report: Report) -> dict[str, PublishedUrl]:
    """A page goes when its last failure has left the history, unless an issue has named it or links to it.

    Its badge and its later pages go with it.
    """
    today = (report.evidence.trunk.newest or report.data_as_of).date()
    oldest = today - timedelta(days=report.config.history.retention_days)
    kept, due = dict(successors.retired), set()
    for url, record in successors.retired.items():
        has_moved = successors.final(url) and not url.startswith("incidents/")  # those only lead to the list
        if url != page_of_results(url) or has_moved or record.is_linked or record.issues:
            continue
        if not record.last_seen:
            kept[url] = structs.replace(record, last_seen=today)
        elif record.last_seen < oldest:
            due.add(url)
    for url in due.intersection(_links_in_issues(report) if due else ()):
        kept[url] = structs.replace(kept[url], is_linked=True)
        due.remove(url)
    return {url: record for url, record in kept.items() if page_of_results(url) not in due}


def still_linked(
    live: Mapping[str, PublishedUrl], published: Mapping[str, PublishedUrl]
) -> dict[str, PublishedUrl]:
    """An issue that is retitled or edited may keep its link to the test that it named before."""
    lost = (
        url
        for url, old in published.items()
        if (old.is_linked or old.issues) and url in live and not live[url].is_linked
    )
    return {**live, **{url: structs.replace(live[url], is_linked=True) for url in lost}}


def _links_in_issues(report: Report) -> Iterator[str]:
    for issue in report.catalogue.issues:
        yield from pages_of_results_in(issue.texts)
    for test in report.archive.tests:
        yield from test.linked_pages

"""Which pages, feeds and badges there are. Each is only listed here, and made later, perhaps on another core."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

from sitegen.model import PublishedUrl
from sitegen.render import exports
from sitegen.render.charts import badge_of, project_badge
from sitegen.render.content import Content
from sitegen.render.expiry import unexpired
from sitegen.render.forwarding import Successors, record_of_cause, record_of_test
from sitegen.render.output import File, Maker
from sitegen.render.templating import Templates, root_of
from sitegen.render.views import View, incidents, lists, page_url, paginate, plain
from sitegen.render.views.overview import OverviewPage
from sitegen.render.views.pull import PullPage
from sitegen.render.views.test import EVERYTHING, FIRST_PAGE_LIMITS, TestPage
from sitegen.report import Report
from sitegen.report.advice.worklist import worklist
from sitegen.report.catalogue import Test
from sitegen.report.catalogue.urls import platform_url
from sitegen.report.evidence import EVERY_PLATFORM

MAX_TEST_PAGE_BYTES = 32_000  # with the stylesheet and the scripts, a first view stays under 50 KB

_FILTER_CHOICES = 200


class Page(NamedTuple):
    url: str
    make: Maker
    record: PublishedUrl | None = PublishedUrl()  # for the store. None: the URL need not live on
    in_sitemap: bool = False


@dataclass(frozen=True)
class Pages:
    _report: Report
    _templates: Templates
    _content: Content
    _published: Mapping[str, PublishedUrl]

    def current(self) -> Iterator[Page]:
        report, catalogue, advice = self._report, self._report.catalogue, self._report.advice
        yield self._page("", partial(OverviewPage, report, self._content.introduction))
        yield from self._paged("signatures/", advice.worklist, plain.CausesPage, report)
        disabled = sum(test.status == "disabled" for test in catalogue.tests)
        yield _file("badge.svg", partial(project_badge, disabled))._replace(record=None)
        yield self._feed("", f"Disabled tests of {self._templates.layout.title}", advice.tests)
        yield from self._test_lists()
        yield from self._tests()
        yield from self._issues()
        yield from self._causes()
        yield from self._incidents()
        yield from self._owners()
        yield from self._paged("audit/", advice.findings, lists.AuditPage, lists.kind_tags(advice.findings))
        jobs = [issue for issue in reversed(catalogue.issues) if issue.parsed.job]
        yield from self._paged("jobs/", sorted(jobs, key=lambda issue: not issue.open), plain.JobsPage)
        yield self._page("status/", partial(plain.StatusPage, report))
        if report.diagnoses:
            yield from self._paged("pulls/", report.diagnoses, plain.PullsPage)
        for diagnosis in report.diagnoses:
            yield self._page(f"pulls/{diagnosis.number}/", partial(PullPage, diagnosis, report))
        for document in self._content.pages:  # whether these stay is for their authors to say
            view = partial(plain.ContentPage, document, root_of(document.url))
            yield self._page(document.url, view)._replace(record=None)

    def retired(self, live: Mapping[str, PublishedUrl]) -> Iterator[Page]:
        """The URLs that were published once, are not among the live ones, and have not expired."""
        report = self._report
        successors = Successors(report, live, self._published)
        tests = {test.url: test for test in report.catalogue.tests}
        for url, record in unexpired(successors, report).items():
            folder, _, file = url.rpartition("/")
            heir = successors.final(f"{folder}/")
            if file == "badge.svg":
                page = _file(url, partial(badge_of, [tests[heir]] if heir in tests else [], report))
            elif file == "feed.xml":
                page = _file(
                    url,
                    partial(
                        exports.feed, record.title, [], f"{folder}/", root_of(url), report, self._last_change
                    ),
                )
            elif heir:
                page = self._page(
                    url, partial(plain.Redirect, heir, live[heir].title or "This page has moved")
                )
            else:
                page = self._page(url, partial(plain.RetiredPage, record.title))
            yield page._replace(record=record)

    def _test_lists(self) -> Iterator[Page]:
        report, tests = self._report, self._report.advice.tests
        by_label = _grouped(tests, lambda test: test.labels)
        platforms = sorted({name for test in tests for name in report.evidence.of(test).seen_on})
        by_platform = {
            name: [test for test in tests if report.evidence.of(test).is_on(name)] for name in platforms
        }
        most_used = sorted(by_label, key=lambda label: -len(by_label[label]))
        choices = {
            "platform": [*platforms[:_FILTER_CHOICES], EVERY_PLATFORM] if platforms else [],
            "label": sorted(most_used[:_FILTER_CHOICES]),
            "owner": sorted(list(report.catalogue.owners)[:_FILTER_CHOICES]),
            "priority": [label for label in by_label if report.config.site.priority_labels.search(label)],
        }
        yield from self._paged("tests/", tests, lists.TestsPage, choices, report)
        for label, alike in by_label.items():
            yield from self._group(report.catalogue.label_urls[label], "label", label, alike)
        for platform, alike in by_platform.items():
            yield from self._group(platform_url(platform), "platform", platform, alike)

    def _group(self, url: str, kind: str, name: str, tests: list[Test]) -> Iterator[Page]:
        causes = worklist(
            tests, self._report.evidence, self._report.advice.costs, name if kind == "platform" else None
        )
        return self._paged(url, tests, lists.GroupPage, kind, name, causes, self._report)

    def _tests(self) -> Iterator[Page]:
        for test in self._report.catalogue.tests:
            yield Page(
                test.url,
                partial(self._files_of_test, test),
                record_of_test(self._report.evidence.of(test)),
                in_sitemap=True,
            )
            badge = f"{test.url}badge.svg"
            if test.status in ("disabled", "reported") or badge in self._published:
                yield _file(badge, partial(badge_of, [test], self._report))

    def _files_of_test(self, test: Test) -> Iterator[File]:
        notes = self._content.notes_on_test(test)
        for limits in FIRST_PAGE_LIMITS:
            view = TestPage(test, self._report, notes, limits, root_of(test.url))
            data = self._templates.render(view, test.url).encode()
            if len(data) <= MAX_TEST_PAGE_BYTES:
                break
        yield f"{test.url}index.html", data
        if view.second_page:
            url = test.url + view.second_page
            view = TestPage(test, self._report, notes, EVERYTHING, root_of(url))
            yield f"{url}index.html", self._templates.render(view, url)

    def _issues(self) -> Iterator[Page]:
        catalogue = self._report.catalogue
        issues = {issue.number: issue for issue in catalogue.issues}
        for number in sorted(issues.keys() | catalogue.by_issue.keys()):
            url, issue, tests = f"issues/{number}/", issues.get(number), catalogue.by_issue.get(number, [])
            if len(tests) == 1 and not (issue and issue.parsed.faults):
                yield self._page(url, partial(plain.Redirect, tests[0].url, tests[0].title), in_sitemap=False)
            else:
                yield from self._paged(url, tests, lists.IssuePage, number, issue, self._report)
            badge = f"{url}badge.svg"
            if (len(tests) != 1 and issue and issue.open) or badge in self._published:
                yield _file(badge, partial(badge_of, tests, self._report))

    def _causes(self) -> Iterator[Page]:
        for ranked in self._report.advice.worklist:
            cause, notes = ranked.cause, self._content.notes_on_cause(ranked.cause)
            first, *later = self._paged(cause.url, cause.tests, lists.CausePage, cause, notes, self._report)
            yield first._replace(record=record_of_cause(cause))
            yield from later

    def _incidents(self) -> Iterator[Page]:
        report = self._report
        yield from self._paged("incidents/", report.evidence.incidents, incidents.IncidentsPage)
        for incident in report.evidence.incidents:
            first, *later = self._paged(
                incident.url, list(incident.failures), incidents.IncidentPage, incident, report
            )
            yield first._replace(record=PublishedUrl(last_seen=incident.jobs[-1].at.date()))
            yield from later

    def _owners(self) -> Iterator[Page]:
        report, owners, costs = self._report, self._report.advice.owners, self._report.advice.costs
        yield from self._paged("owners/", owners, plain.OwnersPage, report)
        urgency = {test: place for place, test in enumerate(report.advice.tests)}
        for owner in owners:
            tests = sorted(owner.tests, key=urgency.__getitem__)
            current = [test for test in tests if test.status != "enabled"]
            # The costliest first and, among equals, what is assigned to this owner.
            assigned = {test for test in current if "assignee" in owner.tests[test]}
            current.sort(key=lambda test: (-report.cost(test).weight, test not in assigned))
            causes = worklist(current, report.evidence, costs)
            causes.sort(key=lambda each: (-each.cost.weight, assigned.isdisjoint(each.tests)))
            yield from self._paged(owner.url, current, lists.OwnerPage, owner, causes, report)
            yield self._feed(owner.url, f"Tests of @{owner.login}", tests, always=current)

    def _feed(self, url: str, title: str, tests: Sequence[Test], always: Sequence[Test] = ()) -> Page:
        root = self._templates.layout.base_url or root_of(url)
        feed = _file(
            f"{url}feed.xml",
            partial(exports.feed, title, tests, url, root, self._report, self._last_change, always),
        )
        return feed._replace(record=PublishedUrl(title))

    @cached_property
    def _last_change(self) -> Callable[[Test], datetime]:
        return cache(partial(exports.last_change_of, report=self._report))

    def _paged(self, url: str, rows: Sequence[Any], view: Callable[..., View], *more: Any) -> Iterator[Page]:
        """`view` gets each page of the rows, and then the other arguments."""
        for page in paginate(url, rows):
            yield self._page(page_url(url, page.number), partial(view, page, *more))

    def _page(self, url: str, view: Callable[[], View], *, in_sitemap: bool = True) -> Page:
        page = _file(f"{url}index.html", lambda: self._templates.render(view(), url))
        return page._replace(url=url, in_sitemap=in_sitemap)


def _file(path: str, content: Callable[[], str]) -> Page:
    return Page(path, lambda: [(path, content())])


def _grouped(tests: Iterable[Test], names_of: Callable[[Test], Iterable[str]]) -> dict[str, list[Test]]:
    groups = defaultdict(list)
    for test in tests:
        for name in names_of(test):
            groups[name].append(test)
    return dict(sorted(groups.items()))

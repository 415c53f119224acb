"""The HTML pages: which there are, and what each is given."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from sitegen.model import Landmark
from sitegen.render import exports
from sitegen.render.badges import badge_of, project_badge
from sitegen.render.content import Content
from sitegen.render.dossier import EVERYTHING, ROOMS, dossier_of, newest_that_fit
from sitegen.render.forwarding import Successors, landmark_of_cause, landmark_of_test
from sitegen.render.output import File, Maker
from sitegen.render.stacks import stack_of
from sitegen.render.templating import Templates
from sitegen.report import Report
from sitegen.report.entities import Test
from sitegen.report.overview import by_urgency, grouped, overview
from sitegen.report.timeline import timeline
from sitegen.report.worklist import worklist

ROWS_A_PAGE = 100
MAX_TEST_PAGE_BYTES = 75_000  # with the stylesheet and the script, a first view stays under 100 KB

_SECOND_PAGE = "in.full/"
_FILTER_CHOICES = 200


class Pager(NamedTuple):
    number: int
    pages: int
    previous: str | None
    next: str | None


class Pages:
    """Lists the pages, and leaves their rendering to makers. `landmarks` and `listed` fill along the way."""

    def __init__(
        self, report: Report, templates: Templates, content: Content, published: dict[str, Landmark]
    ) -> None:
        self._report, self._templates, self._content, self._published = report, templates, content, published
        self.tests = by_urgency(report.tests)
        self.landmarks: dict[str, Landmark] = {}
        self.listed: list[str] = []  # the URLs that belong in a sitemap
        self._by_label = grouped(self.tests, lambda test: test.labels)
        self._by_platform = grouped(self.tests, lambda test: test.seen_on)

    def current(self, site_title: str) -> Iterator[Maker]:
        report = self._report
        summary = overview(report.tests, report.convention.labels, report.now)
        kinds = Counter(finding.kind for finding in report.findings)
        work, firsts = worklist(report.tests, report.now), self._first_pages()
        yield self._page("", "overview.html", overview=summary, work=work, kinds=kinds, firsts=firsts)
        yield from self._paged("signatures/", "signatures.html", work)
        yield _ready("badge.svg", project_badge(len(summary.disabled)))
        yield self._feed("", f"Disabled tests of {site_title}", self.tests)
        yield from self._test_lists()
        for test in report.tests:
            yield from self._test(test)
        yield from self._issues()
        yield from self._causes()
        yield from self._owners()
        yield from self._paged("audit/", "audit.html", report.findings, kinds=kinds, firsts=firsts)
        jobs = [ticket for ticket in reversed(report.tickets) if ticket.reading.job]
        yield from self._paged("jobs/", "jobs.html", sorted(jobs, key=lambda ticket: not ticket.issue.open))
        yield self._page(
            "status/", "status.html", platforms=Counter(each.job.platform for each in report.jobs.all)
        )
        if report.snapshot.diagnoses:
            yield from self._paged("pulls/", "pulls.html", report.snapshot.diagnoses)
        for diagnosis in report.snapshot.diagnoses:
            yield self._page(f"pulls/{diagnosis.number}/", "pull.html", diagnosis=diagnosis)
        for document in self._content.pages:
            yield self._page(document.url, "page.html", document=document)
            del self.landmarks[document.url]  # whether those stay is for their authors to say

    def retired(self, rendered: Container[str]) -> Iterator[Maker]:
        """The URLs that were published once, and are not among the current ones, which `rendered` holds."""
        second_pages = (test.url + _SECOND_PAGE for test in self.tests)
        self.landmarks |= {url: Landmark() for url in second_pages if f"{url}index.html" in rendered}
        successors = Successors(self._report, self.landmarks, self._published)
        tests = {test.url: test for test in self.tests}
        for url, landmark in successors.retired.items():
            folder, _, file = url.rpartition("/")
            heir = successors.final(f"{folder}/")
            if file == "badge.svg":
                yield _ready(url, badge_of(tests[heir]) if heir in tests else badge_of())
            elif file == "feed.xml":
                root = "../" * url.count("/")
                yield _ready(url, exports.feed(landmark.title, [], f"{folder}/", root, self._report))
            elif heir:
                yield self._redirect(url, heir, self.landmarks[heir].title)
            else:
                yield self._later(url, "retired.html", title=landmark.title)
        self.landmarks |= successors.retired

    def _test_lists(self) -> Iterator[Maker]:
        report = self._report
        most_used = sorted(self._by_label, key=lambda label: -len(self._by_label[label]))
        choices = {
            "platform": list(self._by_platform)[:_FILTER_CHOICES],
            "label": sorted(most_used[:_FILTER_CHOICES]),
            "owner": sorted(list(report.owners)[:_FILTER_CHOICES]),
            "priority": [
                label for label in self._by_label if report.config.site.priority_labels.search(label)
            ],
        }
        yield from self._paged("tests/", "tests.html", self.tests, choices=choices)
        for kind, groups in (("label", self._by_label), ("platform", self._by_platform)):
            for name, tests in groups.items():
                work = worklist(tests, report.now)
                yield from self._paged(
                    report.url_of(kind, name), "group.html", tests, kind=kind, name=name, work=work
                )

    def _test(self, test: Test) -> Iterator[Maker]:
        self.listed.append(test.url)
        self.landmarks[test.url] = landmark_of_test(test)
        yield partial(self._pages_of, test)
        badge = f"{test.url}badge.svg"
        if test.status in ("disabled", "reported") or badge in self._published:
            self.landmarks[badge] = Landmark()
            yield _ready(badge, badge_of(test))

    def _pages_of(self, test: Test) -> Iterator[File]:
        for room in ROOMS:
            dossier = dossier_of(test, self._report, self._content, room)
            page = self._render(test.url, "test.html", test=test, dossier=dossier, second_page=_SECOND_PAGE)
            if len(data := page.encode()) <= MAX_TEST_PAGE_BYTES:
                break
        yield f"{test.url}index.html", data
        if dossier.is_abridged:
            url, dossier = test.url + _SECOND_PAGE, dossier_of(test, self._report, self._content, EVERYTHING)
            yield (
                f"{url}index.html",
                self._render(url, "test.html", test=test, dossier=dossier, second_page=None),
            )

    def _issues(self) -> Iterator[Maker]:
        tickets = {ticket.number: ticket for ticket in self._report.tickets}
        for number in sorted(tickets.keys() | self._report.tests_by_issue.keys()):
            ticket, tests = tickets.get(number), self._report.tests_by_issue.get(number, [])
            url = f"issues/{number}/"
            if len(tests) == 1 and not (ticket and ticket.reading.faults):
                self.landmarks[url] = Landmark()
                yield self._redirect(url, tests[0].url, tests[0].title)
            else:
                moments = newest_that_fit(timeline([ticket]), EVERYTHING) if ticket else []
                yield from self._paged(
                    url, "issue.html", tests, number=number, ticket=ticket, moments=moments
                )
            if (badge := f"{url}badge.svg") in self._published or (
                len(tests) != 1 and ticket and ticket.issue.open
            ):
                self.landmarks[badge] = Landmark()
                yield _ready(badge, badge_of(*tests))

    def _causes(self) -> Iterator[Maker]:
        report = self._report
        for cause in report.causes:
            newest = max(cause.sightings, key=lambda sighting: sighting.example.at)
            stack = stack_of(newest.example, cause.signature.id, newest.test, report.snapshot.repository)
            notes = self._content.notes_on_cause(cause)
            yield from self._paged(
                cause.url, "signature.html", cause.sightings, cause=cause, stack=stack, notes=notes
            )
            self.landmarks[cause.url] = landmark_of_cause(cause)

    def _owners(self) -> Iterator[Maker]:
        report = self._report
        yield from self._paged("owners/", "owners.html", list(report.owners.values()))
        for owner in report.owners.values():
            tests = by_urgency(owner.tests)
            current = [test for test in tests if test.status != "enabled"]
            yield from self._paged(
                owner.url, "owner.html", current, owner=owner, work=worklist(current, report.now)
            )
            yield self._feed(owner.url, f"Tests of @{owner.login}", tests)

    def _feed(self, url: str, title: str, tests: list[Test]) -> Maker:
        self.landmarks[f"{url}feed.xml"] = Landmark(title)
        root = self._templates.base_url or "../" * url.count("/")
        return lambda: [(f"{url}feed.xml", exports.feed(title, tests, url, root, self._report))]

    def _first_pages(self) -> dict[str, str]:
        """The audit page on which each kind of finding starts."""
        numbered = reversed(list(enumerate(self._report.findings)))
        return {
            finding.kind: _page_url("audit/", position // ROWS_A_PAGE + 1) for position, finding in numbered
        }

    def _paged(self, url: str, template: str, rows: Sequence[Any], **values: Any) -> Iterator[Maker]:
        pages = max(-(-len(rows) // ROWS_A_PAGE), 1)
        for number in range(1, pages + 1):
            shown = rows[(number - 1) * ROWS_A_PAGE : number * ROWS_A_PAGE]
            previous = _page_url(url, number - 1) if number > 1 else None
            pager = Pager(number, pages, previous, _page_url(url, number + 1) if number < pages else None)
            yield self._page(
                _page_url(url, number), template, rows=shown, total=len(rows), pager=pager, **values
            )

    def _page(self, url: str, template: str, **values: Any) -> Maker:
        self.landmarks[url] = Landmark()
        self.listed.append(url)
        return self._later(url, template, **values)

    def _redirect(self, url: str, target: str, title: str) -> Maker:
        return self._later(url, "redirect.html", target=target, title=title or "This page has moved")

    def _later(self, url: str, template: str, **values: Any) -> Maker:
        return lambda: [(f"{url}index.html", self._render(url, template, **values))]

    def _render(self, url: str, template: str, **values: Any) -> str:
        return self._templates.render(template, url=url, root="../" * url.count("/"), **values)


def _ready(path: str, content: str) -> Maker:
    return lambda: [(path, content)]


def _page_url(url: str, number: int) -> str:
    """No slug or login has a dot, so these folders cannot collide with one."""
    return url if number == 1 else f"{url}page.{number}/"

"""The whole site. Each page, feed and badge is listed first, and made later, perhaps on another core."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from sitegen.feedback import Feedback
from sitegen.model import PublishedUrl, iso
from sitegen.render import exports, views
from sitegen.render.api import api_files
from sitegen.render.charts import badge_of, project_badge
from sitegen.render.content import load_content
from sitegen.render.forwarding import (
    Successors,
    record_of_cause,
    record_of_dormant_cause,
    record_of_dormant_test,
    record_of_test,
    still_linked,
    unexpired,
)
from sitegen.render.output import Draft, File, Maker
from sitegen.render.templating import Templates, root_of
from sitegen.render.views import Link, errors, incidents, lists, marks, page_url, paginate
from sitegen.render.views.causes import CausePage
from sitegen.render.views.dormant import DormantPage
from sitegen.render.views.excerpts import SourceReader
from sitegen.render.views.layout import Layout, StatusPage
from sitegen.render.views.overview import OverviewPage
from sitegen.render.views.test import EVERYTHING, FIRST_PAGE_LIMITS, SECOND_PAGE, TestPage
from sitegen.report import Listed, Report
from sitegen.report.archive import DormantTest
from sitegen.report.catalogue import Test
from sitegen.report.catalogue.urls import cause_url, platform_url
from sitegen.report.evidence import covers
from sitegen.resources import AGE_FILE, CONTENT, TEMPLATES

OWN_TEMPLATES = "templates"  # both under the project's content folder
OWN_STYLESHEET = "custom.css"
MAX_TEST_PAGE_BYTES = 32_000  # with the stylesheet and the scripts, a first view stays under 50 KB

VIEW_FILTERS = (
    views.cause_facts,
    views.cost_in_brief,
    views.expected_jobs,
    views.job_name,
    views.names_of,
    views.test_facts,
    views.test_pills,
    errors.origin_of,
    incidents.incident_facts,
    incidents.incident_headline,
    incidents.incident_pills,
    incidents.Onset,
    lists.subject_of,
    marks.commit_of,
    marks.issue_state,
    marks.mark_effect,
)


class Page(NamedTuple):
    url: str
    make: Maker
    record: PublishedUrl | None = PublishedUrl()  # for the store. None: the URL need not live on
    in_sitemap: bool = False


class Site:
    def __init__(
        self,
        report: Report,
        own: Path,
        base_url: str | None,
        published: dict[str, PublishedUrl],
        read_source: SourceReader,
    ) -> None:
        """`own` is the project's content folder. `base_url` ends in a slash."""
        self._report, self._base_url, self._published = report, base_url, published
        self._read_source = read_source
        self._content = load_content(CONTENT, own)
        self._assets = {file.name: file.read_bytes() for file in sorted((TEMPLATES / "assets").iterdir())}
        if (own / OWN_STYLESHEET).is_file():
            self._assets[OWN_STYLESHEET] = (own / OWN_STYLESHEET).read_bytes()
        self._layout = Layout(report, self._content, self._assets, base_url)
        self._templates = Templates(
            own / OWN_TEMPLATES, {"site": self._layout, "report": report}, VIEW_FILTERS
        )
        self._group_urls = marks.group_urls(report.advice.mark_groups)
        self._last_change = cache(partial(exports.last_change_of, report=report))

    def render(self, draft: Draft, feedback: Feedback) -> dict[str, PublishedUrl]:
        """Add every file to the draft, and return the URLs that the store should remember."""
        report, pages = self._report, list(self._pages())
        slow: list[Maker] = [partial(api_files, report), partial(self._indexes, pages)]
        draft.add([self._fixed_files, *(page.make for page in pages)], slow)
        live = {page.url: page.record for page in pages if page.record}
        for test in report.catalogue.tests:  # only rendering shows which need a second page
            if f"{test.url}{SECOND_PAGE}index.html" in draft:
                live[test.url + SECOND_PAGE] = PublishedUrl()
        retired = list(self._retired(live))
        draft.add([page.make for page in retired])
        for warning in (
            *self._content.warnings,
            *self._content.dead_links(draft),
            *self._templates.warnings(),
        ):
            feedback.warn(warning)
        signature_ids = {*report.advice.causes, *(cause.error.id for cause in report.archive.causes)}
        for note in self._content.unused_notes(report.listed, signature_ids):
            feedback.warn(f"The note {note.path} names a test, issue or signature that has no page.")
        return still_linked(live, self._published) | {
            page.url: page.record for page in retired if page.record
        }

    def _fixed_files(self) -> Iterator[File]:
        yield ".nojekyll", ""
        yield AGE_FILE, f'window.sitegenDataAsOf = "{iso(self._report.data_as_of)}";\n'
        yield from ((f"assets/{name}", data) for name, data in self._assets.items())
        yield from ((path, file.read_bytes()) for path, file in self._content.files.items())
        # This page is served at any depth, so its links start from the host.
        root = urlsplit(self._base_url).path if self._base_url else "./"
        yield "404.html", self._templates.render("404.html", "404.html", root=root)

    def _indexes(self, pages: list[Page]) -> Iterator[File]:
        yield "assets/index.js", exports.search_index(self._report)
        yield "tests.csv", exports.spreadsheet(self._report, self._base_url or "")
        if self._base_url:
            urls = [page.url for page in pages if page.in_sitemap]
            yield "sitemap.xml", exports.sitemap(urls, self._base_url)

    def _pages(self) -> Iterator[Page]:
        report, catalogue, advice = self._report, self._report.catalogue, self._report.advice
        summary = marks.MarkSummary(catalogue.marks, report, self._group_urls)
        overview = OverviewPage(report, self._content.introduction, summary if catalogue.marks else None)
        yield self._page("", "overview.html", overview)
        yield from self._list("signatures/", "signatures.html", advice.worklist)
        disabled = sum(test.status == "disabled" for test in catalogue.tests)
        yield _file("badge.svg", partial(project_badge, disabled))._replace(record=None)
        yield self._feed("", f"Disabled tests of {self._layout.title}", advice.tests)
        yield from self._test_lists()
        yield from self._tests()
        if catalogue.marks or catalogue.unreadable:
            view = {"summary": summary, "sections": marks.sections(advice.mark_groups)}
            yield from self._list(marks.URL, "skips.html", advice.mark_groups, view)
        yield from self._issues()
        yield from self._causes()
        yield from self._archive()
        yield from self._incidents()
        yield from self._owners()
        yield from self._list(
            "audit/", "audit.html", advice.findings, {"tags": lists.kind_tags(advice.findings)}
        )
        jobs = [issue for issue in reversed(catalogue.issues) if issue.parsed.job]
        yield from self._list("jobs/", "jobs.html", sorted(jobs, key=lambda issue: not issue.open))
        yield self._page("status/", "status.html", StatusPage(report))
        if report.diagnoses:
            yield from self._list("pulls/", "pulls.html", report.diagnoses)
        for diagnosis in report.diagnoses:
            yield self._page(f"pulls/{diagnosis.number}/", "pull.html", lists.PullPage(diagnosis, report))
        for document in self._content.pages:  # whether these stay is for their authors to say
            yield self._page(document.url, "page.html", document)._replace(record=None)

    def _retired(self, live: Mapping[str, PublishedUrl]) -> Iterator[Page]:
        """Yield a page for each URL that was published once, is no longer live, and has not expired."""
        report = self._report
        successors = Successors(report, live, self._published)
        tests = {test.url: test for test in report.listed}
        for url, record in unexpired(successors, report).items():
            folder, _, file = url.rpartition("/")
            target = successors.final(f"{folder}/")
            if file == "badge.svg":
                page = _file(url, partial(badge_of, [tests[target]] if target in tests else [], report))
            elif file == "feed.xml":
                feed = partial(
                    exports.feed, record.title, [], f"{folder}/", root_of(url), report, self._last_change
                )
                page = _file(url, feed)
            elif target:
                page = self._page(
                    url, "redirect.html", Link(live[target].title or "This page has moved", target)
                )
            else:
                page = self._page(url, "retired.html", record)
            yield page._replace(record=record)

    def _test_lists(self) -> Iterator[Page]:
        report, tests, unsorted = self._report, self._report.listed, defaultdict(list)
        for test in tests:
            for label in test.labels:
                unsorted[label].append(test)
        by_label = dict(sorted(unsorted.items()))
        # A summary takes longer to make than these two take to find.
        seen = {test: report.evidence.of(test) if isinstance(test, Test) else test for test in tests}
        platforms = sorted({name for each in seen.values() for name in each.seen_on})
        choices = lists.filter_choices(by_label, platforms, report)
        yield from self._list("tests/", "tests.html", tests, {"choices": choices})
        for label, labelled in by_label.items():
            yield from self._group(report.label_urls[label], "label", label, labelled)
        for platform in platforms:
            on_platform = [test for test in tests if covers(seen[test].platforms, platform)]
            yield from self._group(platform_url(platform), "platform", platform, on_platform)

    def _group(self, url: str, kind: str, name: str, tests: list[Listed]) -> Iterator[Page]:
        platform = name if kind == "platform" else None
        causes = self._report.advice.worklists.of(
            (test for test in tests if isinstance(test, Test)), platform
        )
        return self._list(url, "group.html", tests, {"kind": kind, "name": name, "causes": causes[:5]})

    def _tests(self) -> Iterator[Page]:
        for test in self._report.catalogue.tests:
            record = record_of_test(self._report.evidence.of(test))
            yield Page(test.url, partial(self._files_of_test, test), record, in_sitemap=True)
            badge = f"{test.url}badge.svg"
            if test.status in ("disabled", "reported") or badge in self._published:
                yield _file(badge, partial(badge_of, [test], self._report))

    def _files_of_test(self, test: Test) -> Iterator[File]:
        notes = self._content.notes_on_test(test)
        for limits in FIRST_PAGE_LIMITS:
            view = TestPage(test, self._report, notes, limits, root_of(test.url), self._read_source)
            data = self._templates.render("test.html", test.url, page=view).encode()
            if len(data) <= MAX_TEST_PAGE_BYTES:
                break
        yield f"{test.url}index.html", data
        if view.second_page:
            url = test.url + view.second_page
            view = TestPage(test, self._report, notes, EVERYTHING, root_of(url), self._read_source)
            yield f"{url}index.html", self._templates.render("test.html", url, page=view)

    def _issues(self) -> Iterator[Page]:
        report, catalogue = self._report, self._report.catalogue
        issues = {issue.number: issue for issue in catalogue.issues}
        for number in sorted(issues.keys() | catalogue.by_issue.keys() | report.archive.by_issue.keys()):
            url, issue, tests = f"issues/{number}/", issues.get(number), report.tests_of_issue(number)
            if len(tests) == 1 and not (issue and issue.parsed.faults):
                yield self._page(url, "redirect.html", Link(tests[0].title, tests[0].url))._replace(
                    in_sitemap=False
                )
            else:
                yield from self._list(url, "issue.html", tests, lists.IssuePage(number, issue))
            badge = f"{url}badge.svg"
            if (len(tests) != 1 and issue and issue.open) or badge in self._published:
                yield _file(badge, partial(badge_of, tests, self._report))

    def _causes(self) -> Iterator[Page]:
        for ranked in self._report.advice.worklist:
            cause = ranked.cause
            view = CausePage(ranked, self._content.notes_on_signatures(cause.signature_ids), self._report)
            first, *later = self._list(cause.url, "signature.html", [*cause.tests, *view.dormant], view)
            record = record_of_cause(cause)
            yield first._replace(record=record)
            yield from later
            # Each signature keeps its URL, however causes join and part.
            for url in (cause_url(key) for key in cause.signature_ids if key != cause.id):
                page = self._page(url, "redirect.html", Link(view.title, cause.url))
                yield page._replace(record=record, in_sitemap=False)

    def _archive(self) -> Iterator[Page]:
        for test in self._report.archive.tests:
            yield Page(
                test.url, partial(self._dormant_page, test), record_of_dormant_test(test), in_sitemap=True
            )
            if (badge := f"{test.url}badge.svg") in self._published:
                yield _file(badge, partial(badge_of, [test], self._report))
        for cause in self._report.archive.causes:
            view = {"error": cause.error, "notes": self._content.notes_on_signatures([cause.error.id])}
            first, *later = self._list(cause.url, "dormant_cause.html", cause.tests, view)
            yield first._replace(record=record_of_dormant_cause(cause))
            yield from later

    def _dormant_page(self, test: DormantTest) -> Iterator[File]:
        view = DormantPage(test, self._report, self._content.notes_on_test(test))
        yield f"{test.url}index.html", self._templates.render("dormant.html", test.url, page=view)

    def _incidents(self) -> Iterator[Page]:
        yield from self._list("incidents/", "incidents.html", self._report.evidence.incidents)
        for incident in self._report.evidence.incidents:
            view = incidents.IncidentPage(incident, self._report)
            first, *later = self._list(incident.url, "incident.html", list(incident.failures), view)
            yield first._replace(record=PublishedUrl(last_seen=incident.jobs[-1].at.date()))
            yield from later

    def _owners(self) -> Iterator[Page]:
        advice = self._report.advice
        yield from self._list("owners/", "owners.html", advice.owners)
        urgency = {test: place for place, test in enumerate(advice.tests)}
        by_mark = {marked.mark: marked for marked in self._report.catalogue.marks}
        for owner in advice.owners:
            tests = sorted(owner.tests, key=urgency.__getitem__)
            own = dict.fromkeys(skip.mark for test in tests for skip in test.marks if skip.mark)
            marked = [by_mark[mark] for mark in own]
            summary = marks.MarkSummary(marked, self._report, self._group_urls) if marked else None
            view = lists.OwnerPage(owner, tests, self._report, summary)
            yield from self._list(owner.url, "owner.html", view.tests, view)
            yield self._feed(owner.url, f"Tests of @{owner.login}", tests, always=view.tests)

    def _feed(self, url: str, title: str, tests: Sequence[Test], always: Sequence[Test] = ()) -> Page:
        root = self._base_url or root_of(url)
        feed = partial(exports.feed, title, tests, url, root, self._report, self._last_change, always)
        return _file(f"{url}feed.xml", feed)._replace(record=PublishedUrl(title))

    def _list(self, url: str, template: str, rows: Sequence[object], view: object = None) -> Iterator[Page]:
        """Yield the pages of a list. The template gets its share of the rows as `paged`."""
        for paged in paginate(url, rows):
            yield self._page(page_url(url, paged.number), template, view, paged=paged)

    def _page(self, url: str, template: str, view: object, **values: object) -> Page:
        html = partial(self._templates.render, template, url, page=view, **values)
        return _file(f"{url}index.html", html)._replace(url=url, in_sitemap=True)


def _file(path: str, content: Callable[[], str]) -> Page:
    return Page(path, lambda: [(path, content())])

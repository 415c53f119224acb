"""The HTML pages: which there are, and what each is given."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sitegen.render.content import Content
from sitegen.render.output import File
from sitegen.render.templating import Templates
from sitegen.report import Report
from sitegen.report.entities import Test
from sitegen.report.timeline import timeline

ROWS_A_PAGE = 100

_STATUS_ORDER = ("disabled", "reported", "untracked", "enabled")


class Pager(NamedTuple):
    number: int
    pages: int
    previous: str | None
    next: str | None


class Pages:
    def __init__(self, report: Report, templates: Templates, content: Content) -> None:
        self._report, self._templates, self._content = report, templates, content

    def __iter__(self) -> Iterator[File]:
        report = self._report
        disabled = [test for test in report.tests if test.status == "disabled"]
        yield self._page("", "overview.html", disabled=by_urgency(disabled))
        yield from self._paged("tests/", "tests.html", by_urgency(report.tests))
        for test in report.tests:
            yield self._page(test.url, "test.html", test=test, timeline=timeline(test.tickets))
        yield from self._issues()
        yield from self._paged("signatures/", "signatures.html", report.causes)
        for cause in report.causes:
            yield from self._paged(cause.url, "signature.html", cause.sightings, cause=cause)
        yield from self._paged("owners/", "owners.html", list(report.owners.values()))
        for owner in report.owners.values():
            yield from self._paged(owner.url, "owner.html", by_urgency(list(owner.tests)), owner=owner)
        yield self._page("status/", "status.html")
        for document in self._content.pages:
            yield self._page(document.url, "page.html", document=document)

    def _issues(self) -> Iterator[File]:
        unsynced = self._report.tests_by_issue.keys() - {ticket.number for ticket in self._report.tickets}
        for number in sorted(unsynced):  # cited by a skip
            first = self._report.tests_by_issue[number][0]
            yield self._page(f"issues/{number}/", "redirect.html", target=first.url, title=first.title)
        for ticket in self._report.tickets:
            tests = self._report.tests_by_issue.get(ticket.number, [])
            if len(tests) == 1 and not ticket.reading.faults:
                yield self._page(ticket.url, "redirect.html", target=tests[0].url, title=tests[0].title)
            else:
                yield from self._paged(
                    ticket.url, "issue.html", tests, ticket=ticket, timeline=timeline([ticket])
                )

    def _paged(self, url: str, template: str, rows: Sequence[Any], **values: Any) -> Iterator[File]:
        count = max(-(-len(rows) // ROWS_A_PAGE), 1)
        # No slug or login has a dot, so these folders cannot collide with one.
        urls = [None, url, *(f"{url}page.{number}/" for number in range(2, count + 1)), None]
        for number in range(1, count + 1):
            shown = rows[(number - 1) * ROWS_A_PAGE : number * ROWS_A_PAGE]
            pager = Pager(number, count, urls[number - 1], urls[number + 1])
            yield self._page(str(urls[number]), template, rows=shown, total=len(rows), pager=pager, **values)

    def _page(self, url: str, template: str, **values: Any) -> File:
        root = "../" * url.count("/")
        return f"{url}index.html", self._templates.render(template, url=url, root=root, **values)


def by_urgency(tests: list[Test]) -> list[Test]:
    def urgency(test: Test) -> tuple[int, float]:
        return _STATUS_ORDER.index(test.status), -test.last_activity.timestamp() if test.last_activity else 0

    return sorted(tests, key=urgency)

"""The list for other programs: Atom feeds, CSV, the sitemap, and the search index."""

import csv
import heapq
import io
import re
from collections.abc import Iterable
from operator import attrgetter
from xml.etree.ElementTree import Element, SubElement, tostring

import msgspec

from sitegen.model import iso
from sitegen.report import Report
from sitegen.report.entities import Test
from sitegen.text import digest, listing, shorten

FEED_ENTRIES = 50
MAX_SITEMAP_URLS = 50_000  # the protocol's limit

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")  # noqa: RUF001 - spreadsheets take the wide forms too


def feed(title: str, tests: Iterable[Test], home: str, root: str, report: Report) -> str:
    """`home` is the feed's own page, and `root` leads to the top of the site."""
    every_change = (change for test in tests for change in test.changes)
    changes = heapq.nlargest(FEED_ENTRIES, every_change, key=attrgetter("at"))
    repository = report.snapshot.repository.url
    document = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    updated = changes[0].at if changes else report.data_as_of
    _add(document, id=f"urn:sitegen:{digest(repository, home)}", title=title, updated=iso(updated))
    _add(SubElement(document, "author"), name="sitegen")
    SubElement(document, "link", href=f"{root}{home}index.html")
    for at, what, test in changes:
        entry = SubElement(document, "entry")
        summary = [test.suite, *(sighting.cause.signature.headline for sighting in test.sightings[:1])]
        # The id holds nothing that a later build could measure differently.
        entry_id = f"urn:sitegen:{digest(repository, test.url, what, iso(at), length=24)}"
        _add(entry, id=entry_id, title=f"{what}: {test.title}", updated=iso(at), summary=". ".join(summary))
        SubElement(entry, "link", href=f"{root}{test.url}index.html")
    return _xml(document)


def sitemap(urls: list[str], base_url: str) -> str:
    document = Element("urlset", xmlns="http://www.sitemaps.org/schemas/sitemap/0.9")
    for url in urls[:MAX_SITEMAP_URLS]:
        _add(SubElement(document, "url"), loc=base_url + url)
    return _xml(document)


def spreadsheet(tests: Iterable[Test], base_url: str) -> str:
    """A cell that would be run as a formula gets a leading apostrophe."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(
        ("name", "suite", "file", "status", "platforms", "verdict", "issues", "owners", "error", "url")
    )
    for test in tests:
        cells = (
            *(test.name, test.suite, test.file or "", test.status),
            "" if test.platforms is None else listing(test.platforms) or "all",
            *(test.verdict.kind, " ".join(map(str, test.issue_numbers)), " ".join(test.people)),
            "".join(sighting.cause.signature.headline for sighting in test.sightings[:1]),
            base_url + test.url,
        )
        writer.writerow(f"'{cell}" if _FORMULA.match(cell) else cell for cell in cells)
    return "\ufeff" + text.getvalue()  # without the mark, Excel guesses another encoding


def search_index(report: Report, tests: list[Test]) -> bytes:
    """A script and not JSON, because a page opened from disk may not fetch. finder.js names the columns."""
    causes = {cause: position for position, cause in enumerate(report.causes)}
    words: dict[str, int] = {}  # labels, logins and platforms repeat a great deal

    def numbered(names: Iterable[str]) -> list[int]:
        return [words.setdefault(name, len(words)) for name in names]

    rows = [
        (
            *(test.url, test.title, test.suite, test.file or "", test.status, test.verdict.kind),
            test.platforms == (),
            numbered(test.seen_on),
            numbered(test.labels),
            numbered(login.lower() for login in test.people),
            test.issue_numbers,
            [causes[sighting.cause] for sighting in test.sightings],
            iso(test.last_activity) if test.last_activity else "",
            test.history.totals.failed,
        )
        for test in tests
    ]
    site = report.config.site
    without_tests = (ticket for ticket in report.tickets if ticket.number not in report.tests_by_issue)
    index = {
        "tests": rows,
        "words": list(words),
        "causes": [(cause.url, cause.signature.headline, len(cause.tests)) for cause in causes],
        "issues": [(each.number, shorten(each.issue.title, 200)) for each in without_tests],
        "triaged": [word for word in words if site.triaged_labels.search(word)],
    }
    return b"window.sitegenIndex=" + msgspec.json.encode(index) + b";\n"


def _add(parent: Element, **children: str) -> None:
    for tag, text in children.items():
        SubElement(parent, tag).text = _NOT_XML.sub("\ufffd", text)


def _xml(document: Element) -> str:
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(document, encoding="unicode")}\n'

"""The report for other programs: Atom feeds, CSV, the sitemap, the search index and the job summary."""

import csv
import heapq
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from operator import itemgetter
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

import msgspec

from sitegen.model import iso
from sitegen.report import Report
from sitegen.report.advice.worklist import changed_this_week
from sitegen.report.archive import DormantTest
from sitegen.report.catalogue import Test
from sitegen.text import digest, listing, plural, shorten

FEED_ENTRIES = 50
MAX_SITEMAP_URLS = 50_000  # the protocol's limit

_UNDATED = datetime(1970, 1, 1, tzinfo=UTC)
_COLUMNS = "name", "suite", "file", "status", "platforms", "verdict", "issues", "owners", "error", "url"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")  # noqa: RUF001 - spreadsheets take the wide forms too


def feed(
    title: str,
    tests: Iterable[Test],
    home: str,
    root: str,
    report: Report,
    last_change: Callable[[Test], datetime],
    always: Iterable[Test] = (),
) -> str:
    """Return an Atom feed of the tests' latest changes.

    `home` is the feed's own page, and `root` leads to the top of the site. The tests in `always` never drop out.
    """
    # Each test is in many feeds. Only those that changed last can have one of the newest changes.
    changed_last = heapq.nlargest(FEED_ENTRIES, tests, key=last_change)
    every_change = (change for test in changed_last for change in _changes(test, report))
    newest = heapq.nlargest(FEED_ENTRIES, every_change, key=itemgetter(0))
    latest = (max(_changes(test, report), key=itemgetter(0), default=None) for test in always)
    changes = sorted(dict.fromkeys([*newest, *filter(None, latest)]), key=itemgetter(0), reverse=True)
    repository = report.repository.url
    document = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    updated = changes[0][0] if changes else report.data_as_of
    _add(document, id=f"urn:sitegen:{digest(repository, home)}", title=title, updated=iso(updated))
    _add(SubElement(document, "author"), name="sitegen")
    SubElement(document, "link", href=f"{root}{home}index.html")
    for at, what, test in changes:
        entry = SubElement(document, "entry")
        summary = [test.suite, *(error.signature.headline for error in report.evidence.of(test).errors[:1])]
        # The id holds nothing that a later build could measure differently.
        entry_id = f"urn:sitegen:{digest(repository, test.url, what, iso(at), length=24)}"
        _add(entry, id=entry_id, title=f"{what}: {test.title}", updated=iso(at), summary=". ".join(summary))
        SubElement(entry, "link", href=f"{root}{test.url}index.html")
    return _xml(document)


def last_change_of(test: Test, report: Report) -> datetime:
    return max((at for at, _, _ in _changes(test, report)), default=_UNDATED)


def _changes(test: Test, report: Report) -> Iterator[tuple[datetime, str, Test]]:
    if not test.mentions and not test.disabled_periods:
        history = report.evidence.of(test).history
        if history.failures:
            yield history.failures[0].job.at, "Failing", test
        elif test.skips:  # when it was added is unknown
            yield _UNDATED, "Skipped", test
    for disable in test.mentions:
        if not disable.issue.disables:
            yield disable.periods[0].start, "Reported", test
    for position, period in enumerate(test.disabled_periods):
        yield period.start, "Disabled again" if position else "Disabled", test
        if period.end:
            yield period.end, "Re-enabled", test


def sitemap(urls: list[str], base_url: str) -> str:
    document = Element("urlset", xmlns="http://www.sitemaps.org/schemas/sitemap/0.9")
    for url in urls[:MAX_SITEMAP_URLS]:
        _add(SubElement(document, "url"), loc=base_url + url)
    return _xml(document)


def spreadsheet(report: Report, base_url: str) -> str:
    """Return all tests as CSV. A cell that would be run as a formula gets a leading apostrophe."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_COLUMNS)
    for test in report.listed:
        row = report.summary(test)
        platforms = test.disabled_on if isinstance(test, DormantTest) else test.platforms
        cells = (
            *(row.name, row.suite, row.file or "", row.status),
            "" if platforms is None else listing(platforms) or "all",
            *(row.verdict, " ".join(map(str, row.issue_numbers)), " ".join(row.people)),
            row.headline,
            base_url + row.url,
        )
        writer.writerow(f"'{cell}" if _FORMULA.match(cell) else cell for cell in cells)
    return "\ufeff" + text.getvalue()  # without the mark, Excel guesses another encoding


def search_index(report: Report) -> bytes:
    """Return the data for finder.js, as a script, because a page that is opened from disk may not fetch."""
    causes, positions = _searchable_causes(report)
    words: dict[str, int] = {}  # labels, logins and platforms repeat a great deal

    def numbered(names: Iterable[str]) -> list[int]:
        return [words.setdefault(name, len(words)) for name in names]

    rows = []
    for test in report.listed:
        summary, live = report.summary(test), test if isinstance(test, Test) else None
        hit = list(dict.fromkeys(positions[key] for key in summary.signature_ids))
        row = (
            *(summary.url, summary.title, summary.suite, summary.file or "", summary.status, summary.verdict),
            summary.status_word,
            numbered(summary.platforms),
            numbered(summary.labels),
            numbered(map(str.lower, summary.people)),
            summary.issue_numbers,
            hit,
            iso(summary.last_activity) if summary.last_activity else "",
            summary.failures,
            numbered(summary.gists),
            changed_this_week(live, report.now) if live else False,
            summary.error_line if hit and summary.error_line != causes[hit[0]].headlines[0] else "",
            numbered(map(str.lower, summary.assignees)),
            round(report.cost(live).weight, 2) if live else 0,
        )
        rows.append(row)
    catalogue = report.catalogue
    without_tests = (issue for issue in catalogue.issues if issue.number not in catalogue.by_issue)
    index = {
        "repository": report.repository.name.lower(),
        "tests": rows,
        "words": list(words),
        "causes": causes,
        "issues": [(issue.number, shorten(issue.title, 200)) for issue in without_tests],
        "triaged": [word for word in words if report.config.site.triaged_labels.search(word)],
    }
    return b"window.sitegenIndex=" + msgspec.json.encode(index) + b";\n"


class _SearchableCause(NamedTuple):
    url: str
    headlines: list[str]
    size: int  # in tests
    line: str
    is_generic: bool


def _searchable_causes(report: Report) -> tuple[list[_SearchableCause], dict[str, int]]:
    """Return the causes, and the position of each signature's."""
    causes: list[_SearchableCause] = []
    positions: dict[str, int] = {}
    for cause in (ranked.cause for ranked in report.advice.worklist):
        positions |= dict.fromkeys(cause.signature_ids, len(causes))
        headlines = list(dict.fromkeys(error.signature.headline for error in cause.errors))
        line, is_generic = cause.errors[0].in_words, cause.signature.is_generic
        causes.append(_SearchableCause(cause.url, headlines, len(cause.tests), line, is_generic))
    for past in report.archive.causes:
        positions[past.error.id] = len(causes)
        headlines = list(dict.fromkeys(error.headline for error in (past.error, *past.errors)))
        line, is_generic = past.error.in_words, past.error.is_generic
        causes.append(_SearchableCause(past.url, headlines, len(past.tests), line, is_generic))
    return causes, positions


def job_summary(report: Report, base_url: str | None) -> str:
    """Return a summary for GitHub Actions. It holds counts only, so that no untrusted text reaches it."""
    title = f"[Disabled and flaky tests]({base_url})" if base_url else "Disabled and flaky tests"
    lines = [f"### {title}\n", f"- {report.in_numbers}."]
    every_test = report.evidence.by_test.values()
    if ready := sum(
        evidence.test.status == "disabled" and evidence.verdict.kind == "fixed" for evidence in every_test
    ):
        lines.append(f"- {plural(ready, 'test')} ready to re-enable.")
    if kinds := Counter(finding.kind for finding in report.advice.findings):
        lines.append(f"- Findings: {', '.join(f'{count} {kind}' for kind, count in kinds.items())}.")
    if waiting := report.freshness.coverage.waiting:
        lines.append(f"- {plural(waiting, 'run')} still to be read.")
    if problems := report.freshness.problems:
        lines.append(f"- {plural(len(problems), 'problem')} on the status page.")
    return "\n".join(lines)


def _add(parent: Element, **children: str) -> None:
    for tag, text in children.items():
        SubElement(parent, tag).text = _NOT_XML.sub("\ufffd", text)


def _xml(document: Element) -> str:
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(document, encoding="unicode")}\n'

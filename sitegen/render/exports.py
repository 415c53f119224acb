"""The report for other programs: Atom feeds, CSV, the sitemap, the search index and the job summary."""

import csv
import heapq
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from operator import itemgetter
from xml.etree.ElementTree import Element, SubElement, tostring

import msgspec

from sitegen.model import iso
from sitegen.report import Report
from sitegen.report.advice.worklist import changed_this_week
from sitegen.report.catalogue import Test
from sitegen.report.evidence import SeenError
from sitegen.text import digest, listing, plural, shorten

FEED_ENTRIES = 50
MAX_SITEMAP_URLS = 50_000  # the protocol's limit

_UNDATED = datetime(1970, 1, 1, tzinfo=UTC)
_LETTERS = re.compile(r"[^\W\d_]+")
_WORDS_OF_A_LINE = 20  # as in finder.js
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
    for test in report.advice.tests:
        evidence = report.evidence.of(test)
        cells = (
            *(test.name, test.suite, test.file or "", test.status),
            "" if test.platforms is None else listing(test.platforms) or "all",
            *(evidence.verdict.kind, " ".join(map(str, test.issue_numbers)), " ".join(test.people)),
            evidence.headline,
            base_url + test.url,
        )
        writer.writerow(f"'{cell}" if _FORMULA.match(cell) else cell for cell in cells)
    return "\ufeff" + text.getvalue()  # without the mark, Excel guesses another encoding


def search_index(report: Report) -> bytes:
    """Return the data for finder.js, as a script, because a page that is opened from disk may not fetch."""
    causes = [ranked.cause for ranked in report.advice.worklist]
    positions = {key: position for position, cause in enumerate(causes) for key in cause.signature_ids}
    headlines = [list(dict.fromkeys(error.signature.headline for error in cause.errors)) for cause in causes]
    words: dict[str, int] = {}  # labels, logins and platforms repeat a great deal

    def numbered(names: Iterable[str]) -> list[int]:
        return [words.setdefault(name, len(words)) for name in names]

    rows = []
    for test in report.advice.tests:
        evidence = report.evidence.of(test)
        hit = list(dict.fromkeys(positions[error.signature.id] for error in evidence.errors))
        row = (
            *(test.url, test.title, test.suite, test.file or "", test.status, evidence.verdict.kind),
            test.status_word,
            numbered(evidence.platforms),
            numbered(test.labels),
            numbered(login.lower() for login in test.people),
            test.issue_numbers,
            hit,
            iso(evidence.last_activity) if evidence.last_activity else "",
            evidence.history.totals.failed,
            numbered(dict.fromkeys(gist for error in evidence.errors for gist in _gists(error))),
            changed_this_week(test, report.now),
            evidence.error_line if hit and evidence.error_line != headlines[hit[0]][0] else "",
            numbered(login.lower() for login in test.owners("assignee")),
            round(report.cost(test).weight, 2),
        )
        rows.append(row)
    catalogue = report.catalogue
    without_tests = (issue for issue in catalogue.issues if issue.number not in catalogue.by_issue)
    index = {
        "repository": report.repository.name.lower(),
        "tests": rows,
        "words": list(words),
        "causes": [
            (cause.url, own, len(cause.tests), cause.errors[0].in_words, cause.signature.is_generic)
            for cause, own in zip(causes, headlines, strict=True)
        ],
        "issues": [(issue.number, shorten(issue.title, 200)) for issue in without_tests],
        "triaged": [word for word in words if report.config.site.triaged_labels.search(word)],
    }
    return b"window.sitegenIndex=" + msgspec.json.encode(index) + b";\n"


def _gists(error: SeenError) -> Iterator[str]:
    """Yield the words of the error's line and of its outermost wrapper, without the numbers that make each differ."""
    signature = error.example.analysis.signature(error.signature.id)
    for line in (signature.plain_line, *signature.trace.wrappers[-1:]):
        yield " ".join(_LETTERS.findall(line.lower())[:_WORDS_OF_A_LINE])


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

"""What lists, the search and the spreadsheet show of a test. A dormant test has little more."""

import re
from datetime import datetime

from msgspec import Struct

from sitegen.report.catalogue.tests import Status
from sitegen.report.evidence import SeenError, TestEvidence
from sitegen.report.evidence.verdicts import VerdictKind

_LETTERS = re.compile(r"[^\W\d_]+")
_WORDS_OF_A_LINE = 20  # as in finder.js


class Summary(Struct, frozen=True, eq=False, array_like=True, gc=False):
    url: str
    name: str
    title: str
    suite: str
    file: str | None
    status: Status
    status_word: str
    verdict: VerdictKind
    platforms: tuple[str, ...]  # where it is or was disabled, or else where it fails
    seen_on: tuple[str, ...]
    labels: tuple[str, ...]
    people: tuple[str, ...]
    assignees: tuple[str, ...]
    issue_numbers: tuple[int, ...]
    signature_ids: tuple[str, ...]  # that of its main error first
    headline: str
    error_line: str
    gists: tuple[str, ...]  # the words of its errors
    last_activity: datetime | None
    failures: int


def summarise(seen: TestEvidence) -> Summary:
    test = seen.test
    return Summary(
        url=test.url,
        name=test.name,
        title=test.title,
        suite=test.suite,
        file=test.file,
        status=test.status,
        status_word=test.status_word,
        verdict=seen.verdict.kind,
        platforms=tuple(seen.platforms),
        seen_on=tuple(seen.seen_on),
        labels=tuple(test.labels),
        people=test.people,
        assignees=tuple(test.owners("assignee")),
        issue_numbers=tuple(test.issue_numbers),
        signature_ids=tuple(error.signature.id for error in seen.errors),
        headline=seen.headline,
        error_line=seen.error_line,
        gists=tuple(dict.fromkeys(gist for error in seen.errors for gist in _gists(error))),
        last_activity=seen.last_activity,
        failures=seen.history.totals.failed,
    )


def _gists(error: SeenError) -> list[str]:
    """Return the words of the error's line and of its outermost wrapper, without the numbers that make each differ."""
    signature = error.example.analysis.signature(error.signature.id)
    lines = signature.plain_line, *signature.trace.wrappers[-1:]
    return [" ".join(_LETTERS.findall(line.lower())[:_WORDS_OF_A_LINE]) for line in lines]

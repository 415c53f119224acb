"""What each kind of page shows. All is decided here, so that templates only loop and print.

A URL in a view starts at the top of the site, unless it leads to GitHub or to CI.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from typing import ClassVar, Generic, NamedTuple, TypeVar

from msgspec import Struct

from sitegen.model import OTHER_PLATFORM
from sitegen.report import Report
from sitegen.report.advice.worklist import LATELY, RankedCause
from sitegen.report.catalogue import Test
from sitegen.text import plural, shorten

T = TypeVar("T")
U = TypeVar("U")

ROWS_A_PAGE = 100


class View(Struct, frozen=True):
    template: ClassVar[str]


class Link(NamedTuple):
    text: str
    url: str  # empty: there is nowhere to go


class Paged(Struct, Generic[T], frozen=True):
    """One page of a list."""

    rows: Sequence[T]
    total: int
    number: int
    pages: int
    previous: str | None
    next: str | None

    def map(self, view: Callable[[T], U]) -> "Paged[U]":
        return Paged(
            list(map(view, self.rows)), self.total, self.number, self.pages, self.previous, self.next
        )


class TestRow(Struct, frozen=True):
    url: str
    title: str
    facts: str
    error: str
    pills: tuple[str, ...]


class CauseRow(Struct, frozen=True):
    url: str
    headline: str
    facts: str
    last_seen: datetime
    disabled: int


def paginate(url: str, rows: Sequence[T]) -> Iterator[tuple[str, Paged[T]]]:
    """Each page with its URL. An empty list has one page."""
    pages = max(math.ceil(len(rows) / ROWS_A_PAGE), 1)
    for number in range(1, pages + 1):
        shown = rows[(number - 1) * ROWS_A_PAGE : number * ROWS_A_PAGE]
        previous = page_url(url, number - 1) if number > 1 else None
        following = page_url(url, number + 1) if number < pages else None
        yield page_url(url, number), Paged(shown, len(rows), number, pages, previous, following)


def page_url(url: str, number: int) -> str:
    """No slug or login has a dot, so these folders cannot collide with one."""
    return url if number == 1 else f"{url}page.{number}/"


def test_row(test: Test, report: Report, *, aside: str = "", with_error: bool = True) -> TestRow:
    seen = report.evidence.of(test)
    issues = [f"#{number}" for number in test.issue_numbers[-3:]]
    where = ", ".join(name for name in seen.seen_on[:6] if name != OTHER_PLATFORM)
    facts = " · ".join(filter(None, (shorten(test.suite, 120), *issues, where, aside)))
    pills = (test.status,) if seen.verdict.kind == "unknown" else (test.status, seen.verdict.kind)
    return TestRow(test.url, shorten(test.title, 240), facts, seen.headline if with_error else "", pills)


def cause_row(ranked: RankedCause) -> CauseRow:
    cause, facts = ranked.cause, plural(len(ranked.tests), "test")
    if cause.signature.is_generic:
        facts += f" ({shorten(ranked.tests[0].title, 80)})"
    if ranked.mended:
        facts += f" · {ranked.mended} fixed or gone"
    if ranked.failed_lately:
        facts += f" · {plural(ranked.failed_lately, 'failure')} in {LATELY.days} days"
    return CauseRow(cause.url, cause.signature.headline, facts, cause.last_seen, ranked.disabled)


def cc_line(logins: Iterable[str]) -> str:
    mentions = [f"@{login}" for login in logins][:50]
    return " ".join(["cc", *mentions]) if mentions else ""

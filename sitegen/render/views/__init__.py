"""What pages decide about the report, so that templates only loop and print.

A page that decides nothing has no view. A URL in a view starts at the top of the site,
unless it leads to GitHub or to CI.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sitegen.model import COST_WINDOW, Job
from sitegen.report import Report
from sitegen.report.advice.cost import Cost
from sitegen.report.advice.worklist import RankedCause
from sitegen.report.catalogue import Test
from sitegen.text import plural, shorten

ROWS_A_PAGE = 100


class Link(NamedTuple):
    text: str
    url: str  # empty: there is nowhere to go


class Paged(NamedTuple):
    """One page of the list at `url`."""

    url: str
    rows: Sequence[object]
    total: int
    number: int
    pages: int

    @property
    def is_first(self) -> bool:
        return self.number == 1

    @property
    def previous(self) -> str | None:
        return None if self.is_first else page_url(self.url, self.number - 1)

    @property
    def next(self) -> str | None:
        return page_url(self.url, self.number + 1) if self.number < self.pages else None


def test_facts(test: Test, report: Report) -> str:
    """Return the line under a test's name in a list."""
    issues = [f"#{number}" for number in test.issue_numbers[-3:]]
    platforms = shorten(", ".join(report.evidence.of(test).platforms), 200)
    return " · ".join(filter(None, (shorten(test.suite, 120), *issues, platforms)))


def test_pills(test: Test, report: Report) -> list[str]:
    return [word for word in (test.status_word, report.evidence.of(test).verdict.kind) if word != "unknown"]


def cause_facts(ranked: RankedCause, report: Report) -> str:
    """Return the line under a cause's headline in a list."""
    facts = plural(len(ranked.cause.tests), "test")
    if len(ranked.tests) < len(ranked.cause.tests):
        facts = f"{len(ranked.tests):,} of its {facts}"
    if ranked.cause.signature.is_generic:
        facts += f" ({shorten(ranked.tests[0].title, 80)})"
    if ranked.ready:
        facts += f" · {ranked.ready} fixed or gone"
    if ranked.failed_lately:
        facts += f" · {plural(ranked.failed_lately, 'failure')} in {report.evidence.recent.days} days"
    return facts


def job_name(job: Job) -> str:
    return shorten(job.name or f"Run {job.run}", 120)


def cost_in_brief(cost: Cost) -> str:
    """Return a cost for a row of a list, or nothing if it is zero."""
    return f"{cost.in_words} in {COST_WINDOW.days} days" if cost.jobs else ""


def paginate(url: str, rows: Sequence[object]) -> Iterator[Paged]:
    """Yield the pages of a list. An empty list has one."""
    starts = range(0, max(len(rows), 1), ROWS_A_PAGE)
    for number, start in enumerate(starts, 1):
        yield Paged(url, rows[start : start + ROWS_A_PAGE], len(rows), number, len(starts))


def page_url(url: str, number: int) -> str:
    """Return the URL of a list's nth page. No slug or login has a dot, so it cannot collide with one."""
    return url if number == 1 else f"{url}page.{number}/"


def cc_line(logins: Iterable[str]) -> str:
    mentions = [f"@{login}" for login in logins][:50]
    return " ".join(["cc", *mentions]) if mentions else ""

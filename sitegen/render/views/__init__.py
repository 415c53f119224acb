"""What pages decide about the report, so that templates only loop and print.

A page that decides nothing has no view. A URL in a view starts at the top of the site,
unless it leads to GitHub or to CI.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sitegen.core.tests import TestId
from sitegen.model import COST_WINDOW, Job
from sitegen.report import Listed, Report
from sitegen.report.advice.cost import Cost
from sitegen.report.advice.worklist import RankedCause
from sitegen.report.catalogue import Test
from sitegen.runners.names import without_parameters
from sitegen.text import MAX_MENTIONS, listing, plural, shorten

ROWS_A_PAGE = 100
_NAMED = 2


class Link(NamedTuple):
    text: str
    url: str  # empty: there is nowhere to go


class CcLine(NamedTuple):
    text: str
    left_out: int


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


def test_facts(test: Listed, report: Report, platforms: Sequence[str] | None = None) -> str:
    """Return the line under a test's name in a list. Without `platforms`, it has the test's own."""
    issues = [f"#{number}" for number in test.issue_numbers[-3:]]
    where = ", ".join(report.summary(test).platforms if platforms is None else platforms)
    return " · ".join(filter(None, (shorten(test.suite, 120), *issues, shorten(where, 200))))


def place_of(test: Listed, report: Report) -> tuple[str, Link]:
    """Return its suite, unless that only names its file, and its file."""
    suite = "" if f"/{test.path}".endswith(f"/{test.suite}") and "." in test.suite else test.suite
    return suite, Link(test.file or "", report.repository.url_of(test.path or ""))


def test_pills(test: Listed, report: Report) -> list[str]:
    return [word for word in (test.status_word, report.summary(test).verdict) if word != "unknown"]


def names_of(tests: Sequence[Test]) -> str:
    """Return `test_a, test_b and 3 other tests`. The cases of one function are one name."""
    by_function: dict[TestId, list[Test]] = defaultdict(list)
    for test in tests:
        by_function[test.id.function].append(test)
    functions = list(by_function.values())
    named = functions[: _NAMED + 1] if len(functions) <= _NAMED + 1 else functions[:_NAMED]
    names = [
        shorten(first.title, 100)
        if not others
        else f"{shorten(without_parameters(first.title), 100)} ({len(others) + 1:,} cases)"
        for first, *others in named
    ]
    if len(set(names)) < len(names):  # namesakes
        return f"{names[0]} and {plural(len(tests) - len(named[0]), 'other test')}"
    if rest := len(tests) - sum(map(len, named)):
        names.append(plural(rest, "other test"))
    return listing(names)


def cause_facts(ranked: RankedCause, report: Report) -> str:
    """Return the line under a cause's error in a list, up to when it was last seen."""
    facts = []
    if len(ranked.tests) < len(ranked.cause.tests):
        facts.append(f"{len(ranked.tests):,} of its {plural(len(ranked.cause.tests), 'test')}")
    if ranked.ready:
        facts.append(f"{ranked.ready} fixed or gone")
    if ranked.failed_lately and not ranked.cost.jobs:
        facts.append(f"{plural(ranked.failed_lately, 'failure')} in {report.evidence.recent.days} days")
    elif not ranked.cost.jobs and len(ranked.cause.tests) == len(ranked.tests) < ranked.cause.count:
        facts.append(f"{plural(ranked.cause.count, 'failure')} in all")
    return " · ".join([*facts, "last seen" if facts else "Last seen"])


def expected_jobs(ranked: RankedCause) -> str:
    """Return how many jobs a chronic cause will hit, to no more digits than a forecast has."""
    if not ranked.forecast.is_chronic or ranked.breakage:
        return ""
    return f"{max(round(float(f'{ranked.forecast.jobs:.2g}')), 1):,}"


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


def cc_line(logins: Sequence[str]) -> CcLine | None:
    mentions = [f"@{login}" for login in logins[:MAX_MENTIONS]]
    return CcLine(" ".join(["cc", *mentions]), len(logins) - len(mentions)) if mentions else None

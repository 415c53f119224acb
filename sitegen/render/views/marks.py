"""What pages say of the marks in the source."""

import shlex
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from sitegen.render.views import ROWS_A_PAGE, Link, page_url
from sitegen.report import Report
from sitegen.report.advice.marks import HEADINGS, Effect, MarkGroup, effect_of, group_marks
from sitegen.report.catalogue.marks import Marked
from sitegen.report.catalogue.tests import Skip
from sitegen.text import age, plural

URL = "skips/"
TRY = "sitegen skips --try"

_VERBS: dict[Effect, str] = {
    "focus": "Focused",
    "disabled": "Skipped",
    "retry": "Retried",
    "expected-failure": "Expected to fail",
    "conditional": "Skipped",
}


class Section(NamedTuple):
    effect: Effect
    heading: str
    total: int  # of marks
    url: str


def sections(groups: Sequence[MarkGroup]) -> list[Section]:
    found = []
    for effect, heading in HEADINGS.items():
        if own := [number for number, group in enumerate(groups) if group.effect == effect]:
            total = sum(len(groups[number].marks) for number in own)
            found.append(Section(effect, heading, total, f"{_page_of(own[0])}#{effect}"))
    return found


def group_urls(groups: Sequence[MarkGroup]) -> dict[str, str]:
    return {group.id: f"{_page_of(number)}#{group.id}" for number, group in enumerate(groups)}


def _page_of(number: int) -> str:
    return f"{page_url(URL, number // ROWS_A_PAGE + 1)}index.html"


class MarkSummary:
    """How many tests these marks disable, and for how long."""

    def __init__(self, marks: Sequence[Marked], report: Report, urls: dict[str, str]) -> None:
        """`urls` lead to the groups of all the project's marks."""
        groups = [group for group in group_marks(marks) if group.effect in ("focus", "disabled")]
        self.groups = [(group, urls[group.id]) for group in groups[:6]]
        self.mark_count = len(marks)
        self.sentence = " ".join(_extent([each for each in marks if each.mark.disables], report.now))


def _extent(disabling: Sequence[Marked], now: datetime) -> Iterator[str]:
    if not disabling:
        yield "No mark in the source disables a test."
        return
    is_one = len(disabling) == 1
    tests = plural(len({test for each in disabling for test in each.tests}), "test")
    yield f"{plural(len(disabling), 'mark')} in the source {'disables' if is_one else 'disable'} {tests}."
    dates = [each.skip.since for each in disabling if each.skip.since]
    old = sum((now - date).days >= 365 for date in dates)
    if old and not is_one:
        yield f"{old:,} of the marks {'is' if old == 1 else 'are'} over a year old."
    if len(dates) == len(disabling):
        yield f"{'It' if is_one else 'The oldest'} was added {age(min(dates), now)} ago."
    else:
        undated = plural(len(disabling) - len(dates), "mark")
        yield f"The age of {undated} is unknown, as in a shallow clone or before a commit."


class Step(NamedTuple):
    text: str
    url: str = ""
    command: str = ""


def first_steps(report: Report, in_audit: dict[str, str]) -> Iterator[Step]:
    """Yield what would bring tests back, the cheapest first. `in_audit` leads to each kind of finding."""
    marks = report.catalogue.marks
    if focused := sum(each.mark.kind == "focus" for each in marks):
        yield Step(
            f"Take out {plural(focused, 'focus', 'focuses')}: while one is there, other tests do not run.",
            in_audit.get("focused", ""),
        )
    disabling = [each for each in marks if each.mark.disables]
    if closed := sum(each.skip.has_closed_issue for each in disabling):
        yield Step(
            f"Look again at {plural(closed, 'skip')} whose issue is closed.",
            in_audit.get("closed-still-skipped", ""),
        )
    if plain := {test for each in marks if each.mark.removal for test in each.tests}:
        text = f"See which of the {plural(len(plain), 'test')} with a plain skip would pass today."
        text += " This asks first, works in a copy, and writes a patch:"
        yield Step(text, command=TRY)
    if silent := sum(finding.kind == "no-reason" for finding in report.advice.findings):
        yield Step(
            f"Give a reason to {plural(silent, 'skip')} without one, or delete the tests.",
            in_audit.get("no-reason", ""),
        )
    cited = {each.skip.number for each in disabling if each.skip.number}
    if cited and not report.freshness.issues_as_of:
        text = f"Check the {plural(len(cited), 'issue')} that the skips cite. This needs a GitHub token:"
        yield Step(text, command="sitegen sync")


def gravest_first(skips: Sequence[Skip]) -> list[Skip]:
    """Return those that are marks in the source."""
    ranks = {skip: list(HEADINGS).index(effect_of(skip.mark)) for skip in skips if skip.mark}
    return sorted(ranks, key=ranks.__getitem__)


def mark_effect(skip: Skip) -> str:
    """Return what the mark does, such as "Skipped if"; its condition follows."""
    verb = _VERBS[effect_of(skip.mark)] if skip.mark else "Skipped"
    return f"{verb} if" if skip.mark and skip.mark.condition else verb


def issue_state(skip: Skip) -> str:
    if not skip.issue:
        return ""
    return "open" if skip.issue.open else "closed"


def commit_of(skip: Skip, report: Report) -> Link:
    commit, home = skip.mark.added.commit if skip.mark and skip.mark.added else "", report.repository.url
    return Link(commit[:7], home and f"{home}/commit/{commit}")


def try_command(skips: Sequence[Skip]) -> str:
    """Return the command that tries a test without its plain skip, if it has one."""
    marks = (skip.mark for skip in skips if skip.mark and skip.mark.removal)
    return next((f"{TRY} --match {shlex.quote(mark.place)}" for mark in marks), "")

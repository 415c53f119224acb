"""An issue, with what the convention makes of it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from sitegen.config import Convention
from sitegen.conventions import BotNote, Reading, Trust, is_bot, read_bot_comment, read_issue, trust_in
from sitegen.conventions.bot import ReportedCounts
from sitegen.model import Event, Issue


class Period(NamedTuple):
    start: datetime
    end: datetime | None  # None: it goes on


class Entry(NamedTuple):
    event: Event
    note: BotNote | None  # the facts in a comment of the project's own bot


@dataclass(eq=False)
class Ticket:
    issue: Issue
    reading: Reading
    trust: Trust
    thread: list[Entry]
    counts: ReportedCounts | None
    periods: list[Period]  # when it was open

    @property
    def number(self) -> int:
        return self.issue.number

    @property
    def url(self) -> str:
        return f"issues/{self.number}/"

    def notes(self, kind: str) -> Iterator[tuple[datetime, BotNote]]:
        return ((event.at, note) for event, note in self.thread if note and note.kind == kind)


def read_tickets(
    issues: Iterable[Issue], convention: Convention, writers: frozenset[str]
) -> Iterator[Ticket]:
    for issue in issues:
        if reading := read_issue(issue.title, issue.body, convention):
            trust = trust_in(issue, convention, writers)
            thread = [Entry(event, _note_in(event, convention)) for event in issue.events]
            counts = reading.body.counts if trust.granted else None
            yield Ticket(issue, reading, trust, thread, counts, _open_periods(issue))


def merge_periods(periods: Iterable[Period]) -> list[Period]:
    """Two issues that were open at once are one time of being disabled."""
    merged: list[Period] = []
    for period in sorted(periods, key=lambda period: period.start):
        last = merged[-1] if merged else None
        if last is None or (last.end is not None and last.end < period.start):
            merged.append(period)
        elif last.end is not None and (period.end is None or period.end > last.end):
            merged[-1] = Period(last.start, period.end)
    return merged


def _note_in(event: Event, convention: Convention) -> BotNote | None:
    return (
        read_bot_comment(event.text)
        if event.kind == "commented" and is_bot(event.actor, convention)
        else None
    )


def _open_periods(issue: Issue) -> list[Period]:
    periods = [Period(issue.created_at, None)]
    for event in issue.events:
        start, end = periods[-1]
        if event.kind == "closed" and end is None:
            periods[-1] = Period(start, event.at)
        elif event.kind == "reopened" and end is not None:
            periods.append(Period(event.at, None))
    # The issue's own state has the last word: a dump may lack events.
    start, end = periods[-1]
    if issue.open and end is not None:
        periods.append(Period(max(issue.updated_at, end), None))
    elif not issue.open and end is None:
        periods[-1] = Period(start, max(issue.closed_at or issue.updated_at, start))
    return periods

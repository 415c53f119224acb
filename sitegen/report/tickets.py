"""An issue, with what the convention makes of it."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec import structs

from sitegen.config import Convention
from sitegen.conventions import (
    BotNote,
    Reading,
    Trust,
    is_bot,
    read_body,
    read_bot_comment,
    read_issue,
    trust_in,
)
from sitegen.conventions.bot import OWN_MARK, ReportedCounts
from sitegen.conventions.reading import MAX_TITLE_LENGTH
from sitegen.model import Event, Issue, Snapshot

MAX_UNTRUSTED_TESTS = 100  # each gets a page, and anyone can file an issue

_OWN_COMMENTS_READ = 100
_SAME_ACTION = timedelta(minutes=2)  # sitegen comments, then closes or labels


class Period(NamedTuple):
    start: datetime
    end: datetime | None  # None: it goes on


class Entry(NamedTuple):
    event: Event
    note: BotNote | None  # the facts in a comment of the project's own bot


@dataclass(eq=False)
class Ticket:
    issue: Issue  # without its body once it is closed: `reading` has what matters, and thousands add up
    reading: Reading
    trust: Trust
    disables: bool  # False: it only reports
    thread: list[Entry]
    counts: ReportedCounts | None
    periods: list[Period]  # when it was open
    last_touched: datetime  # by a person

    @property
    def number(self) -> int:
        return self.issue.number

    @property
    def url(self) -> str:
        return f"issues/{self.number}/"

    @property
    def job_status(self) -> str:
        if not self.issue.open:
            return "enabled"
        return (
            "reported" if not self.disables else "unstable" if self.reading.kind == "unstable" else "disabled"
        )

    def notes(self, kind: str) -> Iterator[tuple[datetime, BotNote]]:
        return ((event.at, note) for event, note in self.thread if note and note.kind == kind)


def read_tickets(snapshot: Snapshot, convention: Convention, cited: Container[int]) -> Iterator[Ticket]:
    for issue in snapshot.issues():
        reading = read_issue(issue.title, issue.body, convention)
        if not reading and issue.number in cited:
            reading = Reading("cited", read_body(issue.body, convention))
        if reading:
            yield _ticket(issue, reading, snapshot, convention)


def _ticket(issue: Issue, reading: Reading, snapshot: Snapshot, convention: Convention) -> Ticket:
    trust = trust_in(issue, convention, snapshot.writers)
    is_labelled = not set(issue.labels).isdisjoint(convention.disabling_labels)
    return Ticket(
        issue=structs.replace(
            issue, title=issue.title[:MAX_TITLE_LENGTH], body=issue.body if issue.open else ""
        ),
        reading=reading
        if trust.granted
        else structs.replace(reading, targets=reading.targets[:MAX_UNTRUSTED_TESTS]),
        trust=trust,
        disables=trust.granted and (convention.disables or is_labelled),
        thread=[Entry(event, _note_in(event, convention, snapshot.own_logins)) for event in issue.events],
        counts=reading.body.counts if trust.granted else None,
        periods=_open_periods(issue),
        last_touched=_last_touched(issue, convention),
    )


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


def _note_in(event: Event, convention: Convention, own_logins: frozenset[str]) -> BotNote | None:
    is_own = event.actor in own_logins and event.text.startswith(OWN_MARK)
    is_believed = event.kind == "commented" and (is_own or is_bot(event.actor, convention))
    return read_bot_comment(event.text) if is_believed else None


def _last_touched(issue: Issue, convention: Convention) -> datetime:
    """Bots do not count, nor does sitegen under a person's token."""
    own = [event for event in issue.events if OWN_MARK in event.text][-_OWN_COMMENTS_READ:]

    def is_a_persons(event: Event) -> bool:
        if (event.actor or "").endswith("[bot]") or is_bot(event.actor, convention) or OWN_MARK in event.text:
            return False
        along_with_own = (
            each.actor == event.actor and abs(event.at - each.at) <= _SAME_ACTION for each in own
        )
        return event.kind == "commented" or not any(along_with_own)

    return max([issue.created_at, *(event.at for event in issue.events if is_a_persons(event))])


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

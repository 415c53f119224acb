"""One story over all of a test's issues, with the bot's boilerplate reduced to its facts."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain

from sitegen.conventions import BotNote
from sitegen.model import Event, Reference
from sitegen.report.tickets import Ticket
from sitegen.text import listing, plural

_CLOSINGS = {"not_planned": "closed as not planned", "duplicate": "closed as a duplicate"}


@dataclass
class Moment:
    kind: str
    at: datetime
    ticket: Ticket
    actor: str | None
    summary: str
    url: str = ""
    markdown: str = ""
    reference: Reference | None = None
    logs: list[str] = field(default_factory=list)


def timeline(tickets: list[Ticket], in_brief: Container[Ticket] = ()) -> list[Moment]:
    told = (_brief(ticket) if ticket in in_brief else _moments(ticket) for ticket in tickets)
    return sorted(chain.from_iterable(told), key=lambda moment: moment.at)


def _brief(ticket: Ticket) -> Iterator[Moment]:
    issue = ticket.issue
    yield Moment(
        "opened", issue.created_at, ticket, issue.author, "opened an issue for many tests", issue.url
    )
    if issue.closed_at:
        yield Moment("closed", issue.closed_at, ticket, None, "closed")


def _moments(ticket: Ticket) -> Iterator[Moment]:
    issue = ticket.issue
    yield _opening(ticket)
    recurrences: list[tuple[Event, BotNote]] = []
    for event, note in ticket.thread:
        if note and note.kind == "recurrence":
            recurrences.append((event, note))
        elif summary := _note_summary(note) if note else _event_summary(event):
            if recurrences:
                yield _recurrence(ticket, recurrences)
                recurrences = []
            markdown = event.text if event.kind == "commented" and not note else ""
            kind = note.kind if note else event.kind
            yield Moment(kind, event.at, ticket, event.actor, summary, event.url, markdown, event.reference)
    if recurrences:
        yield _recurrence(ticket, recurrences)
    if issue.closed_at and not any(event.kind == "closed" for event in issue.events):
        yield Moment(
            "closed", issue.closed_at, ticket, None, _CLOSINGS.get(issue.state_reason or "", "closed")
        )


def _opening(ticket: Ticket) -> Moment:
    issue, summary = ticket.issue, "opened"
    if counts := ticket.counts:
        span = plural(counts.hours // 24, "day") if counts.hours > 72 else plural(counts.hours, "hour")
        summary += f": flaky in {plural(counts.workflows, 'workflow')} over {span}"
        if counts.failures is not None and counts.successes is not None:
            successes = plural(counts.successes, "success", "successes")
            summary += f", with {plural(counts.failures, 'failure')} and {successes}"
    by_a_bot = (issue.author or "").endswith("[bot]")
    markdown, logs = "" if by_a_bot else ticket.reading.body.prose, list(ticket.reading.body.log_urls)
    return Moment("opened", issue.created_at, ticket, issue.author, summary, issue.url, markdown, logs=logs)


def _recurrence(ticket: Ticket, notes: list[tuple[Event, BotNote]]) -> Moment:
    last = notes[-1][0]
    summary = "failed again" + (f" {len(notes)} times" if len(notes) > 1 else "")
    if platforms := sorted({platform for _, note in notes for platform in note.platforms}):
        summary += f" on {listing(platforms)}"
    if added := sorted({platform for _, note in notes for platform in note.added_platforms}):
        summary += f"; now disabled on {listing(added)} too"
    logs = [note.log_url for _, note in notes if note.log_url]
    return Moment("recurrence", last.at, ticket, last.actor, summary, last.url, logs=logs)


def _note_summary(note: BotNote) -> str:
    if note.kind == "resolution":
        reruns = note.green_reruns
        return "resolved" + (f" after {plural(reruns, 'rerun')} without a failure" if reruns else "")
    if note.kind == "removal":
        return f"re-enabled {listing(target.name for target in note.removed) or 'some of the tests'}"
    return f"warned: {note.complaints}" if note.complaints else ""


def _event_summary(event: Event) -> str:
    """Labels come and go too often to tell."""
    closes = event.reference and event.reference.closes
    return {
        "commented": "commented",
        "closed": _CLOSINGS.get(event.text, "closed by" if event.reference else "closed"),
        "reopened": "reopened",
        "renamed": f"retitled from “{event.text}”",
        "referenced": "linked a fix:" if closes else "mentioned in",
    }.get(event.kind, "")

"""One comment on each issue that a person filed: what was understood, and what is wrong."""

from collections.abc import Container, Iterator

from sitegen.act.bodies import FILED_MARKER
from sitegen.act.plan import Action, Comment
from sitegen.conventions import Target, is_bot
from sitegen.conventions.bot import own_marker
from sitegen.report import Report
from sitegen.report.proofreading import Proofreader
from sitegen.report.tickets import Ticket
from sitegen.text import quotable

_MARKER = own_marker("validate")
_TESTS_SHOWN = 50


def plan_validations(report: Report, busy: Container[int | None]) -> Iterator[Action]:
    """Newest first. `busy`: issues that this run is about to change."""
    proofreader = Proofreader(report.config, report.convention, report.jobs.platforms)
    for ticket in reversed(report.tickets):
        issue = ticket.issue
        if not issue.open or ticket.number in busy or ticket.reading.kind == "cited":
            continue
        faults = [f"{message} {remedy}" for _, message, remedy in proofreader.faults(ticket)]
        earlier = [event.text for event, note in ticket.thread if note and note.kind == "validation"]
        if any(not text.startswith(_MARKER) for text in earlier):
            continue  # another bot does this job here
        is_by_machine = is_bot(issue.author, report.convention) or FILED_MARKER in issue.body
        comment = Comment(_MARKER, _text(ticket, faults), keep_current=True)
        if (faults or earlier or not is_by_machine) and comment.body.split() not in map(str.split, earlier):
            reason = faults[0] if faults else "say what was understood"
            yield Action("validate", ticket.number, reason, [t.name for t in ticket.reading.targets], comment)


def _text(ticket: Ticket, faults: list[str]) -> str:
    reading = ticket.reading
    understood = [
        f"- `{quotable(each.key, 400)}` on {_where(each)}" for each in reading.targets[:_TESTS_SHOWN]
    ]
    if reading.job:
        noun = "unstable job" if reading.kind == "unstable" else "job"
        understood.append(f"- the {noun} `{quotable(reading.job, 400)}`")
    heading = (
        "While it is open, this issue applies to:"
        if ticket.disables
        else "This issue names, but does not disable:"
    )
    parts = [heading, "\n".join(understood)] if understood else []
    if faults:
        parts += ["**To mend:**", "\n".join(f"- {fault}" for fault in faults)]
    return "\n\n".join(parts)


def _where(target: Target) -> str:
    return f"`{quotable(', '.join(target.platforms), 400)}`" if target.platforms else "all platforms"

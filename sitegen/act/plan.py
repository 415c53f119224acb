"""Planned writes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal

from sitegen.feedback import Feedback
from sitegen.report import Report


@dataclass(frozen=True)
class Comment:
    marker: str  # hidden at its start. There is never a second comment of ours with the same marker
    text: str
    keep_current: bool = False  # edit it in place when the text changes
    only_edit: bool = False  # it is not worth a comment of its own

    @property
    def body(self) -> str:
        return f"{self.marker}\n{self.text}"


@dataclass(frozen=True)
class NewIssue:
    title: str
    body: str
    labels: tuple[str, ...]


@dataclass
class Action:
    """The comment is written first. If the rest is then lost, the next run finds it and does only the rest."""

    kind: str
    issue: int | None
    reason: str
    tests: list[str] = field(default_factory=list)
    comment: Comment | None = None
    edit: Callable[[str], str] | None = None  # applied to the body as it is at that moment
    state: Literal["open", "closed"] | None = None
    new_issue: NewIssue | None = None
    disables: list[str] = field(default_factory=list)  # the URLs of the tests that it files or extends

    def __str__(self) -> str:
        more = f" and {len(self.tests) - 3} more" if len(self.tests) > 3 else ""
        subject = " ".join(
            filter(None, [f"#{self.issue}" if self.issue else "", ", ".join(self.tests[:3]) + more])
        )
        return f"{self.kind:<9}{subject}: {self.reason}"


def without_locked(actions: Iterable[Action], report: Report, feedback: Feedback) -> list[Action]:
    locked, possible = {ticket.number for ticket in report.tickets if ticket.issue.locked}, []
    for action in actions:
        if action.issue not in locked:
            possible.append(action)
        elif action.kind != "validate":
            feedback.note(f"#{action.issue} is locked, so this is left to you: {action}")
    return possible

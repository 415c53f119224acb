"""Planned writes to GitHub, and the checks on them that every planner shares."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from msgspec import Struct

from sitegen.conventions.trust import Trust
from sitegen.feedback import Feedback
from sitegen.report import Report
from sitegen.report.catalogue import TrackedIssue
from sitegen.signatures.values import redact_output


class Comment(Struct, frozen=True):
    marker: str  # hidden at its start. There is never a second comment of ours with the same marker
    text: str
    keep_current: bool = False  # edit it in place when the text changes
    only_edit: bool = False  # it is not worth a comment of its own

    @property
    def body(self) -> str:
        return f"{self.marker}\n{self.text}"


class NewIssue(Struct, frozen=True):
    title: str
    body: str
    labels: tuple[str, ...]


class Action(Struct, frozen=True):
    """The writes to one issue. The comment goes first: if the rest is lost, the next run does only the rest."""

    kind: str
    issue: int | None
    reason: str
    tests: Sequence[str] = ()
    comment: Comment | None = None
    edit: Callable[[str], str] | None = None  # applied to the body as it is at that moment
    state: Literal["open", "closed"] | None = None
    new_issue: NewIssue | None = None
    disables: Sequence[str] = ()  # the URLs of the tests that it files, extends or reopens

    def __str__(self) -> str:
        subject = ", ".join(self.tests[:3])
        if len(self.tests) > 3:
            subject += f" and {len(self.tests) - 3} more"
        if self.issue:
            subject = f"#{self.issue} {subject}" if subject else f"#{self.issue}"
        return f"{self.kind:<9}{subject}: {self.reason}"


def of_vouched_text(edit: Callable[[str], str], issue: TrackedIssue) -> Callable[[str], str]:
    """Return an edit that drops an untrusted author's later changes, since our edit would vouch for them."""
    if issue.trust is Trust.AUTHOR:
        return edit
    return lambda current: edit(current if redact_output(current) == issue.body else issue.body)


def without_locked(actions: Iterable[Action], report: Report, feedback: Feedback) -> list[Action]:
    locked = {issue.number for issue in report.catalogue.issues if issue.locked}
    possible = []
    for action in actions:
        if action.issue not in locked:
            possible.append(action)
        elif action.kind != "validate":
            feedback.note(f"#{action.issue} is locked, so this is left to you: {action}")
    return possible

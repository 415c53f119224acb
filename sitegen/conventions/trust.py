"""Whose issues may switch a test off. Anyone can file one."""

from collections.abc import Container
from enum import Enum

from sitegen.config import Convention
from sitegen.model import Issue

_INSIDERS = ("OWNER", "MEMBER", "COLLABORATOR")


class Trust(Enum):
    AUTHOR = "its author is trusted"
    LABEL = "it carries the label"
    STRANGER = "its author has no write access"
    SELF_LABELLED = "its author has no write access, and put the label on"
    RETITLED = "its author has no write access, and changed the title after it was labelled"

    @property
    def granted(self) -> bool:
        return self in (Trust.AUTHOR, Trust.LABEL)


def is_bot(login: str | None, convention: Convention) -> bool:
    """Whether it is one of the project's own bots, whose word is believed."""
    return bool(login) and str(login).lower() in (bot.lower() for bot in convention.bots)


def trust_in(issue: Issue, convention: Convention, writers: Container[str]) -> Trust:
    author = (issue.author or "").lower()
    if issue.association in _INSIDERS or author in writers or is_bot(author, convention):
        return Trust.AUTHOR
    verdicts = [_trust_in_label(issue, label.lower()) for label in convention.labels]
    if Trust.LABEL in verdicts:
        return Trust.LABEL
    return next((verdict for verdict in verdicts if verdict is not Trust.STRANGER), Trust.STRANGER)


def _trust_in_label(issue: Issue, label: str) -> Trust:
    labellings = [
        position
        for position, event in enumerate(issue.events)
        if event.kind == "labeled" and event.text.lower() == label
    ]
    # Some projects take the label off on closing. The issue did its work all the same.
    if label not in map(str.lower, issue.labels) and (issue.open or not labellings):
        return Trust.STRANGER
    # Without a timeline, as in a dump, the label may have been there from the start.
    since = issue.events[labellings[-1] :] if labellings else issue.events
    if labellings and since[0].actor == issue.author:
        return Trust.SELF_LABELLED
    if any(event.kind == "renamed" and event.actor == issue.author for event in since):
        return Trust.RETITLED
    return Trust.LABEL

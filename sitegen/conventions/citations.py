"""The issue that a skip's reason refers to."""

import re

from sitegen.model import Citation

_URL = re.compile(
    r"https?://[\w.-]{1,100}(?::\d+)?/(?P<repository>[\w.-]{1,100}/[\w.-]{1,100})/issues/(?P<number>\d{1,9})\b"
)
_SHORT = re.compile(
    r"(?:(?<![\w/.-])(?P<repository>[\w-]{1,100}/[\w.-]{1,100})#|(?<![\w&/])#|\b(?:gh|issue)[ #-]{0,2})"
    r"(?P<number>\d{1,9})\b",
    re.IGNORECASE,
)


def cited_url(text: str) -> Citation | None:
    match = _URL.search(text)
    return Citation(int(match["number"]), match["repository"], match[0]) if match else None


def cited_issue(text: str) -> Citation | None:
    """A URL or, as people write in their own repository, #123, GH-123 or owner/name#123."""
    if by_url := cited_url(text):
        return by_url
    match = _SHORT.search(text)
    return Citation(int(match["number"]), match["repository"] or "") if match else None

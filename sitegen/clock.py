"""The time, which SITEGEN_NOW can fix. Standard library only, since the pytest plugin uses it."""

import os
from datetime import UTC, datetime

from sitegen.errors import UsageError


def utc(moment: datetime) -> datetime:
    """Return the same moment in UTC, to the second. A time without a zone is taken to be in UTC."""
    return moment.replace(tzinfo=moment.tzinfo or UTC, microsecond=0).astimezone(UTC)


def current_time() -> datetime:
    fixed = os.environ.get("SITEGEN_NOW")
    return parse_time(fixed, "SITEGEN_NOW") if fixed else utc(datetime.now(UTC))


def parse_time(text: str, source: str) -> datetime:
    try:
        moment = utc(datetime.fromisoformat(text.strip()))
    except (ValueError, OverflowError):
        moment = None
    if moment is None or not 1971 <= moment.year < 3000:
        raise UsageError(f"{source} must be an ISO 8601 time such as 2026-03-01T12:00:00Z, not {text!r}.")
    return moment

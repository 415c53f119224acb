"""Reading repositories and times as people give them, in options and in the environment."""

import os
import re
from datetime import UTC, datetime

from sitegen.config.schema import REPOSITORY_NAME
from sitegen.errors import UsageError
from sitegen.model import utc


def repository_name(text: str) -> str:
    """OWNER/NAME, also from a repository's URL."""
    name = re.sub(r"^(?:\w+://[^/]+/|[\w.-]+@[\w.-]+:)", "", text.strip()).rstrip("/").removesuffix(".git")
    if not re.fullmatch(REPOSITORY_NAME, name, re.ASCII):
        raise UsageError(f"A repository is named OWNER/NAME, such as pytorch/pytorch, not {text!r}.")
    return name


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

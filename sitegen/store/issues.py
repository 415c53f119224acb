"""Issues, and what is known of their authors' permissions."""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

import msgspec
from msgspec import structs

from sitegen.model import Event, Issue
from sitegen.redaction import redact
from sitegen.signatures.values import redact_output
from sitegen.store.database import decode, from_seconds, to_seconds, unpack

_SAVE = """
    INSERT INTO issues VALUES (?, ?, ?, ?, ?, NULL) ON CONFLICT DO UPDATE
    SET open = excluded.open, updated_at = excluded.updated_at, confirmed = excluded.confirmed,
        record = excluded.record, parsed = iif(record = excluded.record, parsed, NULL)
"""


class IssueVersion(NamedTuple):
    open: bool
    updated_at: datetime


class IssueTable:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def all(self, but: Iterable[int] = (), *, only_open: bool = False) -> Iterator[Issue]:
        query = """
            SELECT record FROM issues WHERE open >= ? AND number NOT IN (SELECT value FROM json_each(?))
            ORDER BY number
        """
        rows = self._db.execute(query, (only_open, msgspec.json.encode(list(but)).decode()))
        return (decode(unpack(record), Issue) for (record,) in rows)

    def changed_since(self, moment: datetime) -> Iterator[Issue]:
        rows = self._db.execute("SELECT record FROM issues WHERE updated_at >= ?", (to_seconds(moment),))
        return (decode(unpack(record), Issue) for (record,) in rows)

    def one(self, number: int) -> Issue | None:
        row = self._db.execute("SELECT record FROM issues WHERE number = ?", (number,)).fetchone()
        return decode(unpack(row[0]), Issue) if row else None

    def versions(self) -> dict[int, IssueVersion | None]:
        """Return each stored issue's version on GitHub, or None for one from a dump, which may lack its timeline."""
        rows = self._db.execute("SELECT number, open, updated_at, confirmed FROM issues")
        return {
            number: None if confirmed is None else IssueVersion(bool(is_open), from_seconds(updated_at))
            for number, is_open, updated_at, confirmed in rows
        }

    def save_synced(self, issues: Iterable[Issue], sync_number: int) -> None:
        self._db.executemany(_SAVE, (_row(issue, sync_number) for issue in issues))

    def save_imported(self, issues: Iterable[Issue]) -> None:
        """Save the issues, but never over what is newer, nor over what GitHub itself said at the same moment."""
        is_news = (
            "excluded.updated_at > updated_at OR (excluded.updated_at = updated_at AND confirmed IS NULL)"
        )
        self._db.executemany(f"{_SAVE} WHERE {is_news}", (_row(issue, None) for issue in issues))

    def remove(self, numbers: Iterable[int]) -> None:
        self._db.executemany("DELETE FROM issues WHERE number = ?", ((number,) for number in numbers))

    def unconfirmed(self, sync_number: int, *, is_open: bool) -> list[int]:
        """Return the open or closed issues that this sync has not seen, the longest unseen first."""
        rows = self._db.execute(
            "SELECT number FROM issues WHERE open = ? AND confirmed IS NOT ? ORDER BY confirmed, number",
            (is_open, sync_number),
        )
        return [number for (number,) in rows]

    def writers(self) -> frozenset[str]:
        rows = self._db.execute("SELECT login FROM permissions WHERE can_write")
        return frozenset(login for (login,) in rows)

    def permission_checked_at(self, login: str) -> datetime | None:
        query = "SELECT checked_at FROM permissions WHERE login = ?"
        row = self._db.execute(query, (login.lower(),)).fetchone()
        return from_seconds(row[0]) if row else None

    def save_permission(self, login: str, can_write: bool, now: datetime) -> None:
        row = login.lower(), can_write, to_seconds(now)
        self._db.execute("REPLACE INTO permissions VALUES (?, ?, ?)", row)


def _row(issue: Issue, confirmed: int | None) -> tuple[object, ...]:
    return issue.number, issue.open, to_seconds(issue.updated_at), confirmed, pack_issue(issue)


def pack_issue(issue: Issue) -> bytes:
    """Return the issue's record, redacted. People paste a program's output into bodies and comments."""
    redacted = structs.replace(
        issue,
        title=redact(issue.title),
        body=redact_output(issue.body),
        events=tuple(map(_redacted, issue.events)),
        vouched_title=issue.vouched_title and redact(issue.vouched_title),
        vouched_body=issue.vouched_body and redact_output(issue.vouched_body),
    )
    return zlib.compress(msgspec.json.encode(redacted))


def _redacted(event: Event) -> Event:
    text = redact_output(event.text) if event.kind == "commented" else redact(event.text)
    reference = event.reference and structs.replace(event.reference, title=redact(event.reference.title))
    return structs.replace(event, text=text, reference=reference)

"""What is kept of closed issues, so that a build need not read them: whom each names, and the dormant tests.

All of it is a cache. The table's triggers drop what was made of an issue when that issue changes.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import TypeVar

import msgspec

from sitegen.conventions.parsing import Parsed, Subject, subject_of_issue
from sitegen.model import Issue
from sitegen.store.database import Fact, decode, to_seconds, transaction, unpack
from sitegen.store.parsing import packed, unpacked

T = TypeVar("T")


class ArchiveTable:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._made_with = Fact(db, "archive.made_with", str)

    def note_closed(self, parsed: Parsed) -> None:
        """Give each issue that was closed since the last call its row."""
        query = "SELECT record FROM issues WHERE NOT open AND number NOT IN (SELECT number FROM archive)"
        rows = []
        for (record,) in self._db.execute(query):
            issue = decode(unpack(record), Issue)
            subject = subject_of_issue(issue, parsed.thread(issue).issue)
            rows.append(
                (issue.number, to_seconds(issue.updated_at), subject and msgspec.msgpack.encode(subject))
            )
        if rows:
            with transaction(self._db):
                self._db.executemany("REPLACE INTO archive VALUES (?, ?, ?, NULL, NULL)", rows)

    def closed_before(self, moment: datetime) -> dict[int, Subject]:
        """Return the subject of each closed issue that is about one test, and has not changed since."""
        query = "SELECT number, subject FROM archive WHERE subject NOT NULL AND updated_at < ?"
        decoder = msgspec.msgpack.Decoder(Subject)
        return {number: decoder.decode(row) for number, row in self._db.execute(query, (to_seconds(moment),))}

    def tests(self, families: Mapping[str, list[int]], made_with: str, kind: type[T]) -> dict[str, T]:
        """Return what was saved for each family, if that was made of the same issues and with the same settings."""
        if self._made_with.get() != made_with:
            return {}
        numbers = defaultdict(list)
        records: dict[str, bytes] = {}
        query = "SELECT number, family, tests FROM archive WHERE family NOT NULL ORDER BY number"
        for number, family, record in self._db.execute(query):
            numbers[family].append(number)
            records.setdefault(family, record)
        current = (family for family, own in families.items() if numbers.get(family) == own)
        return {family: tests for family in current if (tests := unpacked(records[family], kind))}

    def save(self, families: Mapping[str, Sequence[int]], tests: Mapping[str, object]) -> None:
        rows = (
            (family, packed(own) if number == families[family][0] else None, number)
            for family, own in tests.items()
            for number in families[family]
        )
        self._db.executemany("UPDATE archive SET family = ?, tests = ? WHERE number = ?", rows)

    def keep_only(self, families: Iterable[str], made_with: str) -> None:
        saved = {family for (family,) in self._db.execute("SELECT family FROM archive WHERE family NOT NULL")}
        query = "UPDATE archive SET family = NULL, tests = NULL WHERE family = ?"
        self._db.executemany(query, ((family,) for family in saved.difference(families)))
        if self._made_with.get() != made_with:
            self._made_with.set(made_with)

"""Small facts that the store remembers between runs."""

import sqlite3
from typing import Generic, TypeVar

import msgspec

from sitegen.store.database import decode

T = TypeVar("T")


class Fact(Generic[T]):
    """One typed value under a key. It is None until it is set."""

    def __init__(self, db: sqlite3.Connection, key: str, kind: type[T]) -> None:
        self._db, self._key, self._kind = db, key, kind

    def get(self) -> T | None:
        row = self._db.execute("SELECT value FROM state WHERE key = ?", (self._key,)).fetchone()
        return decode(row[0], self._kind) if row else None

    def set(self, value: T | None) -> None:
        if value is None:
            self._db.execute("DELETE FROM state WHERE key = ?", (self._key,))
        else:
            self._db.execute(
                "REPLACE INTO state VALUES (?, ?)", (self._key, msgspec.json.encode(value).decode())
            )

"""Each issue and failure text is parsed once, into a column of its row. So its parsed form goes when it does.

That column is a cache. Another release of sitegen, or another config, renews all of it.
"""

import hashlib
import sqlite3
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec

import sitegen
from sitegen.config import Convention
from sitegen.conventions.parsing import Parsed, ParsedThread, parse_thread
from sitegen.model import Issue
from sitegen.parallel import in_order
from sitegen.signatures import Analyser, ParsedFailure
from sitegen.store.database import Fact, decode, transaction, unpack

T = TypeVar("T")

_ROWS_AT_ONCE = 5000  # to bound the memory


class ParsedColumns:
    def __init__(self, db: sqlite3.Connection, convention: Convention, analyser: Analyser) -> None:
        self._db, self._convention, self._analyser = db, convention, analyser

    def fill(self) -> Parsed:
        """Parse whatever is new, and return the way to read it all."""
        parsed_by, version = Fact(self._db, "parsing.version", str), self._version()
        if parsed_by.get() != version:
            with transaction(self._db):
                forget_parsed(self._db)
                parsed_by.set(version)
        self._fill(
            "issues", "record", "true", lambda record: self._parse_issue(decode(unpack(record), Issue))
        )
        self._fill("samples", "text", "test_id NOT NULL", self._parse_sample)
        return Parsed(self._thread, self._sample)

    def _fill(self, table: str, column: str, condition: str, parse: Callable[[bytes], object]) -> None:
        def parse_row(row: tuple[int, bytes]) -> tuple[bytes, int]:
            return packed(parse(row[1])), row[0]

        query = (
            f"SELECT rowid, {column} FROM {table} WHERE parsed IS NULL AND {condition} LIMIT {_ROWS_AT_ONCE}"
        )
        while rows := self._db.execute(query).fetchall():
            with in_order(parse_row, rows, batch=50) as results, transaction(self._db):
                self._db.executemany(f"UPDATE {table} SET parsed = ? WHERE rowid = ?", results)

    def _thread(self, issue: Issue) -> ParsedThread:
        (parsed,) = self._db.execute("SELECT parsed FROM issues WHERE number = ?", (issue.number,)).fetchone()
        return unpacked(parsed, ParsedThread) or self._parse_issue(issue)

    def _sample(self, sample_id: int) -> ParsedFailure:
        parsed, text = self._db.execute(
            "SELECT parsed, text FROM samples WHERE id = ?", (sample_id,)
        ).fetchone()
        return unpacked(parsed, ParsedFailure) or self._parse_sample(text)

    def _parse_issue(self, issue: Issue) -> ParsedThread:
        return parse_thread(issue, self._convention, self._analyser)

    def _parse_sample(self, text: bytes) -> ParsedFailure:
        return self._analyser.parse(unpack(text).decode())

    def _version(self) -> str:
        settings = self._convention, self._analyser.settings
        encoded = msgspec.json.encode(settings, enc_hook=lambda pattern: pattern.pattern)
        return hashlib.sha256(_source_digest() + encoded).hexdigest()


def forget_parsed(db: sqlite3.Connection) -> None:
    for table in ("issues", "samples"):
        db.execute(f"UPDATE {table} SET parsed = NULL WHERE parsed NOT NULL")


@cache
def _source_digest() -> bytes:
    """Return a digest of all of sitegen's source, so that nobody can forget to raise a number."""
    checksum = hashlib.sha256()
    for file in sorted(Path(sitegen.__file__).parent.rglob("*.py")):
        checksum.update(file.read_bytes())
    return checksum.digest()


def packed(value: object) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(value), 1)


def unpacked(parsed: bytes | None, kind: type[T]) -> T | None:
    """Return the decoded value, or None if it is missing or damaged, which costs only time."""
    with suppress(TypeError, zlib.error, msgspec.DecodeError):
        return msgspec.msgpack.decode(zlib.decompress(parsed or b""), type=kind)
    return None

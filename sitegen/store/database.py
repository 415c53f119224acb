"""The SQLite file: opening and migrating it, transactions, and how values are kept in it."""

import sqlite3
import struct
import sys
import zlib
from array import array
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from sitegen.errors import SitegenError
from sitegen.redaction import redact_within

T = TypeVar("T")

_APPLICATION_ID = int.from_bytes(b"SGEN")
MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("*.sql"))  # the nth leads to format n

_EPOCH = date(1970, 1, 1)
_BUSY_SECONDS = 30
_FREE_PAGES_TOLERATED = 100

_WIDTH = 4


class DamagedStoreError(SitegenError):
    pass


class UnreadableRecordError(Exception):
    """A damaged record. `connect` turns it into a DamagedStoreError, since only it knows the path."""


def to_seconds(moment: datetime) -> int:
    return int(moment.timestamp())


def from_seconds(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def to_day(moment: datetime) -> int:
    return to_seconds(moment) // 86_400


def from_day(day: int) -> date:
    return _EPOCH + timedelta(days=day)


@contextmanager
def connect(path: Path) -> Iterator[sqlite3.Connection]:
    """Open a store, creating or migrating it. SQLite's errors leave as messages that name the cause."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)) as db:
            db.execute("PRAGMA secure_delete = ON")  # or the file would keep text that was taken back
            _check(db, path)
            _migrate(db, path)
            yield db
    except sqlite3.Error as error:
        raise _explain(error, path) from error
    except UnreadableRecordError as error:
        raise _damaged(path, error) from error


@contextmanager
def transaction(db: sqlite3.Connection, *, writing: bool = True) -> Iterator[None]:
    """Run the block as one transaction or, inside another, as part of that one."""
    if db.in_transaction:
        yield
        return
    db.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
    try:
        yield
    except BaseException:
        db.rollback()
        raise
    db.commit()


def reclaim_space(db: sqlite3.Connection) -> None:
    """Vacuum the file if much of it is free. SQLite never returns that space, and each run moves the whole file."""
    free, pages = db.execute("SELECT * FROM pragma_freelist_count, pragma_page_count").fetchone()
    if free > max(pages // 4, _FREE_PAGES_TOLERATED) and not db.in_transaction:
        db.execute("VACUUM")


def unpack(record: bytes) -> bytes:
    try:
        return zlib.decompress(record)
    except (zlib.error, TypeError):
        raise UnreadableRecordError("a record fails its checksum") from None


def encode(record: object) -> bytes:
    """Return the record as redacted JSON. Use it for untrusted text, which may hold a secret."""
    return msgspec.json.encode(redact_within(msgspec.to_builtins(record)))


def decode(record: bytes | str, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(record, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, TypeError):
        raise UnreadableRecordError("a record is not the JSON that was written") from None


class Fact(Generic[T]):
    """One typed value that the store remembers between runs. It is None until it is set."""

    def __init__(self, db: sqlite3.Connection, key: str, kind: type[T]) -> None:
        self._db, self._key, self._kind = db, key, kind

    def get(self) -> T | None:
        row = self._db.execute("SELECT value FROM state WHERE key = ?", (self._key,)).fetchone()
        return decode(row[0], self._kind) if row else None

    def set(self, value: T | None) -> None:
        if value is None:
            self._db.execute("DELETE FROM state WHERE key = ?", (self._key,))
        else:
            row = self._key, msgspec.json.encode(value).decode()
            self._db.execute("REPLACE INTO state VALUES (?, ?)", row)


def _check(db: sqlite3.Connection, path: Path) -> None:
    """Raise if the file is damaged. Such a table can lose rows silently, and writing would spread the damage.

    A changed bit within a number or a name cannot be noticed.
    """
    (verdict,) = db.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        raise _damaged(path, verdict.splitlines()[-1])


def _migrate(db: sqlite3.Connection, path: Path) -> None:
    if _format_of(db, path) == len(MIGRATIONS):
        return
    with transaction(db):
        # Read again under the lock: another run may have migrated it meanwhile.
        for migration in MIGRATIONS[_format_of(db, path) :]:
            for statement in _statements(migration.read_text("utf-8")):
                db.execute(statement)
        db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _format_of(db: sqlite3.Connection, path: Path) -> int:
    owner, version, tables = db.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and owner != _APPLICATION_ID:
        raise DamagedStoreError(
            f"{path} is a database, but not a sitegen store. Name another file with --store."
        )
    if version > len(MIGRATIONS):
        raise SitegenError(
            f"{path} was written by a newer sitegen (store format {version}; this release reads up to "
            f"{len(MIGRATIONS)}). It was left untouched. Upgrade sitegen."
        )
    return int(version)


def _statements(script: str) -> Iterator[str]:
    """Yield the script's statements one by one, because executescript would commit the transaction around them."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""


def _explain(error: sqlite3.Error, path: Path) -> SitegenError:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or "decode to UTF-8" in str(error):
        return _damaged(path, str(error).partition(" with text")[0])
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return SitegenError(f"Another program is using the store {path}. Try again when it has finished.")
    if code == sqlite3.SQLITE_FULL:
        return SitegenError(f"The disk that holds {path} is full. The store is intact; free some space.")
    if code == sqlite3.SQLITE_IOERR:
        return SitegenError(f"The disk refused to read or write {path}. Check its free space and any quota.")
    return SitegenError(f"Cannot use the store {path}: {error}.")


def _damaged(path: Path, sign: object) -> DamagedStoreError:
    return DamagedStoreError(
        f"The store {path} is damaged or is no store ({sign}). Restore a backup, or move it aside to start afresh."
    )


def pack_numbers(numbers: Sequence[int]) -> bytes:
    """Return the numbers compressed: little-endian, with all first bytes together, then all second bytes, and so on.

    That way the high bytes compress to nothing.
    """
    data = struct.pack(f"<{len(numbers)}i", *numbers)
    return zlib.compress(b"".join(data[byte::_WIDTH] for byte in range(_WIDTH)), 1)


def unpack_numbers(record: bytes) -> Sequence[int]:
    planes = unpack(record)
    count, data = len(planes) // _WIDTH, bytearray(len(planes))
    for byte in range(_WIDTH):
        data[byte::_WIDTH] = planes[byte * count : (byte + 1) * count]
    numbers = array("i", data)
    if sys.byteorder == "big":
        numbers.byteswap()
    return numbers

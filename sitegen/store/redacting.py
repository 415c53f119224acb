"""Text is redacted as it is stored. When a release finds more secrets, all that is stored is redacted again."""

import sqlite3
from collections.abc import Callable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import msgspec
from msgspec import structs

from sitegen import redaction
from sitegen.model import Issue, PublishedUrl
from sitegen.redaction import redact
from sitegen.signatures import values
from sitegen.store.database import Fact, decode, encode, transaction, unpack
from sitegen.store.issues import pack_issue
from sitegen.store.parsing import forget_parsed
from sitegen.store.recording import pack_sample
from sitegen.text import digest


def _json(record: str) -> str:
    return encode(decode(record, object)).decode()


# Every column that holds text from outside, with the way to redact it.
_COLUMNS: dict[str, Callable[[Any], object]] = {
    "issues.record": lambda record: pack_issue(decode(unpack(record), Issue)),
    "samples.text": lambda text: pack_sample(unpack(text).decode()),
    "diagnoses.record": _json,
    "reproductions.record": _json,
    "pull_runs.jobs": _json,
    **{f"tests.{column}": redact for column in ("suite", "name", "file", "within", "project")},
    "jobs.name": redact,
    "earlier_failures.job": redact,
    "skip_messages.message": redact,
    "problems.source": redact,
    "problems.reason": redact,
    "files.text": redact,
}


def redact_anew(db: sqlite3.Connection, path: Path) -> None:
    redacted_by = Fact(db, "redaction.version", str)
    if redacted_by.get() == _version():
        return
    with transaction(db):
        for place, redacted in _COLUMNS.items():
            table, column = place.split(".")
            _rewrite(db, table, column, redacted)
        _redact_published(db)
        forget_parsed(db)
    db.execute("VACUUM")  # an earlier release left deleted text in the file's free space
    Path(f"{path}.cache").unlink(missing_ok=True)  # 0.2 kept quotes from failures there
    redacted_by.set(_version())


@cache
def _version() -> str:
    """Return a digest of the rules' own source, so that nobody can forget to raise a number."""
    files = [*sorted(Path(redaction.__file__).parent.glob("*.py")), Path(values.__file__)]
    sources = (file.read_text("utf-8") for file in files)
    return digest(metadata.version("kingfisher-secret-scanner"), *sources)


def _rewrite(db: sqlite3.Connection, table: str, column: str, redacted: Callable[[Any], object]) -> None:
    keys = [name for (name,) in db.execute("SELECT name FROM pragma_table_info(?) WHERE pk", (table,))]
    where = " AND ".join(f"{key} = ?" for key in keys)
    for old, *key in db.execute(f"SELECT {column}, {', '.join(keys)} FROM {table}").fetchall():
        if old and (new := redacted(old)) != old:
            db.execute(f"UPDATE OR REPLACE {table} SET {column} = ? WHERE {where}", (new, *key))


def _redact_published(db: sqlite3.Connection) -> None:
    """Redact the published titles, and delete each URL that spells out a secret, with all that leads to it."""
    rows = db.execute("SELECT url, landmark FROM published").fetchall()
    published = {url: decode(record, PublishedUrl) for url, record in rows}
    names = [(url, record.title) for url, record in published.items() if url.startswith("tests/")]
    names += db.execute("SELECT url, name FROM test_ids UNION SELECT url, suite FROM test_ids")
    names += db.execute("SELECT url, value FROM test_ids, json_each(test_ids.path)")
    leaking = tuple({url for url, name in names if redact(name) != name})
    db.executemany("DELETE FROM test_ids WHERE url = ?", ((url,) for url in leaking))
    db.executemany("DELETE FROM reproductions WHERE url = ?", ((url,) for url in leaking))
    db.execute("DELETE FROM published")
    for url, record in published.items():
        if not url.startswith(leaking):
            successor = "" if record.successor.startswith(leaking) else record.successor
            kept = structs.replace(record, title=redact(record.title), successor=successor)
            db.execute("INSERT INTO published VALUES (?, ?)", (url, msgspec.json.encode(kept)))
    disabled_at = Fact(db, "quarantine.disabled_at", dict[str, str])
    if known := disabled_at.get():
        disabled_at.set({url: at for url, at in known.items() if url not in leaking})

"""The store's tables, gathered behind one object."""

import sqlite3
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import structs

from sitegen.config import Convention
from sitegen.conventions.parsing import Parsed
from sitegen.model import (
    COST_WINDOW,
    NO_REPOSITORY,
    Addition,
    Diagnosis,
    Freshness,
    Problem,
    PublishedUrl,
    Repository,
    Reproduction,
    Snapshot,
    StoredId,
)
from sitegen.redaction import redact
from sitegen.signatures import Analyser
from sitegen.store.archive import ArchiveTable
from sitegen.store.database import (
    Fact,
    connect,
    decode,
    encode,
    from_seconds,
    reclaim_space,
    to_seconds,
    transaction,
)
from sitegen.store.history import History
from sitegen.store.issues import IssueTable
from sitegen.store.parsing import ParsedColumns
from sitegen.store.recording import Recorder, SignatureIds, SummaryRecorder
from sitegen.store.redacting import redact_anew
from sitegen.store.runs import PullRunTable, RunTable

T = TypeVar("T")

_PROBLEMS_KEPT = 200
_DIAGNOSES_KEPT = timedelta(days=30)


@contextmanager
def open_store(path: Path) -> Iterator["Store"]:
    with connect(path) as db:
        redact_anew(db, path)
        yield Store(db, path)


class Store:
    def __init__(self, db: sqlite3.Connection, path: Path) -> None:
        self._db, self.path = db, path
        self.issues = IssueTable(db)
        self.archive = ArchiveTable(db)
        self.history = History(db)
        self.runs = RunTable(db)
        self.pull_runs = PullRunTable(db)
        self.repository = self.fact("repository", Repository)
        self.former_name = self.fact("repository.former_name", str)  # GitHub leads from it to the new one
        self.own_logins = self.fact("own_logins", list[str])  # the accounts that sitegen has written as
        self.disabled_at = self.fact("quarantine.disabled_at", dict[str, datetime])  # by a test's URL
        self.mark_dates = self.fact("marks.dates", dict[str, list[Addition | None]])  # a cache
        self.issues_as_of = self.fact("issues.as_of", datetime)
        self.results_as_of = self.fact("results.as_of", datetime)
        self.pulled_under = self.fact("remote.lock", str)  # the lock that `store pull` last took
        self.has_synced = self.fact("remote.has_synced", bool)  # since then
        # Set from a sync's first change until its end: the store holds half a list.
        self.issues_incomplete = self.fact("issues.incomplete", bool)

    def fact(self, key: str, kind: type[T]) -> Fact[T]:
        return Fact(self._db, key, kind)

    def is_empty(self) -> bool:
        return not (self.issues_as_of.get() or self.results_as_of.get() or self.issues_incomplete.get())

    def transaction(self) -> AbstractContextManager[None]:
        return transaction(self._db)

    def parse(self, convention: Convention, analyser: Analyser) -> Parsed:
        parsed = ParsedColumns(self._db, convention, analyser).fill()
        self.archive.note_closed(parsed)
        return parsed

    def recorder(self, now: datetime, samples: int, signature_ids: SignatureIds) -> Recorder:
        return Recorder(self._db, now, samples, signature_ids)

    def summary_recorder(self, now: datetime, samples: int, signature_ids: SignatureIds) -> SummaryRecorder:
        return SummaryRecorder(self._db, now, samples, signature_ids)

    def files_checked_between(self, start: datetime, end: datetime) -> set[str]:
        query = "SELECT path FROM files WHERE checked_at BETWEEN ? AND ?"
        rows = self._db.execute(query, (to_seconds(start), to_seconds(end)))
        return {path for (path,) in rows}

    def save_files(self, files: dict[str, str | None], now: datetime) -> None:
        with self.transaction():
            rows = ((path, text and redact(text), to_seconds(now)) for path, text in files.items())
            self._db.executemany("REPLACE INTO files VALUES (?, ?, ?)", rows)

    def forget_missing_files(self, but: set[str]) -> None:
        """Forget the paths that GitHub had no file for. Only an issue's text named them."""
        missing = {path for (path,) in self._db.execute("SELECT path FROM files WHERE text IS NULL")}
        with self.transaction():
            self._db.executemany("DELETE FROM files WHERE path = ?", ((path,) for path in missing - but))

    def published(self) -> dict[str, PublishedUrl]:
        rows = self._db.execute("SELECT * FROM published")
        return {url: decode(record, PublishedUrl) for url, record in rows}

    def save_published(self, urls: dict[str, PublishedUrl], expired: Iterable[str] = ()) -> None:
        with self.transaction():
            self._db.executemany("DELETE FROM published WHERE url = ?", ((url,) for url in expired))
            rows = ((url, msgspec.json.encode(record)) for url, record in urls.items())
            self._db.executemany("REPLACE INTO published VALUES (?, ?)", rows)

    def test_ids(self) -> list[StoredId]:
        rows = self._db.execute("SELECT url, name, suite, path, tags FROM test_ids ORDER BY rowid")
        return [
            StoredId(url, name, suite, decode(path, tuple[str, ...]), tuple(tags.split()))
            for url, name, suite, path, tags in rows
        ]

    def save_test_ids(self, current: list[StoredId], stored: list[StoredId]) -> None:
        """Save the ids that have changed. An id that no test has is kept for as long as its URL is published."""
        query = """
            INSERT INTO test_ids VALUES (?1, ?2, ?3, ?4, ?5)
            ON CONFLICT DO UPDATE SET name = ?2, suite = ?3, path = ?4, tags = ?5
        """
        unchanged = set(stored)
        unused = {record.url for record in stored} - {record.url for record in current}
        with self.transaction():
            for url, name, suite, path, tags in (record for record in current if record not in unchanged):
                self._db.execute(
                    query, (url, name, suite, msgspec.json.encode(path).decode(), " ".join(tags))
                )
            query = (
                "DELETE FROM test_ids WHERE url = ?1 AND NOT EXISTS (SELECT 1 FROM published WHERE url = ?1)"
            )
            self._db.executemany(query, ((url,) for url in unused))
            # Its file may have come from text that was taken back.
            query = "UPDATE test_ids SET path = '[]' WHERE url = ? AND path != '[]'"
            self._db.executemany(query, ((url,) for url in unused))

    def diagnoses(self) -> list[Diagnosis]:
        rows = self._db.execute("SELECT record FROM diagnoses ORDER BY at DESC, number")
        return [decode(record, Diagnosis) for (record,) in rows]

    def save_diagnosis(self, diagnosis: Diagnosis) -> None:
        query = """
            INSERT INTO diagnoses VALUES (?, ?, ?) ON CONFLICT DO UPDATE
            SET at = excluded.at, record = excluded.record WHERE excluded.at >= at
        """
        self._db.execute(query, (diagnosis.number, to_seconds(diagnosis.at), encode(diagnosis).decode()))

    def reproductions(self) -> dict[str, Reproduction]:
        rows = self._db.execute("SELECT url, record FROM reproductions")
        return {url: decode(record, Reproduction) for url, record in rows}

    def save_reproduction(self, url: str, result: Reproduction) -> None:
        """Keep the newest. Of those for one commit, as from the jobs of a matrix, keep the one that tells most."""
        row = self._db.execute("SELECT record FROM reproductions WHERE url = ?", (url,)).fetchone()
        if row:
            kept = decode(row[0], Reproduction)
            if kept.commit == result.commit and kept.worth != result.worth:
                best = max(kept, result, key=lambda each: each.worth)
                result = structs.replace(best, at=max(kept.at, result.at))
            elif kept.at > result.at:
                return
        values = url, to_seconds(result.at), encode(result).decode()
        self._db.execute("REPLACE INTO reproductions VALUES (?, ?, ?)", values)

    def read_through(self) -> None:
        """Read the records, to find damage inside them. Opening the store checks only the file's structure."""
        self.published()
        with self.snapshot(self.repository.get() or NO_REPOSITORY) as snapshot:
            deque(snapshot.issues(()), maxlen=0)

    def note_problem(self, problem: Problem) -> None:
        row = redact(problem.source), redact(problem.reason), to_seconds(problem.at), problem.url
        self._db.execute("REPLACE INTO problems VALUES (?, ?, ?, ?)", row)

    def clear_problem(self, source: str) -> None:
        self._db.execute("DELETE FROM problems WHERE source = ?", (redact(source),))

    def prune(self, now: datetime, newest: datetime | None, retention: timedelta) -> None:
        """Drop what is past its retention. The age of results is measured from `newest`, the newest one's time."""
        with self.transaction():
            if newest:
                span = retention + self.history.idle_time(newest, retention)
                self.history.prune(now, newest, span)
                self.runs.prune(newest - span)
                self.pull_runs.prune(newest - COST_WINDOW)
                self._db.execute("DELETE FROM reproductions WHERE at < ?", (to_seconds(newest - span),))
            query = "DELETE FROM diagnoses WHERE at < min(?, max(?, (SELECT max(at) FROM diagnoses))) - ?"
            kept = _DIAGNOSES_KEPT.total_seconds()
            self._db.execute(query, (to_seconds(now), to_seconds(newest) if newest else 0, kept))
            query = """
                DELETE FROM problems WHERE at < ?
                OR source NOT IN (SELECT source FROM problems ORDER BY at DESC, source LIMIT ?)
            """
            self._db.execute(query, (to_seconds(now - retention), _PROBLEMS_KEPT))
        reclaim_space(self._db)

    @contextmanager
    def snapshot(self, repository: Repository) -> Iterator[Snapshot]:
        """Yield the store as it is at one moment, whatever other runs write meanwhile."""
        with transaction(self._db, writing=False):
            rows = self._db.execute("SELECT source, reason, at, url FROM problems ORDER BY at DESC, source")
            problems = [Problem(source, reason, from_seconds(at), url) for source, reason, at, url in rows]
            as_of = self.issues_as_of.get(), self.results_as_of.get()
            yield Snapshot(
                repository=repository,
                issues=self.issues.all,
                issue=self.issues.one,
                writers=self.issues.writers(),
                own_logins=frozenset(self.own_logins.get() or ()),
                tests=self.history.tests(),
                test_ids=self.test_ids(),
                jobs=self.history.jobs(),
                failures=self.history.failures(),
                earlier_failures=self.history.earlier_failures(),
                samples=self.history.samples(),
                skip_messages=self.history.skip_messages(),
                unread_runs=self.runs.gaps(),
                reverts=self.runs.reverts(),
                files=dict(self._db.execute("SELECT path, text FROM files WHERE text NOT NULL").fetchall()),
                diagnoses=self.diagnoses(),
                reproductions=self.reproductions(),
                pull_jobs=self.pull_runs.jobs(),
                pulls_read=self.pull_runs.all_read.get(),
                freshness=Freshness(*as_of, self.runs.coverage(), problems),
                with_results=self.history.with_results,
                daily_totals=self.history.daily_totals,
                cases=self.history.cases,
            )

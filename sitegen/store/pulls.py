"""The failed runs of pull requests, kept for as long as costs are counted."""

import sqlite3
from datetime import datetime

from sitegen.model import PullJob
from sitegen.store.database import Fact, decode, encode, to_seconds


class PullRunTable:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.all_read = Fact(db, "pulls.all_read", bool)
        self.read_until = Fact(db, "pulls.read_until", datetime)  # by the last sync that read them all

    def attempts_read(self) -> dict[int, int]:
        """By the run's id."""
        return dict(self._db.execute("SELECT id, attempt FROM pull_runs"))

    def save(self, run_id: int, created_at: datetime, attempt: int, jobs: list[PullJob]) -> None:
        row = run_id, to_seconds(created_at), attempt, encode(jobs).decode()
        self._db.execute("REPLACE INTO pull_runs VALUES (?, ?, ?, ?)", row)

    def jobs(self) -> list[PullJob]:
        rows = self._db.execute("SELECT jobs FROM pull_runs ORDER BY id")
        return [job for (jobs,) in rows for job in decode(jobs, list[PullJob])]

    def prune(self, before: datetime) -> None:
        self._db.execute("DELETE FROM pull_runs WHERE created_at < ?", (to_seconds(before),))

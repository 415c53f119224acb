"""Reading the history of CI results, and keeping it within its retention."""

import json
import sqlite3
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from itertools import starmap

from sitegen.model import (
    Cases,
    DailyTotal,
    EarlierFailure,
    Job,
    RecordedFailure,
    RecordedJob,
    Sample,
    SkipMessage,
    TestSet,
)
from sitegen.runners import TestKey
from sitegen.store.database import Fact, from_day, from_seconds, to_day, to_seconds, unpack, unpack_numbers

KEY_COLUMNS = ", ".join(TestKey._fields)

_JUST_RECORDED = timedelta(days=7)
_LONGEST_PAUSE = timedelta(days=60)


class History:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        # An issue's title is understood by what reports called its test, even long after that last ran.
        self.named_by_issues = Fact(db, "tests.named_by_issues", list[int])

    def tests(self) -> dict[int, TestKey]:
        rows = self._db.execute(f"SELECT id, {KEY_COLUMNS} FROM tests")
        return {test_id: TestKey(*key) for test_id, *key in rows}

    def cases(self, job: Job) -> Iterator[Cases]:
        """Yield the cases of each of the job's reports."""
        query = """
            SELECT order_id, test_ids, durations
            FROM jobs JOIN reports ON job_id = jobs.id JOIN orders ON orders.id = order_id
            WHERE key = ? ORDER BY reports.rowid
        """
        for order_id, test_ids, durations in self._db.execute(query, (job.key,)).fetchall():
            yield Cases(order_id, unpack_numbers(test_ids), unpack_numbers(durations))

    def jobs(self) -> dict[int, RecordedJob]:
        query = "SELECT id, bitmap FROM test_sets WHERE id IN (SELECT passed_set_id FROM jobs)"
        sets = {set_id: TestSet(unpack(bitmap)) for set_id, bitmap in self._db.execute(query)}
        query = """
            SELECT jobs.id, passed_set_id, ended_at, mutes, key, at, jobs.name, workflow, commit_sha, run, attempt, url,
                   platforms.name, trunk, rerun, conclusion, repeats, event, pull
            FROM jobs JOIN platforms ON platforms.id = platform_id ORDER BY at, attempt, key
        """
        jobs = {}
        for job_id, set_id, ended, mutes, key, at, *rest in self._db.execute(query):
            rest.append(ended and from_seconds(ended))
            rest.append(bool(mutes))
            jobs[job_id] = RecordedJob(Job(key, from_seconds(at), *rest), sets.get(set_id))
        return jobs

    def failures(self) -> list[RecordedFailure]:
        rows = self._db.execute(
            "SELECT job_id, test_id, sample_id, attempts, recovered, is_repeat, seeds FROM failures"
        )
        return list(starmap(RecordedFailure, rows))

    def earlier_failures(self) -> list[EarlierFailure]:
        query = "SELECT test_id, name, workflow, job FROM earlier_failures JOIN platforms ON id = platform_id"
        return list(map(EarlierFailure._make, self._db.execute(query)))

    def samples(self) -> dict[int, Sample]:
        rows = self._db.execute("SELECT id, job_id, text FROM samples")
        return {sample_id: Sample(job_id, unpack(text).decode()) for sample_id, job_id, text in rows}

    def skip_messages(self) -> list[SkipMessage]:
        rows = self._db.execute(
            "SELECT test_id, name, at, message FROM skip_messages JOIN platforms ON id = platform_id ORDER BY name"
        )
        return [SkipMessage(test_id, name, from_seconds(at), text) for test_id, name, at, text in rows]

    def failed_lately(self, since: datetime) -> list[TestKey]:
        query = f"""
            SELECT {KEY_COLUMNS} FROM tests WHERE id IN (
                SELECT test_id FROM jobs JOIN failures ON job_id = jobs.id WHERE trunk AND at >= ?
            )
        """
        rows = self._db.execute(query, (to_seconds(since),))
        return list(map(TestKey._make, rows))

    def failed_or_skipped(self) -> list[str]:
        """Return the names of the tests that have a failure or a skip message."""
        query = """
            SELECT name FROM tests
            WHERE id IN (SELECT test_id FROM failures UNION SELECT test_id FROM skip_messages)
        """
        return [name for (name,) in self._db.execute(query)]

    def with_results(self) -> set[int]:
        """Return the ids of the tests that have any total, failure or skip message."""
        query = """
            SELECT test_id FROM daily_totals UNION SELECT test_id FROM failures WHERE test_id NOT NULL
            UNION SELECT test_id FROM skip_messages
        """
        return {test_id for (test_id,) in self._db.execute(query)}

    def daily_totals(self, test_ids: Collection[int]) -> Iterator[DailyTotal]:
        """Yield these tests' totals, oldest day first."""
        platforms = dict(self._db.execute("SELECT id, name FROM platforms"))
        wanted = json.dumps(sorted(test_ids))
        for day in self._days():
            query = """
                SELECT test_id, platform_id, rerun, passed, failed, skipped FROM daily_totals
                WHERE day = ? AND test_id IN (SELECT value FROM json_each(?))
            """
            rows = self._db.execute(query, (day, wanted))
            date = from_day(day)
            for test_id, platform_id, rerun, passed, failed, skipped in rows:
                yield DailyTotal(test_id, date, platforms[platform_id], rerun, passed, failed, skipped)

    def newest(self, until: datetime, imports_until: datetime) -> datetime | None:
        query = "SELECT max(at) FROM jobs WHERE at <= iif(key GLOB 'import/*', ?, ?)"
        (at,) = self._db.execute(query, (to_seconds(imports_until), to_seconds(until))).fetchone()
        return from_seconds(at) if at else None

    def idle_time(self, newest: datetime, retention: timedelta) -> timedelta:
        """Return the time within the retention that ages nothing: what a pause in CI lasted beyond two months."""
        later, idle = to_day(newest), 0
        query = "SELECT DISTINCT at / 86400 AS day FROM jobs WHERE day < ? ORDER BY day DESC"
        for (day,) in self._db.execute(query, (later,)).fetchall():
            if to_day(newest) - later - idle > retention.days:
                break
            idle += max(later - day - _LONGEST_PAUSE.days, 0)
            later = day
        return timedelta(days=idle)

    def prune(self, now: datetime, newest: datetime, retention: timedelta) -> None:
        """Drop whole days that are past the retention, unless some of their results came in lately."""
        days = self._db.execute(
            "SELECT at / 86400 AS day FROM jobs GROUP BY day HAVING day < ? AND max(recorded_at) < ?",
            (to_day(newest - retention), to_seconds(now - min(retention, _JUST_RECORDED))),
        ).fetchall()
        query = """
            INSERT OR IGNORE INTO earlier_failures SELECT test_id, platform_id, workflow, name
            FROM jobs JOIN failures ON job_id = jobs.id WHERE at / 86400 = ? AND trunk AND test_id NOT NULL
        """
        self._db.executemany(query, days)
        self._db.executemany("DELETE FROM daily_totals WHERE day = ?", days)
        self._db.executemany("DELETE FROM jobs WHERE at / 86400 = ?", days)
        if days:
            self._db.execute("DELETE FROM earlier_failures WHERE job NOT IN (SELECT name FROM jobs)")
            self._db.execute("DELETE FROM reports WHERE job_id NOT IN (SELECT id FROM jobs)")
            self._db.execute("DELETE FROM orders WHERE id NOT IN (SELECT ifnull(order_id, 0) FROM reports)")
            self._db.execute("DELETE FROM failures WHERE job_id NOT IN (SELECT id FROM jobs)")
            self._db.execute(
                "DELETE FROM samples WHERE id NOT IN (SELECT ifnull(sample_id, 0) FROM failures)"
            )
            self._db.execute("DELETE FROM skip_messages WHERE at < (SELECT ifnull(min(at), 1e18) FROM jobs)")
        self._db.execute("DELETE FROM test_sets WHERE id NOT IN (SELECT ifnull(passed_set_id, 0) FROM jobs)")
        # Only a build finds out which tests the issues name.
        has_issues = self._db.execute("SELECT 1 FROM issues LIMIT 1").fetchone()
        if days and (self.named_by_issues.get() is not None or not has_issues):
            self._forget_tests()

    def _forget_tests(self) -> None:
        """Delete the tests that nothing refers to. A name with a time or an address in it is new on every run."""
        query = """
            SELECT id FROM tests EXCEPT SELECT test_id FROM daily_totals EXCEPT SELECT test_id FROM failures
            EXCEPT SELECT test_id FROM samples EXCEPT SELECT test_id FROM skip_messages
        """
        unused = {test_id for (test_id,) in self._db.execute(query)}.difference(
            self.named_by_issues.get() or ()
        )
        # Results from other branches are in no totals.
        passed = 0
        for (bitmap,) in self._db.execute("SELECT bitmap FROM test_sets") if unused else ():
            passed |= int(TestSet(unpack(bitmap)))
        in_sets = TestSet.of(passed)
        unused = {test_id for test_id in unused if test_id not in in_sets}
        for (test_ids,) in self._db.execute("SELECT test_ids FROM orders") if unused else ():
            unused.difference_update(unpack_numbers(test_ids))
        self._db.executemany("DELETE FROM tests WHERE id = ?", ((test_id,) for test_id in unused))
        self._db.execute("DELETE FROM earlier_failures WHERE test_id NOT IN (SELECT id FROM tests)")

    def _days(self) -> Iterator[int]:
        """Yield each day that has totals. It takes one seek a day, where DISTINCT would read every row."""
        day = -1
        query = "SELECT min(day) FROM daily_totals WHERE day > ?"
        while (day := self._db.execute(query, (day,)).fetchone()[0]) is not None:
            yield day

"""Adding CI results to the history, whether reports, logs or a server's summaries, and giving tests their ids."""

import hashlib
import sqlite3
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from itertools import count, filterfalse
from typing import NamedTuple

from sitegen.model import MAX_NAME_LENGTH, FailedAttempts, Job, PlainKey, Results, TestSet
from sitegen.parallel import in_order
from sitegen.redaction import redact
from sitegen.runners import TestKey
from sitegen.runners.names import TOP
from sitegen.signatures.values import redact_output
from sitegen.store.database import from_seconds, pack_numbers, to_day, to_seconds, unpack
from sitegen.store.history import KEY_COLUMNS

_MAX_PENDING_TOTALS = 200_000
_MAX_PENDING_TEXTS = 4000
MAX_SKETCHES = 4  # of one test

SignatureIds = Callable[[FailedAttempts], str]

_INSERT = f"INSERT INTO tests (id, {KEY_COLUMNS}) VALUES (?, {', '.join('?' for _ in TestKey._fields)})"


def pack_sample(text: str) -> bytes:
    return zlib.compress(redact_output(text).encode(), 1)


class _JobRow(NamedTuple):
    id: int
    at: int
    platform_id: int
    trunk: bool
    rerun: bool
    passed_set_id: int | None


class _Tally(NamedTuple):
    passed: Counter[int]
    failed: Counter[int]
    skipped: Counter[int]


class Recorder:
    """Writes results inside one transaction. Daily totals and failures' texts gather in memory until `flush`."""

    def __init__(
        self, db: sqlite3.Connection, now: datetime, samples: int, signature_ids: SignatureIds
    ) -> None:
        self._db, self._now, self._max_samples = db, now, samples
        self._signature_ids = signature_ids
        self._ids = _TestIds(db)
        self._pending: dict[tuple[int, int, bool], _Tally] = {}
        self._texts: dict[int, str] = {}  # by sample; most give way to a newer one before they are written

    def failures_reported(self, key_prefix: str) -> set[str]:
        """Return the names of the tests that reports show failing, in the jobs whose keys start so."""
        query = """
            SELECT tests.name FROM jobs JOIN failures ON job_id = jobs.id JOIN tests ON tests.id = test_id
            WHERE key >= ?1 AND key < ?1 || '~' AND passed_set_id IS NOT NULL AND NOT recovered
        """
        return {name for (name,) in self._db.execute(query, (key_prefix,))}

    def drop_logged(self, job: Job, is_reported: Callable[[TestKey], bool]) -> None:
        """Take back the failures from the job's log that a report now tells of."""
        query = f"""
            SELECT failures.rowid, test_id, sample_id, attempts, {KEY_COLUMNS}
            FROM failures JOIN tests ON tests.id = test_id
            WHERE job_id = ? AND in_log
        """
        saved = self._save_job(job)
        for row_id, test_id, sample_id, attempts, *key in self._db.execute(query, (saved.id,)).fetchall():
            if is_reported(TestKey(*key)):
                self.flush()
                self._db.execute("DELETE FROM failures WHERE rowid = ?", (row_id,))
                self._db.execute(
                    """
                    UPDATE daily_totals SET failed = failed - ?
                    WHERE day = ? AND test_id = ? AND platform_id = ? AND rerun = ? AND NOT summary
                    """,
                    (
                        attempts * saved.trunk,
                        to_day(from_seconds(saved.at)),
                        test_id,
                        saved.platform_id,
                        saved.rerun,
                    ),
                )
                self._db.execute(
                    "DELETE FROM samples WHERE id = ? AND id NOT IN (SELECT ifnull(sample_id, 0) FROM failures)",
                    (sample_id,),
                )

    def has_report(self, key_prefix: str, digest: bytes) -> bool:
        query = "SELECT 1 FROM jobs JOIN reports ON job_id = id WHERE key >= ?1 AND key < ?1 || '~' AND digest = ?2"
        return self._db.execute(query, (key_prefix, digest)).fetchone() is not None

    def add_job(self, job: Job) -> None:
        self._save_job(job)

    def add(self, job: Job, digest: bytes, results: Results, *, is_report: bool = True) -> bool:
        """Record a report, or a log's failures. Return False if the job has these very results already."""
        saved = self._save_job(job)
        if self._has_these(saved, digest, results.root):
            return False
        root = results.root
        order = self._ids.of_all(results.order, root)
        self._add_report(saved, digest, results, order)
        passed, skipped = self._passes(results, order), self._ids.counted(results.skipped, root)
        failed: Counter[int] = Counter()
        still_failing = set()
        for failure in results.failed:
            test_id = self._add_failure(saved, failure, root)
            if test_id is not None:
                failed[test_id] += failure.count
                if not failure.recovered:
                    still_failing.add(test_id)
        if is_report:
            self._add_passes(saved, passed.keys() - still_failing, max(passed.values(), default=0))
        if results.mutes:
            self._db.execute("UPDATE jobs SET mutes = 1 WHERE id = ?", (saved.id,))
        if saved.trunk:
            self._add_totals(saved, passed, failed, skipped)
            self._add_skip_messages(saved, results.skip_messages, root)
        elif job.is_queued:  # a failure that stays may be that of a pull request
            flakes = {test_id: count for test_id, count in failed.items() if test_id not in still_failing}
            self._add_totals(saved, passed, flakes, {})
        return True

    def flush(self) -> None:
        for key, (passed, failed, skipped) in sorted(self._pending.items()):
            # Nearly all tests have the same counts, so one statement writes most of a day.
            by_counts: dict[tuple[int, int, int], list[int]] = defaultdict(list)
            for test_id in sorted(passed.keys() | failed.keys() | skipped.keys()):
                by_counts[passed.get(test_id, 0), failed.get(test_id, 0), skipped.get(test_id, 0)].append(
                    test_id
                )
            self._db.executemany(
                """
                INSERT INTO daily_totals SELECT ?1, value, ?2, ?3, 0, ?4, ?5, ?6 FROM json_each(?7) WHERE true
                ON CONFLICT DO UPDATE SET passed = passed + excluded.passed, failed = failed + excluded.failed,
                skipped = skipped + excluded.skipped
                """,
                ((*key, *counts, str(test_ids)) for counts, test_ids in by_counts.items()),
            )
        self._pending.clear()
        self._write_texts()

    def forget(self) -> None:
        """Drop what is held in memory, which a rollback has made untrue."""
        self._ids.forget()
        self._pending.clear()
        self._texts.clear()

    def _save_job(self, job: Job) -> _JobRow:
        which = job.key, to_seconds(job.at), redact(job.name), job.workflow, job.commit, job.run, job.attempt
        how = job.url, job.trunk, job.rerun, job.conclusion, job.event, job.pull
        ended = job.ended_at and to_seconds(job.ended_at)
        self._db.execute(
            """
            INSERT OR IGNORE INTO jobs (
                key, at, name, workflow, commit_sha, run, attempt, url, trunk, rerun, conclusion,
                event, pull, ended_at, recorded_at, platform_id
            ) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
            """,
            (*which, *how, ended, to_seconds(self._now), self._platform_id(job.platform)),
        )
        query = "SELECT id, at, platform_id, trunk, rerun, passed_set_id FROM jobs WHERE key = ?"
        saved = _JobRow(*self._db.execute(query, (job.key,)).fetchone())
        if job.rerun and not saved.rerun:  # only its report could tell
            self._db.execute("UPDATE jobs SET rerun = 1 WHERE id = ?", (saved.id,))
        return saved._replace(rerun=job.rerun)

    def _platform_id(self, name: str) -> int:
        self._db.execute("INSERT OR IGNORE INTO platforms (name) VALUES (?)", (name,))
        return int(self._db.execute("SELECT id FROM platforms WHERE name = ?", (name,)).fetchone()[0])

    def _has_these(self, job: _JobRow, digest: bytes, root: str) -> bool:
        """Return whether the job has this report. The same bytes from another known folder are another."""
        rows = self._db.execute("SELECT root FROM reports WHERE job_id = ? AND digest = ?", (job.id, digest))
        return any(known in ("", TOP, root) or root == TOP for (known,) in rows.fetchall())

    def _passes(self, results: Results, order: list[int]) -> dict[int, int]:
        """Return the passes by test id. Looking ids up is slow, so take the order's if no test is in it twice."""
        others = {failure.test for failure in results.failed if failure.test}.union(results.skipped)
        passed = dict.fromkeys(order, 1)
        for test in others:
            passed.pop(self._ids.of(test, results.root), None)
        is_plain = len(passed) == len(results.passed) == results.passed.total() == len(order) - len(others)
        return (
            passed
            if is_plain and not any(test in results.passed for test in others)
            else self._ids.counted(results.passed, results.root)
        )

    def _add_report(self, job: _JobRow, digest: bytes, results: Results, order: list[int]) -> None:
        order_id = durations = None
        if order:
            test_ids = pack_numbers(order)
            of_order = hashlib.sha256(test_ids).digest()[:16]
            self._db.execute(
                "INSERT OR IGNORE INTO orders (digest, test_ids) VALUES (?, ?)", (of_order, test_ids)
            )
            (order_id,) = self._db.execute("SELECT id FROM orders WHERE digest = ?", (of_order,)).fetchone()
            durations = pack_numbers(results.durations)
        row = job.id, digest, results.root, order_id, durations
        self._db.execute("INSERT INTO reports VALUES (?, ?, ?, ?, ?)", row)

    def _add_passes(self, job: _JobRow, test_ids: set[int], repeats: int) -> None:
        row = self._db.execute("SELECT bitmap FROM test_sets WHERE id = ?", (job.passed_set_id,)).fetchone()
        bitmap = TestSet(unpack(row[0]) if row else b"").adding(test_ids).bitmap
        digest = hashlib.sha256(bitmap).digest()[:16]
        self._db.execute(
            "INSERT OR IGNORE INTO test_sets (digest, bitmap) VALUES (?, ?)", (digest, zlib.compress(bitmap))
        )
        self._db.execute(
            """
            UPDATE jobs SET passed_set_id = (SELECT id FROM test_sets WHERE digest = ?), repeats = max(repeats, ?)
            WHERE id = ?
            """,
            (digest, repeats, job.id),
        )

    def _add_totals(self, job: _JobRow, *attempts: Mapping[int, int]) -> None:
        key = to_day(from_seconds(job.at)), job.platform_id, job.rerun
        tally = self._pending.setdefault(key, _Tally(Counter(), Counter(), Counter()))
        for total, counts in zip(tally, attempts, strict=True):
            # Counting a list runs at the speed of C. Adding up two mappings does not.
            total.update(counts.keys() if sum(counts.values()) == len(counts) else counts)
        if sum(len(pending.passed) for pending in self._pending.values()) > _MAX_PENDING_TOTALS:
            self.flush()

    def _add_skip_messages(self, job: _JobRow, messages: Mapping[TestKey, str], root: str = "") -> None:
        self._db.executemany(
            """
            INSERT INTO skip_messages VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
            SET at = excluded.at, message = excluded.message WHERE excluded.at > at
            """,
            [
                (self._ids.of(test, root), job.platform_id, job.at, redact(text))
                for test, text in messages.items()
            ],
        )

    def _add_failure(self, job: _JobRow, failure: FailedAttempts, root: str = "") -> int | None:
        """Record a failure, and return the id of its test if it has one."""
        test_id = self._ids.of(failure.test, root) if failure.test else None
        sample_id = self._keep_sample(job, test_id, failure) if failure.text else None
        row = job.id, test_id, sample_id, failure.count, failure.recovered, failure.is_repeat, failure.seeds
        self._db.execute("INSERT INTO failures VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        return test_id

    def _keep_sample(self, job: _JobRow, test_id: int | None, failure: FailedAttempts) -> int:
        """Return the id of this text's sample or, once enough similar ones are kept, of one that stands for it."""
        # Trunk's texts are kept apart, so that a branch's never replaces them.
        suffix = "" if job.trunk else " off trunk"
        likeness = f"~{failure.sketch}{suffix}"
        kept = self._samples_like(test_id, likeness) if failure.sketch else []
        # Signatures are slow, so they decide only for a test whose texts differ in more than their numbers.
        if not kept and not (failure.sketch and self._sketch_count(test_id) < MAX_SKETCHES):
            likeness = (failure.signature_ids or self._signature_ids(failure)) + suffix
            kept = self._samples_like(test_id, likeness)
        if same_job := [sample_id for _, job_id, sample_id in kept if job_id == job.id]:
            return same_job[0]
        replaced = None
        if len(kept) >= self._max_samples:
            oldest_at, _, replaced = kept[0]
            if job.at <= oldest_at:
                return replaced
        row = replaced, test_id, likeness, job.id, job.at
        sample_id = self._insert("REPLACE INTO samples VALUES (?, ?, ?, ?, ?, x'', NULL)", row)
        self._texts[sample_id] = failure.text
        if len(self._texts) > _MAX_PENDING_TEXTS:
            self._write_texts()
        return sample_id

    def _samples_like(self, test_id: int | None, likeness: str) -> list[tuple[int, int, int]]:
        query = "SELECT at, job_id, id FROM samples WHERE test_id IS ? AND likeness = ? ORDER BY at, id"
        return self._db.execute(query, (test_id, likeness)).fetchall()

    def _sketch_count(self, test_id: int | None) -> int:
        query = "SELECT count(DISTINCT likeness) FROM samples WHERE test_id IS ? AND likeness >= '~'"
        return int(self._db.execute(query, (test_id,)).fetchone()[0])

    def _write_texts(self) -> None:
        with in_order(pack_sample, list(self._texts.values()), batch=50) as packed:
            self._db.executemany(
                "UPDATE samples SET text = ? WHERE id = ?", zip(packed, self._texts, strict=True)
            )
        self._texts.clear()

    def _insert(self, statement: str, row: tuple[object, ...]) -> int:
        row_id = self._db.execute(statement, row).lastrowid
        assert row_id is not None
        return row_id


class SummaryRecorder(Recorder):
    """Adds results that a server has summed up already. Writing the same summary again changes nothing."""

    def drop_failures(self, key_prefix: str) -> None:
        self._db.execute(
            "DELETE FROM failures WHERE job_id IN (SELECT id FROM jobs WHERE key >= ?1 AND key < ?1 || '~')",
            (key_prefix,),
        )

    def add_failures(self, job: Job, failures: Iterable[FailedAttempts]) -> None:
        saved = self._save_job(job)
        for failure in failures:
            self._add_failure(saved, failure)

    def add_passes(self, job: Job, passes: Mapping[TestKey, int]) -> None:
        test_ids = {self._ids.of(test, "") for test in passes}
        self._add_passes(self._save_job(job), test_ids, max(passes.values(), default=0))

    def add_skip(self, job: Job, test: TestKey, message: str) -> None:
        self._add_skip_messages(self._save_job(job), {test: message})

    def set_total(self, day: int, test: TestKey, platform: str, rerun: bool, counts: Iterable[int]) -> None:
        """Set a day's total. `counts` are the passes, failures and skips."""
        row = day, self._ids.of(test, ""), self._platform_id(platform), rerun, *counts
        self._db.execute("REPLACE INTO daily_totals VALUES (?, ?, ?, ?, 1, ?, ?, ?)", row)


class _TestIds:
    """The ids of tests. The root is passed apart from a key, since it is known only once a whole report is read."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._by_root: dict[str, dict[PlainKey, int]] = defaultdict(dict)
        self._free: Iterator[int] = count(1)

    def forget(self) -> None:
        self._by_root.clear()

    def of(self, test: PlainKey, root: str) -> int:
        if not self._by_root:
            self._load()
        known = self._by_root[root]
        if test not in known:
            kept = redacted_key(test)
            if kept not in known:
                known[kept] = next(self._free)
                self._db.execute(_INSERT, (known[kept], *kept[:-1], root))
            known[test] = known[kept]
        return known[test]

    def of_all(self, tests: Sequence[PlainKey], root: str) -> list[int]:
        with suppress(KeyError):  # the usual case, at C's speed
            return list(map(self._by_root.get(root, {}).__getitem__, tests))
        return [self.of(test, root) for test in tests]

    def counted(self, attempts: Mapping[PlainKey, int], root: str) -> dict[int, int]:
        ids = self.of_all(list(attempts), root)
        by_id = dict(zip(ids, attempts.values(), strict=True))
        if len(by_id) == len(attempts):
            return by_id
        summed: Counter[int] = Counter()  # some names differ only past their limit
        for test_id, times in zip(ids, attempts.values(), strict=True):
            summed[test_id] += times
        return summed

    def _load(self) -> None:
        """Load the stored ids. An id is a place in a bitmap, so those of forgotten tests are used again."""
        taken = set()
        for test_id, *key, root in self._db.execute(f"SELECT id, {KEY_COLUMNS} FROM tests"):
            self._by_root[root][TestKey(*key)] = test_id
            taken.add(test_id)
        self._free = filterfalse(taken.__contains__, count(1))


def redacted_key(test: PlainKey) -> TestKey:
    """Return the key as it is stored, without its root."""
    suite, name, file, runner, within, project, in_log, _ = test
    return TestKey(_kept(suite), _kept(name), _kept(file), runner, _kept(within), _kept(project), in_log)


@lru_cache(maxsize=1024)  # a suite and a file come with each of their tests
def _kept(part: str) -> str:
    """Return one part of a key, redacted and cut to length. A parameter can be a secret."""
    return part and redact(part)[:MAX_NAME_LENGTH]

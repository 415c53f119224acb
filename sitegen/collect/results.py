"""A test report or a job's log as results, and how to count once what several of them tell."""

import hashlib
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field
from io import BufferedIOBase
from operator import itemgetter
from pathlib import PurePosixPath
from typing import IO, Literal, cast

from msgspec import structs

from sitegen import runners
from sitegen.collect.go_events import is_go_events
from sitegen.collect.reports import CaseCounts, read_report, tally
from sitegen.core.disabled import GATE_REPORT
from sitegen.model import FailedAttempts, PlainKey, Results
from sitegen.runners.names import TestKey, words
from sitegen.signatures.logs import read_log
from sitegen.text import decoded_blocks

Kind = Literal["junit", "trx", "go events", "log"]


@dataclass
class ResultFile:
    name: str
    kind: Kind
    digest: bytes
    results: Results
    counts: CaseCounts = field(default_factory=CaseCounts)
    is_from_gate: bool = False

    @property
    def is_report(self) -> bool:
        return self.kind != "log"


def load_report(file: IO[bytes], name: str, *, rerun: bool) -> ResultFile:
    kind: Kind = "go events" if is_go_events(file) else "junit"
    digest, suites = _digest(file), read_report(file)
    if suites and suites[0].suite.is_from_trx:
        kind = "trx"
    is_from_gate = any(named.suite.report.get("name") == GATE_REPORT for named in suites)
    return ResultFile(name, kind, digest, *tally(suites, rerun=rerun), is_from_gate)


def load_log(file: IO[bytes], name: str, *, failed: bool, every_report: bool = False) -> ResultFile:
    return ResultFile(
        name, "log", _digest(file), results_in_log(file, failed=failed, every_report=every_report)
    )


class JobReports:
    """Passes one job's reports on to `keep`, each run once.

    gotestsum writes a run as JUnit and as events, and `dotnet test` with two loggers as JUnit and as TRX.
    Bazel keeps a target's failed attempts in a folder, beside the report of its last.
    """

    def __init__(self, keep: Callable[[ResultFile], None]) -> None:
        self._keep = keep
        self._in_junit: set[str] = set()
        self._in_other_formats: list[ResultFile] = []
        self._attempts: list[ResultFile] = []
        self._not_passed: set[PlainKey | None] = set()

    def add(self, report: ResultFile) -> None:
        if report.kind != "junit":
            self._in_other_formats.append(report)
        elif PurePosixPath(report.name).parent.name == "test_attempts":
            self._attempts.append(report)
        else:
            self._not_passed.update(each.test for each in report.results.failed if not each.recovered)
            self._not_passed.update(report.results.skipped)
            self._in_junit.update(_suites_of(report))
            self._keep(report)

    def finish(self) -> None:
        for report in self._in_other_formats:
            if self._in_junit.isdisjoint(_suites_of(report)):
                self._keep(report)
        for report in self._attempts:
            report.results.failed = [
                structs.replace(each, recovered=True) if self._passed_in_the_end(each.test) else each
                for each in report.results.failed
            ]
            self._keep(report)
        for kept in (self._in_other_formats, self._attempts, self._in_junit, self._not_passed):
            kept.clear()

    def _passed_in_the_end(self, test: TestKey | None) -> bool:
        return test is not None and test.suite in self._in_junit and test not in self._not_passed


def results_in_log(file: IO[bytes], *, failed: bool, every_report: bool = False) -> Results:
    """Return a log's failures. It is no reliable list of what passed.

    `failed`: the job is known to have failed.
    `every_report`: also a test's later reports. Many only repeat the first, so they must not be counted.
    """
    log = read_log(decoded_blocks(file))
    results = Results(at=log.started_at, is_cut=log.is_cut)
    for each in log.tests:
        # A test that the log only names may be the one whose error was found elsewhere.
        text = log.excerpt.text if each.test == log.culprit else each.excerpt.text
        results.failed.append(FailedAttempts(each.test, text, recovered=each.recovered))
        if every_report and not each.recovered:
            results.failed += [FailedAttempts(each.test, report.text) for report in each.later_reports]
    has_culprit = any(not failure.recovered for failure in results.failed)
    if not has_culprit and (failed or log.has_error) and log.excerpt.text.strip():
        results.failed.append(FailedAttempts(None, log.excerpt.text))
    results.failed += [FailedAttempts(None, each.text) for each in log.later_errors if each != log.excerpt]
    return results


def without_reported(results: Results, names: Iterable[str]) -> Results:
    """Return a log's results without the tests of these names, which a report has counted already."""
    reported = set(map(words, names))
    fresh = [each for each in results.failed if not (each.test and is_reported(each.test, reported))]
    return structs.replace(results, failed=fresh)


def is_reported(logged: TestKey, reported: Container[tuple[str, ...]]) -> bool:
    """Return whether a log's test has the `words` of a reported name. Suites are spelled too variously to compare."""
    name = words(logged.name)
    # A report may keep the suites around a test out of its name.
    starts = range(len(name)) if runners.named(logged.runner).splits_names_freely else [0]
    return any(name[start:] in reported for start in starts)


def _suites_of(report: ResultFile) -> Iterable[str]:
    return map(itemgetter(0), report.results.order)


def _digest(file: IO[bytes]) -> bytes:
    """Return a digest of the content, and leave the file at its start."""
    checksum = hashlib.file_digest(cast(BufferedIOBase, file), "sha256")
    file.seek(0)
    return checksum.digest()[:16]

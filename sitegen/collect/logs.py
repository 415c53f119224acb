"""A job's log as results, for the many jobs that leave no test report."""

from collections.abc import Iterable
from operator import itemgetter
from typing import IO

from msgspec import structs

from sitegen import runners
from sitegen.model import FailedAttempts, Results
from sitegen.runners.names import TestKey, words
from sitegen.signatures.logs import read_log
from sitegen.text import decoded_blocks


def results_in_log(file: IO[bytes], *, failed: bool, every_report: bool = False) -> Results:
    """Only failures: a log is no reliable list of what passed. `failed`: the job is known to have failed.

    `every_report`: also a test's later reports. Many only repeat the first, so they must not be counted.
    """
    log = read_log(decoded_blocks(file))
    results = Results(at=log.started_at)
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
    """A log must not count again what a report has counted. Runners spell suites too differently to compare."""
    reported = set(map(words, names))

    def is_reported(test: TestKey) -> bool:
        """Outside Python, a report may keep the suites around a test out of its name."""
        name = words(test.name)
        starts = range(len(name)) if runners.named(test.runner).language in ("javascript", "") else [0]
        return any(name[start:] in reported for start in starts)

    fresh = [failure for failure in results.failed if not (failure.test and is_reported(failure.test))]
    return structs.replace(results, failed=fresh)


def suites_of(results: Results) -> set[str]:
    return set(map(itemgetter(0), results.order))

"""A job's log as results, for the many jobs that leave no test report."""

from typing import IO

from sitegen.model import FailedAttempts, Results
from sitegen.signatures.logs import read_log
from sitegen.text import decoded_blocks


def results_in_log(file: IO[bytes], *, failed: bool, with_tests: bool = True) -> Results:
    """Only failures: a log is no reliable list of what passed. `failed`: the job is known to have failed."""
    log = read_log(decoded_blocks(file))
    results = Results(at=log.started_at)
    for each in log.tests if with_tests else ():
        # A test that the log only names may be the one whose error was found elsewhere.
        text = log.excerpt.text if each.test == log.culprit else each.excerpt.text
        results.failed.append(FailedAttempts(each.test, text, recovered=each.recovered))
    has_culprit = any(not failure.recovered for failure in results.failed)
    if not has_culprit and (failed or log.has_error) and log.excerpt.text.strip():
        results.failed.append(FailedAttempts(None, log.excerpt.text))
    return results

"""The failures of known tests in pull requests and on other branches, whether synced or imported."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from sitegen.grammar import without_parameters
from sitegen.model import Job, RecordedFailure, Snapshot
from sitegen.report.catalogue import Catalogue, Test
from sitegen.report.catalogue.identity import Speaker
from sitegen.runners import TestKey, spelling_of
from sitegen.signatures import Analyser


class OffTrunkFailure(NamedTuple):
    test: Test
    job: Job
    headline: str
    pull: int | str | None  # its number or, failing that, its branch
    company: int  # how many tests failed in the job
    passed_when_rerun: bool
    failed_every_attempt: bool = False  # of two or more, as a flake seldom does


def off_trunk_failures(
    catalogue: Catalogue, snapshot: Snapshot, analyser: Analyser, jobs: Container[Job]
) -> Iterator[OffTrunkFailure]:
    found = [*_synced(catalogue, snapshot, jobs), *_imported(catalogue, snapshot, analyser, jobs)]
    attempts: dict[tuple[object, ...], set[int]] = defaultdict(set)
    for each in found:
        attempts[each.test, *each.job.task].add(each.job.attempt)
    for each in found:
        was_retried = len(attempts[each.test, *each.job.task]) > 1
        yield each._replace(failed_every_attempt=was_retried and not each.passed_when_rerun)


def _synced(catalogue: Catalogue, snapshot: Snapshot, jobs: Container[Job]) -> Iterator[OffTrunkFailure]:
    names = catalogue.names
    # A run has its pull request's number only while that is open.
    numbers = {each.source: each.job.pull for each in snapshot.pull_jobs if each.job.pull}
    for each in snapshot.pull_jobs:
        if each.job not in jobs:
            continue
        pull = each.job.pull or numbers.get(each.source) or each.source
        company = _company(key for key, _ in each.failures)
        for key, headline in each.failures:
            name = names.identities.test_for(spelling_of(key, names.checkout), Speaker.LOG)
            if test := catalogue.by_name.get(name):
                yield OffTrunkFailure(test, each.job, headline, pull, company, each.passed_when_rerun)


def _imported(
    catalogue: Catalogue, snapshot: Snapshot, analyser: Analyser, jobs: Container[Job]
) -> Iterator[OffTrunkFailure]:
    off_trunk = {n: each for n, each in snapshot.jobs.items() if not each.job.trunk and each.job in jobs}
    passes = defaultdict(list)
    for each in off_trunk.values():
        if each.passed:
            passes[each.job.task].append(each.passed)
    failures: list[tuple[int, RecordedFailure]] = [
        (failure.test_id, failure)
        for failure in snapshot.failures
        if failure.job_id in off_trunk and failure.test_id and not failure.recovered
    ]
    failed_in = defaultdict(list)
    for test_id, failure in failures:
        failed_in[failure.job_id].append(snapshot.tests[test_id])
    company = {job_id: _company(keys) for job_id, keys in failed_in.items()}
    headlines: dict[int | None, str] = {None: ""}  # by sample
    for test_id, failure in failures:
        if test := catalogue.by_name.get(catalogue.names.of_result[test_id]):
            if failure.sample_id and failure.sample_id not in headlines:
                analysis = analyser.analyse(snapshot.samples[failure.sample_id].text, test.full_name)
                headlines[failure.sample_id] = analysis.signatures[0].headline
            job = off_trunk[failure.job_id].job
            passed = any(test_id in each for each in passes[job.task])
            yield OffTrunkFailure(
                test, job, headlines[failure.sample_id], job.pull, company[failure.job_id], passed
            )


def _company(failed: Iterable[TestKey]) -> int:
    """A test's parameters fail together as a matter of course, so they count as one."""
    return len({(key.suite, without_parameters(key.name)) for key in failed})

"""What failures have cost lately: jobs, their minutes, and pull requests. No total counts a job twice."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator
from functools import cache
from statistics import median
from typing import NamedTuple

from sitegen.model import COST_WINDOW, Job, RecordedFailure, Snapshot
from sitegen.report.catalogue import Catalogue, Test
from sitegen.report.catalogue.identity import Origin
from sitegen.report.evidence import Evidence, Failure, Incident, SeenError, TestEvidence
from sitegen.report.evidence.thresholds import BRANCHES_LAG
from sitegen.runners import TestKey, spelling_of, unplaced
from sitegen.signatures import Analyser
from sitegen.text import day, listing, plural


class Cost(NamedTuple):
    """What some failures cost. A figure of None is unknown."""

    jobs: int | None = None
    minutes: float | None = None
    pulls: int | None = None
    is_half_read: bool = False  # some runs are unread, so each figure may be higher
    lacks_minutes: bool = False  # of some of its jobs
    lacks_pulls: bool = False
    weight: float = 0  # to rank by: its minutes, with a usual job's for those that are unknown

    @property
    def in_words(self) -> str:
        if not self.jobs:
            return "no failed job" + (" in the runs that were read" if self.is_half_read else "")

        def figure(count: int, noun: str, is_short: bool) -> str:
            return ("at least " if is_short and not self.is_half_read else "") + plural(count, noun)

        parts = [plural(self.jobs, "failed job")]
        if self.minutes is not None:
            parts.append(figure(max(round(self.minutes), 1), "CI minute", self.lacks_minutes))
        if self.pulls:
            parts.append(figure(self.pulls, "pull request", self.lacks_pulls))
        return ("at least " if self.is_half_read else "") + listing(parts)


class _Loss(NamedTuple):
    """One job that one test failed."""

    job: Job
    headline: str
    pull: int | str | None  # its number or, failing that, its branch
    incident: Incident | None = None


class Costs:
    def __init__(
        self, catalogue: Catalogue, evidence: Evidence, snapshot: Snapshot, analyser: Analyser, least: int
    ) -> None:
        """Find the jobs that each test cost. `least` failed tests in one job are a mass failure."""
        self._evidence = evidence
        self._in_ci = {test for test, test_evidence in evidence.by_test.items() if test_evidence.history.days}
        jobs = [each.job for each in snapshot.jobs.values()] + [each.job for each in snapshot.pull_jobs]
        # As every window does, it ends with the data, so that an old import still tells its story.
        self.until = max(
            filter(None, [snapshot.freshness.results_as_of, evidence.trunk.newest]), default=None
        )
        self._jobs = {
            job for job in jobs if self.until and self.until - job.at <= COST_WINDOW and not job.rerun
        }
        minutes = [job.minutes for job in self._jobs if job.minutes is not None]
        self._usual_minutes = median(minutes) if minutes else None
        self._knows_pulls = bool(snapshot.pulls_read) or any(
            job.pull or job.event == "pull_request" for job in self._jobs
        )
        unread = (run for run in snapshot.unread_runs if self.until and self.until - run.at <= COST_WINDOW)
        self._is_half_read = snapshot.pulls_read is False or not all(run.is_green for run in unread)

        self._losses: dict[Test, list[_Loss]] = defaultdict(list)
        for test in catalogue.tests:
            if test in self._in_ci and (on_trunk := list(self._on_trunk(test))):
                self._losses[test] = on_trunk
        flaky_errors = cache(lambda test: _flaky_errors(evidence.of(test)))
        for failure in _off_trunk_failures(catalogue, snapshot, analyser, self._jobs):
            incident = self._incident_behind(failure.test, failure.headline, failure.job)
            is_flake = failure.company < least and (
                failure.passed_when_rerun or failure.headline in flaky_errors(failure.test)
            )
            if self._is_lost(failure.job) and (incident or (is_flake and not failure.failed_every_attempt)):
                self._losses[failure.test].append(
                    _Loss(failure.job, failure.headline, failure.pull, incident)
                )
        self._of_incident: dict[Incident, list[_Loss]] = defaultdict(list)
        for loss in self._of(self._losses):
            if loss.incident:
                self._of_incident[loss.incident].append(loss)

    def of_tests(self, tests: Collection[Test], *, in_incidents: bool = False) -> Cost:
        if self._in_ci.isdisjoint(tests):
            return Cost()
        return self._total(loss for loss in self._of(tests) if bool(loss.incident) == in_incidents)

    def of_errors(
        self, errors: Collection[SeenError], platform: str | None = None, *, in_incidents: bool = False
    ) -> Cost:
        if self._in_ci.isdisjoint(error.test for error in errors):
            return Cost()
        losses = []
        for error in errors:
            if test_losses := self._losses.get(error.test):
                jobs = {failure.job for failure in error.failures}
                losses += [
                    loss
                    for loss in test_losses
                    if loss.job in jobs or loss.headline == error.signature.headline
                ]
        here = (loss for loss in losses if platform in (None, loss.job.platform))
        return self._total(loss for loss in here if bool(loss.incident) == in_incidents)

    def of_incident(self, incident: Incident) -> Cost:
        return self._total(self._of_incident.get(incident, ()))

    def summary_of_tests(self, tests: Collection[Test]) -> str:
        return self._summary(self.of_tests(tests), self.of_tests(tests, in_incidents=True))

    def summary_of_errors(self, errors: Collection[SeenError]) -> str:
        return self._summary(self.of_errors(errors), self.of_errors(errors, in_incidents=True))

    def _summary(self, cost: Cost, in_incidents: Cost) -> str:
        """Describe the cost in a few sentences, or return an empty string if it is unknown."""
        if cost.jobs is None or self.until is None:
            return ""
        sentences = [f"Cost in the {COST_WINDOW.days} days to {day(self.until)}: {cost.in_words}."]
        if unknown := [
            name
            for name, value in (("minutes", cost.minutes), ("pull requests", cost.pulls))
            if value is None and cost.jobs
        ]:
            sentences.append(f"The {listing(unknown)} are unknown.")
        if in_incidents.jobs:
            sentences.append(f"Incidents, counted apart: {in_incidents.in_words}.")
        return " ".join(sentences)

    def _of(self, tests: Iterable[Test]) -> Iterator[_Loss]:
        return (loss for test in tests for loss in self._losses.get(test, ()))

    def _total(self, losses: Iterable[_Loss]) -> Cost:
        if not self._jobs:
            return Cost()
        by_job = {loss.job.execution: loss for loss in losses}.values()
        known = [minutes for loss in by_job if (minutes := loss.job.minutes) is not None]
        untimed = len(by_job) - len(known)
        is_timed = bool(known) or (not by_job and self._usual_minutes is not None)
        pulls = {loss.pull for loss in by_job if loss.pull}
        lacks_pulls = any(not loss.pull and (loss.job.is_queued or not loss.job.trunk) for loss in by_job)
        return Cost(
            jobs=len(by_job),
            minutes=round(sum(known), 1) if is_timed else None,
            pulls=len(pulls) if pulls or (self._knows_pulls and not lacks_pulls) else None,
            is_half_read=self._is_half_read,
            lacks_minutes=bool(untimed),
            lacks_pulls=lacks_pulls,
            weight=sum(known) + untimed * (self._usual_minutes or 1),
        )

    def _on_trunk(self, test: Test) -> Iterator[_Loss]:
        evidence = self._evidence.of(test)
        incidents: dict[Failure, Incident] = {
            failure: incident for incident in evidence.incidents for failure in incident.failures[test]
        }
        for failure in evidence.history.failures:
            if failure.failed_the_job and self._is_lost(failure.job):
                yield _Loss(failure.job, "", failure.job.pull, incidents.get(failure))

    def _is_lost(self, job: Job) -> bool:
        """Return whether the job is in the window and did not succeed. It stays green if the gate forgives the test."""
        return job in self._jobs and job.conclusion != "success"

    def _incident_behind(self, test: Test, headline: str, job: Job) -> Incident | None:
        for incident in self._evidence.of(test).incidents:
            last = (incident.next_good or incident.jobs[-1]).at
            is_meanwhile = incident.began <= job.at and (incident.goes_on or job.at <= last + BRANCHES_LAG)
            if is_meanwhile and incident.cause and incident.cause.headline == headline:
                return incident
        return None


def _flaky_errors(evidence: TestEvidence) -> set[str]:
    """Return the headlines of the errors that the test flakes with on trunk, or that a trusted issue quotes."""
    quoted = {error.signature.headline for error in evidence.errors if error.is_quoted}
    return quoted | {streak.error for streak in evidence.streaks if streak.error and not streak.is_incident}


class _OffTrunkFailure(NamedTuple):
    test: Test
    job: Job
    headline: str
    pull: int | str | None  # its number or, failing that, its branch
    company: int  # how many tests failed in the job
    passed_when_rerun: bool
    failed_every_attempt: bool = False  # of two or more, as a flake seldom does


def _off_trunk_failures(
    catalogue: Catalogue, snapshot: Snapshot, analyser: Analyser, jobs: Container[Job]
) -> Iterator[_OffTrunkFailure]:
    found = [*_synced(catalogue, snapshot, jobs), *_imported(catalogue, snapshot, analyser, jobs)]
    attempts: dict[tuple[object, ...], set[int]] = defaultdict(set)
    for failure in found:
        attempts[failure.test, *failure.job.task].add(failure.job.attempt)
    for failure in found:
        was_retried = len(attempts[failure.test, *failure.job.task]) > 1
        yield failure._replace(failed_every_attempt=was_retried and not failure.passed_when_rerun)


def _synced(catalogue: Catalogue, snapshot: Snapshot, jobs: Container[Job]) -> Iterator[_OffTrunkFailure]:
    known = catalogue.known
    # A run has its pull request's number only while that is open.
    numbers = {pull_job.source: pull_job.job.pull for pull_job in snapshot.pull_jobs if pull_job.job.pull}
    for pull_job in snapshot.pull_jobs:
        if pull_job.job not in jobs:
            continue
        pull = pull_job.job.pull or numbers.get(pull_job.source) or pull_job.source
        company = _company(key for key, _ in pull_job.failures)
        for key, headline in pull_job.failures:
            name = known.test_for(spelling_of(key, known.checkout), Origin.LOG)
            if test := catalogue.by_id.get(name):
                yield _OffTrunkFailure(
                    test, pull_job.job, headline, pull, company, pull_job.passed_when_rerun
                )


def _imported(
    catalogue: Catalogue, snapshot: Snapshot, analyser: Analyser, jobs: Container[Job]
) -> Iterator[_OffTrunkFailure]:
    off_trunk = {
        n: recorded
        for n, recorded in snapshot.jobs.items()
        if not recorded.job.trunk and recorded.job in jobs
    }
    passes = defaultdict(list)
    for recorded in off_trunk.values():
        if recorded.passed:
            passes[recorded.job.task].append(recorded.passed)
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
        if test := catalogue.by_id.get(catalogue.known.of_result[test_id]):
            if failure.sample_id and failure.sample_id not in headlines:
                analysis = analyser.analyse(snapshot.samples[failure.sample_id].text, test.full_name)
                headlines[failure.sample_id] = analysis.signatures[0].headline
            job = off_trunk[failure.job_id].job
            passed = any(test_id in test_set for test_set in passes[job.task])
            yield _OffTrunkFailure(
                test, job, headlines[failure.sample_id], job.pull, company[failure.job_id], passed
            )


def _company(failed: Iterable[TestKey]) -> int:
    """Return how many functions failed. The cases of one fail together as a matter of course."""
    return len({unplaced(key).id.function for key in failed})

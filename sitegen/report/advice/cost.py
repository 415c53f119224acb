"""What failures have cost lately: jobs, their minutes, and pull requests. No total counts a job twice."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from statistics import median
from typing import NamedTuple

from sitegen.conventions.parsing import Parsed
from sitegen.model import COST_WINDOW, Job, PullJob, Snapshot
from sitegen.report.catalogue import Catalogue, Test
from sitegen.report.catalogue.identity import Origin
from sitegen.report.evidence import Evidence, Failure, Incident, SeenError, TestEvidence
from sitegen.report.evidence.thresholds import BRANCHES_LAG
from sitegen.runners import spelled, spelling_of, unplaced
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
        self,
        catalogue: Catalogue,
        evidence: Evidence,
        snapshot: Snapshot,
        parsed: Parsed,
        analyser: Analyser,
        least: int,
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
        off_trunk = [each for each in _off_trunk(snapshot, analyser, parsed) if self._is_lost(each.job)]
        for test, loss in self._in_pulls(off_trunk, catalogue, least):
            self._losses[test].append(loss)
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

    def of_one_job(self, failures: Collection[Failure], weight: float) -> float:
        """Return what these failures have cost for each job of trunk that they hit. `weight` is their whole cost.

        That has their pull requests in it, and is nothing if a retry or the gate always saves the job.
        """
        if lately := {failure.job for failure in failures} & self._jobs:
            return weight / len(lately)
        lost = sum(each.turned_the_job_red for each in failures)
        return (self._usual_minutes or 1) * lost / len(failures)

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
        opening = f"Cost in the {COST_WINDOW.days} days to {day(self.until)}"
        if in_incidents.jobs and not cost.jobs:
            return f"{opening}: {in_incidents.in_words}, all in incidents."
        sentences = [f"{opening}: {cost.in_words}."]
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
        for failure in evidence.history.failures:
            if failure.failed_the_job and self._is_lost(failure.job):
                yield _Loss(failure.job, "", failure.job.pull, evidence.incident_of.get(failure))

    def _in_pulls(
        self, jobs: list[PullJob], catalogue: Catalogue, least: int
    ) -> Iterator[tuple[Test, _Loss]]:
        """Yield the failures that were not the pull request's own fault."""
        known, flaky_errors = catalogue.known, cache(lambda test: _flaky_errors(self._evidence.of(test)))
        # A run has its pull request's number only while that is open.
        numbers = {each.source: each.job.pull for each in jobs if each.source and each.job.pull}
        attempts = Counter((each.job.task, key) for each in jobs for key, _ in each.failures)
        for each in jobs:
            job, pull = each.job, each.job.pull or numbers.get(each.source) or each.source
            is_mass = len({unplaced(key).id.function for key, _ in each.failures}) >= least
            for key, headline in each.failures:
                if test := catalogue.by_id.get(known.test_for(spelling_of(key, known.checkout), Origin.LOG)):
                    incident = self._incident_behind(test, headline, job)
                    # A flake seldom fails every attempt.
                    is_usual = headline in flaky_errors(test) and attempts[job.task, key] == 1
                    if incident or (not is_mass and (each.passed_when_rerun or is_usual)):
                        yield test, _Loss(job, headline, pull, incident)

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
    return quoted | {
        streak.headline for streak in evidence.streaks if streak.cause and not streak.is_incident
    }


def _off_trunk(snapshot: Snapshot, analyser: Analyser, parsed: Parsed) -> list[PullJob]:
    """Return the failed jobs of pull requests that a sync has read, and the imported ones in the same form."""
    failed: dict[int, dict[int, str]] = defaultdict(dict)  # in each job, each test's headline
    for job_id, test_id, sample_id, _, recovered, *_ in snapshot.failures:
        if test_id and not recovered and not snapshot.jobs[job_id].job.trunk:
            analysis = sample_id and analyser.in_test(
                parsed.sample(sample_id), spelled(snapshot.tests[test_id])
            )
            failed[job_id][test_id] = analysis.signatures[0].headline if analysis else ""
    passed: dict[tuple[str, ...], int] = defaultdict(int)
    for recorded in snapshot.jobs.values():
        if not recorded.job.trunk:
            passed[recorded.job.task] |= int(recorded.passed or 0)
    jobs = list(snapshot.pull_jobs)
    for job_id, headlines in failed.items():
        job, failures = (
            snapshot.jobs[job_id].job,
            [(snapshot.tests[n], text) for n, text in headlines.items()],
        )
        jobs.append(PullJob(job, "", tuple(failures), all(passed[job.task] >> n & 1 for n in headlines)))
    return jobs

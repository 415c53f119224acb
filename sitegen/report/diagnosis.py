"""Which of a pull request's failures are its own. When in doubt, a failure is not excused."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from itertools import groupby
from typing import NamedTuple, get_args

from sitegen.grammar import fixed_issues
from sitegen.model import (
    Blame,
    Diagnosis,
    FailedAttempts,
    FailureDiagnosis,
    Job,
    JobDiagnosis,
    PullRequest,
    Results,
    TestKey,
)
from sitegen.report.assembly import Report
from sitegen.report.entities import Test
from sitegen.report.identity import modules_fit
from sitegen.report.lanes import without_shard
from sitegen.report.names import TestName, spelling_in_report
from sitegen.signatures import Signature
from sitegen.signatures.failing_tests import spelled
from sitegen.text import day, plural, shorten

_NEAR = timedelta(hours=24)
_LOOK_BACK = timedelta(days=14)
_GRAVEST_FIRST = get_args(Blame)


class _Opinion(NamedTuple):
    verdict: Blame
    reason: str
    evidence: tuple[str, ...] = ()


class _TrunkJob(NamedTuple):
    job: Job
    shows_it: bool
    recovered: bool


def diagnose(pull: PullRequest, report: Report) -> Diagnosis:
    doctor = _Doctor(pull, report)
    jobs = sorted(
        (doctor.job(*failed) for failed in pull.failed),
        key=lambda j: (_GRAVEST_FIRST.index(j.verdict), j.name),
    )
    return Diagnosis(pull.number, pull.title, pull.url, pull.commit, report.now, tuple(jobs), pull.pending)


class _Doctor:
    def __init__(self, pull: PullRequest, report: Report) -> None:
        self._pull, self._report, self._snapshot = pull, report, report.snapshot
        self._claimed = {
            n for text in pull.texts for n in fixed_issues(text, report.snapshot.repository.name)
        }
        self._trunk: dict[str, list[tuple[int, Job]]] = defaultdict(list)
        for job_id, each in report.snapshot.jobs.items():
            if each.job.trunk and not each.job.rerun and each.job.conclusion != "cancelled":
                self._trunk[without_shard(each.job.name)].append((job_id, each.job))
        self._failures = defaultdict(list)
        for failure in report.snapshot.failures:
            self._failures[failure.job_id].append(failure)
        self._base_time = next((e.job.at for e in report.jobs.all if e.job.commit == pull.merge_base), None)

    def job(self, job: Job, results: Results | None) -> JobDiagnosis:
        failures = [failure for failure in results.failed if not failure.recovered] if results else []
        unstable, found = self._unstable(job), []
        for failure in failures:
            test = spelled(failure.test) if failure.test else None
            for signature in self._signatures(failure.text, failure.test, job):
                verdict, reason, urls = unstable or self._opinion(job, failure, signature)
                line = shorten(signature.plain_line, 400)
                found.append(
                    FailureDiagnosis(
                        test, verdict, signature.headline, line, reason, tuple(filter(None, urls))
                    )
                )
        if not found:
            verdict, reason, urls = unstable or _Opinion("unknown", "It left no log.")
            found.append(FailureDiagnosis(None, verdict, "", "", reason, urls))
        # One new failure among known ones makes the job new.
        found.sort(key=lambda each: _GRAVEST_FIRST.index(each.verdict))
        worst = found[0]
        return JobDiagnosis(job.name, worst.verdict, worst.headline, worst.reason, job.url, tuple(found))

    def _signatures(self, text: str, test: TestKey | None, job: Job) -> Sequence[Signature]:
        """A test has one cause. A compiler or a linter lists errors, and any of them may be new."""
        analysis = self._report.analyser.analyse(text, spelled(test) if test else "", without_shard(job.name))
        return analysis.signatures[:1] if test else analysis.signatures

    def _unstable(self, job: Job) -> _Opinion | None:
        """An issue names a workflow, a job in it, or one configuration of that job, without shards."""
        names = [f"{job.workflow} / {job.name}", job.name]
        names += [re.sub(r",[^()]*\)$", ")", name) for name in names] + [
            name.partition(" (")[0] for name in names
        ]
        for ticket in self._report.tickets:
            listed = f"{ticket.reading.job} / "
            if ticket.job_status == "unstable" and any(f"{name} / ".startswith(listed) for name in names):
                return _Opinion(
                    "unstable", f"#{ticket.number} marks this job as unstable.", (ticket.issue.url,)
                )
        return None

    def _opinion(self, job: Job, failure: FailedAttempts, signature: Signature) -> _Opinion:
        name = spelling_in_report(failure.test).name if failure.test else None
        tests = [test for test in self._report.tests if name and _is_same_test(name, test.id)]
        if claimed := sorted(self._claimed.intersection(n for test in tests for n in test.issue_numbers)):
            return _Opinion(
                "new", f"This pull request says that it fixes #{claimed[0]}, but the test still fails."
            )
        if signature.is_infrastructure:
            return _Opinion("flaky", "The infrastructure failed, not the code. Run the job again.")
        trunk = self._on_trunk(job, failure.test, name, signature)
        at_base = [each for each in trunk if each.job.commit == self._pull.merge_base]
        if at_base and _is_settled(at_base):
            return _upstream(trunk, at_base[-1], "at the merge base")
        if known := _known_flaky(tests, signature) or _on_and_off(trunk):
            return known
        shown = [each for each in trunk if each.shows_it]
        near = [each for each in shown if self._base_time and abs(each.job.at - self._base_time) <= _NEAR]
        # CI tests a merge with trunk's tip, so what broke there since counts. What was mended before the base does not.
        if still := [each for each in trunk[-1:] if each.shows_it] or (near if not at_base else []):
            return _upstream(trunk, still[-1], "on trunk")
        if not trunk or (at_base and not self._is_explained(at_base[-1].job)):
            return _Opinion("unknown", "Trunk has no readable run of this job to compare with.")
        where = (
            "at the merge base" if at_base else f"in this job's {plural(len(trunk), 'recent run')} on trunk"
        )
        return _Opinion("new", f"This failure does not occur {where}.", ((at_base or trunk)[-1].job.url,))

    def _on_trunk(
        self, job: Job, test: TestKey | None, name: TestName | None, signature: Signature
    ) -> list[_TrunkJob]:
        """The same job's runs, oldest first, and whether each has this failure."""
        since = min(self._report.now, self._base_time or self._report.now) - _LOOK_BACK
        verdicts: dict[int, bool] = {}
        runs = []
        for job_id, each in self._runs_of(job):
            failures = self._failures.get(job_id, ())
            died_outside_tests = failures and not any(failure.test_id for failure in failures)
            if each.at < since or (test and died_outside_tests):  # it may never have reached the test
                continue
            same = []
            for failure in failures:
                other = (
                    spelling_in_report(self._snapshot.tests[failure.test_id]).name
                    if failure.test_id
                    else None
                )
                if failure.sample_id and (_is_same_test(name, other) if name and other else name is other):
                    if failure.sample_id not in verdicts:
                        text = self._snapshot.samples[failure.sample_id].text
                        others = self._signatures(text, test, job)
                        verdicts[failure.sample_id] = any(_is_alike(signature, one) for one in others)
                    if verdicts[failure.sample_id]:
                        same.append(failure)
            runs.append(_TrunkJob(each, bool(same), any(failure.recovered for failure in same)))
        # Of several shards in one attempt, the one with the failure speaks for all.
        by_attempt = {
            (r.job.run or r.job.key, r.job.attempt): r for r in sorted(runs, key=lambda r: r.shows_it)
        }
        return sorted(by_attempt.values(), key=lambda run: (run.job.at, run.job.attempt))

    def _runs_of(self, job: Job) -> list[tuple[int, Job]]:
        """In its own workflow. Some projects test trunk in another one, with jobs of the same names."""
        namesakes = self._trunk.get(without_shard(job.name), [])
        return [run for run in namesakes if run[1].workflow == job.workflow] or namesakes

    def _is_explained(self, job: Job) -> bool:
        ids = [job_id for job_id, each in self._trunk[without_shard(job.name)] if each.key == job.key]
        return job.conclusion not in ("failure", "timed_out") or bool(self._failures.get(ids[0]))


def _is_same_test(one: TestName, other: TestName) -> bool:
    return one[:2] == other[:2] and (
        modules_fit(one.module, other.module) or modules_fit(other.module, one.module)
    )


def _is_alike(one: Signature, other: Signature) -> bool:
    """For one test. A log and a report may hold different frames, which a generic id depends on."""
    return one.id == other.id or (one.is_generic and one.scope_is_test and one.headline == other.headline)


def _is_settled(attempts: list[_TrunkJob]) -> bool:
    return all(each.shows_it and not each.recovered for each in attempts)


def _known_flaky(tests: list[Test], signature: Signature) -> _Opinion | None:
    for test in tests:
        sightings = [each for each in test.sightings if _is_alike(signature, each.cause.signature)]
        if sightings and test.status == "disabled":
            urls = tuple(ticket.issue.url for ticket in test.current_tickets)
            return _Opinion("flaky", "This test is disabled for this very error.", urls)
        if sightings and sightings[0].failures and test.verdict.kind == "flaky":
            urls = tuple(failure.job.url for failure in sightings[0].failures[-3:])
            return _Opinion(
                "flaky", f"This test is flaky on trunk, with this error. {test.verdict.evidence}", urls
            )
    return None


def _on_and_off(trunk: list[_TrunkJob]) -> _Opinion | None:
    """One long spell is a breakage. Several spells, a retry that passed, or one lone failure is flakiness."""
    spells = [list(runs) for shows_it, runs in groupby(trunk, key=lambda each: each.shows_it) if shows_it]
    shown = [each for spell in spells for each in spell]
    is_lone = len(shown) == 1 and shown[0] is not trunk[-1]
    if len(spells) > 1 or is_lone or any(each.recovered for each in shown):
        reason = f"This failure comes and goes on trunk: {len(shown)} of this job's {len(trunk)} runs had it."
        return _Opinion("flaky", reason, tuple(each.job.url for each in shown[-3:]))
    return None


def _upstream(trunk: list[_TrunkJob], seen: _TrunkJob, where: str) -> _Opinion:
    start = trunk.index(seen)
    while start and trunk[start - 1].shows_it:
        start -= 1
    first = trunk[start].job
    advice = (
        "Trunk still has it, so a rebase will not help." if trunk[-1].shows_it else "Trunk is mended: rebase."
    )
    since = f"{first.commit[:7]} ({day(first.at)})" if first.commit else day(first.at)
    return _Opinion("upstream", f"It fails alike {where}, and has since {since}. {advice}", (seen.job.url,))

"""Which of a pull request's failures are its own. When in doubt, a failure is not excused."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cache
from itertools import groupby
from typing import NamedTuple, get_args

from sitegen import model
from sitegen.conventions.platforms import without_shard
from sitegen.grammar import fixed_issues
from sitegen.model import Diagnosis, FailureDiagnosis, Job, JobDiagnosis, PullRequest, PullVerdict
from sitegen.report.catalogue import Catalogue, Test
from sitegen.report.catalogue.identity import Speaker
from sitegen.report.evidence import Evidence, TestEvidence
from sitegen.runners import TestKey, TestName, spelled, spelling_of
from sitegen.signatures import Analyser, Signature
from sitegen.text import day, plural, shorten

_NEAR = timedelta(hours=24)
_LOOK_BACK = timedelta(days=14)
_GRAVEST_FIRST = get_args(PullVerdict)


class _Opinion(NamedTuple):
    verdict: PullVerdict
    reason: str
    evidence: tuple[str, ...] = ()


class _TrunkJob(NamedTuple):
    job: Job
    shows_it: bool
    recovered: bool


def diagnose(
    pull: PullRequest, catalogue: Catalogue, evidence: Evidence, analyser: Analyser, now: datetime
) -> Diagnosis:
    comparison = _TrunkComparison(pull, catalogue, evidence, analyser, now)
    jobs = [comparison.of_job(job, results) for job, results in pull.failed]
    jobs.sort(key=lambda job: (_GRAVEST_FIRST.index(job.verdict), job.name))
    return Diagnosis(pull.number, pull.title, pull.url, pull.commit, now, tuple(jobs), pull.pending)


class _TrunkComparison:
    def __init__(
        self, pull: PullRequest, catalogue: Catalogue, evidence: Evidence, analyser: Analyser, now: datetime
    ) -> None:
        self._catalogue, self._evidence, self._trunk = catalogue, evidence, evidence.trunk
        self._analyser, self._merge_base = analyser, pull.merge_base
        self._claimed = {n for text in pull.texts for n in fixed_issues(text, catalogue.repository.name)}
        self._by_name: dict[str, list[Job]] = defaultdict(list)
        for job in self._trunk.jobs:
            if not job.rerun and job.conclusion != "cancelled":
                self._by_name[without_shard(job.name)].append(job)
        self._base_time = next((job.at for job in self._trunk.jobs if job.commit == pull.merge_base), None)
        self._since = min(now, self._base_time or now) - _LOOK_BACK

    def of_job(self, job: Job, results: model.Results | None) -> JobDiagnosis:
        failures = [failure for failure in results.failed if not failure.recovered] if results else []
        unstable, found = self._unstable(job), []
        for failure in failures:
            test = spelled(failure.test) if failure.test else None
            key = failure.test._replace(root=results.root) if failure.test and results else None
            for signature in self._signatures(failure.text, failure.test, job):
                verdict, reason, urls = unstable or self._opinion(job, key, signature)
                line, urls = shorten(signature.plain_line, 400), tuple(filter(None, urls))
                found.append(FailureDiagnosis(test, verdict, signature.headline, line, reason, urls))
        if not found:
            verdict, reason, urls = unstable or _Opinion("unknown", "It left no log.")
            found.append(FailureDiagnosis(None, verdict, "", "", reason, urls))
        # One new failure among known ones makes the job new.
        found.sort(key=lambda each: _GRAVEST_FIRST.index(each.verdict))
        worst = found[0]
        return JobDiagnosis(job.name, worst.verdict, worst.headline, worst.reason, job.url, tuple(found))

    def _signatures(self, text: str, test: TestKey | None, job: Job) -> Sequence[Signature]:
        """A test has one cause. A compiler or a linter lists errors, and any of them may be new."""
        analysis = self._analyser.analyse(text, spelled(test) if test else "", without_shard(job.name))
        return analysis.signatures[:1] if test else analysis.signatures

    def _unstable(self, job: Job) -> _Opinion | None:
        """An issue names a workflow, a job in it, or one configuration of that job, without shards."""
        names = []
        for name in (f"{job.workflow} / {job.name}", job.name):
            names += [name, re.sub(r",[^()]*\)$", ")", name), name.partition(" (")[0]]
        for issue in self._catalogue.issues:
            listed = f"{issue.parsed.job} / "
            if issue.job_status == "unstable" and any(f"{name} / ".startswith(listed) for name in names):
                return _Opinion("unstable", f"#{issue.number} marks this job as unstable.", (issue.url,))
        return None

    def _opinion(self, job: Job, key: TestKey | None, signature: Signature) -> _Opinion:
        names = self._tests_called(key, job) if key else []
        tests = [self._catalogue.by_name[name] for name in names if name in self._catalogue.by_name]
        if claimed := self._claimed.intersection(n for test in tests for n in test.issue_numbers):
            reason = f"This pull request says that it fixes #{min(claimed)}, but the test still fails."
            return _Opinion("new", reason)
        if signature.is_infrastructure:
            return _Opinion("flaky", "The infrastructure failed, not the code. Run the job again.")
        if sum(map(self._is_reported, names)) > 1:
            reason = "Several tests have this name, and the log does not say which of them failed."
            return _Opinion("unknown", reason)
        return self._by_trunk(self._on_trunk(job, key, names, signature), tests, signature)

    def _tests_called(self, key: TestKey, job: Job) -> list[TestName]:
        """The known tests that a log may mean. Of namesakes, those that this job runs on trunk."""
        names = self._catalogue.names
        spelling = spelling_of(key, names.checkout)
        found = names.identities.fitting(spelling, Speaker.LOG)
        if names.identities.knows(spelling):
            own = names.identities.of(spelling)
            # A runner in another folder writes the same path.
            roots = {name: names.identities.tests[name].spelling.root for name in (own, *found)}
            found = [name for name, root in roots.items() if name == own or root != roots[own]]
        in_job = (
            [name for name in found if self._trunk.ran(name, self._runs_of(job))] if len(found) > 1 else []
        )
        return in_job or found

    def _is_reported(self, name: TestName) -> bool:
        return self._catalogue.names.identities.tests[name].speaker is Speaker.REPORT

    def _by_trunk(self, trunk: list[_TrunkJob], tests: list[Test], signature: Signature) -> _Opinion:
        at_base = [each for each in trunk if each.job.commit == self._merge_base]
        if at_base and all(each.shows_it and not each.recovered for each in at_base):
            return _upstream(trunk, at_base[-1], "at the merge base")
        if known := _known_flaky(list(map(self._evidence.of, tests)), signature) or _on_and_off(trunk):
            return known
        # CI tests a merge with trunk's tip, so what broke there since counts. What was mended before the base does not.
        if trunk and trunk[-1].shows_it:
            return _upstream(trunk, trunk[-1], "on trunk")
        near = [each for each in trunk if each.shows_it and self._is_near_base(each.job)]
        if near and not at_base:
            return _upstream(trunk, near[-1], "on trunk")
        if not trunk or (at_base and self._failed_unread(at_base[-1].job)):
            return _Opinion("unknown", "Trunk has no readable run of this job to compare with.")
        if at_base:
            return _Opinion("new", "This failure does not occur at the merge base.", (at_base[-1].job.url,))
        reason = f"This failure does not occur in this job's {plural(len(trunk), 'recent run')} on trunk."
        return _Opinion("new", reason, (trunk[-1].job.url,))

    def _on_trunk(
        self, job: Job, key: TestKey | None, names: list[TestName], signature: Signature
    ) -> list[_TrunkJob]:
        """The same job's runs, oldest first, and whether each has this failure."""

        @cache
        def has_signature(sample_id: int) -> bool:
            text, _ = self._trunk.sample(sample_id)
            return any(_is_alike(signature, other) for other in self._signatures(text, key, job))

        def is_same(failure: model.RecordedFailure) -> bool:
            other = self._trunk.test_of(failure)
            in_same_test = other in names if key else other is None
            if key and key.project and failure.test_id:
                in_same_test &= self._catalogue.names.keys[failure.test_id].project in ("", key.project)
            return in_same_test and failure.sample_id is not None and has_signature(failure.sample_id)

        runs = []
        for each in self._runs_of(job):
            failures = self._trunk.failures_in(each)
            died_outside_tests = failures and not self._trunk.names_failed_tests(each)
            if each.at < self._since or (key and died_outside_tests):  # it may never have reached the test
                continue
            same = list(filter(is_same, failures))
            runs.append(_TrunkJob(each, bool(same), any(failure.recovered for failure in same)))
        # Of several shards in one attempt, the one with the failure speaks for all.
        runs.sort(key=lambda run: run.shows_it)
        by_attempt = {(run.job.run or run.job.key, run.job.attempt): run for run in runs}
        return sorted(by_attempt.values(), key=lambda run: (run.job.at, run.job.attempt))

    def _runs_of(self, job: Job) -> list[Job]:
        """In its own workflow. Some projects test trunk in another one, with jobs of the same names."""
        namesakes = self._by_name.get(without_shard(job.name), [])
        return [each for each in namesakes if each.workflow == job.workflow] or namesakes

    def _is_near_base(self, job: Job) -> bool:
        return self._base_time is not None and abs(job.at - self._base_time) <= _NEAR

    def _failed_unread(self, job: Job) -> bool:
        return job.conclusion in ("failure", "timed_out") and not self._trunk.failures_in(job)


def _is_alike(one: Signature, other: Signature) -> bool:
    """For one test. A log and a report may hold different frames, which a generic id depends on."""
    if one.is_only_a_kind or other.is_only_a_kind:
        return one.scope_is_test and one.headline.partition(":")[0] == other.headline.partition(":")[0]
    return one.id == other.id or (one.is_generic and one.scope_is_test and one.headline == other.headline)


def _known_flaky(tests: list[TestEvidence], signature: Signature) -> _Opinion | None:
    for seen in tests:
        errors = [error for error in seen.errors if _is_alike(signature, error.signature)]
        if errors and seen.test.status == "disabled":
            urls = tuple(issue.url for issue in seen.test.current_issues)
            return _Opinion("flaky", "This test is disabled for this very error.", urls)
        if errors and errors[0].failures and seen.verdict.kind == "flaky":
            reason = f"This test is flaky on trunk, with this error. {seen.verdict.evidence}"
            return _Opinion("flaky", reason, tuple(failure.job.url for failure in errors[0].failures[-3:]))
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
    advice = "Trunk is mended: rebase."
    if trunk[-1].shows_it:
        advice = "Trunk still has it, so a rebase will not help."
    since = f"{first.commit[:7]} ({day(first.at)})" if first.commit else day(first.at)
    return _Opinion("upstream", f"It fails alike {where}, and has since {since}. {advice}", (seen.job.url,))

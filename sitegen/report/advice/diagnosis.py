"""Which of a pull request's failures are its own. When in doubt, a failure is not excused."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cache
from typing import get_args

from sitegen import model
from sitegen.conventions.platforms import without_shard
from sitegen.grammar import fixed_issues
from sitegen.model import Diagnosis, FailureDiagnosis, Job, JobDiagnosis, PullRequest, PullVerdict
from sitegen.report.advice.precedents import (
    Opinion,
    TrunkRun,
    broken_trunk,
    comes_and_goes,
    is_alike,
    known_flake,
)
from sitegen.report.catalogue import Catalogue
from sitegen.report.catalogue.identity import Speaker
from sitegen.report.evidence import Evidence, TestEvidence
from sitegen.runners import TestKey, TestName, spelled, spelling_of
from sitegen.signatures import Analyser, Signature
from sitegen.signatures.complaints import complaints_in
from sitegen.text import day, plural, shorten

_LOOK_BACK = timedelta(days=14)
_GRAVEST_FIRST = get_args(PullVerdict)


def diagnose(
    pull: PullRequest, catalogue: Catalogue, evidence: Evidence, analyser: Analyser, now: datetime
) -> Diagnosis:
    comparison = _TrunkComparison(pull, catalogue, evidence, analyser, now)
    jobs = [comparison.of_job(job, results) for job, results in pull.failed]
    jobs.sort(key=lambda job: (_GRAVEST_FIRST.index(job.verdict), job.name))
    return Diagnosis(pull.number, pull.title, pull.url, pull.commit, now, tuple(jobs), pull.pending)


def _key_of(failure: model.FailedAttempts, results: model.Results) -> TestKey | None:
    return failure.test._replace(root=results.root) if failure.test else None


class _TrunkComparison:
    def __init__(
        self, pull: PullRequest, catalogue: Catalogue, evidence: Evidence, analyser: Analyser, now: datetime
    ) -> None:
        self._catalogue, self._evidence, self._trunk = catalogue, evidence, evidence.trunk
        self._analyser, self._merge_base = analyser, pull.merge_base
        self._claimed = {n for text in pull.texts for n in fixed_issues(text, catalogue.repository.name)}
        self._by_name: dict[str, list[Job]] = defaultdict(list)
        for job in self._trunk.jobs:
            is_on_trunk = not job.is_queued or job.commit == pull.merge_base
            if is_on_trunk and not job.rerun and job.conclusion != "cancelled":
                self._by_name[without_shard(job.name)].append(job)
        self._base_time = next((job.at for job in self._trunk.jobs if job.commit == pull.merge_base), None)
        self._since = min(now, self._base_time or now) - _LOOK_BACK
        self._jobs_failed = Counter(
            test
            for results in (*(results for _, results in pull.failed), *pull.earlier)
            if results
            for test in {_key_of(each, results) for each in results.failed if not each.recovered}
        )

    def of_job(self, job: Job, results: model.Results | None) -> JobDiagnosis:
        failures = [failure for failure in results.failed if not failure.recovered] if results else []
        unstable, found, seen = self._unstable(job), [], set()
        for failure in failures:
            test = spelled(failure.test) if failure.test else None
            key = _key_of(failure, results) if results else None
            for signature in self._signatures(failure.text, failure.test, job):
                # A later report of a test may only repeat the first, or name it in a summary.
                if key in seen and not signature.trace.groups:
                    continue
                verdict, reason, urls = unstable or self._opinion(job, key, signature, failure.text)
                line, urls = shorten(signature.plain_line, 400), tuple(filter(None, urls))
                found.append(FailureDiagnosis(test, verdict, signature.headline, line, reason, urls))
            if key:
                seen.add(key)
        found = list({(each.test, each.headline, each.verdict): each for each in found}.values())
        is_excused = all(each.test and each.verdict in ("flaky", "upstream") for each in found)
        if found and is_excused and job.conclusion in ("cancelled", "timed_out"):
            reason = "It was stopped before it finished, which its known failures do not explain."
            found.append(FailureDiagnosis(None, "unknown", "", "", reason, ()))
        if not found:
            verdict, reason, urls = unstable or Opinion("unknown", "It left no log.")
            found.append(FailureDiagnosis(None, verdict, "", "", reason, urls))
        # One new failure among known ones makes the job new.
        found.sort(key=lambda each: _GRAVEST_FIRST.index(each.verdict))
        worst = found[0]
        return JobDiagnosis(job.name, worst.verdict, worst.headline, worst.reason, job.url, tuple(found))

    def _signatures(self, text: str, test: TestKey | None, job: Job) -> Sequence[Signature]:
        """A test has one cause. A compiler or a linter lists errors, and any of them may be new."""
        analysis = self._analyser.analyse(text, spelled(test) if test else "", without_shard(job.name))
        return analysis.signatures[:1] if test else analysis.signatures

    def _unstable(self, job: Job) -> Opinion | None:
        """An issue names a workflow, a job in it, or one configuration of that job, without shards."""
        names = []
        for name in (f"{job.workflow} / {job.name}", job.name):
            names += [name, re.sub(r",[^()]*\)$", ")", name), name.partition(" (")[0]]
        for issue in self._catalogue.issues:
            listed = f"{issue.parsed.job} / "
            if issue.job_status == "unstable" and any(f"{name} / ".startswith(listed) for name in names):
                return Opinion("unstable", f"#{issue.number} marks this job as unstable.", (issue.url,))
        return None

    def _opinion(self, job: Job, key: TestKey | None, signature: Signature, text: str) -> Opinion:
        names = self._tests_called(key, job) if key else []
        tests = [self._catalogue.by_name[name] for name in names if name in self._catalogue.by_name]
        if claimed := self._claimed.intersection(n for test in tests for n in test.issue_numbers):
            reason = f"This pull request says that it fixes #{min(claimed)}, but the test still fails."
            return Opinion("new", reason)
        if signature.origin == "outside":
            return Opinion("flaky", "The infrastructure failed, not the code. Run the job again.")
        if sum(map(self._is_reported, names)) > 1:
            reason = "Several tests have this name, and the log does not say which of them failed."
            return Opinion("unknown", reason)
        runs = self._on_trunk(job, key, names, signature, text)
        flaky = comes_and_goes(runs) if key is None else None
        for seen in map(self._evidence.of, tests):
            if key and not self._is_broken_in(runs, seen):
                jobs_failed = self._jobs_failed[key]
                flaky = flaky or known_flake(seen, signature, job, jobs_failed, self._since, self._evidence)
        return flaky or broken_trunk(runs, self._merge_base, self._base_time, job) or self._not_excused(runs)

    def _is_broken_in(self, runs: list[TrunkRun], seen: TestEvidence) -> bool:
        """A flaky test can break too: at the merge base, or at trunk's tip."""
        spells = (spell for spell in seen.spells if spell.is_incident and not spell.is_proven)
        broken = {failure.job for spell in spells for failure in spell.failures}
        wanted = [run for run in runs if run.job.commit == self._merge_base] + runs[-1:]
        return any(run.shows_it and run.job in broken for run in wanted)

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

    def _not_excused(self, runs: list[TrunkRun]) -> Opinion:
        at_base = [run for run in runs if run.job.commit == self._merge_base]
        if not runs or (at_base and self._failed_unread(at_base[-1].job)):
            return Opinion("unknown", "Trunk has no readable run of this job to compare with.")
        if shown := [run.job for run in runs if run.shows_it]:
            reason = (
                f"Trunk had this failure on {day(shown[-1].at)}, but has been mended, and nothing shows it to be "
                "flaky. This pull request may bring the same bug back."
            )
            return Opinion("new", reason, (shown[-1].url,))
        if at_base:
            return Opinion("new", "This failure does not occur at the merge base.", (at_base[-1].job.url,))
        reason = f"This failure does not occur in this job's {plural(len(runs), 'recent run')} on trunk."
        return Opinion("new", reason, (runs[-1].job.url,))

    def _on_trunk(
        self, job: Job, key: TestKey | None, names: list[TestName], signature: Signature, text: str
    ) -> list[TrunkRun]:
        """The same job's runs, oldest first, and whether each has this failure."""
        # A linter's last line, or the message of one error, is the same whoever has added to its list.
        complaints = Counter[str]() if key else complaints_in(text)

        @cache
        def has_signature(sample_id: int) -> bool:
            on_trunk, _ = self._trunk.sample(sample_id)
            if complaints and not complaints <= complaints_in(on_trunk):
                return False
            return any(is_alike(signature, other) for other in self._signatures(on_trunk, key, job))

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
            runs.append(TrunkRun(each, bool(same), any(failure.recovered for failure in same)))
        # Of several shards in one attempt, the one with the failure speaks for all.
        runs.sort(key=lambda run: run.shows_it)
        by_attempt = {(run.job.run or run.job.key, run.job.attempt): run for run in runs}
        # An old commit that is run again today is not trunk's tip.
        began = {run.job.code: run.job.at for run in sorted(runs, key=lambda run: run.job.at, reverse=True)}
        return sorted(by_attempt.values(), key=lambda run: (began[run.job.code], run.job.at, run.job.attempt))

    def _runs_of(self, job: Job) -> list[Job]:
        """In its own workflow. Some projects test trunk in another one, with jobs of the same names."""
        namesakes = self._by_name.get(without_shard(job.name), [])
        return [each for each in namesakes if each.workflow == job.workflow] or namesakes

    def _failed_unread(self, job: Job) -> bool:
        return job.conclusion in ("failure", "timed_out") and not self._trunk.failures_in(job)

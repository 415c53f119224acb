"""Which of a pull request's failures are its own. When in doubt, a failure is not excused."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cache
from itertools import groupby
from typing import NamedTuple, get_args

from sitegen import model
from sitegen.core.disabled import fixed_issues
from sitegen.core.jobs import is_job_called
from sitegen.core.tests import TestId
from sitegen.model import Diagnosis, FailureDiagnosis, Job, JobDiagnosis, PullRequest, PullVerdict
from sitegen.report.advice.excuses import Opinion, PulledFailure, excuse, is_alike
from sitegen.report.catalogue import Catalogue
from sitegen.report.catalogue.identity import Origin
from sitegen.report.evidence import Evidence, TestEvidence
from sitegen.report.evidence.thresholds import FEW
from sitegen.runners import TestKey, spelled, spelling_of
from sitegen.signatures import Analyser, Signature
from sitegen.signatures.logs import complaints_in
from sitegen.text import day, plural, shorten

_GRAVEST_FIRST = get_args(PullVerdict)
_STOPPED = (
    "It was stopped before it finished, by hand or by `timeout-minutes`. No known failure explains that."
)
_CUT = "Its runner stopped early, or it has more failures than sitegen reads. The rest may hold a new one."


class _TrunkRun(NamedTuple):
    """One run of the job that failed in the pull request."""

    job: Job
    shows_it: bool
    recovered: bool

    @property
    def fails(self) -> bool:
        return self.shows_it and not self.recovered


def diagnose(
    pull: PullRequest, catalogue: Catalogue, evidence: Evidence, analyser: Analyser, now: datetime
) -> Diagnosis:
    comparison = _TrunkComparison(pull, catalogue, evidence, analyser, now)
    jobs = [comparison.of_job(job, results) for job, results in pull.failed]
    jobs.sort(key=lambda job: (_GRAVEST_FIRST.index(job.verdict), job.name))
    return Diagnosis(pull.number, pull.title, pull.url, pull.commit, now, tuple(jobs), pull.pending)


def _key_of(failure: model.FailedAttempts, results: model.Results) -> TestKey | None:
    return failure.test._replace(root=results.root) if failure.test else None


def _failures_by_test(jobs: Sequence[model.Results | None]) -> Counter[TestKey | None]:
    failed = ({_key_of(each, job) for each in job.failed if not each.recovered} for job in jobs if job)
    return Counter(test for tests in failed for test in tests)


class _TrunkComparison:
    def __init__(
        self, pull: PullRequest, catalogue: Catalogue, evidence: Evidence, analyser: Analyser, now: datetime
    ) -> None:
        self._catalogue, self._evidence, self._trunk = catalogue, evidence, evidence.trunk
        self._analyser, self._merge_base = analyser, pull.merge_base
        self._claimed = {n for text in pull.texts for n in fixed_issues(text, catalogue.repository.name)}
        self._job_ids = catalogue.job_ids.with_names(job.name for job, _ in pull.failed)
        self._own_commits, self._earlier = pull.commits, pull.earlier
        self._is_for_trunk = catalogue.repository.default_branch in (None, pull.base_branch)
        self._base_time = next((job.at for job in self._trunk.jobs if job.commit == pull.merge_base), None)
        self._since = min(now, self._base_time or now) - timedelta(days=evidence.recent.days)
        self._jobs_failed = _failures_by_test([results for _, results in pull.failed])
        self._failed_earlier = _failures_by_test(pull.earlier)

    def of_job(self, job: Job, results: model.Results | None) -> JobDiagnosis:
        failures = [failure for failure in results.failed if not failure.recovered] if results else []
        # A test that has never passed must answer for the error of each attempt.
        tests = {failure.test for failure in failures} - {None}
        failures += [each for earlier in self._earlier for each in earlier.failed if each.test in tests]
        is_stopped = job.conclusion in ("cancelled", "timed_out")
        if job.conclusion == "cancelled":  # its log ends with whatever was going on
            failures = [failure for failure in failures if failure.test]
        unstable, found, seen_keys = self._unstable(job), [], set()
        for failure in failures:
            test = spelled(failure.test) if failure.test else None
            key = _key_of(failure, results) if results else None
            for signature in self._signatures(failure.text, failure.test, job):
                # A later report of a test may only repeat the first, or name it in a summary.
                if key in seen_keys and not signature.trace.groups:
                    continue
                verdict, reason, urls = unstable or self._opinion(job, key, signature, failure)
                line, urls = shorten(signature.plain_line, 400), tuple(filter(None, urls))
                found.append(FailureDiagnosis(test, verdict, signature.headline, line, reason, urls))
            if key:
                seen_keys.add(key)
        found = list(
            {
                (diagnosis.test, diagnosis.headline, diagnosis.verdict): diagnosis for diagnosis in found
            }.values()
        )
        unexplained = _STOPPED if is_stopped else _CUT if results and results.is_cut else ""
        if not found or (unexplained and all(each.verdict in ("flaky", "upstream") for each in found)):
            verdict, reason, urls = unstable or Opinion("unknown", unexplained or "It left no log.")
            found.append(FailureDiagnosis(None, verdict, "", "", reason, urls))
        # One new failure among known ones makes the job new.
        found.sort(key=lambda diagnosis: _GRAVEST_FIRST.index(diagnosis.verdict))
        worst = found[0]
        return JobDiagnosis(job.name, worst.verdict, worst.headline, worst.reason, job.url, tuple(found))

    def _signatures(self, text: str, test: TestKey | None, job: Job) -> Sequence[Signature]:
        """Return a test's root error, or every error outside a test: any that a compiler or linter lists may be new."""
        analysis = self._analyser.analyse(
            text, spelled(test) if test else "", str(self._job_ids.of(job.name))
        )
        return analysis.signatures[:1] if test else analysis.signatures

    def _unstable(self, job: Job) -> Opinion | None:
        for issue in self._catalogue.issues:
            if issue.job_status == "unstable" and is_job_called(issue.parsed.job, job.workflow, job.name):
                return Opinion("unstable", f"#{issue.number} marks this job as unstable.", (issue.url,))
        return None

    def _opinion(
        self, job: Job, key: TestKey | None, signature: Signature, failure: model.FailedAttempts
    ) -> Opinion:
        names = self._tests_called(key, job) if key else []
        tests = [self._catalogue.by_id[name] for name in names if name in self._catalogue.by_id]
        if claimed := self._claimed.intersection(n for test in tests for n in test.issue_numbers):
            reason = f"This pull request says that it fixes #{min(claimed)}, but the test still fails."
            return Opinion("new", reason)
        if signature.origin == "outside":
            return Opinion("flaky", "The infrastructure failed, not the code. Run the job again.")
        if sum(map(self._is_reported, names)) > 1:
            reason = "Several tests have this name, and the log does not say which of them failed."
            return Opinion("unknown", reason)
        runs = self._on_trunk(job, key, names, signature, failure.text)
        recent = [run for run in runs if run.job.at >= self._since]
        flaky = _comes_and_goes(recent) if key is None else None
        pulled = PulledFailure(
            job,
            self._job_ids.of(job.name),
            self._catalogue.platforms_of(job),
            signature,
            jobs=self._jobs_failed[key],
            earlier_attempts=self._failed_earlier[key],
            tries=failure.count,
        )
        for evidence in map(self._evidence.of, tests):
            if not self._is_broken_in(recent, evidence):
                flaky = flaky or excuse(pulled, evidence, self._since)
        if flaky:
            return flaky
        if broken := self._broken_in_tested_code(recent, job):
            return _upstream(
                runs, broken, "at the merge base" if broken.job.commit == self._merge_base else "on trunk"
            )
        return self._not_excused(recent)

    def _broken_in_tested_code(self, runs: Sequence[_TrunkRun], job: Job) -> _TrunkRun | None:
        """Return a run that shows the failure in the trunk code that the pull request was tested with."""
        at_base = [run for run in runs if run.job.commit == self._merge_base]
        if at_base and all(run.fails for run in at_base):
            return at_base[-1]
        if not self._is_for_trunk:  # nothing that came later is merged into it
            return None
        # CI tests a merge with trunk's tip, so what broke there since counts. What was fixed before does not.
        base_time = self._base_time
        then = [run for run in runs if run.job.at <= job.at and (not base_time or run.job.at >= base_time)]
        for tip in (*runs[-1:], *then[-1:]):
            if tip.fails and tip.job.commit not in self._own_commits:
                return tip
        return None

    def _is_broken_in(self, runs: list[_TrunkRun], evidence: TestEvidence) -> bool:
        """Return whether the test is broken at the merge base or at trunk's tip, as even a flaky test can be."""
        streaks = (streak for streak in evidence.streaks if streak.is_incident and not streak.is_proven)
        broken = {failure.job for streak in streaks for failure in streak.failures}
        wanted = [run for run in runs if run.job.commit == self._merge_base] + runs[-1:]
        return any(run.shows_it and run.job in broken for run in wanted)

    def _tests_called(self, key: TestKey, job: Job) -> list[TestId]:
        """Return the known tests that a log may mean. Of several with one name, prefer those this job runs on trunk."""
        known = self._catalogue.known
        spelling = spelling_of(key, known.checkout)
        found = known.candidates(spelling, Origin.LOG)
        best_match = known.test_for(spelling, Origin.LOG)
        if best_match in known.spellings:  # a runner in another folder writes the same path
            others = (
                test for test in found if known.spellings[test].root != known.spellings[best_match].root
            )
            found = [best_match, *others]
        in_job = (
            [name for name in found if self._trunk.ran(name, self._runs_of(job))] if len(found) > 1 else []
        )
        return in_job or found

    def _is_reported(self, name: TestId) -> bool:
        return self._catalogue.known.origins[name] is Origin.REPORT

    def _not_excused(self, runs: list[_TrunkRun]) -> Opinion:
        at_base = [run for run in runs if run.job.commit == self._merge_base]
        if not runs or (at_base and self._failed_unread(at_base[-1].job)):
            return Opinion("unknown", "Trunk has no readable run of this job to compare with.")
        if runs[-1].shows_it and not self._is_for_trunk:
            reason = "Trunk has this failure too, but the pull request is for another branch, which may not."
            return Opinion("unknown", reason, (runs[-1].job.url,))
        if shown := [run.job for run in runs if run.shows_it]:
            reason = (
                f"Trunk last had this failure on {day(shown[-1].at)}, but that does not prove it to be a flake. "
                "This pull request may bring the same bug back."
            )
            return Opinion("new", reason, (shown[-1].url,))
        if at_base:
            return Opinion("new", "This failure does not occur at the merge base.", (at_base[-1].job.url,))
        reason = f"This failure does not occur in this job's {plural(len(runs), 'recent run')} on trunk."
        return Opinion("new", reason, (runs[-1].job.url,))

    def _on_trunk(
        self, job: Job, key: TestKey | None, names: list[TestId], signature: Signature, text: str
    ) -> list[_TrunkRun]:
        """Return the same job's runs on trunk, oldest first, and whether each has this failure."""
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
                in_same_test &= self._catalogue.known.keys[failure.test_id].project in ("", key.project)
            return in_same_test and failure.sample_id is not None and has_signature(failure.sample_id)

        runs = []
        for trunk_job in self._runs_of(job):
            failures = self._trunk.failures_in(trunk_job)
            died_outside_tests = failures and not self._trunk.names_failed_tests(trunk_job)
            # A job that died outside its tests may never have reached this one.
            if key and died_outside_tests:
                continue
            same = list(filter(is_same, failures))
            runs.append(_TrunkRun(trunk_job, bool(same), any(failure.recovered for failure in same)))
        # Of several shards in one attempt, the one with the failure represents them all.
        runs.sort(key=lambda run: run.shows_it)
        by_attempt = {(run.job.run or run.job.key, run.job.attempt): run for run in runs}
        # A later attempt at an old run is not trunk's tip. A new run is, even of an old commit: that was pushed.
        return sorted(by_attempt.values(), key=lambda run: (self._trunk.run_of[run.job.key], run.job.attempt))

    def _runs_of(self, job: Job) -> list[Job]:
        """Return the job's runs on trunk, from its own workflow or else any. Some projects test trunk in another."""
        wanted = self._job_ids.of(job.name)
        same_name = [
            run
            for series in self._trunk.series
            if not series.rerun and self._job_ids.of(series.jobs[0].name) == wanted
            for run in series.jobs
            if run.conclusion != "cancelled" and (not run.is_queued or run.commit == self._merge_base)
        ]
        return [run for run in same_name if run.workflow == job.workflow] or same_name

    def _failed_unread(self, job: Job) -> bool:
        return job.conclusion in ("failure", "timed_out") and not self._trunk.failures_in(job)


def _comes_and_goes(runs: Sequence[_TrunkRun]) -> Opinion | None:
    """Return "flaky" if the failure comes and goes on trunk. Outside a test, its job's history is all there is."""
    good = {run.job.revision for run in runs if run.job.conclusion == "success"}
    streaks = [list(group) for shows_it, group in groupby(runs, key=lambda run: run.shows_it) if shows_it]
    lone = [streak[0] for streak in streaks if len(streak) == 1 and streak[0] is not runs[-1]]
    if len(lone) < FEW and not any(run.job.revision in good for run in lone):
        return None
    shown = [run for run in runs if run.shows_it]
    reason = f"This failure comes and goes on trunk: {len(shown)} of this job's {len(runs)} runs had it."
    return Opinion("flaky", reason, tuple(run.job.url for run in shown[-3:]))


def _upstream(runs: Sequence[_TrunkRun], broken: _TrunkRun, where: str) -> Opinion:
    start = runs.index(broken)
    while start and runs[start - 1].shows_it:
        start -= 1
    first = runs[start].job
    since = f"{first.commit[:7]} ({day(first.at)})" if first.commit else day(first.at)
    since += "" if start else ", if not longer"
    advice = (
        "Trunk still has it, so a rebase will not help."
        if runs[-1].shows_it
        else "Trunk has passed since: rebase."
    )
    return Opinion(
        "upstream",
        f"It fails in the same way {where}, and has done since {since}. {advice}",
        (broken.job.url,),
    )

"""Is it fixed? One verdict for each platform and one overall, each with its evidence in a sentence."""

from collections import defaultdict
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta

from sitegen.config.schema import VerdictSettings
from sitegen.conventions import canonical_platform
from sitegen.model import OTHER_PLATFORM, Job
from sitegen.report.entities import Test, Verdict, VerdictKind
from sitegen.report.evidence import MIN_COMMITS, old_rate, passes_needed, passes_since, restarts
from sitegen.report.history import History, total
from sitegen.report.lanes import TrunkJobs
from sitegen.report.names import TestName
from sitegen.report.patterns import Pattern, pattern_of
from sitegen.text import day, listing, plural

_WORST_FIRST: tuple[VerdictKind, ...] = ("broken", "flaky", "unknown", "gone", "fixed")
_NO_RESULTS = Verdict("unknown", "CI has no results for this test, so only its issues speak for it.")


class Judge:
    def __init__(
        self, jobs: TrunkJobs, suites: dict[tuple[str, ...], list[int]], settings: VerdictSettings
    ) -> None:
        self._jobs, self._suites, self._settings = jobs, suites, settings
        self._suite_spans: dict[tuple[tuple[str, ...], str], tuple[datetime, datetime] | None] = {}

    def judge(self, tests: list[Test]) -> None:
        for test in tests:
            # One that has never appeared may be gone from anywhere.
            required = self._required_platforms(test) or [
                p for p in self._jobs.platforms if self._gone(test, p)
            ]
            platforms = sorted({*required, *test.history.platforms})
            test.verdicts = {platform: self._on_platform(test, platform) for platform in platforms}
            test.verdict = _overall(test, required)
        for test in tests:
            if test.members and not test.history.days:
                _judge_by_members(test)

    @staticmethod
    def _required_platforms(test: Test) -> list[str]:
        """Where it must prove itself."""
        if test.platforms:
            return list(test.platforms)
        if test.status == "untracked":
            return sorted({failure.job.platform for failure in test.history.failures})
        ran = {each.platform for each in test.history.days if each.passed or each.failed}
        # An issue for all platforms does not excuse those that another issue names.
        named = {canonical_platform(name) for claim in test.disables for name in claim.platforms}
        return sorted(ran | named) or test.history.platforms

    def _on_platform(self, test: Test, platform: str) -> Verdict:
        history, where = test.history.on(platform), _on(platform)
        if gone := self._gone(test, platform):
            return gone
        last_failure = history.last_failure
        # An issue being filed or reopened is a failure too, though CI may have no record of it.
        since = max(filter(None, (last_failure, test.last_reported)), default=None)
        passes = passes_since(since or datetime.min.replace(tzinfo=UTC), history, self._jobs)
        rate = old_rate(history, self._jobs)
        needed = passes_needed(rate, restarts(history))
        after = "its last failure" if since == last_failure else "it was reported"
        if passes.total >= needed and passes.commits >= MIN_COMMITS:
            basis = "its old rate" if history.failures else "an assumed rate"
            proof = (
                f"It has had {passes.total:,} passes{where} since {after}, "
                f"too many for a test that still fails at {basis} of {_percent(rate)}."
            )
            return Verdict("fixed", proof, passes.total, needed)
        if last_failure and self._is_recent(last_failure):
            pattern = pattern_of(history, self._jobs)
            if pattern and pattern.kind != "mended":
                return Verdict(
                    pattern.kind, self._still_fails(pattern, history, where), passes.total, needed, pattern
                )
        if passes.total >= needed:
            commits = f"{passes.commits} of the {MIN_COMMITS} commits needed"
            lack = f"It has had {passes.total:,} passes{where}, but on {commits}."
        else:
            skips = total(each for each in history.days if not since or each.day >= since.date()).skipped
            excuse = f" ({plural(skips, 'skip')} count for nothing)" if skips > 1 and not passes.total else ""
            lack = f"So far it has {passes.total:,} of {needed:,} passes{where} needed to count as fixed{excuse}."
        return Verdict("unknown", lack, passes.total, needed)

    def _is_recent(self, moment: datetime) -> bool:
        """Measured from the newest result, so that old data still tells its story."""
        return (self._jobs.newest or moment) - moment <= timedelta(days=self._settings.recent_days)

    def _still_fails(self, pattern: Pattern, history: History, where: str) -> str:
        if pattern.first_bad:
            good = self._before(pattern.last_good) if pattern.last_good else ""
            runs = f"all {pattern.streak:,} jobs" if pattern.streak > 1 else "the one job"
            return f"It has failed{where} in {runs} since {_commit(pattern.first_bad)}{good}."
        last = history.failures[-1].job
        start = ((self._jobs.newest or last.at) - timedelta(days=self._settings.recent_days)).date()
        recent = total(each for each in history.days if each.day >= start)
        share = (
            f"{recent.failed:,} of {plural(recent.runs, 'run')}"
            if recent.passed
            else plural(recent.failed, "time")
        )
        return f"It failed {share}{where} in {self._settings.recent_days} days, last on {day(last.at)}."

    def _before(self, last_good: Job) -> str:
        if self._jobs.has_report(last_good):
            return f", after last passing on {_commit(last_good)}"
        return f", and not in that job's log for {_commit(last_good)}"

    def _gone(self, test: Test, platform: str) -> Verdict | None:
        absence = timedelta(days=self._settings.gone_days)
        last_day = max((each.day for each in test.history.days[-1:]), default=None)
        last_seen = datetime.combine(last_day, time.max, UTC) if last_day else None
        newest = self._jobs.newest
        if not newest or test.members or (last_seen and newest - last_seen < absence):
            return None
        span = self._suite_span(test.id, platform)
        if not span or newest - span[1] > absence or span[1] - (last_seen or span[0]) < absence:
            return None
        seen = f"last appeared on {day(last_day)}" if last_day else f"has not appeared since {day(span[0])}"
        return Verdict("gone", f"Its suite still runs{_on(platform)}, but the test {seen}, even as skipped.")

    def _suite_span(self, name: TestName, platform: str) -> tuple[datetime, datetime] | None:
        key = name.suite_key, platform
        if key not in self._suite_spans:
            self._suite_spans[key] = self._jobs.span_of_passes(self._suites.get(name.suite_key, []), platform)
        return self._suite_spans[key]


def _overall(test: Test, required: list[str]) -> Verdict:
    """A failure on any platform counts, disabled there or not. Passes count only where they are required."""
    proofs = {platform: test.verdicts[platform] for platform in required}
    for kind, among in (
        ("broken", test.verdicts),
        ("flaky", test.verdicts),
        ("gone", proofs),
        ("unknown", proofs),
    ):
        if alike := {platform: verdict for platform, verdict in among.items() if verdict.kind == kind}:
            return _together(alike)
    if not proofs:
        return _NO_RESULTS
    fixed = _together(proofs)
    # It may not be meant to run there, so that is not held against it. Whoever re-enables it should know.
    if test.platforms == () and (
        untried := [platform for platform in test.verdicts if platform not in proofs]
    ):
        return replace(fixed, evidence=f"{fixed.evidence} On {listing(untried)} it has only been skipped.")
    return fixed


def _together(verdicts: dict[str, Verdict]) -> Verdict:
    (_, first), *others = verdicts.items()
    if not others:
        return first
    if first.kind == "unknown":
        rest = "; ".join(f"{each.passes:,} of {each.needed:,}{_on(platform)}" for platform, each in others)
    else:
        rest = f"it is {first.kind} on {listing(platform for platform, _ in others)} too"
    return replace(first, evidence=f"{first.evidence.removesuffix('.')}; {rest}.")


def _judge_by_members(test: Test) -> None:
    """Passes of one test say nothing about another, so they are not pooled."""
    by_platform = defaultdict(list)
    for member in test.members:
        for platform, verdict in member.verdicts.items():
            by_platform[platform].append(verdict)
    test.verdicts = {platform: _worst(verdicts) for platform, verdicts in sorted(by_platform.items())}
    test.verdict = _worst([member.verdict for member in test.members])


def _worst(verdicts: list[Verdict]) -> Verdict:
    kinds = [verdict.kind for verdict in verdicts]
    present = [kind for kind in _WORST_FIRST if kind in kinds]
    counts = listing(f"{kinds.count(kind):,} {kind}" for kind in present)
    kind = "fixed" if present == ["gone", "fixed"] else present[0]
    return Verdict(kind, f"Of the {plural(len(kinds), 'test')} that it takes in: {counts}.")


def _on(platform: str) -> str:
    return "" if platform == OTHER_PLATFORM else f" on {platform}"


def _commit(job: Job) -> str:
    return f"commit {job.commit[:7]} ({day(job.at)})" if job.commit else f"the run of {day(job.at)}"


def _percent(rate: float) -> str:
    return f"{rate * 100:.2g}%" if rate < 0.1 else f"{rate:.0%}"

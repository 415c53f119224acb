"""Is it fixed? One verdict for each platform and one overall, each with its evidence in a sentence."""

from collections import defaultdict
from datetime import UTC, datetime, time, timedelta
from typing import Literal, NamedTuple, get_args

from msgspec import Struct, structs

from sitegen.config.schema import VerdictSettings
from sitegen.model import OTHER_PLATFORM, Job
from sitegen.report.catalogue import Test
from sitegen.report.evidence.patterns import Pattern, pattern_of
from sitegen.report.evidence.proof import (
    MIN_COMMITS,
    old_rate,
    passes_in_company,
    passes_needed,
    passes_since,
    restarts,
)
from sitegen.report.evidence.trunk import History, Trunk, total
from sitegen.runners import TestName
from sitegen.text import day, listing, plural

VerdictKind = Literal["broken", "flaky", "unknown", "gone", "fixed"]  # the worst first


class Verdict(Struct, frozen=True):
    kind: VerdictKind
    evidence: str
    passes: int = 0  # since the last failure
    needed: int = 0


class Verdicts(NamedTuple):
    overall: Verdict
    by_platform: dict[str, Verdict]


def judge(
    histories: dict[Test, History], trunk: Trunk, settings: VerdictSettings
) -> dict[TestName, Verdicts]:
    rules = _Rules(trunk, settings)
    verdicts = {test.id: rules.verdicts(test, history) for test, history in histories.items()}
    for test, history in histories.items():
        if test.members and not history.days:
            verdicts[test.id] = _of_members([verdicts[member] for member in test.members])
    return verdicts


class _Rules:
    def __init__(self, trunk: Trunk, settings: VerdictSettings) -> None:
        self._trunk, self._settings = trunk, settings

    def verdicts(self, test: Test, history: History) -> Verdicts:
        required = _required_platforms(test, history)
        if not required:  # one that has never appeared may be gone from anywhere
            required = [name for name in self._trunk.platforms if self._gone(test, history, name)]
        by_platform = {
            name: self._gone(test, history, name) or self._in_projects(test, history.on(name), name)
            for name in sorted({*required, *history.platforms})
        }
        return Verdicts(_overall(test, by_platform, required), by_platform)

    def _in_projects(self, test: Test, history: History, platform: str) -> Verdict:
        """The worst of its verdicts in the Playwright projects where it has failed."""
        verdicts = [
            self._on_platform(test, own, (f" in {project}" if project else "") + _on(platform))
            for project, own in history.where_it_failed().items()
        ]
        return min(verdicts, key=lambda verdict: get_args(VerdictKind).index(verdict.kind))

    def _on_platform(self, test: Test, history: History, where: str) -> Verdict:
        last_failure = history.last_failure
        # An issue being filed or reopened is a failure too, though CI may have no record of it.
        since = max(filter(None, (last_failure, test.last_reported)), default=None)
        start = since or datetime.min.replace(tzinfo=UTC)
        in_company = passes_in_company(start, history, self._trunk)
        passes = in_company or passes_since(start, history, self._trunk)
        rate = old_rate(history, self._trunk)
        needed = passes_needed(rate, restarts(history))
        if passes.total >= needed and passes.commits >= MIN_COMMITS:
            after = "its last failure" if since == last_failure else "it was reported"
            basis = "its old rate" if history.failures else "an assumed rate"
            proof = (
                f"It has had {passes.total:,} passes{where} since {after}, "
                f"too many for a test that still fails at {basis} of {_percent(rate)}."
            )
            return Verdict("fixed", proof, passes.total, needed)
        if last_failure and self._is_recent(last_failure):
            pattern = pattern_of(history, self._trunk)
            if pattern and pattern.kind != "mended":
                return Verdict(pattern.kind, self._still_fails(pattern, history, where), passes.total, needed)
        if passes.total >= needed:
            commits = f"{passes.commits} of the {MIN_COMMITS} commits needed"
            lack = f"It has had {passes.total:,} passes{where}, but on {commits}"
        else:
            lack = f"So far it has {passes.total:,} of {needed:,} passes{where} needed to count as fixed"
            skips = total(each for each in history.days if not since or each.day >= since.date()).skipped
            if in_company:
                lack += " (reruns count for nothing, since it has only ever failed among the other tests)"
            elif skips > 1 and not passes.total:
                lack += f" ({plural(skips, 'skip')} count for nothing)"
        return Verdict("unknown", f"{lack}.", passes.total, needed)

    def _is_recent(self, moment: datetime) -> bool:
        """Measured from the newest result, so that old data still tells its story."""
        return (self._trunk.newest or moment) - moment <= timedelta(days=self._settings.recent_days)

    def _still_fails(self, pattern: Pattern, history: History, where: str) -> str:
        if pattern.first_bad:
            good = self._before(pattern.last_good) if pattern.last_good else ""
            runs = f"all {pattern.streak:,} jobs" if pattern.streak > 1 else "the one job"
            return f"It has failed{where} in {runs} since {_commit(pattern.first_bad)}{good}."
        last = history.failures[-1].job
        start = ((self._trunk.newest or last.at) - timedelta(days=self._settings.recent_days)).date()
        recent = total(each for each in history.days if each.day >= start)
        share = plural(recent.failed, "time")
        if recent.passed:
            share = f"{recent.failed:,} of {plural(recent.runs, 'run')}"
        return f"It failed {share}{where} in {self._settings.recent_days} days, last on {day(last.at)}."

    def _before(self, last_good: Job) -> str:
        if self._trunk.has_report(last_good):
            return f", after last passing on {_commit(last_good)}"
        return f", and not in that job's log for {_commit(last_good)}"

    def _gone(self, test: Test, history: History, platform: str) -> Verdict | None:
        absence, newest = timedelta(days=self._settings.gone_days), self._trunk.newest
        last_seen = datetime.combine(history.days[-1].day, time.max, UTC) if history.days else None
        if not newest or test.members or (last_seen and newest - last_seen < absence):
            return None
        if not (span := self._trunk.span_of_suite(test.id, platform)):
            return None
        first_run, last_run = span
        if newest - last_run > absence or last_run - (last_seen or first_run) < absence:
            return None
        seen = "last appeared on" if last_seen else "has not appeared since"
        seen += f" {day(last_seen or first_run)}"
        return Verdict("gone", f"Its suite still runs{_on(platform)}, but the test {seen}, even as skipped.")


def _required_platforms(test: Test, history: History) -> list[str]:
    """Where it must prove itself."""
    if test.platforms:
        return list(test.platforms)
    if test.status == "untracked":
        return sorted({failure.job.platform for failure in history.failures})
    ran = {each.platform for each in history.days if each.passed or each.failed}
    # An issue for all platforms does not excuse those that another issue names.
    named = {name for disable in test.in_effect for name in disable.platforms}
    return sorted(ran | named) or history.platforms


def _overall(test: Test, by_platform: dict[str, Verdict], required: list[str]) -> Verdict:
    """A failure on any platform counts, disabled there or not. Passes count only where they are required."""
    proofs = {platform: by_platform[platform] for platform in required}
    for kind in ("broken", "flaky", "gone", "unknown"):
        among = by_platform if kind in ("broken", "flaky") else proofs
        if alike := {platform: verdict for platform, verdict in among.items() if verdict.kind == kind}:
            return _together(alike)
    if not proofs:
        return Verdict("unknown", "CI has no results for this test, so only its issues speak for it.")
    fixed = _together(proofs)
    # It may not be meant to run there, so that is not held against it. Whoever re-enables it should know.
    untried = [platform for platform in by_platform if platform not in proofs]
    if test.platforms == () and untried:
        caveat = f"On {listing(untried)} it has only been skipped."
        return structs.replace(fixed, evidence=f"{fixed.evidence} {caveat}")
    return fixed


def _together(verdicts: dict[str, Verdict]) -> Verdict:
    (_, first), *others = verdicts.items()
    if not others:
        return first
    if first.kind == "unknown":
        rest = "; ".join(f"{each.passes:,} of {each.needed:,}{_on(platform)}" for platform, each in others)
    else:
        rest = f"it is {first.kind} on {listing(platform for platform, _ in others)} too"
    return structs.replace(first, evidence=f"{first.evidence.removesuffix('.')}; {rest}.")


def _of_members(members: list[Verdicts]) -> Verdicts:
    """Passes of one test say nothing about another, so they are not pooled."""
    on_platform = defaultdict(list)
    for member in members:
        for platform, verdict in member.by_platform.items():
            on_platform[platform].append(verdict)
    by_platform = {platform: _worst(verdicts) for platform, verdicts in sorted(on_platform.items())}
    return Verdicts(_worst([member.overall for member in members]), by_platform)


def _worst(verdicts: list[Verdict]) -> Verdict:
    kinds = [verdict.kind for verdict in verdicts]
    present: list[VerdictKind] = [kind for kind in get_args(VerdictKind) if kind in kinds]
    counts = listing(f"{kinds.count(kind):,} {kind}" for kind in present)
    kind = "fixed" if present == ["gone", "fixed"] else present[0]
    return Verdict(kind, f"Of the {plural(len(kinds), 'test')} that it takes in: {counts}.")


def _on(platform: str) -> str:
    return "" if platform == OTHER_PLATFORM else f" on {platform}"


def _commit(job: Job) -> str:
    return f"commit {job.commit[:7]} ({day(job.at)})" if job.commit else f"the run of {day(job.at)}"


def _percent(rate: float) -> str:
    return f"{rate * 100:.2g}%" if rate < 0.1 else f"{rate:.0%}"

"""Is it fixed? One verdict for each platform and one overall, each with its evidence in a sentence."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta
from typing import Literal, NamedTuple, get_args

from msgspec import Struct, structs

from sitegen.config.schema import VerdictSettings
from sitegen.core.jobs import OTHER_PLATFORM
from sitegen.core.tests import TestId
from sitegen.luck import percent
from sitegen.model import Job
from sitegen.report.catalogue import Test
from sitegen.report.evidence import thresholds as t
from sitegen.report.evidence.history import History, Window, total
from sitegen.report.evidence.outcomes import Outcomes, Row
from sitegen.report.evidence.outlook import Outlook, find_outlook
from sitegen.report.evidence.proof import Proof, prove
from sitegen.report.evidence.streaks import Streak, failures_of
from sitegen.report.evidence.trunk import Trunk
from sitegen.text import day, listing, plural, shorten, some_of

_NO_RESULTS = "CI has no results for this test, so sitegen cannot tell whether it still fails."

VerdictKind = Literal["broken", "flaky", "unknown", "gone", "fixed"]  # the worst first


class Verdict(Struct, frozen=True):
    kind: VerdictKind
    evidence: str
    missing: str = ""  # what it still lacks to count as fixed
    proof: Proof | None = None  # None: no report could have shown a pass


class Verdicts(NamedTuple):
    overall: Verdict
    by_platform: dict[str, Verdict]


class Case(NamedTuple):
    """All that one test is judged on."""

    outcomes: Outcomes
    streaks: Sequence[Streak]
    relevant: Sequence[Streak]  # those that a fix must end: all but the mass failures with some other error
    earlier: Sequence[Row]  # where it failed before the history begins
    outlook: Outlook | None

    @property
    def history(self) -> History:
        return self.outcomes.history


def judge(cases: dict[Test, Case], trunk: Trunk, settings: VerdictSettings) -> dict[TestId, Verdicts]:
    rules = _Rules(trunk, settings)
    verdicts = {test.id: rules.verdicts(test, case) for test, case in cases.items()}
    in_ci = {
        test.id
        for test, case in cases.items()
        if case.history.days or verdicts[test.id].overall.kind == "gone"
    }
    for test, case in cases.items():
        if not case.history.days and any(member in in_ci for member in test.members):
            verdicts[test.id] = _of_members([verdicts[member] for member in test.members])
    return verdicts


class _Rules:
    def __init__(self, trunk: Trunk, settings: VerdictSettings) -> None:
        self._trunk, self._settings = trunk, settings
        self._recent = Window.ending(trunk.newest, settings.recent_days).start

    def verdicts(self, test: Test, case: Case) -> Verdicts:
        history, required = case.history, _required_platforms(test, case)
        if not required:  # one that has never appeared may be gone from anywhere
            required = [name for name in self._trunk.platforms if self._gone(test, history, name)]
        by_platform = {
            name: self._gone(test, history, name) or self._on_platform(test, case, name)
            for name in sorted({*required, *history.platforms})
        }
        overall = _overall(test, case, by_platform, required)
        if not history.days and overall.kind == "unknown":
            overall = Verdict("unknown", _NO_RESULTS)
        return Verdicts(overall, by_platform)

    def _on_platform(self, test: Test, case: Case, platform: str) -> Verdict:
        history, where = case.history.on(platform), _on(platform)
        if not history.days:
            missing = f"CI has no results for it{where}."
            return Verdict("unknown", missing, missing)
        streaks = [streak for streak in case.streaks if streak.series.platform == platform]
        relevant = [streak for streak in case.relevant if streak.series.platform == platform]
        recent = [streak for streak in streaks if streak.last.at >= self._recent]
        proof = None
        missing = f"Its passes{where} are unknown, since no job there uploads a test report."
        if self._trunk.has_reports_on([platform]):
            proof = prove(relevant, case.earlier, platform, test.last_reported, case.outcomes)
            missing = _lacking(proof, history, where) or _too_likely(
                _outlook_of(relevant, case), proof, where
            )
            if not missing and (unread := sum(at >= self._recent for at in proof.unread)):
                missing = (
                    f"{_has_had(proof, where)}, but {plural(unread, 'recent unread run')} may hold a failure."
                )
        unended = (streak for streak in recent if streak.is_incident and streak.goes_on)
        if ongoing := [streak for streak in unended if not case.outcomes.job_is_over(streak.row)]:
            return Verdict("broken", self._has_failed_since(ongoing[0], streaks, case), missing, proof)
        if proof and not missing:
            return Verdict("fixed", _enough(proof, streaks, relevant, where), proof=proof)
        if any(streak.kind == "flake" or _came_and_went(streak) for streak in recent):
            return Verdict("flaky", self._how_often(streaks, history, where, lately=True), missing, proof)
        if case.outlook and case.outlook.fails_again >= t.FIXED_BELOW and _has_flaked(streaks):
            return Verdict("flaky", self._how_often(streaks, history, where, lately=False), missing, proof)
        return Verdict("unknown", _excuse(recent, where) + missing, missing, proof)

    def _has_failed_since(self, first: Streak, streaks: list[Streak], case: Case) -> str:
        row, good = first.row, ""
        first, *_ = unbroken = [streak for streak in streaks if streak.row is row and streak.goes_on]
        length = sum(streak.length for streak in unbroken)
        runs = f"all {length:,} runs" if length > 1 else "its only run"
        if first.last_good and self._trunk.passed_in(first.last_good) is not None:
            good = f", after last passing on {_commit(first.last_good)}"
        elif first.last_good:
            good = f", and not in that job's log for {_commit(first.last_good)}"
        has_others = sum(each.series.platform == row.series.platform for each in case.outcomes.rows) > 1
        silent = (
            f" That job has had no result for it since {day(unbroken[-1].last.at)}." if row.is_silent else ""
        )
        job = f" of {_job(row)}" if has_others else ""
        return f"It has failed{_on(row.series.platform)} in {runs}{job} since {_commit(first.first)}{good}.{silent}"

    def _how_often(self, streaks: list[Streak], history: History, where: str, *, lately: bool) -> str:
        start = self._recent.date() if lately else history.days[0].day
        passed, failed, _ = total(each for each in history.days if each.day >= start)
        in_incidents = failures_of([streak for streak in streaks if streak.is_incident])
        explained = sum(failure.attempts for failure in in_incidents if failure.job.at.date() >= start)
        own = failures_of([streak for streak in streaks if not streak.is_incident])
        failed -= explained
        tries = plural(failed + passed, "attempt")  # the outlook counts runs, which may each have several
        share = f"{failed:,} of {tries}" if passed else plural(failed, "time")
        span = f"in {self._settings.recent_days} days" if lately else f"since {day(start)}"
        apart = f", apart from {plural(explained, 'failure')} in incidents" if explained else ""
        return f"It failed {share}{where} {span}, last on {day(own[-1].job.at)}{apart}."

    def _gone(self, test: Test, history: History, platform: str) -> Verdict | None:
        absence, newest = timedelta(days=self._settings.gone_days), self._trunk.newest
        last_seen = datetime.combine(history.days[-1].day, time.max, UTC) if history.days else None
        is_in_source = any(skip.mark and skip.mark.path == test.path for skip in test.marks)
        if not newest or test.members or is_in_source or (last_seen and newest - last_seen < absence):
            return None
        if not (span := self._trunk.span_of_suite(test.id, platform)):
            return None
        first_run, last_run = span
        if newest - last_run > absence or last_run - (last_seen or first_run) < absence:
            return None
        seen = "last appeared on" if last_seen else "has not appeared since"
        seen += f" {day(last_seen or first_run)}"
        return Verdict("gone", f"Its suite still runs{_on(platform)}, but the test {seen}, even as skipped.")


def _has_flaked(streaks: Sequence[Streak]) -> bool:
    return any(streak.kind == "flake" for streak in streaks)


def _came_and_went(streak: Streak) -> bool:
    return not (streak.is_incident or streak.goes_on or streak.is_half_read)


def _outlook_of(relevant: Sequence[Streak], case: Case) -> Outlook | None:
    """Return the outlook of one platform's failures. It cannot be worse than that of them all."""
    if not (relevant and case.outlook) or case.outlook.fails_again < t.FIXED_BELOW:
        return None
    return find_outlook(relevant, case.outcomes, only_reported=True)


def _too_likely(outlook: Outlook | None, proof: Proof, where: str) -> str:
    if not outlook or outlook.fails_again < t.FIXED_BELOW:
        return ""
    return f"{_has_had(proof, where)}, but a flake like this one can keep quiet for that long."


def _excuse(recent: list[Streak], where: str) -> str:
    if any(streak.kind == "unsettled" and streak.is_half_read for streak in recent):
        return f"It has failed{where} lately, among too many unread runs to tell a flake from a breakage. "
    if any(streak.kind == "unsettled" for streak in recent):
        return f"It has just failed{where}, and it is too early to tell a flake from a breakage. "
    return f"Its recent failures{where} were all part of incidents. " if recent else ""


def _has_had(proof: Proof, where: str) -> str:
    in_all = proof.passes + proof.elsewhere + proof.alone
    part = f", {proof.passes:,} of them where it could have failed" if in_all > proof.passes else ""
    return f"It has had {plural(in_all, 'pass', 'passes')}{where} since {proof.since}{part}"


def _enough(proof: Proof, streaks: list[Streak], relevant: list[Streak], where: str) -> str:
    basis = "a rate of" if proof.rate else "an assumed rate of"
    is_last = not relevant or failures_of(streaks)[-1] == failures_of(relevant)[-1]
    later = "" if is_last else " A later incident, with another error, is left out."
    fails = (
        "is still broken"
        if proof.rate == t.BROKEN_RATE
        else f"still fails at {basis} {percent(proof.rules_out)}"
    )
    return f"{_has_had(proof, where)}, too many for a test that {fails}.{later}"


def _lacking(proof: Proof, history: History, where: str) -> str:
    """Describe the first thing that the proof lacks, and why some passes do not count."""
    if proof.is_enough:
        return ""
    if proof.died_in:
        lack = f"The last run of {_job(proof.died_in)} failed with no result for this test, which may have crashed"
    elif proof.passes < proof.needed:
        lack = f"So far it has {proof.passes:,} of {proof.needed:,} passes{where} needed to count as fixed"
        if history.days[-1].skipped and not (proof.passes or proof.alone or proof.elsewhere):
            lack += " (a skip is not a pass)"
    elif proof.short_in:
        row, passes, needed = proof.short_in[0]
        lack = f"{_has_had(proof, where)}, but only {passes:,} of the {needed:,} needed in {_job(row)}"
    else:
        lack = f"{_has_had(proof, where)}, but on {proof.commits} of the {t.FEW} commits needed"
    sentences = [f"{lack}."]
    if proof.alone:
        sentences.append(
            "Its passes in rerun jobs do not count, because it has failed only when run with other tests. "
            "It must pass in a run of the whole suite, as it can when it is muted."
        )
    if proof.elsewhere and proof.shares and proof.passes < proof.needed:
        jobs = some_of(list(dict.fromkeys(_job(share.row) for share in proof.shares)))
        sentences.append(
            f"Passes in other jobs ({proof.elsewhere:,}) do not count, because it failed in {jobs}."
        )
    if proof.unread:
        sentences.append(
            f"{plural(len(proof.unread), 'unread run')} may hold a failure, so only later passes count."
        )
    return " ".join(sentences)


def _required_platforms(test: Test, case: Case) -> list[str]:
    """Return the platforms where the test must pass: where it failed, and where it is disabled."""
    history = case.history
    required = {row.series.platform for row in (*case.earlier, *(streak.row for streak in case.relevant))}
    if test.platforms or not (test.disables or test.skips):
        return sorted(required.union(test.platforms or ()))
    # An issue for all platforms does not excuse those that another issue names.
    required.update(name for disable in test.in_effect for name in disable.platforms)
    required.update(daily.platform for daily in history.days if daily.passed or daily.failed)
    # Where it was skipped though nothing disabled it, it is not meant to run. Elsewhere it may have failed.
    began = test.disabled_periods[0].start.date() if test.disabled_periods else None
    not_meant = {
        daily.platform
        for daily in history.days
        if daily.skipped and (daily.rerun or not began or daily.day < began or test.status != "disabled")
    }
    return sorted(required | (set(history.platforms) - not_meant)) or history.platforms


def _overall(test: Test, case: Case, by_platform: dict[str, Verdict], required: list[str]) -> Verdict:
    """Return the overall verdict. A failure on any platform counts, but passes only where they are required."""
    proofs = {platform: by_platform[platform] for platform in required}
    own = failures_of([streak for streak in case.streaks if not streak.is_incident])
    latest_first = dict.fromkeys([*(failure.job.platform for failure in reversed(own)), *by_platform])
    for kind in ("broken", "flaky", "unknown", "gone"):
        among = latest_first if kind in ("broken", "flaky") else proofs
        if of_kind := {name: by_platform[name] for name in among if by_platform[name].kind == kind}:
            return _together(of_kind)
    if not proofs:
        return Verdict("unknown", _NO_RESULTS)
    fixed = _together(proofs)
    if case.relevant and case.outlook and case.outlook.fails_again >= t.FIXED_BELOW:
        doubt = "It has passed often enough on each platform, but is still too likely to fail again on one of them."
        return Verdict("unknown", doubt, doubt, fixed.proof)
    # Whoever re-enables it should know where it is not meant to run.
    untried = [name for name in by_platform if name not in proofs and not case.history.on(name).totals.runs]
    if test.platforms == () and untried:
        caveat = f"On {listing(untried)} it has only been skipped."
        return structs.replace(fixed, evidence=f"{fixed.evidence} {caveat}")
    return fixed


def _together(verdicts: dict[str, Verdict]) -> Verdict:
    (_, first), *others = verdicts.items()
    if not others:
        return first
    platforms = listing(sorted(platform for platform, _ in others))
    rest = (
        f"Proof is missing on {platforms} too."
        if first.kind == "unknown"
        else f"It is {first.kind} on {platforms} too."
    )
    return structs.replace(first, evidence=f"{first.evidence} {rest}")


def _of_members(members: list[Verdicts]) -> Verdicts:
    """Return the worst of the members' verdicts. Passes are not pooled: one test's say nothing about another."""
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
    return Verdict(kind, f"This name covers {plural(len(kinds), 'test')}: {counts}.")


def _on(platform: str) -> str:
    return "" if platform == OTHER_PLATFORM else f" on {platform}"


def _job(row: Row) -> str:
    job = f"“{shorten(row.series.name, 120)}”" if row.series.name else "a job without a name"
    return f"{job} in {row.project}" if row.project else job


def _commit(job: Job) -> str:
    return f"commit {job.commit[:7]} (run on {day(job.at)})" if job.commit else f"the run of {day(job.at)}"

"""The gate: a run whose only failures are of disabled tests is green. When unsure, it stays red."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sitegen import runners
from sitegen.claims import EVERY_ISSUE, issues_being_fixed
from sitegen.client.matching import Fit, Matcher
from sitegen.client.mishaps import find_mishaps
from sitegen.client.reports import Failure, ReportWatch
from sitegen.client.running import Ending, run
from sitegen.client.site import DisabledTest, Issue, Site
from sitegen.client.whereabouts import Whereabouts
from sitegen.errors import SitegenError
from sitegen.grammar import PROOF_HEADING, WHOLE_SUITE
from sitegen.text import listing


class Ruling(NamedTuple):
    """On one failing test."""

    name: str
    disabled: DisabledTest | None = None
    issue: Issue | None = None
    objection: str = ""  # why it cannot be forgiven


@dataclass
class Decision:
    runners_code: int
    rulings: list[Ruling] = field(default_factory=list)
    obstacles: list[str] = field(default_factory=list)  # why no failure can be forgiven
    remarks: list[str] = field(default_factory=list)
    to_prove: list[DisabledTest] = field(default_factory=list)  # those that the pull request says it fixes

    @property
    def forgives(self) -> bool:
        return bool(self.rulings) and not self.obstacles and not any(each.objection for each in self.rulings)

    @property
    def exit_code(self) -> int:
        return 0 if self.forgives else self.runners_code


class Gate:
    def __init__(self, command: Sequence[str], site: Site, platforms: set[str], root: str | None) -> None:
        self._command, self._site, self._platforms = command, site, platforms
        self._where = Whereabouts(root, command)

    def run(self, patterns: Sequence[str]) -> Decision:
        watch = ReportWatch(patterns)
        ending = run(self._command)
        decision = Decision(ending.code)
        if ending.was_interrupted:
            decision.obstacles.append("The run was ended by a signal.")
            return decision
        claimed = issues_being_fixed(self._where.top)
        if not (ending.code or claimed):
            return decision
        try:
            disabled = self._site.disabled()
        except SitegenError as error:
            decision.obstacles.append(f"There is no list of disabled tests. {error}")
            return decision
        decision.to_prove = [
            test for test in disabled if any(str(each.number) in claimed for each in test.issues)
        ]
        if PROOF_HEADING in ending.output:  # the plugin has repeated its own
            decision.to_prove = [test for test in decision.to_prove if test.runner != "pytest"]
        if ending.code:
            self._judge(decision, ending, watch, disabled, claimed)
        return decision

    def _judge(
        self,
        decision: Decision,
        ending: Ending,
        watch: ReportWatch,
        disabled: list[DisabledTest],
        claimed: set[str],
    ) -> None:
        reports, problems, left_over = watch.written()
        matcher = Matcher(disabled, reports, self._where)
        failures = [failure for report in reports for failure in report.failures(" ".join(self._command))]
        decision.rulings = list(
            dict.fromkeys(self._ruling(failure, matcher, claimed) for failure in failures)
        )
        decision.obstacles += [*problems, *find_mishaps(self._command, ending, reports, self._where)]
        if not (failures or decision.obstacles):
            decision.obstacles.append("The command failed, but no test in its reports did.")
        if left_over:
            decision.remarks.append(f"Reports from earlier runs were ignored: {left_over:,}.")

    def _ruling(self, failure: Failure, matcher: Matcher, claimed: set[str]) -> Ruling:
        name = runners.spelled(failure.test)
        failed = runners.unplaced(failure.test)
        if runners.named(failed.runner).is_outside_tests(failed):
            return Ruling(name, objection="it is a failure outside any test")
        candidates = list(matcher.candidates(failure))
        issues = [(test, issue) for test, fit in candidates if fit is Fit.SURE for issue in test.issues]
        for test, issue in issues:
            if str(issue.number) in claimed:
                return Ruling(name, test, issue, f"this change says that it fixes #{issue.number}")
            if EVERY_ISSUE in claimed:
                return Ruling(name, test, issue, f"REENABLED_ISSUES is {EVERY_ISSUE}")
        for test, issue in issues:
            if issue.applies_on(self._platforms):
                return Ruling(name, test, issue)
        if issues:
            elsewhere = listing(sorted({platform for _, issue in issues for platform in issue.platforms}))
            return Ruling(
                name, *issues[0], f"it is disabled on {elsewhere}, not on {listing(sorted(self._platforms))}"
            )
        if failure.has_failing_subtests:
            return Ruling(
                name,
                objection="a subtest failed, but this parent also logged what may be an error of its own",
            )
        return Ruling(name, objection=_why_not(candidates))


def _why_not(candidates: list[tuple[DisabledTest, Fit]]) -> str:
    if any(fit is Fit.AMBIGUOUS for _, fit in candidates):
        return "several tests of this run have its name, and nothing tells which of them is disabled"
    for test, _ in candidates:
        if test.name != WHOLE_SUITE:
            place = test.path or test.root or test.suite or "the top folder"
            return f"the disabled test of that name is in {place}. If it is that very test, check --root"
    return "it is not disabled"

"""The third stage: what to do about it. A pull request's diagnosis is asked for apart, in diagnosis.py."""

from collections import defaultdict
from datetime import datetime

from msgspec import Struct

from sitegen.config import Config, Convention
from sitegen.conventions.parsing import Parsed
from sitegen.model import Snapshot
from sitegen.report.advice.causes import Cause, find_causes
from sitegen.report.advice.clues import Clue, find_clues
from sitegen.report.advice.clues.runs import read_runs
from sitegen.report.advice.clues.subjects import find_subjects
from sitegen.report.advice.cost import Costs
from sitegen.report.advice.findings import Audit, Finding
from sitegen.report.advice.marks import MarkGroup, group_marks
from sitegen.report.advice.mistakes import Mistakes, find_mistakes
from sitegen.report.advice.reproduction import FailedRun, failed_runs
from sitegen.report.advice.trend import Trend, find_trend
from sitegen.report.advice.worklist import RankedCause, Worklists, by_urgency
from sitegen.report.catalogue import Catalogue, Test
from sitegen.report.catalogue.owners import Owner
from sitegen.report.evidence import Evidence
from sitegen.signatures import Analyser


class Advice(Struct, frozen=True):
    tests: tuple[Test, ...]  # the most urgent first
    causes: dict[str, Cause]  # by the id of each of its signatures
    worklist: tuple[RankedCause, ...]
    worklists: Worklists  # of any other set of tests
    findings: tuple[Finding, ...]  # to be shown
    all_findings: tuple[Finding, ...]  # to be acted on: also those that `audit.ignore` hides
    findings_by_test: dict[Test, list[Finding]]
    mark_groups: list[MarkGroup]
    mistakes: Mistakes  # of each open issue, also those that `audit.ignore` hides
    owners: tuple[Owner, ...]  # the costliest first
    costs: Costs
    clues: dict[Test, list[Clue]]
    failed_runs: dict[Test, list[FailedRun]]
    trend: Trend | None


def advise(
    catalogue: Catalogue,
    evidence: Evidence,
    snapshot: Snapshot,
    parsed: Parsed,
    analyser: Analyser,
    config: Config,
    convention: Convention,
    now: datetime,
) -> Advice:
    costs = Costs(catalogue, evidence, snapshot, parsed, analyser, config.incidents.min_tests)
    subjects = find_subjects(evidence)
    runs = read_runs(subjects, snapshot.cases)
    clues = find_clues(catalogue, evidence, subjects, runs)
    causes = find_causes(evidence, runs, clues)
    worklists = Worklists(causes, evidence, costs)
    mistakes = find_mistakes(catalogue.issues, config, convention, evidence.trunk.platforms)
    audit = Audit(catalogue, evidence, causes, config, convention, now)
    found = audit.findings(mistakes)
    findings = [finding for finding in found if finding.kind not in config.audit.ignore]
    by_test = defaultdict(list)
    for finding in findings:
        for test in finding.tests:
            by_test[test].append(finding)
    urgent = by_urgency(catalogue.tests, evidence)
    owners = sorted(catalogue.owners.values(), key=lambda owner: -costs.of_tests(owner.tests).weight)
    return Advice(
        tests=tuple(urgent),
        causes=causes,
        worklist=tuple(worklists.of(catalogue.tests)),
        worklists=worklists,
        findings=tuple(findings),
        all_findings=tuple(found),
        findings_by_test=dict(by_test),
        mark_groups=group_marks(catalogue.marks),
        mistakes=mistakes,
        owners=tuple(owners),
        costs=costs,
        clues=clues,
        failed_runs=failed_runs(evidence, catalogue, snapshot.cases),
        trend=find_trend(evidence),
    )

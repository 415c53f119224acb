"""The third stage: what to do about it. A pull request's diagnosis is asked for apart, in diagnosis.py."""

from collections import defaultdict
from datetime import datetime

from msgspec import Struct

from sitegen.config import Config, Convention
from sitegen.conventions.parsing import Parsed
from sitegen.model import Snapshot
from sitegen.report.advice.clues import Clue, find_clues
from sitegen.report.advice.cost import Costs
from sitegen.report.advice.findings import Audit, Finding
from sitegen.report.advice.marks import MarkGroup, group_marks
from sitegen.report.advice.mistakes import Mistakes, find_mistakes
from sitegen.report.advice.reproduction import FailedRun, failed_runs
from sitegen.report.advice.worklist import RankedCause, Trend, by_urgency, find_trend, worklist
from sitegen.report.catalogue import Catalogue, Test
from sitegen.report.catalogue.owners import Owner
from sitegen.report.evidence import Evidence
from sitegen.signatures import Analyser


class Advice(Struct, frozen=True):
    tests: tuple[Test, ...]  # the most urgent first
    worklist: tuple[RankedCause, ...]
    findings: tuple[Finding, ...]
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
    ranked = worklist(catalogue.tests, evidence, costs)
    mistakes = find_mistakes(catalogue.issues, config, convention, evidence.trunk.platforms)
    audit = Audit(catalogue, evidence, config, convention, now)
    findings = audit.findings(mistakes, (each.cause for each in ranked))
    by_test = defaultdict(list)
    for finding in findings:
        for test in finding.tests:
            by_test[test].append(finding)
    urgent = by_urgency(catalogue.tests, evidence)
    owners = sorted(catalogue.owners.values(), key=lambda owner: -costs.of_tests(owner.tests).weight)
    return Advice(
        tests=tuple(urgent),
        worklist=tuple(ranked),
        findings=tuple(findings),
        findings_by_test=dict(by_test),
        mark_groups=group_marks(catalogue.marks),
        mistakes=mistakes,
        owners=tuple(owners),
        costs=costs,
        clues=find_clues(catalogue, evidence, snapshot),
        failed_runs=failed_runs(evidence, catalogue, snapshot.cases),
        trend=find_trend(evidence),
    )

"""The third stage: what to do about it. A pull request's diagnosis is asked for apart, in diagnosis.py."""

from collections import defaultdict
from datetime import datetime

from msgspec import Struct

from sitegen.config import Config, Convention
from sitegen.report.advice.findings import Audit, Finding
from sitegen.report.advice.mistakes import Mistakes, find_mistakes
from sitegen.report.advice.worklist import RankedCause, by_urgency, worklist
from sitegen.report.catalogue import Catalogue, Test
from sitegen.report.evidence import Evidence


class Advice(Struct, frozen=True):
    tests: tuple[Test, ...]  # the most urgent first
    worklist: tuple[RankedCause, ...]
    findings: tuple[Finding, ...]
    findings_by_test: dict[Test, list[Finding]]
    mistakes: Mistakes  # of each open issue, also those that `audit.ignore` hides


def advise(
    catalogue: Catalogue, evidence: Evidence, config: Config, convention: Convention, now: datetime
) -> Advice:
    ranked = worklist(catalogue.tests, evidence)
    mistakes = find_mistakes(catalogue.issues, config, convention, evidence.trunk.platforms)
    audit = Audit(catalogue, evidence, config, convention, now)
    findings = audit.findings(mistakes, (each.cause for each in ranked))
    by_test = defaultdict(list)
    for finding in findings:
        for test in finding.tests:
            by_test[test].append(finding)
    urgent = by_urgency(catalogue.tests, evidence)
    return Advice(tuple(urgent), tuple(ranked), tuple(findings), dict(by_test), mistakes)

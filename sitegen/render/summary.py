"""The job summary in GitHub Actions. It holds counts only, so that no stranger's text reaches it."""

from collections import Counter

from sitegen.report import Report
from sitegen.text import plural


def job_summary(report: Report, base_url: str | None) -> str:
    kinds, snapshot = Counter(finding.kind for finding in report.findings), report.snapshot
    ready = sum(test.status == "disabled" and test.verdict.kind == "fixed" for test in report.tests)
    lines = [
        f"{report.in_numbers}.",
        f"{plural(ready, 'test')} ready to re-enable." if ready else "",
        f"Findings: {', '.join(f'{count} {kind}' for kind, count in kinds.items())}." if kinds else "",
        f"{plural(snapshot.coverage.waiting, 'run')} still to be read." if snapshot.coverage.waiting else "",
        f"{plural(len(snapshot.problems), 'problem')} on the status page." if snapshot.problems else "",
    ]
    title = f"[Disabled and flaky tests]({base_url})" if base_url else "Disabled and flaky tests"
    return "\n".join([f"### {title}\n", *(f"- {line}" for line in lines if line)])

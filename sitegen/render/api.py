"""The JSON that programs read. These shapes are a public contract: add to them, never take away."""

from collections.abc import Iterator
from typing import Any

import msgspec

from sitegen.model import iso
from sitegen.render.output import File
from sitegen.report import Report
from sitegen.report.entities import Cause, Finding, Test
from sitegen.report.skip_lists import disabled_tests, listed_jobs

FORMAT = 1


def api_files(report: Report) -> Iterator[File]:
    yield "disabled-tests.json", _one_entry_a_line(disabled_tests(report.tickets))
    yield "disabled-jobs.json", _one_entry_a_line(listed_jobs(report.tickets, "job"))
    yield "unstable-jobs.json", _one_entry_a_line(listed_jobs(report.tickets, "unstable"))
    about = {"repo": report.snapshot.repository.name or None, "data_as_of": iso(report.data_as_of)}
    yield "api/v1/tests.json", _document(**about, tests=[_test(test) for test in report.tests])
    yield (
        "api/v1/signatures.json",
        _document(**about, signatures=[_signature(cause) for cause in report.causes]),
    )
    yield (
        "api/v1/findings.json",
        _document(**about, findings=[_finding(finding) for finding in report.findings]),
    )


def _test(test: Test) -> dict[str, Any]:
    return {
        "name": test.name,
        "suite": test.suite or None,
        "file": test.file,
        "url": test.url,
        "status": test.status,
        "platforms": test.platforms,
        "issues": test.issue_numbers,
        "times_disabled": test.times_disabled,
        "cc": test.cc,
        "assignees": test.assignees,
        "code_owners": test.code_owners,
        "repro": test.repro,
        "signatures": [sighting.cause.signature.id for sighting in test.sightings],
        "results": test.history.totals._asdict(),
        "verdict": test.verdict.kind,
        "verdicts": {platform: verdict.kind for platform, verdict in test.verdicts.items()},
        "evidence": test.verdict.evidence,
    }


def _signature(cause: Cause) -> dict[str, Any]:
    return {
        "id": cause.signature.id,
        "headline": cause.signature.headline,
        "url": cause.url,
        "tests": [test.url for test in cause.tests],
        "failures": cause.count,
    }


def _finding(finding: Finding) -> dict[str, Any]:
    return {
        "kind": finding.kind,
        "issue": finding.ticket.number if finding.ticket else None,
        "test": finding.tests[0].url if len(finding.tests) == 1 else None,
        "tests": [test.url for test in finding.tests],
        "message": finding.message,
        "remedy": finding.remedy,
    }


def _document(**fields: Any) -> bytes:
    return msgspec.json.encode({"format": FORMAT, **fields}) + b"\n"


def _one_entry_a_line(entries: dict[str, Any]) -> bytes:
    """People read and diff these lists too."""
    lines = b",\n".join(b"  " + msgspec.json.encode({key: value})[1:-1] for key, value in entries.items())
    return b"{\n" + lines + b"\n}\n" if entries else b"{}\n"

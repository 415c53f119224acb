"""The JSON that programs read. These shapes are a public contract: add to them, never take away."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import msgspec

from sitegen import runners
from sitegen.core.disabled import selector_as_json
from sitegen.core.tests import Selector
from sitegen.model import iso
from sitegen.render.output import File
from sitegen.render.views.errors import origin_of, plain_traceback
from sitegen.render.views.marks import issue_state
from sitegen.report import Report
from sitegen.report.advice.clues import Clue
from sitegen.report.advice.cost import Cost
from sitegen.report.advice.findings import Finding
from sitegen.report.advice.reproduction import label_of, untried
from sitegen.report.advice.worklist import RankedCause
from sitegen.report.archive import DormantCause, DormantTest
from sitegen.report.catalogue import Test, TrackedIssue
from sitegen.report.catalogue.marks import Marked
from sitegen.report.catalogue.owners import Owner
from sitegen.report.evidence import Incident, TestEvidence
from sitegen.report.evidence.history import total
from sitegen.runners.names import file_parts

FORMAT = 1

_NO_COST = {"jobs": None, "minutes": None, "pulls": None}
_OF_ANY_DORMANT_TEST = {
    "dormant": True,
    "proof": untried()._asdict(),
    "results": total([])._asdict(),
    "cost": _NO_COST,
    "verdicts": {},
    "projects": {},
    **dict.fromkeys(("marks", "incidents", "clues", "failed_runs"), ()),
    **dict.fromkeys(("command_doubt", "outlook", "outlook_summary", "cost_summary", "reproduction")),
    **dict.fromkeys(("traceback", "traceback_from")),
}


def list_files(report: Report) -> Iterator[tuple[str, bytes]]:
    """Yield the files that CI reads."""
    in_effect = [issue for issue in report.catalogue.issues if issue.open and issue.disables]
    yield "disabled-tests.json", _one_entry_a_line(_skip_list(in_effect, report))
    yield "disabled-jobs.json", _one_entry_a_line(_job_list(in_effect, "job"))
    yield "unstable-jobs.json", _one_entry_a_line(_job_list(in_effect, "unstable"))
    yield _document(
        "disabled", (_disabled(test, report) for test in report.catalogue.tests if test.in_effect), report
    )


def api_files(report: Report) -> Iterator[File]:
    yield from list_files(report)
    worklist, dormant = report.advice.worklist, report.archive.causes
    documents = {
        "tests": describe_tests(report),
        "causes": chain((_cause(ranked, report) for ranked in worklist), map(_dormant_cause, dormant)),
        "signatures": chain(
            (row for ranked in worklist for row in _signatures(ranked, report)),
            map(_dormant_signature, dormant),
        ),
        "incidents": (_incident(incident, report) for incident in report.evidence.incidents),
        "owners": (_owner(owner, report) for owner in report.advice.owners),
        "findings": map(_finding, report.advice.findings),
        "skips": map(describe_mark, report.catalogue.marks),
    }
    for name, rows in documents.items():
        yield _document(name, rows, report)


def heading_of(report: Report) -> dict[str, Any]:
    return {"format": FORMAT, "repo": report.repository.name or None, "data_as_of": iso(report.data_as_of)}


def _document(name: str, rows: Iterable[object], report: Report) -> tuple[str, bytes]:
    encoded = [msgspec.Raw(msgspec.json.encode(row)) for row in rows]  # far smaller than their dicts
    return f"api/v1/{name}.json", msgspec.json.encode({**heading_of(report), name: encoded}) + b"\n"


def _skip_list(issues: list[TrackedIssue], report: Report) -> dict[str, Any]:
    """Return disabled-tests.json. It keeps each issue's own words, unless CI would take those for other tests."""
    entries: dict[str, tuple[str, str, list[str]]] = {}
    for issue in issues:
        for target in issue.parsed.targets:
            for key in report.catalogue.listed_as.get((issue, target), ()):
                platforms = list(target.platforms)
                if key in entries:  # no platforms means all, which wins
                    _, _, earlier = entries[key]
                    platforms = list(dict.fromkeys(earlier + platforms)) if earlier and platforms else []
                entries[key] = str(issue.number), issue.url, platforms
    return entries


def _disabled(test: Test, report: Report) -> dict[str, Any]:
    issues = [
        {
            "number": disable.issue.number,
            "url": disable.issue.url,
            "platforms": disable.platforms,
            "selectors": [_selector(selector, test) for selector in disable.selectors],
        }
        for disable in test.in_effect
    ]
    keys = (report.catalogue.known.keys[result_id] for result_id in test.result_ids)
    reported = {runners.unplaced(key).id for key in keys if not key.in_log}
    names = {(each.name, each.suite, each.place.end) for each in reported or [test.id]}
    spellings = [{"name": name, "group": suite, "module": module} for name, suite, module in sorted(names)]
    return {
        **_identity(test),
        "issues": issues,
        "spellings": spellings,
        "in_reports": bool(reported),
        "errors": _known_errors(report.evidence.of(test)),
        "proof": report.trial(test)._asdict(),
    }


def _known_errors(seen: TestEvidence) -> list[dict[str, str | None]]:
    errors = {(form.id, form.headline, form.check or "") for error in seen.errors for form in error.forms}
    return [
        {"id": id_, "headline": headline, "check": check or None} for id_, headline, check in sorted(errors)
    ]


def _selector(selector: Selector, test: Test) -> dict[str, Any]:
    place = selector.place
    is_assumed = not (place.is_anchored or place.root) and file_parts(test.path or "") == place.module
    return selector_as_json(selector, test.path if is_assumed else None)


def _identity(test: Test) -> dict[str, Any]:
    return {
        "name": test.name,
        "suite": test.suite or None,
        "runner": test.spelling.runner or None,
        "root": test.spelling.root or None,
        "path": test.path,
        "title": test.issue_title,
        "url": test.url,
    }


def _job_list(issues: list[TrackedIssue], kind: str) -> dict[str, Any]:
    entries = {}
    for issue in issues:
        if issue.parsed.kind == kind:
            workflow, platform, config = [*issue.parsed.job.split(" / ", 2), "", ""][:3]
            author = issue.author or "ghost"
            entries[issue.parsed.job] = author, str(issue.number), issue.url, workflow, platform, config
    return entries


def describe_tests(report: Report) -> Iterator[dict[str, Any]]:
    yield from (_test(seen, report) for seen in report.evidence.by_test.values())
    yield from (_dormant_test(test, report) for test in report.archive.tests)


def _test(seen: TestEvidence, report: Report) -> dict[str, Any]:
    test, command = seen.test, report.command(seen.test)
    return {
        **_identity(test),
        "file": test.file,
        "status": test.status,
        "dormant": False,
        "platforms": test.platforms,
        "issues": test.issue_numbers,
        "times_disabled": test.times_disabled,
        "cc": test.owners("cc"),
        "assignees": test.owners("assignee"),
        "code_owners": test.owners("code owner"),
        "marks": [
            {"kind": mark.kind, "path": mark.path, "line": mark.line, "reason": mark.reason or None}
            for mark in (skip.mark for skip in test.marks)
            if mark
        ],
        "repro": seen.repro,
        "command": command and command.text,
        "command_doubt": command.doubt or None if command else None,
        "proof": report.trial(test)._asdict(),
        "error": seen.headline or None,
        "signatures": [error.signature.id for error in seen.errors],
        "causes": list(dict.fromkeys(report.cause_of(error).id for error in seen.errors)),
        "results": seen.history.totals._asdict(),
        "verdict": seen.verdict.kind,
        "verdicts": {platform: verdict.kind for platform, verdict in seen.by_platform.items()},
        "projects": {name: own._asdict() for name, own in seen.history.totals_by_project().items()},
        "evidence": seen.verdict.evidence,
        "outlook": seen.outlook
        and {name: round(getattr(seen.outlook, name), 5) for name in ("rate", "low", "high", "fails_again")},
        "outlook_summary": report.outlook_in_words(test) or None,
        "incidents": [incident.id for incident in seen.incidents],
        "cost": _cost(report.cost(test)),
        "cost_summary": report.advice.costs.summary_of_tests([test]) or None,
        "clues": [_clue(clue) for clue in report.clues(test)],
        "reproduction": seen.reproduction and msgspec.to_builtins(seen.reproduction),
        "label": label_of(test),
        "errors": _known_errors(seen),
        "failed_runs": [run._asdict() for run in report.advice.failed_runs.get(test, ())],
        "traceback": plain_traceback(seen.errors[0]) if seen.errors else None,
        "traceback_from": origin_of(seen.errors[0].example) if seen.errors else None,
    }


def _dormant_test(test: DormantTest, report: Report) -> dict[str, Any]:
    """Return a row of the same shape. Its traceback stays in its issue."""
    return {
        "name": test.name,
        "suite": test.suite or None,
        "runner": test.runner or None,
        "root": test.root or None,
        "path": test.path,
        "title": test.issue_title,
        "url": test.url,
        "file": test.file,
        "status": test.status,
        "platforms": test.disabled_on,
        "issues": test.issue_numbers,
        "times_disabled": len(test.disabled_periods),
        "cc": test.cc,
        "assignees": test.assignees,
        "code_owners": test.code_owners,
        "repro": test.repro,
        "command": test.repro,
        "error": test.headline or None,
        "signatures": test.signature_ids,
        "causes": list(dict.fromkeys(map(report.cause_id, test.signature_ids))),
        "verdict": test.verdict,
        "evidence": test.evidence,
        "label": test.label,
        "errors": [
            {"id": error.id, "headline": error.headline, "check": None}
            for error in test.errors
            if error.is_trusted
        ],
        **_OF_ANY_DORMANT_TEST,
    }


def describe_mark(marked: Marked) -> dict[str, Any]:
    mark, skip, tests = marked
    return {
        "kind": mark.kind,
        "disables": mark.disables,
        "path": mark.path,
        "line": mark.line,
        "source": mark.source,
        "reason": mark.reason or None,
        "condition": mark.condition or None,
        "issue": mark.citation and mark.citation.number,
        "issue_name": skip.issue_name or None,
        "issue_url": skip.issue_url or None,
        "issue_state": issue_state(skip) or None,
        "since": mark.added and iso(mark.added.at),
        "commit": mark.added and mark.added.commit,
        "added_by": (mark.added and mark.added.author) or None,
        "tests": [test.url for test in tests],
        "names": [test.full_name for test in tests],
    }


def _urls(live: Iterable[Test], dormant: Iterable[DormantTest]) -> list[str]:
    return [test.url for test in live] + [test.url for test in dormant]


def _cost(cost: Cost) -> dict[str, Any]:
    return {"jobs": cost.jobs, "minutes": cost.minutes, "pulls": cost.pulls}


def _clue(clue: Clue) -> dict[str, Any]:
    fields = "kind", "message", "next_step", "command", "tests", "after", "until", "compare_url"
    return {name: getattr(clue, name) for name in fields}


def _signatures(ranked: RankedCause, report: Report) -> Iterator[dict[str, Any]]:
    by_id = defaultdict(list)
    for error in ranked.cause.errors:
        by_id[error.signature.id].append(error)
    for key, errors in by_id.items():
        yield {
            "id": key,
            "headline": errors[0].signature.headline,
            "cause": ranked.cause.id,
            "url": ranked.cause.url,
            "tests": _urls((error.test for error in errors), report.archive.with_signatures([key])),
            "failures": sum(error.count for error in errors),
            "cost": _cost(ranked.cost if len(by_id) == 1 else report.advice.costs.of_errors(errors)),
        }


def _dormant_signature(cause: DormantCause) -> dict[str, Any]:
    return {
        "id": cause.error.id,
        "headline": cause.error.headline,
        "cause": cause.error.id,
        "url": cause.url,
        "tests": [test.url for test in cause.tests],
        "failures": sum(error.count for error in cause.errors),
        "cost": _NO_COST,
    }


def _dormant_cause(cause: DormantCause) -> dict[str, Any]:
    row = _dormant_signature(cause)
    row["signatures"] = [row.pop("cause")]
    return {**row, "line": cause.error.in_words, "evidence": [], "incident": None, "forecast": None}


def _cause(ranked: RankedCause, report: Report) -> dict[str, Any]:
    cause = ranked.cause
    return {
        "id": cause.id,
        "signatures": cause.signature_ids,
        "headline": cause.signature.headline,
        "line": ranked.error.in_words,
        "evidence": cause.reasons,
        "url": cause.url,
        "tests": _urls(cause.tests, report.archive.with_signatures(cause.signature_ids)),
        "failures": cause.count,
        "cost": _cost(ranked.cost),
        "incident": ranked.breakage and ranked.breakage.incident.id,
        "forecast": round(ranked.forecast.jobs, 1) if ranked.forecast.is_chronic else None,
    }


def _incident(incident: Incident, report: Report) -> dict[str, Any]:
    good, next_good = incident.last_good, incident.next_good
    return {
        "id": incident.id,
        "kind": incident.kind,
        "url": incident.url,
        "start": iso(incident.began),
        "end": None if incident.goes_on else iso((next_good or incident.jobs[-1]).at),
        "commits": incident.commits,
        "last_good": (good and good.commit) or None,
        "next_good": (next_good and next_good.commit) or None,
        "cause": incident.cause and incident.cause.headline,
        "signature": incident.cause and incident.cause.id,
        "jobs": len(incident.jobs),
        "tests": [test.url for test in incident.failures],
        "cost": _cost(report.advice.costs.of_incident(incident)),
    }


def _owner(owner: Owner, report: Report) -> dict[str, Any]:
    cost = report.advice.costs.of_tests(owner.tests)
    return {
        "login": owner.login,
        "url": owner.url,
        "tests": len(owner.tests) + report.archive.counts_by_owner[owner.login.lower()],
        "disabled": owner.disabled_count,
        "cost": _cost(cost),
    }


def _finding(finding: Finding) -> dict[str, Any]:
    return {
        "kind": finding.kind,
        "issue": finding.issue.number if finding.issue else None,
        "test": finding.tests[0].url if len(finding.tests) == 1 else None,
        "tests": [test.url for test in finding.tests],
        "message": finding.message,
        "remedy": finding.remedy,
    }


def _one_entry_a_line(entries: dict[str, Any]) -> bytes:
    """People read and diff these lists too."""
    lines = b",\n".join(b"  " + msgspec.json.encode({key: entries[key]})[1:-1] for key in sorted(entries))
    return b"{\n" + lines + b"\n}\n" if entries else b"{}\n"

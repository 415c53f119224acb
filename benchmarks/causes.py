"""Causes against real data: `python -m benchmarks.causes history FILE`, or `bugs FILE`.

A history is gzipped JSON with `tests` ([suite, name]) and `runs` (`at`, `commit`, `jobs`). Each job has `outcomes`,
a character for each test (`.`, `x` or `s`), and its failures' `errors`.
Bugs are JSON lines `{"project", "group", "test", "text"}`, where a group is one bug and a test is `Class::name`.
"""

import gzip
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import combinations
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

from benchmarks.histories import imported, origin
from benchmarks.inputs import NOW
from sitegen import pipeline
from sitegen.collect.files import Origin
from sitegen.report import Report
from sitegen.report.advice.causes import Cause
from sitegen.report.advice.worklist import RankedCause

_MONTH = timedelta(days=30)
_EVERY = 40  # runs
_TOP = 3


def _report(jobs: Iterator[tuple[Origin, str]]) -> Report:
    with imported(jobs) as project:
        return pipeline.make_report(project)


def report_of(history: dict, runs: list[dict]) -> Report:
    return _report(_jobs(history, runs))


def _jobs(history: dict, runs: list[dict]) -> Iterator[tuple[Origin, str]]:
    """The runs are moved in time, so that the last was an hour ago."""
    shift = NOW - timedelta(hours=1) - datetime.fromisoformat(runs[-1]["at"])
    for number, run in enumerate(runs):
        at = datetime.fromisoformat(run["at"]) + shift
        for job, results in run["jobs"].items():
            errors, cases = iter(results["errors"]), []
            for (suite, name), outcome in zip(history["tests"], results["outcomes"], strict=True):
                inner = f"<failure message={quoteattr(next(errors))}/>" if outcome == "x" else ""
                inner += "<skipped/>" * (outcome == "s")
                cases.append(
                    f"<testcase classname={quoteattr(suite)} name={quoteattr(name)}>{inner}</testcase>"
                )
            report = f'<testsuite name="pytest">{"".join(cases)}</testsuite>'
            yield Origin(commit=run["commit"], job=job, run=str(number), at=at), report


def score_history(file: Path) -> None:
    """Print each joined cause, for a reader to judge. Then let the next month judge the order of the causes."""
    history = json.loads(gzip.decompress(file.read_bytes()))
    runs, joined, caught = history["runs"], {}, Counter()
    for end in range(_EVERY, len(runs) + 1, _EVERY):
        report = report_of(history, runs[max(end - 4 * _EVERY, 0) : end])
        for cause in (each.cause for each in report.advice.worklist if each.cause.evidence):
            joined[frozenset(cause.signature_ids)] = cause
        now = datetime.fromisoformat(runs[end - 1]["at"])
        later = [run for run in runs[end:] if datetime.fromisoformat(run["at"]) - now <= _MONTH]
        if len(later) >= 20:
            caught += _caught(list(report.advice.worklist), report_of(history, later))
    for ids, cause in joined.items():
        if not any(ids < others for others in joined):
            _show(cause)
    for order in ("by forecast", "by past cost"):
        print(
            f"The first {_TOP} flaky causes {order} went on to hit {caught[order]} jobs, of {caught['best']} at best"
        )


def _caught(causes: list[RankedCause], later: Report) -> Counter[str]:
    def jobs_hit(ranked: RankedCause) -> int:
        errors = (
            later.advice.causes[key].errors
            for key in ranked.cause.signature_ids
            if key in later.advice.causes
        )
        own = (
            error for group in errors for error in group if error.signature.id in ranked.cause.signature_ids
        )
        return len({failure.job for error in own for failure in error.failures})

    flaky = [ranked for ranked in causes if not ranked.breakage]
    orders = {
        "by forecast": flaky,
        "by past cost": sorted(flaky, key=lambda ranked: (-ranked.cost.weight, ranked.cause.id)),
        "best": sorted(flaky, key=jobs_hit, reverse=True),
    }
    return Counter({name: sum(map(jobs_hit, order[:_TOP])) for name, order in orders.items()})


def _show(cause: Cause) -> None:
    print(f"{len(cause.signature_ids)} signatures:", *cause.evidence)
    tests = defaultdict(Counter)
    for error in cause.errors:
        tests[error.signature.headline[:150]][error.test.name] += error.count
    for headline, counts in tests.items():
        print(f"    {headline}\n        {', '.join(f'{name} ({n})' for name, n in counts.most_common(4))}")


def score_bugs(file: Path) -> None:
    """All of a project's failures come in one report, so only their texts can join them."""
    by_project = defaultdict(list)
    for row in map(json.loads, file.read_bytes().splitlines()):
        by_project[row["project"]].append(row)
    pairs: dict[str, Counter] = {"signatures": Counter(), "causes": Counter()}
    for rows in by_project.values():
        report = _report((origin(0, job=f"job {n}"), _failure(row)) for n, row in enumerate(rows))
        failures = (each for seen in report.evidence.by_test.values() for each in seen.history.failures)
        found = [
            (rows[int(each.job.name.split()[1])]["group"], each.error.id) for each in failures if each.error
        ]
        for (bug, one), (other_bug, other) in combinations(found, 2):
            pairs["signatures"][bug == other_bug, one == other] += 1
            pairs["causes"][bug == other_bug, report.advice.causes[one] is report.advice.causes[other]] += 1
    for name, count in pairs.items():
        right, wrong, missed = count[True, True], count[False, True], count[True, False]
        f1 = 2 * right / (2 * right + wrong + missed)
        print(
            f"{name}: precision {right / (right + wrong):.2f}, recall {right / (right + missed):.2f}, F1 {f1:.2f}"
        )


def _failure(row: dict) -> str:
    suite, _, name = row["test"].partition("::")
    text = escape("".join(char for char in row["text"] if char.isprintable() or char in "\n\t"))
    case = (
        f"<testcase classname={quoteattr(suite)} name={quoteattr(name)}><failure>{text}</failure></testcase>"
    )
    return f"<testsuite name={quoteattr(suite)}>{case}</testsuite>"


if __name__ == "__main__":
    {"history": score_history, "bugs": score_bugs}[sys.argv[1]](Path(sys.argv[2]))

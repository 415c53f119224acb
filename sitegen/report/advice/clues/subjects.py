"""The tests that have failed enough for a clue, and which of their runs can be compared."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

from msgspec import Struct

from sitegen.model import Job
from sitegen.report.catalogue import Test
from sitegen.report.evidence import Evidence, Failure, TestEvidence
from sitegen.report.evidence import thresholds as t
from sitegen.report.evidence.outcomes import Row
from sitegen.report.evidence.streaks import Streak, by_fault, failures_of
from sitegen.report.evidence.trunk import Series
from sitegen.text import listing

_FURTHEST = 300  # jobs from a failure


class Subject(Struct, frozen=True, eq=False, dict=True):
    evidence: TestEvidence
    streaks: Sequence[Streak]  # its own, oldest first
    in_mass_failures: Sequence[Streak]  # recurring ones, as when one test spoils things for many
    passes: dict[Row, bytes]  # the mask of the jobs where it passed at the first try

    @property
    def test(self) -> Test:
        return self.evidence.test

    @cached_property
    def failures(self) -> list[Failure]:
        return _one_a_job(self.streaks)

    @cached_property
    def events(self) -> list[Failure]:
        """Return the failures that count as separate evidence. Those of an incident's streak count once a day."""
        found: dict[object, Failure] = {}
        for streak in self.streaks:
            for failure in streak.failures:
                job = failure.job
                found.setdefault(
                    (streak.row, job.at.date() if streak.is_incident else (job.run, job.revision)), failure
                )
        return list(found.values())

    @property
    def caveat(self) -> str:
        """Return a clause naming the failures that a clue's counts leave out, though the test's page shows them."""
        explained, over = set(self.streaks), _earlier_errors(self.evidence)
        reasons = {
            "incidents"
            if streak.is_incident
            else "an earlier error"
            if streak.fault in over
            else "jobs that cannot be compared"
            for streak in self.evidence.streaks
            if streak not in explained
        }
        if any(row not in self.passes for row in self.evidence.outcomes.rows):
            reasons.add("jobs that cannot be compared")
        return f", apart from {listing(sorted(reasons))}" if reasons else ""

    @cached_property
    def latest_failures(self) -> list[Failure]:
        return _one_a_job([*self.streaks, *self.in_mass_failures])[-t.RUNS_COMPARED :]

    @cached_property
    def nearest_passes(self) -> list[Job]:
        """Return the passes nearest to the latest failures, from each job in proportion to its failures.

        Compared with those, neither a slower machine nor a bad month looks like a cause.
        """
        positions = defaultdict(list)
        for failure in self.latest_failures:
            row = self.evidence.outcomes.row_of(failure)
            positions[row].append(row.series.position[failure.job.key])
        jobs = []
        for row, failed_at in positions.items():
            count = math.ceil(t.RUNS_COMPARED * len(failed_at) / len(self.latest_failures))
            jobs += [row.series.jobs[n] for n in islice(_outwards(failed_at, self.passes[row]), count)]
        return jobs


def find_subjects(evidence: Evidence) -> list[Subject]:
    usable = set(filter(_can_be_compared, evidence.trunk.series))
    subjects = []
    for seen in evidence.by_test.values():
        # A log shows failures but no passes, so it would inflate any rate.
        streaks = [
            streak
            for streak in _to_explain(seen)
            if streak.series in usable
            and all(evidence.trunk.passed_in(each.job) is not None for each in streak.failures)
        ]
        if sum(streak.length for streak in streaks) >= t.FEW:
            passes = {row: row.passed_at_once for row in seen.outcomes.rows if row.series in usable}
            own = [streak for streak in streaks if streak.kind != "mass"]
            subjects.append(
                Subject(seen, own, [streak for streak in streaks if streak.kind == "mass"], passes)
            )
    return subjects


def _can_be_compared(series: Series) -> bool:
    """Return whether the series gives a fair rate: not if tests run alone, or only failed jobs upload a report."""
    if series.rerun or not series.has_reports or series.jobs[-1].is_summarised:
        return False
    green = [
        passed for job, passed in zip(series.jobs, series.passed, strict=True) if job.conclusion == "success"
    ]
    return not green or any(passed is not None for passed in green)


def _to_explain(evidence: TestEvidence) -> Iterator[Streak]:
    """Yield the flakes, the recurring incidents and the ongoing regressions. Any other incident has its own page."""
    left_out = _earlier_errors(evidence)
    left_out.update(error.fault for error in evidence.errors if error.signature.is_infrastructure)
    occasions = {
        fault: evidence.times(streak.failures[0] for streak in streaks)
        for fault, streaks in by_fault(evidence.streaks).items()
    }
    for streak in evidence.streaks:
        is_over = streak.kind == "mass" or (streak.is_incident and not streak.goes_on)
        if streak.fault not in left_out and (not is_over or occasions[streak.fault] >= t.FEW):
            yield streak


def _earlier_errors(evidence: TestEvidence) -> set[str]:
    """Return the errors that stopped before the main one began. Clues are about the main error."""
    if not evidence.errors or not evidence.errors[0].failures:
        return set()
    began = evidence.errors[0].failures[0].job.at
    return {
        error.fault
        for error in evidence.errors[1:]
        if len(error.failures) >= t.FEW and error.failures[-1].job.at < began
    } - {evidence.errors[0].fault}


def _one_a_job(streaks: Sequence[Streak]) -> list[Failure]:
    return list({(failure.job.key, failure.result_id): failure for failure in failures_of(streaks)}.values())


def _outwards(starts: list[int], mask: bytes) -> Iterator[int]:
    seen = set()
    for distance in range(1, min(_FURTHEST, len(mask))):
        for start in starts:
            for position in (start - distance, start + distance):
                if 0 <= position < len(mask) and mask[position] and position not in seen:
                    seen.add(position)
                    yield position

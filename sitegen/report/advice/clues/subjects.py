"""Which tests have failed enough to look into, and which of their runs can be compared."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from msgspec import Struct

from sitegen.model import Job
from sitegen.report.catalogue import Test
from sitegen.report.evidence import Evidence, Failure, TestEvidence
from sitegen.report.evidence.series import Series
from sitegen.report.evidence.spells import Spell
from sitegen.report.evidence.trunk import Passes, Trunk
from sitegen.text import listing

MIN_FAILURES = 3

_SPELLS_FOR_A_HABIT = 3


class Subject(Struct, frozen=True, eq=False, dict=True):
    seen: TestEvidence
    spells: Sequence[Spell]  # its own, oldest first
    in_crowds: Sequence[Spell]  # that come again and again, as when one test spoils things for many
    passes: Passes  # without the jobs in which it also failed

    @property
    def test(self) -> Test:
        return self.seen.test

    @property
    def has_enough(self) -> bool:
        return len(self.events) >= MIN_FAILURES

    @property
    def caveat(self) -> str:
        """For a sentence that counts its failures, where its page shows more of them."""
        explained = set(self.spells)
        others = (spell for spell in self.seen.spells if spell not in explained and not spell.series.rerun)
        over = _of_earlier_bugs(self.seen)
        reasons = set()
        for spell in others:
            if spell.is_incident:
                reasons.add("incidents")
            else:
                reasons.add(
                    "an earlier error" if spell.failures[0] in over else "jobs that cannot be compared"
                )
        return f", apart from {listing(sorted(reasons))}" if reasons else ""

    @cached_property
    def failures(self) -> list[tuple[Series, Failure]]:
        """One for each job."""
        return _one_a_job(self.spells)

    @cached_property
    def events(self) -> list[tuple[Series, Failure]]:
        """The failures that count as separate evidence. Those of an unbroken streak count once a day."""
        found: dict[object, tuple[Series, Failure]] = {}
        for spell in self.spells:
            for failure in spell.failures:
                key = (
                    (spell, failure.job.at.date())
                    if spell.is_incident
                    else (spell.series, failure.job.run, failure.job.code)
                )
                found.setdefault(key, (spell.series, failure))
        return list(found.values())

    @cached_property
    def failures_with_crowds(self) -> list[tuple[Series, Failure]]:
        return _one_a_job([*self.spells, *self.in_crowds]) if self.in_crowds else self.failures


def find_subjects(evidence: Evidence) -> list[Subject]:
    trunk = evidence.trunk
    usable = set(filter(_can_be_compared, trunk.series))
    subjects = []
    for seen in evidence.by_test.values():
        if len(seen.history.failures) < MIN_FAILURES:
            continue
        spells = [
            spell
            for spell in _to_explain(seen)
            if spell.series in usable and all(_has_report(each.job, trunk) for each in spell.failures)
        ]
        if sum(spell.length for spell in spells) >= MIN_FAILURES:
            own = [spell for spell in spells if spell.kind != "crowd"]
            in_crowds = [spell for spell in spells if spell.kind == "crowd"]
            subjects.append(Subject(seen, own, in_crowds, _clean_passes(seen, trunk, usable)))
    return subjects


def _can_be_compared(series: Series) -> bool:
    """Not where tests run alone, nor where only failed jobs upload a report."""
    if series.rerun or not series.has_reports or series.jobs[-1].is_summarised:
        return False
    green = [
        passed for job, passed in zip(series.jobs, series.passed, strict=True) if job.conclusion == "success"
    ]
    return not green or any(passed is not None for passed in green)


def _has_report(job: Job, trunk: Trunk) -> bool:
    """A log shows failures but no passes, so it would make any rate too high."""
    return trunk.passed_in(job) is not None


def _to_explain(seen: TestEvidence) -> list[Spell]:
    """An incident that came and went has its own page. One that keeps coming back is the test's habit."""
    errors = {failure: error.signature for error in reversed(seen.errors) for failure in error.failures}
    occasions: dict[str, set[str]] = defaultdict(set)
    headlines: dict[Spell, str] = {}
    over = _of_earlier_bugs(seen)
    for spell in seen.spells:
        error = errors.get(spell.failures[0])
        if not (error and error.is_infrastructure) and spell.failures[0] not in over:
            headlines[spell] = error.headline if error else ""
            occasions[headlines[spell]].add(spell.first.run or spell.first.key)
    return [
        spell
        for spell, headline in headlines.items()
        if not spell.is_incident
        or len(occasions[headline]) >= _SPELLS_FOR_A_HABIT
        or (spell.goes_on and spell.kind != "crowd")
    ]


def _of_earlier_bugs(seen: TestEvidence) -> set[Failure]:
    """Clues stand beside the main error. One that had stopped before that began was another bug's."""
    if not seen.errors or not seen.errors[0].failures:
        return set()
    began = seen.errors[0].failures[0].job.at
    earlier = (each.failures for each in seen.errors[1:] if len(each.failures) >= MIN_FAILURES)
    return {failure for failures in earlier if failures[-1].job.at < began for failure in failures}


def _clean_passes(seen: TestEvidence, trunk: Trunk, usable: set[Series]) -> Passes:
    masks = {
        series: bytearray(mask) for series, mask in trunk.passes(seen.history).items() if series in usable
    }
    for failure in seen.history.failures:
        if (series := trunk.series_of(failure.job)) in usable:
            masks.setdefault(series, bytearray(len(series.jobs)))[series.position[failure.job.key]] = 0
    return {series: bytes(mask) for series, mask in masks.items()}


def _one_a_job(spells: Sequence[Spell]) -> list[tuple[Series, Failure]]:
    by_job = {failure.job.key: (spell.series, failure) for spell in spells for failure in spell.failures}
    return sorted(by_job.values(), key=lambda pair: pair[1].job.at)

"""Grouping failures, from CI and quoted in issues, by signature."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property

from msgspec import Struct

from sitegen.model import Job
from sitegen.report.catalogue import Test, TrackedIssue
from sitegen.report.catalogue.urls import cause_url
from sitegen.report.evidence.trunk import Failure, History, Trunk
from sitegen.signatures import Analyser, Analysis, Signature

_DAYS_UNTIL_OVER = 14


class Example(Struct, frozen=True):
    """The full text of one failure, and where it came from."""

    text: str
    analysis: Analysis
    at: datetime
    job: Job | None = None
    sample_id: int | None = None
    issue: TrackedIssue | None = None


class SeenError(Struct, frozen=True):
    """One signature in one test."""

    test: Test
    signature: Signature
    is_primary: bool  # in some example it is the root error, not one beside it
    example: Example  # the newest
    texts: tuple[str, ...]  # of all its examples
    failures: tuple[Failure, ...]  # oldest first
    count: int
    first_seen: datetime
    last_seen: datetime


class Cause(Struct, frozen=True, eq=False, dict=True):
    """One signature, and every test that it hits."""

    signature: Signature
    errors: tuple[SeenError, ...]  # of disabled tests first

    @property
    def url(self) -> str:
        return cause_url(self.signature.id)

    @cached_property
    def tests(self) -> list[Test]:
        return [error.test for error in self.errors]

    @property
    def count(self) -> int:
        return sum(error.count for error in self.errors)

    @cached_property
    def last_seen(self) -> datetime:
        return max(error.last_seen for error in self.errors)


def find_errors(
    histories: dict[Test, History], trunk: Trunk, analyser: Analyser
) -> dict[Test, list[SeenError]]:
    """Each test's errors, the one that matters most first."""
    wanted = []
    for test, history in histories.items():
        wanted += [(text, test.full_name) for _, text in test.quoted]
        wanted += [(trunk.sample(sample_id)[0], test.full_name) for sample_id in _sample_ids(history)]
    analyses = iter(analyser.analyse_all(wanted))
    signatures: dict[str, Signature] = {}  # the first of each id speaks for all
    errors = {}
    for test, history in histories.items():
        by_signature = defaultdict(list)
        for example in _examples(test, history, trunk, analyses):
            for signature in example.analysis.signatures:
                signatures.setdefault(signature.id, signature)
                by_signature[signature.id].append(example)
        found = [_error(test, signatures[key], examples, history) for key, examples in by_signature.items()]
        errors[test] = _ranked(found)
    return errors


def group_errors(errors: dict[Test, list[SeenError]]) -> dict[str, Cause]:
    """By the signature's id."""
    alike = defaultdict(list)
    for of_test in errors.values():
        for error in of_test:
            alike[error.signature.id].append(error)
    for group in alike.values():
        group.sort(key=lambda error: (error.test.status != "disabled", -error.count))
    return {key: Cause(group[0].signature, tuple(group)) for key, group in alike.items()}


def _sample_ids(history: History) -> list[int]:
    return list(dict.fromkeys(failure.sample_id for failure in history.failures if failure.sample_id))


def _examples(test: Test, history: History, trunk: Trunk, analyses: Iterator[Analysis]) -> Iterator[Example]:
    """Takes one analysis for each text, in the order that they were asked for."""
    for issue, text in test.quoted:
        analysis = next(analyses)
        if analysis.recognised:
            yield Example(text, analysis, issue.created_at, issue=issue)
    for sample_id in _sample_ids(history):
        text, job = trunk.sample(sample_id)
        job = job or history.failures[0].job
        yield Example(text, next(analyses), job.at, job, sample_id)


def _error(test: Test, signature: Signature, examples: list[Example], history: History) -> SeenError:
    sample_ids = {example.sample_id for example in examples if example.sample_id}
    failures = [failure for failure in history.failures if failure.sample_id in sample_ids]
    issues = {example.issue for example in examples if example.issue}
    times = [issue.created_at for issue in issues] + [f.job.at for f in failures[:1] + failures[-1:]]
    return SeenError(
        test=test,
        signature=signature,
        is_primary=any(example.analysis.signatures[0].id == signature.id for example in examples),
        example=max(examples, key=lambda example: example.at),
        texts=tuple(example.text for example in examples),
        failures=tuple(failures),
        # An issue may quote one of the failures that CI has too, so the two are not added up.
        count=max(sum(failure.attempts for failure in failures), len(issues)),
        first_seen=min(times),
        last_seen=max(times),
    )


def _ranked(errors: list[SeenError]) -> list[SeenError]:
    """What still happens comes before what happened more."""
    if not errors:
        return []
    newest = max(error.last_seen for error in errors)

    def rank(error: SeenError) -> tuple[bool, bool, int]:
        is_over = (newest - error.last_seen).days >= _DAYS_UNTIL_OVER
        return not error.is_primary, is_over, -error.count

    return sorted(errors, key=rank)

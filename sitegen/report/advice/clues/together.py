"""`together`: a test fails in the same jobs as certain others, outside any incident."""

import math
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

from sitegen import runners
from sitegen.grammar import without_parameters
from sitegen.model import Job
from sitegen.report.advice.clues.clue import MAX_P_VALUE, MOST_NAMED, Clue, Lead, name_of, of_runs, some_of
from sitegen.report.advice.clues.subjects import MIN_FAILURES, Subject
from sitegen.report.advice.significance import Rate, binomial_tail
from sitegen.report.catalogue import Test
from sitegen.report.evidence.series import Series
from sitegen.runners import TestName

_SHARED = 0.5  # of its failures, at least
_TIMES_AS_OFTEN = 3
_MOST_LISTED = 20
_MOST_TRIED = 100


class _Masks(NamedTuple):
    """One test's runs. Each is an integer with a byte for every job, as in `Series`, one series after another."""

    failed: int
    began: int  # a streak is one event, so only the job that begins a spell counts as evidence
    passed: int
    passed_where_it_fails: int


def together_leads(subjects: Sequence[Subject]) -> dict[Test, Lead]:
    """A subject's incidents are only those that are its habit. Tests that always fail as one look like that."""
    all_series = list(dict.fromkeys(series for subject in subjects for series, _ in subject.failures))
    starts = dict(
        zip(all_series, accumulate((len(each.jobs) for each in all_series), initial=0), strict=False)
    )
    masks = {subject: _masks_of(subject, starts) for subject in subjects}
    # By the test that they are rows of, so that thousands of those are passed over at once.
    families: dict[TestName, list[Subject]] = defaultdict(list)
    for subject in subjects:
        families[_whole(subject.test)].append(subject)
    rows = list(families.values())
    failed_in: dict[Job, set[int]] = defaultdict(set)
    for number, family in enumerate(rows):
        for _, failure in chain.from_iterable(subject.failures for subject in family):
            failed_in[failure.job].add(number)

    leads = {}
    for number, family in enumerate(rows) if len(rows) > 1 else ():
        for subject in family:
            began, least = masks[subject].began, max(MIN_FAILURES, math.ceil(_SHARED * len(subject.spells)))
            # Whatever shares that many of its spells shares one of these.
            some = subject.spells[: max(len(subject.spells) - least + 1, 0)]
            near = set().union(*(failed_in[spell.first] for spell in some)) - {number}
            others = [
                each for n in near for each in rows[n] if (began & masks[each].failed).bit_count() >= least
            ]
            others.sort(
                key=lambda each: (
                    -(began & masks[each].failed).bit_count(),
                    len(each.failures),
                    each.test.url,
                )
            )
            del others[_MOST_TRIED:]
            p_values = {
                other: _chance(subject, other, masks, starts) * (len(subjects) - 1) for other in others
            }
            found = [other for other in others if p_values[other] <= MAX_P_VALUE]
            found.sort(key=lambda other: (p_values[other], other.test.url))
            leads[subject.test] = Lead()
            if found:
                leads[subject.test] = Lead(
                    p_values[found[0]], _clue(found[:_MOST_LISTED], masks[subject], masks[found[0]])
                )
    return leads


def _masks_of(subject: Subject, starts: Mapping[Series, int]) -> _Masks:
    def mask(jobs: Iterable[tuple[Series, Job]]) -> int:
        return sum(
            1 << 8 * place for place in {starts[series] + series.position[job.key] for series, job in jobs}
        )

    def passes(among: Container[Series]) -> int:
        return sum(
            int.from_bytes(own, "little") << 8 * starts[series]
            for series, own in subject.passes.items()
            if series in among
        )

    return _Masks(
        mask((series, failure.job) for series, failure in subject.failures),
        mask((spell.series, spell.first) for spell in subject.spells),
        passes(starts),
        passes({spell.series for spell in subject.spells}),
    )


def _whole(test: Test) -> TestName:
    """The rows of one test fail together as a matter of course, and so do a test and its subtests."""
    runner = runners.named(test.spelling.runner)
    name = min([test.name, *runner.parents(test.name)], key=len)
    return test.id._replace(name=name if runner.language == "javascript" else without_parameters(name))


def _chance(
    subject: Subject, other: Subject, masks: Mapping[Subject, _Masks], starts: Mapping[Series, int]
) -> float:
    """That the other would fail as often beside it, at the rate that it had in the same job on the same days."""
    own, theirs = masks[subject], masks[other]
    in_company, apart = _beside(own, theirs)
    if in_company.share < _TIMES_AS_OFTEN * apart.share:
        return 1
    expected = 0.0
    for series, count in Counter(spell.series for spell in subject.spells).items():
        places = [
            starts[series] + series.position[failure.job.key]
            for each, failure in subject.failures
            if each is series
        ]
        meanwhile = (1 << 8 * (max(places) + 1)) - (1 << 8 * min(places))
        expected += count * _rate(theirs, meanwhile).share
    shared = Rate((own.began & theirs.failed).bit_count(), len(subject.spells))
    return binomial_tail(shared, expected / shared.runs)


def _rate(test: _Masks, jobs: int) -> Rate:
    return Rate((test.failed & jobs).bit_count(), ((test.failed | test.passed) & jobs).bit_count())


def _beside(own: _Masks, theirs: _Masks) -> tuple[Rate, Rate]:
    """How often the other fails when the subject does, and when the subject passes."""
    return Rate((own.failed & theirs.failed).bit_count(), own.failed.bit_count()), _rate(
        theirs, own.passed_where_it_fails
    )


def _clue(others: list[Subject], own: _Masks, first: _Masks) -> Clue:
    names = [name_of(other.test.spelling) for other in others]
    in_company, apart = _beside(own, first)
    message = (
        f"It fails together with {some_of(names)}: {'the first of those' if len(names) > 1 else 'that test'} "
        f"failed in {of_runs(in_company)} where this one failed, and in {of_runs(apart)} where this one passed."
    )
    step = (
        "Look for what they share, such as a fixture, a server, a port or a file. One fix may cure them all."
    )
    pages = tuple((other.test.title, other.test.url) for other in others[:MOST_NAMED])
    return Clue("together", message, step, tests=tuple(names), pages=pages)

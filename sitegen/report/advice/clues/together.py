"""`together`: a test fails in the same jobs as certain others, outside any incident."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain

from sitegen import runners
from sitegen.grammar import without_parameters
from sitegen.model import Job
from sitegen.report.advice.clues.clue import MAX_P_VALUE, MOST_NAMED, Clue, Lead, name_of, of_runs, some_of
from sitegen.report.advice.clues.subjects import MIN_FAILURES, Subject
from sitegen.report.advice.significance import Rate, binomial_tail, pooled
from sitegen.report.catalogue import Test
from sitegen.report.evidence.series import Series
from sitegen.runners import TestName

_SHARED = 0.5  # of its failures, at least
_TIMES_AS_OFTEN = 3
_MOST_LISTED = 20
_MOST_TRIED = 40

_Failed = Mapping[Series, set[int]]  # the positions of the jobs that a test failed in


def together_leads(subjects: Sequence[Subject]) -> dict[Test, Lead]:
    """A subject's incidents are only those that are its habit. Tests that always fail as one look like that."""
    # By job, and then by the test that they are rows of, so that thousands of those are passed over at once.
    failed_in: dict[Job, dict[TestName, list[Subject]]] = defaultdict(lambda: defaultdict(list))
    positions: dict[Subject, dict[Series, set[int]]] = {}
    for subject in subjects:
        positions[subject], whole = defaultdict(set), _whole(subject.test)
        for series, failure in subject.failures:
            failed_in[failure.job][whole].append(subject)
            positions[subject][series].add(series.position[failure.job.key])

    leads = {}
    for subject in subjects if len(subjects) > 1 else ():
        # A streak is one event, so only the job that begins a spell counts.
        onsets = [spell.first for spell in subject.spells]
        whole = _whole(subject.test)
        company = (rows for job in onsets for name, rows in failed_in[job].items() if name != whole)
        shared = Counter(chain.from_iterable(company))
        found, least = [], max(MIN_FAILURES, _SHARED * len(onsets))
        for other, count in shared.most_common(_MOST_TRIED):
            if count >= least:
                p_value = _chance(subject, other, positions[subject], positions[other]) * (len(subjects) - 1)
                if p_value <= MAX_P_VALUE:
                    found.append((p_value, other))
        found.sort(key=lambda pair: (pair[0], pair[1].test.url))
        others = [other for _, other in found[:_MOST_LISTED]]
        leads[subject.test] = Lead(found[0][0], _clue(subject, others, positions)) if found else Lead()
    return leads


def _whole(test: Test) -> TestName:
    """The rows of one test fail together as a matter of course, and so do a test and its subtests."""
    runner = runners.named(test.spelling.runner)
    name = min([test.name, *runner.parents(test.name)], key=len)
    return test.id._replace(name=name if runner.language == "javascript" else without_parameters(name))


def _chance(subject: Subject, other: Subject, own: _Failed, theirs: _Failed) -> float:
    """That the other would fail as often beside it, at the rate that it had in the same job on the same days."""
    in_company, apart = _beside(subject, other, own, theirs)
    if in_company.share < _TIMES_AS_OFTEN * apart.share:
        return 1
    rates = {series: _rate_meanwhile(other, series, own, theirs) for series in own}
    onsets = [(spell.series, spell.series.position[spell.first.key]) for spell in subject.spells]
    both = sum(position in theirs.get(series, ()) for series, position in onsets)
    expected = sum(rates[series].share for series, _ in onsets)
    return binomial_tail(Rate(both, len(onsets)), expected / len(onsets))


def _rate_meanwhile(other: Subject, series: Series, own: _Failed, theirs: _Failed) -> Rate:
    start, end = min(own[series]), max(own[series]) + 1
    failed = sum(start <= position < end for position in theirs.get(series, ()))
    return Rate(failed, failed + other.passes.get(series, b"").count(1, start, end))


def _beside(subject: Subject, other: Subject, own: _Failed, theirs: _Failed) -> tuple[Rate, Rate]:
    """How often the other fails when the subject does, and when the subject passes."""
    in_company = Rate(
        sum(len(own[series].intersection(theirs.get(series, ()))) for series in own),
        len(subject.failures),
    )
    apart = []
    for series in own:
        passes = subject.passes[series]
        failed = sum(passes[position] for position in theirs.get(series, ()))
        both_passed = int.from_bytes(passes) & int.from_bytes(other.passes.get(series, b""))
        apart.append(Rate(failed, failed + both_passed.bit_count()))
    return in_company, pooled(apart)


def _clue(subject: Subject, others: list[Subject], positions: Mapping[Subject, _Failed]) -> Clue:
    names = [name_of(other.test.spelling) for other in others]
    in_company, apart = _beside(subject, others[0], positions[subject], positions[others[0]])
    message = (
        f"It fails together with {some_of(names)}: {'the first of those' if len(names) > 1 else 'that test'} "
        f"failed in {of_runs(in_company)} where this one failed, and in {of_runs(apart)} where this one passed."
    )
    step = (
        "Look for what they share, such as a fixture, a server, a port or a file. One fix may cure them all."
    )
    pages = tuple((other.test.title, other.test.url) for other in others[:MOST_NAMED])
    return Clue("together", message, step, tests=tuple(names), pages=pages)

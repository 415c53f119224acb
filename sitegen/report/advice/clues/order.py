"""`order`: a test fails when a certain other one ran before it in the same process, or when one did not.

Sets of tests are bits in an integer, so that thousands of suspects are sifted at once.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import accumulate, groupby
from operator import and_, itemgetter, or_
from typing import NamedTuple

from sitegen import runners
from sitegen.core.tests import Parts
from sitegen.model import TestSet
from sitegen.report.advice.clues.clue import MOST_NAMED, Clue, Lead, Suspect, name_of, of_runs, quoted, search
from sitegen.report.advice.clues.runs import Run
from sitegen.report.advice.clues.subjects import Subject
from sitegen.report.advice.significance import Rate, log_likelihood, pooled
from sitegen.report.catalogue import Catalogue, Test
from sitegen.report.evidence import thresholds as t
from sitegen.runners import Spelling
from sitegen.text import listing

_MOST_FILES = 6
_MOST_SUSPECTS = 300
_LONGEST_COMMAND = 2000


class _Theory(NamedTuple):
    """Tests that were before this one in the very same runs, so that nothing tells them apart."""

    result_ids: list[int]
    pollutes: bool  # the test fails more after them. If not, it depends on them


class Orders:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._modules: dict[Parts, list[int]] = defaultdict(list)

    def lead(self, subject: Subject, runs: Sequence[Run], *, is_slow: bool) -> Lead | None:
        """Return the order lead, or None if it cannot be tried. `is_slow` says that failing runs take longer."""
        failed = sum(bool(run.failure) for run in runs)
        if min(failed, len(runs) - failed) <= t.FEW or len({run.earlier for run in runs}) == 1:
            return None
        process = self._in_its_process(subject.test) & reduce(or_, (run.everything for run in runs))
        earlier = [run.earlier & process for run in runs]
        if not (movers := reduce(or_, earlier) & ~reduce(and_, earlier)):
            return None
        # Parallel workers report tests as they end, so there a slow failure is itself what changes the order.
        if is_slow and movers.bit_count() < process.bit_count() / 2:
            return None
        suspects = list(_suspects(runs, earlier, movers))
        if not (found := search(suspects)):
            return Lead()
        p_value, best = max(found, key=lambda pair: pair[1].fit)
        likely = [each for each in suspects if best.fit - each.fit <= math.log(t.NOT_RULED_OUT)]
        likely.sort(key=lambda each: (each is not best, -each.fit))
        if not _beats_its_rivals(best, runs, earlier):
            return Lead()
        return Lead(p_value, self._clue(subject, likely, runs))

    def _in_its_process(self, test: Test) -> int:
        isolates = test.runner.isolates
        others = ~int(TestSet().adding(test.result_ids))
        if isolates != "modules":
            return others if isolates == "nothing" else 0
        if not self._modules:
            for result_id, name in self._catalogue.known.of_result.items():
                self._modules[name.place.path].append(result_id)
        return others & int(TestSet().adding(self._modules[test.id.place.path]))

    def _clue(self, subject: Subject, likely: list[Suspect[_Theory]], runs: Sequence[Run]) -> Clue | None:
        known, best = self._catalogue.known, likely[0]
        # A report also lists the tests that it skipped.
        reports = {subject.evidence.outcomes.trunk.passed_in(run.job) for run in runs}
        ids = [n for each in likely if each.what.pollutes == best.what.pollutes for n in each.what.result_ids]
        ran = [
            n
            for n in ids
            if known.of_result[n] in self._catalogue.by_id
            or any(report and n in report for report in reports)
        ]
        suspects = [known.spellings[name] for name in dict.fromkeys(known.of_result[n] for n in ran)]
        if not 0 < len(suspects) <= _MOST_SUSPECTS:
            return None
        listed = list(map(name_of, suspects))
        who, which = _in_words(suspects), "that test" if len(listed) == 1 else "the likeliest"
        doubt = "" if len(listed) == 1 else " (the runs cannot tell which)"
        failed = sum(bool(run.failure) for run in runs)
        sample = f"Among its last {failed} failures and the {len(runs) - failed} passes nearest to them"
        if best.what.pollutes:
            message = (
                f"It fails when {who} has run before it{doubt}. {sample}, it failed {of_runs(best.inside)} "
                f"after {which}, and {of_runs(best.outside)} otherwise."
            )
            step = "Run them in that order, and look for state that the earlier test leaves behind."
            if len(listed) > 1:
                step += " If it passes, try one suspect at a time, since another may clean up."
        else:
            message = (
                f"It fails unless {who} has run before it{doubt}. {sample}, it failed {of_runs(best.inside)} "
                f"without {which}, and {of_runs(best.outside)} after it."
            )
            step = "It should fail alone, and pass when they run in that order. Make it set up what it needs itself."
        test = subject.test.spelling
        runner, own = runners.named(test.runner), self._catalogue.commands
        commands = (runner.in_order(first, test, own) for first in (suspects, suspects[:1]))
        command = next((text for text in commands if text and len(text) <= _LONGEST_COMMAND), None)
        pages = [self._catalogue.by_id.get(suspect.id) for suspect in suspects]
        return Clue(
            "order",
            message,
            step,
            command=command,
            tests=tuple(listed),
            pages=tuple((page.title, page.url) for page in pages[:MOST_NAMED] if page),
            runs_disabled=any(page and page.in_effect for page in (subject.test, *pages)),
        )


def _in_words(suspects: Sequence[Spelling]) -> str:
    """Name them all or none, since any that is left out may be the guilty one."""
    if len(suspects) <= MOST_NAMED:
        return listing((quoted(name_of(suspect)) for suspect in suspects), "or")
    files = list(dict.fromkeys(suspect.path or suspect.suite for suspect in suspects))
    where = f" in {listing(map(quoted, files))}" if all(files) and len(files) <= _MOST_FILES else ""
    return f"one of {len(suspects)} tests{where}"


def _suspects(runs: Sequence[Run], earlier: Sequence[int], movers: int) -> Iterator[Suspect[_Theory]]:
    """Yield the theories that fit the runs.

    A true one leaves one outcome almost pure: the test never fails without it, or never passes with it.
    """
    failed = [bool(run.failure) for run in runs]
    in_failures = [tests for tests, fails in zip(earlier, failed, strict=True) if fails]
    in_passes = [tests for tests, fails in zip(earlier, failed, strict=True) if not fails]
    suspects = 0
    for pure, rest in ((in_failures, in_passes), (in_passes, in_failures)):
        for flip in (0, movers):  # before it, and then not before it
            nearly_all = _in_all_but(int(len(pure) * t.EXCEPTIONS), [tests ^ flip for tests in pure])
            suspects |= nearly_all & ~_in_all_but(len(rest) // 5, [tests ^ flip for tests in rest])
    sets = list(map(TestSet.of, earlier))
    by_pattern: dict[tuple[bool, ...], list[int]] = defaultdict(list)
    for result_id in _bits(suspects & movers):
        by_pattern[tuple(result_id in tests for tests in sets)].append(result_id)
    whole = Rate(len(in_failures), len(runs))
    for was_before, result_ids in by_pattern.items():
        after_it = Rate(sum(map(and_, was_before, failed)), sum(was_before))
        otherwise = whole.without(after_it)
        pollutes = after_it.share > otherwise.share
        worse, better = (after_it, otherwise) if pollutes else (otherwise, after_it)
        yield Suspect(_Theory(result_ids, pollutes), worse, better, among=2 * movers.bit_count())


def _in_all_but(exceptions: int, sets: Sequence[int]) -> int:
    """Return the tests that are missing from at most `exceptions` of the sets."""
    missed = [-1] * (exceptions + 1)  # the nth has those that are missing from n sets at most
    for tests in sets:
        for count in range(exceptions, 0, -1):
            missed[count] = missed[count] & tests | missed[count - 1]
        missed[0] &= tests
    return missed[-1]


def _bits(tests: int) -> Iterator[int]:
    while tests:
        lowest = tests & -tests
        yield lowest.bit_length() - 1
        tests ^= lowest


def _beats_its_rivals(best: Suspect[_Theory], runs: Sequence[Run], earlier: Sequence[int]) -> bool:
    """Return whether the theory explains more than position, time and job do.

    A test that fails when it runs late fails after most others.
    """
    failed = [bool(run.failure) for run in runs]
    by_job = defaultdict(list)
    for run, fails in zip(runs, failed, strict=True):
        by_job[run.job.platform, run.job.name].append(fails)
    rivals = (
        _best_split([tests.bit_count() for tests in earlier], failed),  # how late in the run it came
        _best_split(range(len(runs)), failed),  # when the run was
        log_likelihood(*(Rate(sum(outcomes), len(outcomes)) for outcomes in by_job.values())),
    )
    return best.fit - max(rivals) >= math.log(t.BETTER_THAN_RIVALS)


def _best_split(values: Sequence[int], failed: Sequence[bool]) -> float:
    """Return the log likelihood of the outcomes under the best threshold on `values`."""
    groups = [
        [fails for _, fails in pairs]
        for _, pairs in groupby(sorted(zip(values, failed, strict=True)), itemgetter(0))
    ]
    below = list(
        accumulate(
            (Rate(sum(group), len(group)) for group in groups), lambda one, other: pooled((one, other))
        )
    )
    return max(log_likelihood(part, below[-1].without(part)) for part in below)

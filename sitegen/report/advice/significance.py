"""Exact tests for small counts. SciPy has them too, but loading it takes longer than building a small site."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Rate(NamedTuple):
    failed: int
    runs: int

    @property
    def share(self) -> float:
        return self.failed / self.runs if self.runs else 0

    def without(self, part: "Rate") -> "Rate":
        return Rate(self.failed - part.failed, self.runs - part.runs)


def pooled(rates: Iterable[Rate]) -> Rate:
    failed = runs = 0
    for rate in rates:
        failed, runs = failed + rate.failed, runs + rate.runs
    return Rate(failed, runs)


def fisher(higher: Rate, lower: Rate) -> float:
    """Return Fisher's one-sided p-value: the chance of so many failures in `higher`, if the rates are equal."""
    failed, runs = pooled((higher, lower))
    ways = (
        _log_choose(higher.runs, count) + _log_choose(lower.runs, failed - count)
        for count in range(higher.failed, min(failed, higher.runs) + 1)
    )
    in_all = _log_choose(runs, failed)
    return min(sum(math.exp(each - in_all) for each in ways), 1)


def log_likelihood(*groups: Rate) -> float:
    """Return the log likelihood of the outcomes, if each group fails at its own rate. 0 is a perfect fit."""
    return sum(
        count * math.log(count / runs)
        for failed, runs in groups
        for count in (failed, runs - failed)
        if count
    )


def log_evidence(rate: Rate) -> float:
    """Return one group's log likelihood, averaged over its possible rates with Jeffreys' prior."""
    failed, passed = rate.failed + 0.5, rate.runs - rate.failed + 0.5
    return math.lgamma(failed) + math.lgamma(passed) - math.lgamma(failed + passed) - math.log(math.pi)


def discovery_threshold(p_values: Sequence[float], false_share: float) -> float:
    """Return the Benjamini-Hochberg threshold: `false_share` of the p-values up to it are expected to be chance."""
    ranked = enumerate(sorted(p_values), 1)
    return max((p for rank, p in ranked if p <= false_share * rank / len(p_values)), default=-1)


def _log_choose(count: int, chosen: int) -> float:
    return math.lgamma(count + 1) - math.lgamma(chosen + 1) - math.lgamma(count - chosen + 1)

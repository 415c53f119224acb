"""The model: how often a test fails now, given that rates change.

It is a hidden Markov model. A test is healthy, flaky at one of many rates, or broken, and it moves between those
states as days pass and commits land. Most *bad commits* are taken back at once, so they have a state of their own.
After a breakage the test is *reverted* for a while: healthy, but apt to break again.
"""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate
from operator import add, mul
from typing import NamedTuple

from sitegen.report.evidence import thresholds as t

_STEP = 1.6  # from the odds of one flaky state to those of the next
_FLAKY = [odds / (1 + odds) for odds in (0.001 * _STEP**level for level in range(18))]  # 0.1% to 75%
_RATES = [0.0, 0.0, *_FLAKY, t.BROKEN_RATE, t.BROKEN_RATE]
_HEALTHY, _REVERTED, _BAD_COMMIT, _BROKEN = 0, 1, -2, -1
_WELL, _ILL, _FAILING = slice(2), slice(2, -2), slice(-2, None)  # the states before, of and after _FLAKY
_FADED = [state - 3 if state > 4 else _HEALTHY for state in range(len(_RATES))]  # the rarest fade to healthy
_AT_ONCE = 5  # a hazard that almost surely strikes
_TINY = 1e-100  # no state is ever ruled out, so no evidence can be impossible
_HISTORIES_KEPT = 256  # tests that failed in the same runs have the same steps

_Vector = Sequence[float]  # a number for each state


def _vector(
    healthy: float = 0, reverted: float = 0, flaky: float = 0, bad_commit: float = 0, broken: float = 0
) -> list[float]:
    return list(map(float, (healthy, reverted, *[flaky] * len(_FLAKY), bad_commit, broken)))


def _normalised(weights: _Vector) -> list[float]:
    total = sum(weights)
    return [weight / total for weight in weights]


_NEW_FLAKE = _normalised([1 / rate for rate in _FLAKY])  # rare flakes are the commonest
_AT_FIRST = [
    1 - t.FLAKY_AT_FIRST,
    0,
    *(t.FLAKY_AT_FIRST * share for share in _NEW_FLAKE),
    0,
    t.BROKEN_AT_FIRST,
]


class Step(NamedTuple):
    """Some time, and the tries of a test at its end."""

    days: float
    commits: int
    failed: int
    passed: int
    blame: float = 1  # how much likelier all else that is known of these tries is, if the test is broken


class Belief(NamedTuple):
    """The chance of each state at one moment."""

    chances: _Vector

    @property
    def healthy(self) -> float:
        return sum(self.chances[_WELL])

    def rate(self, tries: float = 1) -> float:
        """Return the chance that one of so many tries fails."""
        return _dot(self.chances, (1 - (1 - rate) ** tries for rate in _RATES))

    def quantile(self, share: float, tries: float = 1) -> float:
        """Return the rate that is too high with this chance. A flaky state stands for the rates around its own."""
        state, below = next(pair for pair in enumerate(accumulate(self.chances)) if pair[1] >= share)
        rate = _RATES[state]
        if rate in _FLAKY:
            odds = rate / (1 - rate) * _STEP ** (0.5 - (below - share) / self.chances[state])
            rate = odds / (1 + odds)
        return 1 - float((1 - rate) ** tries)

    def fails_again(self, tries_a_day: float) -> float:
        """Return the chance of a failure within the forecast."""
        return 1 - (1 - t.NEW_ERROR) * _dot(self.chances, _stays_quiet(_rounded(tries_a_day)))

    def flakes_again(self, times: int) -> float:
        """Return the chance that a try which flaked is followed by so many more."""
        given_one = _normalised(list(map(mul, self.chances[_ILL], _FLAKY)))
        return _dot(given_one, (rate**times for rate in _FLAKY))


@lru_cache(maxsize=_HISTORIES_KEPT)
def belief_after(steps: tuple[Step, ...]) -> Belief:
    return _beliefs(steps)[-1]


def _beliefs(steps: Iterable[Step]) -> list[Belief]:
    """Return the belief at the start, and after each step."""
    found = [Belief(_AT_FIRST)]
    for step in steps:
        moved = _change(_rounded(step.days), step.commits).forward(found[-1].chances)
        found.append(Belief(_observed(moved, step)))
    return found


@lru_cache(maxsize=_HISTORIES_KEPT)
def chances_of_broken(steps: tuple[Step, ...]) -> Sequence[float]:
    """Return the chance that the test was broken at each step, in the light of the later steps too."""
    found, later = [], [1.0] * len(_RATES)
    for step, belief in zip(reversed(steps), reversed(_beliefs(steps)), strict=False):
        found.append(_dot(belief.chances[_FAILING], later[_FAILING]) / _dot(belief.chances, later))
        later = _change(_rounded(step.days), step.commits).backward(_observed(later, step))
    return found[::-1]


class _Change(NamedTuple):
    """What may happen in one step. Each vector has the chance of that, in each state."""

    stay: _Vector
    fade: _Vector
    turn_flaky: _Vector
    new_rates: _Vector  # where turning flaky leads
    go_to: dict[int, _Vector]  # by the state that it leads to

    def forward(self, chances: _Vector) -> list[float]:
        result = _plus(map(mul, chances, self.stay), _dot(chances, self.turn_flaky), self.new_rates)
        for target, fading in zip(_FADED, map(mul, chances, self.fade), strict=True):
            result[target] += fading
        for target, sources in self.go_to.items():
            result[target] += _dot(chances, sources)
        return result

    def backward(self, later: _Vector) -> list[float]:
        faded = map(mul, map(later.__getitem__, _FADED), self.fade)
        result = _plus(
            map(add, map(mul, later, self.stay), faded), _dot(later, self.new_rates), self.turn_flaky
        )
        for target, sources in self.go_to.items():
            result = _plus(result, later[target], sources)
        return result


@lru_cache(maxsize=4096)
def _change(days: float, commits: int) -> _Change:
    landing, breaking = commits / t.COMMITS_TO_CHANGE, days / t.DAYS_TO_BREAK
    # A flake that a commit brings may have any rate.
    onsets = [days / t.DAYS_TO_TURN_FLAKY * share + landing / len(_FLAKY) for share in _NEW_FLAKE]
    onset, settling = sum(onsets), commits * _AT_ONCE
    fixing = days / t.DAYS_BROKEN + commits / t.COMMITS_BROKEN
    fade, turn_flaky = _vector(flaky=days / t.DAYS_TO_FADE), _vector(onset, onset, onset)
    go_to = {
        _HEALTHY: _vector(reverted=commits / t.COMMITS_TO_FORGET, flaky=days / t.DAYS_TO_BE_CURED),
        _REVERTED: _vector(bad_commit=settling * (1 - t.BAD_COMMIT_STAYS), broken=fixing),
        _BAD_COMMIT: _vector(landing, landing + commits / t.COMMITS_TO_RELAND, landing),
        _BROKEN: _vector(breaking, breaking, breaking, bad_commit=settling * t.BAD_COMMIT_STAYS),
    }
    # So far these are hazards, which compete for a state.
    totals = list(map(sum, zip(fade, turn_flaky, *go_to.values(), strict=True)))
    scales = [-math.expm1(-total) / total if total else 0 for total in totals]
    return _Change(
        stay=[math.exp(-total) for total in totals],
        fade=list(map(mul, fade, scales)),
        turn_flaky=list(map(mul, turn_flaky, scales)),
        new_rates=[0, 0, *(each / (onset or 1) for each in onsets), 0, 0],
        go_to={target: list(map(mul, hazards, scales)) for target, hazards in go_to.items()},
    )


def _observed(chances: _Vector, step: Step) -> list[float]:
    weights = list(map(mul, chances, _likelihoods(step.failed, step.passed)))
    weights[_FAILING] = [weight * step.blame for weight in weights[_FAILING]]
    total = sum(weights)
    return [weight / total + _TINY for weight in weights]


@lru_cache(maxsize=4096)
def _likelihoods(failed: int, passed: int) -> _Vector:
    logs = [failed * math.log(rate or _TINY) + passed * math.log1p(-rate) for rate in _RATES]
    return [math.exp(log - max(logs)) for log in logs]


@lru_cache(maxsize=256)
def _stays_quiet(tries_a_day: float) -> _Vector:
    """Return, for each state, the chance that no try fails within the forecast."""
    passes, quiet = [(1 - rate) ** tries_a_day for rate in _RATES], [1.0] * len(_RATES)
    for _ in range(t.FORECAST_DAYS):
        quiet = list(map(mul, passes, _change(1, 0).backward(quiet)))
    return quiet


def _dot(one: Iterable[float], other: Iterable[float]) -> float:
    total: float = sum(map(mul, one, other))
    return total


def _plus(vector: Iterable[float], factor: float, other: _Vector) -> list[float]:
    return list(map(add, vector, map(factor.__mul__, other)))


def _rounded(amount: float) -> float:
    """Return it to a few binary digits, so that the caches are hit."""
    fraction, exponent = math.frexp(amount)
    return math.ldexp(round(fraction * 16), exponent - 4)

"""How many passes are more than luck. The site and `prove` agree on it."""

import math

_CONFIDENCE = 0.95
ASSUMED_RATE = 0.02  # of a test whose rate is unknown
MIN_PASSES = 20


def passes_needed(rate: float) -> int:
    """Return how many passes in a row a test still failing at `rate` would reach only one time in twenty."""
    return max(math.ceil(math.log(1 - _CONFIDENCE) / math.log(1 - rate)), MIN_PASSES)


def rate_ruled_out(passes: int) -> float:
    """Return the rate at which a test would pass so many times in a row only one time in twenty."""
    return 1 - math.pow(1 - _CONFIDENCE, 1 / passes)


def percent(share: float) -> str:
    if share < 0.0001:
        return "under 0.01%"
    return f"{share * 100:.2g}%" if share < 0.1 else f"{share:.0%}"

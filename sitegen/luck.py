"""How many passes are more than luck. The site and `prove` agree on it."""

import math

_CONFIDENCE = 0.95
_ASSUMED_RATE = 0.02  # of a test whose rate is unknown, or lower
MIN_PASSES = 20


def rate_to_rule_out(rate: float | None) -> float:
    """Return the rate that passes must rule out. A rarer flake is left to the forecast, which counts days too."""
    return max(rate or 0, _ASSUMED_RATE)


def passes_needed(rate: float | None) -> int:
    """Return how many passes in a row a test still failing at the rate to rule out reaches one time in twenty."""
    return max(math.ceil(math.log(1 - _CONFIDENCE) / math.log(1 - rate_to_rule_out(rate))), MIN_PASSES)


def rate_ruled_out(passes: int) -> float:
    """Return the rate at which a test would pass so many times in a row only one time in twenty."""
    return 1 - math.pow(1 - _CONFIDENCE, 1 / passes)


def percent(share: float) -> str:
    if share < 0.0001:
        return "under 0.01%"
    return f"{share * 100:.2g}%" if share < 0.1 else f"{share:.0%}"

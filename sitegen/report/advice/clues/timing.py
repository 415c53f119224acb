"""`timing`: a test's failing runs end at a time limit, or are much slower than its passing ones."""

from collections.abc import Sequence
from statistics import median

from sitegen.report.advice.clues.clue import Clue, Lead, Suspect, search
from sitegen.report.advice.clues.runs import Run
from sitegen.report.advice.clues.subjects import Subject
from sitegen.report.advice.significance import Rate
from sitegen.report.evidence import thresholds as t
from sitegen.text import plural


def timing_lead(subject: Subject, runs: Sequence[Run]) -> Lead | None:
    own_failures = set(subject.failures)
    # A runner that retries may give the sum of all attempts.
    failed = [
        (run.seconds, run.failure.attempts + run.failure.recovered)
        for run in runs
        if run.seconds is not None and run.failure and run.failure in own_failures
    ]
    passed = [run.seconds for run in runs if run.seconds is not None and not run.failure]
    if min(len(failed), len(passed)) < t.FEW:
        return None
    times = sorted(seconds for seconds, _ in failed)
    slow = times[len(times) // 4 :]  # the rest may have another cause
    as_slow, usual = sum(seconds >= slow[0] for seconds in passed), median(passed)
    slow_runs = Rate(len(slow), len(slow) + as_slow)
    found = search(
        [Suspect(None, slow_runs, Rate(len(times), len(times) + len(passed)).without(slow_runs), 1)]
    )
    if not found or as_slow > t.EXCEPTIONS * len(passed) or slow[0] - usual < t.NOTICEABLE_SECONDS:
        return Lead()

    p_value = found[0][0]
    middle = median(slow)
    at_limit = [seconds for seconds in times if abs(seconds - middle) <= t.AT_THE_LIMIT * middle]
    is_much_slower = sum(seconds / tries >= t.TIMES_AS_OFTEN * usual for seconds, tries in failed) >= len(
        slow
    )
    is_retried = any(tries > 1 for _, tries in failed)
    passes = f"{plural(len(passed), 'passing run')} around them typically took {_seconds(usual)}"
    if len(at_limit) >= len(slow) and (is_much_slower or (not is_retried and _is_a_wall(at_limit, passed))):
        message = (
            f"It seems to run into a time limit: {len(at_limit)} of its last {len(times)} failing runs "
            f"ended after about {_seconds(middle)}, while {passes}."
        )
        step = "Passing runs are far from the limit, so it hangs. Find what it waits for: a longer limit will not help."
        if max(passed) >= middle / 2:
            step = "Passing runs come near the limit too. Make the test faster, or raise the limit."
        return Lead(p_value, Clue("timing", message, step))
    if is_much_slower:
        message = (
            f"It is much slower when it fails: its last {len(times)} failing runs typically took "
            f"{_seconds(median(times))}, while {passes}."
        )
        step = "Look for a wait or a retry loop that runs out, and try it on a machine under load."
        return Lead(p_value, Clue("timing", message, step))
    return Lead()


def _is_a_wall(failed: list[float], passed: list[float]) -> bool:
    """Return whether the failures look like a time limit, which stops runs at one moment however much passes vary."""
    return max(failed) - min(failed) < (max(passed) - min(passed)) / 2 and max(passed) <= max(failed)


def _seconds(seconds: float) -> str:
    if seconds < 0.001:
        return "under 1 ms"
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:,.{1 if seconds < 10 else 0}f} s"

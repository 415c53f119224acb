"""How often a cause will strike, by the same model as a test's outlook."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import reduce
from itertools import compress
from typing import NamedTuple

from sitegen.report.evidence import Evidence, Failure, SeenError
from sitegen.report.evidence import thresholds as t
from sitegen.report.evidence.outcomes import Row, steps_of
from sitegen.report.evidence.outlook import paces_of
from sitegen.report.evidence.places import Places
from sitegen.report.evidence.rates import belief_after
from sitegen.report.evidence.trunk import Series, either


class Forecast(NamedTuple):
    jobs: float = 0  # of trunk that it is expected to hit within the forecast, at the usual pace of runs
    is_chronic: bool = False  # it has come again and again, and will probably go on


def forecast(errors: Sequence[SeenError], evidence: Evidence, platform: str | None) -> Forecast:
    """Return the forecast for these errors together. A job counts once, however many of their tests fail in it."""
    live = [(evidence.of(error.test), _live_failures(error, evidence, platform)) for error in errors]
    occasions = {
        seen.incident_of.get(each) or seen.outcomes.run_of(each) for seen, own in live for each in own
    }
    if len(occasions) < t.FEW:  # too few for a rate
        return Forecast()
    rows: dict[Series, list[Row]] = defaultdict(list)
    for seen, own in live:
        for row in Places(own, seen.outcomes).rows if own else ():
            if not (row.is_switched_off or row.series.rerun):
                rows[row.series].append(row)
    trunk, jobs = evidence.trunk, {failure.job for _, own in live for failure in own}
    spared = {series: bytearray(reduce(either, (row.spared for row in own))) for series, own in rows.items()}
    for job in jobs:
        if (series := trunk.series_of(job)) in spared:
            spared[series][series.position[job.key]] = 0
    passed: Counter[int] = Counter()
    for series, mask in spared.items():
        passed.update(compress(series.runs, mask))
    failed = Counter(trunk.run_of[job.key] for job in jobs)
    belief = belief_after(tuple(steps_of(failed, passed, {}, trunk).values()))
    if not (pace := sum(paces_of(rows, trunk))):
        return Forecast()
    # The mean would rest on the small chance that its last failure was the start of a breakage.
    expected = belief.quantile(t.LIKELY) * pace * t.FORECAST_DAYS
    return Forecast(expected, belief.fails_again(pace) > t.LIKELY)


def _live_failures(error: SeenError, evidence: Evidence, platform: str | None) -> list[Failure]:
    """Return its failures in the ordinary jobs that the test can still fail."""
    seen = evidence.of(error.test)
    if not error.failures or seen.is_harmless:
        return []
    ordinary = (each for each in error.failures if not each.job.rerun and each.is_on(platform))
    return [each for each in ordinary if not seen.outcomes.row_of(each).is_switched_off]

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
from sitegen.report.evidence.rates import beliefs
from sitegen.report.evidence.trunk import Series, either


class Forecast(NamedTuple):
    jobs: float = 0  # of trunk that it is expected to hit within the forecast, at the usual pace of runs
    is_chronic: bool = False  # it has come again and again, and will probably go on


def forecast(errors: Sequence[SeenError], evidence: Evidence, platform: str | None) -> Forecast:
    """Return the forecast for these errors together. A job counts once, however many of their tests fail in it."""
    failures: list[Failure] = []
    rows: dict[Series, list[Row]] = defaultdict(list)
    occasions: set[object] = set()
    for error in errors:
        seen = evidence.of(error.test)
        own = [
            each for each in error.failures if not each.job.rerun and platform in (None, each.job.platform)
        ]
        own = [each for each in own if not seen.outcomes.row_of(each).is_switched_off]
        if own and not seen.is_harmless:
            failures += own
            occasions.update(seen.incident_of.get(each) or seen.outcomes.run_of(each) for each in own)
            for row in Places(own, seen.outcomes).rows:
                if not row.is_switched_off:
                    rows[row.series].append(row)
    if len(occasions) < t.FEW:  # too few for a rate
        return Forecast()
    trunk, jobs = evidence.trunk, {failure.job for failure in failures}
    passed: Counter[int] = Counter()
    for series in (series for series in rows if not series.rerun):
        spared = reduce(either, (row.spared for row in rows[series]))
        passed.update(trunk.run_of[job.key] for job in compress(series.jobs, spared) if job not in jobs)
    failed = Counter(trunk.run_of[job.key] for job in jobs)
    belief = beliefs(steps_of(failed, passed, {}, trunk).values())[-1]
    if not (pace := sum(paces_of(rows, trunk))):
        return Forecast()
    # The mean would rest on the small chance that its last failure was the start of a breakage.
    expected = belief.quantile(t.LIKELY) * pace * t.FORECAST_DAYS
    return Forecast(expected, belief.fails_again(pace) > t.LIKELY)

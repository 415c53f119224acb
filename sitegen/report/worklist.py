"""Causes in the order worth fixing."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from sitegen.report.entities import Cause, Sighting, Test


class Work(NamedTuple):
    cause: Cause
    tests: list[Test]
    disabled: int
    mended: int  # of those: fixed or gone, so that no fix is needed to bring them back
    failed_lately: int


def worklist(tests: Iterable[Test], now: datetime) -> list[Work]:
    """The causes of these tests, by how many one fix brings back, and then by recent failures."""
    by_cause: dict[Cause, list[Sighting]] = defaultdict(list)
    for test in tests:
        for sighting in test.sightings:
            by_cause[sighting.cause].append(sighting)
    work = [
        Work(
            cause,
            [sighting.test for sighting in sightings],
            sum(sighting.test.status == "disabled" for sighting in sightings),
            sum(sighting.test.is_mended for sighting in sightings),
            sum(sighting.attempts_lately(now) for sighting in sightings),
        )
        for cause, sightings in by_cause.items()
    ]
    return sorted(
        work, key=lambda w: (w.mended - w.disabled, -w.failed_lately, -len(w.tests), w.cause.signature.id)
    )

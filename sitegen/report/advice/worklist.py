"""Tests and causes, in the order worth looking at."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from msgspec import Struct

from sitegen.report.catalogue import Test
from sitegen.report.evidence import Cause, Evidence, SeenError

LATELY = timedelta(days=14)

_STATUS_ORDER = {"disabled": 0, "reported": 1, "untracked": 2, "enabled": 3}
_NEVER = datetime.min.replace(tzinfo=UTC)


class RankedCause(Struct, frozen=True):
    """A cause, and what it does to some set of tests."""

    cause: Cause
    tests: tuple[Test, ...]
    disabled: int
    mended: int  # of those: fixed or gone, so that no fix is needed to bring them back
    failed_lately: int


def worklist(tests: Iterable[Test], evidence: Evidence, now: datetime) -> list[RankedCause]:
    """The causes of these tests, by how many one fix brings back, and then by recent failures."""
    by_cause: dict[Cause, list[SeenError]] = defaultdict(list)
    for test in tests:
        for error in evidence.of(test).errors:
            by_cause[evidence.cause_of(error)].append(error)
    ranked = []
    for cause, errors in by_cause.items():
        hit = tuple(error.test for error in errors)
        disabled = sum(test.status == "disabled" for test in hit)
        mended = sum(evidence.of(test).is_mended for test in hit)
        lately = sum(f.attempts for error in errors for f in error.failures if now - f.job.at <= LATELY)
        ranked.append(RankedCause(cause, hit, disabled, mended, lately))
    return sorted(ranked, key=_rank)


def by_urgency(tests: Iterable[Test], evidence: Evidence) -> list[Test]:
    newest_first = sorted(tests, key=lambda test: evidence.of(test).last_activity or _NEVER, reverse=True)
    return sorted(newest_first, key=lambda test: _STATUS_ORDER[test.status])


def _rank(each: RankedCause) -> tuple[int, int, int, str]:
    brought_back = each.disabled - each.mended
    return -brought_back, -each.failed_lately, -len(each.tests), each.cause.signature.id

"""Tests and causes, in the order worth looking at."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from msgspec import Struct

from sitegen.report.catalogue import Test
from sitegen.report.evidence import Cause, Evidence, SeenError

_STATUS_ORDER = {"disabled": 0, "reported": 1, "untracked": 2, "enabled": 3}
_NEVER = datetime.min.replace(tzinfo=UTC)


class RankedCause(Struct, frozen=True):
    """A cause, and what it does to some set of tests."""

    cause: Cause
    tests: tuple[Test, ...]
    disabled: int
    mended: int  # of those: fixed or gone, so that no fix is needed to bring them back
    failed_lately: int


def worklist(tests: Iterable[Test], evidence: Evidence) -> list[RankedCause]:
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
        lately = sum(
            f.attempts for error in errors for f in error.failures if f.job.at >= evidence.recent.start
        )
        ranked.append(RankedCause(cause, hit, disabled, mended, lately))
    return sorted(ranked, key=_rank)


def by_urgency(tests: Iterable[Test], evidence: Evidence) -> list[Test]:
    newest_first = sorted(tests, key=lambda test: evidence.of(test).last_activity or _NEVER, reverse=True)
    return sorted(newest_first, key=lambda test: _STATUS_ORDER[test.status])


def changed_this_week(test: Test, now: datetime) -> bool:
    """Whether it was disabled or re-enabled in the last seven days."""
    changed = test.disabled_since if test.status == "disabled" else test.re_enabled_at
    return changed is not None and now - changed <= timedelta(days=7)


def _rank(each: RankedCause) -> tuple[int, int, int, float, str]:
    brought_back, cause = each.disabled - each.mended, each.cause
    return (
        -brought_back,
        -each.failed_lately,
        -len(each.tests),
        -cause.last_seen.timestamp(),
        cause.signature.headline,
    )

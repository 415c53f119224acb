"""Tests and causes, in the order worth looking at."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from msgspec import Struct

from sitegen.report.advice.cost import Cost, Costs
from sitegen.report.catalogue import Test
from sitegen.report.evidence import Cause, Evidence, Failure, SeenError

_STATUS_ORDER = {"disabled": 0, "reported": 1, "untracked": 2, "enabled": 3}
_NEVER = datetime.min.replace(tzinfo=UTC)


class RankedCause(Struct, frozen=True):
    """A cause, and what it does to some set of tests."""

    cause: Cause
    tests: tuple[Test, ...]
    disabled: int
    mended: int  # of those: fixed or gone, so that no fix is needed to bring them back
    failed_lately: int
    brought_back: int  # by one fix. An outage that also hit a test is not what keeps it disabled
    cost: Cost  # apart from incidents


def worklist(
    tests: Iterable[Test], evidence: Evidence, costs: Costs, platform: str | None = None
) -> list[RankedCause]:
    """The causes of these tests, by cost. Disabled tests cost nothing, so then by how many one fix brings back.

    `platform`: leave out what CI has shown only on others.
    """

    def is_here(failure: Failure) -> bool:
        return platform in (None, failure.job.platform)

    by_cause: dict[Cause, list[SeenError]] = defaultdict(list)
    for test in tests:
        for error in evidence.of(test).errors:
            if error.is_quoted or not error.failures or any(map(is_here, error.failures)):
                by_cause[evidence.cause_of(error)].append(error)
    ranked = []
    for cause, errors in by_cause.items():
        hit = tuple(error.test for error in errors)
        disabled = sum(test.status == "disabled" for test in hit)
        mended = sum(evidence.of(test).is_mended for test in hit)
        failures = (failure for error in errors for failure in error.failures if is_here(failure))
        lately = sum(failure.attempts for failure in failures if failure.job.at >= evidence.recent.start)
        waiting = [evidence.of(error.test) for error in errors if evidence.is_own(error)]
        brought_back = sum(seen.test.status == "disabled" and not seen.is_mended for seen in waiting)
        ranked.append(
            RankedCause(cause, hit, disabled, mended, lately, brought_back, costs.of_errors(errors, platform))
        )
    return sorted(ranked, key=_rank)


def by_urgency(tests: Iterable[Test], evidence: Evidence) -> list[Test]:
    newest_first = sorted(tests, key=lambda test: evidence.of(test).last_activity or _NEVER, reverse=True)
    return sorted(newest_first, key=lambda test: _STATUS_ORDER[test.status])


def changed_this_week(test: Test, now: datetime) -> bool:
    """Whether it was disabled or re-enabled in the last seven days."""
    changed = test.disabled_since if test.status == "disabled" else test.re_enabled_at
    return changed is not None and now - changed <= timedelta(days=7)


def _rank(each: RankedCause) -> tuple[float, int, int, int, float, str]:
    brought_back, cause = each.brought_back, each.cause
    return (
        -each.cost.weight,
        -brought_back,
        -each.failed_lately,
        -len(each.tests),
        -cause.last_seen.timestamp(),
        cause.signature.headline,
    )

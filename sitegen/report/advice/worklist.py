"""Tests and causes in the order worth looking at."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from functools import cache

from msgspec import Struct

from sitegen.report.advice.breakages import Breakage, find_breakage
from sitegen.report.advice.causes import Cause, tests_of
from sitegen.report.advice.cost import Cost, Costs
from sitegen.report.advice.forecast import Forecast, forecast
from sitegen.report.catalogue import Test
from sitegen.report.evidence import Evidence, SeenError

_STATUS_ORDER = {"disabled": 0, "reported": 1, "untracked": 2, "marked": 3, "enabled": 4}
_NEVER = datetime.min.replace(tzinfo=UTC)


class RankedCause(Struct, frozen=True):
    """A cause, and what it does to some set of tests."""

    cause: Cause
    error: SeenError  # its main one, among these tests
    other_errors: int  # by their headlines
    tests: tuple[Test, ...]
    disabled: int
    ready: int  # of those: fixed or gone, so that no fix is needed to bring them back
    failed_lately: int
    brought_back: int  # by one fix. An outage that also hit a test is not what keeps it disabled
    cost: Cost  # apart from incidents
    has_incidents: bool  # that have cost something too
    breakage: Breakage | None
    forecast: Forecast
    future_cost: float  # as a weight, if it is chronic


class Worklists:
    def __init__(self, causes: Mapping[str, Cause], evidence: Evidence, costs: Costs) -> None:
        self._causes, self._evidence, self._costs = causes, evidence, costs
        self._ranked = cache(self._ranked_cause)  # owners and labels share most of their tests

    def of(self, tests: Iterable[Test], platform: str | None = None) -> list[RankedCause]:
        """Return the causes of these tests, in the order of `urgency`.

        With `platform`, leave out what CI has shown only on other platforms.
        """
        by_cause: dict[Cause, list[int]] = defaultdict(list)
        for test in tests:
            for error in self._evidence.of(test).errors:
                if (
                    error.is_quoted
                    or not error.failures
                    or any(each.is_on(platform) for each in error.failures)
                ):
                    cause = self._causes[error.signature.id]
                    by_cause[cause].append(cause.positions[test, error.signature.id])
        ranked = (self._ranked(cause, tuple(sorted(own)), platform) for cause, own in by_cause.items())
        return sorted(ranked, key=urgency)

    def _ranked_cause(self, cause: Cause, positions: tuple[int, ...], platform: str | None) -> RankedCause:
        evidence, errors = self._evidence, [cause.errors[position] for position in positions]
        hit = tests_of(errors)
        failures = [(error.test, each) for error in errors for each in error.failures if each.is_on(platform)]
        waiting = {
            error.test for error in errors if error.test.status == "disabled" and evidence.is_own(error)
        }
        ahead = forecast(errors, evidence, platform)
        cost = self._costs.of_errors(errors, platform)
        in_incidents = self._costs.of_errors(errors, platform, in_incidents=True)
        future_cost = 0.0
        if ahead.is_chronic:
            weight = cost.weight + in_incidents.weight
            future_cost = ahead.jobs * self._costs.of_one_job([each for _, each in failures], weight)
        return RankedCause(
            cause,
            errors[0],
            len({error.fault for error in errors}) - 1,
            tuple(hit),
            disabled=sum(test.status == "disabled" for test in hit),
            ready=sum(evidence.of(test).needs_no_fix for test in hit),
            failed_lately=sum(
                each.attempts for _, each in set(failures) if each.job.at >= evidence.recent.start
            ),
            brought_back=sum(not evidence.of(test).needs_no_fix for test in waiting),
            cost=cost,
            has_incidents=bool(in_incidents.jobs),
            breakage=find_breakage(errors, evidence, platform),
            forecast=ahead,
            future_cost=future_cost,
        )


def urgency(ranked: RankedCause) -> tuple[float | str, ...]:
    """What is broken now, what will cost the most, and then what brings most tests back, as those cost nothing."""
    return (
        -len(ranked.breakage.jobs) if ranked.breakage else 0,
        -ranked.future_cost,
        -ranked.brought_back,
        -ranked.forecast.jobs if ranked.forecast.is_chronic else 0,
        -ranked.cost.weight,
        -ranked.failed_lately,
        -ranked.cause.last_seen.timestamp(),
        -len(ranked.tests),
        ranked.cause.id,
    )


def by_urgency(tests: Iterable[Test], evidence: Evidence) -> list[Test]:
    newest_first = sorted(tests, key=lambda test: evidence.of(test).last_activity or _NEVER, reverse=True)
    return sorted(newest_first, key=lambda test: _STATUS_ORDER[test.status])


def changed_this_week(test: Test, now: datetime) -> bool:
    """Return whether the test was disabled or re-enabled in the last seven days."""
    changed = test.disabled_since if test.status == "disabled" else test.re_enabled_at
    return changed is not None and now - changed <= timedelta(days=7)

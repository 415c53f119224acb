"""How often a test fails now, and whether it will fail again."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from sitegen.core.jobs import OTHER_PLATFORM
from sitegen.report.evidence import thresholds as t
from sitegen.report.evidence.history import Failure
from sitegen.report.evidence.outcomes import Outcomes, Row
from sitegen.report.evidence.places import Places
from sitegen.report.evidence.rates import Belief, belief_after
from sitegen.report.evidence.streaks import Streak, by_fault, failures_of
from sitegen.report.evidence.trunk import Series, Trunk
from sitegen.text import plural


class Outlook(NamedTuple):
    rate: float  # the chance that it fails in a run of trunk now
    low: float
    high: float
    fails_again: float  # within the forecast, at the usual pace of runs
    tries: float  # in a run: one for each job that it fails in

    @property
    def chance(self) -> str:
        return f"{min(max(self.fails_again, 0.01), 0.99):.0%}"

    def in_words(self, streaks: Sequence[Streak], now: datetime, *, is_skipped: bool) -> str:
        """Return the sentences that lead a test's page."""
        if not streaks:
            return "It has not failed in the CI results that are kept."
        streak = max(streaks, key=lambda each: each.last.at)
        last, why = streak.last, ", in an incident" if streak.is_incident and not streak.goes_on else ""
        days = (now.date() - last.at.date()).days
        when = "today" if days < 1 else "yesterday" if days == 1 else f"{plural(days, 'day')} ago"
        where = "" if last.platform == OTHER_PLATFORM else f", on {last.platform}"
        subject, will, may = (
            ("If its usual jobs ran it, it", "would", "might") if is_skipped else ("It", "will", "may")
        )
        again = f"fail again within {t.FORECAST_DAYS} days ({self.chance} chance)"
        fails = f"{subject} {'would fail' if is_skipped else 'fails'} {_how_often(self.rate)}"
        fails += ", in one job or another" if round(self.tries) > 1 and self.rate <= t.SURE else ""
        if self.fails_again < t.FIXED_BELOW:
            forecast = f"{subject} {will} probably not {again}"
        elif self.fails_again > 1 - t.FIXED_BELOW:
            forecast = f"{fails}, and {will} probably {again}"
        else:
            forecast = f"{fails}, and {may} {again}"
        return f"Last failed {when}{where}{why}. {forecast}."


def find_outlook(streaks: Sequence[Streak], outcomes: Outcomes, *, only_reported: bool) -> Outlook | None:
    """Return the outlook, given the streaks that may come again. None: the test has not run.

    Errors change their wording, so all are taken together. But a rare one can outlive a common one, and one job can
    be broken beside flaky ones. So those are tried apart too, and the worst outlook holds.
    """
    if not outcomes.rows:
        return None
    groups, flakes = [list(streaks)], [streak for streak in streaks if not streak.is_incident]
    groups += [each for each in by_fault(flakes).values() if 1 < len(each) < len(streaks)]
    groups += [[each] for each in streaks if each.is_incident and each.goes_on and len(streaks) > 1]
    outlooks = [_outlook(failures_of(group), outcomes, only_reported=only_reported) for group in groups]
    worst = max(outlooks, key=lambda outlook: outlook.rate)
    return worst._replace(fails_again=max(outlook.fails_again for outlook in outlooks))


def belief_now(
    failures: Sequence[Failure], rows: Collection[Row], outcomes: Outcomes, *, only_reported: bool = False
) -> Belief:
    """Return the belief after the test's last run. Time alone cures no test that nobody sees failing."""
    return belief_after(tuple(outcomes.steps(failures, rows, only_reported=only_reported).values()))


def paces_of(jobs: Iterable[Series], trunk: Trunk) -> list[float]:
    """Return how many times a day each of these jobs runs, if it is an ordinary one that still does."""
    running = {series for series in jobs if not (series.rerun or trunk.is_dropped(series))}
    newest_first = sorted(running, key=lambda series: (series.runs[0], series.name), reverse=True)
    return [old.pace for old in newest_first if not any(new.succeeds(old) for new in newest_first)]


def _outlook(failures: Sequence[Failure], outcomes: Outcomes, *, only_reported: bool) -> Outlook:
    rows = Places(failures, outcomes).rows or outcomes.rows
    belief = belief_now(failures, rows, outcomes, only_reported=only_reported)
    paces = paces_of((row.series for row in rows), outcomes.trunk) or [rows[-1].series.pace]
    tries = sum(paces) / max(paces)  # in a run
    low, high = (belief.quantile(share, tries) for share in (t.TOO_UNLUCKY, 1 - t.TOO_UNLUCKY))
    rate = belief.rate(tries)
    return Outlook(rate, min(low, rate), max(high, rate), max(belief.fails_again(sum(paces)), rate), tries)


def _how_often(rate: float) -> str:
    if rate > t.SURE:
        return "in nearly every run"
    if rate > 2 / 3:
        return "in most runs"
    runs = round(1 / rate)
    return f"about 1 run in {runs if runs < 20 else int(float(f'{runs:.1g}')):,}"

"""Charts and badges as SVG. Marks stretch with the page while labels keep their size, so both suit a phone."""

import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from functools import lru_cache
from xml.sax.saxutils import escape, quoteattr

from markupsafe import Markup

from sitegen.report import Listed, Report
from sitegen.report.advice.trend import Period
from sitegen.report.evidence.history import History, total
from sitegen.report.evidence.thresholds import FEW
from sitegen.text import day, plural

STRIP_DAYS = 60

# Each state has its own height, so that colour is never the only sign.
_MARK_HEIGHTS = {"failed": 24, "mixed": 16, "passed": 7, "skipped": 2}
_RED, _AMBER, _GREEN, _GREY = "#b42318", "#935f00", "#1a7f37", "#59636e"
_VERDICTS = {  # the worst first
    "broken": ("broken", _RED),
    "flaky": ("still flaky", _AMBER),
    "unknown": ("no verdict yet", _GREY),
    "fixed": ("fixed", _GREEN),
    "gone": ("gone", _GREY),
}
_LETTER_WIDTH = 6.4


def strip(history: History, last_day: date, label: str) -> Markup:
    """Return a chart of one platform's results, with a mark for each day."""
    by_day = defaultdict(list)
    for each in history.days:
        if 0 <= (back := (last_day - each.day).days) < STRIP_DAYS:
            by_day[STRIP_DAYS - 1 - back].append(each)
    marks: dict[str, str] = defaultdict(str)
    for column, days in by_day.items():
        passed, failed, _ = total(days)
        state = "mixed" if passed and failed else "failed" if failed else "passed" if passed else "skipped"
        marks[state] += f"M{column * 4 + 2} 24v-{_MARK_HEIGHTS[state]}"
    shown = [state for state in _MARK_HEIGHTS if state in marks]
    paths = "".join(f'<path class="{state}" d="{marks[state]}"/>' for state in shown)
    frame = '<svg class="strip" viewBox="0 0 {} 24" preserveAspectRatio="none" role="img" aria-label="{}">{}</svg>'
    return Markup(frame).format(STRIP_DAYS * 4, label, Markup(paths))


@lru_cache(maxsize=1)
def strip_axis(last_day: date) -> Markup:
    days = [last_day - timedelta(days=back) for back in (STRIP_DAYS - 1, STRIP_DAYS // 2, 0)]
    return Markup(f'<svg class="axis" height="16" aria-hidden="true">{_date_labels(days, "12")}</svg>')


def trend(points: list[tuple[datetime, int]]) -> Markup:
    (start, first), (end, last) = points[0], points[-1]
    summary = (
        f"Disabled tests went from {first:,} on {day(start)} to {last:,} on {day(end)}. "
        f"The most at one time was {max(count for _, count in points):,}."
    )
    top = _round_up(max(count for _, count in points))
    line = "M" + "L".join(f"{(at - start).days} {top - count}" for at, count in points)
    marks = f'<path class="area" d="{line}V{top}H0z"/><path class="line" d="{line}"/>'
    return _chart(marks, (end - start).days, top, "", start, end, summary)


def weeks(periods: Sequence[Period]) -> Markup:
    """Return a bar for each week. One without results is a gap, and one with few runs is pale."""
    known = [week for week in periods if week.jobs]
    top = min(_round_up(math.ceil(max(100 * week.failed / week.jobs for week in known))), 100)
    marks = "".join(_week(week, column, top) for column, week in enumerate(periods))
    first, last = (f"{week.failed / week.jobs:.0%} up to {day(week.end)}" for week in (known[0], known[-1]))
    summary = f"Test jobs with a failure, by week: {first}, and {last}."
    start, end = periods[0].end - timedelta(days=7), periods[-1].end
    return _chart(marks, len(periods), top, "%", start, end, summary)


def _week(week: Period, column: int, top: int) -> str:
    if not week.jobs:
        return f'<rect class="gap" x="{column}" width="1" height="{top}"/>'
    bars, base = [], float(top)
    for kind, count in (("flaked", week.flaked), ("broke", week.broke)):
        height = 100 * count / week.jobs
        base -= height
        if count:
            bars.append(
                f'<rect class="{kind}" x="{column}.1" y="{base:.1f}" width=".8" height="{height:.1f}"/>'
            )
    title = (
        f"To {day(week.end)}: {week.failed:,} of {plural(week.jobs, 'job')}, in {plural(week.runs, 'run')}"
    )
    return f'<g class="{"thin" if week.runs < FEW else "week"}"><title>{title}</title>{"".join(bars)}</g>'


def _chart(
    marks: str, width: int, top: int, unit: str, start: datetime, end: datetime, summary: str
) -> Markup:
    """`marks` are drawn in a box that is `width` wide and `top` high."""
    grid = "".join(
        f'<line x2="100%" y1="{y}%" y2="{y}%"/>'
        f'<text x="-8" y="{y}%" dy="4" text-anchor="end">{top * (100 - y) // 100:,}{unit}</text>'
        for y in (0, 50, 100)
    )
    moments = [start, start + (end - start) / 2, end]
    return Markup(
        f'<svg class="trend" role="img" aria-label="{summary}">{grid}'
        f'<svg viewBox="0 0 {width} {top}" preserveAspectRatio="none">{marks}</svg>'
        f'<g transform="translate(0 20)">{_date_labels(moments, "100%")}</g></svg>'
    )


def bar(value: int, whole: int) -> Markup:
    share = min(100 * value / max(whole, 1), 100)
    return Markup(f'<svg class="bar" aria-hidden="true"><rect width="{share:.0f}%" height="100%"/></svg>')


def _date_labels(days: list[date] | list[datetime], y: str) -> str:
    places = zip(days, ("0", "50%", "100%"), ("start", "middle", "end"), strict=True)
    return "".join(f'<text x="{x}" y="{y}" text-anchor="{side}">{day(at)}</text>' for at, x, side in places)


def _round_up(count: int) -> int:
    """Return an even number, no smaller than the count, that an axis can end on."""
    unit = 2 * 10 ** max(int(math.log10(max(count, 1))) - 1, 0) * (5 if count > 20 else 1)
    return int(max(math.ceil(count / unit), 1) * unit)


def project_badge(disabled: int) -> str:
    return _badge("disabled tests", f"{disabled:,}", _AMBER if disabled else _GREEN)


def badge_of(tests: Sequence[Listed], report: Report) -> str:
    """Return the badge of one test, or of an issue's tests. A comment that shows it stays true without edits."""
    if not tests:
        return _badge("test", "not tracked", _GREY)
    tests = [test for test in tests if test.status != "enabled"] or tests
    status = "re-enabled" if tests[0].status_word == "enabled" else tests[0].status_word
    verdicts = {report.summary(test).verdict for test in tests}
    worst = next(kind for kind in _VERDICTS if kind in verdicts)
    return _badge(f"{len(tests)} {status}" if len(tests) > 1 else status, *_VERDICTS[worst])


def _badge(label: str, value: str, colour: str) -> str:
    left, right = (round(len(text) * _LETTER_WIDTH) + 14 for text in (label, value))
    words = "".join(
        f'<text x="{x + 7}" y="14" textLength="{width - 14}">{escape(text)}</text>'
        for text, x, width in ((label, 0, left), (value, left, right))
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + right}" height="20" role="img" '
        f"aria-label={quoteattr(f'{label}: {value}')}>"
        f'<rect width="{left + right}" height="20" rx="3" fill="{colour}"/>'
        f'<path d="M3 0H{left}V20H3a3 3 0 0 1-3-3V3a3 3 0 0 1 3-3" fill="#3d444d"/>'
        f'<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">{words}</g></svg>\n'
    )

"""Badges: a test's state in an image, so that a comment that shows it stays true without edits."""

from xml.sax.saxutils import escape, quoteattr

from sitegen.report import Report
from sitegen.report.catalogue import Test

_RED, _AMBER, _GREEN, _GREY = "#b42318", "#935f00", "#1a7f37", "#59636e"
_VERDICTS = {  # the worst first
    "broken": ("broken", _RED),
    "flaky": ("still flaky", _AMBER),
    "unknown": ("no verdict yet", _GREY),
    "fixed": ("fixed", _GREEN),
    "gone": ("gone", _GREY),
}
_LETTER_WIDTH = 6.4


def project_badge(disabled: int) -> str:
    return _badge("disabled tests", f"{disabled:,}", _AMBER if disabled else _GREEN)


def badge_of(tests: list[Test], report: Report) -> str:
    """Of one test, or of all those in an issue."""
    if not tests:
        return _badge("test", "not tracked", _GREY)
    tests = [test for test in tests if test.status != "enabled"] or tests
    status = "re-enabled" if tests[0].status == "enabled" else tests[0].status
    verdicts = {report.evidence.of(test).verdict.kind for test in tests}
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

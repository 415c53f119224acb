"""Re-enabling tests that the evidence shows to be fixed."""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial

from sitegen.act.bodies import without_tests
from sitegen.act.plan import Action, Comment
from sitegen.conventions.bot import own_marker
from sitegen.conventions.markdown import fence
from sitegen.model import iso
from sitegen.report import Report
from sitegen.report.entities import Test
from sitegen.report.tickets import Ticket
from sitegen.text import digest, plural, quotable

_TESTS_SHOWN = 50


def plan_resolutions(report: Report) -> Iterator[Action]:
    quiet = timedelta(days=report.config.quarantine.quiet_days)
    for ticket in report.tickets:
        if not (ticket.issue.open and ticket.disables) or report.now - ticket.last_touched < quiet:
            continue
        named = {
            claim.key: test
            for test in report.tests_by_issue.get(ticket.number, [])
            for claim in test.disables
            if claim.ticket is ticket and not claim.through
        }
        # Closing would not re-enable a test that its source skips.
        fixed = {key: test for key, test in named.items() if test.verdict.kind == "fixed" and not test.skips}
        if fixed and len(fixed) == len(named) and not ticket.reading.faults:
            yield _closing(ticket, list(fixed.values()), quiet)
        elif fixed:
            yield _shortening(ticket, fixed)


def _closing(ticket: Ticket, tests: list[Test], quiet: timedelta) -> Action:
    text = (
        "Closing, since the evidence says fixed and no person has touched this issue for "
        f"{plural(quiet.days, 'day')}. Reopen it to disable again.\n\n{_evidence(tests)}"
    )
    comment = Comment(own_marker("resolve", iso(ticket.periods[-1].start)), text)
    names = [test.name for test in tests]
    return Action("resolve", ticket.number, tests[0].verdict.evidence, names, comment, state="closed")


def _shortening(ticket: Ticket, fixed: dict[str, Test]) -> Action:
    """A shared issue stays open for its other tests."""
    tests, keys = list(fixed.values()), fence("\n".join(fixed))
    text = f"These tests are fixed, so they leave the list:\n{keys}\n\n{_evidence(tests)}"
    comment = Comment(own_marker("remove", digest(iso(ticket.periods[-1].start), *fixed)), text)
    names, edit = [test.name for test in tests], partial(without_tests, keys=fixed.keys())
    return Action("resolve", ticket.number, tests[0].verdict.evidence, names, comment, edit)


def _evidence(tests: list[Test]) -> str:
    return "\n".join(
        f"- `{quotable(test.name, 200)}`: {test.verdict.evidence}" for test in tests[:_TESTS_SHOWN]
    )

"""A dormant test's page."""

from sitegen.render.content import Document
from sitegen.render.views import Link, place_of
from sitegen.report import Report
from sitegen.report.archive import DormantTest
from sitegen.report.catalogue.urls import cause_url
from sitegen.text import day

_MOST_SHOWN = 45  # of its errors, of its issues, and of its owners in each role


class DormantPage:
    def __init__(self, test: DormantTest, report: Report, notes: list[Document]) -> None:
        self.test, self.notes = test, notes
        self.suite, self.file = place_of(test, report)
        self.state = _state(test)
        self.errors = [
            Link(error.line, cause_url(report.cause_id(error.id))) for error in test.errors[:_MOST_SHOWN]
        ]
        self.issues = test.issues[-_MOST_SHOWN:]
        roles = {"Assigned": test.assignees, "Code owners": test.code_owners, "On cc": test.cc}
        self.owners = {title: _names(names, test) for title, names in roles.items() if names}


def _state(test: DormantTest) -> str:
    periods = test.disabled_periods
    where = ", ".join(test.disabled_on or ()) or "all platforms"
    facts = [f"after being {'disabled' if periods else 'reported'} on {where}"]
    facts += [day(period.end) for period in periods[-1:] if period.end]
    if len(periods) > 1:
        facts.append(f"disabled {len(periods)} times")
    return " · ".join(facts)


def _names(names: tuple[str, ...], test: DormantTest) -> str:
    """Return them in a line. Only a login gets an @, not a label or an address."""
    shown = " ".join(f"@{name}" if name in test.people else name for name in names[:_MOST_SHOWN])
    return f"{shown} and {len(names) - _MOST_SHOWN} more" if len(names) > _MOST_SHOWN else shown

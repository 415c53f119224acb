"""One comment on each open disable issue, with its page and its badge."""

from collections.abc import Container, Iterator

from sitegen.act.plan import Action, Comment
from sitegen.conventions.bot import own_marker
from sitegen.report import Report
from sitegen.report.tickets import Ticket

MARKER = own_marker("link")


def plan_links(report: Report, base_url: str, published: Container[str] | None) -> Iterator[Action]:
    """Newest issue first. `published`: the site's URLs, if known. A page that is not up yet waits."""
    for ticket in reversed(report.tickets):
        tests = report.tests_by_issue.get(ticket.number, [])
        is_wanted = (
            ticket.issue.open and ticket.trust.granted and (ticket.reading.targets or ticket.reading.job)
        )
        url = tests[0].url if len(tests) == 1 else ticket.url
        if is_wanted and not _is_linked(ticket, base_url) and (published is None or url in published):
            comment = Comment(MARKER, link_text(base_url + url, with_badge=bool(tests)))
            yield Action("link", ticket.number, base_url + url, comment=comment)


def link_text(url: str, *, with_badge: bool = True) -> str:
    """It never needs an edit, since the badge changes by itself. Any touch restarts a bot's quiet period."""
    badge = f"[![Current state]({url}badge.svg)]({url})\n\n" if with_badge else ""
    return f"{badge}Errors, history and owners: {url}"


def _is_linked(ticket: Ticket, base_url: str) -> bool:
    """Only spares a request: the comments are read again before any is written."""
    return any(ticket.notes("link")) or (MARKER in ticket.issue.body and base_url in ticket.issue.body)

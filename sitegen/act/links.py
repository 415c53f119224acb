"""One comment on each open disable issue, with its page and its badge."""

from collections.abc import Collection

from sitegen.act.plan import Action, Comment, without_locked
from sitegen.conventions.bot import own_marker
from sitegen.feedback import Feedback
from sitegen.report import Report
from sitegen.report.catalogue import TrackedIssue

MARKER = own_marker("link")


def plan_links(report: Report, base_url: str, published: Collection[str], feedback: Feedback) -> list[Action]:
    """Newest issue first. `published`: the site's URLs, if known. A page that is not up yet waits."""
    actions = []
    for issue in reversed(report.catalogue.issues):
        tests = report.catalogue.by_issue.get(issue.number, [])
        is_wanted = issue.open and issue.trust.granted and (issue.parsed.targets or issue.parsed.job)
        url = tests[0].url if len(tests) == 1 else issue.page
        if is_wanted and not _is_linked(issue, base_url) and (not published or url in published):
            comment = Comment(MARKER, link_text(base_url + url, with_badge=bool(tests)))
            actions.append(Action("link", issue.number, base_url + url, comment=comment))
    return without_locked(actions, report, feedback)


def link_text(url: str, *, with_badge: bool = True) -> str:
    """It never needs an edit, since the badge changes by itself. Any touch restarts a bot's quiet period."""
    badge = f"[![Current state]({url}badge.svg)]({url})\n\n" if with_badge else ""
    return f"{badge}Errors, history and owners: {url}"


def _is_linked(issue: TrackedIssue, base_url: str) -> bool:
    """Only spares a request: the comments are read again before any is written."""
    return any(issue.notes("link")) or (MARKER in issue.body and base_url in issue.body)

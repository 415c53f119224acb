"""The comments that issues get: one with the page and its badge, and one on what was understood."""

from collections.abc import Collection, Container, Iterator

from sitegen.act.plan import Action, Comment, without_locked
from sitegen.conventions.bot import own_marker
from sitegen.conventions.targets import Target
from sitegen.conventions.trust import is_bot
from sitegen.feedback import Feedback
from sitegen.report import Report
from sitegen.report.catalogue import TrackedIssue
from sitegen.text import quotable

FILED_MARKER = own_marker("file")
LINK_MARKER = own_marker("link")
_VALIDATE_MARKER = own_marker("validate")
_TESTS_SHOWN = 50


def plan_links(report: Report, base_url: str, published: Collection[str], feedback: Feedback) -> list[Action]:
    """Newest issue first. `published`: the site's URLs, if known. A page that is not up yet waits."""
    actions = []
    for issue in reversed(report.catalogue.issues):
        tests = report.catalogue.by_issue.get(issue.number, [])
        is_wanted = issue.open and issue.trust.granted and (issue.parsed.targets or issue.parsed.job)
        url = tests[0].url if len(tests) == 1 else issue.page
        if is_wanted and not _is_linked(issue, base_url) and (not published or url in published):
            comment = Comment(LINK_MARKER, link_text(base_url + url, with_badge=bool(tests)))
            actions.append(Action("link", issue.number, base_url + url, comment=comment))
    return without_locked(actions, report, feedback)


def link_text(url: str, *, with_badge: bool = True) -> str:
    """It never needs an edit, since the badge changes by itself. Any touch restarts a bot's quiet period."""
    badge = f"[![Current state]({url}badge.svg)]({url})\n\n" if with_badge else ""
    return f"{badge}Errors, history and owners: {url}"


def _is_linked(issue: TrackedIssue, base_url: str) -> bool:
    """Only spares a request: the comments are read again before any is written."""
    return any(issue.notes("link")) or (LINK_MARKER in issue.body and base_url in issue.body)


def plan_validations(report: Report, busy: Container[int | None]) -> Iterator[Action]:
    """Newest first. `busy`: issues that this run is about to change."""
    for issue in reversed(report.catalogue.issues):
        if not issue.open or issue.number in busy or issue.parsed.kind in ("cited", "labelled"):
            continue
        if not issue.trust.granted:  # or anyone could use up the writes; the audit names such an issue
            continue
        mistakes = [f"{each.message} {each.remedy}" for each in report.advice.mistakes[issue]]
        earlier = [event.text for event, note in issue.thread if note and note.kind == "validation"]
        if any(not text.startswith(_VALIDATE_MARKER) for text in earlier):
            continue  # another bot does this job here
        is_by_machine = is_bot(issue.author, report.convention) or FILED_MARKER in issue.body
        comment = Comment(_VALIDATE_MARKER, _validation(issue, mistakes), keep_current=True)
        if (mistakes or earlier or not is_by_machine) and comment.body.split() not in map(str.split, earlier):
            reason = mistakes[0] if mistakes else "add a comment that confirms what it disables"
            yield Action("validate", issue.number, reason, [t.name for t in issue.parsed.targets], comment)


def _validation(issue: TrackedIssue, mistakes: list[str]) -> str:
    parsed = issue.parsed
    understood = list(map(_item, parsed.targets[:_TESTS_SHOWN]))
    if parsed.job:
        noun = "unstable job" if parsed.kind == "unstable" else "job"
        understood.append(f"- the {noun} `{quotable(parsed.job, 400)}`")
    heading = "This issue names, but does not disable:"
    if issue.disables:
        heading = "While it is open, this issue applies to:"
    parts = [heading, "\n".join(understood)] if understood else []
    if mistakes:
        parts += ["**To mend:**", "\n".join(f"- {fault}" for fault in mistakes)]
    return "\n\n".join(parts)


def _item(target: Target) -> str:
    where = f"`{quotable(', '.join(target.platforms), 400)}`" if target.platforms else "all platforms"
    return f"- `{quotable(target.key, 400)}` on {where}"

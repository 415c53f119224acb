"""One comment on each issue that a person filed: what was understood, and what is wrong."""

from collections.abc import Container, Iterator

from sitegen.act.bodies import FILED_MARKER
from sitegen.act.plan import Action, Comment
from sitegen.conventions import Target, is_bot
from sitegen.conventions.bot import own_marker
from sitegen.report import Report
from sitegen.report.catalogue import TrackedIssue
from sitegen.text import quotable

_MARKER = own_marker("validate")
_TESTS_SHOWN = 50


def plan_validations(report: Report, busy: Container[int | None]) -> Iterator[Action]:
    """Newest first. `busy`: issues that this run is about to change."""
    for issue in reversed(report.catalogue.issues):
        if not issue.open or issue.number in busy or issue.parsed.kind == "cited":
            continue
        mistakes = [f"{each.message} {each.remedy}" for each in report.advice.mistakes[issue]]
        earlier = [event.text for event, note in issue.thread if note and note.kind == "validation"]
        if any(not text.startswith(_MARKER) for text in earlier):
            continue  # another bot does this job here
        is_by_machine = is_bot(issue.author, report.convention) or FILED_MARKER in issue.body
        comment = Comment(_MARKER, _text(issue, mistakes), keep_current=True)
        if (mistakes or earlier or not is_by_machine) and comment.body.split() not in map(str.split, earlier):
            reason = mistakes[0] if mistakes else "say what was understood"
            yield Action("validate", issue.number, reason, [t.name for t in issue.parsed.targets], comment)


def _text(issue: TrackedIssue, mistakes: list[str]) -> str:
    parsed = issue.parsed
    understood = [
        f"- `{quotable(each.key, 400)}` on {_where(each)}" for each in parsed.targets[:_TESTS_SHOWN]
    ]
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


def _where(target: Target) -> str:
    return f"`{quotable(', '.join(target.platforms), 400)}`" if target.platforms else "all platforms"

"""Comments: an issue's link and what was understood of it, and a pull request's diagnosis."""

import re
from collections import Counter
from collections.abc import Collection, Container, Iterator, Sequence

from sitegen.act.plan import Action, Comment, without_locked
from sitegen.conventions.bot import own_marker
from sitegen.conventions.targets import Target
from sitegen.conventions.trust import is_bot
from sitegen.feedback import Feedback
from sitegen.model import Diagnosis, JobDiagnosis
from sitegen.report import Report
from sitegen.report.catalogue import TrackedIssue
from sitegen.text import is_plain_url, listing, plural, quotable

FILED_MARKER = own_marker("file")
LINK_MARKER = own_marker("link")
_VALIDATE_MARKER = own_marker("validate")
_TESTS_SHOWN = 50

_FAILURES_SHOWN = 5  # for each job
_MAX_LENGTH = 60_000  # GitHub takes 65,536


def plan_links(report: Report, base_url: str, published: Collection[str], feedback: Feedback) -> list[Action]:
    """Plan a link comment for each issue that lacks one, newest first.

    `published` has the site's URLs, if known. An issue waits until its page is up.
    """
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
    """Return the link's text. The badge updates itself, since any edit would restart a bot's quiet period."""
    badge = f"[![Current state]({url}badge.svg)]({url})\n\n" if with_badge else ""
    return f"{badge}Errors, history and owners: {url}"


def _is_linked(issue: TrackedIssue, base_url: str) -> bool:
    """Return whether the issue seems linked. This only saves a request: comments are read again before writing."""
    return any(issue.notes("link")) or (LINK_MARKER in issue.body and base_url in issue.body)


def plan_validations(report: Report, busy: Container[int | None]) -> Iterator[Action]:
    """Yield comments on what was understood of each issue, newest first. Skip `busy` ones, which this run changes."""
    for issue in reversed(report.catalogue.issues):
        if not issue.open or issue.number in busy or issue.parsed.kind in ("cited", "labelled"):
            continue
        if not issue.trust.granted:  # or anyone could use up the writes; the audit names such an issue
            continue
        mistakes = [f"{mistake.message} {mistake.remedy}" for mistake in report.advice.mistakes[issue]]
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
        parts += ["**To correct:**", "\n".join(f"- {fault}" for fault in mistakes)]
    return "\n\n".join(parts)


def _item(target: Target) -> str:
    where = f"`{quotable(', '.join(target.platforms), 400)}`" if target.platforms else "all platforms"
    return f"- `{quotable(target.key, 400)}` on {where}"


def in_one_line(diagnosis: Diagnosis) -> str:
    counts = Counter(job.verdict for job in diagnosis.jobs)
    verdicts = listing(f"{count} {verdict}" for verdict, count in counts.items())
    failed = f"{plural(len(diagnosis.jobs), 'failed job')}: {verdicts}."
    pending = f" {plural(len(diagnosis.pending), 'job')} still pending." if diagnosis.pending else ""
    return (failed if diagnosis.jobs else "No job has failed.") + pending


def plan_comment(diagnosis: Diagnosis, base_url: str | None) -> Action:
    """Plan the diagnosis comment. A green pull request gets none, but an existing one is brought up to date."""
    lines = [f"**{in_one_line(diagnosis)}** As of {diagnosis.commit[:7]}.", ""]
    room = _MAX_LENGTH
    for item in _items(diagnosis.jobs):
        if (room := room - len(item) - 1) < 0:
            lines.append("- and more than a comment can hold")
            break
        lines.append(item)
    if base_url and diagnosis.jobs:
        lines += ["", f"[All of it]({base_url}pulls/{diagnosis.number}/), after the site's next build."]
    is_green = not diagnosis.jobs
    comment = Comment(own_marker("diagnose"), "\n".join(lines), keep_current=True, only_edit=is_green)
    return Action("diagnose", diagnosis.number, in_one_line(diagnosis), comment=comment)


def _items(jobs: Sequence[JobDiagnosis]) -> Iterator[str]:
    """Yield the list's lines. A fork chooses its job names and logs, so those appear only in code spans."""
    for job in jobs:
        yield f"- **{job.verdict}** `{quotable(job.name, 200)}` {_links('log', [job.url])}"
        for failure in job.failures[:_FAILURES_SHOWN]:
            facts = "".join(f"`{quotable(text, 300)}`<br>" for text in (failure.test, failure.line) if text)
            reason = re.sub(r"#(\d+)", r"`#\1`", failure.reason)
            yield f"  - **{failure.verdict}** {facts}{reason} {_links('evidence', failure.evidence_urls)}"
        if (more := len(job.failures) - _FAILURES_SHOWN) > 0:
            yield f"  - and {more:,} more"


def _links(name: str, urls: Sequence[str]) -> str:
    return ", ".join(f"[{name}]({_without_backlink(url)})" for url in urls if is_plain_url(url))


def _without_backlink(url: str) -> str:
    """Return the URL in a form that adds no entry to an issue's timeline, as each pull request's link would."""
    return url.replace("https://github.com/", "https://redirect.github.com/") if "/issues/" in url else url

"""A diagnosis as the one comment that a pull request gets."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from sitegen.act.plan import Action, Comment
from sitegen.conventions.bot import own_marker
from sitegen.model import Diagnosis, JobDiagnosis
from sitegen.text import is_plain_url, listing, plural, quotable

_FAILURES_SHOWN = 5  # for each job
_MAX_LENGTH = 60_000  # GitHub takes 65,536


def in_one_line(diagnosis: Diagnosis) -> str:
    counts = Counter(job.verdict for job in diagnosis.jobs)
    verdicts = listing(f"{count} {verdict}" for verdict, count in counts.items())
    failed = f"{plural(len(diagnosis.jobs), 'failed job')}: {verdicts}."
    pending = f" {plural(len(diagnosis.pending), 'job')} still pending." if diagnosis.pending else ""
    return (failed if diagnosis.jobs else "No job has failed.") + pending


def plan_comment(diagnosis: Diagnosis, base_url: str | None) -> Action:
    """A green pull request gets no comment, but one that it has already is brought up to date."""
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
    """A fork chooses its jobs' names and its logs, so those stand only in code spans."""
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
    """A link to an issue would add an entry to its timeline for every pull request that meets it."""
    return url.replace("https://github.com/", "https://redirect.github.com/") if "/issues/" in url else url

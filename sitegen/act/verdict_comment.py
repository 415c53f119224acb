"""A diagnosis as the one comment that a pull request gets."""

import re
from collections import Counter

from sitegen.act.plan import Action, Comment
from sitegen.conventions.bot import own_marker
from sitegen.model import Diagnosis, JobDiagnosis
from sitegen.text import listing, plural, quotable

_JOBS_SHOWN = 40


def in_one_line(diagnosis: Diagnosis) -> str:
    counts = Counter(job.verdict for job in diagnosis.jobs)
    verdicts = listing(f"{count} {verdict}" for verdict, count in counts.items())
    failed = f"{plural(len(diagnosis.jobs), 'failed job')}: {verdicts}."
    pending = f" {plural(len(diagnosis.pending), 'job')} still pending." if diagnosis.pending else ""
    return (failed if diagnosis.jobs else "No job has failed.") + pending


def plan_comment(diagnosis: Diagnosis, base_url: str | None) -> Action:
    """A green pull request gets no comment, but one that it has already is brought up to date."""
    lines = [f"**{in_one_line(diagnosis)}** As of {diagnosis.commit[:7]}.", ""]
    lines += map(_item, diagnosis.jobs[:_JOBS_SHOWN])
    if base_url and diagnosis.jobs:
        lines += ["", f"[All of it]({base_url}pulls/{diagnosis.number}/), after the site's next build."]
    comment = Comment(
        own_marker("diagnose"), "\n".join(lines), keep_current=True, only_edit=not diagnosis.jobs
    )
    return Action("diagnose", diagnosis.number, in_one_line(diagnosis), comment=comment)


def _item(job: JobDiagnosis) -> str:
    """A fork chooses its jobs' names and its logs, so those stand only in code spans."""
    urls = [("log", job.url), *((f"evidence {n}", url) for n, url in enumerate(job.evidence, 1))]
    links = ", ".join(
        f"[{name}]({_without_backlink(url)})"
        for name, url in urls
        if re.fullmatch(r"https?://[\w./:-]+", url)
    )
    facts = [f"`{quotable(text, 300)}`" for text in (*job.tests[:1], job.line) if text.strip()]
    reason = re.sub(r"#(\d+)", r"`#\1`", job.reason)
    return f"- **{job.verdict}** `{quotable(job.name, 200)}`: {reason} {links}" + "".join(
        f"<br>{fact}" for fact in facts
    )


def _without_backlink(url: str) -> str:
    """A link to an issue would add an entry to its timeline for every pull request that meets it."""
    return url.replace("https://github.com/", "https://redirect.github.com/") if "/issues/" in url else url

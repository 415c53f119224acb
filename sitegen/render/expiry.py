"""Which retired URLs may go. Without this, one bad day would leave its thousands of pages for ever."""

import re
from collections.abc import Iterator, Mapping
from datetime import timedelta

from msgspec import structs

from sitegen.model import PublishedUrl
from sitegen.render.forwarding import Successors
from sitegen.report import Report

# CI's results make these pages. The others are as few as the project's issues, people and labels.
_OF_RESULTS = re.compile(r"(?:tests|signatures|incidents|pulls)/[\w-]+(?![\w-]|\.\w)")


def unexpired(successors: Successors, report: Report) -> dict[str, PublishedUrl]:
    """A page goes when its last failure has left the history, unless an issue has named it or links to it.

    Its badge and its later pages go with it.
    """
    today = (report.evidence.trunk.newest or report.data_as_of).date()
    oldest = today - timedelta(days=report.config.history.retention_days)
    kept, due = dict(successors.retired), set()
    for url, record in successors.retired.items():
        has_moved = successors.final(url) and not url.startswith("incidents/")  # those only lead to the list
        if url != _page_of(url) or has_moved or record.is_linked or record.issues:
            continue
        if not record.last_seen:
            kept[url] = structs.replace(record, last_seen=today)
        elif record.last_seen < oldest:
            due.add(url)
    for url in due.intersection(_links_in_issues(report) if due else ()):
        kept[url] = structs.replace(kept[url], is_linked=True)
        due.remove(url)
    return {url: record for url, record in kept.items() if _page_of(url) not in due}


def still_linked(
    live: Mapping[str, PublishedUrl], published: Mapping[str, PublishedUrl]
) -> dict[str, PublishedUrl]:
    """An issue that is retitled or edited may keep its link to the test that it named before."""
    lost = (
        url
        for url, old in published.items()
        if (old.is_linked or old.issues) and url in live and not live[url].is_linked
    )
    return {**live, **{url: structs.replace(live[url], is_linked=True) for url in lost}}


def _page_of(url: str) -> str | None:
    match = _OF_RESULTS.match(url)
    return f"{match[0]}/" if match else None


def _links_in_issues(report: Report) -> Iterator[str]:
    for issue in report.catalogue.issues:
        for text in (issue.parsed.body.prose, *(event.text for event in issue.events)):
            yield from (f"{path}/" for path in _OF_RESULTS.findall(text))

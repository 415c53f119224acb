"""The lists that CI reads. Machines match on spelling, so these keep each issue's own words."""

from collections.abc import Iterable

from sitegen.report.tickets import Ticket

SkipList = dict[str, tuple[str, str, list[str]]]
JobList = dict[str, list[str]]


def disabled_tests(tickets: Iterable[Ticket]) -> SkipList:
    entries: SkipList = {}
    for ticket in _in_effect(tickets):
        for target in ticket.reading.targets:
            platforms = list(target.platforms)
            if target.key in entries:  # no platforms means all, which wins
                earlier = entries[target.key][2]
                platforms = list(dict.fromkeys(earlier + platforms)) if earlier and platforms else []
            entries[target.key] = str(ticket.number), ticket.issue.url, platforms
    return dict(sorted(entries.items()))


def listed_jobs(tickets: Iterable[Ticket], kind: str) -> JobList:
    entries: JobList = {}
    for ticket in _in_effect(tickets):
        if ticket.reading.kind == kind:
            workflow, platform, config = [*ticket.reading.job.split(" / ", 2), "", ""][:3]
            author = ticket.issue.author or "ghost"
            entries[ticket.reading.job] = [
                author,
                str(ticket.number),
                ticket.issue.url,
                workflow,
                platform,
                config,
            ]
    return dict(sorted(entries.items()))


def _in_effect(tickets: Iterable[Ticket]) -> list[Ticket]:
    return [ticket for ticket in tickets if ticket.issue.open and ticket.disables]

"""What a test's page shows, so that its template has nothing to decide."""

from dataclasses import dataclass
from datetime import date
from typing import NamedTuple
from urllib.parse import urlencode

from markupsafe import Markup

from sitegen.conventions.markdown import fence
from sitegen.model import OTHER_PLATFORM
from sitegen.render import charts
from sitegen.render.content import Content, Document
from sitegen.render.stacks import Stack, stack_of
from sitegen.report import Report
from sitegen.report.entities import Link, Sighting, Test, Verdict
from sitegen.report.history import Failure, Totals
from sitegen.report.tickets import Ticket
from sitegen.report.timeline import Moment, timeline
from sitegen.report.wording import issue_title, suggested_command
from sitegen.text import plural, shorten

_JOB_LINKS = 5
_OTHER_TESTS = 5
_MAX_SHARING = 25
_ROLES = {"assignee": "Assigned", "code owner": "Code owners", "cc": "On cc"}


class Room(NamedTuple):
    """How much a page holds. What does not fit on the first goes on a second, which holds everything."""

    signatures: int
    stacks: int
    raw_text: int  # characters
    moments: int
    comments: int  # characters
    names: int  # owners, labels, findings and the like


ROOMS = (Room(6, 3, 16_000, 200, 16_000, 45), Room(3, 1, 4000, 15, 4000, 30), Room(1, 0, 0, 3, 0, 5))
EVERYTHING = Room(200, 200, 64_000, 10_000, 10**6, 1000)


class PlatformRow(NamedTuple):
    name: str
    verdict: Verdict
    totals: Totals
    strip: Markup
    is_disabled: bool


class Shown(NamedTuple):
    sighting: Sighting
    stack: Stack | None
    raw_text: str
    jobs: list[Failure]
    others: list[Test]


@dataclass(frozen=True)
class Dossier:
    test: Test
    room: Room
    last_line: str  # the error with its values, where those are all that it says
    notes: list[Document]
    owners: list[tuple[str, list[Link]]]
    command: str | None
    new_issue_url: str | None
    platforms: list[PlatformRow]
    axis: Markup
    signatures: list[Shown]
    moments: list[Moment]
    is_abridged: bool


def dossier_of(test: Test, report: Report, content: Content, room: Room) -> Dossier:
    last_day = (report.jobs.newest or report.now).date()
    story = timeline(
        test.tickets, in_brief=[each for each in test.tickets if _is_told_elsewhere(each, test, report)]
    )
    moments = newest_that_fit(story, room)
    signatures = [
        _shown(sighting, report, room.raw_text // (2 * n + 1), with_stack=n < room.stacks)
        for n, sighting in enumerate(test.sightings[: room.signatures])
    ]
    lists = test.links, test.labels, test.findings, test.skips, test.verdicts, test.tickets
    return Dossier(
        test=test,
        room=room,
        last_line=_last_line(test.sightings[0]) if test.sightings else "",
        notes=content.notes_on_test(test),
        owners=[
            (title, links)
            for role, title in _ROLES.items()
            if (links := [x for x in test.links if x.role == role])
        ],
        command=test.repro or suggested_command(test),
        new_issue_url=_new_issue_url(test, report),
        platforms=[
            _platform_row(test, name, last_day)
            for name in list(test.verdicts)[: room.names]
            if test.history.days
        ],
        axis=charts.strip_axis(last_day),
        signatures=signatures,
        moments=moments,
        is_abridged=len(moments) < len(story)
        or len(signatures) < len(test.sightings)
        or any(len(each) > room.names for each in lists)
        or any(each.raw_text != each.sighting.example.text for each in signatures),
    )


def _is_told_elsewhere(ticket: Ticket, test: Test, report: Report) -> bool:
    """The thread of an issue for very many tests stays on its own page, or it would be copied to each."""
    is_shared = ticket.reading.is_list or ticket not in test.own_tickets
    return is_shared and report.reach[ticket] > _MAX_SHARING


def _last_line(sighting: Sighting) -> str:
    wanted = sighting.cause.signature
    line = sighting.example.analysis.signature(wanted.id).plain_line
    return shorten(line, 200) if wanted.is_generic and wanted.headline not in line else ""


def newest_that_fit(story: list[Moment], room: Room) -> list[Moment]:
    kept, length = [], 0
    for moment in reversed(story[-room.moments :]):
        length += len(moment.markdown)
        if length > room.comments:
            break
        kept.append(moment)
    return kept[::-1]


def _shown(sighting: Sighting, report: Report, length: int, *, with_stack: bool) -> Shown:
    test, cause, text = sighting.test, sighting.cause, sighting.example.text
    stack = (
        stack_of(sighting.example, cause.signature.id, test, report.snapshot.repository)
        if with_stack
        else None
    )
    jobs = {failure.job.key: failure for failure in sighting.failures[-4 * _JOB_LINKS :] if failure.job.url}
    others = [other for other in cause.tests[: _OTHER_TESTS + 1] if other is not test][:_OTHER_TESTS]
    raw_text = text if len(text) <= length else ""
    return Shown(sighting, stack, raw_text, list(jobs.values())[::-1][:_JOB_LINKS], others)


def _platform_row(test: Test, platform: str, last_day: date) -> PlatformRow:
    history = test.history.on(platform)
    totals = history.totals
    label = (
        f"Results by day on {platform}: {plural(totals.failed, 'failure')} in {plural(totals.runs, 'run')}"
    )
    is_disabled = test.status == "disabled" and (not test.platforms or platform in test.platforms)
    return PlatformRow(
        platform, test.verdicts[platform], totals, charts.strip(history, last_day, label), is_disabled
    )


def _new_issue_url(test: Test, report: Report) -> str | None:
    repository = report.snapshot.repository
    if test.status != "untracked" or not repository.url:
        return None
    platforms = [name for name in test.seen_on if name != OTHER_PLATFORM]
    error = [fence(each.cause.signature.headline) for each in test.sightings[:1]]
    parts = [
        f"Platforms: {', '.join(platforms)}" if platforms else "",
        test.verdict.evidence,
        *error,
        f"Test file path: `{test.file}`" if test.file else "",
    ]
    title = f"Flaky test: {test.full_name}" if report.convention.titles else issue_title(test)
    fields = {
        "title": title,
        "body": "\n\n".join(filter(None, parts)),
        "labels": "".join(report.convention.labels[:1]),
    }
    return f"{repository.url}/issues/new?{urlencode(fields)}"

"""The test reports in one artifact."""

from collections.abc import Callable
from typing import IO, NamedTuple

from sitegen.collect.archives import ZipWalk, is_zip
from sitegen.collect.context import content_digest
from sitegen.collect.junit import ForeignXmlError, is_go_events, read_go_events, read_junit
from sitegen.collect.logs import suites_of
from sitegen.errors import UnreadableError
from sitegen.model import Results

_JSON = (".json", ".jsonl")


class Report(NamedTuple):
    member: str  # its path in the artifact
    digest: bytes
    results: Results


def reports_in(
    file: IO[bytes], label: str, reject: Callable[[str, str], None], *, rerun: bool
) -> list[Report]:
    """`reject` is given the name of each file that cannot be read, and the reason."""
    reports: list[Report] = []
    go_events: list[Report] = []
    foreign: list[tuple[str, str]] = []

    def add(content: IO[bytes], name: str) -> None:
        is_events = is_go_events(content.read(4096))
        content.seek(0)
        if is_events or not name.lower().endswith(_JSON):
            digest, read = content_digest(content), read_go_events if is_events else read_junit
            member = name.removeprefix(label).lstrip("/:! ") or label
            (go_events if is_events else reports).append(
                Report(member, digest, read(content, rerun=rerun).results)
            )

    def skip(member: str, error: UnreadableError) -> None:
        if isinstance(error, ForeignXmlError):
            foreign.append((member, str(error)))
        else:
            reject(member, str(error))

    if is_zip(file):
        ZipWalk((".xml", *_JSON), add, skip).walk(file, label)
    else:
        add(file, label)
    # gotestsum writes one run both as JUnit and as events.
    in_junit = {suite for report in reports for suite in suites_of(report.results)} if go_events else set()
    reports += [report for report in go_events if in_junit.isdisjoint(suites_of(report.results))]
    # Other XML beside the reports, such as coverage, is ordinary.
    if foreign and not reports:
        reject(*foreign[0])
    return reports

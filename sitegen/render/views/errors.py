"""An error as a page shows it: the root error first, library frames folded, project frames linked."""

from datetime import datetime
from urllib.parse import quote

from msgspec import Struct

from sitegen.model import Repository
from sitegen.render.views import Link
from sitegen.report import Report
from sitegen.report.catalogue import Test
from sitegen.report.evidence import SeenError
from sitegen.signatures.traces import OwnFrame
from sitegen.text import day, plural, shorten

_JOB_LINKS = 5
_OTHER_TESTS = 5


class FrameRow(Struct, frozen=True):
    place: Link
    function: str
    source: str


class FrameGroup(Struct, frozen=True):
    """Frames in a row that are all the project's, or all a library's."""

    own: list[FrameRow]
    library_count: int
    library_text: str


class Stack(Struct, frozen=True):
    message: str
    groups: list[FrameGroup]
    wrappers: tuple[str, ...]


class RawText(Struct, frozen=True):
    text: str
    origin: str


class JobRow(Struct, frozen=True):
    name: str
    url: str
    commit: str
    at: datetime


class ErrorCard(Struct, frozen=True):
    url: str  # of its cause
    headline: str
    how_often: str
    first_seen: datetime | None  # None: the same as the last
    last_seen: datetime
    stack: Stack | None
    raw: RawText | None  # None: it is too long for this page
    jobs: list[JobRow]
    other_tests: list[Link]
    more_tests: int


def error_card(error: SeenError, report: Report, *, raw_length: int, with_stack: bool) -> ErrorCard:
    cause = report.evidence.cause_of(error)
    how_often = plural(error.count, "time")
    if not error.failures:
        how_often += ", in an issue" if error.count == 1 else ", in issues"
    jobs = list(
        dict.fromkeys(failure.job for failure in error.failures[-4 * _JOB_LINKS :] if failure.job.url)
    )
    others = [test for test in cause.tests[: _OTHER_TESTS + 1] if test is not error.test][:_OTHER_TESTS]
    return ErrorCard(
        url=cause.url,
        headline=error.signature.headline,
        how_often=how_often,
        first_seen=error.first_seen if error.first_seen != error.last_seen else None,
        last_seen=error.last_seen,
        stack=stack_of(error, report.repository) if with_stack else None,
        raw=raw_text(error) if len(error.example.text) <= raw_length else None,
        jobs=[
            JobRow(shorten(job.name or f"Run {job.run}", 120), job.url, job.commit[:7], job.at)
            for job in reversed(jobs[-_JOB_LINKS:])
        ],
        other_tests=[Link(shorten(test.title, 120), test.url) for test in others],
        more_tests=len(cause.tests) - len(others) - 1,
    )


def raw_text(error: SeenError) -> RawText:
    example = error.example
    origin = f"issue #{example.issue.number}" if example.issue else f"CI on {day(example.at)}"
    return RawText(example.text, origin)


def stack_of(error: SeenError, repository: Repository) -> Stack:
    job, trace = error.example.job, error.example.analysis.signature(error.signature.id).trace
    checkout = _checkout([frame.file for run in trace.runs for frame in run.own], error.test, repository)
    commit = quote(job.commit, safe="") if job and job.commit else "HEAD"

    def row(frame: OwnFrame) -> FrameRow:
        path = _in_repository(frame.file, checkout, error.test)
        url = f"{repository.url}/blob/{commit}/{quote(path)}#L{frame.line}" if path and repository.url else ""
        return FrameRow(
            Link(f"{(path or frame.file)[-120:]}:{frame.line}", url), frame.function, frame.source
        )

    groups = [FrameGroup(list(map(row, run.own)), run.library_count, run.library_text) for run in trace.runs]
    return Stack(trace.message, groups, trace.wrappers)


def _checkout(files: list[str], test: Test, repository: Repository) -> str | None:
    """Where CI had the repository. The test's own frame tells; failing that, the habits of runners."""
    if own := [file for file in files if test.path and file.endswith(f"/{test.path}")]:
        return own[0].removesuffix(str(test.path))
    name = repository.name.rpartition("/")[2]
    marks = (f"/{name}/{name}/", "/workspace/")
    return next((file.partition(mark)[0] + mark for mark in marks for file in files if mark in file), None)


def _in_repository(file: str, checkout: str | None, test: Test) -> str | None:
    if checkout and file.startswith(checkout):
        return file.removeprefix(checkout)
    if test.path and f"/{test.path}".endswith(f"/{file}"):
        return test.path
    is_relative = "/" in file and not file.startswith(("/", ".")) and ":" not in file
    return file if is_relative else None

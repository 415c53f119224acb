"""An error as a page shows it: the root error first, library frames folded, project frames linked."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

from msgspec import structs

from sitegen.model import Repository
from sitegen.render.views import Link
from sitegen.report import Report
from sitegen.report.catalogue import Test
from sitegen.report.evidence.errors import Example, SeenError
from sitegen.runners import Checkout
from sitegen.runners.checkout import from_top, is_absolute, plain_path
from sitegen.signatures.roots import OwnFrame
from sitegen.text import day, plural, shorten

_JOB_LINKS = 5
_OTHER_TESTS = 5
_MAX_TRACEBACK = 3000
_BUILT = re.compile(r"(?:^|/)(?:_?build|dist|target|out|bazel-\w+|\.?venv|\.tox|win_tmp)/")


class FrameRow(NamedTuple):
    place: Link
    function: str
    source: str


class Stack:
    def __init__(self, error: SeenError, report: Report) -> None:
        repository = report.repository
        job, trace = error.example.job, error.example.analysis.signature(error.signature.id).trace
        files = [plain_path(frame.file) for group in trace.groups for frame in group.own]
        workspace = _workspace(files, error.test, repository)
        commit = quote(job.commit, safe="") if job and job.commit else "HEAD"

        def row(frame: OwnFrame) -> FrameRow:
            path = _real_path(plain_path(frame.file), workspace, error.test, report.catalogue.known.checkout)
            url = path and repository.url and f"{repository.url}/blob/{commit}/{quote(path)}#L{frame.line}"
            place = Link(f"{(path or frame.file)[-120:]}:{frame.line}", url or "")
            return FrameRow(place, frame.function, frame.source)

        self.trace = trace
        self.groups = [(group, list(map(row, group.own))) for group in trace.groups]


class ErrorCard:
    def __init__(self, error: SeenError, report: Report, *, raw_length: int, with_stack: bool) -> None:
        self.error, self.cause = error, report.cause_of(error)
        self.how_often = plural(error.count, "time")
        if not error.failures:
            self.how_often += ", in an issue" if error.count == 1 else ", in issues"
        self.stack = Stack(error, report) if with_stack else None
        self.has_raw_text = len(error.example.text) <= raw_length
        jobs = dict.fromkeys(failure.job for failure in error.failures[-4 * _JOB_LINKS :] if failure.job.url)
        self.jobs = list(reversed(jobs))[:_JOB_LINKS]
        others = [test for test in self.cause.tests[: _OTHER_TESTS + 1] if test is not error.test]
        self.other_tests = others[:_OTHER_TESTS]
        self.more_tests = len(self.cause.tests) - len(self.other_tests) - 1


def by_cause(errors: Sequence[SeenError], report: Report) -> list[SeenError]:
    """Return one of a test's errors for each cause, with the failures of the others."""
    groups = defaultdict(list)
    for error in errors:
        groups[report.cause_of(error)].append(error)
    return [group[0] if len(group) == 1 else _together(group) for group in groups.values()]


def _together(errors: list[SeenError]) -> SeenError:
    failures = sorted(
        dict.fromkeys(each for error in errors for each in error.failures), key=lambda each: each.job.at
    )
    return structs.replace(
        errors[0],
        failures=tuple(failures),
        count=sum(each.attempts for each in failures) or max(error.count for error in errors),
        first_seen=min(error.first_seen for error in errors),
        last_seen=max(error.last_seen for error in errors),
    )


def origin_of(example: Example) -> str:
    if not example.issue:
        return f"CI on {day(example.at)}"
    if example.is_untrusted:
        return f"issue #{example.issue.number}, by someone whom nobody vouches for"
    return f"issue #{example.issue.number}"


def plain_traceback(error: SeenError) -> str:
    """Return the stack as text, innermost frame first or, if no frame was recognised, the end of the failure."""
    trace = error.example.analysis.signature(error.signature.id).trace
    if not trace.groups:
        lines = error.example.text[-_MAX_TRACEBACK:].split("\n")
        if not any(trace.message.partition("\n")[0] in line for line in lines):
            lines[:1] = trace.message, "…"
        return "\n".join(lines)
    lines = [trace.message]
    for group in trace.groups:
        if group.library_count:
            lines.append(f"  ({plural(group.library_count, 'library frame')})")
        for frame in group.own:
            lines.append(f"  {frame.file}:{frame.line}" + (f" in {frame.function}" if frame.function else ""))
            if frame.source:
                lines.append(f"    {frame.source}")
    lines += [f"which led to {wrapper}" for wrapper in trace.wrappers]
    return shorten("\n".join(lines), _MAX_TRACEBACK)


def _workspace(files: list[str], test: Test, repository: Repository) -> str | None:
    """Return where CI had the repository. The test's own frame tells; failing that, the usual paths do."""
    if own := [file for file in files if test.path and file.endswith(f"/{test.path}")]:
        return own[0].removesuffix(str(test.path))
    name = repository.name.rpartition("/")[2]
    marks = (f"/{name}/{name}/", "/workspace/")
    return next((file.partition(mark)[0] + mark for mark in marks for file in files if mark in file), None)


def _real_path(file: str, workspace: str | None, test: Test, checkout: Checkout) -> str | None:
    """Return a frame's file from the top of the repository, or None if it may lie outside."""
    if test.path and f"/{test.path}".endswith(f"/{file}"):
        return test.path
    if workspace and file.startswith(workspace):
        path = file.removeprefix(workspace)
    elif checkout.paths:
        found = checkout.matching(file, "" if is_absolute(file) else test.spelling.root)
        return found[0] if len(found) == 1 else None
    else:
        path = from_top(file, test.spelling.root) if "/" in file and ":" not in file[2:] else ""
    is_real = path in checkout.paths if checkout.paths else not _BUILT.search(path)
    return path if path and is_real else None

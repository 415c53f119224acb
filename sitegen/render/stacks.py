"""A failure as a page shows it: the root error first, library frames folded, project frames linked."""

from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple
from urllib.parse import quote

from sitegen.model import Repository
from sitegen.report.entities import Example, Test
from sitegen.signatures.model import Frame
from sitegen.signatures.traces import trace_of
from sitegen.text import shorten

_MAX_FRAMES = 60


class ShownFrame(NamedTuple):
    place: str
    function: str
    source: str
    url: str


@dataclass(frozen=True)
class Stack:
    example: Example
    message: str
    runs: list[tuple[bool, list[ShownFrame]]]  # each all library frames, or all the project's
    wrappers: list[str]


def stack_of(example: Example, signature_id: str, test: Test, repository: Repository) -> Stack:
    row = next(each.row for each in example.analysis.signatures if each.id == signature_id)
    trace = trace_of(example.text, row)
    checkout = _checkout([frame for frame, _ in trace.frames], test, repository)
    commit = quote(example.job.commit, safe="") if example.job and example.job.commit else "HEAD"

    def shown(frame: Frame, source: str) -> ShownFrame:
        path = None if frame.is_library else _in_repository(frame.file.replace("\\", "/"), checkout, test)
        url = f"{repository.url}/blob/{commit}/{quote(path)}#L{frame.line}" if path and repository.url else ""
        place = path or frame.file.rpartition("-packages/")[2]
        return ShownFrame(
            f"{place[-120:]}:{frame.line}", shorten(frame.function, 120), shorten(source, 160), url
        )

    runs = groupby(trace.frames[:_MAX_FRAMES], key=lambda pair: pair[0].is_library)
    return Stack(
        example,
        "\n".join(shorten(line, 600) for line in trace.message),
        [(is_library, [shown(*pair) for pair in pairs]) for is_library, pairs in runs],
        [shorten(wrapper, 200) for wrapper in trace.wrappers[:5]],
    )


def _checkout(frames: list[Frame], test: Test, repository: Repository) -> str | None:
    """Where CI had the repository. The test's own frame tells; failing that, the habits of runners."""
    files = [frame.file.replace("\\", "/") for frame in frames if not frame.is_library]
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

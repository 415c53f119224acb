"""A failure as a page shows it: the root error first, library frames folded, project frames linked."""

from dataclasses import dataclass
from urllib.parse import quote

from sitegen.model import Repository
from sitegen.report.entities import Example, Test
from sitegen.signatures.traces import OwnFrame, Trace


@dataclass(frozen=True)
class Stack:
    example: Example
    trace: Trace
    places: dict[OwnFrame, tuple[str, str]]  # each frame's place in words, and its URL if that is known


def stack_of(example: Example, signature_id: str, test: Test, repository: Repository) -> Stack:
    trace = example.analysis.signature(signature_id).trace
    frames = [frame for run in trace.runs for frame in run.own]
    checkout = _checkout([frame.file for frame in frames], test, repository)
    commit = quote(example.job.commit, safe="") if example.job and example.job.commit else "HEAD"
    places = {}
    for frame in frames:
        path = _in_repository(frame.file, checkout, test)
        url = f"{repository.url}/blob/{commit}/{quote(path)}#L{frame.line}" if path and repository.url else ""
        places[frame] = f"{(path or frame.file)[-120:]}:{frame.line}", url
    return Stack(example, trace, places)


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

"""C and C++: GoogleTest, failed checks, and uncaught exceptions."""

import re
from collections.abc import Iterator
from itertools import takewhile

from sitegen.signatures.cleaning import Cleaned
from sitegen.signatures.formats.common import detail_after, line_number, rows_with
from sitegen.signatures.model import Error, Frame

_SOURCE = r"(?P<file>\S+\.(?:cc|cpp|cxx|cu|c|h|hpp)|unknown file)(?:[:(](?P<line>\d+)\)?)?"
_GTEST = re.compile(rf"{_SOURCE}(?:: Failure|: error: (?=Expected|Value of)(?P<message>.*))?")
_GTEST_COMPARISON = (
    "Expected equality",
    "Expected: ",
    "Value of: ",
    "The difference between",
    "Failed",
    "Death test",
)
_GTEST_EXCEPTION = re.compile(r'C\+\+ exception with description "(.*?)(?:" thrown in .*)?')
_TERMINATE = re.compile(
    r"terminate called (?:after throwing an instance of '(?P<kind>.*)'|without an active exception|recursively)"
    r"|terminating (?:with|due to) uncaught exception of type (?P<type>\S+): (?P<what>.*)"
)
_CHECK = re.compile(r"Assertion [`'‘].*['’`] failed|Assertion failed: .*|Check failed: .*")
# The last words of runtimes that abort the process themselves.
_RUNTIME_ABORT = re.compile(
    r"Memory access fault by GPU.*|(?<=\*\*\* )An error occurred in MPI_.*|LLVM ERROR: .*|OMP: Error .*"
)
_HEAP = re.compile(
    r"(?:free|malloc|realloc|munmap_chunk)\(\): .*|double free or corruption.*|corrupted (?:size|double-linked).*"
    r"|\*\*\* (?:stack smashing|buffer overflow) detected.*|pure virtual method called"
)


def parse(cleaned: Cleaned) -> Iterator[Error]:
    lines = cleaned.lines
    for row, text in rows_with(cleaned, ": Failure", "): error: ", "unknown file"):
        yield from _gtest(lines, row, text)
    if lines and ":" in lines[0]:  # its XML report leaves out the word Failure
        yield from _gtest(lines, 0, lines[0].strip())
    for row, text in rows_with(cleaned, "terminate called ", "terminating "):
        if match := _TERMINATE.search(text):
            what = next(
                (line.partition("what():")[2].strip() for line in lines[row : row + 4] if "what():" in line),
                "",
            )
            kind = match["kind"] or match["type"]
            message = what or match["what"] or ""
            yield Error(kind, message, row) if kind else Error("", match[0], row, is_generic=True)
    for row, text in rows_with(
        cleaned, "Assertion ", "Check failed: ", "access fault", " MPI_", "LLVM ", "OMP: "
    ):
        if match := _CHECK.search(text) or _RUNTIME_ABORT.search(text):
            yield Error("", match[0], row)
    for row, text in rows_with(cleaned, "(): ", "corrupt", " detected ***", "pure virtual"):
        if _HEAP.fullmatch(text):
            yield Error("", text, row, is_generic=True)


def _gtest(lines: list[str], row: int, text: str) -> Iterator[Error]:
    if not (match := _GTEST.fullmatch(text)):
        return
    detail = list(
        takewhile(
            lambda line: not line.startswith("[") and not _GTEST.fullmatch(line), detail_after(lines, row)
        )
    )
    message, *detail = [match["message"], *detail] if match["message"] else detail or [""]
    if message == "Failed" and detail:  # FAIL() << "why"
        message, *detail = detail
    thrown = _GTEST_EXCEPTION.fullmatch(message)
    yield Error(
        "C++ exception" if thrown else "",
        thrown[1] if thrown else message,
        row + (not match["message"] and row + 1 < len(lines)),
        detail=detail,
        frames=[Frame(match["file"], line_number(match["line"]), "", row)],
        is_generic=message.startswith(_GTEST_COMPARISON),
    )

"""Choosing which of a text's errors is the root, and laying it out with its stack and what wrapped it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby

from msgspec import Struct

from sitegen.signatures.cleaning import Cleaned, failed_step
from sitegen.signatures.formats import find_errors
from sitegen.signatures.model import EXCEPTION, MESSAGE, Error, Frame, Weight
from sitegen.signatures.vocabulary import CONTROL_FLOW, ECHOES, WRAPPERS
from sitegen.text import indent_of, shorten

MAX_CANDIDATES = 200

_INNER = re.compile(rf"(?P<kind>{EXCEPTION}(?: \[\w+\])?){MESSAGE}")
_RAISED_BELOW = re.compile(r"(?:raised|exception|rejection|error|failed|with)[:.]$")
_PREAMBLE = re.compile(r"ifError got unwanted exception: |Received unexpected error: ?|ERROR: (?=\w+Error)")
# PyTorch appends this to an exception's argument, so it can end up inside a KeyError's repr.
_FOOTER = re.compile(r"(?:\\n)*+To execute this test, run the following.*")
# A helper that waits or retries puts its own words before the last error, once for each level.
_RETRIED = re.compile(
    rf"^[^:]{{0,80}}(?i:retr(?:y|ie)|attempts?|timeout|timed out|gave up)[^:]{{0,80}}: (?={EXCEPTION}: )"
)
_FAILURE_HEADER = re.compile(r"(?:ERROR|FAIL)(?: \[[\d.]+s\])?: \w+.* \(|_{2,} \S.* _{2,}$")
_ASIDE = re.compile(r"-+ Captured |=+ warnings summary|##\[error\]Process completed with exit code")
_NUMBER = re.compile(r"0x[0-9a-f]+|\d+")
_IGNORED = ("Exception ignored ", "--- Logging error ---", "console.error", "console.warn", "console.log")


@dataclass(slots=True)
class Root:
    error: Error
    wrappers: list[Error]  # the other errors of its chain
    is_wrapper: bool  # nothing better was found
    rank: tuple[int, ...] = ()  # higher is better; roots of one rank are equally good signatures
    is_central: bool = True  # False: it was merely logged, or came of cleaning up


def find_roots(cleaned: Cleaned, own_wrappers: Sequence[re.Pattern[str]]) -> list[Root]:
    """Return the root of each chain of errors, best first."""

    def is_wrapper(error: Error) -> bool:
        # No known wrapper depends on a number's value, and without those most messages have been seen before.
        is_known = error.is_wrapper or _is_known_wrapper(_NUMBER.sub("0", error.text))
        return is_known or any(pattern.search(error.text) for pattern in own_wrappers)

    errors = find_errors(cleaned)
    if step := failed_step(cleaned):
        errors = [error for error in errors if error.row in step] or errors
    if len(errors) > MAX_CANDIDATES:
        errors = sorted(errors, key=lambda error: -error.weight)[:MAX_CANDIDATES]
    first_row, last_row = _main_part(cleaned) if len(errors) > 1 else (0, len(cleaned.lines))
    is_log = bool(step) or "##[error]" in cleaned.text
    roots = []
    for outermost in errors:
        chain = [_unwrapped(error, cleaned.lines[error.row]) for error in outermost.chain()]
        real = [error for error in chain if not is_wrapper(error)]
        error = _root_of(real or chain)
        is_central = first_row <= outermost.row <= last_row and not _is_ignored(cleaned, error)
        rank = _tier(error, is_wrapper=not real), is_central, not ECHOES.search(error.text), error.weight
        roots.append(Root(error, [each for each in chain if each is not error], not real, rank, is_central))

    def position(error: Error) -> int:
        """Return a tie-breaker. A tool died of its last complaint, but an error's first report has the cause."""
        return error.row if is_log and error.weight == Weight.TOOL and not error.is_generic else -error.row

    return sorted(roots, key=lambda root: (root.rank, position(root.error)), reverse=True)


def _tier(error: Error, *, is_wrapper: bool) -> int:
    """Return a coarse rank. An exit code says less than any output. A harness's wrapper at least names what failed."""
    if is_wrapper:
        return 2 if error.weight > Weight.TOOL else 0
    return 3 if error.weight > Weight.MENTION else 1


@lru_cache(maxsize=4096)
def _is_known_wrapper(text: str) -> bool:
    return bool(WRAPPERS.search(text))


def _root_of(chain: list[Error]) -> Error:
    for error in chain[:-1]:
        is_routine = error.kind.rpartition(".")[2] in CONTROL_FLOW and (error.is_context or not error.message)
        if not is_routine:
            return error
    return chain[-1]


def _unwrapped(error: Error, line: str) -> Error:
    """Return `RuntimeError: x` for `InductorError: RuntimeError: x`, also when the inner one is on the next line."""
    kind, detail = error.kind, error.detail
    message = _PREAMBLE.sub("", _FOOTER.sub("", error.message)).strip()
    if stderr := [each for each in detail if each.startswith("stderr: ")]:  # a failed command's own words
        message, detail = stderr[0].removeprefix("stderr: "), []
    if "Last error:" in detail[:-1]:  # NCCL's
        message, detail = f"NCCL error: {detail[detail.index('Last error:') + 1]}", []
    for _ in range(8):
        if not message and detail and (not kind or line.endswith(":")):
            message, *detail = detail
        if detail and _RAISED_BELOW.search(message) and _INNER.fullmatch(detail[0]):
            message, *detail = detail
        message = _RETRIED.sub("", message)
        if not (inner := _INNER.fullmatch(message)) or inner["kind"] in ("Timeout", "Failure"):
            break
        kind, message = inner["kind"], inner["message"] or ""
    return replace(error, kind=kind, message=message, detail=detail)


def _main_part(cleaned: Cleaned) -> tuple[int, int]:
    """Return the rows of the runner's report. Errors before it were merely logged; those after it are clean-up."""
    first = next((row for row, _ in cleaned.find(_FAILURE_HEADER.match, "ERROR", "FAIL", "__ ")), 0)
    asides = cleaned.find(_ASIDE.match, "- Captured ", "= warnings summary", "##[error]Process")
    return first, next((row for row, _ in asides if row > first), len(cleaned.lines))


def _is_ignored(cleaned: Cleaned, error: Error) -> bool:
    top = error.frames[-1].row if error.frames else error.row
    above = cleaned.lines[max(min(top, error.row) - 2, 0) : top]
    return any(line.lstrip().startswith(_IGNORED) for line in above)


MAX_SOURCE_LENGTH = 160
_MAX_OWN_FRAMES = 30
_MAX_CALLERS = 5
_LIBRARY_FRAMES_LISTED = 8  # of each group; the raw text has the rest
_MARKED_SOURCE = re.compile(r"> {3,}(\S.*)")
_MOST_LINES_OF_A_MESSAGE = 60


class OwnFrame(Struct, frozen=True, array_like=True):
    file: str
    line: int
    function: str
    source: str

    @property
    def place(self) -> tuple[str, str, str]:
        """Folders differ between machines, and a line's number moves while its text stays."""
        return self.file.rpartition("/")[2], self.function, self.source or str(self.line)


class FrameGroup(Struct, frozen=True, array_like=True):
    """Frames in a row that are all the project's, or all a library's."""

    own: tuple[OwnFrame, ...] = ()
    library_count: int = 0
    library_text: str = ""


class Trace(Struct, frozen=True, array_like=True):
    message: str  # as it was written
    groups: tuple[FrameGroup, ...]  # innermost first
    wrappers: tuple[str, ...]
    callers: tuple[
        OwnFrame, ...
    ] = ()  # the project's frames in the outermost wrapper, which lead to the test

    @property
    def innermost(self) -> OwnFrame | None:
        """Return the innermost frame that is the project's."""
        return next((group.own[0] for group in self.groups if group.own), None)

    @property
    def stack(self) -> list[tuple[str, str, str]]:
        """Return the places of the project's frames."""
        return [frame.place for group in self.groups for frame in group.own]

    def ends_like(self, other: "Trace") -> bool:
        """Return whether both may have failed at one statement. Its text says more than its number, which moves."""
        own, others = self.innermost, other.innermost
        if not own or not others:
            return True
        return own.source == others.source if own.source and others.source else own.line == others.line


def trace_of(root: Root, lines: list[str]) -> Trace:
    error, groups, room = root.error, [], _MAX_OWN_FRAMES
    for is_library, alike in groupby(error.frames, key=lambda frame: frame.is_library):
        frames = list(alike)
        if room <= 0:
            break
        if is_library:
            groups.append(FrameGroup((), len(frames), _listed(frames)))
        else:
            groups.append(FrameGroup(tuple(_own(frame, lines) for frame in frames[:room])))
            room -= len(frames)
    message = "\n".join(shorten(line, 600) for line in (lines[error.row].strip(), *error.detail))
    wrappers = tuple(shorten(outer.text, 200) for outer in root.wrappers[-5:])
    callers = [frame for outer in root.wrappers[-1:] for frame in outer.frames if not frame.is_library]
    return Trace(
        message, tuple(groups), wrappers, tuple(_own(frame, lines) for frame in callers[-_MAX_CALLERS:])
    )


def _listed(frames: list[Frame]) -> str:
    lines = []
    for frame in frames[:_LIBRARY_FRAMES_LISTED]:
        file = frame.file.rpartition("-packages/")[2]
        lines.append(f"{file[-120:]}:{frame.line} {frame.function[:80]}")
    if len(frames) > _LIBRARY_FRAMES_LISTED:
        lines.append("…")
    return "\n".join(lines)


def _own(frame: Frame, lines: list[str]) -> OwnFrame:
    source = shorten(_source(frame, lines), MAX_SOURCE_LENGTH) if frame.file.endswith(".py") else ""
    return OwnFrame(frame.file.replace("\\", "/"), frame.line, shorten(frame.function, 120), source)


def _source(frame: Frame, lines: list[str]) -> str:
    below = "".join(lines[frame.row + 1 : frame.row + 2])
    if indent_of(below) > indent_of(lines[frame.row]):
        return below.strip()
    # pytest's long style lists the function above the frame's place, and marks the line.
    is_long_style = lines[frame.row].startswith(frame.file)
    above = lines[max(frame.row - _MOST_LINES_OF_A_MESSAGE, 0) : frame.row] if is_long_style else []
    return next((marked[1] for line in reversed(above) if (marked := _MARKED_SOURCE.match(line))), "")

"""What git says of marks: when each was added, and which ones a change adds."""

import os
import re
import subprocess
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from sitegen import parallel
from sitegen.errors import UsageError
from sitegen.feedback import Feedback
from sitegen.marks.scanning import marks_in, may_have_marks
from sitegen.model import Addition, Mark
from sitegen.redaction import redact
from sitegen.text import digest

Dates = dict[str, list[Addition | None]]  # of a file's marks, by a digest of those

_BLAMED = re.compile(
    r"^(?P<commit>[0-9a-f]{40,}) \d+ (?P<now>\d+).*\nauthor (?P<author>.*)\n.*\nauthor-time (?P<time>-?\d+)\n"
    r"(?:(?!previous |filename ).*\n)*(?:previous (?P<parent>\w+) (?P<old_path>.*)\n)?filename ",
    re.MULTILINE,
)
# Ways to take a mark for one that was there before, the surest first.
_LIKENESSES: tuple[Callable[[Mark], object], ...] = (
    lambda mark: (mark.identity, mark.path, mark.condition, mark.reason),
    lambda mark: (mark.identity, mark.path),
    lambda mark: (mark.identity, mark.source),
    lambda mark: mark.identity,
)


class Dated(NamedTuple):
    marks: list[Mark]
    dates: Dates  # to remember
    is_whole: bool  # False: the time ran out


def with_dates(
    top: Path,
    marks: Sequence[Mark],
    known: Dates,
    feedback: Feedback,
    seconds: float,
    only: Container[str] | None,
) -> Dated:
    """Return the marks with the commits that added them.

    Files that `known` has are not worked out again. The others are, or `only` these, until the time is up.
    """
    by_file = defaultdict(list)
    for mark in marks:
        by_file[mark.path].append(mark)
    keys = {
        path: digest(path, *(repr((each.identity, each.source)) for each in own))
        for path, own in by_file.items()
    }
    found = {path: known[key] for path, key in keys.items() if key in known}
    new = [own for path, own in by_file.items() if path not in found and (only is None or path in only)]
    new.sort(key=lambda own: not any(mark.disables for mark in own))
    if new and (history := _History(top, time.monotonic() + seconds)).has_parents:
        with parallel.in_order(history.additions, new, batch=1) as answers:
            for own, additions in zip(new, answers, strict=True):
                feedback.progress(f"Asking git when the marks of {own[0].path} were added")
                if additions is not None:
                    found[own[0].path] = additions
    else:
        new = []
    dated = [
        structs.replace(mark, added=added)
        for path, own in by_file.items()
        for mark, added in zip(own, found.get(path) or [None] * len(own), strict=True)
    ]
    # A commit, or a deeper clone, may yet tell of the others.
    dates = {keys[path]: additions for path, additions in found.items() if all(additions)}
    return Dated(dated, dates, all(own[0].path in found for own in new))


class _History:
    def __init__(self, top: Path, deadline: float) -> None:
        self._top, self._deadline, self._git = top, deadline, partial(_git, top)
        shallow = top / os.fsdecode(self._git("rev-parse", "--git-path", "shallow")).strip()
        # A shallow clone blames its oldest commits for all that came before them.
        self._cut_at = set(shallow.read_text().split()) if shallow.is_file() else set()
        head = self._git("rev-parse", "--verify", "HEAD").decode().strip()
        self.has_parents = bool(head) and head not in self._cut_at

    def additions(self, marks: Sequence[Mark]) -> list[Addition | None] | None:
        """Return the commit that added each mark of one file, or None if the time is up.

        Blame gives the last commit that touched a line. If its parent had the mark too, the search goes on there.
        """
        additions: list[Addition | None] = [None] * len(marks)
        marks_at = cache(partial(_marks_at, self._top))
        searches = {("", marks[0].path): dict(enumerate(marks))}
        while searches and not self._is_late():
            (commit, path), sought = searches.popitem()
            blamed = self._blame(commit, path, {mark.line for mark in sought.values()})
            for number, mark in sought.items():
                if not (last := blamed.get(mark.line)) or last["commit"] in self._cut_at:
                    continue
                if self._is_late():
                    return None
                for place in self._earlier_places(mark, last):
                    if earlier := _counterpart(mark, marks_at(*place)):
                        searches.setdefault(place, {})[number] = earlier
                        break
                else:
                    additions[number] = _addition(last)
        return None if searches else additions

    def _is_late(self) -> bool:
        return time.monotonic() > self._deadline

    def _earlier_places(self, mark: Mark, blamed: re.Match[str]) -> Iterator[tuple[str, str]]:
        """Yield the commit and file in which the mark may have been before: its own, or one that lost its test."""
        if blamed["parent"]:
            yield blamed["parent"], blamed["old_path"]
        if mark.subject and "\nboundary\n" not in blamed[0]:  # as the first commit is
            title, commit = mark.subject[-1].rpartition(".")[2], blamed["commit"]
            options, parent = ("-r", "-z", "--name-only", "--diff-filter=MD", f"-S{title}"), f"{commit}^"
            changed = self._git("diff-tree", *options, parent, commit)
            yield from ((parent, path) for path in os.fsdecode(changed).split("\0") if may_have_marks(path))

    def _blame(self, commit: str, path: str, lines: set[int]) -> dict[int, re.Match[str]]:
        ranges = (f"-L{line},{line}" for line in sorted(lines))
        output = self._git(
            "blame", "--line-porcelain", "--no-textconv", *ranges, *filter(None, [commit]), "--", path
        )
        return {int(match["now"]): match for match in _BLAMED.finditer(output.decode(errors="replace"))}


def _counterpart(mark: Mark, earlier: list[Mark]) -> Mark | None:
    """Return what the mark was before a commit. One with another condition and another reason is a new mark."""
    alike = [each for each in earlier if each.identity == mark.identity]
    same = (
        each
        for each in alike
        if each.condition == mark.condition or (each.reason and each.reason == mark.reason)
    )
    return next(same, None)


def _addition(blamed: re.Match[str]) -> Addition | None:
    if not blamed["commit"].strip("0"):  # it is not committed yet
        return None
    name = blamed["author"].strip()
    author = "" if "@" in name or name.endswith("[bot]") else redact(name)
    return Addition(blamed["commit"], datetime.fromtimestamp(int(blamed["time"]), UTC), author)


def added_since(top: Path, ref: str, marks: Sequence[Mark]) -> list[Mark]:
    """Return the marks that were not there when this branch left `ref`. One that only moved is not new."""
    base = _git(top, "merge-base", "--end-of-options", ref, "HEAD").decode().strip()
    if not base:
        raise UsageError(
            f"git knows no commit {ref} that shares history with this one. "
            "In a shallow clone, fetch both first; on GitHub Actions, check out with `fetch-depth: 0`."
        )
    changed = _git(top, "diff", "--name-only", "--no-renames", "-z", base, "--")
    untracked = _git(top, "ls-files", "-zo", "--exclude-standard")
    paths = set(filter(may_have_marks, os.fsdecode(changed + untracked).split("\0")))
    before = [mark for path in paths for mark in _marks_at(top, base, path)]
    new = [mark for mark in marks if mark.path in paths]
    for key in _LIKENESSES:
        before, new = _without_common(before, new, key), _without_common(new, before, key)
    return new


def _without_common(marks: list[Mark], others: list[Mark], key: Callable[[Mark], object]) -> list[Mark]:
    unmatched, left = Counter(map(key, others)), []
    for mark in marks:
        unmatched[key(mark)] -= 1
        if unmatched[key(mark)] < 0:
            left.append(mark)
    return left


def _marks_at(top: Path, commit: str, path: str) -> list[Mark]:
    return marks_in(path, _git(top, "cat-file", "blob", f"{commit}:{path}")).marks


def _git(top: Path, *arguments: str) -> bytes:
    """Return what git prints, or nothing if it fails. It fetches nothing, and runs no program of the checkout's."""
    command = (
        "git",
        "-c",
        "core.fsmonitor=false",
        "-c",
        "core.quotePath=false",
        "-c",
        "blame.ignoreRevsFile=",
        *arguments,
    )
    environment = os.environ | {"GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0", "GIT_ALLOW_PROTOCOL": ""}
    try:
        return subprocess.run(command, cwd=top, env=environment, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return b""

"""A checkout: its files, the tests that they declare, and who owns them. Nothing in it is ever run."""

import os
from collections.abc import Container, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from sitegen import parallel, runners
from sitegen.conventions.ownership import CODEOWNERS_PATHS, header_of
from sitegen.errors import UsageError
from sitegen.feedback import Feedback
from sitegen.git import known_to_git, top_of
from sitegen.model import MAX_SOURCE_BYTES, Source
from sitegen.redaction import redact
from sitegen.runners import Checkout
from sitegen.text import decode, plural

_NOT_THE_PROJECTS = {"node_modules", "third_party", "third-party", "site-packages", "__pycache__"}


class _File(NamedTuple):
    owners: str | None = None  # the text that may name them
    declared: frozenset[str] = frozenset()
    problem: str = ""


def scan_source(folder: Path, feedback: Feedback) -> Source:
    if not folder.is_dir():
        raise UsageError(f"The source folder {folder} does not exist.")
    folder = folder.resolve()
    # Paths start at the repository's top, as links and CODEOWNERS need.
    top = top_of(folder)
    files = list(_files_in(folder, top))
    paths = _known_to_git(top) or set(files)
    source = Source(paths=paths, own=[path for path in files if path in paths and path.isprintable()])
    wanted = [path for path in CODEOWNERS_PATHS if (top / path).is_file()]
    wanted += (path for path in files if path in paths and runners.readers_of(path))
    feedback.progress(f"Scanning {plural(len(wanted), 'file')}")
    with parallel.in_order(partial(_read, top), wanted, batch=100) as read:
        for path, file in zip(wanted, read, strict=True):
            if file.problem:
                feedback.warn(f"Skipped {path}: {file.problem}")
            if file.owners is not None:
                source.files[path] = file.owners
            if file.declared:
                source.declared[path] = file.declared
    return source


def checkout_at(top: Path) -> Checkout:
    """Return the checkout's files. Each is read only when a runner asks what it declares."""
    paths = _known_to_git(top) or set(_files_in(top, top))

    @cache
    def declared_in(path: str) -> frozenset[str]:
        with suppress(OSError):
            if path in paths and runners.readers_of(path) and (top / path).stat().st_size <= MAX_SOURCE_BYTES:
                return _declared_in(path, (top / path).read_text("utf-8", "replace"))
        return frozenset()

    return Checkout(paths, declared_in)


def lines_of(top: Path, paths: Container[str], path: str) -> list[str]:
    """Return the lines of one of the checkout's `paths` without any secrets, or none. A link may lead out of it."""
    file = top / path
    with suppress(OSError):
        if path in paths and file.resolve() == file and file.stat().st_size <= MAX_SOURCE_BYTES:
            return redact(file.read_text("utf-8-sig", "replace")).split("\n")
    return []


def _known_to_git(top: Path) -> set[str]:
    return known_to_git(top, "-c", "core.fsmonitor=false", "--git-dir=.git")


def _declared_in(path: str, text: str) -> frozenset[str]:
    return frozenset(name for runner in runners.readers_of(path) for name in runner.declared_in(path, text))


def _files_in(folder: Path, top: Path) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        if "pyvenv.cfg" in names:  # a virtual environment
            folders.clear()
        folders[:] = sorted(
            name for name in folders if name not in _NOT_THE_PROJECTS and not name.startswith(".")
        )
        inside = Path(parent).relative_to(top).as_posix()
        with os.scandir(parent) as entries:
            plain = sorted(entry.name for entry in entries if entry.is_file(follow_symlinks=False))
        yield from (name if inside == "." else f"{inside}/{name}" for name in plain)


def _read(top: Path, path: str) -> _File:
    try:
        if (top / path).stat().st_size > MAX_SOURCE_BYTES:
            return _File(problem=f"it is larger than the limit of {MAX_SOURCE_BYTES >> 20} MB")
        if not path.isprintable():
            return _File(problem="its name is not UTF-8, or holds a control character")
        data = (top / path).read_bytes()
        if path in CODEOWNERS_PATHS:
            return _File(decode(data))
    except (OSError, ValueError) as error:
        return _File(problem=str(error))
    text = data.decode(errors="replace")
    return _File(header_of(text) if path.endswith(".py") else None, _declared_in(path, text))

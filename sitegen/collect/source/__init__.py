"""A checkout: its files and their tests, the skips that cite an issue, and who owns what. Nothing in it is ever run."""

import io
import os
import re
import tokenize
from collections.abc import Iterator
from pathlib import Path

from sitegen import runners
from sitegen.collect.source.muted import muted_tests
from sitegen.collect.source.python import python_skips
from sitegen.conventions.ownership import CODEOWNERS_PATHS, header_of
from sitegen.errors import UsageError
from sitegen.feedback import Feedback
from sitegen.git import known_to_git, top_of
from sitegen.model import Source
from sitegen.text import decode

MAX_FILE_BYTES = 10 << 20

_MUTED = "muted-tests.yml"
_NOT_THE_PROJECTS = {"node_modules", "third_party", "site-packages", "__pycache__"}
_MAY_CITE = re.compile(r"/issues/\d|#\d|(?i:\b(?:gh|issue)[ #-]{0,2}\d)")


def scan_source(folder: Path, feedback: Feedback) -> Source:
    if not folder.is_dir():
        raise UsageError(f"The source folder {folder} does not exist.")
    folder = folder.resolve()
    # Paths start at the repository's top, as links and CODEOWNERS need.
    top = top_of(folder)
    files = {file.relative_to(top).as_posix(): file for file in _files_in(folder)}
    known = known_to_git(top, "-c", "core.fsmonitor=false", "--git-dir=.git")
    source = Source(paths=known or set(files))
    owner_files = {path: top / path for path in CODEOWNERS_PATHS if (top / path).is_file()}
    for path, file in (owner_files | files).items():
        if not (path in owner_files or file.name == _MUTED or runners.readers_of(path)):
            continue
        feedback.progress(f"Scanning {path}")
        try:
            _read(file, path, source)
        except (
            OSError,
            ValueError,
            LookupError,
            SyntaxError,
            tokenize.TokenError,
            RecursionError,
            MemoryError,
        ) as error:
            feedback.warn(f"Skipped {path}: {error}")
    return source


def _files_in(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        if "pyvenv.cfg" in names:  # a virtual environment
            folders.clear()
        folders[:] = sorted(
            name for name in folders if name not in _NOT_THE_PROJECTS and not name.startswith(".")
        )
        files = (Path(parent, name) for name in sorted(names))
        yield from (file for file in files if file.is_file() and not file.is_symlink())


def _read(file: Path, path: str, source: Source) -> None:
    if file.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MB")
    if not path.isprintable():
        raise ValueError("its name is not UTF-8, or holds a control character")
    data = file.read_bytes()
    if file.name == _MUTED:
        source.skips.extend(muted_tests(decode(data), path))
    elif path in CODEOWNERS_PATHS:
        source.files[path] = decode(data)
    else:
        text = data.decode(errors="replace")
        declared = frozenset(
            name for runner in runners.readers_of(path) for name in runner.declared_in(path, text)
        )
        if declared and path in source.paths:
            source.declared[path] = declared
        if file.suffix == ".py":
            _read_python(data, text, path, source)


def _read_python(data: bytes, text: str, path: str, source: Source) -> None:
    source.files[path] = header_of(text)
    # Parsing is the slow part, and few files need it.
    if ("skip" in text or "Skip" in text) and _MAY_CITE.search(text):
        encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
        source.skips.extend(python_skips(data.decode(encoding), path))

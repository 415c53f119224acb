"""Finding the marks of a file, and of a whole checkout."""

import posixpath
from collections.abc import Iterable
from functools import partial
from json import detect_encoding
from pathlib import Path
from typing import NamedTuple

from sitegen import parallel
from sitegen.feedback import Feedback
from sitegen.marks import muted
from sitegen.marks.languages import READERS
from sitegen.model import MAX_SOURCE_BYTES, Inventory, Mark
from sitegen.text import plural

_SUFFIXES = (muted.NAME, *(suffix for reader in READERS for suffix in reader.suffixes))


class Scanned(NamedTuple):
    marks: list[Mark]
    problem: str = ""  # why some may be missing


def scan(top: Path, paths: Iterable[str], feedback: Feedback) -> Inventory:
    wanted = sorted(path for path in paths if may_have_marks(path))
    feedback.progress(f"Looking for marks in {plural(len(wanted), 'file')}")
    inventory = Inventory([], {})
    with parallel.in_order(partial(_scan_file, top), wanted, batch=25) as files:
        for path, (marks, problem) in zip(wanted, files, strict=True):
            inventory.marks.extend(marks)
            if problem:
                inventory.problems[path] = problem
                feedback.note(f"Marks may be missing from {path}: {problem}.")
    return inventory


def may_have_marks(path: str) -> bool:
    return path.endswith(_SUFFIXES) and "/vendor/" not in f"/{path}"


def decoded(data: bytes) -> str:
    """Return source as text that `encoded` turns back into the very same bytes."""
    return data.decode(detect_encoding(data), "surrogateescape")


def encoded(text: str, like: bytes) -> bytes:
    return text.encode(detect_encoding(like), "surrogateescape")


def marks_in(path: str, data: bytes) -> Scanned:
    try:
        text = decoded(data)
        if posixpath.basename(path) == muted.NAME:
            return Scanned(list(muted.muted_tests(path, text)))
        language = next((reader for reader in READERS if reader.reads(path)), None)
        if not (language and any(word in text for word in language.words) and language.hint.search(text)):
            return Scanned([])
        reader = language(path, text.encode(errors="replace").decode())  # a stray byte becomes one `?`
        line = reader.unreadable_line()
        return Scanned(reader.marks(), f"line {line} could not be parsed" if line else "")
    except (ValueError, RecursionError) as error:
        return Scanned([], str(error))


def _scan_file(top: Path, path: str) -> Scanned:
    file = top / path
    try:
        if file.stat().st_size > MAX_SOURCE_BYTES:
            return Scanned([], f"it is larger than the limit of {MAX_SOURCE_BYTES >> 20} MB")
        return marks_in(path, file.read_bytes())
    except OSError as error:
        return Scanned([], str(error.strerror))

"""Getting the list, and finding pytest's tests in it. A server that is down must never fail a test run."""

import hashlib
import json
import os
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest

from sitegen import runners
from sitegen.clock import current_time
from sitegen.core.disabled import (
    LIST_PATH,
    Entry,
    ListedTest,
    State,
    check_age,
    decide,
    entries_by_test,
    read_entries,
)
from sitegen.core.tests import TestId
from sitegen.fetching import read
from sitegen.git import top_of
from sitegen.redaction import MARK, redact
from sitegen.runners.names import path_parts, without_parameters
from sitegen.runners.python import NodeId, Python, selector_of_key

_SKIP_LIST = "disabled-tests.json"


def load_list(source: str, cache: pytest.Cache | None, root: Path) -> tuple[Any, str | None]:
    """Return the list as parsed JSON, and a warning if it is not the current one."""
    name = source.encode(errors="backslashreplace")  # a path may hold bytes that the locale cannot decode
    key = f"sitegen/lists/{hashlib.sha256(name).hexdigest()[:16]}"
    now, warning = current_time(), None
    try:
        document = _checked(source, root)
    except (OSError, ValueError, RecursionError) as error:
        warning = f"cannot read {source}: {error}."
        if not (kept := cache and cache.get(key, None)):
            return {}, f"{warning} No test counts as disabled."
        document, as_of = kept
    else:
        # A site has a fuller list beside its skip list, with every issue of a test and the file that it is in.
        if source.endswith(_SKIP_LIST):
            with suppress(OSError, ValueError, RecursionError):
                document = _checked(source.removesuffix(_SKIP_LIST) + LIST_PATH, root)
        as_of = document.get("data_as_of", now.isoformat())  # a skip list does not say
        if cache:
            cache.set(key, [document, as_of])
    try:
        check_age(as_of, now)
    except ValueError as error:
        subject = f"{warning} The last good copy is of no use" if warning else f"cannot use {source}"
        return {}, f"{subject}: {error}. No test counts as disabled."
    return document, warning and f"{warning} Using the last good copy."


def entries_in(document: Any, root: Path) -> list[Entry]:
    """Return the entries of a site's disabled.json, or of a skip list. Raises ValueError."""
    if isinstance(document, dict) and "format" in document:
        return read_entries(document, top_of(root))

    def is_row(row: object) -> bool:
        return isinstance(row, list) and len(row) >= 3 and isinstance(row[2], list)

    if not isinstance(document, dict) or not all(map(is_row, document.values())):
        raise ValueError("it is not a list of disabled tests")
    return list(_in_skip_list(document, root))


def _checked(source: str, root: Path) -> Any:
    document = json.loads(read(source))
    entries_in(document, root)
    return document


def _in_skip_list(rows: dict[str, list[Any]], root: Path) -> Iterator[Entry]:
    folder = path_parts(root.relative_to(top_of(root)).as_posix())
    for key, (number, url, platforms, *_) in rows.items():
        if not (selector := selector_of_key(key)):
            continue
        node = None if key.startswith("/") else NodeId.parse(key)
        if node and os.path.isfile(root / node.file):  # noqa: PTH113 - Path.is_file raises on a name too long
            selector = selector._replace(place=selector.place._replace(root=folder, is_anchored=True))
        where = tuple(str(name).lower() for name in platforms)
        yield Entry(selector, str(number), str(url), where, ListedTest(selector.name))


class DisabledTests:
    """Says of each of pytest's items what the list means for it in this run."""

    def __init__(
        self, entries: list[Entry], platforms: Collection[str], being_fixed: Collection[str], root: Path
    ) -> None:
        self._entries, self._platforms, self._being_fixed = entries, platforms, being_fixed
        self._root, self._top = root, top_of(root)
        names = (entry.selector.name for entry in entries)
        self._with_secrets = {without_parameters(name) for name in names if MARK in name}
        self._of_item: dict[pytest.Item, list[Entry]] = {}
        self._suites: dict[object, TestId] = {}

    def issue_of(self, item: pytest.Item) -> str | None:
        """Return the URL of the issue that disables it here."""
        state, entry = decide(self._entries_of(item), self._platforms, self._being_fixed)
        return entry.url if entry and state is State.DISABLED else None

    def to_prove(self, item: pytest.Item) -> list[Entry]:
        """Return the entries whose issues this change says it fixes, if the test is otherwise disabled here."""
        entries = self._entries_of(item)
        is_disabled = decide(entries, self._platforms, ()).state is State.DISABLED
        return [entry for entry in entries if is_disabled and entry.issue in self._being_fixed]

    def _entries_of(self, item: pytest.Item) -> list[Entry]:
        if item not in self._of_item:
            tests = {each: self._id_of(each) for each in {item, *item.session.items} - self._of_item.keys()}
            found = entries_by_test(self._entries, tests.values())
            self._of_item |= {each: found.get(test, []) for each, test in tests.items()}
        return self._of_item[item]

    def _id_of(self, item: pytest.Item) -> TestId:
        """Return the id that the site gives it, once a report has shown it and a checkout has placed it."""
        if item.parent not in self._suites:
            self._suites[item.parent] = self._suite_of(item)
        name = unicodedata.normalize("NFC", item.name)
        # The list has a name with a secret in it only as redacted. Nothing else here loads the rule set.
        if without_parameters(name) in self._with_secrets:
            name = redact(name)
        return runners.named(Python.id).renamed(self._suites[item.parent], name)

    def _suite_of(self, item: pytest.Item) -> TestId:
        start = self._root if item.path.is_relative_to(self._root) else self._top
        file = Path(os.path.relpath(item.path, start)).as_posix()
        classes = ".".join(node.name for node in item.listchain() if isinstance(node, pytest.Class))
        root = start.relative_to(self._top).as_posix()
        test = runners.unplaced(NodeId(file, classes, item.name).key._replace(root=root)).id
        return test._replace(place=test.place._replace(is_anchored=True))

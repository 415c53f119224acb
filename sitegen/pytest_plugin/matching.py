"""Which entry of the list, if any, disables a test. Names match whole, never by prefix."""

import os
import re
import unicodedata
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import pytest

from sitegen.git import top_of
from sitegen.grammar import WHOLE_SUITE, canonical_platform, is_class_name
from sitegen.pytest_plugin.fetching import SkipList
from sitegen.redaction import redact

_WITH_SUITE = re.compile(r"(?P<name>.+) \((?P<suite>[^\s()]+)\)", re.DOTALL)


class _Entry(NamedTuple):
    classes: tuple[str, ...]
    module: tuple[str, ...]  # the end of the file's path; empty matches any
    start: Path | None  # where that path starts, if it is whole
    url: str


class Matcher:
    def __init__(self, entries: SkipList, platforms: set[str], root: Path) -> None:
        self._root = root
        self._top = top_of(root)
        self._by_name: dict[str, list[_Entry]] = defaultdict(list)
        for key, (_, url, where, *_) in entries.items():
            if where and not platforms & {canonical_platform(str(name).lower()) for name in where}:
                continue
            test = unicodedata.normalize("NFC", key)
            if ".py::" in test.partition("[")[0].partition(" (")[0]:
                self._add_node_id(test, str(url))
            elif match := _WITH_SUITE.fullmatch(test):
                self._add_with_suite(match["name"], match["suite"], str(url))

    def issue_of(self, item: pytest.Item) -> str | None:
        classes = tuple(node.name for node in item.listchain() if isinstance(node, pytest.Class))
        path = item.path.with_suffix("")
        # The list has a name with a password in it only as redacted.
        for name in (item.name, redact(item.name), getattr(item, "originalname", item.name), WHOLE_SUITE):
            for entry in self._by_name.get(unicodedata.normalize("NFC", name), ()):
                if entry.start:
                    is_there = path == entry.start.joinpath(*entry.module)
                else:
                    is_there = not entry.module or path.parts[-len(entry.module) :] == entry.module
                # A whole suite takes in the classes nested in it.
                enclosing = classes[: len(entry.classes)] if name == WHOLE_SUITE else classes
                if is_there and entry.classes == enclosing:
                    return entry.url
        return None

    def _add_node_id(self, node_id: str, url: str) -> None:
        path, bracket, parameters = node_id.partition("[")
        file, *classes = path.split("::")
        name = WHOLE_SUITE
        if bracket or not is_class_name(classes[-1]):
            name = classes.pop() + bracket + parameters
        module = Path(file.lstrip("/")).with_suffix("").parts
        start = self._top if file.startswith("/") else None
        if not start and os.path.isfile(self._root / file):  # noqa: PTH113 - Path.is_file raises on a name too long
            start = self._root
        self._by_name[name].append(_Entry(tuple(classes), module, start, url))
        if not classes and not start:
            self._add_lower_case_class(name, module, url)

    def _add_with_suite(self, name: str, suite: str, url: str) -> None:
        parts = tuple(part for part in suite.split(".") if part not in ("__main__", "main"))
        split = len(parts)
        while split and is_class_name(parts[split - 1]):
            split -= 1
        if parts or name != WHOLE_SUITE:
            self._by_name[name].append(_Entry(parts[split:], parts[:split], None, url))
        if split == len(parts):
            self._add_lower_case_class(name, parts, url)

    def _add_lower_case_class(self, name: str, module: tuple[str, ...], url: str) -> None:
        """Nothing in `pkg.test_app` tells a module from a class that is named like one."""
        if module:
            self._by_name[name].append(_Entry(module[-1:], module[:-1], None, url))

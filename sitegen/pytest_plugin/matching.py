"""Which entry of the list, if any, disables a test. Names match whole, never by prefix."""

import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import pytest

from sitegen.grammar import WHOLE_SUITE, canonical_platform, is_class_name
from sitegen.pytest_plugin.fetching import SkipList
from sitegen.redaction import redact

_WITH_SUITE = re.compile(r"(?P<name>.+) \((?P<suite>[^\s()]+)\)", re.DOTALL)


class _Entry(NamedTuple):
    classes: tuple[str, ...]
    module: tuple[str, ...]  # the end of the file's path; empty matches any
    is_from_root: bool  # the path is whole
    url: str


def platforms_here(extra: Iterable[str]) -> set[str]:
    system = sys.platform if sys.platform == "win32" else sys.platform.rstrip("0123456789")
    return {
        canonical_platform(name.strip().lower()) for words in (system, *extra) for name in words.split(",")
    }


class Matcher:
    def __init__(self, entries: SkipList, platforms: set[str], root: Path) -> None:
        self._root = root
        self._by_name: dict[str, list[_Entry]] = defaultdict(list)
        for key, (_, url, where, *_) in entries.items():
            if not where or platforms & {canonical_platform(str(name).lower()) for name in where}:
                self._add(unicodedata.normalize("NFC", key), str(url))

    def issue_of(self, item: pytest.Item) -> str | None:
        classes = tuple(node.name for node in item.listchain() if isinstance(node, pytest.Class))
        path = item.path.with_suffix("")
        # The list has a name with a password in it only as redacted.
        for name in (item.name, redact(item.name), getattr(item, "originalname", item.name), WHOLE_SUITE):
            for entry in self._by_name.get(unicodedata.normalize("NFC", name), ()):
                if entry.is_from_root:
                    is_there = path == self._root.joinpath(*entry.module)
                else:
                    is_there = not entry.module or path.parts[-len(entry.module) :] == entry.module
                # A whole suite takes in the classes nested in it.
                if is_there and entry.classes == (
                    classes[: len(entry.classes)] if name == WHOLE_SUITE else classes
                ):
                    return entry.url
        return None

    def _add(self, key: str, url: str) -> None:
        if ".py::" in key.partition(" ")[0]:
            node, bracket, parameters = key.partition("[")
            file, *names = node.split("::")
            name = (
                WHOLE_SUITE
                if is_class_name(names[-1]) and not bracket
                else names.pop() + bracket + parameters
            )
            module = Path(file).with_suffix("").parts
            self._by_name[name].append(_Entry(tuple(names), module, self._exists(file), url))
            if not names and not self._exists(file):
                self._add_lower_case_class(name, module, url)
        elif match := _WITH_SUITE.fullmatch(key):
            parts = [part for part in match["suite"].split(".") if part not in ("__main__", "main")]
            split = len(parts)
            while split and is_class_name(parts[split - 1]):
                split -= 1
            if parts or match["name"] != WHOLE_SUITE:
                self._by_name[match["name"]].append(
                    _Entry(tuple(parts[split:]), tuple(parts[:split]), False, url)
                )
            if split == len(parts):
                self._add_lower_case_class(match["name"], tuple(parts), url)

    def _add_lower_case_class(self, name: str, module: tuple[str, ...], url: str) -> None:
        """Nothing in `pkg.test_app` tells a module from a class that is named like one."""
        if module:
            self._by_name[name].append(_Entry(module[-1:], module[:-1], False, url))

    def _exists(self, file: str) -> bool:
        try:
            return (self._root / file).is_file()
        except (OSError, ValueError):
            return False

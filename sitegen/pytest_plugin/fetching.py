"""Getting the list, and the tests' rates. A server that is down must never fail a test run."""

import hashlib
import json
from contextlib import suppress
from typing import Any

import pytest

from sitegen.fetching import read
from sitegen.grammar import DISABLED_IN_FULL

SkipList = dict[str, list[Any]]
Rates = dict[str, dict[str, float]]  # by the URL of an issue, and by the name of a test


def load_list(source: str, cache: pytest.Cache | None) -> tuple[SkipList, str | None]:
    """The list, and a warning if it is not the current one."""
    name = source.encode(errors="backslashreplace")  # a path may hold bytes that the locale cannot decode
    key = f"sitegen/{hashlib.sha256(name).hexdigest()[:16]}"
    try:
        entries = _checked(json.loads(read(source)))
    except (OSError, ValueError, RecursionError) as error:
        kept = cache.get(key, None) if cache else None
        fallback = "No test counts as disabled" if kept is None else "Using the last good copy"
        return kept or {}, f"cannot read {source}: {error}. {fallback}."
    if cache:
        cache.set(key, entries)
    return entries, None


def load_rates(source: str) -> Rates:
    """From the site that the list is part of. Without that, none is known."""
    rates: Rates = {}
    folder = source[: max(source.rfind("/"), source.rfind("\\")) + 1]
    with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
        for test in json.loads(read(folder + DISABLED_IN_FULL))["disabled"]:
            rate = test["proof"]["rate"]
            for issue in test["issues"] if rate and 0 < rate < 1 else ():
                own = rates.setdefault(issue["url"], {})
                own[test["name"]] = min(rate, own.get(test["name"], 1))
    return rates


def _checked(entries: object) -> SkipList:
    def is_entry(entry: object) -> bool:
        return isinstance(entry, list) and len(entry) >= 3 and isinstance(entry[2], list)

    if not isinstance(entries, dict) or not all(map(is_entry, entries.values())):
        raise ValueError("it is not a list of disabled tests")
    return entries

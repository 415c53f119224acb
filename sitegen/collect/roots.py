"""Which folder of the repository a runner ran in. No report says, and namesakes depend on it."""

import re
from collections.abc import Mapping, Sequence
from itertools import chain

from sitegen import runners
from sitegen.errors import UsageError
from sitegen.model import Results
from sitegen.runners import Checkout, TestKey
from sitegen.runners.checkout import is_absolute, plain_path
from sitegen.runners.names import TOP

_TESTS_TRIED = 300


def checked_root(folder: str, source: str) -> str:
    root = plain_path(folder)
    if is_absolute(root) or f"{root}/".startswith("../") or not root.isprintable():
        raise UsageError(
            f"{source} takes a folder from the top of the repository, such as services/api, not {folder!r}."
        )
    return root or TOP


def configured_root(rules: Mapping[str, re.Pattern[str]], names: Sequence[str]) -> str | None:
    """`names`: of the report, its artifact and its job. The closest to the report decides."""
    for name in names:
        for folder, pattern in rules.items():
            if pattern.search(name):
                return checked_root(folder, "`roots`")
    return None


def possible_roots(results: Results, checkout: Checkout, names: Sequence[str]) -> list[str]:
    """The folders that hold all its tests. Of several, those that the names speak of most."""
    failed = (failure.test for failure in results.failed if failure.test)
    spread = results.order[:: len(results.order) // _TESTS_TRIED + 1]
    of_each = (runners.possible_roots(TestKey(*key), checkout) for key in chain(failed, spread))
    found = list(filter(None, of_each))
    roots = sorted(set.intersection(*found)) if found else []
    for name in names:
        named = _mentions(name, roots)
        if most := max(named.values(), default=0):
            roots = [root for root in roots if named[root] == most]
    return [root or TOP for root in roots]


def _mentions(name: str, roots: list[str]) -> dict[str, int]:
    """How many of the words that set each folder apart the name has. `junit-api` speaks of services/api."""
    shared = set.intersection(*map(_words, roots)) if roots else set()
    telling = _words(name) - shared
    return {root: len(telling & _words(root)) for root in roots}


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.lower()))

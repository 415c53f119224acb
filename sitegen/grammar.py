"""The few rules that the site, the gate and the pytest plugin must agree on. Standard library only."""

import re
import sys
from collections.abc import Iterable

WHOLE_SUITE = "*"
SUITE_SETUP = "(suite setup)"  # stands for a failure outside any of a suite's tests
PROOF_HEADING = "tests that this change says it fixes"  # the pytest plugin prints it, and the gate reads it
RERUN_PROPERTY = "sitegen.rerun"  # in a JUnit report: every repeat in it is a sample
DISABLED_IN_FULL = "api/v1/disabled.json"  # in a site

PLATFORM_ALIASES = {
    "mac": "macos",
    "osx": "macos",
    "darwin": "macos",
    "win": "windows",
    "win32": "windows",
    "ubuntu": "linux",
    "dynamo_wrapped": "dynamo",
}

_FIXES = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?[ \t]{1,3}"
    r"(?:(?P<short>[\w.-]{1,100}/[\w.-]{1,100})?#|https?://[^/\s]{1,100}/(?P<long>[\w.-]{1,100}/[\w.-]{1,100})/issues/)"
    r"(?P<number>\d{1,9})\b",
    re.IGNORECASE,
)


def canonical_platform(word: str) -> str:
    return PLATFORM_ALIASES.get(word, word)


def platforms_in(names: Iterable[str]) -> set[str]:
    """Each name may be several, with commas between them."""
    return {canonical_platform(name.strip().lower()) for name in ",".join(names).split(",")}


def operating_system() -> str:
    return canonical_platform(sys.platform if sys.platform == "win32" else sys.platform.rstrip("0123456789"))


def is_class_name(name: str) -> bool:
    return name.lstrip("_")[:1].isupper()


def without_parameters(name: str) -> str:
    return name.partition("[")[0]


def fixed_issues(text: str, repository: str) -> set[int]:
    """The repository's issues that a text closes by GitHub's keywords, as in `Fixes #123`."""
    return {
        int(match["number"])
        for match in _FIXES.finditer(text)
        if not repository or (match["short"] or match["long"] or repository).lower() == repository.lower()
    }

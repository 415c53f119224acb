"""The ways in which a repository says who owns what."""

import re
from collections.abc import Iterable
from functools import lru_cache

from sitegen.conventions.body import mentions

CODEOWNERS_PATHS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")  # in the order that GitHub looks
HEADER_LENGTH = 2000

_HEADER = re.compile(r"^# *Owner\(s\): *\[(.*)\]", re.MULTILINE)
_SUBSCRIPTION = re.compile(r"^[ \t]*[*-] +([^@\n]+)(@.*)", re.MULTILINE)
_RULE = re.compile(r"\s*((?:\\.|\S)+)([^#]*)")
_GLOB = re.compile(r"(?:\*\*/)+|\*+|\?|\\?.")


class CodeOwners:
    """GitHub's rules: the last matching line wins, and one without owners leaves its files unowned."""

    def __init__(self, text: str) -> None:
        lines = (
            line for line in text.splitlines() if line.strip() and not line.lstrip().startswith(("#", "!"))
        )
        rules = filter(None, map(_RULE.match, lines))
        self._rules = [
            (rule[1], _compile(rule[1]), tuple(w.removeprefix("@") for w in rule[2].split() if "@" in w))
            for rule in rules
        ]
        self.of = lru_cache(maxsize=None)(self._of)

    def _of(self, path: str) -> tuple[str, tuple[str, ...]]:
        """The pattern that decides, and its owners."""
        matches = (
            (pattern, owners) for pattern, regex, owners in reversed(self._rules) if regex.fullmatch(path)
        )
        return next(matches, ("", ()))


def header_of(source: str) -> str:
    """The only line of a test file that is worth keeping."""
    match = _HEADER.search(source[:HEADER_LENGTH])
    return match[0] if match else ""


def header_owners(source: str) -> list[str]:
    """`# Owner(s): ["module: nn"]` names labels in PyTorch, and may name @people elsewhere."""
    match = _HEADER.search(source)
    return re.findall(r"""["']([^"']+)["']""", match[1]) if match else []


def read_subscriptions(markdown: str) -> Iterable[tuple[str, tuple[str, ...]]]:
    """A tracking issue's lines of `* label @a @b`."""
    return ((label.strip(" `:"), mentions(people)) for label, people in _SUBSCRIPTION.findall(markdown))


def _compile(pattern: str) -> re.Pattern[str]:
    """As in .gitignore, except that `docs/*` stops at that folder's own files, and brackets are literal."""
    anywhere = "" if "/" in pattern.rstrip("/") else "(?:.*/)?"
    body = "".join(_translate(token) for token in _GLOB.findall(pattern.strip("/")))
    below = "" if pattern.endswith("/*") else "/.*" if pattern.endswith("/") else "(?:/.*)?"
    return re.compile(anywhere + body + below if body else ".*")


def _translate(token: str) -> str:
    if token.startswith("*"):
        return "(?:.*/)?" if token.endswith("/") else "[^/]*"
    return "[^/]" if token == "?" else re.escape(token[-1])

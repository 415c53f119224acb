"""Platform names, in issues and in the names of jobs."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from sitegen.config import Convention
from sitegen.grammar import PLATFORM_ALIASES, canonical_platform
from sitegen.model import OTHER_PLATFORM

MAX_PLATFORMS = 100

_FILLER = re.compile(r"and|or|on|only|mostly|none|platforms?|[\d.]+")
_EXCLUSION = re.compile(r"\b(?:except|but|not)\b")
_NAME = re.compile(r"[a-z0-9][a-z0-9_.+-]{0,39}")
_TWO_NUMBERS = re.compile(r", (\d+), (\d\d+)(?=[,)])")
_SHARD = re.compile(r", \d+, \d+(?=[,)])|\d+ ?(?:/|of) ?\d+|(?<=shard)\W{0,2}\d+", re.IGNORECASE)


def _words(*words: str) -> re.Pattern[str]:
    """Digits may touch a word, as in win2022, but letters may not: darwin is not win."""
    return re.compile(rf"(?<![a-z])(?:{'|'.join(words)})(?![a-z])")


_OPERATING_SYSTEMS = {
    "windows": _words("windows", "win", "msvc", "mingw"),
    "macos": _words("macos", "macosx", "mac", "osx", "darwin"),
    "linux": _words(
        "linux", "ubuntu", "debian", "fedora", "centos", "rhel", "alpine", "manylinux", "musllinux"
    ),
}


class PlatformList(NamedTuple):
    known: tuple[str, ...]  # none means all
    unknown: tuple[str, ...]


def usual_platforms() -> set[str]:
    return {*_OPERATING_SYSTEMS, *PLATFORM_ALIASES}


def read_platforms(text: str, convention: Convention) -> PlatformList:
    """Read what follows `Platforms:`. Unknown words are dropped, as PyTorch's CI drops them."""
    text = text.lower()
    if convention.known_platforms:
        words = [word.strip() for word in text.split(",")]
    elif text.lstrip().startswith("<") or _EXCLUSION.search(text):
        # A template's placeholder, or more than a list can say.
        words = [text.strip()]
    else:
        remarks_removed = re.sub(r"\([^()]*\)|\bn/a\b", " ", text)
        words = [word.strip("`*.[]'\"") for word in re.split(r"[\s,;/&]+", remarks_removed)]
        words = [word for word in words if not _FILLER.fullmatch(word)]
    words = [word for word in dict.fromkeys(words) if word][:MAX_PLATFORMS]
    if not convention.known_platforms and {"all", "any", "every", "everywhere"} & set(words):
        return PlatformList((), ())
    known = [word for word in words if _is_known(word, convention)]
    return PlatformList(tuple(known), tuple(word for word in words if word not in known))


def platform_of_job(names: Iterable[str], *rule_sets: Mapping[str, re.Pattern[str]]) -> str:
    """The first rule to match any of the names wins. The built-in rules then try each name in turn."""
    names = list(names)
    for rules in rule_sets:
        for platform, pattern in rules.items():
            if any(pattern.search(name) or pattern.search(name.lower()) for name in names):
                return canonical_platform(platform.lower())
    for name in names:
        for platform, pattern in _OPERATING_SYSTEMS.items():
            if pattern.search(name.lower()):
                return platform
    return OTHER_PLATFORM


def _is_known(word: str, convention: Convention) -> bool:
    return word in convention.known_platforms if convention.known_platforms else bool(_NAME.fullmatch(word))


@lru_cache(maxsize=4096)
def without_shard(job_name: str) -> str:
    return _SHARD.sub("", job_name)


def jobs_of_shards(job_names: Iterable[str]) -> dict[str, str]:
    """Each name without its shard. `(linux, 14, 22)` holds two versions, unless there is a shard 1 of 22."""
    pairs = {name: _TWO_NUMBERS.search(name) for name in job_names}
    sharded = {without_shard(name) for name, pair in pairs.items() if pair and int(pair[1]) <= 1}
    return {
        name: without_shard(name) if not pair or without_shard(name) in sharded else name
        for name, pair in pairs.items()
    }

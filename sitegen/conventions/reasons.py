"""What the reason and the condition of a mark in the source say."""

import re

SYSTEMS = {
    "darwin": "macos",
    **{
        name: name
        for name in ("windows", "linux", "freebsd", "netbsd", "openbsd", "dragonfly", "solaris", "aix")
    },
}
_PLATFORM_WORDS = {
    **SYSTEMS,
    **dict.fromkeys(("win", "win32", "nt"), "windows"),
    **dict.fromkeys(("macos", "mac", "osx"), "macos"),
    **{word: word for word in ("rocm", "xpu", "asan", "dynamo", "inductor", "slow")},
}
_FILLER = re.compile(
    r"skip|disabled|if|on|is|test|with|platform|sys|os|name|system|startswith|runtime|goos|process|target|value"
)
_WORDS = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*")


def platforms_in(condition: str) -> tuple[str, ...]:
    """Return the platforms, if the condition names those and nothing else, as `skipIfRocm` does."""
    platforms = set(map(_platform_in, re.split(r" or |\|\|", condition)))
    return () if "" in platforms or "!" in condition else tuple(sorted(platforms))


def _platform_in(code: str) -> str:
    code = re.sub(r"[\w:.]+\.(?=is[_A-Z]|\w+\?)", "", code)  # whatever has `isWindows()`
    words = {word.lower().removeprefix("torch") for word in _WORDS.findall(code)}
    platforms = {_PLATFORM_WORDS.get(word, "") for word in words if word and not _FILLER.fullmatch(word)}
    return platforms.pop() if len(platforms) == 1 else ""

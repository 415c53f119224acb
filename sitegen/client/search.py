"""Finding a test among those of a site, by whatever a person or a runner calls it."""

import difflib
import re
from collections.abc import Callable, Sequence

from sitegen.client.site import KnownTest
from sitegen.grammar import without_parameters
from sitegen.redaction import redact

_ISSUE = re.compile(r"(?:#|\S+/issues/)?(\d{1,12})/?(?:index\.html)?(?:#\S*)?")
_PAGE = re.compile(r"(?:^|/)(tests/[\w-]+)(?:/(?:index\.html)?(?:#\S*)?)?$")
# What runners and titles put around a name: a verdict, a line number, an error, a time, Playwright's project.
_AROUND = re.compile(
    r"^(?:DISABLED|FAILED|ERROR:?|FAIL:?|--- FAIL:|[●✕×❯]|\d+\)|\[[\w -]+\] ›)\s+"
    r"|(?<=\.[jt]s):\d+(?::\d+)?|(?<=\.[jt]sx):\d+(?::\d+)?| \([\d.]+ ?m?s\)$"
)
_AFTER_NODE_ID = re.compile(r"(\S+::\S+(?: [^\[\]]*\])?) (?:- .*|FAILED.*|PASSED.*)")
_WORD = re.compile(r"\w+")
_SAYS_NOTHING = frozenset({"__main__", "py"})
_NEAREST = 5


def find(query: str, tests: Sequence[KnownTest]) -> list[KnownTest]:
    """Those that fit it best. All that it says must be true of them, so that a namesake is never given instead."""
    query = redact(query.strip())
    bare = _bare(query)
    issue, page = _ISSUE.fullmatch(query), _PAGE.search(query)
    said = [word for word in _WORD.findall(bare) if word not in _SAYS_NOTHING]
    explained = [test for test in tests if said and _words_of(test).issuperset(said)]
    tries: list[tuple[Sequence[KnownTest], Callable[[KnownTest], object]]] = [
        (tests, lambda test: issue and int(issue[1]) in test.issues),
        (tests, lambda test: page and test.url == f"{page[1]}/"),
        (tests, lambda test: test.name in (query, bare)),
        (tests, lambda test: test.title in (query, f"DISABLED {query}")),
        (explained, lambda test: _has_name(bare, test.name)),
        (explained, lambda test: _has_words(said, test.name)),
        (explained, lambda test: _has_words(said, without_parameters(test.name))),
        (explained, lambda test: _ends_its_name(said, test.name)),
    ]
    for among, fits in tries:
        if found := list(filter(fits, among)):
            return _in_the_very_file(bare, found)
    return []


def nearest(query: str, tests: Sequence[KnownTest]) -> list[KnownTest]:
    bare = _bare(query).lower()
    parts = [bare, bare.rpartition("::")[2], bare.partition(" (")[0], re.split(r" [›>] ", bare)[-1]]
    names = {test.name.lower() for test in tests}
    close = [
        name for part in dict.fromkeys(parts) for name in difflib.get_close_matches(part, names, _NEAREST)
    ]
    found = [test for name in dict.fromkeys(close) for test in tests if test.name.lower() == name]
    holding = [test for test in tests if bare and bare in f"{test.path} {test.suite} {test.name}".lower()]
    return list(dict.fromkeys([*holding, *found]))[:_NEAREST]


def _bare(query: str) -> str:
    bare = _AROUND.sub("", _AROUND.sub("", query))
    return match[1] if (match := _AFTER_NODE_ID.fullmatch(bare)) else bare


def _words_of(test: KnownTest) -> set[str]:
    """Go writes a subtest's spaces as underscores."""
    spaced = test.name.replace("_", " ") if test.runner == "go" else None
    parts = test.name, spaced, test.suite, test.path, test.file, test.root, test.title
    return set(_WORD.findall(" ".join(filter(None, parts))))


def _has_name(query: str, name: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?![\w\[])", query))


def _has_words(said: list[str], name: str) -> bool:
    words = " ".join(_WORD.findall(name))
    text = f" {' '.join(said)} "
    return bool(words) and (f" {words} " in text or f" {words.replace('_', ' ')} " in text)


def _ends_its_name(said: list[str], name: str) -> bool:
    """People leave out the suites around a test."""
    return _WORD.findall(name)[-1:] == said[-1:]


def _in_the_very_file(query: str, found: list[KnownTest]) -> list[KnownTest]:
    """tests/test_a.py is not tests/unit/test_a.py, though all its words are."""
    exact = [
        test for test in found if test.path and re.search(rf"(?<![\w/])(?:\./)?{re.escape(test.path)}", query)
    ]
    return exact or found

"""Finding a test among those of a site, by whatever a person or a runner calls it.

Most tests have no page. So all that a query says must be true of a test, or a near namesake would stand in.
"""

import difflib
import re
from collections.abc import Callable, Sequence

from sitegen import runners
from sitegen.client.site import KnownTest
from sitegen.grammar import WHOLE_SUITE, without_parameters
from sitegen.redaction import redact
from sitegen.runners.names import split_suite
from sitegen.signatures.cleaning import without_escapes, without_prefixes

_ISSUE = re.compile(
    r"(?:(?:\S+/)?(?P<repository>[\w.-]+/[\w.-]+)(?:#|/issues/)|#)?(?P<number>\d{1,12})(?:#\S*)?"
    r"|(?:\S*/)?issues/(?P<on_site>\d{1,12})/(?:index\.html)?"
)
_PAGE = re.compile(r"(?:^|/)(tests/[\w-]+)(?:/(?:index\.html)?(?:#\S*)?)?$")
# What titles and runners put around a name: a verdict, Playwright's project, a line number, a time.
_AROUND = re.compile(
    r"^(?:DISABLED|FAILED|ERROR:?|FAIL:?|[●✕×❯]|\d+\)|\[[\w -]+\] ›|\[ERROR\])\s+"
    r"|(?<=\.[jt]s):\d+(?::\d+)?|(?<=\.[jt]sx):\d+(?::\d+)?| \([\d.]+ ?m?s\)$"
)
_NODE_ID = re.compile(r"(?:\./)?(?P<file>[^:\[]+\.py)::(?P<classes>(?:\w+::)*)(?P<name>\w+(?:\[.*\])?)")
_BETWEEN_PARTS = re.compile(r" [›>] |::|/")
_SEPARATORS = re.compile(r"(?:\s[›>]\s|::|[\s/.#()])+")
_WORD = re.compile(r"\w+")
_SAYS_NOTHING = frozenset({"__main__", "py"})
_NEAREST = 5


def find(query: str, tests: Sequence[KnownTest], repository: str | None) -> list[KnownTest]:
    """Those that fit it best."""
    query = redact(query.strip())
    if exact := [test for test in tests if query == test.name or test.title in (query, f"DISABLED {query}")]:
        return [test for test in exact if test.name == query] or exact
    if issue := _ISSUE.fullmatch(query):
        is_ours = (issue["repository"] or "").lower() in ("", (repository or "").lower())
        return [test for test in tests if is_ours and int(issue["number"] or issue["on_site"]) in test.issues]
    if (page := _PAGE.search(query)) and (found := [test for test in tests if test.url == f"{page[1]}/"]):
        return found
    return next(filter(None, (_by_name(name, tests) for name in _names_in(query))), [])


def nearest(query: str, tests: Sequence[KnownTest]) -> list[KnownTest]:
    name = _names_in(query)[0]
    said, text = set(_WORD.findall(name)), name.lower()
    suites = [
        test for test in tests if test.name == WHOLE_SUITE and (test.suite or "").rpartition(".")[2] in said
    ]
    holding = [test for test in tests if text and text in f"{test.path} {test.suite} {test.name}".lower()]
    names = {test.name.lower() for test in tests}
    parts = dict.fromkeys([text, text.partition(" (")[0], _BETWEEN_PARTS.split(text)[-1]])
    close = dict.fromkeys(each for part in parts for each in difflib.get_close_matches(part, names, _NEAREST))
    alike = [test for each in close for test in tests if test.name.lower() == each]
    return list(dict.fromkeys([*suites, *holding, *alike]))[:_NEAREST]


def _names_in(query: str) -> list[str]:
    """It may be a whole line of a log."""
    line = without_prefixes(without_escapes(query)).strip()
    bare = _AROUND.sub("", _AROUND.sub("", line))
    failing = runners.failing_test(line)
    return [runners.spelled(failing.test), bare] if failing else [bare]


def _by_name(query: str, tests: Sequence[KnownTest]) -> list[KnownTest]:
    if node := _NODE_ID.fullmatch(query):
        file = node["file"].replace("\\", "/")
        return _by_node_id(file, node["classes"].removesuffix("::").replace("::", "."), node["name"], tests)
    said = set(_WORD.findall(query)) - _SAYS_NOTHING
    explained = [test for test in tests if said and said <= _words_of(test)]
    tries: list[Callable[[KnownTest], object]] = [
        lambda test: test.name == query,
        lambda test: re.search(rf"(?<!\w){re.escape(test.name)}(?![\w\[])", query),
        lambda test: (
            _holds(query, test.name) or (test.runner == "go" and _holds(query, test.name.replace("_", " ")))
        ),
        lambda test: "[" not in query and _holds(query, without_parameters(test.name)),
        # People leave out the suites around a test. Jest and Mocha do not show where those end.
        lambda test: (
            _holds(query, _BETWEEN_PARTS.split(test.name)[-1]) and _holds(f"{test.suite} {test.name}", query)
        ),
        lambda test: test.runner in ("jest", "mocha") and test.name.endswith(f" {query}"),
    ]
    found = next(filter(None, (list(filter(fits, explained)) for fits in tries)), [])
    # tests/a.test.js is not tests/unit/a.test.js, though all its words are.
    in_file = [test for test in found if test.path and re.search(rf"(?<![\w/]){re.escape(test.path)}", query)]
    return in_file or found


def _by_node_id(file: str, classes: str, name: str, tests: Sequence[KnownTest]) -> list[KnownTest]:
    """It may start at a folder above the repository, or below its top."""

    def is_there(test: KnownTest) -> bool:
        shorter, longer = sorted((test.path or file, file), key=len)
        own_classes = split_suite(test.suite or "")[0]
        is_in_class = own_classes == classes or bool(classes and f".{test.suite}".endswith(f".{classes}"))
        return f"/{longer}".endswith(f"/{shorter}") and is_in_class

    there = list(filter(is_there, tests))
    found = [test for test in there if test.name == name]
    found = found or [test for test in there if without_parameters(test.name) == name]
    return [test for test in found if test.path == file] or found


def _words_of(test: KnownTest) -> set[str]:
    """Go writes a subtest's spaces as underscores."""
    spaced = test.name.replace("_", " ") if test.runner == "go" else None
    parts = test.name, spaced, test.suite, test.path, test.file, test.root, test.title
    return set(_WORD.findall(" ".join(filter(None, parts))))


def _holds(text: str, name: str) -> bool:
    """Whatever marks either has between its parts."""
    whole, part = (_SEPARATORS.sub(" ", f" {each} ") for each in (text, name))
    return part != " " and part in whole

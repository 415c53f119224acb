"""Where things live on the site. Every part is lower case, so that none collide on any file system.

A test's first URL is its lasting id. The store keeps it, with the test's keys.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import count
from typing import NamedTuple

from sitegen.core.tests import TestId, one_ends_the_other
from sitegen.model import StoredId
from sitegen.runners import TestKey
from sitegen.runners.names import path_parts, words
from sitegen.text import digest, slugify

_PLAIN = re.compile(r"[a-z0-9][a-z0-9_-]{0,99}")
# CI's results make these pages. The others are as few as the project's issues, people and labels.
_OF_RESULTS = re.compile(r"(?:tests|signatures|incidents|pulls)/[\w-]+(?![\w-]|\.\w)")


class Ids(NamedTuple):
    urls: dict[TestId, str]
    former: dict[str, TestId]  # the ids of tests that turned out to be part of another
    to_store: list[StoredId]


def tag_of(key: TestKey | TestId) -> str:
    """Return a digest of what a report wrote, which stays as it is whatever is learnt of the test later."""
    parts = (*key[:5], key.root) if isinstance(key, TestKey) else (key.name, key.suite, *key.place.end)
    return digest(*map(str, parts), length=10)


def assign_ids(tags: Mapping[TestId, list[str]], stored: list[StoredId], taken: Collection[str] = ()) -> Ids:
    """Give each test the oldest stored id that is its own, or else a new one. `tags`: those of each test's keys."""
    by_tag = {tag: test for test, own in tags.items() for tag in own}
    # If its keys turn out to be of two tests, the one with the earliest name keeps it.
    owners = [(record, next(filter(None, map(by_tag.get, reversed(record.tags))), None)) for record in stored]
    owners += _by_name([record for record in stored if not record.tags], tags)
    urls: dict[TestId, str] = {}
    former = {}
    for record, test in owners:
        if test and urls.setdefault(test, record.url) != record.url:
            former[record.url] = test
    urls |= _new_urls(
        [test for test in tags if test not in urls], {*taken, *(record.url for record in stored)}
    )
    records = [
        StoredId(urls[test], test.name, test.suite, test.place.path, tuple(tags[test])) for test in tags
    ]
    return Ids(urls, former, records)


def _new_urls(tests: Collection[TestId], taken: set[str]) -> dict[TestId, str]:
    """Return a URL for each. It leaves the folder out where that is possible."""
    plain = {test: _url(test) for test in tests}
    uses, taken = Counter(plain.values()), set(taken)
    urls = {}
    for test in sorted(tests):
        url, tries = plain[test], count()
        while url in taken or uses[url] > 1:
            url = _url(test, *test.place.path, str(next(tries) or ""))
        urls[test] = url
        taken.add(url)
    return urls


def _url(test: TestId, *distinction: str) -> str:
    place = test.suite or "".join(test.place.module[-1:]) or test.place.alias
    parts = slugify(place, 28), slugify(test.name, 56), digest(place, test.name, *distinction, length=6)
    return f"tests/{'-'.join(filter(None, parts))}/"


def _by_name(records: list[StoredId], tests: Collection[TestId]) -> list[tuple[StoredId, TestId | None]]:
    """Return the test of each id that has no keys: only an issue named it, or it is from format 1 or 2.

    Those whose test is still spelled alike come first.
    """
    exact = {(test.name, test.suite, test.place.path): test for test in tests}
    same = [(record, exact.get((record.name, record.suite, record.path))) for record in records]
    others = [record for record, test in same if not test]
    namesakes = defaultdict(list)
    for test in tests if others else ():
        namesakes[words(test.name)].append(test)
    return same + [(record, _likest(record, namesakes[words(record.name)])) for record in others]


def _likest(record: StoredId, namesakes: list[TestId]) -> TestId | None:
    """Return the one that fits best. Only in an import path is a suite sure not to give way to a file."""
    known = path_parts("/".join(record.path))  # split at its dots too, as format 1 had it
    fits = defaultdict(list)
    for test in namesakes:
        path, is_same_suite = path_parts("/".join(test.place.path)), test.suite == record.suite
        is_same_place = one_ends_the_other(known, path) or path[: len(known)] == known
        if is_same_place and (is_same_suite or not test.place.is_import_path):
            fits[test.name == record.name, is_same_suite, path == known, bool(path)].append(test)
    best = fits[max(fits)] if fits else []
    return best[0] if len(best) == 1 else None


def urls_of_labels(labels: Collection[str]) -> dict[str, str]:
    """`module: nn` is at labels/module-nn/, unless another label would be too."""
    uses = Counter(map(slugify, labels))
    urls = {}
    for label in labels:
        slug = slugify(label)
        if not slug or uses[slug] > 1:
            slug = f"{slug}-{digest(label, length=6)}".lstrip("-")
        urls[label] = f"labels/{slug}/"
    return urls


def page_of_results(url: str) -> str | None:
    """Return the page that the URL belongs to, if CI's results make such pages."""
    match = _OF_RESULTS.match(url)
    return f"{match[0]}/" if match else None


def pages_of_results_in(texts: Iterable[str]) -> list[str]:
    return [f"{path}/" for text in texts for path in _OF_RESULTS.findall(text)]


def cause_url(signature_id: str) -> str:
    return f"signatures/{signature_id}/"


def owner_url(login: str) -> str:
    return f"owners/{'/'.join(map(path_segment, login.split('/', 1)))}/"


def platform_url(platform: str) -> str:
    return f"platforms/{path_segment(platform)}/"


def path_segment(text: str) -> str:
    """The text itself where that is safe, and otherwise something like it that is still its own."""
    text = text.lower()
    return text if _PLAIN.fullmatch(text) else f"{slugify(text)}-{digest(text, length=6)}".lstrip("-")

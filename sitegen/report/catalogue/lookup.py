"""Finding a test that CI knows by the words of a title. Python's tests have forms of their own."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from sitegen import runners
from sitegen.conventions.targets import BETWEEN_NAMES
from sitegen.report.catalogue.identity import Identities, Speaker, is_python
from sitegen.runners import Spelling, TestKey, TestName
from sitegen.runners.checkout import is_absolute
from sitegen.runners.names import is_file, words
from sitegen.text import digest

_MAX_WORDS = 80
_FILLER = frozenset({"in", "of", "is", "test", "flaky", "fails", "failing", "-", "–", "—"})


class _Entry(NamedTuple):
    test: TestName
    file: str
    name: tuple[str, ...]
    everything: Counter[str]  # the words of its name, its suite and its path


def tag_of(key: TestKey | TestName) -> str:
    """Of what a report wrote, since that stays as it is whatever is learnt of the test later."""
    parts = (*key[:5], key.root) if isinstance(key, TestKey) else (key.name, key.group, *key.module)
    return digest(*map(str, parts), length=10)


def in_full(test: Spelling) -> list[str]:
    """Where it is, and then its name. The second way adds the folder, if that may be needed."""
    name, runner = test.name, runners.named(test.runner)
    file = test.path or ("" if is_absolute(test.file) else test.file)
    if test.path and (test.is_anchored or runner.is_named_by_file(test)):
        ways = [[test.path, name.group, name.name]]
    elif file and runner.is_named_by_file(test):
        ways = [[test.root, file, name.group, name.name]]
    else:
        ways = [[folder, test.suite, name.name] for folder in dict.fromkeys(("", test.root))]
    # A title needs the mark between names, to be told from that of a job.
    texts = (BETWEEN_NAMES.join(filter(None, parts)) for parts in ways)
    return [
        " ".join((text if BETWEEN_NAMES in text else f"{runner.id or 'test'} › {text}").split())
        for text in texts
    ]


class Lookup:
    def __init__(
        self, identities: Identities, keys: Mapping[int, TestKey], reported: Mapping[int, Spelling]
    ) -> None:
        self._identities, self._keys, self._reported = identities, keys, reported

    def by_tag(self, tag: str) -> list[TestName]:
        if tag in self._tags:
            return [self._tags[tag]]
        in_issues = (name for name, known in self._identities.tests.items() if known.speaker is Speaker.ISSUE)
        return [name for name in in_issues if tag_of(name) == tag][:1]

    def by_words(self, text: str, file: str | None = None) -> list[TestName]:
        """Those whose own name is in the text, and whose suites and path explain the rest of it."""
        if not self._spellings:
            return []
        if found := self._in_full.get(text):
            return sorted(found)
        said = words(text)[:_MAX_WORDS]
        counts, filler = Counter(said), frozenset() if BETWEEN_NAMES in text else _FILLER
        wanted = counts.keys() - filler
        near = (each for span in _spans(said) for each in self._by_own_name.get(span, ()))
        entries = [
            each
            for each in near
            if wanted <= each.everything.keys() and filler >= set(counts - each.everything)
        ]
        entries = [each for each in entries if f"/{each.file}".endswith(f"/{file}")] or entries

        def fit(entry: _Entry) -> tuple[int, bool, bool, bool]:
            is_whole = not Counter(entry.name) - counts
            has_suite = counts.keys() >= set(words(entry.test.group))
            return len(set(entry.name) & set(said)), is_whole, has_suite, entry.test.name in text

        best = max(map(fit, entries), default=None)
        return sorted({entry.test for entry in entries if fit(entry) == best})

    @cached_property
    def _spellings(self) -> list[tuple[TestName, Spelling]]:
        others = {spelling for spelling in self._reported.values() if not is_python(spelling)}
        return [(self._identities.of(spelling), spelling) for spelling in others]

    @cached_property
    def _tags(self) -> dict[str, TestName]:
        return {tag_of(key): self._identities.of(self._reported[n]) for n, key in self._keys.items()}

    @cached_property
    def _in_full(self) -> dict[str, set[TestName]]:
        found = defaultdict(set)
        for test, spelling in self._spellings:
            for text in in_full(spelling):
                found[text].add(test)
        return found

    @cached_property
    def _by_own_name(self) -> dict[tuple[str, ...], list[_Entry]]:
        found = defaultdict(list)
        for test, spelling in self._spellings:
            runner, name = runners.named(spelling.runner), spelling.name
            file = spelling.path or spelling.file
            suite = "" if is_file(spelling.suite) else spelling.suite
            everything = Counter(words(f"{runner.id or 'test'} {spelling.root} {file} {suite} {name.name}"))
            own = words(name.name.removeprefix(runner.outer_names(spelling)))
            found[own].append(_Entry(test, file, words(name.name), everything | Counter(words(name.group))))
        return found


def _spans(said: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    for start in range(len(said)):
        for end in range(start + 1, len(said) + 1):
            yield said[start:end]

"""Finding a test that CI knows by the words of a title. Python's tests have forms of their own."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from sitegen import runners
from sitegen.conventions.targets import BETWEEN_NAMES
from sitegen.report.catalogue.identity import Identities, Speaker, is_python
from sitegen.runners import Spelling, TestKey, TestName
from sitegen.runners.checkout import is_absolute, plain_path
from sitegen.runners.names import SOURCE_FILE, is_file, words
from sitegen.text import digest

_MAX_WORDS = 80
# As Playwright prints a test, its project may come first and its line after the file.
_IN_FILE = re.compile(
    rf"(?:\[[^\]]*\] › )?(?P<file>[^›>]+?{SOURCE_FILE.pattern[:-1]})(?::\d+){{0,2}} [›>] (?P<rest>.+)"
)
_REMARK = re.compile(r" \([^()]*\)$")
_FILLER = frozenset({"in", "of", "is", "test", "flaky", "fails", "failing", "-", "–", "—"})


class _Entry(NamedTuple):
    test: TestName
    file: str
    name: tuple[str, ...]
    everything: Counter[str]  # the words of its name, its suite and its path

    def may_be_in(self, file: str) -> bool:
        shorter, longer = sorted((file, self.file), key=len)
        return not shorter or f"/{longer}".endswith(f"/{shorter}")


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

    def by_words(self, text: str, file_in_body: str | None = None) -> list[TestName]:
        """Those whose own name is in the text, and whose suites and path explain the rest of it."""
        if not self._spellings:
            return []
        if found := self._in_full.get(text):
            return sorted(found)
        in_file = _IN_FILE.fullmatch(text)
        file, rest = (plain_path(in_file["file"]), in_file["rest"]) if in_file else ("", text)
        if text.endswith(f"{BETWEEN_NAMES}*"):
            return self._all_in(words(rest)[:-1], file)
        entries = self._named(rest, file, with_filler=BETWEEN_NAMES not in text)
        if not entries and (remark := _REMARK.search(rest)):
            entries = self._named(rest[: remark.start()], file, with_filler=False)
        if file_in_body:
            entries = [each for each in entries if f"/{each.file}".endswith(f"/{file_in_body}")] or entries
        counts = Counter(words(rest))

        def fit(entry: _Entry) -> tuple[int | bool, ...]:
            is_whole = not Counter(entry.name) - counts
            has_suite = counts.keys() >= set(words(entry.test.group))
            return (
                len(counts.keys() & entry.name),
                is_whole,
                has_suite,
                entry.test.name in text,
                entry.file == file,
            )

        best = max(map(fit, entries), default=None)
        return sorted({entry.test for entry in entries if fit(entry) == best})

    def _named(self, text: str, file: str, *, with_filler: bool) -> list[_Entry]:
        said = words(text)[:_MAX_WORDS]
        counts, filler = Counter(said), _FILLER if with_filler else frozenset()
        wanted = counts.keys() - filler
        near = (each for span in _spans(said) for each in self._by_own_name.get(span, ()))
        likely = (each for each in near if wanted <= each.everything.keys() and each.may_be_in(file))
        return [each for each in likely if filler >= set(counts - each.everything)]

    def _all_in(self, outer: tuple[str, ...], file: str) -> list[TestName]:
        """The tests of a file, a package or a suite."""

        def is_inside(entry: _Entry) -> bool:
            name = (*words(entry.test.group), *entry.name)
            is_in_suite = name[: len(outer)] == outer and len(name) > len(outer)
            is_in_package = words(" ".join((*entry.test.module, entry.test.group)))[-len(outer) :] == outer
            return is_in_suite or is_in_package

        entries = (entry for entries in self._by_own_name.values() for entry in entries)
        in_file = (entry for entry in entries if not file or (entry.file and entry.may_be_in(file)))
        return sorted({entry.test for entry in in_file if is_inside(entry)})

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
            place = f"{runner.id or 'test'} {spelling.root} {file} {suite}"
            # Go writes a subtest's spaces as underscores.
            for spelled in {
                name.name,
                name.name.replace("_", " ") if runner.parents(name.name) else name.name,
            }:
                everything = Counter(words(f"{place} {spelled}")) | Counter(words(name.group))
                own = words(spelled.removeprefix(runner.outer_names(spelling)))
                found[own].append(_Entry(test, file, words(spelled), everything))
        return found


def _spans(said: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    for start in range(len(said)):
        for end in range(start + 1, len(said) + 1):
            yield said[start:end]

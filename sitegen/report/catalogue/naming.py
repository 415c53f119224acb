"""Which tests an issue names, and the title that names a test and no other."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Iterator
from functools import cache, cached_property, partial
from itertools import accumulate
from typing import NamedTuple

from sitegen import runners
from sitegen.config import Convention
from sitegen.conventions.issues import MAX_GITHUB_TITLE, ParsedIssue, names_a_list, naming, subject_of
from sitegen.conventions.targets import BETWEEN_NAMES, Target, in_own_words, read_targets
from sitegen.core.tests import WHOLE_SUITE, Selector, TestId
from sitegen.report.catalogue.identity import KnownTests, Origin
from sitegen.report.catalogue.urls import tag_of
from sitegen.runners import Spelling, TestKey, pytorch
from sitegen.runners.checkout import is_absolute, plain_path
from sitegen.runners.go import Go
from sitegen.runners.names import SOURCE_FILE, is_class_name, is_file, words
from sitegen.runners.python import classes_with, selector_of_key
from sitegen.text import shorten

_PREFIX = "DISABLED "

_MAX_WORDS = 80
# As Playwright prints a test, its project may come first and its line after the file.
_IN_FILE = re.compile(
    rf"(?:\[[^\]]*\] › )?(?P<file>[^›>]+?{SOURCE_FILE.pattern[:-1]})(?::\d+){{0,2}} [›>] (?P<rest>.+)"
)
_REMARK = re.compile(r"(?<![›>]) \([^()]*\)$")  # it follows a name, and is not one
_FILLER = frozenset({"in", "of", "is", "test", "flaky", "fails", "failing", "-", "–", "—"})


class Named(NamedTuple):
    """What one name in an issue or a skip stands for."""

    spelling: Spelling
    found: tuple[TestId, ...] = ()  # by its words, where those fit several tests
    is_single: bool = False  # a tag, which takes in none of the test's cases


class Scope(NamedTuple):
    """What one name switches off."""

    test: TestId  # the one that it is filed under
    selectors: list[Selector]
    members: list[TestId]  # the other known tests that those match


class Names:
    def __init__(self, known: KnownTests, convention: Convention) -> None:
        self._known, self._convention = known, convention
        self.lookup = Lookup(known)
        self._placed = cache(partial(runners.spelling_of, checkout=known.checkout))

    def read(self, target: Target, file_in_body: str | None = None) -> Named:
        spelling = self._placed(self._key_of(target, file_in_body))
        if target.is_from_top:
            test = spelling.id
            spelling = spelling._replace(id=test._replace(place=test.place._replace(is_anchored=True)))
        if target.tag:
            found = self.lookup.by_tag(target.tag)
        elif target.text:
            found = self.lookup.by_words(target.text, file_in_body)
        elif target.file or any(map(self._known.is_in_ci, self._known.candidates(spelling, Origin.ISSUE))):
            found = []
        else:  # it only looks like one of Python's forms
            name = "" if spelling.id.is_whole_suite else target.name
            found = self.lookup.by_words(f"{target.suite or ''} {name}".strip(), file_in_body)
            if not (found or target.suite) and spelling.id.place.is_import_path:
                found = self._methods_called(spelling)
        is_wide = target.text.endswith(" › *") and not any(test.is_whole_suite for test in found)
        if len(found) == 1 and not is_wide:
            return Named(
                self._known.spellings[found[0]], is_single=bool(target.tag) or found[0].is_whole_suite
            )
        return Named(spelling, tuple(found))

    def _key_of(self, target: Target, file_in_body: str | None) -> TestKey:
        """Return its key. A name that comes alone is what CI or the checkout shows it to be."""
        key, checkout = target.as_reported(file_in_body), self._known.checkout
        if target.file or target.text or (key.suite and key.name != WHOLE_SUITE):
            return key
        name = key.suite or key.name
        files = checkout.declaring(name.partition("/")[0])
        if files and all(file.endswith("_test.go") for file in files):
            return TestKey("", name, key.file, Go.id)
        if is_class_name(name) and (
            name in self._suites_in_ci or any(file.endswith(".py") for file in files)
        ):
            return TestKey(name, WHOLE_SUITE, key.file)
        files = checkout.matching(plain_path(key.file)) if key.file else files
        classes = classes_with(name, checkout.declared_in(files[0])) if len(files) == 1 else []
        return key._replace(suite=classes[0]) if len(classes) == 1 else key

    def _methods_called(self, function: Spelling) -> list[TestId]:
        """Return the methods of CI that a bare name may mean."""
        found = self._known.matching(runners.selector_of(function)._replace(suite=None))
        return sorted(filter(self._known.is_in_ci, found))

    @cached_property
    def _suites_in_ci(self) -> set[str]:
        return {test.suite for test in self._known.of_result.values()}

    def understand(self, title: str, parsed: ParsedIssue, jobs: Container[str]) -> ParsedIssue:
        """Return the issue as one about a test, if its title is a test's in a person's words.

        That may be so of a title in no known form, and of one that names a job that has never run.
        """
        subject = subject_of(title)
        is_unread = parsed.faults and not parsed.is_list and not self._convention.titles
        # One word alone is too likely a job's name.
        may_be_no_job = parsed.kind == "job" and " " in subject and subject not in jobs
        if subject and (is_unread or may_be_no_job) and self.lookup.by_words(subject, parsed.body.file):
            return naming([in_own_words(subject)], parsed.body)
        return parsed

    def scope_of(self, named: Named) -> Scope:
        """Return the selectors that the site publishes for it. The site goes by those itself."""
        test = self._known.test_for(named.spelling, Origin.ISSUE)
        selectors = self.selectors_of(test, named.spelling, is_single=named.is_single)
        if self._convention.pytorch_runner:
            selectors = list(map(pytorch.widened, selectors))
        members = {*named.found, *(member for each in selectors for member in self._known.matching(each))}
        if self._known.is_in_ci(test):  # what CI has shown to be another test of that name stays on
            members = {member for member in members if (member.name, member.suite) != (test.name, test.suite)}
        return Scope(test, selectors, sorted(members - {test}))

    def selectors_of(self, test: TestId, said: Spelling | None = None, *, is_single: bool) -> list[Selector]:
        """Return what picks a test out: as each report wrote it or, without one, as fully as anyone has said."""
        known = self._known
        spellings = filter(None, (known.spellings.get(test), said))
        fullest = runners.selector_of(max(spellings, key=lambda spelling: len(spelling.id.place.end)))
        found = []
        for result_id in known.result_ids(test):
            key, spelling = known.keys[result_id], known.reported[result_id]
            for form in () if key.in_log else runners.forms_of(key, spelling.id):
                selector = runners.named(spelling.runner).selector(form, is_exact=True)
                if fullest.place.module and not form.place.module:
                    selector = selector._replace(place=fullest.place, is_exact=fullest.place == test.place)
                found.append(selector)
        return [
            known.sharpened(each._replace(is_single=is_single)) for each in dict.fromkeys(found or [fullest])
        ]

    def title_of(self, test: Spelling, members: Collection[TestId], keys: Iterable[str]) -> str:
        """Return the first title that leads back to it. `keys`: how its issues spell it."""
        convention = self._convention
        # A bare class is read in any folder, also in those whose results never reach the site.
        needs_folder = bool(test.root) and not convention.pytorch_runner
        short = runners.named(test.runner).short_titles(test, convention.test_root, needs_folder=needs_folder)
        for subject in (*short, *in_full(test), *keys):
            if len(_PREFIX + subject) <= MAX_GITHUB_TITLE and self._leads_back(subject, test.id, members):
                return _PREFIX + subject
        reported = (self._known.keys[result_id] for result_id in self._known.result_ids(test.id))
        printable = "".join(char if char.isprintable() else " " for char in in_full(test)[0])
        label = shorten(" ".join(printable.split()), MAX_GITHUB_TITLE // 2)
        return f"{_PREFIX}{label} [#{tag_of(next(reported, test.id))}]"

    def keys_in_list(self, target: Target, tests: list[Spelling]) -> Iterator[str]:
        """Yield the keys of disabled-tests.json that mean these tests, and no other that is known.

        PyTorch's CI takes a key's first word for a test and its second for a class, so free text stays out.
        """
        if self._convention.pytorch_runner and not target.text:
            yield target.key
            return
        wanted = {test.id for test in tests}
        listed: list[Selector] = []
        if not target.text and wanted.issuperset(self._meant_by(target.key)):
            listed += filter(None, [selector_of_key(target.key)])
            yield target.key
        for test in sorted(tests, key=lambda test: (not test.id.is_whole_suite, len(test.id.wider_names))):
            runner = runners.named(test.runner)
            key = runner.key_in_list(test, from_top=False)
            if key and not any(selector.matches(test.id) for selector in listed):
                if not wanted.issuperset(self._meant_by(key)):
                    key = runner.key_in_list(test, from_top=True) or key
                if test.id.is_whole_suite or not test.id.wider_names:
                    listed += filter(None, [selector_of_key(key)])
                yield key

    def _meant_by(self, key: str) -> list[TestId]:
        selector = selector_of_key(key)
        if selector and "::" in key:  # the plugin looks for a node id's file
            selector = self._known.sharpened(selector, may_anchor=False)
        found = self._known.matching(selector) if selector else []
        return [test for test in found if self._known.origins[test] is not Origin.SOURCE]

    def _leads_back(self, subject: str, test: TestId, members: Collection[TestId]) -> bool:
        if not subject.isprintable() or subject != " ".join(subject.split()) or names_a_list(subject):
            return False
        targets = read_targets(subject)
        if len(targets) != 1:
            return False
        named = self.read(targets[0])
        if self._known.test_for(named.spelling, Origin.ISSUE) != test:
            return False
        # PyTorch's CI reads no other form, and takes in similar classes whatever the title says.
        if self._convention.pytorch_runner:
            return True
        found = self.scope_of(named).members
        return set(members).issuperset(found) and bool(found) == bool(members)


class _Entry(NamedTuple):
    test: TestId
    spelling: Spelling
    file: str
    name: tuple[str, ...]
    everything: Counter[str]  # the words of its name, its suite and its path

    def may_be_in(self, file: str) -> bool:
        shorter, longer = sorted((file, self.file), key=len)
        return not shorter or f"/{longer}".endswith(f"/{shorter}")


def in_full(test: Spelling) -> list[str]:
    """Where it is, and then its name. The second way adds the folder, if that may be needed."""
    name, runner = test.id, runners.named(test.runner)
    file = test.path or ("" if is_absolute(test.file) else test.file)
    if test.path and (name.place.is_anchored or runner.is_named_by_file(test)):
        ways = [[test.path, name.suite, name.name]]
    elif file and runner.is_named_by_file(test):
        ways = [[test.root, file, name.suite, name.name]]
    else:
        ways = [[folder, test.suite, name.name] for folder in dict.fromkeys(("", test.root))]
    # A title needs the mark between names, to be told from that of a job.
    texts = (BETWEEN_NAMES.join(filter(None, parts)) for parts in ways)
    return [
        " ".join((text if BETWEEN_NAMES in text else f"{runner.id or 'test'} › {text}").split())
        for text in texts
    ]


class Lookup:
    def __init__(self, known: KnownTests) -> None:
        self._known = known

    def by_tag(self, tag: str) -> list[TestId]:
        if tag in self._tags:
            return [self._known.of_result[self._tags[tag]]]
        in_issues = (test for test, origin in self._known.origins.items() if origin >= Origin.ISSUE)
        return [test for test in in_issues if tag_of(test) == tag][:1]

    def by_words(self, text: str, file_in_body: str | None = None) -> list[TestId]:
        """Return the tests whose own name is in the text, and whose suites and path explain the rest of it."""
        return sorted(set(map(self._known.current, self._by_words(text, file_in_body))))

    def _by_words(self, text: str, file_in_body: str | None) -> list[TestId]:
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
            has_suite = counts.keys() >= set(words(entry.test.suite))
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

    def _all_in(self, outer: tuple[str, ...], file: str) -> list[TestId]:
        """Return the tests of a file, a package or a suite."""

        def is_inside(entry: _Entry) -> bool:
            suites = runners.named(entry.spelling.runner).titles(entry.spelling, self._known.checkout)[:-1]
            is_in_suite = outer in accumulate(map(words, suites), initial=())
            is_in_package = words(" ".join((*entry.test.place.end, entry.test.suite)))[-len(outer) :] == outer
            return is_in_suite or is_in_package

        entries = (entry for entries in self._by_own_name.values() for entry in entries)
        in_file = (entry for entry in entries if not file or (entry.file and entry.may_be_in(file)))
        return sorted({entry.test for entry in in_file if is_inside(entry)})

    @cached_property
    def _spellings(self) -> list[tuple[TestId, Spelling]]:
        known = self._known
        return list(
            {
                (known.of_result[n], each)
                for n, each in known.reported.items()
                if not each.id.place.is_import_path
            }
        )

    @cached_property
    def _tags(self) -> dict[str, int]:
        return {tag_of(key): result_id for result_id, key in self._known.keys.items()}

    @cached_property
    def _in_full(self) -> dict[str, set[TestId]]:
        found = defaultdict(set)
        for test, spelling in self._spellings:
            for text in in_full(spelling):
                found[text].add(test)
        return found

    @cached_property
    def _by_own_name(self) -> dict[tuple[str, ...], list[_Entry]]:
        found = defaultdict(list)
        for test, spelling in self._spellings:
            runner, name = runners.named(spelling.runner), spelling.id
            file = spelling.path or spelling.file
            suite = "" if is_file(spelling.suite) else spelling.suite
            place = f"{runner.id or 'test'} {spelling.root} {file} {suite}"
            # Go writes a subtest's spaces as underscores.
            for spelled in {
                name.name,
                name.name.replace("_", " ") if runner.parents(name.name) else name.name,
            }:
                everything = Counter(words(f"{place} {spelled}")) | Counter(words(name.suite))
                own = words(spelled.removeprefix(runner.outer_names(spelling)))
                found[own].append(_Entry(test, spelling, file, words(spelled), everything))
        return found


def _spans(said: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    for start in range(len(said)):
        for end in range(start + 1, len(said) + 1):
            yield said[start:end]

"""Which spellings are one test. A spelling joins the one test that its selector matches best, or stays apart."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from enum import IntEnum
from functools import cached_property

from sitegen import runners
from sitegen.core.tests import Selector, TestId, TestIndex, one_ends_the_other
from sitegen.runners import Checkout, Spelling, TestKey
from sitegen.runners.names import words


class Origin(IntEnum):
    """What spelled a name, the most exact first."""

    REPORT = 0  # its `test_a` is not its `gpu.test_a`
    LOG = 1  # it may leave out the start of a path
    ISSUE = 2  # people shorten freely
    SOURCE = 3  # as exact as a report. It is read after the issues, so it changes what none of them means


class KnownTests:
    """Every test that CI has shown and, as they are added, those that only issues and skips name."""

    def __init__(self, keys: Mapping[int, TestKey], checkout: Checkout) -> None:
        self.keys, self.checkout = keys, checkout
        self.reported = _placed_keys(keys, checkout)  # by result id
        self.spellings: dict[TestId, Spelling] = {}  # the first of each test
        self.origins: dict[TestId, Origin] = {}
        self._joined: dict[TestId, TestId] = {}  # each spelling's test
        self._moved: dict[TestId, TestId] = {}
        self._index = TestIndex()
        self._candidates: dict[tuple[Spelling, Origin], list[TestId]] = {}
        for origin in (Origin.REPORT, Origin.LOG):
            in_log = origin is Origin.LOG
            self.add((self.reported[n] for n, key in keys.items() if key.in_log == in_log), origin)
        self.of_result = {n: self._joined[spelling.id] for n, spelling in self.reported.items()}
        self._result_ids: dict[TestId, list[int]] = defaultdict(list)
        for result_id, test in self.of_result.items():
            self._result_ids[test].append(result_id)

    def add(self, spellings: Iterable[Spelling], origin: Origin) -> None:
        by_name: dict[str, list[Spelling]] = defaultdict(list)
        for spelling in spellings:
            by_name[spelling.id.name].append(spelling)
        for namesakes in by_name.values():
            if origin is Origin.REPORT and len(namesakes) == 1:  # as most are
                self._add_test(namesakes[0], origin)
            else:
                self._add_namesakes(sorted(set(namesakes), key=_fullest_first), origin)

    def move(self, old: TestId, new: TestId) -> None:
        """Make one test of the two, under the new name."""
        self._moved[old] = new
        self._candidates.clear()
        for result_id in self._result_ids.pop(old):
            self.of_result[result_id] = new
            self._result_ids[new].append(result_id)

    def current(self, test: TestId) -> TestId:
        """Return what it is called after all its moves."""
        while test in self._moved:
            test = self._moved[test]
        return test

    def is_present(self, spelling: Spelling) -> bool:
        """Return whether it is no name that its test has left behind."""
        return self._joined[spelling.id] not in self._moved

    def result_ids(self, test: TestId) -> list[int]:
        """Return the store's ids for its keys, those of its present name first."""
        return self._result_ids.get(test, [])

    def is_in_ci(self, test: TestId) -> bool:
        return test in self._result_ids

    def test_for(self, spelling: Spelling, origin: Origin) -> TestId:
        """Return the test that a spelling has joined or would join, or else its own id."""
        if spelling.id in self._joined:
            return self.current(self._joined[spelling.id])
        found = self.candidates(spelling, origin)
        return found[0] if len(found) == 1 else spelling.id

    def candidates(self, spelling: Spelling, origin: Origin) -> list[TestId]:
        """Return the tests that it fits best."""
        # Each of a thousand namesakes tries the same short title.
        if (spelling, origin) not in self._candidates:
            found = map(self.current, self._closest(spelling, origin))
            self._candidates[spelling, origin] = list(dict.fromkeys(found))
        return self._candidates[spelling, origin]

    def matching(self, selector: Selector) -> list[TestId]:
        """Return the tests that it matches, under any name that they have had."""
        return list(dict.fromkeys(map(self.current, self._index.matching(selector))))

    def sharpened(self, selector: Selector, *, may_anchor: bool = True) -> Selector:
        """Return it in the strictest reading that still matches a test of CI.

        `tests/test_a.py` is that very path if there is one, and only otherwise the end of a longer one.
        """

        def placed_matches(reading: Selector) -> set[TestId]:
            in_ci = (test for test in self._index.matching(reading) if self.origins[test] < Origin.ISSUE)
            return {self.current(test) for test in in_ci if test.place.module}

        place, exact = selector.place, selector._replace(is_exact=True)
        if not (place.module and (found := placed_matches(exact))):
            return selector
        if may_anchor and not place.root and len(found) > 1:
            anchored = exact._replace(place=place._replace(is_anchored=True))
            if 0 < len(placed_matches(anchored)) < len(found):
                return anchored
        return exact

    def _closest(self, spelling: Spelling, origin: Origin) -> list[TestId]:
        is_exact = origin in (Origin.REPORT, Origin.SOURCE)
        selector = runners.selector_of(spelling, is_exact=is_exact)._replace(is_single=True)
        selector = self.sharpened(selector, may_anchor=origin is Origin.ISSUE)
        found = [
            test for test in self._index.matching(selector) if not self._is_apart(spelling, origin, test)
        ]
        in_its_file = [test for test in found if spelling.path and self.spellings[test].path == spelling.path]
        with_module = [test for test in found if test.place.module]
        found = in_its_file or (with_module if spelling.id.place.module else []) or found
        if origin is Origin.LOG:
            return _nearest(spelling.id, found) if found else self._in_other_words(spelling)
        return found

    def _add_namesakes(self, namesakes: list[Spelling], origin: Origin) -> None:
        batch = TestIndex(spelling.id for spelling in namesakes)
        for spelling in namesakes:
            if spelling.id in self._joined:
                continue
            found = self._closest(spelling, origin)
            if len(set(map(self.current, found))) == 1 and not self._has_rival(spelling.id, found[0], batch):
                self._joined[spelling.id] = min(found, key=self._moved.__contains__)
            else:
                self._add_test(spelling, origin)

    def _add_test(self, spelling: Spelling, origin: Origin) -> None:
        test = self._joined[spelling.id] = spelling.id
        self.spellings[test], self.origins[test] = spelling, origin
        self._index.add(test)
        self._candidates.clear()

    def _is_apart(self, new: Spelling, origin: Origin, test: TestId) -> bool:
        """Return whether CI would have written them alike, were they one test."""
        old = self.spellings[test]
        if (
            origin is not self.origins[test]
            or origin is Origin.ISSUE
            or new.id._replace(language=test.language) == test
        ):
            return False
        if origin is Origin.SOURCE:
            return True
        vaguer, fuller = sorted((new, old), key=lambda spelling: len(spelling.id.place.end))
        place = vaguer.id.place
        if new.path and new.path == old.path and (place.module or origin is Origin.LOG):
            return False
        if not place.module:
            # Such a report's cases have had a file from their siblings or namesakes already, if that was safe.
            if origin is Origin.REPORT and runners.named(vaguer.runner).may_omit_files:
                return True
            return vaguer.root != fuller.root and bool(vaguer.root or not place.is_import_path)
        # A runner at the top is not a runner in some folder.
        is_in_one_root = new.root == old.root or (place.is_anchored and place.path == fuller.id.place.path)
        return not (is_in_one_root and runners.selector_of(new, is_exact=True).matches(test))

    def _has_rival(self, new: TestId, test: TestId, batch: TestIndex) -> bool:
        """Return whether joining would let a test whose place is partly known make one of two that say more."""
        size = len(test.place.end)
        if len(new.place.end) <= size:
            return False
        selector = runners.selector_of(self.spellings[test])._replace(is_single=True)
        others = (other.place.end for other in batch.matching(selector))
        return any(len(end) > size and not one_ends_the_other(end, new.place.end) for end in others)

    def _in_other_words(self, logged: Spelling) -> list[TestId]:
        """Return the reported tests of the same words. A log splits names otherwise, and has display names and tags."""
        if not runners.named(logged.runner).splits_names_freely:
            return []
        name, suite, place, language, _ = logged.id
        key = words(f"{suite} {name}")
        while key and key not in self._by_words and key[-1].startswith("@"):
            key = key[:-1]
        alike = self._by_words.get(key, [])
        if not alike and " > " in name:  # Gradle's, for a nested class
            alike = [
                test for test in self._by_words.get(words(name), []) if test.suite.startswith(f"{suite}$")
            ]
        found = [test for test in alike if Selector(test.name, None, place, language).matches(test)]
        return [test for test in found if logged.label in test.place.start] or found

    @cached_property
    def _by_words(self) -> dict[tuple[str, ...], list[TestId]]:
        found = defaultdict(list)
        for test, spelling in self.spellings.items():
            if self.origins[test] is Origin.REPORT and not test.place.is_import_path:
                for key in {
                    words(f"{suite} {test.name}") for suite in (test.suite, spelling.label or test.suite)
                }:
                    found[key].append(test)
        return found


def _nearest(logged: TestId, found: list[TestId]) -> list[TestId]:
    """A log's path starts where its runner ran, so its `queue` is shop/queue and not shop/internal/queue."""
    nearest = min(found, key=lambda test: len(test.place.end))
    end, said = nearest.place.end, logged.place.end
    start = end[: -len(said)] if said else ()
    others = (test.place.end for test in found if test != nearest)
    is_above = all(len(other) > len(end) and other[: len(start)] == start for other in others)
    return [nearest] if start and is_above else found


def _fullest_first(spelling: Spelling) -> tuple[object, ...]:
    place = spelling.id.place
    return -len(place.end), -len(place.start), not spelling.root, spelling


def _placed_keys(keys: Mapping[int, TestKey], checkout: Checkout) -> dict[int, Spelling]:
    """Return each key's spelling. One that lacks something has it from the keys that say more, if those agree.

    Format 1 kept no runner or root, and some reports show a file only in a failure's stack.
    """
    by_runner: dict[str, list[TestKey]] = defaultdict(list)
    rooted: dict[tuple[str, str], list[TestKey]] = defaultdict(list)
    with_file: dict[TestKey, list[TestKey]] = defaultdict(list)
    for key in keys.values():
        if key.root and not key.in_log:
            by_runner[key.runner].append(key)
            rooted[key.suite, key.name].append(key)
            if key.file:
                with_file[key._replace(file="")].append(key)
    files: dict[TestKey, str] = {}
    for runner, own in by_runner.items():
        files |= runners.named(runner).files_by_siblings(own, checkout)

    def fuller_keys(key: TestKey) -> list[TestKey]:
        if not (key.root or key.in_log):
            alike = rooted.get((key.suite, key.name), [])
            return [other for other in alike if not (key.file and other.file) or other.file == key.file]
        if key in with_file and len(runners.possible_files(key, checkout)) <= 1:
            return with_file[key]  # with several files, it may be a namesake that has never failed
        return []

    def spelling_of(key: TestKey) -> Spelling:
        if key in files:
            return runners.spelling_of(key._replace(file=files[key]), checkout)
        fuller = list(map(spelling_of, fuller_keys(key)))
        is_agreed = len({spelling.id for spelling in fuller}) == 1
        return min(fuller) if is_agreed else runners.spelling_of(key, checkout)

    return {result_id: spelling_of(key) for result_id, key in keys.items()}

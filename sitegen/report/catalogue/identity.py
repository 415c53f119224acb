"""Which spellings are one test. A wrong merge is the worse mistake."""

from collections import defaultdict
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

from sitegen import runners
from sitegen.runners.names import Spelling, TestName, overlap, words

# A runner started one folder higher or lower adds or drops these.
ROOT_FOLDERS = frozenset({"test", "tests", "testing", "src", "python"})


class Speaker(IntEnum):
    """Who spelled a name, the most exact first."""

    REPORT = 0  # its `test_a` is not its `gpu.test_a`
    LOG = 1  # it may leave out the start of a path
    ISSUE = 2  # people shorten freely


class _Fit(IntEnum):
    NONE = 0
    VAGUE = 1  # one of the two leaves out the module
    LOOSE = 2  # or any start of it
    NEAR = 3  # the modules differ only by a usual root folder
    EXACT = 4


class Known(NamedTuple):
    """A test, under the first spelling that was met."""

    spelling: Spelling
    speaker: Speaker


class Identities:
    """Spellings are added from the most exact speaker to the least. Each joins the one test that fits it best."""

    def __init__(self) -> None:
        self.tests: dict[TestName, Known] = {}
        self._test_of: dict[TestName, TestName] = {}
        # By the module's last part too, so that a name in a thousand modules is not compared a million times.
        self._namesakes: dict[str, dict[str, list[Known]]] = defaultdict(dict)
        self._by_words: dict[tuple[str, ...], list[Spelling]] | None = None

    def of(self, spelling: Spelling) -> TestName:
        return self._test_of[spelling.name]

    def knows(self, spelling: Spelling) -> bool:
        return spelling.name in self._test_of

    def add(self, spellings: Iterable[Spelling], speaker: Speaker) -> None:
        batches: dict[str, list[Spelling]] = defaultdict(list)
        for spelling in spellings:
            batches[spelling.name.name].append(spelling)
        for batch in batches.values():
            for spelling in sorted(set(batch), key=_fullest_first) if len(batch) > 1 else batch:
                if spelling.name not in self._test_of:
                    self._add(spelling, speaker, batch)

    def test_for(self, spelling: Spelling, speaker: Speaker) -> TestName:
        """The test that a spelling would join, or else its own name."""
        if known := self._test_of.get(spelling.name):
            return known
        found = self.fitting(spelling, speaker)
        return found[0] if len(found) == 1 else spelling.name

    def fitting(self, spelling: Spelling, speaker: Speaker) -> list[TestName]:
        """The tests that fit it best, besides the one of its very name."""
        by_last, last = self._namesakes.get(spelling.name.name, {}), _last_part(spelling.name)
        lists = (by_last.get(last, []), by_last.get("", [])) if last else by_last.values()
        others = [known for each in lists for known in each if known.spelling.name != spelling.name]
        fits = [(fit, known.spelling.name) for known in others if (fit := _fit(spelling, speaker, known))]
        if not fits:
            return self._in_other_words(spelling) if speaker is Speaker.LOG else []
        best = max(fit for fit, _ in fits)
        found = [name for fit, name in fits if fit == best]
        return _nearest(spelling.name, found) if speaker is Speaker.LOG else found

    def _add(self, spelling: Spelling, speaker: Speaker, batch: list[Spelling]) -> None:
        name = spelling.name
        is_first = speaker is Speaker.REPORT and name.name not in self._namesakes  # as most are
        test = name if is_first else self.test_for(spelling, speaker)
        if test != name and not self._has_rival(spelling, speaker, self.tests[test], batch):
            self._test_of[name] = test
            return
        self._test_of[name] = name
        self.tests[name] = Known(spelling, speaker)
        self._namesakes[name.name].setdefault(_last_part(name), []).append(self.tests[name])

    @staticmethod
    def _has_rival(spelling: Spelling, speaker: Speaker, test: Known, batch: list[Spelling]) -> bool:
        """A test whose module is only partly known must not make one test of two that say more."""
        module, size = spelling.name.module, len(test.spelling.name.module)
        if len(module) <= size:
            return False
        fuller = (other for other in batch if len(other.name.module) > size and _fit(other, speaker, test))
        return any(not overlap(module, other.name.module) for other in fuller)

    def _in_other_words(self, logged: Spelling) -> list[TestName]:
        """A report can split a name otherwise than the log does. A log also has display names, and tags."""
        if runners.named(logged.runner).language not in ("javascript", "jvm", ""):
            return []
        if self._by_words is None:
            self._by_words = defaultdict(list)
            for test, speaker in self.tests.values():
                if speaker is Speaker.REPORT and not is_python(test):
                    for key in {
                        words(f"{outer} {test.name.name}")
                        for outer in (test.name.group, test.label or test.name.group)
                    }:
                        self._by_words[key].append(test)
        key = words(f"{logged.name.group} {logged.name.name}")
        while key and key not in self._by_words and key[-1].startswith("@"):
            key = key[:-1]
        alike = self._by_words.get(key) or []
        if not alike and " > " in logged.name.name:  # Gradle's, for a nested class
            nested = self._by_words.get(words(logged.name.name), [])
            alike = [other for other in nested if other.name.group.startswith(f"{logged.name.group}$")]
        found = [other for other in alike if other.name != logged.name and _may_be_together(logged, other)]
        return [other.name for other in [each for each in found if logged.label in each.start] or found]


def is_python(spelling: Spelling) -> bool:
    return runners.named(spelling.runner).language == "python"


def starts_agree(one: Spelling, other: Spelling) -> bool:
    return all(a == b for a, b in zip(one.start, other.start, strict=False))


def _may_be_together(one: Spelling, other: Spelling) -> bool:
    languages = {runners.named(each.runner).language for each in (one, other)} - {""}
    return len(languages) <= 1 and starts_agree(one, other) and overlap(one.name.module, other.name.module)


def _fit(new: Spelling, speaker: Speaker, known: Known) -> _Fit:
    old = known.spelling
    if not _may_be_together(new, old) or not _groups_fit(new, speaker, old):
        return _Fit.NONE
    shorter, longer = sorted((new, old), key=lambda each: len(each.name.module))
    extra = longer.name.module[: len(longer.name.module) - len(shorter.name.module)]
    if extra and shorter.is_anchored:
        return _Fit.NONE
    if new.path and new.path == old.path and extra:
        return _Fit.NEAR
    is_equal_speaker = speaker == known.speaker != Speaker.ISSUE
    if is_equal_speaker and new.start != old.start and not _may_be_one_run(shorter, longer):
        return _Fit.NONE
    if not shorter.name.module:
        # Such a report's cases have had a file from their siblings or namesakes already, if that was safe.
        is_in_doubt = speaker is Speaker.REPORT and runners.named(shorter.runner).may_omit_files
        return _Fit.NONE if is_in_doubt else _Fit.VAGUE
    if not extra:
        return _Fit.EXACT
    if ROOT_FOLDERS.issuperset(extra) and runners.named(new.runner).language in ("python", ""):
        return _Fit.NEAR
    # A Python module that says more than a report does is in another package.
    is_elsewhere = is_equal_speaker or (longer is new and is_python(old))
    return _Fit.NONE if is_elsewhere else _Fit.LOOSE


def _groups_fit(new: Spelling, speaker: Speaker, old: Spelling) -> bool:
    """In Python, a function is not a method of the same name. Elsewhere a log or a person may skip the suite."""
    if new.name.group == old.name.group:
        return True
    return not new.name.group and speaker is not Speaker.REPORT and not (is_python(new) or is_python(old))


def _may_be_one_run(shorter: Spelling, longer: Spelling) -> bool:
    """Of two spellings that were not placed alike. A runner at the top is not a runner in some folder."""
    if shorter.root == longer.root:
        return True
    return is_python(shorter) and not shorter.name.module and not shorter.root


def _nearest(logged: TestName, found: list[TestName]) -> list[TestName]:
    """A log's path starts where its runner ran, so its `queue` is shop/queue and not shop/internal/queue."""
    nearest = min(found, key=lambda name: len(name.module))
    start = nearest.module[: -len(logged.module)] if logged.module else ()
    others = [name for name in found if name != nearest]
    is_above = all(
        len(each.module) > len(nearest.module) and each.module[: len(start)] == start for each in others
    )
    return [nearest] if start and is_above else found


def _last_part(name: TestName) -> str:
    return name.module[-1].replace("-", "_") if name.module else ""


def _fullest_first(spelling: Spelling) -> tuple[object, ...]:
    return -len(spelling.name.module), -len(spelling.start), not spelling.root, spelling

"""Which entries of the list a test of this run comes under. A test is placed just as the site would place it."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from pathlib import Path

from sitegen import runners
from sitegen.collect.source import checkout_at
from sitegen.core.disabled import Decision, Entry, State, decide, entries_by_test
from sitegen.core.tests import Selector, TestId
from sitegen.gate.journal import Case, Test
from sitegen.model import MAX_NAME_LENGTH
from sitegen.redaction import redact
from sitegen.runners import Checkout, Spelling, TestKey
from sitegen.runners.base import Repeats
from sitegen.runners.jvm import Jvm
from sitegen.runners.names import TOP


class Workspace:
    """The checkout that the command runs in."""

    def __init__(self, top: Path, root: str | None) -> None:
        """`root`: the folder that the runner runs in, if the user has said so."""
        self.top, self._root = top.resolve(), root
        self._roots: dict[str, str] = {}

    @cached_property
    def checkout(self) -> Checkout:
        return checkout_at(self.top)

    def root_of(self, test: Test) -> str:
        if test.root not in self._roots:
            folder = Path(os.path.realpath(test.root))
            inside = folder.relative_to(self.top).as_posix() if folder.is_relative_to(self.top) else TOP
            self._roots[test.root] = self._root or inside
        return self._roots[test.root]

    def key_of(self, test: Test) -> TestKey:
        """Return it as the store has it. A parameter can be a secret."""
        suite, name = (redact(text[:MAX_NAME_LENGTH]) for text in (test.suite, test.name))
        return TestKey(
            suite, name, test.file, test.runner, test.within, test.project, root=self.root_of(test)
        )

    def spelling_of(self, test: Test) -> Spelling:
        return runners.spelling_of(self.key_of(test), self.checkout)


class Matcher:
    def __init__(
        self, entries: Sequence[Entry], workspace: Workspace, platforms: set[str], claimed: set[str]
    ) -> None:
        self._entries, self._workspace = entries, workspace
        self._platforms, self._claimed = platforms, claimed
        self._forms: dict[Test, list[TestId]] = {}
        self._by_form: dict[TestId, list[Entry]] = {}

    def disabled_among(self, tests: Collection[Test]) -> set[Test]:
        self.look_up(tests)
        return {test for test in tests if self.decision(test).state is State.DISABLED}

    def look_up(self, tests: Iterable[Test]) -> None:
        """Find the entries of these tests. Many at once cost little more than one."""
        new = {test: self._forms_of(test) for test in tests if test not in self._forms}
        if new:
            self._forms |= new
            self._by_form |= entries_by_test(
                self._entries, (form for forms in new.values() for form in forms)
            )

    def entries_of(self, test: Test) -> list[Entry]:
        self.look_up([test])
        if self.is_outside_tests(test):
            return []
        return [entry for form in self._forms[test] for entry in self._by_form.get(form, ())]

    def decision(self, test: Test) -> Decision:
        return decide(self.entries_of(test), self._platforms, self._claimed)

    def is_outside_tests(self, test: Test) -> bool:
        spelling = runners.unplaced(self._workspace.key_of(test))
        return runners.named(spelling.runner).is_outside_tests(spelling)

    def namesake_of(self, test: Test) -> Entry | None:
        """Return an entry that has its name and suite, wherever that is."""
        form = self._forms[test][0]
        return self._by_name.get((form.name, form.suite))

    def in_doubt(self, forgiven: Collection[Test], run: Sequence[Case]) -> set[Test]:
        """Return those that the list means no more surely than another test of the run."""
        names = {test.name for test in forgiven}
        namesakes = [case for case in run if case.test.name in names]
        self.look_up(case.test for case in namesakes)
        in_batch = Counter((case.batch, case.test) for case in namesakes)
        rows = {test for (_, test), times in in_batch.items() if times > 1 and self._has_rows(test)}
        homes: dict[Entry, set[tuple[str, ...]]] = defaultdict(set)
        for test in {case.test for case in namesakes}:
            for entry in self.entries_of(test):
                homes[entry].add(self._forms[test][0].place.path)

        def is_sure(test: Test, entry: Entry) -> bool:
            if entry.selector.is_whole_suite:
                return True
            return test not in rows and not (
                _means_one_unknown_file(entry.selector) and len(homes[entry]) > 1
            )

        return {test for test in forgiven if not any(is_sure(test, entry) for entry in self.entries_of(test))}

    def _has_rows(self, test: Test) -> bool:
        """Return whether its name twice in one batch is two tests, and not a repeat of one."""
        runner = runners.runner_of(self._workspace.key_of(test))
        return runner.language == Jvm.language or runner.repeats(test.name) is Repeats.ROWS

    def _forms_of(self, test: Test) -> list[TestId]:
        key = self._workspace.key_of(test)
        return runners.forms_of(key, runners.spelling_of(key, self._workspace.checkout).id)

    @cached_property
    def _by_name(self) -> dict[tuple[str, str], Entry]:
        return {(entry.selector.name, entry.selector.suite or ""): entry for entry in self._entries}


def _means_one_unknown_file(selector: Selector) -> bool:
    """Return whether it comes from a report that names no files, or does not tell which project the test is in."""
    place = selector.place
    return selector.is_exact and not (place.module and (place.root or place.is_anchored))

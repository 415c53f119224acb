"""The tests that a name in an issue switches off, besides its own: a suite's, its rows, subtests or namesakes."""

from collections import defaultdict

from sitegen import runners
from sitegen.grammar import without_parameters
from sitegen.report.catalogue.identity import (
    ROOT_FOLDERS,
    Identities,
    Speaker,
    is_python,
    starts_agree,
)
from sitegen.runners import Spelling, TestName
from sitegen.runners.names import overlap
from sitegen.runners.python import PYTORCH_SUFFIX


class WideNames:
    def __init__(self, identities: Identities, *, pytorch_runner: bool) -> None:
        self._identities, self._pytorch_runner = identities, pytorch_runner
        self._by_stem: dict[str, list[Spelling]] = defaultdict(list)
        self._by_suite: dict[tuple[str, ...], list[Spelling]] = defaultdict(list)
        self._subtests: dict[TestName, list[TestName]] = defaultdict(list)
        for name, (spelling, _) in identities.tests.items():
            for parent in runners.named(spelling.runner).parents(name.name):
                self._subtests[name._replace(name=parent)].append(name)
            self._by_suite[name.suite_key].append(spelling)
            if name.group and not is_python(spelling):  # a file takes in its suites
                self._by_suite["", *name.module[-1:]].append(spelling)
            stems = {name.name, without_parameters(name.name)}
            if pytorch_runner:
                stems.add(PYTORCH_SUFFIX.sub("", name.name))
            for stem in stems:
                self._by_stem[stem].append(spelling)

    def members_of(self, written: Spelling, *, is_from_top: bool = False) -> list[TestName]:
        """`is_from_top`: its file is no namesake in another folder."""
        name = self._identities.test_for(written, Speaker.ISSUE)
        wide, speaker = self._identities.tests.get(name, (written, Speaker.ISSUE))
        if speaker is not Speaker.ISSUE and not is_python(wide):  # it is one test that CI knows
            return sorted(self._subtests.get(name, ()))
        is_one_file = wide.is_anchored or speaker is not Speaker.ISSUE
        candidates = (
            self._by_suite.get(name.suite_key) if name.is_whole_suite else self._by_stem.get(name.name)
        )
        members = {
            test.name
            for test in candidates or ()
            if self._group_fits(wide, test) and _is_within(wide, test, is_one_file, is_from_top)
        }
        if speaker is Speaker.ISSUE and not wide.is_anchored:
            members.update(self._identities.fitting(wide, speaker))
        return sorted(members - {name})

    def _group_fits(self, wide: Spelling, test: Spelling) -> bool:
        """PyTorch's runner matches a class by prefix, so that TestFoo takes in TestFooCUDA."""
        group = wide.name.group
        if not group and wide.name.is_whole_suite:
            return not is_python(test) or not test.name.group
        return test.name.group == group or (
            self._pytorch_runner and bool(group) and test.name.group.startswith(group)
        )


def _is_within(wide: Spelling, test: Spelling, is_one_file: bool, is_from_top: bool) -> bool:
    own, other = wide.name.module, test.name.module
    if not own or not other:
        return starts_agree(wide, test)
    if not overlap(own, other):
        return False
    if len(own) >= len(other):
        return starts_agree(wide, test) and ROOT_FOLDERS.issuperset(own[: len(own) - len(other)])
    # The pytest plugin takes a path from wherever it runs, so it also finds the file of another root.
    is_skipped_too = is_python(wide) and not is_from_top and test.root != wide.root
    return is_skipped_too or (not is_one_file and starts_agree(wide, test))

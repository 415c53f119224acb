"""Which spellings are one test, and which tests a wide name takes in. A wrong merge is the worse mistake."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from sitegen.grammar import without_parameters
from sitegen.runners.names import Module, TestName
from sitegen.runners.python import PYTORCH_SUFFIX

# A runner started one folder higher or lower adds or drops these.
_ROOT_FOLDERS = frozenset({"test", "tests", "testing", "src", "python"})


def merge_spellings(
    in_reports: Collection[TestName], in_issues: Iterable[TestName]
) -> dict[TestName, TestName]:
    """Map each spelling to the fullest spelling of its test."""
    namesakes: dict[tuple[str, str], set[TestName]] = defaultdict(set)
    for name in (*in_reports, *in_issues):
        namesakes[name.name, name.group].add(name)
    fullest = {}
    for names in namesakes.values():
        # By last part, so that a name used in a thousand modules is not compared a million times.
        tests: dict[str, list[TestName]] = defaultdict(list)
        for name in sorted(names, key=lambda name: (-len(name.module), name.module)):
            longer = tests[name.module[-1]] if name.module else [t for each in tests.values() for t in each]
            fullest[name] = _fuller(name, longer, exact=name in in_reports) or name
            if fullest[name] is name and name.module:
                longer.append(name)
    return fullest


def _fuller(name: TestName, tests: list[TestName], *, exact: bool) -> TestName | None:
    """People shorten paths freely. A runner is exact: its `test_a` is not its `gpu.test_a`."""
    if not name.module:
        return tests[0] if len(tests) == 1 else None
    size = len(name.module)
    extras = {test.module[:-size]: test for test in tests if test.module[-size:] == name.module}
    from_root = [test for extra, test in extras.items() if _ROOT_FOLDERS.issuperset(extra)]
    matches = from_root if from_root or exact else list(extras.values())
    return matches[0] if len(matches) == 1 else None


class WideNames:
    """The known tests that a name in an issue switches off, besides its own."""

    def __init__(self, tests: Iterable[TestName], *, pytorch_runner: bool) -> None:
        self._pytorch_runner = pytorch_runner
        self._by_stem: dict[str, list[TestName]] = defaultdict(list)
        self._by_group: dict[str, list[TestName]] = defaultdict(list)
        for test in tests:
            self._by_group[test.group].append(test)
            stems = {test.name, without_parameters(test.name)}
            if pytorch_runner:
                stems.add(PYTORCH_SUFFIX.sub("", test.name))
            for stem in stems:
                self._by_stem[stem].append(test)

    def members_of(self, wide: TestName) -> list[TestName]:
        candidates = self._by_group.get(wide.group) if wide.is_whole_suite else self._by_stem.get(wide.name)
        return [
            test
            for test in candidates or ()
            if test != wide and self._group_fits(wide, test) and modules_fit(wide.module, test.module)
        ]

    def _group_fits(self, wide: TestName, test: TestName) -> bool:
        """PyTorch's runner matches a class by prefix, so that TestFoo takes in TestFooCUDA."""
        by_prefix = self._pytorch_runner and bool(wide.group) and test.group.startswith(wide.group)
        return by_prefix or test.group == wide.group


def is_same_test(one: TestName, other: TestName) -> bool:
    if (one.name, one.group) != (other.name, other.group):
        return False
    return modules_fit(one.module, other.module) or modules_fit(other.module, one.module)


def modules_fit(wide: Module, module: Module) -> bool:
    size = min(len(wide), len(module))
    return not size or (wide[-size:] == module[-size:] and _ROOT_FOLDERS.issuperset(wide[:-size]))

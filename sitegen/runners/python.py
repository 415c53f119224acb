"""pytest and unittest."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from sitegen.core.tests import WHOLE_SUITE, Parts, Place, Selector, TestId
from sitegen.runners import pytorch
from sitegen.runners.base import (
    FailingTest,
    Runner,
    SuiteHeader,
    Surroundings,
)
from sitegen.runners.checkout import Checkout, is_absolute
from sitegen.runners.commands import ProjectCommand, Selection
from sitegen.runners.names import SourceTest, Spelling, TestKey, is_class_name, path_parts, split_suite

_MOST_NODES = 3
_SUBTEST = re.compile(r"(test\w*) (?:\[.*\] )?\(\w+=.*\)")  # unittest reports each as `test_x (i=1)`
_DECLARATION = re.compile(r"\n([ \t]*)(class |(?:async )?def )(\w+)(?:\(([\w.,\s]{1,300})\):)?")

_WITH_SUITE = re.compile(r"(?P<name>.+) \((?P<suite>[^\s()]+)\)", re.DOTALL)
_PARTS_OF_NODE_ID = re.compile(
    r"(?P<file>[^:\[]+\.py)::(?P<classes>(?:[^:\[\s]+::)*+)(?P<name>[^:\[\s]+(?P<parameters>\[.*)?)",
    re.DOTALL,
)
_NODE_ID = r"(?P<node>[^\s:]+(?:(?<![\])]) [^\s:/]+)??\.py::[^\s\[]+(?:\[.*?\](?= |$))?)"
_SUBTEST_NOTE = r"[\[(].*?[\])]"  # its message in brackets, its values in parentheses, or both
_HEADINGS = (
    re.compile(r"(?:ERROR|FAIL)(?: \[[\d.]+s\])?: (?P<name>\w\S*) \((?P<suite>[\w.<>]+)\).*"),
    re.compile(
        r"(?=.* _+$)_+ (?:ERROR at \w+ of )?(?:(?P<suite>\w[\w.]*)\.)?(?P<name>test\w*(?>\[.*?\](?= [\[(_]))?)"
        rf"(?: {_SUBTEST_NOTE})? _+"
    ),
    re.compile(r"_+ \[doctest\] (?P<suite>)(?P<name>\S+) _+"),
)
# The heading above this line of pytest-xdist's names only a file.
_CRASH = re.compile(r"""(?:[Ww]orker|Slave) '\w+' crashed while running ['"](?P<node>[^:]+\.py::.+)['"]""")
_FAILED = rf"(?:FAILED|ERROR|SUBFAIL(?:ED)?(?: ?{_SUBTEST_NOTE})??)"
_VERDICTS = (
    re.compile(
        rf"(?:\[gw\d+\] )?(?:\[ *\d+%\] )?(?>{_SUBTEST_NOTE} (?=SUBFAIL))?"
        rf"{_FAILED}(?: CONSISTENTLY:| \[[\d.]+s\])? {_NODE_ID}(?: .*)?"
    ),
    re.compile(rf"(?=\S+\.py::)(?>{_NODE_ID}) (?:.* )?(?:(?:FAILED|ERROR)(?: +\[.*\])?|SUBFAIL.*)"),
)
_OF_SUBTESTS = re.compile(r"contains \d+ failed subtests?")


class NodeId(NamedTuple):
    """pytest's name for a test or a class."""

    file: str
    suite: str  # its classes, with dots between them
    name: str  # WHOLE_SUITE for a class

    def __str__(self) -> str:
        classes = self.suite.split(".") if self.suite else []
        return "::".join([self.file, *classes, *([] if self.name == WHOLE_SUITE else [self.name])])

    @classmethod
    def parse(cls, text: str) -> "NodeId | None":
        if not (match := _PARTS_OF_NODE_ID.fullmatch(text)):
            return None
        classes, name = match["classes"].split("::")[:-1], match["name"]
        if is_class_name(name) and not match["parameters"]:
            classes, name = [*classes, name], WHOLE_SUITE
        return cls(match["file"], ".".join(classes), name)

    @property
    def key(self) -> TestKey:
        """Return the key as pytest's own JUnit report would spell it."""
        suite = ".".join(filter(None, (_module_of(self.file), self.suite)))
        return TestKey(suite, self.name, self.file, Python.id)


def _node_id(file: str, test: Spelling) -> str:
    return str(NodeId(file, _class_of(test), test.id.name))


def _dotted_name(file: str, test: Spelling) -> str:
    """Return unittest's name for a test or a class."""
    return _node_id(_module_of(file), test).replace("::", ".")


def _class_of(test: Spelling) -> str:
    """Return the test's class. One in lower case passes for a module, until the file shows where the module ends."""
    module, file = test.id.place.module, path_parts(test.path)
    is_past_file = bool(file) and module[-2:-1] == file[-1:] != module[-1:]
    return test.id.suite or (module[-1] if is_past_file else "")


def key_of_node_id(node_id: str) -> TestKey:
    """Return the key of a test that a log names. That is never a class, whatever it is called."""
    file, _, name = node_id.partition("::")
    node = NodeId.parse(node_id)
    if not node or node.name == WHOLE_SUITE:
        suite, _, name = name.rpartition("::")
        node = NodeId(file, suite.replace("::", "."), name)
    return node.key._replace(in_log=True)


def _module_of(file: str) -> str:
    return file.removesuffix(".py").replace("\\", "/").replace("/", ".")


def _declared_in(text: str) -> Iterator[str]:
    """Yield the names of classes and tests, and each test once more with its classes, if those say how to run it."""
    found = _DECLARATION.findall(f"\n{text}")
    bases = {base for _, kind, _, own in found if kind == "class " for base in re.findall(r"\w+", own)}
    around: list[tuple[int, str]] = []  # each one's indentation, and its name if it is a class that is run
    for indent, kind, name, own_bases in found:
        while around and around[-1][0] >= len(indent):
            around.pop()
        if kind == "class ":
            yield name
        elif name.startswith("test"):
            yield name
            if all(outer for _, outer in around):
                yield f"{'.'.join(outer for _, outer in around)}::{name}"
        is_run = kind == "class " and name not in bases and (name.startswith("Test") or "Test" in own_bases)
        around.append((len(indent), name if is_run else ""))


def classes_with(function: str, declared: frozenset[str]) -> list[str]:
    """Return the classes of a file that run a test of this name. An empty one stands for a plain function."""
    ending = f"::{function}"
    return sorted(each.removesuffix(ending) for each in declared if each.endswith(ending))


def runs_test(function: str, name: str) -> bool:
    """Return whether the function runs this test. Generated tests add their parameters to the function's name."""
    return function == name or (function.startswith("test_") and name.startswith(f"{function}_"))


class Python(Runner):
    id = "pytest"
    programs = ("pytest", "unittest")
    usual_command = "pytest"
    language = "python"
    sources = re.compile(r"\.py$")
    log_words = ("FAIL", "ERROR", "__ ", "_ test", "_ Test", "' crashed while")
    has_full_class_names = has_import_paths = has_plugin = True
    stopped_early = r"stopping after \d+ failures|!!! (?:Interrupted|_pytest\.outcomes\.Exit|KeyboardInt)"

    def wrote(self, suite: SuiteHeader) -> bool:
        return suite.name == "pytest" or suite.report.get("name") == "pytest tests"

    def failing_test(self, line: str, around: Surroundings) -> FailingTest | None:
        for heading in _HEADINGS:
            if match := heading.fullmatch(line):
                name, suite = match["name"], match["suite"] or ""
                is_echo = bool(_OF_SUBTESTS.fullmatch(next(around.below(), "")))
                return FailingTest(
                    self._logged(suite.removesuffix(f".{name}"), name), "below", is_echo=is_echo
                )
        if match := _CRASH.fullmatch(line):
            return FailingTest(key_of_node_id(match["node"]), "below")
        for verdict in _VERDICTS:
            if match := verdict.fullmatch(line):
                return FailingTest(key_of_node_id(match["node"]), "here")
        return None

    def claims(self, key: TestKey) -> bool:
        if key.file:
            return key.file.endswith(".py")
        is_in_test_module = _is_test_module(split_suite(key.suite)[1])
        looks_like_python = key.name.startswith("test_") or key.suite.startswith("__main__.")
        return looks_like_python or (is_in_test_module and key.name.startswith(("test", WHOLE_SUITE)))

    def read(self, key: TestKey) -> Spelling:
        suite, group, module, file = _place(key.suite, key.file, is_pytests=key.runner == self.id)
        subtest = _SUBTEST.fullmatch(key.name) if key.name.endswith(")") else None
        return Spelling(TestId(subtest[1] if subtest else key.name, group, Place(module)), suite, file)

    def unread_file(self, test: Spelling) -> Parts:
        """Return the module that the case is named after. Having no class, it is filed under the report's suite."""
        return path_parts(test.id.name) if test.suite in (self.id, "") else ()

    def short_titles(self, test: Spelling, test_root: str, *, needs_folder: bool) -> Iterator[str]:
        name, suite, *_ = test.id
        if suite and "[" not in name and "." not in suite and not needs_folder:
            yield f"__main__.{suite}" if test.id.is_whole_suite else f"{name} (__main__.{suite})"
        if file := test.file if test_root else test.path:
            yield _node_id(file, test)
            yield _node_id(f"/{test.path}", test)
        yield from super().short_titles(test, test_root, needs_folder=needs_folder)

    def key_in_list(self, test: Spelling, *, from_top: bool) -> str | None:
        if not test.path.endswith(".py") or (test.id.is_whole_suite and not test.id.suite):
            return None
        return _node_id(f"/{test.path}" if from_top else test.path, test)

    def label(self, test: Spelling) -> str:
        return _node_id(test.path, test) if test.path.endswith(".py") else super().label(test)

    def key_label(self, key: TestKey) -> str:
        module = _module_of(key.file)
        if key.file.endswith(".py") and key.suite.startswith(module):
            return str(NodeId(key.file, key.suite.removeprefix(module).strip("."), key.name))
        return super().key_label(key)

    def declared_in(self, path: str, text: str) -> Iterable[str]:
        return _declared_in(text) if "test" in text else ()

    def declares(self, test: TestId, declared: frozenset[str]) -> bool:
        name = test.function.name
        return name in declared or any(runs_test(function, name) for function in declared)

    def keys_in_source(self, test: SourceTest, checkout: Checkout) -> list[TestKey]:
        *classes, name = test.titles
        return [NodeId(test.path, ".".join(classes), name).key]

    def find_files(self, test: Spelling, checkout: Checkout) -> list[str]:
        module = test.id.place.module
        if test.file and (found := checkout.matching(test.file, test.root)):
            return found
        # A dot may be part of a folder's name, and the last part may be a class in lower case.
        for parts in filter(None, (module, () if test.id.suite else module[:-1])):
            named = checkout.ending_in(f"{'/'.join(parts)}.py", test.root)
            named = named or checkout.ending_in(f"{parts[-1]}.py", test.root)
            found = [path for path in named if path_parts(path)[-len(parts) :] == parts]
            if parts is module and found:
                return [path for path in found if self._root(path, parts) == test.root] or found
            if found := [path for path in found if module[-1] in checkout.declared_in(path)]:
                return found
        if test.file or module:
            return []
        name = test.id.suite.partition(".")[0] or test.id.function.name
        found = checkout.declaring(name) or checkout.declaring(pytorch.source_class(name))
        return [path for path in found if path.endswith(".py")]

    def is_named_by_file(self, test: Spelling) -> bool:
        """Return whether the module matches the file. A class may be run from a module that does not declare it."""
        return super().is_named_by_file(test._replace(file=test.file or test.path))

    def root_of(self, test: Spelling, path: str, checkout: Checkout) -> str:
        if test.file and path.endswith(test.file):
            root = super().root_of(test, path, checkout)
        else:
            root = "" if is_absolute(test.file) else self._root(path, test.id.place.module)
        return "" if root == checkout.test_root else root

    @staticmethod
    def _root(path: str, module: Parts) -> str:
        """Return the folder from which the path spells the module."""
        parts = path.split("/")
        depths = (n for n in range(len(parts)) if path_parts("/".join(parts[n:])) in (module, module[:-1]))
        return "/".join(parts[: next(depths, 0)])

    def select(self, test: Spelling, checkout: Checkout, own: ProjectCommand) -> Selection | None:
        if not test.path.endswith(".py"):
            return None
        file, function = own.path_of(test), test.id.function.name
        classes = [] if _class_of(test) else classes_with(function, checkout.declared_in(test.path))
        # A class that a function makes is run under some other name.
        is_unknown = bool(classes) or test.may_lack_suite or "<locals>" in test.suite
        if len(classes) == 1:
            test = test._replace(id=test.id._replace(suite=classes[0]))
        elif is_unknown and "" not in classes and not test.id.is_whole_suite:
            unit = _module_of(file) if own.runner == "unittest" else file
            return Selection([unit, "-k", function], "its class is unknown, so it is selected by its name")
        return Selection([_dotted_name(file, test) if own.runner == "unittest" else _node_id(file, test)])

    def select_in_order(
        self, first: Sequence[Spelling], test: Spelling, own: ProjectCommand
    ) -> Selection | None:
        tests = [*first, test]
        if not all(each.path.endswith(".py") and each.root == test.root for each in tests):
            return None
        if own.runner == "unittest":
            return Selection([_dotted_name(own.path_of(each), each) for each in tests])
        nodes = [_node_id(own.path_of(each), each) for each in tests]
        # Plugins shuffle whole files, so many suspects are usually those of one.
        if len(first) > _MOST_NODES and all(each.path != test.path for each in first):
            nodes = [*dict.fromkeys(map(own.path_of, first)), nodes[-1]]
        # pytest-randomly shuffles as soon as it is installed. Without it, the flag does nothing.
        return Selection(["-p", "no:randomly", *nodes])


@lru_cache(maxsize=4096)
def _place(written: str, file: str, *, is_pytests: bool) -> tuple[str, str, Parts, str]:
    """Return a suite's name, class, module and file."""
    # Markdown turns __main__ into a bold "main", and people copy that.
    suite = "" if written == "__main__" else written.removeprefix("__main__.").removeprefix("main.")
    group, module = split_suite(suite)
    # A file's name can hold spaces.
    if is_pytests and not module and "." in group and not is_class_name(group):
        parts = group.split(".")
        size = next((n for n, part in enumerate(parts) if is_class_name(part)), len(parts))
        group, module = ".".join(parts[size:]), tuple(parts[:size])
    file = file or (suite if suite.endswith(".py") else "")
    # pytest's own `file` is that of the base class, for a test that is inherited.
    is_elsewhere = is_pytests and path_parts(file)[-len(module) :] != module
    if _is_test_module(module) and (not file or is_elsewhere):
        file = "/".join(module) + ".py"
    return suite, group, module or path_parts(file), file


def _is_test_module(module: Parts) -> bool:
    return bool(module) and (module[-1].startswith("test_") or module[-1].endswith("_test"))


def selector_of_key(key: str) -> Selector | None:
    """Return what a key of disabled-tests.json means to pytest: a node id, or PyTorch's `test_x (Suite)`."""
    key = unicodedata.normalize("NFC", key)
    if node := NodeId.parse(key):
        written = node._replace(file=node.file.lstrip("/")).key
    elif match := _WITH_SUITE.fullmatch(key):
        written = TestKey(match["suite"], match["name"])
    else:
        return None
    _, suite, module, _ = _place(written.suite, written.file, is_pytests=bool(node))
    place = Place(module, is_anchored=key.startswith("/"), is_import_path=True)
    return Selector(written.name, suite, place, Python.language)

"""pytest and unittest."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from sitegen.grammar import WHOLE_SUITE, is_class_name, without_parameters
from sitegen.runners.base import (
    Command,
    FailingTest,
    Runner,
    SuiteHeader,
    Surroundings,
    path_from_root,
    shell,
)
from sitegen.runners.checkout import Checkout, is_absolute
from sitegen.runners.endings import Mishap
from sitegen.runners.names import Module, Spelling, TestKey, TestName, path_parts, split_suite

DTYPE = r"b?float\d+(?:_e\dm\d\w*)?|u?int\d+|complex\d+|bool"
# What PyTorch's runner adds to a test's name, and leaves off again when it reads the skip list.
PYTORCH_SUFFIX = re.compile(rf"(?:_(?:cpu|cuda|xpu|mps|xla|meta|lazy|hpu))?_(?:{DTYPE})$")

_MOST_NODES = 3
_SUBTEST = re.compile(r"(test\w*) (?:\[.*\] )?\(\w+=.*\)")  # unittest reports each as `test_x (i=1)`
_DEVICE_OF_CLASS = re.compile(r"(?:CPU|CUDA|XPU|MPS|XLA|META|Meta)$")
_DECLARATION = re.compile(r"\n[ \t]*(?:class |(?:async )?def (?=test))(\w+)")

_NODE_ID = r"(?P<node>[^\s:]+(?: [^\s:/]+)??\.py::[^\s\[]+(?:\[.*?\](?= |$))?)"
_HEADINGS = (
    re.compile(r"(?:ERROR|FAIL)(?: \[[\d.]+s\])?: (?P<name>\w\S*) \((?P<suite>[\w.<>]+)\).*"),
    re.compile(r"_{2,} (?:ERROR at \w+ of )?(?:(?P<suite>[A-Z][\w.]*)\.)?(?P<name>test\w*(?:\[.*\])?) _{2,}"),
)
_VERDICTS = (
    re.compile(
        rf"(?:\[gw\d+\] )?(?:\[ *\d+%\] )?(?:FAILED|ERROR)(?: CONSISTENTLY:| \[[\d.]+s\])? {_NODE_ID}(?: .*)?"
    ),
    re.compile(rf"(?=\S+\.py::){_NODE_ID} (?:.* )?(?:FAILED|ERROR)(?: +\[.*\])?"),
)


def node_id(file: str, group: str, name: str) -> str:
    parts = [file]
    if group:
        parts += group.split(".")
    if name != WHOLE_SUITE:
        parts.append(name)
    return "::".join(parts)


def class_of(test: Spelling) -> str:
    """One in lower case passes for a module, until the file shows where the module ends."""
    module, file = test.name.module, path_parts(test.path)
    is_past_file = bool(file) and module[-2:-1] == file[-1:] != module[-1:]
    return test.name.group or (module[-1] if is_past_file else "")


def key_of_node_id(node_id: str) -> TestKey:
    """As pytest's own JUnit report would spell it."""
    path, bracket, parameters = node_id.partition("[")
    file, *classes, name = path.split("::")
    suite = ".".join([module_of(file), *classes])
    return TestKey(suite, name + bracket + parameters, file, Python.id, in_log=True)


def module_of(file: str) -> str:
    return file.removesuffix(".py").replace("\\", "/").replace("/", ".")


def runs_test(function: str, name: str) -> bool:
    """Generated tests add their parameters to the function's name."""
    return function == name or (function.startswith("test_") and name.startswith(f"{function}_"))


class Python(Runner):
    id = "pytest"
    language = "python"
    sources = re.compile(r"\.py$")
    log_words = ("FAIL", "ERROR", "__ ")
    programs = "pytest"
    bail_flags = (
        r"--exitfirst|--maxfail[= ]1|--sw|--stepwise|(?i:pytest)(?:_ADDOPTS=|\b)[^;&|]*? -[qvsl]*x[qvsl]*"
    )
    signs = (
        (
            Mishap.STOPPED,
            r"stopping after \d+ failures|!!! (?:Interrupted|_pytest\.outcomes\.Exit|KeyboardInt).*",
        ),
        (Mishap.CRASH, r"worker '\w+' crashed|Fatal Python error: .*|INTERNALERROR|(?<=in )_?console_main\b"),
        # A wide fixture is torn down after whichever test comes last.
        (Mishap.OUTSIDE_TESTS, r'(?<=message=")(?:collection failure|failed on teardown)'),
    )

    def wrote(self, suite: SuiteHeader) -> bool:
        return suite.name == "pytest" or suite.report.get("name") == "pytest tests"

    def failing_test(self, line: str, around: Surroundings) -> FailingTest | None:
        for heading in _HEADINGS:
            if match := heading.fullmatch(line):
                name, suite = match["name"], match["suite"] or ""
                return FailingTest(self._logged(suite.removesuffix(f".{name}"), name), "below")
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
        return Spelling(TestName(subtest[1] if subtest else key.name, group, module), suite, file)

    def declared_in(self, path: str, text: str) -> Iterable[str]:
        return _DECLARATION.findall(f"\n{text}") if "test" in text else ()

    def declares(self, test: TestName, declared: frozenset[str]) -> bool:
        name = without_parameters(test.name)
        return name in declared or any(runs_test(function, name) for function in declared)

    def find_files(self, test: Spelling, checkout: Checkout) -> list[str]:
        module = test.name.module
        if test.file and (found := checkout.matching(test.file, test.root)):
            return found
        # A dot may be part of a folder's name, and the last part may be a class in lower case.
        for parts in filter(None, (module, () if test.name.group else module[:-1])):
            named = checkout.ending_in(f"{parts[-1]}.py", test.root)
            found = [path for path in named if path_parts(path)[-len(parts) :] == parts]
            if parts is module and found:
                return [path for path in found if self._root(path, parts) == test.root] or found
            if found := [path for path in found if module[-1] in checkout.declared_in(path)]:
                return found
        if test.file or module:
            return []
        group = test.name.group.partition(".")[0]
        found = checkout.declaring(group) or checkout.declaring(_DEVICE_OF_CLASS.sub("", group))
        return [path for path in found if path.endswith(".py")]

    def is_named_by_file(self, test: Spelling) -> bool:
        """A class may be run from another module than the one that declares it."""
        return super().is_named_by_file(test._replace(file=test.file or test.path))

    def root_of(self, test: Spelling, path: str, checkout: Checkout) -> str:
        if test.file and path.endswith(test.file):
            root = super().root_of(test, path, checkout)
        else:
            root = "" if is_absolute(test.file) else self._root(path, test.name.module)
        return "" if root == checkout.test_root else root

    @staticmethod
    def _root(path: str, module: Module) -> str:
        """The folder from which the path spells the module."""
        parts = path.split("/")
        depths = (n for n in range(len(parts)) if path_parts("/".join(parts[n:])) in (module, module[:-1]))
        return "/".join(parts[: next(depths, 0)])

    def command(self, test: Spelling, checkout: Checkout) -> Command | None:
        if not test.path.endswith(".py"):
            return None
        return Command(
            shell(test.root, "pytest", node_id(path_from_root(test), class_of(test), test.name.name))
        )

    def in_order(self, first: Sequence[Spelling], test: Spelling) -> str | None:
        tests = [*first, test]
        if not all(each.path.endswith(".py") and each.root == test.root for each in tests):
            return None
        nodes = [node_id(path_from_root(each), class_of(each), each.name.name) for each in tests]
        # Plugins shuffle whole files, so many suspects are usually those of one.
        if len(first) > _MOST_NODES and all(each.path != test.path for each in first):
            nodes = [*dict.fromkeys(map(path_from_root, first)), nodes[-1]]
        # pytest-randomly shuffles as soon as it is installed. Without it, the flag does nothing.
        return shell(test.root, "pytest", "-p", "no:randomly", *nodes)

    def repeated(self, command: str, times: int) -> str:
        return super().repeated(f"REENABLED_ISSUES=all {command}", times)


@lru_cache(maxsize=4096)
def _place(written: str, file: str, *, is_pytests: bool) -> tuple[str, str, Module, str]:
    """A suite's name, class, module and file."""
    # Markdown turns __main__ into a bold "main", and people copy that.
    suite = "" if written == "__main__" else written.removeprefix("__main__.").removeprefix("main.")
    group, module = split_suite(suite)
    if (
        is_pytests and not module and "." in group and not is_class_name(group)
    ):  # a file's name can hold spaces
        parts = group.split(".")
        size = next((n for n, part in enumerate(parts) if is_class_name(part)), len(parts))
        group, module = ".".join(parts[size:]), tuple(parts[:size])
    file = file or (suite if suite.endswith(".py") else "")
    # pytest's own `file` is that of the base class, for a test that is inherited.
    is_elsewhere = is_pytests and path_parts(file)[-len(module) :] != module
    if _is_test_module(module) and (not file or is_elsewhere):
        file = "/".join(module) + ".py"
    return suite, group, module or path_parts(file), file


def _is_test_module(module: Module) -> bool:
    return bool(module) and (module[-1].startswith("test_") or module[-1].endswith("_test"))

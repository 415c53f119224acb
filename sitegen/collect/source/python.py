"""Python skips that cite an issue: decorators, marks, and calls inside tests."""

import ast
import re
import warnings
from collections.abc import Iterator

from sitegen.conventions import WHOLE_SUITE
from sitegen.conventions.citations import cited_issue
from sitegen.model import SourceSkip
from sitegen.text import shorten

_Function = ast.FunctionDef | ast.AsyncFunctionDef

_PLATFORM_WORDS = {
    **dict.fromkeys(("windows", "win", "win32", "nt"), "windows"),
    **dict.fromkeys(("macos", "mac", "darwin", "osx"), "macos"),
    **{word: word for word in ("linux", "rocm", "xpu", "asan", "dynamo", "inductor", "slow")},
}
_FILLER = {
    "skip",
    "if",
    "on",
    "is",
    "test",
    "with",
    "torch",
    "platform",
    "sys",
    "os",
    "name",
    "system",
    "startswith",
}
_WORDS = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*")
_UNCONDITIONAL = ("skip", "skipTest", "SkipTest")
_SET_UP = ("setUp", "setUpClass", "setup_method", "setup_class")


def python_skips(text: str, path: str) -> list[SourceSkip]:
    with warnings.catch_warnings(action="ignore"):  # the scanned code's warnings are not ours
        module = ast.parse(text, path)
    return list(_Scanner(module, path).block(module.body, ()))


class _Scanner:
    def __init__(self, module: ast.Module, path: str) -> None:
        self._path = path
        # A reason, or a whole mark, is often defined once at the top.
        self._constants = {
            target.id: node.value
            for node in module.body
            if isinstance(node, ast.Assign)
            for target in node.targets
            if isinstance(target, ast.Name)
        }

    def block(self, body: list[ast.stmt], classes: tuple[str, ...]) -> Iterator[SourceSkip]:
        for node in body:
            if isinstance(node, ast.ClassDef):
                inner = (*classes, node.name)
                for decorator in node.decorator_list:
                    yield from self._in_mark(decorator, WHOLE_SUITE, inner)
                yield from self.block(node.body, inner)
            elif isinstance(node, _Function) and node.name.startswith("test"):
                for decorator in node.decorator_list:
                    yield from self._in_mark(decorator, node.name, classes)
                yield from self._in_body(node.body, node.name, classes, None)
            elif isinstance(node, _Function) and node.name in _SET_UP and classes:
                yield from self._in_body(node.body, WHOLE_SUITE, classes, None)
            elif isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "pytestmark":
                yield from self._in_mark(node.value, WHOLE_SUITE, classes)
            elif isinstance(node, ast.If | ast.Try | ast.With):
                yield from self.block(node.body, classes)

    def _in_mark(self, mark: ast.expr, name: str, classes: tuple[str, ...]) -> Iterator[SourceSkip]:
        line = mark.lineno
        mark = self._constants.get(mark.id, mark) if isinstance(mark, ast.Name) else mark
        if isinstance(mark, ast.List | ast.Tuple):
            for item in mark.elts:
                yield from self._in_mark(item, name, classes)
        elif isinstance(mark, ast.Call) and _is_skip(mark):
            yield from self._skip(mark, line, name, classes, *_where(mark))
        elif isinstance(mark, ast.Call):  # a skip among another decorator's arguments, for some parameters
            for call in ast.walk(mark):
                if isinstance(call, ast.Call) and _is_skip(call):
                    yield from self._skip(
                        call, call.lineno, name, classes, _where(call)[0], "some parameters"
                    )

    def _in_body(
        self, body: list[ast.stmt], name: str, classes: tuple[str, ...], condition: ast.expr | None
    ) -> Iterator[SourceSkip]:
        for node in body:
            call = (
                node.exc
                if isinstance(node, ast.Raise)
                else node.value
                if isinstance(node, ast.Expr)
                else None
            )
            if isinstance(call, ast.Call) and _name_of(call) in _UNCONDITIONAL:
                where = _where_true(condition) if condition else ((), "")
                yield from self._skip(call, call.lineno, name, classes, *where)
            elif isinstance(node, ast.If):
                for branch, test in (
                    (node.body, node.test),
                    (node.orelse, ast.UnaryOp(ast.Not(), node.test)),
                ):
                    both = ast.BoolOp(ast.And(), [condition, test]) if condition else test
                    yield from self._in_body(branch, name, classes, both)
            elif isinstance(node, ast.With | ast.For | ast.Try):
                yield from self._in_body(node.body, name, classes, condition)

    def _skip(
        self,
        call: ast.Call,
        line: int,
        name: str,
        classes: tuple[str, ...],
        platforms: tuple[str, ...],
        condition: str,
    ) -> Iterator[SourceSkip]:
        parts = (self._constants.get(n.id, n) if isinstance(n, ast.Name) else n for n in ast.walk(call))
        reason = " ".join(
            part.value for part in parts if isinstance(part, ast.Constant) and isinstance(part.value, str)
        )
        if citation := cited_issue(reason):
            yield SourceSkip(
                name, ".".join(classes), self._path, self._path, line, citation, platforms, condition
            )


def _name_of(call: ast.Call) -> str:
    function = call.func
    return function.attr if isinstance(function, ast.Attribute) else getattr(function, "id", "")


def _is_skip(call: ast.Call) -> bool:
    return _name_of(call).lower().startswith("skip")


def _where(call: ast.Call) -> tuple[tuple[str, ...], str]:
    """The platforms where that is plain, and otherwise the condition in the author's words."""
    name = _name_of(call)
    conditions = [*call.args[:1], *(each.value for each in call.keywords if each.arg == "condition")]
    if name in _UNCONDITIONAL:
        return (), ""
    if name.lower() == "skipif" and conditions:
        return _where_true(conditions[0])
    if name == "skipUnless" and conditions:
        return _where_true(ast.UnaryOp(ast.Not(), conditions[0]))
    platform = _platform_in(name)
    return ((platform,), "") if platform else ((), name)


def _where_true(condition: ast.expr) -> tuple[tuple[str, ...], str]:
    if isinstance(condition, ast.Constant) and condition.value is True:
        return (), ""
    is_either = isinstance(condition, ast.BoolOp) and isinstance(condition.op, ast.Or)
    choices = [ast.unparse(each) for each in (getattr(condition, "values", []) if is_either else [condition])]
    platforms = {"" if "!=" in choice else _platform_in(choice) for choice in choices}
    return ((), shorten(ast.unparse(condition), 120)) if "" in platforms else (tuple(sorted(platforms)), "")


def _platform_in(code: str) -> str:
    """`sys.platform == "win32"` and `skipIfRocm` name one platform and nothing else. `not`, `and` spoil that."""
    words = {word.lower().removeprefix("torch") for word in _WORDS.findall(code)} - _FILLER - {""}
    platforms = {_PLATFORM_WORDS.get(word, "") for word in words}
    return platforms.pop() if len(platforms) == 1 else ""

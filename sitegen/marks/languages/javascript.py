"""Jest, Vitest, Mocha, Jasmine, node:test, Playwright and AVA, which all write `it.skip("title", body)`."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar, NamedTuple

from ast_grep_py import SgNode

from sitegen.marks.reader import (
    Declaration,
    Found,
    Reader,
    item_deletion,
    items_of,
    negated,
    only_child,
    replacement,
    span,
    string_value,
    text_of,
)
from sitegen.model import Edit, MarkKind
from sitegen.runners.names import unknown
from sitegen.text import shorten

_TESTS = ("it", "test", "specify")
_SUITES = ("describe", "suite", "context")
_PREFIXES: dict[str, MarkKind] = {"x": "skip", "f": "focus"}  # as in xit and fdescribe
# As in `test.skip`, and in the options `{ skip: true }`.
_MODIFIERS: dict[str, MarkKind] = {
    **dict.fromkeys(("skip", "fixme", "skipIf", "runIf"), "skip"),
    **dict.fromkeys(("failing", "fails", "fail"), "expected-failure"),
    **dict.fromkeys(("retry", "retries", "retryTimes"), "retry"),
    "only": "focus",
}
_IMPORTS = {
    "vitest": "vitest",
    "node:test": "node",
    "@playwright/test": "playwright",
    "@jest/globals": "jest",
}
_FUNCTIONS = ("arrow_function", "function_expression", "function_declaration", "method_definition")
_HOOK = re.compile(r"(?:test\.)?(?:before(?:Each|All)?|setup|suiteSetup)")
_OWN_WRAPPER = re.compile(r"(?:test|it|describe)[A-Z]\w*\.(?:skip|only)")  # whose tests only it knows
_INTERPOLATION = re.compile(r"\$\{(.*?)\}", re.DOTALL)
_PLACEHOLDER = re.compile(r"%[psdifjoO#$]|\$\w+(?:\.\w+)*")  # of `each`


class _Link(NamedTuple):
    """One word of a chain such as `test.skipIf(isWindows).each(rows)`."""

    word: SgNode
    arguments: list[SgNode]
    condition: str = ""  # of the `? :` that it is in
    alias: SgNode | None = None  # the constant that stands for it


class JavaScript(Reader):
    grammar = "tsx"  # which reads JSX and most type annotations too
    suffixes: ClassVar[tuple[str, ...]] = (".js", ".jsx", ".mjs", ".cjs", ".tsx")
    words = ("skip", "only", "fixme", "runIf", "fail", "retr", "pending", "xit", "fit", "xtest", "xspecify",
             "xdescribe", "fdescribe", "xcontext")  # fmt: skip
    hint = re.compile(
        r"\.(?:skip|only|fixme|runIf|failing|fails|retries|retryTimes)|test\.fail|(?:skip|only|retry|retries|fails)\s*[:,}]"
        r"|(?:[xf]it|xtest|xspecify|[xf]describe|xcontext|pending)[(.]"
    )
    declaration_kinds = ("call_expression",)
    function_kinds = _FUNCTIONS
    has_annotations = False
    constant_kinds = ("variable_declarator",)

    def __init__(self, path: str, text: str) -> None:
        super().__init__(path, text)
        imported = re.findall(r"""(?:from |require\()["']([^"']+)["']""", text)
        self.runner = next((_IMPORTS[name] for name in imported if name in _IMPORTS), "javascript")

    @classmethod
    def reads(cls, path: str) -> bool:
        return super().reads(path) and not re.search(r"\.(?:min\.js|d\.ts)$|(?:^|/)dist/", path)

    def declaration(self, node: SgNode) -> Declaration | None:
        arguments = items_of(node.field("arguments"))
        if len(arguments) < 2 or not (chain := self._chain(node.field("function"))):
            return None
        words = [link.word.text() for link in chain]
        if words[:2] == ["t", "test"]:  # a subtest of node:test
            del words[0]
        base = words[0][1:] if words[0][0] in _PREFIXES else words[0]
        if base not in (*_TESTS, *_SUITES) or not _is_titled(arguments) or _is_about_another(words):
            return None
        is_test = base in _TESTS and "describe" not in words
        return Declaration(_title(arguments[0], has_rows="each" in words or "for" in words), is_test)

    def helper_call(self, node: SgNode) -> str:
        callee = node.field("function") if node.kind() == "call_expression" else None
        if not callee or callee.kind() != "identifier":
            return ""
        values = (each.text() for each in items_of(node.field("arguments")) if each.kind() not in _FUNCTIONS)
        return f"{callee.text()}({shorten(' '.join(', '.join(values).split()), 80)})"

    def always_runs(self, function: SgNode) -> bool:
        call = next(iter(function.ancestors()[1:]), None)
        if not call or call.kind() != "call_expression":
            return False
        callee = text_of(call.field("function"))
        return bool(_HOOK.fullmatch(callee) or callee.endswith(".forEach") or self.declaration(call))

    def found(self) -> Iterator[Found]:
        starts = "|".join((*_TESTS, *_SUITES, *map(re.escape, self._aliases)))
        wanted = (
            rf"^(\(|[xf]?({starts})(\b|[A-Z]\w*\.)|pending\(|skip\(|\w+\.(test|skip|retries|retryTimes)\()"
        )
        for call in self.all("call_expression", matching=wanted):
            if self.declaration(call):
                yield from self._in_chain(call)
                for options in items_of(call.field("arguments"))[1:]:
                    yield from self._in_options(options, on=call)
            else:
                yield from self._in_body(call)

    def _in_chain(self, call: SgNode) -> Iterator[Found]:
        for word, arguments, in_branch, alias in self._chain(call.field("function")):
            name, place, condition = word.text(), alias or word, in_branch
            if name[0] in _PREFIXES and name[1:] in (*_TESTS, *_SUITES):
                removal = replacement(word, name[1:])
                yield Found(_PREFIXES[name[0]], place, None, condition, None if alias else removal, call)
            elif name in _MODIFIERS:
                if name.endswith("If") and arguments:
                    test = arguments[0].text()
                    condition = negated(test) if name == "runIf" else test
                removal = Edit(span(word.prev() or word)[0], span(word)[1], "")  # with its dot
                yield Found(_MODIFIERS[name], place, None, condition, None if alias else removal, call)

    def _in_options(self, options: SgNode, on: SgNode | None) -> Iterator[Found]:
        for pair in items_of(options) if options.kind() == "object" else ():
            kind = _MODIFIERS.get(text_of(pair.field("key") or pair))  # `{ skip }` is `{ skip: skip }`
            value = self._value_of(pair.field("value") or pair) if kind else None
            if not (kind and value) or value.text() in ("false", "0"):
                continue
            is_text = string_value(value) is not None
            condition = "" if is_text or value.text() == "true" or kind == "retry" else value.text()
            removal = item_deletion(options if only_child(options) else pair)
            yield Found(kind, pair, value if is_text else None, condition, removal, on)

    def _value_of(self, node: SgNode) -> SgNode:
        """Return what a constant stands for, or else the node itself."""
        is_name = node.kind().endswith("identifier")
        constants = (
            self.all("variable_declarator", matching=rf"^{re.escape(node.text())}\s*=") if is_name else []
        )
        return (len(constants) == 1 and constants[0].field("value")) or node

    def _in_body(self, call: SgNode) -> Iterator[Found]:
        """Yield a mark such as `this.skip()`, `t.skip("why")` or Playwright's `test.skip(condition, "why")`."""
        callee, arguments = text_of(call.field("function")), items_of(call.field("arguments"))
        if callee == "test.describe.configure" and arguments:
            yield from self._in_options(arguments[0], on=None)
        receiver, _, name = callee.rpartition(".")
        kind = "skip" if callee == "pending" else _MODIFIERS.get(name)
        if kind and _OWN_WRAPPER.fullmatch(callee):
            yield Found(kind, call.field("function") or call, on=call)
        elif not kind or name in ("skipIf", "runIf", "only") or not self._is_of_runner(receiver, name, call):
            return
        elif kind != "retry":
            has_reason = len(arguments) > 1 or (arguments and "string" in arguments[0].kind())
            reason = arguments.pop() if has_reason else None
            condition = "" if not arguments or arguments[0].text() == "true" else arguments[0].text()
            yield Found(kind, call, reason, condition, self.statement_deletion(call))
        elif arguments and arguments[0].text() != "0":
            yield Found(kind, call)

    def _is_of_runner(self, receiver: str, name: str, call: SgNode) -> bool:
        """Return whether the call is to the runner, and not to a stream or a query that has such a method."""
        if receiver in ("test", "jest"):
            return True
        function = next(
            (node for node in call.ancestors() if node.kind() in _FUNCTIONS and self.always_runs(node)), None
        )
        if not function or name not in ("skip", "retries", "pending"):
            return False
        parameters = re.findall(r"\w+", text_of(function.field("parameters") or function.field("parameter")))
        return receiver == "this" or name == "pending" or (receiver or name) in parameters

    def _chain(self, callee: SgNode | None, *, follows_aliases: bool = True) -> list[_Link]:
        """Return the words that a call starts with, or none if it is no plain chain."""
        match callee.kind() if callee else None:
            case "identifier" if callee and follows_aliases and callee.text() in self._aliases:
                links = self._chain(self._aliases[callee.text()], follows_aliases=False)
                return [link._replace(alias=callee) for link in links]
            case "identifier" if callee:
                return [_Link(callee, [])]
            case "member_expression" if callee and (word := callee.field("property")):
                links = self._chain(callee.field("object"), follows_aliases=follows_aliases)
                return links and [*links, _Link(word, [])]
            case "call_expression" if callee:
                links = self._chain(callee.field("function"), follows_aliases=follows_aliases)
                return links and [
                    *links[:-1],
                    links[-1]._replace(arguments=items_of(callee.field("arguments"))),
                ]
            case "parenthesized_expression" if callee:
                return self._chain(only_child(callee), follows_aliases=follows_aliases)
            case "ternary_expression" if callee:
                test = text_of(callee.field("condition"))
                return [
                    link._replace(condition=condition)
                    for field, condition in (("consequence", test), ("alternative", negated(test)))
                    for link in self._chain(callee.field(field), follows_aliases=False)
                ]
        return []

    @cached_property
    def _aliases(self) -> dict[str, SgNode | None]:
        """Return the constants such as `const unixTest = isWindows ? test.skip : test`."""
        pattern = r"^\w+\s*=[^{;]*\b((it|test|describe)\.(skip|runIf)|x(it|describe)\b)[^{;]*$"
        found = self.all("variable_declarator", matching=pattern)
        return {text_of(each.field("name")): each.field("value") for each in found}


class TypeScript(JavaScript):
    grammar, suffixes = "typescript", (".ts", ".mts", ".cts")


def _is_titled(arguments: list[SgNode]) -> bool:
    """Return whether they are a title and a body, unlike Playwright's `test.skip(condition, "why")`."""
    has_body = any(each.kind() in _FUNCTIONS for each in arguments[1:])
    return has_body or ("string" in arguments[0].kind() and "string" not in arguments[1].kind())


def _is_about_another(words: list[str]) -> bool:
    return words[-1] in ("step", "configure", "use", "extend") or words[-1].startswith(("before", "after"))


def _title(node: SgNode, *, has_rows: bool) -> str:
    text = string_value(node)
    if text is None:
        return unknown(node.text())
    if node.kind() == "template_string":
        text = _INTERPOLATION.sub(lambda part: unknown(part[1]), text)
    return _PLACEHOLDER.sub(lambda part: unknown(part[0]), text) if has_rows else text

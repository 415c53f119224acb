"""pytest and unittest, and a project's own decorators such as `skipIfRocm`."""

import re
from collections.abc import Iterator
from functools import cached_property

from ast_grep_py import SgNode

from sitegen.marks.reader import (
    Declaration,
    Found,
    Reader,
    all_of,
    item_deletion,
    items_of,
    negated,
    replacement,
    strings_in,
    text_of,
)
from sitegen.model import Edit, MarkKind

# By how the name starts.
_DECORATORS: dict[str, MarkKind] = {
    "skip": "skip",
    "xfail": "expected-failure",
    "expectedFailure": "expected-failure",
    "flaky": "retry",
}
_CALLS: dict[str, MarkKind] = {
    "pytest.skip": "skip",
    "pytest.importorskip": "skip",
    "pytest.xfail": "expected-failure",
    "self.skipTest": "skip",
    "SkipTest": "skip",
}
_OF_A_FRAMEWORK = re.compile(r"(?:^|\.)(?:mark\.(?:skip|skipif|xfail|flaky)|unittest\.skip(?:If|Unless)?)$")
_SET_UP = re.compile(r"(?:async)?set_?up(?:_?(?:class|module|method|function))?", re.IGNORECASE)


class Python(Reader):
    grammar, suffixes, runner = "python", (".py",), "pytest"
    words = ("skip", "SkipTest", "xfail", "flaky", "expectedFailure")
    hint = re.compile(r"[@.](?:skip|xfail|flaky|expectedFailure|importorskip)|SkipTest|pytest import")
    declaration_kinds = ("class_definition", "function_definition")
    function_kinds = ("function_definition", "lambda")
    constant_kinds = ("assignment",)
    has_classes = True

    def declaration(self, node: SgNode) -> Declaration | None:
        name, is_class = text_of(node.field("name")), node.kind() == "class_definition"
        outer = [each for each in node.ancestors() if each.kind() in self.declaration_kinds]
        functions = [each for each in outer if each.kind() == "function_definition"]
        # A function may make a class of tests, but what a test defines is none.
        is_local = any(text_of(each.field("name")).startswith("test") for each in functions)
        is_local |= bool(functions) and not is_class and outer[0] == functions[0]
        if is_local or not (is_class or name.startswith("test")) or _is_fixture(node):
            return None
        return Declaration(name, is_test=not is_class)

    def always_runs(self, function: SgNode) -> bool:
        is_automatic = _is_fixture(function) and "autouse=True" in _decorators_of(function)
        return is_automatic or bool(_SET_UP.fullmatch(text_of(function.field("name"))))

    def found(self) -> Iterator[Found]:
        for name in self.all(
            "identifier", matching="^(skip|SkipTest|xfail|flaky|expectedFailure|importorskip)"
        ):
            dotted, word = _outer(name, "attribute", "attribute") or name, name.text()
            if member := _outer(dotted, "attribute", "object"):  # a project's own, such as `skip.if_pypy`
                dotted, word = member, f"{word}.{text_of(member.field('attribute'))}"
            mark = _outer(dotted, "call", "function") or dotted
            parent = mark.parent()
            if not parent or dotted.text() in self._aliases:
                continue
            if parent.kind() == "decorator" or _OF_A_FRAMEWORK.search(dotted.text()):
                yield from self._decorating(word, mark, is_sure=bool(_OF_A_FRAMEWORK.search(dotted.text())))
            elif mark != dotted or parent.kind() == "raise_statement":
                yield from self._called(dotted.text(), mark)

    def _called(self, dotted: str, call: SgNode) -> Iterator[Found]:
        if f"pytest.{dotted}" in _CALLS and dotted in self._from_pytest:
            dotted = f"pytest.{dotted}"
        if not (kind := _CALLS.get(dotted) or _CALLS.get(dotted.rpartition(".")[2])):
            return
        positional, named = _arguments(call)
        if dotted == "pytest.importorskip":
            module = "".join(strings_in(positional[0])) or positional[0].text() if positional else "a module"
            yield Found(kind, call, named.get("reason"), f"{module} is not installed", needs_no_reason=True)
        else:
            reason = named.get("reason") or next(iter(positional), None)
            yield Found(kind, call, reason, removal=self.statement_deletion(call))

    def _decorating(self, name: str, mark: SgNode, *, is_sure: bool) -> Iterator[Found]:
        """Yield the mark wherever it is applied. One that `is_sure` is a mark even if no test is in sight."""
        kinds = (kind for start, kind in _DECORATORS.items() if name.startswith(start))
        if not (kind := next(kinds, None)):
            return
        found = Found(kind, mark, *_reason_and_condition(name, mark))
        assignment = _outer(mark, "assignment", "right")
        alias = text_of(assignment.field("left")) if assignment else ""
        uses = []
        if alias.isidentifier() and alias != "pytestmark" and assignment:
            uses = [
                use for use in self.all("identifier", matching=f"^{alias}$") if use.parent() != assignment
            ]
        applied = [each for use in uses or [mark] if (each := self._applied(found._replace(node=use)))]
        yield from applied
        if is_sure and not applied:
            in_test = any((outer := self.declared(node)) and outer.is_test for node in mark.ancestors())
            yield found if in_test else found._replace(condition=found.condition or "it is applied", on=mark)

    def _applied(self, found: Found) -> Found | None:
        for node in found.node.ancestors():
            if node.kind() == "decorator":
                whole = node.parent()
                definition = whole.field("definition") if whole else None
                if not (definition and self.declaration(definition)):
                    return None
                if found.node.parent() == node:
                    return found._replace(on=definition, removal=self.deletion(node))
                return found._replace(on=definition, condition=all_of("some parameters", found.condition))
            if node.kind() == "assignment" and text_of(node.field("left")) == "pytestmark":
                return found._replace(removal=self._removal_from(node, found.node))
        return None

    def _removal_from(self, assignment: SgNode, mark: SgNode) -> Edit:
        if mark.parent() != assignment:
            return item_deletion(mark)
        statement = assignment.parent() or assignment
        return self.deletion(statement) if statement.next() else replacement(mark, "[]")

    @cached_property
    def _aliases(self) -> set[str]:
        """Return the names that this file gives to marks. Their uses are found from there."""
        assignments = self.all("assignment", matching=r"^\w+\s*=\s*[\w.]*(mark|unittest)\.(skip|xfail|flaky)")
        return {text_of(each.field("left")) for each in assignments}

    @cached_property
    def _from_pytest(self) -> set[str]:
        imports = self.all("import_from_statement", matching="^from pytest ")
        return {name for each in imports for name in re.findall(r"\w+", each.text())}


def _reason_and_condition(name: str, mark: SgNode) -> tuple[SgNode | None, str]:
    positional, named = _arguments(mark)
    reason = named.get("reason") or named.get("msg")
    if name in ("skipif", "skipIf", "skipUnless", "xfail", "flaky"):
        test = named.get("condition") or (positional[0] if positional and name != "flaky" else None)
        condition = negated(text_of(test)) if name == "skipUnless" else text_of(test)
        if name != "flaky":
            reason = reason or next(iter(positional[1:]), None)
        return reason, "" if condition == "True" else condition
    reason = reason or next((each for each in reversed(positional) if strings_in(each)), None)
    if name == "skip":
        return reason or next(iter(positional), None), ""
    return reason, "" if name == "expectedFailure" else name


def _arguments(call: SgNode) -> tuple[list[SgNode], dict[str, SgNode | None]]:
    items = items_of(call.field("arguments"))
    named = {
        text_of(each.field("name")): each.field("value")
        for each in items
        if each.kind() == "keyword_argument"
    }
    return [each for each in items if each.kind() != "keyword_argument"], named


def _outer(node: SgNode, kind: str, field: str) -> SgNode | None:
    """Return the parent, if it is of this kind and has the node in this field."""
    parent = node.parent()
    return parent if parent and parent.kind() == kind and parent.field(field) == node else None


def _decorators_of(definition: SgNode) -> str:
    whole = _outer(definition, "decorated_definition", "definition")
    return (
        "".join(each.text() for each in whole.named_children() if each.kind() == "decorator") if whole else ""
    )


def _is_fixture(definition: SgNode) -> bool:
    return bool(re.search(r"@(?:\w+\.)?fixture\b", _decorators_of(definition)))

"""Java, Kotlin and C#, where a test is an annotated method: JUnit, TestNG, xUnit.net, NUnit and MSTest."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar

from ast_grep_py import SgNode

from sitegen.marks.reader import (
    Declaration,
    Found,
    Reader,
    child,
    item_deletion,
    items_of,
    negated,
    only_child,
    string_value,
    strings_in,
    text_of,
)
from sitegen.model import Edit, MarkKind

_ANNOTATIONS: dict[str, MarkKind] = {
    "Disabled|Ignore|AwaitsFix|Explicit": "skip",
    r"(?:Dis|En)abled(?:On|If|For|In|Until)\w*": "conditional",
    "ExpectedToFail|PendingFeature": "expected-failure",
    r"Retry(?:ingTest|Fact|Theory)?|RepeatedIfExceptionsTest|Flaky(?:Test)?": "retry",
}
# Settings of a test's own annotation, as in `[Fact(Skip = "why")]` and `@Test(enabled = false)`.
_SETTINGS: dict[str, MarkKind] = {
    r"(?:Skip|Ignore)\s*[=:](?!\s*(?:null|false)\b).*|enabled\s*=\s*false": "skip",
    r"retryAnalyzer\s*=.*": "retry",
}
_WHEN = re.compile(r"Skip(?:When|Unless)\s*=")
_TEST = re.compile(
    r"\w*Test|\w*(?:Fact|Theory)(?:[A-Z]\w*)?|Test(?:Method|Case\w*|Factory|Template)|DataTestMethod"
)
_SET_UP = re.compile(r"Before(?:Each|All|Class|Method|Test)?|(?:OneTime)?SetUp|(?:Test|Class)Initialize")
_CALLS = (
    r"^((\w+\.)*Assum\w+\.|Assert\.|Skip\.)?"
    r"(assume(True|False|That|NotNull|NoException)|abort|Skip(When|Unless)?|Ignore|Inconclusive|That)\(|^Skip\.\w+\("
)
_IS_SKIP = re.compile(
    r"(?:\w+\.)*assume\w+|(?:\w+\.)*Assum\w+\.\w+|Assert\.(?:Skip\w*|Ignore|Inconclusive)|Skip\.\w+"
)
_IF_TRUE = ("assumeFalse", "SkipWhen", "If")
_ALWAYS = ("abort", "Skip", "Ignore", "Inconclusive")
_THROWN = r"^(new )?(\w+\.)*(Skip(Test)?|AssumptionViolated|TestAborted|Ignore)Exception\("


class Java(Reader):
    grammar = "java"
    suffixes: ClassVar[tuple[str, ...]] = (".java",)
    runner = "jvm"
    words: ClassVar[tuple[str, ...]] = ("junit", "testng", "kotlin.test", "@Test")
    hint = re.compile(
        r"[@.](?:(?:Dis|En)abled|Ignore|AwaitsFix|ExpectedToFail|Retry|RepeatedIf|Flaky)|[aA]ssum[ep]|enabled *="
        r"|retryAnalyzer|(?:Skip|TestAborted)Exception"
    )
    declaration_kinds: ClassVar[tuple[str, ...]] = (
        "class_declaration",
        "interface_declaration",
        "method_declaration",
    )
    function_kinds: ClassVar[tuple[str, ...]] = (
        "method_declaration",
        "lambda_expression",
        "constructor_declaration",
    )
    comment_kinds: ClassVar[tuple[str, ...]] = ("line_comment", "block_comment")
    constant_kinds: ClassVar[tuple[str, ...]] = ("variable_declarator",)
    has_classes = True
    annotation_kinds: ClassVar[tuple[str, ...]] = ("annotation", "marker_annotation")
    call_kinds: ClassVar[tuple[str, ...]] = ("method_invocation", "object_creation_expression")

    def package(self) -> tuple[str, ...]:
        return (self._package,)

    @cached_property
    def _package(self) -> str:
        header = child(self.root, "package_declaration", "package_header")
        return text_of(child(header, "scoped_identifier", "identifier")).replace("`", "")

    def declaration(self, node: SgNode) -> Declaration | None:
        name = text_of(node.field("name") or child(node, "simple_identifier", "type_identifier")).strip("`")
        if node.kind() not in self.function_kinds:
            return Declaration(name, is_test=False)
        annotations = {_name_of(each): each for each in self._annotations_on(node)}
        # A method that overrides a test may say no more than `@Disabled`.
        is_annotated = any(_TEST.fullmatch(each) or _kind_in(_ANNOTATIONS, each) for each in annotations)
        if not (is_annotated or (name.startswith("test") and "TestCase" in self.text)):
            return None
        shown = strings_in(annotations["DisplayName"])[:1] if "DisplayName" in annotations else []
        return Declaration(name, is_test=True, aliases=(*shown, *self._signatures(name, node)))

    def _signatures(self, name: str, method: SgNode) -> list[str]:
        """Return what JUnit 5 calls the method. JUnit 4 and TestNG add nothing to its name."""
        if re.search(r"import org\.(?:junit\.Test|testng)", self.text):
            return []
        parameters = items_of(child(method, "formal_parameters", "function_value_parameters"))
        types = (
            text_of(each.field("type") or child(each, "user_type", "nullable_type")) for each in parameters
        )
        simple = (re.sub(r"<.*>|\w+\.|\?", "", each) for each in types if each)
        return [f"{name}({', '.join(simple)})"]

    def always_runs(self, function: SgNode) -> bool:
        is_set_up = any(_SET_UP.fullmatch(_name_of(each)) for each in self._annotations_on(function))
        is_xunits = (
            function.kind() == "constructor_declaration"
            or text_of(function.field("name")) == "InitializeAsync"
        )
        return is_set_up or is_xunits

    def found(self) -> Iterator[Found]:
        for annotation in self.all(*self.annotation_kinds):
            on = annotation.ancestors()[1]
            if self.declared(on):
                yield from self._in_annotation(annotation, on)
        for call in self.all(*self.call_kinds, matching=f"{_CALLS}|{_THROWN}"):
            yield from self._called(call)

    def _in_annotation(self, annotation: SgNode, on: SgNode) -> Iterator[Found]:
        name, arguments = _name_of(annotation), self._arguments_of(annotation)
        if kind := _kind_in(_ANNOTATIONS, name):
            reasons = (each for each in arguments if kind != "conditional" or "eason" in each.text())
            reason = next((each for each in reasons if kind == "skip" or strings_in(each)), None)
            others = ", ".join(each.text() for each in arguments if each != reason)
            condition = f"{name}({others})" if kind == "conditional" else ""
            yield Found(kind, annotation, reason, condition, self._removal(annotation), on)
            return
        is_row = name in ("InlineData", "TestCase", "DataRow", "MemberData")
        for setting in arguments if is_row or _TEST.fullmatch(name) else ():
            if kind := _kind_in(_SETTINGS, setting.text()):
                when = (each.text() for each in arguments if _WHEN.match(each.text()))
                condition = "some parameters" if is_row else next(when, "")
                reason = setting.named_children()[-1] if setting.text()[0].isupper() else None
                yield Found(kind, setting, reason, condition, item_deletion(setting), on)

    def _called(self, call: SgNode) -> Iterator[Found]:
        callee, arguments = call.text().partition("(")[0], self._arguments_of(call)
        is_thrown = callee.endswith("Exception")
        # In a chain such as `assumeThat(x).isTrue()`, every link starts alike.
        is_link = "(" in text_of(call.field("object") or call.named_children()[0])
        if is_link or not (is_thrown or _IS_SKIP.fullmatch(callee)):
            return
        name = callee.rpartition(".")[2]
        reason = next((each for each in arguments if _is_message(each)), None)
        test = ", ".join(each.text() for each in arguments if each != reason)
        condition = test if name in _IF_TRUE else negated(test)
        if name not in ("assumeTrue", "SkipUnless", "IfNot", *_IF_TRUE):
            condition = f"{callee}({test})" if callee.startswith("Skip.") else f"{name}({test}) does not hold"
        if is_thrown or name in _ALWAYS or condition in ("true", "not false"):
            condition, reason = "", reason or next(iter(arguments[-1:] if name in _ALWAYS else ()), None)
        yield Found("skip", call, reason, condition, self.statement_deletion(call))

    def _annotations_on(self, node: SgNode) -> list[SgNode]:
        holders = (each for each in node.named_children() if each.kind() in ("modifiers", "attribute_list"))
        return [
            each
            for holder in holders
            for each in holder.named_children()
            if each.kind() in self.annotation_kinds
        ]

    def _arguments_of(self, node: SgNode) -> list[SgNode]:
        kinds = "argument_list", "annotation_argument_list", "attribute_argument_list", "value_arguments"
        return items_of(child(child(node, "constructor_invocation", "call_suffix") or node, *kinds))

    def _removal(self, annotation: SgNode) -> Edit:
        return self.deletion(annotation)


class Kotlin(Java):
    grammar, suffixes = "kotlin", (".kt",)
    declaration_kinds = ("class_declaration", "object_declaration", "function_declaration")
    function_kinds = ("function_declaration",)  # a test's body is often a lambda, as in `runTest { }`
    comment_kinds = ("line_comment", "multiline_comment")
    constant_kinds = ("property_declaration",)
    annotation_kinds = ("annotation",)
    call_kinds = ("call_expression",)


class CSharp(Java):
    grammar, suffixes, runner = "csharp", (".cs",), ""
    words = ("Skip", "Ignore", "Explicit", "Retry", "Inconclusive", "Assume.")
    hint = re.compile(r"\[\w*(?:Fact|Theory)|\[Test|Xunit|NUnit|UnitTesting")
    declaration_kinds = ("namespace_declaration", "class_declaration", "method_declaration")
    function_kinds = (
        "method_declaration",
        "lambda_expression",
        "constructor_declaration",
        "local_function_statement",
    )
    comment_kinds = ("comment",)
    annotation_kinds = ("attribute",)
    call_kinds = ("invocation_expression", "object_creation_expression")

    def package(self) -> tuple[str, ...]:
        header = child(self.root, "file_scoped_namespace_declaration")
        return (text_of(header.field("name")),) if header else ()

    def _signatures(self, name: str, method: SgNode) -> list[str]:
        return []

    def _removal(self, annotation: SgNode) -> Edit:
        brackets = annotation.parent() or annotation
        return self.deletion(brackets) if only_child(brackets) else item_deletion(annotation)


def _name_of(annotation: SgNode) -> str:
    return (
        annotation.text().partition("(")[0].lstrip("@").rpartition(".")[2].strip().removesuffix("Attribute")
    )


def _kind_in(table: dict[str, MarkKind], text: str) -> MarkKind | None:
    return next((kind for pattern, kind in table.items() if re.fullmatch(pattern, text, re.DOTALL)), None)


def _is_message(argument: SgNode) -> bool:
    """Return whether it starts with a string, as `"no " + name` and `() -> "why"` do."""
    return string_value(argument) is not None or bool(
        re.match(r'(?:\(\) *-> *)?[$@]*"[^"]*"(?!\.)', argument.text())
    )

"""Go's `testing`, with subtests and testify's suites."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from sitegen.conventions.reasons import SYSTEMS
from sitegen.marks.reader import Declaration, Found, Reader, items_of, string_value, text_of

_TEST = re.compile(r"(?:Test|Fuzz|Benchmark)(?![a-z])\w*")
_SKIP = r"^(\w+(\.T\(\))?|\w+\.t)\.Skip(f|Now)?\("
_OWN_SKIP = r"^(\w+\.)?[Ss]kip[A-Z]\w*\(\w"  # such as skipIfShort(t)


class Go(Reader):
    grammar, suffixes, runner = "go", (".go",), "go"
    words = ("Skip", "skip")
    hint = re.compile(r"\.Skip(?:f|Now)?\(|\b[Ss]kip[A-Z]\w*\(\w{1,2}[,)]")
    declaration_kinds = ("function_declaration", "method_declaration", "call_expression")
    function_kinds = ("function_declaration", "method_declaration", "func_literal")
    constant_kinds = ("const_spec",)

    @classmethod
    def reads(cls, path: str) -> bool:
        return super().reads(path) and not re.search(r"(?:^|/)(?:testdata|_\w*)/", path)

    def platforms(self) -> tuple[str, ...]:
        constraint = re.search(r"(?m)^//go:build (.*)", self.text)
        suffix = re.search(r"_([a-z0-9]+)_test\.go$", self.path)
        if suffix and suffix[1] in SYSTEMS:
            return (SYSTEMS[suffix[1]],)
        names = constraint[1].strip().split(" || ") if constraint else []
        return tuple(sorted({SYSTEMS[name] for name in names})) if set(names) <= SYSTEMS.keys() else ()

    def declaration(self, node: SgNode) -> Declaration | None:
        if node.kind() == "call_expression":
            title = _subtest(node)
            is_in_test = title and any(map(self._function, node.ancestors()))
            return Declaration(re.sub(r"\s", "_", title), is_test=True) if title and is_in_test else None
        return self._function(node)

    def _function(self, node: SgNode) -> Declaration | None:
        name = text_of(node.field("name")) if node.kind() in self.function_kinds else ""
        if not _TEST.fullmatch(name):
            return None
        if receiver := re.findall(r"\w+", text_of(node.field("receiver"))):
            name = f"{self._runner_of(receiver[-1])}/{name}"
        return Declaration(name, is_test=True)

    def _runner_of(self, suite: str) -> str:
        """Return the test that runs one of testify's suites. If it is in another file, go by the usual name."""
        running = self.all("function_declaration", matching=rf"(?s)^func Test.*(new\({suite}\)|&{suite}\{{)")
        return text_of(running[0].field("name")) if running else f"Test{suite[0].upper()}{suite[1:]}"

    def always_runs(self, function: SgNode) -> bool:
        """Return whether it is a subtest's body. One whose name is not spelled out counts as its parent."""
        return function.kind() == "func_literal" and text_of(
            function.ancestors()[1].field("function")
        ).endswith(".Run")

    def found(self) -> Iterator[Found]:
        for call in self.all("call_expression", matching=_SKIP):
            if _is_a_test(text_of(call.field("function")).rpartition(".")[0], call):
                arguments = call.field("arguments")
                reason = arguments if items_of(arguments) else None
                yield Found("skip", call, reason, removal=self.statement_deletion(call))
        for call in self.all("call_expression", matching=_OWN_SKIP):
            if _is_a_test(items_of(call.field("arguments"))[0].text(), call):
                yield Found("skip", call, condition=call.text())


def _subtest(call: SgNode) -> str | None:
    arguments = items_of(call.field("arguments"))
    is_run = len(arguments) == 2 and text_of(call.field("function")).endswith(".Run")
    return string_value(arguments[0]) if is_run else None


def _is_a_test(receiver: str, call: SgNode) -> bool:
    """Return whether it is `testing`'s value. A reader or a decoder has a `Skip` too."""
    parameters = "".join(text_of(node.field("parameters")) for node in call.ancestors())
    is_declared = re.search(rf"\b{re.escape(receiver)}(?:, \w+)* \*?testing\.", parameters)
    return bool(is_declared) or receiver == "t" or receiver.endswith((".T()", ".t"))

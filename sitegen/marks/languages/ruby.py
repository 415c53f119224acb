"""RSpec, Minitest and test-unit."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from sitegen.marks.reader import (
    Declaration,
    Found,
    Reader,
    item_deletion,
    items_of,
    line_of,
    replacement,
    string_value,
    strings_in,
    text_of,
)
from sitegen.model import MarkKind
from sitegen.runners.names import unknown

_TESTS = ("it", "specify", "example", "scenario", "test")
_SUITES = ("describe", "context", "feature")
_SHARED = ("shared_examples", "shared_examples_for", "shared_context")
_PREFIXES: dict[str, MarkKind] = {"x": "skip", "f": "focus"}
# As a call in a test, in place of `it`, or as metadata.
_WORDS: dict[str, MarkKind] = {
    **dict.fromkeys(("skip", "omit"), "skip"),
    **dict.fromkeys(("pending", "pend"), "expected-failure"),
    "focus": "focus",
    "retry": "retry",
}
_CALL = r"^(skip|omit|pending|pend)(_(if|unless|on|for|when)\w*)?$"
_INTERPOLATION = re.compile(r"#\{(.*?)\}", re.DOTALL)


class Ruby(Reader):
    grammar, suffixes = "ruby", (".rb",)
    words = ("skip", "omit", "pend", "focus", "retry", "xit", "fit", "xspecify", "xexample", "xscenario",
             "describe", "context")  # fmt: skip
    hint = re.compile(
        r"\b(?:skip|omit|pend(?:ing)?|focus|[xf](?:it|specify|example|scenario|describe|context|feature))(?:\b|_)|retry:"
    )
    declaration_kinds = ("call", "class", "module", "method")
    function_kinds = ("method", "singleton_method", "lambda", "do_block", "block")
    constant_kinds = ("assignment",)

    @classmethod
    def reads(cls, path: str) -> bool:
        return super().reads(path) and bool(re.search(r"(?:^|[/_])(?:tests?|specs?)[/_.]", path))

    def declaration(self, node: SgNode) -> Declaration | None:
        if node.kind() != "call":
            name, is_method = text_of(node.field("name")), node.kind() == "method"
            is_in_spec = self.path.endswith("_spec.rb")  # where a module adds nothing to a name
            return (
                None
                if is_in_spec or (is_method and not name.startswith("test"))
                else Declaration(name, is_method)
            )
        word = text_of(node.field("method"))
        if not node.field("block") or text_of(node.field("receiver")) not in ("", "RSpec"):
            return None
        base = _without_prefix(word)
        if base in _SHARED:
            return Declaration(unknown(f"with {_title(node)}"), is_test=False)
        is_test = base in _TESTS or (word in ("skip", "pending", "focus") and not self._is_in_test(node))
        if not (is_test or base in _SUITES):
            return None
        title = _title(node)
        return Declaration("test_" + re.sub(r"\s+", "_", title) if word == "test" else title, is_test)

    def _is_in_test(self, node: SgNode) -> bool:
        return any(declaration.is_test for declaration in filter(None, map(self.declared, node.ancestors())))

    def always_runs(self, function: SgNode) -> bool:
        if function.kind() == "method":
            return text_of(function.field("name")) == "setup"
        call = function.ancestors()[0]
        is_hook = text_of(call.field("method")) in ("before", "setup", "around")
        return is_hook or bool(self.declared(call)) or self._is_in_test(function)

    def found(self) -> Iterator[Found]:
        starts = "|".join((*_TESTS, *_SUITES, *_WORDS))
        for call in self.all("call", matching=rf"^(RSpec\.)?[xf]?({starts})\b"):
            if self.declaration(call):
                yield from self._on_declaration(call)
        for word in self.all("identifier", matching=_CALL):
            yield from self._called(word)

    def _on_declaration(self, call: SgNode) -> Iterator[Found]:
        word = call.field("method") or call
        name = word.text()
        if name in _WORDS:
            yield Found(_WORDS[name], word, removal=replacement(word, "it"), on=call)
        elif name != _without_prefix(name):
            yield Found(_PREFIXES[name[0]], word, removal=replacement(word, name[1:]), on=call)
        for item in items_of(call.field("arguments")):
            key, value = item.field("key") or item, item.field("value")
            kind = _WORDS.get(key.text().strip(":")) if key.kind().endswith("symbol") else None
            if kind and text_of(value) not in ("false", "nil") and (value or item.prev()):
                is_text = bool(value) and "string" in (value or item).kind()
                condition = "" if is_text or kind == "retry" or text_of(value) == "true" else text_of(value)
                yield Found(kind, item, value if is_text else None, condition, item_deletion(item), call)

    def _called(self, word: SgNode) -> Iterator[Found]:
        parent = word.ancestors()[0]
        call = parent if parent.kind() == "call" and parent.field("method") == word else word
        holder = call.ancestors()[0]
        is_statement = re.search(r"body|^then$|^else$|_modifier$|^binary$|^begin$|^program$", holder.kind())
        if (
            not is_statement
            or call == holder.field("condition")
            or call.field("receiver")
            or self.declared(call)
        ):
            return
        owners = holder.ancestors()[1:2] if "body" in holder.kind() else []  # damaged source may have none
        suite = self.declared(owners[0]) if owners else None
        if suite and not suite.is_test:  # an example that is yet to be written
            return
        name, arguments = word.text(), call.field("arguments")
        condition = call.text() if "_" in name else ""  # a project's own, such as `skip_if :jruby`
        if holder.kind() == "binary":  # `ready or skip`
            if call != holder.field("right") or text_of(holder.field("operator")) not in (
                "or",
                "and",
                "||",
                "&&",
            ):
                return
            condition = holder.text().removesuffix(call.text())
        reason = next(iter(items_of(arguments)), None) if "_" not in name else None
        yield Found(_WORDS[name.partition("_")[0]], call, reason, condition, self.statement_deletion(call))


def _without_prefix(word: str) -> str:
    return word[1:] if word[:1] in _PREFIXES and word[1:] in (*_TESTS, *_SUITES) else word


def _title(call: SgNode) -> str:
    """Return a test's or a suite's description. RSpec makes one up for a test that has none."""
    arguments = items_of(call.field("arguments"))
    parts = arguments[:1] + [each for each in arguments[1:2] if each.kind() == "string"]
    titles = []
    for part in parts:
        if (text := string_value(part)) is not None:
            titles.append(_INTERPOLATION.sub(lambda inner: unknown(inner[1]), text))
        elif part.kind() == "chained_string":
            titles.append("".join(strings_in(part)))
        elif part.kind() in ("constant", "scope_resolution"):
            titles.append(part.text().removeprefix("::"))
        elif part.kind() != "pair":
            titles.append(unknown(part.text()))
    return " ".join(titles) or unknown(f"line {line_of(call)}")

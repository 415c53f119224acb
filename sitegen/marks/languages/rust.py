"""Rust's `#[ignore]`."""

import re
from collections.abc import Iterator
from itertools import takewhile

from ast_grep_py import SgNode, SgRoot

from sitegen.marks.reader import Declaration, Found, Reader, span, text_of

_TEST = re.compile(r"#\[(?:cfg_attr\(.*,\s*)?(?:\w+::)*(?:\w*test\w*|bench)\b", re.DOTALL)
_IGNORE = r"(?s)^#?\[(cfg_attr\(.*,\s*)?ignore\b"
_WHEN = re.compile(r"\[cfg_attr\(\s*(?P<condition>.*?),\s*ignore\b", re.DOTALL)
_STAND_IN = "__"


class Rust(Reader):
    grammar, suffixes, runner = "rust", (".rs",), "cargo"
    words = ("ignore",)
    hint = re.compile(r"[\[,]\s*ignore\b")
    declaration_kinds = ("mod_item", "function_item")
    function_kinds = ("function_item",)
    comment_kinds = ("line_comment", "block_comment")

    def __init__(self, path: str, text: str) -> None:
        super().__init__(path, text)
        self._unreadable_line = super().unreadable_line()
        # To a parser, the tests inside `cfg_unix! { … }` are mere tokens. A module of the same length shows them.
        for macro in self.all("macro_invocation", matching=r"(?s)^[\w:]{5,}! *\{.*#\[[^\]]*\bignore\b"):
            start = span(macro)[0]
            brace = text.index("{", start)
            text = text[:start] + f"mod {_STAND_IN}".ljust(brace - start) + text[brace:]
        if text != self.text:
            self.root = SgRoot(text, self.grammar).root()

    def unreadable_line(self) -> int | None:
        return self._unreadable_line

    def declaration(self, node: SgNode) -> Declaration | None:
        name = text_of(node.field("name"))
        if node.kind() == "mod_item":
            return None if name == _STAND_IN else Declaration(name, is_test=False)
        is_test = any(_TEST.match(each.text()) for each in self._attributes_before(node))
        return Declaration(name.removeprefix("r#"), is_test=True) if is_test else None

    def found(self) -> Iterator[Found]:
        # Among a macro's arguments it is only tokens, and its test is unknown.
        for attribute in self.all("attribute_item", "token_tree", matching=_IGNORE):
            item = next((node for node in attribute.next_all() if not self._is_before_item(node)), None)
            is_in_macro = text_of(attribute.prev()) == "#"
            if not (is_in_macro or (item and item.kind() == "function_item")):
                continue
            when, reason = _WHEN.search(attribute.text()), None
            if re.search(r"\bignore\s*=", attribute.text()):
                reason = next(
                    reversed(self.all("string_literal", "raw_string_literal", under=attribute)), None
                )
            on = attribute if is_in_macro else item
            yield Found(
                "skip", attribute, reason, when["condition"] if when else "", self.deletion(attribute), on
            )

    def _attributes_before(self, item: SgNode) -> Iterator[SgNode]:
        return takewhile(self._is_before_item, item.prev_all())

    def _is_before_item(self, node: SgNode) -> bool:
        return node.kind() in ("attribute_item", *self.comment_kinds)

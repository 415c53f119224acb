"""GoogleTest."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from sitegen.marks.reader import Declaration, Found, Reader, line_of, replacement, text_of

_DISABLED = "DISABLED_"
_HEADER = re.compile(r"\w*TEST(?:_[FP])?\s*\(\s*(?P<suite>\w+)\s*,\s*(?P<name>\w+)\s*\)")


class Cpp(Reader):
    grammar, suffixes, runner = "cpp", (".cc", ".cpp", ".cxx", ".cu", ".mm"), "gtest"
    words = (_DISABLED, "GTEST_SKIP")
    hint = re.compile("TEST")
    declaration_kinds = ("function_definition",)
    function_kinds = ("function_definition", "lambda_expression")

    def unreadable_line(self) -> int | None:
        """Return the line of a mark that was not understood. Macros leave errors elsewhere in most files."""
        understood = {line_of(found.node) for found in self.found()}
        in_errors = (
            word for word in self._words() if any(node.kind() == "ERROR" for node in word.ancestors())
        )
        return next((line for line in map(line_of, in_errors) if line not in understood), None)

    def declaration(self, node: SgNode) -> Declaration | None:
        header = _HEADER.fullmatch(text_of(node.field("declarator")))
        return Declaration(f"{header['suite']}.{header['name']}", is_test=True) if header else None

    def found(self) -> Iterator[Found]:
        for word in self._words():
            if word.text().startswith(_DISABLED):
                header = next(
                    (node for node in word.ancestors() if node.kind() == "function_declarator"), None
                )
                test = header.parent() if header else None
                if test and self.declared(test):
                    yield Found(
                        "skip", word, removal=replacement(word, word.text().removeprefix(_DISABLED)), on=test
                    )
            elif statement := next(
                (node for node in word.ancestors() if node.kind() == "expression_statement"), None
            ):
                reason = statement if '"' in statement.text() else None
                yield Found("skip", statement, reason, removal=self.statement_deletion(statement))
        yield from self._by_macro()

    def _words(self) -> list[SgNode]:
        return self.all("identifier", "type_identifier", matching=f"^({_DISABLED}|\\w*GTEST_SKIP_?$)")

    def _by_macro(self) -> Iterator[Found]:
        """Yield each `#define MAYBE_Adds DISABLED_Adds`, which is how a test is disabled in some builds only."""
        for macro in self.all("preproc_def", matching=rf"(?s)^#\s*define \w+[\s\\]+{_DISABLED}"):
            name, outer = text_of(macro.field("name")), macro.ancestors()[0]
            condition = outer.text().partition("\n")[0].strip() if outer.kind().startswith("preproc") else ""
            for test in self.all("function_definition", matching=rf"^\w+\s*\([\w\s,]*\b{name}\b"):
                yield Found("skip", macro.field("name") or macro, None, condition, on=test)

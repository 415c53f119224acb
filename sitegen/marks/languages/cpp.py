"""GoogleTest."""

import re
from collections.abc import Iterator
from functools import cached_property

from ast_grep_py import SgNode

from sitegen.marks.reader import Declaration, Found, Reader, line_of, replacement, span, text_of
from sitegen.model import Mark

_DISABLED = "DISABLED_"
_HEADER = re.compile(r"\w*TEST(?:_[FP])?\s*\(\s*(?P<suite>\w+)\s*,\s*(?P<name>\w+)\s*\)")
_START = re.compile(r"(?m)^(?P<indent> *)(?:\w*TEST(?:_[FP])?|void SetUp) *\(")


class Cpp(Reader):
    grammar, suffixes, runner = "cpp", (".cc", ".cpp", ".cxx", ".cu", ".mm"), "gtest"
    words = (_DISABLED, "GTEST_SKIP")
    hint = re.compile("TEST")
    declaration_kinds = ("function_definition",)
    function_kinds = ("function_definition", "lambda_expression")

    def marks(self) -> list[Mark]:
        return self._marks

    def unreadable_line(self) -> int | None:
        """Return the line of a mark that was not understood. Macros leave errors elsewhere in most files."""
        understood = {mark.line for mark in self._marks}
        in_errors = (
            word for word in self._words() if any(node.kind() == "ERROR" for node in word.ancestors())
        )
        return next((line for line in map(line_of, in_errors) if line not in understood), None)

    @cached_property
    def _marks(self) -> list[Mark]:
        """Return the marks. A macro can confuse the parser for pages, so any left over are read again alone."""
        marks = super().marks()
        placed = {mark.line for mark in marks if mark.tests}
        for word in self._words():
            if line_of(word) not in placed and (alone := self._function_alone(word)):
                found = [mark for mark in Reader.marks(Cpp(self.path, alone)) if mark.line == line_of(word)]
                marks = [mark for mark in marks if not (found and mark.line == line_of(word))] + found
        return sorted(marks, key=lambda mark: mark.line)

    def _function_alone(self, word: SgNode) -> str:
        """Return the file with spaces in place of all but the function around the word."""
        start, end = span(word)
        if not (starts := list(_START.finditer(self.text, 0, start))):
            return ""
        first = starts[-1]
        last = re.compile(rf"(?m)^{first['indent']}}}").search(self.text, first.end())
        before = re.sub(r"[^\n]", " ", self.text[: first.start()])
        header = _HEADER.match(self.text, first.end("indent"))
        if header and end < header.end():
            return before + self.text[first.start() : header.end()] + " {}"
        return before + self.text[first.start() : last.end()] if last and end < last.end() else ""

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

"""What the languages share. Each says which nodes are marks and which are tests; this works out the rest."""

import re
import textwrap
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import ClassVar, NamedTuple

from ast_grep_py import SgNode, SgRoot
from msgspec import structs

from sitegen.conventions.body import cited_issue
from sitegen.conventions.reasons import platforms_in
from sitegen.core.tests import WHOLE_SUITE
from sitegen.model import SAYS_BROKEN, Citation, Edit, Mark, MarkKind
from sitegen.redaction import redact
from sitegen.runners.base import literally
from sitegen.runners.names import SourceTest, made_by
from sitegen.text import shorten

_MOST_LINES = 10
_MAX_TEXT = 300
_STRING = re.compile(r"""[\w@$]{0,3}#*("{3}|'{3}|["'`])(?P<text>.*)\1#*""", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_ESCAPE = re.compile(r"""\\([ntr\n\\"'`])""")
_COMMENT_SIGNS = re.compile(r"(?m)^\s*(?://+|#+(?!\d)|/?\*+)|\*+/\s*$")
# Documentation is about the test, and a directive is for a linter.
_NO_REASON = re.compile(
    r"/\*\*|///|\W+(?:eslint|oxlint|biome|prettier|@ts-|noqa|type:|pylint|pragma|nolint|NOLINT|rubocop|fmt:)"
)
_ABOUT_SKIPPING = re.compile(rf"(?i:skip|disabl|todo|fixme)|{SAYS_BROKEN.pattern}")
_EMAIL = re.compile(r"[\w.+-]{1,64}@[\w-]{1,64}(?:\.[\w-]{1,64})*\.[A-Za-z]{2,24}\b")
# Kinds of node, in any grammar, whose code may not run.
_BRANCH = re.compile(
    r"(?:if|elif|elsif|unless|case|when|switch|match|select|while)(?:_\w+)?"
    r"|(?:\w+_)?(?:case|switch)_statement|(?:except|catch)_(?:clause|block)|rescue(?:_modifier)?"
    r"|conditional(?:_expression)?|(?:ternary|elvis)_expression|preproc_(?:if|ifdef|elif)"
)
_NEGATIVE = ("unless", "unless_modifier")


class Declaration(NamedTuple):
    """A test, or a suite of them."""

    title: str
    is_test: bool
    aliases: tuple[str, ...] = ()  # what reports may call it in place of its title


class Found(NamedTuple):
    """A mark as a language sees it."""

    kind: MarkKind
    node: SgNode
    reason: SgNode | None = None  # an expression
    condition: str = ""  # its own, beside the branches around it
    removal: Edit | None = None
    on: SgNode | None = None  # the declaration that it belongs to, if it is not inside that
    needs_no_reason: bool = False  # so a comment above it is about something else


class Reader:
    """Reads one file."""

    grammar: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]]
    words: ClassVar[tuple[str, ...]]  # a file without any of these has no marks, and is not parsed
    hint: ClassVar[re.Pattern[str]]  # nor is one without this, which is slower to look for
    declaration_kinds: ClassVar[tuple[str, ...]]
    function_kinds: ClassVar[tuple[str, ...]]
    comment_kinds: ClassVar[tuple[str, ...]] = ("comment",)
    constant_kinds: ClassVar[tuple[str, ...]] = ()
    has_classes: ClassVar[bool] = False  # so one name can stand for all tests of a suite
    # They stand apart from their test, as `test.skipIf(…)(…)` does not.
    has_annotations: ClassVar[bool] = True
    runner = ""

    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text
        self.root = SgRoot(text, self.grammar).root()

    # For each language to say

    @classmethod
    def reads(cls, path: str) -> bool:
        return path.endswith(cls.suffixes)

    def found(self) -> Iterator[Found]:
        raise NotImplementedError

    def declaration(self, node: SgNode) -> Declaration | None:
        """Return what a node of `declaration_kinds` declares."""
        raise NotImplementedError

    def always_runs(self, function: SgNode) -> bool:
        """Return whether a function runs whenever the test or suite around it does, as a set-up does."""
        return False

    def package(self) -> tuple[str, ...]:
        """Return the titles that come before those of the file's declarations."""
        return ()

    def platforms(self) -> tuple[str, ...]:
        """Return those that the file is built for, or none if that is all."""
        return ()

    # The same in all

    def marks(self) -> list[Mark]:
        return sorted(map(self._mark, self.found()), key=lambda mark: mark.line)

    def unreadable_line(self) -> int | None:
        """Return the first line that could not be parsed."""
        # The parser makes up an empty node for a token that is missing.
        error = self.root.find(any=[{"kind": "ERROR"}, {"regex": "^$", "follows": {"regex": ""}}])
        return line_of(error) if error else None

    def all(self, *kinds: str, matching: str = "", under: SgNode | None = None) -> list[SgNode]:
        # The pattern is compiled for each call, and Unicode's classes make that many times slower.
        in_ascii = matching.replace(r"\w", "[[:word:]]").replace(r"\b", r"(?-u:\b)")
        return (under or self.root).find_all(any=[{"kind": kind} for kind in kinds], regex=in_ascii)

    def declared(self, node: SgNode) -> Declaration | None:
        return self.declaration(node) if node.kind() in self.declaration_kinds else None

    def helper_call(self, node: SgNode) -> str:
        """Return a call around a test, such as `when("empty")`, if its function may put the test in a suite."""
        return ""

    def deletion(self, node: SgNode) -> Edit:
        """Return the edit that deletes a node, with its lines if it has them to itself."""
        start, end = span(node)
        line_start = self.text.rfind("\n", 0, start) + 1
        line_end = self.text.find("\n", end) + 1 or len(self.text)
        before, after = self.text[line_start:start], self.text[end:line_end].strip()
        if not before.strip() and (not after or after.startswith(("# ", "//"))):
            return Edit(line_start, line_end, "")
        return Edit(start, end, "")

    def statement_deletion(self, call: SgNode) -> Edit | None:
        """Return the edit that deletes a call, unless the test would then pass for having nothing left to do."""
        parent = call.parent()
        statement = parent if parent and parent.kind().endswith("_statement") and only_child(parent) else call
        after = (node for node in statement.next_all() if node.is_named())
        following = next((node for node in after if node.kind() not in self.comment_kinds), None)
        if not following or following.text().rstrip(";") in ("return", "pass"):
            return None
        return self.deletion(statement)

    def _mark(self, found: Found) -> Mark:
        owner, branches = self._owner(found)
        condition = all_of(*(condition for _, condition in reversed(branches)), found.condition)
        first_line = min([line_of(found.node), *(line_of(node) for node, _ in branches[:1])])
        declaration = self.declared(owner) if owner else None
        starts_test = not self.has_annotations if found.on else bool(declaration and declaration.is_test)
        may_be_the_tests = starts_test and bool(condition)
        comments = []
        if not found.needs_no_reason:
            comments = self._comments_on(found.node, first_line, may_be_the_tests=may_be_the_tests)
        reason = self._words_in(found.reason) if found.reason else ""
        kind = "conditional" if found.kind == "skip" and condition else found.kind
        mark = Mark(
            kind=kind,
            path=self.path,
            line=line_of(found.node),
            source=_publishable(self._excerpt(found.node, first_line)),
            reason=shorten(_publishable(" ".join((reason or " ".join(comments)).split())), _MAX_TEXT),
            condition=shorten(_publishable(" ".join(condition.split()).replace("( ", "(")), _MAX_TEXT // 2),
            platforms=platforms_in(condition) if condition else self.platforms(),
            citation=_cited([reason, *comments]),
            subject=self._titles(owner) if owner else (),
            removal=found.removal if kind == "skip" else None,
        )
        return structs.replace(mark, tests=tuple(self._tests(owner, mark))) if owner else mark

    def _owner(self, found: Found) -> tuple[SgNode | None, list[tuple[SgNode, str]]]:
        """Return the test, suite or file that a mark is for, and the conditions on the way there.

        A mark in a helper has no owner, since any test may call that.
        """
        if found.on:
            return found.on, []
        branches: list[tuple[SgNode, str]] = []
        inner, helper = found.node, None
        for node in found.node.ancestors():
            declaration = self.declared(node)
            if declaration and declaration.is_test:
                return node, branches
            if declaration or node == self.root:
                return None if helper else node, branches
            if condition := _condition(node, inner):
                branches.append((node, condition))
            elif not (branches or found.condition) and any(map(_may_return, inner.prev_all())):
                branches.append((found.node, "the test has not returned before"))
            elif node.kind() in self.function_kinds and not self.always_runs(node):
                helper, name = node, node.field("name")
                branches.append(
                    (found.node, f"{name.text()} is called" if name else "its function is called")
                )
            inner = node
        return None, branches

    def _tests(self, owner: SgNode, mark: Mark) -> Iterable[SourceTest]:
        declaration = self.declared(owner)
        if declaration and declaration.is_test:
            return [self._test(owner)]
        if not declaration and owner != self.root:
            return []
        whole = SourceTest(self.path, (*self._titles(owner), WHOLE_SUITE), self.runner)
        if self.has_classes and mark.kind == "conditional" and not mark.disables:
            return [whole]  # one page will do
        tests = list(map(self._test, self._tests_under(owner)))
        # A class may inherit all its tests.
        return dict.fromkeys(tests) or ([whole] if self.has_classes and declaration else [])

    def _test(self, node: SgNode) -> SourceTest:
        declaration = self.declaration(node)
        titles, with_gaps = self._titles(node), self._titles(node, for_helper=made_by)
        # Whatever a helper adds to the name may be left open, unless another test would then fit too.
        if with_gaps != titles:
            pattern = re.compile(literally(" ".join(with_gaps)))
            if sum(bool(pattern.fullmatch(name)) for name in self._test_names) == 1:
                titles = with_gaps
        return SourceTest(self.path, titles, self.runner, declaration.aliases if declaration else ())

    @cached_property
    def _test_names(self) -> list[str]:
        return [" ".join(self._titles(node)) for node in self._tests_under(self.root)]

    def _tests_under(self, owner: SgNode) -> list[SgNode]:
        nodes = self.all(*self.declaration_kinds, under=owner)
        return [node for node in nodes if (declaration := self.declaration(node)) and declaration.is_test]

    def _titles(self, node: SgNode, for_helper: Callable[[str], str] = str) -> tuple[str, ...]:
        titles = []
        for each in (*reversed(node.ancestors()), node):
            if declaration := self.declared(each):
                titles.append(declaration.title)
            elif each != node and (call := self.helper_call(each)):
                titles.append(for_helper(call))
        return (*self.package(), *map(redact, titles))

    def _words_in(self, node: SgNode) -> str:
        """Return the text in an expression. A reason is often a constant that several marks share."""
        names = {name for name in re.findall(r"\w+", node.text()) if name in self._constants}
        own = strings_in(node)
        if names and (
            not own or any(f"{{{name}}}" in node.text() or f"+ {name}" in node.text() for name in names)
        ):
            own += [self._constants[name] for name in sorted(names)]
        return " ".join(own) if own else node.text().strip("()")

    @cached_property
    def _constants(self) -> dict[str, str]:
        pattern = r"""^[\w ]*?(\w+)(?: *: *\w+)? *= *\(?\s*[a-z@]?["'`]"""
        nodes = self.all(*self.constant_kinds, matching=pattern) if self.constant_kinds else []
        named = ((re.match(pattern, node.text()), node) for node in nodes)
        return {match[1]: " ".join(strings_in(node)) for match, node in named if match}

    def _comments_on(self, node: SgNode, first_line: int, *, may_be_the_tests: bool) -> list[str]:
        """Return the comments right above a mark or its branch, and at the ends of its lines.

        Above a check that starts a test, a bare `# See #12` is usually the bug that the test is for.
        """
        above = self._comment_texts(self._comment_lines_above(first_line))
        if may_be_the_tests and not _ABOUT_SKIPPING.search(" ".join(above)):
            above = []
        start = (
            line_of(node) if line_of(node) == first_line else self._comment_lines_above(line_of(node)).start
        )
        return above + self._comment_texts(sorted({first_line, *range(start, node.range().end.line + 2)}))

    def _comment_texts(self, lines: Iterable[int]) -> list[str]:
        texts = (self._comments[line].text() for line in lines if line in self._comments)
        return [_COMMENT_SIGNS.sub("", text).strip() for text in texts if not _NO_REASON.match(text)]

    def _comment_lines_above(self, line: int) -> range:
        start = line
        while comment := self._comments.get(start - 1):
            if not comment.text().startswith(self._lines[line_of(comment) - 1].strip()):
                break  # it is about the code before it
            start = line_of(comment)
        return range(start, line)

    @cached_property
    def _comments(self) -> dict[int, SgNode]:
        """Return each comment by the line on which it ends."""
        nodes = self.all(*self.comment_kinds)
        return {line_of(node) + node.text().rstrip().count("\n"): node for node in nodes}

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")

    def _excerpt(self, node: SgNode, first_line: int) -> str:
        """Return the mark's lines, with its comment, its branch and the line after it as far as those fit."""
        line = line_of(node)
        starts = self._comment_lines_above(first_line).start, first_line, line
        start = next(start for start in starts if line - start < _MOST_LINES // 2)
        lines = self._lines[start - 1 : node.range().end.line + 2][:_MOST_LINES]
        return textwrap.dedent("\n".join(shorten(each.rstrip(), _MAX_TEXT) for each in lines)).strip("\n")


def line_of(node: SgNode) -> int:
    return node.range().start.line + 1


def span(node: SgNode) -> tuple[int, int]:
    where = node.range()
    return where.start.index, where.end.index


def replacement(node: SgNode, text: str) -> Edit:
    return Edit(*span(node), text)


def item_deletion(node: SgNode) -> Edit:
    """Return the edit that takes one item out of a list with commas."""
    (start, end), after, before = span(node), node.next_all(), node.prev_all()
    if len(after) > 1 and after[0].text() == "," and after[1].is_named():
        return Edit(start, span(after[1])[0], "")
    if before and before[0].text() == ",":
        return Edit(span(before[0])[0], end, "")
    return Edit(start, span(after[0])[1] if after and after[0].text() == "," else end, "")


def only_child(node: SgNode) -> SgNode | None:
    children = node.named_children()
    return children[0] if len(children) == 1 else None


def child(node: SgNode | None, *kinds: str) -> SgNode | None:
    """Return the first child of one of these kinds."""
    return next((each for each in node.named_children() if each.kind() in kinds), None) if node else None


def text_of(node: SgNode | None) -> str:
    return node.text() if node else ""


def items_of(node: SgNode | None) -> list[SgNode]:
    """Return the arguments or items of a list, without the comments between them."""
    return [item for item in node.named_children() if "comment" not in item.kind()] if node else []


def string_value(node: SgNode) -> str | None:
    """Return what a string literal says, or None for any other node."""
    is_string = "string" in node.kind() and node.kind() not in ("concatenated_string", "chained_string")
    match = _STRING.fullmatch(node.text()) if is_string else None
    return _ESCAPE.sub(lambda sign: _ESCAPES.get(sign[1], sign[1]), match["text"]) if match else None


def strings_in(node: SgNode) -> list[str]:
    strings, waiting = [], [node]
    while waiting:
        current = waiting.pop()
        if (value := string_value(current)) is not None:
            strings.append(value)
        else:
            waiting += reversed(current.named_children())
    return strings


def _condition(branch: SgNode, inner: SgNode) -> str:
    """Return when a child of this node runs, or nothing if it always does."""
    if inner.kind() == "else_clause" and branch.kind() in ("for_statement", "while_statement"):
        return "the loop before it finds nothing"
    if not _BRANCH.fullmatch(branch.kind()):
        return ""
    if not (test := branch.field("condition")):
        return branch.text().partition("\n")[0].rstrip(" {:\r")
    if inner == test:
        return ""
    bare = only_child(test) if test.kind() in ("parenthesized_expression", "condition_clause") else None
    text = (bare or test).text()
    is_else = inner in branch.field_children("alternative")
    return negated(text) if is_else != (branch.kind() in _NEGATIVE) else text


def _may_return(statement: SgNode) -> bool:
    is_branch = _BRANCH.fullmatch(statement.kind()) or statement.kind().startswith(("for_", "try_"))
    return bool(is_branch and re.search(r"(?m)(?:^|[{:)]) *\t*return\b", statement.text()))


def all_of(*conditions: str) -> str:
    parts = list(filter(None, conditions))
    return " and ".join(
        f"({part})" if len(parts) > 1 and re.search(r" or |\|\|", part) else part for part in parts
    )


def negated(condition: str) -> str:
    if simple := re.fullmatch(r"(?P<negation>!|not )?(?P<term>[\w.?:]+(?:\([^()]*\))?)", condition):
        return simple["term"] if simple["negation"] else f"not {condition}"
    return f"not ({condition})"


def _cited(texts: list[str]) -> Citation | None:
    """Return the first issue that is cited. A URL tells which tracker a bare number is of."""
    citations = list(filter(None, map(cited_issue, texts)))
    same = (each for each in citations if each.url and each.number == citations[0].number)
    return next(same, citations[0]) if citations else None


def _publishable(text: str) -> str:
    return _EMAIL.sub("<e-mail>", redact(text))

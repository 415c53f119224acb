"""Test names as people type them after DISABLED."""

import re
import unicodedata

from msgspec import Struct

from sitegen.grammar import WHOLE_SUITE, is_class_name
from sitegen.runners import Spelling, spelling
from sitegen.runners.python import node_id

_NODE_ID = re.compile(r"(?P<file>[^\s:]+\.py)::(?P<path>\w+(?:::\w+)*)(?P<parameters>\[.*\])?")
# The closing bracket gets forgotten, and a remark may follow: "test_x (__main__.TestFoo) (float64 only)".
_SUITE_IN_BRACKETS = re.compile(r"\s\( ?(?P<suite>\w[\w<>]*(?:\. ?[\w<>]+)*) ?(?:\)(?=[\s:,.]|$)|$)")
_GLUED_SUITE = re.compile(r"(?P<name>test\w+)\((?P<suite>\w+(?:\.\w+)+)\)")
_DOTTED = re.compile(r"(?P<suite>[\w/]+(?:\.\w+)*)\.(?P<name>\w+(?:/\w+)?)")
_SUITE_NAME = re.compile(r"Test[A-Z_0-9]\w*|[A-Z]\w*Test(?:s|Case)?")


class Target(Struct, frozen=True):
    """A test, or a whole suite, as an issue names it."""

    name: str
    suite: str | None
    file: str | None = None  # only a pytest node id has one
    platforms: tuple[str, ...] = ()  # the issue's own words; none means all

    @property
    def key(self) -> str:
        """Its spelling in the skip list."""
        if self.file:
            return node_id(self.file, self.suite or "", self.name)
        return f"{self.name} ({self.suite})" if self.suite else self.name

    def spelling(self, file_in_body: str | None = None) -> Spelling:
        return spelling(self.name, self.suite or "", self.file or file_in_body or "")


def read_target(text: str) -> Target | None:
    text = unicodedata.normalize("NFC", text.replace("`", "").strip())  # macOS may spell é in two parts
    return _node_id(text) or _with_suite_in_brackets(text) or _dotted(text)


def _node_id(text: str) -> Target | None:
    if not (match := _NODE_ID.fullmatch(text)):
        return None
    *classes, last = match["path"].split("::")
    if is_class_name(last) and not match["parameters"]:
        return Target(WHOLE_SUITE, ".".join([*classes, last]), match["file"])
    return Target(last + (match["parameters"] or ""), ".".join(classes) or None, match["file"])


def _with_suite_in_brackets(text: str) -> Target | None:
    if glued := _GLUED_SUITE.fullmatch(text):
        return Target(glued["name"], glued["suite"])
    if not (match := _SUITE_IN_BRACKETS.search(text)):
        return None
    name, suite = text[: match.start()].strip(), match["suite"].replace(" ", "")
    suite = suite.removesuffix(f".{name}")  # unittest repeats the name there since Python 3.11
    return Target(name, suite) if _is_test_name(name, suite) else None


def _is_test_name(name: str, suite: str) -> bool:
    """Tell `test_x (TestFoo)` from a sentence, and from a job such as `build (linux)`."""
    first_word, *more_words = name.split()
    if "/" in more_words:
        return False
    if more_words:  # parameters can hold spaces
        return bool(re.match(r"test[_A-Z]", first_word)) and bool(re.search(r"[,\[(=]", first_word))
    looks_like_code = bool(re.search(r"[_*]|.[A-Z]", name)) and ("-" not in name or name.startswith("test_"))
    return looks_like_code or suite.startswith("__main__.") or is_class_name(suite.rpartition(".")[2])


def _dotted(text: str) -> Target | None:
    if _SUITE_NAME.fullmatch(text):
        return Target(WHOLE_SUITE, text)
    if not (match := _DOTTED.fullmatch(text)):
        return None
    in_a_class = is_class_name(re.split(r"[./]", match["suite"])[-1])
    if in_a_class or match["name"].startswith("test"):
        return Target(match["name"], match["suite"])
    return Target(WHOLE_SUITE, text) if is_class_name(match["name"]) else None

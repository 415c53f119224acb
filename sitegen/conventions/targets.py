"""Test names as people type them after DISABLED."""

import re
import unicodedata

from msgspec import Struct, structs

from sitegen.core.tests import WHOLE_SUITE
from sitegen.runners import TestKey
from sitegen.runners.names import is_class_name
from sitegen.runners.python import NodeId

BETWEEN_NAMES = " › "

_TAG = re.compile(r".* \[#(?P<tag>[0-9a-f]{10})\]")
# The closing bracket gets forgotten, and a remark may follow: "test_x (__main__.TestFoo) (float64 only)".
_SUITE_IN_BRACKETS = re.compile(r"\s\( ?(?P<suite>\w[\w<>]*(?:\. ?[\w<>]+)*) ?(?:\)(?=[\s:,.]|$)|$)")
_GLUED_SUITE = re.compile(r"(?P<name>test\w+)\((?P<suite>\w+(?:\.\w+)+)\)")
_DOTTED = re.compile(r"(?P<suite>[\w/]+(?:\.\w+)*)\.(?P<name>\w+(?:/\w+)?)")
_BETWEEN_TESTS = re.compile(r",? (?:and|&) |, ")
_ONE_OF_SEVERAL = re.compile(r"test\w+(?: \([\w.]+\))?|\S+\.py::[\w:]+|[\w.]+\.test\w+")
_GO_TEST = re.compile(r"(?:(?P<package>(?:[\w.~-]+/)*[a-z][\w-]*)\.)?(?P<name>Test[A-Z_0-9]\w*(?:/\S+)?)")
_PYTHON_MODULE = re.compile(r"(?:.*/)?test_\w+|main")
_SUITE_NAME = re.compile(r"Test[A-Z_0-9]\w*|[A-Z]\w*Test(?:s|Case)?")


class Target(Struct, frozen=True):
    """A test, or a whole suite, as an issue names it."""

    name: str
    suite: str | None
    file: str | None = None  # only a pytest node id has one
    platforms: tuple[str, ...] = ()  # the issue's own words; none means all
    text: str = ""  # the words of a title in no form of Python's, which are looked up among the tests of CI

    @property
    def tag(self) -> str | None:
        """Return the tag that ends a title which is too short, or too plain, to spell its test."""
        match = _TAG.fullmatch(self.text)
        return match["tag"] if match else None

    @property
    def key(self) -> str:
        """Return the test's spelling in an issue and, unless it is a `text`, in the skip list."""
        if self.text:
            return self.text
        if self.file:
            return str(NodeId(self.file, self.suite or "", self.name))
        return f"{self.name} ({self.suite})" if self.suite else self.name

    @property
    def is_from_top(self) -> bool:
        """Return whether it is a node id that starts with a slash, for the top of the repository."""
        return (self.file or "").startswith("/")

    def as_reported(self, file_in_body: str | None = None) -> TestKey:
        return TestKey(self.suite or "", self.name, (self.file or "").lstrip("/") or file_in_body or "")


def read_target(text: str) -> Target | None:
    text = unicodedata.normalize("NFC", text.strip())  # macOS may spell é in two parts
    if _TAG.fullmatch(text):
        return in_own_words(text)
    code = text.replace("`", "").strip()
    place, is_in_place, _ = code.partition(BETWEEN_NAMES)
    if is_in_place and " / " not in place and not _node_id(code):
        return in_own_words(text)
    return _node_id(code) or _with_suite_in_brackets(code) or _dotted(code)


def read_targets(text: str) -> list[Target]:
    """Return the tests that a title names: two for `test_a, test_b (__main__.TestFoo)`.

    A parameter can hold a comma too, but its parts do not look like tests' names.
    """
    parts = [] if BETWEEN_NAMES in text else _BETWEEN_TESTS.split(text.replace("`", ""))
    if len(parts) > 1 and all(map(_ONE_OF_SEVERAL.fullmatch, parts)):
        targets: list[Target] = []
        for part in reversed(parts):  # a name alone is in the suite that comes next
            target = read_target(part) or (structs.replace(targets[0], name=part) if targets else None)
            if not target:
                return []
            targets.insert(0, target)
        return targets
    return [target] if (target := read_target(text)) else []


def one_test(name: str) -> Target:
    """Return a target for what is said to be a test's name. It may be a node id, or hold its suite.

    `TestDrain` and `queue.TestDrain` are tests of Go, though Python's classes look the same.
    """
    if (match := _GO_TEST.fullmatch(name)) and not _PYTHON_MODULE.fullmatch(match["package"] or ""):
        return Target(match["name"], match["package"])
    return read_target(name) or Target(name, None)


def in_own_words(text: str) -> Target:
    """Return a target for free text, such as `src/cart.test.js › Cart adds`.

    Its name and suite serve until CI knows such a test.
    """
    text = " ".join(text.split())
    place, is_in_place, name = text.strip("`").partition(BETWEEN_NAMES)
    return Target(name, place, text=text) if is_in_place else Target(place, None, text=text)


def _node_id(text: str) -> Target | None:
    """Return the target if the text is a node id, with nothing before or after it."""
    node = NodeId.parse(text)
    if not node or " " in node.file or not re.fullmatch(r"\*|\w+(?:\[.*\])?", node.name):
        return None
    return Target(node.name, node.suite or None, node.file)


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

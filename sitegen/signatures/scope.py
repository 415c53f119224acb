"""The test function that a failure belongs to. A message that says nothing groups only within it."""

import re
from typing import NamedTuple

from sitegen.grammar import without_parameters
from sitegen.signatures.model import Frame

DTYPE = r"b?float\d+(?:_e\dm\d\w*)?|u?int\d+|complex\d+|bool"
_DEVICE = r"cpu|cuda|xpu|mps|meta|xla|hpu|gpu|lazy"
_DEVICE_AND_DTYPES = re.compile(rf"(?:_(?:{_DEVICE}|{DTYPE}))++$")
_DEVICE_OF_CLASS = re.compile(rf"(?i:{_DEVICE})$")
_UNITTEST = re.compile(r"(?P<name>\S.*?) \((?P<suite>[\w.<>/ ›-]+)\)(?: \(.*\))?")
_DOTTED = re.compile(r"(?P<suite>[\w.$]+)[.#](?P<name>\w+)(?:\(.*\))?")
_WORD = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z]+")
_DISTINCTIVE_WORDS = 3


class Scope(NamedTuple):
    label: str
    key: str


def scope_of_test(test: str, frames: list[Frame]) -> Scope:
    """Classes that inherit a test share its function, so the class counts only when the name is a common one."""
    name, suite = _split(test.strip())
    own = [frame for frame in frames if runs_test(frame.function.rpartition(".")[2], name)]
    frame = max(own, key=lambda frame: len(frame.function), default=None)
    function = frame.function.rpartition(".")[2] if frame else _DEVICE_AND_DTYPES.sub("", name)
    words = [word for word in _WORD.findall(function) if word.lower() != "test"]
    # A file tells most namesakes apart.
    is_distinctive = len(words) >= (_DISTINCTIVE_WORDS - 1 if frame else _DISTINCTIVE_WORDS)
    group = "" if is_distinctive else _DEVICE_OF_CLASS.sub("", suite)
    return Scope(function, f"{frame.file_name if frame else ''} {group} {function}")


def test_in_frames(frames: list[Frame]) -> str:
    return next(
        (f.function for f in reversed(frames) if f.function.rpartition(".")[2].lower().startswith("test")), ""
    )


def runs_test(function: str, name: str) -> bool:
    """Generated tests add their parameters to the function's name."""
    return function == name or (function.startswith("test_") and name.startswith(f"{function}_"))


def _split(test: str) -> tuple[str, str]:
    """The name without parameters, and the last part of its suite, from any spelling."""
    if match := _UNITTEST.fullmatch(test) or _DOTTED.fullmatch(without_parameters(test)):
        name, suite = match["name"], match["suite"].removesuffix(f".{match['name']}")
    else:
        suite, _, name = without_parameters(test).rpartition("::")
    if name in ("js", "mjs", "cjs", "ts", "py"):  # the test is a file
        name, suite = suite, ""
    name = re.sub(r"^(Test\w+)/.*|\.[cm]?js$", r"\1", without_parameters(name))  # Go's subtests
    return name, re.split(r"::|[./]", suite.removesuffix(".py"))[-1].strip()

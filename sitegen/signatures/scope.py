"""A message that says nothing groups only within a scope: as a rule, the test function that failed."""

import re
from typing import NamedTuple

from sitegen.grammar import without_parameters
from sitegen.runners import LOG_WORDS, failing_test, spelled
from sitegen.runners.names import SOURCE_FILE
from sitegen.runners.python import DTYPE, runs_test
from sitegen.signatures.cleaning import Cleaned
from sitegen.signatures.masks import mask
from sitegen.signatures.model import Error, Frame
from sitegen.signatures.roots import Root

_DEVICE = r"cpu|cuda|xpu|mps|meta|xla|hpu|gpu|lazy"
_DEVICE_AND_DTYPES = re.compile(rf"(?:_(?:{_DEVICE}|{DTYPE}))++$")
_DEVICE_OF_CLASS = re.compile(rf"(?i:{_DEVICE})$")
_UNITTEST = re.compile(r"(?P<name>\S.*?) \((?P<suite>[\w.<>/ ›-]+)\)(?: \(.*\))?")
_DOTTED = re.compile(r"(?P<suite>[\w.$]+)[.#](?P<name>\w+)(?:\(.*\))?")
_WORD = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z]+")
_DISTINCTIVE_WORDS = 3
_WHOLE_STACKS = (".java", ".kt", ".scala", ".cs")
_OF_A_CHECK = re.compile(r"Assert|Fail|^Error$|^panic|Time[do]|Cancel|Interrupt|Exit|Empty|Xunit")
# Helpers that throw on behalf of their callers.
_ONLY_THROWS = re.compile(
    r"(?i)_?(?:check|verify|require|ensure|throw|raise|report|fail|is_?(?:true|false)|not_?(?:null|empty))|.*Error$"
)
_OF_TESTS = re.compile(r"(?i:(?<![a-z])(?:test|spec|assert|expect|fixture|mock|conftest))|Test|Spec\b|Assert")


class Scope(NamedTuple):
    label: str
    key: str


class Failure(NamedTuple):
    cleaned: Cleaned
    roots: list[Root]
    test: str
    job: str


def scope_of_failure(failure: Failure) -> Scope:
    errors = [error for root in failure.roots for error in (root.error, *root.wrappers)]
    frames = sorted({frame for error in errors for frame in error.frames}, key=lambda frame: frame.row)
    if test := failure.test or _test_named_in(failure.cleaned, frames):
        return _scope_of_test(test, frames)
    if failure.job or frames:
        stack = [f"{frame.file_name} {frame.function}" for frame in frames if not frame.is_library]
        return Scope("one job and stack", " ".join([failure.job, *stack]))
    return Scope("this very text", " ".join(mask(line) for line in failure.cleaned.lines[-50:] if line))


def scope_of_function(frames: list[Frame]) -> Scope | None:
    """The innermost function that is no part of Go's runtime."""
    for frame in frames:
        if not frame.function.startswith(("runtime.", "panic", "testing.")):
            label = f"the function {frame.function}" if frame.function else frame.file_name
            return Scope(label, f"{frame.file_name} {frame.function}")
    return None


def scope_of_origin(error: Error) -> Scope | None:
    """The function of the product in which an exception arose. None: it arose in a test, or is a test's own check."""
    own = (frame for frame in error.frames if not frame.is_library)
    frame = next((frame for frame in own if not _ONLY_THROWS.match(frame.function_name)), None)
    if not frame or not frame.function or not error.kind or _OF_A_CHECK.search(error.kind):
        return None
    if _is_of_tests(frame) or frame.function.startswith("<"):
        return None
    return Scope(f"the function {frame.function}", f"{frame.file_name} {frame.function}")


def is_thrown_deep_in_the_product(error: Error) -> bool:
    """On the JVM and in .NET, a stack is whole and starts at the `throw`. Elsewhere it may only lead to native code.

    What a test calls directly may be its own helper, which a JVM stack does not show.
    """
    innermost = error.frames[:2]
    return len(innermost) == 2 and all(
        frame.file.endswith(_WHOLE_STACKS) and not (frame.is_library or _is_of_tests(frame))
        for frame in innermost
    )


def _is_of_tests(frame: Frame) -> bool:
    return bool(_OF_TESTS.search(f"{frame.file} {frame.function}"))


def _test_named_in(cleaned: Cleaned, frames: list[Frame]) -> str:
    for _, text in cleaned.rows_with(*LOG_WORDS):
        if failing := failing_test(text):
            return spelled(failing.test)
    return next((frame.function for frame in frames if frame.function_name.lower().startswith("test")), "")


def _scope_of_test(test: str, frames: list[Frame]) -> Scope:
    """Classes that inherit a test share its function, so the class counts only when the name is a common one."""
    name, suite = _split(test.strip())
    own = [frame for frame in frames if runs_test(frame.function_name, name)]
    frame = max(own, key=lambda frame: len(frame.function), default=None)
    function = frame.function_name if frame else _DEVICE_AND_DTYPES.sub("", name)
    words = [word for word in _WORD.findall(function) if word.lower() != "test"]
    # A file tells most namesakes apart.
    is_distinctive = len(words) >= (_DISTINCTIVE_WORDS - 1 if frame else _DISTINCTIVE_WORDS)
    group = "" if is_distinctive else _DEVICE_OF_CLASS.sub("", suite)
    return Scope(function, f"{frame.file_name if frame else ''} {group} {function}")


def _split(test: str) -> tuple[str, str]:
    """The name without parameters, and the last part of its suite, from any spelling."""
    if match := _UNITTEST.fullmatch(test) or _DOTTED.fullmatch(without_parameters(test)):
        name, suite = match["name"], match["suite"].removesuffix(f".{match['name']}")
    else:
        suite, _, name = without_parameters(test).rpartition("::")
    if name in ("js", "mjs", "cjs", "ts", "py"):  # the test is a file
        name, suite = suite, ""
    name = re.sub(r"^(Test\w+)/.*|\.[cm]?js$", r"\1", without_parameters(name))  # Go's subtests
    if SOURCE_FILE.search(suite) and not suite.endswith(".py"):
        return name, suite.rpartition("/")[2]
    return name, re.split(r"::|[./]", suite.removesuffix(".py"))[-1].strip()

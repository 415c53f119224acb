"""The lines by which test runners name a test that failed."""

import re
from typing import Literal, NamedTuple

from sitegen.model import TestKey

# A line can name a failing test only if it holds one of these.
WORDS = ("FAIL", "ERROR", "not ok ", "__ ", "● ", "✖ ", "---- ")

_NODE_ID = r"(?P<node>[^\s:]+\.py::[^\s\[]+(?:\[.*?\](?= |$))?)"
_ELAPSED = r"Time elapsed: .* <<< (?:FAILURE|ERROR)!"

Place = Literal["below", "above", "around", "here"]


class FailingTest(NamedTuple):
    test: TestKey
    place: Place  # where its error is, if anywhere, seen from the line that names it


_LINES: dict[str, Place] = {
    # unittest
    r"(?:ERROR|FAIL)(?: \[[\d.]+s\])?: (?P<name>\w\S*) \((?P<suite>[\w.<>]+)\).*": "below",
    # pytest
    r"_{2,} (?:ERROR at \w+ of )?(?:(?P<suite>[A-Z][\w.]*)\.)?(?P<name>test\w*(?:\[.*\])?) _{2,}": "below",
    rf"(?:\[gw\d+\] )?(?:\[ *\d+%\] )?(?:FAILED|ERROR)(?: CONSISTENTLY:| \[[\d.]+s\])? {_NODE_ID}(?: .*)?": "here",
    rf"{_NODE_ID} (?:.* )?(?:FAILED|ERROR)(?: +\[.*\])?": "here",
    # Go
    r"--- FAIL: (?P<name>\S+) \([\d.]+s\)": "around",
    # GoogleTest
    r"\[  FAILED  \] (?P<suite>[\w/]+)\.(?P<name>[\w/]+)(?:, where .*)? \(\d+ ms\)": "above",
    # Rust
    r"---- (?:(?P<suite>\S+)::)?(?P<name>\w+) stdout ----": "below",
    r"test (?:(?P<suite>\S+)::)?(?P<name>\w+)(?: - should panic)? \.\.\. FAILED": "here",
    # TAP, Jest and node --test
    r"not ok \d+ (?:- )?(?P<name>[^#]+?)(?: # (?!TODO|SKIP).*)?": "below",
    r"● (?!Console$|Validation |Deprecation )(?:(?P<suite>.+) › )?(?P<name>.+)": "below",
    r"✖ (?P<name>.+) \([\d.]+ms\)": "below",
    # Maven and Gradle
    rf"(?:\[ERROR\] )?(?P<suite>[\w.$]+)\.(?P<name>\w+)\S* +(?:-- )?{_ELAPSED}": "below",
    rf"(?:\[ERROR\] )?(?P<name>\w+)\S*\((?P<suite>[\w.$]+)\) +{_ELAPSED}": "below",
    r"(?P<suite>[\w.$]+) > (?P<name>.+?)(?:\(\))? FAILED": "below",
}
_PATTERNS = [(re.compile(pattern), place) for pattern, place in _LINES.items()]


def failing_test(line: str) -> FailingTest | None:
    for pattern, place in _PATTERNS:
        if match := pattern.fullmatch(line):
            parts = match.groupdict(default="")
            if "node" in parts:
                return FailingTest(key_of_node_id(parts["node"]), place)
            name = parts["name"]
            return FailingTest(TestKey(parts.get("suite", "").removesuffix(f".{name}"), name), place)
    return None


def key_of_node_id(node_id: str) -> TestKey:
    """As pytest's own JUnit report would spell it."""
    path, bracket, parameters = node_id.partition("[")
    file, *classes, name = path.split("::")
    return TestKey(".".join([_module(file), *classes]), name + bracket + parameters, file)


def spelled(test: TestKey) -> str:
    """A name that people can paste into a runner or an issue."""
    module = _module(test.file)
    if test.file.endswith(".py") and test.suite.startswith(module):
        return "::".join([test.file, *filter(None, test.suite.removeprefix(module).split(".")), test.name])
    return f"{test.name} ({test.suite})" if test.suite else test.name


def _module(file: str) -> str:
    return file.removesuffix(".py").replace("/", ".")

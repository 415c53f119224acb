"""The lines by which test runners name a test that failed."""

import re
from typing import NamedTuple

from sitegen.model import TestKey

# A line can name a failing test only if it holds one of these.
WORDS = ("FAIL", "ERROR", "not ok ", "__ ", "● ", "✖ ", "---- ")

_NODE_ID = r"(?P<node>[^\s:]+\.py::[^\s\[]+(?:\[.*?\](?= |$))?)"


class Named(NamedTuple):
    test: TestKey
    place: str  # where its error is: "below" this line, "above" it, or "here", if anywhere


_PATTERNS = [
    (re.compile(pattern), place)
    for pattern, place in (
        (r"(?:ERROR|FAIL)(?: \[[\d.]+s\])?: (?P<name>\w\S*) \((?P<suite>[\w.<>]+)\).*", "below"),  # unittest
        (
            r"_{2,} (?:ERROR at \w+ of )?(?:(?P<suite>[A-Z][\w.]*)\.)?(?P<name>test\w*(?:\[.*\])?) _{2,}",
            "below",
        ),
        (
            rf"(?:\[gw\d+\] )?(?:\[ *\d+%\] )?(?:FAILED|ERROR)(?: CONSISTENTLY:| \[[\d.]+s\])? {_NODE_ID}(?: .*)?",
            "here",
        ),
        (rf"{_NODE_ID} (?:.* )?(?:FAILED|ERROR)(?: +\[.*\])?", "here"),
        (r"--- FAIL: (?P<name>\S+) \([\d.]+s\)", "around"),  # Go
        (
            r"\[  FAILED  \] (?P<suite>[\w/]+)\.(?P<name>[\w/]+)(?:, where .*)? \(\d+ ms\)",
            "above",
        ),  # GoogleTest
        (r"---- (?:(?P<suite>\S+)::)?(?P<name>\w+) stdout ----", "below"),  # Rust
        (r"test (?:(?P<suite>\S+)::)?(?P<name>\w+)(?: - should panic)? \.\.\. FAILED", "here"),
        (r"not ok \d+ (?:- )?(?P<name>[^#]+?)(?: # (?!TODO|SKIP).*)?", "below"),  # TAP
        (r"● (?!Console$|Validation |Deprecation )(?:(?P<suite>.+) › )?(?P<name>.+)", "below"),  # Jest
        (r"✖ (?P<name>.+) \([\d.]+ms\)", "below"),  # node --test
        (
            r"(?:\[ERROR\] )?(?P<suite>[\w.$]+)\.(?P<name>\w+)\S* +(?:-- )?Time elapsed: .* <<< (?:FAILURE|ERROR)!",
            "below",
        ),
        (
            r"(?:\[ERROR\] )?(?P<name>\w+)\S*\((?P<suite>[\w.$]+)\) +Time elapsed: .* <<< (?:FAILURE|ERROR)!",
            "below",
        ),
        (r"(?P<suite>[\w.$]+) > (?P<name>.+?)(?:\(\))? FAILED", "below"),  # Gradle
    )
]


def failing_test(line: str) -> Named | None:
    for pattern, place in _PATTERNS:
        if match := pattern.fullmatch(line):
            parts = match.groupdict(default="")
            if parts.get("node"):
                return Named(key_of_node_id(parts["node"]), place)
            name = parts["name"]
            return Named(TestKey(parts.get("suite", "").removesuffix(f".{name}"), name), place)
    return None


def key_of_node_id(node_id: str) -> TestKey:
    """As pytest's own JUnit report would spell it."""
    path, bracket, parameters = node_id.partition("[")
    file, *classes, name = path.split("::")
    return TestKey(
        ".".join([file.removesuffix(".py").replace("/", "."), *classes]), name + bracket + parameters, file
    )


def spelled(test: TestKey) -> str:
    """A name that people can paste into a runner or an issue."""
    if test.file.endswith(".py") and test.suite.startswith(
        module := test.file.removesuffix(".py").replace("/", ".")
    ):
        return "::".join([test.file, *filter(None, test.suite.removeprefix(module).split(".")), test.name])
    return f"{test.name} ({test.suite})" if test.suite else test.name

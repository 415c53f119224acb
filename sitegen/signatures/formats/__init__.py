"""The ways of printing an error. Each format is a function from a cleaned text to the errors in it."""

from sitegen.signatures.cleaning import Cleaned
from sitegen.signatures.formats import doctest, dotnet, ginkgo, go, jvm, native, node, numbered, python, tools
from sitegen.signatures.model import Error

# The first to claim a line has it, so the surer formats come first.
_FORMATS = (
    python.pytest_errors,
    python.tracebacks,
    doctest.failures,
    ginkgo.failures,
    jvm.stack_traces,
    dotnet.failures,
    numbered.failures,
    node.thrown_errors,
    node.failed_checks,
    node.headed_errors,
    node.tap_errors,
    go.data_races,
    go.panics,
    go.logged_errors,
    native.rust_panics,
    native.sanitizer_reports,
    native.gtest_failures,
    native.aborts,
    tools.compiler_errors,
    tools.gradle,
    tools.maven,
    python.summaries,
    tools.endings,
    tools.loose_exceptions,
    tools.error_lines,
    tools.unexpected_successes,
    tools.mentions,
)


def find_errors(cleaned: Cleaned) -> list[Error]:
    """Return the outermost error of each chain, in the order of the text."""
    claimed: set[int] = set()
    found = []
    for parse in _FORMATS:
        for error in parse(cleaned):
            rows = {link.row for link in error.chain()}
            if claimed.isdisjoint(rows):
                claimed |= rows
                found.append(error)
    return sorted(found, key=lambda error: error.row) or tools.in_any_log(cleaned)

"""One small module for each way of printing an error. Each has `parse(cleaned)`, which yields errors."""

from sitegen.signatures.cleaning import Cleaned
from sitegen.signatures.formats import (
    compilers,
    endings,
    go,
    jvm,
    native,
    node,
    pytest_styles,
    python,
    runners,
    rust,
    sanitizers,
)
from sitegen.signatures.model import Error

# The first to claim a line has it, so the surer formats come first.
_FORMATS = (pytest_styles, python, jvm, node, go, rust, sanitizers, native, compilers, endings, runners)


def find_errors(cleaned: Cleaned) -> list[Error]:
    """The outermost error of each chain, in the order of the text."""
    claimed: set[int] = set()
    found = []
    for module in _FORMATS:
        for error in module.parse(cleaned):
            rows = {link.row for link in error.chain()}
            if claimed.isdisjoint(rows):
                claimed |= rows
                found.append(error)
    return sorted(found, key=lambda error: error.row)

"""How to write a test's name in an issue, and on a command line."""

import shlex

from sitegen.conventions import Target
from sitegen.report.entities import Test


def target_of(test: Test) -> Target:
    """PyTorch's form, which both its parser and ours read, unless only a node id can name this one test."""
    name = test.id
    if name.python_file and (test.has_namesakes or not name.group or "[" in name.name or "." in name.group):
        return Target(name.name, name.group or None, test.file or name.python_file)
    is_python = (test.file or "").endswith(".py") or (not name.module and name.name.startswith("test"))
    return Target(name.name, f"__main__.{name.group}" if is_python and name.group else test.suite or None)


def issue_title(test: Test) -> str:
    return f"DISABLED {target_of(test).key}"


def suggested_command(test: Test) -> str | None:
    """Where no failure or issue gives a command. The name is quoted, since anyone may have chosen it."""
    file = test.path or test.file
    if not file or not file.endswith(".py") or file.startswith("-"):
        return None
    return f"pytest {shlex.quote(Target(test.name, test.id.group or None, file).key)}"

"""pytest and unittest."""

import re
import shlex

from sitegen.grammar import WHOLE_SUITE
from sitegen.runners.names import Runner, Spelling, TestName

DTYPE = r"b?float\d+(?:_e\dm\d\w*)?|u?int\d+|complex\d+|bool"
# What PyTorch's runner adds to a test's name, and leaves off again when it reads the skip list.
PYTORCH_SUFFIX = re.compile(rf"(?:_(?:cpu|cuda|xpu|mps|xla|meta|lazy|hpu))?_(?:{DTYPE})$")

_SUBTEST = re.compile(r"(test\w*) (?:\[.*\] )?\(\w+=.*\)")


def node_id(file: str, group: str, name: str) -> str:
    parts = [file]
    if group:
        parts += group.split(".")
    if name != WHOLE_SUITE:
        parts.append(name)
    return "::".join(parts)


class Python(Runner):
    def parent_of(self, case: str) -> str | None:
        """unittest reports each failing subtest as `test_x (i=1)`."""
        if case.endswith(")") and (subtest := _SUBTEST.fullmatch(case)):
            return subtest[1]
        return None

    def file_of(self, test: TestName) -> str | None:
        """pytest names no file, but its class names spell the path."""
        if not test.module or not test.name.startswith(("test", WHOLE_SUITE)):
            return None
        if test.module[-1].startswith("test_") or test.module[-1].endswith("_test"):
            return "/".join(test.module) + ".py"
        return None

    def in_title(self, test: Spelling, has_namesakes: bool) -> tuple[str, str] | None:
        """PyTorch's form, which both its parser and ours read, unless only a node id names this one test."""
        name, group, module = test.name
        needs_node_id = has_namesakes or not group or "[" in name or "." in group
        if needs_node_id and (file := self.file_of(test.name)):
            return group, test.file or file
        if group and (test.file.endswith(".py") or (not module and name.startswith("test"))):
            return f"__main__.{group}", ""
        return None

    def command(self, test: TestName, file: str) -> str | None:
        if not file.endswith(".py") or file.startswith("-"):
            return None
        return f"pytest {shlex.quote(node_id(file, test.group, test.name))}"

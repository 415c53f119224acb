"""Jest, Vitest and their like."""

import re

from sitegen.runners.names import Module, Runner, path_parts, split_suite

_SCRIPT = re.compile(r"\.[cm]?[jt]sx?$")


class JavaScript(Runner):
    def split_suite(self, suite: str, file: str) -> tuple[str, Module] | None:
        """A suite is free text, unless it spells the file. Only the file tells namesakes apart."""
        if _SCRIPT.search(file) and split_suite(suite)[1][-2:] != path_parts(file)[-2:]:
            return suite, ()
        return None

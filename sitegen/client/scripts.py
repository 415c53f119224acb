"""What else a command was to do besides its tests: the rest of a shell script, or of one in package.json."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from sitegen import runners
from sitegen.runners.endings import Mishap, Sign

_PROGRAMS = "|".join(runner.programs for runner in runners.RUNNERS if runner.programs)
_A_RUNNER = re.compile(rf"(?<![\w.-])(?:{_PROGRAMS}|(?:npm|yarn|pnpm) (?:run )?test)(?![\w./@-])")
_NOT_A_RUN = re.compile(r"\s*(?:cd|cp|cat|echo|export|mkdir|rm|exit)\b|.* (?:install|add)\b")
_CALL = re.compile(r"\b(?:npm|yarn|pnpm|bun|node --run)(?: -\S+)*(?: run(?:-script)?)?(?: -\S+)* ([\w:.-]+)")
_ECHO = re.compile(r"^[>$] (\S.*)", re.MULTILINE)  # by npm, pnpm and yarn, before they run a script
_ECHO_LINES = 10
_REMEDY = "Put the gate around the tests alone."


class Scripts:
    def __init__(self, command: Sequence[str], output: str, package_json: str) -> None:
        self._defined: dict[str, str] = {}
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            self._defined = {name: str(text) for name, text in json.loads(package_json)["scripts"].items()}
        self._called = self._called_by(" ".join(command))
        in_shell = [word for flag, word in pairwise(command) if re.fullmatch(r"-\w*c", flag) and " " in word]
        echoed = _ECHO.findall("\n".join(output.split("\n", _ECHO_LINES)[:_ECHO_LINES]))
        self.texts = [
            *in_shell,
            *map(self._defined.__getitem__, self._called),
            *filter(_A_RUNNER.search, echoed),
        ]

    def left_undone(self) -> Iterator[Sign]:
        """After `&&`, the rest never ran. After `;`, the exit code is not the runner's."""
        for script in self.texts:
            bare = re.sub(r"""'[^']*'|"[^"]*"|\\\n""", " ", script).strip().rstrip(";")
            *earlier, last = re.split(r"&&|\|\||[;\n]", bare)
            passes_the_code_on = re.fullmatch(r"\s*exit(?: \$\w+| \$\?)?\s*", last)
            if any(map(self._runs_tests, earlier)) and not passes_the_code_on:
                yield Sign(Mishap.STOPPED, last, _REMEDY)
        for name in self._called:
            if f"post{name}" in self._defined and self._runs_tests(self._defined[name]):
                yield Sign(Mishap.STOPPED, f"post{name}", _REMEDY)

    def _runs_tests(self, part: str) -> bool:
        texts = [part, *(self._defined[name] for name in self._called_by(part))]
        return any(_A_RUNNER.search(text) and not _NOT_A_RUN.match(text) for text in texts)

    def _called_by(self, text: str) -> list[str]:
        names: list[str] = []
        waiting = [text]
        while waiting:
            for word in _CALL.findall(waiting.pop()):
                name = "test" if word == "t" else word
                if name in self._defined and name not in names:
                    names.append(name)
                    waiting.append(self._defined[name])
        return names

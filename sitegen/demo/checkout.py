"""The demo's checkout: the source of the script's tests, and a commit for each mark. Nothing in it is ever run."""

import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from textwrap import indent

from sitegen.demo.script import Script, Story

_FIRST_COMMIT = 900  # days ago
_IMPORTS = {
    "pytest": "import sys\n\nimport pytest\n",
    "go": 'package proxy\n\nimport "testing"\n',
    "vitest": 'import { describe, test } from "vitest";\n',
    "playwright": 'import { test } from "@playwright/test";\n',
}
_QUOTED_LINE = re.compile(r"\$where\n +(.+)")


def write_checkout(script: Script, folder: Path) -> None:
    """Write today's files and their history. Without git, the marks have no dates."""
    for path, text in _files(script, days_ago=0).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(text.encode())
    # Such a variable could lead git to the user's own repository.
    variables = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    steps = {"init": b"", "fast-import": b"".join(_commits(script))}
    with suppress(OSError, subprocess.CalledProcessError):
        for step, given in steps.items():
            command = "git", step, "--quiet"
            subprocess.run(command, input=given, cwd=folder, env=variables, capture_output=True, check=True)


def _commits(script: Script) -> Iterator[bytes]:
    """Yield the history, as `git fast-import` reads it."""
    marks = {(story.mark.added, story.mark.by) for story in script.stories if story.mark}
    for days_ago, author in [(_FIRST_COMMIT, "demo-founder"), *sorted(marks, reverse=True)]:
        seconds = int(script.time(days_ago).timestamp())
        yield f"commit HEAD\ncommitter {author} <> {seconds} +0000\ndata 0\n".encode()
        for path, text in _files(script, days_ago).items():
            yield f"M 100644 inline {path}\ndata {len(text.encode())}\n{text}\n".encode()


def _files(script: Script, days_ago: float) -> dict[str, str]:
    in_file = defaultdict(list)
    for story in script.stories:
        if not story.removed:
            in_file[story.path].append(story)
    files = dict(script.files)
    for path, stories in in_file.items():
        parts = [_IMPORTS[stories[0].runner]]
        for class_name, own in groupby(stories, key=lambda story: story.class_name):
            if class_name:
                parts.append(f"\nclass {class_name}:")
            for story in own:
                mark = f"{story.mark.text}\n" if story.mark and story.mark.added >= days_ago else ""
                if story.runner == "pytest":
                    parts += _python_tests(story, mark, script.causes.get(str(story.cause), ""))
                elif story.runner == "go":
                    parts += _go_tests(story, mark)
                else:
                    parts += _javascript_tests(story, mark)
        files[path] = "\n".join(parts)
    return files


def _python_tests(story: Story, mark: str, traceback: str) -> Iterator[str]:
    """Yield methods whose body is the line that the traceback quotes."""
    quoted = _QUOTED_LINE.search(traceback)
    line = quoted[1] if quoted else "..."
    keyword = "async def" if line.startswith("await") else "def"
    for function in dict.fromkeys(test.partition("[")[0] for test in story.tests):
        yield indent(f"{mark}{keyword} {function}(self):\n    {line}\n", "    ")


def _go_tests(story: Story, mark: str) -> Iterator[str]:
    for function in dict.fromkeys(test.partition("/")[0] for test in story.tests):
        body = indent(f"{mark}proxy := startProxy(t)\n", "\t")
        yield f"func {function}(t *testing.T) {{\n{body}}}\n"


def _javascript_tests(story: Story, mark: str) -> Iterator[str]:
    describe = "test.describe" if story.runner == "playwright" else "describe"
    for test in story.tests:
        suite, title = re.split(" [>›] ", test)
        body = indent(f"{mark}await openConsole();\n", "    ")
        yield f'{describe}("{suite}", () => {{\n  test("{title}", async () => {{\n{body}  }});\n}});\n'

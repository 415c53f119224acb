import subprocess
import sys

import pytest

# Stands in for a runner: it prints, copies what is in the folder `.written` into place, and exits.
REPLAY = (
    "import shutil, sys; shutil.copytree('.written', '.', dirs_exist_ok=True, copy_function=shutil.copy); "
    "sys.stdout.buffer.write(open('.output', 'rb').read()); sys.exit(int(sys.argv[1]))"
)


@pytest.fixture
def gate(sitegen):
    """Runs the gate around a run that has been written down. `words` stand for its command line."""

    def gate(reports, *flags, code=1, output="", words=(), report=None, at="."):
        sitegen.write(f"{at}/.output", output)
        (sitegen.folder / at / ".written").mkdir(exist_ok=True)
        for path, text in reports.items():
            sitegen.write(f"{at}/.written/{path}", text)
        options = ["--site", sitegen.site, "--report", report or next(iter(reports), "out.xml"), *flags]
        command = [
            sys.executable,
            "-m",
            "sitegen",
            "gate",
            *options,
            "--",
            sys.executable,
            "-S",
            sitegen.write(".replay.py", REPLAY),
            code,
            *words,
        ]
        return subprocess.run(
            list(map(str, command)), cwd=sitegen.folder / at, capture_output=True, text=True, check=False
        )

    return gate

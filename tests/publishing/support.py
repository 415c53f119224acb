"""A project's checkout, which is the current folder."""

import subprocess
from pathlib import Path

import yaml

SOURCE = "git+https://example.com/tools/sitegen@abc123"
FIRST_RELEASE = Path(__file__).with_name("first_release")  # what its `init --quarantine --diagnose` wrote

DOCS_WORKFLOW = """\
name: Docs
on:
  push:
    branches: [main]
permissions: {}
jobs:
  docs:
    runs-on: ubuntu-latest
    permissions: {pages: write, id-token: write}
    steps:
      - run: make docs
      - uses: actions/upload-pages-artifact@v5
        with:
          path: ./public
      - uses: actions/deploy-pages@v5
"""


def git(*arguments):
    command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def workflow(name="sitegen", folder=".github/workflows"):
    return yaml.safe_load(Path(folder, f"{name}.yml").read_text())

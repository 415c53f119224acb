"""Checks against real data, which is not part of the project. See docs/contributing.md."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support import missing


@pytest.fixture(scope="session")
def corpus():
    return Path(os.environ["SITEGEN_CORPUS"])


@pytest.fixture
def serve(corpus, sitegen, monkeypatch):
    """Point sitegen at the stand-in that lies beside the corpus: a second, independent imitation of GitHub."""
    tools = corpus.parent / "tools"
    if not (tools / "github_standin").is_dir() or not os.environ.get("GITHUB_GRAPHQL_SCHEMA"):
        missing("tools/github_standin beside the corpus, and GITHUB_GRAPHQL_SCHEMA")

    def start(world):
        command = [sys.executable, "-B", "-m", "github_standin", corpus / world]
        process = stack.enter_context(subprocess.Popen(command, cwd=tools, stdout=subprocess.PIPE, text=True))
        stack.callback(process.kill)
        monkeypatch.setenv("GITHUB_API_URL", process.stdout.readline().strip())

    with ExitStack() as stack:
        yield start

import json
import os
import subprocess
import textwrap

import pytest


class Repository:
    def __init__(self, sitegen):
        self.sitegen = sitegen
        self.git("init", "-qb", "main")
        self.git("remote", "add", "origin", f"https://github.com/{sitegen.hub.name}")
        sitegen.write(".git/info/exclude", "/site\n/report.xml\nnode_modules\n")

    def git(self, *arguments, **variables):
        command = "git", "-c", "user.name=Dev A", "-c", "user.email=dev-a@example.com", *arguments
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=True)
        return done.stdout.strip()

    def write(self, files):
        for path, text in files.items():
            self.sitegen.write(path, textwrap.dedent(text).lstrip("\n") if isinstance(text, str) else text)

    def commit(self, files, day="2020-01-01", author="Dev A"):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-qm", "Change", f"--date={day}T12:00:00Z", f"--author={author} <dev@example.com>")
        return self.git("rev-parse", "HEAD")

    def marks(self, *options):
        return json.loads(self.sitegen("skips", "--json", *options).stdout)["skips"]


@pytest.fixture
def repository(sitegen):
    return Repository(sitegen)

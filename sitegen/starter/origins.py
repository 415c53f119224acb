"""Which repository this folder is, and where this copy of sitegen came from."""

import json
import re
import subprocess
from importlib import metadata

DISTRIBUTION = "sitegen-disabled-tests"

_CREDENTIALS = re.compile(r"(?<=https://)[^/@]*@|(?<=http://)[^/@]*@")


def git(*arguments: str) -> str:
    """Its output; empty if there is no git or no repository."""
    try:
        done = subprocess.run(["git", *arguments], capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return ""
    return done.stdout.decode(errors="replace").strip()


def repository_of_remote() -> str | None:
    remotes = git("remote").split()
    if not remotes:
        return None
    url = git("remote", "get-url", "origin" if "origin" in remotes else remotes[0])
    match = re.fullmatch(r"(?:\w+://[^/]+/|[^/]+:)([\w.-]+/[\w.-]+?)(?:\.git)?/?", url)
    return match[1] if match else None


def installed_from() -> str | None:
    """A git URL with its commit, as pip recorded it. None after an install from a folder or a wheel."""
    try:
        record = json.loads(metadata.distribution(DISTRIBUTION).read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:
        return None
    vcs = record.get("vcs_info", {})
    return without_credentials(f"git+{record['url']}@{vcs['commit_id']}") if vcs.get("vcs") == "git" else None


def without_credentials(url: str) -> str:
    return _CREDENTIALS.sub("", url)

"""Putting a site on a git branch, beside whatever else is there."""

import base64
import os
import subprocess
import tempfile
from pathlib import Path

import msgspec

from sitegen.errors import SitegenError, UsageError
from sitegen.render.output import MANIFEST
from sitegen.text import plural

_MESSAGE = "Update the report on disabled and flaky tests"
_AUTHOR = {"NAME": "github-actions[bot]", "EMAIL": "41898282+github-actions[bot]@users.noreply.github.com"}
_SETTINGS = {"CNAME", ".nojekyll"}  # of Pages. They are no site by themselves


def push_site(site: Path, remote: str, branch: str, folder: str, token: str) -> bool:
    """Only files that sitegen wrote are replaced or deleted. False: the branch had this site already."""
    if not (site / MANIFEST).is_file():
        raise UsageError(f"{site} is not a site that sitegen built: it has no {MANIFEST}.")
    prefix = f"{folder}/" if folder else ""
    files = _files_in((site / MANIFEST).read_bytes())
    with tempfile.TemporaryDirectory() as scratch:
        git, ref = _Git(scratch, token), f"refs/heads/{branch}"
        git("init", "--bare", "--quiet")
        tip, parents, outdated = "", [], set()
        if git("ls-remote", remote, ref):
            git("fetch", "--quiet", "--depth=2", remote, ref)
            tip = git("rev-parse", "FETCH_HEAD")
            outdated = _own_files(git, tip, prefix, files)
            git("read-tree", tip)
            # Our last commit gives way to this one, or the branch would grow by the hour.
            is_ours = git("log", "-1", "--format=%cn %s", tip) == f"{_AUTHOR['NAME']} {_MESSAGE}"
            parents = git("rev-parse", f"{tip}^@").split() if is_ours else [tip]

        paths = sorted(files)
        on_disk = "\n".join(str(site.absolute() / path) for path in paths)
        blobs = git("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=on_disk).split()
        entries = [f"0 {'0' * 40}\t{prefix}{path}\0" for path in outdated]
        entries += [f"100644 {blob}\t{prefix}{path}\0" for blob, path in zip(blobs, paths, strict=True)]
        git("update-index", "-z", "--index-info", stdin="".join(entries))
        tree = git("write-tree")
        if tip and tree == git("rev-parse", f"{tip}^{{tree}}"):
            return False
        commit = git("commit-tree", "-m", _MESSAGE, *(f"-p{parent}" for parent in parents), tree)
        # The lease fails the push if anyone has pushed since the fetch.
        try:
            git("push", "--quiet", f"--force-with-lease={ref}:{tip}", remote, f"{commit}:{ref}")
        except SitegenError as error:
            raise SitegenError(f"{error}\nThe token must be allowed to force a push to {branch}.") from None
    return True


def _own_files(git: "_Git", tip: str, prefix: str, new: set[str]) -> set[str]:
    """Those of the last site. Raises if the new one would take the place of someone else's."""
    listed = git("ls-tree", "-r", "-z", "--name-only", tip, prefix.rstrip("/") or ".").split("\0")
    present = {path.removeprefix(prefix) for path in listed if path}
    own, taken = set(), present - _SETTINGS
    if MANIFEST in present:
        own = _files_in(git("show", f"{tip}:{prefix}{MANIFEST}").encode())
        taken = (taken - own) & new
    if taken:
        raise SitegenError(
            f"{prefix or 'The top of the branch'} has {plural(len(taken), 'file')} that sitegen did not write, "
            f"such as {min(taken)}. Nothing was pushed. Choose another folder for the report."
        )
    return own


def _files_in(manifest: bytes) -> set[str]:
    try:
        return {MANIFEST, *msgspec.json.decode(manifest, type=dict[str, str])}
    except msgspec.DecodeError as error:
        raise SitegenError(f"{MANIFEST} is damaged ({error}). Nothing was pushed.") from None


class _Git:
    """Commands in a scratch repository. The token stays off the command line and the disk."""

    def __init__(self, folder: str, token: str) -> None:
        login = base64.b64encode(f"x-access-token:{token}".encode()).decode()
        self._environment = os.environ | {
            "GIT_DIR": folder,
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": "http.extraHeader",
            "GIT_CONFIG_VALUE_0": f"Authorization: Basic {login}",
        }
        for field, value in _AUTHOR.items():
            self._environment |= {f"GIT_AUTHOR_{field}": value, f"GIT_COMMITTER_{field}": value}

    def __call__(self, *arguments: str, stdin: str = "") -> str:
        command = ["git", *arguments]
        done = subprocess.run(
            command,
            input=stdin,
            env=self._environment,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            check=False,
        )
        if done.returncode:
            raise SitegenError(f"git {arguments[0]} failed, so nothing was pushed: {done.stderr.strip()}")
        return done.stdout.strip()

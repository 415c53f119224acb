"""Git: what it says of a checkout, and reading and writing refs on GitHub without one.

Standard library only, since the pytest plugin uses it.
"""

import base64
import os
import re
import subprocess
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from sitegen.errors import SitegenError

AUTHOR = "github-actions[bot]"
TOKEN_FOR_GATE = "SITEGEN_GATE_TOKEN"  # a variable that the gate keeps from the command that it runs
PUBLIC_API = "https://api.github.com"

_EMAIL = "41898282+github-actions[bot]@users.noreply.github.com"


def top_of(folder: Path) -> Path:
    """Return the top of the repository that holds the folder or, outside any, the folder itself."""
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)


def output_of(*command: str, cwd: Path | None = None, seconds: float | None = None) -> str:
    """Return what the command prints, or an empty string if it is missing, fails or takes too long."""
    try:
        done = subprocess.run(command, cwd=cwd, capture_output=True, timeout=seconds, check=True)
    except (OSError, subprocess.SubprocessError):
        return ""
    return done.stdout.decode(errors="replace").rstrip()


git = partial(output_of, "git")


def known_to_git(top: Path, *git_options: str) -> set[str]:
    """Return the checkout's files, less those that git ignores. A folder that is no repository has none."""
    return set(git(*git_options, "ls-files", "-zco", "--exclude-standard", cwd=top).split("\0")[:-1])


def token_in_environment() -> str:
    tokens = (os.environ.get(name, "").strip() for name in (TOKEN_FOR_GATE, "GITHUB_TOKEN", "GH_TOKEN"))
    return next(filter(None, tokens), "")


def _server_url() -> str:
    """Return the server that the token is for. Outside Actions, that is the one whose API is used."""
    api = os.environ.get("GITHUB_API_URL", "").strip() or PUBLIC_API
    beside_api = re.sub(r"(?<=://)api\.|/api/v3/?$", "", api)
    return (os.environ.get("GITHUB_SERVER_URL") or beside_api).rstrip("/")


class GitError(SitegenError):
    pass


class Remote:
    """A repository on GitHub, reached through a bare one in `folder`. The token stays off the disk and out of argv."""

    def __init__(self, name: str, folder: Path, token: str, seconds: float | None = None) -> None:
        """Make the bare repository. Without a token, git uses its own credentials. `seconds` limits each command."""
        self.url, self._seconds = f"{_server_url()}/{name}", seconds
        # Git tells some outcomes apart only in words, so those must not be translated.
        self._environment = os.environ | {
            "GIT_DIR": str(folder.absolute()),
            "GIT_TERMINAL_PROMPT": "0",
            "LC_ALL": "C",
        }
        for role in ("AUTHOR", "COMMITTER"):
            self._environment |= {f"GIT_{role}_NAME": AUTHOR, f"GIT_{role}_EMAIL": _EMAIL}
        if token:
            login = base64.b64encode(f"x-access-token:{token}".encode()).decode()
            self._environment |= {
                "GIT_CONFIG_COUNT": "1",
                "GIT_CONFIG_KEY_0": "http.extraHeader",
                "GIT_CONFIG_VALUE_0": f"Authorization: Basic {login}",
            }
        self.git("init", "--bare", "--quiet")

    def git(self, *arguments: str, stdin: str = "") -> str:
        return os.fsdecode(self._run(arguments, os.fsencode(stdin))).strip()

    def fetch(self, ref: str, depth: int = 1) -> str | None:
        """Fetch the ref and return its commit, or None if there is no such ref."""
        try:
            self.git("fetch", "--quiet", "--no-tags", f"--depth={depth}", self.url, ref)
        except GitError as error:
            if "couldn't find remote ref" in str(error):
                return None
            raise
        return self.git("rev-parse", "FETCH_HEAD")

    def local(self, ref: str) -> str | None:
        return self.git("for-each-ref", "--format=%(objectname)", ref) or None

    def paths(self, commit: str, under: str = ".") -> list[str]:
        return self.git("ls-tree", "-r", "-z", "--name-only", commit, under).split("\0")[:-1]

    def read(self, commit: str, path: str) -> bytes:
        return self._run(("cat-file", "blob", f"{commit}:{path}"))

    def commit(self, message: str, files: Iterable[tuple[str, bytes]] = ()) -> str:
        """Return a commit of these files. It has no parent, so the ref that gets it keeps no past."""
        self.git("read-tree", "--empty")
        for path, content in files:
            blob = self._run(("hash-object", "-w", "--stdin"), content).decode().strip()
            self.git("update-index", "--add", "--cacheinfo", f"100644,{blob},{path}")
        return self.git("commit-tree", "--no-gpg-sign", "-m", message, self.git("write-tree"))

    def push(self, commits: dict[str, str], *, expecting: dict[str, str]) -> None:
        """Move all these refs or none, and only if those `expecting` are unchanged. An empty commit is no ref."""
        leases = [f"--force-with-lease={ref}:{commit}" for ref, commit in expecting.items()]
        moves = [f"{'' if ref in expecting else '+'}{commit}:{ref}" for ref, commit in commits.items()]
        self.git("push", "--quiet", "--atomic", *leases, self.url, *moves)

    def _run(self, arguments: tuple[str, ...], stdin: bytes = b"") -> bytes:
        try:
            done = subprocess.run(
                ["git", *arguments],
                input=stdin,
                env=self._environment,
                capture_output=True,
                timeout=self._seconds,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise GitError(f"{self.url} gave no answer within {self._seconds} seconds") from None
        if done.returncode:
            raise GitError(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout

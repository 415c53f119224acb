"""Which repository this folder is, and where this copy of sitegen came from."""

import json
import os
import re
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from sitegen.errors import UsageError
from sitegen.git import git, output_of

DISTRIBUTION = "sitegen-disabled-tests"

_REMOTE = re.compile(
    r"(?:\w+://(?:[^/]*@)?(?P<host>[^/:]+)(?::\d+)?/|(?:[^/]*@)?(?P<ssh_host>[^/:]+):)"
    r"(?P<name>[\w.-]+/[\w.-]+?)(?:\.git)?/?"
)
_CREDENTIALS = re.compile(r"(?<=https://)[^/@]*@|(?<=http://)[^/@]*@")


class Origin(NamedTuple):
    host: str
    repository: str

    @property
    def is_on_another_server(self) -> bool:
        """Return whether it is on a server such as GitHub Enterprise. Localhost can only be a mirror or a proxy."""
        return not f".{self.host}".endswith(".github.com") and self.host not in ("localhost", "127.0.0.1")

    @property
    def api_url(self) -> str:
        return f"https://api.{self.host}" if self.host.endswith(".ghe.com") else f"https://{self.host}/api/v3"


def origin_of(url: str) -> Origin | None:
    if not (match := _REMOTE.fullmatch(url)):
        return None
    host = (match["host"] or match["ssh_host"]).lower()
    origin = Origin(host, match["name"])
    if origin.is_on_another_server and not url.startswith("http"):
        # People with two accounts give github.com a second name in ssh's config. -G connects to nothing.
        alias = re.search(r"(?m)^hostname (\S+)", output_of("ssh", "-G", "--", host))
        return Origin(alias[1], match["name"]) if alias else origin
    return origin


def checkout_origin(folder: Path | None = None) -> Origin | None:
    return next(origins_of(folder), None)


def origins_of(folder: Path | None) -> Iterator[Origin]:
    """Yield where the checkout's remotes are, `origin` first."""
    remotes = sorted(git("remote", cwd=folder).split(), key=lambda name: name != "origin")
    return filter(None, (origin_of(git("remote", "get-url", name, cwd=folder)) for name in remotes))


def repository_of_remote() -> str | None:
    """Return the checkout's OWNER/NAME. Refuse another server's, whose name on github.com is someone else's."""
    origin = checkout_origin()
    if origin and origin.is_on_another_server and not os.environ.get("GITHUB_API_URL"):
        raise UsageError(
            f"This checkout comes from {origin.host}, not from github.com. For GitHub Enterprise Server, set "
            f"GITHUB_API_URL to {origin.api_url}. For a repository on github.com, add --repo OWNER/NAME."
        )
    return origin.repository if origin else None


def installed_from() -> str | None:
    """Return the git URL and commit that pip recorded, or None after an install from a folder or a wheel."""
    try:
        record = json.loads(metadata.distribution(DISTRIBUTION).read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:
        return None
    vcs = record.get("vcs_info", {})
    return without_credentials(f"git+{record['url']}@{vcs['commit_id']}") if vcs.get("vcs") == "git" else None


def without_credentials(url: str) -> str:
    return _CREDENTIALS.sub("", url)

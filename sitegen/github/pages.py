"""A repository's Pages site: its settings, and what it serves."""

import requests
from msgspec import Struct

from sitegen.github.client import TIMEOUT_SECONDS, GitHub
from sitegen.github.replies import NotFoundError
from sitegen.model import Repository


class PagesSource(Struct):
    branch: str
    path: str = "/"


class PagesSettings(Struct):
    html_url: str | None = None
    build_type: str | None = None  # "workflow", or "legacy" for a site that is served from a branch
    source: PagesSource | None = None


def pages_settings(github: GitHub, repository: Repository) -> PagesSettings | None:
    try:
        return github.get(f"/repos/{repository.name}/pages", PagesSettings)
    except NotFoundError:
        return None


def served_at(url: str) -> str | None:
    """What a reader gets. Empty: there is no such page. None: the site did not answer."""
    try:
        response = requests.get(url, timeout=TIMEOUT_SECONDS)
    except requests.RequestException:
        return None
    if response.status_code == 404:
        return ""
    return response.text if response.ok else None

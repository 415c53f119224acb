"""A repository's Pages site: its settings, and what it serves."""

import re
from typing import Literal, NamedTuple
from urllib.parse import urlsplit
from uuid import uuid4

import requests
from msgspec import Struct

from sitegen.github.client import TIMEOUT_SECONDS, GitHub
from sitegen.github.replies import NotFoundError
from sitegen.model import Repository
from sitegen.resources import AGE_FILE

_AGE = re.compile(r'sitegenDataAsOf = "([^"]+)"')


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


class Served(NamedTuple):
    what: Literal["the report", "another site", "nothing", "a login", "no answer"]
    data_as_of: str = ""


def served_at(base_url: str) -> Served:
    """What a reader gets there."""
    try:
        if age := _AGE.search(_get(base_url + AGE_FILE).text):
            return Served("the report", age[1])
        home = _get(base_url)
    except requests.RequestException:
        return Served("no answer")
    if home.status_code == 404:
        return Served("nothing")
    if not home.ok or urlsplit(home.url).hostname != urlsplit(base_url).hostname:
        return Served("a login")
    return Served("another site")


def _get(url: str) -> requests.Response:
    response = requests.get(url, params=uuid4().hex, timeout=TIMEOUT_SECONDS)  # past any cache
    if response.status_code not in (401, 403, 404):
        response.raise_for_status()
    return response

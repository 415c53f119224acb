"""Getting the list, and the issues being fixed. A server that is down must never hold up or fail a test run."""

import hashlib
import json
import os
import subprocess
import threading
import urllib.request
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest

from sitegen.grammar import fixed_issues

DEADLINE_SECONDS = 5

_MAX_BYTES = 64 << 20

SkipList = dict[str, list[Any]]


def load_list(source: str, cache: pytest.Cache | None) -> tuple[SkipList, str | None]:
    """The list, and a warning if it is not the current one."""
    name = source.encode(errors="backslashreplace")  # a path may hold bytes that the locale cannot decode
    key = f"sitegen/{hashlib.sha256(name).hexdigest()[:16]}"
    try:
        entries = _checked(json.loads(fetch(source) if "://" in source else Path(source).read_bytes()))
    except (OSError, ValueError, RecursionError) as error:
        kept = cache.get(key, None) if cache else None
        fallback = "No test counts as disabled" if kept is None else "Using the last good copy"
        return kept or {}, f"cannot read {source}: {error}. {fallback}."
    if cache:
        cache.set(key, entries)
    return entries, None


def fetch(url: str, headers: dict[str, str] | None = None) -> bytes:
    """In a thread, because a socket's time-out covers neither DNS nor a server that drips."""
    outcome: list[bytes | Exception] = []

    def work() -> None:
        try:
            request = urllib.request.Request(url)
            for name, value in (headers or {}).items():
                request.add_unredirected_header(name, value)
            with urllib.request.urlopen(request, timeout=DEADLINE_SECONDS) as reply:
                outcome.append(reply.read(_MAX_BYTES))
        except Exception as error:  # http.client's are no OSErrors
            outcome.append(error)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    thread.join(DEADLINE_SECONDS)
    if outcome and isinstance(outcome[0], bytes):
        return outcome[0]
    raise OSError(str(outcome[0]) if outcome else f"no answer within {DEADLINE_SECONDS} seconds")


def _checked(entries: object) -> SkipList:
    def is_entry(entry: object) -> bool:
        return isinstance(entry, list) and len(entry) >= 3 and isinstance(entry[2], list)

    if not isinstance(entries, dict) or not all(map(is_entry, entries.values())):
        raise ValueError("it is not a list of disabled tests")
    return entries


def issues_being_fixed(checkout: Path) -> set[str]:
    # PyTorch's variable, which also serves any other CI.
    numbers = set(os.environ.get("REENABLED_ISSUES", "").replace(",", " ").split())
    with suppress(KeyError, TypeError, OSError, ValueError):
        pull = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())["pull_request"]
        repository = os.environ.get("GITHUB_REPOSITORY", "")
        messages = _messages_in_git(pull, checkout) or _messages_on_github(pull, repository)
        for text in (pull.get("body") or "", messages):
            numbers.update(map(str, fixed_issues(text, repository)))
    return numbers


def _messages_in_git(pull: dict[str, Any], checkout: Path) -> str:
    """Empty where the checkout is too shallow, as it is by default."""
    with suppress(KeyError, OSError, subprocess.SubprocessError):
        commits = f"{pull['base']['sha']}..{pull['head']['sha']}"
        command = ["git", "log", "--format=%B", "--end-of-options", commits]
        log = subprocess.run(command, cwd=checkout, capture_output=True, check=True, timeout=5)
        return log.stdout.decode(errors="replace")
    return ""


def _messages_on_github(pull: dict[str, Any], repository: str) -> str:
    token = os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN")
    with suppress(KeyError, TypeError, OSError, ValueError):
        url = f"{os.environ['GITHUB_API_URL']}/repos/{repository}/pulls/{pull['number']}/commits?per_page=100"
        commits = json.loads(fetch(url, {"Authorization": f"token {token}"} if token else None))
        return "\n".join(each["commit"]["message"] for each in commits)
    return ""

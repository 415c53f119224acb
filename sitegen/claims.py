"""The issues that the pull request under test says it fixes. Standard library only."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from sitegen.core.disabled import fixed_issues
from sitegen.fetching import fetch
from sitegen.git import git, token_in_environment


def issues_being_fixed(checkout: Path) -> set[str]:
    # PyTorch's variable, which also serves any other CI.
    numbers = set(os.environ.get("REENABLED_ISSUES", "").replace(",", " ").split())
    with suppress(KeyError, TypeError, OSError, ValueError):
        pull = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())["pull_request"]
        repository = os.environ.get("GITHUB_REPOSITORY", "")
        address = f"repos/{repository}/pulls/{pull['number']}"
        # The event has the pull request as it was at the push, also when the job is run again.
        now = _from_github(address) or pull
        messages = _messages_in_git(pull, checkout) or _messages_on_github(address)
        for text in (now.get("title") or "", now.get("body") or "", messages):
            numbers.update(map(str, fixed_issues(text, repository)))
    return numbers


def _messages_in_git(pull: dict[str, Any], checkout: Path) -> str:
    """Return the commits' messages, or nothing where the checkout is too shallow, as it is by default."""
    with suppress(KeyError):
        commits = f"{pull['base']['sha']}..{pull['head']['sha']}"
        return git("log", "--format=%B", "--end-of-options", commits, cwd=checkout, seconds=5)
    return ""


def _messages_on_github(address: str) -> str:
    with suppress(KeyError, TypeError):
        return "\n".join(
            each["commit"]["message"] for each in _from_github(f"{address}/commits?per_page=100")
        )
    return ""


def _from_github(path: str) -> Any:
    """Return the API's answer, or None."""
    token = token_in_environment()
    with suppress(KeyError, OSError, ValueError):
        url = f"{os.environ['GITHUB_API_URL']}/{path}"
        return json.loads(fetch(url, {"Authorization": f"token {token}"} if token else None))
    return None

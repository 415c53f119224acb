"""How near a project is to GitHub's limits on size, for `sitegen doctor`."""

from collections.abc import Iterator
from pathlib import Path

from sitegen import capacity
from sitegen.errors import SitegenError
from sitegen.feedback import Feedback
from sitegen.model import Repository


def size_problems(store: Path, site: Path, home: str, feedback: Feedback) -> Iterator[str]:
    """Of the store and the site on this machine and, with a token, of the workflow's store."""
    sizes = (
        {str(file): file.stat().st_size for file in site.rglob("*") if file.is_file()}
        if (site / "disabled-tests.json").is_file()
        else {}
    )
    yield from capacity.site_warnings(sizes)
    in_all, stores = _in_cache(home, feedback)
    yield from capacity.store_warnings(max([store.stat().st_size if store.is_file() else 0, *stores]))
    yield from capacity.cache_warnings(in_all, sum(stores))


def _in_cache(home: str, feedback: Feedback) -> tuple[int, list[int]]:
    from sitegen.github import Credentials, GitHub
    from sitegen.github.actions import STORE_CACHES, ActionsReader

    try:
        github = GitHub(Credentials.from_environment(), feedback, max_wait_seconds=0)
        actions = ActionsReader(github, Repository.named(home))
        stores = [cache.size_in_bytes for cache in actions.caches(STORE_CACHES)]
        return (actions.cache_usage() if stores else 0), stores
    except SitegenError:  # doctor works without a token
        return 0, []

"""Reading a pull request."""

from msgspec import Struct

from sitegen.github.client import GitHub
from sitegen.github.replies import NotFoundError
from sitegen.model import Repository


class _Ref(Struct):
    sha: str


class Pull(Struct):
    number: int
    title: str
    html_url: str
    head: _Ref
    base: _Ref
    body: str | None = None


class _Message(Struct):
    message: str = ""


class _Commit(Struct):
    commit: _Message


class _Comparison(Struct):
    merge_base_commit: _Ref


class PullReader:
    def __init__(self, github: GitHub, repository: Repository) -> None:
        self._github, self._name = github, repository.name
        self._base = f"/repos/{repository.name}"

    def pull(self, number: int) -> Pull:
        try:
            return self._github.get(f"{self._base}/pulls/{number}", Pull)
        except NotFoundError:
            raise NotFoundError(f"{self._name} has no pull request #{number}.") from None

    def open_from(self, owner: str, branch: str) -> list[Pull]:
        return self._github.get(f"{self._base}/pulls", list[Pull], state="open", head=f"{owner}:{branch}")

    def merge_base(self, pull: Pull) -> str:
        path = f"{self._base}/compare/{pull.base.sha}...{pull.head.sha}"
        return self._github.get(path, _Comparison, per_page=1).merge_base_commit.sha

    def commit_messages(self, pull: Pull) -> list[str]:
        commits = self._github.get_all(f"{self._base}/pulls/{pull.number}/commits", _Commit)
        return [each.commit.message for each in commits]

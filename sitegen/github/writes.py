"""Writing to issues, and the fresh reads that keep a write from being repeated."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from msgspec import Struct

from sitegen.github import queries
from sitegen.github.client import GitHub
from sitegen.model import Repository, iso


class _User(Struct):
    login: str


class Comment(Struct):
    id: int
    user: _User | None = None
    body: str | None = None


class _Issue(Struct):
    number: int
    body: str | None = None
    closed_at: datetime | None = None
    pull_request: object = None


class Writer:
    def __init__(self, github: GitHub, repository: Repository) -> None:
        self._github = github
        self._issues = f"/repos/{repository.name}/issues"
        self.login = github.query(queries.VIEWER, {}, dict[str, _User])["viewer"].login  # REST refuses to say

    def comments(self, number: int) -> Iterator[Comment]:
        return self._github.get_all(f"{self._issues}/{number}/comments", Comment)

    def own_issues(self, since: datetime) -> list[int]:
        """Those that this account filed and that have changed since then, whatever they are called now."""
        return [issue.number for issue in self._filed_by(self.login, since)]

    def bodies_by(self, authors: Iterable[str], since: datetime, closed_since: datetime) -> Iterator[str]:
        """Of their issues that have changed since then, and are open or were closed lately."""
        for author in authors:
            for issue in self._filed_by(author, since):
                if not issue.closed_at or issue.closed_at >= closed_since:
                    yield issue.body or ""

    def _filed_by(self, login: str, since: datetime) -> list[_Issue]:
        issues = self._github.get_all(self._issues, _Issue, creator=login, state="all", since=iso(since))
        return [issue for issue in issues if not issue.pull_request]

    def body(self, number: int) -> str:
        return self._github.get(f"{self._issues}/{number}", _Issue).body or ""

    def add_comment(self, number: int, body: str) -> None:
        self._github.write("POST", f"{self._issues}/{number}/comments", {"body": body})

    def edit_comment(self, comment: Comment, body: str) -> None:
        self._github.write("PATCH", f"{self._issues}/comments/{comment.id}", {"body": body})

    def edit_issue(self, number: int, changes: dict[str, str]) -> None:
        self._github.write("PATCH", f"{self._issues}/{number}", changes)

    def create_issue(self, title: str, body: str, labels: tuple[str, ...]) -> int:
        reply = self._github.write("POST", self._issues, {"title": title, "body": body, "labels": labels})
        return reply.json(_Issue).number

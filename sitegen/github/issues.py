"""One repository's issues and pull requests: reading them page by page, and writing to them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import Any, TypeVar
from urllib.parse import quote

from msgspec import Struct

from sitegen.github import graphql
from sitegen.github.client import GitHub
from sitegen.github.graphql import Page, SearchHit, Stub, TimelineItem, WholeIssue
from sitegen.github.replies import GitHubError, NotFoundError, TooHeavyError
from sitegen.model import Issue, Repository, iso

T = TypeVar("T")

_PAGES_BEFORE_GROWING = 20
_FRUITLESS_REFETCHES = {"CLOSED": 10, "OPEN": 2}  # open issues are fetched on every sync


class _Permission(Struct):
    permission: str


class _Blob(Struct):
    text: str | None = None


class _PageSize:
    """Halves whenever a page times out, and creeps back up while pages work."""

    def __init__(self, largest: int) -> None:
        self._size = self._largest = largest
        self._streak = 0

    def fetch(self, page_of: Callable[[int], T]) -> T:
        while True:
            try:
                page = page_of(self._size)
            except TooHeavyError:  # never at size 1, where the client retries and then gives up
                self._size, self._streak = self._size // 2, 0
                continue
            self._streak += 1
            if self._streak % _PAGES_BEFORE_GROWING == 0:
                self._size = min(self._size * 2, self._largest)
            return page

    def pages(
        self, page_of: Callable[[str | None, int], Page[T]], after: str | None = None
    ) -> Iterator[Page[T]]:
        while True:
            page = self.fetch(partial(page_of, after))
            yield page
            if not page.page_info.has_next_page:
                return
            after = page.page_info.end_cursor


class IssueReader:
    def __init__(self, github: GitHub, name: str) -> None:
        self._github = github
        self._name = name
        # 49 whole issues cost one point, and a page of stubs fills two such batches.
        self._stub_size, self._issue_size, self._event_size = _PageSize(98), _PageSize(49), _PageSize(100)
        self._fruitless: Counter[str] = Counter()
        node = self._in_repository(graphql.REPOSITORY, graphql.RepositoryNode)
        branch = node.default_branch_ref.name if node.default_branch_ref else None
        # GitHub follows a rename, so this name may differ from the one asked for.
        self.repository = Repository(node.name_with_owner, node.url, branch, node.is_private)
        self.last_change = next((issue.updated_at for issue in node.issues.items), None)

    def was_called(self, name: str) -> bool:
        try:
            return IssueReader(self._github, name).repository.name == self.repository.name
        except NotFoundError:
            return False

    def changed(self, since: datetime | None, labels: Sequence[str] | None = None) -> Iterator[Page[Stub]]:
        """Yield pages of the issues updated at or after `since`, oldest change first."""

        def page_of(after: str | None, size: int) -> Page[Stub]:
            variables = {"labels": labels, "since": since and iso(since), "after": after, "size": size}
            shape = dict[str, Page[Stub]]
            return self._in_repository(graphql.CHANGED_ISSUES, shape, size, variables)["issues"]

        return self._stub_size.pages(page_of)

    def search(self, terms: str, since: datetime | None = None) -> Iterator[Page[SearchHit]]:
        """Yield pages of matches created at or after `since`, oldest first, past the 1,000 that one search returns."""

        def page_of(query: str, after: str | None, size: int) -> Page[SearchHit]:
            variables = {"query": query, "after": after, "size": size}
            shape = dict[str, Page[SearchHit]]
            return self._github.query(graphql.SEARCH, variables, shape, can_shrink=size > 1)["search"]

        while True:
            created = f" created:>={iso(since)}" if since else ""
            query = f"repo:{self.repository.name} is:issue {terms}{created} sort:created-asc"
            seen, total, last = 0, 0, since
            for page in self._stub_size.pages(partial(page_of, query)):
                yield page
                seen, total = seen + len(page.nodes), page.total_count
                last = page.items[-1].created_at if page.items else last
            if seen >= total or seen < 1000:
                return
            if last == since:
                raise GitHubError(
                    f"Over 1,000 issues made in one second match `{terms}`; search cannot list them."
                )
            since = last

    def whole(self, numbers: Sequence[int]) -> Iterator[dict[int, Issue | None]]:
        """Yield batches of issues with their timelines. A deleted or transferred issue is None."""
        for batch in self._by_number(numbers):
            yield {
                number: graphql.to_issue(node, self._timeline(node), self.repository) if node else None
                for number, node in batch.items()
            }

    def files(self, paths: Sequence[str]) -> dict[str, str | None]:
        """Return each file's text on the default branch, or None for one that is missing."""
        variables = {f"f{n}": f"HEAD:{path}" for n, path in enumerate(paths)}
        blobs = self._in_repository(graphql.files(len(paths)), dict[str, _Blob | None], variables=variables)
        return {path: blob.text if (blob := blobs[f"f{n}"]) else None for n, path in enumerate(paths)}

    def can_write(self, login: str) -> bool:
        path = f"/repos/{self.repository.name}/collaborators/{quote(login, safe='')}/permission"
        try:
            return self._github.get(path, _Permission).permission in ("admin", "write")
        except NotFoundError:
            return False

    def _by_number(self, numbers: Sequence[int]) -> Iterator[dict[int, WholeIssue | None]]:
        def batch_of(start: int, count: int) -> dict[int, WholeIssue | None]:
            wanted = numbers[start : start + count]
            found = self._in_repository(graphql.whole_issues(wanted), dict[str, WholeIssue | None], count)
            return {number: self._if_still_here(found[f"i{number}"]) for number in wanted}

        done = 0
        while done < len(numbers):
            batch = self._issue_size.fetch(partial(batch_of, done))
            done += len(batch)
            yield batch

    def _if_still_here(self, node: WholeIssue | None) -> WholeIssue | None:
        return node if node and node.repository.name_with_owner == self.repository.name else None

    def _timeline(self, node: WholeIssue) -> list[TimelineItem]:
        first = node.timeline_items
        if first.page_info.has_next_page:
            return first.items + self._timeline_after(node.number, first.page_info.end_cursor)
        # A large page can come back with empty timelines and no error. So one that looks wrong is asked for
        # alone, unless asking again keeps showing that this repository's issues are like that.
        is_worth_asking = self._fruitless[node.state] < _FRUITLESS_REFETCHES[node.state]
        if not (is_worth_asking and _lacks_events(node, first.items)):
            return first.items
        items = self._timeline_after(node.number, None)
        self._fruitless[node.state] = self._fruitless[node.state] + 1 if _lacks_events(node, items) else 0
        return items

    def _timeline_after(self, number: int, cursor: str | None) -> list[TimelineItem]:
        def page_of(after: str | None, size: int) -> Page[TimelineItem]:
            variables = {"number": number, "after": after, "size": size}
            shape = dict[str, graphql.WithTimeline | None]
            issue = self._in_repository(graphql.TIMELINE_PAGE, shape, size, variables)["issue"]
            return issue.timeline_items if issue else Page([])

        return [item for page in self._event_size.pages(page_of, cursor) for item in page.items]

    def _in_repository(
        self, query: str, shape: type[T], size: int = 1, variables: dict[str, Any] | None = None
    ) -> T:
        owner, name = self._name.split("/")
        variables = {"owner": owner, "name": name, **(variables or {})}
        wrapped = graphql.InRepository[shape]  # type: ignore[valid-type]
        found: T | None = self._github.query(query, variables, wrapped, can_shrink=size > 1).repository
        if found is None:
            raise NotFoundError(
                f"GitHub has no repository {self._name} that this token can see. "
                "Check the spelling and, if it is private, the token's access to it."
            )
        return found


def _lacks_events(node: WholeIssue, items: list[TimelineItem]) -> bool:
    """Return whether the timeline lacks a closed issue's closing, or the labelling that may make an issue trusted."""
    if node.state == "CLOSED":
        return not any(item.typename == "ClosedEvent" for item in items)
    return not items and bool(node.labels and node.labels.items)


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
    """Writes to issues, and makes the fresh reads that keep a write from being repeated."""

    def __init__(self, github: GitHub, repository: Repository) -> None:
        self._github = github
        self._issues = f"/repos/{repository.name}/issues"
        self.login = github.query(graphql.VIEWER, {}, dict[str, _User])["viewer"].login  # REST refuses to say

    def comments(self, number: int) -> Iterator[Comment]:
        return self._github.get_all(f"{self._issues}/{number}/comments", Comment)

    def own_issues(self, since: datetime) -> list[int]:
        """Return the issues that this account filed and that have changed since then, whatever they are called now."""
        return [issue.number for issue in self._filed_by(self.login, since)]

    def bodies_by(self, authors: Iterable[str], since: datetime, closed_since: datetime) -> Iterator[str]:
        """Yield the bodies of their issues that have changed since then, and are open or were closed lately."""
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


class _Ref(Struct):
    sha: str


class _Branch(Struct):
    sha: str
    ref: str


class Pull(Struct):
    number: int
    title: str
    html_url: str
    head: _Ref
    base: _Branch
    body: str | None = None


class _Message(Struct):
    message: str = ""


class _Commit(Struct):
    sha: str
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

    def commits(self, pull: Pull) -> dict[str, str]:
        """Return each commit's message, by its hash."""
        commits = self._github.get_all(f"{self._base}/pulls/{pull.number}/commits", _Commit)
        return {item.sha: item.commit.message for item in commits}

"""Whose tests they are. Assignees, code owners and the cc list are kept apart, each with its reason."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec import Struct, structs

from sitegen import runners
from sitegen.config import Config, Convention
from sitegen.conventions.issues import read_issue
from sitegen.conventions.ownership import CODEOWNERS_PATHS, CodeOwners, header_owners, read_subscriptions
from sitegen.model import Issue, Source
from sitegen.report.catalogue.tests import Ownership, Role, Test
from sitegen.report.catalogue.urls import owner_url
from sitegen.runners import Checkout, TestKey


class Owner(Struct, frozen=True):
    login: str  # or org/team
    url: str
    tests: dict[Test, list[Role]]  # with the reasons why each is theirs
    disabled_count: int

    @property
    def current_count(self) -> int:
        return sum(test.status != "enabled" for test in self.tests)


class OwnershipRules:
    def __init__(
        self,
        source: Source,
        fetched: dict[str, str],
        subscriptions: Issue | None,
        config: Config,
    ) -> None:
        """Read the rules. Without a checkout, use `fetched`: the files that a sync read from GitHub."""
        self._files = source.files or fetched
        found = (self._files[path] for path in CODEOWNERS_PATHS if path in self._files)
        self._code_owners = CodeOwners(next(found, ""))
        self._subscribers: dict[str, list[str]] = defaultdict(list)
        listed = read_subscriptions(subscriptions.body) if subscriptions else ()
        for label, logins in (*config.owners.subscriptions.items(), *listed):
            self._subscribers[label.lower()] += [login.lstrip("@") for login in logins]

    def with_owners(self, test: Test) -> Test:
        first: dict[tuple[str, str], Ownership] = {}
        for ownership in self._ownerships(test, test.path or test.spelling.near or _anywhere(test)):
            first.setdefault((ownership.role, ownership.name.lower()), ownership)
        return structs.replace(test, ownerships=tuple(first.values()))

    def _ownerships(self, test: Test, path: str) -> Iterator[Ownership]:
        for issue in test.current_issues:
            for login in issue.assignees:
                yield Ownership("assignee", login, f"assigned to #{issue.number}")
        pattern, logins = self._code_owners.of(path)
        for login in logins:
            yield Ownership("code owner", login, f"CODEOWNERS, for {pattern}", is_label="@" in login)
        named = header_owners(self._files.get(path, ""))
        for name in named:
            is_label = not name.startswith("@")
            yield Ownership("code owner", name.lstrip("@"), "the file's Owner(s) line", is_label)
        for issue in test.believed_issues:
            for login in issue.parsed.body.cc:
                yield Ownership("cc", login, f"from #{issue.number}")
        for label in (*test.labels, *named):
            for login in self._subscribers.get(label.lower(), ()):
                yield Ownership("cc", login, f"subscribed to {label}")


def _anywhere(test: Test) -> str:
    """Return a path for a test whose place is unknown, which only the rules for all tests match."""
    return posixpath.join(test.test_root, "_")


def owners_of(tests: Iterable[Test]) -> dict[str, Owner]:
    """Return the owners by lower-case login, those with the most disabled tests first."""
    logins: dict[str, str] = {}
    owned: dict[str, dict[Test, list[Role]]] = defaultdict(dict)
    for test in tests:
        for ownership in test.ownerships:
            if not ownership.is_label:
                login = logins.setdefault(ownership.name.lower(), ownership.name)
                owned[login].setdefault(test, []).append(ownership.role)
    owners = [
        Owner(login, owner_url(login), roles, sum(test.status == "disabled" for test in roles))
        for login, roles in owned.items()
    ]
    owners.sort(key=lambda owner: (-owner.disabled_count, owner.login.lower()))
    return {owner.login.lower(): owner for owner in owners}


def files_with_owners(issues: Iterable[Issue], failed: Iterable[TestKey], convention: Convention) -> set[str]:
    """Return the files of these issues' tests, and of these failed tests, that may have an Owner(s) line."""
    keys = list(failed)
    for issue in issues:
        if parsed := read_issue(issue.title, issue.body, convention):
            keys += [target.as_reported(parsed.body.file) for target in parsed.targets]
    checkout = Checkout(test_root=convention.test_root)
    paths = (runners.spelling_of(key, checkout).path for key in keys)
    return {path for path in paths if path.endswith(".py")}

"""Whose tests they are. Assignees, code owners and the cc list are kept apart, each with its reason."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec import Struct, structs

from sitegen import runners
from sitegen.config import Config, Convention
from sitegen.conventions.issues import read_issue
from sitegen.conventions.ownership import CODEOWNERS_PATHS, CodeOwners, header_owners, read_subscriptions
from sitegen.model import Issue, Source, TestKey
from sitegen.report.catalogue.tests import Ownership, Role, Test
from sitegen.report.catalogue.urls import owner_url


class Owner(Struct, frozen=True):
    login: str  # or org/team
    url: str
    tests: dict[Test, list[Role]]  # with the reasons why each is theirs
    disabled_count: int


class OwnershipRules:
    def __init__(
        self,
        source: Source,
        fetched: dict[str, str],
        subscriptions: Issue | None,
        config: Config,
        root: str,
    ) -> None:
        """`fetched`: the files that a sync read from GitHub, which stand in for a checkout. `root`: of tests."""
        self._files = source.files or fetched
        self._test_root = root
        found = (self._files[path] for path in CODEOWNERS_PATHS if path in self._files)
        self._code_owners = CodeOwners(next(found, ""))
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in source.files:
            self._by_name[path.rpartition("/")[2]].append(path)
        self._subscribers: dict[str, list[str]] = defaultdict(list)
        listed = read_subscriptions(subscriptions.body) if subscriptions else ()
        for label, logins in (*config.owners.subscriptions.items(), *listed):
            self._subscribers[label.lower()] += [login.lstrip("@") for login in logins]

    def with_owners(self, test: Test) -> Test:
        path = self._path_of(test.file) if test.file else None
        first: dict[tuple[str, str], Ownership] = {}
        for ownership in self._ownerships(test, path):
            first.setdefault((ownership.role, ownership.name.lower()), ownership)
        return structs.replace(test, path=path, ownerships=tuple(first.values()))

    def _ownerships(self, test: Test, path: str | None) -> Iterator[Ownership]:
        for issue in test.current_issues:
            for login in issue.assignees:
                yield Ownership("assignee", login, f"assigned to #{issue.number}")
        pattern, logins = self._code_owners.of(path) if path else ("", ())
        for login in logins:
            yield Ownership("code owner", login, f"CODEOWNERS, for {pattern}", is_label="@" in login)
        named = header_owners(self._files.get(path or "", ""))
        for name in named:
            is_label = not name.startswith("@")
            yield Ownership("code owner", name.lstrip("@"), "the file's Owner(s) line", is_label)
        for issue in test.believed_issues:
            for login in issue.parsed.body.cc:
                yield Ownership("cc", login, f"from #{issue.number}")
        for label in (*test.labels, *named):
            for login in self._subscribers.get(label.lower(), ()):
                yield Ownership("cc", login, f"subscribed to {label}")

    def _path_of(self, file: str) -> str:
        """Issues and reports give a file from wherever the runner started."""
        usual = _path_in_repository(file, self._test_root)
        namesakes = self._by_name.get(file.rpartition("/")[2], ())
        matches = [path for path in namesakes if f"/{path}".endswith(f"/{file}")]
        return matches[0] if len(matches) == 1 and usual not in self._files else usual


def owners_of(tests: Iterable[Test]) -> dict[str, Owner]:
    """By lower-case login, those with most to do first."""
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
    """The files of these issues' tests, and of these failed tests, that may have an Owner(s) line."""
    spellings = [runners.spelling_in_report(*key) for key in failed]
    for issue in issues:
        if parsed := read_issue(issue.title, issue.body, convention):
            spellings += [target.spelling(parsed.body.file) for target in parsed.targets]
    files = (spelling.file or runners.file_of(spelling.name) or "" for spelling in spellings)
    return {_path_in_repository(file, convention.test_root) for file in files if file.endswith(".py")}


def _path_in_repository(file: str, test_root: str) -> str:
    root = test_root.strip("/")
    return file if not root or file.startswith(f"{root}/") else f"{root}/{file}"

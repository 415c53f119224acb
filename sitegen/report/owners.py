"""Whose tests they are. Assignees, code owners and the cc list are kept apart, each with its reason."""

from collections import defaultdict
from collections.abc import Iterator

from sitegen.config import Config, Convention
from sitegen.conventions.ownership import CODEOWNERS_PATHS, CodeOwners, header_owners, read_subscriptions
from sitegen.model import Snapshot, Source
from sitegen.report.entities import Link, Owner, Test
from sitegen.report.names import path_in_repository
from sitegen.report.urls import owner_url


class Ownership:
    def __init__(self, snapshot: Snapshot, source: Source, config: Config, convention: Convention) -> None:
        self._files = source.files or snapshot.files
        self._test_root = convention.test_root
        self._code_owners = CodeOwners(
            next((self._files[p] for p in CODEOWNERS_PATHS if p in self._files), "")
        )
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in source.files:
            self._by_name[path.rpartition("/")[2]].append(path)
        self._subscribers: dict[str, list[str]] = defaultdict(list)
        number = config.owners.subscriptions_issue
        tracking = snapshot.issue(number) if number else None
        listed = read_subscriptions(tracking.body) if tracking else ()
        for label, logins in (*config.owners.subscriptions.items(), *listed):
            self._subscribers[label.lower()] += [login.lstrip("@") for login in logins]

    def assign(self, tests: list[Test]) -> dict[str, Owner]:
        """Give each test its links. The owners come by lower-case login, those with most to do first."""
        owners: dict[str, Owner] = {}
        for test in tests:
            test.path = self._path_of(test.file) if test.file else None
            first: dict[tuple[str, str], Link] = {}
            for link in self._links(test):
                first.setdefault((link.role, link.name.lower()), link)
            test.links = list(first.values())
            for link in test.links:
                if not link.is_label:
                    if link.name.lower() not in owners:
                        owners[link.name.lower()] = Owner(link.name, owner_url(link.name))
                    owners[link.name.lower()].tests.setdefault(test, []).append(link.role)
        return dict(sorted(owners.items(), key=lambda item: (-item[1].disabled_count, item[0])))

    def _links(self, test: Test) -> Iterator[Link]:
        for ticket in test.current_tickets:
            yield from (
                Link("assignee", login, f"assigned to #{ticket.number}") for login in ticket.issue.assignees
            )
        pattern, logins = self._code_owners.of(test.path) if test.path else ("", ())
        yield from (Link("code owner", login, f"CODEOWNERS, for {pattern}", "@" in login) for login in logins)
        named = header_owners(self._files.get(test.path or "", ""))
        for name in named:
            yield Link(
                "code owner", name.lstrip("@"), "the file's Owner(s) line", is_label=not name.startswith("@")
            )
        for ticket in test.believed_tickets:
            yield from (Link("cc", login, f"from #{ticket.number}") for login in ticket.reading.body.cc)
        for label in (*test.labels, *named):
            yield from (
                Link("cc", login, f"subscribed to {label}")
                for login in self._subscribers.get(label.lower(), ())
            )

    def _path_of(self, file: str) -> str:
        """Issues and reports give a file from wherever the runner started."""
        usual = path_in_repository(file, self._test_root)
        matches = [
            path for path in self._by_name.get(file.rpartition("/")[2], ()) if f"/{path}".endswith(f"/{file}")
        ]
        return matches[0] if len(matches) == 1 and usual not in self._files else usual

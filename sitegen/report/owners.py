"""Whose tests they are."""

from sitegen.report.entities import Owner, Test
from sitegen.report.urls import owner_url


def find_owners(tests: list[Test]) -> dict[str, Owner]:
    """By lower-case login, those with most disabled tests first."""
    owners: dict[str, Owner] = {}
    for test in tests:
        for role, logins in (("assignee", test.assignees), ("on cc", test.cc)):
            for login in logins:
                if login.lower() not in owners:
                    owners[login.lower()] = Owner(login, owner_url(login))
                owners[login.lower()].tests.setdefault(test, []).append(role)
    return dict(sorted(owners.items(), key=lambda item: (-item[1].disabled_count, item[0])))

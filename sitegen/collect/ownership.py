"""Fetching CODEOWNERS and the owner headers of test files, for builds that have no checkout."""

from datetime import timedelta

from sitegen.collect.context import Context
from sitegen.conventions.ownership import CODEOWNERS_PATHS, header_of
from sitegen.github import GitHubError
from sitegen.github.issues import IssueReader

HEADER_LIFETIME = timedelta(days=7)

_HEADERS_A_REQUEST = 15  # GitHub sends each file whole
_REQUESTS_A_SYNC = 2


def sync_ownership(reader: IssueReader, context: Context, test_files: set[str]) -> None:
    store = context.store
    due = sorted(test_files - store.files_checked_between(context.now - HEADER_LIFETIME, context.now))
    try:
        store.save_files(reader.files(CODEOWNERS_PATHS), context.now)
        for start in range(0, len(due), _HEADERS_A_REQUEST)[:_REQUESTS_A_SYNC]:
            files = reader.files(due[start : start + _HEADERS_A_REQUEST])
            store.save_files({path: text and header_of(text) for path, text in files.items()}, context.now)
    except GitHubError as error:
        context.feedback.warn(f"Code owners may be out of date. {error}")

"""Fetching CODEOWNERS and the owner headers of test files, for builds that have no checkout."""

from datetime import timedelta

from sitegen.collect.context import Context
from sitegen.conventions import read_issue
from sitegen.conventions.ownership import CODEOWNERS_PATHS, header_of
from sitegen.github import GitHubError
from sitegen.github.issues import IssueReader
from sitegen.report.names import path_in_repository, spelling_in_issue, spelling_in_report

_HEADER_LIFETIME = timedelta(days=7)
_HEADERS_A_REQUEST = 15  # GitHub sends each file whole
_REQUESTS_A_SYNC = 2


def sync_ownership(reader: IssueReader, context: Context) -> None:
    store = context.store
    due = sorted(_test_files(context) - store.files_checked_since(context.now - _HEADER_LIFETIME))
    try:
        store.save_files(reader.files(CODEOWNERS_PATHS), context.now)
        for start in range(0, len(due), _HEADERS_A_REQUEST)[:_REQUESTS_A_SYNC]:
            files = reader.files(due[start : start + _HEADERS_A_REQUEST])
            store.save_files({path: text and header_of(text) for path, text in files.items()}, context.now)
    except GitHubError as error:
        context.feedback.warn(f"Code owners may be out of date. {error}")


def _test_files(context: Context) -> set[str]:
    """Those of tests that have an open issue, or may soon get one."""
    spellings = list(
        map(spelling_in_report, context.store.history.failed_lately(context.now - _HEADER_LIFETIME))
    )
    for issue in context.store.issues.all(only_open=True):
        if reading := read_issue(issue.title, issue.body, context.convention):
            spellings += [spelling_in_issue(target, reading.body.file) for target in reading.targets]
    files = (spelling.file or spelling.name.python_file or "" for spelling in spellings)
    return {path_in_repository(file, context.convention.test_root) for file in files if file.endswith(".py")}

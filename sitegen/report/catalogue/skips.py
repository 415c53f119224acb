"""Tests that are disabled elsewhere than in a title: by a skip that cites an issue."""

from collections.abc import Iterable, Iterator
from datetime import timedelta

from msgspec import structs

from sitegen.conventions import Target
from sitegen.conventions.citations import cited_url
from sitegen.model import OTHER_PLATFORM, Citation, Repository, SkipMessage, Source, SourceSkip
from sitegen.report.catalogue.issues import TrackedIssue
from sitegen.report.catalogue.tests import Disable, Skip
from sitegen.runners import Spelling
from sitegen.signatures.scope import runs_test


def cited_numbers(repository: Repository, source: Source, messages: list[SkipMessage]) -> set[int]:
    citations = [skip.citation for skip in source.skips] + [cited_url(message.text) for message in messages]
    return {citation.number for citation in citations if citation and citation.is_in(repository)}


class SkipReader:
    def __init__(self, repository: Repository, issues: Iterable[TrackedIssue], grace: timedelta) -> None:
        self._repository, self._grace = repository, grace
        self._issues = {issue.number: issue for issue in issues}

    def in_source(self, source: Source) -> Iterator[tuple[Spelling, Skip]]:
        for found in source.skips:
            place = f"the skip at {found.file}:{found.line}"
            skip = self._skip(found.citation, found.platforms, place, found.condition)
            if home := self._repository.url:
                skip = structs.replace(skip, place_url=f"{home}/blob/HEAD/{found.file}#L{found.line}")
            own = Target(found.name, found.suite or None, found.test_file or None)
            for target in _generated_from(found, skip.issue) or [own]:
                yield target.spelling(found.test_file), skip

    def in_message(self, message: SkipMessage, disables: list[Disable], skips: list[Skip]) -> Skip | None:
        """None: it cites no issue, or is only one of the test's known disables and skips at work."""
        if not (citation := cited_url(message.text)):
            return None
        platforms = () if message.platform == OTHER_PLATFORM else (message.platform,)
        skip = self._skip(citation, platforms, "the skip that CI reports")
        if any(known.issue_url == skip.issue_url and known.place_url for known in skips):
            return None
        for disable in disables:
            ended = disable.periods[-1].end
            was_open = not ended or message.at < ended + self._grace
            if disable.issue is skip.issue and disable.issue.disables and was_open:
                return None
        return skip

    def _skip(self, citation: Citation, platforms: tuple[str, ...], place: str, condition: str = "") -> Skip:
        if citation.is_in(self._repository):
            home, name = self._repository, f"#{citation.number}"
            number, issue = citation.number, self._issues.get(citation.number)
        else:
            home, name = Repository.named(citation.repository), f"{citation.repository}#{citation.number}"
            number, issue = None, None
        url = citation.url or f"{home.url}/issues/{citation.number}"
        return Skip(name, url, number, issue, platforms, place, condition=condition)


def _generated_from(skip: SourceSkip, issue: TrackedIssue | None) -> list[Target]:
    """PyTorch makes `test_x_cuda` in `TestFooCUDA` out of `TestFoo.test_x`. The cited issue has that name."""
    if not (issue and skip.suite and skip.test_file):
        return []
    return [
        target
        for target in issue.parsed.targets
        if runs_test(skip.name, target.name)
        and (target.suite or "").rpartition(".")[2].startswith(skip.suite)
    ]

"""Tests that are disabled elsewhere than in a title: by a skip that cites an issue."""

from collections.abc import Iterator
from datetime import timedelta

from sitegen.conventions import Target
from sitegen.conventions.citations import cited_url
from sitegen.model import OTHER_PLATFORM, Citation, Repository, SkipMessage, Snapshot, Source, SourceSkip
from sitegen.report.entities import Skip, Test
from sitegen.report.names import Spelling, spelling_in_issue
from sitegen.report.tickets import Ticket
from sitegen.signatures.scope import runs_test


def cited_numbers(repository: Repository, source: Source, messages: list[SkipMessage]) -> set[int]:
    citations = [skip.citation for skip in source.skips] + [cited_url(message.text) for message in messages]
    return {citation.number for citation in citations if citation and citation.is_in(repository)}


class Skips:
    def __init__(self, snapshot: Snapshot, tickets: list[Ticket], grace: timedelta) -> None:
        self._repository, self._grace = snapshot.repository, grace
        self._tickets = {ticket.number: ticket for ticket in tickets}

    def in_source(self, source: Source) -> Iterator[tuple[Spelling, Skip]]:
        for found in source.skips:
            link = (
                f"{self._repository.url}/blob/HEAD/{found.file}#L{found.line}" if self._repository.url else ""
            )
            skip = self._skip(
                found.citation,
                found.platforms,
                f"the skip at {found.file}:{found.line}",
                link,
                found.condition,
            )
            own = Target(found.name, found.suite or None, found.test_file or None)
            for target in _generated_from(found, skip.ticket) or [own]:
                yield spelling_in_issue(target, found.test_file), skip

    def in_message(self, message: SkipMessage, test: Test | None) -> Skip | None:
        """None: it cites no issue, or is only the skip list at work."""
        if not (citation := cited_url(message.text)):
            return None
        platforms = () if message.platform == OTHER_PLATFORM else (message.platform,)
        skip = self._skip(citation, platforms, "the skip that CI reports", "", "")
        if test and any(each.url == skip.url and each.link for each in test.skips):
            return None
        for claim in test.claims if test else ():
            ended = claim.periods[-1].end
            if (
                claim.ticket is skip.ticket
                and claim.disables
                and (not ended or message.at < ended + self._grace)
            ):
                return None
        return skip

    def _skip(
        self, citation: Citation, platforms: tuple[str, ...], place: str, link: str, condition: str
    ) -> Skip:
        is_ours = citation.is_in(self._repository)
        home = self._repository.url if is_ours else Repository.named(citation.repository).url
        url = citation.url or f"{home}/issues/{citation.number}"
        ticket = self._tickets.get(citation.number) if is_ours else None
        name = f"{'' if is_ours else citation.repository}#{citation.number}"
        return Skip(
            name, url, citation.number if is_ours else None, ticket, platforms, place, link, condition
        )


def _generated_from(skip: SourceSkip, ticket: Ticket | None) -> list[Target]:
    """PyTorch makes `test_x_cuda` in `TestFooCUDA` out of `TestFoo.test_x`. The cited issue has that name."""
    return [
        target
        for target in (ticket.reading.targets if ticket and skip.suite and skip.test_file else ())
        if runs_test(skip.name, target.name)
        and (target.suite or "").rpartition(".")[2].startswith(skip.suite)
    ]

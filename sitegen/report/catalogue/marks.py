"""Marks in the source and skips in reports: the issue that each cites, and the tests that it covers."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from functools import cache
from typing import NamedTuple

from msgspec import structs

from sitegen import runners
from sitegen.conventions.body import cited_url
from sitegen.conventions.targets import Target
from sitegen.core.jobs import OTHER_PLATFORM
from sitegen.model import Citation, Mark, Repository, SkipMessage
from sitegen.report.catalogue.identity import KnownTests, Origin
from sitegen.report.catalogue.issues import TrackedIssue
from sitegen.report.catalogue.naming import Named, Names
from sitegen.report.catalogue.tests import Disable, Skip, Test
from sitegen.runners import Spelling
from sitegen.runners.base import literally
from sitegen.runners.names import OF_A_HELPER, UNKNOWN, SourceTest
from sitegen.runners.python import runs_test


class Marked(NamedTuple):
    """A mark with all that is known of it."""

    mark: Mark
    skip: Skip
    tests: Sequence[Test]


def cited_numbers(repository: Repository, marks: Iterable[Mark], messages: list[SkipMessage]) -> set[int]:
    citations = [mark.citation for mark in marks] + [cited_url(message.text) for message in messages]
    return {citation.number for citation in citations if citation and citation.is_in(repository)}


class SkipReader:
    def __init__(
        self, repository: Repository, marks: Sequence[Mark], issues: Iterable[TrackedIssue], grace: timedelta
    ) -> None:
        self._repository, self._grace = repository, grace
        self._issues = {issue.number: issue for issue in issues}
        self._skips = {mark: self._of_mark(mark) for mark in marks}

    def in_source(self, known: KnownTests, names: Names) -> Iterator[tuple[Named, Skip]]:
        in_files = defaultdict(list)
        for reported in filter(known.is_in_ci, known.spellings) if self._skips else ():
            in_files[known.spellings[reported].path].append(known.spellings[reported])
        spelled = cache(lambda test: _as_ci_spells(test, known, in_files[test.path]))
        for mark, skip in self._skips.items():
            for test in mark.tests:
                if targets := _as_issues_name(test, skip.issue if mark.disables else None):
                    yield from ((names.read(target, test.path), skip) for target in targets)
                else:
                    for spelling in spelled(test):
                        rows = (
                            _rows_of(spelling, known)
                            if mark.disables and not (skip.condition or skip.issue)
                            else []
                        )
                        yield from ((Named(each), skip) for each in rows or [spelling])

    def in_message(self, message: SkipMessage, disables: list[Disable], skips: list[Skip]) -> Skip | None:
        """None: it cites no issue, or is only one of the test's known disables and marks at work."""
        if not (citation := cited_url(message.text)):
            return None
        platforms = () if message.platform == OTHER_PLATFORM else (message.platform,)
        skip = self._citing(Skip(None, platforms), citation)
        if any(known.mark and known.issue_name == skip.issue_name for known in skips):
            return None
        for disable in disables:
            ended = disable.periods[-1].end
            was_open = not ended or message.at < ended + self._grace
            if disable.issue is skip.issue and disable.issue.disables and was_open:
                return None
        return skip

    def with_tests(self, tests: Iterable[Test]) -> tuple[Marked, ...]:
        covered: dict[Mark | None, list[Test]] = defaultdict(list)
        for test in tests:
            for mark in {skip.mark for skip in test.marks if not skip.through}:
                covered[mark].append(test)
        return tuple(Marked(mark, skip, covered[mark]) for mark, skip in self._skips.items())

    def _of_mark(self, mark: Mark) -> Skip:
        skip = Skip(mark, mark.platforms, url=self._repository.url_of(mark.path, mark.line))
        return self._citing(skip, mark.citation) if mark.citation else skip

    def _citing(self, skip: Skip, citation: Citation) -> Skip:
        number, home = citation.number, ""
        if citation.is_in(self._repository):
            home = self._repository.url
            skip = structs.replace(
                skip, issue_name=f"#{number}", number=number, issue=self._issues.get(number)
            )
        else:
            skip = structs.replace(skip, issue_name=f"{citation.repository}#{number}")
            if "/" in citation.repository:
                home = Repository.named(citation.repository).url
        return structs.replace(skip, issue_url=citation.url or (home and f"{home}/issues/{number}"))


def _as_ci_spells(test: SourceTest, known: KnownTests, in_its_file: list[Spelling]) -> list[Spelling]:
    """Return the test as CI has reported it or, failing that, as CI most likely would."""
    spellings = runners.spellings_in_source(test, known.checkout)
    for spelling in spellings:
        if any(map(known.is_in_ci, known.candidates(spelling, Origin.SOURCE))):
            return [spelling]
        if UNKNOWN.search(spelling.id.in_words) and re.search(r"\w", UNKNOWN.sub("", test.titles[-1])):
            pattern = re.compile(literally(spelling.id.in_words))
            found = [each for each in in_its_file if pattern.fullmatch(each.id.in_words)]
            # A helper may make namesakes of its own, which are not marked.
            if len(found) == 1 or (found and not OF_A_HELPER.search(spelling.id.in_words)):
                return found
    return spellings[:1]


def _rows_of(function: Spelling, known: KnownTests) -> list[Spelling]:
    """Return its parameters, if CI reports those in its place."""
    found = [
        test for test in known.matching(runners.selector_of(function, is_exact=True)) if known.is_in_ci(test)
    ]
    if function.id.is_whole_suite or any(test.name == function.id.name for test in found):
        return []
    return [known.spellings[test] for test in found]


def _as_issues_name(test: SourceTest, issue: TrackedIssue | None) -> list[Target]:
    """Return the names of a test that no file declares.

    That is one in a list, or one that PyTorch makes: `test_x_cuda` in `TestFooCUDA`, out of `TestFoo.test_x`.
    """
    suite, name = ".".join(test.titles[:-1]), test.titles[-1]
    if not test.path:
        return [Target(name, suite, None)]
    if not (issue and suite and test.path.endswith(".py")):
        return []
    return [
        target
        for target in issue.parsed.targets
        if runs_test(name, target.name) and (target.suite or "").rpartition(".")[2].startswith(suite)
    ]

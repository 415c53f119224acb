"""Dormant tests: those with no open issue, no mark and no result in the history.

Each goes through the catalogue and the evidence once. The store keeps what came of that until its issues change.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import cache, cached_property

import msgspec
from msgspec import Struct, structs

from sitegen.config import Config
from sitegen.conventions.ownership import CODEOWNERS_PATHS, header_owners
from sitegen.conventions.parsing import Parsed
from sitegen.core.tests import TestId
from sitegen.model import Snapshot, Source
from sitegen.report.advice.reproduction import label_of
from sitegen.report.catalogue import Catalogue, Test
from sitegen.report.catalogue.dormancy import family_of
from sitegen.report.catalogue.issues import Period
from sitegen.report.catalogue.urls import cause_url, pages_of_results_in
from sitegen.report.evidence import SeenError, TestEvidence, gather_evidence
from sitegen.report.summary import Summary, summarise
from sitegen.signatures import Analyser
from sitegen.text import digest

_NEVER = datetime.min.replace(tzinfo=UTC)


class ClosedIssue(Struct, frozen=True, array_like=True, gc=False):
    number: int
    url: str
    opened_at: datetime
    closed_at: datetime | None
    is_own: bool  # it names this very test, not a wider name


class PastError(Struct, frozen=True, array_like=True, gc=False):
    id: str  # its signature's
    headline: str
    line: str
    in_words: str
    is_generic: bool
    is_trusted: bool
    count: int
    last_seen: datetime
    digests: tuple[str, ...]  # of its texts


class DormantTest(Summary, frozen=True, eq=False):
    id: TestId
    former_urls: tuple[str, ...]
    issue_title: str | None
    key: str
    label: str | None
    runner: str
    root: str
    path: str | None
    file_state: str
    result_ids: tuple[int, ...]
    disabled_on: tuple[str, ...] | None  # as `Test.platforms`
    disabled_periods: tuple[Period, ...]
    issues: tuple[ClosedIssue, ...]  # oldest first
    cc: tuple[str, ...]
    code_owners: tuple[str, ...]
    errors: tuple[PastError, ...]
    repro: str | None
    evidence: str  # its verdict's
    linked_pages: tuple[str, ...]  # those of the site that its issues link to


class DormantCause(Struct, frozen=True):
    """A signature that only dormant tests have."""

    error: PastError  # the newest
    tests: list[DormantTest]

    @property
    def url(self) -> str:
        return cause_url(self.error.id)

    @property
    def errors(self) -> list[PastError]:
        return [error for test in self.tests for error in test.errors if error.id == self.error.id]


class Archive:
    def __init__(self, tests: Iterable[DormantTest], live_signatures: Iterable[str]) -> None:
        self.tests = sorted(tests, key=lambda test: (test.last_activity or _NEVER, test.url), reverse=True)
        self.by_issue = {each.number: test for test in self.tests for each in test.issues if each.is_own}
        self._by_signature: dict[str, list[DormantTest]] = defaultdict(list)
        for test in self.tests:
            for key in test.signature_ids:
                self._by_signature[key].append(test)
        self.causes = [self._cause(key) for key in sorted(self._by_signature.keys() - set(live_signatures))]

    def with_signatures(self, keys: Iterable[str]) -> list[DormantTest]:
        return list(dict.fromkeys(test for key in keys for test in self._by_signature.get(key, ())))

    @cached_property
    def counts_by_owner(self) -> Counter[str]:
        """Return how many of the tests each lower-case login has."""
        return Counter(login.lower() for test in self.tests for login in test.people)

    def _cause(self, key: str) -> DormantCause:
        tests = self._by_signature[key]
        errors = (error for test in tests for error in test.errors if error.id == key)
        return DormantCause(max(errors, key=lambda error: (error.is_trusted, error.last_seen)), tests)


class Inputs:
    """What dormant tests depend on, besides their issues and how those are parsed."""

    def __init__(self, snapshot: Snapshot, source: Source, config: Config) -> None:
        self._paths, self._files = source.paths, source.files or snapshot.files
        number = config.owners.subscriptions_issue
        subscriptions = snapshot.issue(number) if number else None
        trust = sorted(snapshot.writers), sorted(snapshot.own_logins)
        owners = (
            list(map(self._files.get, CODEOWNERS_PATHS)),
            config.owners,
            subscriptions and subscriptions.body,
        )
        inputs = snapshot.repository.name, bool(source.paths), trust, owners
        self.of_all = digest(msgspec.json.encode(inputs).decode())
        self.of_file = cache(self._of_file)

    def are_those_of(self, tests: Iterable[DormantTest]) -> bool:
        return all(test.file_state == self.of_file(test.path) for test in tests)

    def _of_file(self, path: str | None) -> str:
        """Return a digest of whether the file is in the checkout, and of the owners that it names."""
        return digest(str(path in self._paths), *header_owners(self._files.get(path or "", "")))


def archived(
    catalogue: Catalogue,
    snapshot: Snapshot,
    parsed: Parsed,
    analyser: Analyser,
    config: Config,
    inputs: Inputs,
) -> Iterator[tuple[str, list[DormantTest]]]:
    """Yield each family of a catalogue of dormant tests. Each is judged alone, and so holds no other's text."""
    families = defaultdict(list)
    for test in catalogue.tests:
        families[family_of(test.name)].append(test)
    for family, tests in families.items():
        alone = structs.replace(catalogue, tests=tuple(tests))
        evidence = gather_evidence(alone, snapshot, parsed, analyser, config)
        yield family, [_dormant(evidence.of(test), inputs) for test in tests]


def _dormant(seen: TestEvidence, inputs: Inputs) -> DormantTest:
    test = seen.test
    return DormantTest(
        **structs.asdict(summarise(seen)),
        id=test.id,
        former_urls=test.former_urls,
        issue_title=test.issue_title,
        key=test.key,
        label=label_of(test),
        runner=test.spelling.runner,
        root=test.spelling.root,
        path=test.path,
        file_state=inputs.of_file(test.path),
        result_ids=test.result_ids,
        disabled_on=test.platforms,
        disabled_periods=tuple(test.disabled_periods),
        issues=_closed_issues(test),
        cc=tuple(test.owners("cc")),
        code_owners=tuple(test.owners("code owner")),
        errors=tuple(map(_past, seen.errors)),
        repro=seen.repro,
        evidence=seen.verdict.evidence,
        linked_pages=tuple(url for issue in test.issues for url in pages_of_results_in(issue.texts)),
    )


def _closed_issues(test: Test) -> tuple[ClosedIssue, ...]:
    return tuple(
        ClosedIssue(
            issue.number, issue.url, issue.created_at, issue.periods[-1].end, issue in test.own_issues
        )
        for issue in test.issues
    )


def _past(error: SeenError) -> PastError:
    signature = error.signature
    return PastError(
        id=signature.id,
        headline=signature.headline,
        line=error.line,
        in_words=error.in_words,
        is_generic=signature.is_generic,
        is_trusted=error.is_trusted,
        count=error.count,
        last_seen=error.last_seen,
        digests=tuple(map(digest, error.texts)),
    )

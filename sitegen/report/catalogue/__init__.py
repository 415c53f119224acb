"""The first stage: which issues and tests there are, and whose."""

from collections import Counter, defaultdict
from datetime import timedelta
from functools import partial

from msgspec import Struct

from sitegen.config import Config, Convention
from sitegen.model import Repository, Snapshot, Source
from sitegen.report.catalogue.issues import TrackedIssue, track_issues
from sitegen.report.catalogue.joining import SkipReader, cited_numbers, join_tests, with_strangers
from sitegen.report.catalogue.naming import Names
from sitegen.report.catalogue.owners import Owner, OwnershipRules, owners_of
from sitegen.report.catalogue.tests import Test
from sitegen.report.catalogue.tracebacks import with_file, with_quotes
from sitegen.report.catalogue.urls import urls_of_labels
from sitegen.runners import Checkout, TestName

__all__ = ["Catalogue", "Test", "TrackedIssue", "build_catalogue"]


class Catalogue(Struct, frozen=True):
    repository: Repository
    issues: tuple[TrackedIssue, ...]  # by number
    tests: tuple[Test, ...]  # in alphabetical order
    by_name: dict[TestName, Test]
    by_issue: dict[int, list[Test]]  # the tests that each issue names itself
    test_counts: Counter[TrackedIssue]  # how many tests each issue applies to, also through a wide name
    names: Names  # of every test that CI knows, too
    owners: dict[str, Owner]  # by lower-case login
    label_urls: dict[str, str]


def build_catalogue(
    snapshot: Snapshot, source: Source, config: Config, convention: Convention, *, to_show: bool
) -> Catalogue:
    """Tests are made from trusted issues alone. Strangers' issues are added to them only `to_show`."""
    cited = cited_numbers(snapshot.repository, source, snapshot.skip_messages)
    checkout = Checkout(
        source.paths,
        source.declared,
        repository=snapshot.repository.name,
        test_root=convention.test_root,
    )
    names = Names(snapshot.tests, checkout, convention)
    jobs = {
        name
        for each in snapshot.jobs.values()
        for name in (each.job.name, f"{each.job.workflow} / {each.job.name}")
    }
    people = snapshot.writers, snapshot.own_logins
    issues = list(
        track_issues(snapshot.issues(), cited, convention, *people, partial(names.understand, jobs=jobs))
    )
    skip_reader = SkipReader(snapshot.repository, issues, timedelta(hours=config.audit.grace_hours))
    skips = list(skip_reader.in_source(source, names))
    trusted = [issue for issue in issues if issue.trust.granted]
    texts = _failure_texts(snapshot)
    joined = join_tests(snapshot, names, trusted, skips, skip_reader, convention)
    tests = [with_file(test, texts, checkout) for test in with_quotes(joined, of_strangers=False)]
    untrusted = [issue for issue in issues if not issue.trust.granted]
    if to_show and (untrusted or any(issue.by_strangers for issue in issues)):
        known = {test.id for test in tests}
        tests = [
            test if test.id in known else with_file(test, texts, checkout)
            for test in with_quotes(
                with_strangers(tests, names, untrusted, skips, convention), of_strangers=True
            )
        ]

    number = config.owners.subscriptions_issue
    subscriptions = snapshot.issue(number) if number else None
    rules = OwnershipRules(source, snapshot.files, subscriptions, config)
    tests = [rules.with_owners(test) for test in tests]
    return Catalogue(
        repository=snapshot.repository,
        issues=tuple(issues),
        tests=tuple(tests),
        by_name={test.id: test for test in tests},
        by_issue=_by_issue(tests),
        test_counts=Counter(issue for test in tests for issue in test.issues),
        names=names,
        owners=owners_of(tests),
        label_urls=urls_of_labels({label for test in tests for label in test.labels}),
    )


def _failure_texts(snapshot: Snapshot) -> dict[int, list[str]]:
    """Those on trunk, for each result id. The one that was recorded last comes first."""
    test_of = {}
    for failure in snapshot.failures:
        if failure.sample_id and failure.test_id and snapshot.jobs[failure.job_id].job.trunk:
            test_of[failure.sample_id] = failure.test_id
    texts = defaultdict(list)
    for sample_id in sorted(test_of, reverse=True):
        texts[test_of[sample_id]].append(snapshot.samples[sample_id].text)
    return texts


def _by_issue(tests: list[Test]) -> dict[int, list[Test]]:
    named = defaultdict(list)
    for test in tests:
        unsynced = (skip.number for skip in test.skips if skip.number and not skip.through)
        for number in {*(issue.number for issue in test.own_issues), *unsynced}:
            named[number].append(test)
    return dict(named)

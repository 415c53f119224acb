"""The first stage: which issues and tests there are, and whose."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from functools import cache, partial
from itertools import chain

from msgspec import Struct, structs

from sitegen.config import Config, Convention
from sitegen.conventions.parsing import Parsed, Subject
from sitegen.conventions.targets import Target
from sitegen.core.jobs import JobIds, platforms_of_job
from sitegen.core.tests import TestId
from sitegen.model import Inventory, Issue, Job, Repository, Snapshot, Source, StoredId
from sitegen.report.catalogue.dormancy import Dormant, find_dormant
from sitegen.report.catalogue.files import FileFinder, with_likely_files
from sitegen.report.catalogue.identity import KnownTests
from sitegen.report.catalogue.issues import TrackedIssue, track_issues
from sitegen.report.catalogue.joining import Joiner
from sitegen.report.catalogue.marks import Marked, SkipReader, cited_numbers
from sitegen.report.catalogue.naming import Named, Names
from sitegen.report.catalogue.owners import Owner, OwnershipRules, owners_of
from sitegen.report.catalogue.tests import Test, oldest_first
from sitegen.report.catalogue.tracebacks import with_quotes
from sitegen.runners import Checkout, ProjectCommand
from sitegen.signatures import Analyser

__all__ = ["Catalogue", "Test", "TrackedIssue", "build_catalogue"]


class Catalogue(Struct, frozen=True):
    repository: Repository
    issues: tuple[TrackedIssue, ...]  # by number
    tests: tuple[Test, ...]  # in alphabetical order
    marks: tuple[Marked, ...]  # by file and line
    unreadable: dict[str, str]  # why a file's marks may be incomplete, by its path
    by_id: dict[TestId, Test]
    by_issue: dict[int, list[Test]]  # the tests that each issue names itself
    test_counts: Counter[TrackedIssue]  # how many tests each issue applies to, also through a wide name
    listed_as: dict[tuple[TrackedIssue, Target], list[str]]  # each name's keys in disabled-tests.json
    known: KnownTests  # also those without a page
    names: Names
    job_ids: JobIds
    dormant: Dormant  # what is left out of all the above
    stored_ids: list[StoredId]
    ids_to_store: list[StoredId]  # in their place
    owners: dict[str, Owner]  # by lower-case login
    convention: Convention
    commands: tuple[ProjectCommand, ...]  # how the project runs its tests

    def platforms_of(self, job: Job) -> frozenset[str]:
        """Return those that a disable may name to hold in this job. PyTorch's CI counts the system too."""
        return platforms_of_job(job.name, job.platform, with_system=self.convention.pytorch_runner)


def build_catalogue(
    snapshot: Snapshot,
    parsed: Parsed,
    long_closed: Mapping[int, Subject],
    source: Source,
    inventory: Inventory,
    analyser: Analyser,
    config: Config,
    convention: Convention,
    *,
    to_show: bool,
) -> Catalogue:
    """Return the tests of trusted issues and of CI. What untrusted issues say is added only `to_show`.

    Of the `long_closed` issues, it reads only those whose tests are not dormant.
    """
    checkout = Checkout(
        source.paths, source.declared.get, repository=snapshot.repository.name, test_root=convention.test_root
    )
    known, job_ids = KnownTests(snapshot.tests, checkout), _job_ids(snapshot)
    names = Names(known, convention)
    cited = cited_numbers(snapshot.repository, inventory.marks, snapshot.skip_messages)
    understand = partial(names.understand, jobs=_job_names(snapshot))

    def track(stored: Iterable[Issue]) -> list[TrackedIssue]:
        return list(
            track_issues(stored, snapshot, parsed, cited, convention, understand, with_bodies=not to_show)
        )

    closed = {number: subject for number, subject in long_closed.items() if number not in cited}
    issues = track(snapshot.issues(closed))
    grace = timedelta(hours=config.audit.grace_hours)
    skip_reader = SkipReader(snapshot.repository, inventory.marks, issues, grace)

    dormant = Dormant()
    if closed:
        tags = {target.tag for issue in issues for target in issue.parsed.targets if target.tag}
        in_source = (named for named, _ in skip_reader.in_source(known, names))
        dormant = find_dormant(
            closed, chain(_named_by(issues, names), in_source), tags, snapshot, known, names
        )
        woken = closed.keys() - chain.from_iterable(dormant.issues.values())
        issues += track(filter(None, map(snapshot.issue, woken)))
        issues.sort(key=lambda issue: issue.number)
        snapshot = dormant.left_out_of(snapshot)

    joiner = Joiner(snapshot, known, names, job_ids, convention)
    with_file = FileFinder(_failure_texts(snapshot), checkout, convention).with_file
    joined = joiner.tests([issue for issue in issues if issue.trust.granted], skip_reader)
    tests = with_likely_files(map(with_file, with_quotes(joined, analyser, untrusted_too=to_show)))
    listed_as = _keys_in_list(tests, names)

    if to_show and (untrusted := joiner.untrusted([issue for issue in issues if not issue.trust.granted])):
        unlisted = joiner.only_named(
            untrusted.keys() - {test.id for test in tests}, {url for test in tests for url in test.urls}
        )
        named = [test for test in (*tests, *unlisted) if test.id in untrusted]
        shown = (structs.replace(test, untrusted=oldest_first(untrusted[test.id])) for test in named)
        tests = [test for test in tests if test.id not in untrusted]
        tests += map(with_file, with_quotes(shown, analyser, untrusted_too=True))

    number = config.owners.subscriptions_issue
    subscriptions = snapshot.issue(number) if number else None
    rules = OwnershipRules(source, snapshot.files, subscriptions, config)
    tests = sorted(
        map(rules.with_owners, tests),
        key=lambda test: (test.name.lower(), test.name, test.id.suite, test.id.place.end, test.id),
    )
    return Catalogue(
        repository=snapshot.repository,
        issues=tuple(issues),
        tests=tuple(tests),
        marks=skip_reader.with_tests(tests),
        unreadable=inventory.problems,
        by_id={test.id: test for test in tests},
        by_issue=_by_issue(tests),
        test_counts=Counter(issue for test in tests for issue in test.issues),
        listed_as=listed_as,
        known=known,
        names=names,
        job_ids=job_ids,
        dormant=dormant,
        stored_ids=snapshot.test_ids,
        ids_to_store=joiner.ids_to_store,
        owners=owners_of(tests),
        convention=convention,
        commands=config.project_commands,
    )


def _job_names(snapshot: Snapshot) -> set[str]:
    jobs = (recorded.job for recorded in snapshot.jobs.values())
    return {name for job in jobs for name in (job.name, f"{job.workflow} / {job.name}")}


def _named_by(issues: Iterable[TrackedIssue], names: Names) -> Iterator[Named]:
    for issue in issues:
        removed = (target for _, note in issue.notes("removal") for target in note.removed)
        for target in (*issue.parsed.targets, *removed):
            yield names.read(target, issue.parsed.body.file)


def _job_ids(snapshot: Snapshot) -> JobIds:
    on_trunk = [recorded for recorded in snapshot.jobs.values() if recorded.job.trunk]
    runs: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    bits = cache(int)  # most jobs share their set with others
    for recorded in on_trunk:
        if recorded.passed and not recorded.job.rerun:
            runs[recorded.job.revision, recorded.job.workflow][recorded.job.name] = bits(recorded.passed)
    return JobIds((recorded.job.name for recorded in on_trunk), runs.values())


def _keys_in_list(tests: list[Test], names: Names) -> dict[tuple[TrackedIssue, Target], list[str]]:
    covered = defaultdict(list)
    for test in tests:
        for disable in test.in_effect:
            covered[disable.issue, disable.target].append(test.spelling)
    return {
        (issue, target): list(names.keys_in_list(target, own)) for (issue, target), own in covered.items()
    }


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

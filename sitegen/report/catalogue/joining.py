"""Joining issues, marks in the source, and CI results into tests."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec import Struct, structs

from sitegen import runners
from sitegen.config import Convention
from sitegen.conventions.targets import Target
from sitegen.core.jobs import JobIds, canonical_platform
from sitegen.core.tests import TestId
from sitegen.model import SkipMessage, Snapshot, StoredId
from sitegen.report.catalogue.identity import KnownTests, Origin
from sitegen.report.catalogue.issues import Period, TrackedIssue
from sitegen.report.catalogue.marks import SkipReader
from sitegen.report.catalogue.moves import follow_moves
from sitegen.report.catalogue.naming import Named, Names, Scope
from sitegen.report.catalogue.tests import Disable, Skip, Test, oldest_first
from sitegen.report.catalogue.urls import assign_ids, tag_of
from sitegen.runners import Spelling
from sitegen.runners.checkout import is_inside


class _Draft(Struct):
    """What has been found of one test so far."""

    disables: list[Disable] = []
    skips: list[Skip] = []
    members: set[TestId] = set()
    in_issues: list[Spelling] = []  # the last one first


class Joiner:
    """Makes a test of each name that a trusted issue or a mark has, and of each that has failed on trunk."""

    def __init__(
        self, snapshot: Snapshot, known: KnownTests, names: Names, job_ids: JobIds, convention: Convention
    ) -> None:
        self._snapshot, self._known, self._names = snapshot, known, names
        self._job_ids, self._convention = job_ids, convention
        self._skips: list[tuple[Named, Skip]] = []
        self._removed: set[TestId] = set()
        self._failed: set[TestId] = set()
        self.ids_to_store: list[StoredId] = []

    def tests(self, issues: list[TrackedIssue], skip_reader: SkipReader) -> list[Test]:
        snapshot, known = self._snapshot, self._known
        on_trunk = (failure for failure in snapshot.failures if snapshot.jobs[failure.job_id].job.trunk)
        failed = {known.of_result[failure.test_id] for failure in on_trunk if failure.test_id}
        if known.keys:
            self._follow_moves(failed, issues)
        self._failed = set(map(known.current, failed))
        marks = list(skip_reader.in_source(known, self._names))
        # An issue takes the full names of the tests that are skipped for it. No other mark has a say in its meaning.
        self._skips = [(named, skip) for named, skip in marks if skip.disables_for_issue]
        drafts = self._drafts(issues, self._skips)
        for test in self._failed:
            drafts.setdefault(test, _Draft())
        others = [(named, skip) for named, skip in marks if not skip.disables_for_issue]
        known.add((named.spelling for named, _ in others), Origin.SOURCE)
        self._add_skips(sorted(others, key=lambda each: each[0].spelling.id.is_whole_suite), drafts)
        for message in _current_skip_messages(snapshot):
            test = known.of_result[message.test_id]
            draft = drafts.get(test, _Draft())
            if reported_skip := skip_reader.in_message(message, draft.disables, draft.skips):
                drafts[test].skips.append(reported_skip)
        urls, former, self.ids_to_store = assign_ids(self._tags(drafts), snapshot.test_ids)
        former_urls = defaultdict(list)
        for url, test in former.items():
            former_urls[test].append(url)
        return [self._test(test, draft, urls[test], former_urls[test]) for test, draft in drafts.items()]

    def untrusted(self, issues: list[TrackedIssue]) -> dict[TestId, list[Disable]]:
        """Return what these issues say of each test. They are read last, so they change no other name."""
        return {test: draft.disables for test, draft in self._drafts(issues, []).items()}

    def only_named(self, tests: Iterable[TestId], taken: set[str]) -> list[Test]:
        """Return tests that have nothing but a name and their results. Their new URLs are not kept."""
        free = [record for record in self._snapshot.test_ids if record.url not in taken]
        urls = assign_ids(self._tags(tests), free, taken).urls
        return [self._test(test, _Draft(), url, []) for test, url in urls.items()]

    def _tags(self, tests: Iterable[TestId]) -> dict[TestId, list[str]]:
        known = self._known
        return {test: [tag_of(known.keys[n]) for n in known.result_ids(test)] for test in sorted(tests)}

    def _follow_moves(self, failed: set[TestId], issues: list[TrackedIssue]) -> None:
        """It comes before the issues' names are added, since a name that fits the old and the new fits one test."""
        tests = set(failed)
        for issue in issues:
            for target in issue.parsed.targets:
                scope = self._names.scope_of(self._names.read(target, issue.parsed.body.file))
                tests.update(filter(self._known.is_in_ci, (scope.test, *scope.members)))
        self._removed = follow_moves(tests, self._known, self._snapshot, self._job_ids, self._remembered)

    def _remembered(self, test: TestId) -> TestId | None:
        """Return the test that has the present name of this one's stored id."""
        tags = (tag_of(self._known.keys[result_id]) for result_id in self._known.result_ids(test))
        record = next(filter(None, map(self._stored_by_tag.get, tags)), None)
        found = (each for tag in record.tags for each in self._names.lookup.by_tag(tag)) if record else ()
        return next(iter(found), None)

    @cached_property
    def _stored_by_tag(self) -> dict[str, StoredId]:
        return {tag: record for record in reversed(self._snapshot.test_ids) for tag in record.tags}

    def _drafts(self, issues: list[TrackedIssue], skips: list[tuple[Named, Skip]]) -> dict[TestId, _Draft]:
        disables = self._disables(issues, skips)
        drafts: dict[TestId, _Draft] = defaultdict(_Draft)
        for named, disable in disables:
            scope = self._add(named, drafts)
            drafts[scope.test].disables.append(structs.replace(disable, selectors=tuple(scope.selectors)))
            for member in scope.members:
                is_listed = disable.is_open and self._known.is_in_ci(member)
                selectors = self._names.selectors_of(member, is_single=True) if is_listed else ()
                drafts[member].disables.append(
                    structs.replace(disable, through=scope.test, selectors=tuple(selectors))
                )
        self._add_skips(skips, drafts)
        return drafts

    def _add_skips(self, skips: list[tuple[Named, Skip]], drafts: dict[TestId, _Draft]) -> None:
        for named, skip in skips:
            scope = self._add(named, drafts, is_last=False, may_add_members=skip.disables_for_issue)
            drafts[scope.test].skips.append(skip)
            for member in scope.members:
                drafts[member].skips.append(structs.replace(skip, through=scope.test))

    def _add(
        self,
        named: Named,
        drafts: dict[TestId, _Draft],
        *,
        is_last: bool = True,
        may_add_members: bool = True,
    ) -> Scope:
        scope = self._names.scope_of(named)
        if not may_add_members:  # which would give each a page
            scope = scope._replace(members=[member for member in scope.members if member in drafts])
        draft = drafts[scope.test]
        draft.members.update(scope.members)
        draft.in_issues.insert(0 if is_last else len(draft.in_issues), named.spelling)
        return scope

    def _disables(
        self, issues: list[TrackedIssue], skips: list[tuple[Named, Skip]]
    ) -> list[tuple[Named, Disable]]:
        """Return what each issue names. Those names, and the skips', become known tests."""
        citing: dict[TrackedIssue | None, list[Named]] = defaultdict(list)
        for named, skip in self._skips:
            citing[skip.issue].append(named)
        found = [disable for issue in issues for disable in _disables_of(issue)]
        disables = []
        for disable in found:
            if not disable.target.tag:
                own = self._names.read(disable.target, disable.issue.parsed.body.file)
                disables += [
                    (named, disable) for named in _as_skipped(own, citing[disable.issue], disable.issue)
                ]
        self._known.add((named.spelling for named, _ in (*skips, *disables)), Origin.ISSUE)
        # A tag may be that of a test which only another issue names.
        tagged = [(self._names.read(disable.target), disable) for disable in found if disable.target.tag]
        self._known.add((named.spelling for named, _ in tagged), Origin.ISSUE)
        return disables + tagged

    def _test(self, test: TestId, draft: _Draft, url: str, former_urls: list[str]) -> Test:
        spelling, title = self._fullest(test, draft), None
        if not self._convention.titles:
            own_keys = (disable.key for disable in draft.disables if not disable.through)
            title = self._names.title_of(spelling, draft.members, own_keys)
        return Test(
            spelling=spelling,
            url=url,
            former_urls=tuple(former_urls),
            issue_title=title,
            test_root=self._convention.test_root,
            result_ids=tuple(sorted(self._known.result_ids(test))),
            members=tuple(sorted(draft.members)),
            disables=oldest_first(draft.disables),
            marks=tuple(sorted(dict.fromkeys(draft.skips), key=lambda skip: bool(skip.through))),
            has_failed=test in self._failed,
            is_removed=test in self._removed,
        )

    def _fullest(self, test: TestId, draft: _Draft) -> Spelling:
        """Return all that its present name's spellings tell. For an import path, an issue's words come first."""
        known = self._known
        first = known.spellings[test]
        reported = sorted(filter(known.is_present, (known.reported[n] for n in known.result_ids(test))))
        in_issues = list(filter(known.is_present, draft.in_issues))
        is_dotted = test.place.is_import_path
        spellings = [*in_issues, *reported, first] if is_dotted else [first, *reported, *in_issues]

        def precision(spelling: Spelling) -> tuple[int, ...]:
            place = spelling.id.place
            # With a test root, issues leave that out of a path, and reports may not.
            length = 0 if self._convention.test_root else spelling.path.count("/")
            return bool(spelling.path), place.is_anchored, bool(spelling.root), length, bool(spelling.file)

        placed = max(spellings, key=precision)
        roots = (each.root for each in (*reported, placed) if each.root and is_inside(placed.near, each.root))
        return placed._replace(
            id=test,
            suite=next(
                (each.suite for each in spellings if each.suite), ".".join(test.place.end) * is_dotted
            ),
            runner=next((each.runner for each in (first, *spellings) if each.runner), ""),
            root=next(roots, placed.root),
        )


def _disables_of(issue: TrackedIssue) -> Iterator[Disable]:
    def disable(target: Target, periods: tuple[Period, ...]) -> Disable:
        return Disable(issue, target, tuple(sorted(set(map(canonical_platform, target.platforms)))), periods)

    for target in issue.parsed.targets:
        yield disable(target, issue.periods)
    listed = {target.key for target in issue.parsed.targets}
    for removed_at, note in issue.notes("removal"):
        for target in note.removed:
            if target.key not in listed:
                yield disable(target, (Period(issue.created_at, removed_at),))


def _as_skipped(own: Named, citing: list[Named], issue: TrackedIssue) -> list[Named]:
    """Return the tests that are skipped for the issue, if it names them. Those have their full names."""
    selector = runners.selector_of(own.spelling)._replace(is_single=not own.spelling.id.is_whole_suite)
    if issue.disables and selector.is_whole_suite:
        return [own]
    return [named for named in citing if selector.matches(named.spelling.id)] or [own]


def _current_skip_messages(snapshot: Snapshot) -> Iterator[SkipMessage]:
    """A message counts only while the test is still being skipped on that platform."""
    totals = snapshot.daily_totals({message.test_id for message in snapshot.skip_messages})
    latest = {(each.test_id, each.platform): each for each in totals if not each.rerun}
    for message in snapshot.skip_messages:
        last = latest.get((message.test_id, message.platform))
        if last and last.day <= message.at.date() and not last.passed + last.failed:
            yield message

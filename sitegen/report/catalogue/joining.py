"""Joining issues, the skips that cite them, and CI results into tests."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import timedelta

from msgspec import Struct, structs

from sitegen.config import Convention
from sitegen.conventions.citations import cited_url
from sitegen.conventions.targets import Target
from sitegen.grammar import canonical_platform
from sitegen.model import OTHER_PLATFORM, Citation, Repository, SkipMessage, Snapshot, Source, SourceSkip
from sitegen.report.catalogue.identity import is_python
from sitegen.report.catalogue.issues import Period, TrackedIssue
from sitegen.report.catalogue.naming import Named, Names
from sitegen.report.catalogue.tests import Disable, Skip, Test
from sitegen.report.catalogue.urls import urls_of_tests
from sitegen.runners import Spelling, TestName
from sitegen.runners.checkout import is_inside
from sitegen.runners.names import overlap
from sitegen.runners.python import runs_test


def cited_numbers(repository: Repository, source: Source, messages: list[SkipMessage]) -> set[int]:
    citations = [skip.citation for skip in source.skips] + [cited_url(message.text) for message in messages]
    return {citation.number for citation in citations if citation and citation.is_in(repository)}


class SkipReader:
    def __init__(self, repository: Repository, issues: Iterable[TrackedIssue], grace: timedelta) -> None:
        self._repository, self._grace = repository, grace
        self._issues = {issue.number: issue for issue in issues}

    def in_source(self, source: Source, names: Names) -> Iterator[tuple[Named, Skip]]:
        for found in source.skips:
            place = f"the skip at {found.file}:{found.line}"
            skip = self._skip(found.citation, found.platforms, place, found.condition)
            if home := self._repository.url:
                skip = structs.replace(skip, place_url=f"{home}/blob/HEAD/{found.file}#L{found.line}")
            own = Target(found.name, found.suite or None, found.test_file or None)
            for target in _generated_from(found, skip.issue) or [own]:
                yield names.read(target, found.test_file)._replace(is_from_top=bool(found.test_file)), skip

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


class _Draft(Struct):
    """What has been found of one test so far."""

    disables: list[Disable] = []
    skips: list[Skip] = []
    members: set[TestName] = set()
    in_issues: list[Spelling] = []  # the last one first
    result_ids: list[int] = []


def join_tests(
    snapshot: Snapshot,
    names: Names,
    issues: list[TrackedIssue],
    skips: list[tuple[Named, Skip]],
    skip_reader: SkipReader,
    convention: Convention,
) -> list[Test]:
    """Every test that one of these issues or a skip names, or that has failed on trunk, in alphabetical order."""
    drafts = _drafts(_disables(issues, skips, names), skips, names)
    for message in _current_skip_messages(snapshot):
        name = names.of_result[message.test_id]
        draft = drafts.get(name, _Draft())
        if reported_skip := skip_reader.in_message(message, draft.disables, draft.skips):
            drafts[name].skips.append(reported_skip)
    on_trunk = (failure for failure in snapshot.failures if snapshot.jobs[failure.job_id].job.trunk)
    failed = {names.of_result[failure.test_id] for failure in on_trunk if failure.test_id}
    for result_id, name in names.of_result.items():
        if name in drafts or name in failed:
            drafts[name].result_ids.append(result_id)
    urls = urls_of_tests(drafts)
    return _in_order(_test(name, draft, names, urls[name], convention) for name, draft in drafts.items())


def with_strangers(
    tests: list[Test],
    names: Names,
    issues: list[TrackedIssue],
    skips: list[tuple[Named, Skip]],
    convention: Convention,
) -> list[Test]:
    """Add untrusted issues, to be shown. They come last, so they change no test's name, file, URL or members."""
    drafts = _drafts(_disables(issues, skips, names), [], names)
    by_name = {test.id: test for test in tests}
    for result_id, name in names.of_result.items():
        if name in drafts:
            drafts[name].result_ids.append(result_id)
    urls = urls_of_tests({*by_name, *drafts})
    for name, draft in drafts.items():
        if known := by_name.get(name):
            disables = _oldest_first([*known.disables, *draft.disables])
            by_name[name] = structs.replace(known, disables=disables, before_strangers=known)
        else:
            by_name[name] = _test(name, draft, names, urls[name], convention)
    return _in_order(by_name.values())


def _drafts(
    disables: list[tuple[Named, Disable]], skips: list[tuple[Named, Skip]], names: Names
) -> dict[TestName, _Draft]:
    drafts: dict[TestName, _Draft] = defaultdict(_Draft)
    reasons: list[tuple[Named, Disable | Skip]] = [*disables, *skips]
    for named, reason in reasons:
        _apply(reason, named, drafts, names)
    for named, _ in reversed((*skips, *disables)):
        drafts[names.identities.of(named.spelling)].in_issues.append(named.spelling)
    return drafts


def _in_order(tests: Iterable[Test]) -> list[Test]:
    return sorted(tests, key=lambda test: (test.name.lower(), test.id))


def _oldest_first(disables: list[Disable]) -> tuple[Disable, ...]:
    return tuple(sorted(disables, key=lambda each: (each.issue.created_at, each.issue.number)))


def _disables(
    issues: list[TrackedIssue], skips: list[tuple[Named, Skip]], names: Names
) -> list[tuple[Named, Disable]]:
    """Adds their names, and those of the skips, to `names`."""
    citing: dict[TrackedIssue | None, list[Named]] = defaultdict(list)
    for named, skip in skips:
        citing[skip.issue].append(named)
    found = [(target, disable) for issue in issues for target, disable in _disables_of(issue)]
    disables = []
    for target, disable in found:
        if not target.tag:
            own = names.read(target, disable.issue.parsed.body.file)
            disables += [(named, disable) for named in _as_skipped(own, citing[disable.issue], disable.issue)]
    names.add(named for named, _ in (*skips, *disables))
    # A tag may be that of a test which only another issue names.
    tagged = [(names.read(target), disable) for target, disable in found if target.tag]
    names.add(named for named, _ in tagged)
    return disables + tagged


def _disables_of(issue: TrackedIssue) -> Iterator[tuple[Target, Disable]]:
    def disable(target: Target, periods: tuple[Period, ...]) -> tuple[Target, Disable]:
        platforms = tuple(sorted(set(map(canonical_platform, target.platforms))))
        return target, Disable(issue, target.key, platforms, periods)

    for target in issue.parsed.targets:
        yield disable(target, issue.periods)
    listed = {target.key for target in issue.parsed.targets}
    for removed_at, note in issue.notes("removal"):
        for target in note.removed:
            if target.key not in listed:
                yield disable(target, (Period(issue.created_at, removed_at),))


def _as_skipped(own: Named, citing: list[Named], issue: TrackedIssue) -> list[Named]:
    """An issue that only reports is about the tests that are skipped for it. Those have their full names."""
    name = own.spelling.name

    def is_meant(skipped: TestName) -> bool:
        is_named = name.is_whole_suite or name.name == skipped.name
        return is_named and name.group == skipped.group and overlap(name.module, skipped.module)

    meant = (
        []
        if issue.disables and name.is_whole_suite
        else [each for each in citing if is_meant(each.spelling.name)]
    )
    return meant or [own]


def _apply(reason: Disable | Skip, named: Named, drafts: dict[TestName, _Draft], names: Names) -> None:
    """A whole suite, or a name without its parameters, switches off other tests too."""
    wide = names.identities.of(named.spelling)
    members = [name for name in names.members_of(named) if name != wide]
    drafts[wide].members.update(members)
    for name in (wide, *members):
        own = reason if name is wide else structs.replace(reason, through=wide)
        if isinstance(own, Disable):
            drafts[name].disables.append(own)
        else:
            drafts[name].skips.append(own)


def _current_skip_messages(snapshot: Snapshot) -> Iterator[SkipMessage]:
    """A message counts only while the test is still being skipped on that platform."""
    totals = snapshot.daily_totals({message.test_id for message in snapshot.skip_messages})
    latest = {(each.test_id, each.platform): each for each in totals if not each.rerun}
    for message in snapshot.skip_messages:
        last = latest.get((message.test_id, message.platform))
        if last and last.day <= message.at.date() and not last.passed + last.failed:
            yield message


def _test(name: TestName, draft: _Draft, names: Names, url: str, convention: Convention) -> Test:
    spelling = _fullest(name, draft, names)
    own_keys = (disable.key for disable in draft.disables if not disable.through)
    return Test(
        spelling=spelling,
        url=url,
        issue_title=None
        if convention.titles
        else names.title_of(spelling, draft.result_ids, draft.members, own_keys),
        test_root=convention.test_root,
        result_ids=tuple(draft.result_ids),
        members=tuple(sorted(draft.members)),
        disables=_oldest_first(draft.disables),
        skips=tuple(sorted(draft.skips, key=lambda skip: bool(skip.through))),
        key_in_list=names.key_in_list(spelling) if any(each.is_open for each in draft.disables) else None,
    )


def _fullest(name: TestName, draft: _Draft, names: Names) -> Spelling:
    """All that its spellings tell. In Python an issue's words come first: they are what its readers know."""
    first = names.identities.tests[name].spelling
    reported = sorted(names.reported[result_id] for result_id in draft.result_ids)
    spellings = (
        [*draft.in_issues, *reported, first] if is_python(first) else [first, *reported, *draft.in_issues]
    )
    placed = max(
        spellings, key=lambda each: (bool(each.path), each.is_anchored, bool(each.root), bool(each.file))
    )
    return placed._replace(
        name=name,
        suite=next(
            (each.suite for each in spellings if each.suite),
            ".".join(name.module) if is_python(first) else "",
        ),
        runner=next((each.runner for each in (first, *spellings) if each.runner), ""),
        root=next(
            (each.root for each in (*reported, placed) if each.root and is_inside(placed.near, each.root)),
            placed.root,
        ),
        is_anchored=first.is_anchored,
    )

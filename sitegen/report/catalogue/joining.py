"""Joining issues, the skips that cite them, and CI results into tests."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import timedelta

from msgspec import Struct, structs

from sitegen import runners
from sitegen.config import Convention
from sitegen.conventions.citations import cited_url
from sitegen.conventions.targets import Target
from sitegen.grammar import canonical_platform
from sitegen.model import OTHER_PLATFORM, Citation, Repository, SkipMessage, Snapshot, Source, SourceSkip
from sitegen.report.catalogue.identity import WideNames, merge_spellings
from sitegen.report.catalogue.issues import Period, TrackedIssue
from sitegen.report.catalogue.tests import Disable, Skip, Test
from sitegen.report.catalogue.urls import urls_of_tests
from sitegen.runners import Spelling, TestName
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


class _Draft(Struct):
    """What has been found of one test so far."""

    disables: list[Disable] = []
    skips: list[Skip] = []
    members: list[TestName] = []
    in_issues: list[Spelling] = []  # the last one first
    result_ids: list[int] = []


def join_tests(
    snapshot: Snapshot,
    in_reports: dict[int, Spelling],
    issues: list[TrackedIssue],
    source: Source,
    skip_reader: SkipReader,
    convention: Convention,
) -> list[Test]:
    """Every test that an issue or a skip names, or that has failed on trunk, in alphabetical order."""
    disables = [pair for issue in issues for pair in _disables_of(issue)]
    skips = list(skip_reader.in_source(source))
    in_issues = [spelling for spelling, _ in (*skips, *disables)]
    reported = {spelling.name for spelling in in_reports.values()}
    fullest = merge_spellings(reported, (spelling.name for spelling in in_issues))
    name_of = {result_id: fullest[spelling.name] for result_id, spelling in in_reports.items()}

    drafts: dict[TestName, _Draft] = defaultdict(_Draft)
    for spelling, disable in disables:
        drafts[fullest[spelling.name]].disables.append(disable)
    for spelling, skip in skips:
        drafts[fullest[spelling.name]].skips.append(skip)
    for spelling in reversed(in_issues):
        drafts[fullest[spelling.name]].in_issues.append(spelling)
    known = {*name_of.values(), *drafts}
    _add_members(drafts, WideNames(known, pytorch_runner=convention.pytorch_runner))
    for message in _current_skip_messages(snapshot):
        name = name_of[message.test_id]
        draft = drafts.get(name, _Draft())
        if reported_skip := skip_reader.in_message(message, draft.disables, draft.skips):
            drafts[name].skips.append(reported_skip)
    on_trunk = (failure for failure in snapshot.failures if snapshot.jobs[failure.job_id].job.trunk)
    failed = {name_of[failure.test_id] for failure in on_trunk if failure.test_id}
    for result_id, name in name_of.items():
        if name in drafts or name in failed:
            drafts[name].result_ids.append(result_id)

    urls = urls_of_tests(drafts)
    uses = Counter((name.name, name.group) for name in known if name.module)
    return [
        _test(name, drafts[name], in_reports, urls[name], has_namesakes=uses[name.name, name.group] > 1)
        for name in sorted(drafts, key=lambda name: (name.name.lower(), name))
    ]


def _disables_of(issue: TrackedIssue) -> Iterator[tuple[Spelling, Disable]]:
    def disable(target: Target, periods: tuple[Period, ...]) -> tuple[Spelling, Disable]:
        platforms = tuple(sorted(set(map(canonical_platform, target.platforms))))
        return target.spelling(issue.parsed.body.file), Disable(issue, target.key, platforms, periods)

    for target in issue.parsed.targets:
        yield disable(target, issue.periods)
    listed = {target.key for target in issue.parsed.targets}
    for removed_at, note in issue.notes("removal"):
        for target in note.removed:
            if target.key not in listed:
                yield disable(target, (Period(issue.created_at, removed_at),))


def _add_members(drafts: dict[TestName, _Draft], wide_names: WideNames) -> None:
    """A whole suite, or a name without its parameters, switches off other tests too."""
    as_named = [(name, list(draft.disables), list(draft.skips)) for name, draft in drafts.items()]
    for wide, disables, skips in as_named:
        drafts[wide].members = sorted(wide_names.members_of(wide))
        for member in drafts[wide].members:
            drafts[member].disables += [structs.replace(disable, through=wide) for disable in disables]
            drafts[member].skips += [structs.replace(skip, through=wide) for skip in skips]


def _current_skip_messages(snapshot: Snapshot) -> Iterator[SkipMessage]:
    """A message counts only while the test is still being skipped on that platform."""
    totals = snapshot.daily_totals({message.test_id for message in snapshot.skip_messages})
    latest = {(each.test_id, each.platform): each for each in totals if not each.rerun}
    for message in snapshot.skip_messages:
        last = latest.get((message.test_id, message.platform))
        if last and last.day <= message.at.date() and not last.passed + last.failed:
            yield message


def _test(
    name: TestName, draft: _Draft, in_reports: dict[int, Spelling], url: str, has_namesakes: bool
) -> Test:
    # An issue's words come first: they are what its readers know.
    spellings = draft.in_issues + sorted(in_reports[result_id] for result_id in draft.result_ids)
    return Test(
        id=name,
        url=url,
        suite=next((each.suite for each in spellings if each.suite), ".".join(name.module)),
        file=next((each.file for each in spellings if each.file), None) or runners.file_of(name),
        has_namesakes=has_namesakes,
        result_ids=tuple(draft.result_ids),
        members=tuple(draft.members),
        disables=tuple(sorted(draft.disables, key=lambda each: (each.issue.created_at, each.issue.number))),
        skips=tuple(draft.skips),
    )

"""What sitegen does, from end to end: sync, work out the report, and then build the site or apply a plan.

Steps import PyGithub and Jinja only when they run, since both are slow to load.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import chain
from pathlib import Path
from typing import Any

from sitegen import capacity
from sitegen.act.plan import Action
from sitegen.conventions.parsing import Parsed
from sitegen.errors import SitegenError, UsageError
from sitegen.model import CLOCK_SKEW, Diagnosis, Inventory, PullRequest, Snapshot
from sitegen.project import Project
from sitegen.report import Report, archive
from sitegen.report.admission import admitted
from sitegen.report.advice import advise, diagnosis
from sitegen.report.archive import Archive, DormantTest
from sitegen.report.catalogue import Catalogue, build_catalogue
from sitegen.report.catalogue.dormancy import Dormant
from sitegen.report.catalogue.marks import cited_numbers
from sitegen.report.catalogue.owners import files_with_owners
from sitegen.report.evidence import gather_evidence

_FAMILIES_AT_ONCE = 2000  # to bound the memory


def sync(project: Project, *, with_results: bool = True, with_participants: bool = False) -> bool:
    """Bring the store up to date, and return whether trunk's latest results came in without an error."""
    from sitegen.collect.issue_sync import HEADER_LIFETIME, IssueSync, sync_ownership

    reader = project.connect()
    store, context = project.store, project.context

    issues = IssueSync(reader, store, project.convention, project.feedback)
    issues.run(project.now)
    if with_participants:
        issues.check_participants(
            project.now - timedelta(days=project.config.quarantine.quiet_days), project.now
        )
    is_sound = with_results and _sync_results(project)

    # These issues matter whatever their titles.
    numbers = list(cited_numbers(project.repository, project.inventory.marks, store.history.skip_messages()))
    if project.config.owners.subscriptions_issue:
        numbers.append(project.config.owners.subscriptions_issue)
    issues.add(numbers)

    if with_results and not project.source.files:
        failed = store.history.failed_lately(project.now - HEADER_LIFETIME)
        files = files_with_owners(store.issues.all(only_open=True), failed, project.convention)
        sync_ownership(reader, context, files)
    context.prune()
    project.parse()
    return is_sound


def _sync_results(project: Project) -> bool:
    """Sync CI results from the source that the config chooses, and return whether that went without an error."""
    from sitegen.collect import clickhouse
    from sitegen.collect.actions import sync_actions

    if project.config.clickhouse.url:
        if not clickhouse.sync_failures(project.context):
            return False
        parsed = project.parse()
        with project.store.snapshot(project.repository) as snapshot:
            catalogue = _catalogue(project, snapshot, parsed, to_show=True)
        return clickhouse.sync_totals(project.context, catalogue.by_id)
    if project.config.actions.enabled:
        return sync_actions(project.github, project.context, project.repository)
    return True


def make_report(project: Project, *, to_show: bool = False) -> Report:
    """Work out every answer from what the store holds. Only a report `to_show` includes untrusted issues' claims."""
    if project.store.issues_incomplete.get():
        raise SitegenError(
            "The last sync stopped before it had found every issue, so the skip list would be too short. "
            "Run `sitegen sync` to finish it."
        )
    parsed = project.parse()
    project.feedback.progress("Working out the report")
    config, convention, now = project.config, project.convention, project.now
    with project.store.snapshot(project.shown_repository) as stored:
        snapshot = admitted(stored, now)
        catalogue = _catalogue(project, snapshot, parsed, to_show=to_show)
        evidence = gather_evidence(catalogue, snapshot, parsed, project.analyser, config)
        advice = advise(catalogue, evidence, snapshot, parsed, project.analyser, config, convention, now)
    project.store.save_test_ids(catalogue.ids_to_store, catalogue.stored_ids)
    dormant = _dormant_tests(project, catalogue.dormant, snapshot, parsed) if to_show else []
    diagnoses, freshness = snapshot.diagnoses, snapshot.freshness
    return Report(
        catalogue,
        evidence,
        advice,
        Archive(dormant, advice.causes),
        diagnoses,
        freshness,
        config,
        convention,
        now,
    )


def _catalogue(project: Project, snapshot: Snapshot, parsed: Parsed, *, to_show: bool) -> Catalogue:
    checkout, settings = (project.source, project.dated_inventory), (project.config, project.convention)
    # A test that was re-enabled lately is still news, and may yet turn out to fail again.
    recent = timedelta(days=max(project.config.verdicts.recent_days, 7))
    closed = project.store.archive.closed_before(project.now - recent)
    return build_catalogue(snapshot, parsed, closed, *checkout, project.analyser, *settings, to_show=to_show)


def _dormant_tests(
    project: Project, dormant: Dormant, snapshot: Snapshot, parsed: Parsed
) -> list[DormantTest]:
    """Return the dormant tests as the store keeps them. Those that it lacks are worked out, and saved."""
    store, source, config = project.store, project.source, project.config
    inputs = archive.Inputs(snapshot, source, config)
    saved = store.archive.tests(dormant.issues, inputs.of_all, list[DormantTest])
    found = {family: tests for family, tests in saved.items() if inputs.are_those_of(tests)}
    with store.transaction():
        store.archive.keep_only(found, inputs.of_all)
    settings = project.analyser, config, project.convention
    due = [family for family in dormant.issues if family not in found]
    for start in range(0, len(due), _FAMILIES_AT_ONCE):
        project.feedback.progress(f"Archiving dormant tests: {start * 100 // len(due)}%")
        part = dormant.part_of(snapshot, due[start : start + _FAMILIES_AT_ONCE])
        catalogue = build_catalogue(part, parsed, {}, source, Inventory([], {}), *settings, to_show=True)
        made = dict(archive.archived(catalogue, part, parsed, project.analyser, config, inputs))
        with store.transaction():
            store.save_test_ids(catalogue.ids_to_store, catalogue.stored_ids)
            store.archive.save(dormant.issues, made)
        found |= made
    return [test for tests in found.values() for test in tests]


def build(project: Project, out: Path, base_url: str | None, *, is_preview: bool = False) -> Report:
    """Render the site. `out` changes only if all of it succeeds. The store forgets a preview's URLs."""
    from sitegen.render.output import drafting
    from sitegen.render.site import VIEW_FILTERS, Site
    from sitegen.render.templating import compiling

    if not (is_preview or project.may_publish_at(base_url)):
        raise UsageError(
            f"{project.repository.name} is private, but a site is usually public. To look at it alone, use "
            "`sitegen serve`. If a report is up already, unpublish it; `sitegen doctor` says what to do with the "
            "workflow. If the site's readers may see the issues and errors, set `publish_private: true` under "
            "`site:` in sitegen.yml."
        )
    with compiling(VIEW_FILTERS):
        report, feedback = make_report(project, to_show=True), project.feedback
    published = project.store.published()
    site = Site(report, project.content_folder, base_url, published, project.source_lines)
    with drafting(out, feedback) as draft:
        urls = site.render(draft, feedback)
        feedback.check_warnings()

        def remember() -> None:
            if not is_preview:
                news = {url: record for url, record in urls.items() if published.get(url) != record}
                project.store.save_published(news, expired=published.keys() - urls.keys())
                named = (test.result_ids for test in report.listed if test.issue_numbers)
                project.store.history.named_by_issues.set(sorted(chain.from_iterable(named)))

        # The store learns of a URL first, so that none is ever up that it does not know.
        draft.publish(first=remember)
    for warning in capacity.store_warnings(project.store.path.stat().st_size):
        feedback.alarm(warning)
    return report


def skip_lists(project: Project) -> dict[str, bytes]:
    """Return the site's files that CI reads, by their paths."""
    from sitegen.render.api import list_files

    return dict(list_files(make_report(project, to_show=True)))


def describe_tests(project: Project) -> list[dict[str, Any]]:
    """Return the rows that tests.json would have."""
    from sitegen.render import api

    if project.store.is_empty() and not project.inventory.marks:
        raise UsageError(
            f"The store {project.store.path} is empty. Name the published site with --site, or run `sitegen sync`."
        )
    report = make_report(project, to_show=True)
    return list(api.describe_tests(report))


def plan_quarantine(project: Project, base_url: str | None, *, force: bool = False) -> list[Action]:
    from sitegen.act.quarantine import Quarantine

    if project.convention.titles:
        raise UsageError(
            "quarantine writes DISABLED issues, which this convention's `titles` would not read."
        )
    # The evidence allows for runs that the budget left unread. An error may have hidden any of them.
    if not sync(project, with_participants=True):
        raise SitegenError(
            "Some recent CI runs could not be read, so nothing was decided. Run the command again."
        )
    project.remember_login()
    report = make_report(project)
    quarantine = Quarantine(report, _disabled_at(project, report), base_url, project.feedback)
    return _without_repeated_questions(project, quarantine.plan(force=force))


def _without_repeated_questions(project: Project, actions: list[Action]) -> list[Action]:
    """Drop the brake's questions that were already asked. A question's first line identifies it."""
    from sitegen.act.brake import ASK_AGAIN_AFTER

    if not any(action.kind == "ask" for action in actions):
        return actions
    authors = sorted({*(project.store.own_logins.get() or ()), *project.convention.bots})
    bodies = project.writer.bodies_by(
        authors, project.now - timedelta(days=365), closed_since=project.now - ASK_AGAIN_AFTER
    )
    asked = {body.partition("\n")[0].strip() for body in bodies}
    return [
        action
        for action in actions
        if not (
            action.kind == "ask" and action.new_issue and action.new_issue.body.partition("\n")[0] in asked
        )
    ]


def _disabled_at(project: Project, report: Report) -> dict[str, datetime]:
    """Return when quarantine disabled each test, by URL.

    It reads both sources: GitHub knows what an unsaved store forgot, and the store knows of a deleted issue.
    """
    from sitegen.act.bodies import read_back
    from sitegen.act.quarantine import window_hours

    store, convention = project.store, project.convention
    since = project.now - timedelta(hours=window_hours(project.config, convention))
    issues = list(store.issues.changed_since(since))
    unknown = set(project.writer.own_issues(since)) - {issue.number for issue in issues}
    for batch in project.connect().whole(sorted(unknown)):
        issues += filter(None, batch.values())
    tests, stored = report.catalogue.tests, store.disabled_at.get() or {}
    times = [(test.url, stored[url]) for test in tests for url in test.urls if url in stored]
    times += read_back(issues, tests, store.own_logins.get() or (), convention)
    return {url: at for url, at in sorted(times) if at <= project.now + CLOCK_SKEW}


def plan_links(project: Project, base_url: str) -> list[Action]:
    from sitegen.act import comments

    sync(project, with_results=False)
    project.remember_login()
    return comments.plan_links(make_report(project), base_url, project.store.published(), project.feedback)


def sync_for_pull(project: Project, pull: PullRequest) -> None:
    """Sync only what the pull request's failed jobs are compared with, so that the cost scales with them."""
    from sitegen.collect import actions

    if not pull.failed:
        return
    sync(project, with_results=bool(project.config.clickhouse.url))
    if project.config.actions.enabled and not project.config.clickhouse.url:
        actions.sync_for_pull(project.github, project.context, project.repository, pull)


def diagnose(project: Project, pull: PullRequest) -> Diagnosis:
    """Diagnose the pull request and store the result. The next build adds its page."""
    result = Diagnosis(pull.number, pull.title, pull.url, pull.commit, project.now, (), pull.pending)
    if pull.failed:
        report = make_report(project)
        result = diagnosis.diagnose(pull, report.catalogue, report.evidence, project.analyser, project.now)
    project.store.save_diagnosis(result)
    return result


def apply(project: Project, actions: list[Action]) -> Iterator[Action]:
    """Write a plan to GitHub, and yield each action once it is done."""
    from sitegen.act.apply import Applier

    applier = Applier(project.writer, project.convention.bots, project.feedback)
    for action in applier.apply(actions, project.config.github.max_writes):
        if action.disables:
            known = project.store.disabled_at.get() or {}
            project.store.disabled_at.set(known | dict.fromkeys(action.disables, project.now))
        yield action

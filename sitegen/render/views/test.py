"""A test's page, and what it advises its reader to do."""

import shlex
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import zip_longest
from typing import NamedTuple
from urllib.parse import urlencode

from markupsafe import Markup, escape

from sitegen.conventions.markdown import fence
from sitegen.core.jobs import OTHER_PLATFORM
from sitegen.render import charts
from sitegen.render.content import Document
from sitegen.render.templating import external
from sitegen.render.views import Link, cc_line, place_of
from sitegen.render.views.errors import ErrorCard, by_cause
from sitegen.render.views.excerpts import SourceReader, excerpt_of
from sitegen.render.views.marks import gravest_first, try_command
from sitegen.render.views.timeline import TimelineEntry, newest_that_fit, timeline
from sitegen.report import Report
from sitegen.report.advice.reproduction import label_of, why_no_command
from sitegen.report.catalogue.tests import Disable, Role, Skip, Test, issues_of
from sitegen.report.catalogue.urls import platform_url
from sitegen.report.evidence import SeenError, TestEvidence
from sitegen.report.evidence.history import total
from sitegen.text import day, plural, shorten

SECOND_PAGE = "in.full/"

_MAX_SHARING = 25
_QUOTES_SHOWN = 2
_OWNERS_UNFOLDED = 4
_ROLES: dict[Role, str] = {"assignee": "Assigned", "code owner": "Code owners", "cc": "On cc"}


class PageLimits(NamedTuple):
    """How much a page holds. What does not fit on the first goes on a second, which holds everything."""

    errors: int
    stacks: int
    raw_text: int  # characters
    entries: int  # of the timeline
    comments: int  # characters
    names: int  # owners, labels, findings and the like


FIRST_PAGE_LIMITS = (
    PageLimits(6, 3, 12_000, 100, 8000, 45),
    PageLimits(3, 1, 4000, 15, 4000, 30),
    PageLimits(1, 0, 0, 3, 0, 5),
)
EVERYTHING = PageLimits(200, 200, 64_000, 10_000, 10**6, 1000)


class TestPage:
    def __init__(
        self,
        test: Test,
        report: Report,
        notes: list[Document],
        limits: PageLimits,
        root: str,
        read: SourceReader,
    ) -> None:
        evidence, catalogue, most = report.evidence.of(test), report.catalogue, limits.names
        verdict, history, home = evidence.verdict, evidence.history, report.repository.url
        self.test, self.evidence, self.notes = test, evidence, notes
        self.description = " · ".join(filter(None, (evidence.error_line, verdict.evidence)))
        self.suite, self.file = place_of(test, report)
        self.runner = test.spelling.runner if test.result_ids else ""  # an issue does not say
        self.state = State(test, most)

        errors = evidence.errors if limits is EVERYTHING else by_cause(evidence.errors, report)
        self.main_error = MainError(errors, report) if errors else None
        self.excerpt = excerpt_of(errors[0], report.repository, read) if errors and limits.stacks else None
        self.error_count = len(errors)
        self.quotes = test.quoted[:_QUOTES_SHOWN]
        self.outlook = report.outlook_in_words(test)
        is_said = verdict.missing in verdict.evidence or verdict.kind != "flaky"
        self.missing_proof = verdict.missing if test.status == "disabled" and not is_said else ""
        self.last_reported = test.last_reported if _is_reported_since_ci(evidence) else None
        self.cost = report.advice.costs.summary_of_tests([test])
        self.owners = [OwnerGroup(test, role, report, most) for role in _ROLES if test.owners(role)]
        self.cc_line = cc_line(test.people)
        self.marks = gravest_first(test.marks)[:most]
        self.try_command = try_command(test.skips)
        self.reproduction = None if verdict.kind == "fixed" else evidence.reproduction
        is_reproduced = self.reproduction and self.reproduction.reproduced
        self.command = None if self.try_command or is_reproduced else report.command(test)
        lacks_command = not (self.command or self.try_command or is_reproduced or evidence.needs_no_fix)
        self.no_command = why_no_command(test, catalogue) if lacks_command else None
        label = label_of(test) if self.command and verdict.kind == "flaky" else None
        self.search_command = shlex.join(["sitegen", "reproduce", label]) if label else None
        needs_proof = (test.in_effect or is_reproduced) and not evidence.needs_no_fix
        self.proof_command = report.trial(test).command if needs_proof else None
        self.issue_title = None if test.status == "disabled" or self.try_command else test.issue_title
        has_button = test.status == "untracked"
        self.new_issue = Link("open one", new_issue_url(evidence, report) if home and not has_button else "")
        self.steps = list(next_steps(evidence, report, root, most))

        findings = report.advice.findings_by_test.get(test, [])
        self.findings = findings[:most]
        self.clues = report.clues(test)
        self.depends_on_order = any(clue.kind == "order" for clue in self.clues)
        last_day = (report.evidence.trunk.newest or report.now).date()
        platforms = list(evidence.by_platform)[:most] if history.days else []
        self.platforms = [PlatformRow(evidence, name, last_day) for name in platforms]
        self.projects = list(history.totals_by_project().items())[:most]
        self.axis = charts.strip_axis(last_day)
        self.errors = [
            ErrorCard(error, report, raw_length=limits.raw_text // (2 * n + 1), with_stack=n < limits.stacks)
            for n, error in enumerate(errors[: limits.errors])
        ]
        self.incidents = evidence.incidents[: most // 3]
        self.failures_in_incidents = sum(
            failure.attempts for incident in evidence.incidents for failure in incident.failures[test]
        )
        self.members = [catalogue.by_id[name] for name in test.members[: most // 3]]
        self.labels = [Link(label, report.label_urls[label]) for label in test.labels[:most]]
        entries = _timeline_of(test, report)
        self.timeline = newest_that_fit(entries, limits.entries, limits.comments)

        lists = test.ownerships, test.labels, findings, test.marks, evidence.by_platform, test.issues
        is_whole = (
            sum(card.has_raw_text for card in self.errors) == len(evidence.errors)
            and len(self.timeline) == len(entries)
            and max(map(len, lists)) <= most
            and max(len(evidence.incidents), len(test.members)) <= most // 3
        )
        self.second_page = None if is_whole or limits is EVERYTHING else SECOND_PAGE


def _is_reported_since_ci(evidence: TestEvidence) -> bool:
    """Return whether issues know of a later failure than CI does.

    An issue that was filed after a failure tells of that one. A bot's later comment tells of another.
    """
    failures = evidence.history.failures
    again = (at for issue in evidence.test.believed_issues for at, _ in issue.notes("recurrence"))
    return not failures or any(at > failures[-1].job.at for at in again)


class State:
    """The line under the title."""

    def __init__(self, test: Test, most: int) -> None:
        where, since = ("on ", "since ") if test.status == "disabled" else ("after being disabled on ", "")
        if test.status_word == "closed":
            where = "after being reported on "
        if not test.platforms:
            where += "some runs" if test.is_conditional else "all platforms"
        facts = [since + day(period.end or period.start) for period in test.disabled_periods[-1:]]
        if test.times_disabled > 1:
            facts.append(f"disabled {test.times_disabled} times")
        self.where = "" if test.platforms is None else where
        self.platforms = [Link(name, platform_url(name)) for name in (test.platforms or ())[:most]]
        self.facts = facts
        self.issues = test.issues[-most:]


class MainError:
    def __init__(self, errors: Sequence[SeenError], report: Report) -> None:
        cause = report.cause_of(errors[0])
        self.headline = errors[0].line
        self.cause_url = cause.url
        self.other_tests = len(cause.tests) - 1
        self.other_errors = len(errors) - 1


class OwnerGroup:
    def __init__(self, test: Test, role: Role, report: Report, most: int) -> None:
        ownerships = [ownership for ownership in test.ownerships if ownership.role == role]
        rows = []  # the last of those with one reason carries it
        for ownership, following in zip_longest(ownerships[:most], ownerships[1:most]):
            link = Link(ownership.name, "")
            if not ownership.is_label:
                link = Link(f"@{ownership.name}", report.catalogue.owners[ownership.name.lower()].url)
            is_said = role == "assignee" or (following and following.why == ownership.why)
            rows.append((link, "" if is_said else ownership.why))
        unfolded = _OWNERS_UNFOLDED if len(rows) > _OWNERS_UNFOLDED + 1 else len(rows)
        self.title = _ROLES[role]
        self.shown, self.folded = rows[:unfolded], rows[unfolded:]
        self.more = len(ownerships) - unfolded


class PlatformRow:
    def __init__(self, evidence: TestEvidence, name: str, last_day: date) -> None:
        test, history, verdict = evidence.test, evidence.history.on(name), evidence.by_platform[name]
        totals = history.totals
        self.name = name
        self.is_disabled = test.status == "disabled" and (not test.platforms or name in test.platforms)
        self.verdict = verdict.kind if totals.failed or self.is_disabled else ""
        in_words = f"{totals.failed} failed, {totals.passed} passed, {totals.skipped} skipped"
        if not verdict.proof and verdict.kind != "gone":
            in_words = f"{totals.failed} failed; its passes are unknown" if history.days else "No results"
        elif self.is_disabled and verdict.proof and verdict.proof.passes < verdict.proof.needed:
            in_words += f"; {verdict.proof.passes:,} of {verdict.proof.needed:,} passes needed"
        self.totals = in_words
        shown = total(each for each in history.days if (last_day - each.day).days < charts.STRIP_DAYS)
        share = plural(shown.failed, "failure") + (
            f" in {plural(shown.runs, 'run')}" if verdict.proof else ""
        )
        self.strip = charts.strip(history, last_day, f"The last {charts.STRIP_DAYS} days on {name}: {share}")


def _timeline_of(test: Test, report: Report) -> list[TimelineEntry]:
    """Return its issues' timeline. The thread of an issue for very many tests stays on that issue's page."""
    shared = [issue for issue in test.issues if issue.parsed.is_list or issue not in test.own_issues]
    in_brief = [issue for issue in shared if report.catalogue.test_counts[issue] > _MAX_SHARING]
    return timeline(test.issues, in_brief)


def next_steps(evidence: TestEvidence, report: Report, root: str, most: int) -> Iterator[Markup]:
    """Yield what the reader should do, a paragraph each. `root` leads from the page to the top of the site."""
    test = evidence.test
    yield from map(_removing, test.skips[:most])
    if test.in_effect:
        last = max(reversed(test.in_effect), key=lambda disable: not disable.through)
        yield _re_enabling(last, evidence, report, root)
        others = [issue for issue in issues_of(*test.in_effect) if issue is not last.issue]
        if others:
            links = Markup(", ").join(_link(f"#{issue.number}", issue.url) for issue in others[:most])
            verb = "disables" if len(others) == 1 else "disable"
            yield Markup("{} {} it too. It runs again only once no open issue does.").format(links, verb)
    if test.status == "untracked" and report.repository.url:
        warning = ""
        if evidence.verdict.kind == "broken":
            warning = "It has failed every time, so look at the first bad commit before disabling it."
        url = external(new_issue_url(evidence, report))
        yield Markup('<a class="button" href="{}">File an issue</a> {}').format(url, warning)
    elif test.status == "reported":
        yield Markup("Its issue disables nothing, so the test still runs.")
    elif test.status == "enabled":
        issue = _link(f"#{test.issues[-1].number}", test.issues[-1].url)
        if evidence.failed_again and evidence.verdict.kind != "fixed":
            yield Markup("It failed again on {}. Fix it, or reopen {}.").format(
                day(evidence.failed_again), issue
            )
            platform = evidence.own_failures[-1].job.platform if evidence.own_failures else OTHER_PLATFORM
            if platform != OTHER_PLATFORM and not evidence.is_on(platform):
                yield Markup("If you reopen it, add {} to its platforms.").format(platform)
        elif not test.re_enabled_at and evidence.verdict.kind in ("broken", "flaky"):
            yield Markup(
                "It has failed lately, though {} is closed. If it goes on, file a new issue."
            ).format(issue)
        else:
            yield Markup("Nothing, unless it fails again. Then reopen {}.").format(issue)


def _removing(skip: Skip) -> Markup:
    place = _link(skip.place, skip.url) if skip.url else escape(skip.place)
    if skip.mark:
        return Markup("To re-enable it, remove {}.").format(place)
    return Markup("To re-enable it, remove {}, which cites {}.").format(
        place, _link(skip.issue_name, skip.issue_url)
    )


def _re_enabling(disable: Disable, evidence: TestEvidence, report: Report, root: str) -> Markup:
    issue = _link(f"#{disable.issue.number}", disable.issue.url)
    if disable.through:
        wide = report.catalogue.by_id[disable.through]
        step = Markup('It is disabled along with <a href="{}index.html">{}</a>, by {}.')
        return step.format(
            root + wide.url,
            shorten(wide.full_name if wide.name == evidence.test.name else wide.title, 200),
            issue,
        )
    if disable.issue.parsed.is_list:
        return Markup("To re-enable it, take its line out of {}.").format(issue)
    if evidence.verdict.kind == "fixed":
        return Markup("It is ready: close {} to re-enable it.").format(issue)
    if evidence.verdict.kind == "gone":
        return Markup("If it was deleted or renamed, close {}.").format(issue)
    step = Markup("Once it is fixed, close {} to re-enable it.").format(issue)
    claim = Markup(" In a pull request that says <code>Fixes #{}</code>, ").format(disable.issue.number)
    if any(each.kind == "not-in-effect" for each in report.advice.mistakes.get(disable.issue, ())):
        return Markup("CI cannot read the title of {}, so the test still runs. Correct that first.").format(
            issue
        )
    if report.convention.pytorch_runner:
        return step + claim + "it runs again."
    return step + claim + "the gate does not forgive it."


def new_issue_url(evidence: TestEvidence, report: Report) -> str:
    test = evidence.test
    platforms = [name for name in evidence.seen_on if name != OTHER_PLATFORM]
    parts = [
        f"Platforms: {', '.join(platforms)}" if platforms else "",
        evidence.verdict.evidence,
        fence(evidence.headline) if evidence.errors else "",
        f"Test file path: `{test.file}`" if test.file else "",
    ]
    fields = {
        "title": test.issue_title or f"Flaky test: {test.full_name}",
        "body": "\n\n".join(filter(None, parts)),
        "labels": "".join(report.convention.labels[:1]),
    }
    return f"{report.repository.url}/issues/new?{urlencode(fields)}"


def _link(text: str, url: str) -> Markup:
    return Markup('<a href="{}">{}</a>').format(external(url), text)

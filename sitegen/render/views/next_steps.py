"""What a test's page advises its reader to do."""

from collections.abc import Iterator
from urllib.parse import urlencode

from markupsafe import Markup, escape

from sitegen.conventions.markdown import fence
from sitegen.model import OTHER_PLATFORM
from sitegen.render.templating import external
from sitegen.report import Report
from sitegen.report.catalogue.tests import Disable, Skip, issues_of
from sitegen.report.evidence import TestEvidence
from sitegen.text import day, shorten


def next_steps(seen: TestEvidence, report: Report, root: str, most: int) -> Iterator[Markup]:
    """One paragraph each. `root` leads from the page to the top of the site."""
    test = seen.test
    yield from map(_removing, test.skips[:most])
    if test.in_effect:
        last = max(reversed(test.in_effect), key=lambda disable: not disable.through)
        yield _re_enabling(last, seen, report, root)
        others = [issue for issue in issues_of(*test.in_effect) if issue is not last.issue]
        if others:
            links = Markup(", ").join(_link(f"#{issue.number}", issue.url) for issue in others[:most])
            verb = "disables" if len(others) == 1 else "disable"
            yield Markup("{} {} it too. It runs again only once no open issue does.").format(links, verb)
    if test.status == "untracked" and report.repository.url:
        warning = ""
        if seen.verdict.kind == "broken":
            warning = "It fails every time, so look at the first bad commit before disabling it."
        url = external(new_issue_url(seen, report))
        yield Markup('<a class="button" href="{}">File an issue</a> {}').format(url, warning)
    elif test.status == "reported":
        yield Markup("Its issue disables nothing, so the test still runs.")
    elif test.status == "enabled":
        issue = _link(f"#{test.issues[-1].number}", test.issues[-1].url)
        if seen.failed_again:
            yield Markup("It failed again on {}. Mend it, or reopen {}.").format(
                day(seen.failed_again), issue
            )
            platform = seen.own_failures[-1].job.platform if seen.own_failures else OTHER_PLATFORM
            if platform != OTHER_PLATFORM and not seen.is_on(platform):
                yield Markup("If you reopen it, add {} to its platforms.").format(platform)
        elif not test.re_enabled_at and seen.verdict.kind in ("broken", "flaky"):
            yield Markup(
                "It has failed lately, though {} is closed. If it goes on, file a new issue."
            ).format(issue)
        else:
            yield Markup("Nothing, unless it fails again. Then reopen {}.").format(issue)


def _removing(skip: Skip) -> Markup:
    place = _link(skip.place, skip.place_url) if skip.place_url else escape(skip.place)
    issue = _link(skip.issue_name, skip.issue_url)
    step = Markup("To re-enable it, remove {}, which cites {}").format(place, issue)
    if skip.condition:
        step += Markup(" and applies to <code>{}</code>").format(skip.condition)
    return step + "."


def _re_enabling(disable: Disable, seen: TestEvidence, report: Report, root: str) -> Markup:
    issue = _link(f"#{disable.issue.number}", disable.issue.url)
    if disable.through:
        wide = report.catalogue.by_name[disable.through]
        step = Markup('It is disabled along with <a href="{}index.html">{}</a>, by {}.')
        return step.format(
            root + wide.url,
            shorten(wide.full_name if wide.name == seen.test.name else wide.title, 200),
            issue,
        )
    if disable.issue.parsed.is_list:
        return Markup("To re-enable it, take its line out of {}.").format(issue)
    if seen.verdict.kind == "fixed":
        return Markup("It is ready: close {} to re-enable it.").format(issue)
    if seen.verdict.kind == "gone":
        return Markup("If it was deleted or renamed, close {}.").format(issue)
    step = Markup("Once it is fixed, close {} to re-enable it.").format(issue)
    claim = Markup(" In a pull request that says <code>Fixes #{}</code>, ").format(disable.issue.number)
    if any(each.kind == "not-in-effect" for each in report.advice.mistakes.get(disable.issue, ())):
        return Markup("CI cannot read the title of {}, so the test still runs. Mend that first.").format(
            issue
        )
    if report.convention.pytorch_runner:
        return step + claim + "it runs again."
    if seen.test.spelling.runner == "pytest":
        return step + claim + f"the pytest plugin runs it {report.trial(seen.test).runs:,} times."
    return step + claim + "the gate does not forgive it."


def new_issue_url(seen: TestEvidence, report: Report) -> str:
    test = seen.test
    platforms = [name for name in seen.seen_on if name != OTHER_PLATFORM]
    parts = [
        f"Platforms: {', '.join(platforms)}" if platforms else "",
        seen.verdict.evidence,
        fence(seen.headline) if seen.errors else "",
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

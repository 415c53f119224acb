"""The commands that fill the store, and those that render a site from it."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sitegen.cli.console import Console, append_to, print_error
from sitegen.cli.options import (
    PATH,
    base_url_option,
    copy_remote_store,
    json_option,
    opened,
    out_option,
    project_options,
)
from sitegen.errors import SitegenError, UsageError
from sitegen.git import top_of
from sitegen.text import plural

if TYPE_CHECKING:
    from sitegen.collect.files import ImportSummary
    from sitegen.project import Project

_ORIGIN = ("commit", "branch", "job", "run", "attempt", "platform", "rerun", "event", "pull")
_SECONDS_FOR_FIRST_DATES = 2


@click.command()
@project_options
def sync(**options: Any) -> None:
    """Pull what changed on GitHub into the store.

    The token comes from GITHUB_TOKEN, GH_TOKEN or `gh auth token`.
    """
    from sitegen import pipeline

    with opened(**options) as (project, console):
        pipeline.sync(project)
        console.check_warnings()


@click.command("import")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=PATH)
@click.option("--commit", default="", metavar="SHA", help="The commit that was tested.")
@click.option(
    "--branch", default="", metavar="NAME", help="Its branch. By default, the repository's default one."
)
@click.option("--job", default="", metavar="NAME", help="The job that ran the tests.")
@click.option("--run", default="", metavar="ID", help="The CI run. Without it, each file is one run.")
@click.option("--attempt", default=1, type=click.IntRange(1, 10_000), metavar="N", help="The run's attempt.")
@click.option(
    "--platform", default="", metavar="NAME", help="Such as linux. By default, read from job and file names."
)
@click.option("--at", metavar="TIME", help="When, in ISO 8601. By default, the report's own timestamp.")
@click.option("--ended", metavar="TIME", help="When the job ended.")
@click.option("--event", default="", metavar="NAME", help="What started the run, such as push or schedule.")
@click.option(
    "--pr", "pull", type=click.IntRange(1, 2**31), metavar="N", help="The pull request that was tested."
)
@click.option("--root", metavar="DIR", help="The folder of the repository that the runner ran in.")
@click.option("--rerun", is_flag=True, help="The job runs disabled tests on purpose.")
@json_option
@project_options
def import_(
    paths: tuple[Path, ...],
    at: str | None,
    ended: str | None,
    root: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Add issue dumps, test reports and job logs, as files, folders or zips."""
    from sitegen.clock import parse_time
    from sitegen.collect.files import Importer, Origin
    from sitegen.collect.reports import checked_root
    from sitegen.model import CLOCK_SKEW, iso

    origin = Origin(
        at=parse_time(at, "--at") if at else None,
        ended_at=parse_time(ended, "--ended") if ended else None,
        root="" if root is None else checked_root(root, "--root"),
        **{name: options.pop(name) for name in _ORIGIN},
    )
    if origin.at and origin.ended_at and origin.ended_at < origin.at:
        raise UsageError("--ended is earlier than --at, which is when the job began. Nothing was imported.")
    with opened(**options) as (project, console):
        for flag, moment in (("--at", origin.at), ("--ended", origin.ended_at)):
            if moment and moment > project.now + CLOCK_SKEW:
                raise UsageError(
                    f"{flag} is {iso(moment)}, which is in the future: it is now {iso(project.now)}. "
                    "Nothing was imported. Check the date, and this machine's clock."
                )
        importer = Importer(project.context, project.repository)
        importer.add(paths, origin)
        summary = importer.summary
        project.context.prune(by_todays_imports=summary.is_dated)
        project.parse()
        if summary.is_queued:
            console.note("In a merge queue, a failure counts only if the test also passed on that commit.")
        elif summary.off_trunk:
            tested = origin.branch or "A pull request"
            console.note(f"{tested} is not the default branch, so these results affect no verdict.")
        if as_json:
            console.json(_import_as_json(summary))
        elif summary.files:
            console.result(_import_in_words(summary))
        if not summary.files:
            raise SitegenError("Nothing could be read, so nothing was imported.")
        console.check_warnings()


def _import_as_json(summary: "ImportSummary") -> dict[str, Any]:
    rejected = [{"path": path, "reason": reason} for path, reason in summary.rejected]
    counts = summary.counts
    return {"issues": summary.issues, "cases": counts.cases, **vars(counts), "rejected": rejected}


def _import_in_words(summary: "ImportSummary") -> str:

    counts, parts = summary.counts, []
    if summary.issues:
        parts.append(plural(summary.issues, "issue"))
    if counts.cases:
        outcomes = f"{counts.passed:,} passed, {counts.failed:,} failed, {counts.skipped:,} skipped"
        parts.append(f"{plural(counts.cases, 'test case')} ({outcomes}; {counts.flaky:,} flaky)")
    if summary.logs:
        parts.append(plural(summary.logs, "log"))
    found = f": {', '.join(parts)}" if parts else ""
    repeats = f" The store already had {summary.repeats:,} of them." if summary.repeats else ""
    return f"Read {plural(summary.files, 'file')}{found}.{repeats}"


@click.command()
@out_option
def demo(out: Path) -> None:
    """Build the site of a made-up project, offline."""
    from msgspec import structs

    from sitegen import pipeline
    from sitegen.clock import current_time
    from sitegen.config import load_config
    from sitegen.demo import FOLDER, import_demo
    from sitegen.project import Project
    from sitegen.store import open_store

    console = Console()
    with tempfile.TemporaryDirectory() as scratch, open_store(Path(scratch, "store.db")) as store:
        checkout = Path(scratch, "tidepool")
        config = structs.replace(load_config(FOLDER / "sitegen.yml"), source=str(checkout))
        project = Project(store, config, FOLDER, console, current_time())
        pull = import_demo(project.context, checkout, Path(scratch))
        pipeline.diagnose(project, pull)
        _build(project, console, out, None)
    console.result(f"Open {(out / 'index.html').resolve().as_uri()}")
    console.result("Its first lines lead to a reproduced flake, a forecast, and the skips in the source.")


@click.command()
@click.option("--offline", is_flag=True, help="Use what the store holds; do not sync.")
@out_option
@base_url_option
@project_options
def build(offline: bool, out: Path, base_url: str | None, **options: Any) -> None:
    """Sync with GitHub, then render the site."""
    from sitegen import pipeline

    # A mistyped path must not publish an empty skip list.
    if offline and not options["source"] and not options["store"].exists():
        raise _nothing_to_build(options["store"])
    with opened(**options) as (project, console):
        if not offline:
            pipeline.sync(project)
        elif project.store.is_empty() and not project.config.source:
            raise _nothing_to_build(options["store"])
        _build(project, console, out, project.base_url(base_url))


@click.command()
@click.option(
    "--port", default=8000, type=click.IntRange(0, 65535), show_default=True, metavar="N", help="0 takes any."
)
@project_options
def serve(port: int, **options: Any) -> None:
    """Preview the site, rebuilding it when files change.

    It shows the marks in the checkout and what the store holds, on 127.0.0.1. It needs no token,
    and leaves site/ alone. To see what the workflow has collected, add --store github:OWNER/NAME.
    """
    from sitegen import pipeline
    from sitegen.config.loading import DEFAULT_PATH
    from sitegen.render.preview import changes, serving
    from sitegen.resources import CONTENT, TEMPLATES

    def rebuild(*, is_first: bool = False) -> "Project | None":
        """Build the site, and return its project if that worked. The last good one stays up during a mistake."""
        try:
            with opened(**options) as (project, _):
                watched[0] = project.content_folder
                if is_first:
                    project.seconds_for_dates = _SECONDS_FOR_FIRST_DATES
                pipeline.build(project, Path(out), address, is_preview=True)
        except SitegenError as error:
            print_error(str(error))
            return None
        return project

    copy_remote_store(options)
    if not (options["store"].exists() or options["source"] or (top_of(Path.cwd()) / ".git").exists()):
        raise SitegenError(
            f"This folder is no git checkout, and there is no data in {options['store']} yet. "
            "Name a checkout with --source DIR, or run `sitegen sync` or `sitegen import` first."
        )
    with opened(**options) as (project, console):
        watched = [
            project.content_folder,
            CONTENT,
            TEMPLATES,
            options["config"] or DEFAULT_PATH,
            options["store"],
        ]
    with tempfile.TemporaryDirectory() as out, serving(Path(out), port) as address:
        first = rebuild(is_first=True)
        changed = changes(watched)
        console.result(f"Serving at {address}  (Ctrl-C stops it)")
        if first and not first.has_all_dates and rebuild():
            changed = changes(watched)
            console.note("git has now told when the marks were added. Reload the page.")
        for _ in changed:
            if rebuild():
                console.note("Rebuilt. Reload the page.")


def _build(project: "Project", console: Console, out: Path, base_url: str | None) -> None:
    from sitegen import pipeline
    from sitegen.model import iso
    from sitegen.render.exports import job_summary

    report = pipeline.build(project, out, base_url)
    console.result(f"Built {out / 'index.html'}: {report.in_numbers}.")
    append_to("GITHUB_STEP_SUMMARY", job_summary(report, base_url))
    append_to("GITHUB_OUTPUT", f"data-as-of={iso(report.data_as_of)}")


def _nothing_to_build(store: Path) -> SitegenError:
    return SitegenError(
        f"There is no data in {store} yet. Run `sitegen sync` or `sitegen import` first. "
        "For the marks alone, add `--source .`."
    )

"""`sitegen skips`: the marks in the source, in a terminal."""

import shlex
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sitegen.cli.console import Console, inert
from sitegen.cli.options import (
    config_option,
    json_option,
    opened,
    repo_option,
    source_option,
    store_option,
    timeout_option,
)
from sitegen.errors import SitegenError, UsageError
from sitegen.git import top_of
from sitegen.text import age, plural, shorten

if TYPE_CHECKING:
    from sitegen.experiments.unskipping import Trial
    from sitegen.model import Mark
    from sitegen.project import Project
    from sitegen.report.advice.marks import MarkGroup
    from sitegen.report.catalogue.marks import Marked
    from sitegen.runners import ProjectCommand

_FINDINGS = {"passes": "Pass now", "flaky": "Flaky", "fails": "Still fail", "unknown": "Could not be tried"}


@click.command()
@click.option("--since", metavar="REF", help="Only the marks that were added since this branch left REF.")
@click.option(
    "--match", default="", metavar="TEXT", help="Only the marks with this in their FILE:LINE or test's name."
)
@click.option("--strict", is_flag=True, help="Fail if one is a focus, or disables a test and cites no issue.")
@click.option(
    "--try", "wants_trial", is_flag=True, help="Run the skipped tests in a copy, and write a patch."
)
@click.option(
    "--runs",
    type=click.IntRange(1),
    default=20,
    show_default=True,
    metavar="N",
    help="Of each test, for --try.",
)
@timeout_option("For each of those runs.")
@click.option("--yes", is_flag=True, help="Do not ask before --try runs the tests.")
@json_option
@repo_option
@config_option
@store_option
@source_option
@click.argument("command", nargs=-1, metavar="[-- COMMAND...]")
def skips(
    since: str | None,
    match: str,
    strict: bool,
    wants_trial: bool,
    runs: int,
    timeout: float,
    yes: bool,
    as_json: bool,
    command: tuple[str, ...],
    **options: Any,
) -> None:
    """List the tests that the source skips, retries or expects to fail.

    It needs no token. With --try, COMMAND runs the project's tests, in place of the config's `commands`.
    """
    if command and not wants_trial:
        raise UsageError(f"Only --try takes a command, such as `{command[0]}`. To pick marks, use --match.")
    if wants_trial:  # which must leave no file in the checkout
        scratch = click.get_current_context().with_resource(tempfile.TemporaryDirectory())
        options["store"] = Path(scratch, "store.db")
    with opened(strict=False, **options) as (project, console):
        marks = _chosen(project, since, match)
        if wants_trial:
            _try(project, console, marks, command, (runs, timeout), asks=not yes, as_json=as_json)
        else:
            _list(project, console, marks, as_json=as_json, is_all=not (since or match))
    offences = [mark for mark in marks if mark.kind == "focus" or (mark.disables and not mark.citation)]
    if strict and offences:
        lines = (
            f"  {mark.place}: {'a focus' if mark.kind == 'focus' else 'a skip that cites no issue'}"
            for mark in offences
        )
        remedy = "Take a focus out. Give a skip an issue, such as #123, in its reason or a comment above it."
        raise SitegenError("\n".join([f"--strict allows none of these. {remedy}", *lines]))


def _chosen(project: "Project", since: str | None, match: str) -> list["Mark"]:
    from sitegen.marks.history import added_since

    project.source_folder = project.source_folder or top_of(Path.cwd())
    marks = project.inventory.marks
    if since:
        marks = added_since(project.top, since, marks)

    def matches(mark: "Mark") -> bool:
        if match.rpartition(":")[2].isdigit():
            return f"/{mark.place}".endswith(f"/{match}")
        return match in mark.path or any(match in " ".join(test.titles) for test in mark.tests)

    return list(filter(matches, marks))


def _list(project: "Project", console: Console, marks: list["Mark"], *, as_json: bool, is_all: bool) -> None:
    from sitegen import pipeline
    from sitegen.render.api import describe_mark, heading_of
    from sitegen.report.advice.marks import group_marks

    chosen = {(mark.place, mark.identity) for mark in marks}
    project.files_to_date = {mark.path for mark in marks}
    report = pipeline.make_report(project, to_show=True)
    found = [each for each in report.catalogue.marks if (each.mark.place, each.mark.identity) in chosen]
    if as_json:
        console.json({**heading_of(report), "skips": list(map(describe_mark, found))})
    elif found:
        console.result("\n".join(_in_words(group_marks(found), report.now, is_all=is_all)))
    else:
        console.result("No test is marked in the source." if is_all else "No such marks.")


def _in_words(groups: Sequence["MarkGroup"], now: datetime, *, is_all: bool) -> Iterator[str]:
    """Yield the list with the gravest marks last, where a terminal leaves them in sight."""
    from sitegen.report.advice.marks import HEADINGS

    totals: list[str] = []
    for effect, heading in reversed(HEADINGS.items()):
        own = [group for group in groups if group.effect == effect]
        if not own:
            continue
        totals.insert(0, f"{heading}: {plural(sum(len(group.marks) for group in own), 'mark')}")
        yield f"{heading}\n"
        for group in own:
            issue = group.first.issue_name + (" (closed)" if group.first.has_closed_issue else "")
            reason = "" if group.reason == group.first.issue_name else shorten(group.reason, 200)
            yield f"  {' · '.join(filter(None, (reason, issue))) or 'No reason given'}"
            yield from (f"    {_line(marked, group, now)}" for marked in group.marks)
        yield ""
    yield from totals
    if is_all and any(marked.mark.removal for group in groups for marked in group.marks):
        yield "\nTo see which skipped tests would pass today, run `sitegen skips --try`."


def _line(marked: "Marked", group: "MarkGroup", now: datetime) -> str:
    mark, skip, tests = marked
    name = shorten(tests[0].title, 100) if tests else ""
    if len(tests) > 1:
        name += f" and {plural(len(tests) - 1, 'other')}"
    condition = f"if {shorten(mark.condition, 60)}" if mark.condition not in ("", group.reason) else ""
    how_old = f"({age(skip.since, now)} old)" if skip.since else ""
    return "  ".join(filter(None, (mark.place, name, condition, how_old)))


def _try(
    project: "Project",
    console: Console,
    marks: list["Mark"],
    command: Sequence[str],
    limits: tuple[int, float],
    *,
    asks: bool,
    as_json: bool,
) -> None:
    from sitegen.experiments import unskipping
    from sitegen.experiments.commands import commands_from

    commands: Sequence[ProjectCommand] = project.config.project_commands
    if command:
        commands = commands_from(command, project.top, project.source.paths)
    wanted = unskipping.candidates(marks, project.checkout, commands)
    runnable = [each for each in wanted if not each.obstacle]
    if runnable:
        console.note("\n".join(f"{each.name}\n    $ {each.command}" for each in runnable))
        question = (
            f"\nA test may be skipped because it is destructive. Run {plural(len(runnable), 'test')}, "
            f"up to {plural(limits[0], 'time')} each, in a copy of the checkout?"
        )
        if asks:
            click.confirm(inert(question), abort=True, err=True)
    trials = []
    with suppress(KeyboardInterrupt):  # what has been learnt is still worth telling
        experiment = unskipping.Experiment(project.top, *limits, project.analyser, console)
        for trial in experiment.trials(wanted) if wanted else ():
            trials.append(trial)
    ready, patch = unskipping.ready_marks(trials, wanted), None
    if ready:
        with tempfile.NamedTemporaryFile(prefix="sitegen-", suffix=".patch", delete=False) as file:
            file.write(unskipping.patch_without(ready, project.top))
            patch = file.name
    if as_json:
        console.json({"tests": [_trial_as_json(trial, ready) for trial in trials], "patch": patch})
    else:
        console.result(
            "\n".join(_trials_in_words(trials, ready, patch)) if wanted else "No test has a plain skip."
        )
    if len(trials) < len(wanted):
        raise SitegenError(f"Interrupted, with {plural(len(wanted) - len(trials), 'test')} still to try.")


def _trial_as_json(trial: "Trial", ready: set["Mark"]) -> dict[str, object]:
    candidate = trial.candidate
    return {
        "test": candidate.name,
        "marks": [{"path": mark.path, "line": mark.line} for mark in candidate.marks],
        "result": trial.finding,
        "passed": trial.passed,
        "failed": trial.failed,
        "message": trial.error or trial.doubt or None,
        "command": candidate.command,
        "in_patch": ready.issuperset(candidate.marks),
    }


def _trials_in_words(trials: Sequence["Trial"], ready: set["Mark"], patch: str | None) -> Iterator[str]:
    for finding, heading in _FINDINGS.items():
        if own := [trial for trial in trials if trial.finding == finding]:
            yield f"\n{heading}: {plural(len(own), 'test')}"
        for trial in own:
            runs = plural(trial.runs, "run")
            counts = (
                f"failed {trial.failed} of {runs}" if trial.failed else f"passed {trial.passed} of {runs}"
            )
            yield f"  {trial.candidate.name}" + ("" if finding == "unknown" else f", {counts}")
            if trial.error or trial.doubt:
                yield f"    {shorten(trial.error or trial.doubt, 300)}"
            elif not ready.issuperset(trial.candidate.marks):
                yield "    It stays skipped, since its mark also covers a test that did not pass."
    if patch:
        count = sum(ready.issuperset(trial.candidate.marks) for trial in trials)
        yield f"\nTo re-enable {plural(count, 'test')}, run this at the top of the checkout:"
        yield f"  git apply {shlex.quote(patch)}"
        yield "Each test ran alone and on this machine, so let CI confirm it."

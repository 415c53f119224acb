"""The commands that run a flaky test on purpose."""

import sys
import textwrap
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sitegen.cli.console import Console
from sitegen.cli.options import F, config_option, json_option, tests_of
from sitegen.errors import SitegenError, UsageError
from sitegen.git import top_of

if TYPE_CHECKING:
    from sitegen.client.site import KnownTest, Tests
    from sitegen.experiments.reproducing import Experiment, Knowledge
    from sitegen.experiments.shell import Shell
    from sitegen.runners import ProjectCommand

_USUAL_BUDGET = 300
_TO_WIND_UP = 2  # seconds of the budget, but no more than a quarter
_EXIT_CODES = {"proven": 0, "not fixed": 3, "not proof": 4}

Starter = Callable[[str, "Knowledge"], "Experiment"]


def _experiment_options(command: F) -> F:
    budget = click.option(
        "--budget",
        type=click.FloatRange(min=1),
        default=_USUAL_BUDGET,
        show_default=True,
        metavar="SECONDS",
        help="The longest that it may take.",
    )
    site = click.option("--site", metavar="URL_OR_DIR", help="Start from what this site knows of the test.")
    rest = click.argument("command", nargs=-1, metavar="[-- COMMAND...]")
    return budget(site(json_option(config_option(rest(command)))))


@click.command()
@click.argument("test", required=False)
@click.option(
    "--costliest", is_flag=True, help="In place of TEST: the site's flaky tests, the costliest first."
)
@_experiment_options
def reproduce(
    test: str | None,
    costliest: bool,
    budget: float,
    site: str | None,
    as_json: bool,
    config: Path | None,
    command: tuple[str, ...],
) -> None:
    """Look for a condition under which a flaky test fails, and name the cause.

    It runs the test many times in this checkout. COMMAND runs the project's suite, in place of the config's
    `commands`.
    """
    console = Console()
    if costliest:
        if not site:
            raise UsageError("--costliest takes its tests from a site. Add --site URL_OR_DIR.")
        with _experiments(budget, config, (test, *command) if test else (), console) as (start, shell):
            _reproduce_costliest(site, start, shell, console, as_json=as_json)
        return
    if not test:
        raise click.UsageError("Name a TEST, or give --costliest.")
    with _experiments(budget, config, command, console) as (start, _):
        _reproduce(start(*_look_up(test, site, console)), console, as_json=as_json)


def _reproduce(experiment: "Experiment", console: Console, *, as_json: bool) -> None:
    import msgspec

    from sitegen.client.show import reproduction_in_words

    result = experiment.reproduce()
    if as_json:
        console.json(msgspec.to_builtins(result))
    else:
        console.result(f"{result.test}\n\n{reproduction_in_words(result)}")
    if experiment.was_interrupted:
        raise click.exceptions.Exit(130)


def _reproduce_costliest(
    site: str, start: Starter, shell: "Shell", console: Console, *, as_json: bool
) -> None:
    from sitegen.client.site import known_tests
    from sitegen.clock import current_time
    from sitegen.experiments.reproducing import Knowledge, costliest

    tests = costliest(known_tests(_tests_of(site).tests), current_time())
    if not tests:
        console.note("No flaky test is waiting to be tried on this system.")
    each_test = min(shell.seconds_left, _USUAL_BUDGET)
    for test in tests:
        if shell.seconds_left < each_test / 2:  # a hurried search would put the test off for weeks
            break
        try:
            with shell.limited_to(each_test):
                _reproduce(start(_query_for(test), Knowledge.of(test)), console, as_json=as_json)
        except SitegenError as error:  # it may be another job's test
            console.warn(f"{test.name} was not tried. {error}")


@click.command()
@click.argument("test")
@click.option("--known", hidden=True)  # the plugin's, which has read the site already
@_experiment_options
def prove(
    test: str,
    known: str | None,
    budget: float,
    site: str | None,
    as_json: bool,
    config: Path | None,
    command: tuple[str, ...],
) -> None:
    """Check a fix, by trying to make the test fail.

    It exits with 0 for `proven`, 3 for `not fixed` and 4 for `not proof`.
    """
    from sitegen.experiments.reproducing import Knowledge

    console = Console()
    with _experiments(budget, config, command, console) as (start, _):
        query, knowledge = (test, Knowledge.from_list(known)) if known else _look_up(test, site, console)
        experiment = start(query, knowledge)
        verdict = experiment.prove()
    if as_json:
        console.json({"test": experiment.target.name, **verdict._asdict()})
    else:
        failing = f"\n\nIt failed with this command:\n    {verdict.command}" if verdict.command else ""
        message = textwrap.fill(f"{verdict.verdict}: {verdict.message}", 100, break_long_words=False)
        console.result(f"{experiment.target.name}\n\n{message}{failing}")
    raise click.exceptions.Exit(_EXIT_CODES[verdict.verdict])


@contextmanager
def _experiments(
    budget: float, config: Path | None, words: Sequence[str], console: Console
) -> Iterator[tuple[Starter, "Shell"]]:
    """Yield the way to start an experiment, and the shell that they all run in."""
    import signal

    deadline = time.monotonic() + budget - min(_TO_WIND_UP, budget / 4)
    from sitegen.config import load_config
    from sitegen.experiments.commands import commands_from
    from sitegen.experiments.reproducing import Experiment
    from sitegen.experiments.shell import shell_in

    if sys.platform == "win32":
        raise UsageError(
            "This needs Linux or macOS, since its commands are for a POSIX shell. Try it in WSL."
        )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    top = top_of(Path.cwd().resolve())
    with shell_in(top, console) as shell:
        shell.deadline = deadline
        commands: Sequence[ProjectCommand]
        if words:
            commands = commands_from(words, top, shell.workspace.checkout.paths)
        else:
            at_top = top / "sitegen.yml"
            commands = load_config(config or (at_top if at_top.exists() else None)).project_commands

        def start(query: str, known: "Knowledge") -> Experiment:
            return Experiment(query, commands, known, shell, console, is_command_given=bool(words))

        try:
            yield start, shell
        finally:
            console.clear()


def _look_up(query: str, site: str | None, console: Console) -> tuple[str, "Knowledge"]:
    """Return the name to look for in the checkout, and what the site knows of it."""
    from sitegen.experiments.reproducing import Knowledge

    if not site:
        return query, Knowledge()
    from sitegen.client.show import find, the_one
    from sitegen.client.site import known_tests

    document = _tests_of(site)
    if not (found := find(query, known_tests(document.tests), document.repo)):
        console.warn(f"The site does not know {query}, so any failure counts.")
        return query, Knowledge()
    test = the_one(query, found, document.repo)
    return _query_for(test), Knowledge.of(test)


def _tests_of(site: str) -> "Tests":
    return tests_of(site, {"repo": None, "config": None, "source": None, "strict": False})


def _query_for(test: "KnownTest") -> str:
    return test.label or test.name


def _moment(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    try:
        return value and datetime.fromisoformat(value).isoformat()
    except ValueError:
        raise click.BadParameter("it must look like 2030-01-31T23:59:59") from None


@click.command(context_settings={"allow_interspersed_args": False})
@click.option("--random-seed", type=int, metavar="N", help="Seed the random numbers of pytest or Node.")
@click.option(
    "--clock", metavar="TIME", callback=_moment, help="The local time when the test first asks for it."
)
@click.option(
    "--times", type=click.IntRange(1), metavar="N", help="Run each of pytest's tests so many times."
)
@click.option(
    "--late-threads", type=click.IntRange(0), metavar="MS", help="Start each thread under pytest so late."
)
@click.option(
    "--pauses", type=click.IntRange(0), default=0, metavar="MS", help="Pause it so long, again and again."
)
@click.option("--starve", is_flag=True, help="Give most of the CPU to other processes.")
@click.option(
    "--beside", default="", metavar="SCRIPT", help="Run this shell command meanwhile, again and again."
)
@click.option(
    "--head-start", type=click.IntRange(0), default=50, metavar="MS", help="For --beside.  [default: 50]"
)
@click.argument("command", nargs=-1, required=True, metavar="-- COMMAND...")
def perturb(
    command: tuple[str, ...], pauses: int, starve: bool, beside: str, head_start: int, **inside: Any
) -> None:
    """Run a command under a condition that `reproduce` has found, and exit with its code."""
    from sitegen.experiments import perturbing

    wanted = {name: value for name, value in inside.items() if value is not None}
    raise click.exceptions.Exit(perturbing.run(command, wanted, pauses, starve, beside, head_start))

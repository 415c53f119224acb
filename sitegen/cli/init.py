"""The commands that set a repository up."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sitegen.cli.options import (
    config_option,
    folder_name,
    out_option,
    repo_option,
    store_option,
    strict_option,
)
from sitegen.errors import SitegenError, UsageError

if TYPE_CHECKING:
    from sitegen.config import Config


@click.command()
@repo_option
@click.option("--from", "source", metavar="URL", help="The git URL that the workflow installs sitegen from.")
@click.option("--quarantine", is_flag=True, help="Let the workflow file and resolve issues.")
@click.option("--rerun", is_flag=True, help="Add a nightly workflow that reruns disabled tests with pytest.")
@click.option("--diagnose", is_flag=True, help="Add a workflow that diagnoses pull requests.")
@click.option("--sub-path", metavar="DIR", callback=folder_name, help="Publish in this folder of your site.")
@click.option("--pages-repo", metavar="OWNER/NAME", help="Publish as the site of this other repository.")
@click.option("--own-pages", is_flag=True, help="Publish as this repository's site, whatever is there now.")
def init(
    repo: str | None, source: str | None, sub_path: str | None, pages_repo: str | None, **extras: bool
) -> None:
    """Write sitegen.yml, starter content and the workflow.

    It overwrites nothing, keeps a site that the repository has already, and prints the steps that are left.
    """
    from sitegen.cli.console import Console
    from sitegen.config import resolve_convention
    from sitegen.project import repository_name
    from sitegen.starter import checkup, installed_from, instructions, scaffold
    from sitegen.starter.destination import Wishes, choose_destination
    from sitegen.starter.survey import content_folder, take_survey

    console = Console()
    top, config, name, home = _checkout(repo, None)
    if name.lower() != home.lower() and (extras["rerun"] or extras["diagnose"]):
        raise UsageError(f"--rerun and --diagnose write workflows that must live in {name} itself.")
    source = _requirement(source) if source else installed_from()
    survey = take_survey(top, home, console)
    wishes = Wishes(sub_path, pages_repo and repository_name(pages_repo), extras["own_pages"])
    destination = choose_destination(survey, wishes)
    convention, content = resolve_convention(config, name), content_folder(top, config)
    choices = scaffold.Choices(
        name, home, source, convention, destination, content, bool(config.clickhouse.url), **extras
    )

    for line in scaffold.write_missing(scaffold.starter_files(choices, survey), top):
        console.result(line)
    for problem in (*checkup.workflow_problems(survey), *checkup.destination_problems(destination, survey)):
        console.warn(problem)
    steps = (f"{number}. {step}" for number, step in enumerate(instructions.steps_left(choices, survey), 1))
    console.result("\n".join(["", *instructions.whereabouts(choices, survey), "", "What is left:", *steps]))


@click.command()
@repo_option
@config_option
@store_option
@out_option
@strict_option
def doctor(repo: str | None, config: Path | None, store: Path, out: Path, strict: bool) -> None:
    """Check the config, the workflow, and sizes against GitHub's limits. It changes nothing."""
    from sitegen.cli.console import Console
    from sitegen.starter.checkup import problems
    from sitegen.starter.sizes import size_problems
    from sitegen.starter.survey import take_survey
    from sitegen.text import plural

    console = Console()
    top, settings, _, home = _checkout(repo, config)
    survey = take_survey(top, home, console)
    found = [*problems(survey, settings), *size_problems(store, out, home, console)]
    for problem in found:
        console.result(f"warning: {problem}\n")
    if not survey.own_workflows:
        console.result("No workflow of sitegen's is here. `sitegen init` writes one.")
    console.result(f"{plural(len(found), 'problem')} found.")
    if found and strict:
        raise SitegenError("Stopped by --strict.")


def _checkout(repo: str | None, config_path: Path | None) -> tuple[Path, "Config", str, str]:
    """Its top, its config, the repository that is reported on, and its own."""
    from sitegen.config import load_config
    from sitegen.project import repository_name
    from sitegen.starter.origins import git, repository_of_remote

    top = Path(git("rev-parse", "--show-cdup"))
    if not config_path and (top / "sitegen.yml").exists():
        config_path = top / "sitegen.yml"
    config, home = load_config(config_path), repository_of_remote()
    name = repo or config.repo or home or os.environ.get("GITHUB_REPOSITORY")
    if not name:
        raise UsageError("This folder has no git remote that names a repository. Add --repo OWNER/NAME.")
    name = repository_name(name)
    return top, config, name, home or name


def _requirement(source: str) -> str:
    from sitegen.starter.origins import without_credentials

    # A bare name would be looked up on PyPI, where `sitegen` is someone else's.
    if not re.fullmatch(r"(?:[\w+]+://|\.{0,2}/)[\w.:/@%+~#=&-]*", source):
        raise UsageError(
            f"--from takes a git URL such as git+https://HOST/OWNER/NAME@COMMIT, not {source!r}."
        )
    is_bare_git = re.match(r"(?:https?|ssh)://", source) and not source.endswith((".whl", ".zip", ".tar.gz"))
    return without_credentials(f"git+{source}" if is_bare_git else source)

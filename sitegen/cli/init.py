"""The commands that set a repository up."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sitegen.cli.console import Console
from sitegen.cli.options import (
    config_option,
    folder_name,
    out_option,
    repo_option,
    store_option,
    strict_option,
)
from sitegen.errors import SitegenError, UsageError
from sitegen.text import plural

if TYPE_CHECKING:
    from sitegen.config import Config
    from sitegen.starter.survey import Survey


@click.command()
@repo_option
@click.option(
    "--from", "source", metavar="URL", help="The git URL of sitegen, for the workflow and the action."
)
@click.option("--quarantine", is_flag=True, help="Let the workflow file and resolve issues.")
@click.option("--rerun", is_flag=True, help="Add a nightly workflow that reruns the tests that pytest skips.")
@click.option(
    "--reproduce", is_flag=True, help="Add a nightly workflow that makes the costliest flaky tests fail."
)
@click.option("--diagnose", is_flag=True, help="Add a workflow that diagnoses pull requests.")
@click.option("--sub-path", metavar="DIR", callback=folder_name, help="Publish in this folder of your site.")
@click.option("--pages-repo", metavar="OWNER/NAME", help="Publish as the site of this other repository.")
@click.option("--own-pages", is_flag=True, help="Publish as this repository's site, whatever is there now.")
@click.option("--private", is_flag=True, help="The repository is private. By default, GitHub is asked.")
def init(
    repo: str | None,
    source: str | None,
    sub_path: str | None,
    pages_repo: str | None,
    private: bool,
    **extras: bool,
) -> None:
    """Write sitegen.yml, starter content, the workflow, and a patch for your test steps.

    It keeps a site that the repository has already, and prints the steps that are left. It overwrites only its own
    workflows, to upgrade them or to add --quarantine.
    """
    from sitegen.config import resolve_convention
    from sitegen.project import repository_name
    from sitegen.starter import installed_from, instructions, scaffold
    from sitegen.starter.destination import Wishes, choose_destination
    from sitegen.starter.survey import content_folder, take_survey

    console = Console()
    top, config, name, home = _checkout(repo, None)
    if name.lower() != home.lower() and (extras["rerun"] or extras["reproduce"] or extras["diagnose"]):
        raise UsageError(
            f"--rerun, --reproduce and --diagnose write workflows that must live in {name} itself."
        )
    source = _requirement(source) if source else installed_from()
    survey = take_survey(top, home, console, is_private=private, wants_quarantine=extras["quarantine"])
    if not source and (own := survey.earlier) and not own.is_outdated and own.source.startswith("git+"):
        source = own.source
    wishes = Wishes(sub_path, pages_repo and repository_name(pages_repo), extras["own_pages"])
    destination = choose_destination(survey, wishes, may_be_public=_may_be_public(name, survey, config))
    for workflow in survey.outdated_workflows:  # what an upgrade keeps
        extras["quarantine"] |= workflow.quarantines
        extras["diagnose"] |= workflow.diagnoses
    convention, content = resolve_convention(config, name), content_folder(top, config)
    choices = scaffold.Choices(
        name,
        survey,
        source,
        convention,
        destination,
        content,
        config.project_commands,
        bool(config.clickhouse.url),
        **extras,
    )

    for line in scaffold.write_files(scaffold.starter_files(choices), survey):
        console.result(line)
    for line in scaffold.write_patch(choices.patch, top):
        console.result(line)
    for problem in (
        *instructions.workflow_problems(survey),
        *instructions.destination_problems(destination, survey),
    ):
        console.warn(problem)
    steps = (f"{number}. {step}" for number, step in enumerate(instructions.steps_left(choices), 1))
    about = *instructions.locations(choices), *instructions.cost(choices)
    console.result("\n".join(["", *about, "", "What is left:", *steps]))


def _may_be_public(name: str, survey: "Survey", config: "Config") -> bool:
    """Return whether anyone may read a report on that repository."""
    from sitegen.github.client import visibility_of

    if config.site.publish_private:
        return True
    if name.lower() == survey.home.lower():
        return not survey.is_private
    if visibility_of(name) == "private":
        raise UsageError(
            f"{name} is private, and whoever can read {survey.home} would see its issues and errors. Run this in "
            f"{name} itself. If those readers may see them, set `publish_private: true` under `site:` in sitegen.yml."
        )
    return True


@click.command()
@repo_option
@config_option
@store_option
@out_option
@strict_option
def doctor(repo: str | None, config: Path | None, store: Path, out: Path, strict: bool) -> None:
    """Check the config, the workflow, and sizes against GitHub's limits. It changes nothing."""
    from sitegen.starter.instructions import problems, size_problems, switched_off
    from sitegen.starter.survey import take_survey

    console = Console()
    top, settings, _, home = _checkout(repo, config)
    survey = take_survey(top, home, console)
    found = [*problems(survey, settings), *switched_off(survey, console), *size_problems(store, out)]
    for problem in found:
        console.result(f"warning: {problem}\n")
    if not survey.own_workflows:
        console.result("No workflow of sitegen's is here. `sitegen init` writes one.")
    console.result(f"{plural(len(found), 'problem')} found.")
    if found and strict:
        raise SitegenError("Stopped by --strict.")


def _checkout(repo: str | None, config_path: Path | None) -> tuple[Path, "Config", str, str]:
    """Return the checkout's top, its config, the repository that is reported on, and its own."""
    from sitegen.config import load_config
    from sitegen.git import git
    from sitegen.project import repository_name
    from sitegen.starter.origins import checkout_origin, origin_of

    top = Path(git("rev-parse", "--show-cdup"))
    if not config_path and (top / "sitegen.yml").exists():
        config_path = top / "sitegen.yml"
    origin = checkout_origin()
    for each in (origin, origin_of(repo or "")):
        if each and each.is_on_another_server:
            raise UsageError(
                f"This repository is on {each.host}, and sitegen's workflow is for github.com only: its actions and "
                "its Pages addresses would be wrong there. Nothing was written. On GitHub Enterprise Server, set "
                f"GITHUB_API_URL to {each.api_url}, and use `sitegen sync` and `sitegen serve`."
            )
    config, home = load_config(config_path), origin and origin.repository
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

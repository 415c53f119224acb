import re
from pathlib import Path

import click

from sitegen.cli.options import repo_option
from sitegen.errors import UsageError


@click.command()
@repo_option
@click.option("--from", "source", metavar="URL", help="The git URL that the workflow installs sitegen from.")
@click.option("--quarantine", is_flag=True, help="Let the workflow file and resolve issues.")
@click.option("--rerun", is_flag=True, help="Add a nightly workflow that reruns disabled tests with pytest.")
@click.option("--diagnose", is_flag=True, help="Add a workflow that diagnoses pull requests.")
def init(repo: str | None, source: str | None, **extras: bool) -> None:
    """Write sitegen.yml, starter content and the workflow.

    It overwrites nothing, and prints the steps that are left.
    """
    import os

    from sitegen import starter
    from sitegen.cli.console import Console
    from sitegen.config import load_config, resolve_convention
    from sitegen.project import repository_name
    from sitegen.starter.origins import git

    top, console = Path(git("rev-parse", "--show-cdup")), Console()
    config = load_config(top / "sitegen.yml" if (top / "sitegen.yml").exists() else None)
    home = starter.repository_of_remote()
    name = repo or config.repo or home or os.environ.get("GITHUB_REPOSITORY")
    if not name:
        raise UsageError("This folder has no git remote that names a repository. Add --repo OWNER/NAME.")
    name, source = repository_name(name), _requirement(source) if source else starter.installed_from()
    convention = resolve_convention(config, name)
    choices = starter.Choices(name, home or name, source, convention, bool(config.clickhouse.url), **extras)
    if not choices.is_at_home and (choices.rerun or choices.diagnose):
        raise UsageError(f"--rerun and --diagnose write workflows that must live in {name} itself.")
    for path, text in starter.starter_files(choices, top).items():
        exists = os.path.lexists(top / path)
        if not exists:
            (top / path).parent.mkdir(parents=True, exist_ok=True)
            (top / path).write_text(text, "utf-8", newline="\n")
        console.result(f"Kept your {top / path}" if exists else f"Wrote {top / path}")
    steps = (f"{number}. {step}" for number, step in enumerate(starter.steps_left(choices, top), 1))
    console.result("\n".join(["", "What is left:", *steps]))


def _requirement(source: str) -> str:
    from sitegen.starter.origins import without_credentials

    # A bare name would be looked up on PyPI, where `sitegen` is someone else's.
    if not re.fullmatch(r"(?:[\w+]+://|\.{0,2}/)[\w.:/@%+~#=&-]*", source):
        raise UsageError(
            f"--from takes a git URL such as git+https://HOST/OWNER/NAME@COMMIT, not {source!r}."
        )
    is_bare_git = re.match(r"(?:https?|ssh)://", source) and not source.endswith((".whl", ".zip", ".tar.gz"))
    return without_credentials(f"git+{source}" if is_bare_git else source)

"""What `sitegen doctor` looks for in a repository's set-up."""

from collections.abc import Iterator
from pathlib import Path

from sitegen.config import Config
from sitegen.config.generators import SPARE_CONTENT, USUAL_CONTENT, owner_of_content
from sitegen.starter.destination import Destination
from sitegen.starter.instructions import step_for_their_workflow
from sitegen.starter.scaffold import STARTER_WORDS
from sitegen.starter.survey import Survey
from sitegen.starter.workflows import OWN_WORKFLOW, WORKFLOWS, Workflow


def problems(survey: Survey, config: Config) -> Iterator[str]:
    yield from workflow_problems(survey)
    yield from _content_problems(survey.top, config)
    for workflow in survey.own_workflows:
        destination = Destination.of(workflow, survey.home)
        if destination.kind == "workflow" and (step := step_for_their_workflow(destination, survey)):
            yield f"The report is not published yet. {step}"
        yield from destination_problems(destination, survey)


def destination_problems(destination: Destination, survey: Survey) -> Iterator[str]:
    site = survey.site
    if destination.kind == "workflow" and site.obstacle:
        yield (
            f"sitegen starts your Pages workflow on the default branch every hour, but {site.obstacle}. "
            "Make sure that this publishes your site as you want it, and does nothing else."
        )
    if destination.kind == "branch" and site.is_certain and site.branch != destination.branch:
        yield (
            f"The report goes on the branch {destination.branch}, which Pages does not serve. "
            f"Delete {OWN_WORKFLOW.as_posix()}, commit that, and run `sitegen init` with a token."
        )


def workflow_problems(survey: Survey) -> Iterator[str]:
    for workflow in survey.own_workflows:
        path = workflow.path.as_posix()
        if workflow.deploys_pages and survey.site.signs:
            verb = "replaces" if survey.site.is_certain else "may replace"
            yield (
                f"{path} {verb} this repository's Pages site, of which there can be only one: "
                f"{'; '.join(survey.site.signs)}. To keep both, {_rewriting(workflow)}"
            ) + ("." if survey.site.is_certain else " with --pages-repo OWNER/NAME.")
        elif workflow.deploys_pages and "sitegen pages confirm" not in workflow.code:
            yield (
                f"{path} does not notice when Pages goes on serving an old build, and links a new issue up to "
                f"an hour late. To mend both, {_rewriting(workflow)}."
            )


def _rewriting(workflow: Workflow) -> str:
    flag = " --quarantine" if workflow.quarantines else ""
    return f"move that file out of {WORKFLOWS.as_posix()} and run `sitegen init{flag}`"


def _content_problems(top: Path, config: Config) -> Iterator[str]:
    if not (owner := owner_of_content(top)):
        return
    if config.site.content is not None and Path(config.site.content) == Path(USUAL_CONTENT):
        yield f"site.content is {USUAL_CONTENT}/, so the report publishes {owner}'s pages. Set it to {SPARE_CONTENT}."
    introduction = top / USUAL_CONTENT / "index.md"
    if introduction.is_file() and STARTER_WORDS in introduction.read_bytes():
        yield f"{USUAL_CONTENT}/index.md is sitegen's, but lies among {owner}'s pages. Move it to {SPARE_CONTENT}/."

"""What `init` and `doctor` tell the user: where the report will be, the steps that are left, and what is wrong."""

import posixpath
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

from sitegen import capacity
from sitegen.config import Config, load_config
from sitegen.config.generators import SPARE_CONTENT, USUAL_CONTENT, owner_of_content
from sitegen.errors import SitegenError
from sitegen.feedback import Feedback
from sitegen.github import Credentials, GitHub
from sitegen.github.actions import ActionsReader
from sitegen.model import Repository
from sitegen.starter.destination import Destination, exposure
from sitegen.starter.patch import PATCH, action_at
from sitegen.starter.scaffold import STARTER_WORDS, Choices, as_config
from sitegen.starter.steps import TestStep
from sitegen.starter.survey import Survey
from sitegen.starter.workflows import OWN_WORKFLOW, WORKFLOWS, Workflow, opening_in
from sitegen.text import plural

_MARGIN = " " * 6
_SOURCE_FORM = "git+https://github.com/OWNER/NAME@COMMIT"
_RUNS_A_MONTH = 124  # of a private repository's schedule, in a month of 31 days


def cost(choices: Choices) -> Iterator[str]:
    if choices.survey.is_private is None:
        yield (
            f"GitHub could not be asked whether {choices.home} is private, so it is taken to be public. If it is "
            "private, delete the files written above and run this again with --private."
        )
    if not choices.survey.is_private:
        return
    yield (
        "A private repository pays for Actions minutes, so the workflow runs every six hours, and at once when an "
        f"issue that disables a test changes. That is {_RUNS_A_MONTH} runs a month of one to three minutes: expect "
        f"{_RUNS_A_MONTH} to {_RUNS_A_MONTH * 3} minutes while the repository is quiet, and one more run for each "
        "such change."
    )
    if choices.diagnose:
        yield "Diagnosing costs a minute or two each time that a pull request's workflow ends."
    if choices.rerun and choices.rerun_job:
        yield "The nightly rerun costs as long as your disabled tests take, fifty times over."
    if choices.reproduce and choices.reproduce_jobs:
        yield "Reproducing costs each job its set-up every night, and up to 15 minutes while flakes are waiting."


def locations(choices: Choices) -> Iterator[str]:
    destination, survey = choices.destination, choices.survey
    if choices.content == SPARE_CONTENT:
        yield f"sitegen will not use {USUAL_CONTENT}/. Pages for the report go in {SPARE_CONTENT}/ (site.content)."
    elif not survey.earlier and (pages := _pages_in(survey.top / choices.content)):
        yield (
            f"{choices.content}/ has {plural(pages, 'page')}, which the report will publish. If that is not meant, "
            f"set site.content to {SPARE_CONTENT} in sitegen.yml."
        )
    if destination.kind == "none":
        yield f"{choices.home} is private, so nothing will be published. Whoever can read it gets the report with:"
        yield f"    sitegen serve --store github:{choices.home}"
        return
    if choices.is_behind_login:
        yield "Pages is private here, so only those who can read the repository will get in."
    if destination.kind == "pages":
        yield f"The report will be this repository's Pages site, at {choices.url}"
        return
    if survey.site.signs:
        yield f"This repository seems to have a site already: {'; '.join(survey.site.signs)}. It stays as it is."
    if destination.kind == "repository":
        if obstacle := survey.site.obstacle:
            yield f"To add the report there, sitegen would start its workflow every hour, but {obstacle}."
        yield f"The report will be the site of another repository, {destination.repository}, at {destination.url}"
    else:
        yield f"The report will be a folder of that site, at {destination.url}"
    if not survey.earlier:
        yield (
            "For another place, delete the files written above and run this again with --sub-path DIR or "
            "--pages-repo OWNER/NAME, or with --own-pages if nothing of yours is on this repository's Pages."
        )


def _pages_in(folder: Path) -> int:
    return sum(STARTER_WORDS not in page.read_bytes() for page in folder.rglob("*.md") if page.is_file())


def steps_left(choices: Choices) -> Iterator[str]:
    settings, survey = f"https://github.com/{choices.home}/settings", choices.survey
    for kept in survey.kept_workflows:
        if choices.quarantine and not kept.quarantines:
            yield f"--quarantine had no effect, since {kept.path} was kept. Move that file away, and run this again."
    yield from _installing_steps(choices, settings)
    if not choices.is_at_home:
        yield (
            f"If {choices.repository} is private, or to write to its issues, add a token for it as the secret "
            f"SITEGEN_TOKEN at {settings}/secrets/actions"
        )
    if choices.clickhouse:
        yield f"Add the secrets CLICKHOUSE_USER and CLICKHOUSE_PASSWORD at {settings}/secrets/actions"
    if choices.rerun:
        yield _rerun_step(choices)
    if choices.reproduce and choices.reproduce_jobs:
        yield "Check that sitegen-reproduce.yml prepares your project. It copies the start of your test jobs."
    elif choices.reproduce:
        yield "--reproduce had no effect, since it copies a job that runs your tests, and none was found."
    if choices.diagnose:
        yield "In sitegen-diagnose.yml, check the names of the workflows that it follows."
    yield from _publishing_steps(choices.destination, survey)
    if choices.commands and not load_config(survey.top / "sitegen.yml").commands:
        block = textwrap.indent(as_config(choices.commands), _MARGIN)
        yield f"For the pages to show your own test commands, add this to sitegen.yml:\n{block}"
    if choices.gates:
        yield from _gating_steps(choices)
    else:
        yield "For verdicts, have each test job upload its JUnit XML or TRX as an artifact, also when it fails."
    yield "Commit these files and push them to the default branch."


def _rerun_step(choices: Choices) -> str:
    if not choices.rerun_job:
        return (
            "--rerun had no effect, since no command that runs pytest was found. Only the pytest plugin skips tests: "
            "behind the gate they still run. If you use pytest, add it to `commands` in sitegen.yml."
        )
    return "Check that sitegen-rerun.yml installs your project, with sitegen beside pytest."


def _installing_steps(choices: Choices, settings: str) -> Iterator[str]:
    if not choices.source:
        yield (
            "Say where to install sitegen from, which this copy cannot tell: set the variable SITEGEN_FROM to "
            f"{_SOURCE_FORM} at {settings}/variables/actions"
        )
    elif "file://" in choices.source:
        yield "GitHub's runners cannot reach a file:// URL: change SITEGEN_FROM in the workflow to a hosted copy."
    for workflow in choices.survey.workflows:
        pinned = workflow.source
        if (
            choices.source
            and pinned.startswith(("git+", "${{"))
            and pinned != choices.source
            and workflow not in choices.survey.outdated_workflows
        ):
            yield f"In {workflow.path.as_posix()}, change SITEGEN_FROM to {choices.source}"


def _gating_steps(choices: Choices) -> Iterator[str]:
    """Yield what makes the test steps mute disabled tests and upload their results."""
    steps, patch = choices.survey.test_steps, choices.patch
    action = action_at(choices.source) or "OWNER/NAME/gate@COMMIT"
    if not steps:
        command = choices.commands[0].for_suite() if choices.commands else "YOUR TEST COMMAND"
        yield (
            "No workflow here has a step that is known to run tests. For verdicts, and for issues to disable "
            f"tests, run them in GitHub Actions like this:\n{_MARGIN}- uses: {action}\n{_MARGIN}  with:\n"
            f"{_MARGIN}    site: {choices.gate_site}\n{_MARGIN}    run: {command}"
        )
    if not patch:
        if waiting := [step for step in steps if not step.is_gated]:
            yield (
                f"For a patch that runs your {plural(len(waiting), 'test step')} through the gate, run this again "
                f"with `--from {_SOURCE_FORM}`. The gate is an action, so that must be a copy of sitegen's "
                "repository on github.com, with a commit or a tag."
            )
        return
    if patch.wrapped:
        yield (
            f"Run `git apply {PATCH}` at the top of the repository, and delete that file. These steps will then "
            f"mute disabled tests and upload their results:{_listed(map(_with_runners, patch.wrapped))}"
        )
    if patch.left:
        yield f"These test steps stay as they are:{_listed(f'{step.label}: {why}.' for step, why in patch.left)}"
    for workflow in {step.workflow.path: step.workflow for step in patch.wrapped}.values():
        if workflow.downloads_every_artifact:
            yield f"{workflow.path.name} downloads every artifact, and would get the gate's too. Give it a `pattern`."


def _with_runners(step: TestStep) -> str:
    runners = dict.fromkeys(command.runner for command in step.trace.commands if command.runner != "other")
    return (
        f"{step.label}: {', '.join(runners) or 'runner not recognised. If the gate finds none, add `report`'}"
    )


def _listed(lines: Iterable[str]) -> str:
    return "".join(f"\n{_MARGIN}{line}" for line in lines)


def step_for_their_workflow(destination: Destination, survey: Survey) -> str | None:
    """Return what to add to the workflow that deploys the project's site, or None if it takes the report in."""
    theirs = next((each for each in survey.workflows if each.path.name == destination.workflow), None)
    if not theirs:
        return f"SITE_WORKFLOW names {destination.workflow}, which does not exist."
    can_be_started = "workflow_dispatch" in theirs.triggers
    if destination.branch in theirs.code:
        return None if can_be_started else f"In {destination.workflow}, add the trigger `workflow_dispatch:`."

    place, folder = opening_in(theirs) or ("the step that uploads the built site", "THE_BUILT_SITE")
    trigger = "" if can_be_started else "the trigger `workflow_dispatch:`, and "
    return (
        f"In {destination.workflow}, add {trigger}this step just before {place}. From then on, sitegen starts "
        "that workflow on the default branch after each build.\n"
        "      - uses: actions/checkout@v7\n"
        "        continue-on-error: true  # your site never waits for the report\n"
        "        with:\n"
        f"          ref: {destination.branch}\n"
        f"          path: {posixpath.normpath(f'{folder}/{destination.folder}')}\n"
        "          persist-credentials: false"
    )


def _publishing_steps(destination: Destination, survey: Survey) -> Iterator[str]:
    settings = f"https://github.com/{survey.home}/settings"
    if destination.kind == "pages":
        if not survey.site.url or survey.site.is_certain:
            yield f"Switch Pages on, with GitHub Actions as its source: {settings}/pages"
    elif destination.kind == "repository":
        yield (
            f"Create the repository {destination.repository}, and add a token that may write its contents as "
            f"the secret SITEGEN_PAGES_TOKEN at {settings}/secrets/actions"
        )
        yield (
            f"Once the workflow has pushed {destination.branch} there, switch Pages on with that branch as its source: "
            f"https://github.com/{destination.repository}/settings/pages"
        )
    elif destination.kind == "branch":
        yield (
            f"The report goes on the branch {destination.branch}, which must allow forced pushes. If your site is "
            "served from another, leave Pages as it is: `sitegen doctor`, with a token, says what to change."
        )
        yield (
            f"If your own deployment empties that branch, have it keep {destination.folder}/, or the report is "
            "missing until the next build."
        )
    elif destination.kind == "workflow" and (step := step_for_their_workflow(destination, survey)):
        yield step


def problems(survey: Survey, config: Config) -> Iterator[str]:
    for workflow in survey.outdated_workflows:
        yield f"{workflow.path.as_posix()} was written for an earlier sitegen. `sitegen init` writes it anew."
    yield from workflow_problems(survey)
    yield from _content_problems(survey.top, config)
    for workflow in survey.own_workflows:
        destination = Destination.of(workflow, survey.home)
        if destination.kind == "workflow" and (step := step_for_their_workflow(destination, survey)):
            yield f"The report is not published yet. {step}"
        yield from destination_problems(destination, survey)
        is_at_home = (config.repo or survey.home).lower() == survey.home.lower()
        must_stay_private = survey.is_private and is_at_home and not config.site.publish_private
        if must_stay_private and (problem := exposure(destination, survey)):
            yield problem


def switched_off(survey: Survey, feedback: Feedback) -> Iterator[str]:
    try:
        github = GitHub(Credentials.from_environment(), feedback, max_wait_seconds=0)
        workflows = ActionsReader(github, Repository.named(survey.home)).workflows.values()
    except SitegenError:  # doctor works without a token
        return
    idle = {workflow.path for workflow in workflows if workflow.state == "disabled_inactivity"}
    for path in (workflow.path for workflow in survey.own_workflows):
        if path.as_posix() in idle:
            yield (
                f"GitHub has switched {path.name} off after 60 days without activity, so issues take no effect. The "
                f"history is safe. Switch it on at https://github.com/{survey.home}/actions/workflows/{path.name}"
            )


def size_problems(store: Path, site: Path) -> Iterator[str]:
    """Yield warnings about the size of the store and the site on this machine."""
    if (site / "disabled-tests.json").is_file():
        yield from capacity.site_warnings(
            {str(file): file.stat().st_size for file in site.rglob("*") if file.is_file()}
        )
    if store.is_file():
        yield from capacity.store_warnings(store.stat().st_size)


def destination_problems(destination: Destination, survey: Survey) -> Iterator[str]:
    site = survey.site
    if destination.kind == "workflow" and site.obstacle:
        yield (
            f"sitegen starts your Pages workflow on the default branch after each build, but {site.obstacle}. "
            "Make sure that this publishes your site as you want it, and does nothing else."
        )
    if destination.kind == "branch" and site.is_certain and site.branch != destination.branch:
        yield (
            f"The report goes on the branch {destination.branch}, which Pages does not serve. "
            f"Delete {OWN_WORKFLOW.as_posix()}, commit that, and run `sitegen init` with a token."
        )


def workflow_problems(survey: Survey) -> Iterator[str]:
    for workflow in survey.kept_workflows:
        path = workflow.path.as_posix()
        if workflow.deploys_pages and survey.site.signs:
            verb = "replaces" if survey.site.is_certain else "may replace"
            yield (
                f"{path} {verb} this repository's Pages site, of which there can be only one: "
                f"{'; '.join(survey.site.signs)}. To keep both, {_rewriting(workflow)}"
            ) + ("." if survey.site.is_certain else " with --pages-repo OWNER/NAME.")


def _rewriting(workflow: Workflow) -> str:
    flag = " --quarantine" if workflow.quarantines else ""
    return f"move that file out of {WORKFLOWS.as_posix()} and run `sitegen init{flag}`"


def _content_problems(top: Path, config: Config) -> Iterator[str]:
    if not (owner := owner_of_content(top)):
        return
    if config.site.content is not None and Path(config.site.content) == Path(USUAL_CONTENT):
        yield f"site.content is {USUAL_CONTENT}/, so the report publishes {owner}'s pages. Set it to {SPARE_CONTENT}."

"""What a checkout holds already, before anything is written to it: its workflows and its site."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from sitegen.config import Config
from sitegen.config.generators import SPARE_CONTENT, USUAL_CONTENT, owner_of_content
from sitegen.errors import UsageError
from sitegen.feedback import Feedback
from sitegen.git import git, known_to_git
from sitegen.github import Credentials, GitHub, GitHubError
from sitegen.github.actions import STORE_CACHES
from sitegen.github.client import visibility_of
from sitegen.github.issues import IssueReader
from sitegen.github.pages import last_deployer, pages_settings, served_at
from sitegen.model import USUAL_TRUNKS
from sitegen.resources import AGE_FILE
from sitegen.runners import ProjectCommand
from sitegen.starter.steps import TestStep, find_test_steps, project_commands
from sitegen.starter.workflows import WORKFLOWS, Workflow, obstacles, own_workflow, workflows_in

PAGES_BRANCH = "gh-pages"

_SITE_FOLDERS = (".", "docs", "doc", "docs/source", "doc/source", "site", "website", "www", "book")
# Pages itself reads these. Another generator's config says nothing of where its site is hosted.
_PAGES_SETTINGS = ("CNAME", ".nojekyll", "_config.yml")
_BRANCH_INPUTS = {
    "peaceiris/actions-gh-pages": "publish_branch",
    "github-pages-deploy-action": "branch",
    "ghaction-github-pages": "target_branch",
}


@dataclass
class ExistingSite:
    """The site that a repository has already. It has room for one, and a deployment replaces all of it."""

    signs: list[str] = field(default_factory=list)  # none: there is no site
    is_certain: bool = False  # something else than sitegen publishes it
    url: str | None = None
    was_asked: bool = False  # GitHub has told its settings
    is_restricted: bool = False  # only those who can read the repository get in
    # How it is published, where that is known:
    workflow: Workflow | None = None
    branch: str | None = None  # never the default one
    root: str = ""  # the folder of that branch which is served
    trunks: tuple[str, ...] = USUAL_TRUNKS  # the default branch is one of these

    @property
    def obstacle(self) -> str | None:
        """Return what speaks against starting its workflow every hour."""
        if self.workflow and (reason := next(obstacles(self.workflow, self.trunks), None)):
            return f"{self.workflow.path.name} {reason}"
        return None


def find_site(
    top: Path, home: str, workflows: list[Workflow], own: Workflow | None, feedback: Feedback
) -> ExistingSite:
    """Return what the checkout and GitHub tell of a site. `own` is the workflow that an earlier `init` wrote."""
    site = ExistingSite()
    if default := git("symbolic-ref", "--short", "refs/remotes/origin/HEAD"):
        site.trunks = (default.removeprefix("origin/"),)
    for workflow in (each for each in workflows if not each.is_ours):
        if workflow.deploys_pages:
            site.signs.append(f"{workflow.path.as_posix()} deploys to Pages")
            site.workflow, site.is_certain = site.workflow or workflow, True
        elif workflow.pushes_site:
            site.branch = _branch_of(workflow)
            site.signs.append(f"{workflow.path.as_posix()} publishes to the branch {site.branch}")
    if git("for-each-ref", f"refs/heads/{PAGES_BRANCH}", f"refs/remotes/*/{PAGES_BRANCH}"):
        site.signs.append(f"there is a branch {PAGES_BRANCH}")
        site.branch = site.branch or PAGES_BRANCH
    # A workflow may keep its pages on that branch, but the branch is not what is served.
    if site.workflow or site.branch in site.trunks:
        site.branch = None

    for folder in _SITE_FOLDERS:
        for name in _PAGES_SETTINGS:
            if (top / folder / name).is_file() and not (top / folder / AGE_FILE).exists():
                site.signs.append(f"{Path(folder, name).as_posix()} is a setting of Pages")
    _add_pages_settings(site, home, own, feedback)
    return site


def _branch_of(workflow: Workflow) -> str:
    names = ((workflow.inputs_of(action) or {}).get(key) for action, key in _BRANCH_INPUTS.items())
    return next((str(name) for name in names if name and "$" not in str(name)), PAGES_BRANCH)


def _add_pages_settings(site: ExistingSite, home: str, own: Workflow | None, feedback: Feedback) -> None:
    """Correct `site` by its settings on GitHub, which have the last word on how it is published."""
    try:
        github = GitHub(Credentials.from_environment(), feedback, max_wait_seconds=0)
        repository = IssueReader(github, home).repository
        settings = pages_settings(github, repository)
        deployer = settings and last_deployer(github, repository)
    except (UsageError, GitHubError) as error:
        reason = str(error).partition(". ")[0].rstrip(".")
        feedback.note(f"GitHub could not be asked whether {home} has a Pages site. {reason}.")
        return
    site.was_asked = True
    if repository.default_branch:
        site.trunks = (repository.default_branch,)
    if not settings:
        return
    site.url, site.is_restricted = settings.html_url, not settings.public
    if settings.build_type != "workflow" and settings.source:
        branch = settings.source.branch
        site.signs.append(f"Pages serves the branch {branch}")
        site.workflow, site.is_certain = None, True
        site.branch = branch if branch != repository.default_branch else None
        site.root = settings.source.path.strip("/")
        return
    site.branch = None
    if not site.workflow:
        served = served_at(site.url.rstrip("/") + "/") if site.url else "no answer"
        if served == "another site":
            site.signs.append(f"{site.url} serves a site")
            site.is_certain = True
        elif (
            served != "the report" and deployer and not (own and deployer.is_called(own.path.name, own.name))
        ):
            site.signs.append(f"{deployer.file} has deployed to Pages")
            site.is_certain = True
        elif served == "no answer" and not (own and own.deploys_pages):
            site.signs.append("Pages is switched on")


@dataclass(frozen=True)
class Survey:
    top: Path
    home: str  # the repository that the workflows run in
    workflows: list[Workflow]
    site: ExistingSite
    earlier: Workflow | None  # what an earlier `init` wrote
    is_private: bool | None  # None: GitHub could not be asked
    wants_quarantine: bool

    @cached_property
    def test_steps(self) -> list[TestStep]:
        return find_test_steps(self.top, self._paths, self.workflows)

    @cached_property
    def commands(self) -> list[ProjectCommand]:
        return project_commands(self.top, self._paths, self.test_steps)

    @cached_property
    def _paths(self) -> set[str]:
        return known_to_git(self.top)

    @property
    def own_workflows(self) -> list[Workflow]:
        return [workflow for workflow in self.workflows if workflow.is_ours]

    @property
    def kept_workflows(self) -> list[Workflow]:
        """Return those of our workflows that `init` does not write anew."""
        return [workflow for workflow in self.own_workflows if workflow not in self.outdated_workflows]

    @property
    def outdated_workflows(self) -> list[Workflow]:
        """Return those that `init` wrote, and that are for an earlier release or lack a step that is now wanted."""
        earlier = self.earlier
        lacks_a_step = self.wants_quarantine and earlier and earlier.source and not earlier.quarantines
        return [each for each in self.workflows if each.is_outdated or (lacks_a_step and each is earlier)]

    @property
    def has_old_store(self) -> bool:
        """Return whether a workflow here has ever kept the store in the Actions cache."""
        if any(STORE_CACHES in workflow.code for workflow in self.workflows):
            return True
        return bool(git("log", "-1", "--format=%H", "-S", STORE_CACHES, "--", f":/{WORKFLOWS.as_posix()}"))


def take_survey(
    top: Path, home: str, feedback: Feedback, *, is_private: bool = False, wants_quarantine: bool = False
) -> Survey:
    """Return what the checkout holds. `is_private` says that the user has called it private."""
    workflows = workflows_in(top)
    own = own_workflow(workflows)
    site = find_site(top, home, workflows, own, feedback)
    visibility = "private" if is_private else visibility_of(home)
    is_closed = None if visibility == "unknown" else visibility != "public"
    return Survey(top, home, workflows, site, own, is_closed, wants_quarantine)


def content_folder(top: Path, config: Config) -> str:
    """Return the folder for the project's own pages. One that was there before sitegen is someone else's."""
    if config.site.content is not None:
        return config.site.content
    is_older = (top / USUAL_CONTENT).exists() and not (top / "sitegen.yml").exists()
    return SPARE_CONTENT if is_older or owner_of_content(top) else USUAL_CONTENT

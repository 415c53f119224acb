"""What a checkout holds already, before anything is written to it."""

from dataclasses import dataclass
from pathlib import Path

from sitegen.config import Config
from sitegen.config.generators import SPARE_CONTENT, USUAL_CONTENT, owner_of_content
from sitegen.feedback import Feedback
from sitegen.starter.existing_site import ExistingSite, find_site
from sitegen.starter.workflows import Workflow, own_workflow, workflows_in


@dataclass(frozen=True)
class Survey:
    top: Path
    home: str  # the repository that the workflows run in
    workflows: list[Workflow]
    site: ExistingSite
    earlier: Workflow | None  # what an earlier `init` wrote

    @property
    def own_workflows(self) -> list[Workflow]:
        return [workflow for workflow in self.workflows if workflow.is_ours]


def take_survey(top: Path, home: str, feedback: Feedback) -> Survey:
    workflows = workflows_in(top)
    own = own_workflow(workflows)
    site = find_site(top, home, workflows, bool(own and own.deploys_pages), feedback)
    return Survey(top, home, workflows, site, own)


def content_folder(top: Path, config: Config) -> str:
    """The folder for the project's own pages. One that was there before sitegen is someone else's."""
    if config.site.content is not None:
        return config.site.content
    is_older = (top / USUAL_CONTENT).exists() and not (top / "sitegen.yml").exists()
    return SPARE_CONTENT if is_older or owner_of_content(top) else USUAL_CONTENT

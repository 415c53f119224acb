"""What the commands that render a site share."""

from pathlib import Path

from sitegen.cli.console import append_to
from sitegen.cli.project import Project
from sitegen.errors import UsageError
from sitegen.render import Site, drafting, job_summary


def build_site(project: Project, out: Path, base_url: str | None) -> None:
    report, console, published = project.report(), project.console, project.store.published()
    if report.snapshot.repository.private and not project.config.site.publish_private:
        raise UsageError(
            f"{report.snapshot.repository.name} is private, but a GitHub Pages site is usually public. If the "
            "site's readers may see its issues and errors, set `publish_private: true` under `site:` in "
            "sitegen.yml. To look at it alone, use `sitegen serve`."
        )
    site = Site(report, project.content_folder, base_url, published)
    with drafting(out, console) as draft:
        landmarks = site.render(draft, console)
        news = {url: landmark for url, landmark in landmarks.items() if published.get(url) != landmark}
        console.check_warnings()
        # So that no URL is ever up that the store does not know.
        written = draft.publish(first=lambda: project.store.save_published(news))
    if warning := written.warning():
        console.alarm(warning)
    console.result(f"Built {out / 'index.html'}: {report.in_numbers}.")
    append_to("GITHUB_STEP_SUMMARY", job_summary(report, base_url))


def build_preview(project: Project, out: Path, address: str) -> None:
    """The store does not remember a preview's URLs."""
    site = Site(project.report(), project.content_folder, address, project.store.published())
    with drafting(out, project.console) as draft:
        site.render(draft, project.console)
        project.console.check_warnings()
        draft.publish()

"""The whole site, file by file."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sitegen.render.api import api_files
from sitegen.render.content import load_content
from sitegen.render.output import File, Written, write_site
from sitegen.render.pages import Pages
from sitegen.render.templating import Templates
from sitegen.report import Report
from sitegen.resources import CONTENT, TEMPLATES


@dataclass(frozen=True)
class Customisation:
    """What a project brings to its site besides data."""

    content: Path
    base_url: str | None = None  # ends in a slash


def render_site(report: Report, own: Customisation, out: Path) -> Written:
    return write_site(out, _files(report, own))


def _files(report: Report, own: Customisation) -> Iterator[File]:
    content = load_content(CONTENT, own.content)
    repository = report.snapshot.repository
    templates = Templates(
        None,
        report=report,
        repository=repository,
        content=content,
        base_url=own.base_url,
        site_title=report.config.site.title or repository.name or "Test health",
    )
    yield ".nojekyll", ""
    for asset in sorted((TEMPLATES / "assets").iterdir()):
        yield f"assets/{asset.name}", asset.read_bytes()
    yield from ((path, file.read_bytes()) for path, file in content.images.items())
    yield from api_files(report)
    yield from Pages(report, templates, content)

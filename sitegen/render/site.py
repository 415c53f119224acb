"""The whole site, file by file."""

from collections.abc import Iterator
from datetime import date
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from markupsafe import Markup

from sitegen.feedback import Feedback
from sitegen.model import Landmark, iso
from sitegen.render import exports
from sitegen.render.api import api_files
from sitegen.render.content import load_content
from sitegen.render.output import Draft, File
from sitegen.render.pages import Pages
from sitegen.render.templating import Templates
from sitegen.report import Report
from sitegen.resources import CONTENT, TEMPLATES
from sitegen.text import day, digest

OWN_TEMPLATES = "templates"  # both under the project's content folder
OWN_STYLESHEET = "custom.css"


class Site:
    def __init__(
        self, report: Report, own: Path, base_url: str | None, published: dict[str, Landmark]
    ) -> None:
        """`own` is the project's content folder. `base_url` ends in a slash."""
        self._report, self._base_url = report, base_url
        self._content = load_content(CONTENT, own)
        self._title = report.config.site.title or report.snapshot.repository.name or "Test health"
        self._assets = {file.name: file.read_bytes() for file in sorted((TEMPLATES / "assets").iterdir())}
        if (own / OWN_STYLESHEET).is_file():
            self._assets[OWN_STYLESHEET] = (own / OWN_STYLESHEET).read_bytes()
        self._templates = Templates(
            own / OWN_TEMPLATES,
            base_url,
            report=report,
            repository=report.snapshot.repository,
            content=self._content,
            site_title=self._title,
            data_age=_age_tag(report.data_as_of.date()),
            # Pages lets browsers keep a file for ten minutes; the query keeps old styles off new pages.
            assets={
                name: f"assets/{name}?{digest(data.hex(), length=8)}" for name, data in self._assets.items()
            },
        )
        self._pages = Pages(report, self._templates, self._content, published)

    def render(self, draft: Draft, feedback: Feedback) -> dict[str, Landmark]:
        """Returns what the store should remember of each URL."""
        report, pages = self._report, self._pages
        draft.add([self._fixed_files, partial(api_files, report), self._exports, *pages.current(self._title)])
        draft.add([*pages.retired(draft), self._signposts])
        for note in self._content.unused_notes(report.tests, report.causes):
            feedback.warn(f"The note {note.path} names a test or signature that has no page.")
        return pages.landmarks

    def _fixed_files(self) -> Iterator[File]:
        yield ".nojekyll", ""
        yield "assets/age.js", f'window.sitegenDataAsOf = "{iso(self._report.data_as_of)}";\n'
        yield from ((f"assets/{name}", data) for name, data in self._assets.items())
        yield from ((path, file.read_bytes()) for path, file in self._content.images.items())

    def _exports(self) -> Iterator[File]:
        yield "assets/index.js", exports.search_index(self._report, self._pages.tests)
        yield "tests.csv", exports.spreadsheet(self._pages.tests, self._base_url or "")

    def _signposts(self) -> Iterator[File]:
        # This page is served at any depth, so its links start from the host.
        root = urlsplit(self._base_url).path if self._base_url else "./"
        yield "404.html", self._templates.render("404.html", url="404.html", root=root)
        if self._base_url:
            yield "sitemap.xml", exports.sitemap(self._pages.listed, self._base_url)


def _age_tag(as_of: date) -> Markup:
    """Pages hold only the day, and age.js the time, so that an hourly build leaves most of them as they are."""
    return Markup(f'<time data-as-of datetime="{as_of}">{day(as_of)}</time>')

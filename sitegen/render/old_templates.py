"""A project's templates that were written for sitegen 0.1, which had no `page` and no `site`."""

from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import jinja2
from jinja2 import nodes
from msgspec import structs

from sitegen.render.views import View
from sitegen.render.views.plain import Layout
from sitegen.report import Report
from sitegen.report.evidence import TestEvidence

# These were the inner workings of 0.1's own templates, and have no counterpart.
_GONE = frozenset(
    {"dossier", "rows", "pager", "overview", "work", "work_rows", "kinds", "ticket", "moments", "platforms"}
)


def site_values(layout: Layout, report: Report) -> dict[str, Any]:
    snapshot = SimpleNamespace(diagnoses=report.diagnoses, **structs.asdict(report.freshness))
    return {
        "site_title": layout.title,
        "base_url": layout.base_url,
        "assets": layout.assets,
        "data_age": layout.data_age,
        "repository": report.repository,
        "content": SimpleNamespace(navigation=layout.pages, guides=layout.guides),
        "report": SimpleNamespace(
            config=report.config,
            now=report.now,
            data_as_of=report.data_as_of,
            is_stale=layout.is_stale,
            repository=report.repository,
            tests=report.catalogue.tests,
            findings=report.advice.findings,
            snapshot=snapshot,
        ),
    }


def page_values(view: View) -> dict[str, Any]:
    """What the page is about, under the name that it had."""
    values = {
        name: getattr(view, name)
        for name in ("title", "target", "document", "owner", "cause", "diagnosis")
        if hasattr(view, name)
    }
    if isinstance(seen := getattr(view, "evidence", None), TestEvidence):
        values["test"] = _Test(seen)
    return values


class _Test:
    """A test had its verdict and its history on it."""

    def __init__(self, seen: TestEvidence) -> None:
        self._seen = seen

    def __getattr__(self, name: str) -> Any:
        return getattr(self._seen.test if hasattr(self._seen.test, name) else self._seen, name)


def unusable(folder: Path, environment: jinja2.Environment) -> Iterator[tuple[str, str]]:
    """Each template that needs something which is gone, and the name of that."""
    for file in sorted(folder.rglob("*.html")):
        try:
            tree = environment.parse(file.read_text("utf-8-sig"))
        except (jinja2.TemplateSyntaxError, UnicodeDecodeError, RecursionError, OSError):
            continue  # rendering it reports that
        names = list(tree.find_all(nodes.Name))
        used = {each.name for each in names if each.ctx == "load"} - {
            each.name for each in names if each.ctx != "load"
        }
        macros = {each.name for each in tree.find_all(nodes.Macro)}
        imported = (each.names for each in tree.find_all(nodes.FromImport))
        used -= macros | {name if isinstance(name, str) else name[1] for names in imported for name in names}
        if gone := _GONE & (used | macros & {"work_rows"}):
            yield file.relative_to(folder).as_posix(), min(gone)

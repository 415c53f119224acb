"""Made-up CI histories, imported as real JUnit reports, and what sitegen then says of each test."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import quoteattr

from benchmarks.inputs import NOW, Quiet
from sitegen import pipeline
from sitegen.collect.files import Importer, Origin
from sitegen.config import Config
from sitegen.project import Project
from sitegen.store import open_store


class Case(NamedTuple):
    node: str  # tests/test_a.py::test_b
    error: str = ""  # empty: it passed
    seconds: float | None = None
    skipped: bool = False


def commit(number: int) -> str:
    return f"{number:07}".ljust(40, "f")


def number_of(sha: str) -> int:
    return int(sha[:7])


def origin(number: int, job: str = "test", hours_apart: float = 4) -> Origin:
    """One run for each commit."""
    at = NOW - timedelta(days=170) + timedelta(hours=hours_apart * number)
    return Origin(commit=commit(number), job=job, run=str(number), at=at)


def junit(cases: Iterable[Case]) -> str:
    elements = []
    for node, error, seconds, skipped in cases:
        path, bracket, parameters = node.partition("[")
        file, *classes, name = path.split("::")
        suite = ".".join([file.removesuffix(".py").replace("/", "."), *classes])
        time = "" if seconds is None else f' time="{seconds:.3f}"'
        inner = f"<failure message={quoteattr(error)}/>" if error else "<skipped/>" * skipped
        named = f"classname={quoteattr(suite)} name={quoteattr(name + bracket + parameters)}"
        elements.append(f"<testcase {named}{time}>{inner}</testcase>")
    return f'<testsuite name="pytest" tests="{len(elements)}">{"".join(elements)}</testsuite>'


def described(jobs: Iterable[tuple[Origin, Iterable[Case] | str]]) -> list[dict]:
    """The rows of tests.json."""
    with imported(jobs) as project:
        return pipeline.describe_tests(project)


@contextmanager
def imported(jobs: Iterable[tuple[Origin, Iterable[Case] | str]]) -> Iterator[Project]:
    """Each job comes with its cases, or with a whole report."""
    with tempfile.TemporaryDirectory() as folder, open_store(Path(folder, "store.db")) as store:
        project = Project(store, Config(repo="acme/widgets"), Path(folder), Quiet(), NOW)
        importer, report = Importer(project.context, project.repository), Path(folder, "report.xml")
        with store.transaction():
            for job, cases in jobs:
                report.write_text(cases if isinstance(cases, str) else junit(cases))
                importer.add([report], job)
        yield project


def clues_of(rows: Iterable[dict], kind: str) -> dict[str, dict]:
    """By the test's name."""
    return {row["name"]: clue for row in rows for clue in row["clues"] if clue["kind"] == kind}

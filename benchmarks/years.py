"""Three years with bad days and ever-changing test names: do sizes level off? `python -m benchmarks.years`."""

import random
import tempfile
import time
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from benchmarks.histories import Case, commit, junit
from benchmarks.inputs import NOW, Quiet
from sitegen import pipeline
from sitegen.collect.files import Importer, Origin
from sitegen.config import Config
from sitegen.config.schema import HistorySettings
from sitegen.project import Project
from sitegen.store import open_store


class Sizes(NamedTuple):
    day: int
    store_bytes: int
    files: int
    site_bytes: int
    build_seconds: float


def simulate(folder: Path, days: int, retention: int, tests: int, runs_a_day: int) -> Iterator[Sizes]:
    """Once in each period of retention, a bad day fails a quarter of the tests. The site is built six times in each.

    One test in 200 has a new name on every run, and some of those fail. As many others are flaky.
    """
    dice = random.Random(1)
    config = Config(repo="acme/widgets", history=HistorySettings(retention_days=retention))
    steady = [f"tests/test_{n // 100}.py::test_{n}" for n in range(tests)]
    site, report = folder / "site", folder / "report.xml"

    def cases(day: int, run: int) -> Iterator[Case]:
        is_bad = day % retention == retention // 3 and run == 0
        for n, node in enumerate(steady):
            if is_bad and n % 4 == day // retention % 4:
                yield Case(node, "ConnectionError: the registry is down")
            else:
                yield Case(node, "TimeoutError: no lease" * (n % 200 == 0 and dice.random() < 0.03))
        for _ in range(tests // 200):
            name = f"tests/test_objects.py::test_repr[<Cart at {dice.getrandbits(44):#x}>]"
            yield Case(name, "KeyError: 'sku'" * (dice.random() < 0.02))

    for day in range(1, days + 1):
        now = NOW + timedelta(days=day)
        with open_store(folder / "store.db") as store:
            project = Project(store, config, folder, Quiet(), now)
            importer = Importer(project.context, project.repository)
            for run in range(runs_a_day):
                number = day * runs_a_day + run
                report.write_text(junit(cases(day, run)))
                at = now - timedelta(hours=runs_a_day - run)
                importer.add([report], Origin(commit(number), job="test", run=str(number), at=at))
            project.context.prune(by_todays_imports=True)
            if day % (retention // 6) == 0:
                start = time.perf_counter()
                pipeline.build(project, site, None)
                seconds = time.perf_counter() - start
                sizes = [file.stat().st_size for file in site.rglob("*") if file.is_file()]
                yield Sizes(day, store.path.stat().st_size, len(sizes), sum(sizes), seconds)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for sizes in simulate(Path(folder), days=1080, retention=180, tests=12_000, runs_a_day=2):
            if sizes.day % 180 == 0:
                print(
                    f"day {sizes.day}: store {sizes.store_bytes / 2**20:.0f} MB, {sizes.files:,} files, "
                    f"site {sizes.site_bytes / 2**20:.0f} MB, build {sizes.build_seconds:.1f} s",
                    flush=True,
                )


if __name__ == "__main__":
    main()

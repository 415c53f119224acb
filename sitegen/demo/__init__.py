"""A made-up project. Its source, issues and reports are written as files, and read like anyone else's."""

import json
from dataclasses import replace
from pathlib import Path

from sitegen.collect.context import Context
from sitegen.collect.files import Importer, Origin
from sitegen.collect.reproductions import save_reproductions
from sitegen.demo.checkout import write_checkout
from sitegen.demo.script import FOLDER, load_script
from sitegen.demo.simulation import nightly_run, pull_request, simulate_ci, simulate_outage, write_issues
from sitegen.model import NO_REPOSITORY, PullRequest
from sitegen.runners.names import TOP

__all__ = ["FOLDER", "import_demo"]


def import_demo(context: Context, checkout: Path, scratch: Path) -> PullRequest:
    """Write the project's checkout, import its history, and return a pull request to diagnose."""
    script = load_script(context.now)
    write_checkout(script, checkout)
    importer = Importer(context, NO_REPOSITORY)
    dump, report = scratch / "issues.json", scratch / "junit.xml"
    dump.write_text(json.dumps(write_issues(script)), "utf-8")
    with context.store.transaction():
        importer.add([dump], Origin())
        for origin, xml in (*simulate_ci(script), *simulate_outage(script)):
            report.write_text(xml, "utf-8")
            importer.add([report], replace(origin, root=origin.root or TOP))
        with (FOLDER / "reproductions.jsonl").open("rb") as file:
            save_reproductions(file, context, *nightly_run(script))
        context.store.issues_as_of.set(context.now)  # as after a sync
    return pull_request(script)

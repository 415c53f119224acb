from pathlib import Path

import click

from sitegen.cli.options import out_option


@click.command()
@out_option
def demo(out: Path) -> None:
    """Build the site of a made-up project, offline."""
    import tempfile

    from sitegen.cli.console import Console
    from sitegen.cli.project import Project
    from sitegen.cli.rendering import build_site
    from sitegen.cli.values import current_time
    from sitegen.config import load_config
    from sitegen.demo import FOLDER, import_demo
    from sitegen.report.diagnosis import diagnose
    from sitegen.store import open_store

    console, config = Console(), load_config(FOLDER / "sitegen.yml")
    with tempfile.TemporaryDirectory() as scratch, open_store(Path(scratch, "store.db")) as store:
        project = Project(store, config, FOLDER, console, current_time(), None)
        pull = import_demo(project.context, Path(scratch))
        store.save_diagnosis(diagnose(pull, project.report()))
        build_site(project, out, None)
    console.result(f"Open {(out / 'index.html').resolve().as_uri()}")

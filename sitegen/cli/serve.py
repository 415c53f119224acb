from pathlib import Path
from typing import Any

import click

from sitegen.cli.options import project_options, source_option


@click.command()
@click.option(
    "--port", default=8000, type=click.IntRange(0, 65535), show_default=True, metavar="N", help="0 takes any."
)
@source_option
@project_options
def serve(port: int, source: Path | None, **options: Any) -> None:
    """Preview the site, rebuilding it when files change.

    It shows what the store holds, on 127.0.0.1, and leaves site/ alone.
    """
    import tempfile

    from sitegen.cli.build import require_store
    from sitegen.cli.console import Console, print_error
    from sitegen.cli.project import open_project
    from sitegen.cli.rendering import build_preview
    from sitegen.config.loading import DEFAULT_PATH
    from sitegen.errors import SitegenError
    from sitegen.render.preview import changes, serving
    from sitegen.resources import CONTENT, TEMPLATES

    def build() -> Path:
        with open_project(**options) as project:
            project.source_folder = source or project.source_folder
            build_preview(project, Path(out), address)
            return project.content_folder

    require_store(options["store"])
    with tempfile.TemporaryDirectory() as out, serving(Path(out), port) as address:
        watched = [build(), CONTENT, TEMPLATES, options["config"] or DEFAULT_PATH, options["store"]]
        console, changed = Console(), changes(watched)
        console.result(f"Serving at {address}  (Ctrl-C stops it)")
        for _ in changed:
            try:
                watched[0] = build()
                console.note("Rebuilt. Reload the page.")
            except SitegenError as error:  # the last good site stays up while it is mended
                print_error(str(error))

"""The command line. Each command imports its work only when it runs, so that --help is instant."""

import atexit
import gc
import sys
from typing import Any

import click

from sitegen.cli.acting import diagnose, link, quarantine
from sitegen.cli.console import print_error
from sitegen.cli.init import doctor, init
from sitegen.cli.local import explain, gate, show
from sitegen.cli.reproduce import perturb, prove, reproduce
from sitegen.cli.site import build, demo, import_, serve, sync
from sitegen.cli.skips import skips
from sitegen.cli.workflow import pages, store
from sitegen.errors import SitegenError


class _Commands(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        # Escape what the console's encoding lacks, as Python already does on stderr.
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        return super().main(*args, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order that a newcomer needs them

    def invoke(self, ctx: click.Context) -> object:
        # A report is millions of objects that live to the end. Looking through them again and again is waste.
        gc.set_threshold(100_000, 50, 100)
        atexit.register(gc.freeze)
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            failure = SitegenError(f"{place}{error.strerror or error}.")
        except UnicodeEncodeError as error:  # the system hands over such names and arguments as they are
            near = error.object[max(error.start - 30, 0) : error.end + 30]
            failure = SitegenError(f"A file name or an argument is not valid UTF-8: {near}")
        except SitegenError as error:
            failure = error

        print_error(str(failure))
        raise click.exceptions.Exit(failure.exit_code)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="sitegen-disabled-tests", prog_name="sitegen")
def main() -> None:
    """Make a static site about a repository's disabled and flaky tests.

    Try `sitegen serve` in your checkout, or `sitegen demo`.
    """


for _command in (
    demo,
    skips,
    init,
    doctor,
    build,
    serve,
    sync,
    import_,
    show,
    explain,
    reproduce,
    prove,
    perturb,
    gate,
    link,
    quarantine,
    diagnose,
    store,
    pages,
):
    main.add_command(_command)

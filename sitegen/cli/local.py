"""The commands about one test or one run of the tests."""

import io
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, cast

import click

from sitegen.cli.console import Console, append_to
from sitegen.cli.options import (
    config_option,
    json_option,
    project_options,
    tests_of,
    timeout_option,
)
from sitegen.errors import SitegenError, UnreadableError, UsageError
from sitegen.text import decoded_blocks

if TYPE_CHECKING:
    from sitegen.signatures import Analyser
    from sitegen.signatures.explanation import Explanation


@click.command()
@click.argument("test")
@click.option(
    "--site", metavar="URL_OR_DIR", help="Read a published site, or a built one, and not the store."
)
@json_option
@project_options
def show(test: str, site: str | None, as_json: bool, **options: Any) -> None:
    """Print a test's status, error, clues, cost, owners and commands.

    TEST is its name as a runner or an issue writes it, or its issue as '#123'. With --site it needs no store,
    and a token only for github:OWNER/NAME.
    """
    from sitegen.client.show import in_words, the_one
    from sitegen.client.site import Site, known_tests
    from sitegen.fetching import repository_at

    published = Site(site) if site and not repository_at(site) else None
    document = tests_of(site, options)
    tests = known_tests(document.tests)
    found, console = the_one(test, tests, document.repo), Console()
    if as_json:
        console.json(document.tests[tests.index(found)])
    else:
        console.result(in_words(found, published))


@click.command()
@click.argument("file", type=click.File("rb"), required=False)
@click.option(
    "--test", default="", metavar="NAME", help="The test that failed, as a runner or an issue names it."
)
@click.option(
    "--batch", is_flag=True, help="Read JSON lines {id, text, test}; write {id, signature, headline}."
)
@json_option
@config_option
def explain(file: IO[bytes] | None, test: str, batch: bool, as_json: bool, config: Path | None) -> None:
    """Print a failure's or a log's root error and signature, and why.

    FILE may also be a JUnit or TRX report, or - for standard input.
    """
    from sitegen.config import load_config
    from sitegen.signatures import Analyser

    if file is None and not batch:
        raise click.UsageError("Name a FILE, or - for standard input.")
    file = file or sys.stdin.buffer
    console, analyser = Console(), Analyser(load_config(config).signatures)
    if batch:
        for row in _explain_rows(file, analyser):
            console.json(row)
        return
    explanation = _explain_file(file, analyser, test)
    if as_json:
        console.json(explanation.as_json())
    else:
        console.result(explanation.in_words())


def _explain_file(file: IO[bytes], analyser: "Analyser", test: str) -> "Explanation":
    from sitegen.collect.reports import read_junit
    from sitegen.collect.xml_reports import is_xml
    from sitegen.signatures.explanation import explain_report, explain_text

    name, reader = getattr(file, "name", "The input"), io.BufferedReader(cast(io.RawIOBase, file))
    if not is_xml(reader.peek()):
        explanation, lack = explain_text(decoded_blocks(reader), analyser, test), "is empty"
    else:
        try:
            results = read_junit(reader).results
        except UnreadableError as error:
            raise SitegenError(f"Cannot read {name}: {error}.") from None
        explanation = explain_report(results, analyser, test)
        lack = f"holds no failure of {test or 'any test'}"
    if explanation is None:
        raise SitegenError(f"{name} {lack}: there is nothing to explain.")
    return explanation


def _explain_rows(file: IO[bytes], analyser: "Analyser") -> Iterator[dict[str, object]]:

    from sitegen.signatures.values import redact_output

    for number, line in enumerate(file, 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
            name, text, test = row["id"], row["text"], row.get("test") or ""
        except (ValueError, KeyError, TypeError, RecursionError):
            text = test = None
        if not isinstance(text, str) or not isinstance(test, str):
            raise SitegenError(f'Line {number} is not a JSON object with "id" and "text".')
        signature = analyser.analyse(redact_output(text), test).signatures[0]
        yield {"id": name, "signature": signature.id, "headline": signature.headline}


@click.command(context_settings={"allow_interspersed_args": False})
@click.option(
    "--site",
    required=True,
    metavar="URL_OR_DIR",
    help="The published site, a built one, or github:OWNER/NAME.",
)
@click.option(
    "--report",
    "patterns",
    multiple=True,
    metavar="GLOB",
    help="Reports that the command writes, to put the muted failures back in. Quote it. May be repeated.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write JUnit reports of the run into this folder.",
)
@timeout_option("Stop a disabled test that runs for longer.")
@click.option(
    "--platform",
    "platforms",
    multiple=True,
    metavar="NAME",
    help="The platform that this run is on. May be repeated.  [default: the operating system]",
)
@click.option("--root", metavar="DIR", help="The folder of the repository that the runner runs in.")
@click.argument("command", nargs=-1, required=True, metavar="-- COMMAND...")
def gate(
    site: str,
    patterns: tuple[str, ...],
    out: Path | None,
    timeout: float,
    platforms: tuple[str, ...],
    root: str | None,
    command: tuple[str, ...],
) -> None:
    """Run your tests with the disabled ones muted, and exit with the command's own code.

    It needs no config or store, and a token only for github:OWNER/NAME.
    """
    from sitegen.client.site import Site
    from sitegen.collect.reports import checked_root
    from sitegen.core.jobs import operating_system, platforms_in
    from sitegen.gate.gate import Gate, Options
    from sitegen.gate.messages import for_summary, for_terminal
    from sitegen.redaction import redact

    if "--" in command and command[0].endswith((".xml", ".trx", ".json")):
        raise UsageError("The shell has expanded the pattern after --report. Put it in quotes.")
    published, console = Site(site), Console()
    here = platforms_in(platforms or [operating_system()])
    folder = None if root is None else checked_root(root, "--root")
    result = Gate(command, Options(published, here, folder, patterns, out, timeout), console).run()
    if paragraphs := for_terminal(result, published):
        console.note("\n" + "\n\n".join(paragraphs))
        try:
            append_to("GITHUB_STEP_SUMMARY", redact("\n\n".join(for_summary(result, published))) + "\n")
        except OSError as error:  # which must not change the outcome
            console.warn(f"Cannot write the job's summary: {error.strerror}.")
    raise click.exceptions.Exit(result.exit_code)

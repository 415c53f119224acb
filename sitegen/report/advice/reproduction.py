"""The command that a person can paste to see a test fail, the one that proves a fix, and leads for `reproduce`."""

import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

import msgspec

from sitegen.config import Convention
from sitegen.core.disabled import Proof
from sitegen.core.tests import SUITE_SETUP
from sitegen.luck import passes_needed
from sitegen.model import Cases, Job
from sitegen.redaction import MARK
from sitegen.report.advice.clues.clue import name_of
from sitegen.report.catalogue import Catalogue, Test
from sitegen.report.evidence import Evidence, Failure, TestEvidence
from sitegen.runners import Command, pytorch
from sitegen.runners.addresses import address_of
from sitegen.runners.placing import files_of

_RUNS_KEPT, _TESTS_KEPT = 3, 20
_SEED = re.compile(r"(\S+)=(\S+)")
_CHANGE_OF_FOLDER = re.compile(r"^(?:cd (?:[^\s']|'[^']*')+ && )?")


def trial(evidence: TestEvidence, catalogue: Catalogue) -> Proof:
    label = (
        label_of(evidence.test)
        if _command(evidence.test, catalogue) and not evidence.test.likely_path
        else None
    )
    command = shlex.join(["sitegen", "prove", label]) if label else None
    condition = evidence.reproduction and evidence.reproduction.condition
    runs = passes_needed(evidence.rate)
    return Proof(evidence.rate, runs, command, msgspec.json.encode(condition).decode() if condition else None)


def untried() -> Proof:
    """Return the proof for a test of which nothing is known."""
    return Proof(None, passes_needed(None), None, None)


def label_of(test: Test) -> str | None:
    """Return the name to give `reproduce`: the test's own or, if that is redacted, its function's."""
    name = next((name for name in (test.name, *test.id.wider_names) if MARK not in name), "")
    if not name or name.startswith("-"):
        return None
    return address_of(test.spelling._replace(id=test.runner.renamed(test.id, name)))


class FailedRun(NamedTuple):
    """What `reproduce` can set again of a run in which a test failed."""

    seeds: dict[str, str]
    after: list[str]  # the tests just before it, in their order


def failed_runs(
    evidence: Evidence, catalogue: Catalogue, cases: Callable[[Job], Iterable[Cases]]
) -> dict[Test, list[FailedRun]]:
    """Return each test's latest failures, the newest first. Each job's reports are read once."""
    latest = {test: seen.own_failures[: -_RUNS_KEPT - 1 : -1] for test, seen in evidence.by_test.items()}
    wanted: dict[Job, list[Failure]] = defaultdict(list)
    for failures in latest.values():
        for failure in failures:
            wanted[failure.job].append(failure)

    @cache
    def label(result_id: int) -> str:
        return name_of(catalogue.known.spellings[catalogue.known.of_result[result_id]])

    after: dict[Failure, list[str]] = {}
    for job, failures in wanted.items():
        for _, test_ids, _ in cases(job):
            first_at = dict(zip(reversed(test_ids), reversed(range(len(test_ids))), strict=True))
            for failure in failures:
                if failure not in after and (end := first_at.get(failure.result_id)) is not None:
                    after[failure] = list(map(label, test_ids[max(end - _TESTS_KEPT, 0) : end]))
    return {
        test: [FailedRun(dict(_SEED.findall(each.seeds)), after.get(each, [])) for each in failures]
        for test, failures in latest.items()
        if failures
    }


def reproduction(
    evidence: TestEvidence, catalogue: Catalogue, convention: Convention, *, is_being_filed: bool = False
) -> Command | None:
    """Return the repro command from CI or a maintainer or, failing that, one that runs the test alone."""
    test = evidence.test
    # An issue that sitegen filed only quotes the command below, as it was that day.
    is_own = any(issue.is_own and issue.parsed.body.repro == evidence.repro for issue in test.issues)
    command = _command(test, catalogue)
    if not command or (evidence.repro and (evidence.repro_in_ci or not is_own)):
        return Command(evidence.repro) if evidence.repro else None
    text, doubt = command
    if test.likely_path:
        doubt = "its file is taken from the other tests of its class"
    doubt = ", and ".join(filter(None, (test.file_doubt, doubt)))
    text = with_variables(text, evidence, convention, runs_any=is_being_filed)
    return Command(_in_its_projects(text, evidence), doubt)


class NoCommand(NamedTuple):
    """Why a test has no command."""

    reason: str  # it follows "because"
    search: str = ""  # a command that looks for the test's file


def why_no_command(test: Test, catalogue: Catalogue) -> NoCommand:
    """Return the reason, for a test that `reproduction` has no command for."""
    checkout, name = catalogue.known.checkout, test.id.function.name
    if MARK in name:
        return NoCommand("its name is redacted")
    if not test.runner.programs and not test.runner.language:
        return NoCommand("sitegen does not know how its runner selects one test")
    if test.path:
        return NoCommand("sitegen cannot tell how to select it with its runner")
    reason = "nothing names its file, and sitegen has no checkout to look in"
    if checkout.paths:
        several = len(files_of(test.spelling, test.runner, checkout)) > 1
        reason = (
            "several files of the checkout may hold it" if several else "it was not found in the checkout"
        )
    return NoCommand(reason, _search(test, catalogue.convention))


def _search(test: Test, convention: Convention) -> str:
    """Return a command that lists where the source declares the test or its class."""
    name, suite = test.id.function.name, test.id.suite
    if not test.id.place.is_import_path:
        return (
            ""
            if test.id.is_whole_suite or name == SUITE_SETUP
            else shlex.join(["git", "grep", "-nF", "-e", name])
        )
    words = [f"class {suite.partition('.')[0]}"] if suite else []
    if convention.pytorch_runner:
        words, name = list(map(pytorch.source_class, words)), pytorch.source_function(name)
    if name.isidentifier():
        words.append(f"def {name}")
    options = [part for word in words for part in ("-e", word)]
    return shlex.join(["git", "grep", "-nwF", *options, "--", "*.py"]) if options else ""


def with_variables(
    command: str, evidence: TestEvidence, convention: Convention, *, runs_any: bool = False
) -> str:
    """Return the command with the environment variables it needs. With `runs_any`, the plugin skips nothing."""
    if not evidence.test.runner.has_plugin:
        return command
    return _CHANGE_OF_FOLDER.sub(lambda start: start[0] + _variables(evidence, convention, runs_any), command)


def _command(test: Test, catalogue: Catalogue) -> Command | None:
    """Return a command that runs the test alone, or its whole function if its name is redacted."""
    spelling, runner, checkout = test.spelling, test.runner, catalogue.known.checkout
    spelling = spelling._replace(path=spelling.path or test.likely_path)
    if MARK not in test.name:
        return runner.command(spelling, checkout, catalogue.commands)
    if not (wider := next((name for name in test.id.wider_names if MARK not in name), "")):
        return None
    command = runner.command(
        spelling._replace(id=runner.renamed(test.id, wider)), checkout, catalogue.commands
    )
    return Command(command.text, "it runs the test with each of its parameters") if command else None


def _in_its_projects(command: str, evidence: TestEvidence) -> str:
    projects = evidence.history.failed_projects
    return " ".join([command, *(shlex.quote(f"--project={name}") for name in projects)])


def _variables(evidence: TestEvidence, convention: Convention, runs_any: bool) -> str:
    """Return the variables of the platform where the test fails, and the one that runs it though it is disabled."""
    variables = []
    if evidence.seen_on and all(name in convention.platform_variables for name in evidence.seen_on):
        variables.append(convention.platform_variables[evidence.seen_on[0]])
    numbers = sorted({disable.issue.number for disable in evidence.test.in_effect})
    if (numbers or runs_any) and not convention.pytorch_runner:  # which skips only in CI
        variables.append(f"REENABLED_ISSUES={'all' if runs_any else ','.join(map(str, numbers))}")
    return "".join(f"{variable} " for variable in variables)

"""What, besides its failing tests, may have made a run red or cut it short."""

import os
import re
from collections.abc import Iterator, Sequence

from sitegen import runners
from sitegen.client.reports import Report
from sitegen.client.running import Ending
from sitegen.client.scripts import Scripts
from sitegen.client.whereabouts import Whereabouts
from sitegen.runners import TestKey
from sitegen.runners.endings import COVERAGE_GATE, Mishap, Run, Sign
from sitegen.text import listing, quotable

_OPTIONS_IN_THE_ENVIRONMENT = ("PYTEST_ADDOPTS", "GOFLAGS", "MAVEN_ARGS")
_FAILED_WORKSPACE = re.compile(r"npm (?:error|ERR!) +(?:workspace|in workspace:) (\S+)")


def find_mishaps(
    command: Sequence[str], ending: Ending, reports: Sequence[Report], where: Whereabouts
) -> Iterator[str]:
    suites = [each for report in reports for each in report.suites if each.keys]
    # A report may have been renamed out of recognition. Then its tests' names tell.
    writers = list(dict.fromkeys(runners.runner_of(TestKey(*each.keys[0])) for each in suites))
    texts = [
        "\n".join(detail.failures)
        for each in suites
        for detail in each.suite.details.values()
        if detail.failures
    ]
    if writers and ending.code not in {runner.exit_code(len(texts)) for runner in writers}:
        usual = writers[0].exit_code(len(texts))
        yield f"The command exited with {ending.code}. If only tests had failed, that would be {usual}."

    output = ending.output
    options = [f"{name}= {os.environ[name]}" for name in _OPTIONS_IN_THE_ENVIRONMENT if name in os.environ]
    scripts = Scripts(command, output, where.read("package.json"))
    text = "\n".join([output, *(report.text for report in reports)])
    run = Run("; ".join([*options, *scripts.texts, " ".join(command)]), text, texts, where.read)
    signs = [sign for runner in writers for sign in runner.mishaps(run)]
    signs += scripts.left_undone()
    signs += _in_workspaces(output, reports)
    if "overage" in output and (missed := re.search(COVERAGE_GATE, output)):
        signs.append(Sign(Mishap.OUTSIDE_TESTS, missed[0]))
    for mishap, evidence, remedy in {sign.mishap: sign for sign in reversed(signs)}.values():
        yield f"{mishap.value}: `{quotable(evidence, 150)}`. {remedy}".strip()


def _in_workspaces(output: str, reports: Sequence[Report]) -> Iterator[Sign]:
    """A workspace that fails before its tests begin writes no report."""
    failed = sorted(set(_FAILED_WORKSPACE.findall(output)))
    if len(failed) > sum(any(report.failures("")) for report in reports):
        yield Sign(
            Mishap.OUTSIDE_TESTS, f"{listing(failed)} failed", "At least one of them reported no failed test."
        )
    if "ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL" in output:
        yield Sign(Mishap.STOPPED, "pnpm --recursive", "Put a gate around each package's tests.")

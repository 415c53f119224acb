"""What, besides its failing tests, may have made a run red or cut it short."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from sitegen import runners
from sitegen.client.reports import Report
from sitegen.client.running import Ending
from sitegen.client.whereabouts import Whereabouts
from sitegen.runners import Runner, TestKey
from sitegen.runners.endings import COVERAGE_GATE, Mishap, Run, Sign
from sitegen.text import quotable

_OPTIONS_IN_THE_ENVIRONMENT = ("PYTEST_ADDOPTS", "GOFLAGS", "MAVEN_ARGS")
_PROGRAMS = "|".join(runner.programs for runner in runners.RUNNERS if runner.programs)
_A_RUNNER = rf"(?<![\w.-])(?:{_PROGRAMS}|(?:npm|yarn|pnpm) (?:run )?test)(?![\w./@-])"
_NOT_A_RUN = re.compile(r"\s*(?:cd|cp|cat|echo|export|mkdir|rm|exit)\b|.* (?:install|add)\b")
_ECHOED_SCRIPT = re.compile(r"^[>$] (\S.*)", re.MULTILINE)  # by npm, pnpm and yarn, before they run it
_ECHO_LINES = 10


def find_mishaps(
    command: Sequence[str], ending: Ending, reports: Sequence[Report], where: Whereabouts
) -> Iterator[str]:
    suites = [each for report in reports for each in report.suites if each.keys]
    writers = list(dict.fromkeys(_writer(each.runner, TestKey(*each.keys[0])) for each in suites))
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
    echoed = _ECHOED_SCRIPT.findall("\n".join(output.split("\n", _ECHO_LINES)[:_ECHO_LINES]))
    scripts = [*filter(re.compile(_A_RUNNER).search, echoed), *_shell_scripts(command)]
    text = "\n".join([output, *(report.text for report in reports)])
    run = Run("; ".join([*options, *scripts, " ".join(command)]), text, texts, where.read)
    signs = [sign for runner in writers for sign in runner.mishaps(run)]
    signs += filter(None, map(_after_the_tests, scripts))
    if "overage" in output and (missed := re.search(COVERAGE_GATE, output)):
        signs.append(Sign(Mishap.OUTSIDE_TESTS, missed[0]))
    for mishap, evidence, remedy in {sign.mishap: sign for sign in reversed(signs)}.values():
        yield f"{mishap.value}: `{quotable(evidence, 150)}`. {remedy}".strip()


def _writer(recognised: Runner, first: TestKey) -> Runner:
    """A report may have been renamed out of recognition. Then its tests' names tell."""
    return recognised if recognised.id else runners.runner_of(first)


def _shell_scripts(command: Sequence[str]) -> Iterator[str]:
    for flag, word in pairwise(command):
        if re.fullmatch(r"-\w*c", flag) and " " in word:
            yield word


def _after_the_tests(script: str) -> Sign | None:
    """With `&&`, the rest never ran. With `;`, the exit code is not the runner's."""
    bare = re.sub(r"""'[^']*'|"[^"]*"|\\\n""", " ", script).strip().rstrip(";")
    *earlier, last = re.split(r"&&|\|\||[;\n]", bare)
    if any(
        re.search(_A_RUNNER, part) and not _NOT_A_RUN.match(part) for part in earlier
    ) and not last.strip().startswith("exit"):
        return Sign(Mishap.STOPPED, last, "Put the gate around the tests alone.")
    return None

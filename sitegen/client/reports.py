"""The reports that one run wrote, and the cases in them that left it red."""

import glob
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from sitegen import runners
from sitegen.collect.junit.elements import SuiteReader
from sitegen.collect.junit.go_events import go_suites, is_go_events
from sitegen.collect.junit.naming import NamedSuite, name_tests
from sitegen.errors import UnreadableError
from sitegen.grammar import SUITE_SETUP
from sitegen.runners import TestKey
from sitegen.runners.base import Repeats


class Failure(NamedTuple):
    test: TestKey
    report: Path
    shares_its_name: bool  # with other cases, which the report cannot tell from it
    has_failing_subtests: bool = False


class Report(NamedTuple):
    path: Path
    text: str
    suites: Sequence[NamedSuite]

    def failures(self, command: str) -> Iterator[Failure]:
        """A test that passed on a retry is none. One that was repeated on purpose, and failed once, is."""
        for suite, runner, keys in self.suites:
            if suite.own.failures:
                yield Failure(TestKey(suite.name, SUITE_SETUP), self.path, False)
            failing = {
                n: each for n, each in suite.details.items() if each.failures and not each.passed_in_the_end
            }
            counts = Counter(keys) if failing else Counter()
            last = {key: position for position, key in enumerate(keys)} if failing else {}
            parents = {name for position in failing for name in runner.parents(keys[position][1])}
            for position, detail in failing.items():
                key = TestKey(*keys[position])
                is_a_row = counts[key] > 1 and runners.runner_of(key).repeats(key.name) is Repeats.ROWS
                was_retried = (
                    runner.retries_are_cases(command) and last[key] not in suite.details and not is_a_row
                )
                is_an_echo = key.name in parents and not any(map(runner.has_own_error, detail.failures))
                if not (was_retried or is_an_echo):
                    yield Failure(key, self.path, is_a_row, key.name in parents)


class Written(NamedTuple):
    reports: list[Report]
    problems: list[str]
    left_over: int  # files that an earlier run wrote, beside those of this one


class ReportWatch:
    """Made before the run. A file is this run's if it is new or has changed since, whatever the clocks say."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._patterns = patterns
        self._before = {path: _state(path) for pattern in patterns for path in _files(pattern)}

    def written(self) -> Written:
        reports: dict[Path, Report] = {}
        problems, left_over = [], 0
        for pattern in self._patterns:
            files = _files(pattern)
            fresh = [path for path in files if _state(path) != self._before.get(path)]
            if not files:
                problems.append(f"The run wrote no report at {pattern}.")
            elif not fresh:
                problems.append(f"The report at {pattern} is left over from an earlier run.")
            else:
                left_over += len(files) - len(fresh)
            for path in fresh:
                try:
                    reports[path.resolve()] = _read(path)
                except (UnreadableError, OSError) as error:
                    problems.append(f"The report {path} cannot be used: {error}.")
        return Written(list(reports.values()), problems, left_over)


def _files(pattern: str) -> list[Path]:
    """A folder stands for the XML in it."""
    if Path(pattern).exists():
        paths = [Path(pattern)]
    else:
        found = glob.glob(pattern, recursive=True)  # noqa: PTH207 - Path.glob takes no absolute pattern
        paths = [Path(each) for each in found]
    return sorted({file for path in paths for file in (path.rglob("*.xml") if path.is_dir() else [path])})


def _state(path: Path) -> tuple[int, ...] | None:
    """None: it is a link that leads nowhere."""
    if not path.exists():
        return None
    facts = path.stat()
    return facts.st_mtime_ns, facts.st_size, facts.st_ino


def _read(path: Path) -> Report:
    content = path.read_bytes()
    file = io.BytesIO(content)
    suites = go_suites(file) if is_go_events(content[:4096]) else SuiteReader().read(file)
    # On the JVM each class has a report, also one that only holds nested classes.
    if not any(suite.tests or suite.own.failures for suite in suites) and not path.name.startswith("TEST-"):
        raise UnreadableError("it holds no test")
    return Report(path, content.decode(errors="replace"), name_tests(suites))

"""Test runners: one module for each, which knows its reports, logs, names, files and commands.

A new runner is a subclass of `Runner` in a module of its own, and one more entry in RUNNERS.
"""

from sitegen.runners.base import Command, FailingTest, Runner, SuiteHeader, Surroundings
from sitegen.runners.checkout import Checkout
from sitegen.runners.generic import Generic
from sitegen.runners.go import Go
from sitegen.runners.gtest import GoogleTest
from sitegen.runners.javascript import JavaScript
from sitegen.runners.jest import Jest
from sitegen.runners.jvm import Gradle, Jvm, Maven
from sitegen.runners.mocha import Mocha
from sitegen.runners.names import Spelling, TestKey, TestName
from sitegen.runners.node import NodeTest
from sitegen.runners.placing import as_written, files_of, placed
from sitegen.runners.playwright import Playwright
from sitegen.runners.python import Python, module_of
from sitegen.runners.rust import Cargo, Nextest
from sitegen.runners.vitest import Vitest

__all__ = ["Checkout", "Command", "Runner", "Spelling", "TestKey", "TestName"]

GENERIC = Generic()
# The first to recognise a report, a line or a name has it.
RUNNERS: tuple[Runner, ...] = (
    Python(), Jest(), Vitest(), Playwright(), Mocha(), Nextest(), Cargo(), GoogleTest(), Maven(),
    Gradle(), NodeTest(), Go(), Jvm(), JavaScript(), GENERIC,
)  # fmt: skip
LOG_WORDS = tuple(dict.fromkeys(word for runner in RUNNERS for word in runner.log_words))

_BY_ID = {runner.id: runner for runner in RUNNERS}
_NO_CHECKOUT, _NO_SURROUNDINGS = Checkout(), Surroundings()


def named(runner_id: str) -> Runner:
    return _BY_ID.get(runner_id, GENERIC)


def writer_of(suite: SuiteHeader) -> Runner:
    return next((runner for runner in RUNNERS if runner.wrote(suite)), GENERIC)


def runner_of(key: TestKey) -> Runner:
    if key.runner:
        return named(key.runner)
    return next((runner for runner in RUNNERS if runner.claims(key)), GENERIC)


def failing_test(line: str, around: Surroundings = _NO_SURROUNDINGS) -> FailingTest | None:
    return next(filter(None, (runner.failing_test(line, around) for runner in RUNNERS)), None)


def spelling_of(key: TestKey, checkout: Checkout = _NO_CHECKOUT) -> Spelling:
    runner = runner_of(key)
    return placed(as_written(key, runner), runner, checkout)


def unplaced(key: TestKey) -> Spelling:
    """All that a report alone says of a test. The gate and the site can both work that out."""
    runner = runner_of(key)
    return runner.in_known_file(as_written(key, runner))


def possible_files(key: TestKey, checkout: Checkout) -> list[str]:
    runner = runner_of(key)
    return files_of(as_written(key, runner), runner, checkout)


def possible_roots(key: TestKey, checkout: Checkout) -> set[str]:
    """The folders in which its runner can have found this test."""
    runner = runner_of(key)
    test = as_written(key, runner)
    return {runner.root_of(test, path, checkout) for path in files_of(test, runner, checkout)}


def readers_of(path: str) -> list[Runner]:
    """The runners that find tests, or the names of packages, in a file."""
    return [runner for runner in RUNNERS if runner.sources and runner.sources.search(path)]


def spelled(key: TestKey) -> str:
    """A name that people can paste into a runner or an issue."""
    module = module_of(key.file)
    if key.file.endswith(".py") and key.suite.startswith(module):
        return "::".join([key.file, *filter(None, key.suite.removeprefix(module).split(".")), key.name])
    name, place = key.name, key.suite
    if named(key.runner).language == JavaScript.language:
        test = as_written(key, named(key.runner))
        name, place = (
            test.name.name,
            test.name.group if key.runner == NodeTest.id else test.file or test.suite,
        )
    return f"{name} ({place})" if place else name

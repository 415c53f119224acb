"""Test runners: one module for each, which knows its reports, logs, names, files and commands.

A new runner is a subclass of `Runner` in a module of its own, and one more entry in RUNNERS.
"""

from sitegen.core.tests import Selector, TestId
from sitegen.runners.base import FailingTest, Runner, SuiteHeader, Surroundings
from sitegen.runners.checkout import Checkout, joined
from sitegen.runners.commands import Command, ProjectCommand
from sitegen.runners.dotnet import Dotnet
from sitegen.runners.generic import Generic
from sitegen.runners.go import Go
from sitegen.runners.gtest import GoogleTest
from sitegen.runners.javascript import JavaScript
from sitegen.runners.jest import Jest
from sitegen.runners.jvm import Gradle, Jvm, Maven
from sitegen.runners.mocha import Mocha
from sitegen.runners.names import SourceTest, Spelling, TestKey
from sitegen.runners.node import NodeTest
from sitegen.runners.placing import as_written, files_of, in_file, placed
from sitegen.runners.playwright import Playwright
from sitegen.runners.python import Python
from sitegen.runners.rust import Cargo, Nextest
from sitegen.runners.vitest import Vitest

__all__ = ["Checkout", "Command", "ProjectCommand", "Runner", "Spelling", "TestKey"]

GENERIC = Generic()
# The first to recognise a report, a line or a name has it.
RUNNERS: tuple[Runner, ...] = (
    Python(), Jest(), Vitest(), Playwright(), Mocha(), Nextest(), Cargo(), GoogleTest(), Dotnet(), Maven(),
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
    test = placed(as_written(key, runner), runner, checkout)
    if key.runner or key.file or test.path or not checkout.paths:
        return test
    # Its name alone has chosen the runner, and the checkout knows better. Swift has `test_x` too.
    if (
        runner.id == Python.id
        and key.suite
        and not test.id.place.module
        and not files_of(test, runner, checkout)
    ):
        other = placed(as_written(key, GENERIC), GENERIC, checkout)
        return other if other.path else test
    return test


def spellings_in_source(test: SourceTest, checkout: Checkout) -> list[Spelling]:
    """Return the ways in which a report may spell a test of the source, the likeliest first."""
    choices = [named(test.runner)]
    if test.runner == JavaScript.language:
        choices = _javascript_runners_of(test.path, checkout)
    return [
        in_file(as_written(key, runner), test.path, runner, checkout)
        for runner in choices
        for key in runner.keys_in_source(test, checkout)
    ]


def _javascript_runners_of(path: str, checkout: Checkout) -> list[Runner]:
    """Return them all, but first those that the nearest package.json names."""
    every = [runner for runner in RUNNERS if isinstance(runner, JavaScript) and runner.id]
    used: list[Runner] = []
    while not used and (folder := checkout.nearest(path, "package.json")) is not None:
        used = [each for each in every if each.is_used_in(joined(folder, "package.json"), checkout)]
        path = folder
    used.sort(key=lambda runner: runner.id == Playwright.id)  # whose tests usually import it
    return list(dict.fromkeys([*used, *every]))


def unplaced(key: TestKey) -> Spelling:
    """Return all that a report alone says of a test."""
    return as_written(key, runner_of(key))


def forms_of(key: TestKey, test: TestId) -> list[TestId]:
    """Return a placed test and, if a checkout changed its place, the same as its report has it.

    The site or the gate may lack the checkout, so each offers both.
    """
    written = unplaced(key).id.place
    place = test.place._replace(module=written.module, root=written.root or test.place.root)
    return [test, test._replace(place=place)] if written.module and place != test.place else [test]


def selector_of(test: Spelling, *, is_exact: bool = False) -> Selector:
    return named(test.runner).selector(test.id, is_exact=is_exact)


def possible_files(key: TestKey, checkout: Checkout) -> list[str]:
    runner = runner_of(key)
    return files_of(as_written(key, runner), runner, checkout)


def possible_roots(key: TestKey, checkout: Checkout) -> set[str]:
    """Return the folders in which the test's runner can have found it."""
    runner = runner_of(key)
    test = as_written(key, runner)
    files = files_of(test, runner, checkout)
    roots = {runner.root_of(test, path, checkout) for path in files}
    if roots == {""} and not test.root:  # a file at the top hides those of the same path in other folders
        for twin in checkout.ending_in(files[0]):
            root = twin.removesuffix(files[0]).rstrip("/")
            if root and files_of(test._replace(root=root), runner, checkout) == [twin]:
                roots.add(root)
    return roots


def readers_of(path: str) -> list[Runner]:
    """Return the runners that find tests, or the names of packages, in this file."""
    return [runner for runner in RUNNERS if runner.sources and runner.sources.search(path)]


def spelled(key: TestKey) -> str:
    """Return a name that people can paste into a runner or an issue."""
    return named(Python.id if key.file.endswith(".py") else key.runner).key_label(key)

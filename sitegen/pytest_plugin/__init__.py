"""Skips or mutes what a site's disabled-tests.json lists. Every pytest run loads this, so it imports little."""

from __future__ import annotations  # an old pytest lacks the types

import pytest

# Installing sitegen does not choose the project's pytest, so this file must load under any.
_IS_SUPPORTED = hasattr(pytest, "version_tuple")  # which came with 7.0
_MODES = ("skip", "mute")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("disabled-tests", "skipping tests that an issue disables")
    group.addoption(
        "--disabled-tests",
        metavar="URL_OR_PATH",
        help="Skip the tests in this disabled-tests.json, or in the list of github:OWNER/NAME.",
    )
    group.addoption(
        "--disabled-tests-platform",
        action="append",
        default=[],
        metavar="NAME",
        help="A platform that this run is on, besides its operating system. May be repeated.",
    )
    group.addoption(
        "--disabled-tests-rerun",
        type=int,
        metavar="N",
        help="Run only the disabled tests, N times each. Their failures do not fail the run.",
    )
    group.addoption(
        "--disabled-tests-mode",
        choices=_MODES,
        help="skip (the default), or mute: run the disabled tests and record their failures, but stay green.",
    )
    group.addoption(
        "--disabled-tests-budget",
        type=float,
        default=300,
        metavar="SECONDS",
        help="The time for proving the fixes that a pull request claims. By default 300.",
    )
    parser.addini("disabled_tests_mode", "The default for --disabled-tests-mode.", default="skip")
    parser.addini("disabled_tests", "The default for --disabled-tests.")
    parser.addini(
        "disabled_tests_platform", "Further platforms, as for --disabled-tests-platform.", type="args"
    )


def pytest_configure(config: pytest.Config) -> None:
    given, reruns = config.getoption("disabled_tests"), config.getoption("disabled_tests_rerun")
    source = config.getini("disabled_tests") if given is None else given
    if not _IS_SUPPORTED:
        if source or reruns is not None:
            config.pluginmanager.register(_TooOld())
        return
    if reruns is not None and (reruns < 1 or not source):
        raise pytest.UsageError(
            "--disabled-tests-rerun takes a number from 1 up, and needs --disabled-tests."
        )
    mode = config.getoption("disabled_tests_mode") or config.getini("disabled_tests_mode")
    if mode not in _MODES:
        raise pytest.UsageError(f"disabled_tests_mode is skip or mute, not {mode!r}.")
    if source:
        from sitegen.core.disabled import LIST_PATH
        from sitegen.fetching import is_local, repository_at
        from sitegen.pytest_plugin.session import register

        if repository := repository_at(source):
            source = f"github:{repository}/{LIST_PATH}"
        elif is_local(source):
            folder = config.rootpath if given is None else config.invocation_params.dir
            source = str(folder / source)
        register(config, source, reruns, mode, config.getoption("disabled_tests_budget"))


class _TooOld:
    """Warns that pytest is too old. The options stay valid, so one command line serves a matrix of versions."""

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        warning = f"this is pytest {pytest.__version__}, and the list needs 7.0. No test counts as disabled."
        terminalreporter.write_line(f"warning: disabled tests: {warning}", yellow=True)

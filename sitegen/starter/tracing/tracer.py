"""Following a script to its test runners, and keeping the launchers, variables and flags met on the way."""

import json
import posixpath
import re
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from sitegen.runners.checkout import is_inside, joined
from sitegen.runners.commands import Program, ProjectCommand
from sitegen.starter.tracing import tasks
from sitegen.starter.tracing.programs import SYNTAXES, invocation
from sitegen.starter.tracing.shell import (
    commands_in,
    expanded,
    is_foreign,
    split_variables,
    unquoted,
    without_foreign,
)

_MAX_DEPTH = 8
_MAX_SCRIPTS = 500
_MAX_FILE_BYTES = 1 << 20

# These start another program, somewhere among their arguments.
_LAUNCHERS = {
    "uv", "uvx", "poetry", "pdm", "pipenv", "pipx", "pixi", "hatch", "conda", "micromamba", "python", "coverage",
    "npm", "npx", "pnpm", "yarn", "bun", "bunx", "corepack", "bundle", "env", "cross-env", "dotenv", "xvfb-run",
    "timeout", "c8", "nyc",
}  # fmt: skip
_COVERAGE_TOOLS = ("c8", "nyc")  # one test would miss their thresholds
_NAMES_A_PACKAGE = ("--with", "--group", "--extra", "--from", "--package", "--spec")
_INSTALLS = ("install", "i", "add", "remove", "uninstall", "update", "show", "sync", "create")
_SHELLS = ("bash", "sh", "zsh", "source", ".")
# Runners for which sitegen builds no commands, and tools whose tasks it does not read.
_OTHER_RUNNERS = ("rspec", "phpunit", "pest", "ava", "tap", "jasmine", "karma", "nose2", "bats")
_OTHER_TOOLS = (
    "just", "task", "rake", "rails", "invoke", "inv", "poe", "composer", "dotnet", "swift", "bazel", "bazelisk",
    "mix", "sbt", "deno", "flutter", "dart", "zig", "meson", "ng", "nx", "cabal", "stack", "mise",
)  # fmt: skip
_PACKAGE_MANAGERS = {
    "npm": "npx",
    "pnpm": "pnpm exec",
    "yarn": "yarn",
    "bun": "bunx",
}  # and how each runs a binary
_FOR_EVERY_PACKAGE = ("turbo", "lerna")
_SCRIPT_LISTS = ("npm-run-all", "npm-run-all2", "run-s", "run-p")
_FOLDER_OPTIONS = ("-C", "--directory", "--prefix", "--cwd", "--dir")
_WORKSPACE_OPTIONS = ("-w", "--workspace", "workspace", "-F", "--filter", "--scope")
_ALL_WORKSPACES = ("-r", "--recursive", "-ws", "--workspaces", "workspaces")

_IS_THE_TESTS = re.compile(r"(?:run[-_]?)?tests?(?:\.\w+)?")
_SPEAKS_OF_TESTS = re.compile(r"(?!.*(?:install|setup|build|deps))(?:.*[-_:])?(?:tests?|spec)(?:[-_:].*)?")
_PUBLISHES = re.compile(
    r"(?:[\w:-]*:)?(?:publish|deploy|upload|push)(?:[A-Z]\w*|:[\w-]+)?|release:perform|semantic-release"
)
_GIVEN = "--given-to-the-task"


@dataclass
class Trace:
    commands: list[ProjectCommand] = field(default_factory=list)  # one for each start of a runner
    publishes: bool = False


class _Scope(NamedTuple):
    folder: str
    variables: Mapping[str, str]  # with their quotes
    launcher: tuple[str, ...] = ()  # the words before the program
    package_manager: str = ""  # whose script this is, with its packages' binaries on PATH
    depth: int = 0

    def with_variables(self, assigned: Mapping[str, str]) -> "_Scope":
        return self._replace(variables={**self.variables, **assigned})


class _Run(NamedTuple):
    command: ProjectCommand
    names_tests: bool = False


def trace(script: str, top: Path, paths: Collection[str], folder: str, env: Mapping[str, str]) -> Trace:
    """Return what the script does when it runs in that folder. `paths` are the repository's files."""
    tracer = _Tracer(top, paths)
    variables = {name: shlex.quote(value) for name, value in env.items()}
    commands = [run.command for run in tracer.script(script, _Scope(folder, variables))]
    return Trace(commands, tracer.publishes)


class _Tracer:
    def __init__(self, top: Path, paths: Collection[str]) -> None:
        self._top, self._paths = top, paths
        self._scripts = 0
        self.publishes = False

    def script(self, script: str, scope: _Scope) -> list[_Run]:
        self._scripts += 1
        if scope.depth > _MAX_DEPTH or self._scripts > _MAX_SCRIPTS:
            return []
        scope, runs = scope._replace(depth=scope.depth + 1), []
        outer: list[_Scope] = []
        unexported: dict[str, str] = {}
        conditions = 0
        for written in commands_in(script):
            assigned, words = split_variables(written[1:] if written[0] == "export" else written)
            if written[0] in ("if", "fi"):
                conditions += 1 if written[0] == "if" else -1
            elif written[0] in ("(", "pushd"):
                outer.append(scope)
                scope = self._moved(scope, written[1:])
            elif written[0] in (")", "popd"):
                scope = outer.pop() if outer else scope
            elif words := expanded(words, {**scope.variables, **unexported}):
                runs += self._statement(words, scope.with_variables(assigned))
                scope = self._moved(scope, words[1:] if words[0] == "cd" else [])
            elif conditions:  # whether this assignment is made cannot be told
                continue
            elif written[0] == "export":
                scope = scope.with_variables(assigned)
            else:
                unexported |= assigned
        return runs

    def _statement(self, words: list[str], scope: _Scope) -> list[_Run]:
        if words[0] in ("echo", "printf", "cd"):
            return []
        self.publishes |= any(_PUBLISHES.fullmatch(word) for word in words)
        return self._command(words, scope)

    def _command(self, words: list[str], scope: _Scope) -> list[_Run]:
        name = _name_of(words[0])
        if is_foreign(words[0]):  # as in `$VENV/bin/pytest` and `$PYTHON -m pytest`
            name = "python" if words[1:2] == ["-m"] else name
            words = [name, *words[1:]]
        if is_foreign(name) or not name:
            return []
        if name == "gotestsum":
            return self._command(["go", "test", *(_split_at_dashes(words)[1] or ["./..."])], scope)
        if name in SYNTAXES:
            found = invocation(name, words, partial(self._is_path, scope.folder))
            return (
                [_Run(_pasteable(found.runner, found.words, found.suite, scope), found.names_tests)]
                if found
                else []
            )
        if name in _OTHER_RUNNERS:
            return [_unknown(words, scope)]
        if (runs := self._task(name, words, scope)) is not None:
            return runs
        if name in _LAUNCHERS and (start := _launched(words)):
            launcher = () if name in _COVERAGE_TOOLS else words[:start]
            return self._command(words[start:], scope._replace(launcher=(*scope.launcher, *launcher)))
        is_tool = name in (*_OTHER_TOOLS, "make", "pdm", "pixi", "hatch", *_PACKAGE_MANAGERS)
        if (
            is_tool
            and not set(words) & set(_INSTALLS)
            and any(map(_SPEAKS_OF_TESTS.fullmatch, _plain(words)))
        ):
            return [_unknown(words, scope)]
        return []

    def _task(self, name: str, words: list[str], scope: _Scope) -> list[_Run] | None:
        """Return what a task or a script runs, or None if the command is none that the repository defines."""
        if name in (*_PACKAGE_MANAGERS, *_FOR_EVERY_PACKAGE, *_SCRIPT_LISTS):
            return self._package_scripts(name, words, scope)
        if name == "make":
            return self._make(words, scope)
        if name in ("tox", "nox"):
            return self._sessions(name, words, scope)
        if name == "hatch":
            return self._hatch(words, scope)
        if name in _SHELLS and "-c" in words[:-1]:
            return self.script(unquoted(words[words.index("-c") + 1]), scope)
        file = next(iter(_plain(words)), "") if name in _SHELLS else unquoted(words[0])
        if name in _LAUNCHERS or not (text := self._read(scope.folder, file)):
            return None
        is_shell = name in _SHELLS or file.endswith(".sh") or re.match(r"#!.*sh\b", text)
        runs = self.script(text, scope) if is_shell else []
        return runs or _by_name(posixpath.basename(file), words, scope)

    def _make(self, words: list[str], scope: _Scope) -> list[_Run] | None:
        inner = self._moved(scope, _values(words, _FOLDER_OPTIONS))
        plain = [word for word in _plain(words, (*_FOLDER_OPTIONS, "-f")) if not word.isdecimal()]
        given = dict(word.split("=", 1) for word in plain if "=" in word)
        targets = [word for word in plain if "=" not in word]
        script = tasks.make_script(partial(self._read, inner.folder), targets, given)
        if script is None:
            return None
        return self.script(script, inner) or _by_name(" ".join(targets), words, scope)

    def _package_scripts(self, name: str, words: list[str], scope: _Scope) -> list[_Run] | None:
        own, given = _split_at_dashes(words)
        plain = _plain(own, (*_FOLDER_OPTIONS, *_WORKSPACE_OPTIONS))
        plain = [word for word in plain if word not in ("run", "run-script", "foreach", *_ALL_WORKSPACES)]
        if not plain:
            return None
        wanted = (
            plain
            if name in (*_SCRIPT_LISTS, *_FOR_EVERY_PACKAGE)
            else [{"t": "test"}.get(plain[0], plain[0])]
        )
        if name in _PACKAGE_MANAGERS and name != "npm" and plain[0] in words:  # these need no `--`
            given = [word for word in words[words.index(plain[0]) + 1 :] if word != "--"]
        manager = name if name in _PACKAGE_MANAGERS else scope.package_manager or "npm"

        runs, is_script = [], False
        for folder, scripts in self._packages(name, own, scope):
            for script in (each for each in scripts if any(fnmatchcase(each, pattern) for pattern in wanted)):
                is_script = True
                inner = scope._replace(folder=folder, package_manager=manager)
                runs += self.script(" ".join([str(scripts[script]), *given]), inner)
        if not is_script:
            return None
        return runs or _by_name(plain[0], words, scope)

    def _packages(self, name: str, words: list[str], scope: _Scope) -> Iterator[tuple[str, dict[str, str]]]:
        """Yield the folder and the scripts of each package that the command is for."""
        here = self._moved(scope, _values(words, _FOLDER_OPTIONS)).folder
        chosen = _values(words, _WORKSPACE_OPTIONS)
        folders = [here]
        if chosen or name in _FOR_EVERY_PACKAGE or set(words) & set(_ALL_WORKSPACES):
            manifests = (path for path in self._paths if path.endswith("/package.json"))
            folders = sorted(
                folder for folder in map(posixpath.dirname, manifests) if is_inside(folder, here)
            )
        for folder in folders:
            try:
                package = json.loads(self._read(folder, "package.json"))
                scripts, called = dict(package["scripts"]), str(package.get("name"))
            except (ValueError, KeyError, TypeError):
                continue
            is_named = any(
                fnmatchcase(called, each) or fnmatchcase(folder, joined(here, each)) for each in chosen
            )
            if is_named or not chosen or any(map(is_foreign, chosen)):
                yield folder, scripts

    def _sessions(self, name: str, words: list[str], scope: _Scope) -> list[_Run]:
        """Return what tox's environments or nox's sessions run."""
        words, given = _split_at_dashes(words)
        if {"--notest", "--install-only", "--version", "-l", "--list", "list"}.intersection(words):
            return []
        read = partial(self._read, scope.folder)
        if name == "tox":
            options = ("-e", "-f", "-m")
            named = _values(words, ("-e",)) or [unquoted(scope.variables.get("TOXENV", ""))]
            wanted = [each for each in ",".join(named).split(",") if each]
            scripts = tasks.tox_scripts(read, [] if any(map(is_foreign, wanted)) else wanted)
        else:
            options = ("-s", "-e", "--session")
            wanted = _values(words, options)
            scripts = tasks.nox_scripts(read, [each for each in wanted if not each.startswith("$")])
        start = _without(words, options)
        for session, script in scripts.items():
            if runs := self._through([*start, options[0], shlex.quote(session), "--"], script, given, scope):
                return runs
        is_unclear = not wanted or any(map(is_foreign, wanted)) or any(map(_IS_THE_TESTS.fullmatch, wanted))
        return [_unknown(words, scope)] if is_unclear and scripts else []

    def _hatch(self, words: list[str], scope: _Scope) -> list[_Run] | None:
        if words[1:2] == ["test"]:  # which is pytest
            return [_Run(_pasteable("pytest", words[:2], without_foreign(words[2:]), scope))]
        position = next((n for n, word in enumerate(words[2:], 2) if not word.startswith(("-", "+"))), None)
        if words[1:2] != ["run"] or position is None:
            return None
        script = tasks.hatch_script(partial(self._read, scope.folder), words[position])
        if script is None:
            return None
        return self._through(words[: position + 1], script, words[position + 1 :], scope)

    def _through(self, task: list[str], script: str, given: list[str], scope: _Scope) -> list[_Run]:
        """Return the runs of a task with an environment of its own.

        One test goes through the task only if the runner then gets that test and no other.
        """
        probes = self.script(tasks.ARGUMENTS.sub(_GIVEN, script), scope)
        for probe in probes:
            if _GIVEN in probe.command.run and not probe.names_tests:
                return [_Run(_pasteable(probe.command.runner, task, without_foreign(given), scope))]
        return self.script(tasks.ARGUMENTS.sub(lambda gap: " ".join(given) or gap[1] or "", script), scope)

    def _moved(self, scope: _Scope, folders: Sequence[str]) -> _Scope:
        """Return the scope in the first of these folders, if the repository has that."""
        if not folders:
            return scope
        folder = joined(scope.folder, unquoted(folders[0]))
        is_known = not folder or any(is_inside(path, folder) for path in self._paths)
        is_made = bool(re.fullmatch(r"\w[\w/-]*", folder))  # by a build
        return scope._replace(folder=folder) if is_known or is_made else scope

    def _is_path(self, folder: str, word: str) -> bool:
        path = joined(folder, word.partition("::")[0])
        is_pattern = "*" in word or word.startswith("$(")
        return is_pattern or any(each == path or is_inside(each, path) for each in self._paths)

    def _read(self, folder: str, name: str) -> str:
        path = joined(folder, name)
        file = self._top / path
        if path not in self._paths or not file.is_file() or file.stat().st_size > _MAX_FILE_BYTES:
            return ""
        return file.read_text("utf-8-sig", "replace")


def _launched(words: list[str]) -> int | None:
    """Return where the program starts that a launcher runs."""
    known = (*SYNTAXES, *_OTHER_RUNNERS, *_OTHER_TOOLS, *_LAUNCHERS, "bash", "sh", "tox", "nox", "make")
    for position, word in enumerate(words[1:], 1):
        if word in _INSTALLS:
            return None
        is_program = _name_of(word) in known or word.endswith(".sh")
        if is_program and words[position - 1] not in _NAMES_A_PACKAGE:
            return position
    return None


def _pasteable(
    runner: Program, words: Sequence[str], suite: Sequence[str] | None, scope: _Scope
) -> ProjectCommand:
    """Return the command as a person would run it outside CI. With a `suite`, it has a gap for tests."""
    variables = [f"{name}={value}" for name, value in scope.variables.items() if unquoted(value)]
    command = without_foreign([*scope.launcher, *words])
    is_on_path = (
        _name_of(command[0]) in ("node", "python", "env", "npx", *_PACKAGE_MANAGERS) or "/" in command[0]
    )
    if scope.package_manager and not is_on_path:
        command.insert(0, _PACKAGE_MANAGERS[scope.package_manager])
    if suite is not None:
        command.append(f"{{tests:{' '.join(suite)}}}" if suite else "{tests}")
    return ProjectCommand(" ".join([*without_foreign(variables), *command]), runner, scope.folder)


def _unknown(words: Sequence[str], scope: _Scope) -> _Run:
    return _Run(_pasteable("other", words, None, scope))


def _by_name(task: str, words: Sequence[str], scope: _Scope) -> list[_Run]:
    """Return the run of a task in which no runner was recognised, if its name says that it is the tests."""
    return [_unknown(words, scope)] if _IS_THE_TESTS.fullmatch(task) else []


def _name_of(word: str) -> str:
    """Return `python` for `.venv/bin/python3.12`, and `gradlew` for `.\\gradlew.bat`."""
    name = re.split(r"[/\\]", word.strip("'\""))[-1]
    name = re.sub(r"\.(?:exe|cmd|bat|[cm]?js)$|(?<=.)@.*", "", name)
    return re.sub(r"^(?:python|pypy|py)[\d.]*$", "python", name)


def _split_at_dashes(words: list[str]) -> tuple[list[str], list[str]]:
    end = words.index("--") if "--" in words else len(words)
    return words[:end], words[end + 1 :]


def _values(words: Sequence[str], options: Sequence[str]) -> list[str]:
    values = []
    for previous, word in pairwise(words):
        option, has_value, value = word.partition("=")
        if previous in options:
            values.append(unquoted(word))
        elif has_value and option in options:
            values.append(unquoted(value))
    return values


def _without(words: Sequence[str], options: Sequence[str]) -> list[str]:
    """Return the words less these options and their values."""
    pairs = zip(["", *words], words, strict=False)
    return [
        word for previous, word in pairs if previous not in options and word.partition("=")[0] not in options
    ]


def _plain(words: Sequence[str], options: Sequence[str] = ()) -> list[str]:
    """Return the arguments that are neither options nor the values of these."""
    return [unquoted(word) for word in _without(words, options)[1:] if not word.startswith("-")]

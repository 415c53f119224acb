"""What the tasks of make, tox, nox and Hatch run, read from their files. Nothing of the project is executed."""

import ast
import configparser
import re
import shlex
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from sitegen.starter.tracing.shell import UNKNOWN

Read = Callable[[str], str]  # the text of a file in the command's folder, or nothing

# In a task's script, this stands for the arguments that the task is given. Its group is their default.
ARGUMENTS = re.compile(r"\{(?:pos)?args(?::((?:[^{}]|\{[^{}]*\})*))?\}")
USUAL_TOX_ENV = "py"  # whichever Python runs tox

_SUBSTITUTION = re.compile(r"\{(?!(?:pos)?args\b)(?:[^{}]|\{[^{}]*\})*\}")
_FACTORS = re.compile(r"([\w{}.!,-]+):\s+(.*)")
_MAKE_VARIABLE = re.compile(r"^(?:export +)?(\w+) *([:?+]*)= *(.*)", re.MULTILINE)
_MAKE_RULE = re.compile(
    r"^([^\s#:=][^#:=\n]*)::?(?!=)([^#=\n]*)(?:#.*)?\n((?:\t.*\n|#.*\n|\n)*)", re.MULTILINE
)
_MAKE_REFERENCE = re.compile(r"(?<!\$)\$[({](\w+)[)}]")
_MAKE_DEPTH = 5


def make_script(read: Read, targets: Sequence[str], given: Mapping[str, str]) -> str | None:
    """Return the recipes of the targets, after those of what they depend on. None: the Makefile lacks one."""
    text = (read("GNUmakefile") or read("Makefile") or read("makefile")).replace("\\\n", " ") + "\n"
    variables = {"MAKE": "make"}
    for name, operator, value in _MAKE_VARIABLE.findall(text):
        earlier = variables.get(name, "") if operator == "+" else ""
        variables[name] = f"{earlier} {value.partition('#')[0]}".strip()
    variables |= given
    for _ in range(_MAKE_DEPTH):
        text = _MAKE_REFERENCE.sub(lambda reference: variables.get(reference[1], ""), text)

    needs: dict[str, list[str]] = {}
    recipes: dict[str, list[str]] = {}
    for names, prerequisites, recipe in _MAKE_RULE.findall(text.replace("$(shell ", "$(").replace("$$", "$")):
        for name in names.split():
            needs.setdefault(name, []).extend(prerequisites.split())
            recipes.setdefault(name, []).extend(line.lstrip("\t @+-") for line in recipe.splitlines())
    targets = targets or [name for name in needs if not name.startswith(".")][:1]
    if not all(target in needs for target in targets):
        return None

    def lines_of(target: str) -> Iterator[str]:
        for prerequisite in needs.pop(target, []):
            yield from lines_of(prerequisite)
        yield from recipes.pop(target, [])

    return "\n".join(
        f"({line}\n)" for target in targets for line in lines_of(target)
    )  # a shell for each line


def tox_scripts(read: Read, wanted: Sequence[str]) -> dict[str, str]:
    """Return the commands of each of these environments. With none wanted, of all, and the usual one first."""
    table = _toml(read("tox.toml")) or _at(_toml(read("pyproject.toml")), "tool", "tox")
    ini = read("tox.ini") or str(table.get("legacy_tox_ini", ""))
    if ini or not table:
        scripts = _ini_scripts(ini or read("setup.cfg"), wanted)
    else:
        scripts = {}
        for name in wanted or [USUAL_TOX_ENV, *_at(table, "env")]:
            commands = _at(table, "env", name).get("commands") or _at(table, "env_run_base").get("commands")
            scripts[name] = "\n".join(" ".join(map(_tox_word, _list(each))) for each in _list(commands))
    return {name: _without_substitutions(script) for name, script in scripts.items()}


def _ini_scripts(text: str, wanted: Sequence[str]) -> dict[str, str]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error:
        return {}
    named = [section.removeprefix("testenv:") for section in parser if section.startswith("testenv:")]
    usual = parser.get("testenv", "commands", fallback="")
    scripts = {}
    for name in wanted or [USUAL_TOX_ENV, *(name for name in named if "{" not in name)]:
        commands = parser.get(f"testenv:{name}", "commands", fallback=usual)
        commands = (
            commands.replace("{[testenv]commands}", usual).replace("\\\n", " ").replace(" []", " {posargs}")
        )
        scripts[name] = "\n".join(_for_factors(line.lstrip("- "), name) for line in commands.splitlines())
    return scripts


def _for_factors(line: str, environment: str) -> str:
    """Return the line's command, or nothing if it is for other environments."""
    if not (conditional := _FACTORS.fullmatch(line)):
        return line
    factors = environment.split("-")
    for choice in conditional[1].split(","):
        if all((factor.lstrip("!") in factors) != factor.startswith("!") for factor in choice.split("-")):
            return conditional[2]
    return ""


def _tox_word(word: object) -> str:
    if isinstance(word, str):
        return word if "{" in word else shlex.quote(word)
    if _at(word).get("replace") == "posargs":
        return f"{{posargs:{shlex.join(map(str, _list(_at(word).get('default'))))}}}"
    return UNKNOWN


def _without_substitutions(script: str) -> str:
    script = re.sub(r"\{env_?python\}", "python", script)
    script = re.sub(r"\{(?:tox_?ini_?dir|tox_root|root)\}", ".", script)
    return _SUBSTITUTION.sub(UNKNOWN, script)


def nox_scripts(read: Read, wanted: Sequence[str]) -> dict[str, str]:
    """Return the commands of each of these sessions, or of all. `tests-3.12` is a run of the session `tests`."""
    try:
        module = ast.parse(read("noxfile.py"))
    except (SyntaxError, ValueError, RecursionError):
        return {}
    scripts = {}
    for function in (node for node in module.body if isinstance(node, ast.FunctionDef)):
        decorators = " ".join(map(ast.unparse, function.decorator_list))
        renamed = re.search(r"\bname='([^']+)'", decorators)
        name = renamed[1] if renamed else function.name
        is_wanted = not wanted or any(
            re.fullmatch(rf"{re.escape(name)}(?:-[\d$p].*|\(.*)?", each) for each in wanted
        )
        if "session" in decorators and is_wanted:
            calls = (node for node in ast.walk(function) if isinstance(node, ast.Call))
            runs = (call for call in calls if ast.unparse(call.func).endswith(".run"))
            scripts[name] = "\n".join(" ".join(map(_nox_word, call.args)) for call in runs)
    return scripts


def _nox_word(argument: ast.expr) -> str:
    if isinstance(argument, ast.Constant):
        return shlex.quote(str(argument.value))
    return "{posargs}" if "posargs" in ast.unparse(argument) else UNKNOWN


def hatch_script(read: Read, task: str) -> str | None:
    """Return the commands of `ENV:SCRIPT`, or None if that is no script."""
    environments = _at(_toml(read("hatch.toml")), "envs") or _at(
        _toml(read("pyproject.toml")), "tool", "hatch", "envs"
    )
    environment, _, name = task.rpartition(":")
    scripts = _at(environments, "default", "scripts") | _at(environments, environment, "scripts")

    def lines_of(name: str) -> Iterator[str]:
        script = scripts.pop(name)
        for line in map(str, _list(script) or [script]):
            first = line.partition(" ")[0]
            yield from lines_of(first) if first in scripts else [line]

    return _without_substitutions("\n".join(lines_of(name))) if name in scripts else None


def _toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return {}


def _at(table: object, *keys: str) -> dict[str, Any]:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []

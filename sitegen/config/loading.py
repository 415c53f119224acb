"""Reading sitegen.yml and the presets: YAML as people write it, into typed settings, with every mistake named."""

import difflib
import re
from collections.abc import Hashable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

import msgspec
import yaml

from sitegen.config.schema import REPOSITORY_NAME, SIGNATURE_ID, WEB_ADDRESS, Config, Convention, Pattern
from sitegen.errors import UsageError
from sitegen.text import decode, plural

MAX_VALUES = 100_000  # with every alias written out
MAX_DEPTH = 30


class StrictLoader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        """Refuse two equal keys, of which PyYAML would lose the first in silence."""
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    problem = f"`{key.value}` is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def parse_yaml(text: str, loader: type[StrictLoader] = StrictLoader) -> Any:
    """Return the text's value. Raise ValueError, with the reason in one line, if it has none."""
    try:
        parsed = yaml.load(text, loader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1} is " if error.problem_mark else ""
        raise ValueError(f"{line}not valid YAML ({error.problem})") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(f"not valid YAML ({str(error).splitlines()[0]})") from None
    except (LookupError, AttributeError, TypeError):
        raise ValueError("not valid YAML (a value does not fit its `!!` tag)") from None
    for count, value in enumerate(_values(parsed, depth=0)):
        if count > MAX_VALUES:
            raise ValueError(f"it holds more values than the limit of {MAX_VALUES:,}")
        if isinstance(value, str):
            value.encode()  # an escape can spell half a character, which raises a ValueError here
    return parsed


def _values(value: object, depth: int) -> Iterator[object]:
    if depth > MAX_DEPTH:
        raise ValueError(f"it is nested deeper than the limit of {MAX_DEPTH}, or refers to itself")
    yield value
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list | tuple):
        for inner in value:
            yield from _values(inner, depth + 1)


T = TypeVar("T")

_PLAIN_WORDS = {
    f"`str` matching regex {REPOSITORY_NAME!r}": "OWNER/NAME",
    f"`str` matching regex {WEB_ADDRESS!r}": "an address that starts with https:// or http://, with no ? or #",
    f"`str` matching regex {SIGNATURE_ID!r}": "a signature's id of 12 hex digits",
    "`array`": "a list",
    "`object`": "a mapping",
    "`str | object | null`": "a name or a mapping",
    "`str | null`": "text",
    "`str`": "text",
    "`int`": "a whole number",
    "`float`": "a number",
    "`bool`": "true or false",
    "`null`": "nothing",
}


def convert(value: object, kind: type[T]) -> T:
    return msgspec.convert(_without_blanks(value), kind, dec_hook=_compile)


def mistakes(value: object, kind: Any, key: str = "") -> Iterator[str]:
    """Yield every reason why `value` is not a `kind`, each naming its key. msgspec would stop at the first."""
    if isinstance(value, dict) and isinstance(kind, type) and issubclass(kind, msgspec.Struct):
        yield from _section_mistakes(value, kind, key)
    elif isinstance(value, dict) and get_origin(kind) is dict:
        for name, item in value.items():
            yield from mistakes(name, get_args(kind)[0], key)
            yield from mistakes(item, get_args(kind)[1], f"{key}.{name}")
    elif isinstance(value, list) and get_origin(kind) is tuple:
        for position, item in enumerate(value, 1):
            yield from mistakes(item, get_args(kind)[0], f"{key}[{position}]")
    elif get_origin(kind) is Literal and value not in get_args(kind):
        yield f"{key}: there is no `{value}`; {suggestion(value, get_args(kind))}"
    else:
        yield from _value_mistakes(value, kind, key)


def suggestion(wrong: object, choices: Iterable[str]) -> str:
    choices = sorted(choices)
    close = difflib.get_close_matches(str(wrong).lower(), choices, n=1)
    return f"did you mean `{close[0]}`?" if close else f"expected one of {', '.join(choices)}"


def _section_mistakes(given: dict[Any, Any], kind: type[msgspec.Struct], key: str) -> Iterator[str]:
    fields = {field.encode_name: field.type for field in msgspec.structs.fields(kind)}
    found = []
    for name, value in given.items():
        path = f"{key}.{name}" if key else str(name)
        if name not in fields:
            found.append(f"{path}: unknown key; {suggestion(name, fields)}")
        elif value is not None:
            found += mistakes(value, fields[name], path)
    # With every key sound, what is left is a missing key or a rule across keys.
    yield from found or _value_mistakes(given, kind, key)


def _value_mistakes(value: object, kind: Any, key: str) -> Iterator[str]:
    try:
        convert(value, kind)
    except msgspec.ValidationError as error:
        message = str(error)
        for term, words in _PLAIN_WORDS.items():
            message = message.replace(term, words)
        yield f"{key or 'the file'}: {message[0].lower()}{message[1:]}"


def _without_blanks(value: object) -> object:
    """Return the value less its empty keys, so that a section that is commented out keeps its defaults."""
    if isinstance(value, dict):
        return {name: _without_blanks(item) for name, item in value.items() if item is not None}
    return [_without_blanks(item) for item in value] if isinstance(value, list) else value


def _compile(kind: Any, value: object) -> Pattern:
    if not isinstance(value, str):
        raise TypeError("Expected a regular expression")
    try:
        return re.compile(value)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"Not a regular expression: {error}") from None


DEFAULT_PATH = Path("sitegen.yml")

_PRESETS = Path(__file__).parent / "presets"
_DEFAULT_PRESETS = {"pytorch/pytorch": "pytorch"}


def load_config(path: Path | None) -> Config:
    """Return the config. The default file may be absent; one that was asked for may not."""
    if path is None and not DEFAULT_PATH.exists():
        return Config()
    path = path or DEFAULT_PATH
    try:
        given = parse_yaml(decode(path.read_bytes()))
    except OSError as error:
        raise UsageError(f"Cannot read the config file {path}: {error.strerror}.") from None
    except ValueError as error:
        raise UsageError(f"Cannot read the config file {path}: {error}.") from None
    given = {} if given is None else given
    found = list(mistakes(given, Config))
    if isinstance(given, dict):
        found += _convention_mistakes(given.get("convention"))
    if found:
        raise UsageError("\n  ".join([f"{path} has {plural(len(found), 'mistake')}:", *found]))
    return convert(given, Config)


def preset_names() -> list[str]:
    return sorted(path.stem for path in _PRESETS.glob("*.yml"))


def resolve_convention(config: Config, repository: str | None) -> Convention:
    """Return the repository's convention: a preset, overlaid with the config's own keys."""
    if isinstance(config.convention, str):
        own = {"extends": config.convention}
    else:
        own = {key: value for key, value in (config.convention or {}).items() if value is not None}
    name = own.get("extends") or _DEFAULT_PRESETS.get((repository or "").lower(), "disabled")
    keys = _preset(name) | own
    if "titles" in own and name == "disabled":  # its label and search words go with its grammar
        keys |= {"labels": own.get("labels", []), "keywords": own.get("keywords", [])}
    keys |= {"extends": name, "bots": [*keys.get("bots", ()), *config.bots]}
    return convert(keys, Convention)


@cache
def _preset(name: str) -> Any:
    return parse_yaml((_PRESETS / f"{name}.yml").read_text("utf-8"))


def _convention_mistakes(given: object) -> Iterator[str]:
    name = given
    if isinstance(given, dict):
        yield from mistakes(given, Convention, "convention")
        name = given.get("extends")
    if isinstance(name, str) and name not in preset_names():
        yield f"convention: there is no preset `{name}`; {suggestion(name, preset_names())}"

"""Turning parsed YAML into typed settings. msgspec stops at the first mistake; users want them all."""

import difflib
import re
from collections.abc import Iterable, Iterator
from typing import Any, Literal, TypeVar, get_args, get_origin

import msgspec

from sitegen.config.schema import REPOSITORY_NAME, SIGNATURE_ID, WEB_ADDRESS, Pattern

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
    """Every reason why `value` is not a `kind`, each naming its key."""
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
    """A key with nothing after it, as when its section is commented out, keeps its default."""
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

"""Enough of a shell's grammar to list a script's commands. Words keep their quotes, so they can be printed again."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence

UNKNOWN = "$UNKNOWN"  # a word whose value only CI or a task runner has

_WORD = r"""(?:\$\{\{.*?\}\}|\$\((?:[^()]|\([^()]*\))*\)|'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s;&|()<>'"\\])+"""
_TOKEN = re.compile(
    rf"#[^\n]*|(?P<redirection>[\d&]?[<>]+&?[ \t]*{_WORD})|(?P<word>{_WORD})|(?P<end>[\n;&|()])", re.DOTALL
)
_HERE_DOCUMENT = re.compile(
    r"""<<-?[ \t]*['"]?(\w+)['"]?([^\n]*\n)(?:.*?\n)??[ \t]*\1$""", re.DOTALL | re.MULTILINE
)
_KEYWORDS = ("then", "elif", "else", "do", "while", "until", "!", "{", "time", "exec")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_REFERENCE = re.compile(r"\$(?:(\w+)|\{(\w+)\})")
_FOREIGN = re.compile(r"\$(?!\(|\{?(?:HOME|PATH|PWD)\b)[\w{@*]")
_SINGLE_QUOTED = re.compile(r"'[^']*'")


def commands_in(script: str) -> Iterator[list[str]]:
    """Yield the words of each simple command. A subshell's brackets, `if` and `fi` come as commands of their own."""
    script = _HERE_DOCUMENT.sub(r"\2", script.replace("\r\n", "\n").replace("\\\n", " "))
    words: list[str] = []
    for token in _TOKEN.finditer(f"{script}\n"):
        if token["word"] == "if" and not words:
            yield ["if"]
        elif token["word"] and (words or token["word"] not in _KEYWORDS):
            words.append(token["word"])
        elif token["end"]:
            if words:
                yield words
            if token["end"] in "()":
                yield [token["end"]]
            words = []


def unquoted(word: str) -> str:
    try:
        return " ".join(shlex.split(word))
    except ValueError:
        return word


def split_variables(words: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """Return the assignments that a command starts with, and the rest of it."""
    variables, rest = {}, list(words)
    while rest and _ASSIGNMENT.match(rest[0]):
        name, _, value = rest.pop(0).partition("=")
        variables[name] = value
    return variables, rest


def expanded(words: Sequence[str], variables: Mapping[str, str]) -> list[str]:
    """Return the words with these variables filled in."""

    def value_of(reference: re.Match[str]) -> str:
        name = reference[1] or reference[2]
        return unquoted(variables[name]) if name in variables else reference[0]

    filled = (word if word.startswith("'") else _REFERENCE.sub(value_of, word) for word in words)
    return [token["word"] for token in _TOKEN.finditer(" ".join(filled)) if token["word"]]


def is_foreign(word: str) -> bool:
    """Return whether the word needs a value that a person's shell does not have."""
    return "${{" in word or UNKNOWN in word or bool(_FOREIGN.search(_SINGLE_QUOTED.sub("", word)))


def without_foreign(words: Sequence[str]) -> list[str]:
    """Return the words that a person can paste. An option goes with what may be its value."""
    kept: list[str] = []
    for previous, word in zip(["", *words], words, strict=False):
        if not is_foreign(word):
            kept.append(word)
        elif kept[-1:] == [previous] and may_take_value(previous) and not word.startswith("-"):
            kept.pop()
    return kept


def may_take_value(word: str) -> bool:
    return word.startswith("-") and word != "--" and "=" not in word

"""Small text helpers that every layer needs."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Iterator
from datetime import date
from functools import partial
from typing import IO, cast

import webencodings

from sitegen.errors import UnreadableError

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_BLOCK_BYTES = 1 << 20
# UTF-32, and UTF-16 without its mark, decode without an error, to text with a zero beside each letter.
_WRONG_ENCODING = "the text is neither UTF-8 nor UTF-16 with a byte-order mark; save the file as UTF-8"


def decode(data: bytes) -> str:
    """A text file's content with plain newlines. Raises ValueError, naming the line, if it is not Unicode."""
    try:
        text, _ = webencodings.decode(data, webencodings.UTF8, errors="strict")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"line {line} is not valid {error.encoding.upper()}; save the file as UTF-8"
        ) from None
    if "\0" in text[:2]:
        raise ValueError(_WRONG_ENCODING)
    return unix_newlines(text)


def decode_stream(
    blocks: Iterable[bytes], encoding: webencodings.Encoding = webencodings.UTF8
) -> Iterator[str]:
    """Logs and reports hold stray bytes, so those are replaced. A byte-order mark overrules `encoding`."""
    texts, _ = webencodings.iter_decode(blocks, encoding, errors="replace")
    for position, text in enumerate(cast(Iterator[str], texts)):
        if position == 0 and "\0" in text[:2]:
            raise UnreadableError(_WRONG_ENCODING)
        yield text


def decoded_blocks(file: IO[bytes]) -> Iterator[str]:
    return decode_stream(iter(partial(file.read, _BLOCK_BYTES), b""))


def opening(head: bytes) -> str:
    """How a file's text starts, past any white space."""
    return "".join(decode_stream([head])).lstrip()


def unix_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def digest(*parts: str, length: int = 12) -> str:
    """A short, stable fingerprint."""
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:length]


def slugify(text: str, limit: int = 60) -> str:
    """Lower-case ASCII that is safe in a URL and as a file name. May be empty."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9_]+", "-", plain).strip("-_")[:limit].rstrip("-_")


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def quotable(text: str, limit: int) -> str:
    """Text that cannot leave the backticks put around it."""
    return shorten(" ".join(text.replace("`", "'").split()), limit)


def is_plain_url(text: str) -> bool:
    """One that cannot leave a Markdown link."""
    return bool(re.fullmatch(r"https?://[\w./:-]+", text))


def plural(count: int, noun: str, nouns: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def day(moment: date) -> str:
    """The same in every locale."""
    return f"{moment.day} {_MONTHS[moment.month - 1]} {moment.year}"


def listing(words: Iterable[str]) -> str:
    """`a, b and c`"""
    items = list(words)
    return " and ".join([", ".join(items[:-1]), items[-1]]) if len(items) > 1 else "".join(items)


def unique_logins(logins: Iterable[str]) -> tuple[str, ...]:
    """Each login once, as first spelled. GitHub ignores their case."""
    first: dict[str, str] = {}
    for login in logins:
        first.setdefault(login.lower(), login)
    return tuple(first.values())

"""Small text helpers that every layer needs."""

import codecs
import hashlib
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from functools import partial
from itertools import chain
from json import detect_encoding  # tells UTF-8, -16 and -32 apart, with or without a byte-order mark
from typing import IO

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
BLOCK_BYTES = 1 << 20
MAX_MENTIONS = 50  # GitHub notifies nobody beyond these in one comment


def decode(data: bytes) -> str:
    """Return a file's text with plain newlines. Raise ValueError, naming the line, if it is not Unicode."""
    try:
        return unix_newlines(data.decode(detect_encoding(data)))
    except UnicodeDecodeError as error:
        line, encoding = data.count(b"\n", 0, error.start) + 1, error.encoding.upper()
        raise ValueError(f"line {line} is not valid {encoding}; save the file as UTF-8") from None


def decoded_blocks(file: IO[bytes], head: bytes = b"", encoding: str = "") -> Iterator[str]:
    """Yield a log's or a report's text, with stray bytes replaced. `head` has been read from the file already."""
    head = head or file.read(BLOCK_BYTES)
    blocks = chain([head], iter(partial(file.read, BLOCK_BYTES), b""))
    return codecs.iterdecode(blocks, encoding or detect_encoding(head), "replace")


def opening(head: bytes) -> str:
    """Return how a file's text starts, past any white space."""
    return head.decode(detect_encoding(head), "replace").lstrip()


def unix_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())


def digest(*parts: str, length: int = 12) -> str:
    """Return a short, stable fingerprint."""
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:length]


def slugify(text: str, limit: int = 60) -> str:
    """Return lower-case ASCII that is safe in a URL and as a file name. It may be empty."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9_]+", "-", plain).strip("-_")[:limit].rstrip("-_")


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def quotable(text: str, limit: int) -> str:
    """Return the text in a form that cannot leave the backticks put around it."""
    return shorten(" ".join(text.replace("`", "'").split()), limit)


def is_plain_url(text: str) -> bool:
    """Return whether it is a URL that cannot leave a Markdown link."""
    return bool(re.fullmatch(r"https?://[\w./:-]+", text))


def plural(count: int, noun: str, nouns: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def day(moment: date) -> str:
    """Return a date such as `3 Mar 2026`, whatever the locale."""
    return f"{moment.day} {_MONTHS[moment.month - 1]} {moment.year}"


def age(since: datetime, now: datetime) -> str:
    """Return a span such as `3 years`, in its largest whole unit."""
    days = max((now - since).days, 0)
    if days >= 365:
        return plural(days // 365, "year")
    return plural(days // 30, "month") if days >= 60 else plural(days, "day")


def listing(words: Iterable[str], conjunction: str = "and") -> str:
    """Return `a, b and c`."""
    items = list(words)
    return f" {conjunction} ".join([", ".join(items[:-1]), items[-1]]) if len(items) > 1 else "".join(items)


def some_of(words: Sequence[str]) -> str:
    """Return `a, b, c and 2 others`."""
    return listing([*words[:3], plural(len(words) - 3, "other")] if len(words) > 3 else words)


def unique_logins(logins: Iterable[str]) -> tuple[str, ...]:
    """Return each login once, as first spelled. GitHub ignores their case."""
    first: dict[str, str] = {}
    for login in logins:
        first.setdefault(login.lower(), login)
    return tuple(first.values())

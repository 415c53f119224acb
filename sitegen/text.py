"""Small text helpers that every layer needs."""

import codecs
import hashlib
import re
import unicodedata
from collections.abc import Iterable, Iterator
from datetime import date
from typing import IO

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_BLOCK_BYTES = 1 << 20

# UTF-32 comes first: its little-endian mark begins with UTF-16's.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def sniff_encoding(head: bytes) -> str | None:
    """The encoding that a file's first bytes give away, if they do."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if head.startswith(mark):
            return encoding
    zeros = [byte == 0 for byte in head[:4]]
    if zeros == [False, True, False, True]:
        return "utf-16-le"
    if zeros == [True, False, True, False]:
        return "utf-16-be"
    return None


def opening(head: bytes) -> str:
    """How a file's text starts, past any white space."""
    return head.decode(sniff_encoding(head) or "utf-8", "replace").lstrip()


def decode(data: bytes) -> str:
    """A text file's content with plain newlines. Raises ValueError, naming the line, if it is not Unicode."""
    try:
        return unix_newlines(data.decode(sniff_encoding(data) or "utf-8"))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"line {line} is not valid {error.encoding.upper()}; save the file as UTF-8"
        ) from None


def decoded_blocks(file: IO[bytes]) -> Iterator[str]:
    """A log's text, a block at a time. Logs hold stray bytes, so those are replaced."""
    block = file.read(_BLOCK_BYTES)
    decoder = codecs.getincrementaldecoder(sniff_encoding(block) or "utf-8")(errors="replace")
    while block:
        yield decoder.decode(block)
        block = file.read(_BLOCK_BYTES)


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

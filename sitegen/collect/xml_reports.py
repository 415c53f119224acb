"""Streaming a report's XML to the reader of its format: in any encoding, in bounded memory, and without entities."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import IO, Protocol
from xml.parsers import expat

from sitegen.collect.suites import Suite
from sitegen.errors import UnreadableError
from sitegen.text import decoded_blocks, opening

MAX_DEPTH = 100
MAX_TAG_BYTES = 64 << 20
XML_SUFFIXES = (".xml", ".trx")

_HEAD_BYTES = 1024
_DECLARED = re.compile(rb"""\s*<\?xml[^>]{0,200}?encoding\s*=\s*["']([\w.:-]+)["']""")
# XML forbids control characters, yet test output is full of them, raw and as references. Escape is
# spelled out as pytest does, so that colour codes can be recognised and removed later.
_CONTROL_BYTES = bytes(set(range(32)) - set(b"\t\n\r\x1b"))
_ESCAPE_REFERENCE = re.compile(rb"&#(?:x0{0,4}1[bB]|0{0,4}27);")
_FORBIDDEN_REFERENCE = re.compile(
    rb"&#(?:x0{0,4}(?:[0-8bcefBCEF]|1[0-9a-fA-F]|[dD][89a-fA-F][0-9a-fA-F]{2}|[fF]{3}[efEF])"
    rb"|0{0,4}(?:[0-8]|1[124-9]|2\d|3[01]));"
)
_LONGEST_REFERENCE = 12


class ForeignXmlError(UnreadableError):
    """Sound XML, but no test report."""


class Reader(Protocol):
    """The handlers of one format. It sets the parser's handler of text while it wants some."""

    def start(self, tag: str, attributes: dict[str, str]) -> None: ...

    def end(self, tag: str) -> None: ...

    def suites(self) -> list[Suite]: ...


Readers = Mapping[str, Callable[[expat.XMLParserType], Reader]]  # by the root element


def read_xml(file: IO[bytes], readers: Readers) -> list[Suite]:
    """Return the suites, as the reader for the root element finds them."""
    parser, reader, fed = expat.ParserCreate("UTF-8"), None, 0

    def start_root(tag: str, attributes: dict[str, str]) -> None:
        nonlocal reader
        if tag not in readers:
            raise ForeignXmlError(f"it is not a JUnit or TRX report: its root element is <{tag[:50]}>")
        reader = readers[tag](parser)
        parser.StartElementHandler, parser.EndElementHandler = reader.start, reader.end
        reader.start(tag, attributes)

    parser.buffer_text, parser.buffer_size = True, 1 << 17
    parser.StartElementHandler, parser.EntityDeclHandler = start_root, _refuse_entities
    fault = "the XML is malformed"
    try:
        for chunk in utf8_chunks(file):
            parser.Parse(chunk)
            fed += len(chunk)
            # expat reads an unfinished tag again with each chunk, which takes quadratic time.
            if fed - parser.CurrentByteIndex > MAX_TAG_BYTES:
                raise UnreadableError(f"one tag is longer than the limit of {MAX_TAG_BYTES >> 20} MB")
        fault = "the XML is cut off"
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        reason = f"{fault if reader else 'it is not XML'} ({error})"
        raise UnreadableError(reason if fed else "the file is empty") from None
    # The parser and the reader refer to each other, which would keep the report in memory.
    parser.StartElementHandler = parser.EndElementHandler = None
    return reader.suites() if reader else []


def too_deep() -> UnreadableError:
    return UnreadableError(f"its elements are nested deeper than the limit of {MAX_DEPTH}")


def _refuse_entities(*declaration: object) -> None:
    raise UnreadableError("it declares XML entities, which no test report needs")


def is_xml(head: bytes) -> bool:
    return opening(head).startswith(("<?xml", "<testsuite", "<TestRun"))


def utf8_chunks(file: IO[bytes]) -> Iterator[bytes]:
    """Yield any report's bytes as UTF-8 that expat accepts."""
    head = file.read(_HEAD_BYTES)
    held, started = b"", False
    for text in decoded_blocks(file, head, _declared_encoding(head)):
        data = held + text.encode(errors="replace")
        if not started:  # expat wants the declaration at the very start
            data = data.lstrip()
            started = bool(data)
        # A reference that the chunk cuts in two waits for its other half.
        cut = data.rfind(b"&", -_LONGEST_REFERENCE)
        if cut < 0:
            cut = len(data)
        held = data[cut:]
        yield _permitted(data[:cut])
    yield _permitted(held)


def _declared_encoding(head: bytes) -> str:
    if not (declared := _DECLARED.match(head)):
        return ""
    name = declared[1].decode()
    try:
        is_ascii_compatible = "<?xml".encode(name, errors="replace") == b"<?xml"
    except (LookupError, UnicodeError):
        raise UnreadableError(f"it declares the unknown encoding {name}") from None
    # .NET's writers declare UTF-16 and write UTF-8. The declaration could not be read if it were true.
    return name if is_ascii_compatible else ""


def _permitted(data: bytes) -> bytes:
    data = data.translate(None, _CONTROL_BYTES).replace(b"\x1b", b"#x1B")
    if not data.isascii():
        data = data.replace(b"\xef\xbf\xbe", b"").replace(b"\xef\xbf\xbf", b"")
    if b"#" in data:
        data = _FORBIDDEN_REFERENCE.sub(b"", _ESCAPE_REFERENCE.sub(b"#x1B", data))
    return data

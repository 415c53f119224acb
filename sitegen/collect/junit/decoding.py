"""Any report's bytes as UTF-8 that expat accepts."""

import codecs
import re
from collections.abc import Iterator
from typing import IO

from sitegen.errors import UnreadableError
from sitegen.text import opening, sniff_encoding

CHUNK_BYTES = 1 << 20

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


def is_xml(head: bytes) -> bool:
    return opening(head).startswith(("<?xml", "<testsuite"))


def utf8_chunks(file: IO[bytes]) -> Iterator[bytes]:
    chunk = file.read(CHUNK_BYTES)
    decoder = codecs.getincrementaldecoder(_encoding_of(chunk))(errors="replace")
    held, started = b"", False
    while chunk:
        data = held + decoder.decode(chunk).encode(errors="replace")
        if not started:  # expat wants the declaration at the very start
            data = data.lstrip()
            started = bool(data)
        # A reference that the chunk cuts in two waits for its other half.
        cut = data.rfind(b"&", -_LONGEST_REFERENCE)
        data, held = (data[:cut], data[cut:]) if cut >= 0 else (data, b"")
        yield _permitted(data)
        chunk = file.read(CHUNK_BYTES)
    yield _permitted(held)


def _encoding_of(head: bytes) -> str:
    if sniffed := sniff_encoding(head):
        return sniffed
    name = declared[1].decode() if (declared := _DECLARED.match(head)) else "utf-8"
    try:
        is_ascii_compatible = "<?xml".encode(name, errors="replace") == b"<?xml"
    except (LookupError, UnicodeError):
        raise UnreadableError(f"it declares the unknown encoding {name}") from None
    # .NET's writers declare UTF-16 and write UTF-8. The declaration could not be read if it were true.
    return name if is_ascii_compatible else "utf-8"


def _permitted(data: bytes) -> bytes:
    data = data.translate(None, _CONTROL_BYTES).replace(b"\x1b", b"#x1B")
    data = data.replace(b"\xef\xbf\xbe", b"").replace(b"\xef\xbf\xbf", b"")
    return _FORBIDDEN_REFERENCE.sub(b"", _ESCAPE_REFERENCE.sub(b"#x1B", data)) if b"&#" in data else data

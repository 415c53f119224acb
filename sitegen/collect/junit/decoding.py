"""Any report's bytes as UTF-8 that expat accepts."""

import re
from collections.abc import Iterator
from typing import IO

from sitegen.errors import UnreadableError
from sitegen.text import decoded_blocks, opening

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


def is_xml(head: bytes) -> bool:
    return opening(head).startswith(("<?xml", "<testsuite"))


def utf8_chunks(file: IO[bytes]) -> Iterator[bytes]:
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

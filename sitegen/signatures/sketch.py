"""A quick way to tell that two failure texts have the same signatures, without working those out."""

import hashlib
import re

from sitegen.signatures.codes import TELLING_NUMBERS

# These are cautious: whatever they take out, `mask` masks too. A number counts where it may be a code, where it is
# part of a name, or where a word such as "errno", "error", "code", "status", "signal" or "HTTP" comes before it.
_AFTER_NO_CODE_WORD = "".join(rf"(?<!(?i:no|or|de|us|al|tp|rl|ra|te)[ :=(\[-]{{{n}}}\d)" for n in range(1, 5))
_IN_NO_NAME = r"(?<!\w\d)(?<!\.so\.\d)(?<!HTTP/\d)(?<!HTTP/\d\.\d)"
_NO_HTTP_STATUS = r"(?<!/\d\.\d \d)"
_NUMBER = re.compile(rf"\d{_IN_NO_NAME}{_AFTER_NO_CODE_WORD}{_NO_HTTP_STATUS}\d*+(?![A-Za-z_])".encode())
_HASH = re.compile(rb"(?<![0-9a-f])(?!c0000|800)(?=[a-f]*\d)[0-9a-f]{8,}")
_STACK = re.compile(
    rb'(\n  File "(?:.*+\n  (?:File "|  ))*+.*+|\n(?:\t|    )at (?:.*+\n(?:\t|    )at )*+.*+)'
)
_OUTSIDE_A_NAME = re.compile(rb"\d(?<!\w\d)\d*")
_TELLING = {number.encode() for number in TELLING_NUMBERS}


def sketch(text: str) -> str:
    """Return a digest that is equal for texts that differ only in numbers and hashes that say nothing."""
    # Most of a text is its stack, where numbers are those of lines and folders.
    # Only the rest is worth the slower patterns.
    parts = _STACK.split(text.encode(errors="replace"))
    prose = _NUMBER.sub(_unless_telling, _HASH.sub(b"#", b"\n".join(parts[::2])))
    return hashlib.sha256(_OUTSIDE_A_NAME.sub(b"", b"".join(parts[1::2])) + prose).hexdigest()[:16]


def _unless_telling(number: re.Match[bytes]) -> bytes:
    """Return the number if its value may count, and else a zero."""
    signed = number.string[number.start() - 1 : number.end()]
    if number[0] in _TELLING or signed in _TELLING:
        return number[0]
    return b"0"

"""The root error of each Python traceback in a text, with volatile values masked."""

import re

from msgspec import Struct

from sitegen.text import digest, shorten, unix_newlines

_PREFIX = re.compile(
    r"^(?:\d{4}-\d\d-\d\dT[\d:.]+Z |(?:\w{3} \d\d )?\d\d:\d\d:\d\d )?(?:E {3})?", re.MULTILINE
)
_ERROR = re.compile(r"(?:[\w.]+\.)?(\w*(?:Error|Exception))(?:: (.*))?")
_CHAIN = ("The above exception was the direct cause", "During handling of the above exception")
_MASKS = (
    (re.compile(r"0x[0-9a-fA-F]+"), "<addr>"),
    (re.compile(r"(?<![\w.])(?:/[\w.+-]+){2,}"), "<path>"),
    (re.compile(r"(?<![\w.])\d+(?:\.\d+)*"), "<n>"),
)


class Signature(Struct, frozen=True):
    id: str
    headline: str
    line: str  # the root error as it was written


class Analysis(Struct, frozen=True):
    signatures: tuple[Signature, ...]  # the primary one first
    recognised: bool  # False: no error was found, and the first line stands in


class Analyser:
    def analyse(self, text: str, test: str = "") -> Analysis:
        lines = [line.rstrip() for line in _PREFIX.sub("", unix_newlines(text)).split("\n")]
        roots: dict[str, Signature] = {}
        chained = False
        for line in lines:
            chained |= line.startswith(_CHAIN)
            if error := _ERROR.fullmatch(line):
                if not chained:
                    signature = _signature(f"{error[1]}: {error[2]}" if error[2] else error[1])
                    roots.setdefault(signature.id, signature)
                chained = False
        if roots:
            return Analysis(tuple(roots.values()), True)
        return Analysis((_signature(next(filter(None, lines), "No message"), test),), False)


def _signature(line: str, scope: str = "") -> Signature:
    masked = line
    for pattern, placeholder in _MASKS:
        masked = pattern.sub(placeholder, masked)
    return Signature(digest(masked, scope), shorten(masked, 200), line)

"""What linters and compilers complain of. Each complaint fails a job by itself."""

import re
from collections import Counter

from sitegen.signatures.cleaning import clean

_PLACED = re.compile(
    r"(?:##\[error\]|\s*--> )?(?:[\w./\\@+-]+\.\w{1,5}(?::\d+:\d+\b|:\d+: error|\(\d+,\d+\): error)"
    r"|\s+\d+:\d+ +error |Would reformat: )"
)
_MERE_REMARK = re.compile(r": (?:warning|note)\b")
_NUMBER = re.compile(r"(?<![A-Za-z\d])\d+")


def complaints_in(text: str) -> Counter[str]:
    """Those that name a place in a file. Line numbers are left out, since any edit above moves them."""
    lines = (line for line in clean(text).lines if _PLACED.match(line) and not _MERE_REMARK.search(line))
    return Counter(_NUMBER.sub("0", line.strip()) for line in lines)

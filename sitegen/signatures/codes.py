"""Exit codes and HTTP statuses. They look like any other number, but 137 and 139 are different failures.

Their wordings are endless and their values are few. So a code is known by its value and by what the message is about.
"""

import re

# A shell adds 128 to the number of a signal, and Python negates it.
_SIGNALS = (2, 4, 6, 7, 8, 9, 11, 13, 15)
_EXIT_CODES = frozenset(map(str, (124, 126, 127, 255, *(128 + n for n in _SIGNALS), *(-n for n in _SIGNALS))))
_STATUSES = frozenset(map(str, (*range(400, 430), 431, 451, 499, *range(500, 512), *range(520, 530))))
_SUCCESSES = ("200", "201", "202", "204")

# The numbers whose values can bear on a signature wherever they stand.
TELLING_NUMBERS = _EXIT_CODES | _STATUSES | frozenset(_SUCCESSES)

_OF_A_PROCESS = re.compile(
    r"(?i)exit|return|code|status|signal|kill|terminat|died|crash|process|command|container|failed with"
    r"|\b(?:rc|ret|rv)\b"
)
_OF_A_REQUEST = re.compile(
    r"(?i:http|status|code|respon|request|repl[iy]|answer|return|server|upstream|gateway|fetch|download|upload|error"
    r"|failed with|\b(?:api|url|got|received)\b)|\b(?:GET|HEAD|POST|PUT|PATCH|DELETE)\b"
    rf"|\b(?:{'|'.join(_SUCCESSES)})\b"
)
_REASON_PHRASE = re.compile(r":? \(?[A-Z][a-z]")
# What follows or precedes a quantity or a place.
_UNIT = re.compile(r"%| ?(?:ms|\w*sec\w*|min\w*|(?!(?:was|is|has|status|as|unless)\b)[a-z]+s)\b")
_LABEL = re.compile(r"(?i)\b(?:line|column|port|pid|id|index|row|offset|position|size|length|after)\W{1,3}$")
_NUMBER = re.compile(r"(?<![\w.])-?\d+\b")


def is_code(number: re.Match[str]) -> bool:
    """Return whether a number in a message is an exit code or an HTTP status."""
    message = number.string
    if not _has_a_codes_value(number[0]):
        return False
    if _UNIT.match(message, number.end()) or _LABEL.search(message, 0, number.start()):
        return False
    if number[0] in _EXIT_CODES:
        return bool(_OF_A_PROCESS.search(message))
    is_first = number.start() <= 1  # as in `HTTPError: 429` and `ApiException: (429)`
    return bool(is_first or _REASON_PHRASE.match(message, number.end()) or _OF_A_REQUEST.search(message))


def codes_in(masked: str) -> list[str]:
    """Return the codes that masking has left in a message."""
    return list(dict.fromkeys(filter(_has_a_codes_value, _NUMBER.findall(masked))))


def _has_a_codes_value(number: str) -> bool:
    return number in _EXIT_CODES or number in _STATUSES

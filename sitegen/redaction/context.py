"""Secrets that are known by their context: the key before them, their place, or what the lines nearby speak of."""

import os
import re
from collections.abc import Iterator

from sitegen.redaction.looks import MARK, Span, could_be_token, line_at, occurrences

_OWN_SECRETS = ("GITHUB_TOKEN", "GH_TOKEN", "CLICKHOUSE_PASSWORD")

# A key is named like a secret if it ends so. Whatever follows a password's key may be one. The other words
# have innocent meanings too, so their values must also look like no word.
_PASSWORD_KEY = r"pass(?:word|wd|phrase)|secret(?:[_-]?key(?:_base)?)?|(?<=_)(?:pass|pwd?)|(?:store|key)pass"
_TOKEN_KEY = (
    r"token|credentials?|(?<![a-z])(?:auth|(?-i:pass)|pwd?|sig)(?![ ])|signature(?==)|session[_-]?id"
    r"|(?:api|access|account|admin|app|auth|client|encryption|license|master|private|service|signing|subscription)"
    r"[_ -]?key(?:[_-]?data)?|(?-i:_KEY)|(?<=[?&])(?:key|code)"
)
_KEY_SIGNS = ("pass", "secret", "pw", "token", "credential", "auth", "sig", "session", "key", "code=")
_ASSIGNMENT = re.compile(
    rf"""
    (?:(?P<password>{_PASSWORD_KEY})|{_TOKEN_KEY})\d?
    (?P<separator>
        (?:\\*["'])?\]?[ \t]{{0,40}}(?:=>|:=|==?|:(?!:))[ \t]{{0,40}}
        | >(?=[^<\n]{{1,4000}}</)   # XML
        | ["'],[ ]?(?=b?["'])       # a pair, or the next argument of a command
        | (?:[ ]is)?[ ]
    )
    (?:
        [bu]?(?P<quote>\\*["'`])(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\\\n])){{1,4000}}+)
        | (?P<bare>(?:(?![;&,]\w+=|\\n|</|{MARK})[^\s"'`]){{1,4000}}+)
    )
    """,
    re.IGNORECASE | re.VERBOSE,
)
_FLAG = re.compile(r"(?:^|[\s\"'])--?[\w-]*$|[\"']\w+-[\w-]*$")  # or a header's name, as the first of a pair
_TEST_OR_OPTION = re.compile(r"[\w./-]+\.py::|--[a-z-]+=[\w./-]+\.py::")
_STANDS_FOR_A_VALUE = re.compile(
    r"(?i:none|null|nil|undefined|true|false|\*+)$|[<({\[=]|\$[{(]|\$[A-Z_]+$|%[s(]|[A-Za-z_.]+[(\[]|self\."
)

# Each pattern's group is a secret. It is tried only on a text that holds one of its signs, in lower case.
_PLACES = {
    ("://",): r"://((?:[\w.%+~@-]{0,100}:(?!\d+(?:[/?#\s]|$)|[/\\])[^\s@<>'\"]{1,500}(?:@[^\s/@<>'\"]{1,99})*"
    r"|(?=[A-Za-z._-]*\d|[A-Za-z]{20})[\w.%+~=-]{12,500})):?@(?!sha256:)",
    ("@tcp(",): r"\w:([^\s:'\"]{1,200})@tcp\(",
    ("curl",): r"[ '\"](?:-u|--user)(?:[ =]|['\"], )['\"]?[\w.@-]{0,100}:([^\s'\"$<]+)",
    ("authorization", "cookie"): r"(?i:authorization|cookie)\\?['\"]?\]?(?:[:=]|(?<=['\"]),) ?\[?b?\\?['\"]?"
    r"(?:[A-Za-z]{3,10} )?+((?=\S{0,99}[\d=]|\w{20})[^\s'\"\\<]{8,}+(?: [\w-]+=[^\s'\"\\]*)*)",
    ("bearer ", "basic "): r"(?:[Bb]earer|Basic) (?![A-Z]?[a-z_.-]+(?![\w+/=]))([\w.+/=~-]{12,})",
    ("private key",): r"PRIVATE KEY(?: BLOCK)?-----((?:(?:\s|\\+[nr]|['\"|>]|E  |[\d:.T-]{20,30}Z)++"
    r"(?:[\w-]+: [\w,-]+|[A-Za-z0-9+/=.]{16,}+|[A-Za-z0-9+/=]++(?=[\s\\nr'\"|>E\d:.TZ-]{1,50}END ))"
    r")+)",
}
_CONTEXTS = {signs: re.compile(pattern) for signs, pattern in _PLACES.items()}

# An assertion names a secret on one line, and shows it on another. So does a diff of nested values.
_MENTION = re.compile(
    r"(?i:(?<!test_)(?:pass(?:word|wd)|secret|token|api[_ -]?key|credentials?|cookie|header value)(?![a-z_])|\bauth\b)"
)
_MENTION_SIGNS = ("passw", "secret", "token", "key", "credential", "cookie", "header value", "auth")
_LINES_NEARBY = 6
_VALUE = r"""(?!redacted|omitted)[^\s'"`<>()\[\]{},;=\\]{8,}+"""
# In quotes or brackets, or alone on a line of a diff.
_LITERAL = re.compile(
    rf"""(?:(?<=['"<=])|(?<==\[)|(?<=Optional\[)){_VALUE}(?=['">\];\\])|(?<=\s[+-] ){_VALUE}$|(?<= "){_VALUE}$""",
    re.MULTILINE,
)
# People set a value apart with nothing but spaces, or with backticks.
_BARE = re.compile(rf"(?<=[ `|])(?=\S{{0,40}}\d){_VALUE}(?<![.:])(?=[.,`|]*(?:\s|$))")
# Many programs take a password after -p or -a.
_SHORT_FLAG = re.compile(r"""-(?<=[\s'"]-)[ap](?:['"], ['"]| )?+([^\s'"<=]{8,}+)(?!=)""")
_ORDINARY = re.compile(
    r"""
    (?![\da-f-]{36}$)                          # a UUID may be a key
    [a-z_][a-z\d_]*+(?:[.:-]+[a-z\d_]++)++     # linux-x86_64
    | [A-Za-z_.]+ | \w*_\w*                    # a name in code
    | [\w-]+(?:[.@][\w-]+)*\.[\w-]+            # a file, a host, an e-mail address
    | .*/.* | [-|].* | [\d.:+TZ-]+             # a path, a flag, a number or a time
    | (?:[\w.]+@)?[\da-f]{6,15} | [\da-f]{40}  # a Java object, a commit
    """,
    re.VERBOSE,
)


def secrets_in(text: str, is_output: bool) -> Iterator[Span]:
    for variable in _OWN_SECRETS:
        secret = os.environ.get(variable, "").strip()
        if len(secret) >= 12:
            yield from occurrences(secret, text)
    lower = text.replace("İ", "i").lower()  # that letter alone would become two, and move every position
    for signs, pattern in _CONTEXTS.items():
        if any(sign in lower for sign in signs):
            yield from (match.span(1) for match in pattern.finditer(text))
    for start, end in _lines_with(_KEY_SIGNS, text, lower):
        for match in _ASSIGNMENT.finditer(text, start, end):
            if span := _assigned_secret(match, is_output):
                yield span
    if is_output:
        yield from _near_mentions(text, lower)
        yield from (flag.span(1) for flag in _SHORT_FLAG.finditer(text) if _is_odd(flag[1]))


def _near_mentions(text: str, lower: str) -> Iterator[Span]:
    done = 0
    for line in sorted(_lines_with(_MENTION_SIGNS, text, lower)):
        if not (mention := _MENTION.search(text, *line)):
            continue
        start, end = line
        values = list(_BARE.finditer(text, mention.end(), end))
        for _ in range(_LINES_NEARBY):
            start, _ = line_at(text, max(start - 1, 0))
            _, end = line_at(text, end)
        values += _LITERAL.finditer(text, max(start, done), end)
        yield from (value.span() for value in values if _is_odd(value[0]))
        done = end


def _is_odd(value: str) -> bool:
    """Return whether the value is not a word, name, number, path, address or commit id."""
    return could_be_token(value) and not _ORDINARY.fullmatch(value)


def _lines_with(signs: tuple[str, ...], text: str, lower: str) -> set[Span]:
    """Return the lines that hold a sign. A plain search for those is far quicker than any pattern."""
    lines = set()
    for sign in signs:
        end = 0
        while (position := lower.find(sign, end)) >= 0:
            start, end = line_at(text, position)
            lines.add((start, end))
    return lines


def _assigned_secret(match: re.Match[str], is_output: bool) -> Span | None:
    """Return where the value of a key is, if it may be a secret."""
    separator, is_quoted = match["separator"], bool(match["quoted"])
    start = match.start("quoted" if is_quoted else "bare")
    value = match["quoted"] or match["bare"].rstrip(",;:.)]}>")
    if not value or value.startswith((MARK, "<|")) or (not is_quoted and _STANDS_FOR_A_VALUE.match(value)):
        return None
    if separator == " " and _TEST_OR_OPTION.match(value):  # the next argument, after a test called `…_pass`
        return None
    is_flag = bool(_FLAG.search(match.string[max(match.start() - 40, 0) : match.start()]))
    if "," in separator and not is_flag:
        return None
    # After a colon or a space, bare words are the rest of a sentence.
    is_assigned = (
        (is_quoted and separator != " ")
        or "=" in separator
        or separator == ">"
        or (is_flag and separator == " ")
    )
    is_password = bool(match["password"]) and is_output and is_assigned
    return (start, start + len(value)) if is_password or could_be_token(value) else None

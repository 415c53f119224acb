"""Keeping secrets that leaked into a log or an issue out of the store, the site and the terminal.

The pytest plugin uses this too, so it needs the standard library only.
"""

import os
import re

REDACTED = "<redacted>"

# Each shape is tried only if the text holds one of its signs. None may match words: `test_weighs_each_item`.
_SHAPES = {
    ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"): (
        r"(?:(?<![a-z])|(?<=\\n))gh[pousr]_(?:\d+_)?[A-Za-z0-9]{20}[\w.-]*"
    ),
    ("github_pat_",): r"github_pat_[A-Za-z0-9]{20}\w*",
    ("AKIA", "ASIA"): r"A[KS]IA[A-Z0-9]{16}\b",
    ("xox",): r"xox[abeprs]-[\w-]{10,}",
    ("hf_", "npm_"): r"(?:hf|npm)_[A-Za-z0-9]{34,}",
    ("pypi-", "glpat-"): r"pypi-Ag[\w-]{40,}|glpat-[\w-]{20,}",
    ("eyJ",): r"eyJ[\w-]{10,2000}\.eyJ[\w-]{10,}\.[\w-]+",
    ("earer ", ": token ", ": Basic "): (
        r"(?:(?<=[Bb]earer )|(?<=n: token )|(?<=n: Basic ))(?![a-z_]+\b)[\w.+/=-]{16,}"
    ),
    ("://",): r"(?<=://)[\w.%+~-]{0,100}:[^\s/@<>'\"?#,|]{4,500}(?=@(?!sha256:))",
    ("Signature=", "sig="): r"(?:(?<=Signature=)|(?<=[?&]sig=))[\w%+/=-]{16,}",
}
_PATTERNS = {signs: re.compile(shape) for signs, shape in _SHAPES.items()}
_COLOUR = re.compile(r"(?:\x1b|#x1B)\[[0-9;]{0,30}m")
_SHORTEST_TOKEN = 12


def redact(text: str) -> str:
    if "\x1b" in text or "#x1B" in text:  # a colour code may split a secret, and pages show it whole
        plain = _COLOUR.sub("", text)
        if (redacted := _without_secrets(plain)) != plain:
            return redacted
    return _without_secrets(text)


def redact_within(value: object) -> object:
    """Each string of a value that is about to become JSON. In JSON's text, a match could split an escape."""
    if isinstance(value, dict):
        return {key: redact_within(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [redact_within(item) for item in value]
    return redact(value) if isinstance(value, str) else value


def _without_secrets(text: str) -> str:
    for variable in ("GITHUB_TOKEN", "GH_TOKEN"):  # whatever its shape
        if len(token := os.environ.get(variable, "").strip()) >= _SHORTEST_TOKEN:
            text = text.replace(token, REDACTED)
    for signs, pattern in _PATTERNS.items():
        if any(map(text.__contains__, signs)):
            text = pattern.sub(REDACTED, text)
    return text

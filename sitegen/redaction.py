"""Keeping secrets that leaked into a log or an issue out of the store, the site and the terminal."""

import os
import re

REDACTED = "<redacted>"

# None of these can match a quote or a backslash, so they are safe to apply to JSON text.
_SHAPES = {
    ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"): r"gh[pousr]_[A-Za-z0-9_.-]{20,}",
    ("github_pat_",): r"github_pat_\w{20,}",
    ("AKIA", "ASIA"): r"A[KS]IA[A-Z0-9]{16}\b",
    ("xox",): r"xox[abeprs]-[\w-]{10,}",
    ("hf_", "npm_"): r"(?:hf|npm)_[A-Za-z0-9]{34,}",
    ("pypi-", "glpat-"): r"pypi-Ag[\w-]{40,}|glpat-[\w-]{20,}",
    ("eyJ",): r"eyJ[\w-]{10,2000}\.eyJ[\w-]{10,}\.[\w-]+",
    (
        "Bearer ",
        "bearer ",
        ": token ",
        ": Basic ",
    ): r"(?:(?<=[Bb]earer )|(?<=n: token )|(?<=n: Basic ))[\w.+/=-]{16,}",
    ("://",): r"(?<=://)[\w.%-]{1,100}:[\w.%+=!$*-]{4,500}(?=@)",
    ("Signature=", "sig="): r"(?:(?<=Signature=)|(?<=[?&]sig=))[\w%+/=-]{16,}",
}
_PATTERNS = {signs: re.compile(shape) for signs, shape in _SHAPES.items()}
_SHORTEST_TOKEN = 12


def redact(text: str) -> str:
    for variable in ("GITHUB_TOKEN", "GH_TOKEN"):  # whatever its shape
        if len(token := os.environ.get(variable, "").strip()) >= _SHORTEST_TOKEN:
            text = text.replace(token, REDACTED)
    for signs, pattern in _PATTERNS.items():
        if any(sign in text for sign in signs):
            text = pattern.sub(REDACTED, text)
    return text

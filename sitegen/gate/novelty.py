"""Whether a disabled test fails with an error that the site has never seen. The disable may then hide a new bug."""

from collections.abc import Container
from contextlib import suppress
from functools import cache
from pathlib import Path

from sitegen.config import Config, load_config
from sitegen.core.disabled import ListedTest
from sitegen.errors import SitegenError
from sitegen.signatures import Analyser, Signature
from sitegen.signatures.values import redact_output


def new_error(error: str, name: str, listed: ListedTest, top: Path) -> str:
    """Return the error's line if it is new in this test, and otherwise nothing."""
    if not error.strip():
        return ""
    signature = signature_of(error, name, top)
    return "" if is_among(signature, listed.errors) else signature.plain_line or signature.headline


def signature_of(error: str, name: str, top: Path) -> Signature:
    return _analyser(top).analyse(redact_output(error), name).signatures[0]


def is_among(signature: Signature, errors: Container[str]) -> bool:
    return any(name in errors for name in signature.names)


@cache
def _analyser(top: Path) -> Analyser:
    """Return one that groups errors as the site does. A missing or faulty config must not stop a test run."""
    config = Config()
    with suppress(SitegenError):
        config = load_config(top / "sitegen.yml")
    return Analyser(config.signatures)

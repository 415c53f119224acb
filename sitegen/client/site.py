"""A published site, at a URL or in a folder, or its list in a repository."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from sitegen import fetching
from sitegen.clock import current_time
from sitegen.core.disabled import LIST_PATH, Entry, check_age, read_entries
from sitegen.errors import SitegenError
from sitegen.model import Reproduction

T = TypeVar("T")

_TESTS = "api/v1/tests.json"
_PATIENT_SECONDS = 120  # that file can be large, and no test run waits for it


class Proof(Struct, frozen=True):
    runs: int
    command: str | None


class Clue(Struct, frozen=True):
    kind: str
    message: str
    next_step: str
    command: str | None
    compare_url: str | None
    tests: tuple[str, ...] = ()


class Mark(Struct, frozen=True):
    kind: str
    path: str
    line: int
    reason: str | None


class KnownError(Struct, frozen=True):
    id: str
    headline: str
    check: str | None = None

    @property
    def names(self) -> list[str]:
        return list(filter(None, (self.id, self.headline, self.check)))


class FailedRun(Struct, frozen=True):
    seeds: dict[str, str]
    after: tuple[str, ...]


class Cost(Struct, frozen=True):
    jobs: int | None
    minutes: float | None


class NamedTest(Struct, frozen=True):
    """All that a person may call a test by."""

    name: str
    suite: str | None
    file: str | None
    runner: str | None
    root: str | None
    path: str | None
    title: str | None
    url: str
    issues: tuple[int, ...]
    label: str | None = None  # its address


class KnownTest(NamedTest, frozen=True, kw_only=True):
    """A row of tests.json."""

    status: str
    platforms: tuple[str, ...] | None
    cc: tuple[str, ...]
    assignees: tuple[str, ...]
    code_owners: tuple[str, ...]
    repro: str | None
    error: str | None
    verdict: str
    evidence: str
    command: str | None
    command_doubt: str | None
    proof: Proof | None
    cost_summary: str | None
    clues: tuple[Clue, ...]
    traceback: str | None
    traceback_from: str | None
    dormant: bool = False
    outlook_summary: str | None = None
    marks: tuple[Mark, ...] = ()
    cost: Cost | None = None
    verdicts: dict[str, str] = {}
    errors: tuple[KnownError, ...] = ()
    failed_runs: tuple[FailedRun, ...] = ()
    reproduction: Reproduction | None = None


class Tests(Struct):
    repo: str | None
    tests: list[dict[str, Any]]


def known_tests(rows: list[dict[str, Any]]) -> list[KnownTest]:
    try:
        return msgspec.convert(rows, list[KnownTest])
    except msgspec.ValidationError as error:
        raise SitegenError(f"{_TESTS} is not as this sitegen writes it: {error}.") from None


class Site:
    def __init__(self, address: str) -> None:
        """Accept the site's address, that of its front page, or the one that the pytest plugin takes."""
        self._top = (
            re.sub(r"(?:^|[/\\])(?:index\.html|disabled-tests\.json)$", "", address).rstrip("/") or "."
        )

    @property
    def address(self) -> str:
        return self._top

    def address_of(self, path: str) -> str:
        is_a_local_page = path.endswith("/") and fetching.is_local(self._top)
        return f"{self._top}/{path}{'index.html' if is_a_local_page else ''}"

    def page(self, path: str) -> str | None:
        """Return where a person can open the page, or None for a repository's list, which comes without pages."""
        return None if fetching.repository_at(self._top) else self.address_of(path)

    def disabled(self, top: Path) -> list[Entry]:
        """Return the list, for the checkout at `top`."""

        def parse(content: bytes) -> list[Entry]:
            document = msgspec.json.decode(content)
            entries = read_entries(document, top)
            check_age(document.get("data_as_of"), current_time())
            return entries

        return self._read(LIST_PATH, parse)

    def tests(self) -> Tests:
        return self._read(_TESTS, msgspec.json.Decoder(Tests).decode, _PATIENT_SECONDS)

    def _read(self, path: str, parse: Callable[[bytes], T], seconds: float = fetching.DEADLINE_SECONDS) -> T:
        address = self.address_of(path)
        try:
            return parse(fetching.read(address, seconds))
        except OSError as error:
            raise SitegenError(f"Cannot read {address}: {error.strerror or error}.") from None
        except (ValueError, RecursionError) as error:
            raise SitegenError(f"Cannot use {address}: {error}.") from None

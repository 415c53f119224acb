"""A published site, at a URL or in a folder."""

import re
from typing import TypeVar

import msgspec
from msgspec import Struct

from sitegen import fetching
from sitegen.errors import SitegenError
from sitegen.grammar import DISABLED_IN_FULL, canonical_platform

T = TypeVar("T")


class Issue(Struct, frozen=True):
    number: int
    url: str
    platforms: tuple[str, ...]  # none means all

    def applies_on(self, platforms: set[str]) -> bool:
        return not self.platforms or not platforms.isdisjoint(map(canonical_platform, self.platforms))


class Spelling(Struct, frozen=True):
    name: str
    group: str
    module: tuple[str, ...]


class Proof(Struct, frozen=True):
    rate: float | None
    runs: int
    command: str | None


class DisabledTest(Struct, frozen=True):
    name: str
    suite: str | None
    runner: str | None
    root: str | None
    path: str | None
    url: str
    issues: tuple[Issue, ...]
    spellings: tuple[Spelling, ...]
    in_reports: bool
    proof: Proof


class _Disabled(Struct):
    disabled: list[DisabledTest]


class Site:
    def __init__(self, address: str) -> None:
        """People also give the address of its front page, or the one that the pytest plugin takes."""
        self._top = (
            re.sub(r"(?:^|[/\\])(?:index\.html|disabled-tests\.json)$", "", address).rstrip("/") or "."
        )

    def address_of(self, path: str) -> str:
        is_a_local_page = path.endswith("/") and "://" not in self._top
        return f"{self._top}/{path}{'index.html' if is_a_local_page else ''}"

    def disabled(self) -> list[DisabledTest]:
        return self.read(DISABLED_IN_FULL, _Disabled).disabled

    def read(self, path: str, shape: type[T]) -> T:
        address = self.address_of(path)
        try:
            return msgspec.json.decode(fetching.read(address), type=shape)
        except OSError as error:
            raise SitegenError(f"Cannot read {address}: {error.strerror or error}.") from None
        except msgspec.ValidationError as error:
            raise SitegenError(f"Cannot use {address}: {error}. Was it built by an older sitegen?") from None
        except (ValueError, RecursionError) as error:
            raise SitegenError(f"Cannot read {address}: {error}.") from None

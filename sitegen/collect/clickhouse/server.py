"""Asking the server: read-only, with parameters, and row by row."""

import os
import re
from collections.abc import Iterator
from typing import TypeVar
from urllib.parse import urlsplit

import msgspec

from sitegen.collect.clickhouse.mapping import Mapping, results_query, selected
from sitegen.errors import SitegenError

Row = TypeVar("Row")

_MAX_REASON = 300
_DENIED = "Not enough privileges"
_NEEDED_GRANT = re.compile(r"have (?:the )?grant (.+? ON \S*[^\s.:])", re.IGNORECASE)


class ClickHouseError(SitegenError):
    """Its message is published on the status page, so it names neither the host nor the user."""


class Server:
    def __init__(self, url: str, mapping: Mapping) -> None:
        try:
            import clickhouse_connect
            from clickhouse_connect.driver.exceptions import Error
            from urllib3.exceptions import HTTPError
        except ImportError:
            raise ClickHouseError(
                "Install sitegen with its `[clickhouse]` extra to read ClickHouse."
            ) from None
        self._mapping, self._faults = mapping, (Error, HTTPError, OSError)
        address = urlsplit(url)
        try:
            self._client = clickhouse_connect.get_client(
                interface=address.scheme,
                host=address.hostname,
                port=address.port or (443 if address.scheme == "https" else 80),
                database=address.path.strip("/") or "default",
                username=os.environ.get("CLICKHOUSE_USER") or "default",
                password=os.environ.get("CLICKHOUSE_PASSWORD", ""),
                compress=False,
                autogenerate_session_id=False,
            )
        except (*self._faults, ValueError) as error:
            if "AUTHENTICATION_FAILED" in str(error) or "REQUIRED_PASSWORD" in str(error):
                raise ClickHouseError("The server refused CLICKHOUSE_USER and CLICKHOUSE_PASSWORD.") from None
            raise ClickHouseError(_reason(error)) from None
        # An account that is read-only already may not set this.
        known = self._client.server_settings.get("readonly")
        self._settings = {} if known and known.value != "0" else {"readonly": 1}

    def close(self) -> None:
        self._client.close()

    def rows(self, query: str, kind: type[Row], **parameters: object) -> Iterator[Row]:
        """The query may select from `results`, the mapped rows."""
        decoder = msgspec.json.Decoder(kind, strict=False)  # 64-bit numbers may come quoted
        try:
            for line in self._lines(f"WITH results AS ({results_query(self._mapping)}) {query}", parameters):
                yield decoder.decode(line.decode(errors="replace"))
        except msgspec.DecodeError:  # a query that fails midway ends its answer with the error
            raise ClickHouseError("The server broke off its answer. Its log has the reason.") from None
        except self._faults as error:
            if _DENIED in str(error):  # no fault of the mapping's
                raise ClickHouseError(_reason(error)) from None
            raise ClickHouseError(self._mistake() or _reason(error)) from None

    def _lines(self, query: str, parameters: dict[str, object]) -> Iterator[bytes]:
        with self._client.raw_stream(query, parameters, self._settings, "JSONCompactEachRow") as answer:
            yield from answer

    def _mistake(self) -> str | None:
        """The server's error quotes the whole query, so try each part alone to name the config key."""
        table, where, columns = self._mapping
        probes = {"table": f"SELECT 1 FROM {table}", "where": f"SELECT 1 FROM {table} WHERE {where}"}
        for column, sql in columns.items():
            probes[f"columns.{column}"] = f"SELECT {selected(column, sql)} FROM {table}"
        for key, probe in probes.items():
            try:
                list(self._lines(f"{probe} LIMIT {{none:UInt8}}", {"none": 0, "start": 2**31}))
            except self._faults as error:
                if "DB::Exception" not in str(error):
                    return None
                return f"Check `clickhouse.{key}`. {_reason(error)}"
        return None


def _reason(error: BaseException) -> str:
    _, is_from_server, reason = str(error).partition("DB::Exception: ")
    if not is_from_server:
        return "The server at `clickhouse.url` cannot be reached, or is not ClickHouse's HTTP interface."
    if _DENIED in reason:  # the server's own words begin with the user's name
        needed = _NEEDED_GRANT.search(reason)
        advice = f"Grant it `{needed[1]}`." if needed else "The server's log names it."
        return f"CLICKHOUSE_USER lacks a privilege. {advice}"
    for tail in (" in scope ", " (version ", " (for url "):
        reason = reason.partition(tail)[0]
    return f"The server says: {' '.join(reason.split())[:_MAX_REASON].rstrip('.')}."

"""Asking the server, read-only and row by row. Its tables are mapped to a row for each test case in each trunk job."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple, TypeVar
from urllib.parse import urlsplit

import msgspec

from sitegen.collect.actions import TRUNK_EVENTS
from sitegen.config.schema import ClickHouseColumn, ClickHouseSettings
from sitegen.errors import SitegenError

Row = TypeVar("Row")

_MAX_REASON = 300
_DENIED = "Not enough privileges"
_NEEDED_GRANT = re.compile(r"have (?:the )?grant (.+? ON \S*[^\s.:])", re.IGNORECASE)


class Mapping(NamedTuple):
    """SQL from the config or a preset. No text from issues or results ever gets here."""

    table: str
    where: str
    columns: dict[ClickHouseColumn, str]


_STANDARD = Mapping(
    "test_results",
    "1",
    {
        "time": "time",
        "inserted": "inserted",
        "job_id": "job_id",
        "job_name": "job_name",
        "workflow": "workflow",
        "commit": "commit",
        "run": "run",
        "attempt": "attempt",
        "url": "url",
        "suite": "suite",
        "name": "name",
        "file": "file",
        "passed": "status = 'passed'",
        "skipped": "status = 'skipped'",
        "failures": "if(status = 'failed', [message], [])",
        "skip_message": "if(status = 'skipped', message, '')",
    },
)


def _texts_in(column: str) -> str:
    return f"arrayMap(each -> if(each.text = '', each.message, each.text), t.{column})"


# Only the run knows whose branch `main` is, and what started it. A job's `workflow_event` is no substitute: it is
# an alias of a dictionary that lags, and that takes the privilege dictGet. A run can be started again for 30 days.
# This leaves out `ciflow/` tags, and the `trunk/` tags with which PyTorch tries a suspect commit again.
_PYTORCH_TRUNK_RUNS = f"""
    SELECT id FROM default.workflow_run
    WHERE event IN {TRUNK_EVENTS} AND head_branch = 'main'
      AND repository.full_name = 'pytorch/pytorch' AND head_repository.full_name = 'pytorch/pytorch'
      AND created_at >= toDateTime({{start:UInt32}}) - INTERVAL 35 DAY
"""

# Until its parts are merged, workflow_job has a row for each state that a job went through. The last is wanted.
_PYTORCH_TRUNK_JOBS = f"""
    SELECT id, name, workflow_name, head_sha, html_url, started_at FROM default.workflow_job
    WHERE head_branch = 'main' AND started_at >= toDateTime({{start:UInt32}}) - INTERVAL 1 DAY
      AND run_id IN ({_PYTORCH_TRUNK_RUNS})
    ORDER BY started_at DESC LIMIT 1 BY id
"""

_PYTORCH = Mapping(
    f"tests.all_test_runs AS t JOIN ({_PYTORCH_TRUNK_JOBS}) AS j ON j.id = t.job_id",
    "1",
    {
        "time": "j.started_at",
        "inserted": "t.time_inserted",
        "job_id": "t.job_id",
        "job_name": "j.name",
        "workflow": "j.workflow_name",
        "commit": "j.head_sha",
        "run": "t.workflow_id",
        "attempt": "t.workflow_run_attempt",
        "url": "j.html_url",
        "suite": "t.classname",
        "name": "t.name",
        "file": "t.file",
        "passed": "empty(t.failure) AND empty(t.error) AND empty(t.skipped)",
        "skipped": "notEmpty(t.skipped)",
        "failures": f"arrayConcat({_texts_in('rerun')}, {_texts_in('failure')}, {_texts_in('error')})",
        "skip_message": "tupleElement(t.skipped[1], 'message')",
    },
)

_CASTS: dict[ClickHouseColumn, str] = {
    "time": "toUnixTimestamp(toDateTime({}))",
    "inserted": "toDateTime({})",
    "attempt": "toUInt32(ifNull({}, 1))",
    "passed": "toUInt32(ifNull({}, 0))",
    "skipped": "toUInt32(ifNull({}, 0))",
    "failures": "arrayMap(each -> ifNull(each, ''), {})",
}


def resolve_mapping(settings: ClickHouseSettings) -> Mapping:
    preset = _PYTORCH if settings.preset == "pytorch" else _STANDARD
    columns = preset.columns | settings.columns
    return Mapping(settings.table or preset.table, settings.where or preset.where, columns)


def selected(column: ClickHouseColumn, expression: str) -> str:
    """Return a column's SQL. The prefix keeps its alias from hiding the project's column of that name."""
    cast = _CASTS.get(column, "ifNull(toString({}), '')")
    return f"{cast.format(expression)} AS r_{column}"


def results_query(mapping: Mapping) -> str:
    """Return the SQL for the rows from `start` until `end`. The bound on insertion skips old partitions."""
    columns = ", ".join(selected(*each) for each in mapping.columns.items())
    return f"""
        SELECT {columns} FROM {mapping.table} WHERE ({mapping.where})
        AND r_time >= {{start:UInt32}} AND r_time < {{end:UInt32}}
        AND r_inserted >= toDateTime({{start:UInt32}}) - INTERVAL 1 DAY
    """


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
        """Yield a query's rows. It may select from `results`, the mapped rows."""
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
        """Return which config key is at fault. The server's error quotes the whole query, so try each part."""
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

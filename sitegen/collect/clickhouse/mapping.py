"""A project's tables, seen as one shape: a row for each test case in each trunk job."""

from typing import NamedTuple

from sitegen.collect.actions.listing import TRUNK_EVENTS
from sitegen.config.schema import ClickHouseColumn, ClickHouseSettings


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
    """The prefix keeps an alias from hiding the project's own column of that name."""
    cast = _CASTS.get(column, "ifNull(toString({}), '')")
    return f"{cast.format(expression)} AS r_{column}"


def results_query(mapping: Mapping) -> str:
    """The rows from `start` until `end`. The bound on insertion lets the server skip old partitions."""
    columns = ", ".join(selected(*each) for each in mapping.columns.items())
    return f"""
        SELECT {columns} FROM {mapping.table} WHERE ({mapping.where})
        AND r_time >= {{start:UInt32}} AND r_time < {{end:UInt32}}
        AND r_inserted >= toDateTime({{start:UInt32}}) - INTERVAL 1 DAY
    """

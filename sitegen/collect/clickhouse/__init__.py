"""CI results from ClickHouse, which aggregates them. Only this package needs the `clickhouse` extra."""

from sitegen.collect.clickhouse.sync import sync_clickhouse

__all__ = ["sync_clickhouse"]

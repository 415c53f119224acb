"""CI results from ClickHouse, which aggregates them. Only this package needs the `clickhouse` extra."""

from sitegen.collect.clickhouse.sync import sync_failures, sync_totals

__all__ = ["sync_failures", "sync_totals"]

"""CI results from ClickHouse: the days with new rows, and older ones for tests that have only now come to matter."""

from collections.abc import Callable, Collection
from contextlib import closing

from msgspec import Struct

from sitegen.collect.clickhouse import queries
from sitegen.collect.clickhouse.days import DAY, DayReader
from sitegen.collect.clickhouse.mapping import resolve_mapping
from sitegen.collect.clickhouse.queries import Wanted, checksums
from sitegen.collect.clickhouse.server import ClickHouseError, Server
from sitegen.collect.context import Context
from sitegen.model import Problem
from sitegen.runners import TestName
from sitegen.store.database import from_day, to_day
from sitegen.text import plural

_SOURCE = "ClickHouse"
_PROGRESS = "clickhouse.progress"
_OVERLAP = 3600  # seconds that a row may take from its `inserted` to being visible


class _Progress(Struct):
    """Saved after each step, so that an interrupted sync goes on from there."""

    basis: str  # what the rest was read with
    listed_at: int = 0  # by the server's clock
    first_day: int = 0
    days: set[int] = set()
    need_failures: set[int] = set()
    need_totals: set[int] = set()
    wanted: Wanted = Wanted()  # the days that need nothing have these tests' totals


def sync_failures(context: Context) -> bool:
    """The first step, since what fails is wanted. Returns whether it was done."""
    return _with_server(context, lambda server: _read_failures(server, context))


def sync_totals(context: Context, tests: Collection[TestName]) -> bool:
    """Returns whether the results are up to date. If not, the site is built from what the store has."""
    wanted = checksums(tests, context.store.history.failed_or_skipped())
    return _with_server(context, lambda server: _read_totals(server, context, wanted))


def _with_server(context: Context, read: Callable[[Server], None]) -> bool:
    settings = context.config.clickhouse
    assert settings.url
    try:
        with closing(Server(settings.url, resolve_mapping(settings))) as server:
            read(server)
    except ClickHouseError as error:
        context.feedback.warn(f"CI results are not up to date: ClickHouse could not be read. {error}")
        context.store.note_problem(Problem(_SOURCE, f"Results are as last read. {error}", context.now))
        return False
    return True


def _read_failures(server: Server, context: Context) -> None:
    saved = context.store.fact(_PROGRESS, _Progress)
    progress = _with_new_rows(server, context, saved.get())
    saved.set(progress)
    for day in sorted(progress.need_failures, reverse=True):
        context.feedback.progress(f"ClickHouse: the failures of {from_day(day)}")
        DayReader(server, context, day).read_failures()
        progress.need_failures.remove(day)
        saved.set(progress)


def _read_totals(server: Server, context: Context, wanted: Wanted) -> None:
    saved = context.store.fact(_PROGRESS, _Progress)
    progress = saved.get()
    assert progress
    changed = len(progress.need_totals)
    newly_wanted = wanted - progress.wanted
    for day in sorted(progress.days, reverse=True):
        context.feedback.progress(f"ClickHouse: the totals of {from_day(day)}")
        reader = DayReader(server, context, day)
        if day in progress.need_totals:
            reader.read_totals(wanted)
            progress.need_totals.remove(day)
            saved.set(progress)
        else:
            reader.read_totals(newly_wanted)
    progress.wanted = wanted
    saved.set(progress)
    context.store.clear_problem(_SOURCE)
    context.store.results_as_of.set(context.now)
    context.feedback.note(f"ClickHouse: {plural(changed, 'day')} with new results read.")


def _with_new_rows(server: Server, context: Context, progress: _Progress | None) -> _Progress:
    settings, today = context.config.clickhouse, to_day(context.now)
    first = today - min(settings.lookback_days, context.config.history.retention_days)
    if last_run := context.store.runs.newest_read():  # those results would count twice
        first = max(first, to_day(last_run) + 1)
    basis = repr((resolve_mapping(settings), settings.lookback_days))
    # After a clock that ran ahead, the first day goes back.
    if not progress or progress.basis != basis or first < progress.first_day:
        progress = _Progress(basis)
    progress.first_day = first
    ((progress.listed_at, changed),) = server.rows(
        queries.CHANGED_DAYS,
        tuple[int, set[int]],
        start=max(first, 1) * DAY,
        end=(today + 2) * DAY,
        since=max(progress.listed_at - _OVERLAP, 0),
    )
    progress.days = {day for day in progress.days | changed if day >= first}
    progress.need_failures = (progress.need_failures | changed) & progress.days
    progress.need_totals = (progress.need_totals | changed) & progress.days
    return progress

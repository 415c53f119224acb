"""Single runs of a test, each with its duration and the tests before it, for `timing` and `order`.

Reports are too many to read them all, so these are a test's latest failures and the passes nearest to them.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from sitegen.model import NO_DURATION, Cases, Job
from sitegen.report.advice.clues.subjects import Subject
from sitegen.report.catalogue import Test
from sitegen.report.evidence import Failure

_ORDERS_KEPT = 64


class Run(NamedTuple):
    job: Job
    failure: Failure | None
    seconds: float | None
    earlier: int  # a bit for the id of each test that the report lists before it
    everything: int  # and for every test in the report


class _Order:
    """Where some tests stand in one report. A retried one counts where it first ran."""

    def __init__(self, test_ids: Sequence[int], wanted: Collection[int]) -> None:
        self.places: dict[int, tuple[int, int]] = {}  # its position, and the tests before it
        bitmap = bytearray(max(test_ids) // 8 + 1)
        for position, test_id in enumerate(test_ids):
            if test_id in wanted and test_id not in self.places:
                self.places[test_id] = position, int.from_bytes(bitmap, "little")
            bitmap[test_id >> 3] |= 1 << (test_id & 7)
        self.everything = int.from_bytes(bitmap, "little")


def read_runs(subjects: Iterable[Subject], cases: Callable[[Job], Iterable[Cases]]) -> dict[Test, list[Run]]:
    """Return each test's runs, oldest first, reading each report once."""
    wanted: dict[Job, list[tuple[Test, Failure | None, Sequence[int]]]] = defaultdict(list)
    all_ids: set[int] = set()
    for subject in subjects:
        failures = subject.latest_failures
        result_ids = sorted({failure.result_id for failure in failures})
        all_ids.update(result_ids)
        for failed in failures:
            wanted[failed.job].append((subject.test, failed, [failed.result_id]))
        for job in subject.nearest_passes:
            wanted[job].append((subject.test, None, result_ids))

    runs: dict[Test, list[Run]] = defaultdict(list)
    orders: dict[int, _Order] = {}
    for job in sorted(wanted, key=lambda job: (job.at, job.key)):
        reports = []
        for order_id, test_ids, milliseconds in cases(job):
            order = orders.pop(order_id, None) or _Order(test_ids, all_ids)
            orders[order_id] = order  # the last used comes last
            reports.append((order, milliseconds))
        for order_id in list(orders)[:-_ORDERS_KEPT]:
            del orders[order_id]
        # A job can have a report for each class. Of several that hold a test, nothing tells which has its failure,
        # unless the smaller one is a retry.
        holders = {
            n: report for report in sorted(reports, key=lambda each: len(each[1])) for n in report[0].places
        }
        counts = Counter(n for order, _ in reports for n in order.places) if len(reports) > 1 else {}
        for test, failure, own_ids in wanted[job]:
            test_id = next(filter(holders.__contains__, own_ids), None)
            if test_id is not None and not (
                failure and counts.get(test_id, 1) > 1 + failure.was_retried_alone
            ):
                order, times = holders[test_id]
                position, earlier = order.places[test_id]
                seconds = None if times[position] == NO_DURATION else times[position] / 1000
                runs[test].append(Run(job, failure, seconds, earlier, order.everything))
    return runs

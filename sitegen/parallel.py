"""Using the other cores, where there is enough work and the system can fork."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from sitegen.errors import SitegenError

T = TypeVar("T")
R = TypeVar("R")

MAX_WORKERS = 4
MIN_BATCHES = 8  # fewer do not repay the start

_work: Callable[[int], list[Any]]  # in a worker: inherited by the fork, so that only results are pickled


def in_order(function: Callable[[T], R], items: Sequence[T], batch: int) -> Generator[R, None, None]:
    """`map`, with a bounded number of batches ahead of the reader. What `function` changes in memory is lost."""
    workers = min(len(os.sched_getaffinity(0)), MAX_WORKERS) if sys.platform == "linux" else 1
    if workers == 1 or len(items) < batch * MIN_BATCHES:
        yield from map(function, items)
        return

    def work(start: int) -> list[R]:
        return [function(item) for item in items[start : start + batch]]

    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _begin, (work,))
    ahead: deque[Future[list[R]]] = deque()
    try:
        for start in range(0, len(items), batch):
            ahead.append(pool.submit(_run, start))
            if len(ahead) > 2 * workers:
                yield from ahead.popleft().result()
        while ahead:
            yield from ahead.popleft().result()
    except BrokenProcessPool:
        raise SitegenError(
            "A worker process was killed, perhaps for want of memory. Nothing was changed."
        ) from None
    except BaseException:  # nobody should wait for a long batch whose results are no longer wanted
        for worker in multiprocessing.active_children():
            worker.kill()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _begin(work: Callable[[int], list[Any]]) -> None:
    global _work  # noqa: PLW0603
    _work = work
    gc.freeze()  # a collection would touch, and so copy, all of the parent's memory
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _run(start: int) -> list[Any]:
    return _work(start)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)

"""Using the other cores, where there is enough work and the system can fork."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from sitegen.errors import SitegenError

T = TypeVar("T")
R = TypeVar("R")

_MAX_WORKERS = 4
MIN_BATCHES = 8  # fewer do not repay the start


@contextmanager
def in_order(function: Callable[[T], R], items: Sequence[T], batch: int) -> Iterator[Iterator[R]]:
    """Yield `map(function, items)`, worked out on other cores. What `function` changes in memory is lost.

    This is no ProcessPoolExecutor, which holds every result until it is read, cannot stop a busy worker, and
    hangs if one is killed while it writes to the shared pipe. Here each worker has a pipe of its own, and runs
    only as far ahead as that holds. It inherits its work by the fork, so only results are pickled.
    """
    count = _cores()
    if count == 1 or len(items) < batch * MIN_BATCHES:
        yield map(function, items)
        return
    batches = [items[start : start + batch] for start in range(0, len(items), batch)]
    with ExitStack() as stack:
        pipes = [stack.enter_context(_worker(function, batches[n::count])) for n in range(count)]
        yield (result for pipe in islice(cycle(pipes), len(batches)) for result in _receive(pipe))


@contextmanager
def meanwhile(function: Callable[[], R]) -> Iterator[Callable[[], R | None]]:
    """Call the function on another core, and yield the way to wait for its result. With one core, that is None."""
    if _cores() == 1:
        yield lambda: None
        return
    with _worker(lambda _: function(), [[None]]) as pipe:
        yield lambda: _receive(pipe)[0]


def _cores() -> int:
    return min(len(os.sched_getaffinity(0)), _MAX_WORKERS) if sys.platform == "linux" else 1


@contextmanager
def _worker(function: Callable[[T], R], batches: list[Sequence[T]]) -> Iterator[Connection]:
    reader, writer = multiprocessing.Pipe(duplex=False)
    # As a daemon it is not waited for at exit, should Ctrl-C come before the `try` below.
    process = multiprocessing.get_context("fork").Process(
        target=_work, args=(function, batches, writer), daemon=True
    )
    with reader:
        with writer:
            process.start()
        try:
            yield reader
        finally:
            process.kill()
            process.join()


def _work(function: Callable[[T], R], batches: list[Sequence[T]], pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    gc.freeze()  # a collection would touch, and so copy, all of the parent's memory
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        for batch in batches:
            pipe.send([function(item) for item in batch])
    except Exception as error:
        error.add_note(f"In a worker:\n{traceback.format_exc()}")
        pipe.send(error)


def _receive(pipe: Connection) -> list[Any]:
    try:
        answer: list[Any] | Exception = pipe.recv()
    except (EOFError, OSError):
        raise SitegenError(
            "A worker process was killed, perhaps for want of memory. Nothing was changed."
        ) from None
    if isinstance(answer, Exception):
        raise answer
    return answer


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)

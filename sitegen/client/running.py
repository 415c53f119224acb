"""Running a command as if nothing stood between it and its caller, while keeping what it prints."""

import os
import re
import shutil
import signal
import subprocess
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO, NamedTuple

from sitegen.errors import SitegenError

_KEPT_BYTES = 16 << 20  # of each stream, from its end, where runners sum up
_LAST_WORDS_SECONDS = 1  # a daemon that the command started may hold its output open for ever
_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT") if hasattr(signal, name)
]
_COLOUR = re.compile(rb"\x1b\[[\d;?]*[A-Za-z]")
# Without this, jest-junit's report leaves out a file that cannot be loaded.
_DEFAULTS = {"JEST_JUNIT_REPORT_TEST_SUITE_ERRORS": "true"}


class CannotRunError(SitegenError):
    exit_code = 127  # as in a shell


class Ending(NamedTuple):
    code: int  # as a shell gives it: 128 and the number, for a signal
    was_interrupted: bool
    streams: Sequence[bytes]

    @property
    def output(self) -> str:
        return _COLOUR.sub(b"", b"\n".join(self.streams)).decode(errors="replace")


class _Relay(threading.Thread):
    def __init__(self, source: IO[bytes] | None, target: int) -> None:
        super().__init__(daemon=True)
        assert source
        self._source, self._target_fd = source, target
        self._kept: deque[bytes] = deque()
        self._is_writing = False
        self.start()

    def run(self) -> None:
        size = 0
        while data := os.read(self._source.fileno(), 1 << 16):
            self._is_writing = True
            self._kept.append(data)
            size += len(data)
            while size > _KEPT_BYTES:
                size -= len(self._kept.popleft())
            with suppress(OSError):  # the reader has gone, as `head` does. The run goes on
                while data:
                    data = data[os.write(self._target_fd, data) :]
            self._is_writing = False

    def finish(self) -> bytes:
        self.join(_LAST_WORDS_SECONDS)
        while self._is_writing:
            self.join(0.1)
        return b"".join(self._kept.copy())


def run(command: Sequence[str]) -> Ending:
    # A terminal sends Ctrl-C to a whole group, and a second one makes runners drop their clean-up. Anywhere else
    # the command gets a group of its own, so that a signal reaches the runner once, also under a shell or npx.
    is_apart = os.name == "posix" and not _has_the_terminal()
    try:
        process = subprocess.Popen(
            [shutil.which(command[0]) or command[0], *command[1:]],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=_DEFAULTS | dict(os.environ),
            process_group=0 if is_apart else None,
        )
    except OSError as error:
        raise CannotRunError(f"Cannot run {command[0]}: {error.strerror}.") from None
    with _passing_signals_to(process, is_apart=is_apart) as received:
        relays = _Relay(process.stdout, 1), _Relay(process.stderr, 2)
        code = process.wait()
        streams = [relay.finish() for relay in relays]
    return Ending(code if code >= 0 else 128 - code, bool(received) or code < 0, streams)


@contextmanager
def _passing_signals_to(process: subprocess.Popen[bytes], *, is_apart: bool) -> Iterator[list[int]]:
    received: list[int] = []

    def pass_on(number: int, frame: object) -> None:
        received.append(number)
        with suppress(ProcessLookupError):
            if is_apart:
                os.killpg(process.pid, number)
            elif number != signal.SIGINT:
                process.send_signal(number)

    before = {number: signal.signal(number, pass_on) for number in _SIGNALS}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _has_the_terminal() -> bool:
    for stream in range(3):
        with suppress(OSError):
            return os.tcgetpgrp(stream) == os.getpgrp()
    return False

"""A shim's child, run so that the runner can hardly tell that the shim is there."""

import os
import select
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

INSIDE_TEST = "SITEGEN_INSIDE_TEST"  # a runner that a test starts is that test's own business
STDOUT, STDERR = 1, 2

_WAIT_SECONDS = 0.1
_READ_BYTES = 1 << 20  # all that a pipe can hold

Listener = Callable[[bytes], object]


class Child:
    def __init__(self, command: Sequence[str], listeners: Mapping[int, Listener]) -> None:
        """Start it. Without a listener for STDERR, that goes into STDOUT."""
        self.was_interrupted = False
        self._process = subprocess.Popen(
            command,
            env={**os.environ, INSIDE_TEST: "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if STDERR in listeners else subprocess.STDOUT,
            close_fds=False,
        )
        self._listeners = listeners
        pipes = {STDOUT: self._process.stdout, STDERR: self._process.stderr}
        self._open = {pipe.fileno(): stream for stream, pipe in pipes.items() if pipe}
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
            signal.signal(number, self._pass_on)

    def wait(self, is_hanging: Callable[[], bool] = bool) -> int:
        """Return its exit code, which is negative for a signal. Stop it once `is_hanging` says so."""
        while self._process.poll() is None:
            if self._open:
                self._read(_WAIT_SECONDS)
            else:
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(_WAIT_SECONDS)
            if self._process.poll() is None and is_hanging():
                from sitegen.gate.running import stop  # slow to import

                stop(self._process.pid)
                self._process.returncode = 1
        self._read(0)  # the last output
        self._read(0)  # the end of each pipe
        return self._process.returncode

    def hand_over_pipes(self) -> None:
        """Keep our output open as long as what the child left behind keeps its own. Runners fail tests for that."""
        for pipe, stream in self._open.items():
            subprocess.Popen(["/bin/cat"], stdin=pipe, stdout=stream, stderr=subprocess.DEVNULL)

    def _read(self, seconds: float) -> None:
        for pipe in select.select(list(self._open), [], [], seconds)[0]:
            if data := os.read(pipe, _READ_BYTES):
                self._listeners[self._open[pipe]](data)
            else:
                del self._open[pipe]

    def _pass_on(self, number: int, frame: object) -> None:
        self.was_interrupted = True
        if number != signal.SIGINT:  # which comes to the whole group
            self._process.send_signal(number)


def show(data: bytes, stream: int = STDOUT) -> None:
    file = sys.stdout.buffer if stream == STDOUT else sys.stderr.buffer
    file.write(data)
    file.flush()


def echo_into(kept: bytearray, stream: int) -> Listener:
    """Return a listener that passes the output on, and keeps a copy."""

    def listen(data: bytes) -> None:
        show(data, stream)
        kept.extend(data)

    return listen


def say(message: str) -> None:
    show(f"sitegen gate: {message}\n".encode(errors="replace"), STDERR)


def step_aside(command: Sequence[str]) -> int:
    """Become the command. Return an exit code only if it cannot start."""
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and the command would too
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvp(command[0], list(command))
    except OSError as error:
        say(f"cannot run {command[0]}: {error.strerror}.")
        return 126


def end_like(code: int) -> int:
    """Return the child's exit code, or die of the signal that it died of."""
    if code < 0:
        with suppress(OSError):  # SIGKILL has no handler
            signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    return code


def contains(program: str, text: bytes) -> bool:
    """Return whether the program's file holds the text, which tells what it was linked with."""
    import mmap

    with (
        suppress(OSError, ValueError),
        open(program, "rb") as file,  # noqa: PTH123 - pathlib is slow to import
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        return content.find(text) >= 0
    return False

"""Running a command as if nothing stood between it and its caller."""

import os
import shutil
import signal
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO, NamedTuple

import psutil

from sitegen.errors import SitegenError
from sitegen.gate.journal import POLL_SECONDS

_CLEAN_UP_SECONDS = 5
_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT") if hasattr(signal, name)
]


class CannotRunError(SitegenError):
    exit_code = 127  # as in a shell


class Ending(NamedTuple):
    code: int  # as a shell gives it: 128 and the number, for a signal
    was_interrupted: bool  # by a signal to the gate
    was_stopped: bool  # by the gate


def run(
    command: Sequence[str],
    environment: Mapping[str, str],
    may_go_on: Callable[[], bool],
    output: IO[bytes] | None = None,
) -> Ending:
    """Run the command. `may_go_on` is called all the while, and stops it by returning False.

    With `output`, it prints there, has no input, and leaves no process of its group behind.
    """
    # A terminal sends Ctrl-C to a whole group, and a second one makes runners drop their clean-up. Anywhere else
    # the command gets a group of its own, so that a signal reaches the runner once, also under a shell or npx.
    is_apart = os.name == "posix" and bool(output or not _has_the_terminal())
    program = shutil.which(command[0], path=environment.get("PATH")) or command[0]
    try:
        process = subprocess.Popen(
            [program, *command[1:]],
            env=environment,
            process_group=0 if is_apart else None,
            stdin=subprocess.DEVNULL if output else None,
            stdout=output,
            stderr=output,
        )
    except OSError as error:
        raise CannotRunError(f"Cannot run {command[0]}: {error.strerror}.") from None
    with _passing_signals_to(process, is_apart=is_apart) as received:
        try:
            while process.poll() is None and may_go_on():
                with suppress(subprocess.TimeoutExpired):
                    process.wait(POLL_SECONDS)
        finally:
            was_stopped = process.poll() is None
            if was_stopped:
                stop(process.pid)
            if output and is_apart:
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
    return Ending(1 if was_stopped else shell_code(process.returncode), bool(received), was_stopped)


def shell_code(returncode: int) -> int:
    return returncode if returncode >= 0 else 128 - returncode


def stop(pid: int) -> None:
    """End a process and all that it started. They get a moment to clean up."""
    with suppress(psutil.NoSuchProcess):
        top = psutil.Process(pid)
        alive = [top, *top.children(recursive=True)]
        for end in (psutil.Process.terminate, psutil.Process.kill):
            for process in alive:
                with suppress(psutil.Error):
                    end(process)
            _, alive = psutil.wait_procs(alive, _CLEAN_UP_SECONDS)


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

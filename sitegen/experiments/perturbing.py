"""`sitegen perturb`: run a command under the conditions that neither a shell nor its runner can set."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from sitegen.errors import SitegenError

_INJECTED = Path(__file__).parents[1] / "gate/hooks/injected"  # importing the gate would slow every run
_CORES, _RIVALS_A_CORE = 2, 3
_SPIN = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: pass"
_CLEAN_UP_SECONDS = 1


def run(
    command: Sequence[str],
    inside: dict[str, Any],
    pauses: int,
    is_starved: bool,
    beside: str,
    head_start: int,
) -> int:
    """Run the command and return its exit code. `inside` is for the plugin in its runner; times are in ms."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with ExitStack() as stack:
        if is_starved:
            for _ in range(_RIVALS_A_CORE * _keep_to_few_cores()):
                stack.enter_context(_started([sys.executable, "-I", "-S", "-c", _SPIN]))
        if beside:
            again = f"while kill -0 {os.getpid()}; do ({beside}); done"
            stack.enter_context(
                _started(["sh", "-c", again], stdout=subprocess.DEVNULL, stderr=subprocess.STDOUT)
            )
            time.sleep(head_start / 1000)
        process = stack.enter_context(_started(command, env=_environment(inside)))
        if pauses:
            _pause_repeatedly(process, pauses / 1000)
        code = process.wait()
    return code if code >= 0 else 128 - code


def _environment(inside: dict[str, Any]) -> dict[str, str]:
    preload = json.dumps((_INJECTED / "node/perturb.cjs").as_posix(), ensure_ascii=False)
    path = [os.environ.get("PYTHONPATH", "")]
    if "SITEGEN_GATE" not in os.environ:  # which has put the same modules there
        path.insert(0, str(_INJECTED / "python"))
    return os.environ | {
        "SITEGEN_PERTURB": json.dumps(inside),
        "PYTHONPATH": os.pathsep.join(filter(None, path)),
        "NODE_OPTIONS": f"{os.environ.get('NODE_OPTIONS', '')} --require {preload}".strip(),
    }


@contextmanager
def _started(command: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Start the command in a group of its own, which can be paused as one, and end that group afterwards."""
    try:
        process = subprocess.Popen(command, start_new_session=True, **options)
    except OSError as error:
        raise SitegenError(f"Cannot run {command[0]}: {error.strerror}.") from None
    try:
        yield process
    finally:
        with suppress(OSError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGCONT)
            os.killpg(process.pid, signal.SIGINT)  # so that fixtures are torn down
            process.wait(_CLEAN_UP_SECONDS)
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _keep_to_few_cores() -> int:
    """Confine this process and its children where the system allows, and return how many cores they have."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    cores = sorted(os.sched_getaffinity(0))[:_CORES]
    os.sched_setaffinity(0, cores)
    return len(cores)


def _pause_repeatedly(process: subprocess.Popen[bytes], seconds: float) -> None:
    with suppress(OSError):  # it has ended
        while process.poll() is None:
            time.sleep(random.uniform(0, seconds))
            os.killpg(process.pid, signal.SIGSTOP)
            time.sleep(seconds)
            os.killpg(process.pid, signal.SIGCONT)

"""Reading a file of a published site. A server that is down must never hold up a test run. Standard library only."""

import threading
import urllib.request
from pathlib import Path

DEADLINE_SECONDS = 5

_MAX_BYTES = 64 << 20


def read(source: str, seconds: float = DEADLINE_SECONDS) -> bytes:
    """From a URL or a path. Raises OSError."""
    return fetch(source, seconds=seconds) if "://" in source else Path(source).read_bytes()


def fetch(url: str, headers: dict[str, str] | None = None, seconds: float = DEADLINE_SECONDS) -> bytes:
    """In a thread, because a socket's time-out covers neither DNS nor a server that drips."""
    outcome: list[bytes | Exception] = []

    def work() -> None:
        try:
            request = urllib.request.Request(url)
            for name, value in (headers or {}).items():
                request.add_unredirected_header(name, value)
            with urllib.request.urlopen(request, timeout=seconds) as reply:
                outcome.append(reply.read(_MAX_BYTES))
        except Exception as error:  # http.client's are no OSErrors
            outcome.append(error)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    thread.join(seconds)
    if outcome and isinstance(outcome[0], bytes):
        return outcome[0]
    raise OSError(str(outcome[0]) if outcome else f"no answer within {seconds} seconds")

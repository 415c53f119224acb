"""How fast failures are analysed and logs are read: `python -m benchmarks.signatures`."""

import io
import random
import statistics
import time
import tracemalloc
from collections.abc import Iterator

from benchmarks.inputs import STAMP, traceback
from sitegen.signatures import Analyser
from sitegen.signatures.logs import read_log
from sitegen.text import decoded_blocks


def log_blocks(megabytes: int) -> Iterator[str]:
    """Verbose test output, in which one line in fifty says `error`, and a failure at the end."""
    dice = random.Random(1)
    noise = "".join(
        f"{STAMP}tests/test_shop.py::TestCart::test_{'error' if n % 50 == 0 else 'case'}_{n} PASSED [ 42%]\n"
        for n in range(12_000)
    ).encode()[: 1 << 20]
    for _ in range(megabytes):
        yield from decoded_blocks(io.BytesIO(noise))
    ending = [
        "",
        "FAIL: test_total (shop.TestCart)",
        *traceback(dice, 4000).split("\n"),
        "##[error]exit code 1",
    ]
    yield "".join(f"{STAMP}{line}\n" for line in ending)


def main() -> None:
    dice, analyser = random.Random(1), Analyser()
    for label, prefix in (("plain", ""), ("with timestamps", STAMP)):
        seconds = []
        for _ in range(500):
            text = "".join(prefix + line for line in traceback(dice, 10_000).splitlines(keepends=True))[
                -10_240:
            ]
            start = time.perf_counter()
            analyser.analyse(text, "test_total")
            seconds.append(time.perf_counter() - start)
        print(f"A 10 KB traceback, {label}: {statistics.median(seconds) * 1000:.2f} ms")
    for megabytes in (100, 1000):
        start = time.perf_counter()
        [failed] = read_log(log_blocks(megabytes)).tests
        speed = megabytes / (time.perf_counter() - start)
        tracemalloc.start()
        read_log(log_blocks(megabytes))
        peak = tracemalloc.get_traced_memory()[1] / (1 << 20)
        tracemalloc.stop()
        print(f"A {megabytes} MB log: {speed:.0f} MB/s, {peak:.0f} MB at the peak, found {failed.test.name}")


if __name__ == "__main__":
    main()

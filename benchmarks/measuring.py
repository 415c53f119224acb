"""Timing whole processes."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks.inputs import NOW
from sitegen.model import iso

ROUNDS = 3
SITEGEN = Path(sys.executable).with_name("sitegen")


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the largest process

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"

    def then(self, other: "Cost") -> "Cost":
        return Cost(self.seconds + other.seconds, max(self.megabytes, other.megabytes))


def run(folder: Path, *command: object, one_core: bool = False, **variables: str) -> Cost:
    environment = os.environ | {"SITEGEN_NOW": iso(NOW), "GITHUB_API_URL": "http://127.0.0.1:9"} | variables
    # Through GNU time: a child of this process would start out as large as it is.
    meter = ["/usr/bin/time", "--format=%M", *(["taskset", "--cpu-list", "0"] if one_core else [])]
    start = time.perf_counter()
    done = subprocess.run(
        [*meter, *map(str, command)], cwd=folder, env=environment, capture_output=True, text=True, check=False
    )
    seconds = time.perf_counter() - start
    assert done.returncode == 0, done.stderr
    return Cost(seconds, int(done.stderr.split()[-1]) / 1024)


def compare(contestants: dict[str, Callable[[], Cost] | None]) -> dict[str, float]:
    """Returns the median seconds of each. None: it is not installed.

    They take turns, so that a machine whose speed drifts treats them alike.
    """
    rounds = [{name: each() for name, each in contestants.items() if each} for _ in range(ROUNDS)]
    medians = {}
    for name in rounds[0]:
        costs = sorted(each[name] for each in rounds)
        medians[name] = costs[ROUNDS // 2].seconds
        print(
            f"{name}: {costs[ROUNDS // 2]} (from {costs[0].seconds:.2f} to {costs[-1].seconds:.2f} s)",
            flush=True,
        )
    return medians


def print_ratio(words: str, seconds: dict[str, float], above: str, below: str) -> None:
    """`words` has a place for it."""
    if missing := {above, below} - seconds.keys():
        print(f"RATIO not measured: {missing.pop()} is not on PATH")
    else:
        print(f"RATIO {words.format(seconds[above] / seconds[below])}", flush=True)


def weigh(folder: Path) -> str:
    sizes = [path.stat().st_size for path in folder.rglob("*") if path.is_file()]
    return f"{len(sizes):,} files, {sum(sizes) / 2**20:.0f} MB"

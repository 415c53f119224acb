"""`sitegen reproduce` beside detect-test-pollution, on order-dependent tests of one pytest project.

    python -m benchmarks.pollution FOLDER PYTHON TEST...

PYTHON is the project's, with detect-test-pollution installed.
"""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

ROUNDS = 5


def timed(command: list[str], folder: str) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    return time.perf_counter() - start, done.stdout


def main(folder: str, python: str, *tests: str) -> None:
    for test in tests:
        ours = [sys.executable, "-m", "sitegen", "reproduce", test, "--json", "--", python, "-m", "pytest"]
        theirs = [
            str(Path(python).with_name("detect-test-pollution")),
            "--failing-test",
            test,
            "--tests",
            ".",
        ]
        rounds = [(timed(ours, folder), timed(theirs, folder)) for _ in range(ROUNDS)]
        (_, our_output), (_, their_output) = rounds[-1]
        answers = json.loads(our_output)["message"], their_output.strip().rpartition("\n")[2]
        print(test)
        for tool, runs, answer in zip(
            ("sitegen", "detect-test-pollution"), zip(*rounds, strict=True), answers, strict=True
        ):
            print(f"  {tool:22}{statistics.median(seconds for seconds, _ in runs):6.1f} s  {answer}")


if __name__ == "__main__":
    main(*sys.argv[1:])

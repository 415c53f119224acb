import json
import re
import subprocess
import sys

import pytest

from tests.support import traceback

pytestmark = pytest.mark.corpus

# Where the expected line is a wrapper or a notice, the words of the error that lies behind it.
TRUER = {
    "ninja_build_failed.log": "SCAN_DEPS-NOTFOUND",
    "pip_wheel_build_failure.log": "No GPU arch",
    "pr_time_benchmarks_regression.log": "higher than expected",
    "python_runtimeerror.log": "TimeoutExpired",
}


def test_grouping(corpus, sitegen):
    gold = corpus / "failures/gold.jsonl"
    predictions = sitegen.write("predictions.jsonl", sitegen("explain", "--batch", gold).stdout)
    score = subprocess.check_output(
        [sys.executable, corpus / "failures/score.py", gold, predictions], text=True
    )
    precision, _, f1, *_, headlines = map(float, re.findall(r"=(\d\.\d+)", score))
    assert (precision >= 0.97, f1 >= 0.92, headlines >= 0.97) == (True, True, True), score


def test_logs(corpus, sitegen):
    missed = []
    for expected in json.loads((corpus / "logs/expected.json").read_bytes()):
        path = corpus / "logs" / expected["file"]
        found = json.loads(sitegen("explain", path, "--json").stdout)
        line = path.read_bytes().decode().split("\n")[expected["line"] - 1]
        has_words = all(words in found["line"] for words in expected["captures"])
        names_test = any(test.rpartition("::")[2] in line for test in found["tests"])
        is_truer = TRUER.get(path.name, "\0") in found["line"]
        if not (found["line_number"] == expected["line"] or has_words or names_test or is_truer):
            missed.append(path.name)
    assert len(missed) <= 3, missed


def test_a_pull_request_with_real_logs(corpus, hub, sitegen):
    new, flaky = ((corpus / f"threads/logs/{name}-failure.log").read_text() for name in ("new", "flaky"))
    logs = {"distributed": new, "quantization": flaky, "docs": traceback("ImportError: no theme")}
    for failing in ([], *[["quantization"], []] * 2, ["quantization", "docs"], ["docs"]):
        hub.advance(hours=1)
        base = hub.run()
        for name, log in logs.items():
            base.job(name, "failure" if name in failing else "success", log)
    run = hub.run("head", event="pull_request", branch="change")
    for name, log in logs.items():
        run.job(name, "failure", log)
    jobs = json.loads(sitegen("diagnose", "--pr", hub.pull("head", base.sha).number, "--json").stdout)["jobs"]
    assert {job["name"]: job["verdict"] for job in jobs} == {
        "distributed": "new",
        "quantization": "flaky",
        "docs": "upstream",
    }

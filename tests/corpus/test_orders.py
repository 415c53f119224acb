"""Shuffled runs of real suites, each with a test whose partner is known."""

import gzip
import json

import pytest

from benchmarks.histories import Case, described, origin

pytestmark = pytest.mark.corpus


def named_for(suite):
    def cases(run):
        for n in run["order"]:
            yield Case(
                suite["tests"][n], "AssertionError" * (n in run["failed"]), skipped=n in run["skipped"]
            )

    rows = described((origin(number), cases(run)) for number, run in enumerate(suite["runs"]))
    file, *_, name = suite["test"].split("::")
    [row] = [each for each in rows if (each["path"], each["name"]) == (file, name)]
    return [test for clue in row["clues"] if clue["kind"] == "order" for test in clue["tests"]]


def test_the_true_polluter_comes_first_and_no_innocent_stands_alone(corpus):
    for suite in json.loads(gzip.decompress((corpus / "orders.json.gz").read_bytes())):
        named = named_for(suite)
        if suite["kind"] == "victim":
            assert named[0] == suite["partner"]
        else:  # any of many tests sets it up, and it failed only six times
            assert not named or suite["partner"] in named
